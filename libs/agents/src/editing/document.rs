//! A settings file of either format, read as JSON and edited by JSON pointer.

use std::path::Path;

use serde_json::{Value, json};

use super::{Fault, json, text::FileText, toml};

/// As the last step of a pointer, the place after a list's last item.
pub const END: &str = "-";

pub struct ParsedSettings<'a> {
    pub value: Value,
    text: &'a mut FileText,
    layout: Layout,
}

enum Layout {
    Json(json::JsonLayout),
    Toml(toml::TomlLayout),
}

impl Layout {
    fn of(text: &FileText, is_toml: bool) -> Result<(Value, Self), Fault> {
        if is_toml {
            toml::parse(text).map(|(value, layout)| (value, Self::Toml(layout)))
        } else {
            json::parse(text).map(|(value, layout)| (value, Self::Json(layout)))
        }
    }
}

impl<'a> ParsedSettings<'a> {
    pub fn parse(path: &Path, text: &'a mut FileText) -> Result<Self, Fault> {
        let (value, layout) = Layout::of(text, path.extension().is_some_and(|end| end == "toml"))?;
        let document = Self { value, text, layout };
        document.check_shape("", false)?;
        Ok(document)
    }

    pub fn get(&self, pointer: &str) -> Option<&Value> {
        self.value.pointer(pointer)
    }

    /// Whether it is JSON with no value at all.
    pub fn is_blank(&self) -> bool {
        matches!(&self.layout, Layout::Json(layout) if layout.is_blank())
    }

    /// How an object or a list is written, if it holds nothing, not even a comment.
    pub fn hollow(&self, pointer: &str) -> Option<String> {
        if self.get(pointer).is_none_or(|value| *value != json!({}) && *value != json!([])) {
            return None;
        }
        let Layout::Json(layout) = &self.layout else { return Some(String::new()) };
        let source = &self.text.body[layout.span(pointer)?];
        source[1..source.len() - 1].trim().is_empty().then(|| source.to_owned())
    }

    /// The innermost object or list that exists on the way to `pointer`.
    pub fn holder<'p>(&self, pointer: &'p str) -> &'p str {
        ancestors(pointer).find(|ancestor| self.get(ancestor).is_some()).unwrap_or_default()
    }

    pub fn check_shape(&self, pointer: &str, is_list: bool) -> Result<(), Fault> {
        let found = match self.get(pointer) {
            None => return Ok(()),
            Some(Value::Array(_)) if is_list => return Ok(()),
            Some(Value::Object(_)) if !is_list => return Ok(()),
            Some(Value::Array(_)) => "a list",
            Some(Value::Object(_)) => "an object",
            Some(Value::Null) => "null",
            Some(_) => "a single value",
        };
        let expected = if is_list { "a list" } else { "an object" };
        Err(format!("has {found} at {}, where {expected} belongs", describe(pointer)))
    }

    /// Adds a value, and any objects and lists that are missing on the way to it.
    pub fn insert(&mut self, pointer: &str, value: Value) -> Result<(), Fault> {
        if self.is_blank() {
            self.text.body += &["{}", self.text.newline].concat();
            self.reread(pointer, Some(()))?;
        }
        let holder = self.holder(pointer);
        let steps: Vec<_> = pointer[holder.len() + 1..].split('/').collect();
        self.check_shape(holder, steps[0] == END)?;
        let wrap = |value, step: &&str| match *step {
            END => json!([value]),
            key => json!({ key: value }),
        };
        let value = steps[1..].iter().rev().fold(value, wrap);
        let done = match &self.layout {
            Layout::Json(layout) => {
                layout.insert(self.text, holder, Some(steps[0]).filter(|key| *key != END), &value)
            }
            Layout::Toml(layout) => layout.insert(self.text, holder, steps[0], &value),
        };
        self.reread(pointer, done)
    }

    /// Gives another value to what is there, unless it has that one.
    pub fn replace(&mut self, pointer: &str, value: &Value) -> Result<(), Fault> {
        if self.get(pointer) == Some(value) {
            return Ok(());
        }
        let splice = match &self.layout {
            Layout::Json(layout) => layout.span(pointer).zip(Some(value.to_string())),
            Layout::Toml(layout) => layout.span(pointer).zip(toml::inline(value)),
        };
        let done = splice.map(|(span, source)| self.text.body.replace_range(span, &source));
        self.reread(pointer, done)
    }

    /// Changes what stands at the start and the end of a JSON string, from `old` to `new`. The rest
    /// keeps its escapes as they were written.
    pub fn rewrap(&mut self, pointer: &str, old: [&str; 2], new: [&str; 2]) -> Result<(), Fault> {
        let Layout::Json(layout) = &self.layout else { return self.reread(pointer, None) };
        let Some(span) = layout.span(pointer) else { return self.reread(pointer, None) };
        let escaped = |text: &str| {
            let quoted = json!(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        let middle = |source: &str| {
            let rest = source[1..source.len() - 1].strip_prefix(&escaped(old[0]))?;
            rest.strip_suffix(&escaped(old[1])).map(str::to_owned)
        };
        // Its client may have saved the file with other escapes.
        let middle = middle(&self.text.body[span.clone()])
            .or_else(|| middle(&self.get(pointer)?.to_string()));
        let source = middle.map(|it| format!("\"{}{it}{}\"", escaped(new[0]), escaped(new[1])));
        let done = source.map(|source| self.text.body.replace_range(span, &source));
        self.reread(pointer, done)
    }

    /// Writes an emptied object or list as `hollow` once found it. TOML's are never respaced.
    pub fn restore_hollow(&mut self, pointer: &str, source: &str) -> Result<(), Fault> {
        let Layout::Json(layout) = &self.layout else { return Ok(()) };
        let done = layout.span(pointer).map(|span| self.text.body.replace_range(span, source));
        self.reread(pointer, done)
    }

    pub fn remove(&mut self, pointer: &str) -> Result<(), Fault> {
        let done = match &self.layout {
            Layout::Json(layout) => layout.remove(self.text, pointer),
            Layout::Toml(_) if pointer.is_empty() => Some(()),
            Layout::Toml(layout) => layout.remove(self.text, pointer),
        };
        self.reread(pointer, done)
    }

    /// No edit may leave a file that does not parse.
    fn reread(&mut self, pointer: &str, done: Option<()>) -> Result<(), Fault> {
        let is_toml = matches!(self.layout, Layout::Toml(_));
        (self.value, self.layout) =
            done.and_then(|()| Layout::of(self.text, is_toml).ok()).ok_or_else(|| {
                format!("is written in a way that cannot be edited safely at {}", describe(pointer))
            })?;
        Ok(())
    }
}

/// From the parent out to the root, which is the empty pointer.
pub fn ancestors(pointer: &str) -> impl Iterator<Item = &str> {
    pointer.rmatch_indices('/').map(|(end, _)| &pointer[..end])
}

fn describe(pointer: &str) -> String {
    match pointer.strip_prefix('/') {
        Some(keys) => format!("`{}`", keys.replace('/', ".")),
        None => "the top".to_owned(),
    }
}
