//! What to do next, what has stalled, and how the work is going. All of the history counts.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use malote_api::{
    Result,
    reports::{AgentActivity, GetProjectInsights, Insights, Momentum, Signal, StalledTask},
    tasks::{Task, TaskStatus},
};
use malote_base::say;
use malote_records::{
    Context, checkpoints,
    governance::{GovernedKind, GovernedShelf},
    mail,
    tasks::{self, TaskShelf},
};
use malote_store::Origin;

use super::{DAY, actions::next_actions};

const STALLED_AFTER: Duration = Duration::from_secs(5 * 60);

fn stalled(context: &Context<'_>, task: &Task) -> Result<Option<StalledTask>> {
    let expired = task.assignee.clone().zip(task.lease_until).filter(|(_, until)| {
        task.status == TaskStatus::InProgress && context.now.since(*until) >= STALLED_AFTER
    });
    let Some((assignee, lease_until)) = expired else { return Ok(None) };
    for origin in checkpoints::origins(context.view, Some(task.id))? {
        if origin?.agent == assignee {
            return Ok(None);
        }
    }
    let reason = say!(
        context.language,
        "The lease of {assignee} ran out, with no checkpoint.",
        "A reserva de {assignee} expirou, sem nenhum checkpoint."
    );
    Ok(Some(StalledTask {
        task_id: task.id,
        task_title: task.contract.title.clone(),
        assignee,
        lease_until,
        reason,
        source_type: "task",
        source_id: task.id,
    }))
}

/// What was done in the project's whole history, added up.
#[derive(Default)]
struct InsightTally {
    momentum: Momentum,
    agents: BTreeMap<String, AgentActivity>,
    /// Finished tasks with a criterion that is not marked.
    unmarked: usize,
}

impl InsightTally {
    fn add_tasks(&mut self, context: &Context<'_>) -> Result<()> {
        for finished in tasks::finished(context.view)? {
            let finished = finished?;
            let age = context.now.since(finished.at);
            self.momentum.tasks_completed_last_24h += usize::from(age < DAY);
            self.momentum.tasks_completed_last_7d += usize::from(age < 7 * DAY);
            let criteria = tasks::criteria(context.view, finished.task)?;
            self.unmarked += usize::from(criteria.iter().any(|criterion| !criterion.completed));
            self.agents.entry(finished.agent).or_default().tasks_completed += 1;
        }
        Ok(())
    }

    fn add_checkpoints(&mut self, context: &Context<'_>) -> Result<()> {
        let mut days = BTreeSet::new();
        let mut last = None;
        for origin in checkpoints::origins(context.view, None)? {
            let Origin { agent, time, .. } = origin?;
            days.insert(time.0 / DAY.as_millis() as u64);
            last = last.max(Some(time));
            self.momentum.checkpoints_last_24h += usize::from(context.now.since(time) < DAY);
            self.agents.entry(agent).or_default().last_checkpoint_at.get_or_insert(time);
        }
        let unbroken = (0..=days.last().copied().unwrap_or(0)).rev();
        self.momentum.streak_days = unbroken.take_while(|day| days.contains(day)).count();
        self.momentum.streak_ends_on = last.map(|last| format!("{:.10}", last.to_string()));
        Ok(())
    }

    fn of(context: &Context<'_>) -> Result<Self> {
        let mut tally = Self::default();
        tally.add_tasks(context)?;
        tally.add_checkpoints(context)?;
        for sender in mail::delivery_senders(context.view)? {
            tally.agents.entry(sender?).or_default().handoffs_sent += 1;
        }
        Ok(tally)
    }
}

pub fn get_project_insights(context: &Context<'_>, _: GetProjectInsights) -> Result<Insights> {
    let language = context.language;
    let next_actions = next_actions(context)?;
    let InsightTally { momentum, agents, unmarked } = InsightTally::of(context)?;
    let blockers = GovernedKind::Blocker.count(context.view, GovernedShelf::Live)?;
    let mut stalled_tasks = Vec::new();
    for task in tasks::lapsed(context)?.iter().rev() {
        stalled_tasks.extend(stalled(context, &tasks::show(context, task)?)?);
    }

    let actions = |kind| next_actions.iter().filter(|action| action.kind == kind).count();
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
            TaskShelf::Status(TaskStatus::Blocked).count(context.view)? as usize,
            ["tasks are blocked", "tarefas estão bloqueadas"],
        ),
        ("openBlockers", blockers as usize, ["blockers are open", "bloqueios estão abertos"]),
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
            unmarked,
            [
                "finished tasks have criteria that are not marked",
                "tarefas concluídas têm critérios não marcados",
            ],
        ),
    ];

    Ok(Insights {
        project_id: context.view.space(),
        generated_at: context.now,
        stalled_tasks,
        signals: signals
            .map(|(name, count, [english, portuguese])| {
                (name, Signal { count, reason: language.pick(english, portuguese) })
            })
            .into(),
        momentum,
        agent_activity: agents
            .into_iter()
            .map(|(agent, activity)| AgentActivity { agent, ..activity })
            .collect(),
        next_actions,
    })
}
