//! Sections, lists, tables and the like.

use std::fmt::Display;

use malote_base::say;
use maud::{Markup, Render, html};

use super::{super::page::Page, Icon, count, hint};

/// A heading over a list or a text.
pub(crate) struct Section<'a> {
    title: &'a str,
    total: u64,
    aside: Markup,
    when_empty: &'a str,
}

impl<'a> Section<'a> {
    pub fn new(title: &'a str) -> Self {
        Self { title, total: 0, aside: html! {}, when_empty: "" }
    }

    pub fn counting(self, total: u64) -> Self {
        Self { total, ..self }
    }

    /// For a list of which at most `most` are shown. It says so, if that leaves any out.
    pub fn cut_to(self, p: &Page, most: usize, total: u64) -> Self {
        let words = say!(p.language, "{most} of {total} are shown", "Aparecem {most} de {total}");
        let aside = html! { @if total > most as u64 { span.dim { (words) } } (self.aside) };
        Self { total, aside, ..self }
    }

    pub fn beside(self, aside: Markup) -> Self {
        Self { aside, ..self }
    }

    /// What to do if there is nothing. With no such advice, an empty section is left out.
    pub fn or(self, when_empty: &'a str) -> Self {
        Self { when_empty, ..self }
    }

    pub fn around(self, body: Markup) -> Markup {
        html! {
            @if !(body.0.is_empty() && self.when_empty.is_empty()) {
                section data-key=(self.title) {
                    header {
                        h2 { (self.title) }
                        @if self.total > 0 { (count(self.total)) }
                        .actions { (self.aside) }
                    }
                    @if body.0.is_empty() { p.none { (hint(self.when_empty)) } } @else { (body) }
                }
            }
        }
    }

    fn listing(self, class: &str, items: impl IntoIterator<Item = Markup>) -> Markup {
        let items = html! { @for item in items { (item) } };
        self.around(html! { @if !items.0.is_empty() { ul.(class) { (items) } } })
    }

    /// Of what `row` makes.
    pub fn rows(self, rows: impl IntoIterator<Item = Markup>) -> Markup {
        self.listing("rows", rows)
    }

    /// Of what `event` makes.
    pub fn events(self, events: impl IntoIterator<Item = Markup>) -> Markup {
        self.listing("events", events)
    }
}

/// One record in a list: a sign, its title, perhaps a line below, and what stands at its end.
pub(crate) fn row(
    key: impl Display,
    sign: impl Render,
    title: Markup,
    below: Markup,
    end: Markup,
) -> Markup {
    html! {
        li data-key=(key) {
            .lead { (sign) }
            .main { .title { (title) } @if !below.0.is_empty() { .below { (below) } } }
            .end { (end) }
        }
    }
}

/// One thing that happened, on a line of time.
pub(crate) fn event(key: impl Display, head: Markup, body: Markup) -> Markup {
    html! { li data-key=(key) { .head { (head) } (body) } }
}

/// A whole view that has nothing to show, and says what to do next.
pub(crate) fn empty(icon: Icon, title: &str, next: Markup) -> Markup {
    html! { .empty { (icon) h2 { (title) } (next) } }
}

/// A record's page: its heading and its parts, with its facts beside them.
pub(crate) fn record(title: &str, main: Markup, side: Markup) -> Markup {
    html! { .columns { .main { h1 { (title) } (main) } .side { (side) } } }
}

/// Those with no value are left out.
pub(crate) fn facts<'a>(all: impl IntoIterator<Item = (&'a str, Markup)>) -> Markup {
    html! {
        dl.facts {
            @for (name, value) in all {
                @if !value.0.is_empty() { div data-key=(name) { dt { (name) } dd { (value) } } }
            }
        }
    }
}

pub(crate) fn bullets(heading: &str, items: &[String]) -> Markup {
    html! {
        @if !items.is_empty() {
            .labelled { span { (heading) } ul.bullets { @for item in items { li { (item) } } } }
        }
    }
}

pub(crate) fn figure(name: &str, value: impl Render, tone: &str) -> Markup {
    html! { div { dt { (name) } dd.(tone) { (value) } } }
}

/// Each row has a key and its cells. A column with no heading holds actions.
pub(crate) fn table<const N: usize>(
    p: &Page,
    headings: [&str; N],
    rows: impl IntoIterator<Item = (String, [Markup; N])>,
) -> Markup {
    let rows = html! {
        @for (key, cells) in rows {
            tr data-key=(key) {
                @for (cell, heading) in cells.iter().zip(headings) {
                    td { @if heading.is_empty() { .actions { (cell) } } @else { (cell) } }
                }
            }
        }
    };
    html! {
        @if !rows.0.is_empty() {
            .table {
                table {
                    thead { tr {
                        @for heading in headings {
                            th {
                                @if heading.is_empty() {
                                    span.unseen { (p.t("Actions", "Ações")) }
                                } @else { (heading) }
                            }
                        }
                    } }
                    tbody { (rows) }
                }
            }
        }
    }
}

/// Links that set one name of the query. Each has its value, its words, and perhaps a count.
pub(crate) fn tabs<'a>(
    p: &Page,
    name: &str,
    all: impl IntoIterator<Item = (&'a str, &'a str, u64)>,
) -> Markup {
    let chosen = p.param(name).unwrap_or_default();
    html! {
        nav.tabs aria-label=(p.t("Filter", "Filtro")) {
            @for (value, words, total) in all {
                @let current = (value == chosen).then_some("true");
                a href=(p.with(&[(name, value)])) aria-current=[current] {
                    (words) @if total > 0 { (count(total)) }
                }
            }
        }
    }
}

/// `next` is the cursor of the next page, if there is one.
pub(crate) fn pager(p: &Page, next: Option<&str>) -> Markup {
    let is_first = p.param("cursor").is_none();
    html! {
        @if !is_first || next.is_some() {
            .pager {
                @if !is_first {
                    a.button href=(p.with(&[])) { (p.t("First page", "Primeira página")) }
                }
                @if let Some(next) = next {
                    a.button href=(p.with(&[("cursor", next)])) rel="next" {
                        (p.t("Next page", "Próxima página")) (Icon::Arrow)
                    }
                }
            }
        }
    }
}

/// A line to paste into a terminal.
pub(crate) fn command(p: &Page, text: &str) -> Markup {
    let copy = p.t("Copy", "Copiar");
    html! {
        .command data-copyable {
            code data-copied { (text) }
            button.quiet type="button" data-copy aria-label=(copy) title=(copy) { (Icon::Copy) }
        }
    }
}

/// A longer text, exactly as it is.
pub(crate) fn copyable(name: &str, button: &str, text: &str) -> Markup {
    html! {
        .copyable data-copyable {
            button type="button" data-copy { (Icon::Copy) (button) }
            pre data-copied tabindex="0" role="group" aria-label=(name) { (text) }
        }
    }
}

/// A button that opens more, with nothing of its own to send.
pub(crate) fn revealing(p: &Page, label: &str, title: &str, content: Markup) -> Markup {
    html! {
        .opener data-key={ "reveal " (label) } {
            button type="button" data-opens aria-haspopup="dialog" { (label) }
            dialog aria-label=(title) {
                .sheet {
                    h2 { (title) }
                    .content { (content) }
                    footer { button type="button" data-closes { (p.t("Close", "Fechar")) } }
                }
            }
        }
    }
}
