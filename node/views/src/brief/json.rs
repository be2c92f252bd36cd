//! The brief as data, in the shape that Axon Works gives it.

use std::collections::BTreeMap;

use malote_api::{
    Result,
    brief::{Attention, JsonBrief},
    checkpoints::Checkpoint,
    mail::MessageKind,
    page,
};
use malote_base::fit;
use malote_records::{Context, drafts, mail::Newest};
use serde::Serialize;
use serde_json::json;

use super::gather::BriefState;

fn attention(state: &BriefState, latest: Option<&Checkpoint>) -> Vec<Attention> {
    let item = |kind, text: &str, source_id| Attention { kind, text: text.to_owned(), source_id };
    let blockers = latest
        .into_iter()
        .flat_map(|latest| latest.blockers.iter().map(|text| item("blocker", text, latest.id)));
    let handoffs = state.deliveries.open.iter().rev().map(|delivery| {
        let next = delivery
            .checkpoint
            .as_ref()
            .filter(|_| delivery.message.is_empty())
            .map(|checkpoint| &checkpoint.next_step);
        item("handoff", next.unwrap_or(&delivery.message), delivery.id)
    });
    let handed = state
        .inbox
        .open
        .iter()
        .map(|unread| &unread.message)
        .filter(|message| message.kind == MessageKind::Handoff);
    let mut messages: Vec<_> = state.unresolved.open.iter().chain(handed).rev().collect();
    messages.sort_by_key(|message| message.created_at);
    let messages =
        messages.into_iter().map(|message| item(message.kind.name(), &message.body, message.id));
    let blocked =
        state.blocked.items.iter().rev().map(|task| {
            item("blocker", task.blocked_reason.as_deref().unwrap_or_default(), task.id)
        });
    let conflicts = state
        .conflicts
        .items
        .iter()
        .map(|conflict| item("conflict", &conflict.summary, conflict.id));
    let lost = state.lost_leases.iter().map(|(task, notice)| item("lease_lost", notice, *task));
    let open = state
        .governing
        .blockers
        .items
        .iter()
        .rev()
        .map(|blocker| item("blocker", &blocker.title, blocker.id));
    blockers
        .chain(handoffs)
        .chain(messages)
        .chain(blocked)
        .chain(open)
        .chain(conflicts)
        .chain(lost)
        .collect()
}

/// How many more would need attention, had its sources been read whole.
fn unread_attention(state: &BriefState) -> u64 {
    let sources = [
        (state.deliveries.open_total, state.deliveries.open.len()),
        (state.unresolved.open_total, state.unresolved.open.len()),
        (state.blocked.total, state.blocked.items.len()),
        (state.governing.blockers.total, state.governing.blockers.items.len()),
        (state.conflicts.total, state.conflicts.items.len()),
    ];
    sources.into_iter().map(|(total, read)| total.saturating_sub(read as u64)).sum()
}

/// Holds each list to one weight, and counts what it loses.
struct Cutter {
    most: usize,
    omitted: BTreeMap<&'static str, u64>,
}

/// The most that a list may weigh, if the longest are cut until all fit in `room`.
fn fair_share(mut weights: Vec<usize>, mut room: usize) -> usize {
    weights.sort();
    for (sharers, weight) in (1..=weights.len()).rev().zip(weights) {
        if weight > room / sharers {
            return room / sharers;
        }
        room -= weight;
    }
    usize::MAX
}

impl Cutter {
    fn list<T: Serialize>(
        &mut self,
        name: &'static str,
        total: u64,
        items: Vec<T>,
    ) -> Result<Vec<T>> {
        let total = total.max(items.len() as u64);
        let (items, _) = page::fill(items.into_iter().map(Ok), usize::MAX, self.most)?;
        self.omitted
            .extend(Some((name, total - items.len() as u64)).filter(|&(_, lacks)| lacks > 0));
        Ok(items)
    }

    /// The unread first, each part oldest first.
    fn mail<T: Serialize>(
        &mut self,
        name: &'static str,
        Newest { open_total, open, closed }: Newest<T>,
    ) -> Result<Vec<T>> {
        let unread = open.len();
        let total = open_total + closed.len() as u64;
        let mut items = self.list(name, total, open.into_iter().chain(closed).collect())?;
        let unread = unread.min(items.len());
        items[..unread].reverse();
        items[unread..].reverse();
        Ok(items)
    }
}

