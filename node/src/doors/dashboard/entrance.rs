//! Signing in and out. A stranger gets one page that stands alone, as the assets need a session.

use axum::{
    Extension,
    extract::Request,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
};
use cookie::{Cookie, SameSite};
use data_encoding::BASE64;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    assets, frame,
    json::Json,
    parts::{Field, Icon},
    preferences::{LANGUAGE_COOKIE, Preferences},
};
use crate::{
    Language,
    doors::http::{self, Visitor},
    error::Result,
};

const SCRIPT: &str = include_str!("assets/entrance.js");

fn ways_in(language: Language) -> Markup {
    let t = |english, portuguese| language.pick(english, portuguese);
    html! {
        form #password method="post" {
            (Field::line("username", t("Username", "Usuário")).required())
            (Field::secret("password", t("Password", "Senha"), "current-password").required())
            button.primary { (t("Sign in", "Entrar")) }
        }
        form #token method="post" {
            (Field::secret("token", t("Or a token", "Ou um token"), "off").required())
            button { (t("Use the token", "Usar o token")) }
        }
    }
}

/// `is_local` is for the door that `malote dashboard` opens.
pub(in crate::doors) fn sign_in_page(
    headers: &HeaderMap,
    nodes_language: Option<Language>,
    is_local: bool,
    has_spent_link: bool,
) -> Response {
    let Preferences { language, theme } = Preferences::of(headers, nodes_language);
    let t = |english, portuguese| language.pick(english, portuguese);
    let is_from_elsewhere = http::text(headers, "sec-fetch-site") == Some("cross-site");
    let hash = |text: &str| format!("'sha256-{}'", BASE64.encode(&Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; style-src {}; script-src {}; img-src data:; connect-src 'self'; \
         form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
        hash(assets::STYLE),
        hash(SCRIPT)
    );
    let page = html! {
        (DOCTYPE)
        html lang=(frame::language_tag(language)) data-theme=(theme) {
            head {
                (frame::metadata(t("Sign in", "Entrar")))
                link rel="icon" href={ "data:image/svg+xml;base64," (BASE64.encode(assets::ICON.as_bytes())) };
                style { (PreEscaped(assets::STYLE)) }
            }
            body {
                main.entrance data-from-elsewhere[is_from_elsewhere] data-gone=(t("The node does not answer.", "O nó não responde.")) {
                    h1 { (Icon::Pouch) "Malote" }
                    p.fault role="alert" {
                        @if has_spent_link {
                            (t("That link was used already, or is more than 10 minutes old.",
                               "Esse link já foi usado, ou tem mais de 10 minutos."))
                        }
                    }
                    @if is_local {
                        p { (t("To come in, run this on the node's machine:", "Para entrar, rode isto na máquina do nó:")) }
                        pre { "malote dashboard" }
                        details {
                            summary { (t("Use an account or a token", "Usar uma conta ou um token")) }
                            (ways_in(language))
                        }
                    } @else {
                        (ways_in(language))
                    }
                }
                script type="module" { (PreEscaped(SCRIPT)) }
            }
        }
    };
    let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
    (challenge, frame::document(StatusCode::UNAUTHORIZED, &policy, page)).into_response()
}

/// The link of `malote dashboard`.
pub(super) async fn enter(Extension(visitor): Extension<Visitor>, request: Request) -> Response {
    let (query, headers) =
        (Value::from(http::query(request.uri())), request.into_parts().0.headers);
    // Only a project is taken from the link, so that it cannot lead elsewhere.
    let project = query.text("project").parse::<malote_store::SpaceId>();
    let onward = Redirect::to(&project.map_or("/".into(), |id| format!("/p/{id}")));
    let held = visitor.held_cookie(&headers).filter(|held| (1..=100).contains(&held.len()));
    let asked = json!({ "link": query["link"], "replaces": held });
    let Ok(session) = visitor.call("sign_in_by_link", asked).await.result else {
        return sign_in_page(
            &headers,
            visitor.node_language(),
            visitor.is_at_dashboard_door(),
            true,
        );
    };
    let mut response = visitor.with_cookie(session.text("token"), onward);
    if let Ok(language) = Language::parse("lang", query.text("lang")) {
        let cookie = Cookie::build((LANGUAGE_COOKIE, frame::language_tag(language)));
        let cookie = cookie.path("/").same_site(SameSite::Strict).to_string();
        response.headers_mut().extend(cookie.parse().map(|value| (header::SET_COOKIE, value)));
    }
    response
}

/// Gives the browser the token that it sent as its cookie.
pub(super) async fn keep_token(Extension(visitor): Extension<Visitor>) -> Response {
    visitor.with_cookie(&visitor.secret, http::json(&json!({})))
}

/// Ends a session. A token is only forgotten, as others may be using it.
pub(super) async fn leave(Extension(visitor): Extension<Visitor>) -> Result<Response> {
    match visitor.credential.as_deref() {
        Some(held) if held.is_local => {
            visitor.call("revoke_auth_token", json!({ "tokenId": held.id })).await.result?;
        }
        Some(held) if held.account.is_some() => {
            visitor.call("sign_out", json!({})).await.result?;
        }
        _ => {}
    }
    Ok(visitor.with_cookie("", http::json(&json!({}))))
}
