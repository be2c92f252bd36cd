//! Where credentials stand. Each rule adds what it finds in a text.

mod assignments;
mod checksums;
mod commands;
mod formats;
mod joints;
mod literals;
mod nearby;
mod private_keys;
mod reach;
mod service_keys;
mod services;
mod tables;
mod urls;

pub use services::{KeyShape, key_shapes};

use crate::{Certainty, Finding, paths::Kind};

/// The commit guard's name for a value that only its place gives away.
const GENERIC: &str = "generic_secret_assignment";

pub(crate) fn find(text: &[u8], kind: Kind) -> Vec<Finding> {
    let mut found = Vec::new();
    private_keys::find(text, &mut found);
    service_keys::find(text, &mut found);
    urls::find(text, kind, &mut found);
    assignments::find(text, kind, &mut found);
    commands::find(text, kind, &mut found);
    tables::find(text, kind, &mut found);
    found.retain(|it| {
        it.certainty == Certainty::Certain || !checksums::is_checksum(text, &it.range, kind)
    });
    found
}
