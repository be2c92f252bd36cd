//! What waits for the person, in one project.

use std::collections::BTreeMap;

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    context::Context,
    error::Result,
    features::{
        board, conflicts,
        governance::{self, Kind},
        mail::{self, MessageKind},
        tasks::{self, Shelf, Status},
    },
    fit,
};

const MOST_OF_A_KIND: usize = 20;
const LONGEST_TEXT: usize = 200;

#[derive(Serialize, JsonSchema)]
struct Need {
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

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Needs {
    /// The newest 20 of each kind.
    needs_you: Vec<Need>,
    /// How many there are of each kind that has any, listed or not.
    need_counts: BTreeMap<&'static str, u64>,
}

/// A record's id, its title and detail, and who raised it when.
type Parts = (RecordId, [String; 2], Option<(String, Timestamp)>);

impl Needs {
    pub fn is_empty(&self) -> bool {
        self.needs_you.is_empty()
    }

    fn add<T>(
        &mut self,
        kind: &'static str,
        (total, newest): (u64, Vec<T>),
        parts: fn(T) -> Parts,
    ) {
        self.need_counts.extend((total > 0).then_some((kind, total)));
        for (id, [title, detail], raised) in newest.into_iter().map(parts) {
            self.needs_you.push(Need::new(kind, id, [&title, &detail], raised));
        }
    }
}

fn governed<T>(
    context: &Context<'_>,
    (kind, status): (Kind, governance::Status),
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<(u64, Vec<T>)> {
    governance::newest(context, kind, governance::Shelf::Status(status), MOST_OF_A_KIND, show)
}

pub(super) fn needs(context: &Context<'_>) -> Result<Needs> {
    use governance::Status::{Open, Pending, Proposed};
    let mut needs = Needs::default();
    for kind in [MessageKind::Question, MessageKind::Review] {
        needs.add(kind.name(), mail::asked_by_others(context, kind, MOST_OF_A_KIND)?, |it| {
            (it.id, [it.body, String::new()], Some((it.from, it.created_at)))
        });
    }
    needs.add("handoff", mail::deliveries_by_name(context, MOST_OF_A_KIND)?, |it| {
        let summary = it.checkpoint.map(|it| it.summary).unwrap_or_default();
        (it.id, [it.message, summary], Some((it.from, it.created_at)))
    });
    needs.add(
        "approval",
        governed(context, (Kind::Approval, Pending), governance::approval)?,
        |it| (it.id, [it.title, it.rationale], Some((it.proposed_by, it.created_at))),
    );
    needs.add(
        "decision",
        governed(context, (Kind::Decision, Proposed), governance::decision)?,
        |it| (it.id, [it.title, it.body], Some((it.proposed_by, it.created_at))),
    );
    needs.add("blocker", governed(context, (Kind::Blocker, Open), governance::blocker)?, |it| {
        (it.id, [it.title, it.body], Some((it.opened_by, it.created_at)))
    });
    needs.add("card", board::needing_owner(context, MOST_OF_A_KIND)?, |it| {
        (it.id, [it.title, it.description], Some((it.updated_by, it.updated_at)))
    });
    for (kind, status) in [("task_in_review", Status::InReview), ("blocked_task", Status::Blocked)]
    {
        let shelf = Shelf::Status(status);
        let newest = tasks::newest_on(context, shelf, MOST_OF_A_KIND)?;
        needs.add(kind, (shelf.count(context.view)?, newest), |it| {
            let reason = it.blocked_reason.or(it.status_reason).unwrap_or_default();
            (it.id, [it.contract.title, reason], it.closed_by.zip(it.closed_at))
        });
    }
    needs.add("conflict", conflicts::open(context, MOST_OF_A_KIND)?, |it| {
        (it.id, [it.summary, String::new()], None)
    });
    Ok(needs)
}
