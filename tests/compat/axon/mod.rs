//! Each tool of Axon Works over MCP, with its own arguments, result fields and error codes.

mod governance;
mod operating;
mod planning;
mod tools;
mod work;
