//! The integration tests. Those under `sim` run cores in one process on simulated time; the
//! others run the built binary.

mod apply;
mod axon;
mod bad_input;
mod blobs;
mod code_graph;
mod commands;
mod copies;
mod crashes;
mod embeddings;
mod erasure;
mod evidence;
mod handoff;
mod hooks;
mod hostile;
mod inspection;
mod jatoba;
mod mcp;
mod memory;
mod networks;
mod node_process;
mod pairing;
mod projects;
mod races;
mod real_clients;
mod record_commands;
mod reference;
mod replication;
mod search;
mod setup;
mod sim;
mod support;
mod trust;
