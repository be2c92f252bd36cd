//! Shrinking a result that is too large for an MCP client, without hiding that it was.

use serde::Serialize;
use serde_json::Value;

/// Clients cut a longer result in the middle, or replace it by a preview.
pub const MCP_RESULT_BYTES: usize = 35_000;
/// Texts are cut to this before any list is.
const SHORTEST_TEXT: usize = 200;

/// The bytes that a text takes inside a JSON string, which is how clients measure it.
pub fn weight(text: &str) -> usize {
    let escaped = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..0x20 => 6,
        _ => 1,
    };
    text.bytes().map(escaped).sum()
}

pub fn weight_of(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| weight(&json))
}

/// The longest start of `text` that weighs at most `room`.
pub fn head(text: &str, room: usize) -> &str {
    let mut used = 0;
    let over = text.char_indices().find(|&(at, letter)| {
        used += weight(&text[at..at + letter.len_utf8()]);
        used > room
    });
    &text[..over.map_or(text.len(), |(at, _)| at)]
}

/// The start of a text, marked if it is not the whole.
pub fn clip(text: &str, room: usize) -> String {
    let start = head(text, room);
    if start.len() < text.len() { format!("{start}…") } else { text.to_owned() }
}

/// About the last `bytes` of a text, marked if they are not the whole.
pub fn tail(text: &str, bytes: usize) -> String {
    match text.ceil_char_boundary(text.len().saturating_sub(bytes)) {
        0 => text.to_owned(),
        start => format!("…{}", &text[start..]),
    }
}

/// Cuts the longest texts, then the longest lists, until the value weighs at most `room`.
pub fn shrink(value: &Value, room: usize) -> Value {
    let mut letters = room;
    let mut items = 1000;
    loop {
        let mut smaller = cut(value, letters, items);
        // A brief has fitted its own text to a budget.
        if let Some(brief) = value.get("markdown").filter(|brief| weight_of(brief) <= room / 2) {
            smaller["markdown"] = brief.clone();
        }
        if items == 0 || weight_of(&smaller) <= room {
            return smaller;
        }
        if letters > SHORTEST_TEXT { letters = letters * 2 / 3 } else { items /= 2 }
    }
}

fn cut(value: &Value, letters: usize, items: usize) -> Value {
    match value {
        Value::String(text) => match text.char_indices().nth(letters) {
            Some((end, _)) => format!("{}… [{} more bytes]", &text[..end], text.len() - end).into(),
            None => value.clone(),
        },
        Value::Array(list) => {
            list.iter().take(items).map(|item| cut(item, letters, items)).collect()
        }
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), cut(field, letters, items))).collect()
        }
        _ => value.clone(),
    }
}
