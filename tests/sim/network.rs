//! Connections that keep their order, as QUIC's streams do, and have a random delay.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
};

use malote_store::{BlobId, Blobs, DeviceId};
use malote_sync::{Addresses, Effect, Event, LinkId, Message};
use rand::{RngExt, rngs::ChaCha20Rng};

/// A node's index in the world.
pub type Node = usize;

/// How long a dial to nobody takes to fail, in milliseconds.
const DIAL_TIMEOUT: u64 = 2000;

struct End {
    other: (Node, LinkId),
    /// When the last thing sent from here arrives.
    busy_until: u64,
}

pub struct Network {
    rng: ChaCha20Rng,
    /// In milliseconds.
    pub longest_delay: u64,
    pub bytes_sent: usize,
    /// While it is set: each frame, with its sender.
    pub captured: Option<Vec<(Node, Vec<u8>)>>,
    pub blobs: BTreeMap<Node, Blobs>,
    /// By the end that asked.
    fetches: BTreeMap<(Node, LinkId), BlobId>,
    listening: BTreeMap<Node, DeviceId>,
    ends: BTreeMap<(Node, LinkId), End>,
    cut: BTreeSet<(Node, Node)>,
    /// By time of arrival, and then of sending.
    in_flight: BTreeMap<(u64, u64), (Node, Event)>,
    serial: u64,
}

impl Network {
    pub fn new(rng: ChaCha20Rng) -> Self {
        let (blobs, fetches, listening, ends, cut, in_flight) = Default::default();
        Self {
            rng,
            longest_delay: 5,
            bytes_sent: 0,
            captured: None,
            blobs,
            fetches,
            listening,
            ends,
            cut,
            in_flight,
            serial: 0,
        }
    }

    pub fn next_arrival(&self) -> Option<u64> {
        self.in_flight.keys().next().map(|&(time, _)| time)
    }

    pub fn arrived(&mut self, now: u64) -> Option<(Node, Event)> {
        self.in_flight
            .first_entry()
            .filter(|first| first.key().0 <= now)
            .map(|first| first.remove())
    }

    /// Whether a connection has something on its way.
    pub fn is_busy(&self) -> bool {
        self.in_flight.values().any(|(_, event)| !matches!(event, Event::DialFailed { .. }))
    }

    fn deliver(&mut self, time: u64, node: Node, event: Event) {
        self.serial += 1;
        self.in_flight.insert((time, self.serial), (node, event));
    }

    /// Delivers to the other end of a link, after all that was sent before.
    fn transmit(&mut self, now: u64, from: (Node, LinkId), event: impl FnOnce(LinkId) -> Event) {
        let delay = self.rng.random_range(1..=self.longest_delay);
        if let Some(end) = self.ends.get_mut(&from) {
            end.busy_until = end.busy_until.max(now + delay);
            let time = end.busy_until;
            let (node, link) = end.other;
            self.deliver(time, node, event(link));
        }
    }

    pub fn perform(&mut self, now: u64, node: Node, device: DeviceId, effect: Effect) {
        match effect {
            Effect::Listen { .. } => {
                self.listening.insert(node, device);
                let port = node as u16 + 1;
                self.deliver(
                    now,
                    node,
                    Event::Listening {
                        port,
                        addresses: Addresses {
                            direct: vec![([127, 0, 0, 1], port).into()],
                            relay: None,
                        },
                    },
                );
            }
            Effect::StopListening => self.unplug(now, node),
            Effect::Dial { peer, addresses } => self.dial(now, node, device, peer, &addresses),
            Effect::Send { link, message } => self.send(now, node, link, &message),
            Effect::Close { link } => {
                self.transmit(now, (node, link), |link| Event::Closed { link, fault: None });
                self.ends.remove(&(node, link)).map(|end| self.ends.remove(&end.other));
            }
            Effect::FetchBlob { link, blob, .. } => {
                self.fetches.insert((node, link), blob);
                self.transmit(now, (node, link), |link| Event::BlobAsked { link, blob });
            }
            Effect::ServeBlob { link, allowed } => self.serve(now, node, link, allowed),
            Effect::LookAround => {}
        }
        self.end_broken_fetches(now);
    }

