//! Text for a person. Whatever was stored goes through `line` or `lines`, so that it cannot
//! carry a terminal's escape codes.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use comfy_table::{ContentArrangement, Table, presets};
use malote_base::Timestamp;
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

/// A JSON text, or any other value, on one line.
pub fn line(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.replace(is_unsafe, " "),
        other => other.to_string().replace(is_unsafe, " "),
    }
}

/// A JSON text on lines of its own, indented.
pub fn paragraph(value: &Value) -> String {
    lines(value.as_str().unwrap_or_default()).lines().map(|line| format!("  {line}\n")).collect()
}

pub fn id(value: &Value) -> String {
    paint(ID, format_args!("{:.8}", line(value)))
}

pub fn ago(time: &Value) -> String {
    serde_json::from_value(time.clone())
        .map_or_else(|_| "never".into(), |time| malote_base::ago(time, Timestamp::now()))
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn joined(list: &Value) -> String {
    items(list).iter().map(line).collect::<Vec<_>>().join(", ")
}

pub fn count(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// Such as "codex on vps".
pub fn who(agent: &Value, device: &Value) -> String {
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

/// What a page leaves out.
pub fn rest_of(page: &Value, advice: &str) -> String {
    match page["total"].as_u64().unwrap_or(0).saturating_sub(items(&page["items"]).len() as u64) {
        0 => String::new(),
        more => paint(DIM, format_args!("{more} more; {advice}")),
    }
}

/// How many of a total a list lacks, after a separator; empty if it is whole.
pub fn and_more(total: &Value, listed: &Value, separator: &str) -> String {
    match total.as_u64().unwrap_or(0).saturating_sub(items(listed).len() as u64) {
        0 => String::new(),
        more => format!("{separator}and {more} more"),
    }
}

/// A record's short id and its title.
pub fn label(record: &Value) -> String {
    format!("{} {}", id(&record["id"]), line(&record["title"]))
}

/// Any record's status, in its colour.
pub fn status(value: &Value) -> String {
    let style = match value.as_str().unwrap_or_default() {
        "done" | "accepted" | "approved" | "resolved" | "ready" => GOOD,
        "in_progress" | "in_review" | "proposed" | "pending" | "mitigated" | "needs_review"
        | "warning" => WARN,
        "blocked" | "open" | "outdated" | "missing" | "critical" => BAD,
        "cancelled" | "revoked" | "superseded" | "rejected" | "withdrawn" | "archived" => DIM,
        _ => Style::new(),
    };
    paint(style, line(value).replace('_', " "))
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
