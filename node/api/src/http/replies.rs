//! From a call's outcome to a response.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::Value;

use crate::{Code, OpError, Reply};

/// A refusal that is not about the request itself is a conflict with the state of things.
pub fn status(code: &Code) -> StatusCode {
    match code {
        Code::Unauthorized | Code::InvalidCredentials => StatusCode::UNAUTHORIZED,
        Code::NotProposer
        | Code::SoODono
        | Code::ClientHeaderRequired
        | Code::Forbidden
        | Code::HostForbidden
        | Code::OriginForbidden => StatusCode::FORBIDDEN,
        Code::UnknownOperation
        | Code::NoReadyBackup
        | Code::BackupNotFound
        | Code::NotFound
        | Code::RouteNotFound
        | Code::TokenNotFound
        | Code::WorkspaceNotFound => StatusCode::NOT_FOUND,
        Code::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        Code::BodyTooSlow => StatusCode::REQUEST_TIMEOUT,
        Code::BodyTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::JsonRequired => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        Code::NodeStopping => StatusCode::SERVICE_UNAVAILABLE,
        Code::InternalError | Code::StorageError | Code::DamagedData | Code::ReadOnly => {
            StatusCode::INTERNAL_SERVER_ERROR
        }
        Code::AmbiguousId
        | Code::BackupCorrupted
        | Code::BoardTitleTooLong
        | Code::BundleTooLarge
        | Code::ConfirmRequired
        | Code::ConfirmacaoObrigatoria
        | Code::ConfirmationMismatch
        | Code::CorruptedText
        | Code::CyclicDecisionSupersession
        | Code::DuplicateBacklogId
        | Code::DuplicateBlockerId
        | Code::DuplicateCharterId
        | Code::DuplicateCheckpointId
        | Code::DuplicateContentItemId
        | Code::DuplicateContentRelationId
        | Code::DuplicateContentRevisionId
        | Code::DuplicateDecisionId
        | Code::DuplicateDeliveryId
        | Code::DuplicateEvidenceId
        | Code::DuplicateMessageId
        | Code::DuplicateProjectId
        | Code::DuplicateTaskId
        | Code::DuplicateWorkDraftId
        | Code::DuplicateDeliveryReceipt
        | Code::DuplicateMessageResolution
        | Code::DuplicateCharterRevision
        | Code::CyclicTaskDependency
        | Code::DependencyCycle
        | Code::InvalidArchive
        | Code::InvalidBundle
        | Code::InvalidBundleReference
        | Code::InvalidClientConfig
        | Code::InvalidConfig
        | Code::InvalidEmbeddings
        | Code::InvalidFilesList
        | Code::InvalidImport
        | Code::InvalidInput
        | Code::InvalidJson
        | Code::InvalidMaxChars
        | Code::InvalidPipeline
        | Code::InvalidPolicy
        | Code::InvalidProjectDetail
        | Code::InvalidWorkspacePath
        | Code::NoProject
        | Code::PassphraseRequired
        | Code::PedidoDoDonoLongo
        | Code::PedidoDoDonoObrigatorio
        | Code::TicketInvalid
        | Code::TooManyFiles
        | Code::TrechoLongo
        | Code::TrechoVazio
        | Code::WorkspacePathMissing
        | Code::WrongPassphrase => StatusCode::BAD_REQUEST,
        _ => StatusCode::CONFLICT,
    }
}

pub fn json(value: &Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}

pub fn error(error: &OpError) -> Response {
    reply(error.clone().into(), StatusCode::OK)
}

/// Notices that the result has no place for go in headers, percent-encoded.
pub fn reply(reply: Reply, success: StatusCode) -> Response {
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

pub fn no_route(code: Code) -> Response {
    error(&OpError::new(
        code,
        "there is no such route, or not with this method",
        "/api/v1/openapi.json describes the API.",
    ))
}
