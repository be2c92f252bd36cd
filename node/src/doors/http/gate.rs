//! What every request must pass: its host and origin, a credential, a rate, and limits on its body.

use std::{
    net::IpAddr,
    num::NonZeroU32,
    sync::{Arc, PoisonError},
    time::Duration,
};

use axum::{
    Extension,
    body::{Body, HttpBody},
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, header, uri::Authority},
    middleware::Next,
    response::Response,
};
use cookie::Cookie;
use governor::{DefaultKeyedRateLimiter, Quota, clock::Clock};
use malote_store::{RecordId, Timestamp};
use n0_future::StreamExt;
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

use super::{Settings, Shared, Visitor, replies};
use crate::{MAX_REQUEST_BYTES, OpError, caller::Credential, error::Result};

pub(super) const HEALTH: &str = "/api/health";
pub(super) const SIGN_IN: &str = "/api/auth/login";
/// What anyone at all may send.
const LARGEST_SIGN_IN: usize = 8 << 10;
/// A body has this long, and a second more for each of these many bytes that have come.
const BODY_PATIENCE: Duration = Duration::from_secs(10);
const SLOWEST_BYTES: usize = 32 << 10;
/// How many seconds of its rate a token may use at once.
const BURST: NonZeroU32 = NonZeroU32::new(10).unwrap();
const SIGN_INS_A_MINUTE: NonZeroU32 = NonZeroU32::new(10).unwrap();
const HEADERS: [(header::HeaderName, &str); 4] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
];

/// The other end of the connection.
#[derive(Clone, Copy)]
pub(super) struct Peer(pub IpAddr);

pub(super) struct Limits {
    by_token: DefaultKeyedRateLimiter<RecordId>,
    /// By address, and by username.
    sign_ins: DefaultKeyedRateLimiter<String>,
}

fn within<K: Clone + Eq + std::hash::Hash>(
    limiter: &DefaultKeyedRateLimiter<K>,
    key: &K,
) -> Result<(), Box<Response>> {
    limiter.check_key(key).map_err(|until| {
        let seconds = until.wait_time_from(limiter.clock().now()).as_secs() + 1;
        let mut refusal = replies::error(&OpError::new(
            "rate_limited",
            "there were too many requests",
            format!("Try again in {seconds} s."),
        ));
        refusal.headers_mut().insert(header::RETRY_AFTER, seconds.into());
        refusal.into()
    })
}

impl Limits {
    pub fn new(rate: NonZeroU32) -> Self {
        Self {
            by_token: DefaultKeyedRateLimiter::keyed(
                Quota::per_second(rate).allow_burst(rate.saturating_mul(BURST)),
            ),
            sign_ins: DefaultKeyedRateLimiter::keyed(Quota::per_minute(SIGN_INS_A_MINUTE)),
        }
    }

    pub fn sign_in(&self, address: IpAddr, username: &str) -> Result<(), Box<Response>> {
        // One site has a whole /64.
        let site = match address {
            IpAddr::V6(address) => format!("{:x?}", &address.segments()[..4]),
            IpAddr::V4(address) => address.to_string(),
        };
        self.sign_ins.retain_recent();
        within(&self.sign_ins, &site)?;
        within(&self.sign_ins, &format!("user {:.80}", username.trim().to_lowercase()))
    }
}

impl Settings {
    /// Cookies know no ports, and two nodes may share a host.
    pub(super) fn cookie_name(&self) -> String {
        format!("malote_{}", self.listen.port())
    }
}

pub(super) fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// A page elsewhere can point a name of its own at this machine, but not an address.
fn check_host_and_origin(settings: &Settings, headers: &HeaderMap) -> Result<()> {
    let is_named = |host: &str| settings.names.iter().any(|name| name.eq_ignore_ascii_case(host));
    let is_own = |host: &str| {
        is_named(host)
            || host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    };
    let host = text(headers, header::HOST)
        .and_then(|host| host.parse::<Authority>().ok())
        .filter(|it| is_own(it.host()));
    let host = host.ok_or_else(|| {
        OpError::new(
            "host_forbidden",
            "this node does not answer to that host name",
            "Add it with `malote serve --name`.",
        )
    })?;
    let is_same = |origin: Url| {
        let direct = Url::parse(&format!(
            "{}://{host}",
            if settings.tls.is_some() { "https" } else { "http" }
        ));
        direct.is_ok_and(|direct| direct.origin() == origin.origin())
            || (settings.is_behind_proxy
                && origin.scheme() == "https"
                && origin.host_str().is_some_and(is_named))
    };
    match text(headers, header::ORIGIN).is_none_or(|origin| Url::parse(origin).is_ok_and(is_same)) {
        true => Ok(()),
        false => Err(OpError::new(
            "origin_forbidden",
            "a page of another origin may not call this node",
            "Call it from a program, with a token.",
        )),
    }
}

fn unauthorized() -> OpError {
    OpError::new(
        "unauthorized",
        "this needs a valid token or session",
        "Send `Authorization: Bearer TOKEN`; an owner makes one with `malote token create`.",
    )
}

