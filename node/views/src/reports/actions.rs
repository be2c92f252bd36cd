//! What to do next in a project, and why.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use malote_api::{
    Result,
    mail::{Delivery, Message, MessageKind},
    reports::NextAction,
    tasks::{TaskStatus, contract::Priority},
};
use malote_base::{fit, say};
use malote_records::{
    Context, evidence, fields,
    governance::{self, GovernedKind, GovernedShelf},
    mail,
    tasks::{self, TaskRow, TaskShelf},
};
use malote_store::RecordId;

use super::DAY;

const QUESTION_WAITS: Duration = Duration::from_secs(6 * 3600);
const LONGEST_TITLE: usize = 200;

fn action(
    kind: &'static str,
    task_id: Option<RecordId>,
    title: &str,
    (source_type, source_id): (&'static str, RecordId),
    reason: String,
) -> NextAction {
    NextAction {
        id: RecordId::derived("next action", &(kind, source_id)),
        kind,
        task_id,
        title: fit::clip(title, LONGEST_TITLE),
        reason,
        source_type,
        source_id,
    }
}

fn on_task(
    context: &Context<'_>,
    kind: &'static str,
    task: RecordId,
    source: (&'static str, RecordId),
    reason: String,
) -> Result<NextAction> {
    Ok(action(kind, Some(task), &title(context, task)?, source, reason))
}

fn title(context: &Context<'_>, task: RecordId) -> Result<String> {
    fields::title(context.view, &context.view.record(task)?)
}

fn blocked_urgent_tasks(context: &Context<'_>) -> Result<Vec<NextAction>> {
    let mut actions = Vec::new();
    for id in GovernedKind::Blocker.scan(context.view, GovernedShelf::Live).values()? {
        let blocker = governance::blocker(context, id?)?;
        if let Some(task) = blocker.task_id
            && let Some(task) = tasks::row(context.view, task)?
            && task.priority == Priority::Urgent
            && !task.life.status.is_over()
        {
            let reason = say!(
                context.language,
                "It is urgent, and blocked by: {}",
                "É urgente, e está bloqueada por: {}",
                blocker.title
            );
            let kind = "urgent_task_blocked";
            let source = ("blocker", blocker.id);
            actions.push(on_task(context, kind, task.id, source, reason)?);
        }
    }
    Ok(actions)
}

fn stale_evidence(context: &Context<'_>, tasks: &[TaskRow]) -> Result<Vec<NextAction>> {
    let mut actions = Vec::new();
    for task in tasks.iter().filter(|task| task.life.status == TaskStatus::Done) {
        for stale in evidence::stale_on(context, task.id)? {
            let reason = say!(
                context.language,
                "It is done, and its check {:?} is stale: {}",
                "Está concluída, e sua verificação {:?} ficou desatualizada: {}",
                stale.check.command,
                stale.explanation
            );
            let source = ("evidence", stale.id);
            actions.push(on_task(context, "stale_evidence_on_done_task", task.id, source, reason)?);
        }
    }
    Ok(actions)
}

fn unblocked_tasks(context: &Context<'_>, tasks: &[TaskRow]) -> Result<Vec<NextAction>> {
    let mut finished_today = BTreeMap::new();
    for finished in tasks::finished(context.view)? {
        let finished = finished?;
        if context.now.since(finished.at) >= DAY {
            break;
        }
        finished_today.insert(finished.task, finished.at);
    }
    let mut actions = Vec::new();
    for task in tasks.iter().filter(|task| task.life.status == TaskStatus::Todo && !task.waiting) {
        let recent = task.dependencies.iter().filter_map(|id| finished_today.get_key_value(id));
        if let Some((&last, _)) = recent.max_by_key(|&(_, at)| at)
            && tasks::show(context, task)?.ready
        {
            let reason = say!(
                context.language,
                "Its last dependency is done: {}",
                "Sua última dependência foi concluída: {}",
                title(context, last)?
            );
            let source = ("task", task.id);
            actions.push(on_task(context, "dependency_unblocked", task.id, source, reason)?);
        }
    }
    Ok(actions)
}

fn unread_handoffs(context: &Context<'_>) -> Result<Vec<NextAction>> {
    let unread = |delivery: Delivery| {
        let title = delivery.task.as_ref().map_or(&delivery.message, |task| &task.contract.title);
        let reason = say!(
            context.language,
            "{} has not taken up the handoff from {}.",
            "{} não assumiu a passagem de {}.",
            delivery.to,
            delivery.from
        );
        action("unread_handoff", delivery.task_id, title, ("delivery", delivery.id), reason)
    };
    Ok(mail::waiting_deliveries(context)?.into_iter().map(unread).collect())
}

fn stale_questions(context: &Context<'_>) -> Result<Vec<NextAction>> {
    let mut messages = Vec::new();
    for kind in [MessageKind::Question, MessageKind::Review] {
        messages.extend(mail::unanswered(context, kind, usize::MAX)?.1);
    }
    messages.retain(|it| it.to != "*" && context.now.since(it.created_at) >= QUESTION_WAITS);
    messages.sort_by_key(|message| message.created_at);
    let stale = |message: Message| {
        let reason = say!(
            context.language,
            "{} has not answered {} in over 6 hours.",
            "{} não responde a {} há mais de 6 horas.",
            message.to,
            message.from
        );
        action("stale_question_or_review", None, &message.body, ("message", message.id), reason)
    };
    Ok(messages.into_iter().map(stale).collect())
}

fn reopened_tasks(context: &Context<'_>, tasks: &[TaskRow]) -> Result<Vec<NextAction>> {
    let mut actions = Vec::new();
    for task in tasks.iter().filter(|task| task.version() > 3) {
        if let times @ 2.. = tasks::reopenings(context, task.id)? {
            let reason = say!(
                context.language,
                "It was reopened {times} times.",
                "Foi reaberta {times} vezes."
            );
            actions.push(on_task(context, "repeated_reopen", task.id, ("task", task.id), reason)?);
        }
    }
    Ok(actions)
}

fn cancelled_dependencies(context: &Context<'_>, tasks: &[TaskRow]) -> Result<Vec<NextAction>> {
    let cancelled = tasks.iter().filter(|task| task.life.status == TaskStatus::Cancelled);
    let cancelled: BTreeSet<_> = cancelled.map(|task| task.id).collect();
    let mut actions = Vec::new();
    for task in tasks.iter().filter(|task| !task.life.status.is_over()) {
        if let Some(&other) = task.dependencies.iter().find(|id| cancelled.contains(id)) {
            let reason = say!(
                context.language,
                "It waits for a task that was cancelled: {}",
                "Espera uma tarefa cancelada: {}",
                title(context, other)?
            );
            let source = ("task", task.id);
            actions.push(on_task(context, "dependency_cancelled", task.id, source, reason)?);
        }
    }
    Ok(actions)
}

pub(super) fn next_actions(context: &Context<'_>) -> Result<Vec<NextAction>> {
    let mut tasks = Vec::new();
    for id in TaskShelf::All.scan(context.view).values()? {
        tasks.extend(tasks::row(context.view, id?)?);
    }
    let by_kind = [
        blocked_urgent_tasks(context)?,
        stale_evidence(context, &tasks)?,
        unblocked_tasks(context, &tasks)?,
        unread_handoffs(context)?,
        stale_questions(context)?,
        reopened_tasks(context, &tasks)?,
        cancelled_dependencies(context, &tasks)?,
    ];
    Ok(by_kind.into_iter().flatten().collect())
}
