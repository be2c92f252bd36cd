//! What to do next, what has stalled, and how the work is going. All of the history counts.

use std::collections::{BTreeMap, BTreeSet};

use malote_api::{Op, Result};
use malote_base::{Language, say};
use malote_records::{Context, checkpoints, mail, tasks};
use malote_store::{Origin, RecordId, SpaceId, Timestamp};
use malote_views::standing::{
    DAY, finished, obstacles,
    tasks::{Stall, stalled},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actions::{NextAction, next_actions};

/// Get the project's insights: what to do next and why, stalled tasks, warning signs, momentum, and
/// each agent's activity.
#[derive(Deserialize, JsonSchema)]
pub struct GetProjectInsights {}

impl Op for GetProjectInsights {
    const NAME: &str = "get_project_insights";
    type Output = Insights;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Insights {
    pub project_id: SpaceId,
    pub generated_at: Timestamp,
    pub next_actions: Vec<NextAction>,
    pub stalled_tasks: Vec<StalledTask>,
    pub signals: BTreeMap<&'static str, Signal>,
    pub momentum: Momentum,
    pub agent_activity: Vec<AgentActivity>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StalledTask {
    pub task_id: RecordId,
    pub task_title: String,
    pub assignee: String,
    pub lease_until: Timestamp,
    pub reason: String,
    pub source_type: &'static str,
    pub source_id: RecordId,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Signal {
    pub count: usize,
    pub reason: &'static str,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Momentum {
    pub tasks_completed_last_24h: usize,
    pub tasks_completed_last_7d: usize,
    pub checkpoints_last_24h: usize,
    /// Consecutive UTC days with a checkpoint, up to the last that has one.
    pub streak_days: usize,
    pub streak_ends_on: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentActivity {
    pub agent: String,
    pub last_checkpoint_at: Option<Timestamp>,
    pub tasks_completed: usize,
    pub handoffs_sent: usize,
}

fn stalled_task(language: Language, Stall { task, holder, since }: Stall) -> StalledTask {
    let reason = say!(
        language,
        "The lease of {holder} ran out, with no checkpoint.",
        "A reserva de {holder} expirou, sem nenhum checkpoint."
    );
    StalledTask {
        task_id: task.id,
        task_title: task.contract.title,
        assignee: holder,
        lease_until: since,
        reason,
        source_type: "task",
        source_id: task.id,
    }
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
        for finished in finished::tasks(context)? {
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
    let blockers = obstacles::blockers(context, None, 0)?.total;
    let stalled_tasks =
        stalled(context)?.into_iter().map(|it| stalled_task(language, it)).collect();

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
            obstacles::blocked_tasks(context, 0)?.total as usize,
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
