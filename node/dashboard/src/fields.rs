//! From what a form sends to an operation's arguments, by that operation's schema.
//!
//! A form sends each name with a list of texts. Numbers and booleans stay text, which the table reads.

use serde_json::{Map, Value};

use super::json::Json;

/// How the further lines of one item of a list begin.
const CONTINUATION: &str = "  ";

/// The values that an operation's argument, or each item of it, can have.
pub(super) fn choices(page: &super::Page, operation: &str, argument: &str) -> Vec<&'static str> {
    let Ok(operation) = page.visitor.operation(operation) else { return Vec::new() };
    let schema = &operation.own_schema()["properties"][argument];
    schema.get("items").unwrap_or(schema).texts("enum")
}

/// A list as the text of a field, an item a line.
pub(super) fn as_lines<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    let indented = |item: &str| item.replace('\n', &format!("\n{CONTINUATION}"));
    items.into_iter().map(indented).collect::<Vec<_>>().join("\n")
}

fn from_lines(text: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for line in text.lines() {
        match (items.last_mut(), line.strip_prefix(CONTINUATION)) {
            (Some(item), Some(more)) => item.extend(["\n", more]),
            _ if line.trim().is_empty() => {}
            _ => items.push(line.to_owned()),
        }
    }
    items.into_iter().map(|item| item.trim().to_owned()).collect()
}

/// An item that is an object gets its line as the one field that it requires.
fn item(schema: &Value, line: String) -> Value {
    match schema.texts("required").first() {
        Some(&field) => Map::from_iter([(field.into(), line.into())]).into(),
        None => line.into(),
    }
}

/// None leaves the argument out.
fn argument(schema: &Value, is_required: bool, texts: &[&str]) -> Option<Value> {
    let last = texts.last().copied().unwrap_or_default();
    match schema.text("type") {
        "array" => {
            let lines = texts.iter().flat_map(|text| from_lines(text));
            Some(lines.map(|line| item(&schema["items"], line)).collect())
        }
        _ if !last.is_empty() || is_required || schema["minLength"] == 0 => Some(last.into()),
        _ => schema.is("x-null").then_some(Value::Null),
    }
}

pub(super) fn arguments(schema: &Value, sent: &Value) -> Value {
    let names = sent.as_object().into_iter().flat_map(Map::keys);
    let arguments = names.filter_map(|name| {
        let is_required = schema.texts("required").contains(&name.as_str());
        Some((name.clone(), argument(&schema["properties"][name], is_required, &sent.texts(name))?))
    });
    arguments.collect::<Map<_, _>>().into()
}

#[cfg(test)]
mod tests {
    use malote_api::{board::UpdateBoardCard, input};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_list_comes_back_from_its_field_as_it_was() {
        let items = ["One", "Two,\n\n  over three lines", "- three"];
        assert_eq!(from_lines(&as_lines(items)), items);
        assert_eq!(from_lines("\r\n one \r\n\r\ntwo\r\n"), ["one", "two"]);
    }

    #[test]
    fn an_empty_field_clears_what_can_be_cleared_and_else_is_left_out() {
        let schema = input::schema_of::<UpdateBoardCard>();
        let sent = json!({
            "cardId": ["ab"], "expectedVersion": [""], "description": [""], "priority": [""],
            "labels": ["", "bug", "test"], "needsOwner": ["false", "true"], "checklist": ["A\nB"],
        });
        let expected = json!({
            "cardId": "ab", "description": "", "priority": null, "labels": ["bug", "test"],
            "needsOwner": "true", "checklist": [{ "text": "A" }, { "text": "B" }],
        });
        assert_eq!(arguments(&schema, &sent), expected);
    }
}