pub(super) fn brief(
    context: &Context<'_>,
    state: BriefState,
    markdown: String,
) -> Result<JsonBrief> {
    let of_task = state.effective().filter(|_| state.focus.is_some()).cloned();
    let latest = state.checkpoint_in_focus().cloned();
    let work_draft = drafts::own(context, state.focus.as_ref().map(|task| task.id))?;
    let attention = attention(&state, latest.as_ref());
    let attention_total = attention.len() as u64 + unread_attention(&state);
    let evidence_total = state.evidence.len() as u64 + state.older_evidence;
    let fixed = fit::weight_of(&(
        &markdown,
        &state.project,
        &state.focus,
        &of_task,
        &latest,
        &state.latest_of_project,
        &work_draft,
        &state.governing.charter,
    ));
    let contested: Vec<_> =
        state.checkpoints.items.into_iter().filter(|checkpoint| checkpoint.contested).collect();
    let governing = state.governing;
    let cards = governing.cards.items.iter().map(|it| json!({ "id": it.id, "column": it.column, "title": it.title, "priority": it.priority, "needsOwner": it.needs_owner, "version": it.version }));
    let backlog = governing.backlog.items.iter().map(|it| json!({ "id": it.id, "stage": it.stage, "title": it.title, "priority": it.priority, "version": it.version }));
    let cards: Vec<_> = cards.collect();
    let backlog: Vec<_> = backlog.collect();
    macro_rules! weights {
        ($($list:expr),*) => { vec![$(fit::weight_of(&$list)),*] };
    }
    let weights = weights![
        state.overlaps,
        contested,
        state.conflicts.items,
        state.featured,
        state.other_lines.items,
        state.evidence,
        governing.approvals.items,
        governing.in_review.items,
        state.related.errors,
        state.related.memories,
        governing.lessons.items,
        cards,
        backlog,
        governing.blockers.items,
        governing.decisions.items,
        state.drafts.items,
        state.held.items,
        attention,
        (&state.deliveries.open, &state.deliveries.closed),
        (&state.inbox.open, &state.inbox.closed),
        state.ready.items
    ];
    // Long single records are cut at the door, and must not take all the room.
    let room = context.room().saturating_sub(fixed).max(context.room() / 4);
    let mut cut = Cutter { most: fair_share(weights, room), omitted: BTreeMap::new() };
    Ok(JsonBrief {
        overlaps: cut.list("overlaps", 0, state.overlaps)?,
        contested_checkpoints: cut.list("contestedCheckpoints", 0, contested)?,
        conflicts: cut.list("conflicts", state.conflicts.total, state.conflicts.items)?,
        lines: cut.list("lines", 0, state.featured)?,
        other_lines: cut.list("otherLines", state.other_lines.total, state.other_lines.items)?,
        evidence: cut.list("evidence", evidence_total, state.evidence)?,
        pending_approvals: cut.list(
            "pendingApprovals",
            governing.approvals.total,
            governing.approvals.items,
        )?,
        tasks_in_review: cut.list(
            "tasksInReview",
            governing.in_review.total,
            governing.in_review.items,
        )?,
        known_errors: cut.list("knownErrors", 0, state.related.errors)?,
        memories: cut.list("memories", 0, state.related.memories)?,
        lessons: cut.list("lessons", governing.lessons.total, governing.lessons.items)?,
        board_cards: cut.list("boardCards", governing.cards.total, cards)?,
        backlog_items: cut.list("backlogItems", governing.backlog.total, backlog)?,
        blockers: cut.list("blockers", governing.blockers.total, governing.blockers.items)?,
        decisions: cut.list("decisions", governing.decisions.total, governing.decisions.items)?,
        work_drafts: cut.list("workDrafts", state.drafts.total, state.drafts.items)?,
        claimed_tasks: cut.list("claimedTasks", state.held.total, state.held.items)?,
        attention: cut.list("attention", attention_total, attention)?,
        deliveries: cut.mail("deliveries", state.deliveries)?,
        inbox: cut.mail("inbox", state.inbox)?,
        available_tasks: cut.list("availableTasks", state.ready.total, state.ready.items)?,
        omitted: cut.omitted,
        generated_at: context.now,
        revision: state.project.revision,
        project: state.project,
        focus_task: state.focus,
        latest_task_checkpoint: of_task,
        latest_project_checkpoint: state.latest_of_project,
        latest_checkpoint: latest,
        work_draft,
        workflow: json!({ "feature": state.workflow.feature, "current": state.workflow.current, "completed": state.workflow.completed, "forced": state.workflow.forced }),
        charter: governing.charter,
        markdown,
    })
}
