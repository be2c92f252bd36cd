//! One task: its contract, its history, its work, and the brief that an agent would get for it.

use malote_api::{
    attachments::Attachment,
    brief::{Focus, PreviewBrief},
    checkpoints::ListCheckpoints,
    evidence::Evidence,
    governance::blockers::ListBlockers,
    imports::{ImportSource, ImportedComment},
    tasks::{GetTask, GetTaskEvents, Task, TaskWithSource},
    work::{ListLines, snapshots::GetSnapshotDiff},
};

use super::{checkpoints, evidence, files, lines, prelude::*, snapshot, task_forms, tasks, trail};
use crate::{deeds, deeds::Deed};

const MOST_DEPENDENCIES: usize = 50;
const MOST_COMMENTS: usize = 50;
const MOST_EVENTS: usize = 16;
/// Of its checkpoints, its evidence, its attachments and its lines.
const MOST_OF_A_LIST: usize = 8;

fn criteria(p: &Page, task: &Task) -> Markup {
    let all = &task.contract.acceptance_criteria;
    Section::new(p.word("acceptanceCriteria")).beside(tasks::criteria_met(task)).around(html! {
        @if !all.is_empty() {
            ul.checks {
                @for it in all {
                    li data-key=(it.id) {
                        (p.deed_form(Deed::TickCriterion, &it.description)
                            .with(argument!(GetTask, task_id), task.id)
                            .with(deeds::ITEM, &it.id)
                            .tick(it.completed))
                    }
                }
            }
        }
    })
}

fn inputs_and_outputs(p: &Page, task: &Task) -> Markup {
    let inputs = task.required_inputs.iter().map(|it| {
        let title = match it.item_id {
            Some(id) => link_to(p, RecordKind::Content, id, &it.title),
            None => html! { (it.title) },
        };
        row(&it.title, Icon::Document, title, html! {}, chip(p, it.status))
    });
    let outputs = task.contract.expected_outputs.iter().map(|it| {
        let locator = html! { code.clip { (it.locator.or_empty()) } };
        row(&it.id, Icon::Document, html! { (it.title) }, html! {}, locator)
    });
    html! {
        (Section::new(p.word("requiredInputs")).rows(inputs))
        (Section::new(p.word("expectedOutputs")).rows(outputs))
    }
}

async fn blockers(p: &Page, task: &Task) -> Result<Markup> {
    let live = p.get(ListBlockers { task_id: Some(task.id.into()), ..Default::default() }).await?;
    Ok(Section::new(p.plural(RecordKind::Blocker)).rows(live.iter().map(|it| {
        let title = link_to(p, RecordKind::Blocker, it.id, &it.title);
        row(it.id, Icon::Blocker, title, html! {}, chip(p, it.status))
    })))
}

fn comments(p: &Page, all: &[ImportedComment]) -> Markup {
    let events = all.iter().take(MOST_COMMENTS).enumerate().map(|(at, it)| {
        event(at, html! { b { (it.author.or_empty()) } (when(p, it.created_at)) }, plain(&it.text))
    });
    Section::new(p.t("Imported comments", "Comentários importados"))
        .cut_to(p, MOST_COMMENTS, all.len() as u64)
        .events(events)
}

async fn contract(p: &Page, found: &TaskWithSource, dependencies: &[Task]) -> Result<Markup> {
    let task = &found.task;
    let task_id = || Some(task.id.into());
    let paging = || first(MOST_OF_A_LIST);
    let saved =
        p.get(ListCheckpoints { task_id: task_id(), ongoing: false, paging: paging() }).await?;
    let checks = p.list_of_task::<Evidence>(task_id(), paging()).await?;
    let attached = p.list_of_task::<Attachment>(task_id(), paging()).await?;
    let drafts = lines::drafts(p, task_id()).await?;
    let blockers = blockers(p, task).await?;
    let show_all = |view: &str, has_more: bool| {
        let url = p.url(format_args!("/{view}?task={}", task.id));
        html! { @if has_more { a href=(url) { (p.t("Show all", "Ver tudo")) } } }
    };
    Ok(html! {
        @if let Some(text) = task.contract.description.non_empty() { (markdown(text)) }
        (criteria(p, task))
        (Section::new(p.word("dependencyTaskIds"))
            .cut_to(p, MOST_DEPENDENCIES, task.contract.dependency_task_ids.len() as u64)
            .rows(dependencies.iter().map(|it| tasks::task_row(p, it))))
        (blockers)
        (inputs_and_outputs(p, task))
        (evidence::section(p)
            .counting(checks.total)
            .beside(show_all("evidence", checks.next_cursor.is_some()))
            .rows(checks.items.iter().map(|it| evidence::evidence_row(p, it))))
        @if let Some(source) = &found.imported { (comments(p, &source.particulars.comments)) }
        (drafts)
        (checkpoints::section(p)
            .counting(saved.total)
            .beside(show_all("checkpoints", saved.next_cursor.is_some()))
            .events(saved.items.iter().map(|it| checkpoints::checkpoint_event(p, it))))
        (Section::new(p.t("Attachments", "Anexos"))
            .beside(show_all("files", attached.next_cursor.is_some()))
            .rows(attached.items.iter().map(|it| files::file_row(p, it))))
    })
}

