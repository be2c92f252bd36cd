//! What waits for the person, each thing as a line.

use malote_api::{
    Result,
    mail::MailMessage,
    tasks::Task,
    work::needs::{Need, NeedKind, Needs},
};
use malote_base::fit;
use malote_records::Context;
use malote_store::{RecordId, Timestamp};

use crate::standing::{Sample, waiting};

const MOST_OF_A_KIND: usize = 20;
const LONGEST_TEXT: usize = 200;

fn new_need(
    kind: NeedKind,
    id: RecordId,
    [title, detail]: [&str; 2],
    raised: Option<(String, Timestamp)>,
) -> Need {
    let (by, at) = raised.unzip();
    let text = match (kind, &by) {
        (NeedKind::Question | NeedKind::Review | NeedKind::Handoff, Some(by)) => {
            format!("{by}: {title}")
        }
        (NeedKind::BlockedTask, _) => format!("{title}: {detail}"),
        _ => title.to_owned(),
    };
    let [text, title, detail] = [&text, title, detail].map(|it| fit::clip(it, LONGEST_TEXT));
    Need { kind, id, text, title, detail, by, at }
}

/// A record's id, its title and detail, and who raised it when.
type NeedParts = (RecordId, [String; 2], Option<(String, Timestamp)>);

fn add_need<T>(
    needs: &mut Needs,
    kind: NeedKind,
    Sample { total, items }: Sample<T>,
    parts: fn(T) -> NeedParts,
) {
    needs.need_counts.extend((total > 0).then_some((kind, total)));
    for (id, [title, detail], raised) in items.into_iter().map(parts) {
        needs.needs_you.push(new_need(kind, id, [&title, &detail], raised));
    }
}

fn message(it: MailMessage) -> NeedParts {
    (it.id, [it.body, String::new()], Some((it.from, it.created_at)))
}

fn task(it: Task) -> NeedParts {
    let reason = it.status_reason.unwrap_or_default();
    (it.id, [it.contract.title, reason], it.closed_by.zip(it.closed_at))
}

pub(super) fn needs(context: &Context<'_>) -> Result<Needs> {
    let waiting = waiting::for_the_person(context, MOST_OF_A_KIND)?;
    let mut needs = Needs::default();
    add_need(&mut needs, NeedKind::Question, waiting.questions, message);
    add_need(&mut needs, NeedKind::Review, waiting.reviews, message);
    add_need(&mut needs, NeedKind::Handoff, waiting.handoffs, |it| {
        let summary = it.checkpoint.map(|it| it.summary).unwrap_or_default();
        (it.id, [it.message, summary], Some((it.from, it.created_at)))
    });
    add_need(&mut needs, NeedKind::Approval, waiting.approvals, |it| {
        (it.id, [it.title, it.rationale], Some((it.proposed_by, it.created_at)))
    });
    add_need(&mut needs, NeedKind::Decision, waiting.decisions, |it| {
        (it.id, [it.title, it.body], Some((it.proposed_by, it.created_at)))
    });
    add_need(&mut needs, NeedKind::Blocker, waiting.blockers, |it| {
        (it.id, [it.title, it.body], Some((it.opened_by, it.created_at)))
    });
    add_need(&mut needs, NeedKind::Card, waiting.cards, |it| {
        (it.id, [it.title, it.description], Some((it.updated_by, it.updated_at)))
    });
    add_need(&mut needs, NeedKind::TaskInReview, waiting.tasks_in_review, task);
    add_need(&mut needs, NeedKind::BlockedTask, waiting.blocked_tasks, task);
    add_need(&mut needs, NeedKind::Conflict, waiting.conflicts, |it| {
        (it.id, [it.summary, String::new()], None)
    });
    Ok(needs)
}
