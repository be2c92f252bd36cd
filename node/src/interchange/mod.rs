//! Import and export: other tools' files, Axon Works' bundles, and Malote's own archive.

mod archive;
mod bundle;
mod importing;
mod markdown;
mod merging;
mod records;
mod script;

use std::path::PathBuf;

use malote_store::Role;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

pub use script::PROGRESS_FILE;

use crate::{
    Operation,
    core::{Machine, Scope},
    error::Result,
    features::imports,
    operation::Later,
};

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::act("import_path", Role::Owner, importing::import_path)
            .without_project()
            .for_commands(),
        Operation::act(
            "import_project_bundle",
            Role::Collaborator,
            importing::import_project_bundle,
        )
        .without_project(),
        Operation::read("get_import_source", imports::get_import_source),
        Operation::act("export_project_bundle", Role::Observer, export_project_bundle),
        Operation::act("export_markdown", Role::Observer, export_markdown),
        Operation::act("export_archive", Role::Owner, export_archive).after_trails().for_commands(),
    ]
}

/// Read as the node, so that no door's limits cut a list.
fn gather(machine: &mut Machine, scope: &Scope) -> Result<records::Records> {
    let notes = std::mem::take(&mut machine.notes);
    let records = machine.within(&scope.unlimited(), records::gather);
    machine.notes = notes;
    records
}

/// Get the project as an `axon-project` bundle. Its `omissions` say what that version leaves out.
#[derive(Deserialize, JsonSchema)]
struct ExportProjectBundle {
    /// Defaults to 3, the last that Axon Works reads. Version 4 adds evidence and timelines, and has no limits.
    #[schemars(range(min = 1, max = 4))]
    version: Option<u8>,
}

fn export_project_bundle(
    machine: &mut Machine,
    scope: Scope,
    input: ExportProjectBundle,
) -> Result<Later<Value>> {
    let (records, now) = (gather(machine, &scope)?, machine.now);
    Ok(Later::off_thread(move || bundle::write(&records, input.version.unwrap_or(3), now)))
}

/// Get the project's records as one Markdown page, for reading.
#[derive(Deserialize, JsonSchema)]
struct ExportMarkdown {}

fn export_markdown(
    machine: &mut Machine,
    scope: Scope,
    _: ExportMarkdown,
) -> Result<Later<String>> {
    let (records, language) =
        (gather(machine, &scope)?, scope.caller.language.unwrap_or(machine.host.language));
    Ok(Later::off_thread(move || Ok(markdown::write(&records, language))))
}

/// Write the whole project to a ZIP file. `malote export` calls this.
#[derive(Deserialize, JsonSchema)]
struct ExportArchive {
    #[schemars(length(max = 4096), extend("x-exact" = true))]
    path: PathBuf,
}

fn export_archive(
    machine: &mut Machine,
    scope: Scope,
    input: ExportArchive,
) -> Result<Later<archive::Written>> {
    let (records, snapshot) = (gather(machine, &scope)?, machine.store.verification()?);
    let (blobs, now, path) =
        (machine.host.blobs.clone(), machine.now, scope.caller.workplace.folder.join(input.path));
    let device = machine.store.device();
    Ok(Later::off_thread(move || {
        archive::write(snapshot.view(scope.space), device, &blobs, &records, now, &path)
    }))
}
