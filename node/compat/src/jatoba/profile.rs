//! The tools of the `memory` profile.

/// Jatobá Brain's tools.
pub const MEMORY: &str = "
    project_create project_list project_select repository_add repository_list project_context
    remember recall start_task finish_task record_decision record_error record_solution checkpoint
    git_snapshot session_start session_note session_finish agent_register task_assign task_takeover
    agent_handoff graph_index graph_status graph_query graph_neighbors graph_impact relations_query
    trace_relationships project_timeline repository_timeline task_timeline context_retrieve metrics
    export_docs";
