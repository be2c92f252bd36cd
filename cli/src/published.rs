//! Malote's part of a file that people also write in. Nothing of theirs is lost, even inside that
//! part.

use data_encoding::HEXLOWER;
use malote_agents::editing::FileText;
use malote_api::{Code, OpError};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::outcome::Result;

const BEGIN: &str = "<!-- malote:generated ";
const END: &str = "<!-- malote:end-generated -->";

/// It outlasts a formatter's changes of spacing.
fn checksum(text: &str) -> String {
    HEXLOWER.encode(&Sha256::digest(text.split_whitespace().collect::<String>())[..6])
}

/// A Markdown file, with `content` in its marked part. A part that was edited by hand is kept below
/// it.
pub fn markdown(name: &str, old: Option<&str>, content: &str) -> Result<String> {
    let mut text = FileText::new(old.unwrap_or_default());
    let mut block = format!(
        "{BEGIN}{}; write above or below this part -->\n{content}{END}\n",
        checksum(content)
    );
    let at = |marker| {
        text.body
            .match_indices(marker)
            .map(|(at, _)| at)
            .filter(|&at| text.line_start(at) == at)
            .collect::<Vec<_>>()
    };
    let place = match (&at(BEGIN)[..], &at(END)[..]) {
        (&[begin], &[end]) if begin < end => {
            let opening = &text.body[begin..text.line_end(begin)];
            let inside = &text.body[text.line_end(begin)..end];
            let is_untouched = opening.contains(&checksum(inside));
            if is_untouched && checksum(inside) == checksum(content) {
                return Ok(text.content());
            }
            let kept = (!is_untouched).then(|| {
                format!(
                    "\n<!-- An earlier generated part, with edits made by hand: -->\n{}",
                    inside.replace("\r\n", "\n")
                )
            });
            block.extend(kept);
            begin..if text.body[end + END.len()..text.line_end(end)].trim().is_empty() {
                text.line_end(end)
            } else {
                end + END.len()
            }
        }
        // Readers find it first, unless front matter has to be.
        ([], []) if text.body.is_empty() || text.body.starts_with("---") => {
            text.append_paragraph(&block);
            return Ok(text.content());
        }
        ([], []) => {
            block.push('\n');
            0..0
        }
        _ => {
            let message = format!("{name} has `{BEGIN}…` and `{END}` lines that do not pair up");
            return Err(OpError::new(
                Code::FileUnusable,
                message,
                "Settle that, as after a merge; no file was changed.",
            ));
        }
    };
    text.body.replace_range(place, &block.replace('\n', text.newline));
    Ok(text.content())
}

/// A JSON object, with `fields` set and `defaults` where it lacks them. A value that Malote did not
/// write moves to `earlier`.
pub fn object(
    name: &str,
    old: Option<&str>,
    defaults: Map<String, Value>,
    fields: Map<String, Value>,
) -> Result<String> {
    let text = FileText::new(old.unwrap_or_default());
    let parsed =
        if text.body.trim().is_empty() { Ok(Map::new()) } else { serde_json::from_str(&text.body) };
    let before: Map<String, Value> = parsed.map_err(|error| {
        OpError::new(
            Code::FileUnusable,
            format!("{name} is not a JSON object: {error}"),
            "Correct it; no file was changed.",
        )
    })?;
    let mut object = before.clone();
    let mut written = Map::new();
    let mut earlier = before
        .get("earlier")
        .map_or(Vec::new(), |it| it.as_array().cloned().unwrap_or(vec![it.clone()]));
    object.extend(defaults.into_iter().filter(|(key, _)| !before.contains_key(key)));
    for (key, value) in fields {
        let sum = |value: &Value| json!(checksum(&value.to_string()));
        let is_theirs = |held: &&Value| {
            !held.is_null()
                && **held != value
                && before.get("generated").and_then(|it| it.get(&key)) != Some(&sum(held))
        };
        earlier.extend(before.get(&key).filter(is_theirs).map(|held| json!({ &key: held })));
        written.insert(key.clone(), sum(&value));
        object.insert(key, value);
    }
    earlier.extend(
        before
            .get("generated")
            .filter(|it| !it.is_object())
            .map(|held| json!({ "generated": held })),
    );
    object.extend((!earlier.is_empty()).then(|| ("earlier".into(), earlier.into())));
    object.insert("generated".into(), written.into());
    Ok(match old {
        Some(old) if object == before => old.to_owned(),
        _ => format!("{:#}\n", Value::Object(object)).replace('\n', text.newline),
    })
}
