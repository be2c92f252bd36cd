//! Lines of work: their trails, and their uncommitted code as a diff.

use malote_api::Code;

use super::{checkpoints, prelude::*};

const MOST_BATCHES: usize = 10;
const MOST_STEPS: usize = 80;
const MOST_FILES: usize = 30;
const MOST_DRAFTS: usize = 20;
/// Shared among a snapshot's files; and for one file alone.
const DIFF_LINES: usize = 900;
const FILE_LINES: usize = 5000;

pub(super) fn branch(line: &Value) -> Markup {
    html! { @if let Some(name) = line.some("branch") { span.branch { (Icon::Branch) bdi.clip { (name) } } } }
}

/// The node changes no work tree, so the action is a command.
fn carry_on(p: &Page, line: &Value) -> Markup {
    let title = p.t("Carry on with this work", "Continuar este trabalho");
    html! {
        @if p.may("claim_task") {
            (revealing(p, p.t("Continue", "Continuar"), title, html! {
                p { (p.t("In a clone, on any paired device, one of these brings the code and the task, and opens the client.",
                         "Num clone, em qualquer dispositivo pareado, um destes traz o código e a tarefa, e abre o cliente.")) }
                @for client in malote_agents::clients::with_hooks().map(|client| client.name()) {
                    (command(p, &format!("malote continue {client} --from {:.8}", line.text("id"))))
                }
            }))
        }
    }
}

/// What can be done with a line: to go on with it or dismiss it; or, once it is retired, to undo that.
pub(super) fn actions(p: &Page, line: &Value) -> Markup {
    let form = |label| p.form("dismiss_line", label).with("lineId", line.text("id"));
    let dismissed = p.t(
        "Dismissed. Lines of work has it under All, where it can be reopened.",
        "Dispensada. Ela está em Linhas de trabalho, em Todas, onde pode ser reaberta.",
    );
    html! {
        @if line["retired"].is_object() {
            (form(p.t("Reopen", "Reabrir")).with("undo", true).button())
        } @else {
            (carry_on(p, line))
            (form(p.t("Dismiss", "Dispensar")).quiet().then_say(dismissed).button())
        }
    }
}

fn extent(p: &Page, line: &Value) -> Markup {
    let files = line["snapshot"].number("files");
    let commits = line["snapshot"].number("commits");
    html! {
        @if files + commits > 0 {
            span {
                (say!(
                    p.language,
                    "files: {files}, commits: {commits}",
                    "arquivos: {files}, commits: {commits}",
                ))
            }
        }
    }
}

pub(super) fn outdated(p: &Page, line: &Value) -> Markup {
    html! { @if line.some("outdated").is_some() { (chip(p, "outdated")) } }
}

fn status(p: &Page, line: &Value) -> Markup {
    if let Some(reason) = line["retired"].some("reason") {
        return chip(p, reason);
    }
    match line["resumedBy"].some("device") {
        Some(device) => {
            html! { span.chip { (say!(p.language, "Resumed on {device}", "Retomada em {device}")) } }
        }
        None => html! { (chip(p, line.text("status"))) (outdated(p, line)) },
    }
}

pub(super) fn title(p: &Page, line: &Value) -> String {
    let place = line.some("branch").unwrap_or(line.text("worktree"));
    line.some("request")
        .map_or_else(|| say!(p.language, "Work on {place}", "Trabalho em {place}"), excerpt)
}

pub(super) fn line_row(p: &Page, line: &Value) -> Markup {
    let id = line.text("id");
    let words = title(p, line);
    let below =
        html! { (who(line.text("agent"), line.some("device"))) (branch(line)) (extent(p, line)) };
    row(
        id,
        Icon::Branch,
        link_to(p, "line", id, &words),
        below,
        html! { (status(p, line)) (when(p, line, "updatedAt")) },
    )
}

