//! What waits for the person, in one project.

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::overview::MOST_OF_A_KIND;
use crate::{
    context::Context,
    error::Result,
    features::{
        board, conflicts,
        governance::{self, Kind},
        mail,
        tasks::{self, Shelf, Status},
    },
    fit,
};

const LONGEST_TEXT: usize = 200;

#[derive(Serialize, JsonSchema)]
pub(super) struct Need {
    /// One of: question, review, handoff, approval, decision, task_in_review, blocked_task, blocker,
    /// card, conflict.
    kind: &'static str,
    id: RecordId,
    /// All of it, in a line.
    text: String,
    title: String,
    detail: String,
    /// Who raised it, and when.
    by: Option<String>,
    at: Option<Timestamp>,
}

impl Need {
    fn new(
        kind: &'static str,
        id: RecordId,
        [title, detail]: [&str; 2],
        raised: Option<(String, Timestamp)>,
    ) -> Self {
        let (by, at) = raised.unzip();
        let text = match (kind, &by) {
            ("question" | "review" | "handoff", Some(by)) => format!("{by}: {title}"),
            ("blocked_task", _) => format!("{title}: {detail}"),
            _ => title.to_owned(),
        };
        let [text, title, detail] = [&text, title, detail].map(|it| fit::clip(it, LONGEST_TEXT));
        Self { kind, id, text, title, detail, by, at }
    }
}

fn governed<T>(
    context: &Context<'_>,
    (kind, status): (Kind, governance::Status),
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<Vec<T>> {
    let shelf = governance::Shelf::Status(status);
    Ok(governance::newest(context, kind, shelf, MOST_OF_A_KIND, show)?.1)
}

pub(super) fn needs(context: &Context<'_>) -> Result<Vec<Need>> {
    use governance::Status::{Open, Pending, Proposed};
    let mut needs = Vec::new();
    let mut add =
        |kind, id, words: [&str; 2], raised| needs.push(Need::new(kind, id, words, raised));
    for it in mail::unresolved(context, MOST_OF_A_KIND)?.open {
        if it.from != context.agent {
            add(it.kind.name(), it.id, [&it.body, ""], Some((it.from, it.created_at)));
        }
    }
    for it in mail::unread_deliveries(context, MOST_OF_A_KIND)? {
        if it.to == context.agent {
            let summary = it.checkpoint.map(|it| it.summary).unwrap_or_default();
            add("handoff", it.id, [&it.message, &summary], Some((it.from, it.created_at)));
        }
    }
    for it in governed(context, (Kind::Approval, Pending), governance::approval)? {
        add("approval", it.id, [&it.title, &it.rationale], Some((it.proposed_by, it.created_at)));
    }
    for it in governed(context, (Kind::Decision, Proposed), governance::decision)? {
        add("decision", it.id, [&it.title, &it.body], Some((it.proposed_by, it.created_at)));
    }
    for it in governed(context, (Kind::Blocker, Open), governance::blocker)? {
        add("blocker", it.id, [&it.title, &it.body], Some((it.opened_by, it.created_at)));
    }
    for it in board::most_pressing(context, MOST_OF_A_KIND)?.1 {
        if it.needs_owner {
            add("card", it.id, [&it.title, &it.description], Some((it.updated_by, it.updated_at)));
        }
    }
    for (kind, status) in [("task_in_review", Status::InReview), ("blocked_task", Status::Blocked)]
    {
        for it in tasks::newest_on(context, Shelf::Status(status), MOST_OF_A_KIND)? {
            let reason = it.blocked_reason.or(it.status_reason).unwrap_or_default();
            add(kind, it.id, [&it.contract.title, &reason], it.closed_by.zip(it.closed_at));
        }
    }
    for it in conflicts::open(context, MOST_OF_A_KIND)?.1 {
        add("conflict", it.id, [&it.summary, ""], None);
    }
    Ok(needs)
}
