//! What the project is for, and within which bounds.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::approvals::Approval;
use crate::{
    Op,
    page::{ListPage, Paging},
};

/// Each is text, or a list of lines. One that is left out stays as it is, and an empty one is
/// cleared.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct CharterParts {
    /// What the project covers.
    #[schemars(length(min = 0), extend("x-lines" = true, "x-alias" = "scopeIn"))]
    pub scope: Option<String>,
    #[schemars(length(min = 0), extend("x-lines" = true, "x-alias" = "scopeOut"))]
    pub out_of_scope: Option<String>,
    #[schemars(length(min = 0), extend("x-lines" = true))]
    pub constraints: Option<String>,
    /// With the project's vocabulary.
    #[schemars(length(min = 0), extend("x-lines" = true))]
    pub conventions: Option<String>,
    #[schemars(length(min = 0), extend("x-lines" = true))]
    pub preferences: Option<String>,
    #[schemars(length(min = 0), extend("x-lines" = true))]
    pub risks: Option<String>,
}

impl CharterParts {
    /// Those that have any text, each with its name in English and Portuguese.
    pub fn named(&self) -> impl Iterator<Item = ([&'static str; 2], &str)> {
        let all = [
            (["Constraints", "Restrições"], &self.constraints),
            (["Scope", "Escopo"], &self.scope),
            (["Out of scope", "Fora do escopo"], &self.out_of_scope),
            (["Conventions", "Convenções"], &self.conventions),
            (["Preferences", "Preferências"], &self.preferences),
            (["Risks", "Riscos"], &self.risks),
        ];
        all.into_iter().filter_map(|(name, text)| {
            Some((name, text.as_deref().filter(|text| !text.is_empty())?))
        })
    }

    pub fn over(self, old: Self) -> Self {
        let pick =
            |new: Option<String>, old: Option<String>| new.or(old).filter(|text| !text.is_empty());
        Self {
            scope: pick(self.scope, old.scope),
            out_of_scope: pick(self.out_of_scope, old.out_of_scope),
            constraints: pick(self.constraints, old.constraints),
            conventions: pick(self.conventions, old.conventions),
            preferences: pick(self.preferences, old.preferences),
            risks: pick(self.risks, old.risks),
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CharterText {
    pub body: String,
    #[serde(flatten)]
    pub parts: CharterParts,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Charter {
    /// Of this revision.
    pub id: RecordId,
    /// Of the whole, in conflicts and for `erase`.
    pub document_id: RecordId,
    pub project_id: SpaceId,
    pub revision: u64,
    #[serde(flatten)]
    pub text: CharterText,
    pub created_by: String,
    pub created_at: Timestamp,
    /// Always `human_directive`: an agent's proposal is an approval.
    pub source_kind: String,
    pub supersedes_id: Option<RecordId>,
    /// Two for a merge.
    pub parent_ids: Vec<RecordId>,
}

/// Get the charter: the project's objective, scope, constraints, conventions, preferences and
/// risks. It is null if there is none.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetCharter {}

impl Op for GetCharter {
    const NAME: &str = "get_charter";
    type Output = Option<Charter>;
}

/// List the charter's revisions, newest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GetCharterHistory {
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for GetCharterHistory {
    const NAME: &str = "get_charter_history";
    type Output = ListPage<Charter>;
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CharterChange {
    /// The objective. Required unless another part is given.
    pub body: Option<String>,
    #[serde(flatten)]
    pub parts: CharterParts,
    /// The charter's.
    pub expected_revision: Option<u64>,
}

/// Propose a change to the charter. Nothing changes until the person approves it. A part that you
/// leave out stays as it is.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SaveCharter {
    #[serde(flatten)]
    pub change: CharterChange,
    pub rationale: Option<String>,
}

impl Op for SaveCharter {
    const NAME: &str = "save_charter";
    type Output = ProposedCharter;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ProposedCharter {
    /// Always `pending_approval`.
    pub status: String,
    pub approval: Approval,
    pub message: String,
}

/// Change the charter at once. That is the person's to do; an agent uses save_charter.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SetCharter(pub CharterChange);

impl Op for SetCharter {
    const NAME: &str = "set_charter";
    type Output = Option<Charter>;
}
