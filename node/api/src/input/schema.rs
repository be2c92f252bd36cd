//! Schemas in the plain subset of JSON Schema that every MCP client accepts.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value};

/// The schema of `T`, with no references, no unions and no nulls.
pub fn schema_of<T: JsonSchema>() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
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
        node.retain(|key, _| !matches!(key.as_str(), "$schema" | "title" | "format" | "default"));
    });
    schema
}

/// The schema of `T` as it is written.
pub(crate) fn exact_schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>().to_value()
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