pub(super) fn drafts(p: &Page, all: &Value) -> Markup {
    Section::new(p.t("Drafts, not handed over", "Rascunhos, não entregues"))
        .cut_to(p, MOST_DRAFTS, all.items().len() as u64)
        .events(all.items().iter().rev().take(MOST_DRAFTS).map(|it| {
            let head =
                html! { (who(it.text("actorId"), it.some("device"))) (when(p, it, "updatedAt")) };
            event(
                it.text("id"),
                head,
                html! {
                    p { (excerpt(it.text("summary"))) }
                    (checkpoints::next_step(p, &excerpt(it.text("nextAction"))))
                },
            )
        }))
}

fn step(p: &Page, it: &Value) -> Markup {
    let text = excerpt(it.text("text"));
    let has_failed = it.is("failed");
    let (icon, name, body) = match it.text("kind") {
        "request" => (Icon::Person, p.t("Request", "Pedido"), html! { p.lede { (text) } }),
        "edit" => (Icon::Edit, p.t("Edit", "Edição"), html! { code { (text) } }),
        "command" => (
            Icon::Terminal,
            p.t("Command", "Comando"),
            html! {
                code { (text) }
                @if has_failed { " " (chip(p, "failed")) }
                @if let Some(output) = it.some("output") { pre.output { (excerpt(output)) } }
            },
        ),
        "plan" => (
            Icon::Backlog,
            p.t("Plan", "Plano"),
            html! {
                @for item in it.list("plan") {
                    p.head {
                        (status_icon(
                            p,
                            match item.text("status") {
                                "completed" => "done", "pending" | "" => "todo", other => other,
                            },
                        )) span { (excerpt(item.text("text"))) }
                    }
                }
            },
        ),
        "cut_off" => {
            (Icon::Cut, p.word("cut_off"), html! { p.bad { b { (p.word("cut_off")) } " " (text) } })
        }
        "gap" => {
            let name = p.t("Dropped steps", "Passos descartados");
            (Icon::Cut, name, html! { p { (name) ": " (it.number("dropped")) } })
        }
        _ => (Icon::Said, p.t("Reply", "Resposta"), html! { p { (text) } }),
    };
    let sign = html! {
        span.sign.bad[
            has_failed || it["kind"] == "cut_off"
        ] role="img" aria-label=(name) title=(name) { (icon) }
    };
    html! { li { (sign) .main { (body) } (when(p, it, "at")) } }
}

/// Its newest steps, in the order of their time.
pub(super) async fn trail(p: &Page, line: &str) -> Result<Markup> {
    let batches = p.get_page("get_trail", json!({ "lineId": line, "limit": MOST_BATCHES })).await?;
    let steps: Vec<_> =
        batches.items().iter().rev().flat_map(|batch| batch.list("steps")).collect();
    let (earlier, newest) = steps.split_at(steps.len().saturating_sub(MOST_STEPS));
    let list = html! {
        @if !steps.is_empty() {
            ol.trail {
                @if p.param("steps").is_some() { @for it in earlier { (step(p, it)) } }
                @else if !earlier.is_empty() {
                    li {
                        a href=(p.with(
                            &[("steps", "all"), ("cursor", p.param("cursor").unwrap_or_default())]
                        )) { (p.t("Earlier steps", "Passos anteriores")) }
                    }
                }
                @for it in newest { (step(p, it)) }
            }
        }
    };
    Ok(html! { (Section::new(p.t("Trail", "Trilha")).around(list)) (pager(p, &batches)) })
}

