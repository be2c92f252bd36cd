//! Pairing, trust and sync between real nodes.

mod copied_folders;
mod hostile_peers;
mod networks;
mod pairing;
mod private_work;
mod replication;
mod trust;
