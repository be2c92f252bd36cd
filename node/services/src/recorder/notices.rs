//! What an agent must hear at its next step.

use std::{collections::BTreeSet, path::Path, time::Duration};

use malote_api::{
    Op, Result,
    mail::{GetHandoffDeliveries, GetInbox, SendMessage},
    memory::{memories::GetMemory, shapes::RecordedError},
    work::{lines::GetLine, trail::StepKind},
};
use malote_base::{
    quoting::{block, inline, name, warning},
    say,
};
use malote_records::{
    Context, mail,
    work::{self, digest, facts::LineLabel, listing, trail},
};
use malote_store::RecordId;
use malote_views::search;

use crate::{CallScope, Machine};

const MOST_TOLD_AT_ONCE: usize = 5;
const LONGEST_BODY: usize = 300;
const MOST_SOLUTIONS: usize = 2;
const LONGEST_SOLUTION: usize = 1200;

/// How long after an edit a file counts as being worked on.
const EDITING: Duration = Duration::from_secs(30 * 60);
/// Lines are in the order of their authors' clocks, so a live one may come after one this much
/// older.
const MOST_CLOCK_SKEW: Duration = Duration::from_secs(24 * 3600);

fn new_mail(context: &Context<'_>) -> Result<Vec<(RecordId, String)>> {
    let language = context.language;
    let me = (context.agent, context.device_name(context.device)?);
    let mut news = Vec::new();
    let mut add =
        |id: RecordId, kind: &str, (from, device): (&str, String), body: &str, call: &str| {
            if (from, &device) != (me.0, &me.1) {
                let from = name(from);
                let device = name(&device);
                let (body, rest) = block(body, LONGEST_BODY);
                let head = say!(
                    language,
                    "New {kind} {id:.8} from {from} on {device} ({call}):",
                    "Chegou {kind} {id:.8} de {from} em {device} ({call}):"
                );
                news.push((id, format!("{head}\n{body}{}", if rest > 0 { "…" } else { "" })));
            }
        };
    for message in mail::unread_messages(context, MOST_TOLD_AT_ONCE)? {
        add(
            message.id,
            message.kind.name(),
            (&message.from, message.device),
            &message.body,
            GetInbox::NAME,
        );
    }
    for delivery in mail::unread_deliveries(context, MOST_TOLD_AT_ONCE)? {
        let next = delivery
            .checkpoint
            .filter(|_| delivery.message.is_empty())
            .map(|checkpoint| checkpoint.next_step);
        add(
            delivery.id,
            "handoff",
            (&delivery.from, delivery.device),
            &next.unwrap_or(delivery.message),
            GetHandoffDeliveries::NAME,
        );
    }
    let waiting = [
        mail::newest_messages(context, 0)?.open_total,
        mail::newest_deliveries(context, 0)?.open_total,
    ];
    if let older @ 1.. =
        waiting.map(|all| all.saturating_sub(MOST_TOLD_AT_ONCE as u64)).iter().sum::<u64>()
    {
        let notice = say!(
            language,
            "Older unread mail: {older} ({}, {}).",
            "Mensagens mais antigas não lidas: {older} ({}, {}).",
            GetInbox::NAME,
            GetHandoffDeliveries::NAME
        );
        news.insert(0, (RecordId::derived("older mail", &older), notice));
    }
    Ok(news)
}

fn shared_files(
    context: &Context<'_>,
    root: &Path,
    edited: &BTreeSet<String>,
) -> Result<Vec<(RecordId, String)>> {
    let own = LineLabel::of(root);
    let mut news = Vec::new();
    if edited.is_empty() {
        return Ok(news);
    }
    let is_own = |id: RecordId, branch: &Option<String>| {
        LineLabel { branch: branch.clone(), ..own.clone() }.place().line(context.device) == id
    };
    let mut others = Vec::new();
    for row in listing::open_ids(context)? {
        let (view, last, id) = row?;
        if context.now.since(view.born(last)?) > MOST_CLOCK_SKEW {
            break;
        }
        if digest::is_live(context, id)?
            && let Some(line) = work::line(context, id)?
                .filter(|line| line.resumed_by.is_none() && !is_own(id, &line.branch))
        {
            others.push((
                id,
                line.agent,
                line.device,
                line.branch,
                digest::steps_within(context, id, EDITING)?,
            ));
        }
    }
    for batch in trail::waiting(context.view)?
        .into_iter()
        .filter(|batch| batch.project == context.view.space())
    {
        let id = batch.label.place().line(context.device);
        if !is_own(id, &batch.label.branch) {
            others.push((
                id,
                batch.agent,
                context.device_name(context.device)?,
                batch.label.branch,
                batch.steps,
            ));
        }
    }
    for (id, agent, device, branch, steps) in others {
        for step in
            steps.iter().filter(|step| step.kind == StepKind::Edit && edited.contains(&step.text))
        {
            let agent = name(&agent);
            let device = name(&device);
            let path = inline(&step.text);
            let branch = inline(branch.as_deref().unwrap_or("HEAD"));
            let notice = say!(
                context.language,
                "{agent} on {device} is also editing {path}, on branch {branch} ({} {id:.8}). \
                 Agree who changes it, with {}.",
                "{agent} em {device} também está editando {path}, no branch {branch} ({} {id:.8}). \
                 Combinem quem altera, com {}.",
                GetLine::NAME,
                SendMessage::NAME,
            );
            news.push((RecordId::derived("shared file", &(id, &step.text)), notice));
        }
    }
    Ok(news)
}

fn known_solutions(context: &Context<'_>, output: &str) -> Result<Vec<(RecordId, String)>> {
    let tell = |error: RecordedError| {
        let id = error.head.id;
        let title = inline(&error.title);
        let solution = error.solution.unwrap_or_default();
        let head = say!(
            context.language,
            "This failure looks like error {id:.8} {title}, which was solved before ({} {id:.8}):",
            "Esta falha parece o erro {id:.8} {title}, que já foi resolvido ({} {id:.8}):",
            GetMemory::NAME
        );
        let (body, rest) = block(&solution, LONGEST_SOLUTION);
        (
            RecordId::derived("solution", &(id, &solution)),
            format!("{head}\n{body}{}", if rest > 0 { "…" } else { "" }),
        )
    };
    Ok(search::solved_before(context, output)?.into_iter().take(MOST_SOLUTIONS).map(tell).collect())
}

/// What the session has not been told yet, given the `output` of its last command if that failed.
/// With none at all, it is about to get the brief, which has its mail.
pub(super) fn untold(
    machine: &mut Machine,
    scope: &CallScope,
    session: RecordId,
    root: &Path,
    output: Option<&str>,
) -> Result<Option<String>> {
    let gets_brief = output.is_none();
    let edited = if gets_brief {
        BTreeSet::new()
    } else {
        machine.recorder.sessions.get(session, machine.now).edited.clone()
    };
    let (news, language) = machine.within(scope, |context| {
        let solutions = known_solutions(context, output.unwrap_or_default())?;
        Ok((
            [solutions, new_mail(context)?, shared_files(context, root, &edited)?].concat(),
            context.language,
        ))
    })?;
    let told = &mut machine.recorder.sessions.get(session, machine.now).told;
    let fresh = news.into_iter().filter(|(id, _)| told.insert(*id));
    let fresh: Vec<_> = fresh
        .take(if gets_brief { usize::MAX } else { MOST_TOLD_AT_ONCE })
        .map(|(_, text)| format!("- {text}"))
        .collect();
    Ok((!fresh.is_empty()).then(|| format!("Malote. {}\n{}", warning(language), fresh.join("\n"))))
}
