//! Every project as a card, and the trash.

use super::{needs, prelude::*};

const CARDS: usize = 24;

fn create(p: &Page) -> Markup {
    let title = p.t("New project", "Novo projeto");
    p.form("create_project", title).adding().then_open("/p/{id}".into()).dialog(
        title,
        html! {
            (Field::line("name", p.t("Name", "Nome")).required())
            (Field::text("objective", p.t("Objective", "Objetivo"), 3).required().help(p.t(
                "This one is tied to no repository. For a repository's, run `malote init` in it.",
                "Este não fica ligado a um repositório. Para isso, rode `malote init` nele.",
            )))
        },
    )
}

fn card(p: &Page, standing: &Value, last: &Value) -> Markup {
    let project = &standing["project"];
    let counts = &standing["taskCounts"];
    let done = counts.number("done");
    let all = ["todo", "in_progress", "blocked", "in_review"]
        .iter()
        .map(|it| counts.number(it))
        .sum::<u64>()
        + done;
    let leases = standing.list("tasks").iter().map(|task| &task["lease"]);
    let mut workers: Vec<_> = leases
        .chain(standing.list("working"))
        .map(|it| (it.text("agent"), it.text("device")))
        .collect();
    workers.sort_unstable();
    workers.dedup();
    let waiting = needs::tally(standing);
    html! {
        li.project data-key=(project.text("id")) {
            header {
                h2.clip { a href={ "/p/" (project.text("id")) } { (project.text("name")) } }
                @if project.is("local") { span.chip { (p.t("Local", "Local")) } }
                (when(p, project, "updatedAt"))
            }
            p.objective { (excerpt(project.text("objective"))) }
            .chips {
                @for (kind, number) in &waiting {
                    span.chip.(tone(kind)) { (p.word(kind)) @if *number > 1 { " " b { (number) } } }
                }
                @if waiting.is_empty() { span.dim { (p.t("Nothing needs you", "Nada precisa de você")) } }
            }
            .chips {
                @for (agent, device) in workers.iter().take(3) { span.live {} (who(agent, Some(device))) }
                @if workers.len() > 3 { span.dim { "+" (workers.len() - 3) } }
            }
            @if let Some(entry) = last.items().iter().find(|it| !it.is("routine")).or(last.items().first()) {
                p.clip.dim { b { (entry.text("agent")) } " · " (summary(entry.text("summary"))) }
            }
            footer {
                @let words = say!(
                    p.language, "{done} of {all} tasks done", "{done} de {all} tarefas concluídas",
                );
                progress max=(all.max(1)) value=(done) aria-label=(words) {}
                span.dim { (words) }
            }
        }
    }
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let all = p.get("list_projects", json!({})).await?;
    let mut all: Vec<_> = all.items().iter().collect();
    all.sort_by_key(|project| std::cmp::Reverse(project.text("updatedAt")));
    let mut cards = Vec::new();
    let next = p.offset().saturating_add(CARDS);
    for project in all.iter().skip(p.offset()).take(CARDS) {
        let asked = json!({ "projectId": project["id"], "limit": 5 });
        cards.push(card(
            &p,
            &p.get("get_standing", asked.clone()).await?,
            &p.get("get_timeline", asked).await?,
        ));
    }
    let body = html! {
        @if all.is_empty() {
            (empty(Icon::Projects, p.t("No project yet", "Nenhum projeto ainda"), html! {
                p {
                    (p.t(
                        "Run this in a repository, and it shows here at once.",
                        "Rode isto num repositório, e ele aparece aqui na hora.",
                    ))
                }
                (command(&p, "malote init"))
            }))
        } @else {
            ul.projects { @for card in cards { (card) } }
            (pager(&p, &json!({ "nextCursor": (next < all.len()).then(|| next.to_string()) })))
        }
    };
    Ok(View::new(p.t("Projects", "Projetos"), body).with_actions(create(&p)))
}

pub(super) async fn trash(p: Arc<Page>) -> Result<View> {
    let trash = p.get_page("list_trash", json!({})).await?;
    let rows = trash.items().iter().map(|it| {
        let id = it.text("id");
        let unseen = it.number("unseenEntries");
        let below = html! {
            span { (p.t("Deleted ", "Excluído ")) (when(&p, it, "deletedAt")) }
            span { (p.t("Gone for good ", "Some de vez ")) (when(&p, it, "purgeAt")) }
            @if unseen > 0 {
                " "
                span.chip.warn {
                    (say!(
                        p.language,
                        "Entries that the deletion had not seen: {unseen}",
                        "Entradas que a exclusão não viu: {unseen}",
                    ))
                }
            }
        };
        let restore = p
            .form("restore_project", p.t("Restore", "Restaurar"))
            .with("projectId", id)
            .then_open("/p/{id}".into());
        let restore = html! { @if it.is("restorable") { (restore.button()) } };
        row(id, Icon::Trash, html! { (it.text("name")) }, below, restore)
    });
    let body = html! {
        @if trash.items().is_empty() {
            (empty(Icon::Trash, p.t("The trash is empty", "A lixeira está vazia"), html! {
                p {
                    (p.t(
                        "A project that you delete in its settings waits here for 30 days.",
                        "Um projeto excluído nos seus ajustes espera aqui por 30 dias.",
                    ))
                }
            }))
        } @else {
            ul.rows { @for row in rows { (row) } } (pager(&p, &trash))
        }
    };
    Ok(View::new(p.t("Trash", "Lixeira"), body))
}
