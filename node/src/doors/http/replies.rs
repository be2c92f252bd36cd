//! From a call's outcome to a response.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::Value;

use crate::{OpError, Reply};

/// Those that are about the request itself, and do not begin with `invalid_`, `duplicate_` or `cyclic_`.
const BAD_REQUESTS: &str = "
    corrupted_text ambiguous_id no_project confirmation_mismatch confirm_required backup_corrupted
    passphrase_required wrong_passphrase bundle_too_large dependency_cycle board_title_too_long
    too_many_files workspace_path_missing pedido_do_dono_obrigatorio pedido_do_dono_longo trecho_vazio
    trecho_longo confirmacao_obrigatoria ticket_invalid";

/// Any other refusal is a conflict with the state of things.
pub(in crate::doors) fn status(code: &str) -> StatusCode {
    match code {
        "unauthorized" | "invalid_credentials" => StatusCode::UNAUTHORIZED,
        "not_proposer" | "so_o_dono" | "client_header_required" => StatusCode::FORBIDDEN,
        "unknown_operation" | "no_ready_backup" => StatusCode::NOT_FOUND,
        "method_not_allowed" => StatusCode::METHOD_NOT_ALLOWED,
        "body_too_slow" => StatusCode::REQUEST_TIMEOUT,
        "body_too_large" => StatusCode::PAYLOAD_TOO_LARGE,
        "json_required" => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        "rate_limited" => StatusCode::TOO_MANY_REQUESTS,
        "node_stopping" => StatusCode::SERVICE_UNAVAILABLE,
        "internal_error" | "storage_error" | "damaged_data" | "read_only" => {
            StatusCode::INTERNAL_SERVER_ERROR
        }
        "invalid_transition" => StatusCode::CONFLICT,
        _ if code.ends_with("forbidden") => StatusCode::FORBIDDEN,
        _ if code.ends_with("not_found") => StatusCode::NOT_FOUND,
        _ if ["invalid_", "duplicate_", "cyclic_"].iter().any(|start| code.starts_with(start))
            || BAD_REQUESTS.split_whitespace().any(|it| it == code) =>
        {
            StatusCode::BAD_REQUEST
        }
        _ => StatusCode::CONFLICT,
    }
}

pub(in crate::doors) fn json(value: &Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}

pub(super) fn error(error: &OpError) -> Response {
    reply(error.clone().into(), StatusCode::OK)
}

/// Notices that the result has no place for go in headers, percent-encoded.
pub(super) fn reply(reply: Reply, success: StatusCode) -> Response {
    let status = reply.result.as_ref().map_or_else(|error| status(&error.code), |_| success);
    let (value, notes) = reply.into_value();
    let mut response = (status, json(&value)).into_response();
    let encoded = notes.iter().take(5).map(|note| {
        url::form_urlencoded::byte_serialize(format!("{note:.400}").as_bytes()).collect::<String>()
    });
    for note in encoded.filter_map(|note| note.replace('+', "%20").try_into().ok()) {
        response.headers_mut().append("malote-notice", note);
    }
    if status == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

pub(super) fn no_route(code: &str) -> Response {
    error(&OpError::new(
        code,
        "there is no such route, or not with this method",
        "/api/v1/openapi.json describes the API.",
    ))
}
