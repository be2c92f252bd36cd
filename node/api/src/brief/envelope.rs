//! The context envelope: the brief's matter as whole items, each with its source.

use std::collections::BTreeMap;

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Focus, FocusMode};
use crate::Op;

/// Compile the context for one task or the project, within a budget: whole items, each with its
/// source and the reason why it is there, and a count of what was left out.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompileContext {
    #[serde(flatten)]
    pub focus: Focus,
    /// Defaults to 8000.
    #[schemars(range(min = 2000))]
    pub max_chars: Option<usize>,
    /// Also library revisions that are outdated, or no longer current.
    #[serde(default)]
    pub include_outdated_content: bool,
}

impl Op for CompileContext {
    const NAME: &str = "compile_context";
    type Output = ContextEnvelope;
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvelopeItem {
    pub id: RecordId,
    pub source_type: &'static str,
    pub title: String,
    pub body: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision_id: Option<RecordId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision_no: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared_validity: Option<&'static str>,
    /// Who wrote it, and where.
    pub provenance: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authority: Option<&'static str>,
    pub reason: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvelopeSection {
    pub kind: &'static str,
    pub title: &'static str,
    pub items: Vec<EnvelopeItem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted_count: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvelopeSource {
    pub source_id: RecordId,
    pub source_type: &'static str,
    pub revision_id: Option<RecordId>,
    pub revision_no: Option<u64>,
    pub provenance: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authority: Option<&'static str>,
    pub declared_validity: Option<&'static str>,
    pub reason: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvelopeConflict {
    /// `ambiguous_focus`, `overlap`, or `merge` for what `list_conflicts` shows.
    pub kind: &'static str,
    pub description: String,
    pub entity_ids: Vec<RecordId>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextEnvelope {
    pub context_sequence: u64,
    pub generated_at: Timestamp,
    pub project_id: SpaceId,
    pub project_name: String,
    pub revision: u64,
    pub charter_revision_id: Option<RecordId>,
    pub charter_revision_no: Option<u64>,
    pub focus_task_id: Option<RecordId>,
    pub focus_mode: FocusMode,
    pub agent: String,
    pub sections: Vec<EnvelopeSection>,
    pub included_sources: Vec<EnvelopeSource>,
    pub omitted_counts: BTreeMap<&'static str, u64>,
    pub cut_sections: Vec<&'static str>,
    pub conflicts: Vec<EnvelopeConflict>,
    pub markdown: String,
    pub truncated: bool,
}
