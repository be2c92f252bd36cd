//! What decisions and blockers share: a list by status, and a timeline.

use malote_api::governance::{GovernedEvent, GovernedStatus, GovernedTimeline};
use malote_base::Timestamp;

use super::prelude::*;

pub(super) struct GovernedList {
    pub kind: RecordKind,
    pub statuses: &'static [GovernedStatus],
    pub icon: Icon,
}

/// What a list shows of one record.
pub(super) struct GovernedRow<'a> {
    pub id: RecordId,
    pub title: &'a str,
    pub body: &'a str,
    pub status: GovernedStatus,
    /// Who raised it.
    pub author: Markup,
    pub updated_at: Timestamp,
    pub actions: Markup,
}

impl GovernedList {
    fn row(&self, p: &Page, it: GovernedRow<'_>) -> Markup {
        let sign = html! { span.sign.(tone(it.status.name())) { (self.icon) } };
        let below =
            html! { (it.author) (when(p, it.updated_at)) span.clip.rest { (excerpt(it.body)) } };
        let end = html! { (it.actions) (chip(p, it.status)) };
        row(it.id, sign, link_to(p, self.kind, it.id, it.title), below, end)
    }

    /// If there are no rows, `none` says so, and `advice` says what to do.
    pub fn show<'a>(
        &self,
        p: &Page,
        rows: impl ExactSizeIterator<Item = GovernedRow<'a>>,
        next_cursor: Option<&str>,
        [none, advice]: [&str; 2],
    ) -> Markup {
        let filters = self.statuses.iter().map(|it| (it.name(), p.word(it.name()), 0));
        html! {
            (tabs(p, "status", [("", p.t("All", "Tudo"), 0)].into_iter().chain(filters)))
            @if rows.len() == 0 { (empty(self.icon, none, html! { p { (advice) } })) }
            @else { ul.rows { @for it in rows { (self.row(p, it)) } } }
            (pager(p, next_cursor))
        }
    }
}

fn change(p: &Page, it: &GovernedEvent) -> Markup {
    let head =
        html! { (chip(p, it.to_status)) (who_on(&it.actor, &it.device)) (when(p, it.created_at)) };
    let body = html! {
        @if let Some(note) = it.note.non_empty() { (plain(note)) }
        @if let Some(other) = it.related_decision_id {
            @let words = p.t("The other decision", "A outra decisão");
            p { (link_to(p, RecordKind::Decision, other, words)) }
        }
    };
    event(it.id, head, body)
}

pub(super) fn timeline(p: &Page, timeline: &GovernedTimeline) -> Markup {
    Section::new(p.t("Timeline", "Linha do tempo"))
        .events(timeline.events.iter().map(|it| change(p, it)))
}
