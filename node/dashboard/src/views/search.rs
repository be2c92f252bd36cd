//! Search over every project: as a page, and as the list under Ctrl+K.

use axum::{extract::Request, response::Response};
use malote_api::http::request;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{
    super::{frame, navigation, page::address},
    prelude::*,
};

const MOST_IN_PALETTE: usize = 8;

/// A lesson for every project is shown in any.
fn url(hit: &Value, fallback: &str) -> String {
    match hit.some("projectId").unwrap_or(fallback) {
        "" => "/".into(),
        project => url_of(project, hit.text("kind"), hit.text("id")),
    }
}

fn title<'a>(p: &Page, hit: &'a Value) -> &'a str {
    hit.some("title").unwrap_or(p.word(hit.text("kind")))
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let query = p.param("q").map(str::trim).filter(|query| !query.is_empty());
    let found = match query {
        Some(query) => {
            p.get_page("search_records", json!({ "query": query, "allProjects": true })).await
        }
        None => Ok(Value::Null),
    };
    let projects = p.get("list_projects", json!({ "limit": 1 })).await?;
    let one = |hit: &Value| {
        let end = html! {
            span.dim.clip { (hit.text("projectName")) } (chip(&p, hit.text("status")))
            span.chip { (p.word(hit.text("kind"))) } (when(&p, hit, "at"))
        };
        let below = html! { @if hit["snippet"] != hit["title"] { span.clip.rest { (hit.text("snippet")) } } };
        row(
            hit.text("id"),
            icon_of(hit.text("kind")),
            html! { a href=(url(hit, projects[0].text("id"))) { (title(&p, hit)) } },
            below,
            end,
        )
    };
    let body = html! {
        form.inline.search data-key="search" role="search" {
            (
                Field::line(
                    "q", p.t("Search every project", "Buscar em todos os projetos"),
                ).value(query.unwrap_or_default())
            )
            button.primary { (p.t("Search", "Buscar")) }
        }
        @match &found {
            Err(error) => p.fault role="alert" { (error.message) },
            Ok(found) => {
                (Section::new(p.t("Results", "Resultados")).counting(found.number("total")).or(match query {
                    Some(_) => p.t(
                        "Nothing has all of those words. Try fewer.",
                        "Nada tem todas essas palavras. Tente menos.",
                    ),
                    None => p.t("Type a few words. Tasks, checkpoints, decisions, documents, messages and memories are all searched.",
                                "Digite algumas palavras. A busca cobre tarefas, checkpoints, decisões, documentos, mensagens e memórias."),
                }).rows(found.items().iter().map(one)))
                (pager(&p, found))
            }
        }
    };
    Ok(View::new(p.t("Search", "Buscar"), body))
}

fn folded(text: &str) -> String {
    text.to_lowercase().nfd().filter(|&letter| !is_combining_mark(letter)).collect()
}

pub(super) async fn palette(path: request::PathParameters, request: Request) -> Result<Response> {
    let mut p = Page::of(&request.into_parts().0, &path).await?;
    // The project may have been deleted under the page.
    let _ = p.enter(p.param("project").map(str::to_owned), false).await;
    let query = p.param("q").unwrap_or_default().trim();
    let wanted = folded(query);
    let projects = p.get("list_projects", json!({})).await?;
    let places = navigation::of_the_project(&p)
        .into_iter()
        .chain(navigation::of_the_node(&p))
        .flat_map(|(_, places)| places);
    let places = places.map(|place| (place.url, place.icon, place.name, String::new()));
    let named = projects.items().iter().map(|it| {
        (format!("/p/{}", it.text("id")), Icon::Projects, it.text("name"), p.word("project").into())
    });
    let mut options: Vec<_> =
        places.chain(named).filter(|option| folded(option.2).contains(&wanted)).take(60).collect();
    let found = match query {
        "" => Value::Null,
        _ => p
            .get(
                "search_records",
                json!({ "query": query, "allProjects": true, "limit": MOST_IN_PALETTE }),
            )
            .await
            .unwrap_or_default(),
    };
    let fallback = p.project().some("id").unwrap_or(projects[0].text("id"));
    for hit in found.items() {
        let about = [Some(p.word(hit.text("kind"))), hit.some("projectName")]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" · ");
        let url = url(hit, fallback);
        if options.iter().all(|option| option.0 != url) {
            options.push((url, icon_of(hit.text("kind")), title(&p, hit), about));
        }
    }
    if !query.is_empty() {
        let total = found.number("total").to_string();
        options.push((
            address("/search", [("q", query)]),
            Icon::Search,
            p.t("All results", "Todos os resultados"),
            total,
        ));
    }
    Ok(frame::fragment(html! {
        @for (at, (url, icon, name, about)) in options.into_iter().enumerate() {
            a id={ "found-" (at) } role="option" aria-selected=(at == 0) tabindex="-1" href=(url) {
                (icon) span.clip { (name) } span.dim.clip { (about) }
            }
        }
    }))
}
