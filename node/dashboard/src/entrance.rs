//! Signing in and out.
//!
//! Invariant: a browser never has a credential in a cookie, which it would send to every port of
//! the host. It keeps the token in the storage of this origin, and scripts send it. A browser that
//! goes to an address sends no token, and gets the *opening page*, whose script asks again with it.

use axum::{
    Extension,
    extract::Request,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use cookie::{Cookie, SameSite};
use malote_api::{
    Op, Result,
    access::{
        accounts::{SignIn, SignOut},
        dashboard::SignInByLink,
        tokens::RevokeAuthToken,
    },
    http::{replies, request},
    operation::to_json,
};
use malote_base::{Language, SpaceId};
use maud::{DOCTYPE, Markup, html};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Map;

use super::{
    Guest, assets,
    calls::from_json,
    field_name::{FieldName, argument},
    frame,
    parts::{FormField, Icon},
    preferences::{LANGUAGE_COOKIE, Preferences},
};

/// A new session's token, and the path of the page to show with it.
pub struct NewSession<'a> {
    token: &'a str,
    onward: &'a str,
}

/// It has no body, since its script writes the rest of the document.
pub fn opening_page(welcome: Option<NewSession<'_>>) -> Response {
    let token = welcome.as_ref().map(|it| it.token);
    let onward = welcome.as_ref().map(|it| it.onward);
    let page = html! {
        (DOCTYPE)
        meta charset="utf-8";
        script src=(assets::url("opening.js")) data-token=[token] data-onward=[onward] {}
    };
    frame::document(StatusCode::OK, page)
}

fn ways_in(language: Language) -> Markup {
    let t = |english, portuguese| language.pick(english, portuguese);
    let username = FormField::line(argument!(SignIn, username), t("Username", "Usuário"));
    let password =
        FormField::secret(argument!(SignIn, password), t("Password", "Senha"), "current-password");
    let token = FormField::secret(FieldName::new("token"), t("Or a token", "Ou um token"), "off");
    html! {
        form #password method="post" {
            (username.required())
            (password.required())
            button.primary { (t("Sign in", "Entrar")) }
        }
        form #token method="post" {
            (token.required())
            button { (t("Use the token", "Usar o token")) }
        }
    }
}

/// `is_local` is for the door that `malote dashboard` opens.
pub fn sign_in_page(
    headers: &HeaderMap,
    nodes_language: Option<Language>,
    is_local: bool,
    has_spent_link: bool,
) -> Response {
    let Preferences { language, theme } = Preferences::of(headers, nodes_language);
    let t = |english, portuguese| language.pick(english, portuguese);
    let page = html! {
        (DOCTYPE)
        html lang=(frame::language_tag(language)) data-theme=(theme) {
            head {
                (frame::metadata(t("Sign in", "Entrar")))
                (frame::looks())
                script type="module" src=(assets::url("entrance.js")) {}
            }
            body {
                main.entrance data-gone=(t(
                    "The node does not answer.", "O nó não responde.",
                )) {
                    h1 { (Icon::Pouch) "Malote" }
                    p.fault role="alert" {
                        @if has_spent_link {
                            (t("That link was used already, or is more than 10 minutes old.",
                               "Esse link já foi usado, ou tem mais de 10 minutos."))
                        }
                    }
                    @if is_local {
                        p {
                            (t(
                                "To come in, run this on the node's machine:",
                                "Para entrar, rode isto na máquina do nó:",
                            ))
                        }
                        pre { "malote dashboard" }
                        details {
                            summary {
                                (t("Use an account or a token", "Usar uma conta ou um token"))
                            }
                            (ways_in(language))
                        }
                    } @else {
                        (ways_in(language))
                    }
                }
            }
        }
    };
    let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
    (challenge, frame::document(StatusCode::UNAUTHORIZED, page)).into_response()
}

/// Signing in and out happens outside any page.
async fn call<O>(visitor: &Guest, input: O) -> Result<O::Output>
where
    O: Op<Output: DeserializeOwned> + Serialize,
{
    from_json(&visitor.call(visitor.caller(), O::NAME, to_json(input)?, None).await.result?)
}

/// The link of `malote dashboard`.
pub(super) async fn enter(Extension(visitor): Extension<Guest>, request: Request) -> Response {
    let query = request::query(request.uri());
    let param = |name: &str| query.get(name).and_then(|value| value.as_str()).unwrap_or_default();
    let headers = request.into_parts().0.headers;
    // Only a project is taken from the link, so that it cannot lead elsewhere.
    let project = param("project").parse::<SpaceId>();
    let onward = project.map_or("/".into(), |id| format!("/p/{id}"));
    let Ok(session) = call(&visitor, SignInByLink { link: param("link").into() }).await else {
        return sign_in_page(
            &headers,
            visitor.node_language(),
            visitor.is_at_dashboard_door(),
            true,
        );
    };
    let mut response = opening_page(Some(NewSession { token: &session.token, onward: &onward }));
    if let Ok(language) = Language::parse("lang", param("lang")) {
        let cookie = Cookie::build((LANGUAGE_COOKIE, frame::language_tag(language)));
        let cookie = cookie.path("/").same_site(SameSite::Strict).to_string();
        response.headers_mut().extend(cookie.parse().map(|value| (header::SET_COOKIE, value)));
    }
    response
}

/// Ends a session. A token is only forgotten, as others may be using it.
pub(super) async fn leave(Extension(visitor): Extension<Guest>) -> Result<Response> {
    match visitor.credential() {
        Some(held) if held.is_local => {
            let revoke = RevokeAuthToken { token_id: held.id.to_string(), revoked_by: None };
            call(&visitor, revoke).await?;
        }
        Some(held) if held.account.is_some() => {
            call(&visitor, SignOut {}).await?;
        }
        _ => {}
    }
    Ok(replies::json(&Map::new().into()))
}
