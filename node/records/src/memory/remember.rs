//! Storing a memory once, superseding it, and forgetting it.

use malote_api::{
    Code, OpError, Result,
    governance::decisions::RevokeDecision,
    hint,
    memory::{
        memories::{AnyMemory, Forget, Forgotten, GetMemory, ListMemories, Remember},
        recall::Recall,
        shapes::Memory,
    },
    page::ListPage,
};
use malote_store::{Draft, RecordId};

use super::{
    reach,
    records::{
        self, Details, Links, MemoryKind, MemoryRetired, MemoryRow, Noted, USUAL_IMPORTANCE,
    },
    repositories,
    shapes::{self, required},
    shelves,
};
use crate::{Context, Writing};

const RETIRABLE: [MemoryKind; 3] = [MemoryKind::Memory, MemoryKind::Error, MemoryKind::Solution];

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
) -> Result<Vec<(MemoryRow, Details)>> {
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
pub fn store(
    context: &Context<'_>,
    draft: &mut Draft,
    links: Links,
    importance: u8,
    details: &Details,
) -> Result<(RecordId, bool)> {
    let is_same = |(row, theirs): &(MemoryRow, Details)| {
        row.noted.importance == importance
            && Details { source: details.source.clone(), ..theirs.clone() } == *details
    };
    if let Some((row, _)) = saying(context, links.repository, details)?.into_iter().find(is_same) {
        return Ok((row.noted.id, true));
    }
    let position = links.session.map(|id| shelves::next_position(context.view, id)).transpose()?;
    let id = draft.new_id();
    let noted = Noted::new(context, draft, (MemoryKind::Memory, id), links, details);
    draft.fact(&Noted { importance, digest: Some(digest(details)), position, ..noted });
    Ok((id, false))
}

/// Writes an imported one, under the id that its source gives it.
pub fn restore(context: &Context<'_>, draft: &mut Draft, id: RecordId, details: &Details) {
    let noted = Noted::new(context, draft, (MemoryKind::Memory, id), Links::default(), details);
    draft.fact(&Noted { digest: Some(digest(details)), ..noted });
}

pub fn retire_one(
    draft: &mut Draft,
    record: RecordId,
    successor: Option<RecordId>,
    reason: &Option<String>,
) {
    // Even when empty, the text tells the search index of the change.
    let reason = draft.text(record, reason);
    draft.fact(&MemoryRetired { record, successor, reason });
}

/// Along with any memory that says the same, or with an error's solutions.
fn retire(
    context: &Context<'_>,
    draft: &mut Draft,
    row: &MemoryRow,
    successor: Option<RecordId>,
    reason: Option<String>,
) -> Result<()> {
    let mut ids = vec![row.noted.id];
    if row.noted.kind == MemoryKind::Memory {
        let twins = saying(context, row.noted.links.repository, &row.details(context)?)?;
        ids.extend(twins.iter().map(|(twin, _)| twin.noted.id).filter(|&id| id != row.noted.id));
    }
    if row.noted.kind == MemoryKind::Error {
        ids.extend(shelves::scan(context.view, MemoryKind::Solution, Some(row.noted.id)).all()?);
    }
    for record in ids.into_iter().filter(|&id| Some(id) != successor) {
        if records::retirement(context.view, record)?.is_none() {
            retire_one(draft, record, successor, &reason);
        }
    }
    Ok(())
}

pub fn remember(context: &Context<'_>, writing: &mut Writing, input: Remember) -> Result<RecordId> {
    let find = |id| records::find(context.view, id, "supersedes", &[MemoryKind::Memory]);
    let old = input.supersedes.as_ref().map(find);
    let mut links = reach::links_of(&input.linking, context)?;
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
        let hint =
            hint!("Read that one with {}, and supersede it if it is outdated too.", GetMemory);
        return Err(OpError::new(Code::VersionConflict, message, hint));
    }
    if is_repeat {
        context.note(format!("This was remembered before, as {id:.8}, and is not stored again."));
    }
    old.map_or(Ok(()), |old| retire(context, writing, &old, Some(id), None)).map(|()| id)
}

pub fn show(context: &Context<'_>, id: RecordId) -> Result<Memory> {
    required(shapes::memory(context, id))
}

pub fn forget(context: &Context<'_>, writing: &mut Writing, input: Forget) -> Result<RecordId> {
    let row =
        records::find(context.view, &input.memory_id, "memoryId", &RETIRABLE).map_err(|error| {
            let hint = hint!(
                "Give a memory, an error or a solution from {}. A decision ends with {}.",
                Recall,
                RevokeDecision
            );
            error.with_hint(hint)
        })?;
    retire(context, writing, &row, None, input.reason).map(|()| row.noted.id)
}

pub fn forgotten(context: &Context<'_>, id: RecordId) -> Result<Forgotten> {
    let (by, _) = required(records::retirement(context.view, id).map_err(Into::into))?;
    Ok(Forgotten { id, retired_at: by.time })
}

pub fn get_memory(context: &Context<'_>, input: GetMemory) -> Result<AnyMemory> {
    let Noted { kind, id, .. } =
        records::find(context.view, &input.memory_id, "memoryId", &RETIRABLE)?.noted;
    match kind {
        MemoryKind::Error => required(shapes::error(context, id)).map(AnyMemory::Error),
        MemoryKind::Solution => required(shapes::solution(context, id)).map(AnyMemory::Solution),
        _ => show(context, id).map(AnyMemory::Memory),
    }
}

pub fn list_memories(context: &Context<'_>, input: ListMemories) -> Result<ListPage<Memory>> {
    let view = context.view;
    let after = input.paging.after()?;
    let repository = repositories::find(context, input.repository_id.as_deref())?;
    let rows =
        shelves::scan(view, MemoryKind::Memory, repository).backwards().after(after.as_deref());
    let total = shelves::count(view, MemoryKind::Memory, repository)?;
    input.paging.page(context, total, rows.rows()?, |id| show(context, id))
}
