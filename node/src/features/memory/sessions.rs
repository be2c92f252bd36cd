//! Sessions: an agent's stretch of work, with its raw notes and its summary.

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    reach::Reach,
    records::{self, Details, Kind, Links, Object},
    remember,
    shapes::{self, Session, required},
    shelves,
};
use crate::{
    OpError,
    context::{Context, Writing},
    error::Result,
    features::checkpoints,
    input::Id,
    page::{Page, Paging},
};

const SUMMARY_IMPORTANCE: u8 = 6;

/// Begin a session. Memories that name it are found along with those before and after them.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SessionStart {
    title: Option<String>,
    #[serde(default)]
    metadata: Object,
    #[serde(flatten)]
    reach: Reach,
}

pub(super) fn session_start(
    context: &Context<'_>,
    writing: &mut Writing,
    SessionStart { title, metadata, reach }: SessionStart,
) -> Result<RecordId> {
    let details = Details { title, metadata, ..Details::default() };
    Ok(records::add(context, writing, Kind::Session, reach.links(context)?, &details))
}

pub(super) fn show(context: &Context<'_>, id: RecordId) -> Result<Session> {
    required(shapes::session(context, id))
}

/// Get one session, with its title, status and metadata.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetSession {
    session_id: Id,
}

pub(super) fn get_session(context: &Context<'_>, input: GetSession) -> Result<Session> {
    show(
        context,
        records::find(context.view, &input.session_id, "sessionId", &[Kind::Session])?.noted.id,
    )
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Speaker {
    User,
    Assistant,
    System,
    Tool,
    Agent,
}

/// Keep a raw note in a session. It never becomes a memory, and is not searched.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SessionNote {
    session_id: Id,
    role: Speaker,
    content: String,
    #[serde(default)]
    metadata: Object,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Note {
    id: RecordId,
    session_id: Option<RecordId>,
    role: Option<String>,
    /// These two are only in a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Object>,
    created_at: Timestamp,
}

pub(super) fn session_note(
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
    Ok(records::add(context, writing, Kind::Note, links, &details))
}

fn whole_note(context: &Context<'_>, id: RecordId) -> Result<Note> {
    let row = required(records::row(context.view, id).map_err(Into::into))?;
    let details = row.details(context)?;
    Ok(Note {
        id,
        session_id: row.noted.links.session,
        role: details.label,
        content: Some(details.text),
        metadata: Some(details.metadata),
        created_at: row.origin.time,
    })
}

pub(super) fn note(context: &Context<'_>, id: RecordId) -> Result<Note> {
    Ok(Note { content: None, metadata: None, ..whole_note(context, id)? })
}

/// List a session's raw notes, oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListSessionNotes {
    session_id: Id,
    #[serde(flatten)]
    paging: Paging,
}

pub(super) fn list_session_notes(
    context: &Context<'_>,
    ListSessionNotes { session_id, paging }: ListSessionNotes,
) -> Result<Page<Note>> {
    let (view, session) =
        (context.view, Links::default().with_session(context, Some(&session_id))?.session);
    let rows = shelves::scan(view, Kind::Note, session).after(paging.after()?.as_deref()).rows()?;
    paging.page(context, shelves::count(view, Kind::Note, session)?, rows, |id| {
        whole_note(context, id)
    })
}

/// End a session. By default its summary becomes a memory.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SessionFinish {
    session_id: Id,
    summary: String,
    promote_to_memory: Option<bool>,
    /// Defaults to 6.
    #[schemars(range(min = 1, max = 10))]
    importance: Option<u8>,
    tags: Option<Vec<String>>,
    #[serde(default)]
    pending: Vec<String>,
    checkpoint_id: Option<Id>,
}

pub(super) fn session_finish(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SessionFinish,
) -> Result<RecordId> {
    let session = records::find(context.view, &input.session_id, "sessionId", &[Kind::Session])?;
    let (id, mut metadata) = (session.noted.id, Object::new());
    if shelves::latest(context.view, Kind::Closing, id)?.is_some() {
        let message = format!("session {id:.8} is finished already");
        return Err(OpError::new(
            "session_finished",
            message,
            "Begin another with `session_start`.",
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
    records::add(context, writing, Kind::Closing, links, &closing);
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
