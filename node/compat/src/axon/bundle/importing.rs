//! Making a project from a bundle that comes as an argument.

use malote_api::{Op, Result, projects::Project};
use malote_records::projects;
use malote_services::{CallScope, Later, Machine, interchange::importing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Of the records that a bundle's import skips.
const MOST_NOTED: usize = 20;

/// Make a new, independent project from an `axon-project` bundle of versions 1 to 4. Its records
/// get new ids.
#[derive(Deserialize, JsonSchema)]
pub struct ImportProjectBundle {
    /// The bundle, or its JSON as text.
    #[schemars(with = "Map<String, Value>", extend("x-opaque" = true))]
    bundle: Value,
}

impl Op for ImportProjectBundle {
    const NAME: &str = "import_project_bundle";
    type Output = ImportedBundle;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportedBundle {
    project: Project,
    source_project_id: String,
    id_map: Map<String, Value>,
}

pub fn import_project_bundle(
    machine: &mut Machine,
    scope: CallScope,
    input: ImportProjectBundle,
) -> Result<Later<ImportedBundle>> {
    let bundle = super::read(input.bundle, scope.request, &scope.caller.detector)?;
    let scope = CallScope { space: bundle.project()?, ..scope };
    let imported = importing::import_bundle(machine, scope.clone(), &*bundle)?;
    let skipped = imported.skipped;
    if skipped.len() > MOST_NOTED {
        machine.notes.push(format!("{} records were skipped; the first are named.", skipped.len()));
    }
    let first = skipped.into_iter().take(MOST_NOTED);
    machine.notes.extend(first.map(|it| format!("Skipped: {}.", it.reason)));
    Ok(Later::Now(ImportedBundle {
        project: machine.within(&scope, projects::show)?,
        source_project_id: bundle.source_project().into(),
        id_map: imported.id_map.unwrap_or_default(),
    }))
}
