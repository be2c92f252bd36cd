//! Real cores, stores and protocols in one process, on a simulated clock, network and disk.

mod brief;
mod disk;
mod leases;
mod mail;
mod merges;
mod network;
mod work;
mod world;
