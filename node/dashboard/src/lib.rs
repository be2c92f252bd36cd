//! The dashboard: pages that the node renders from what the table of operations answers.
//!
//! Invariant: stored text reaches a page only through maud, which escapes it, or through
//! `parts::prose`, which drops markup. The content security policy stands behind both.
//!
//! Operations, their arguments and their results are named by the types of `malote_api`, so that a
//! renamed one does not compile: see `calls` for pages, and `field_name` for forms.
//!
//! A page is live by being fetched again whenever the node says that something changed.

mod actions;
mod assets;
mod calls;
mod deeds;
mod entrance;
mod field_name;
mod frame;
mod hints;
mod navigation;
mod page;
mod parts;
mod preferences;
mod submission;
mod text;
mod transfers;
mod views;
mod visitor;

use std::{future, pin::Pin, sync::Arc};

pub use assets::ICON;
use axum::{
    Router,
    extract::{FromRequestParts, RawPathParams, Request},
    http::{Method, header},
    response::Response,
    routing::{MethodRouter, delete, get, post},
};
pub use entrance::{opening_page, sign_in_page};
use frame::Screen;
use malote_api::{Code, OpError, Result, access::dashboard::ENTRANCE, http::request};
use page::Page;
pub use visitor::{Guest, Visit};

/// How the paths begin whose body is a file.
pub const UPLOADS: &str = "/upload/";

/// How the paths begin that are the same on every node, and need no credential.
pub const ASSETS: &str = "/assets/";

/// Whether a browser asks, for a person to read the answer.
pub fn is_for_a_page(request: &Request) -> bool {
    let accepted = request::text(request.headers(), header::ACCEPT).unwrap_or_default();
    request.method() == Method::GET
        && accepted.contains("text/html")
        && !request::is_for_programs(request)
}

/// A view that has lost its type, so that the routing around it is compiled once.
type AnyView = Arc<dyn Fn(Arc<Page>) -> Showing + Send + Sync>;
type Showing = Pin<Box<dyn Future<Output = Result<Screen>> + Send>>;

async fn respond(request: Request, view: AnyView) -> Result<Response> {
    let mut head = request.into_parts().0;
    let path = RawPathParams::from_request_parts(&mut head, &()).await;
    let mut page = Page::of(&head, &path).await?;
    let entered = page.enter_project().await;
    let page = Arc::new(page);
    let shown = match entered {
        Ok(()) => view(page.clone()).await,
        Err(error) => Err(error),
    };
    Ok(frame::respond(&page, shown))
}

fn page<F>(view: fn(Arc<Page>) -> F) -> MethodRouter
where
    F: Future<Output = Result<Screen>> + Send + 'static,
{
    any_page(Arc::new(move |page| Box::pin(view(page))))
}

fn any_page(view: AnyView) -> MethodRouter {
    get(move |request: Request| respond(request, view))
}

pub async fn no_such_page(request: Request) -> Result<Response> {
    let absent =
        || OpError::new(Code::RouteNotFound, "there is no such page", "Check its address.");
    respond(request, Arc::new(move |_| Box::pin(future::ready(Err(absent()))))).await
}

pub fn router() -> Router {
    views::router()
        .route(ENTRANCE, get(entrance::enter))
        .route("/session", delete(entrance::leave))
        .route("/assets/{version}/{name}", get(assets::serve))
        .route("/do/{action}", post(actions::serve))
        .route("/upload/{action}", post(transfers::upload))
        .route("/p/{project}/files/{id}/raw", get(transfers::attachment))
        .route("/p/{project}/export", get(transfers::export))
}
