//! The signed log: the only truth.

mod chains;
mod entry;
mod index;
mod order;
mod parcel;
mod record;

pub use chains::{Clock, Place, Space};
pub use entry::{Entry, Fact};
pub(crate) use entry::{MAX_ENTRY_BYTES, RawFact, Signed};
pub(crate) use index::{index, orders};
pub use order::{Order, Origin};
pub(crate) use parcel::MAX_TEXT_BYTES;
pub use parcel::{Parcel, Verified};
pub use record::Receipt;
pub(crate) use record::{
    KEY_BYTES, Logged, append, are_sound, has_text, last_sequence, place_of, set_text,
};
