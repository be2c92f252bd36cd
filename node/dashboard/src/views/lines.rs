//! Lines of work, and the drafts that were not handed over.

use malote_api::{
    drafts::{Drafts, GetWorkDrafts},
    input::Id,
    tasks::claims::ClaimTask,
    work::{
        ListLines,
        lines::{GetLine, Line},
        retirement::DismissLine,
        snapshots::GetSnapshotDiff,
    },
};

use super::{checkpoints, prelude::*, snapshot, trail};

const MOST_DRAFTS: usize = 20;

pub(super) fn branch(name: Option<&str>) -> Markup {
    html! { @if let Some(name) = name { span.branch { (Icon::Branch) bdi.clip { (name) } } } }
}

/// The node changes no work tree, so the action is a command.
fn carry_on(p: &Page, line: &Line) -> Markup {
    let title = p.t("Carry on with this work", "Continuar este trabalho");
    let how = p.t(
        "In a clone, on any paired device, one of these brings the code and the task, and opens \
         the client.",
        "Num clone, em qualquer dispositivo pareado, um destes traz o código e a tarefa, e abre o \
         cliente.",
    );
    html! {
        @if p.may::<ClaimTask>() {
            (revealing(p, p.t("Continue", "Continuar"), title, html! {
                p { (how) }
                @for client in malote_agents::clients::with_hooks().map(|client| client.name()) {
                    (command(p, &format!("malote continue {client} --from {:.8}", line.handle())))
                }
            }))
        }
    }
}

/// What can be done with a line: to go on with it or dismiss it; or, once it is retired, to undo
/// that.
pub(super) fn actions(p: &Page, line: &Line) -> Markup {
    let form = |label| p.form::<DismissLine>(label).with(argument!(DismissLine, line_id), line.id);
    let dismissed = p.t(
        "Dismissed. Lines of work has it under All, where it can be reopened.",
        "Dispensada. Ela está em Linhas de trabalho, em Todas, onde pode ser reaberta.",
    );
    html! {
        @if line.retired.is_some() {
            (form(p.t("Reopen", "Reabrir")).with(argument!(DismissLine, undo), true).button())
        } @else {
            (carry_on(p, line))
            (form(p.t("Dismiss", "Dispensar")).quiet().then_say(dismissed).button())
        }
    }
}

fn extent(p: &Page, line: &Line) -> Markup {
    let files = line.snapshot.as_ref().map_or(0, |snapshot| snapshot.files);
    let commits = line.snapshot.as_ref().map_or(0, |snapshot| snapshot.commits);
    let words = say!(
        p.language,
        "files: {files}, commits: {commits}",
        "arquivos: {files}, commits: {commits}",
    );
    html! { @if files + commits > 0 { span { (words) } } }
}

pub(super) fn outdated(p: &Page, line: &Line) -> Markup {
    html! { @if line.outdated.is_some() { (chip(p, "outdated")) } }
}

fn status(p: &Page, line: &Line) -> Markup {
    if let Some(retirement) = &line.retired {
        return chip(p, retirement.reason);
    }
    let Some(device) = line.resumed_by.as_ref().map(|successor| &successor.device) else {
        return html! { (chip(p, line.status)) (outdated(p, line)) };
    };
    html! { span.chip { (say!(p.language, "Resumed on {device}", "Retomada em {device}")) } }
}

pub(super) fn title(p: &Page, line: &Line) -> String {
    let place = line.branch.non_empty().unwrap_or(&line.worktree);
    match line.request.non_empty() {
        Some(request) => excerpt(request),
        None => say!(p.language, "Work on {place}", "Trabalho em {place}"),
    }
}

pub(super) fn line_row(p: &Page, line: &Line) -> Markup {
    let below = html! {
        (who_on(&line.agent, &line.device)) (branch(line.branch.non_empty())) (extent(p, line))
        @if let Some(at) = line.resets_at.filter(|&at| at > p.now) {
            span { (p.t("limit resets ", "o limite se renova ")) (when(p, at)) }
        }
    };
    let end = html! { (status(p, line)) (when(p, line.updated_at)) };
    row(
        line.handle(),
        Icon::Branch,
        link_to(p, RecordKind::Line, line.id, &title(p, line)),
        below,
        end,
    )
}

/// Those of every agent, in the project or on one task.
pub(super) async fn drafts(p: &Page, task_id: Option<Id>) -> Result<Markup> {
    let asked = GetWorkDrafts { task_id, all_agents: true, ..Default::default() };
    let all = match p.get(asked).await? {
        Drafts::List(all) => all,
        Drafts::One(draft) => vec![*draft],
        Drafts::None => Vec::new(),
    };
    let events = all.iter().rev().take(MOST_DRAFTS).map(|it| {
        let head = html! { (who_on(&it.actor_id, &it.device)) (when(p, it.updated_at)) };
        let body = html! {
            p { (excerpt(&it.notes.summary)) }
            (checkpoints::next_step(p, &excerpt(&it.notes.next_action)))
        };
        event(it.id, head, body)
    });
    Ok(Section::new(p.t("Drafts, not handed over", "Rascunhos, não entregues"))
        .cut_to(p, MOST_DRAFTS, all.len() as u64)
        .events(events))
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let with_retired = p.param("show") == Some("all");
    let all = p.get(ListLines { all: with_retired, task_id: None, paging: p.paging() }).await?;
    let drafts = drafts(&p, None).await?;
    let none = match with_retired {
        true => p.t("No work is recorded yet", "Nenhum trabalho registrado ainda"),
        false => p.t("No line of work is open", "Nenhuma linha de trabalho aberta"),
    };
    let next = p.t(
        "Connect your agents once. Their requests, commands and uncommitted code then come here \
         by themselves.",
        "Conecte seus agentes uma vez. Pedidos, comandos e código sem commit passam a aparecer \
         aqui sozinhos.",
    );
    let body = html! {
        (tabs(&p, "show", [("", p.t("Open", "Abertas"), 0), ("all", p.t("All", "Todas"), 0)]))
        @if all.items.is_empty() {
            (empty(Icon::Branch, none, html! { p { (next) } (command(&p, "malote setup")) }))
        } @else {
            ul.rows { @for line in &all.items { (line_row(&p, line)) } }
            (pager(&p, all.next_cursor.as_deref()))
        }
        (drafts)
    };
    Ok(Screen::new(p.t("Lines of work", "Linhas de trabalho"), body))
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let line = p.get(GetLine { line_id: p.id().into() }).await?.line;
    let title = title(&p, &line);
    let trail = trail::section(&p, line.id).await?;
    let newest = GetSnapshotDiff { line_id: Some(line.id.to_string()), ..Default::default() };
    let code = snapshot::section(&p, newest).await;
    let task = task_link(&p, line.task_id).await;
    let side = facts([
        (p.word("status"), status(&p, &line)),
        (p.word("agent"), who_on(&line.agent, &line.device)),
        ("Branch", branch(line.branch.non_empty())),
        (p.t("Folder", "Pasta"), html! { code { (line.worktree) } }),
        (p.word("task"), task),
        (p.t("Last step", "Último passo"), when(&p, line.updated_at)),
        ("Id", short_id(line.id)),
    ]);
    Ok(Screen::of_record(&title, record(&title, html! { (trail) (code) }, side))
        .with_actions(actions(&p, &line)))
}
