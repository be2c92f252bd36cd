//! The whole table of operations, against every role, scope and door.

use malote_api::caller::CallerRights;
use malote_store::Role;

use crate::operations;

// An operation that no list has must be a collaborator's, within one project, at any door.
const READS: [&str; 6] = ["get_", "list_", "search_", "detect_", "graph_", "find_"];
const OF_OBSERVERS: &str = "
    compile_context preview_brief analyze_graph_impact inspect_files recall context_retrieve
    project_context project_list project_select repository_list relations_query
    trace_relationships project_timeline repository_timeline task_timeline metrics
    export_project_bundle export_markdown read_result call_tool change_password sign_out";
const OF_OWNERS: &str = "
    delete_project restore_project redact_checkpoint_excerpt redact_checkpoint
    count_checkpoint_excerpt set_charter approve_approval reject_approval delete_board_card
    add_project_member remove_project_member accept_blocker_risk require_evidence";
const OF_THE_NODE: &str = "
    get_status get_recording_status get_embeddings list_devices list_agents list_resources
    sync_now create_project project_create import_project_bundle agent_register claim_resource
    release_resource";
const OF_THE_NODES_OWNER: &str = "
    list_audit list_audit_logs pause_sync verify_store set_device_access rename_device
    revoke_device recover_circle create_ticket await_joiner join_circle erase_record
    erase_matching create_auth_token list_auth_tokens revoke_auth_token enable_auth_token
    create_account list_accounts set_account_status reset_password create_backup list_backups
    get_backup delete_backup run_recovery_drill get_backup_drills restore_backup";
const OF_THIS_MACHINES_OWNER: &str =
    "link_folder preview_link unlink_folder set_capture share_line";
const OF_THE_COMMAND: &str = "
    record_run record_activity record_session prepare_resume record_resume record_workflow_step
    has_gate_passed list_work_sessions set_default_capture
    open_dashboard close_dashboard import_path export_archive enable_embeddings disable_embeddings";
const ROLES: [Role; 3] = [Role::Observer, Role::Collaborator, Role::Owner];

fn is_allowed(name: &str, who: CallerRights) -> bool {
    let is_in = |names: &str| names.split_whitespace().any(|it| it == name);
    let of_owners = [OF_OWNERS, OF_THE_NODES_OWNER, OF_THIS_MACHINES_OWNER, OF_THE_COMMAND];
    let least = match () {
        () if of_owners.into_iter().any(is_in) => 2,
        () => {
            usize::from(!is_in(OF_OBSERVERS) && !READS.iter().any(|start| name.starts_with(start)))
        }
    };
    let is_shut = name.starts_with("sign_in")
        || (is_in(OF_THE_COMMAND) && (who.over_mcp || who.over_http))
        || ((is_in(OF_THIS_MACHINES_OWNER) || name == "take_snapshot") && who.over_http)
        || ((is_in(OF_THE_NODE) || is_in(OF_THE_NODES_OWNER)) && who.is_scoped);
    ROLES[least..].contains(&who.role) && !is_shut
}

fn callers() -> impl Iterator<Item = CallerRights> {
    ROLES.into_iter().flat_map(|role| {
        (0..8).map(move |bits| CallerRights {
            role,
            over_mcp: bits & 1 != 0,
            over_http: bits & 2 != 0,
            is_scoped: bits & 4 != 0,
            is_stranger: false,
            has_staged_file: false,
        })
    })
}

#[test]
fn every_operation_admits_exactly_its_roles_scopes_and_doors() {
    // Only a credential has a scope, and only HTTP has credentials.
    for who in callers().filter(|who| who.over_http || !who.is_scoped) {
        let CallerRights { role, over_mcp, over_http, is_scoped, .. } = who;
        let wrong = operations().filter(|it| it.allow(who).is_ok() != is_allowed(it.name, who));
        assert_eq!(
            Vec::from_iter(wrong.map(|operation| operation.name)),
            [""; 0],
            "{role:?}, MCP {over_mcp}, HTTP {over_http}, scoped {is_scoped}"
        );
    }
}

#[test]
fn no_schema_refers_to_another() {
    for operation in operations() {
        for schema in
            [operation.own_schema(), &operation.output_schema(), &operation.exact_output_schema()]
        {
            assert!(!schema.to_string().contains("\"$ref\""), "{}", operation.name);
        }
    }
}
