//! What calls for a step. It reads every task, so the brief and the overview do without it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use malote_api::{
    Result,
    evidence::Evidence,
    governance::blockers::Blocker,
    mail::{Delivery, MailMessage, MessageKind},
    tasks::{TaskStatus, contract::Priority},
};
use malote_records::{
    Context, evidence, mail,
    tasks::{self, TaskRow, TaskShelf},
};
use malote_store::RecordId;

use super::{DAY, finished, mail::is_still_asked, obstacles, tasks::rows};

const QUESTION_WAITS: Duration = Duration::from_secs(6 * 3600);

/// Something that calls for a step.
pub enum Concern {
    UrgentTaskBlocked {
        task: RecordId,
        blocker: Box<Blocker>,
    },
    /// The task is done, and this check no longer covers the code.
    StaleEvidence {
        task: RecordId,
        evidence: Box<Evidence>,
    },
    /// The task is ready, as the last of its dependencies was finished in the past day.
    Unblocked {
        task: RecordId,
        dependency: RecordId,
    },
    UnreadHandoff(Box<Delivery>),
    /// A question or a request for review that one agent has left for hours.
    Unanswered(Box<MailMessage>),
    ReopenedOften {
        task: RecordId,
        times: usize,
    },
    DependencyCancelled {
        task: RecordId,
        dependency: RecordId,
    },
}

fn blocked_urgent_tasks(context: &Context<'_>) -> Result<Vec<Concern>> {
    let mut found = Vec::new();
    for blocker in obstacles::all_blockers(context)? {
        if let Some(task) = blocker.task_id
            && let Some(row) = tasks::row(context.view, task)?
            && row.priority == Priority::Urgent
            && !row.life.status.is_over()
        {
            found.push(Concern::UrgentTaskBlocked { task, blocker: blocker.into() });
        }
    }
    Ok(found)
}

fn stale_evidence(context: &Context<'_>, tasks: &[TaskRow]) -> Result<Vec<Concern>> {
    let mut found = Vec::new();
    for task in tasks.iter().filter(|task| task.life.status == TaskStatus::Done) {
        for stale in evidence::stale_on(context, task.id)? {
            found.push(Concern::StaleEvidence { task: task.id, evidence: stale.into() });
        }
    }
    Ok(found)
}

fn unblocked_tasks(context: &Context<'_>, tasks: &[TaskRow]) -> Result<Vec<Concern>> {
    let finished_today: BTreeMap<_, _> =
        finished::tasks_within(context, DAY)?.into_iter().map(|it| (it.task, it.at)).collect();
    let mut found = Vec::new();
    for task in tasks.iter().filter(|task| task.life.status == TaskStatus::Todo && !task.waiting) {
        let recent = task.dependencies.iter().filter_map(|id| finished_today.get_key_value(id));
        if let Some((&dependency, _)) = recent.max_by_key(|&(_, at)| at)
            && tasks::show(context, task)?.ready
        {
            found.push(Concern::Unblocked { task: task.id, dependency });
        }
    }
    Ok(found)
}

fn unread_handoffs(context: &Context<'_>) -> Result<Vec<Concern>> {
    let unread = mail::waiting_deliveries(context)?.into_iter().filter(is_still_asked);
    Ok(unread.map(|handoff| Concern::UnreadHandoff(handoff.into())).collect())
}

fn unanswered(context: &Context<'_>) -> Result<Vec<Concern>> {
    let mut messages = Vec::new();
    for kind in [MessageKind::Question, MessageKind::Review] {
        messages.extend(mail::unanswered(context, kind, usize::MAX)?.1);
    }
    messages.retain(|it| it.to != "*" && context.now.since(it.created_at) >= QUESTION_WAITS);
    messages.sort_by_key(|message| message.created_at);
    Ok(messages.into_iter().map(|message| Concern::Unanswered(message.into())).collect())
}

fn reopened_tasks(context: &Context<'_>, tasks: &[TaskRow]) -> Result<Vec<Concern>> {
    let mut found = Vec::new();
    // Ending a task twice and opening it twice takes four entries.
    for task in tasks.iter().filter(|task| task.version() > 3) {
        if let times @ 2.. = tasks::reopenings(context, task.id)? {
            found.push(Concern::ReopenedOften { task: task.id, times });
        }
    }
    Ok(found)
}

fn cancelled_dependencies(tasks: &[TaskRow]) -> Vec<Concern> {
    let cancelled = tasks.iter().filter(|task| task.life.status == TaskStatus::Cancelled);
    let cancelled: BTreeSet<_> = cancelled.map(|task| task.id).collect();
    let concern = |task: &TaskRow| {
        let dependency = *task.dependencies.iter().find(|id| cancelled.contains(id))?;
        Some(Concern::DependencyCancelled { task: task.id, dependency })
    };
    tasks.iter().filter(|task| !task.life.status.is_over()).filter_map(concern).collect()
}

/// By kind, the most pressing first, and then the oldest first.
pub fn all(context: &Context<'_>) -> Result<Vec<Concern>> {
    let tasks = rows(context, TaskShelf::All.scan(context.view).all()?)?;
    let by_kind = [
        blocked_urgent_tasks(context)?,
        stale_evidence(context, &tasks)?,
        unblocked_tasks(context, &tasks)?,
        unread_handoffs(context)?,
        unanswered(context)?,
        reopened_tasks(context, &tasks)?,
        cancelled_dependencies(&tasks),
    ];
    Ok(by_kind.into_iter().flatten().collect())
}
