//! The node's process: starting and stopping, as a service, its threads, and bad input.

mod bad_input;
mod jobs;
mod process;
mod service;
