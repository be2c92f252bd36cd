//! A file for each view, and the address of each.

mod accounts;
mod approvals;
mod audit;
mod backlog;
mod backups;
mod blockers;
mod board;
mod card;
mod changes;
mod charter;
mod checkpoints;
mod conflicts;
mod connect;
mod decisions;
mod devices;
mod document;
mod evidence;
mod files;
mod governed;
pub(super) mod grants;
mod graph;
mod inbox;
mod library;
mod lines;
mod memory;
mod memory_record;
mod metrics;
mod needs;
pub(super) mod outcomes;
mod overview;
mod projects;
mod search;
mod settings;
mod snapshot;
mod task;
mod task_forms;
mod tasks;
mod timeline;
mod tokens;
mod trail;
mod transfer;
mod trash;
mod workflow;

/// What nearly every view uses.
mod prelude {
    pub(super) use std::sync::Arc;

    pub(super) use malote_api::{Result, kinds::RecordKind};
    pub(super) use malote_base::{RecordId, say};
    pub(super) use maud::{Markup, html};

    pub(super) use super::{link_to, task_link, url_of};
    pub(super) use crate::{
        calls::first,
        field_name::{FieldName, argument},
        frame::Screen,
        page::Page,
        parts::*,
        text::{OptionalText, spelling},
    };
}

use std::fmt::Display;

use axum::{Router, routing::get};
use malote_api::{kinds::RecordKind, tasks::GetTask};
use malote_base::{RecordId, fit};
use maud::{Markup, html};

use super::{Page, page};

pub(super) fn router() -> Router {
    let of_a_project = [
        ("", page(overview::show)),
        ("/inbox", page(inbox::list)),
        ("/inbox/{id}", page(inbox::message)),
        ("/inbox/handoffs/{id}", page(inbox::handoff)),
        ("/conflicts", page(conflicts::list)),
        ("/tasks", page(tasks::list)),
        ("/tasks/{id}", page(task::show)),
        ("/checkpoints", page(checkpoints::list)),
        ("/checkpoints/{id}", page(checkpoints::show)),
        ("/evidence", page(evidence::list)),
        ("/evidence/{id}", page(evidence::show)),
        ("/board", page(board::show)),
        ("/board/{id}", page(card::show)),
        ("/backlog", page(backlog::list)),
        ("/backlog/{id}", page(backlog::show)),
        ("/blockers", page(blockers::list)),
        ("/blockers/{id}", page(blockers::show)),
        ("/lines", page(lines::list)),
        ("/lines/{id}", page(lines::show)),
        ("/workflow", page(workflow::show)),
        ("/charter", page(charter::show)),
        ("/charter/approvals/{id}", page(approvals::show)),
        ("/decisions", page(decisions::list)),
        ("/decisions/{id}", page(decisions::show)),
        ("/library", page(library::list)),
        ("/library/{id}", page(document::show)),
        ("/files", page(files::list)),
        ("/files/{id}", page(files::show)),
        ("/memory", page(memory::list)),
        ("/memory/{id}", page(memory_record::show)),
        ("/memory/sessions/{id}", page(memory_record::session)),
        ("/timeline", page(timeline::show)),
        ("/changes", page(changes::show)),
        ("/graph", page(graph::show)),
        ("/settings", page(settings::show)),
    ];
    let of_the_node = Router::new()
        .route("/", page(projects::list))
        .route("/trash", page(trash::list))
        .route("/search", page(search::show))
        .route("/palette", get(search::palette))
        .route("/node/devices", page(devices::show))
        .route("/node/connect", page(connect::show))
        .route("/node/transfer", page(transfer::show))
        .route("/node/backups", page(backups::show))
        .route("/node/metrics", page(metrics::show))
        .route("/node/tokens", page(tokens::list))
        .route("/node/members", page(accounts::list))
        .route("/node/audit", page(audit::show));
    let add = |router: Router, (rest, view)| router.route(&format!("/p/{{project}}{rest}"), view);
    of_a_project.into_iter().fold(of_the_node, add)
}

/// Where a record is shown.
fn url_of(project: &str, kind: RecordKind, id: impl Display) -> String {
    let list = match kind {
        RecordKind::Task => "tasks",
        RecordKind::Checkpoint => "checkpoints",
        RecordKind::Evidence => "evidence",
        RecordKind::Message => "inbox",
        RecordKind::Handoff => "inbox/handoffs",
        RecordKind::BoardCard => "board",
        RecordKind::BacklogItem => "backlog",
        RecordKind::Blocker => "blockers",
        RecordKind::Line => "lines",
        RecordKind::Approval => "charter/approvals",
        RecordKind::Decision => "decisions",
        RecordKind::Content => "library",
        RecordKind::Attachment => "files",
        RecordKind::Memory | RecordKind::Error | RecordKind::Solution => "memory",
        RecordKind::Session => "memory/sessions",
        RecordKind::Charter => return format!("/p/{project}/charter"),
        RecordKind::Conflict => return format!("/p/{project}/conflicts"),
        RecordKind::Lesson => return format!("/p/{project}/memory?kind=lessons"),
        RecordKind::Draft => return format!("/p/{project}/lines"),
        RecordKind::Project => return format!("/p/{project}"),
    };
    format!("/p/{project}/{list}/{id}")
}

/// To a record of the page's project.
fn link_to(p: &Page, kind: RecordKind, id: RecordId, words: &str) -> Markup {
    let words = fit::clip(if words.trim().is_empty() { p.word(kind.name()) } else { words }, 400);
    html! { a href=(url_of(&p.project_id(), kind, id)) { (words) } }
}

/// To the task that a record names, if it does.
async fn task_link(p: &Page, task: Option<RecordId>) -> Markup {
    let Some(id) = task else { return html! {} };
    let found = p.get(GetTask { task_id: id.into() }).await;
    link_to(p, RecordKind::Task, id, &found.map(|it| it.task.contract.title).unwrap_or_default())
}
