//! Storing a memory once, superseding it, and forgetting it.

use malote_store::{Draft, RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    reach::Linking,
    records::{self, Details, Kind, Links, Noted, Object, Retired, Row, USUAL_IMPORTANCE},
    repositories,
    shapes::{self, Memory, Solution, Trouble, required},
    shelves,
};
use crate::{
    OpError,
    context::{Context, Writing},
    error::Result,
    input::{Id, MAX_NAME},
    page::{Page, Paging},
};

const RETIRABLE: [Kind; 3] = [Kind::Memory, Kind::Error, Kind::Solution];

fn digest(details: &Details) -> u16 {
    let hash = RecordId::derived("memory digest", &(&details.title, &details.text));
    u16::from_be_bytes([hash.0[0], hash.0[1]])
}

/// The memories in force that say just this in a repository, oldest first. Devices that were apart
/// may each have stored one.
fn saying(
    context: &Context<'_>,
    repository: Option<RecordId>,
    details: &Details,
) -> Result<Vec<(Row, Details)>> {
    let mut found = Vec::new();
    for id in shelves::with_digest(context.view, digest(details))? {
        let Some(row) = records::row(context.view, id)? else { continue };
        let theirs = row.details(context)?;
        if (row.noted.links.repository, &theirs.title, &theirs.text)
            == (repository, &details.title, &details.text)
        {
            found.push((row, theirs));
        }
    }
    found.sort_by_key(|(row, _)| row.origin.order);
    Ok(found)
}

/// Returns the memory, and whether it was there already.
pub(super) fn store(
    context: &Context<'_>,
    draft: &mut Draft,
    links: Links,
    importance: u8,
    details: &Details,
) -> Result<(RecordId, bool)> {
    let is_same = |(row, theirs): &(Row, Details)| {
        row.noted.importance == importance
            && Details { source: details.source.clone(), ..theirs.clone() } == *details
    };
    if let Some((row, _)) = saying(context, links.repository, details)?.into_iter().find(is_same) {
        return Ok((row.noted.id, true));
    }
    let position = links.session.map(|id| shelves::next_position(context.view, id)).transpose()?;
    let id = draft.new_id();
    let noted = Noted::new(context, draft, (Kind::Memory, id), links, details);
    draft.fact(&Noted { importance, digest: Some(digest(details)), position, ..noted });
    Ok((id, false))
}

/// Writes an imported one, under the id that its source gives it.
pub(crate) fn restore(context: &Context<'_>, draft: &mut Draft, id: RecordId, details: &Details) {
    let noted = Noted::new(context, draft, (Kind::Memory, id), Links::default(), details);
    draft.fact(&Noted { digest: Some(digest(details)), ..noted });
}

pub(crate) fn retire_one(
    draft: &mut Draft,
    record: RecordId,
    successor: Option<RecordId>,
    reason: &Option<String>,
) {
    // Even when empty, the text tells the search index of the change.
    let reason = draft.text(record, reason);
    draft.fact(&Retired { record, successor, reason });
}

/// Along with any memory that says the same, or with an error's solutions.
fn retire(
    context: &Context<'_>,
    draft: &mut Draft,
    row: &Row,
    successor: Option<RecordId>,
    reason: Option<String>,
) -> Result<()> {
    let mut ids = vec![row.noted.id];
    if row.noted.kind == Kind::Memory {
        let twins = saying(context, row.noted.links.repository, &row.details(context)?)?;
        ids.extend(twins.iter().map(|(twin, _)| twin.noted.id).filter(|&id| id != row.noted.id));
    }
    if row.noted.kind == Kind::Error {
        ids.extend(shelves::scan(context.view, Kind::Solution, Some(row.noted.id)).all()?);
    }
    for record in ids.into_iter().filter(|&id| Some(id) != successor) {
        if records::retirement(context.view, record)?.is_none() {
            retire_one(draft, record, successor, &reason);
        }
    }
    Ok(())
}

/// Store a fact that later agents should know. An exact repeat is stored once.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Remember {
    content: String,
    /// Such as ARCHITECTURE or TODO.
    #[schemars(length(max = MAX_NAME))]
    r#type: Option<String>,
    title: Option<String>,
    #[schemars(range(min = 1, max = 10))]
    importance: Option<u8>,
    #[serde(default)]
    tags: Vec<String>,
    /// The memory that this one makes outdated.
    supersedes: Option<Id>,
    source: Option<String>,
    #[serde(default)]
    metadata: Object,
    #[serde(flatten)]
    linking: Linking,
}

