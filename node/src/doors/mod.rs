//! The ways in. Each decodes a request, hands it to the table of operations, and encodes the reply.

pub(crate) mod dashboard;
pub(crate) mod http;
pub(crate) mod mcp;
mod mcp_lines;
pub(crate) mod socket;
pub(crate) mod wire;
