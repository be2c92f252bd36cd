//! Text for a person.
//!
//! Every function here that takes stored text removes a terminal's escape codes from it. If a
//! command forgets to use one, `output` still lets no code through but those of these styles.

use std::{fmt::Display, path::Path};

use anstyle::{AnsiColor, Style};
use comfy_table::{ContentArrangement, Table, presets};
use malote_api::{
    backlog::BacklogItem,
    board::Card,
    governance::{approvals::Approval, blockers::Blocker, decisions::Decision},
    graph::StaleCause,
    library::LibraryItem,
    tasks::Task,
};
use malote_base::{RecordId, Timestamp};
use serde::Serialize;
use serde_json::Value;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ID: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Besides control characters, those that reorder the text around them.
fn is_unsafe(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn lines(text: &str) -> String {
    text.lines().map(|line| line.replace(is_unsafe, " ")).collect::<Vec<_>>().join("\n")
}

/// The same, with every line break where it was.
pub fn keeping_lines(text: &str) -> String {
    text.replace(|letter| letter != '\n' && is_unsafe(letter), " ")
}

/// Keeps line breaks, tabs and this module's styles, and nothing else that a terminal acts on.
pub fn with_own_styles_only(text: &str) -> String {
    const OWN_CODES: [&str; 7] = ["[0m", "[1m", "[2m", "[31m", "[32m", "[33m", "[36m"];
    let keep = |(at, letter): (usize, char)| match letter {
        '\n' | '\t' => letter,
        '\x1b' if OWN_CODES.iter().any(|code| text[at + 1..].starts_with(code)) => letter,
        _ if is_unsafe(letter) => ' ',
        _ => letter,
    };
    text.char_indices().map(keep).collect()
}

/// A text on one line.
pub fn line(text: &str) -> String {
    text.replace(is_unsafe, " ")
}

/// The same, and empty if there is none.
pub fn optional(text: &Option<String>) -> String {
    line(text.as_deref().unwrap_or_default())
}

pub fn path(path: &Path) -> String {
    line(&path.to_string_lossy())
}

/// A value of any shape on one line, such as a setting or one side of a conflict.
pub fn any_value(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => line(text),
        other => line(&other.to_string()),
    }
}

/// A kind, a role or a status, as the API spells it.
pub fn word(choice: impl Serialize) -> String {
    any_value(&serde_json::to_value(choice).unwrap_or_default())
}

/// A text on lines of its own, indented.
pub fn paragraph(text: &str) -> String {
    lines(text).lines().map(|line| format!("  {line}\n")).collect()
}

/// The same, and empty if there is none.
pub fn optional_paragraph(text: &Option<String>) -> String {
    paragraph(text.as_deref().unwrap_or_default())
}

pub fn id(id: impl Display) -> String {
    paint(ID, line(&format!("{id:.8}")))
}

pub fn ago(time: impl Into<Option<Timestamp>>) -> String {
    time.into().map_or_else(|| "never".into(), |time| malote_base::ago(time, Timestamp::now()))
}

pub fn joined(list: impl IntoIterator<Item: Display>) -> String {
    list.into_iter().map(|item| line(&item.to_string())).collect::<Vec<_>>().join(", ")
}

/// Joins the parts that are not empty. They must have been made safe already.
pub fn facts(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

pub fn yes_or_no(holds: bool) -> String {
    if holds { "yes" } else { "no" }.to_owned()
}

pub fn count(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// Such as "codex on vps".
pub fn who(agent: &str, device: &str) -> String {
    format!("{} on {}", line(agent), line(device))
}

pub fn table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header.map(|name| paint(DIM, name))).add_rows(rows);
    table.column_iter_mut().for_each(|column| {
        column.set_padding((0, 2));
    });
    table.trim_fmt() + "\n"
}

/// What a list leaves out of its total.
pub fn rest_of<T>(total: u64, listed: &[T], advice: &str) -> String {
    match total.saturating_sub(listed.len() as u64) {
        0 => String::new(),
        more => paint(DIM, format_args!("{more} more; {advice}")),
    }
}

/// How many of a total a list lacks, after a separator; empty if it is whole.
pub fn and_more<T>(total: usize, listed: &[T], separator: &str) -> String {
    match total.saturating_sub(listed.len()) {
        0 => String::new(),
        more => format!("{separator}and {more} more"),
    }
}

/// A record that is known by its id and its title.
pub trait Titled {
    fn id_and_title(&self) -> (RecordId, &str);

    fn label(&self) -> String {
        let (record, title) = self.id_and_title();
        format!("{} {}", id(record), line(title))
    }

    /// As the first line of all that is shown of it.
    fn heading(&self) -> String {
        let (record, title) = self.id_and_title();
        format!("{} {}", id(record), paint(BOLD, line(title)))
    }
}

macro_rules! titled {
    ($($record:ty),*) => {
        $(impl Titled for $record {
            fn id_and_title(&self) -> (RecordId, &str) {
                (self.id, &self.title)
            }
        })*
    };
}

titled!(Approval, BacklogItem, Blocker, Card, Decision, LibraryItem, StaleCause);

impl Titled for Task {
    fn id_and_title(&self) -> (RecordId, &str) {
        (self.id, &self.contract.title)
    }
}

/// Any record's status, in its colour.
pub fn status(status: impl Serialize) -> String {
    coloured(&word(status))
}

fn coloured(status: &str) -> String {
    let style = match status {
        "done" | "accepted" | "approved" | "resolved" | "ready" => GOOD,
        "in_progress" | "in_review" | "proposed" | "pending" | "mitigated" | "needs_review"
        | "warning" => WARN,
        "blocked" | "open" | "outdated" | "missing" | "critical" => BAD,
        "cancelled" | "revoked" | "superseded" | "rejected" | "withdrawn" | "archived" => DIM,
        _ => Style::new(),
    };
    paint(style, status.replace('_', " "))
}

/// Those that have a body, each under its heading.
pub fn sections<'a>(all: impl IntoIterator<Item = (&'a str, String)>) -> String {
    all.into_iter()
        .filter(|(_, body)| !body.is_empty())
        .map(|(heading, body)| format!("\n{}\n{body}", paint(BOLD, heading)))
        .collect()
}

pub fn or(text: String, if_empty: &str) -> String {
    if text.is_empty() { if_empty.to_owned() } else { text }
}

pub fn table_or<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl ExactSizeIterator<Item = [String; COLUMNS]>,
    if_empty: &str,
) -> String {
    if rows.len() == 0 { if_empty.to_owned() } else { table(header, rows) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_style_reaches_the_terminal() {
        for style in [BOLD, DIM, ID, GOOD, WARN, BAD] {
            let text = paint(style, "one\n\ttwo");
            assert_eq!(with_own_styles_only(&text), text);
        }
    }

    #[test]
    fn stored_text_that_a_command_forgot_to_clean_cannot_drive_the_terminal() {
        let stored = "a\x1b]0;title\x07b\x1b[2J\rc\x1b[8m\u{9b}1A\u{202e}\x1b";
        assert_eq!(with_own_styles_only(stored), "a ]0;title b [2J c [8m 1A  ");
    }
}
