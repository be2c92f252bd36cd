//! The API's description, from the table of operations.

use std::sync::LazyLock;

use axum::{http::header, response::IntoResponse};
use malote_api::{Operation, caller::CallerRights, operation::Audience};
use malote_store::Role;
use serde_json::{Map, Value, json};

fn content(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn describe(operation: &Operation, group: &str) -> Value {
    let mut input = operation.input_schema();
    // The credential names the caller.
    if let Some((name, Value::Object(properties))) =
        operation.caller_argument.zip(input.get_mut("properties"))
    {
        properties.shift_remove(name);
    }
    let reach = if operation.audience == Audience::WholeNode { ", for all projects" } else { "" };
    json!({ "post": {
        "operationId": operation.name,
        "tags": [group],
        "description": format!(
            "{} Least role: {}{reach}.",
            operation.description(),
            operation.role.name(),
        ),
        "parameters": [{ "$ref": "#/components/parameters/IdempotencyKey" }],
        "requestBody": {
            "required": input.contains_key("required"),
            "content": content(input.into()),
        },
        "responses": {
            "200": {
                "description": "The result.",
                "content": content(operation.exact_output_schema()),
            },
            "default": { "$ref": "#/components/responses/Error" },
        },
    }})
}

static DOCUMENT: LazyLock<String> = LazyLock::new(|| {
    let owner = CallerRights {
        role: Role::Owner,
        over_mcp: false,
        over_http: true,
        is_scoped: false,
        is_stranger: false,
        has_staged_file: false,
    };
    let mut paths = Map::new();
    for (group, operations) in malote_engine::groups() {
        let offered = operations.filter(|operation| operation.allow(owner).is_ok());
        paths.extend(
            offered.map(|operation| {
                (format!("/api/v1/{}", operation.name), describe(operation, group))
            }),
        );
    }
    let text = json!({ "type": "string" });
    let error = json!({
        "type": "object",
        "required": ["code", "message", "hint"],
        "properties": { "code": text, "message": text, "hint": text },
    });
    let document = json!({
        "openapi": "3.1.0",
        "info": { "title": "Malote", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "parameters": { "IdempotencyKey": {
                "name": "Idempotency-Key", "in": "header", "schema": text,
                "description": "A write to a project that is sent again with the same key and body \
                    is not done twice.",
            }},
            "responses": { "Error": {
                "description": "Why it failed. Match on the code.",
                "content": content(json!({
                    "type": "object",
                    "required": ["error"],
                    "properties": { "error": error },
                })),
            }},
        },
    });
    document.to_string()
});

pub(super) async fn serve() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], DOCUMENT.as_str())
}
