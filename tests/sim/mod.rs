//! Real cores, stores and protocols in one process, on a simulated clock, network and disk.

mod brief;
mod changes;
mod checks;
mod circle;
mod context;
mod disk;
mod erasure;
mod generators;
mod idleness;
mod interchange;
mod lab;
mod leases;
mod lines;
mod mail;
mod memory;
mod memory_generators;
mod merges;
mod network;
mod old_peers;
mod record_generators;
mod records;
mod search;
mod seeds;
mod storage;
mod work;
mod world;
