//! Where a project stands, in five seconds.

use super::{checkpoints, lines, needs, prelude::*, task_forms, tasks};

const MOST_RECENT: usize = 10;

async fn where_we_stopped(p: &Page) -> Result<Markup> {
    let newest = p.get("list_checkpoints", json!({ "limit": 1 })).await?;
    let ongoing = p.get("list_checkpoints", json!({ "limit": 1, "ongoing": true })).await?;
    // The next step of a task that is over is not the project's.
    let next_step = ongoing.items().first().map_or("", |it| it.text("nextStep"));
    let last = ongoing.items().first().or(newest.items().first());
    let lines = p.standing.list("cutOff").iter().chain(p.standing.list("working"));
    let since = lines
        .filter(|line| last.is_none_or(|last| line.text("updatedAt") > last.text("createdAt")));
    let since = since
        .filter(|line| line.some("request").is_some() && line["outdated"].is_null())
        .max_by_key(|line| line.text("updatedAt"));
    let task = match last.and_then(|it| it.some("taskId")) {
        Some(id) => p.get("get_task", json!({ "taskId": id })).await.ok(),
        None => None,
    };
    let body = html! {
        @if last.is_some() || since.is_some() {
            .panel.stopped {
                @if let Some(it) = last {
                    .head {
                        (who(it.text("agent"), it.some("device"))) (when(p, it, "createdAt"))
                        @if let Some(task) = &task {
                            span.clip { (link_to(p, "task", task.text("id"), task.text("title"))) }
                        }
                    }
                    p.lede { (excerpt(it.some("humanSummary").unwrap_or(it.text("summary")))) }
                    (checkpoints::next_step(p, &excerpt(next_step)))
                }
                @if let Some(line) = since {
                    .since {
                        .head {
                            @if last.is_some() { span.dim { (p.t("Since then", "Desde então")) } }
                            (who(line.text("agent"), line.some("device")))
                            (chip(p, line.text("status"))) (when(p, line, "updatedAt"))
                        }
                        p { (link_to(p, "line", line.text("id"), line.text("request"))) }
                    }
                }
            }
        }
    };
    let all = html! {
        @if last.is_some() {
            a href=(p.url("/checkpoints")) { (p.t("All checkpoints", "Todos os checkpoints")) }
        }
    };
    Ok(Section::new(p.t("Where we stopped", "Onde paramos"))
        .beside(all)
        .or(p.t(
            "No agent has worked here yet. Run `malote setup`, then open your agent in the project's folder.",
            "Nenhum agente trabalhou aqui ainda. Rode `malote setup` e abra seu agente na pasta do projeto.",
        ))
        .around(body))
}

fn working(p: &Page) -> Markup {
    let held = p.standing.list("tasks");
    let working = p.standing.list("working");
    let is_of = |line: &Value, task: &Value| {
        line["taskId"] == task["id"] && line["device"] == task["lease"]["device"]
    };
    let leases = held.iter().map(|task| html! {
        li data-key=(task.text("id")) {
            .head {
                span.live {} (who(task["lease"].text("agent"), task["lease"].some("device")))
                (tasks::time_left(p, &task["lease"]))
            }
            p.title { (link_to(p, "task", task.text("id"), task.text("title"))) }
            .head {
                (tasks::confirmation(p, &task["lease"]))
                @if let Some(line) = working.iter().find(|line| is_of(line, task)) { (lines::branch(line)) }
            }
        }
    });
    let others = working.iter().filter(|line| !held.iter().any(|task| is_of(line, task))).map(|line| html! {
        li data-key=(line.text("id")) {
            .head { span.live {} (who(line.text("agent"), line.some("device"))) (when(p, line, "updatedAt")) }
            p.title { (link_to(p, "line", line.text("id"), &lines::title(p, line))) }
            .head { (chip(p, line.text("status"))) (lines::branch(line)) }
        }
    });
    let all: Vec<_> = leases.chain(others).collect();
    let silent = p.standing.list("silentDevices");
    html! {
        (Section::new(p.t("Working now", "Trabalhando agora"))
            .counting(all.len() as u64)
            .or(p.t(
                "Nobody. An agent shows here when it claims a task or edits a file.",
                "Ninguém. Um agente aparece aqui ao reservar uma tarefa ou editar um arquivo.",
            ))
            .around(html! { @if !all.is_empty() { ul.workers { @for it in all { (it) } } } }))
        @for device in silent {
            p.notice data-key={ "silent " (device.text("name")) } {
                (Icon::Warning) span {
                    bdi { (device.text("name")) }
                    (p.t(
                        " is out of touch, and may hold newer work. ",
                        " está sem contato, e pode ter trabalho mais novo. ",
                    ))
                    (when(p, device, "lastSeen"))
                }
            }
        }
    }
}

fn counts(p: &Page) -> Markup {
    html! {
        .counts {
            @for status in ["todo", "in_progress", "in_review", "blocked", "done"] {
                a href=(p.url(format_args!("/tasks?status={status}"))) {
                    b { (p.standing["taskCounts"].number(status)) }
                    span { span aria-hidden="true" { (status_icon(p, status)) } (p.word(status)) }
                }
            }
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let recent = p.get("get_timeline", json!({ "limit": 4 * MOST_RECENT })).await?;
    let recent = recent.items().iter().filter(|it| !it.is("routine")).take(MOST_RECENT).map(|it| {
        let head = html! { (who(it.text("agent"), it.some("device"))) (when(&p, it, "createdAt")) };
        event(it.text("id"), head, html! { p.clamp { (summary(it.text("summary"))) } })
    });
    let timeline = html! { a href=(p.url("/timeline")) { (p.t("Timeline", "Linha do tempo")) } };
    let stopped = where_we_stopped(&p).await?;
    let needs = needs::section(&p).await?;
    let body = html! {
        .columns.overview {
            .main { (counts(&p)) (stopped) (needs) }
            .side {
                (working(&p))
                (Section::new(p.t("What changed", "O que mudou")).beside(timeline).events(recent))
            }
        }
    };
    let view = View::new(p.t("Overview", "Visão geral"), body).with_actions(task_forms::create(&p));
    Ok(tasks::watching_leases(&p, view))
}