async fn work(p: &Page, task: &Task) -> Result<Markup> {
    let task_id = || Some(task.id.into());
    let own =
        p.get(ListLines { all: true, task_id: task_id(), paging: first(MOST_OF_A_LIST) }).await?;
    let code =
        snapshot::section(p, GetSnapshotDiff { task_id: task_id(), ..Default::default() }).await;
    let trail = match own.items.first() {
        Some(line) => trail::section(p, line.id).await?,
        None => html! {},
    };
    let none = p.t(
        "No work is recorded on this task. With `malote setup`, an agent's steps and uncommitted \
         code come here by themselves.",
        "Nenhum trabalho foi registrado nesta tarefa. Com `malote setup`, os passos e o código de \
         um agente aparecem aqui sozinhos.",
    );
    let lines = Section::new(p.t("Lines of work", "Linhas de trabalho"))
        .cut_to(p, MOST_OF_A_LIST, own.total)
        .or(if code.0.is_empty() { none } else { "" })
        .rows(own.items.iter().map(|line| lines::line_row(p, line)));
    Ok(html! { (lines) (trail) (code) })
}

async fn brief(p: &Page, task: &Task) -> Result<Markup> {
    let recorded = malote_agents::clients::with_hooks().map(|client| client.agent_name());
    let known = task.assignee.non_empty().into_iter().chain(recorded);
    let mut readers = Vec::new();
    for name in known.chain(p.param("reader")) {
        if !readers.contains(&name) {
            readers.push(name);
        }
    }
    let reader = p.param("reader").unwrap_or(readers[0]);
    let focus = Focus { task_id: Some(task.id.into()), ..Default::default() };
    let text = p.get_text(PreviewBrief { reader: reader.into(), focus }).await?;
    let label = p.t("As this agent would get it now", "Como este agente o receberia agora");
    let options = readers.iter().map(|&name| (name, name));
    Ok(html! {
        form.inline data-key="reader" {
            input type="hidden" name="tab" value="brief";
            (FormField::choice(FieldName::new("reader"), label, options).value(reader))
            button { (p.t("Show", "Mostrar")) }
        }
        (copyable("Brief", p.t("Copy the brief", "Copiar o brief"), &text))
    })
}

fn about(p: &Page, task: &Task, source: Option<&ImportSource>) -> Markup {
    let lease = task.lease.as_ref();
    let holder = lease.map(|it| who_on(&it.agent, &it.device));
    let term = lease.map(|it| html! { (tasks::time_left(p, it)) (tasks::confirmation(p, it)) });
    let intent = task.work_intent.as_ref().map_or("", |intent| &intent.objective);
    let origin = source.map(|it| html! { (it.mark.tool) " " (it.mark.id.or_empty()) });
    facts([
        (p.word("status"), chip(p, task.status)),
        (p.word("priority"), chip(p, task.contract.priority)),
        (p.t("Held by", "Com"), holder.unwrap_or_default()),
        (p.t("Lease", "Reserva"), term.unwrap_or_default()),
        (p.t("Intent", "Intenção"), html! { (excerpt(intent)) }),
        (p.t("Reviewer", "Revisor"), html! { (task.reviewer.or_empty()) }),
        (p.t("Created", "Criada"), when(p, task.created_at)),
        (p.t("Imported from", "Importada de"), origin.unwrap_or_default()),
        ("Id", short_id(task.id)),
    ])
}

async fn history(p: &Page, task: &Task) -> Result<Markup> {
    let all = p.get(GetTaskEvents { task_id: task.id.into(), ..Default::default() }).await?;
    let events = all.iter().rev().take(MOST_EVENTS).map(|it| {
        let head = html! { (who_on(&it.agent, &it.device)) (when(p, it.created_at)) };
        event(it.id, head, html! { p { b { (p.word(&it.action)) } " " (excerpt(&it.note)) } })
    });
    Ok(Section::new(p.t("History", "Histórico"))
        .cut_to(p, MOST_EVENTS, all.len() as u64)
        .events(events))
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let found = p.get(GetTask { task_id: p.id().into() }).await?;
    let task = &found.task;
    let mut dependencies = Vec::new();
    for &id in task.contract.dependency_task_ids.iter().take(MOST_DEPENDENCIES) {
        // One that cannot be read is left out here, and the form for editing keeps its id.
        if let Ok(dependency) = p.get(GetTask { task_id: id.into() }).await {
            dependencies.push(dependency.task);
        }
    }
    let shown = match p.param("tab") {
        Some("work") => work(&p, task).await?,
        Some("brief") => brief(&p, task).await?,
        _ => contract(&p, &found, &dependencies).await?,
    };
    let parts = [
        ("", p.t("Contract and progress", "Contrato e progresso"), 0),
        ("work", p.t("Trail and code", "Trilha e código"), 0),
        ("brief", "Brief", 0),
    ];
    let main = html! {
        @if let Some(reason) = task.blocked_reason.non_empty().or(task.status_reason.non_empty()) {
            p.notice { (status_icon(&p, task.status.name())) span { (excerpt(reason)) } }
        }
        (tabs(&p, "tab", parts)) (shown)
    };
    let edit = task_forms::edit(&p, task, &dependencies).await?;
    let history = history(&p, task).await?;
    let attach = files::attach(&p, Some(&task.id.to_string()));
    let actions = html! { (attach) (edit) (task_forms::moves(&p, task)) };
    let side = html! { (about(&p, task, found.imported.as_ref())) (history) };
    let title = &task.contract.title;
    let view = Screen::of_record(title, record(title, main, side)).with_actions(actions);
    Ok(tasks::watching_leases(p.standing()?, view))
}
