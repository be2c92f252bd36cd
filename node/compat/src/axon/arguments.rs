//! How Axon Works spells the arguments that all operations share.

/// Each of its tools has one of these for the caller's name.
pub const CALLER: [&str; 5] = ["agent", "actor", "from", "createdBy", "verifiedBy"];
