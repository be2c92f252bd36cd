//! What is around every view: the document, the sidebar, the header, and the scripts' words.

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use malote_api::{OpError, Result, http::replies};
use malote_base::{Language, fit};
use maud::{DOCTYPE, Markup, html};

use super::{
    assets,
    navigation::{self, Group},
    page::Page,
    parts::{Icon, avatar, empty, hint},
    preferences::{LANGUAGE_COOKIE, THEME_COOKIE, THEMES},
    text::OptionalText,
};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// Times, leases and freshness change with no event. Asking also keeps the node awake.
const REFRESH_SECONDS: u32 = 30;

pub(super) struct Screen {
    title: String,
    /// Whether the body has the heading, as a record's page does.
    is_record: bool,
    actions: Markup,
    body: Markup,
    is_wide: bool,
    refresh_seconds: u32,
}

impl Screen {
    pub fn new(title: &str, body: Markup) -> Self {
        let title = fit::clip(title, 200);
        let actions = html! {};
        Self {
            title,
            is_record: false,
            actions,
            body,
            is_wide: false,
            refresh_seconds: REFRESH_SECONDS,
        }
    }

    pub fn of_record(title: &str, body: Markup) -> Self {
        Self { is_record: true, ..Self::new(title, body) }
    }

    pub fn with_actions(self, actions: Markup) -> Self {
        Self { actions, ..self }
    }

    pub fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    /// For what changes often with no entry. With 0 it has left a part out, and is asked for again
    /// at once.
    pub fn refreshed_after(self, refresh_seconds: u32) -> Self {
        Self { refresh_seconds, ..self }
    }
}

pub(super) fn language_tag(language: Language) -> &'static str {
    language.pick("en", "pt-BR")
}

pub(super) fn metadata(title: &str) -> Markup {
    html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        title { (title) " · Malote" }
    }
}

/// The icon and the style sheet.
pub(super) fn looks() -> Markup {
    html! {
        link rel="icon" href=(assets::url("icon.svg"));
        link rel="stylesheet" href=(assets::url("style.css"));
    }
}

pub(super) fn document(status: StatusCode, page: Markup) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "text/html; charset=utf-8"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
    ];
    (status, headers, page.into_string()).into_response()
}

pub(super) fn fragment(markup: Markup) -> Response {
    document(StatusCode::OK, markup)
}

fn project_name(p: &Page) -> Option<&str> {
    p.project()?.name.non_empty()
}

fn groups(p: &Page, groups: &[Group]) -> Markup {
    html! {
        @for (heading, places) in groups {
            .group {
                @if !heading.is_empty() { p { (heading) } }
                @for place in places {
                    a href=(place.url) aria-current=[place.is_open(p).then_some("page")] {
                        (place.icon) span { (place.name) }
                        @if place.count > 0 { span.count.waiting { (place.count) } }
                    }
                }
            }
        }
    }
}

fn account(p: &Page) -> Markup {
    let choice = |cookie, label, current: &str, options: &[(&str, &str)]| {
        html! {
            label.field {
                span { (label) }
                select data-cookie=(cookie) {
                    @for (value, name) in options {
                        option value=(value) selected[*value == current] { (name) }
                    }
                }
            }
        }
    };
    let themes =
        [p.t("Dark", "Escuro"), p.t("Light", "Claro"), p.t("As the system", "Como o sistema")];
    let themes: Vec<_> = THEMES.into_iter().zip(themes).collect();
    let languages = [("en", "English"), ("pt-BR", "Português (Brasil)")];
    let language = language_tag(p.language);
    html! {
        button.me.quiet popovertarget="preferences" {
            (avatar(&p.me.name))
            span.clip { (p.me.name) span.dim { " · " (p.me.device) } }
            span.unseen { (p.t("Preferences", "Preferências")) }
            (Icon::Settings)
        }
        #preferences popover {
            (choice(THEME_COOKIE, p.t("Theme", "Tema"), p.theme, &themes))
            (choice(LANGUAGE_COOKIE, p.t("Language", "Idioma"), language, &languages))
            button data-leave { (p.t("Sign out", "Sair")) }
        }
    }
}

fn sidebar(p: &Page) -> Markup {
    html! {
        nav.sidebar aria-label=(p.t("Views", "Telas")) {
            a.brand href="/" title=(p.t("All projects", "Todos os projetos")) {
                (Icon::Pouch) span.clip { (project_name(p).unwrap_or("Malote")) }
            }
            a.find href="/search" data-palette {
                (Icon::Search) span { (p.t("Search", "Buscar")) } kbd { "Ctrl K" }
            }
            .places {
                @if p.project().is_none() {
                    (groups(p, &navigation::of_the_node(p)))
                } @else {
                    (groups(p, &navigation::of_the_project(p)))
                    .group.last {
                        a href="/" {
                            (Icon::Device)
                            span { (p.t("Projects and devices", "Projetos e dispositivos")) }
                        }
                    }
                }
            }
            (account(p))
        }
    }
}

