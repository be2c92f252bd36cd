//! Starting, assigning and finishing tasks. A task's owner is whoever claimed it last.

use malote_api::{
    Code, Op, OpError, Result,
    governance::GovernedStatus,
    hint,
    input::Id,
    memory::{
        JsonObject,
        reach::{MemoryLinks, MemoryReach},
        shapes::MemoryTask,
    },
    tasks::contract::Priority,
};
use malote_records::{
    Context, Writing, checkpoints, governance, mail,
    memory::{
        self, Details, MemoryKind,
        agents::KEYS,
        decisions,
        edges::HandedOff,
        reach::{self, relative},
        records::{Links, Noted, NotedFile, USUAL_IMPORTANCE},
        remember,
        shapes::required,
    },
    tasks::{self, TaskEnding},
};
use malote_store::{RecordId, SpaceId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shapes;

/// The loser of a race has a result and no error, and so nothing to take back.
pub fn keep(_: &Context<'_>, _: &mut Writing, _: &[u8]) -> Result<()> {
    Ok(())
}

pub(super) fn is_registered(context: &Context<'_>, key: &str) -> Result<bool> {
    Ok(context.view.of(SpaceId::COMMON).get(KEYS, key)?.is_some())
}

const PENDING_IMPORTANCE: u8 = 7;

/// Make a task and take it, in one step.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartTask {
    title: String,
    description: Option<String>,
    /// Defaults to 5; 10 is the most urgent.
    #[schemars(range(min = 1, max = 10))]
    priority: Option<u8>,
    parent_task_id: Option<Id>,
    #[serde(default)]
    metadata: JsonObject,
    #[serde(flatten)]
    linking: MemoryLinks,
}

impl Op for StartTask {
    const NAME: &str = "start_task";
    type Output = MemoryTask;
}

pub fn start_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: StartTask,
) -> Result<RecordId> {
    let mut links = Links { task: None, ..reach::links_of(&input.linking, context)? };
    if let Some(parent) = &input.parent_task_id {
        let parent = tasks::find(context.view, parent, "parentTaskId")?.id;
        links = Links { about: Some(parent), ..links.beside(context, parent, "parentTaskId")? };
    }
    let importance = input.priority.unwrap_or(USUAL_IMPORTANCE);
    let (title, description) = decisions::titled(input.title, input.description);
    let id = tasks::start(context, writing, title, description, Priority::of_number(importance))?;
    let details = Details { metadata: input.metadata, ..Details::default() };
    let noted = Noted::new(context, writing, (MemoryKind::Task, id), links, &details);
    writing.fact(&Noted { importance, ..noted });
    Ok(id)
}

pub fn show(context: &Context<'_>, id: RecordId) -> Result<MemoryTask> {
    required(shapes::task(context, id))
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FinishStatus {
    #[default]
    Completed,
    Failed,
    Blocked,
    Cancelled,
}

/// End a task with its summary, changes, decisions and what is left, all or nothing. A failed task
/// is a blocked one to the other tools.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FinishTask {
    task_id: Id,
    summary: String,
    /// If given, it must be the task's owner.
    agent_key: Option<String>,
    #[serde(default)]
    status: FinishStatus,
    #[serde(default)]
    files_changed: Vec<NotedFile>,
    commit_hash: Option<String>,
    branch: Option<String>,
    #[serde(default)]
    tests: JsonObject,
    #[serde(default)]
    decisions: Vec<String>,
    #[serde(default)]
    pending: Vec<String>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    #[serde(default)]
    metadata: JsonObject,
}

impl Op for FinishTask {
    const NAME: &str = "finish_task";
    type Output = MemoryTask;
}

