//! The list of tools, and one tour that calls them all. The files beside this one are its parts.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{governance, operating, planning, work};
use crate::support::{Device, Mcp, Tour, list, text};

const TOOLS: &str = "
    list_projects create_project get_project search_projects delete_project export_project_bundle \
import_project_bundle
    create_task update_task_contract claim_task release_task reopen_task get_task_events
    save_checkpoint save_compaction_snapshot redact_checkpoint_excerpt redact_checkpoint
    list_evidence get_evidence register_evidence_artifacts cross_check_evidence
    save_work_draft get_work_drafts discard_work_draft finalize_work
    send_message get_inbox acknowledge_message resolve_message_attention
    create_handoff_delivery get_handoff_deliveries acknowledge_handoff_delivery
    get_resume_brief compile_context get_handoff
    get_charter save_charter propose_approval list_approvals withdraw_approval
    open_blocker list_blockers resolve_blocker reopen_blocker get_blocker_timeline
    propose_decision accept_decision revoke_decision supersede_decision get_decisions \
get_decision_timeline
    create_content revise_content list_content get_content archive_content add_content_relation \
search_content
    record_lesson list_lessons retire_lesson search_memory
    create_backlog_item get_backlog update_backlog_item promote_backlog_item archive_backlog_item \
delete_backlog_item
    get_board create_board_card update_board_card move_board_card get_board_card_events
    get_project_graph detect_decision_conflicts detect_stale_content analyze_graph_impact
    get_project_insights get_where_we_stopped
    create_backup list_backups run_recovery_drill get_backup_drills restore_backup
    create_auth_token list_auth_tokens revoke_auth_token list_project_members list_audit_logs";
const ESSENTIAL: &str = "
    list_projects search_projects get_project get_resume_brief get_charter \
acknowledge_handoff_delivery
    acknowledge_message resolve_message_attention claim_task send_message save_work_draft \
open_blocker
    resolve_blocker create_backlog_item propose_approval propose_decision get_project_insights \
search_content
    list_evidence cross_check_evidence get_board create_board_card update_board_card move_board_card
    save_checkpoint finalize_work";
const PROJECT: &str = "id name objective workspacePath createdAt updatedAt revision";

fn offered(device: &Device, profile: &str) -> Vec<Value> {
    let mut client =
        Mcp::start(device.command(&["mcp", "--role", "owner"]).env("MALOTE_MCP_PROFILE", profile))
            .initialized("claude");
    list(&client.request("tools/list", json!({}))["result"]["tools"]).to_vec()
}

/// Makes a project, which the next calls are about.
fn new_project(tour: &mut Tour, device: &Device, name: &str) {
    let project = tour.ok(
        "create_project",
        json!({ "name": name, "objective": "Sell coffee", "workspacePath": device.folder }),
        PROJECT,
    );
    tour.shared = json!({ "projectId": project["id"] });
}

#[test]
fn every_tool_takes_its_arguments_and_gives_its_fields_and_errors() {
    let device = Device::new("laptop");
    let tour = &mut Tour::new(
        Mcp::start(&mut device.command(&["mcp", "--profile", "full", "--role", "owner"]))
            .initialized("client"),
        &device,
    );
    let parts = [
        work::tasks,
        work::checkpoints,
        work::drafts,
        work::mail,
        governance::charter,
        governance::blockers,
        governance::decisions,
        governance::library,
        planning::backlog,
        planning::board,
        planning::graph,
        planning::reports,
    ];
    for (index, part) in parts.into_iter().enumerate() {
        new_project(tour, &device, &format!("Shop {index}"));
        part(tour);
    }
    let foreign = tour.ok("create_task", json!({ "title": "Unmistakable" }), "id")["id"].take();
    new_project(tour, &device, "Last");
    tour.fails("get_task_events", json!({ "taskId": foreign }), "not_found");
    tour.fails("create_task", json!({ "title": "Caf\u{fffd}" }), "corrupted_text");
    tour.fails("create_task", json!({ "title": " " }), "invalid_input");
    let hits = tour.ok(
        "search_projects",
        json!({ "query": "mistak" }),
        "projectId projectName kind recordId excerpt",
    );
    assert_eq!((&hits[0]["recordId"], text(&hits[0]["kind"])), (&foreign, "task"));
    tour.ok("get_project", json!({}), "project tasks checkpoints messages");
    let bundle =
        tour.ok("export_project_bundle", json!({}), "format version exportedAt project omissions");
    tour.ok(
        "import_project_bundle",
        json!({ "bundle": bundle.to_string() }),
        "project sourceProjectId idMap",
    );
    tour.fails("delete_project", json!({ "confirmation": "last" }), "confirmation_mismatch");
    tour.ok("delete_project", json!({ "confirmation": "Last" }), "projectId deletedAt");
    assert_eq!(list(&tour.ok("list_projects", json!({}), PROJECT)).len(), parts.len() + 1);

    operating::tokens_and_backups(tour);

    let all: BTreeSet<_> = TOOLS.split_whitespace().collect();
    assert_eq!((all.len(), &all - &tour.called), (89, BTreeSet::new()));
}

#[test]
fn the_full_profile_lists_all_89_names_and_the_essential_its_26() {
    let device = Device::new("laptop");
    let [full, essential] = ["full", "essential"].map(|profile| {
        BTreeSet::from_iter(offered(&device, profile).iter().map(|it| text(&it["name"]).to_owned()))
    });
    let [all, few] = [TOOLS, ESSENTIAL]
        .map(|names| BTreeSet::from_iter(names.split_whitespace().map(str::to_owned)));
    assert_eq!((all.len(), &all - &full), (89, BTreeSet::new()));
    assert_eq!((few.len(), &few), (26, &essential));
}

#[test]
fn every_tool_carries_its_hints() {
    let device = Device::new("laptop");
    for tool in offered(&device, "full")
        .iter()
        .filter(|tool| TOOLS.split_whitespace().any(|name| tool["name"] == name))
    {
        let begins =
            |starts: &[&str]| starts.iter().any(|start| text(&tool["name"]).starts_with(start));
        let hints = ["readOnlyHint", "destructiveHint", "openWorldHint"]
            .map(|hint| tool["annotations"][hint] == true);
        assert_eq!(
            hints,
            [
                begins(&["get_", "list_", "search_", "detect_", "analyze_", "compile_", "export_"]),
                begins(&["delete_", "redact_", "restore_"]),
                false
            ],
            "{}",
            tool["name"]
        );
    }
}
