//! The lists of memories, errors with their solutions, sessions and lessons.

use malote_api::{
    Op,
    library::lessons::{Lesson, ListLessons, RecordLesson, RetireLesson},
    memory::{
        memories::{Forget, ListMemories, Remember},
        sessions::SessionStart,
        shapes::{Memory, MemoryHead, MemorySession, RecordedError},
        solutions::{RecordError, RecordSolution},
    },
    page::ListPage,
};
use malote_base::fit;

use super::prelude::*;
use crate::calls::Rows;

const MOST_TAGS: usize = 3;

pub(super) fn author(p: &Page, head: &MemoryHead) -> Markup {
    html! {
        @if let Some(agent) = head.agent_key.non_empty() { (who(agent)) }
        (when(p, head.created_at))
    }
}

pub(super) fn forget(p: &Page, memory: &Memory) -> Markup {
    let why = p.t("Why does it no longer hold?", "Por que não vale mais?");
    p.form::<Forget>(p.t("Forget", "Esquecer"))
        .with(argument!(Forget, memory_id), memory.head.id)
        .quiet()
        .dialog(
            p.t("Retire this memory", "Aposentar esta memória"),
            FormField::line(argument!(Forget, reason), why),
        )
}

pub(super) fn solve(p: &Page, error: &RecordedError) -> Markup {
    if error.solution.non_empty().is_some() {
        return html! {};
    }
    let label = p.t("Record the solution", "Registrar a solução");
    let solution = FormField::text(argument!(RecordSolution, solution), p.word("solution"), 4);
    p.form::<RecordSolution>(label)
        .with(argument!(RecordSolution, error_id), error.head.id)
        .dialog(label, solution.required())
}

pub(super) fn session_title<'a>(p: &Page, session: &'a MemorySession) -> &'a str {
    session.title.non_empty().unwrap_or(p.t("Untitled", "Sem título"))
}

fn below(p: &Page, head: &MemoryHead, text: &str) -> Markup {
    html! { (author(p, head)) span.clip.rest { (excerpt(text)) } }
}

fn memory_row(p: &Page, memory: &Memory) -> Markup {
    let id = memory.head.id;
    let title = memory.title.non_empty();
    let link = link_to(p, RecordKind::Memory, id, title.unwrap_or(&memory.content));
    let below = below(p, &memory.head, title.map_or("", |_| &memory.content));
    let end = html! {
        @for tag in memory.tags.iter().take(MOST_TAGS) { span.chip { (fit::clip(tag, 30)) } }
        @if memory.tags.len() > MOST_TAGS { span.dim { "+" (memory.tags.len() - MOST_TAGS) } }
        (forget(p, memory))
    };
    row(id, Icon::Memory, link, below, end)
}

fn error_row(p: &Page, error: &RecordedError) -> Markup {
    let id = error.head.id;
    let below = below(p, &error.head, error.solution.non_empty().unwrap_or(&error.error_text));
    let end = html! { (solve(p, error)) (chip(p, &error.status)) };
    row(id, Icon::Warning, link_to(p, RecordKind::Error, id, &error.title), below, end)
}

fn session_row(p: &Page, session: &MemorySession) -> Markup {
    let id = session.head.id;
    let title = link_to(p, RecordKind::Session, id, session_title(p, session));
    let below = below(p, &session.head, session.summary.or_empty());
    row(id, Icon::Terminal, title, below, chip(p, &session.status))
}

fn lesson_row(p: &Page, lesson: &Lesson) -> Markup {
    let why = FormField::line(argument!(RetireLesson, motivo), p.t("Why?", "Por quê?"));
    let end = match lesson.project_id {
        None => html! { span.chip { (p.t("Every project", "Todo projeto")) } },
        Some(_) => p
            .form::<RetireLesson>(p.t("Retire", "Aposentar"))
            .with(argument!(RetireLesson, lesson_id), lesson.id)
            .quiet()
            .dialog(p.t("Retire this lesson", "Aposentar esta lição"), why.required()),
    };
    let text = html! { span.whole { (excerpt(&lesson.texto)) } };
    row(lesson.id, Icon::Memory, text, when(p, lesson.criada_em), end)
}

