//! Lessons: one sentence each, for a project or for all. Those for all are in the common space,
//! which a device that is limited to some projects does not get.

use std::collections::BTreeSet;

use malote_api::{
    Code, OpError, OpName, Result,
    library::lessons::{Lesson, ListLessons, RecordLesson, RetireLesson},
};
use malote_base::say;
use malote_store::{
    Applied, Entry, Fact, Origin, Projection, Prose, RecordId, SpaceId, Table, Timestamp, View,
};
use serde::{Deserialize, Serialize};

use crate::{
    Context, Writing, projects,
    retired::{RetiredText, placeholder},
    sorted_rows::SortedRows,
};

/// By id.
const LESSONS: Table<(Origin, Learned)> = Table::new("lessons");
/// By order.
const LIST: SortedRows<RecordId> = SortedRows::new("lesson.list", "lesson.count");
/// By lesson and order; the first stands.
const RETIREMENTS: Table<(Timestamp, Prose<String>)> = Table::new("lesson.retirements");
/// How many have any.
const RETIRED: Table<u64> = Table::new("lesson.retired");

#[derive(Serialize, Deserialize)]
struct Learned {
    id: RecordId,
    text: Prose<String>,
}

impl Fact for Learned {
    const KIND: &'static str = "lesson.learned";
}

#[derive(Serialize, Deserialize)]
struct LessonRetired {
    lesson: RecordId,
    reason: Prose<String>,
}

impl Fact for LessonRetired {
    const KIND: &'static str = "lesson.retired";
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for learned in applied.entry.facts::<Learned>() {
        match state.view().get(LESSONS, learned.id)? {
            Some((twin, _)) if origin.order < twin.order => state.start_over(),
            Some(_) => {}
            None => {
                LIST.put(state, (), (origin.order, learned.id), &learned.id)?;
                state.put(LESSONS, learned.id, &(origin.clone(), learned));
            }
        }
    }
    for LessonRetired { lesson, reason } in applied.entry.facts().filter(|_| !applied.late) {
        if state.view().scan(RETIREMENTS, lesson).first()?.is_none() {
            state.add(RETIRED, (), 1)?;
        }
        state.put(RETIREMENTS, (lesson, origin.order), &(origin.time, reason));
    }
    Ok(())
}

pub(crate) fn is_retired(view: View<'_>, id: RecordId) -> Result<bool> {
    Ok(view.scan(RETIREMENTS, id).first()?.is_some())
}

pub(super) fn describe(
    context: &Context<'_>,
    entry: &Entry,
    retired: RetiredText,
) -> Result<Option<String>> {
    if let Some(Learned { id, text }) = entry.facts().next() {
        let text = match retired.withholds(context.view, id)? {
            true => format!("{id:.8} {}", placeholder(context.language)),
            false => context.text(text)?,
        };
        return Ok(Some(say!(context.language, "lesson: {text}", "lição: {text}")));
    }
    Ok(entry.facts().next().map(|LessonRetired { lesson, .. }| {
        say!(context.language, "retired lesson {lesson:.8}", "aposentou a lição {lesson:.8}")
    }))
}

/// Of the context's own space.
pub fn get(context: &Context<'_>, id: RecordId) -> Result<Option<Lesson>> {
    let Some((origin, learned)) = context.view.get(LESSONS, id)? else { return Ok(None) };
    let retirement = context.view.scan(RETIREMENTS, id).first()?;
    Ok(Some(Lesson {
        id,
        project_id: Some(context.view.space()).filter(|space| space.is_project()),
        texto: context.text(learned.text)?,
        origem: origin.agent,
        criada_em: origin.time,
        aposentada_em: retirement.map(|(time, _)| time),
        motivo_aposentadoria: context.optional_text(retirement.map(|(_, reason)| reason))?,
    }))
}

pub fn show_in(context: &Context<'_>, (space, id): (SpaceId, RecordId)) -> Result<Lesson> {
    get(&context.in_project(space), id)?.ok_or_else(|| OpError::internal("a lesson has no row"))
}

