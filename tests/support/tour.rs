use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Device, Mcp, column};

/// Calls a replaced tool's operations, checks their results' fields, and keeps count.
pub struct Tour<'a> {
    client: Mcp,
    pub device: &'a Device,
    /// Arguments that every call gets, unless it has its own.
    pub shared: Value,
    /// The tools that have succeeded.
    pub called: BTreeSet<&'static str>,
}

/// `fields` are names between spaces. Of a list, which must not be empty, each item needs them.
#[track_caller]
pub fn has(value: &Value, fields: &str) {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    assert!(fields.is_empty() || !items.is_empty(), "nothing is listed");
    for (item, field) in
        items.iter().flat_map(|item| fields.split_whitespace().map(move |field| (item, field)))
    {
        assert!(item.get(field).is_some(), "{field} is not in {item}");
    }
}

/// Whether `value` has each field of `wanted`, with its value.
#[track_caller]
pub fn is(value: &Value, wanted: Value) {
    for (field, wanted) in wanted.as_object().unwrap() {
        assert_eq!(value.get(field), Some(wanted), "{field} of {value}");
    }
}

/// `base`, with these fields added or replaced.
pub fn with(base: &Value, more: Value) -> Value {
    base.as_object().into_iter().chain(more.as_object()).flat_map(Clone::clone).collect()
}

impl<'a> Tour<'a> {
    pub fn new(client: Mcp, device: &'a Device) -> Self {
        Self { client, device, shared: json!({}), called: BTreeSet::new() }
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &'static str, arguments: Value, fields: &str) -> Value {
        let result = self.client.call(tool, with(&self.shared, arguments));
        has(&result, fields);
        self.called.insert(tool);
        result
    }

    /// The call gives this code, and writes nothing.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value, code: &str) {
        let entries =
            |client: &mut Mcp| column(&client.call("get_status", json!({}))["projects"], "entries");
        let before = entries(&mut self.client);
        assert_eq!(self.client.refusal(tool, with(&self.shared, arguments)), code, "of {tool}");
        assert_eq!(entries(&mut self.client), before, "{tool} failed, and wrote");
    }
}
