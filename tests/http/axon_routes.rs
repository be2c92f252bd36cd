//! Axon Works' routes reach their operations.

use serde_json::{Value, json};

use super::served;
use crate::support::{Http, text, with};

/// Each row is a method, a path, the status, and a name for the result's id. A word after a colon
/// in a path is such a name.
const TOUR: &str = "
    POST /api/projects 201 p
    POST P/tasks 201 task
    POST P/tasks/:task/contract 200
    POST P/tasks/:task/claim 200
    POST P/checkpoints 201 checkpointId
    POST P/tasks/:task/release 200
    POST P/tasks/:task/reopen 409
    GET P/tasks/:task/events 200
    GET P/evidence 200 evidence
    GET P/evidence/:evidence 200
    POST P/evidence/:evidence/artifacts 201
    POST P/evidence/:evidence/cross-check 409
    POST P/messages 201 message
    POST P/deliveries 201 delivery
    GET P/deliveries 200
    GET P/inbox 200
    POST P/messages/:message/ack 200
    POST P/messages/:message/resolve 409
    POST P/deliveries/:delivery/ack 200
    POST P/drafts 200
    GET P/drafts 200
    POST P/drafts/discard 200
    POST P/charter 200
    GET P/charter 200
    GET P/charter/history 200
    POST P/blockers 201 blocker
    POST P/blockers/:blocker/mitigate 200
    POST P/blockers/:blocker/resolve 200
    POST P/blockers/:blocker/reopen 200
    POST P/blockers/:blocker/accept-risk 200
    GET P/blockers/:blocker/timeline 200
    GET P/blockers?includeClosed=true 200
    POST P/decisions 201 decision
    POST P/decisions/:decision/accept 200
    POST P/decisions/:decision/supersede 201
    POST P/decisions/:decision/revoke 409
    GET P/decisions/:decision/timeline 200
    POST P/content 201 item
    POST P/content/:item/revise 200
    GET P/content/search?q=ledger 200
    GET P/content/:item 200
    POST P/content/:item/archive 200
    POST P/backlog 201 idea
    POST P/backlog/:idea/update 200
    POST P/backlog/:idea/archive 200
    POST P/backlog/:idea/promote 409
    DELETE P/backlog/:idea 200
    POST P/board/cards 201 card
    POST P/board/cards/:card/update 200
    POST P/board/cards/:card/move 200
    GET P/board/cards/:card/events 200
    POST P/board/cards/:card/delete 200
    GET P/graph/impact?type=task&id=:task 200
    GET P/graph/stale 200
    GET P/resume 200
    GET P/context?maxChars=3000 200
    GET P/carta 200
    GET P/insights 200
    GET P/members 200
    POST P/checkpoints/:checkpointId/apagar-trecho/contar 200
    POST P/checkpoints/:checkpointId/apagar-trecho 200
    POST P/checkpoints/:checkpointId/apagar-registro 200
    GET /api/search?q=ledger 200
    GET /api/connectors 200
    GET /api/devices 200
    POST /api/auth/tokens 201 token
    POST /api/auth/tokens/:token/revoke 200
    POST /api/backups 201 backup
    GET /api/backups/:backup 200
    POST /api/backups/:backup/drill 200
    POST /api/backups/:backup/restore 400
    GET /api/backups/drills 200
    GET /api/audit-logs?limit=5 200
    GET /api/projects/absent 404
    GET P/absent 404";

#[test]
fn axon_works_routes_reach_their_operations() {
    let (vps, address, mut owner) = served();
    let words = "name objective title body summary nextStep nextAction note trecho pedidoDoDono \
        confirmation"
        .split(' ');
    let mut body = with(
        &words.map(|name| (name, "ledger")).collect(),
        json!({
            "to": "*", "role": "agent", "column": "done", "confirmar": true, "evidence": [{
                "command": "make",
                "outcome": "passed",
            }],
            "artifacts": [{ "path": "a.txt", "sha256": "a".repeat(64) }],
        }),
    );
    let mut ids = Vec::<(String, String)>::new();
    for row in TOUR.trim().lines().map(|row| row.split_whitespace().collect::<Vec<_>>()) {
        let path = ids
            .iter()
            .rev()
            .fold(row[1].replacen("P/", "/api/projects/:p/", 1), |path, (name, id)| {
                path.replace(name, id)
            });
        let answer = owner.request(
            &format!("{} {path}", row[0]),
            if row[0] == "GET" { Value::Null } else { body.clone() },
        );
        assert_eq!(answer.status.to_string(), row[2], "{row:?}: {answer:?}");
        if let Some(name) = row.get(3) {
            let made = answer.json();
            let id = ["/id", "/0/id", "/item/id", "/tokenInfo/id", "/backupId"]
                .iter()
                .find_map(|at| made.pointer(at))
                .unwrap();
            body[name] = body.get(name).unwrap_or(id).clone();
            ids.push((format!(":{name}"), text(id).into()));
        }
    }
    let project = format!("/api/projects/{}", ids[0].1);
    let handoff = owner.get(&format!("{project}/handoff?format=markdown"));
    assert!(
        handoff.headers["content-type"].starts_with("text/markdown")
            && handoff.body.starts_with('#')
    );
    let bundle = owner.get(&format!("{project}/bundle?v=2")).json();
    assert_eq!(bundle["version"], 2);
    assert_eq!(
        [bundle.clone(), json!({ "bundle": bundle })]
            .map(|body| owner.request("POST /api/import", body).status),
        [201; 2]
    );
    let mut agent = Http::new(&address).with("X-Axon-Token", &vps.token(&["hosted"]));
    let redaction =
        format!("POST {project}/checkpoints/{}/apagar-registro", text(&body["checkpointId"]));
    assert_eq!(agent.request(&redaction, body.clone()).refusal(), "403 so_o_dono");
    assert_eq!(owner.request(&format!("DELETE {project}"), body).status, 200);
}
