//! The page of one memory, error, solution or session.

use malote_api::memory::{
    memories::{AnyMemory, GetMemory},
    sessions::{GetSession, ListSessionNotes},
    shapes::{Memory, MemoryHead, RecordedError, Solution},
};
use malote_base::fit;

use super::{memory, prelude::*};

/// What differs between the pages of a memory, an error and a solution.
#[derive(Default)]
struct Contents<'a> {
    title: &'a str,
    main: Markup,
    /// The facts that come first beside it.
    about: Vec<(&'static str, Markup)>,
    error_id: Option<RecordId>,
    superseded_by: Option<RecordId>,
    actions: Markup,
}

fn part(heading: &str, text: Option<&str>) -> Markup {
    Section::new(heading).around(text.map(markdown).unwrap_or_default())
}

fn of_memory<'a>(p: &Page, it: &'a Memory) -> Contents<'a> {
    let status = html! {
        @if it.retired_at.is_some() { (chip(p, "retired")) (it.retired_reason.or_empty()) }
    };
    Contents {
        title: it.title.non_empty().unwrap_or(p.word("memory")),
        main: markdown(&it.content),
        about: vec![
            (p.word("status"), status),
            (p.t("Type", "Tipo"), chip(p, &it.memory_type)),
            (p.t("Importance", "Importância"), html! { (it.importance) "/10" }),
            ("Tags", html! { @for tag in &it.tags { span.chip { (tag) } } }),
        ],
        error_id: None,
        superseded_by: it.superseded_by,
        actions: html! { @if it.retired_at.is_none() { (memory::forget(p, it)) } },
    }
}

fn of_error<'a>(p: &Page, it: &'a RecordedError) -> Contents<'a> {
    Contents {
        title: it.title.non_empty().unwrap_or(p.word("solution")),
        main: html! {
            .prose {}
            pre.output { (it.error_text) }
            (part(p.t("Cause", "Causa"), it.cause.non_empty()))
            (part(p.word("solution"), it.solution.non_empty()))
        },
        about: vec![(p.word("status"), chip(p, &it.status))],
        actions: memory::solve(p, it),
        ..Default::default()
    }
}

fn of_solution<'a>(p: &Page, it: &'a Solution) -> Contents<'a> {
    Contents {
        title: p.word("solution"),
        main: html! {
            .prose {}
            (part(p.word("solution"), it.solution.non_empty()))
            (part(p.t("Result", "Resultado"), it.result.non_empty()))
        },
        error_id: it.error_id,
        ..Default::default()
    }
}

async fn view(p: &Page, head: &MemoryHead, contents: Contents<'_>) -> Screen {
    let task = task_link(p, head.task_id).await;
    let link = |kind, id: Option<RecordId>| {
        html! { @if let Some(id) = id { (link_to(p, kind, id, &format!("{id:.8}"))) } }
    };
    let side = facts(contents.about.into_iter().chain([
        (p.t("By", "Por"), memory::author(p, head)),
        (p.word("task"), task),
        (p.word("error"), link(RecordKind::Error, contents.error_id)),
        (p.t("Session", "Sessão"), link(RecordKind::Session, head.session_id)),
        (p.t("Superseded by", "Substituída por"), link(RecordKind::Memory, contents.superseded_by)),
    ]));
    Screen::of_record(contents.title, record(&excerpt(contents.title), contents.main, side))
        .with_actions(contents.actions)
}

/// A memory, an error or a solution.
pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let found = p.get(GetMemory { memory_id: p.id().into() }).await?;
    Ok(match &found {
        AnyMemory::Memory(it) => view(&p, &it.head, of_memory(&p, it)).await,
        AnyMemory::Error(it) => view(&p, &it.head, of_error(&p, it)).await,
        AnyMemory::Solution(it) => view(&p, &it.head, of_solution(&p, it)).await,
    })
}

pub(super) async fn session(p: Arc<Page>) -> Result<Screen> {
    let it = p.get(GetSession { session_id: p.id().into() }).await?;
    let notes =
        p.get(ListSessionNotes { session_id: it.head.id.into(), paging: p.paging() }).await?;
    let events = notes.items.iter().map(|note| {
        let head = html! { b { (note.role.or_empty()) } (when(&p, note.created_at)) };
        event(note.id, head, plain(&fit::clip(note.content.or_empty(), 4000)))
    });
    let main = html! {
        (markdown(it.summary.or_empty()))
        (Section::new(p.t("Notes", "Notas")).counting(notes.total).events(events))
        (pager(&p, notes.next_cursor.as_deref()))
    };
    let side = facts([
        (p.word("status"), chip(&p, &it.status)),
        (p.t("By", "Por"), memory::author(&p, &it.head)),
        (p.word("finished"), when(&p, it.finished_at)),
    ]);
    let title = excerpt(memory::session_title(&p, &it));
    Ok(Screen::of_record(&title, record(&title, main, side)))
}
