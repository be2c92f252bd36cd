//! From what a form sends to an operation's arguments, by that operation's schema.
//!
//! A form sends each name with a list of texts. Numbers and booleans stay text, which the table
//! reads.

use malote_api::operation::Arguments;
use serde_json::{Map, Value};

use crate::field_name::FieldName;

/// How the further lines of one item of a list begin.
const CONTINUATION: &str = "  ";

/// A form's values, as the arguments of its operation.
#[derive(Clone)]
pub(crate) struct Submission {
    pub arguments: Arguments,
}

impl Submission {
    pub fn of(schema: &Value, sent: &Map<String, Value>) -> Self {
        let required = texts_of(&schema["required"]);
        let arguments = sent.iter().filter_map(|(name, values)| {
            let is_required = required.contains(&name.as_str());
            let value = argument(&schema["properties"][name], is_required, &texts_of(values))?;
            Some((name.clone(), value))
        });
        Self { arguments: arguments.collect() }
    }

    pub fn text(&self, name: FieldName) -> Option<&str> {
        self.arguments.get(&name.to_string())?.as_str()
    }

    /// None if the form has no such list.
    pub fn texts(&self, name: FieldName) -> Option<Vec<&str>> {
        self.arguments.get(&name.to_string()).map(texts_of)
    }

    pub fn items_mut(&mut self, name: FieldName) -> &mut [Value] {
        let list = self.arguments.get_mut(&name.to_string()).and_then(Value::as_array_mut);
        list.map(Vec::as_mut_slice).unwrap_or_default()
    }

    pub fn set(&mut self, name: FieldName, value: impl Into<Value>) {
        self.arguments.insert(name.to_string(), value.into());
    }
}

fn texts_of(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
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
    match texts_of(&schema["required"]).first() {
        Some(&field) => Map::from_iter([(field.into(), line.into())]).into(),
        None => line.into(),
    }
}

/// None leaves the argument out.
fn argument(schema: &Value, is_required: bool, texts: &[&str]) -> Option<Value> {
    let last = texts.last().copied().unwrap_or_default();
    match schema["type"].as_str() {
        Some("array") => {
            let lines = texts.iter().flat_map(|text| from_lines(text));
            Some(lines.map(|line| item(&schema["items"], line)).collect())
        }
        _ if !last.is_empty() || is_required || schema["minLength"] == 0 => Some(last.into()),
        _ => (schema["x-null"] == true).then_some(Value::Null),
    }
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
        let form = Submission::of(&schema, sent.as_object().unwrap());
        assert_eq!(Value::from(form.arguments), expected);
    }
}
