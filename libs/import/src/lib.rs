//! Reads other tools' files into one neutral model.
//!
//! [`find`] says what a file or a repository holds, and [`read`] makes a [`Reading`] of each find.
//!
//! Invariant: a reading depends on the files' names and bytes alone. What cannot be read as it
//! was written is in [`Reading::skipped`], whose reasons quote ids and never a record's text.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod backlog;
mod beads;
mod criteria;
mod dates;
mod decisions;
mod error;
mod fields;
mod file;
mod folder;
mod graph;
mod handover;
mod infra;
mod limits;
mod markdown;
mod memory_server;
mod model;
mod places;
mod records;
mod sniff;
mod status;
#[cfg(test)]
mod tests;
mod words;

pub use dates::time;
pub use error::Error;
pub use file::text;
pub use model::{
    Comment, Criterion, Decision, Document, Format, Found, Handoff, Memory, Priority, Reading,
    Resource, Skipped, Source, Standing, Status, Task,
};
pub use places::find;

/// Reads what [`find`] found, in any format but [`Format::AxonBundle`] and [`Format::Archive`].
pub fn read(found: &Found) -> Result<Reading, Error> {
    let path = found.path.as_path();
    let mut reading = Reading::default();
    if path.is_symlink() && !path.exists() {
        return Err(file::dangling(path));
    }
    if folder::leads_out(path, places::repository_of(path)) {
        reading.skip(&folder::name(path), None, folder::LEADS_OUT);
        return Ok(reading);
    }
    match found.format {
        Format::Beads => beads::read(path, &mut reading),
        Format::BacklogMd => backlog::read(path, &mut reading),
        Format::MemoryServer => memory_server::read(path, &mut reading),
        Format::Handover => handover::read(path, &mut reading),
        Format::Infra => infra::read(path, &mut reading),
        Format::AxonBundle | Format::Archive => {
            Err(Error::new(path, "holds a whole project, and is not read record by record"))
        }
    }?;
    limits::enforce(&mut reading);
    graph::settle(&mut reading);
    reading.skipped.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    Ok(reading)
}
