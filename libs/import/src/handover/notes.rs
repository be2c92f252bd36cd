//! Where the work stood, from a snapshot or from the newest entry of a log.

use std::ops::Range;

use crate::{
    criteria,
    dates::{self, Order},
    fields::{get, scalar},
    limits,
    markdown::{
        self, Page, labelled, labelled_person,
        outline::{Heading, headings},
    },
    words::{cut, is_one_of, one_line, paragraphs, pattern, plain},
};

/// The plainest first.
const NEXT: [&str; 2] = [
    "next action|next actions|next step|next steps|proximo passo|proximos passos|proxima acao|\
     proximas acoes",
    "next|whats next|open items|remaining|remaining work|todo|to do|follow ups|follow up|pending|\
     pendencias|pendente|pendentes|itens em aberto|a fazer|o que falta|proximas etapas|a seguir",
];
const BLOCKERS: &str = "blockers|blocker|blocked|blocked by|bloqueios|bloqueio|impedimentos";
const NONE: &str = "|none|no|n a|na|nothing|no blockers|none known|none currently|none so far|\
                    nenhum|nenhuma|nada|sem bloqueios|nenhum bloqueio";
const DATE: &str = "date|updated|last updated|last update|data|atualizado|atualizado em|\
                    ultima atualizacao";
const AUTHOR: &str = "author|agent|from|updated by|last agent|autor|autora|agente";
const MOST_BLOCKERS: usize = 30;
const LONGEST_BLOCKER: usize = 1000;

#[derive(Default)]
pub(super) struct Notes {
    pub summary: String,
    pub next_step: String,
    pub blockers: Vec<String>,
    pub date: Option<String>,
    pub author: Option<String>,
    pub line: usize,
}

fn without(text: &str, spans: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut kept = Vec::new();
    let mut at = 0;
    for span in spans {
        kept.push(&text[at..span.start.max(at)]);
        at = at.max(span.end);
    }
    paragraphs(kept.into_iter().chain([&text[at..]]))
}

/// What people wrote, then what tools did, with no comments.
fn prose_first(text: &str) -> String {
    let marker = pattern!(
        r"(?im)^<!--[^>\n]*?(?:\b(end)\b|\b(?:start|begin)\b|malote:generated)[^>\n]*-->$"
    );
    let mut blocks = Vec::new();
    let mut start = None;
    for found in marker.captures_iter(text) {
        let at = found.get_match();
        if found.get(1).is_none() || at.as_str().to_lowercase().contains(":start") {
            start.get_or_insert(at.start());
        } else {
            blocks.extend(start.take().map(|start| start..at.end()));
        }
    }
    let generated = paragraphs(blocks.iter().map(|it| &text[it.clone()]));
    let texts = [without(text, blocks), generated].map(|text| {
        let text =
            without(&text, pattern!(r"(?ms)^<!--.*?-->").find_iter(&text).map(|it| it.range()));
        let is_blank = |it: &&Heading| it.is_template() || is_placeholder(&text[it.body.clone()]);
        without(&text, headings(&text).iter().filter(is_blank).map(Heading::whole))
    });
    paragraphs(texts)
}

fn is_placeholder(text: &str) -> bool {
    let line = pattern!(r"^(?:[-*+ ]|[0-9]+\.|\[ \])*(?:\.\.\.|…|<[^>]*>)?$");
    text.lines().all(|it| line.is_match(it))
}

/// The newest of a log's entries. Dated sections under a snapshot's history do not make a log.
fn newest(all: &[Heading]) -> Option<&Heading> {
    let dated = all.iter().filter(|it| !it.is_template());
    let dated: Vec<_> = dated.filter_map(|it| Some((it, dates::within(&it.title)?))).collect();
    let at_level = |level| dated.iter().filter(move |it| it.0.level == level);
    let level = (1..=6).find(|&level| at_level(level).count() > 1)?;
    let first = at_level(level).next()?.0;
    if all.iter().any(|it| it.start < first.start && it.level < level && it.mentions(NEXT[0])) {
        return None;
    }
    // One date such as 25/01/2026 tells how the others read.
    let fits = |order| {
        let is_day_first = |date: &str| pattern!(r"^(?:1[3-9]|[23][0-9])[-/.]").is_match(date);
        let is_month_first =
            |date: &str| pattern!(r"^[0-9]{1,2}[-/.](?:1[3-9]|[23][0-9])[-/.]").is_match(date);
        at_level(level).any(|it| {
            if order == Order::DayFirst { is_day_first(it.1) } else { is_month_first(it.1) }
        })
    };
    let order =
        [Order::DayFirst, Order::MonthFirst].into_iter().find(|&it| fits(it)).unwrap_or_default();
    let mut entries: Vec<_> =
        at_level(level).map(|it| (dates::in_order(it.1, order), it.0)).collect();
    // Among entries of one day, the last is the newest only in a log that grows downwards.
    if entries.first()?.0 >= entries.last()?.0 {
        entries.reverse();
    }
    entries.into_iter().max_by_key(|it| it.0).map(|it| it.1)
}

