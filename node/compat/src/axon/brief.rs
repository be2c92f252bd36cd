//! The brief as data, in the shape that Axon Works gives it.

use std::collections::BTreeMap;

use malote_api::{
    OpError, Result,
    checkpoints::Checkpoint,
    conflicts::Conflict,
    drafts::WorkDraft,
    evidence::Evidence,
    governance::{approvals::Approval, blockers::Blocker, charter::Charter, decisions::Decision},
    library::lessons::Lesson,
    mail::{Delivery, InboxItem},
    memory::{
        JsonObject,
        shapes::{Memory, RecordedError},
    },
    operation::to_json,
    page,
    projects::Project,
    tasks::{Task, overlap::TaskOverlap},
    work::{digest::TrailDigest, left_behind::LeftBehind, lines::Line},
};
use malote_base::fit;
use malote_records::{Context, drafts, mail::Newest};
use malote_store::{RecordId, Timestamp};
use malote_views::{
    brief::gather::BriefState,
    standing::{checkpoints, featured::FeaturedLine, in_hand::WorkInHand},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

// The schema of a brief, with the shape of its JSON spelt out.
#[derive(JsonSchema)]
#[schemars(untagged, rename = "Brief")]
pub enum BriefSchema {
    Json(Box<JsonBrief>),
    Markdown(String),
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JsonBrief {
    project: Project,
    generated_at: Timestamp,
    revision: u64,
    focus_task: Option<Task>,
    claimed_tasks: Vec<Task>,
    available_tasks: Vec<Task>,
    latest_task_checkpoint: Option<Checkpoint>,
    latest_project_checkpoint: Option<Checkpoint>,
    latest_checkpoint: Option<Checkpoint>,
    contested_checkpoints: Vec<Checkpoint>,
    /// The caller's own.
    work_draft: Option<WorkDraft>,
    /// Every agent's.
    work_drafts: Vec<WorkDraft>,
    inbox: Vec<InboxItem>,
    deliveries: Vec<Delivery>,
    attention: Vec<Attention>,
    conflicts: Vec<Conflict>,
    overlaps: Vec<TaskOverlap>,
    /// The latest of each command.
    evidence: Vec<Evidence>,
    /// Those that the brief tells in full, this work tree's first.
    lines: Vec<ToldLine>,
    other_lines: Vec<Line>,
    decisions: Vec<Decision>,
    charter: Option<Charter>,
    blockers: Vec<Blocker>,
    pending_approvals: Vec<Approval>,
    board_cards: Vec<Value>,
    backlog_items: Vec<Value>,
    lessons: Vec<Lesson>,
    /// Those that bear on the work.
    known_errors: Vec<RecordedError>,
    memories: Vec<Memory>,
    tasks_in_review: Vec<Task>,
    /// Its feature, its open stage, the completed ones, and those whose gate was forced.
    workflow: Value,
    /// For each list that was cut, how many it lacks.
    omitted: BTreeMap<&'static str, u64>,
    markdown: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Attention {
    kind: &'static str,
    text: String,
    source_id: RecordId,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ToldLine {
    #[serde(flatten)]
    line: Line,
    left_behind: Vec<LeftBehind>,
    trail: TrailDigest,
}

impl From<FeaturedLine> for ToldLine {
    fn from(FeaturedLine { line, left_behind, trail, .. }: FeaturedLine) -> Self {
        Self { line, left_behind, trail }
    }
}

/// Axon Works knows no subject but the focus, so with none it gives the project's checkpoint.
pub(super) fn checkpoint_in_focus(
    context: &Context<'_>,
    work: &WorkInHand,
) -> Result<Option<Checkpoint>> {
    match work.focus {
        Some(_) => Ok(work.checkpoint.clone()),
        None => checkpoints::of_project(context),
    }
}

fn attention(state: &BriefState, latest: Option<&Checkpoint>) -> Vec<Attention> {
    let item = |kind, text: &str, source_id| Attention { kind, text: text.to_owned(), source_id };
    let blockers = latest
        .into_iter()
        .flat_map(|latest| latest.blockers.iter().map(|text| item("blocker", text, latest.id)));
    let handoffs = state.mail.handoffs().items.into_iter().rev().map(|delivery| {
        let next = delivery
            .checkpoint
            .as_ref()
            .filter(|_| delivery.message.is_empty())
            .map(|checkpoint| &checkpoint.next_step);
        item("handoff", next.unwrap_or(&delivery.message), delivery.id)
    });
    let mut messages = state.mail.asking();
    messages.reverse();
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
    let unresolved = &state.mail.unresolved;
    state.mail.handoffs().left_out()
        + unresolved.open_total.saturating_sub(unresolved.open.len() as u64)
        + state.blocked.left_out()
        + state.blockers.left_out()
        + state.conflicts.left_out()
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

/// The brief's [`BriefAsJson`](malote_views::brief::BriefAsJson).
pub fn as_json(context: &Context<'_>, state: BriefState, markdown: String) -> Result<JsonObject> {
    match to_json(shape(context, state, markdown)?)? {
        Value::Object(fields) => Ok(fields),
        _ => Err(OpError::internal("a brief is no object")),
    }
}

fn shape(context: &Context<'_>, state: BriefState, markdown: String) -> Result<JsonBrief> {
    let of_task = state.work.focus.as_ref().and(state.work.checkpoint.clone());
    let latest = checkpoint_in_focus(context, &state.work)?;
    let work_draft = drafts::own(context, state.work.focus.as_ref().map(|task| task.id))?;
    let attention = attention(&state, latest.as_ref());
    let attention_total = attention.len() as u64 + unread_attention(&state);
    let evidence_total = state.evidence.len() as u64 + state.older_evidence;
    let fixed = fit::weight_of(&(
        &markdown,
        &state.project,
        &state.work.focus,
        &of_task,
        &latest,
        &state.latest_of_project,
        &work_draft,
        &state.charter,
    ));
    let contested: Vec<_> = state
        .work
        .checkpoints
        .items
        .into_iter()
        .filter(|checkpoint| checkpoint.contested)
        .collect();
    let lines: Vec<_> = state.work.featured.into_iter().map(ToldLine::from).collect();
    let cards = state.cards.items.iter().map(|it| {
        json!({
            "id": it.id, "column": it.column, "title": it.title, "priority": it.priority,
            "needsOwner": it.needs_owner, "version": it.version,
        })
    });
    let backlog = state.backlog.items.iter().map(|it| {
        json!({
            "id": it.id, "stage": it.stage, "title": it.title, "priority": it.priority,
            "version": it.version,
        })
    });
    let cards: Vec<_> = cards.collect();
    let backlog: Vec<_> = backlog.collect();
    macro_rules! weights {
        ($($list:expr),*) => { vec![$(fit::weight_of(&$list)),*] };
    }
    let weights = weights![
        state.overlaps,
        contested,
        state.conflicts.items,
        lines,
        state.work.other_lines.items,
        state.evidence,
        state.approvals.items,
        state.in_review.items,
        state.related.errors,
        state.related.memories,
        state.lessons.items,
        cards,
        backlog,
        state.blockers.items,
        state.decisions.items,
        state.drafts.items,
        state.tasks.held.items,
        attention,
        (&state.mail.deliveries.open, &state.mail.deliveries.closed),
        (&state.mail.inbox.open, &state.mail.inbox.closed),
        state.tasks.ready.items
    ];
    // Long single records are cut at the door, and must not take all the room.
    let room = context.room().saturating_sub(fixed).max(context.room() / 4);
    let mut cut = Cutter { most: fair_share(weights, room), omitted: BTreeMap::new() };
    Ok(JsonBrief {
        overlaps: cut.list("overlaps", 0, state.overlaps)?,
        contested_checkpoints: cut.list("contestedCheckpoints", 0, contested)?,
        conflicts: cut.list("conflicts", state.conflicts.total, state.conflicts.items)?,
        lines: cut.list("lines", 0, lines)?,
        other_lines: cut.list(
            "otherLines",
            state.work.other_lines.total,
            state.work.other_lines.items,
        )?,
        evidence: cut.list("evidence", evidence_total, state.evidence)?,
        pending_approvals: cut.list(
            "pendingApprovals",
            state.approvals.total,
            state.approvals.items,
        )?,
        tasks_in_review: cut.list("tasksInReview", state.in_review.total, state.in_review.items)?,
        known_errors: cut.list("knownErrors", 0, state.related.errors)?,
        memories: cut.list("memories", 0, state.related.memories)?,
        lessons: cut.list("lessons", state.lessons.total, state.lessons.items)?,
        board_cards: cut.list("boardCards", state.cards.total, cards)?,
        backlog_items: cut.list("backlogItems", state.backlog.total, backlog)?,
        blockers: cut.list("blockers", state.blockers.total, state.blockers.items)?,
        decisions: cut.list("decisions", state.decisions.total, state.decisions.items)?,
        work_drafts: cut.list("workDrafts", state.drafts.total, state.drafts.items)?,
        claimed_tasks: cut.list("claimedTasks", state.tasks.held.total, state.tasks.held.items)?,
        attention: cut.list("attention", attention_total, attention)?,
        deliveries: cut.mail("deliveries", state.mail.deliveries)?,
        inbox: cut.mail("inbox", state.mail.inbox)?,
        available_tasks: cut.list(
            "availableTasks",
            state.tasks.ready.total,
            state.tasks.ready.items,
        )?,
        omitted: cut.omitted,
        generated_at: context.now,
        revision: state.project.revision,
        project: state.project,
        focus_task: state.work.focus,
        latest_task_checkpoint: of_task,
        latest_project_checkpoint: state.latest_of_project,
        latest_checkpoint: latest,
        work_draft,
        workflow: json!({
            "feature": state.workflow.feature, "current": state.workflow.current,
            "completed": state.workflow.completed, "forced": state.workflow.forced,
        }),
        charter: state.charter,
        markdown,
    })
}