fn header(p: &Page, view: &Screen) -> Markup {
    let all = navigation::of_the_project(p).into_iter().flat_map(|(_, places)| places);
    let list = all.filter(|_| view.is_record).find(|place| place.is_open(p));
    html! {
        header.top {
            .crumbs {
                @if let Some(name) = project_name(p) {
                    a.clip href="/" { (p.t("Projects", "Projetos")) }
                    a.clip href=(p.url("")) { (name) }
                }
                @if let Some(list) = list { a.clip href=(list.url) { (list.name) } }
                @if view.is_record { span.clip { (view.title) } } @else { h1.clip { (view.title) } }
            }
            .actions { (view.actions) }
        }
    }
}

/// What the scripts show, so that they hold no words.
fn fixtures(p: &Page) -> Markup {
    html! {
        .banners role="status" {
            p #gone hidden {
                strong { (p.t("The node is not running.", "O nó não está rodando.")) } " "
                (hint(p.t("This page comes back when it does; `malote node start` starts it.",
                          "Esta página volta quando ele voltar; `malote node start` o inicia.")))
            }
            p #signed-out hidden {
                strong { (p.t("Your session has ended.", "Sua sessão terminou.")) } " "
                a href="" { (p.t("Sign in again", "Entrar de novo")) }
            }
        }
        #moved.unseen role="status" {}
        #toasts role="status" popover="manual"
            data-copied=(p.t("Copied", "Copiado"))
            data-selected=(p.t("Selected; press Ctrl+C to copy", "Selecionado; copie com Ctrl+C"))
            data-unreachable=(p.t("The node did not answer. What you typed is still here.",
                                  "O nó não respondeu. O que você digitou continua aqui."))
            data-oversized=(p.t("That file is over the limit.", "Esse arquivo passa do limite.")) {}
        dialog #outcome aria-label=(p.t("Result", "Resultado")) {
            .content {}
            footer { button data-closes autofocus { (p.t("Close", "Fechar")) } }
        }
        dialog #palette aria-label=(p.t("Search", "Buscar"))
            data-project=[p.project().map(|project| project.id)] {
            form action="/search" {
                (Icon::Search)
                input name="q" role="combobox" autocomplete="off" aria-expanded="true"
                    aria-controls="found" aria-label=(p.t("Search everywhere", "Buscar em tudo"))
                    placeholder=(p.t(
                        "Search everywhere, or go to a view…",
                        "Busque em tudo, ou vá para uma tela…",
                    ));
            }
            #found role="listbox" aria-label=(p.t("Results", "Resultados")) {}
        }
        template #rivals {
            .rivals {
                p {
                    (p.t(
                        "Someone changed this while you were editing. Save again to keep yours.",
                        "Alguém alterou isto enquanto você editava. Salve de novo para manter a \
                         sua versão.",
                    ))
                }
                .rival {
                    strong {}
                    .theirs {
                        span { (p.t("Theirs", "A outra versão")) } pre {}
                        button type="button" { (p.t("Use theirs", "Usar a outra")) }
                    }
                    .yours { span { (p.t("Yours", "A sua versão")) } pre {} }
                }
            }
        }
    }
}

fn failure(p: &Page, error: &OpError) -> Screen {
    let title = match replies::status(&error.code) {
        StatusCode::NOT_FOUND => p.t("Not found", "Não encontrado"),
        StatusCode::FORBIDDEN => p.t("Not yours to see", "Sem permissão"),
        _ => p.t("This cannot be shown", "Não é possível mostrar"),
    };
    let back = if p.project().is_none() { "/".into() } else { p.url("") };
    let onward = html! { a.button href=(back) { (p.t("Back to the start", "Voltar ao início")) } };
    let advice = crate::hints::with_links(&error.hint, &back);
    Screen::new(
        title,
        empty(Icon::Warning, title, html! { p { (error.message) } (advice) (onward) }),
    )
}

pub(super) fn respond(p: &Page, shown: Result<Screen>) -> Response {
    let (status, view) = match shown {
        Ok(view) => (StatusCode::OK, view),
        Err(error) => (replies::status(&error.code), failure(p, &error)),
    };
    let title =
        project_name(p).map_or(view.title.clone(), |name| format!("{} · {name}", view.title));
    let page = html! {
        (DOCTYPE)
        html lang=(language_tag(p.language)) data-theme=(p.theme) {
            head {
                (metadata(&title))
                (looks())
                @for (name, _) in &assets::SCRIPTS[1..] {
                    link rel="modulepreload" href=(assets::url(name));
                }
                script type="module" src=(assets::url("main.js")) {}
            }
            body {
                #app data-version=(*assets::VERSION) data-refresh=(view.refresh_seconds) {
                    a.skip href="#content" {
                        (p.t("Skip to the content", "Pular para o conteúdo"))
                    }
                    (sidebar(p))
                    main {
                        (header(p, &view))
                        #content.wide[view.is_wide] tabindex="-1" { (view.body) }
                    }
                }
                (fixtures(p))
            }
        }
    };
    document(status, page)
}
