//! The list of tasks, and how a lease is shown.

use super::{prelude::*, task_forms};

const STATUSES: [&str; 6] = ["in_progress", "in_review", "blocked", "todo", "done", "cancelled"];
/// Of each status, where all are shown.
const GLIMPSE: u64 = 15;
const AWAITING_SECONDS: u32 = 4;

/// A script counts it down, from the node's clock.
pub(super) fn time_left(p: &Page, lease: &Value) -> Markup {
    let seconds = lease.time("until").map_or(0, |until| until.since(p.now).as_secs());
    html! {
        span.left {
            span data-left=(seconds) { (seconds / 60) ":" (format!("{:02}", seconds % 60)) }
            (p.t(" left", " restantes"))
        }
    }
}

pub(super) fn confirmation(p: &Page, lease: &Value) -> Markup {
    let silent = lease.texts("unconfirmedBy").join(", ");
    html! {
        (chip(p, lease.text("status")))
        @if !silent.is_empty() {
            span.dim.clip { (say!(p.language, "no word from {silent}", "sem resposta de {silent}")) }
        }
    }
}

/// A peer's acknowledgement is no entry, so a view that awaits one asks more often.
pub(super) fn watching_leases(p: &Page, view: View) -> View {
    let awaits =
        p.standing.list("tasks").iter().any(|task| task["lease"]["status"] == "provisional");
    if awaits { view.refreshed_after(AWAITING_SECONDS) } else { view }
}

pub(super) fn priority(p: &Page, record: &Value) -> Markup {
    html! { @if record["priority"] != "medium" { (chip(p, record.text("priority"))) } }
}

pub(super) fn task_row(p: &Page, task: &Value) -> Markup {
    let id = task.text("id");
    let lease = task["lease"].present();
    let end = html! {
        @if task["status"] == "todo" && !task.is("ready") {
            span.chip { (p.t("Waits for another", "Espera por outra")) }
        }
        @if task["status"] == "in_progress" && lease.is_none() {
            span.chip.warn { (p.t("Lease ran out", "Reserva vencida")) }
        }
        (progress(task.list("acceptanceCriteria"), "completed"))
        (priority(p, task))
        @if let Some(lease) = lease { (who(lease.text("agent"), lease.some("device"))) }
        (when(p, task, if task["closedAt"].is_null() { "createdAt" } else { "closedAt" }))
    };
    row(
        id,
        status_icon(p, task.text("status")),
        html! { (short_id(id)) (link_to(p, "task", id, task.text("title"))) },
        html! {},
        end,
    )
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let counts = &p.standing["taskCounts"];
    let chosen = p.param("status");
    let mut sections = Vec::new();
    for status in chosen.map_or(STATUSES.to_vec(), |status| vec![status]) {
        let total = counts.number(status);
        let limit = chosen.is_none().then_some(GLIMPSE);
        let tasks = p
            .get_page("list_records", json!({ "kind": "task", "status": status, "limit": limit }))
            .await?;
        let all = html! {
            @if limit.is_some_and(|shown| total > shown) {
                a href=(p.with(&[("status", status)])) { (p.t("Show all", "Ver todas")) }
            }
        };
        let none = chosen.map_or("", |_| {
            p.t(
                "No task has this status. Pick another above.",
                "Nenhuma tarefa está neste estado. Escolha outro acima.",
            )
        });
        let rows = tasks.items().iter().map(|task| task_row(&p, task));
        sections.push(Section::new(p.word(status)).counting(total).beside(all).or(none).rows(rows));
        sections.extend(chosen.map(|_| pager(&p, &tasks)));
    }
    let filters = STATUSES.map(|status| (status, p.word(status), counts.number(status)));
    let body = html! {
        @if filters.iter().all(|(.., total)| *total == 0) {
            (empty(Icon::Task, p.t("No tasks yet", "Nenhuma tarefa ainda"), html! {
                p { (hint(p.t("Add one above, or with `malote task add`. An agent claims it, and the others leave it alone.",
                              "Crie uma acima, ou com `malote task add`. Um agente a reserva, e os outros não mexem nela."))) }
            }))
        } @else {
            (tabs(&p, "status", [("", p.t("All", "Todas"), 0)].into_iter().chain(filters)))
            @for section in sections { (section) }
        }
    };
    Ok(View::new(p.t("Tasks", "Tarefas"), body).with_actions(task_forms::create(&p)))
}
