//! Search over every project: as a page, and as the list under Ctrl+K.

use axum::{extract::Request, response::Response};
use malote_api::{
    http::request,
    page::{ListPage, Paging, Window},
    projects::ListProjects,
    search::{RecordHit, SearchRecords},
};
use malote_base::{BestEffort, SpaceId};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::prelude::*;
use crate::{frame, navigation, page::address};

/// In the palette: of the views and projects, and of the records.
const MOST_PLACES: usize = 60;
const MOST_HITS: usize = 8;

/// A lesson for every project is shown in any.
fn url(hit: &RecordHit, any_project: Option<SpaceId>) -> String {
    match hit.project_id.or(any_project) {
        Some(project) => url_of(&project.to_string(), hit.kind, hit.id),
        None => "/".into(),
    }
}

fn title<'a>(p: &Page, hit: &'a RecordHit) -> &'a str {
    hit.title.non_empty().unwrap_or(p.word(hit.kind.name()))
}

/// With no words, nothing is found.
async fn search(p: &Page, query: &str, paging: Paging) -> Result<ListPage<RecordHit>> {
    if query.is_empty() {
        return Ok(ListPage { items: Vec::new(), total: 0, next_cursor: None });
    }
    let query = query.to_owned();
    p.get(SearchRecords { query, all_projects: true, paging, ..Default::default() }).await
}

fn hit_row(p: &Page, hit: &RecordHit, any_project: Option<SpaceId>) -> Markup {
    let title = html! { a href=(url(hit, any_project)) { (title(p, hit)) } };
    let below = html! { @if hit.snippet != hit.title { span.clip.rest { (hit.snippet) } } };
    let end = html! {
        span.dim.clip { (hit.project_name.or_empty()) } (chip(p, &hit.status))
        span.chip { (p.word(hit.kind.name())) } (when(p, hit.at))
    };
    row(hit.id, icon_of(hit.kind), title, below, end)
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let query = p.param("q").unwrap_or_default().trim();
    let found = search(&p, query, p.paging()).await;
    let projects = p.get(ListProjects { window: Window { limit: Some(1), offset: None } }).await?;
    let any_project = projects.first().map(|project| project.id);
    let none = match query {
        "" => p.t(
            "Type a few words. Tasks, checkpoints, decisions, documents, messages and memories \
             are all searched.",
            "Digite algumas palavras. A busca cobre tarefas, checkpoints, decisões, documentos, \
             mensagens e memórias.",
        ),
        _ => p.t(
            "Nothing has all of those words. Try fewer.",
            "Nada tem todas essas palavras. Tente menos.",
        ),
    };
    let label = p.t("Search every project", "Buscar em todos os projetos");
    let body = html! {
        form.inline.search data-key="search" role="search" {
            (FormField::line(FieldName::new("q"), label).value(query))
            button.primary { (p.t("Search", "Buscar")) }
        }
        @match &found {
            Err(error) => p.fault role="alert" { (error.message) },
            Ok(found) => {
                (Section::new(p.t("Results", "Resultados"))
                    .counting(found.total)
                    .or(none)
                    .rows(found.items.iter().map(|hit| hit_row(&p, hit, any_project))))
                (pager(&p, found.next_cursor.as_deref()))
            }
        }
    };
    Ok(Screen::new(p.t("Search", "Buscar"), body))
}

fn folded(text: &str) -> String {
    text.to_lowercase().nfd().filter(|&letter| !is_combining_mark(letter)).collect()
}

/// A line of the palette.
struct Suggestion<'a> {
    url: String,
    icon: Icon,
    name: &'a str,
    about: String,
}

pub(super) async fn palette(path: request::PathParameters, request: Request) -> Result<Response> {
    let mut p = Page::of(&request.into_parts().0, &path).await?;
    // The project may have been deleted under the page.
    p.enter(p.param("project").map(str::to_owned), false).await.best_effort();
    let query = p.param("q").unwrap_or_default().trim();
    let projects = p.get(ListProjects::default()).await?;
    let found = search(&p, query, first(MOST_HITS)).await.ok();

    let groups = navigation::of_the_project(&p).into_iter().chain(navigation::of_the_node(&p));
    let views = groups.flat_map(|(_, places)| places).map(|place| Suggestion {
        url: place.url,
        icon: place.icon,
        name: place.name,
        about: String::new(),
    });
    let named = projects.iter().map(|project| Suggestion {
        url: format!("/p/{}", project.id),
        icon: Icon::Projects,
        name: &project.name,
        about: p.word("project").into(),
    });
    let wanted = folded(query);
    let places = views.chain(named).filter(|it| folded(it.name).contains(&wanted));
    let mut all: Vec<_> = places.take(MOST_PLACES).collect();

    let any_project = p.project().or(projects.first()).map(|project| project.id);
    for hit in found.iter().flat_map(|found| &found.items) {
        let url = url(hit, any_project);
        let about = match hit.project_name.non_empty() {
            Some(project) => format!("{} · {project}", p.word(hit.kind.name())),
            None => p.word(hit.kind.name()).into(),
        };
        if all.iter().all(|it| it.url != url) {
            all.push(Suggestion { url, icon: icon_of(hit.kind), name: title(&p, hit), about });
        }
    }
    if !query.is_empty() {
        all.push(Suggestion {
            url: address("/search", [("q", query)]),
            icon: Icon::Search,
            name: p.t("All results", "Todos os resultados"),
            about: found.as_ref().map_or(0, |found| found.total).to_string(),
        });
    }
    Ok(frame::fragment(html! {
        @for (at, it) in all.iter().enumerate() {
            a id={ "found-" (at) } role="option" aria-selected=(at == 0) tabindex="-1"
                href=(it.url) {
                (it.icon) span.clip { (it.name) } span.dim.clip { (it.about) }
            }
        }
    }))
}
