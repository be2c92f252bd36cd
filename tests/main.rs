//! The integration tests. Those under `sim` run cores in one process on simulated time; the
//! others run the built binary.

mod apply;
mod bad_input;
mod blobs;
mod commands;
mod copies;
mod crashes;
mod erasure;
mod evidence;
mod handoff;
mod hooks;
mod hostile;
mod mcp;
mod networks;
mod node_process;
mod pairing;
mod projects;
mod races;
mod real_clients;
mod reference;
mod replication;
mod setup;
mod sim;
mod support;
mod trust;
