//! Sessions: an agent's stretch of work, with its raw notes and its summary.

use malote_api::{
    Code, OpError, Result, hint,
    memory::{
        JsonObject,
        sessions::{
            GetSession, ListSessionNotes, SessionFinish, SessionNote, SessionNoteRecord,
            SessionStart,
        },
        shapes::MemorySession,
    },
    page::ListPage,
};
use malote_store::RecordId;
use serde_json::json;

use super::{
    reach,
    records::{self, Details, Links, MemoryKind},
    remember,
    shapes::{self, required},
    shelves,
};
use crate::{Context, Writing, checkpoints};

const SUMMARY_IMPORTANCE: u8 = 6;

pub fn session_start(
    context: &Context<'_>,
    writing: &mut Writing,
    SessionStart { title, metadata, reach }: SessionStart,
) -> Result<RecordId> {
    let details = Details { title, metadata, ..Details::default() };
    Ok(records::add(
        context,
        writing,
        MemoryKind::Session,
        reach::links_within(&reach, context)?,
        &details,
    ))
}

pub fn show(context: &Context<'_>, id: RecordId) -> Result<MemorySession> {
    required(shapes::session(context, id))
}

pub fn get_session(context: &Context<'_>, input: GetSession) -> Result<MemorySession> {
    show(
        context,
        records::find(context.view, &input.session_id, "sessionId", &[MemoryKind::Session])?
            .noted
            .id,
    )
}

pub fn session_note(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SessionNote,
) -> Result<RecordId> {
    let links = Links::default().with_session(context, Some(&input.session_id))?;
    let details = Details {
        text: input.content,
        label: json!(input.role).as_str().map(str::to_owned),
        metadata: input.metadata,
        ..Details::default()
    };
    Ok(records::add(context, writing, MemoryKind::Note, links, &details))
}

fn whole_note(context: &Context<'_>, id: RecordId) -> Result<SessionNoteRecord> {
    let row = required(records::row(context.view, id).map_err(Into::into))?;
    let details = row.details(context)?;
    Ok(SessionNoteRecord {
        id,
        session_id: row.noted.links.session,
        role: details.label,
        content: Some(details.text),
        metadata: Some(details.metadata),
        created_at: row.origin.time,
    })
}

pub fn note(context: &Context<'_>, id: RecordId) -> Result<SessionNoteRecord> {
    Ok(SessionNoteRecord { content: None, metadata: None, ..whole_note(context, id)? })
}

pub fn list_session_notes(
    context: &Context<'_>,
    ListSessionNotes { session_id, paging }: ListSessionNotes,
) -> Result<ListPage<SessionNoteRecord>> {
    let view = context.view;
    let session = Links::default().with_session(context, Some(&session_id))?.session;
    let rows =
        shelves::scan(view, MemoryKind::Note, session).after(paging.after()?.as_deref()).rows()?;
    paging.page(context, shelves::count(view, MemoryKind::Note, session)?, rows, |id| {
        whole_note(context, id)
    })
}

pub fn session_finish(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SessionFinish,
) -> Result<RecordId> {
    let session =
        records::find(context.view, &input.session_id, "sessionId", &[MemoryKind::Session])?;
    let id = session.noted.id;
    let mut metadata = JsonObject::new();
    if shelves::latest(context.view, MemoryKind::Closing, id)?.is_some() {
        let message = format!("session {id:.8} is finished already");
        return Err(OpError::new(
            Code::SessionFinished,
            message,
            hint!("Begin another with {}.", SessionStart),
        ));
    }
    let links = Links { session: Some(id), ..session.noted.links };
    if let Some(given) = &input.checkpoint_id {
        let checkpoint = checkpoints::find(context.view, given)?.saved.id;
        links.beside(context, checkpoint, "checkpointId")?;
        metadata.insert("checkpointId".into(), json!(checkpoint));
    }
    let closing =
        Details { text: input.summary, pending: input.pending, metadata, ..Details::default() };
    records::add(context, writing, MemoryKind::Closing, links, &closing);
    if input.promote_to_memory.unwrap_or(true) {
        let memory = Details {
            title: session.details(context)?.title,
            text: closing.text,
            label: Some("SESSION_SUMMARY".into()),
            source: Some("session_summary".into()),
            tags: input.tags.unwrap_or_else(|| vec!["session".into()]),
            ..Details::default()
        };
        let importance = input.importance.unwrap_or(SUMMARY_IMPORTANCE);
        remember::store(context, writing, links, importance, &memory)?;
    }
    Ok(id)
}
