//! What to do next, what has stalled, and how the work is going.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DAY, MOST_READ};
use crate::{
    context::Context,
    error::Result,
    features::{
        checkpoints, evidence,
        governance::{self, Blocker},
        mail,
        tasks::{self, Priority, Shelf, Status, Task},
    },
    fit,
    language::say,
};

const STALLED_AFTER: Duration = Duration::from_secs(5 * 60);
const QUESTION_WAITS: Duration = Duration::from_secs(6 * 3600);
const LONGEST_TITLE: usize = 200;

/// Get the project's insights: what to do next and why, stalled tasks, warning signs, momentum, and
/// each agent's activity.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GetProjectInsights {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Insights {
    project_id: SpaceId,
    generated_at: Timestamp,
    pub next_actions: Vec<Action>,
    pub stalled_tasks: Vec<Stalled>,
    pub signals: BTreeMap<&'static str, Signal>,
    momentum: Momentum,
    agent_activity: Vec<Activity>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Action {
    id: RecordId,
    kind: &'static str,
    task_id: Option<RecordId>,
    pub title: String,
    pub reason: String,
    source_type: &'static str,
    source_id: RecordId,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stalled {
    task_id: RecordId,
    pub task_title: String,
    assignee: String,
    lease_until: Timestamp,
    pub reason: String,
    source_type: &'static str,
    source_id: RecordId,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Signal {
    pub count: usize,
    pub reason: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Momentum {
    tasks_completed_last_24h: usize,
    tasks_completed_last_7d: usize,
    checkpoints_last_24h: usize,
    /// Consecutive UTC days with a checkpoint, up to the last that has one.
    streak_days: usize,
    streak_ends_on: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Activity {
    agent: String,
    last_checkpoint_at: Option<Timestamp>,
    tasks_completed: usize,
    handoffs_sent: usize,
}

fn action(
    kind: &'static str,
    task_id: Option<RecordId>,
    title: &str,
    (source_type, source_id): (&'static str, RecordId),
    reason: String,
) -> Action {
    Action {
        id: RecordId::derived("next action", &(kind, source_id)),
        kind,
        task_id,
        title: fit::clip(title, LONGEST_TITLE),
        reason,
        source_type,
        source_id,
    }
}

fn next_actions(
    context: &Context<'_>,
    tasks: &[Task],
    blockers: &[Blocker],
    deliveries: &[mail::Delivery],
) -> Result<Vec<Action>> {
    let (language, now, mut actions) = (context.language, context.now, Vec::new());
    let by_id: BTreeMap<_, _> = tasks.iter().map(|task| (task.id, task)).collect();
    let mut on = |kind, task: &Task, source, reason| {
        actions.push(action(kind, Some(task.id), &task.contract.title, source, reason))
    };
    for blocker in blockers {
        if let Some(task) = blocker
            .task_id
            .and_then(|id| by_id.get(&id))
            .filter(|task| task.contract.priority == Priority::Urgent && !task.status.is_over())
        {
            on(
                "urgent_task_blocked",
                task,
                ("blocker", blocker.id),
                say!(
                    language,
                    "It is urgent, and blocked by: {}",
                    "É urgente, e está bloqueada por: {}",
                    blocker.title
                ),
            );
        }
    }
    for task in tasks.iter().filter(|task| task.status == Status::Done) {
        for stale in evidence::stale_on(context, task.id)? {
            let reason = say!(
                language,
                "It is done, and its check {:?} is stale: {}",
                "Está concluída, e sua verificação {:?} ficou desatualizada: {}",
                stale.check.command,
                stale.explanation
            );
            on("stale_evidence_on_done_task", task, ("evidence", stale.id), reason);
        }
    }
    let dependencies = |task: &'_ Task| {
        task.contract
            .dependency_task_ids
            .iter()
            .filter_map(|id| by_id.get(id).copied())
            .collect::<Vec<_>>()
    };
    for task in tasks.iter().filter(|task| task.status == Status::Todo && task.ready) {
        if let Some(last) = dependencies(task)
            .into_iter()
            .max_by_key(|other| other.closed_at)
            .filter(|last| last.closed_at.is_some_and(|at| now.since(at) < DAY))
        {
            on(
                "dependency_unblocked",
                task,
                ("task", task.id),
                say!(
                    language,
                    "Its last dependency is done: {}",
                    "Sua última dependência foi concluída: {}",
                    last.contract.title
                ),
            );
        }
    }
    for delivery in deliveries
        .iter()
        .filter(|delivery| delivery.to != "*" && delivery.acknowledged_at.is_none())
    {
        let title = delivery.task.as_ref().map_or(&delivery.message, |task| &task.contract.title);
        let reason = say!(
            language,
            "{} has not taken up the handoff from {}.",
            "{} não assumiu a passagem de {}.",
            delivery.to,
            delivery.from
        );
        actions.push(action(
            "unread_handoff",
            delivery.task_id,
            title,
            ("delivery", delivery.id),
            reason,
        ));
    }
    let messages = mail::newest_first(context)?.1.take(MOST_READ).collect::<Result<Vec<_>>>()?;
    for message in messages.iter().rev().filter(|message| {
        message.kind.needs_resolving()
            && message.to != "*"
            && now.since(message.created_at) >= QUESTION_WAITS
    }) {
        if !mail::is_resolved(context, message.id)? {
            let reason = say!(
                language,
                "{} has not answered {} in over 6 hours.",
                "{} não responde a {} há mais de 6 horas.",
                message.to,
                message.from
            );
            actions.push(action(
                "stale_question_or_review",
                None,
                &message.body,
                ("message", message.id),
                reason,
            ));
        }
    }
    let mut on = |kind, task: &Task, reason| {
        actions.push(action(kind, Some(task.id), &task.contract.title, ("task", task.id), reason))
    };
    for task in tasks.iter().filter(|task| task.version > 3) {
        if let times @ 2.. = tasks::reopenings(context, task.id)? {
            on(
                "repeated_reopen",
                task,
                say!(language, "It was reopened {times} times.", "Foi reaberta {times} vezes."),
            );
        }
    }
    for task in tasks.iter().filter(|task| !task.status.is_over()) {
        if let Some(cancelled) =
            dependencies(task).into_iter().find(|other| other.status == Status::Cancelled)
        {
            on(
                "dependency_cancelled",
                task,
                say!(
                    language,
                    "It waits for a task that was cancelled: {}",
                    "Espera uma tarefa cancelada: {}",
                    cancelled.contract.title
                ),
            );
        }
    }
    Ok(actions)
}

fn stalled(context: &Context<'_>, task: &Task) -> Result<Option<Stalled>> {
    let expired = task.assignee.clone().zip(task.lease_until).filter(|(_, until)| {
        task.status == Status::InProgress && context.now.since(*until) >= STALLED_AFTER
    });
    let Some((assignee, lease_until)) = expired else { return Ok(None) };
    if checkpoints::origins(context.view, Some(task.id), MOST_READ)?
        .iter()
        .any(|origin| origin.agent == assignee)
    {
        return Ok(None);
    }
    let reason = say!(
        context.language,
        "The lease of {assignee} ran out, with no checkpoint.",
        "A reserva de {assignee} expirou, sem nenhum checkpoint."
    );
    Ok(Some(Stalled {
        task_id: task.id,
        task_title: task.contract.title.clone(),
        assignee,
        lease_until,
        reason,
        source_type: "task",
        source_id: task.id,
    }))
}

pub(super) fn get_project_insights(
    context: &Context<'_>,
    _: GetProjectInsights,
) -> Result<Insights> {
    let (language, now) = (context.language, context.now);
    let mut tasks = tasks::newest_on(context, Shelf::All, MOST_READ)?;
    let (_, mut blockers) = governance::newest(
        context,
        governance::Kind::Blocker,
        governance::Shelf::Live,
        MOST_READ,
        governance::blocker,
    )?;
    let (_, mut deliveries) = mail::latest_deliveries(context, MOST_READ)?;
    tasks.reverse();
    blockers.reverse();
    deliveries.reverse();
    let (saves, next_actions) = (
        checkpoints::origins(context.view, None, 4 * MOST_READ)?,
        next_actions(context, &tasks, &blockers, &deliveries)?,
    );

    let done = || tasks.iter().filter(|task| task.status == Status::Done);
    let actions = |kind| next_actions.iter().filter(|action| action.kind == kind).count();
    let unmarked = done().filter(|task| {
        task.contract.acceptance_criteria.iter().any(|criterion| !criterion.completed)
    });
    let signals = [
        (
            "staleEvidenceOnDoneTasks",
            actions("stale_evidence_on_done_task"),
            [
                "checks of finished tasks no longer cover the code",
                "verificações de tarefas concluídas já não cobrem o código",
            ],
        ),
        (
            "blockedTasks",
            Shelf::Status(Status::Blocked).count(context.view)? as usize,
            ["tasks are blocked", "tarefas estão bloqueadas"],
        ),
        ("openBlockers", blockers.len(), ["blockers are open", "bloqueios estão abertos"]),
        (
            "staleQuestionsAndReviews",
            actions("stale_question_or_review"),
            [
                "questions or reviews have waited over 6 hours",
                "perguntas ou revisões esperam há mais de 6 horas",
            ],
        ),
        (
            "unreadHandoffs",
            actions("unread_handoff"),
            ["handoffs are unread", "passagens não foram lidas"],
        ),
        (
            "doneTasksWithoutMarkedCriteria",
            unmarked.count(),
            [
                "finished tasks have criteria that are not marked",
                "tarefas concluídas têm critérios não marcados",
            ],
        ),
    ];

    let days: BTreeSet<_> =
        saves.iter().map(|origin| origin.time.0 / DAY.as_millis() as u64).collect();
    let finished_within =
        |span| done().filter(|task| task.closed_at.is_some_and(|at| now.since(at) < span)).count();
    let momentum = Momentum {
        tasks_completed_last_24h: finished_within(DAY),
        tasks_completed_last_7d: finished_within(7 * DAY),
        checkpoints_last_24h: saves.iter().filter(|origin| now.since(origin.time) < DAY).count(),
        streak_days: days
            .iter()
            .rev()
            .zip((0..=days.last().copied().unwrap_or(0)).rev())
            .take_while(|(day, expected)| *day == expected)
            .count(),
        streak_ends_on: saves
            .iter()
            .map(|origin| origin.time)
            .max()
            .map(|last| format!("{:.10}", last.to_string())),
    };

    let mut activity = BTreeMap::<&str, Activity>::new();
    for origin in &saves {
        activity.entry(&origin.agent).or_default().last_checkpoint_at.get_or_insert(origin.time);
    }
    done()
        .filter_map(|task| task.closed_by.as_deref())
        .for_each(|agent| activity.entry(agent).or_default().tasks_completed += 1);
    deliveries
        .iter()
        .for_each(|delivery| activity.entry(&delivery.from).or_default().handoffs_sent += 1);
    Ok(Insights {
        project_id: context.view.space(),
        generated_at: now,
        stalled_tasks: tasks
            .iter()
            .filter_map(|task| stalled(context, task).transpose())
            .collect::<Result<_>>()?,
        signals: signals
            .map(|(name, count, [english, portuguese])| {
                (name, Signal { count, reason: language.pick(english, portuguese) })
            })
            .into(),
        momentum,
        agent_activity: activity
            .into_iter()
            .map(|(agent, activity)| Activity { agent: agent.to_owned(), ..activity })
            .collect(),
        next_actions,
    })
}
