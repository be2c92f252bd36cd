//! What every request must pass: its host and origin, a credential, a rate, and limits on its body.

use std::{
    net::IpAddr,
    num::NonZeroU32,
    sync::{Arc, PoisonError},
    time::Duration,
};

use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use governor::{DefaultKeyedRateLimiter, Quota, clock::Clock};
use malote_api::{
    Code, MAX_REQUEST_BYTES, OpError, Result,
    access::dashboard::ENTRANCE,
    caller::Credential,
    config::http::HttpSettings,
    http::{
        body, replies,
        request::{cookie, is_for_programs, text, token},
    },
};
use malote_dashboard::{ASSETS, Guest, UPLOADS};
use malote_services::access::CredentialKey;
use malote_store::{RecordId, Timestamp};
use tokio::time::sleep;
use url::Url;

use super::{DoorShared, api, visitor::HttpVisitor};

pub(super) const HEALTH: &str = "/api/health";
pub(super) const SIGN_IN: &str = "/api/auth/login";
/// What anyone at all may send.
const LARGEST_SIGN_IN: usize = 8 << 10;
/// How many seconds of its rate a token may use at once.
const BURST: NonZeroU32 = NonZeroU32::new(10).unwrap();
const SIGN_INS_A_MINUTE: NonZeroU32 = NonZeroU32::new(10).unwrap();
static HEADERS: [(header::HeaderName, &str); 5] = [
    (header::HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
];

/// The other end of the connection.
#[derive(Clone, Copy)]
pub(super) struct RemoteAddress(pub IpAddr);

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
            Code::RateLimited,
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

/// A page elsewhere can point a name of its own at this machine, but not an address.
fn check_host_and_origin(settings: &HttpSettings, headers: &HeaderMap) -> Result<()> {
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
            Code::HostForbidden,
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
            Code::OriginForbidden,
            "a page of another origin may not call this node",
            "Call it from a program, with a token.",
        )),
    }
}

/// Any page can put the entrance in an image, and would so use up the person's sign-ins.
fn check_navigation(headers: &HeaderMap) -> Result<()> {
    match text(headers, "sec-fetch-dest") {
        None | Some("document") => Ok(()),
        Some(_) => Err(OpError::new(
            Code::OriginForbidden,
            "this link may not be loaded as part of a page",
            "Open it in a tab of its own.",
        )),
    }
}

fn unauthorized() -> OpError {
    OpError::new(
        Code::Unauthorized,
        "this needs a valid token or session",
        "Send `Authorization: Bearer TOKEN`; an owner makes one with `malote token create`.",
    )
}

fn is_reading(request: &Request) -> bool {
    [Method::GET, Method::HEAD].contains(request.method())
}

/// The session of a program that keeps cookies. No browser is given one, but another port of the
/// host can plant one there. So the dashboard takes none, and a write must have a header that no
/// other page can set.
fn session_cookie(settings: &HttpSettings, request: &Request) -> Result<String> {
    let headers = request.headers();
    let session = cookie(headers, &settings.cookie_name());
    let session = session.filter(|_| is_for_programs(request)).ok_or_else(unauthorized)?;
    if !is_reading(request) && text(headers, "x-workspace-client") != Some("local") {
        return Err(OpError::new(
            Code::ClientHeaderRequired,
            "a write with a session's cookie needs the header X-Workspace-Client: local",
            "Send it, or use a token.",
        ));
    }
    Ok(session)
}

/// What a request shows of who sends it.
enum Proof {
    Secret(String),
    Pass(RecordId),
}

impl DoorShared {
    fn proof(&self, request: &Request) -> Result<Proof> {
        if let Some(token) = token(request.headers()) {
            return Ok(Proof::Secret(token.into()));
        }
        match self.passes.holder(request.uri(), Timestamp::now()).filter(|_| is_reading(request)) {
            Some(holder) => Ok(Proof::Pass(holder)),
            None => session_cookie(&self.settings, request).map(Proof::Secret),
        }
    }

    async fn identify(&self, proof: Result<Proof>) -> Result<Arc<Credential>> {
        match proof? {
            Proof::Secret(secret) => self.credential(CredentialKey::Secret(&secret)).await,
            Proof::Pass(holder) => self.credential(CredentialKey::Proven(holder)).await,
        }
    }

