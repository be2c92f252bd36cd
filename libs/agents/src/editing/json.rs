//! Splices in JSON that may have comments. What is added follows the style around it.

use std::ops::Range;

use jsonc_parser::{
    CollectOptions, CommentCollectionStrategy, ParseOptions, ParseResult, ast, common::Ranged,
    parse_to_ast, tokens::Token,
};
use serde::Serialize;
use serde_json::{Serializer, Value, ser::PrettyFormatter};

use super::{Fault, text::FileText};

/// Where the values and the punctuation of a text are.
pub struct JsonLayout {
    root: Option<Node>,
    commas: Vec<usize>,
    line_comments: Vec<Range<usize>>,
}

struct Node {
    /// Its key, or its index in a list.
    name: String,
    /// Where its key begins, if it has one.
    start: usize,
    value: Range<usize>,
    children: Vec<Node>,
}

/// A text with no value reads as an empty object.
pub fn parse(text: &FileText) -> Result<(Value, JsonLayout), Fault> {
    // JavaScript writes half a surrogate pair when it cuts a string, and the parser refuses that.
    read(&text.body).or_else(|_| read(&text.body.replace("\\ud", "\\u0").replace("\\uD", "\\u0")))
}

fn read(body: &str) -> Result<(Value, JsonLayout), Fault> {
    let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let ParseResult { value, tokens, .. } = parse_to_ast(body, &collect, &options)
        .map_err(|error| format!("is not valid JSON: {error}"))?;
    let root = value.as_ref().map(|value| Node::of(String::new(), value.start(), value));
    let mut layout = JsonLayout { root, commas: Vec::new(), line_comments: Vec::new() };
    for found in tokens.into_iter().flatten() {
        match found.token {
            Token::Comma => layout.commas.push(found.range.start),
            Token::CommentLine(_) => layout.line_comments.push(found.range.start..found.range.end),
            _ => {}
        }
    }
    Ok((value.map_or_else(|| serde_json::json!({}), Value::from), layout))
}

impl Node {
    fn of(name: String, start: usize, value: &ast::Value) -> Self {
        let children = match value {
            ast::Value::Object(object) => (object.properties.iter())
                .map(|field| Self::of(field.name.as_str().into(), field.start(), &field.value))
                .collect(),
            ast::Value::Array(list) => (list.elements.iter().enumerate())
                .map(|(index, item)| Self::of(index.to_string(), item.start(), item))
                .collect(),
            _ => Vec::new(),
        };
        Self { name, start, value: value.start()..value.end(), children }
    }

    /// Of a repeated key, the last counts.
    fn position(&self, name: &str) -> Option<usize> {
        self.children.iter().rposition(|child| child.name == name)
    }

    fn inside(&self) -> Range<usize> {
        self.value.start + 1..self.value.end - 1
    }
}

impl JsonLayout {
    pub fn is_blank(&self) -> bool {
        self.root.is_none()
    }

    pub fn span(&self, pointer: &str) -> Option<Range<usize>> {
        Some(self.node(pointer)?.value.clone())
    }

    /// Adds a last field to an object, or with no key a last item to a list.
    pub fn insert(
        &self,
        text: &mut FileText,
        parent: &str,
        key: Option<&str>,
        value: &Value,
    ) -> Option<()> {
        let parent = self.node(parent)?;
        let inside = parent.inside();
        let newline = text.newline;
        let end = text.body[..inside.end].trim_end().len();
        let last = parent.children.last();
        let unit = indent_unit(text);
        let outer = indent_at(text, parent.start);
        let is_on_lines = self.is_in_line_comment(end - 1)
            || match last {
                Some(last) => text.line_start(last.start) > parent.value.start,
                None => parent.name.is_empty() || text.body.trim().contains('\n'),
            };
        let mut added = if is_on_lines {
            let indent = last.map_or(format!("{outer}{unit}"), |last| indent_at(text, last.start));
            let key = key.map(|key| format!("\"{key}\": ")).unwrap_or_default();
            format!("\n{key}{}", pretty(value, &unit)?).replace('\n', &[newline, &indent].concat())
        } else {
            format!("{}{value}", key.map(|key| format!("\"{key}\":")).unwrap_or_default())
        };
        match last {
            None if end == inside.start => {
                let closing = if is_on_lines { [newline, &outer].concat() } else { String::new() };
                text.body.replace_range(inside, &(added + &closing));
            }
            None => text.body.insert_str(end, &added),
            Some(last) if self.comma_in(last.value.end..inside.end).is_some() => {
                added.push(',');
                text.body.insert_str(end, &added);
            }
            Some(last) => {
                text.body.insert_str(end, &added);
                text.body.insert(last.value.end, ',');
            }
        }
        Some(())
    }

    /// Takes out a value with its key, the space before it and one comma. Comments beside it stay.
    pub fn remove(&self, text: &mut FileText, pointer: &str) -> Option<()> {
        let Some((parent, name)) = pointer.rsplit_once('/') else {
            let root = self.span(pointer)?;
            let ends_line = text.body[root.end..].starts_with(text.newline);
            let end = root.end + if ends_line { text.newline.len() } else { 0 };
            text.body.replace_range(root.start..end, "");
            return Some(());
        };
        let parent = self.node(parent)?;
        let index = parent.position(name)?;
        let node = &parent.children[index];
        let next = parent.children.get(index + 1).map_or(parent.inside().end, |next| next.start);
        let comma_after = self.comma_in(node.value.end..next);
        let comma_before = index
            .checked_sub(1)
            .and_then(|previous| self.comma_in(parent.children[previous].value.end..node.start));

        if let Some(comma) = comma_after {
            text.body.remove(comma);
        }
        let mut start = text.body[..node.start].trim_end().len();
        let rest_of_line = &text.body[node.value.end..text.line_end(node.value.end)];
        // The rest of the line must not become a part of the comment above.
        if self.is_in_line_comment(start - 1) && !rest_of_line.trim().is_empty() {
            start = node.start;
        }
        text.body.replace_range(start..node.value.end, "");
        if let (None, Some(comma)) = (comma_after, comma_before) {
            text.body.remove(comma);
        }
        Some(())
    }

    fn node(&self, pointer: &str) -> Option<&Node> {
        let mut names = pointer.split('/').skip(1);
        names.try_fold(self.root.as_ref()?, |node, name| node.children.get(node.position(name)?))
    }

    fn comma_in(&self, gap: Range<usize>) -> Option<usize> {
        self.commas.iter().copied().find(|comma| gap.contains(comma))
    }

    fn is_in_line_comment(&self, position: usize) -> bool {
        self.line_comments.iter().any(|comment| comment.contains(&position))
    }
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn indent_at(text: &FileText, position: usize) -> String {
    indent_of(&text.body[text.line_start(position)..]).to_owned()
}

fn indent_unit(text: &FileText) -> String {
    let first_field = text.body.lines().find(|line| line.trim_start().starts_with('"'));
    first_field.map_or("  ", indent_of).to_owned()
}

fn pretty(value: &Value, unit: &str) -> Option<String> {
    let formatter = PrettyFormatter::with_indent(unit.as_bytes());
    let mut serializer = Serializer::with_formatter(Vec::new(), formatter);
    value.serialize(&mut serializer).ok()?;
    String::from_utf8(serializer.into_inner()).ok()
}
