//! The integration tests, in a folder for each area. Those under `sim` run cores in one process on
//! simulated time; the others run the built binary.

mod cli;
mod clients;
mod compat;
mod dashboard;
mod devices;
mod docs;
mod http;
mod interchange;
mod memory;
mod node;
mod records;
mod sim;
mod storage;
mod support;
mod work;
mod workflow;

/// The program's own, which makes the simulated cores faster too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
