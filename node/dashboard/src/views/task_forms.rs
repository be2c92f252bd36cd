//! What the person can do to a task.

use malote_base::fit;

use super::{super::fields::as_lines, prelude::*};

/// Of each open status, besides those that it depends on already.
const MOST_OFFERED: usize = 20;

pub(super) fn priority(p: &Page, record: &Value) -> Field {
    Field::choice("priority", p.word("priority"), p.words(&choices(p, "create_task", "priority")))
        .value(record.some("priority").unwrap_or("medium"))
}

/// A list of a record, as a field with a line for each item's `text`.
pub(super) fn lines(p: &Page, record: &Value, list: &'static str, text: &str) -> Field {
    let value = as_lines(record.list(list).iter().map(|item| item.text(text)));
    Field::text(list, p.word(list), 3).value(&value).help(p.t("One a line.", "Um por linha."))
}

fn contract(p: &Page, task: &Value) -> Markup {
    html! {
        (Field::line("title", p.word("title")).value(task.text("title")).required())
        (Field::text("description", p.word("description"), 5).value(task.text("description")))
        (lines(p, task, "acceptanceCriteria", "description"))
        (priority(p, task))
    }
}

pub(super) fn create(p: &Page) -> Markup {
    let title = p.t("New task", "Nova tarefa");
    p.form("create_task", title)
        .adding()
        .then_open(p.url("/tasks/{id}"))
        .dialog(title, contract(p, &Value::Null))
}

pub(super) async fn edit(p: &Page, task: &Value, dependencies: &[Value]) -> Result<Markup> {
    let mut offered = dependencies.to_vec();
    let mut has_more = false;
    for status in ["in_progress", "in_review", "blocked", "todo"]
        .into_iter()
        .filter(|_| p.may("update_task_contract"))
    {
        let open = p
            .get("list_records", json!({ "kind": "task", "status": status, "limit": MOST_OFFERED }))
            .await?;
        has_more |= open.some("nextCursor").is_some();
        let is_new = |other: &&Value| {
            other["id"] != task["id"] && dependencies.iter().all(|it| it["id"] != other["id"])
        };
        offered.extend(open.items().iter().filter(is_new).cloned());
    }
    // One that is not shown must not be dropped by an edit.
    let chosen = task.texts("dependencyTaskIds");
    let unread = chosen
        .iter()
        .filter(|id| offered.iter().all(|it| it["id"] != **id))
        .map(|&id| (id, format!("{id:.8}")));
    let options: Vec<_> = offered
        .iter()
        .map(|it| (it.text("id"), fit::clip(it.text("title"), 100)))
        .chain(unread)
        .collect();
    let form =
        p.form("update_task_contract", p.t("Edit", "Editar")).with("taskId", task.text("id"));
    Ok(form.editing(
        "expectedVersion", task.number("version"),
    ).dialog(p.t("Edit the task", "Editar a tarefa"), html! {
        (contract(p, task))
        (lines(p, task, "expectedOutputs", "title"))
        @if !options.is_empty() {
            (Field::ticks("dependencyTaskIds", p.word("dependencyTaskIds"), options).values(&chosen))
        }
        @if has_more { p.dim { (hint(p.t(
            "Only the newest open tasks are offered. `malote task edit` takes any.",
            "Só as tarefas abertas mais novas aparecem. `malote task edit` aceita qualquer uma.",
        ))) } }
    }))
}

fn asking(p: &Page, action: &str, id: &str, label: &str, question: Field) -> Markup {
    p.form(action, label).with("taskId", id).dialog(label, question.required())
}

pub(super) fn reopen(p: &Page, id: &str, label: &str) -> Markup {
    asking(
        p,
        "reopen_task",
        id,
        label,
        Field::text(
            "note",
            p.t("What should the next agent know?", "O que o próximo agente deve saber?"),
            3,
        ),
    )
}

pub(super) fn verdicts(p: &Page, id: &str) -> Markup {
    let checked = Field::text("note", p.t("What did you check?", "O que você conferiu?"), 3);
    html! {
        (reopen(p, id, p.t("Send back", "Devolver")))
        (asking(p, "approve_task", id, p.t("Approve", "Aprovar"), checked))
    }
}

pub(super) fn moves(p: &Page, task: &Value) -> Markup {
    let id = task.text("id");
    let status = task.text("status");
    let is_held = !task["lease"].is_null();
    let why = || Field::text("reason", p.t("Why?", "Por quê?"), 3);
    let told = p
        .t("Its holder is told at its next call.", "Quem a reservou é avisado na próxima chamada.");
    html! {
        @if !matches!(status, "done" | "cancelled") {
            (asking(p, "cancel_task", id, p.t("Cancel the task", "Cancelar a tarefa"), why()))
        }
        @match status {
            "in_review" => (verdicts(p, id)),
            "blocked" => (reopen(p, id, p.t("Unblock", "Desbloquear"))),
            "done" | "cancelled" => (reopen(p, id, p.t("Reopen", "Reabrir"))),
            _ if is_held => (asking(
                p, "free", id, p.t("End the lease", "Encerrar a reserva"), why().help(told),
            )),
            _ if task.is("ready") => (asking(
                p,
                "finish",
                id,
                p.t("Mark as done", "Concluir"),
                Field::text("summary", p.t("What was done?", "O que foi feito?"), 3),
            )),
            _ => {}
        }
    }
}
