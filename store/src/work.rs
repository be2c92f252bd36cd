//! Who may have a person's *work*: the texts and blobs of trails and snapshots.
//!
//! Every member of a project gets its entries, so the log is whole everywhere. What travels beside
//! an entry of work goes only to its author, to devices that get all work, and to one that it was
//! shared with. Each sender checks that by the circle as it knows it now.
//!
//! What a guest recorded *outside* the circle, before it joined or in a project that was never in
//! its scope, stays its own. No owner can change that, and only the guest can share it.

use serde::{Deserialize, Serialize};

use crate::{
    BlobId, Cache, DeviceId, Entry, EntryId, Fact, Key, Member, Order, Parcel, RecordId, Result,
    SpaceId, Table, TextId, Timestamp, View, erasure, log::Logged, rows::Rows,
};

/// A fact whose kind begins so makes its entry one of work, also if this version cannot read it.
const WORK_FACTS: [&str; 2] = ["trail.", "snapshot."];

/// By text and log row: the entries of work that name it. Whoever names the same text in an entry
/// of their own gains nothing by that.
const WORK_TEXTS: Table<u64, Cache> = Table::new("work.texts");
/// By `absent_key`: those that are neither held nor erased. A device that may not have
/// them can lack very many, so they are kept apart from the other missing texts.
const ABSENT: Table<TextId, Cache> = Table::new("work.absent");
/// By record, the device that it is shared with, and the share's order.
const GRANTS: Table<Grant, Cache> = Table::new("work.grants");
/// By record and the share's order: the same, of those that are for this device.
const RECEIVED: Table<Grant, Cache> = Table::new("work.received");

/// Gives one device what `author` recorded of some records, up to the entry `last`.
#[derive(Serialize, Deserialize)]
pub struct Share {
    pub with: DeviceId,
    pub author: DeviceId,
    pub records: Vec<RecordId>,
    pub last: EntryId,
}

impl Fact for Share {
    const KIND: &'static str = "work.shared";
}

/// One record of a share.
#[derive(Serialize, Deserialize)]
struct Grant {
    by: DeviceId,
    with: DeviceId,
    author: DeviceId,
    record: RecordId,
    last: Order,
    share: Order,
}

/// An entry that ties a text or a blob to a record.
struct Use {
    space: SpaceId,
    author: DeviceId,
    record: RecordId,
    order: Order,
    is_work: bool,
    /// Whether a guest recorded it outside the circle.
    is_guests_own: bool,
}

impl Entry {
    pub(crate) fn is_work(&self) -> bool {
        self.fact_kinds().any(|kind| WORK_FACTS.iter().any(|start| kind.starts_with(start)))
    }
}

/// Takes in an entry. Returns whether it shares anything.
pub(crate) fn project(
    rows: &mut Rows,
    me: DeviceId,
    sequence: u64,
    order: Order,
    entry: &Entry,
) -> Result<bool> {
    let space = entry.space;
    if entry.is_work() {
        for (text, _) in &entry.texts {
            rows.put(space, WORK_TEXTS, (text, sequence), &sequence);
        }
    }
    let mut shares = false;
    for Share { with, author, records, last } in entry.facts() {
        let Some(last) = rows.view(space).locate(last)?.map(|at| at.order) else { continue };
        for record in records.into_iter().filter(|_| with != author) {
            let grant = Grant { by: entry.device, with, author, record, last, share: order };
            rows.put(space, GRANTS, (record, with, order), &grant);
            if with == me {
                rows.put(space, RECEIVED, (record, order), &grant);
            }
            shares = true;
        }
    }
    Ok(shares)
}

/// The first parts of a key of `ABSENT`.
const INSIDE: u8 = 0;
const OUTSIDE: u8 = 1;

fn absent_key(entry: &Entry, text: TextId, record: RecordId) -> impl Key {
    (if entry.circle.is_empty() { OUTSIDE } else { INSIDE }, entry.device, record, text)
}

