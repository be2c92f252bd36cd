//! The style sheet, the scripts and the icon, which are inside the binary.

use std::sync::LazyLock;

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use malote_api::{Code, OpError, Result, http::request};

const STYLE: &str = concat!(
    include_str!("assets/base.css"),
    include_str!("assets/frame.css"),
    include_str!("assets/parts.css"),
    include_str!("assets/forms.css"),
    include_str!("assets/views.css"),
);
/// As SVG.
pub const ICON: &str = include_str!("assets/icon.svg");
/// Browsers load them as they are, as modules.
pub(super) const SCRIPTS: [(&str, &str); 11] = [
    ("main.js", include_str!("assets/main.js")),
    ("board.js", include_str!("assets/board.js")),
    ("clock.js", include_str!("assets/clock.js")),
    ("controls.js", include_str!("assets/controls.js")),
    ("dom.js", include_str!("assets/dom.js")),
    ("forms.js", include_str!("assets/forms.js")),
    ("live.js", include_str!("assets/live.js")),
    ("morph.js", include_str!("assets/morph.js")),
    ("palette.js", include_str!("assets/palette.js")),
    ("rivals.js", include_str!("assets/rivals.js")),
    ("session.js", include_str!("assets/session.js")),
];
/// Each has a page to itself.
const LONE_SCRIPTS: [(&str, &str); 2] = [
    ("entrance.js", include_str!("assets/entrance.js")),
    ("opening.js", include_str!("assets/opening.js")),
];

fn scripts() -> impl Iterator<Item = (&'static str, &'static str)> {
    SCRIPTS.into_iter().chain(LONE_SCRIPTS)
}

/// In every address, so that browsers can keep an asset for good.
pub(super) static VERSION: LazyLock<String> = LazyLock::new(|| {
    let all: String = [STYLE, ICON].into_iter().chain(scripts().map(|(_, text)| text)).collect();
    format!("{:.12}", blake3::hash(all.as_bytes()).to_hex().as_str())
});

pub(super) fn url(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

pub(super) async fn serve(path: request::PathParameters) -> Result<Response> {
    let name = request::parameters(&path)?.last().map_or("", |(_, name)| name);
    let (kind, text) = match (name, scripts().find(|(known, _)| *known == name)) {
        ("style.css", _) => ("text/css; charset=utf-8", STYLE),
        ("icon.svg", _) => ("image/svg+xml", ICON),
        (_, Some((_, script))) => ("text/javascript; charset=utf-8", script),
        _ => {
            return Err(OpError::new(
                Code::RouteNotFound,
                "there is no such asset",
                "Reload the page.",
            ));
        }
    };
    let lasting = "private, max-age=31536000, immutable";
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, lasting)], text).into_response())
}
