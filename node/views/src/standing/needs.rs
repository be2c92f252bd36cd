//! What waits for the person, in one project.

use malote_api::{
    Result,
    governance::GovernedStatus,
    mail::MessageKind,
    tasks::TaskStatus,
    work::needs::{Need, Needs},
};
use malote_base::fit;
use malote_records::{
    Context, board,
    governance::{self, GovernedKind, GovernedShelf},
    mail,
    tasks::{self, TaskShelf},
};
use malote_store::{RecordId, Timestamp};

use crate::conflicts;

const MOST_OF_A_KIND: usize = 20;
const LONGEST_TEXT: usize = 200;

fn new_need(
    kind: &'static str,
    id: RecordId,
    [title, detail]: [&str; 2],
    raised: Option<(String, Timestamp)>,
) -> Need {
    let (by, at) = raised.unzip();
    let text = match (kind, &by) {
        ("question" | "review" | "handoff", Some(by)) => format!("{by}: {title}"),
        ("blocked_task", _) => format!("{title}: {detail}"),
        _ => title.to_owned(),
    };
    let [text, title, detail] = [&text, title, detail].map(|it| fit::clip(it, LONGEST_TEXT));
    Need { kind: kind.to_owned(), id, text, title, detail, by, at }
}

/// A record's id, its title and detail, and who raised it when.
type NeedParts = (RecordId, [String; 2], Option<(String, Timestamp)>);

fn add_need<T>(
    needs: &mut Needs,
    kind: &'static str,
    (total, newest): (u64, Vec<T>),
    parts: fn(T) -> NeedParts,
) {
    needs.need_counts.extend((total > 0).then(|| (kind.to_owned(), total)));
    for (id, [title, detail], raised) in newest.into_iter().map(parts) {
        needs.needs_you.push(new_need(kind, id, [&title, &detail], raised));
    }
}

fn governed<T>(
    context: &Context<'_>,
    (kind, status): (GovernedKind, GovernedStatus),
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<(u64, Vec<T>)> {
    governance::newest(context, kind, GovernedShelf::Status(status), MOST_OF_A_KIND, show)
}

pub(super) fn needs(context: &Context<'_>) -> Result<Needs> {
    use GovernedStatus::{Open, Pending, Proposed};
    let mut needs = Needs::default();
    for kind in [MessageKind::Question, MessageKind::Review] {
        add_need(
            &mut needs,
            kind.name(),
            mail::asked_by_others(context, kind, MOST_OF_A_KIND)?,
            |it| (it.id, [it.body, String::new()], Some((it.from, it.created_at))),
        );
    }
    add_need(&mut needs, "handoff", mail::deliveries_by_name(context, MOST_OF_A_KIND)?, |it| {
        let summary = it.checkpoint.map(|it| it.summary).unwrap_or_default();
        (it.id, [it.message, summary], Some((it.from, it.created_at)))
    });
    add_need(
        &mut needs,
        "approval",
        governed(context, (GovernedKind::Approval, Pending), governance::approval)?,
        |it| (it.id, [it.title, it.rationale], Some((it.proposed_by, it.created_at))),
    );
    add_need(
        &mut needs,
        "decision",
        governed(context, (GovernedKind::Decision, Proposed), governance::decision)?,
        |it| (it.id, [it.title, it.body], Some((it.proposed_by, it.created_at))),
    );
    add_need(
        &mut needs,
        "blocker",
        governed(context, (GovernedKind::Blocker, Open), governance::blocker)?,
        |it| (it.id, [it.title, it.body], Some((it.opened_by, it.created_at))),
    );
    add_need(&mut needs, "card", board::needing_owner(context, MOST_OF_A_KIND)?, |it| {
        (it.id, [it.title, it.description], Some((it.updated_by, it.updated_at)))
    });
    for (kind, status) in
        [("task_in_review", TaskStatus::InReview), ("blocked_task", TaskStatus::Blocked)]
    {
        let shelf = TaskShelf::Status(status);
        let newest = tasks::newest_on(context, shelf, MOST_OF_A_KIND)?;
        add_need(&mut needs, kind, (shelf.count(context.view)?, newest), |it| {
            let reason = it.blocked_reason.or(it.status_reason).unwrap_or_default();
            (it.id, [it.contract.title, reason], it.closed_by.zip(it.closed_at))
        });
    }
    add_need(&mut needs, "conflict", conflicts::open(context, MOST_OF_A_KIND)?, |it| {
        (it.id, [it.summary, String::new()], None)
    });
    Ok(needs)
}
