//! What changed between two revisions of a project. Revision N is its Nth checkpoint in total
//! order.

use malote_api::{
    OpError, Result,
    governance::charter::CharterText,
    kinds::RecordKind,
    reports::{Changelog, ChangelogEntry, GetChangelog, MOST_CHANGES},
};
use malote_base::{
    Language, fit,
    quoting::{block, inline, name, warning},
    say,
};
use malote_records::{
    Context,
    checkpoints::{self, CheckpointSaved},
    fields,
    governance::{self, Moved, charter},
    items::Touched,
    mail, projects,
    revisions::Revised,
    tasks,
};
use malote_store::{Entry, Key};

const MOST_ENTRIES: usize = 50_000;
const LONGEST_TITLE: usize = 300;
/// Each kind of change, with its heading.
const SECTIONS: [(RecordKind, [&str; 2]); 10] = [
    (RecordKind::Task, ["Tasks", "Tarefas"]),
    (RecordKind::Decision, ["Decisions", "Decisões"]),
    (RecordKind::Blocker, ["Blockers", "Bloqueios"]),
    (RecordKind::Handoff, ["Handoffs", "Passagens de trabalho"]),
    (RecordKind::Charter, ["Charter", "Charter"]),
    (RecordKind::Approval, ["Approvals", "Aprovações"]),
    (RecordKind::Content, ["Library", "Biblioteca"]),
    (RecordKind::BacklogItem, ["Backlog", "Backlog"]),
    (RecordKind::BoardCard, ["Board", "Quadro"]),
    (RecordKind::Checkpoint, ["Checkpoints", "Checkpoints"]),
];

fn changes(context: &Context<'_>, entry: &Entry) -> Result<Vec<ChangelogEntry>> {
    let view = context.view;
    let mut found = Vec::new();
    let titled = |id| fields::title(view, &view.record(id)?);
    for (id, action) in tasks::changes(entry) {
        found.push((RecordKind::Task, id, action.to_owned(), titled(id)?));
    }
    for Moved { kind, record, transition, to, .. } in entry.facts() {
        let action = if transition == "replaced_by" { to.name().to_owned() } else { transition };
        found.push((kind.into(), record, action, governance::title(context, kind, record)?));
    }
    for Touched { kind, id, touch, .. } in entry.facts() {
        found.push((kind.into(), id, touch.verb(Language::English).to_owned(), titled(id)?));
    }
    for revised in
        entry.facts::<Revised>().filter(|revised| revised.document == charter::id(entry.space))
    {
        let text = view.read(revised.content.cast::<CharterText>())?.unwrap_or_default();
        found.push((
            RecordKind::Charter,
            revised.id,
            format!("revision {}", revised.number),
            text.body,
        ));
    }
    for id in mail::delivered_by(entry) {
        found.extend(mail::delivery(context, id)?.map(|delivery| {
            (RecordKind::Handoff, id, format!("to {}", delivery.to), delivery.message)
        }));
    }
    for CheckpointSaved { id, .. } in entry.facts() {
        found.extend(
            checkpoints::get(context, id)?
                .map(|saved| (RecordKind::Checkpoint, id, "saved".to_owned(), saved.summary)),
        );
    }
    let device = context.device_name(entry.device)?;
    let change = |(kind, id, action, title): (_, _, _, String)| ChangelogEntry {
        kind,
        id,
        action,
        title: fit::clip(&title, LONGEST_TITLE),
        agent: entry.agent.clone(),
        device: device.clone(),
        at: entry.time,
    };
    Ok(found.into_iter().map(change).collect())
}

fn markdown(context: &Context<'_>, log: &Changelog) -> Result<String> {
    let language = context.language;
    let project = inline(&projects::name(context.view)?);
    let from = log.from_revision;
    let to = log.to_revision;
    let mut text = say!(
        language,
        "# Changes in {project}, from revision {from} to {to}\n{}\n",
        "# Mudanças em {project}, da revisão {from} à {to}\n{}\n",
        warning(language)
    );
    for (heading, said) in [
        (language.pick("Summary", "Resumo"), &log.summary),
        (language.pick("Next step", "Próximo passo"), &log.next_step),
    ] {
        text.extend(
            said.as_ref().map(|said| format!("\n## {heading}\n{}\n", block(said, usize::MAX).0)),
        );
    }
    for (kind, [english, portuguese]) in SECTIONS {
        let lines = log.changes.iter().filter(|change| change.kind == kind).map(|change| {
            let action = change.action.split(' ').map(name).collect::<Vec<_>>().join(" ");
            let title = inline(&change.title);
            format!(
                "- {action}: {title} ({:.8}; {}, {:.10})\n",
                change.id,
                name(&change.agent),
                change.at.to_string()
            )
        });
        let lines: String = lines.collect();
        text.extend(
            (!lines.is_empty())
                .then(|| format!("\n## {}\n{lines}", language.pick(english, portuguese))),
        );
    }
    text += match (log.changes.is_empty(), log.truncated) {
        (_, true) => language.pick(
            "\nOlder changes were left out; ask for a shorter span.\n",
            "\nMudanças mais antigas ficaram de fora; peça um intervalo menor.\n",
        ),
        (true, _) => language.pick("\nNothing changed.\n", "\nNada mudou.\n"),
        _ => "",
    };
    Ok(text)
}

pub fn get_changelog(context: &Context<'_>, input: GetChangelog) -> Result<Changelog> {
    let view = context.view;
    let latest = checkpoints::revision(context.view)?;
    let to = input.to_revision.unwrap_or(latest);
    let from = input.from_revision.unwrap_or(to.saturating_sub(1));
    if to > latest {
        return Err(OpError::invalid(
            "toRevision",
            format!("is {to}, and the project is at revision {latest}"),
        ));
    }
    if from > to {
        return Err(OpError::invalid(
            "fromRevision",
            format!("is {from}, which is after revision {to}"),
        ));
    }
    let start = checkpoints::at_revision(view, from)?;
    let end = checkpoints::at_revision(view, to)?;
    // One byte more than an entry's key is just beyond it.
    let before = input
        .to_revision
        .map(|_| end.as_ref().map_or(Vec::new(), |end| (end.origin.order, 0u8).to_bytes()));
    let start = start.map(|start| start.origin.order.to_bytes());
    let mut found = Vec::new();
    let mut truncated = false;
    for (count, row) in view.history(before.as_deref())?.enumerate() {
        let row = row?;
        if start.as_ref().is_some_and(|start| row.key <= *start) {
            break;
        }
        if count == MOST_ENTRIES || found.len() >= input.limit.unwrap_or(MOST_CHANGES) {
            truncated = true;
            break;
        }
        found.extend(changes(context, &row.value.1)?.into_iter().rev());
    }
    found.reverse();
    // Two devices that were apart may each have made one record.
    let mut made = std::collections::BTreeSet::new();
    found.retain(|change| change.action != "created" || made.insert(change.id));
    let last = end
        .filter(|_| from < to)
        .map(|end| checkpoints::get(context, end.saved.id))
        .transpose()?
        .flatten();
    let last = last.map(|last| checkpoints::as_it_stands(context, last)).transpose()?;
    let (summary, next_step) = last.map(|last| (last.summary, last.next_step)).unzip();
    let next_step = next_step.filter(|text| !text.is_empty());
    let log = Changelog {
        project_id: view.space(),
        from_revision: from,
        to_revision: to,
        summary,
        next_step,
        changes: found,
        truncated,
        markdown: String::new(),
    };
    Ok(Changelog { markdown: markdown(context, &log)?, ..log })
}
