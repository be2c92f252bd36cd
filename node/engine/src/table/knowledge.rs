//! The rows of the operations that search, report on, import and export many kinds of record.

use malote_compat::jatoba::{
    self, assignments, events, export, handoff, metrics, overview, relations, retrieval, workspaces,
};
use malote_records::{
    imports,
    memory::{agents, progress, remember, repositories, sessions, solutions},
};
use malote_services::{
    audit, inspection,
    interchange::importing,
    search::{self, meaning, memories},
};
use malote_store::Role;
use malote_views::{
    graph::{self, contradictions, impact, stale},
    history, listing,
    reports::{changelog, insights, letter, timeline},
};

use super::row::{Row, act, as_drafted, control, control_for, read, staged, write};

pub(super) fn search() -> Vec<Row> {
    vec![
        act(Role::Observer, search::operations::search_records).across_projects().after_trails(),
        act(Role::Observer, search::operations::search_projects).across_projects().after_trails(),
        act(Role::Observer, search::operations::search_content).after_trails(),
        act(Role::Observer, search::operations::search_memory).after_trails(),
        act(Role::Observer, search::operations::find_solutions).after_trails(),
        control(Role::Owner, meaning::operations::enable_embeddings).for_commands(),
        control(Role::Owner, meaning::operations::disable_embeddings).for_commands(),
        control_for(Role::Observer, meaning::operations::get_embeddings),
        read(listing::list_records),
    ]
}

pub(super) fn memory() -> Vec<Row> {
    vec![
        write(remember::remember, remember::show).daily().with_actor(),
        act(Role::Observer, memories::recall).after_trails().daily().with_actor(),
        write(remember::forget, remember::forgotten).found_by("memoryId").with_actor(),
        read(remember::get_memory).found_by("memoryId").with_actor(),
        read(remember::list_memories).with_actor(),
        act(Role::Observer, retrieval::context_retrieve).after_trails().with_actor(),
        write(progress::record_decision, progress::decision).with_actor(),
        write(solutions::record_error, solutions::error).with_actor(),
        write(solutions::record_solution, solutions::solution).found_by("errorId").with_actor(),
        write(jatoba::progress::checkpoint, jatoba::progress::saved).with_actor(),
        staged(jatoba::progress::look, jatoba::progress::note_change, as_drafted).with_actor(),
        write(assignments::start_task, assignments::show).with_actor(),
        write(assignments::finish_task, assignments::show)
            .finishing_tasks()
            .found_by("taskId")
            .with_actor(),
        write(assignments::task_assign, assignments::assigned)
            .racing(assignments::keep)
            .with_actor(),
        write(assignments::task_takeover, assignments::assigned)
            .racing(assignments::keep)
            .with_actor(),
        write(sessions::session_start, sessions::show).with_actor(),
        write(sessions::session_note, sessions::note).found_by("sessionId").with_actor(),
        write(sessions::session_finish, sessions::show).found_by("sessionId").with_actor(),
        read(sessions::get_session).found_by("sessionId").with_actor(),
        read(sessions::list_session_notes).found_by("sessionId").with_actor(),
        write(handoff::agent_handoff, handoff::show).with_actor(),
        write(workspaces::project_select, workspaces::selected).for_anyone().with_actor(),
        act(Role::Observer, overview::project_context).with_actor(),
        write(repositories::repository_add, repositories::show).with_actor(),
        read(repositories::repository_list).with_actor(),
        read(relations::relations_query).with_actor(),
        read(relations::trace_relationships).with_actor(),
        read(events::project_timeline).with_actor(),
        read(events::repository_timeline).with_actor(),
        read(events::task_timeline).with_actor(),
        act(Role::Observer, metrics::metrics).with_actor(),
        act(Role::Collaborator, export::export_docs).with_actor(),
        write(workspaces::project_create, workspaces::created).without_project(),
        write(agents::agent_register, agents::show).without_project(),
        read(agents::list_agents).without_project(),
        read(workspaces::project_list).across_projects(),
    ]
}

pub(super) fn graph() -> Vec<Row> {
    vec![
        read(graph::get_project_graph),
        read(contradictions::detect_decision_conflicts),
        read(stale::detect_stale_content),
        read(impact::analyze_graph_impact),
    ]
}

pub(super) fn reports() -> Vec<Row> {
    vec![
        read(insights::get_project_insights),
        read(letter::get_where_we_stopped).after_trails(),
        read(changelog::get_changelog),
        read(timeline::get_timeline).after_trails(),
        act(Role::Observer, inspection::inspect_files),
    ]
}

pub(super) fn interchange() -> Vec<Row> {
    vec![
        act(Role::Owner, importing::import_path).without_project().for_commands(),
        act(Role::Collaborator, importing::import_project_bundle).without_project(),
        read(imports::get_import_source),
        act(Role::Observer, crate::export::export_project_bundle),
        act(Role::Observer, crate::export::export_markdown),
        act(Role::Owner, crate::export::export_archive).after_trails().for_commands(),
    ]
}

pub(super) fn history() -> Vec<Row> {
    vec![
        read(history::list_entries).after_trails(),
        read(audit::list_audit).without_project().for_owner(),
        read(audit::events::list_audit_logs).without_project().for_owner(),
    ]
}
