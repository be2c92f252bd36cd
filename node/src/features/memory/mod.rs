//! Memories, errors and their solutions, sessions and repositories; and Jatobá Brain's view of
//! the tasks, decisions and checkpoints that other features own.

mod agents;
mod assignments;
mod edges;
mod events;
mod export;
mod handoff;
mod metrics;
mod overview;
mod progress;
mod reach;
mod recall;
mod records;
mod relations;
mod remember;
mod repositories;
mod retrieval;
mod sessions;
mod shapes;
mod shelves;
mod solutions;

use malote_store::{Applied, Entry, Projection, Role};

pub(crate) use agents::registered_agents;
pub(crate) use edges::affecting;
pub(crate) use export::drop_exports;
pub(crate) use records::{Details, Kind, everything, is_forgotten, row};
pub(crate) use remember::{restore, retire_one};
pub(crate) use repositories::{find as find_repository, folder as repository_folder};
pub(crate) use shapes::{Memory, Trouble, error, memory, session};
pub(crate) use shelves::{at_position, count, listed, most_important, newest_ids};

use crate::{
    Operation,
    context::{Context, Writing},
    error::Result,
    features::{projects::workspaces, retired::RetiredText},
};

/// The loser of a race has a result and no error, and so nothing to take back.
fn keep(_: &Context<'_>, _: &mut Writing, _: &[u8]) -> Result<()> {
    Ok(())
}

pub(super) fn operations() -> Vec<Operation> {
    use Operation as Op;
    let in_a_project = [
        Op::write("remember", remember::remember, remember::show).daily(),
        Op::act("recall", Role::Observer, recall::recall).after_trails().daily(),
        Op::write("forget", remember::forget, remember::forgotten).found_by("memoryId"),
        Op::read("get_memory", remember::get_memory).found_by("memoryId"),
        Op::read("list_memories", remember::list_memories),
        Op::act("context_retrieve", Role::Observer, retrieval::context_retrieve).after_trails(),
        Op::write("record_decision", progress::record_decision, progress::decision),
        Op::write("record_error", solutions::record_error, solutions::error),
        Op::write("record_solution", solutions::record_solution, solutions::solution)
            .found_by("errorId"),
        Op::write("checkpoint", progress::checkpoint, progress::saved),
        Op::staged("git_snapshot", progress::look, progress::note_change, |_, seen| Ok(seen)),
        Op::write("start_task", assignments::start_task, assignments::show),
        Op::write("finish_task", assignments::finish_task, assignments::show)
            .finishing_tasks()
            .found_by("taskId"),
        Op::write("task_assign", assignments::task_assign, assignments::assigned).racing(keep),
        Op::write("task_takeover", assignments::task_takeover, assignments::assigned).racing(keep),
        Op::write("session_start", sessions::session_start, sessions::show),
        Op::write("session_note", sessions::session_note, sessions::note).found_by("sessionId"),
        Op::write("session_finish", sessions::session_finish, sessions::show).found_by("sessionId"),
        Op::read("get_session", sessions::get_session).found_by("sessionId"),
        Op::read("list_session_notes", sessions::list_session_notes).found_by("sessionId"),
        Op::write("agent_handoff", handoff::agent_handoff, handoff::show),
        Op::write("project_select", workspaces::project_select, workspaces::selected).for_anyone(),
        Op::act("project_context", Role::Observer, overview::project_context),
        Op::write("repository_add", repositories::repository_add, repositories::show),
        Op::read("repository_list", repositories::repository_list),
        Op::read("relations_query", relations::relations_query),
        Op::read("trace_relationships", relations::trace_relationships),
        Op::read("project_timeline", events::project_timeline),
        Op::read("repository_timeline", events::repository_timeline),
        Op::read("task_timeline", events::task_timeline),
        Op::act("metrics", Role::Observer, metrics::metrics),
        Op::act("export_docs", Role::Collaborator, export::export_docs),
    ];
    let in_none = [
        Op::write("project_create", workspaces::project_create, workspaces::created),
        Op::write("agent_register", agents::agent_register, agents::show),
        Op::read("list_agents", agents::list_agents),
    ];
    in_a_project
        .map(Op::with_actor)
        .into_iter()
        .chain(in_none.map(Op::without_project))
        .chain([Op::read("project_list", workspaces::project_list).across_projects()])
        .collect()
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    agents::fold(state, applied);
    repositories::fold(state, applied)?;
    records::fold(state, applied)?;
    edges::fold(state, applied)?;
    events::fold(state, applied)
}

pub(super) fn describe(
    context: &Context<'_>,
    entry: &Entry,
    retired: RetiredText,
) -> Result<Option<String>> {
    Ok(records::describe(context, entry, retired)?
        .or(repositories::describe(context, entry)?)
        .or(edges::describe(context, entry))
        .or(agents::describe(context, entry)))
}
