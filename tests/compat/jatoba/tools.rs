//! One tour that calls all the tools, in their suggested order, and what they share with Malote's.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Made, graphs, records};
use crate::support::{Device, Mcp, Tour, column, is, list, text, with, work::clones};

const TOOLS: &str = "
    project_create project_list project_select repository_add repository_list project_context
    remember recall start_task finish_task record_decision record_error record_solution checkpoint
    git_snapshot session_start session_note session_finish agent_register task_assign task_takeover
    agent_handoff graph_index graph_status graph_query graph_neighbors graph_impact relations_query
    trace_relationships project_timeline repository_timeline task_timeline context_retrieve metrics
    export_docs";
const PROJECT: &str = "id workspace_id name slug description status created_at updated_at";
const FILES: [(&str, &str); 2] = [
    ("src/pay.py", "def charge(order):\n    return order\n"),
    ("src/checkout.py", "from pay import charge\n\ndef submit(order):\n    return charge(order)\n"),
];

fn client(device: &Device) -> Mcp {
    Mcp::start(&mut device.command(&["mcp", "--profile", "memory"])).initialized("client")
}

fn projects(tour: &mut Tour) -> Made {
    let project = tour.ok("project_create", json!({ "name": "Café Shop" }), PROJECT);
    is(&project, json!({ "slug": "cafe-shop", "status": "active", "description": null }));
    let again = json!({ "name": "Coffee", "slug": "cafe-shop", "description": "Sell coffee" });
    is(
        &tour.ok("project_create", again, PROJECT),
        json!({
            "id": project["id"],
            "name": "Coffee",
            "slug": "cafe-shop",
            "description": "Sell coffee",
        }),
    );
    let twin = json!({ "name": "cafe-shop", "workspace": "Agency" });
    assert_ne!(tour.ok("project_create", twin, PROJECT)["workspace_id"], project["workspace_id"]);
    let all = tour.ok("project_list", json!({}), PROJECT);
    assert_eq!(column(&all, "workspace_slug"), json!(["agency", "principal", "principal"]));
    tour.fails("project_create", json!({ "name": "!?" }), "invalid_input");
    tour.fails("project_select", json!({ "actor": "ana", "project": "cafe-shop" }), "ambiguous_id");
    let choice = json!({ "actor": "ana", "project": "principal/cafe-shop" });
    let selected = tour.ok("project_select", choice, "selected_at project");
    is(&selected, json!({ "actor_key": "ana", "project_id": project["id"] }));
    tour.shared = json!({ "actor": "ana" });

    let fields = "id project_id name slug local_path remote_url default_branch created_at";
    let api = json!({
        "name": "The API",
        "slug": "api",
        "path": tour.device.folder,
        "remoteUrl": "git@example.com:api",
    });
    let api = tour.ok("repository_add", api, fields);
    is(&api, json!({ "project_id": project["id"], "default_branch": "main" }));
    is(
        &tour.ok("repository_add", json!({ "name": "API", "defaultBranch": "trunk" }), fields),
        json!({
            "id": api["id"],
            "name": "API",
            "local_path": api["local_path"],
            "remote_url": api["remote_url"],
        }),
    );
    let web = tour.ok("repository_add", json!({ "name": "Web", "path": "/" }), fields);
    assert_eq!(
        column(&tour.ok("repository_list", json!({}), fields), "slug"),
        json!(["api", "web"])
    );
    let profile = |name| {
        json!({
            "key": "backend",
            "name": name,
            "role": "developer",
            "capabilities": ["sql"],
        })
    };
    let agent = tour.ok("agent_register", profile("First"), "id key role provider model metadata");
    is(
        &tour.ok("agent_register", profile("Second"), ""),
        json!({ "id": agent["id"], "name": "Second" }),
    );

    let empty = tour.ok("project_context", json!({}), "project repositories important_memories");
    is(&empty, json!({ "recent_tasks": [], "decisions": [], "errors": [], "checkpoints": [] }));
    assert_eq!(tour.ok("recall", json!({ "query": "payments" }), ""), json!([]));
    Made {
        project: project["id"].clone(),
        api: api["id"].clone(),
        web: web["id"].clone(),
        ..Made::default()
    }
}

