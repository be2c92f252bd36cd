//! The HTTP door: who may call what, and the shape of its API.

mod access;
mod axon_routes;
mod door;
mod local_data;
mod schemathesis;

use crate::support::{Device, Http};

/// A device with a project, its door's address, and a client with an owner's token.
fn served() -> (Device, String, Http) {
    let vps = Device::with_project("vps");
    let address = vps.serve(&[]);
    let owner = Http::bearing(&address, &vps.token(&["admin", "--role", "owner"]));
    (vps, address, owner)
}
