//! The first two messages of a connection, which decide whether it goes on.

use malote_store::{DeviceId, Error, Parcel, Refusal, Result, SpaceId, Store, Timestamp};

use super::{
    Link, LinkId, Message, Protocol, Rejection,
    message::{Checked, Greeting, VERSION},
    session::{Session, clipped},
};

impl Protocol {
    pub(super) fn opened(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        link: LinkId,
        peer: DeviceId,
        dialled: bool,
    ) -> Result<()> {
        self.links.insert(link, Link::Greeting { peer, dialled });
        if !dialled {
            return Ok(());
        }
        let join = self.join_request(peer, link);
        let member = self.members.get(&peer);
        if self.paused || (join.is_none() && member.is_none()) {
            self.close(store, now, link, None);
            return Ok(());
        }
        let circle = match member.is_some_and(|member| member.needs_proof) {
            true => whole_circle(store, now)?,
            false => Vec::new(),
        };
        let greeting = Greeting { join, ..self.greeting(store, now)? };
        self.send(link, Message::Hello { greeting, circle });
        Ok(())
    }

    pub(super) fn greeted(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        link: LinkId,
        peer: DeviceId,
        dialled: bool,
        message: Message<Checked>,
    ) -> Result<()> {
        match message {
            Message::Hello { greeting, circle } if !dialled => {
                match self.judge(store, now, peer, &greeting, circle)? {
                    Ok(()) => {
                        let circle = if greeting.join.is_some() {
                            whole_circle(store, now)?
                        } else {
                            Vec::new()
                        };
                        self.send(
                            link,
                            Message::Welcome { greeting: self.greeting(store, now)?, circle },
                        );
                        self.open(store, now, link, peer, dialled, greeting)?;
                    }
                    Err(rejection) => {
                        self.send(link, Message::Rejected(rejection));
                        self.close(store, now, link, None);
                    }
                }
            }
            Message::Welcome { greeting, circle } if dialled => {
                let refusal = take_circle(store, now, circle)?;
                let view = store.view(SpaceId::CIRCLE);
                if refusal.is_none()
                    && view.member(peer)?.is_some()
                    && view.member(store.device())?.is_some()
                {
                    self.join_answered(link, Ok(()));
                    self.open(store, now, link, peer, dialled, greeting)?;
                } else {
                    let cause = refusal
                        .map_or("it did not admit this device".to_owned(), |refusal| {
                            refusal.to_string()
                        });
                    self.rejected(store, now, link, peer, Rejection::Other(cause));
                }
            }
            Message::Rejected(Rejection::Other(cause)) if dialled => {
                self.rejected(store, now, link, peer, Rejection::Other(clipped(&cause)));
            }
            Message::Rejected(rejection) if dialled => {
                self.rejected(store, now, link, peer, rejection)
            }
            _ => self.close(store, now, link, Some("it did not begin with a greeting".into())),
        }
        Ok(())
    }

    fn judge(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        peer: DeviceId,
        greeting: &Greeting,
        proof: Vec<Checked>,
    ) -> Result<Result<(), Rejection>> {
        if greeting.version != VERSION {
            return Ok(Err(Rejection::Version(VERSION)));
        }
        if self.paused {
            return Ok(Err(Rejection::Paused));
        }
        if let Some(join) = &greeting.join {
            return self.redeem(store, now, peer, greeting.circle, join);
        }
        let circle = store.view(SpaceId::CIRCLE).circle()?;
        if circle.is_none() || greeting.circle != circle {
            return Ok(Err(Rejection::OtherCircle));
        }
        // The proof is entries that owners signed, so it is safe to take from anyone.
        take_circle(store, now, proof)?;
        Ok(store.view(SpaceId::CIRCLE).member(peer)?.map(drop).ok_or(Rejection::Stranger))
    }

    fn rejected(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        link: LinkId,
        peer: DeviceId,
        rejection: Rejection,
    ) {
        if let Some(member) = self.members.get_mut(&peer) {
            member.needs_proof |= rejection == Rejection::Stranger;
        }
        self.join_answered(link, Err(rejection.clone()));
        self.close(store, now, link, Some(rejection.to_string()));
    }

    fn open(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        link: LinkId,
        peer: DeviceId,
        dialled: bool,
        greeting: Greeting,
    ) -> Result<()> {
        let offset = greeting.time.0.wrapping_sub(now.0).cast_signed();
        let session = Session::new(store, peer, greeting.instance, dialled, offset, now)?;
        let twin = self.links.iter().find_map(|(&id, other)| match other {
            Link::Open(other) if (other.peer, other.instance) == (peer, session.instance) => {
                Some((id, other.dialled))
            }
            _ => None,
        });
        self.links.insert(link, Link::Open(Box::new(session)));
        self.read_members(store)?;
        self.connected(store, now, link, peer, greeting.addresses, greeting.time)?;
        if let Some((older, older_dialled)) = twin {
            // Both ends must drop the same one. Of two that crossed, the lesser device's stays.
            let keep_older = older_dialled != dialled && older_dialled == (store.device() < peer);
            self.close(store, now, if keep_older { link } else { older }, None);
        }
        Ok(())
    }

    fn greeting(&self, store: &Store, now: Timestamp) -> Result<Greeting> {
        Ok(Greeting {
            version: VERSION,
            circle: store.view(SpaceId::CIRCLE).circle()?,
            instance: self.instance,
            time: now,
            addresses: self.addresses().and_then(Result::ok).cloned().unwrap_or_default(),
            join: None,
        })
    }
}

fn whole_circle(store: &Store, now: Timestamp) -> Result<Vec<Parcel>> {
    let view = store.view(SpaceId::CIRCLE);
    view.parcels(&Default::default(), &view.held()?.clock, now)?.map(|next| Ok(next?.1)).collect()
}

/// Appends circle entries up to the first that is refused.
fn take_circle(
    store: &mut Store,
    now: Timestamp,
    parcels: Vec<Checked>,
) -> Result<Option<Refusal>> {
    for checked in parcels {
        match checked
            .map_err(Error::from)
            .and_then(|verified| store.receive(SpaceId::CIRCLE, verified, now))
        {
            Err(Error::Refused(refusal)) => return Ok(Some(refusal)),
            received => received?,
        }
    }
    Ok(None)
}
