//! The reference page, written from the table of operations.

use malote_api::{Operation, operation::Audience};
use serde_json::Value;

use crate::table;

/// One section for each operation, as Markdown.
pub fn reference() -> String {
    let mut page = String::new();
    for (heading, operations) in table::groups() {
        page.push_str(&format!("\n## {heading}\n"));
        operations.for_each(|operation| section(&mut page, operation));
    }
    page
}

fn section(page: &mut String, operation: &Operation) {
    let access = if operation.read_only { "Reads" } else { "Writes" };
    let profile = match operation.audience {
        _ if operation.daily => " In the `core` profile.",
        _ if operation.for_commands => " Not over MCP or HTTP.",
        Audience::ThisMachine => " Not over HTTP.",
        Audience::WholeNode => " Not for a credential that is limited to some projects.",
        _ => "",
    };
    page.push_str(&format!(
        "\n### {}\n\n{}\n\n{access}; least role `{}`.{profile}\n",
        operation.name,
        operation.description(),
        operation.role.name()
    ));
    let mut rows = String::new();
    arguments(&mut rows, "", operation.own_schema());
    if !rows.is_empty() {
        page.push_str(&format!("\n| Argument | Type | Notes |\n|---|---|---|\n{rows}"));
    }
    page.push_str(&format!("\nReturns `{}`.\n", shape(&operation.output_schema(), 2)));
}

fn arguments(rows: &mut String, prefix: &str, object: &Value) {
    for (name, schema) in object["properties"].as_object().into_iter().flatten() {
        let required = object["required"]
            .as_array()
            .is_some_and(|names| names.iter().any(|needed| needed == name));
        let limits = match (
            schema["minimum"].as_u64().filter(|&least| least > 0),
            schema["maximum"].as_u64(),
            schema["maxLength"].as_u64(),
        ) {
            (Some(least), Some(most), _) => Some(format!("{least} to {most}.")),
            (Some(least), None, _) => Some(format!("At least {least}.")),
            (_, _, most) => most.map(|most| format!("At most {most} characters.")),
        };
        let notes = [
            required.then(|| "Required.".to_owned()),
            schema["description"].as_str().map(str::to_owned),
            limits,
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(" ");
        rows.push_str(&format!("| `{prefix}{name}` | {} | {notes} |\n", kind(schema)));
        arguments(rows, &format!("{prefix}{name}."), schema);
        arguments(rows, &format!("{prefix}{name}[]."), &schema["items"]);
    }
}

fn kind(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["type"].as_str().unwrap_or("any")) {
        (Some(choices), _) => choices
            .iter()
            .filter_map(Value::as_str)
            .map(|choice| format!("`{choice}`"))
            .collect::<Vec<_>>()
            .join(", "),
        (None, "array") => format!("list of {}s", kind(&schema["items"])),
        (None, other) => other.to_owned(),
    }
}

/// The names of a result's fields, to `depth` levels of objects if they are few.
fn shape(schema: &Value, depth: usize) -> String {
    const FEW: usize = 4;
    if schema["type"] == "array" {
        return format!("[{}]", shape(&schema["items"], depth));
    }
    let Some(fields) = schema["properties"].as_object() else { return kind(schema) };
    let field = |(name, field): (&String, &Value)| {
        let nested = field.get("properties").or(field["items"].get("properties")).is_some();
        if nested && depth > 1 && fields.len() < FEW {
            format!("{name}: {}", shape(field, depth - 1))
        } else {
            name.clone()
        }
    };
    format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
}
