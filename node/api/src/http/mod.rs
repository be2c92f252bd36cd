//! The API over HTTP: what the doors and the dashboard share.

pub mod body;
pub mod replies;
pub mod request;
pub mod routes;