fn isolation(tour: &mut Tour, made: &Made) {
    let other = json!({ "project": "agency/cafe-shop" });
    let there = |more: Value| with(&other, more);
    tour.ok("remember", there(json!({ "content": "The agency bills payments monthly" })), "id");
    let mut projects = |arguments: Value| -> BTreeSet<String> {
        let hits =
            tour.ok("recall", with(&json!({ "query": "payments", "limit": 30 }), arguments), "id");
        list(&hits).iter().map(|hit| text(&hit["project_id"]).to_owned()).collect()
    };
    assert_eq!(projects(json!({})), [text(&made.project).to_owned()].into());
    assert!(!projects(other.clone()).contains(text(&made.project)));
    assert_eq!(projects(json!({ "scope": "global" })).len(), 2);
    let in_web = json!({ "query": "payments", "repositoryId": made.web });
    assert_eq!(tour.ok("recall", in_web.clone(), ""), json!([]));
    tour.fails("recall", there(in_web.clone()), "not_found");
    tour.fails("recall", with(&in_web, json!({ "scope": "global" })), "invalid_input");
    tour.fails("recall", json!({ "query": "payments", "scope": "repository" }), "invalid_input");
    tour.fails("agent_handoff", json!({ "scope": "global" }), "invalid_input");

    for link in [json!({ "taskId": made.task }), json!({ "sessionId": made.session })] {
        let linked = with(&link, json!({ "content": "Astray" }));
        tour.fails("remember", there(linked.clone()), "not_found");
        tour.fails("remember", with(&linked, json!({ "repositoryId": made.web })), "invalid_input");
    }
    tour.fails(
        "record_solution",
        there(json!({ "errorId": made.error, "solution": "Astray" })),
        "not_found",
    );
    tour.fails("task_timeline", there(json!({ "taskId": made.task })), "not_found");
    tour.fails(
        "task_timeline",
        json!({ "taskId": made.task, "repositoryId": made.web }),
        "not_found",
    );
    tour.fails(
        "trace_relationships",
        there(json!({ "source": { "type": "TASK", "id": made.task } })),
        "not_found",
    );
    for tool in ["relations_query", "project_timeline"] {
        assert_eq!(tour.ok(tool, other.clone(), ""), json!([]), "{tool}");
    }
    for tool in ["context_retrieve", "project_context", "agent_handoff"] {
        let result = tour.ok(tool, there(json!({ "query": "payments" })), "").to_string();
        assert!(!result.contains(text(&made.project)), "{tool} gave {result}");
    }
    is(&tour.ok("metrics", other.clone(), ""), json!({ "tasks_count": 0, "memories_count": 1 }));
    is(
        &tour.ok("metrics", json!({ "scope": "global" }), ""),
        json!({ "projects_count": 3, "repositories_count": 2 }),
    );
}

#[test]
fn every_tool_takes_its_arguments_and_gives_its_fields_within_its_project() {
    let [device] = clones(["laptop"], &FILES);
    let offered = client(&device).request("tools/list", json!({}))["result"]["tools"].take();
    let tour = &mut Tour::new(client(&device), &device);
    let mut made = projects(tour);
    records::work(tour, &mut made);
    records::memories(tour, &made);
    graphs::code(tour, &made);
    graphs::work(tour, &made);
    graphs::timelines(tour, &made);
    graphs::retrieval(tour, &made);
    records::reports(tour, &made);
    records::takeover(tour, &made);
    isolation(tour, &made);

    let all: BTreeSet<_> = TOOLS.split_whitespace().collect();
    assert_eq!((all.len(), &all), (35, &tour.called));
    assert_eq!(list(&offered).iter().map(|tool| text(&tool["name"])).collect::<BTreeSet<_>>(), all);
}

#[test]
fn both_sets_of_tools_share_one_set_of_records() {
    let device = Device::with_project("laptop");
    let mut agent = device.mcp("claude");
    let started =
        agent.call("start_task", json!({ "title": "Refunds", "priority": 9 }))["id"].take();
    let task = agent.call("get_task", json!({ "taskId": started }));
    is(&task, json!({ "status": "in_progress", "priority": "urgent", "assignee": "claude" }));
    assert_eq!(
        device.mcp("codex").refusal("claim_task", json!({ "taskId": started })),
        "lease_held"
    );
    agent.call(
        "save_checkpoint",
        json!({ "taskId": started, "summary": "Half", "nextStep": "Rest" }),
    );
    agent.call("record_decision", json!({ "title": "Use cents", "decision": "Integers only" }));
    assert_eq!(column(&agent.call("get_decisions", json!({})), "title"), json!(["Use cents"]));
    agent.create_task("Made with the other tools");

    let context = agent.call("project_context", json!({}));
    assert_eq!(column(&context["recent_tasks"], "status"), json!(["pending", "running"]));
    assert_eq!(column(&context["checkpoints"], "summary"), json!(["Half"]));
    agent.call(
        "finish_task",
        json!({ "taskId": started, "summary": "No keys", "status": "failed" }),
    );
    is(
        &agent.call("get_task", json!({ "taskId": started })),
        json!({ "status": "blocked", "lease": null, "blockedReason": "No keys" }),
    );
    assert_eq!(agent.call("list_tasks", json!({})).get("notices"), None);
}

#[test]
fn a_selection_does_not_outlive_its_connection_in_a_linked_folder() {
    let device = Device::with_project("laptop");
    let mut agent = device.mcp("claude");
    let own = agent.call("project_context", json!({}))["project"]["id"].take();
    let other = agent.call("project_create", json!({ "name": "Other" }))["id"].take();
    agent.call("project_select", json!({ "project": "other" }));
    let project_of = |agent: &mut Mcp, more| {
        agent.call("start_task", with(&json!({ "title": "Work" }), more))["project_id"].take()
    };
    assert_eq!(project_of(&mut agent, json!({})), other);
    assert_eq!(project_of(&mut agent, json!({ "agentKey": "backend" })), other);
    assert_eq!(project_of(&mut device.mcp("claude"), json!({})), own);
    assert_eq!(project_of(&mut device.mcp("claude"), json!({ "actor": "claude" })), other);
}
