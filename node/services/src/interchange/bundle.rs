//! What the importer needs of a bundle, which is a project's records in one JSON file. It does not
//! know the format: the table of operations hands it a reader.

use malote_api::Result;
use malote_records::Context;
use malote_secrets::Detector;
use malote_store::SpaceId;
use serde_json::{Map, Value};

use super::script::Script;

/// Checks a bundle, or its JSON as text, and masks its secrets. The same seed gives its records the
/// same new ids.
pub type ReadBundle = fn(Value, u128, &Detector) -> Result<Box<dyn Bundle>>;

pub struct RestoreOptions {
    /// What its errors and notices call it.
    pub file: String,
    pub makes_project: bool,
    /// Only the person can vouch for a run that was observed.
    pub keeps_runs: bool,
}

pub trait Bundle: Send {
    /// The id of the project that it makes.
    fn project(&self) -> Result<SpaceId>;

    fn name(&self) -> &str;

    /// The id that its project had where it was written.
    fn source_project(&self) -> &str;

    /// Drafts its records' entries, and returns each old id's new one.
    fn restore(
        &self,
        context: &Context<'_>,
        script: &mut Script,
        options: &RestoreOptions,
    ) -> Result<Map<String, Value>>;
}