    pub fn other_end(&self, node: Node, link: LinkId) -> Option<Node> {
        self.ends.get(&(node, link)).map(|end| end.other.0)
    }

    /// The blob that the other end of a link is asking for.
    pub fn asked_of(&self, node: Node, link: LinkId) -> Option<BlobId> {
        self.fetches.get(&(self.other_end(node, link)?, link)).copied()
    }

    fn serve(&mut self, now: u64, node: Node, link: LinkId, allowed: bool) {
        let Some(asker) = self.other_end(node, link) else { return };
        let Some(blob) = self.fetches.remove(&(asker, link)) else { return };
        if let Some(file) = File::open(self.blobs[&node].path(blob)).ok().filter(|_| allowed) {
            self.blobs[&asker].add("fetched", file).unwrap();
        }
        self.deliver(now + 1, asker, Event::BlobEnded { blob, fault: None });
    }

    fn end_broken_fetches(&mut self, now: u64) {
        let broken: Vec<_> =
            self.fetches.extract_if(.., |end, _| !self.ends.contains_key(end)).collect();
        broken.into_iter().for_each(|((node, _), blob)| {
            self.deliver(now + 1, node, Event::BlobEnded { blob, fault: None })
        });
    }

    fn send(&mut self, now: u64, node: Node, link: LinkId, message: &Message) {
        let frame = message.to_frame();
        self.bytes_sent += frame.len();
        self.captured.iter_mut().for_each(|all| all.push((node, frame.clone())));
        self.transmit(now, (node, link), |link| Event::Received {
            link,
            message: Message::from_frame(&frame).unwrap().unwrap(),
        });
    }

    fn dial(
        &mut self,
        now: u64,
        node: Node,
        device: DeviceId,
        peer: DeviceId,
        addresses: &Addresses,
    ) {
        let answers = |other: &Node| {
            self.listening.get(other) == Some(&peer) && !self.cut.contains(&(node, *other))
        };
        let Some(other) =
            addresses.direct.iter().map(|address| usize::from(address.port()) - 1).find(answers)
        else {
            return self.deliver(
                now + DIAL_TIMEOUT,
                node,
                Event::DialFailed { peer, cause: "it does not answer".into() },
            );
        };
        self.serial += 1;
        let link = LinkId(self.serial);
        self.ends.insert((node, link), End { other: (other, link), busy_until: now });
        self.ends.insert((other, link), End { other: (node, link), busy_until: now });
        self.transmit(now, (node, link), |link| Event::Opened {
            link,
            peer: device,
            dialled: false,
        });
        self.transmit(now, (other, link), |link| Event::Opened { link, peer, dialled: true });
    }

    /// Ends connections at once, with whatever was on its way.
    pub fn sever(&mut self, now: u64, between: impl Fn(Node, Node) -> bool) {
        let ends: Vec<_> = self
            .ends
            .extract_if(.., |&(node, _), end| {
                between(node, end.other.0) || between(end.other.0, node)
            })
            .collect();
        for ((node, link), _) in ends {
            self.in_flight.retain(|_, (to, event)| {
                !(*to == node && matches!(event, Event::Received { link: on, .. } if *on == link))
            });
            self.deliver(now + self.longest_delay, node, Event::Closed { link, fault: None });
        }
        self.end_broken_fetches(now);
    }

    pub fn unplug(&mut self, now: u64, node: Node) {
        self.listening.remove(&node);
        self.sever(now, |one, _| one == node);
        self.in_flight.retain(|_, (to, _)| *to != node);
    }

    pub fn cut(&mut self, now: u64, a: Node, b: Node) {
        self.cut.extend([(a, b), (b, a)]);
        self.sever(now, |one, other| (one, other) == (a, b));
    }

    pub fn mend(&mut self) {
        self.cut.clear();
    }
}
