//! Agents' clients: setting them up, their hooks, MCP, and the real programs.

mod hooks;
mod mcp;
mod real_clients;
mod setup;
