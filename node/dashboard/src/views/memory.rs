//! Memories, errors with their solutions, sessions and lessons.

use malote_base::fit;

use super::prelude::*;

fn author(p: &Page, it: &Value) -> Markup {
    html! { @if let Some(agent) = it.some("agent_key") { (who(agent, None)) } (when(p, it, "created_at")) }
}

fn forget(p: &Page, memory: &Value) -> Markup {
    let form =
        p.form("forget", p.t("Forget", "Esquecer")).with("memoryId", memory.text("id")).quiet();
    form.dialog(
        p.t("Retire this memory", "Aposentar esta memória"),
        Field::line("reason", p.t("Why does it no longer hold?", "Por que não vale mais?")),
    )
}

fn solve(p: &Page, error: &Value) -> Markup {
    let label = p.t("Record the solution", "Registrar a solução");
    html! {
        @if error.some("solution").is_none() {
            (
                p.form("record_solution", label).with("errorId", error.text("id")).dialog(
                    label, Field::text("solution", p.word("solution"), 4).required(),
                )
            )
        }
    }
}

fn one(p: &Page, kind: &str, it: &Value) -> Markup {
    let id = it.text("id");
    let title = it.some("title");
    let below = |text: &str| html! { (author(p, it)) span.clip.rest { (excerpt(text)) } };
    match kind {
        "errors" => {
            let end = html! { (solve(p, it)) (chip(p, it.text("status"))) };
            row(
                id,
                Icon::Warning,
                link_to(p, "error", id, it.text("title")),
                below(it.some("solution").unwrap_or(it.text("error_text"))),
                end,
            )
        }
        "sessions" => {
            let title = link_to(p, "session", id, title.unwrap_or(p.t("Untitled", "Sem título")));
            row(id, Icon::Terminal, title, below(it.text("summary")), chip(p, it.text("status")))
        }
        "lessons" => {
            let retire =
                p.form("retire_lesson", p.t("Retire", "Aposentar")).with("lessonId", id).quiet();
            let retire = retire.dialog(
                p.t("Retire this lesson", "Aposentar esta lição"),
                Field::line("motivo", p.t("Why?", "Por quê?")).required(),
            );
            let end = html! {
                @if it["projectId"].is_null() {
                    span.chip { (p.t("Every project", "Todo projeto")) }
                } @else { (retire) }
            };
            row(
                id,
                Icon::Memory,
                html! { span.whole { (excerpt(it.text("texto"))) } },
                when(p, it, "criadaEm"),
                end,
            )
        }
        _ => {
            let end = html! {
                @for tag in it.texts("tags").iter().take(3) { span.chip { (fit::clip(tag, 30)) } }
                @if it.list("tags").len() > 3 { span.dim { "+" (it.list("tags").len() - 3) } }
                (forget(p, it))
            };
            row(
                id,
                Icon::Memory,
                link_to(p, "memory", id, title.unwrap_or(it.text("content"))),
                below(title.map_or("", |_| it.text("content"))),
                end,
            )
        }
    }
}

fn add(p: &Page, kind: &str) -> Markup {
    let lesson = p.t("New lesson", "Nova lição");
    let memory = p.t("New memory", "Nova memória");
    match kind {
        "lessons" => p.form("record_lesson", lesson).adding().dialog(
            lesson, Field::text("texto", p.word("lesson"), 3).required(),
        ),
        _ => p.form("remember", memory).adding().dialog(memory, html! {
            (
                Field::text(
                    "content",
                    p.t("What should later agents know?", "O que os próximos agentes devem saber?"),
                    4,
                ).required()
            )
            (Field::line("title", p.t("A title, if you like", "Um título, se quiser")))
            (Field::text("tags", "Tags", 2).help(p.t("One a line.", "Uma por linha.")))
        }),
    }
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let kind = p.param("kind").unwrap_or_default();
    let (all, next) = match kind {
        "errors" => (p.get_page("list_records", json!({ "kind": "error" })).await?, p.t(
            "Agents record errors and their solutions with `record_error`. One that meets the same error is then told the solution.",
            "Agentes registram erros e soluções com `record_error`. Quem topar com o mesmo erro recebe a solução.")),
        "sessions" => (p.get_page("list_records", json!({ "kind": "session" })).await?, p.t(
            "Ask an agent to call `session_start`, and its notes and summary come here.",
            "Peça a um agente que chame `session_start`, e suas notas e seu resumo aparecem aqui.")),
        "lessons" => (p.get_window("list_lessons", json!({})).await?, p.t(
            "Add one above. A lesson is in every brief until it is retired.", "Adicione uma acima. Uma lição fica em todo brief até ser aposentada.")),
        _ => (p.get_page("list_memories", json!({})).await?, p.t(
            "Add a fact above, or with `malote remember`. Agents recall it when it bears on their work.",
            "Anote um fato acima, ou com `malote remember`. Os agentes o lembram quando afeta seu trabalho.")),
    };
    let kinds = [
        ("", p.t("Memories", "Memórias")),
        ("errors", p.t("Errors", "Erros")),
        ("sessions", p.t("Sessions", "Sessões")),
        ("lessons", p.t("Lessons", "Lições")),
    ];
    let body = html! {
        (tabs(
            &p,
            "kind",
            kinds.map(|(value, words)| (
                value, words, if value == kind { all.number("total") } else { 0 },
            )),
        ))
        @if all.items().is_empty() {
            (empty(
                Icon::Memory, p.t("Nothing here yet", "Nada aqui ainda"), html! { p { (hint(next)) } },
            ))
        }
        @else { ul.rows { @for it in all.items() { (one(&p, kind, it)) } } }
        (pager(&p, &all))
    };
    Ok(View::new(p.t("Memory", "Memória"), body).with_actions(add(&p, kind)))
}