/// Notes whether a text of an entry of work has yet to come.
pub(crate) fn set_absent(
    rows: &mut Rows,
    entry: &Entry,
    (text, record): (TextId, RecordId),
    is_absent: bool,
) {
    let key = absent_key(entry, text, record);
    match is_absent {
        true => rows.put(entry.space, ABSENT, key, &text),
        false => rows.remove(entry.space, ABSENT, key),
    }
}

pub(crate) fn is_absent(
    view: View<'_>,
    entry: &Entry,
    (text, record): (TextId, RecordId),
) -> Result<bool> {
    Ok(view.get(ABSENT, absent_key(entry, text, record))?.is_some())
}

impl View<'_> {
    /// Whether a device is a member that gets everyone's work.
    pub fn gets_work(self, device: DeviceId) -> Result<bool> {
        Ok(self.access(device)?.is_some_and(|access| access.gets_work()))
    }

    /// Whether this device, `me`, was paired on terms that keep the others' work from it.
    pub fn is_kept_from_work(self, me: DeviceId) -> Result<bool> {
        Ok(self.device(me)?.is_some_and(|member| !member.access.gets_work()))
    }

    /// Whether a device may have all work that there can be, so that nothing need be checked.
    pub fn may_have_all_work(self, device: DeviceId) -> Result<bool> {
        Ok(self.gets_work(device)? && self.devices()?.iter().all(Member::joined_with_work))
    }

    /// Nobody can give what they may not have.
    fn stands(self, grant: &Grant) -> Result<bool> {
        Ok(grant.by == grant.author || self.gets_work(grant.by)?)
    }

    fn use_at(self, sequence: u64, record: impl FnOnce(&Entry) -> RecordId) -> Result<Use> {
        let logged = Logged::load(self.rows, sequence)?;
        let entry = logged.parse()?;
        let is_by_guest = self.device(entry.device)?.is_some_and(|it| !it.joined_with_work());
        Ok(Use {
            is_guests_own: entry.circle.is_empty() && is_by_guest,
            space: entry.space,
            author: entry.device,
            record: record(&entry),
            order: self.of(entry.space).order_of(logged.entry.id())?,
            is_work: entry.is_work(),
        })
    }

    fn is_open_to(self, device: DeviceId, used: &Use) -> Result<bool> {
        if !used.is_work || used.author == device {
            return Ok(true);
        }
        if !used.is_guests_own && self.gets_work(device)? {
            return Ok(true);
        }
        let view = self.of(used.space);
        for grant in view.scan(GRANTS, (used.record, device)).all()? {
            if grant.author == used.author
                && (grant.by == used.author || (!used.is_guests_own && view.stands(&grant)?))
                && view.saw(grant.last, used.order)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a device that has the view's space may have one of its texts.
    pub fn may_have_text(self, device: DeviceId, text: TextId) -> Result<bool> {
        let record = |entry: &Entry| {
            let named = entry.texts.iter().find(|&&(id, _)| id == text);
            named.map_or(RecordId([0; 16]), |&(_, record)| record)
        };
        for sequence in self.scan(WORK_TEXTS, text).all()? {
            if !self.is_open_to(device, &self.use_at(sequence, record)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes out of a parcel of the view's space the texts that a device may not have.
    pub fn withhold_from(self, device: DeviceId, parcel: &mut Parcel) -> Result<()> {
        for slot in &mut parcel.texts {
            if let Some(text) = slot
                && !self.may_have_text(device, text.id())?
            {
                *slot = None;
            }
        }
        Ok(())
    }

    /// Whether a device that has the view's space may have a blob that the space uses.
    pub fn may_have_blob(self, device: DeviceId, blob: BlobId) -> Result<bool> {
        if self.may_have_all_work(device)? {
            return Ok(true);
        }
        let uses = erasure::uses_of(self, blob)?.into_iter();
        let uses = uses.map(|(sequence, record)| self.use_at(sequence, |_| record));
        let uses = uses.collect::<Result<Vec<_>>>()?;
        let gets_work = self.gets_work(device)?;
        let guarded: Vec<_> = uses.iter().filter(|used| used.is_guests_own || !gets_work).collect();
        for used in uses.iter().filter(|used| used.space == self.space) {
            if self.is_open_to(device, used)? && self.could_have_had(used.author, &guarded)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A blob's hash is in the log for all to read, so an entry that names one proves nothing,
    /// unless its author had the right to the work that uses it.
    fn could_have_had(self, author: DeviceId, uses: &[&Use]) -> Result<bool> {
        // A revoked device counts as it last was, since it writes no more.
        let gets_work = self.device(author)?.is_some_and(|member| member.access.gets_work());
        for used in uses {
            let had_right = (gets_work && !used.is_guests_own) || self.is_open_to(author, used)?;
            if !had_right {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The texts of the view's space that this device, `me`, lacks and may have.
    pub fn wanted_texts(self, me: DeviceId) -> Result<Vec<TextId>> {
        let mut wanted = self.missing_texts()?;
        let gets_work = !self.is_kept_from_work(me)?;
        for member in self.devices()? {
            let is_me = member.device == me;
            let sides = [(INSIDE, gets_work), (OUTSIDE, gets_work && member.joined_with_work())];
            for (side, _) in sides.into_iter().filter(|&(_, is_open)| is_open || is_me) {
                wanted.extend(self.scan(ABSENT, (side, member.device)).all()?);
            }
        }
        for (record, author) in self.received_records()? {
            for side in [INSIDE, OUTSIDE] {
                for text in self.scan(ABSENT, (side, author, record)).all()? {
                    wanted.extend(self.may_have_text(me, text)?.then_some(text));
                }
            }
        }
        wanted.sort();
        wanted.dedup();
        Ok(wanted)
    }

    /// Each use of a blob in any space that this device, `me`, may have and does not `hold`.
    pub fn wanted_blobs(
        self,
        me: DeviceId,
        holds: impl Fn(BlobId) -> bool,
    ) -> Result<Vec<(BlobId, u64, SpaceId)>> {
        let wants_all = self.access(me)?.is_none() || self.may_have_all_work(me)?;
        let mut wanted = Vec::new();
        for used @ (blob, _, space) in self.blobs(None)? {
            if !holds(blob) && (wants_all || self.of(space).may_have_blob(me, blob)?) {
                wanted.push(used);
            }
        }
        Ok(wanted)
    }

    /// Whether an entry of work has a text that this device, `me`, may have and that has yet to
    /// come.
    pub fn awaits_texts(self, me: DeviceId, entry: &Entry) -> Result<bool> {
        for &named in &entry.texts {
            if is_absent(self, entry, named)? && self.may_have_text(me, named.0)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The records that were shared with this device, each once, with its author.
    pub fn received_records(self) -> Result<Vec<(RecordId, DeviceId)>> {
        let mut records = Vec::new();
        for grant in self.scan(RECEIVED, ()).all()? {
            records.extend(self.stands(&grant)?.then_some((grant.record, grant.author)));
        }
        records.sort();
        records.dedup();
        Ok(records)
    }

    /// If this device has a record only by a share: the last entry that it may read of that.
    pub fn received_until(self, record: RecordId) -> Result<Option<Order>> {
        let grant = self.scan(RECEIVED, record).first()?;
        grant.map_or(Ok(None), |grant| self.shared_until(record, grant.with))
    }

    /// The same of any device.
    pub fn shared_until(self, record: RecordId, device: DeviceId) -> Result<Option<Order>> {
        let mut until = None;
        for grant in self.scan(GRANTS, (record, device)).all()? {
            if self.is_kept_from_work(device)? && self.stands(&grant)? {
                until = until.max(Some(grant.last));
            }
        }
        Ok(until)
    }

    /// When a record was last shared with any device, by this device's clock.
    pub fn last_shared(self, record: RecordId) -> Result<Option<Timestamp>> {
        let grants = self.scan(GRANTS, record).all()?;
        grants.iter().map(|grant| grant.share).max().map(|share| self.born(share)).transpose()
    }
}
