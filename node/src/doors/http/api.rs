//! `POST /api/v1/{operation}`, and the routes that do more than call one operation.

use axum::{
    Extension,
    body::{Body, to_bytes},
    extract::{RawPathParams, Request, rejection::RawPathParamsRejection},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use cookie::{Cookie, SameSite};
use malote_store::RecordId;
use serde_json::{Map, Value, json};

use super::{Settings, Visitor, gate, replies};
use crate::{OpError, Profile, error::Result, features::access::SESSION_LASTS};

impl IntoResponse for OpError {
    fn into_response(self) -> Response {
        replies::error(&self)
    }
}

/// The gate has bounded it.
pub(in crate::doors) async fn arguments(body: Body) -> Result<Map<String, Value>> {
    let bytes = to_bytes(body, usize::MAX).await.map_err(OpError::internal)?;
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
    let wrong = |error| {
        OpError::new(
            "invalid_json",
            format!("the body is no JSON object: {error}"),
            "Correct it; nothing was written.",
        )
    };
    if text.is_empty() { Ok(Map::new()) } else { serde_json::from_slice(text).map_err(wrong) }
}

pub(in crate::doors) type Path = Result<RawPathParams, RawPathParamsRejection>;

pub(in crate::doors) fn parameters(path: &Path) -> Result<impl Iterator<Item = (&str, &str)>> {
    path.as_ref().map(RawPathParams::iter).map_err(|_| OpError::invalid("the path", "is not UTF-8"))
}

impl Visitor {
    /// With an `Idempotency-Key`, a write that is sent again gets its reply and writes nothing.
    pub fn request_id(&self, key: Option<&str>, operation: &str, arguments: &Value) -> u128 {
        let credential = self.credential.as_ref().map(|it| it.id);
        let repeated =
            |key| RecordId::derived("http request", &(credential, key, operation, arguments));
        key.map_or_else(rand::random, |key| u128::from_be_bytes(repeated(key).0))
    }

    pub(super) async fn request(
        &self,
        headers: &HeaderMap,
        operation: &str,
        arguments: Value,
    ) -> crate::Reply {
        let request =
            self.request_id(gate::text(headers, "idempotency-key"), operation, &arguments);
        self.send(self.caller(false, Profile::Full), operation, arguments, request).await
    }

    /// Where its agents reach MCP at this door.
    pub fn mcp_url(&self, headers: &HeaderMap) -> String {
        let settings = &self.shared.settings;
        let proxy = settings.names.first().filter(|_| settings.is_behind_proxy).map(String::as_str);
        let scheme = if settings.is_secure() { "https" } else { "http" };
        format!(
            "{scheme}://{}/mcp",
            proxy.or(gate::text(headers, header::HOST)).unwrap_or_default()
        )
    }

    /// Sets a session's cookie, or with an empty secret takes it away.
    fn with_cookie(&self, secret: &str, response: impl IntoResponse) -> Response {
        ([(header::SET_COOKIE, self.shared.settings.cookie(secret))], response).into_response()
    }
}

impl Settings {
    pub(super) fn cookie(&self, secret: &str) -> String {
        let lasts = if secret.is_empty() { 0 } else { SESSION_LASTS.as_secs().cast_signed() };
        Cookie::build((self.cookie_name(), secret))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Strict)
            .secure(self.is_secure())
            .max_age(cookie::time::Duration::seconds(lasts))
            .to_string()
    }
}

pub(super) async fn operate(
    Extension(visitor): Extension<Visitor>,
    path: Path,
    request: Request,
) -> Result<Response> {
    let operation = parameters(&path)?.next().map_or("", |(_, name)| name).to_owned();
    let (head, body) = request.into_parts();
    Ok(replies::reply(
        visitor.request(&head.headers, &operation, arguments(body).await?.into()).await,
        StatusCode::OK,
    ))
}

pub(super) async fn sign_in(
    Extension(visitor): Extension<Visitor>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response> {
    let given = Value::from(arguments(body).await?);
    if let Err(refusal) = visitor.shared.limits.sign_in(
        visitor.address,
        given["username"]
            .as_str()
            .unwrap_or_default()
            .trim_matches(|it: char| it.is_whitespace() || it == '\u{feff}'),
    ) {
        return Ok(*refusal);
    }
    let session = visitor.call("sign_in", given).await.result?;
    // A browser, which names its origin in every POST, would send the cookie to all ports of this host.
    if headers.contains_key(header::ORIGIN) {
        return Ok(replies::json(&session));
    }
    Ok(visitor.with_cookie(session["token"].as_str().unwrap_or_default(), replies::json(&session)))
}

pub(super) async fn sign_out(Extension(visitor): Extension<Visitor>) -> Result<Response> {
    let account = visitor.call("sign_out", json!({})).await.result?;
    Ok(visitor.with_cookie("", replies::json(&account)))
}

/// The two ways in for an agent.
pub(super) async fn connectors(
    Extension(visitor): Extension<Visitor>,
    headers: HeaderMap,
) -> Response {
    replies::json(&json!([
        { "transport": "stdio", "command": "malote", "args": ["mcp"] },
        { "transport": "http", "url": visitor.mcp_url(&headers), "headers": { "Authorization": "Bearer TOKEN" } },
    ]))
}
