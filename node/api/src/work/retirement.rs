//! Lines whose work is over.

use malote_base::Language;
use malote_store::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lines::Line;
use crate::Op;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LineEnding {
    Landed,
    Dropped,
    #[serde(other)]
    Dismissed,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Retirement {
    pub reason: LineEnding,
    /// The one that noticed it, or on which it was dismissed.
    pub device: String,
    pub at: Timestamp,
}

impl LineEnding {
    pub fn words(self, language: Language) -> &'static str {
        match self {
            Self::Landed => language.pick("its work has landed", "seu trabalho foi integrado"),
            Self::Dropped => language.pick("its work was dropped", "seu trabalho foi descartado"),
            Self::Dismissed => language.pick("it was dismissed", "foi dispensada"),
        }
    }
}

/// Retire a line of work, on every device: it is no longer offered as the work, and its snapshots
/// expire after 30 days. No file or branch is touched, and new work there opens it again.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DismissLine {
    /// Its id, its device, its branch, or device:branch.
    pub line_id: String,
    /// Open a retired or outdated line again, whether it was dismissed or Malote found it so.
    #[serde(default)]
    pub undo: bool,
}

impl Op for DismissLine {
    const NAME: &str = "dismiss_line";
    type Output = Dismissal;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Dismissal {
    /// False if it stood so already.
    pub changed: bool,
    #[serde(flatten)]
    pub line: Option<Line>,
}
