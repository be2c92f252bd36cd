//! A file that taking up a line does not bring.

use malote_base::Language;
use malote_store::RecordId;
use malote_worktree::OmissionReason;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

impl LeftBehind {
    pub fn why(&self, language: Language) -> String {
        let words = self.reason.words(language);
        let line = self.line_id;
        match self.reason {
            OmissionReason::OtherWorkTree => {
                format!("{words}: malote resume --apply --from {line:.8} --worktree DIR")
            }
            _ => words.to_owned(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LeftBehind {
    /// A folder's ends in a slash.
    pub path: String,
    pub reason: OmissionReason,
    /// Whether an agent is known to have written it.
    pub written: bool,
    /// The line whose work tree has it.
    pub line_id: RecordId,
}
