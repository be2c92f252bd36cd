//! Replication between paired devices.
//!
//! [`Protocol`] is a state machine with no I/O: [`Event`]s and a store go in, [`Effect`]s come
//! out. `Driver` runs those effects over iroh. Neither knows what an entry means.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

#[cfg(feature = "driver")]
mod driver;
mod protocol;
mod ticket;

#[cfg(feature = "driver")]
pub use driver::{Driver, Network, NetworkMode, QueuedEvent};
pub use protocol::{
    Addresses, Effect, Event, JoinError, Levelled, Levelling, LinkId, Message, Peer, Protocol,
    Rejection, Strangers, TurnedAway,
};
pub use ticket::{BadTicket, Ticket};
