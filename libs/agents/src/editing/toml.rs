//! Splices in TOML. Printing an edited `toml_edit` document would change line endings, regroup
//! dotted keys, and drop the comments above a removed table; so only its spans are used.

use std::ops::Range;

use serde_json::Value;
use toml_edit::{Document, Item, TableLike};

use super::{Fault, text::FileText};

pub struct TomlLayout(Document<String>);

pub fn parse(text: &FileText) -> Result<(Value, TomlLayout), Fault> {
    let document = Document::parse(text.body.clone()).map_err(|error| {
        // The error's own text quotes the line, which may hold a credential.
        let before = error.span().and_then(|span| text.body.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        format!("is not valid TOML: {} on line {line}", error.message().trim())
    })?;
    let value = toml_edit::de::from_document(document.clone())
        .map_err(|error| format!("cannot be read as settings: {}", error.message()))?;
    Ok((value, TomlLayout(document)))
}

impl TomlLayout {
    pub fn span(&self, pointer: &str) -> Option<Range<usize>> {
        self.item(pointer)?.span()
    }

    pub fn insert(
        &self,
        text: &mut FileText,
        parent: &str,
        key: &str,
        value: &Value,
    ) -> Option<()> {
        let item = self.item(parent)?;
        if item.is_table() && value.is_object() {
            text.append_paragraph(&section(&format!("{parent}/{key}"), value)?);
            return Some(());
        }
        let field = format!("{key} = {}", inline(value)?);
        if let Some(table) = item.as_inline_table() {
            let ends =
                table.get_values().into_iter().filter_map(|(_, value)| Some(value.span()?.end));
            match ends.max() {
                Some(end) => text.body.insert_str(end, &format!(", {field}")),
                None => text.body.insert_str(table.span()?.start + 1, &field),
            }
            return Some(());
        }
        let table = item.as_table()?;
        let (last, _) = table.iter().filter(|(_, item)| item.is_value()).last()?;
        let last = field_span(table, last)?;
        // The indent, and the leading keys if they are dotted.
        let prefix = &text.body[text.line_start(last.start)..last.start];
        let line = [prefix, &field, text.newline].concat();
        text.body.insert_str(text.line_end(last.end), &line);
        Some(())
    }

    pub fn remove(&self, text: &mut FileText, pointer: &str) -> Option<()> {
        let (parent, key) = pointer.rsplit_once('/')?;
        let parent = self.item(parent)?;
        let table = parent.as_table_like()?;
        let mut cuts = Vec::new();
        if parent.is_inline_table() {
            cuts.push(with_comma(&text.body, field_span(table, key)?));
        } else {
            collect_lines(text, table, key, &mut cuts)?;
        }
        cuts.sort_by_key(|cut| cut.start);
        for cut in cuts.into_iter().rev() {
            text.body.replace_range(cut, "");
        }
        Some(())
    }

    fn item(&self, pointer: &str) -> Option<&Item> {
        pointer.split('/').skip(1).try_fold(self.0.as_item(), |item, key| item.get(key))
    }
}

fn field_span(table: &dyn TableLike, key: &str) -> Option<Range<usize>> {
    let (key, item) = table.get_key_value(key)?;
    Some(key.span()?.start..item.span()?.end)
}

fn with_comma(body: &str, field: Range<usize>) -> Range<usize> {
    let before = body[..field.start].trim_end_matches([' ', '\t']).strip_suffix(',');
    let after = body[field.end..].trim_start().strip_prefix(',');
    match (before, after) {
        (Some(before), _) => before.len()..field.end,
        (None, Some(after)) => field.start..body.len() - after.len(),
        (None, None) => field,
    }
}

/// The lines that define a key, wherever they are. Lines of comment among them stay.
fn collect_lines(
    text: &FileText,
    parent: &dyn TableLike,
    key: &str,
    lines: &mut Vec<Range<usize>>,
) -> Option<()> {
    let item = parent.get(key)?;
    if item.is_value() {
        let field = field_span(parent, key)?;
        lines.push(text.line_start(field.start)..text.line_end(field.end));
        return Some(());
    }
    let table = item.as_table()?;
    if !table.is_implicit() && !table.is_dotted() {
        let header = table.span()?.start;
        lines.push(text.paragraph_start(text.line_start(header))..text.line_end(header));
    }
    table.iter().try_for_each(|(key, _)| collect_lines(text, table, key, lines))
}

/// A table under its header; one that only holds another needs none.
fn section(pointer: &str, table: &Value) -> Option<String> {
    let fields = table.as_object()?;
    if let Some((key, inner)) = fields.iter().next().filter(|(_, inner)| inner.is_object()) {
        return section(&format!("{pointer}/{key}"), inner);
    }
    let lines = fields.iter().map(|(key, value)| Some(format!("{key} = {}\n", inline(value)?)));
    Some(format!("[{}]\n{}", pointer[1..].replace('/', "."), lines.collect::<Option<String>>()?))
}

pub fn inline(value: &Value) -> Option<String> {
    let serializer = toml_edit::ser::ValueSerializer::new();
    Some(serde::Serialize::serialize(value, serializer).ok()?.to_string())
}
