//! Every project as a card.

use malote_api::{
    projects::{CreateProject, ListProjects},
    reports::{GetTimeline, TimelineMoment},
    tasks::TaskStatus::{Blocked, Done, InProgress, InReview, Todo},
    work::{
        overview::ProjectActivity,
        standing::{GetStanding, ProjectStanding},
    },
};

use super::{needs, prelude::*, tasks};

const CARDS: usize = 24;
const MOST_WORKERS: usize = 3;
/// Among so many of a project's newest entries, one that is not routine is looked for.
const MOST_MOMENTS: usize = 5;

fn create(p: &Page) -> Markup {
    let title = p.t("New project", "Novo projeto");
    let help = p.t(
        "This one is tied to no repository. For a repository's, run `malote init` in it.",
        "Este não fica ligado a um repositório. Para isso, rode `malote init` nele.",
    );
    let fields = html! {
        (FormField::line(argument!(CreateProject, name), p.t("Name", "Nome")).required())
        (FormField::text(argument!(CreateProject, objective), p.t("Objective", "Objetivo"), 3)
            .required()
            .help(help))
    };
    p.form::<CreateProject>(title).adding().then_open("/p/{id}".into()).dialog(title, fields)
}

fn workers(present: &ProjectActivity) -> Markup {
    let leases = present.tasks.iter().filter_map(|task| task.lease.as_ref());
    let mut all: Vec<_> = leases.map(|lease| (&lease.agent, &lease.device)).collect();
    all.extend(present.working.iter().map(|line| (&line.agent, &line.device)));
    all.sort_unstable();
    all.dedup();
    html! {
        @for (agent, device) in all.iter().take(MOST_WORKERS) {
            span.live {} (who_on(agent, device))
        }
        @if all.len() > MOST_WORKERS { span.dim { "+" (all.len() - MOST_WORKERS) } }
    }
}

fn card(p: &Page, standing: &ProjectStanding, newest: &[TimelineMoment]) -> Markup {
    let project = &standing.project;
    let done = tasks::count_of(standing, Done);
    let statuses = [Todo, InProgress, Blocked, InReview, Done];
    let all: u64 = statuses.iter().map(|&it| tasks::count_of(standing, it)).sum();
    let words =
        say!(p.language, "{done} of {all} tasks done", "{done} de {all} tarefas concluídas");
    let waiting = needs::tally(&standing.present);
    let last = newest.iter().find(|it| !it.routine).or(newest.first());
    html! {
        li.project data-key=(project.id) {
            header {
                h2.clip { a href={ "/p/" (project.id) } { (project.name) } }
                @if project.local { span.chip { (p.t("Local", "Local")) } }
                (when(p, project.updated_at))
            }
            p.objective { (excerpt(&project.objective)) }
            .chips {
                @for (kind, &number) in &waiting {
                    span.chip.(tone(kind)) { (p.word(kind)) @if number > 1 { " " b { (number) } } }
                }
                @if waiting.is_empty() {
                    span.dim { (p.t("Nothing needs you", "Nada precisa de você")) }
                }
            }
            .chips { (workers(&standing.present)) }
            @if let Some(last) = last {
                p.clip.dim { b { (last.entry.agent) } " · " (summary(&last.entry.summary)) }
            }
            footer {
                progress max=(all.max(1)) value=(done) aria-label=(words) {}
                span.dim { (words) }
            }
        }
    }
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let mut all = p.get(ListProjects::default()).await?;
    all.sort_by_key(|project| std::cmp::Reverse(project.updated_at));
    let mut cards = Vec::new();
    for project in all.iter().skip(p.offset()).take(CARDS) {
        let standing = p.get_in(project.id, GetStanding::default()).await?;
        let newest = p.get_in(project.id, GetTimeline { paging: first(MOST_MOMENTS) }).await?;
        cards.push(card(&p, &standing, &newest.items));
    }
    let next_offset = p.offset().saturating_add(CARDS);
    let next_cursor = (next_offset < all.len()).then(|| next_offset.to_string());
    let none = p.t("No project yet", "Nenhum projeto ainda");
    let next = p.t(
        "Run this in a repository, and it shows here at once.",
        "Rode isto num repositório, e ele aparece aqui na hora.",
    );
    let body = html! {
        @if all.is_empty() {
            (empty(Icon::Projects, none, html! { p { (next) } (command(&p, "malote init")) }))
        } @else {
            ul.projects { @for card in cards { (card) } }
            (pager(&p, next_cursor.as_deref()))
        }
    };
    Ok(Screen::new(p.t("Projects", "Projetos"), body).with_actions(create(&p)))
}
