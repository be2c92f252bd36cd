//! Small signs: who, when, and in what state.

use malote_base::ago_in;
use maud::{Markup, html};
use serde_json::Value;

use super::{
    super::{json::Json, page::Page},
    Icon,
};

/// The classes of colour that the style sheet has.
const HUES: u8 = 8;

/// One name always has the same colour.
pub(crate) fn avatar(name: &str) -> Markup {
    let initial: String = name.chars().take(1).flat_map(char::to_uppercase).collect();
    html! { span.avatar data-hue=(hue(name)) data-initial=(initial) aria-hidden="true" {} }
}

pub(crate) fn hue(name: &str) -> u8 {
    blake3::hash(name.as_bytes()).as_bytes()[0] % HUES
}

pub(crate) fn who(agent: &str, device: Option<&str>) -> Markup {
    html! {
        span.who {
            (avatar(agent)) bdi.clip { (agent) }
            @if let Some(device) = device { bdi.clip.device { (device) } }
        }
    }
}

/// How long ago a field's time was. A script adds the local time.
pub(crate) fn when(p: &Page, record: &Value, field: &str) -> Markup {
    html! {
        @if let Some(time) = record.time(field) {
            time datetime=(time) { (ago_in(p.language, time, p.now)) }
        }
    }
}

/// The colour of a status, a kind or a priority.
pub(crate) fn tone(word: &str) -> &'static str {
    match word {
        "done" | "accepted" | "approved" | "resolved" | "confirmed" | "success" | "current"
        | "active" | "working" | "passed" | "connected" | "added" | "pass" | "completed"
        | "available" => "good",
        "in_progress" | "proposed" | "pending" | "mitigated" | "provisional" | "needs_review"
        | "high" | "waiting" | "stale" | "warning" | "accepted_risk" | "relayed" | "approval"
        | "modified" | "forced" | "silent" | "interrupted" | "contested" | "late" | "paused" => {
            "warn"
        }
        "blocked" | "open" | "revoked" | "rejected" | "urgent" | "failed" | "failure"
        | "denied" | "error" | "outdated" | "cut_off" | "critical" | "missing" | "bug"
        | "blocker" | "blocked_task" | "conflict" | "deleted" | "disabled" | "fail" => "bad",
        "in_review" | "question" | "review" | "handoff" | "task_in_review" | "ready"
        | "decision" | "card" => "info",
        _ => "",
    }
}

pub(crate) fn chip(p: &Page, word: &str) -> Markup {
    let word = word.to_lowercase();
    html! { @if !word.is_empty() { span.chip.(tone(&word)) { (p.word(&word)) } } }
}

pub(crate) fn count(number: u64) -> Markup {
    html! { span.count { (number) } }
}

pub(crate) fn status_icon(p: &Page, status: &str) -> Markup {
    let icon = match status {
        "in_progress" => Icon::InProgress,
        "in_review" => Icon::InReview,
        "blocked" => Icon::Blocked,
        "done" => Icon::Done,
        "cancelled" => Icon::Cancelled,
        _ => Icon::Todo,
    };
    html! { span.sign.(tone(status)) role="img" aria-label=(p.word(status)) title=(p.word(status)) { (icon) } }
}

/// As the CLI shows it, and takes it.
pub(crate) fn short_id(id: &str) -> Markup {
    html! { span.id { (format!("{id:.8}")) } }
}

/// A line of the log. An id is set apart, or left out where the line has its record's title.
pub(crate) fn summary(text: &str) -> Markup {
    let is_id = |word: &str| word.len() == 8 && word.bytes().all(|it| it.is_ascii_hexdigit());
    let (said, quoted) = text.split_at(text.find('"').unwrap_or(text.len()));
    html! {
        @for word in said.split_inclusive(' ') {
            @if !is_id(word.trim_end()) { (word) } @else if quoted.is_empty() { span.id { (word) } }
        }
        (quoted)
    }
}

/// How many of a list's items have a mark.
pub(crate) fn progress(items: &[Value], mark: &str) -> Markup {
    let done = items.iter().filter(|item| item.is(mark)).count();
    html! {
        @if !items.is_empty() {
            span.tally.good[done == items.len()] { (Icon::Check) (done) "/" (items.len()) }
        }
    }
}

pub(crate) fn bytes(size: u64) -> String {
    match size {
        ..1000 => format!("{size} B"),
        1000..1_000_000 => format!("{:.1} KB", size as f64 / 1e3),
        1_000_000..1_000_000_000 => format!("{:.1} MB", size as f64 / 1e6),
        _ => format!("{:.1} GB", size as f64 / 1e9),
    }
}

/// For a kind of record.
pub(crate) fn icon_of(kind: &str) -> Icon {
    match kind {
        "project" => Icon::Projects,
        "task" => Icon::Task,
        "task_in_review" => Icon::InReview,
        "blocked_task" => Icon::Blocked,
        "cut_off" => Icon::Cut,
        "message" | "question" | "review" => Icon::Said,
        "handoff" => Icon::Arrow,
        "charter" | "approval" => Icon::Charter,
        "decision" => Icon::Decision,
        "blocker" => Icon::Blocker,
        "board_card" | "card" => Icon::Board,
        "backlog_item" => Icon::Backlog,
        "conflict" => Icon::Conflict,
        "checkpoint" | "draft" => Icon::Timeline,
        "evidence" => Icon::Terminal,
        "line" => Icon::Branch,
        "attachment" => Icon::Clip,
        "memory" | "lesson" | "solution" => Icon::Memory,
        "stale" | "error" => Icon::Warning,
        _ => Icon::Document,
    }
}
