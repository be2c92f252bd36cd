//! The first two messages of a connection, which decide whether it goes on.

use malote_store::{DeviceId, Error, Parcel, Result, SpaceId, Store, Timestamp, Verified};

use super::{
    Link, LinkId, Message, Protocol, Rejection,
    message::{Checked, Greeting, VERSION},
    session::{Session, clipped},
};

/// A connection whose greetings are not done.
#[derive(Clone, Copy)]
pub(super) struct Handshake {
    pub link: LinkId,
    pub peer: DeviceId,
    pub dialled: bool,
}

impl Protocol {
    pub(super) fn opened(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        handshake: Handshake,
    ) -> Result<()> {
        let Handshake { link, peer, dialled } = handshake;
        self.links.insert(link, Link::Greeting(handshake));
        if !dialled {
            return Ok(());
        }
        let join = self.join_request(peer, link);
        let member = self.members.get(&peer);
        let is_unfit = self.paused || store.check_readable().is_err();
        if is_unfit || (join.is_none() && member.is_none()) {
            self.close(store, now, link, None);
            return Ok(());
        }
        let circle = if member.is_some_and(|member| member.needs_proof) {
            proof_for(store, now, peer)?
        } else {
            Vec::new()
        };
        let greeting = Greeting { join, ..self.greeting(store, now)? };
        self.send(link, Message::Hello { greeting, circle });
        Ok(())
    }

    pub(super) fn greeted(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        handshake: Handshake,
        message: Message<Checked>,
    ) -> Result<()> {
        let Handshake { link, peer, dialled } = handshake;
        match message {
            Message::Hello { greeting, circle } if !dialled => {
                match self.judge(store, now, peer, &greeting, circle)? {
                    Ok(()) => {
                        let circle = if greeting.join.is_some() {
                            proof_for(store, now, peer)?
                        } else {
                            Vec::new()
                        };
                        self.send(
                            link,
                            Message::Welcome { greeting: self.greeting(store, now)?, circle },
                        );
                        self.open(store, now, handshake, greeting)?;
                    }
                    Err(rejection) => {
                        if store.view(SpaceId::CIRCLE).access(peer)?.is_none() {
                            self.turn_away(peer, now, rejection.as_seen_here());
                        }
                        self.send(link, Message::Rejected(rejection));
                        self.close(store, now, link, None);
                    }
                }
            }
            Message::Welcome { greeting, circle } if dialled => {
                let joining = self.is_joining_on(link);
                take_circle(
                    store,
                    now,
                    circle.into_iter().flatten().filter(|_| joining),
                    |_, _| Ok(true),
                )?;
                self.told(store, now, peer)?;
                let view = store.view(SpaceId::CIRCLE);
                if view.access(peer)?.is_some()
                    && (!joining || view.access(store.device())?.is_some())
                {
                    self.join_answered(link, Ok(()));
                    self.open(store, now, handshake, greeting)?;
                } else {
                    self.rejected(
                        store,
                        now,
                        handshake,
                        Rejection::Other("it and this device are not both members".into()),
                    );
                }
            }
            Message::Rejected(Rejection::Other(cause)) if dialled => {
                self.rejected(store, now, handshake, Rejection::Other(clipped(&cause)))
            }
            Message::Rejected(rejection) if dialled => {
                self.rejected(store, now, handshake, rejection)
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
        // It would break off at the same place each time.
        if store.check_readable().is_err() {
            return Ok(Err(Rejection::Other(
                "its store is damaged; run `malote repair` on it".into(),
            )));
        }
        if let Some(join) = &greeting.join {
            return self.redeem(store, now, peer, greeting.circle, join);
        }
        let view = store.view(SpaceId::CIRCLE);
        if greeting.circle.is_none() || greeting.circle != view.circle()? {
            return Ok(Err(Rejection::OtherCircle));
        }
        // From a device that may be no member, only what today's owners wrote is safe to take.
        // A new recovery brings its past along, and voids whatever is in it.
        let mut recovers = false;
        for verified in proof.iter().flatten() {
            recovers |=
                view.past(verified.id())?.is_none() && view.is_recovery(verified.entry())?;
        }
        take_circle(store, now, proof.into_iter().flatten(), |store, verified| {
            Ok(recovers || store.view(SpaceId::CIRCLE).could_write_now(verified.entry())?)
        })?;
        Ok(match store.view(SpaceId::CIRCLE).device(peer)? {
            None => Err(Rejection::Stranger),
            Some(member) if member.revoked => Err(Rejection::Revoked),
            Some(_) => Ok(()),
        })
    }

    fn rejected(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        Handshake { link, peer, .. }: Handshake,
        rejection: Rejection,
    ) {
        if let Some(member) = self.members.get_mut(&peer) {
            member.needs_proof |= matches!(rejection, Rejection::Stranger | Rejection::Revoked);
            member.rejection = Some(rejection.clone());
        }
        self.join_answered(link, Err(rejection.clone()));
        self.close(store, now, link, Some(rejection.to_string()));
    }

    fn open(
        &mut self,
        store: &mut Store,
        now: Timestamp,
        Handshake { link, peer, dialled }: Handshake,
        greeting: Greeting,
    ) -> Result<()> {
        self.follow_circle(store, now)?;
        let twin = self.links.iter().find_map(|(&id, other)| match other {
            Link::Open(other) if (other.peer, other.instance) == (peer, greeting.instance) => {
                Some((id, other.dialled))
            }
            _ => None,
        });
        self.links.insert(
            link,
            Link::Open(Box::new(Session::new(store, peer, &greeting, dialled, now)?)),
        );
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

/// The whole circle for a member. One that a recovery left out gets no more than that recovery.
fn proof_for(store: &Store, now: Timestamp, peer: DeviceId) -> Result<Vec<Parcel>> {
    let view = store.view(SpaceId::CIRCLE);
    let shown = match (view.access(peer)?, view.recovery()?) {
        (Some(_), _) => view.held()?.clock,
        (None, Some((recovery, _))) => view.past(recovery.entry())?.unwrap_or_default(),
        (None, None) => return Ok(Vec::new()),
    };
    view.parcels(&Default::default(), &shown, now)?.map(|next| Ok(next?.1)).collect()
}

/// Appends those circle entries that are `trusted` and valid.
fn take_circle(
    store: &mut Store,
    now: Timestamp,
    entries: impl Iterator<Item = Verified>,
    trusted: impl Fn(&Store, &Verified) -> Result<bool>,
) -> Result<()> {
    for verified in entries {
        if trusted(store, &verified)? {
            match store.receive(SpaceId::CIRCLE, verified, now) {
                Ok(()) | Err(Error::Refused(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
    }
    Ok(())
}
