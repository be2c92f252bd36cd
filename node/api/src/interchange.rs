//! Import and export.

use std::{collections::BTreeMap, path::PathBuf};

use malote_store::SpaceId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Op, projects::Project};

/// Get the project as an `axon-project` bundle. Its `omissions` say what that version leaves out.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ExportProjectBundle {
    /// Defaults to 3, the last that Axon Works reads. Version 4 adds evidence and timelines, and
    /// has no limits.
    #[schemars(range(min = 1, max = 4))]
    pub version: Option<u8>,
}

impl Op for ExportProjectBundle {
    const NAME: &str = "export_project_bundle";
    type Output = Value;
}

/// Get the project's records as one Markdown page, for reading.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExportMarkdown {}

impl Op for ExportMarkdown {
    const NAME: &str = "export_markdown";
    type Output = String;
}

/// Write the whole project to a ZIP file. `malote export` calls this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ExportArchive {
    #[schemars(length(max = 4096), extend("x-exact" = true))]
    pub path: PathBuf,
}

impl Op for ExportArchive {
    const NAME: &str = "export_archive";
    type Output = WrittenArchive;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SkippedRecord {
    pub file: String,
    pub line: Option<usize>,
    pub reason: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ImportedProject {
    Existing(Project),
    /// One that a dry run would make. Its id is null.
    Planned {
        id: (),
        name: String,
    },
}

impl ImportedProject {
    pub fn id(&self) -> Option<SpaceId> {
        match self {
            Self::Existing(project) => Some(project.id),
            Self::Planned { .. } => None,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Existing(Project { name, .. }) | Self::Planned { name, .. } => name,
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    pub project: ImportedProject,
    pub formats: Vec<String>,
    /// What the files hold.
    pub counts: BTreeMap<String, usize>,
    /// What became of those records.
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub skipped: Vec<SkippedRecord>,
    pub dry_run: bool,
    /// For a bundle: each old id's new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id_map: Option<Map<String, Value>>,
}

/// Import a file or a folder of any known format. `malote import` calls this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportPath {
    #[schemars(length(max = 4096), extend("x-exact" = true))]
    pub path: PathBuf,
    /// The project that it joins. By default a bundle or an archive makes one, and the rest join
    /// yours.
    pub into: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
}

impl Op for ImportPath {
    const NAME: &str = "import_path";
    type Output = Imported;
}

/// In the data folder, while an import runs: how many hundredths are done. The node answers no call
/// meanwhile, so `malote import` reads this.
pub const PROGRESS_FILE: &str = "import.progress";

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WrittenArchive {
    pub path: PathBuf,
    pub bytes: u64,
    pub counts: BTreeMap<String, usize>,
    /// How many of its attachments and snapshots have files that have not reached this device.
    pub missing_files: usize,
}