pub fn finish_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: FinishTask,
) -> Result<RecordId> {
    let task = tasks::find(context.view, &input.task_id, "taskId")?;
    let worker = tasks::last_claimant(context.view, task.id)?.map(|owner| owner.agent);
    if let Some((_, owner)) = input.agent_key.zip(worker.as_ref()).filter(|(a, b)| a != *b) {
        let message = format!("task {:.8} is {owner}'s, and not {}'s", task.id, context.agent);
        return Err(OpError::new(
            Code::LeaseRequired,
            message,
            hint!("Take it first, with {}.", TaskTakeover),
        ));
    }
    let own = memory::row(context.view, task.id)?.map(|row| row.noted.links).unwrap_or_default();
    let links = Links { task: Some(task.id), about: None, ..own };

    let summary = input.summary.clone();
    let left = input.pending.join("\n");
    let id = checkpoints::save(context, writing, Some(&task), None, summary, left.clone())?;
    let ending = match input.status {
        FinishStatus::Completed => TaskEnding::Done,
        FinishStatus::Failed | FinishStatus::Blocked => TaskEnding::Blocked,
        FinishStatus::Cancelled => TaskEnding::Cancelled,
    };
    tasks::conclude(context, writing, &task, ending, id, &input.summary)?;

    let files = relative(context, input.files_changed);
    let outcome = Details {
        files: files.clone(),
        pending: input.pending,
        metadata: input.metadata,
        tokens: [input.input_tokens, input.output_tokens],
        ..Details::default()
    };
    let noted = Noted::new(context, writing, (MemoryKind::Outcome, id), links, &outcome);
    let mut all =
        vec![Noted { failed: input.status == FinishStatus::Failed, files: Vec::new(), ..noted }];
    if !files.is_empty() || input.commit_hash.is_some() || !input.tests.is_empty() {
        let change = Details {
            source: Some("finish_task".into()),
            files,
            commit: input.commit_hash,
            branch: input.branch,
            tests: input.tests,
            ..Details::default()
        };
        all.push(super::progress::change(context, writing, links, &change));
    }
    for text in input.decisions {
        let title = format!("{text:.180}");
        let id = governance::decide(writing, title, text, None, GovernedStatus::Accepted);
        all.push(Noted::new(
            context,
            writing,
            (MemoryKind::Decision, id),
            links,
            &Details::default(),
        ));
    }
    let worker = worker.filter(|worker| worker != context.agent);
    all.into_iter().for_each(|noted| writing.fact(&Noted { worker: worker.clone(), ..noted }));
    if !left.is_empty() {
        let todo = Details {
            text: left,
            label: Some("TODO".into()),
            source: Some("task_finish".into()),
            tags: vec!["todo".into(), "pending".into()],
            ..Details::default()
        };
        remember::store(context, writing, links, PENDING_IMPORTANCE, &todo)?;
    }
    Ok(task.id)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Assignment {
    task_id: Id,
    session_id: Option<Id>,
    /// Why it is taken from its holder.
    reason: Option<String>,
    #[serde(flatten)]
    reach: MemoryReach,
}

/// Give a task to the agent in agentKey, which then holds its lease. While another holds it, the
/// result says so, unless force_takeover is true.
#[derive(Deserialize, JsonSchema)]
pub struct TaskAssign {
    #[serde(flatten)]
    assignment: Assignment,
    #[serde(default)]
    force_takeover: bool,
}

impl Op for TaskAssign {
    const NAME: &str = "task_assign";
    type Output = Assigned;
}

/// Take a task from its holder, for the agent in agentKey. The holder is told.
#[derive(Deserialize, JsonSchema)]
pub struct TaskTakeover {
    #[serde(flatten)]
    assignment: Assignment,
    /// Must be true.
    force_takeover: bool,
}

impl Op for TaskTakeover {
    const NAME: &str = "task_takeover";
    type Output = Assigned;
}

/// The task, and the claim on it unless that was refused.
pub type AssignedTask = (RecordId, Option<RecordId>);

pub fn task_assign(
    context: &Context<'_>,
    writing: &mut Writing,
    TaskAssign { assignment: input, force_takeover }: TaskAssign,
) -> Result<AssignedTask> {
    let task = tasks::find(context.view, &input.task_id, "taskId")?;
    if context.agent != context.caller.agent {
        mail::check_assignee(context, "agentKey", context.agent)?;
    }
    let links = reach::links_within(&input.reach, context)?.beside(context, task.id, "taskId")?;
    let repository = links.with_session(context, input.session_id.as_ref())?.repository;
    let reason = force_takeover.then(|| input.reason.unwrap_or_else(|| "force_takeover".into()));
    let claim = tasks::assign(context, writing, &task, reason)?;
    let before = tasks::last_claimant(context.view, task.id)?.map(|owner| owner.agent);
    if let Some(from) = before.filter(|from| claim.is_some() && from != context.agent) {
        writing.fact(&HandedOff { from, to: context.agent.to_owned(), repository });
    }
    Ok((task.id, claim))
}

pub fn task_takeover(
    context: &Context<'_>,
    writing: &mut Writing,
    TaskTakeover { assignment, force_takeover }: TaskTakeover,
) -> Result<AssignedTask> {
    if !force_takeover {
        return Err(OpError::invalid("force_takeover", "must be true"));
    }
    task_assign(context, writing, TaskAssign { assignment, force_takeover })
}

#[derive(Serialize, JsonSchema)]
pub struct Assigned {
    claimed: bool,
    task_id: RecordId,
    assigned_agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<MemoryTask>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
}

/// Read after peers have answered, when a rival claim may have come in.
pub fn assigned(context: &Context<'_>, (id, claim): AssignedTask) -> Result<Assigned> {
    let task = show(context, id)?;
    let row = tasks::row(context.view, id)?;
    let claimed = claim.zip(row).is_some_and(|(claim, row)| row.life.is_under(claim));
    Ok(Assigned {
        claimed,
        task_id: id,
        assigned_agent: task.head.agent_key.clone(),
        task: claimed.then_some(task),
        reason: (!claimed).then_some("TASK_ALREADY_OWNED"),
    })
}