fn normalised(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The space's active lessons with this text. Two devices that were apart may each have made one.
fn twins(context: &Context<'_>, text: &str) -> Result<Vec<RecordId>> {
    let wanted = normalised(text);
    let mut found = Vec::new();
    for id in LIST.scan(context.view, ()).all()? {
        found.extend(
            get(context, id)?
                .filter(|lesson| {
                    lesson.aposentada_em.is_none() && normalised(&lesson.texto) == wanted
                })
                .map(|lesson| lesson.id),
        );
    }
    Ok(found)
}

/// The project's and then the common ones, each active text once.
fn listed<'a>(
    context: &'a Context<'_>,
    newest_first: bool,
    with_retired: bool,
) -> Result<impl Iterator<Item = Result<Lesson>> + 'a> {
    let of = |space| {
        let scan = LIST.scan(context.view.of(space), ());
        if newest_first { scan.backwards() } else { scan }
            .values()
            .map(|ids| ids.map(move |id| show_in(context, (space, id?))))
    };
    let mut seen = BTreeSet::new();
    Ok(of(context.view.space())?.chain(of(SpaceId::COMMON)?).filter(move |lesson| match lesson {
        Ok(lesson) if lesson.aposentada_em.is_some() => with_retired,
        Ok(lesson) => seen.insert((lesson.project_id, normalised(&lesson.texto))),
        Err(_) => true,
    }))
}

/// About how many are active, and the newest `most` of those.
pub fn newest(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Lesson>)> {
    let lessons = listed(context, true, false)?.take(most).collect::<Result<Vec<_>>>()?;
    let mut total = 0;
    for view in [context.view, context.view.of(SpaceId::COMMON)] {
        total += LIST.count(view, ())?.saturating_sub(view.get(RETIRED, ())?.unwrap_or(0));
    }
    Ok((if lessons.len() < most { 0 } else { total }, lessons))
}

pub fn record_lesson(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RecordLesson,
) -> Result<(SpaceId, RecordId)> {
    writing.space = match (input.global, input.project_id) {
        (true, Some(_)) => {
            return Err(OpError::invalid("global", "cannot be combined with projectId"));
        }
        (true, None) => SpaceId::COMMON,
        (false, given) => projects::resolve(
            context.view,
            given.or(input.project).as_deref(),
            &context.caller.workplace,
        )?,
    };
    let id = twins(&context.in_project(writing.space), &input.texto)?
        .first()
        .copied()
        .unwrap_or_else(|| {
            let id = writing.new_id();
            let text = writing.text(id, &input.texto);
            writing.fact(&Learned { id, text });
            id
        });
    Ok((writing.space, id))
}

pub fn list_lessons(context: &Context<'_>, input: ListLessons) -> Result<Vec<Lesson>> {
    input.window.list(
        context,
        listed(context, false, input.incluir_aposentadas)?.map(Ok),
        |lesson| lesson,
    )
}

pub fn retire_lesson(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RetireLesson,
) -> Result<(SpaceId, RecordId)> {
    let mut found = Vec::new();
    for space in projects::all(context.view)?.into_iter().chain([SpaceId::COMMON]) {
        match input.lesson_id.find(
            context.view.of(space),
            LESSONS,
            "lessonId",
            OpName::of::<ListLessons>(),
        ) {
            Err(error) if error.code == Code::NotFound => {}
            row => found.push((space, row?.1.id)),
        }
    }
    let (space, id) = input.lesson_id.only(found, "lessonId", OpName::of::<ListLessons>())?;
    let lesson = show_in(context, (space, id))?;
    if lesson.aposentada_em.is_some() {
        return Err(OpError::new(
            Code::LessonAlreadyRetired,
            format!("lesson {id:.8} is retired already"),
            "Nothing was written.",
        ));
    }
    writing.space = space;
    for lesson in twins(&context.in_project(space), &lesson.texto)? {
        let reason = writing.text(lesson, &input.motivo);
        writing.fact(&LessonRetired { lesson, reason });
    }
    Ok((space, id))
}
