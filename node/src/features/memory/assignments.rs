//! Starting, assigning and finishing tasks. A task's owner is whoever claimed it last.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    edges::HandedOff,
    progress,
    reach::{Linking, Reach, relative},
    records::{self, ChangedFile, Details, Kind, Links, Noted, Object, USUAL_IMPORTANCE},
    remember,
    shapes::{self, Task, required},
};
use crate::{
    OpError,
    context::{Context, Writing},
    error::Result,
    features::{
        checkpoints, governance, mail,
        tasks::{self, Ending, Priority},
    },
    input::Id,
};

const PENDING_IMPORTANCE: u8 = 7;

/// Make a task and take it, in one step.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct StartTask {
    title: String,
    description: Option<String>,
    /// Defaults to 5; 10 is the most urgent.
    #[schemars(range(min = 1, max = 10))]
    priority: Option<u8>,
    parent_task_id: Option<Id>,
    #[serde(default)]
    metadata: Object,
    #[serde(flatten)]
    linking: Linking,
}

pub(super) fn start_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: StartTask,
) -> Result<RecordId> {
    let mut links = Links { task: None, ..input.linking.links(context)? };
    if let Some(parent) = &input.parent_task_id {
        let parent = tasks::find(context.view, parent, "parentTaskId")?.id;
        links = Links { about: Some(parent), ..links.beside(context, parent, "parentTaskId")? };
    }
    let importance = input.priority.unwrap_or(USUAL_IMPORTANCE);
    let (title, description) = progress::titled(input.title, input.description);
    let id = tasks::start(context, writing, title, description, Priority::of_number(importance))?;
    let details = Details { metadata: input.metadata, ..Details::default() };
    let noted = Noted::new(context, writing, (Kind::Task, id), links, &details);
    writing.fact(&Noted { importance, ..noted });
    Ok(id)
}

pub(super) fn show(context: &Context<'_>, id: RecordId) -> Result<Task> {
    required(shapes::task(context, id))
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Finish {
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
pub(super) struct FinishTask {
    task_id: Id,
    summary: String,
    /// If given, it must be the task's owner.
    agent_key: Option<String>,
    #[serde(default)]
    status: Finish,
    #[serde(default)]
    files_changed: Vec<ChangedFile>,
    commit_hash: Option<String>,
    branch: Option<String>,
    #[serde(default)]
    tests: Object,
    #[serde(default)]
    decisions: Vec<String>,
    #[serde(default)]
    pending: Vec<String>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    #[serde(default)]
    metadata: Object,
}

pub(super) fn finish_task(
    context: &Context<'_>,
    writing: &mut Writing,
    input: FinishTask,
) -> Result<RecordId> {
    let task = tasks::find(context.view, &input.task_id, "taskId")?;
    let worker = tasks::last_claimant(context.view, task.id)?.map(|owner| owner.agent);
    if let Some((_, owner)) = input.agent_key.zip(worker.as_ref()).filter(|(a, b)| a != *b) {
        let message = format!("task {:.8} is {owner}'s, and not {}'s", task.id, context.agent);
        return Err(OpError::new(
            "lease_required",
            message,
            "Take it first, with `task_takeover`.",
        ));
    }
    let own = records::row(context.view, task.id)?.map(|row| row.noted.links).unwrap_or_default();
    let links = Links { task: Some(task.id), about: None, ..own };

    let (summary, left) = (input.summary.clone(), input.pending.join("\n"));
    let id = checkpoints::save(context, writing, Some(&task), None, summary, left.clone())?;
    let ending = match input.status {
        Finish::Completed => Ending::Done,
        Finish::Failed | Finish::Blocked => Ending::Blocked,
        Finish::Cancelled => Ending::Cancelled,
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
    let noted = Noted::new(context, writing, (Kind::Outcome, id), links, &outcome);
    let mut all =
        vec![Noted { failed: input.status == Finish::Failed, files: Vec::new(), ..noted }];
    if !files.is_empty() || input.commit_hash.is_some() || !input.tests.is_empty() {
        let change = Details {
            source: Some("finish_task".into()),
            files,
            commit: input.commit_hash,
            branch: input.branch,
            tests: input.tests,
            ..Details::default()
        };
        all.push(progress::change(context, writing, links, &change));
    }
    for text in input.decisions {
        let title = format!("{text:.180}");
        let id = governance::decide(writing, title, text, None, governance::Status::Accepted);
        all.push(Noted::new(context, writing, (Kind::Decision, id), links, &Details::default()));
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
    reach: Reach,
}

/// Give a task to the agent in agentKey, which then holds its lease. While another holds it, the
/// result says so, unless force_takeover is true.
#[derive(Deserialize, JsonSchema)]
pub(super) struct TaskAssign {
    #[serde(flatten)]
    assignment: Assignment,
    #[serde(default)]
    force_takeover: bool,
}

/// Take a task from its holder, for the agent in agentKey. The holder is told.
#[derive(Deserialize, JsonSchema)]
pub(super) struct TaskTakeover {
    #[serde(flatten)]
    assignment: Assignment,
    /// Must be true.
    force_takeover: bool,
}

/// The task, and the claim on it unless that was refused.
type Subject = (RecordId, Option<RecordId>);

pub(super) fn task_assign(
    context: &Context<'_>,
    writing: &mut Writing,
    TaskAssign { assignment: input, force_takeover }: TaskAssign,
) -> Result<Subject> {
    let task = tasks::find(context.view, &input.task_id, "taskId")?;
    if context.agent != context.caller.agent {
        mail::check_assignee(context, "agentKey", context.agent)?;
    }
    let links = input.reach.links(context)?.beside(context, task.id, "taskId")?;
    let repository = links.with_session(context, input.session_id.as_ref())?.repository;
    let reason = force_takeover.then(|| input.reason.unwrap_or_else(|| "force_takeover".into()));
    let claim = tasks::assign(context, writing, &task, reason)?;
    let before = tasks::last_claimant(context.view, task.id)?.map(|owner| owner.agent);
    if let Some(from) = before.filter(|from| claim.is_some() && from != context.agent) {
        writing.fact(&HandedOff { from, to: context.agent.to_owned(), repository });
    }
    Ok((task.id, claim))
}

pub(super) fn task_takeover(
    context: &Context<'_>,
    writing: &mut Writing,
    TaskTakeover { assignment, force_takeover }: TaskTakeover,
) -> Result<Subject> {
    if !force_takeover {
        return Err(OpError::invalid("force_takeover", "must be true"));
    }
    task_assign(context, writing, TaskAssign { assignment, force_takeover })
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Assigned {
    claimed: bool,
    task_id: RecordId,
    assigned_agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<Task>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
}

/// Read after peers have answered, when a rival claim may have come in.
pub(super) fn assigned(context: &Context<'_>, (id, claim): Subject) -> Result<Assigned> {
    let (task, row) = (show(context, id)?, tasks::row(context.view, id)?);
    let claimed = claim.zip(row).is_some_and(|(claim, row)| row.life.is_under(claim));
    Ok(Assigned {
        claimed,
        task_id: id,
        assigned_agent: task.head.agent_key.clone(),
        task: claimed.then_some(task),
        reason: (!claimed).then_some("TASK_ALREADY_OWNED"),
    })
}
