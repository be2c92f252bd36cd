//! The context envelope: the brief's matter as whole items, each with its source and the reason
//! why it is there. An item goes in whole, or is counted.

use std::collections::BTreeMap;

use malote_api::{
    Result,
    brief::{
        FocusMode,
        envelope::{
            CompileContext, ContextEnvelope, EnvelopeConflict, EnvelopeItem, EnvelopeSource,
        },
    },
};
use malote_base::{
    fit,
    quoting::{block, inline, length, warning},
    say,
};
use malote_records::{Context, served};

use super::{
    gather::{self, BriefState},
    sources,
};

const MOST_OF_A_KIND: usize = 50;
/// Kept for the notice of what was cut.
const NOTICE_ROOM: usize = 160;

fn conflicts(context: &Context<'_>, state: &BriefState, mode: FocusMode) -> Vec<EnvelopeConflict> {
    let ambiguous = (mode == FocusMode::Auto && state.focus.is_none() && state.held.total > 1)
        .then(|| EnvelopeConflict {
            kind: "ambiguous_focus",
            description: say!(
                context.language,
                "You hold {} tasks; give taskId.",
                "Você tem {} tarefas; informe taskId.",
                state.held.total
            ),
            entity_ids: state.held.items.iter().map(|task| task.id).collect(),
        });
    let overlaps = state.overlaps.iter().map(|overlap| EnvelopeConflict {
        kind: "overlap",
        description: overlap.explanation.clone(),
        entity_ids: state.focus.iter().map(|task| task.id).chain([overlap.other_task_id]).collect(),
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
    let state = gather::gather(
        context,
        super::focused_task(&input.focus, context)?,
        None,
        mode,
        MOST_OF_A_KIND,
    )?;
    let conflicts = conflicts(context, &state, mode);
    let name = inline(&format!("{:.60}", state.project.name));
    let mut markdown =
        format!("# {}: {name}\n{}\n", language.pick("Context", "Contexto"), warning(language));
    let mut chars = input
        .max_chars
        .unwrap_or(super::DEFAULT_CHARS)
        .saturating_sub(length(&markdown) + NOTICE_ROOM);
    let mut bytes = context.room().saturating_sub(fit::weight_of(&(&markdown, &conflicts)) + 1000);

    let (offered, withheld) = sources::sections(context, &state, input.include_outdated_content)?;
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
                chars = chars - length(&text);
                bytes = bytes - weight;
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
    let focus_task_id = state.focus.as_ref().map(|task| task.id);
    served::note(
        context,
        "compile_context",
        &markdown,
        None,
        focus_task_id,
        state.checkpoint_in_focus().map(|checkpoint| checkpoint.id),
    )?;
    Ok(ContextEnvelope {
        context_sequence: state.project.revision + 1,
        generated_at: context.now,
        project_id: state.project.id,
        revision: state.project.revision,
        project_name: state.project.name,
        charter_revision_id: state.governing.charter.as_ref().map(|charter| charter.id),
        charter_revision_no: state.governing.charter.as_ref().map(|charter| charter.revision),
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