pub(super) fn remember(
    context: &Context<'_>,
    writing: &mut Writing,
    input: Remember,
) -> Result<RecordId> {
    let find = |id| records::find(context.view, id, "supersedes", &[Kind::Memory]);
    let (old, mut links) = (input.supersedes.as_ref().map(find), input.linking.links(context)?);
    let old = old.transpose()?;
    if let Some(id) = old.as_ref().map(|old| old.noted.id) {
        links = Links { about: Some(id), ..links.beside(context, id, "supersedes")? };
    }
    let details = Details {
        title: input.title,
        text: input.content,
        label: input.r#type.map(|name| name.to_uppercase()).filter(|name| name != "GENERAL"),
        source: input.source,
        tags: input.tags,
        metadata: input.metadata,
        ..Details::default()
    };
    let importance = input.importance.unwrap_or(USUAL_IMPORTANCE);
    let (id, is_repeat) = store(context, writing, links, importance, &details)?;
    let ended = links.about.map(|old| records::retirement(context.view, old)).transpose()?;
    if let Some(other) = ended.flatten().and_then(|(_, it)| it.successor).filter(|&it| it != id) {
        let message = format!("supersedes names a memory that {other:.8} has superseded");
        let hint = "Read that one with `get_memory`, and supersede it if it is outdated too.";
        return Err(OpError::new("version_conflict", message, hint));
    }
    if is_repeat {
        context.note(format!("This was remembered before, as {id:.8}, and is not stored again."));
    }
    old.map_or(Ok(()), |old| retire(context, writing, &old, Some(id), None)).map(|()| id)
}

pub(super) fn show(context: &Context<'_>, id: RecordId) -> Result<Memory> {
    required(shapes::memory(context, id))
}

/// Retire a memory, an error or a solution that no longer holds, so that it stops surfacing. Its
/// text stays in the log until the person erases it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Forget {
    memory_id: Id,
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Forgotten {
    id: RecordId,
    retired_at: Timestamp,
}

pub(super) fn forget(
    context: &Context<'_>,
    writing: &mut Writing,
    input: Forget,
) -> Result<RecordId> {
    let row = records::find(context.view, &input.memory_id, "memoryId", &RETIRABLE).map_err(|error| {
        let hint = "Give a memory, an error or a solution from `recall`. A decision ends with `revoke_decision`.";
        OpError { hint: hint.into(), ..error }
    })?;
    retire(context, writing, &row, None, input.reason).map(|()| row.noted.id)
}

pub(super) fn forgotten(context: &Context<'_>, id: RecordId) -> Result<Forgotten> {
    let (by, _) = required(records::retirement(context.view, id).map_err(Into::into))?;
    Ok(Forgotten { id, retired_at: by.time })
}

/// Get a memory, an error or a solution in full, even one that was forgotten or superseded.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetMemory {
    memory_id: Id,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Whole {
    Memory(Memory),
    Error(Trouble),
    Solution(Solution),
}

pub(super) fn get_memory(context: &Context<'_>, input: GetMemory) -> Result<Whole> {
    let Noted { kind, id, .. } =
        records::find(context.view, &input.memory_id, "memoryId", &RETIRABLE)?.noted;
    match kind {
        Kind::Error => required(shapes::error(context, id)).map(Whole::Error),
        Kind::Solution => required(shapes::solution(context, id)).map(Whole::Solution),
        _ => show(context, id).map(Whole::Memory),
    }
}

/// List the memories in force, newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListMemories {
    repository_id: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

pub(super) fn list_memories(context: &Context<'_>, input: ListMemories) -> Result<Page<Memory>> {
    let (view, after) = (context.view, input.paging.after()?);
    let repository = repositories::find(context, input.repository_id.as_deref())?;
    let rows = shelves::scan(view, Kind::Memory, repository).backwards().after(after.as_deref());
    let total = shelves::count(view, Kind::Memory, repository)?;
    input.paging.page(context, total, rows.rows()?, |id| show(context, id))
}
