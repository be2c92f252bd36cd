//! Agents' clients: setting them up, their hooks, MCP, and the real programs.

mod carry_on;
mod hooks;
mod hooks_reading;
mod mcp;
mod real_clients;
mod setup;
mod status_line;
