//! Which blobs to fetch from whom, and whom to serve. Their bytes go on streams of their own.

use std::collections::BTreeMap;

use malote_store::{BlobId, Blobs, Result, SpaceId, Store, Timestamp};

use super::{Effect, Link, LinkId, Message, Protocol};

pub(super) struct Transfers {
    blobs: Blobs,
    /// Those that this device may have and lacks, each with its size and a space that uses it.
    lacking: Vec<(BlobId, u64, SpaceId)>,
    /// `Store::wants` when `lacking` was read.
    read_at: Option<u64>,
    /// At most one on each connection. It stays until its end is reported, even if that closes.
    fetching: BTreeMap<BlobId, LinkId>,
    /// Not yet answered. On its own stream, a request can overtake the peer's greeting.
    pub asked: BTreeMap<LinkId, BlobId>,
}

impl Transfers {
    pub fn new(blobs: Blobs) -> Self {
        let (fetching, asked) = Default::default();
        Self { blobs, lacking: Vec::new(), read_at: None, fetching, asked }
    }
}

impl Protocol {
    pub(super) fn fetch_blobs(&mut self, store: &Store) -> Result<()> {
        let Transfers { blobs, lacking, read_at, fetching, .. } = &mut self.transfers;
        if *read_at != Some(store.wants()) {
            let view = store.view(SpaceId::DEVICE);
            *lacking = view.wanted_blobs(store.device(), |blob| blobs.has(blob))?;
            *read_at = Some(store.wants());
        }
        for (&link, state) in &mut self.links {
            let Link::Open(session) = state else { continue };
            let worth_asking = |&&(blob, _, space): &&(BlobId, u64, SpaceId)| {
                session.shares(space)
                    && !session.lacks_blobs.contains(&blob)
                    && !fetching.contains_key(&blob)
            };
            if !session.fetching
                && let Some(&(blob, size, _)) = lacking.iter().find(worth_asking)
            {
                session.fetching = true;
                fetching.insert(blob, link);
                self.effects.push(Effect::FetchBlob { link, blob, size });
            }
        }
        Ok(())
    }

    pub(super) fn serve_blobs(&mut self, store: &Store) -> Result<()> {
        for (link, blob) in std::mem::take(&mut self.transfers.asked) {
            let session = match self.links.get(&link) {
                Some(Link::Open(session)) => session,
                Some(Link::Greeting(_)) => {
                    self.transfers.asked.insert(link, blob);
                    continue;
                }
                None => continue,
            };
            let mut allowed = false;
            for (.., space) in store.view(SpaceId::DEVICE).blobs(Some(blob))? {
                let view = store.view(space);
                allowed = allowed
                    || (session.shares(space)
                        && view.is_shared()?
                        && view.may_have_blob(session.peer, blob)?);
            }
            self.effects.push(Effect::ServeBlob { link, allowed });
        }
        Ok(())
    }

    pub(super) fn blob_ended(&mut self, now: Timestamp, blob: BlobId, fault: Option<String>) {
        let Some(link) = self.transfers.fetching.remove(&blob) else { return };
        if let Some(Link::Open(session)) = self.links.get_mut(&link) {
            session.fetching = false;
            session.lacks_blobs.insert(blob);
            let peer = session.peer;
            if let Some(fault) = fault {
                self.note_fault(peer, now, format!("blob {blob:.8} from it failed: {fault}"));
            }
        }
        if self.transfers.blobs.has(blob) {
            let arrived: Vec<_> =
                self.transfers.lacking.extract_if(.., |lacking| lacking.0 == blob).collect();
            arrived
                .into_iter()
                .for_each(|(.., space)| self.tell_sharers(space, &Message::HasBlob(blob)));
        }
    }

    pub(super) fn tell_sharers(&mut self, space: SpaceId, news: &Message) {
        for (&link, state) in &self.links {
            if matches!(state, Link::Open(session) if session.shares(space)) {
                self.effects.push(Effect::Send { link, message: news.clone() });
            }
        }
    }

    pub fn is_fetching(&self) -> bool {
        !self.transfers.fetching.is_empty()
    }

    /// Looks again at which blobs are on disk, as one may have been deleted or found damaged.
    pub fn recount_blobs(&mut self) {
        self.transfers.read_at = None;
    }
}
