//! Where a project stands, in five seconds.

use malote_api::{
    checkpoints::{Checkpoint, ListCheckpoints},
    devices::SilentDevice,
    reports::GetTimeline,
    tasks::{
        GetTask, Task,
        TaskStatus::{Blocked, Done, InProgress, InReview, Todo},
    },
    work::{lines::Line, overview::ProjectActivity, standing::ProjectStanding},
};

use super::{checkpoints, lines, needs, prelude::*, task_forms, tasks};

const MOST_RECENT: usize = 10;

async fn newest_checkpoint(p: &Page, ongoing: bool) -> Result<Option<Checkpoint>> {
    Ok(p.get(ListCheckpoints { task_id: None, ongoing, paging: first(1) }).await?.items.pop())
}

/// The newest work that was asked for, if it came after the checkpoint.
fn work_since<'a>(present: &'a ProjectActivity, last: Option<&Checkpoint>) -> Option<&'a Line> {
    let lines = present.cut_off.iter().chain(&present.working);
    lines
        .filter(|line| last.is_none_or(|last| line.updated_at > last.created_at))
        .filter(|line| line.request.non_empty().is_some() && line.outdated.is_none())
        .max_by_key(|line| line.updated_at)
}

async fn where_we_stopped(p: &Page, present: &ProjectActivity) -> Result<Markup> {
    let newest = newest_checkpoint(p, false).await?;
    let ongoing = newest_checkpoint(p, true).await?;
    // The next step of a task that is over is not the project's.
    let next_step = ongoing.as_ref().map_or("", |it| &it.next_step);
    let last = ongoing.as_ref().or(newest.as_ref());
    let since = work_since(present, last);
    let task = match last.and_then(|it| it.task_id) {
        Some(id) => p.get(GetTask { task_id: id.into() }).await.ok().map(|it| it.task),
        None => None,
    };
    let body = html! {
        @if last.is_some() || since.is_some() {
            .panel.stopped {
                @if let Some(it) = last {
                    .head {
                        (who_on(&it.agent, &it.device)) (when(p, it.created_at))
                        @if let Some(task) = &task { span.clip { (tasks::link(p, task)) } }
                    }
                    p.lede { (excerpt(it.human_summary.non_empty().unwrap_or(&it.summary))) }
                    (checkpoints::next_step(p, &excerpt(next_step)))
                }
                @if let Some(line) = since {
                    .since {
                        .head {
                            @if last.is_some() { span.dim { (p.t("Since then", "Desde então")) } }
                            (who_on(&line.agent, &line.device))
                            (chip(p, line.status)) (when(p, line.updated_at))
                        }
                        p { (link_to(p, RecordKind::Line, line.id, line.request.or_empty())) }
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
    let none = p.t(
        "No agent has worked here yet. Run `malote setup`, then open your agent in the project's \
         folder.",
        "Nenhum agente trabalhou aqui ainda. Rode `malote setup` e abra seu agente na pasta do \
         projeto.",
    );
    Ok(Section::new(p.t("Where we stopped", "Onde paramos")).beside(all).or(none).around(body))
}

/// Whether it is the work of the task's holder.
fn is_of(line: &Line, task: &Task) -> bool {
    line.task_id == Some(task.id) && task.lease.as_ref().is_some_and(|it| it.device == line.device)
}

fn holder(p: &Page, task: &Task, working: &[Line]) -> Markup {
    let Some(lease) = &task.lease else { return html! {} };
    let line = working.iter().find(|line| is_of(line, task));
    html! {
        li data-key=(task.id) {
            .head {
                span.live {} (who_on(&lease.agent, &lease.device)) (tasks::time_left(p, lease))
            }
            p.title { (tasks::link(p, task)) }
            .head {
                (tasks::confirmation(p, lease))
                (lines::branch(line.and_then(|line| line.branch.non_empty())))
            }
        }
    }
}

fn worker(p: &Page, line: &Line) -> Markup {
    html! {
        li data-key=(line.id) {
            .head { span.live {} (who_on(&line.agent, &line.device)) (when(p, line.updated_at)) }
            p.title { (link_to(p, RecordKind::Line, line.id, &lines::title(p, line))) }
            .head { (chip(p, line.status)) (lines::branch(line.branch.non_empty())) }
        }
    }
}

fn working_now(p: &Page, ProjectActivity { tasks, working, .. }: &ProjectActivity) -> Markup {
    let holders = tasks.iter().map(|task| holder(p, task, working));
    let others = working.iter().filter(|line| !tasks.iter().any(|task| is_of(line, task)));
    let all: Vec<_> = holders.chain(others.map(|line| worker(p, line))).collect();
    Section::new(p.t("Working now", "Trabalhando agora"))
        .counting(all.len() as u64)
        .or(p.t(
            "Nobody. An agent shows here when it claims a task or edits a file.",
            "Ninguém. Um agente aparece aqui ao reservar uma tarefa ou editar um arquivo.",
        ))
        .around(html! { @if !all.is_empty() { ul.workers { @for it in all { (it) } } } })
}

fn out_of_touch(p: &Page, device: &SilentDevice) -> Markup {
    let words = p.t(
        " is out of touch, and may hold newer work. ",
        " está sem contato, e pode ter trabalho mais novo. ",
    );
    html! {
        p.notice data-key={ "silent " (device.name) } {
            (Icon::Warning) span { bdi { (device.name) } (words) (when(p, device.last_seen)) }
        }
    }
}

fn counts(p: &Page, standing: &ProjectStanding) -> Markup {
    html! {
        .counts {
            @for status in [Todo, InProgress, InReview, Blocked, Done] {
                @let name = status.name();
                a href=(p.url(format_args!("/tasks?status={name}"))) {
                    b { (tasks::count_of(standing, status)) }
                    span { span aria-hidden="true" { (status_icon(p, name)) } (p.word(name)) }
                }
            }
        }
    }
}

async fn what_changed(p: &Page) -> Result<Markup> {
    let moments = p.get(GetTimeline { paging: first(4 * MOST_RECENT) }).await?.items;
    let events = moments.iter().filter(|it| !it.routine).take(MOST_RECENT).map(|moment| {
        let it = &moment.entry;
        let head = html! { (who_on(&it.agent, &it.device)) (when(p, it.created_at)) };
        event(it.id, head, html! { p.clamp { (summary(&it.summary)) } })
    });
    let timeline = html! { a href=(p.url("/timeline")) { (p.t("Timeline", "Linha do tempo")) } };
    Ok(Section::new(p.t("What changed", "O que mudou")).beside(timeline).events(events))
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let standing = p.standing()?;
    let changed = what_changed(&p).await?;
    let stopped = where_we_stopped(&p, &standing.present).await?;
    let needs = needs::section(&p, standing).await?;
    let body = html! {
        .columns.overview {
            .main { (counts(&p, standing)) (stopped) (needs) }
            .side {
                (working_now(&p, &standing.present))
                @for device in &standing.silent_devices { (out_of_touch(&p, device)) }
                (changed)
            }
        }
    };
    let view =
        Screen::new(p.t("Overview", "Visão geral"), body).with_actions(task_forms::create(&p));
    Ok(tasks::watching_leases(standing, view))
}
