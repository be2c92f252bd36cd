//! All that one agent passes to the next.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    edges::HandedOff,
    reach::Reach,
    records::{Kind, Object},
    relations::{Walk, WorkEdge},
    shapes::{self, Checkpoint, Decision, Narrowing, Session, Solution, Task, Trouble},
};
use crate::{
    context::{Context, Writing},
    error::Result,
    features::projects::workspaces::{self, Project},
    input::{Id, MAX_NAME, clean_name},
};

/// Of the newest tasks, those that were updated last are shown.
const MOST_TASKS_READ: usize = 200;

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
    pub active_tasks: Vec<Task>,
    recent_completed_tasks: Vec<Task>,
    pub important_decisions: Vec<Decision>,
    known_errors: Vec<Trouble>,
    solutions: Vec<Solution>,
    sessions: Vec<Session>,
    pending_items: Vec<String>,
    relevant_files: Vec<String>,
    recent_commits: Vec<Commit>,
    relevant_graph: Vec<WorkEdge>,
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

pub(super) fn show(context: &Context<'_>, only: Narrowing) -> Result<Handoff> {
    let mut tasks = only.newest(context, Kind::Task, MOST_TASKS_READ, shapes::task)?;
    tasks.sort_by_key(|task| std::cmp::Reverse(task.head.updated_at));
    tasks.truncate(20);
    let with = |statuses: &[&str]| {
        tasks.iter().filter(|task| statuses.contains(&task.status)).cloned().collect()
    };
    let any_task = Narrowing { task: None, ..only.clone() };
    let sessions = any_task.newest(context, Kind::Session, 5, shapes::current_session)?;
    let notes =
        tasks.iter().map(|task| &task.metadata).chain(sessions.iter().map(|it| &it.metadata));
    let changes = only.newest(context, Kind::Change, 10, shapes::change)?;
    let files =
        changes.iter().flat_map(|change| &change.details.files).map(|file| file.path.clone());
    let commits = changes.iter().filter_map(|change| {
        let (commit, source) = (change.details.commit.clone()?, change.details.source.clone());
        Some(Commit { commit, source, task_id: change.head.task_id })
    });
    let walk = Walk { repository: only.repository, relation: None, most: 30 };
    Ok(Handoff {
        current_state: workspaces::show(context)?,
        last_checkpoint: only.newest(context, Kind::Checkpoint, 1, shapes::checkpoint)?.pop(),
        active_tasks: with(&["pending", "running", "blocked"]),
        recent_completed_tasks: with(&["completed"]),
        important_decisions: only.newest(context, Kind::Decision, 10, shapes::current_decision)?,
        known_errors: only.newest(context, Kind::Error, 10, shapes::error)?,
        solutions: only.newest(context, Kind::Solution, 10, shapes::current_solution)?,
        pending_items: distinct(notes.flat_map(pending), 30),
        sessions,
        relevant_files: distinct(files, 30),
        recent_commits: commits.collect(),
        relevant_graph: walk.list(context, only.task)?,
    })
}