fn add_lesson(p: &Page) -> Markup {
    let title = p.t("New lesson", "Nova lição");
    let text = FormField::text(argument!(RecordLesson, texto), p.word("lesson"), 3);
    p.form::<RecordLesson>(title).adding().dialog(title, text.required())
}

fn add_memory(p: &Page) -> Markup {
    let title = p.t("New memory", "Nova memória");
    let question = p.t("What should later agents know?", "O que os próximos agentes devem saber?");
    let optional = p.t("A title, if you like", "Um título, se quiser");
    let fields = html! {
        (FormField::text(argument!(Remember, content), question, 4).required())
        (FormField::line(argument!(Remember, title), optional))
        (FormField::text(argument!(Remember, tags), "Tags", 2)
            .help(p.t("One a line.", "Uma por linha.")))
    };
    p.form::<Remember>(title).adding().dialog(title, fields)
}

fn counted<T>(p: &Page, all: ListPage<T>, row: fn(&Page, &T) -> Markup) -> (u64, Rows<Markup>) {
    (all.total, Rows::from(all).map(|it| row(p, it)))
}

/// How many there are of a kind, where its operation says, and one page of them.
async fn rows(p: &Page, kind: &str) -> Result<(u64, Rows<Markup>)> {
    Ok(match kind {
        "errors" => counted(p, p.list(None, p.paging()).await?, error_row),
        "sessions" => counted(p, p.list(None, p.paging()).await?, session_row),
        "lessons" => {
            let all = p.get_window(|window| ListLessons { window, ..Default::default() }).await?;
            (0, all.map(|lesson| lesson_row(p, lesson)))
        }
        _ => {
            let all = p.get(ListMemories { repository_id: None, paging: p.paging() }).await?;
            counted(p, all, memory_row)
        }
    })
}

/// What to do if there is none of a kind.
fn advice(p: &Page, kind: &str) -> String {
    match kind {
        "errors" => say!(
            p.language,
            "Agents record errors and their solutions with `{}`. One that meets the same error is \
             then told the solution.",
            "Agentes registram erros e soluções com `{}`. Quem topar com o mesmo erro recebe a \
             solução.",
            RecordError::NAME,
        ),
        "sessions" => say!(
            p.language,
            "Ask an agent to call `{}`, and its notes and summary come here.",
            "Peça a um agente que chame `{}`, e suas notas e seu resumo aparecem aqui.",
            SessionStart::NAME,
        ),
        "lessons" => say!(
            p.language,
            "Add one above. A lesson is in every brief until it is retired.",
            "Adicione uma acima. Uma lição fica em todo brief até ser aposentada.",
        ),
        _ => say!(
            p.language,
            "Add a fact above, or with `malote remember`. Agents recall it when it bears on their \
             work.",
            "Anote um fato acima, ou com `malote remember`. Os agentes o lembram quando afeta seu \
             trabalho.",
        ),
    }
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let kind = p.param("kind").unwrap_or_default();
    let (total, all) = rows(&p, kind).await?;
    let kinds = [
        ("", p.t("Memories", "Memórias")),
        ("errors", p.t("Errors", "Erros")),
        ("sessions", p.t("Sessions", "Sessões")),
        ("lessons", p.t("Lessons", "Lições")),
    ];
    let kinds = kinds.map(|(value, words)| (value, words, if value == kind { total } else { 0 }));
    let none = p.t("Nothing here yet", "Nada aqui ainda");
    let body = html! {
        (tabs(&p, "kind", kinds))
        @if all.items.is_empty() {
            (empty(Icon::Memory, none, html! { p { (hint(&advice(&p, kind))) } }))
        }
        @else { ul.rows { @for row in &all.items { (row) } } }
        (pager(&p, all.next_cursor.as_deref()))
    };
    let add = if kind == "lessons" { add_lesson(&p) } else { add_memory(&p) };
    Ok(Screen::new(p.t("Memory", "Memória"), body).with_actions(add))
}
