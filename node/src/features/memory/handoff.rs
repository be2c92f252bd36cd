//! All that one agent passes to the next.

use std::cmp::Reverse;

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    edges::HandedOff,
    progress,
    reach::Reach,
    records::{Kind, Object},
    relations::{Walk, WorkEdge},
    shapes::{self, Checkpoint, Decision, Narrowing, Session, Solution, Task, Trouble},
};
use crate::{
    context::{Context, Writing},
    error::Result,
    features::{
        projects::workspaces::{self, Project},
        tasks::{self, Shelf, Status},
    },
    input::{Id, MAX_NAME, clean_name},
};

const MOST_ACTIVE: usize = 100;
const MOST_COMPLETED: usize = 20;
const MOST_SESSIONS: usize = 5;
/// Of decisions, errors, solutions and changes.
const MOST_RECORDS: usize = 10;
/// Of pending items, files and edges.
const MOST_ITEMS: usize = 30;

/// Get what the next agent needs: open and finished tasks, decisions, errors, pending items, files and
/// commits. Naming both agents records the handoff, and moves no task.
#[derive(Deserialize, JsonSchema)]
pub(super) struct AgentHandoff {
    /// Only this agent's work.
    from_agent: Option<String>,
    to_agent: Option<String>,
    #[serde(rename = "taskId")]
    task_id: Option<Id>,
    #[serde(flatten)]
    reach: Reach,
}

#[derive(Serialize, JsonSchema)]
struct Commit {
    commit: String,
    source: Option<String>,
    task_id: Option<RecordId>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Handoff {
    current_state: Project,
    pub last_checkpoint: Option<Checkpoint>,
    /// Those that were started come before those that are pending.
    pub active_tasks: Vec<Task>,
    recent_completed_tasks: Vec<Task>,
    important_decisions: Vec<Decision>,
    known_errors: Vec<Trouble>,
    solutions: Vec<Solution>,
    sessions: Vec<Session>,
    pending_items: Vec<String>,
    relevant_files: Vec<String>,
    recent_commits: Vec<Commit>,
    relevant_graph: Vec<WorkEdge>,
    truncated: Truncated,
}

/// The names of the lists that have more than is given.
#[derive(Default, Serialize, JsonSchema)]
struct Truncated(Vec<&'static str>);

impl Truncated {
    /// Up to `most` items, from a function that gives up to as many as it is asked for.
    fn list<T>(
        &mut self,
        name: &'static str,
        most: usize,
        read: impl FnOnce(usize) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let mut items = read(most + 1)?;
        if items.len() > most {
            items.truncate(most);
            self.0.push(name);
        }
        Ok(items)
    }
}

pub(super) fn agent_handoff(
    context: &Context<'_>,
    writing: &mut Writing,
    input: AgentHandoff,
) -> Result<Narrowing> {
    let name = |given: Option<String>, field| given.map(|it| clean_name(&it, field, MAX_NAME));
    let from = name(input.from_agent, "from_agent").transpose()?;
    let given = input.reach.links(context)?;
    let links = given.with_task(context, input.task_id.as_ref())?;
    if let Some((from, to)) = from.clone().zip(name(input.to_agent, "to_agent").transpose()?) {
        crate::features::mail::check_assignee(context, "to_agent", &to)?;
        let handed = HandedOff { from, to, repository: links.repository };
        if !handed.is_known(context.view)? {
            writing.fact(&handed);
        }
    }
    Ok(Narrowing { repository: given.repository, task: links.task, agent: from })
}

fn distinct(all: impl Iterator<Item = String>, most: usize) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    all.filter(|text| seen.insert(text.clone())).take(most).collect()
}

fn pending(metadata: &Object) -> Vec<String> {
    metadata.get("pending").and_then(|items| Vec::deserialize(items).ok()).unwrap_or_default()
}

/// Every task that was started is read, however old; of those that are pending, the newest.
fn active_tasks(context: &Context<'_>, only: &Narrowing, most: usize) -> Result<Vec<Task>> {
    let mut active = Vec::new();
    for status in [Status::InProgress, Status::Blocked, Status::InReview] {
        let ids = Shelf::Status(status).scan(context.view).values()?;
        active.extend(only.first_of(context, Kind::Task, ids, usize::MAX, shapes::task)?);
    }
    active.retain(|task| task.status != "failed");
    let pending = Shelf::Status(Status::Todo).scan(context.view).backwards().values()?;
    active.extend(only.first_of(context, Kind::Task, pending, most, shapes::task)?);
    active.sort_by_key(|task| (task.status == "pending", Reverse(task.head.updated_at)));
    Ok(active)
}

pub(super) fn show(context: &Context<'_>, only: Narrowing) -> Result<Handoff> {
    let mut cut = Truncated::default();
    let tasks = if only.task.is_some() {
        only.newest(context, Kind::Task, 1, shapes::task)?
    } else {
        let active =
            cut.list("active_tasks", MOST_ACTIVE, |most| active_tasks(context, &only, most))?;
        let completed = cut.list("recent_completed_tasks", MOST_COMPLETED, |most| {
            let ids = tasks::finished(context.view)?.map(|finished| Ok(finished?.task));
            only.first_of(context, Kind::Task, ids, most, shapes::task)
        })?;
        [active, completed].concat()
    };
    let with = |statuses: &[&str]| {
        tasks.iter().filter(|task| statuses.contains(&task.status)).cloned().collect()
    };
    let any_task = Narrowing { task: None, ..only.clone() };
    let sessions = cut.list("sessions", MOST_SESSIONS, |most| {
        any_task.newest(context, Kind::Session, most, shapes::current_session)
    })?;
    let notes =
        tasks.iter().map(|task| &task.metadata).chain(sessions.iter().map(|it| &it.metadata));
    let changes = cut.list("recent_commits", MOST_RECORDS, |most| {
        only.newest(context, Kind::Change, most, shapes::change)
    })?;
    let files =
        changes.iter().flat_map(|change| &change.details.files).map(|file| file.path.clone());
    let commits = changes.iter().filter_map(|change| {
        let (commit, source) = (change.details.commit.clone()?, change.details.source.clone());
        Some(Commit { commit, source, task_id: change.head.task_id })
    });
    Ok(Handoff {
        current_state: workspaces::show(context)?,
        last_checkpoint: progress::last_checkpoint(context, &only)?,
        active_tasks: with(&["pending", "running", "blocked"]),
        recent_completed_tasks: with(&["completed"]),
        important_decisions: cut.list("important_decisions", MOST_RECORDS, |most| {
            only.newest(context, Kind::Decision, most, shapes::current_decision)
        })?,
        known_errors: cut.list("known_errors", MOST_RECORDS, |most| {
            only.newest(context, Kind::Error, most, shapes::error)
        })?,
        solutions: cut.list("solutions", MOST_RECORDS, |most| {
            only.newest(context, Kind::Solution, most, shapes::current_solution)
        })?,
        pending_items: cut.list("pending_items", MOST_ITEMS, |most| {
            Ok(distinct(notes.flat_map(pending), most))
        })?,
        sessions,
        relevant_files: cut.list("relevant_files", MOST_ITEMS, |most| Ok(distinct(files, most)))?,
        recent_commits: commits.collect(),
        relevant_graph: cut.list("relevant_graph", MOST_ITEMS, |most| {
            Walk { repository: only.repository, relation: None, most }.list(context, only.task)
        })?,
        truncated: cut,
    })
}
