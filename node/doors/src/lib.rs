//! The node's process, and the ways in: the socket, MCP and HTTP. Each door decodes a request,
//! hands it to the core, and encodes the reply.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod daemon;
mod http;
mod mcp;
mod mcp_lines;
mod socket;

pub use daemon::{Ended, run_node};
pub use malote_dashboard::ICON as DASHBOARD_ICON;
pub use malote_engine::operation;
pub use malote_services::repair;
pub use mcp::serve_mcp;
