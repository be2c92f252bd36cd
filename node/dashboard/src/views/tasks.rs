//! The list of tasks, and how a lease is shown.

use malote_api::{
    tasks::{
        Task,
        TaskStatus::{self, Blocked, Cancelled, Done, InProgress, InReview, Todo},
        claims::{LeaseStatus, ShownLease},
        contract::Priority,
    },
    work::standing::ProjectStanding,
};

use super::{prelude::*, task_forms};

const STATUSES: [TaskStatus; 6] = [InProgress, InReview, Blocked, Todo, Done, Cancelled];
/// Of each status, where all are shown.
const GLIMPSE: usize = 15;
const AWAITING_SECONDS: u32 = 4;

/// A script counts it down, from the node's clock.
pub(super) fn time_left(p: &Page, lease: &ShownLease) -> Markup {
    let seconds = lease.until.since(p.now).as_secs();
    html! {
        span.left {
            span data-left=(seconds) { (seconds / 60) ":" (format!("{:02}", seconds % 60)) }
            (p.t(" left", " restantes"))
        }
    }
}

pub(super) fn confirmation(p: &Page, lease: &ShownLease) -> Markup {
    let silent = lease.unconfirmed_by.join(", ");
    let words = say!(p.language, "no word from {silent}", "sem resposta de {silent}");
    html! { (chip(p, lease.status)) @if !silent.is_empty() { span.dim.clip { (words) } } }
}

/// A peer's acknowledgement is no entry, so a view that awaits one asks more often.
pub(super) fn watching_leases(standing: &ProjectStanding, view: Screen) -> Screen {
    let mut leases = standing.present.tasks.iter().filter_map(|task| task.lease.as_ref());
    let awaits = leases.any(|lease| lease.status == LeaseStatus::Provisional);
    if awaits { view.refreshed_after(AWAITING_SECONDS) } else { view }
}

/// The usual one goes without saying.
pub(super) fn priority(p: &Page, priority: Priority) -> Markup {
    html! { @if priority != Priority::default() { (chip(p, priority)) } }
}

pub(super) fn criteria_met(task: &Task) -> Markup {
    progress(task.contract.acceptance_criteria.iter().map(|it| it.completed))
}

pub(super) fn count_of(standing: &ProjectStanding, status: TaskStatus) -> u64 {
    standing.task_counts.get(&status).copied().unwrap_or(0)
}

pub(super) fn link(p: &Page, task: &Task) -> Markup {
    link_to(p, RecordKind::Task, task.id, &task.contract.title)
}

pub(super) fn task_row(p: &Page, task: &Task) -> Markup {
    let end = html! {
        @if task.status == Todo && !task.ready {
            span.chip { (p.t("Waits for another", "Espera por outra")) }
        }
        @if task.status == InProgress && task.lease.is_none() {
            span.chip.warn { (p.t("Lease ran out", "Reserva vencida")) }
        }
        (criteria_met(task))
        (priority(p, task.contract.priority))
        @if let Some(lease) = &task.lease { (who_on(&lease.agent, &lease.device)) }
        (when(p, task.closed_at.unwrap_or(task.created_at)))
    };
    let title = html! { (short_id(task.id)) (link(p, task)) };
    row(task.id, status_icon(p, task.status.name()), title, html! {}, end)
}

/// The newest of a status, among those of the others.
async fn glimpse(p: &Page, status: TaskStatus) -> Result<Markup> {
    let name = status.name();
    let tasks = p.list::<Task>(Some(name), p.paging_by(GLIMPSE)).await?;
    let total = count_of(p.standing()?, status);
    let all = html! {
        @if total > GLIMPSE as u64 {
            a href=(p.with(&[("status", name)])) { (p.t("Show all", "Ver todas")) }
        }
    };
    let rows = tasks.items.iter().map(|task| task_row(p, task));
    Ok(Section::new(p.word(name)).counting(total).beside(all).rows(rows))
}

async fn all_of(p: &Page, status: &str) -> Result<Markup> {
    let tasks = p.list::<Task>(Some(status), p.paging()).await?;
    let none = p.t(
        "No task has this status. Pick another above.",
        "Nenhuma tarefa está neste estado. Escolha outro acima.",
    );
    let standing = p.standing()?;
    let known = STATUSES.into_iter().find(|it| it.name() == status);
    let total = known.map_or(0, |it| count_of(standing, it));
    let section = Section::new(p.word(status)).counting(total).or(none);
    Ok(html! {
        (section.rows(tasks.items.iter().map(|task| task_row(p, task))))
        (pager(p, tasks.next_cursor.as_deref()))
    })
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let standing = p.standing()?;
    let mut sections = Vec::new();
    if let Some(status) = p.param("status") {
        sections.push(all_of(&p, status).await?);
    } else {
        for status in STATUSES {
            sections.push(glimpse(&p, status).await?);
        }
    }
    let filters = STATUSES.map(|it| (it.name(), p.word(it.name()), count_of(standing, it)));
    let none = p.t("No tasks yet", "Nenhuma tarefa ainda");
    let next = p.t(
        "Add one above, or with `malote task add`. An agent claims it, and the others leave it \
         alone.",
        "Crie uma acima, ou com `malote task add`. Um agente a reserva, e os outros não mexem \
         nela.",
    );
    let body = html! {
        @if filters.iter().all(|(.., total)| *total == 0) {
            (empty(Icon::Task, none, html! { p { (hint(next)) } }))
        } @else {
            (tabs(&p, "status", [("", p.t("All", "Todas"), 0)].into_iter().chain(filters)))
            @for section in sections { (section) }
        }
    };
    Ok(Screen::new(p.t("Tasks", "Tarefas"), body).with_actions(task_forms::create(&p)))
}