    async fn credential(&self, key: CredentialKey<'_>) -> Result<Arc<Credential>> {
        let mut keyring = self.keyring.subscribe();
        let keyring = keyring.wait_for(Option::is_some).await.map_err(OpError::internal)?;
        let is_at_its_door = |session: &Credential| {
            self.settings.is_for_dashboard && session.port == Some(self.settings.listen.port())
        };
        keyring
            .as_ref()
            .and_then(|keyring| keyring.find(key, Timestamp::now()))
            .filter(|credential| !credential.is_local || is_at_its_door(credential))
            .ok_or_else(|| {
                keyring.as_ref().and_then(|it| it.refusal(key)).unwrap_or_else(unauthorized)
            })
    }

    /// For a browser that asks for a page with no valid credential.
    fn page_for_a_stranger(&self, headers: &HeaderMap) -> Response {
        if token(headers).is_some() {
            let language = self.surroundings.language;
            let is_local = self.settings.is_for_dashboard;
            return malote_dashboard::sign_in_page(headers, language, is_local, false);
        }
        // 0.1.0 left a credential in the browser's cookies.
        let stale = cookie(headers, &self.settings.cookie_name());
        let removal =
            stale.map(|_| [(header::SET_COOKIE, api::session_cookie(&self.settings, ""))]);
        (removal, malote_dashboard::opening_page(None)).into_response()
    }
}

impl HttpVisitor {
    /// Ends when its credential is revoked, expires, or allows something else than it did.
    pub async fn loses_credential(&self) {
        let Some(held) = &self.credential else { return std::future::pending().await };
        let mut keyring = self.shared.keyring.subscribe();
        while self
            .shared
            .credential(CredentialKey::Proven(held.id))
            .await
            .is_ok_and(|now| now == *held)
        {
            let left = held.expires.map_or(Duration::MAX, |end| end.since(Timestamp::now()));
            tokio::select! {
                _ = keyring.changed() => {}
                () = sleep(left.min(Duration::from_secs(60))) => {}
            }
        }
    }
}

async fn check(
    shared: Arc<DoorShared>,
    peer: IpAddr,
    request: Request,
    next: Next,
) -> Result<Response> {
    let settings = &shared.settings;
    let path = request.uri().path();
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
    let is_entrance = path == ENTRANCE && settings.is_for_dashboard;
    if is_entrance {
        check_navigation(request.headers())?;
        if let Err(refusal) = shared.limits.sign_in(address, "") {
            return Ok(*refusal);
        }
    }
    let is_public = is_entrance || [HEALTH, SIGN_IN].contains(&path) || path.starts_with(ASSETS);
    let is_upload = path.starts_with(UPLOADS);
    let is_page = malote_dashboard::is_for_a_page(&request);
    let credential = match is_public {
        true => None,
        false => {
            let proof = shared.proof(&request);
            let credential = match shared.identify(proof).await {
                Err(_) if is_page => return Ok(shared.page_for_a_stranger(request.headers())),
                found => found?,
            };
            if let Err(refusal) = within(&shared.limits.by_token, &credential.id) {
                return Ok(*refusal);
            }
            Some(credential)
        }
    };
    let largest = if credential.is_some() { MAX_REQUEST_BYTES } else { LARGEST_SIGN_IN };
    let visitor = HttpVisitor { shared, address, credential };
    let (mut head, body) = request.into_parts();
    // An upload goes to a file, under a limit of its own.
    let body = match is_upload {
        true => body,
        false => tokio::select! {
            biased;
            () = visitor.loses_credential() => return Err(unauthorized()),
            bytes = body::whole_json(&head.headers, body, largest) => bytes?.into(),
        },
    };
    head.extensions.insert(visitor.clone());
    head.extensions.insert::<Guest>(Arc::new(visitor.clone()));
    // A call that ends its own credential is answered in the same step of the core.
    let revoked = async {
        visitor.loses_credential().await;
        sleep(Duration::from_millis(100)).await;
    };
    tokio::select! {
        biased;
        response = next.run(Request::from_parts(head, body)) => Ok(response),
        () = revoked => Err(unauthorized()),
    }
}

pub(super) async fn admit(
    State(shared): State<Arc<DoorShared>>,
    Extension(RemoteAddress(peer)): Extension<RemoteAddress>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = check(shared.clone(), peer, request, next)
        .await
        .unwrap_or_else(|error| replies::error(&error));
    for (name, value) in &HEADERS {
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
