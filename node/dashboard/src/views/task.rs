//! One task: its contract, its history, its work, and the brief that an agent would get for it.

use super::{checkpoints, evidence, files, lines, prelude::*, task_forms, tasks};

const MOST_DEPENDENCIES: usize = 50;
const MOST_COMMENTS: usize = 50;
const MOST_EVENTS: usize = 16;
/// Of the project's lines, among which its own are looked for.
const MOST_OF_A_LIST: usize = 8;

fn criteria(p: &Page, task: &Value) -> Markup {
    let all = task.list("acceptanceCriteria");
    let tick = |it: &Value| {
        let form = p.form("tick_criterion", it.text("description"));
        form.with("taskId", task.text("id")).with("item", it.text("id")).tick(it.is("completed"))
    };
    Section::new(p.word("acceptanceCriteria")).beside(progress(all, "completed")).around(html! {
        @if !all.is_empty() { ul.checks { @for it in all { li data-key=(it.text("id")) { (tick(it)) } } } }
    })
}

async fn contract(p: &Page, task: &Value, dependencies: &[Value]) -> Result<Markup> {
    let inputs = task.list("requiredInputs").iter().map(|it| {
        let title = it
            .some("itemId")
            .map_or(html! { (it.text("title")) }, |id| link_to(p, "content", id, it.text("title")));
        row(it.text("title"), Icon::Document, title, html! {}, chip(p, it.text("status")))
    });
    let outputs = task.list("expectedOutputs").iter().map(|it| {
        row(
            it.text("id"),
            Icon::Document,
            html! { (it.text("title")) },
            html! {},
            html! { code.clip { (it.text("locator")) } },
        )
    });
    let asked = json!({ "taskId": task["id"], "limit": MOST_OF_A_LIST });
    let of_kind = |kind| json!({ "kind": kind, "taskId": task["id"], "limit": MOST_OF_A_LIST });
    let saved = p.get("list_checkpoints", asked).await?;
    let checks = p.get("list_records", of_kind("evidence")).await?;
    let attached = p.get("list_records", of_kind("attachment")).await?;
    let drafts =
        p.get("get_work_drafts", json!({ "taskId": task["id"], "allAgents": true })).await?;
    let live = p.get("list_blockers", json!({ "taskId": task["id"] })).await?;
    let in_the_way = live.items().iter().map(|it| {
        let title = link_to(p, "blocker", it.text("id"), it.text("title"));
        row(it.text("id"), Icon::Blocker, title, html! {}, chip(p, it.text("status")))
    });
    let comments = task["imported"].list("comments");
    let imported = Section::new(p.t("Imported comments", "Comentários importados")).cut_to(
        p,
        MOST_COMMENTS,
        comments.len() as u64,
    );
    let comments = comments.iter().take(MOST_COMMENTS).enumerate().map(|(at, it)| {
        event(
            &at.to_string(),
            html! { b { (it.text("author")) } (when(p, it, "createdAt")) },
            plain(it.text("text")),
        )
    });
    let all = |list: &Value, view: &str| {
        html! {
            @if list.some("nextCursor").is_some() {
                a href=(p.url(format_args!(
                    "/{view}?task={}", task.text("id"),
                ))) { (p.t("Show all", "Ver tudo")) }
            }
        }
    };
    Ok(html! {
        @if let Some(description) = task.some("description") { (markdown(description)) }
        (criteria(p, task))
        (Section::new(p.word("dependencyTaskIds"))
            .cut_to(p, MOST_DEPENDENCIES, task.list("dependencyTaskIds").len() as u64)
            .rows(dependencies.iter().map(|it| tasks::task_row(p, it))))
        (Section::new(p.plural("blocker")).rows(in_the_way))
        (Section::new(p.word("requiredInputs")).rows(inputs))
        (Section::new(p.word("expectedOutputs")).rows(outputs))
        (evidence::section(p).counting(checks.number("total")).beside(all(&checks, "evidence"))
            .rows(checks.items().iter().map(|it| evidence::evidence_row(p, it))))
        (imported.events(comments))
        (lines::drafts(p, &drafts))
        (checkpoints::section(p).counting(saved.number("total")).beside(all(&saved, "checkpoints"))
            .events(saved.items().iter().map(|it| checkpoints::checkpoint_event(p, it))))
        (Section::new(p.t("Attachments", "Anexos")).beside(all(&attached, "files"))
            .rows(attached.items().iter().map(|it| files::file_row(p, it))))
    })
}