/// The text under a heading with these words, or after such a label.
fn section<'a>(text: &'a str, all: &[Heading], names: &str) -> Option<&'a str> {
    // "Next" alone is a section's name; in a longer title it is just a word.
    let is_named = |it: &&Heading| {
        let words = it.words.trim_start_matches(|it: char| it.is_ascii_digit() || it == ' ');
        names
            .split('|')
            .any(|name| it.mentions(name) && (name.contains(' ') || words.split(' ').count() <= 3))
            && dates::within(&it.title).is_none()
            && !it.mentions("next js|resolved|resolvidos")
    };
    let under = all.iter().find(is_named).map(|it| text[it.body.clone()].trim_matches('\n'));
    under.or_else(|| labelled(text, names).filter(|it| !plain(it).is_empty())).or_else(|| {
        let list = pattern!(concat!(
            r"(?m)^[-*_ ]*([^:*_\n]{2,30})[*_]*:?[*_]*\n+",
            r"((?: *(?:[-*+]|[0-9]+\.) .*\n?| +\S.*\n?)+)",
        ));
        let mut lists = list.captures_iter(text).map(|it| it.extract().1);
        lists.find(|[label, _]| is_one_of(&plain(label), names)).map(|[_, items]| items.trim_end())
    })
}

impl Notes {
    pub fn of(page: &Page) -> Self {
        let body = page.body();
        let outline = headings(page.body());
        let entry = newest(&outline);
        let text = prose_first(entry.map_or(body, |it| &body[it.whole()]));
        let all = headings(&text);
        let is_published = markdown::is_published(body);
        let shown =
            |text: &str| if is_published { markdown::unquoted(text) } else { text.to_owned() };

        let title = all.first().filter(|it| it.start == 0 && it.level == 1 && entry.is_none());
        let next_in = |text, all| NEXT.iter().find_map(|names| section(text, all, names));
        // A log may keep one list of what is next, beside its entries.
        let beside = outline.iter().filter(|it| entry.is_some_and(|entry| it.level <= entry.level));
        let beside = || {
            let mut named =
                beside.filter(|it| it.mentions(NEXT[0]) && dates::within(&it.title).is_none());
            named.next().map(|it| body[it.body.clone()].trim())
        };
        let front =
            |names: &str| names.split('|').find_map(|it| scalar(get(page.front.as_ref()?, it)?));
        let last = all.iter().find(|it| is_one_of(&it.words, "last to touch it|ultimo a mexer"));
        let last = last.and_then(|it| text[it.body.clone()].trim().rsplit_once(", "));
        let dated = entry.or(all.first()).map(|it| it.title.as_str());
        let dates = [dated, last.map(|it| it.1), labelled(&text, DATE)];
        let date = dates.into_iter().flatten().find_map(dates::within);
        Self {
            summary: shown(text[title.map_or(0, |it| it.body.start)..].trim()),
            next_step: shown(next_in(&text, &all).or_else(beside).unwrap_or_default())
                .trim()
                .to_owned(),
            blockers: blockers(&shown(section(&text, &all, BLOCKERS).unwrap_or_default())),
            date: date.map(str::to_owned).or_else(|| front(DATE)),
            author: (last.and_then(|it| limits::name(it.0.trim_matches('"'))))
                .or_else(|| labelled_person(&text, AUTHOR))
                .or_else(|| limits::name(&front(AUTHOR)?)),
            line: page.line(page.start + entry.map_or(0, |it| it.start)),
        }
    }

    /// Of a file that is all about what is next.
    pub fn into_next_step(self) -> String {
        if self.next_step.is_empty() { self.summary } else { self.next_step }
    }
}

fn blockers(text: &str) -> Vec<String> {
    let (items, rest) = criteria::listed(text);
    let prose = rest.split("\n\n").filter(|_| items.is_empty());
    let open = items.iter().filter(|it| !it.completed).map(|it| it.description.as_str());
    let real = open.chain(prose).filter(|it| !is_one_of(&plain(it), NONE));
    let unquoted = |it: &str| {
        let inside = it.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        cut(&one_line(inside.unwrap_or(it)), LONGEST_BLOCKER)
    };
    real.take(MOST_BLOCKERS).map(unquoted).collect()
}
