//! `POST /api/v1/{operation}`, and the routes that do more than call one operation.

use axum::{
    Extension,
    body::Body,
    extract::Request,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use cookie::{Cookie, SameSite};
use malote_api::{
    Op, Profile, Reply, Result,
    access::accounts::{SignIn, SignOut},
    config::http::HttpSettings,
    http::{
        replies,
        request::{self, PathParameters, arguments, parameters},
    },
};
use malote_services::access::SESSION_LASTS;
use malote_store::RecordId;
use serde_json::{Value, json};

use super::visitor::HttpVisitor;

impl HttpVisitor {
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
    ) -> Reply {
        let request =
            self.request_id(request::text(headers, "idempotency-key"), operation, &arguments);
        self.send(self.caller(false, Profile::Full), operation, arguments, request).await
    }

    /// Where its agents reach MCP at this door.
    pub fn mcp_url(&self, headers: &HeaderMap) -> String {
        let settings = &self.shared.settings;
        let proxy = settings.names.first().filter(|_| settings.is_behind_proxy).map(String::as_str);
        let scheme = if settings.is_secure() { "https" } else { "http" };
        format!(
            "{scheme}://{}/mcp",
            proxy.or(request::text(headers, header::HOST)).unwrap_or_default()
        )
    }

    /// Sets a session's cookie, or with an empty secret takes it away.
    fn with_cookie(&self, secret: &str, response: impl IntoResponse) -> Response {
        ([(header::SET_COOKIE, session_cookie(&self.shared.settings, secret))], response)
            .into_response()
    }
}

pub(super) fn session_cookie(settings: &HttpSettings, secret: &str) -> String {
    let lasts = if secret.is_empty() { 0 } else { SESSION_LASTS.as_secs().cast_signed() };
    Cookie::build((settings.cookie_name(), secret))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Strict)
        .secure(settings.is_secure())
        .max_age(cookie::time::Duration::seconds(lasts))
        .to_string()
}

pub(super) async fn operate(
    Extension(visitor): Extension<HttpVisitor>,
    path: PathParameters,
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
    Extension(visitor): Extension<HttpVisitor>,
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
    let session = visitor.call(SignIn::NAME, given).await.result?;
    // A browser, which names its origin in every POST, would send the cookie to all ports of this
    // host.
    if headers.contains_key(header::ORIGIN) {
        return Ok(replies::json(&session));
    }
    Ok(visitor.with_cookie(session["token"].as_str().unwrap_or_default(), replies::json(&session)))
}

pub(super) async fn sign_out(Extension(visitor): Extension<HttpVisitor>) -> Result<Response> {
    let account = visitor.call(SignOut::NAME, json!({})).await.result?;
    Ok(visitor.with_cookie("", replies::json(&account)))
}

/// The two ways in for an agent.
pub(super) async fn connectors(
    Extension(visitor): Extension<HttpVisitor>,
    headers: HeaderMap,
) -> Response {
    replies::json(&json!([
        { "transport": "stdio", "command": "malote", "args": ["mcp"] },
        {
            "transport": "http",
            "url": visitor.mcp_url(&headers),
            "headers": { "Authorization": "Bearer TOKEN" },
        },
    ]))
}
