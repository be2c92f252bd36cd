//! All that one agent passes to the next.

use std::cmp::Reverse;

use malote_api::{
    Result,
    input::{MAX_NAME, clean_name},
    memory::{
        JsonObject,
        handoff::{AgentHandoff, HandoffCommit, HandoffContext, Truncated},
        shapes::{MemoryTask, MemoryTaskStatus},
    },
    tasks::TaskStatus,
};
use malote_records::{
    Context, Writing, mail,
    memory::{
        self, MemoryKind,
        edges::HandedOff,
        reach,
        shapes::{current_session, current_solution},
    },
};
use malote_views::standing::{finished, tasks};
use serde::Deserialize;

use super::{narrowing::Narrowing, shapes, walk::Walk};

const MOST_ACTIVE: usize = 100;
const MOST_COMPLETED: usize = 20;
const MOST_SESSIONS: usize = 5;
/// Of decisions, errors, solutions and changes.
const MOST_RECORDS: usize = 10;
/// Of pending items, files and edges.
const MOST_ITEMS: usize = 30;

pub fn agent_handoff(
    context: &Context<'_>,
    writing: &mut Writing,
    input: AgentHandoff,
) -> Result<Narrowing> {
    let name = |given: Option<String>, field| given.map(|it| clean_name(&it, field, MAX_NAME));
    let from = name(input.from_agent, "from_agent").transpose()?;
    let given = reach::links_within(&input.reach, context)?;
    let links = given.with_task(context, input.task_id.as_ref())?;
    if let Some((from, to)) = from.clone().zip(name(input.to_agent, "to_agent").transpose()?) {
        mail::check_assignee(context, "to_agent", &to)?;
        let handed = HandedOff { from, to, repository: links.repository };
        if !handed.is_known(context.view)? {
            writing.fact(&handed);
        }
    }
    Ok(Narrowing { repository: given.repository, task: links.task, agent: from })
}

/// Holds each list to its length, and names those that have more.
#[derive(Default)]
struct CutLists(Vec<String>);

impl CutLists {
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
            self.0.push(name.to_owned());
        }
        Ok(items)
    }
}

fn distinct(all: impl Iterator<Item = String>, most: usize) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    all.filter(|text| seen.insert(text.clone())).take(most).collect()
}

fn pending(metadata: &JsonObject) -> Vec<String> {
    metadata.get("pending").and_then(|items| Vec::deserialize(items).ok()).unwrap_or_default()
}

/// Every task that was started is read, however old; of those that are pending, the newest.
fn active_tasks(context: &Context<'_>, only: &Narrowing, most: usize) -> Result<Vec<MemoryTask>> {
    let mut active = Vec::new();
    for status in tasks::STARTED {
        let ids = tasks::ids(context, status)?;
        active.extend(only.first_of(context, MemoryKind::Task, ids, usize::MAX, shapes::task)?);
    }
    active.retain(|task| task.status != MemoryTaskStatus::Failed);
    let pending = tasks::ids(context, TaskStatus::Todo)?;
    active.extend(only.first_of(context, MemoryKind::Task, pending, most, shapes::task)?);
    active.sort_by_key(|task| {
        (task.status == MemoryTaskStatus::Pending, Reverse(task.head.updated_at))
    });
    Ok(active)
}

pub fn show(context: &Context<'_>, only: Narrowing) -> Result<HandoffContext> {
    let mut cut = CutLists::default();
    let tasks = if only.task.is_some() {
        only.newest(context, MemoryKind::Task, 1, shapes::task)?
    } else {
        let active =
            cut.list("active_tasks", MOST_ACTIVE, |most| active_tasks(context, &only, most))?;
        let completed = cut.list("recent_completed_tasks", MOST_COMPLETED, |most| {
            let ids = finished::tasks(context)?.map(|finished| Ok(finished?.task));
            only.first_of(context, MemoryKind::Task, ids, most, shapes::task)
        })?;
        [active, completed].concat()
    };
    let with = |statuses: &[MemoryTaskStatus]| {
        tasks.iter().filter(|task| statuses.contains(&task.status)).cloned().collect()
    };
    let any_task = Narrowing { task: None, ..only.clone() };
    let sessions = cut.list("sessions", MOST_SESSIONS, |most| {
        any_task.newest(context, MemoryKind::Session, most, current_session)
    })?;
    let notes =
        tasks.iter().map(|task| &task.metadata).chain(sessions.iter().map(|it| &it.metadata));
    let changes = cut.list("recent_commits", MOST_RECORDS, |most| {
        only.newest(context, MemoryKind::Change, most, shapes::change)
    })?;
    let files =
        changes.iter().flat_map(|change| &change.details.files).map(|file| file.path.clone());
    let commits = changes.iter().filter_map(|change| {
        let commit = change.details.commit.clone()?;
        let source = change.details.source.clone();
        Some(HandoffCommit { commit, source, task_id: change.head.task_id })
    });
    Ok(HandoffContext {
        current_state: shapes::project(context)?,
        last_checkpoint: only.last_checkpoint(context)?,
        active_tasks: with(&[
            MemoryTaskStatus::Pending,
            MemoryTaskStatus::Running,
            MemoryTaskStatus::Blocked,
        ]),
        recent_completed_tasks: with(&[MemoryTaskStatus::Completed]),
        important_decisions: cut.list("important_decisions", MOST_RECORDS, |most| {
            only.newest(context, MemoryKind::Decision, most, shapes::current_decision)
        })?,
        known_errors: cut.list("known_errors", MOST_RECORDS, |most| {
            only.newest(context, MemoryKind::Error, most, memory::error)
        })?,
        solutions: cut.list("solutions", MOST_RECORDS, |most| {
            only.newest(context, MemoryKind::Solution, most, current_solution)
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
        truncated: Truncated(cut.0),
    })
}
