//! From what a client sent to an operation's typed input.
//!
//! The input's schema drives the cleaning, so each limit is stated once, where callers see it.

mod clean;
mod id;
mod schema;
#[cfg(test)]
mod tests;

pub use clean::{Masking, check_depth, clean_name, decode};
pub use id::{Id, short};
pub use schema::schema_of;
pub(crate) use schema::{advertised, exact_schema_of};
use serde::{Deserialize, Deserializer};

/// In characters, as is a name's limit.
pub const MAX_TITLE: usize = 300;
pub const MAX_NAME: usize = 80;

/// For a field whose null has a meaning: absent is `None`, and null is `Some(None)`. Its
/// schema needs `extend("x-null" = true)`.
pub(crate) fn nullable<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(input).map(Some)
}
