//! Reading a request's path, query, headers and arguments.

use axum::{
    body::{Body, to_bytes},
    extract::{RawPathParams, Request, rejection::RawPathParamsRejection},
    http::{HeaderMap, header},
};
use cookie::Cookie;
use serde_json::{Map, Value};

use crate::{Code, OpError, Result};

/// The gate has bounded it.
pub async fn arguments(body: Body) -> Result<Map<String, Value>> {
    let bytes = to_bytes(body, usize::MAX).await.map_err(OpError::internal)?;
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
    let wrong = |error| {
        OpError::new(
            Code::InvalidJson,
            format!("the body is no JSON object: {error}"),
            "Correct it; nothing was written.",
        )
    };
    if text.is_empty() { Ok(Map::new()) } else { serde_json::from_slice(text).map_err(wrong) }
}

pub type PathParameters = Result<RawPathParams, RawPathParamsRejection>;

pub fn parameters(path: &PathParameters) -> Result<impl Iterator<Item = (&str, &str)>> {
    path.as_ref().map(RawPathParams::iter).map_err(|_| OpError::invalid("the path", "is not UTF-8"))
}

pub fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    // Other programs on this host share the jar, and may put any bytes in it.
    let all = String::from_utf8_lossy(headers.get(header::COOKIE)?.as_bytes());
    let found = Cookie::split_parse(all).flatten().find(|cookie| cookie.name() == name);
    found.map(|cookie| cookie.value().into())
}

pub fn token(headers: &HeaderMap) -> Option<&str> {
    let bearer = text(headers, header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    bearer.map(|(_, token)| token).or(text(headers, "x-axon-token")).map(str::trim)
}

pub fn is_for_programs(request: &Request) -> bool {
    ["/api/", "/mcp", "/metrics"].iter().any(|start| request.uri().path().starts_with(start))
}

pub fn query(uri: &axum::http::Uri) -> Map<String, Value> {
    let pairs = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    pairs
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}
