//! Small signs: who, when, and in what state.

use std::fmt::Display;

use malote_api::{kinds::RecordKind, tasks::TaskStatus};
use malote_base::{Timestamp, ago_in};
use maud::{Markup, html};
use serde::Serialize;

use super::Icon;
use crate::{page::Page, text::spelling};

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

pub(crate) fn who(agent: &str) -> Markup {
    who_on(agent, "")
}

pub(crate) fn who_on(agent: &str, device: &str) -> Markup {
    html! {
        span.who {
            (avatar(agent)) bdi.clip { (agent) }
            @if !device.is_empty() { bdi.clip.device { (device) } }
        }
    }
}

/// How long ago it was, if it was. A script adds the local time.
pub(crate) fn when(p: &Page, time: impl Into<Option<Timestamp>>) -> Markup {
    let time: Option<Timestamp> = time.into();
    html! {
        @if let Some(time) = time {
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

/// A status, a kind or a role, in its colour.
pub(crate) fn chip(p: &Page, word: impl Serialize) -> Markup {
    let word = spelling(word).to_lowercase();
    html! { @if !word.is_empty() { span.chip.(tone(&word)) { (p.word(&word)) } } }
}

pub(crate) fn count(number: u64) -> Markup {
    html! { span.count { (number) } }
}

/// The sign of a task's status. Anything else gets that of a task to do.
pub(crate) fn status_icon(p: &Page, status: &str) -> Markup {
    let icons = [
        (TaskStatus::InProgress, Icon::InProgress),
        (TaskStatus::InReview, Icon::InReview),
        (TaskStatus::Blocked, Icon::Blocked),
        (TaskStatus::Done, Icon::Done),
        (TaskStatus::Cancelled, Icon::Cancelled),
    ];
    let icon = icons.iter().find(|(of, _)| of.name() == status).map_or(Icon::Todo, |it| it.1);
    let words = p.word(status);
    html! { span.sign.(tone(status)) role="img" aria-label=(words) title=(words) { (icon) } }
}

/// As the CLI shows it, and takes it.
pub(crate) fn short_id(id: impl Display) -> Markup {
    html! { span.id { (format!("{id:.8}")) } }
}

/// A line of the log. An id is set apart, or left out where the line has its record's title.
pub(crate) fn summary(text: &str) -> Markup {
    let is_id = |word: &str| word.len() == 8 && word.bytes().all(|it| it.is_ascii_hexdigit());
    let (said, quoted) = text.split_at(text.find('"').unwrap_or(text.len()));
    html! {
        @for word in said.split_inclusive(' ') {
            @if !is_id(word.trim_end()) { (word) }
            @else if quoted.is_empty() { span.id { (word) } }
        }
        (quoted)
    }
}

/// How many of a list's items are ticked.
pub(crate) fn progress(ticks: impl ExactSizeIterator<Item = bool>) -> Markup {
    let total = ticks.len();
    let done = ticks.filter(|&is_ticked| is_ticked).count();
    html! { @if total > 0 { span.tally.good[done == total] { (Icon::Check) (done) "/" (total) } } }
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
pub(crate) fn icon_of(kind: RecordKind) -> Icon {
    match kind {
        RecordKind::Project => Icon::Projects,
        RecordKind::Task => Icon::Task,
        RecordKind::Message => Icon::Said,
        RecordKind::Handoff => Icon::Arrow,
        RecordKind::Charter | RecordKind::Approval => Icon::Charter,
        RecordKind::Decision => Icon::Decision,
        RecordKind::Blocker => Icon::Blocker,
        RecordKind::BoardCard => Icon::Board,
        RecordKind::BacklogItem => Icon::Backlog,
        RecordKind::Conflict => Icon::Conflict,
        RecordKind::Checkpoint | RecordKind::Draft => Icon::Timeline,
        RecordKind::Evidence => Icon::Terminal,
        RecordKind::Line => Icon::Branch,
        RecordKind::Attachment => Icon::Clip,
        RecordKind::Memory | RecordKind::Lesson | RecordKind::Solution => Icon::Memory,
        RecordKind::Error => Icon::Warning,
        RecordKind::Content | RecordKind::Session => Icon::Document,
    }
}
