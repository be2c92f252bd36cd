//! The context envelope: the brief's matter as whole items, each with its source and the reason
//! why it is there. An item goes in whole, or is counted.

mod sources;

use std::collections::BTreeMap;

use malote_api::{
    Op, Result,
    brief::{Focus, FocusMode},
};
use malote_base::{
    fit,
    quoting::{block, inline, length, warning},
    say,
};
use malote_records::{Context, served};
use malote_store::{RecordId, SpaceId, Timestamp};
use malote_views::brief::{
    self,
    gather::{self, BriefState},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::brief::checkpoint_in_focus;

const MOST_OF_A_KIND: usize = 50;
/// Kept for the notice of what was cut.
const NOTICE_ROOM: usize = 160;

/// Compile the context for one task or the project, within a budget: whole items, each with its
/// source and the reason why it is there, and a count of what was left out.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompileContext {
    #[serde(flatten)]
    focus: Focus,
    /// Defaults to 8000.
    #[schemars(range(min = 2000))]
    max_chars: Option<usize>,
    /// Also library revisions that are outdated, or no longer current.
    #[serde(default)]
    include_outdated_content: bool,
}

impl Op for CompileContext {
    const NAME: &str = "compile_context";
    type Output = ContextEnvelope;
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EnvelopeItem {
    id: RecordId,
    source_type: &'static str,
    title: String,
    body: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    revision_id: Option<RecordId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revision_no: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    declared_validity: Option<&'static str>,
    /// Who wrote it, and where.
    provenance: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    authority: Option<&'static str>,
    reason: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EnvelopeSection {
    kind: &'static str,
    title: &'static str,
    items: Vec<EnvelopeItem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted_count: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EnvelopeSource {
    source_id: RecordId,
    source_type: &'static str,
    revision_id: Option<RecordId>,
    revision_no: Option<u64>,
    provenance: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    authority: Option<&'static str>,
    declared_validity: Option<&'static str>,
    reason: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EnvelopeConflict {
    /// `ambiguous_focus`, `overlap`, or `merge` for what `list_conflicts` shows.
    kind: &'static str,
    description: String,
    entity_ids: Vec<RecordId>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextEnvelope {
    context_sequence: u64,
    generated_at: Timestamp,
    project_id: SpaceId,
    project_name: String,
    revision: u64,
    charter_revision_id: Option<RecordId>,
    charter_revision_no: Option<u64>,
    focus_task_id: Option<RecordId>,
    focus_mode: FocusMode,
    agent: String,
    sections: Vec<EnvelopeSection>,
    included_sources: Vec<EnvelopeSource>,
    omitted_counts: BTreeMap<&'static str, u64>,
    cut_sections: Vec<&'static str>,
    conflicts: Vec<EnvelopeConflict>,
    markdown: String,
    truncated: bool,
}

fn conflicts(context: &Context<'_>, state: &BriefState, mode: FocusMode) -> Vec<EnvelopeConflict> {
    let ambiguous = (mode == FocusMode::Auto
        && state.work.focus.is_none()
        && state.tasks.held.total > 1)
        .then(|| EnvelopeConflict {
            kind: "ambiguous_focus",
            description: say!(
                context.language,
                "You hold {} tasks; give taskId.",
                "Você tem {} tarefas; informe taskId.",
                state.tasks.held.total
            ),
            entity_ids: state.tasks.held.items.iter().map(|task| task.id).collect(),
        });
    let overlaps = state.overlaps.iter().map(|overlap| EnvelopeConflict {
        kind: "overlap",
        description: overlap.explanation.clone(),
        entity_ids: state
            .work
            .focus
            .iter()
            .map(|task| task.id)
            .chain([overlap.other_task_id])
            .collect(),
    });
    let merges = state.conflicts.items.iter().map(|conflict| EnvelopeConflict {
        kind: "merge",
        description: conflict.summary.clone(),
        entity_ids: vec![conflict.id],
    });
    ambiguous.into_iter().chain(overlaps).chain(merges).collect()
}

pub fn compile_context(context: &Context<'_>, input: CompileContext) -> Result<ContextEnvelope> {
    let language = context.language;
    let mode = input.focus.focus_mode;
    let state = gather::gather(context, brief::asked(context, &input.focus)?, MOST_OF_A_KIND)?;
    let checkpoint = checkpoint_in_focus(context, &state.work)?;
    let conflicts = conflicts(context, &state, mode);
    let name = inline(&format!("{:.60}", state.project.name));
    let mut markdown =
        format!("# {}: {name}\n{}\n", language.pick("Context", "Contexto"), warning(language));
    let mut chars = input
        .max_chars
        .unwrap_or(brief::DEFAULT_CHARS)
        .saturating_sub(length(&markdown) + NOTICE_ROOM);
    let mut bytes = context.room().saturating_sub(fit::weight_of(&(&markdown, &conflicts)) + 1000);

    let (offered, withheld) =
        sources::sections(context, &state, checkpoint.as_ref(), input.include_outdated_content)?;
    let mut sections = Vec::new();
    let mut omitted_counts = BTreeMap::new();
    let mut cut_sections = Vec::new();
    for mut section in offered {
        let mut omitted = section.omitted_count.unwrap_or(0);
        let mut heading = format!("\n## {}\n", section.title);
        section.items.retain(|item| {
            let text = format!(
                "{heading}- {} {:.8} {}\n{}\n",
                item.source_type,
                item.id,
                inline(&item.title),
                block(&item.body, usize::MAX).0
            );
            // It is there three times: as Markdown, as an item, and as a source.
            let weight = fit::weight_of(&(&text, item, &item.provenance, item.reason)) + 250;
            let fits = length(&text) <= chars && weight <= bytes;
            if fits {
                chars -= length(&text);
                bytes -= weight;
                heading = String::new();
                markdown += &text;
            }
            omitted += u64::from(!fits);
            fits
        });
        section.omitted_count = Some(omitted).filter(|&count| count > 0);
        omitted_counts.extend(section.omitted_count.map(|count| (section.kind, count)));
        if !section.items.is_empty() {
            sections.push(section);
        } else if omitted > 0 {
            cut_sections.push(section.kind);
        }
    }
    let omitted: u64 = omitted_counts.values().sum();
    if omitted > 0 {
        markdown += &say!(
            language,
            "\n## Left out\n{omitted} items; see omittedCounts, or raise maxChars.\n",
            "\n## Ficou de fora\n{omitted} itens; veja omittedCounts, ou aumente maxChars.\n"
        );
    }
    omitted_counts.extend(withheld);
    omitted_counts
        .extend((state.older_evidence > 0).then_some(("older_evidence", state.older_evidence)));
    let source = |item: &EnvelopeItem| EnvelopeSource {
        source_id: item.id,
        source_type: item.source_type,
        revision_id: item.revision_id,
        revision_no: item.revision_no,
        provenance: item.provenance.clone(),
        authority: item.authority,
        declared_validity: item.declared_validity,
        reason: item.reason,
    };
    let focus_task_id = state.work.focus.as_ref().map(|task| task.id);
    served::note(
        context,
        CompileContext::NAME,
        &markdown,
        None,
        focus_task_id,
        checkpoint.map(|checkpoint| checkpoint.id),
    )?;
    Ok(ContextEnvelope {
        context_sequence: state.project.revision + 1,
        generated_at: context.now,
        project_id: state.project.id,
        revision: state.project.revision,
        project_name: state.project.name,
        charter_revision_id: state.charter.as_ref().map(|charter| charter.id),
        charter_revision_no: state.charter.as_ref().map(|charter| charter.revision),
        focus_task_id,
        focus_mode: mode,
        agent: context.agent.to_owned(),
        included_sources: sections.iter().flat_map(|section| &section.items).map(source).collect(),
        sections,
        omitted_counts,
        cut_sections,
        conflicts,
        markdown,
        truncated: omitted > 0,
    })
}
