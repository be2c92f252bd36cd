//! Who may come in over HTTP.

pub mod accounts;
pub mod dashboard;
pub mod members;
pub mod tokens;