/// The token, or else the session's cookie. A browser sends that by itself, so a write with it must
/// have a header that no other page can set.
fn secret(settings: &Settings, request: &Request) -> Result<String> {
    let headers = request.headers();
    let bearer = text(headers, header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    if let Some(token) = bearer.map(|(_, token)| token).or(text(headers, "x-axon-token")) {
        return Ok(token.trim().into());
    }
    let mut cookies =
        Cookie::split_parse(text(headers, header::COOKIE).unwrap_or_default()).flatten();
    let session =
        cookies.find(|cookie| cookie.name() == settings.cookie_name()).ok_or_else(unauthorized)?;
    if ![Method::GET, Method::HEAD].contains(request.method())
        && text(headers, "x-workspace-client") != Some("local")
    {
        return Err(OpError::new(
            "client_header_required",
            "a write with a session's cookie needs the header X-Workspace-Client: local",
            "Send it, or use a token.",
        ));
    }
    Ok(session.value().into())
}

impl Shared {
    async fn credential(&self, secret: &str) -> Result<Arc<Credential>> {
        let mut keyring = self.keyring.subscribe();
        let keyring = keyring.wait_for(Option::is_some).await.map_err(OpError::internal)?;
        keyring
            .as_ref()
            .and_then(|keyring| keyring.find(secret, Timestamp::now()))
            .ok_or_else(unauthorized)
    }
}

impl Visitor {
    /// Ends when its credential is revoked, expires, or allows something else than it did.
    pub async fn loses_credential(&self) {
        let Some(held) = &self.credential else { return std::future::pending().await };
        let mut keyring = self.shared.keyring.subscribe();
        while self.shared.credential(&self.secret).await.is_ok_and(|now| now == *held) {
            let left = held.expires.map_or(Duration::MAX, |end| end.since(Timestamp::now()));
            tokio::select! {
                _ = keyring.changed() => {}
                () = sleep(left.min(Duration::from_secs(60))) => {}
            }
        }
    }
}

async fn whole(headers: &HeaderMap, body: Body, largest: usize) -> Result<Vec<u8>> {
    let too_large = || {
        OpError::new(
            "body_too_large",
            format!("the body is over the limit of {largest} bytes"),
            "Send less at once.",
        )
    };
    if body.size_hint().lower() > largest as u64 {
        return Err(too_large());
    }
    let (mut parts, mut bytes, started) = (body.into_data_stream(), Vec::new(), Instant::now());
    let too_slow = |_| OpError::new("body_too_slow", "the body came too slowly", "Send it again.");
    while let Some(part) = timeout_at(
        started + BODY_PATIENCE + Duration::from_secs((bytes.len() / SLOWEST_BYTES) as u64),
        parts.next(),
    )
    .await
    .map_err(too_slow)?
    {
        bytes.extend(part.map_err(|_| OpError::invalid("the body", "was cut short"))?);
        if bytes.len() > largest {
            return Err(too_large());
        }
    }
    let kind = text(headers, header::CONTENT_TYPE).and_then(|kind| kind.split(';').next());
    if !bytes.is_empty()
        && !kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json"))
    {
        return Err(OpError::new(
            "json_required",
            "the body must be JSON",
            "Send `Content-Type: application/json`.",
        ));
    }
    Ok(bytes)
}

async fn check(
    shared: Arc<Shared>,
    peer: IpAddr,
    request: Request,
    next: Next,
) -> Result<Response> {
    let (settings, path) = (&shared.settings, request.uri().path());
    check_host_and_origin(settings, request.headers())?;
    // The last is the one that the proxy itself saw.
    let forwarded = request
        .headers()
        .get_all("x-forwarded-for")
        .iter()
        .next_back()
        .filter(|_| settings.is_behind_proxy);
    let address = forwarded
        .and_then(|all| all.to_str().ok()?.rsplit(',').next()?.trim().parse().ok())
        .unwrap_or(peer);
    let (secret, credential) = match [HEALTH, SIGN_IN].contains(&path) {
        true => (String::new(), None),
        false => {
            let secret = secret(settings, &request)?;
            let credential = shared.credential(&secret).await?;
            if let Err(refusal) = within(&shared.limits.by_token, &credential.id) {
                return Ok(*refusal);
            }
            (secret, Some(credential))
        }
    };
    let largest = if credential.is_some() { MAX_REQUEST_BYTES } else { LARGEST_SIGN_IN };
    let (visitor, (mut head, body)) =
        (Visitor { shared, address, credential, secret: secret.into() }, request.into_parts());
    let body = tokio::select! {
        biased;
        () = visitor.loses_credential() => return Err(unauthorized()),
        body = whole(&head.headers, body, largest) => body?,
    };
    head.extensions.insert(visitor.clone());
    // A call that ends its own credential is answered in the same step of the core.
    let revoked = async {
        visitor.loses_credential().await;
        sleep(Duration::from_millis(100)).await;
    };
    tokio::select! {
        biased;
        response = next.run(Request::from_parts(head, body.into())) => Ok(response),
        () = revoked => Err(unauthorized()),
    }
}

pub(super) async fn admit(
    State(shared): State<Arc<Shared>>,
    Extension(Peer(peer)): Extension<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = check(shared.clone(), peer, request, next)
        .await
        .unwrap_or_else(|error| replies::error(&error));
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    *shared
        .responses
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .entry(response.status().as_u16())
        .or_default() += 1;
    response
}