async fn work(p: &Page, task: &Value) -> Result<Markup> {
    let asked = json!({ "taskId": task["id"], "all": true, "limit": MOST_OF_A_LIST });
    let all = p.get("list_lines", asked).await?;
    let own = all.items();
    let snapshot = lines::snapshot(p, json!({ "taskId": task["id"] })).await?;
    let trail = match own.first() {
        Some(line) => lines::trail(p, line.text("id")).await?,
        None => html! {},
    };
    let none = p.t(
        "No work is recorded on this task. With `malote setup`, an agent's steps and uncommitted code come here by themselves.",
        "Nenhum trabalho foi registrado nesta tarefa. Com `malote setup`, os passos e o código de um agente aparecem aqui sozinhos.",
    );
    Ok(html! {
        (Section::new(p.t("Lines of work", "Linhas de trabalho"))
            .cut_to(p, MOST_OF_A_LIST, all.number("total")).or(
            if snapshot.0.is_empty() { none } else { "" }
        )
            .rows(own.iter().map(|line| lines::line_row(p, line))))
        (trail) (snapshot)
    })
}

async fn brief(p: &Page, task: &Value) -> Result<Markup> {
    let recorded = malote_agents::clients::with_hooks().map(|client| client.agent_name());
    let known = task.some("assignee").into_iter().chain(recorded);
    let mut readers: Vec<_> = Vec::new();
    known
        .chain(p.param("reader"))
        .for_each(|name| readers.extend((!readers.contains(&name)).then_some(name)));
    let reader = p.param("reader").unwrap_or(readers[0]);
    let text = p.get("preview_brief", json!({ "taskId": task["id"], "reader": reader })).await?;
    Ok(html! {
        form.inline data-key="reader" {
            input type="hidden" name="tab" value="brief";
            (
                Field::choice(
                    "reader",
                    p.t("As this agent would get it now", "Como este agente o receberia agora"),
                    readers.iter().map(|&it| (it, it)),
                ).value(reader)
            )
            button { (p.t("Show", "Mostrar")) }
        }
        (copyable("Brief", p.t("Copy the brief", "Copiar o brief"), text.as_str().unwrap_or_default()))
    })
}

async fn side(p: &Page, task: &Value) -> Result<Markup> {
    let events = p.get("get_task_events", json!({ "taskId": task["id"] })).await?;
    let history = Section::new(p.t("History", "Histórico")).cut_to(
        p,
        MOST_EVENTS,
        events.items().len() as u64,
    );
    let events = events.items().iter().rev().take(MOST_EVENTS).map(|it| {
        let head = html! { (who(it.text("agent"), it.some("device"))) (when(p, it, "createdAt")) };
        event(
            it.text("id"),
            head,
            html! { p { b { (p.word(it.text("action"))) } " " (excerpt(it.text("note"))) } },
        )
    });
    let lease = task["lease"].present();
    let imported = task["imported"].present();
    Ok(html! {
        (facts([
            (p.word("status"), chip(p, task.text("status"))),
            (p.word("priority"), chip(p, task.text("priority"))),
            (
                p.t("Held by", "Com"),
                html! { @if let Some(it) = lease { (who(it.text("agent"), it.some("device"))) } },
            ),
            (
                p.t("Lease", "Reserva"),
                html! {
                    @if let Some(it) = lease { (tasks::time_left(p, it)) (tasks::confirmation(p, it)) }
                },
            ),
            (p.t("Intent", "Intenção"), html! { (excerpt(task["workIntent"].text("objective"))) }),
            (p.t("Reviewer", "Revisor"), html! { (task.text("reviewer")) }),
            (p.t("Created", "Criada"), when(p, task, "createdAt")),
            (
                p.t("Imported from", "Importada de"),
                html! { @if let Some(it) = imported { (it.text("tool")) " " (it.text("id")) } },
            ),
            ("Id", short_id(task.text("id"))),
        ]))
        (history.events(events))
    })
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let task = p.get("get_task", json!({ "taskId": p.id() })).await?;
    let mut dependencies = Vec::new();
    for id in task.list("dependencyTaskIds").iter().take(MOST_DEPENDENCIES) {
        dependencies.extend(p.get("get_task", json!({ "taskId": id })).await);
    }
    let shown = match p.param("tab") {
        Some("work") => work(&p, &task).await?,
        Some("brief") => brief(&p, &task).await?,
        _ => contract(&p, &task, &dependencies).await?,
    };
    let parts = [
        ("", p.t("Contract and progress", "Contrato e progresso"), 0),
        ("work", p.t("Trail and code", "Trilha e código"), 0),
        ("brief", "Brief", 0),
    ];
    let main = html! {
        @if let Some(reason) = task.some("blockedReason").or(task.some("statusReason")) {
            p.notice { (status_icon(&p, task.text("status"))) span { (excerpt(reason)) } }
        }
        (tabs(&p, "tab", parts)) (shown)
    };
    let edit = task_forms::edit(&p, &task, &dependencies).await?;
    let actions =
        html! { (files::attach(&p, task.some("id"))) (edit) (task_forms::moves(&p, &task)) };
    let body = record(task.text("title"), main, side(&p, &task).await?);
    Ok(tasks::watching_leases(&p, View::of_record(task.text("title"), body).with_actions(actions)))
}
