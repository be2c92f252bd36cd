//! What the person can do to a task.

use malote_api::{
    checkpoints::CheckpointReport,
    tasks::{
        CreateTask, GetTask, Task,
        TaskStatus::{Blocked, Cancelled, Done, InProgress, InReview, Todo},
        UpdateTaskContract,
        claims::{ApproveTask, CancelTask, ClaimTask, ReopenTask},
        contract::{Contract, Priority, TaskTerms},
    },
};
use malote_base::fit;
use strum::VariantArray;

use super::prelude::*;
use crate::deeds::Deed;

/// Of each open status, besides those that it depends on already.
const MOST_OFFERED: usize = 20;

pub(super) fn priority(p: &Page, name: FieldName, chosen: Option<Priority>) -> FormField {
    FormField::choice(name, p.word("priority"), p.choices(Priority::VARIANTS))
        .chosen(chosen.unwrap_or_default())
}

fn list_field(p: &Page, name: FieldName) -> FormField {
    FormField::text(name, p.word(&name.to_string()), 3).help(p.t("One a line.", "Um por linha."))
}

fn terms(p: &Page, title: FieldName, contract: Option<&Contract>) -> Markup {
    let criteria = contract.iter().flat_map(|it| &it.acceptance_criteria);
    html! {
        (
            FormField::line(title, p.word("title")).value(
                contract.map_or("", |it| &it.title)
            ).required()
        )
        (FormField::text(argument!(TaskTerms, description), p.word("description"), 5)
            .value(contract.map_or("", |it| it.description.or_empty())))
        (list_field(p, argument!(TaskTerms, acceptance_criteria))
            .lines(criteria.map(|it| &it.description)))
        (priority(p, argument!(TaskTerms, priority), contract.map(|it| it.priority)))
    }
}

pub(super) fn create(p: &Page) -> Markup {
    let title = p.t("New task", "Nova tarefa");
    p.form::<CreateTask>(title)
        .adding()
        .then_open(p.url("/tasks/{id}"))
        .dialog(title, terms(p, argument!(CreateTask, title), None))
}

/// A tick for each task that it depends on, and for the newest open ones.
async fn dependency_ticks(p: &Page, task: &Task, dependencies: &[Task]) -> Result<Markup> {
    let mut offered = dependencies.to_vec();
    let mut has_more = false;
    for status in [InProgress, InReview, Blocked, Todo] {
        let open = p.list::<Task>(Some(status.name()), first(MOST_OFFERED)).await?;
        has_more |= open.next_cursor.is_some();
        let is_new =
            |other: &Task| other.id != task.id && dependencies.iter().all(|it| it.id != other.id);
        offered.extend(open.items.into_iter().filter(is_new));
    }
    let mut options: Vec<_> =
        offered.iter().map(|it| (it.id.to_string(), fit::clip(&it.contract.title, 100))).collect();
    // One that is not shown must not be dropped by an edit.
    let chosen = &task.contract.dependency_task_ids;
    let unread = chosen.iter().filter(|&&id| offered.iter().all(|it| it.id != id));
    options.extend(unread.map(|id| (id.to_string(), format!("{id:.8}"))));
    let name = argument!(TaskTerms, dependency_task_ids);
    let cut = p.t(
        "Only the newest open tasks are offered. `malote task edit` takes any.",
        "Só as tarefas abertas mais novas aparecem. `malote task edit` aceita qualquer uma.",
    );
    Ok(html! {
        @if !options.is_empty() {
            (FormField::ticks(name, p.word("dependencyTaskIds"), options)
                .values(chosen.iter().map(RecordId::to_string)))
        }
        @if has_more { p.dim { (hint(cut)) } }
    })
}

pub(super) async fn edit(p: &Page, task: &Task, dependencies: &[Task]) -> Result<Markup> {
    if !p.may::<UpdateTaskContract>() {
        return Ok(html! {});
    }
    let ticks = dependency_ticks(p, task, dependencies).await?;
    let fields = html! {
        (terms(p, argument!(UpdateTaskContract, title), Some(&task.contract)))
        (list_field(p, argument!(TaskTerms, expected_outputs))
            .lines(task.contract.expected_outputs.iter().map(|it| &it.title)))
        (ticks)
    };
    Ok(p.form::<UpdateTaskContract>(p.t("Edit", "Editar"))
        .with(argument!(UpdateTaskContract, task_id), task.id)
        .editing(argument!(UpdateTaskContract, expected_version), task.version)
        .dialog(p.t("Edit the task", "Editar a tarefa"), fields))
}

fn question(name: FieldName, words: &str) -> FormField {
    FormField::text(name, words, 3).required()
}

pub(super) fn reopen(p: &Page, id: RecordId, label: &str) -> Markup {
    let words = p.t("What should the next agent know?", "O que o próximo agente deve saber?");
    p.form::<ReopenTask>(label)
        .with(argument!(ReopenTask, task_id), id)
        .dialog(label, question(argument!(ReopenTask, note), words))
}

pub(super) fn verdicts(p: &Page, id: RecordId) -> Markup {
    let label = p.t("Approve", "Aprovar");
    let words = p.t("What did you check?", "O que você conferiu?");
    let approve = p
        .form::<ApproveTask>(label)
        .with(argument!(ApproveTask, task_id), id)
        .dialog(label, question(argument!(ApproveTask, note), words));
    html! { (reopen(p, id, p.t("Send back", "Devolver"))) (approve) }
}

fn cancel(p: &Page, id: RecordId) -> Markup {
    let label = p.t("Cancel the task", "Cancelar a tarefa");
    p.form::<CancelTask>(label)
        .with(argument!(CancelTask, task_id), id)
        .dialog(label, question(argument!(CancelTask, reason), p.t("Why?", "Por quê?")))
}

fn free(p: &Page, id: RecordId) -> Markup {
    let label = p.t("End the lease", "Encerrar a reserva");
    let why = question(argument!(ClaimTask, reason), p.t("Why?", "Por quê?")).help(p.t(
        "Its holder is told at its next call.",
        "Quem a reservou é avisado na próxima chamada.",
    ));
    p.deed_form(Deed::Free, label).with(argument!(ClaimTask, task_id), id).dialog(label, why)
}

fn finish(p: &Page, id: RecordId) -> Markup {
    let label = p.t("Mark as done", "Concluir");
    let words = p.t("What was done?", "O que foi feito?");
    p.deed_form(Deed::Finish, label)
        .with(argument!(GetTask, task_id), id)
        .dialog(label, question(argument!(CheckpointReport, summary), words))
}

pub(super) fn moves(p: &Page, task: &Task) -> Markup {
    let id = task.id;
    let onward = match task.status {
        InReview => verdicts(p, id),
        Blocked => reopen(p, id, p.t("Unblock", "Desbloquear")),
        Done | Cancelled => reopen(p, id, p.t("Reopen", "Reabrir")),
        Todo | InProgress if task.lease.is_some() => free(p, id),
        Todo | InProgress if task.ready => finish(p, id),
        Todo | InProgress => html! {},
    };
    html! { @if !task.status.is_over() { (cancel(p, id)) } (onward) }
}
