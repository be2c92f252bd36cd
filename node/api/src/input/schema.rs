//! Schemas in the plain subset of JSON Schema that every MCP client accepts.

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value};

/// A type's own part of making its schema. The rest is compiled once, and not for each type.
type Describe = fn(&mut SchemaGenerator) -> Schema;

/// The schema of `T`, with no references, no unions and no nulls.
pub fn schema_of<T: JsonSchema>() -> Value {
    plain(T::json_schema)
}

/// The schema of `T` as it is written.
pub(crate) fn exact_schema_of<T: JsonSchema>() -> Value {
    exact(&T::schema_name(), T::json_schema)
}

/// No type of the API contains itself, so every part can be written in its place.
fn inlined(settings: SchemaSettings, describe: Describe) -> Schema {
    describe(&mut settings.with(|settings| settings.inline_subschemas = true).into_generator())
}

fn exact(name: &str, describe: Describe) -> Value {
    let mut schema = inlined(SchemaSettings::draft2020_12().for_serialize(), describe);
    schema.ensure_object().entry("title").or_insert_with(|| name.into());
    schema.to_value()
}

fn plain(describe: Describe) -> Value {
    let mut schema = inlined(SchemaSettings::draft2020_12(), describe);
    schema.ensure_object();
    let mut schema = schema.to_value();
    visit(&mut schema, &|node| {
        if let Some(Value::Array(choices)) = node.shift_remove("anyOf")
            && let Some(Value::Object(first)) = choices.into_iter().next()
        {
            for (key, value) in first {
                node.entry(key).or_insert(value);
            }
        }
        if let Some(Value::Array(types)) = node.get("type") {
            node["type"] = types[0].clone();
        }
        if let Some(Value::Array(values)) = node.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
        if let Some(Value::String(description)) = node.get_mut("description") {
            *description = description.replace('\n', " ");
        }
        node.retain(|key, _| !matches!(key.as_str(), "title" | "format" | "default"));
    });
    schema
}

/// Less what only the cleaning needs, to keep the tool list short.
pub(crate) fn advertised(mut schema: Value) -> Value {
    visit(&mut schema, &|node| {
        let goes_without_saying =
            |key: &str, value: &Value| matches!(key, "minimum" | "minLength") && *value == 0;
        if let Some(Value::Object(properties)) = node.get_mut("properties") {
            properties.retain(|_, property| property["x-hidden"] != true);
        }
        node.retain(|key, value| !(key.starts_with("x-") || goes_without_saying(key, value)));
    });
    schema
}

fn visit(schema: &mut Value, change: &dyn Fn(&mut Map<String, Value>)) {
    let Value::Object(node) = schema else { return };
    change(node);
    if let Some(items) = node.get_mut("items") {
        visit(items, change);
    }
    if let Some(Value::Object(properties)) = node.get_mut("properties") {
        properties.values_mut().for_each(|property| visit(property, change));
    }
}
