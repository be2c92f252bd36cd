//! The integration tests. Those under `sim` run cores in one process on simulated time; the
//! others run the built binary.

mod bad_input;
mod commands;
mod crashes;
mod handoff;
mod mcp;
mod node_process;
mod pairing;
mod projects;
mod races;
mod reference;
mod replication;
mod sim;
mod support;
