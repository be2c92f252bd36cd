//! The rows of the operations that search, report on, import and export many kinds of record.

use malote_api::{
    Result,
    interchange::{ImportPath, Imported},
};
use malote_compat::{
    axon::{self, bundle, insights, letter},
    jatoba::{
        assignments, events, export, handoff, metrics, overview, progress, relations, retrieval,
        workspaces,
    },
};
use malote_records::{
    imports,
    memory::{agents, decisions, remember, repositories, sessions, solutions},
};
use malote_services::{
    CallScope, Later, Machine, audit, inspection,
    interchange::importing,
    search::{self, meaning, memories},
};
use malote_store::Role;
use malote_views::{
    graph::{self, contradictions, impact, stale},
    history, listing,
    reports::{changelog, timeline},
};

use super::row::{OperationRow, act, as_drafted, control, control_for, each, read, staged, write};

pub(super) fn search() -> Vec<OperationRow> {
    let searches = vec![
        act(Role::Observer, search::operations::search_records).across_projects(),
        act(Role::Observer, axon::search::search_projects).across_projects(),
        act(Role::Observer, axon::search::search_content),
        act(Role::Observer, axon::search::search_memory),
        act(Role::Observer, search::operations::find_solutions),
    ];
    let mut rows = each(OperationRow::after_trails, searches);
    rows.extend([
        control(Role::Owner, meaning::operations::enable_embeddings).for_commands(),
        control(Role::Owner, meaning::operations::disable_embeddings).for_commands(),
        control_for(Role::Observer, meaning::operations::get_embeddings),
        read(listing::list_records),
    ]);
    rows
}

pub(super) fn memory() -> Vec<OperationRow> {
    let in_a_project = vec![
        write(remember::remember, remember::show).daily(),
        act(Role::Observer, memories::recall).after_trails().daily(),
        write(remember::forget, remember::forgotten).found_by("memoryId"),
        read(remember::get_memory).found_by("memoryId"),
        read(remember::list_memories),
        act(Role::Observer, retrieval::context_retrieve).after_trails(),
        write(decisions::record_decision, decisions::show),
        write(solutions::record_error, solutions::error),
        write(solutions::record_solution, solutions::solution).found_by("errorId"),
        write(progress::checkpoint, progress::saved),
        staged(progress::look, progress::note_change, as_drafted),
        write(assignments::start_task, assignments::show),
        write(assignments::finish_task, assignments::show).finishing_tasks().found_by("taskId"),
        write(assignments::task_assign, assignments::assigned).racing(assignments::keep),
        write(assignments::task_takeover, assignments::assigned).racing(assignments::keep),
        write(sessions::session_start, sessions::show),
        write(sessions::session_note, sessions::note).found_by("sessionId"),
        write(sessions::session_finish, sessions::show).found_by("sessionId"),
        read(sessions::get_session).found_by("sessionId"),
        read(sessions::list_session_notes).found_by("sessionId"),
        write(handoff::agent_handoff, handoff::show),
        write(workspaces::project_select, workspaces::selected).for_anyone(),
        act(Role::Observer, overview::project_context),
        write(repositories::repository_add, repositories::show),
        read(repositories::repository_list),
        read(relations::relations_query),
        read(relations::trace_relationships),
        read(events::project_timeline),
        read(events::repository_timeline),
        read(events::task_timeline),
        act(Role::Observer, metrics::metrics),
        act(Role::Collaborator, export::export_docs),
    ];
    let mut rows = each(OperationRow::spelt_as_jatoba, in_a_project);
    rows.extend([
        write(workspaces::project_create, workspaces::created).without_project(),
        write(agents::agent_register, agents::show).without_project(),
        read(agents::list_agents).without_project(),
        read(workspaces::project_list).across_projects(),
    ]);
    rows
}

pub(super) fn graph() -> Vec<OperationRow> {
    vec![
        read(graph::get_project_graph),
        read(contradictions::detect_decision_conflicts),
        read(stale::detect_stale_content),
        read(impact::analyze_graph_impact),
    ]
}

pub(super) fn reports() -> Vec<OperationRow> {
    vec![
        read(insights::get_project_insights),
        read(letter::get_where_we_stopped).after_trails(),
        read(changelog::get_changelog),
        read(timeline::get_timeline).after_trails(),
        act(Role::Observer, inspection::inspect_files),
    ]
}

fn import_path(
    machine: &mut Machine,
    scope: CallScope,
    input: ImportPath,
) -> Result<Later<Imported>> {
    importing::import_path(machine, scope, input, bundle::read)
}

pub(super) fn interchange() -> Vec<OperationRow> {
    vec![
        act(Role::Owner, import_path).without_project().for_commands(),
        act(Role::Collaborator, bundle::import_project_bundle).without_project(),
        read(imports::get_import_source),
        act(Role::Observer, crate::export::export_project_bundle),
        act(Role::Observer, crate::export::export_markdown),
        act(Role::Owner, crate::export::export_archive).after_trails().for_commands(),
    ]
}

pub(super) fn history() -> Vec<OperationRow> {
    vec![
        read(history::list_entries).after_trails(),
        read(audit::list_audit).without_project().for_owner(),
        read(audit::events::list_audit_logs).without_project().for_owner(),
    ]
}