/// The newest of a line or a task, which `asked` names.
pub(super) async fn snapshot(p: &Page, mut asked: Value) -> Result<Markup> {
    let title = p.t("Uncommitted work", "Trabalho sem commit");
    let path = p.param("path");
    asked["path"] = path.into();
    asked["cursor"] = p.param("files").into();
    asked["limit"] = MOST_FILES.into();
    let found = match p.get("get_snapshot_diff", asked).await {
        Err(error) if error.code == Code::NoSnapshot => return Ok(html! {}),
        Err(error) => {
            return Ok(Section::new(title)
                .around(html! { p.notice { (Icon::Warning) span { (error.message) } } }));
        }
        Ok(found) => found,
    };
    let files = found.items();
    let room = if path.is_some() && files.len() == 1 {
        FILE_LINES
    } else {
        DIFF_LINES / files.len().max(1)
    };
    let commits: Vec<_> = found
        .list("commits")
        .iter()
        .map(|it| format!("{:.8} {}", it.text("id"), it.text("subject")))
        .collect();
    let unlisted = Some(found.number("unlisted")).filter(|&count| count > 0);
    let left_out: Vec<_> = found
        .list("leftOut")
        .iter()
        .map(|it| format!("{} ({})", it.text("path"), it.text("reason")))
        .chain(unlisted.map(|count| say!(p.language, "and {count} more", "e mais {count}")))
        .collect();
    let listed = |heading, all: &[String]| {
        bullets(heading, &all.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let aside = html! {
        (who(found.text("agent"), found.some("device"))) (branch(&found)) (when(p, &found, "createdAt"))
    };
    Ok(Section::new(title).counting(found.number("total")).beside(aside).around(html! {
        (listed(p.t("Commits that are not pushed", "Commits não enviados"), &commits))
        @for file in files {
            details.file open data-key=(file.text("path")) {
                summary {
                    code.clip { (file.text("path")) } (chip(p, file.text("change")))
                    (diff::tally(file.text("diff")))
                }
                (diff::unified(
                    p,
                    file.text("diff"),
                    room,
                    path.is_none().then(|| p.with(&[("path", file.text("path")), ("files", "")])),
                ))
            }
        }
        (listed(p.t("Left out", "Ficou de fora"), &left_out))
        @if let Some(next) = found.some("nextCursor") {
            .pager {
                a.button href=(p.with(&[("files", next)])) { (p.t("More files", "Mais arquivos")) }
            }
        }
    }))
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let with_retired = p.param("show") == Some("all");
    let all = p.get_page("list_lines", json!({ "all": with_retired })).await?;
    let undelivered = p.get("get_work_drafts", json!({ "allAgents": true })).await?;
    let vacant = match with_retired {
        true => p.t("No work is recorded yet", "Nenhum trabalho registrado ainda"),
        false => p.t("No line of work is open", "Nenhuma linha de trabalho aberta"),
    };
    let body = html! {
        (tabs(&p, "show", [("", p.t("Open", "Abertas"), 0), ("all", p.t("All", "Todas"), 0)]))
        @if all.items().is_empty() {
            (empty(Icon::Branch, vacant, html! {
                p { (p.t("Connect your agents once. Their requests, commands and uncommitted code then come here by themselves.",
                         "Conecte seus agentes uma vez. Pedidos, comandos e código sem commit passam a aparecer aqui sozinhos.")) }
                (command(&p, "malote setup"))
            }))
        } @else {
            ul.rows { @for line in all.items() { (line_row(&p, line)) } } (pager(&p, &all))
        }
        (drafts(&p, &undelivered))
    };
    Ok(View::new(p.t("Lines of work", "Linhas de trabalho"), body))
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let line = p.get("get_line", json!({ "lineId": p.id() })).await?;
    let title = title(&p, &line);
    let trail = trail(&p, line.text("id")).await?;
    let code = snapshot(&p, json!({ "lineId": line["id"] })).await?;
    let side = facts([
        (p.word("status"), status(&p, &line)),
        (p.word("agent"), who(line.text("agent"), line.some("device"))),
        ("Branch", branch(&line)),
        (p.t("Folder", "Pasta"), html! { code { (line.text("worktree")) } }),
        (p.word("task"), super::task_link(&p, &line).await),
        (p.t("Last step", "Último passo"), when(&p, &line, "updatedAt")),
        ("Id", short_id(line.text("id"))),
    ]);
    Ok(View::of_record(&title, record(&title, html! { (trail) (code) }, side))
        .with_actions(actions(&p, &line)))
}