/// A memory, an error or a solution.
pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let it = p.get("get_memory", json!({ "memoryId": p.id() })).await?;
    let is_memory = it["content"].is_string();
    let is_error = it["error_text"].is_string();
    let title = it.some("title").unwrap_or(p.word(if is_memory { "memory" } else { "solution" }));
    let part =
        |heading, field| Section::new(heading).around(it.some(field).map_or(html! {}, markdown));
    let main = html! {
        (markdown(it.text("content")))
        @if is_error { pre.output { (it.text("error_text")) } }
        (part(p.t("Cause", "Causa"), "cause")) (part(p.word("solution"), "solution"))
        (part(p.t("Result", "Resultado"), "result"))
    };
    let task = super::task_link(&p, &it).await;
    let other = |kind, field| {
        html! {
            @if let Some(id) = it.some(field) { (link_to(&p, kind, id, &format!("{id:.8}"))) }
        }
    };
    let side = facts([
        (
            p.word("status"),
            html! {
                (chip(&p, it.text("status")))
                @if it["retired_at"].is_string() { (chip(&p, "retired")) (it.text("retired_reason")) }
            },
        ),
        (p.t("Type", "Tipo"), chip(&p, it.text("memory_type"))),
        (
            p.t("Importance", "Importância"),
            html! { @if is_memory { (it.number("importance")) "/10" } },
        ),
        ("Tags", html! { @for tag in it.texts("tags") { span.chip { (tag) } } }),
        (p.t("By", "Por"), author(&p, &it)),
        (p.word("task"), task),
        (p.word("error"), other("error", "error_id")),
        (p.t("Session", "Sessão"), other("session", "session_id")),
        (p.t("Superseded by", "Substituída por"), other("memory", "superseded_by")),
    ]);
    let actions = html! {
        @if is_error { (solve(&p, &it)) }
        @if is_memory && it["retired_at"].is_null() { (forget(&p, &it)) }
    };
    Ok(View::of_record(title, record(&excerpt(title), main, side)).with_actions(actions))
}

pub(super) async fn session(p: Arc<Page>) -> Result<View> {
    let it = p.get("get_session", json!({ "sessionId": p.id() })).await?;
    let notes = p.get_page("list_session_notes", json!({ "sessionId": it["id"] })).await?;
    let events = notes.items().iter().map(|note| {
        event(
            note.text("id"),
            html! { b { (note.text("role")) } (when(&p, note, "created_at")) },
            plain(&fit::clip(note.text("content"), 4000)),
        )
    });
    let main = html! {
        (markdown(it.text("summary")))
        (Section::new(p.t("Notes", "Notas")).counting(notes.number("total")).events(events))
        (pager(&p, &notes))
    };
    let side = facts([
        (p.word("status"), chip(&p, it.text("status"))),
        (p.t("By", "Por"), author(&p, &it)),
        (p.word("finished"), when(&p, &it, "finished_at")),
    ]);
    let title = excerpt(it.some("title").unwrap_or(p.t("Untitled", "Sem título")));
    Ok(View::of_record(&title, record(&title, main, side)))
}
