//! A browser's language and theme, which it keeps in cookies.

use axum::http::{HeaderMap, header};
use malote_api::http::request;
use malote_base::Language;

pub(super) const LANGUAGE_COOKIE: &str = "malote_lang";
pub(super) const THEME_COOKIE: &str = "malote_theme";
pub(super) const THEMES: [&str; 3] = ["dark", "light", "system"];

#[derive(Clone, Copy)]
pub(super) struct Preferences {
    pub language: Language,
    pub theme: &'static str,
}

impl Preferences {
    /// The language is the person's choice, or else the node's, or else the browser's.
    pub fn of(headers: &HeaderMap, nodes: Option<Language>) -> Self {
        let known = |name: &str| Language::parse("", name.split(';').next()?).ok();
        let chosen = request::cookie(headers, LANGUAGE_COOKIE).and_then(|name| known(&name));
        let accepted = request::text(headers, header::ACCEPT_LANGUAGE).unwrap_or_default();
        let theme = request::cookie(headers, THEME_COOKIE);
        Self {
            language: chosen.or(nodes).or(accepted.split(',').find_map(known)).unwrap_or_default(),
            theme: THEMES.into_iter().find(|it| theme.as_deref() == Some(it)).unwrap_or(THEMES[0]),
        }
    }
}
