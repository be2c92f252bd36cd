//! One failure, as each door words what to do about it.

use std::{fs, path::Path};

use serde_json::json;

use crate::support::{Device, Mcp, Ran, text, work::assert_holds};

#[test]
fn a_hint_names_a_tool_for_an_agent_a_command_in_a_terminal_and_a_view_on_a_page() {
    let laptop = Device::with_project("laptop");
    let error = json!({ "error": {
        "code": "not_found",
        "message": "taskId \"abcd\" matches nothing here",
        "hint": "`list_tasks` shows the ids.",
    }});
    let asked = json!({ "projectId": "shop", "taskId": "abcd" });
    assert_eq!(laptop.mcp("codex").attempt("get_task", asked.clone()), Err(error.clone()));
    assert_eq!(laptop.run(&["--json", "task", "show", "abcd"]).json(), error);

    let typed = laptop.run(&["task", "show", "abcd"]);
    assert_holds(&typed.err, &["hint: `malote task list` shows the ids.\n"]);

    let mut browser = laptop.dashboard();
    assert_eq!(browser.attempt("get_task", asked).json(), error);
    let project = laptop.call("get_project", json!({}))["project"]["id"].take();
    let view = format!("/p/{}/tasks", text(&project));
    let page = browser.get("/p/shop/tasks/abcd");
    assert_holds(
        &page.body,
        &[&format!("<a href=\"{view}\">The list of tasks</a> shows the ids.")],
    );
    assert_eq!((page.status, browser.get(&view).status), (404, 200));

    let form = json!({ "projectId": ["shop"], "taskId": ["abcd"], "note": ["Again"] });
    let refusal = browser.request("POST /do/reopen_task", form).json();
    assert_eq!(refusal["error"]["hint"], "The list of tasks shows the ids.");
}

#[test]
fn a_hint_says_how_to_reach_a_tool_that_is_not_listed() {
    let laptop = Device::with_project("laptop");
    for (profile, way) in
        [("core", " (through `call_tool`)"), ("memory", " (in the profile `full`)"), ("full", "")]
    {
        let mut server = laptop.command(&["mcp", "--profile", profile]);
        let mut agent = Mcp::start(&mut server).initialized("codex");
        let asked = json!({ "blockerId": "abcd", "note": "Gone" });
        let refusal = agent.attempt("resolve_blocker", asked).unwrap_err();
        assert_eq!(refusal["error"]["hint"], format!("`list_blockers`{way} shows the ids."));
    }
}

#[test]
fn outside_a_project_a_terminal_is_told_the_flag() {
    let refused = Device::new("laptop").run(&["task", "list"]);
    assert_holds(&refused.err, &["a project that `malote status` shows, with --project."]);
}

#[test]
fn a_takeover_is_an_argument_for_an_agent_and_a_flag_in_a_terminal() {
    let laptop = Device::with_project("laptop");
    let task = laptop.call("create_task", json!({ "title": "Fix the login" }))["id"].take();
    laptop.call("claim_task", json!({ "taskId": task, "agent": "codex" }));

    assert_eq!(
        laptop.run(&["--json", "task", "claim", text(&task)]).error()["hint"],
        "Pick a ready task from `list_tasks`; or, if the holder has stopped, \
         claim with takeover and a reason."
    );
    let hint = "hint: Pick a ready task from `malote task list`; or, if the holder has stopped, \
                claim with --takeover REASON.";
    assert_holds(&laptop.run(&["task", "claim", text(&task)]).err, &[hint]);
}

#[test]
fn a_stored_name_that_looks_like_an_operation_is_quoted_as_it_is() {
    let laptop = Device::new("laptop");
    let name = "`list_tasks`";
    let top = laptop.folder.join(name);
    let inside = top.join("web");
    fs::create_dir_all(&inside).unwrap();
    let run =
        |folder: &Path, arguments: &[&str]| Ran::of(&mut laptop.command_in(folder, arguments), b"");
    run(&top, &["init"]).succeeded();

    let refused = run(&inside, &["init", "--name", "Web"]);
    assert_holds(&refused.err, &[&format!("run the command in {}.", top.display())]);
}

/// These two are named by their strings, since their types are in a crate above the hints.
#[test]
fn the_replaced_tools_that_hints_name_exist() {
    let laptop = Device::new("laptop");
    let mut agent = laptop.mcp("codex");
    let outside = agent.attempt("list_tasks", json!({})).unwrap_err();
    assert_holds(text(&outside["error"]["hint"]), &["with `project_select`"]);
    for workspace in ["north", "south"] {
        agent.call(
            "project_create",
            json!({ "name": "Shop", "slug": "shop", "workspace": workspace }),
        );
    }
    let ambiguous = agent.attempt("list_tasks", json!({ "projectId": "shop" })).unwrap_err();
    assert_holds(
        text(&ambiguous["error"]["hint"]),
        &["`project_list` (through `call_tool`) shows both"],
    );

    agent.call("project_list", json!({}));
    agent.call("project_select", json!({ "project": "north/shop" }));
    agent.call("list_tasks", json!({}));
}
