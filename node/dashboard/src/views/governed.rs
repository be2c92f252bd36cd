//! What decisions and blockers share: a list by status, and a timeline.

use super::prelude::*;

pub(super) struct GovernedList {
    pub kind: &'static str,
    pub statuses: &'static [&'static str],
    pub icon: Icon,
    /// The field that names who raised one.
    pub author: &'static str,
}

impl GovernedList {
    /// `vacant` says what to do if there is none.
    pub async fn list(
        &self,
        p: &Page,
        vacant: [&str; 2],
        actions: impl Fn(&Value) -> Markup,
    ) -> Result<Markup> {
        let all = p
            .get_page("list_records", json!({ "kind": self.kind, "status": p.param("status") }))
            .await?;
        let filters = self.statuses.iter().map(|&status| (status, p.word(status), 0));
        let one = |it: &Value| {
            let id = it.text("id");
            let status = it.text("status");
            let below = html! {
                (who(it.text(self.author), it.some("device"))) (when(p, it, "updatedAt"))
                span.clip.rest { (excerpt(it.text("body"))) }
            };
            let sign = html! { span.sign.(tone(status)) { (self.icon) } };
            row(
                id,
                sign,
                link_to(p, self.kind, id, it.text("title")),
                below,
                html! { (actions(it)) (chip(p, status)) },
            )
        };
        Ok(html! {
            (tabs(p, "status", [("", p.t("All", "Tudo"), 0)].into_iter().chain(filters)))
            @if all.items().is_empty() { (empty(self.icon, vacant[0], html! { p { (vacant[1]) } })) }
            @else { ul.rows { @for it in all.items() { (one(it)) } } }
            (pager(p, &all))
        })
    }
}

pub(super) fn timeline(p: &Page, timeline: &Value) -> Markup {
    Section::new(p.t("Timeline", "Linha do tempo")).events(timeline.list("events").iter().map(|it| {
        let head = html! {
            (chip(p, it.text("toStatus"))) (who(it.text("actor"), it.some("device")))
            (when(p, it, "createdAt"))
        };
        event(it.text("id"), head, html! {
            @if let Some(note) = it.some("note") { (plain(note)) }
            @if let Some(other) = it.some("relatedDecisionId") {
                p { (link_to(p, "decision", other, p.t("The other decision", "A outra decisão"))) }
            }
        })
    }))
}

pub(super) fn words(p: &Page, of: &Value, body: &str) -> Markup {
    html! {
        (Field::line("title", p.word("title")).value(of.text("title")).required())
        (Field::text("body", body, 5).value(of.text("body")).required())
    }
}
