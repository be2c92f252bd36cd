//! Axon Works' HTTP routes, as one table onto the operations.

use malote_api::{
    Code,
    http::routes::{Route, Verb},
    operation::Arguments,
};

/// A method, a path below `/api`, and an operation. `CREATE` is a POST that answers 201. `P` stands
/// for `/projects/{projectId}`, and each name in braces is an argument.
const ROUTES: &str = "
    GET /projects list_projects
    CREATE /projects create_project
    GET /search search_projects
    CREATE /import import_project_bundle
    GET /audit-logs list_audit_logs
    GET /devices list_devices
    CREATE /devices/pair create_ticket
    POST /devices/{device}/revoke revoke_device
    GET /auth/status get_me
    GET /auth/me get_me
    GET /auth/accounts list_accounts
    CREATE /auth/register create_account
    GET /auth/tokens list_auth_tokens
    CREATE /auth/tokens create_auth_token
    POST /auth/tokens/{tokenId}/revoke revoke_auth_token
    GET /backups list_backups
    CREATE /backups create_backup
    GET /backups/drills get_backup_drills
    POST /backups/drill run_recovery_drill
    GET /backups/{backupId} get_backup
    POST /backups/{backupId}/drill run_recovery_drill
    POST /backups/{backupId}/restore restore_backup
    GET P get_project
    DELETE P delete_project
    GET P/handoff get_handoff
    GET P/resume get_resume_brief
    GET P/context compile_context
    GET P/inbox get_inbox
    GET P/bundle export_project_bundle
    GET P/insights get_project_insights
    GET P/carta get_where_we_stopped
    GET P/members list_project_members
    CREATE P/members add_project_member
    DELETE P/members/{accountId} remove_project_member
    CREATE P/finalize finalize_work
    POST P/inspect inspect_files
    CREATE P/tasks create_task
    GET P/tasks/{taskId}/events get_task_events
    POST P/tasks/{taskId}/claim claim_task
    POST P/tasks/{taskId}/contract update_task_contract
    POST P/tasks/{taskId}/release release_task
    POST P/tasks/{taskId}/reopen reopen_task
    CREATE P/checkpoints save_checkpoint
    POST P/checkpoints/{checkpointId}/apagar-trecho redact_checkpoint_excerpt
    POST P/checkpoints/{checkpointId}/apagar-trecho/contar count_checkpoint_excerpt
    POST P/checkpoints/{checkpointId}/apagar-registro redact_checkpoint
    GET P/evidence list_evidence
    GET P/evidence/{evidenceId} get_evidence
    CREATE P/evidence/{evidenceId}/artifacts register_evidence_artifacts
    CREATE P/evidence/{evidenceId}/cross-check cross_check_evidence
    CREATE P/messages send_message
    POST P/messages/{messageId}/ack acknowledge_message
    POST P/messages/{messageId}/resolve resolve_message_attention
    GET P/deliveries get_handoff_deliveries
    CREATE P/deliveries create_handoff_delivery
    POST P/deliveries/{deliveryId}/ack acknowledge_handoff_delivery
    GET P/drafts get_work_drafts
    POST P/drafts save_work_draft
    POST P/drafts/discard discard_work_draft
    GET P/charter get_charter
    GET P/charter/history get_charter_history
    POST P/charter set_charter
    GET P/approvals list_approvals
    CREATE P/approvals propose_approval
    POST P/approvals/{approvalId}/withdraw withdraw_approval
    POST P/approvals/{approvalId}/approve approve_approval
    POST P/approvals/{approvalId}/reject reject_approval
    GET P/blockers list_blockers
    CREATE P/blockers open_blocker
    GET P/blockers/{blockerId}/timeline get_blocker_timeline
    POST P/blockers/{blockerId}/mitigate mitigate_blocker
    POST P/blockers/{blockerId}/resolve resolve_blocker
    POST P/blockers/{blockerId}/accept-risk accept_blocker_risk
    POST P/blockers/{blockerId}/reopen reopen_blocker
    GET P/decisions get_decisions
    CREATE P/decisions propose_decision
    GET P/decisions/{decisionId}/timeline get_decision_timeline
    POST P/decisions/{decisionId}/accept accept_decision
    POST P/decisions/{decisionId}/revoke revoke_decision
    CREATE P/decisions/{decisionId}/supersede supersede_decision
    GET P/content list_content
    CREATE P/content create_content
    GET P/content/search search_content
    GET P/content/{itemId} get_content
    POST P/content/{itemId}/revise revise_content
    POST P/content/{itemId}/archive archive_content
    CREATE P/content/{itemId}/relations add_content_relation
    GET P/backlog get_backlog
    CREATE P/backlog create_backlog_item
    POST P/backlog/{itemId}/update update_backlog_item
    POST P/backlog/{itemId}/promote promote_backlog_item
    POST P/backlog/{itemId}/archive archive_backlog_item
    DELETE P/backlog/{itemId} delete_backlog_item
    GET P/board get_board
    CREATE P/board/cards create_board_card
    GET P/board/cards/{cardId}/events get_board_card_events
    POST P/board/cards/{cardId}/update update_board_card
    POST P/board/cards/{cardId}/move move_board_card
    POST P/board/cards/{cardId}/delete delete_board_card
    GET P/graph get_project_graph
    GET P/graph/conflicts detect_decision_conflicts
    GET P/graph/stale detect_stale_content
    GET P/graph/impact analyze_graph_impact";
/// What a query calls an argument.
const SHORT_NAMES: [(&str, &str); 4] =
    [("q", "query"), ("v", "version"), ("type", "entityType"), ("id", "entityId")];

fn query_and_body(mut query: Arguments, body: Arguments) -> Arguments {
    for (short, name) in SHORT_NAMES {
        query.extend(query.get(short).cloned().map(|value| (name.into(), value)));
    }
    query.extend(body);
    query
}

/// The body is the bundle, or holds it.
fn body_as_bundle(mut query: Arguments, body: Arguments) -> Arguments {
    query.insert("bundle".into(), body.get("bundle").cloned().unwrap_or(body.into()));
    query
}

/// Registering makes only the first account.
fn first_account(query: Arguments, body: Arguments) -> Arguments {
    let mut arguments = query_and_body(query, body);
    arguments.insert("firstOnly".into(), true.into());
    arguments
}

fn route(row: &'static str) -> Route {
    let words: Vec<_> = row.split_whitespace().collect();
    let [verb, path, operation] = words.try_into().expect("a row has three words");
    Route {
        verb: match verb {
            "GET" => Verb::Get,
            "DELETE" => Verb::Delete,
            "CREATE" => Verb::Create,
            _ => Verb::Post,
        },
        path: format!("/api{}", path.replace('P', "/projects/{projectId}")),
        operation,
        arguments: match operation {
            "import_project_bundle" => body_as_bundle,
            "create_account" => first_account,
            _ => query_and_body,
        },
        forbidden: if path.contains("/apagar-") { Code::SoODono } else { Code::Forbidden },
    }
}

pub fn all() -> impl Iterator<Item = Route> {
    ROUTES.trim().lines().map(route)
}
