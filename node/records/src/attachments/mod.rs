//! Files attached to a project or a task. Their bytes are blobs, and follow their entries.

mod source;

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
};

use data_encoding::BASE64;
use malote_api::{
    OpError, OpName, Result,
    attachments::{AttachFile, Attachment, AttachmentContent, GetAttachment, ListAttachments},
    page::ListPage,
};
use malote_base::say;
use malote_store::{
    Applied, BlobId, Entry, Fact, Origin, Projection, Prose, RecordId, Table, Timestamp, View,
};
use serde::{Deserialize, Serialize};

use crate::{
    Context, Writing,
    context::{ERASED, Staging},
    sorted_rows::{CountedScan, TaskLists},
    tasks,
};

/// By id.
const ATTACHMENTS: Table<(Origin, Attached)> = Table::new("attachments");
const LISTS: TaskLists = TaskLists::new("attachment.lists", "attachment.counts");
const LONGEST_PART: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Attached {
    id: RecordId,
    task: Option<RecordId>,
    blob: BlobId,
    size: u64,
    label: Prose<AttachmentLabel>,
}

impl Fact for Attached {
    const KIND: &'static str = "file.attached";
}

#[derive(Serialize, Deserialize)]
struct AttachmentLabel {
    name: String,
    sha256: String,
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for attached in applied.entry.facts::<Attached>() {
        match state.view().get(ATTACHMENTS, attached.id)? {
            Some((twin, _)) if origin.order < twin.order => state.start_over(),
            Some(_) => {}
            None => {
                LISTS.put(state, attached.task, origin.order, attached.id)?;
                state.put(ATTACHMENTS, attached.id, &(origin.clone(), attached));
            }
        }
    }
    Ok(())
}

pub fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    entry
        .facts::<Attached>()
        .next()
        .map(|attached| {
            Ok(say!(
                context.language,
                "attached {:.8} {}",
                "anexou {:.8} {}",
                attached.id,
                label(context, &attached)?.name
            ))
        })
        .transpose()
}

fn label(context: &Context<'_>, attached: &Attached) -> Result<AttachmentLabel> {
    context
        .read_or(attached.label, || AttachmentLabel { name: ERASED.into(), sha256: ERASED.into() })
}

fn show(context: &Context<'_>, (origin, attached): (Origin, Attached)) -> Result<Attachment> {
    let AttachmentLabel { name, sha256 } = label(context, &attached)?;
    let Attached { id, task, blob, size, .. } = attached;
    // This also keeps one project from naming the blob of another.
    let erased = !context.view.users_of(blob)?.contains(&id);
    Ok(Attachment {
        id,
        project_id: context.view.space(),
        task_id: task,
        name,
        size,
        blake3: blob,
        sha256,
        available: !erased && context.blobs.has(blob),
        erased,
        device: context.device_name(origin.device)?,
        agent: origin.agent,
        created_at: origin.time,
    })
}

/// Its name, and when it was attached.
pub fn name(context: &Context<'_>, id: RecordId) -> Result<Option<(String, Timestamp)>> {
    context
        .view
        .get(ATTACHMENTS, id)?
        .map(|(origin, attached)| Ok((label(context, &attached)?.name, origin.time)))
        .transpose()
}

pub fn listed(view: View<'_>, task: Option<RecordId>) -> Result<CountedScan<'_>> {
    Ok((LISTS.count(view, task)?, LISTS.scan(view, task)))
}

pub fn show_id(context: &Context<'_>, id: RecordId) -> Result<Attachment> {
    show(context, context.view.require(ATTACHMENTS, id)?)
}

#[derive(Serialize, Deserialize)]
pub struct StagedAttachment {
    task: Option<RecordId>,
    blob: BlobId,
    size: u64,
    label: AttachmentLabel,
}

pub fn stage(
    context: &Context<'_>,
    scratch: RecordId,
    input: AttachFile,
) -> Result<Staging<StagedAttachment>> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    let file_name = input
        .path
        .as_deref()
        .and_then(|path| Path::new(path).file_name())
        .map(|name| context.caller.detector.mask(&name.to_string_lossy()).into_owned());
    let source = match (input.path, input.content, input.content_base64) {
        (Some(path), None, None) => source::file(context, &path)?,
        (None, Some(text), None) => source::bytes(text.into()),
        (None, None, Some(text)) => {
            let decoded = BASE64.decode(text.split_whitespace().collect::<String>().as_bytes());
            source::bytes(decoded.map_err(|error| {
                OpError::invalid("contentBase64", format!("is not base 64: {error}"))
            })?)
        }
        _ => {
            return Err(OpError::invalid(
                "path",
                "or content or contentBase64 is required, and only one of them",
            ));
        }
    };
    let name = input
        .name
        .or(file_name)
        .ok_or_else(|| OpError::invalid("name", "is required unless path is given"))?;
    let blobs = context.blobs.clone();
    Ok(Box::new(move || {
        let (blob, size, sha256) = source::store(&blobs, &scratch.to_string(), source)?;
        Ok(StagedAttachment { task, blob, size, label: AttachmentLabel { name, sha256 } })
    }))
}

pub fn attach_file(
    _: &Context<'_>,
    writing: &mut Writing,
    StagedAttachment { task, blob, size, label }: StagedAttachment,
) -> Result<RecordId> {
    let id = writing.new_id();
    let label = writing.text(id, &label);
    writing.blob(id, blob, size);
    writing.fact(&Attached { id, task, blob, size, label });
    Ok(id)
}

pub fn get_attachment(context: &Context<'_>, input: GetAttachment) -> Result<AttachmentContent> {
    let attachment = show(
        context,
        input.attachment_id.find(
            context.view,
            ATTACHMENTS,
            "attachmentId",
            OpName::of::<ListAttachments>(),
        )?,
    )?;
    let path = context.blobs.path(attachment.blake3);
    let offset = input.offset.unwrap_or(0);
    let mut part = Vec::new();
    if offset > attachment.size {
        return Err(OpError::invalid(
            "offset",
            format!("is past the file's {} bytes", attachment.size),
        ));
    }
    if !attachment.available {
        return Ok(AttachmentContent {
            attachment,
            path: None,
            content: None,
            content_base64: None,
            next_offset: None,
        });
    }
    // Text is escaped twice on its way, which can make it four times as long.
    let most = input.length.unwrap_or(u64::MAX).min(LONGEST_PART).min(context.room() as u64 / 4);
    // Hashing a large file for each part would take time in the square of its size.
    let is_inner_part = offset > 0 && offset + most < attachment.size;
    if most > 0 && (attachment.size <= 8 * LONGEST_PART || !is_inner_part) {
        context.blobs.check(attachment.blake3).map_err(|it| OpError::from(it).found_by_check())?;
    }
    let read = File::open(&path).and_then(|mut file| {
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.take(most).read_to_end(&mut part))
    });
    let end = offset
        + read.map_err(|source| malote_store::Error::File { path: path.clone(), source })? as u64;
    let text = str::from_utf8(&part).ok().filter(|text| {
        !text.contains(|letter: char| letter.is_control() && !"\n\r\t".contains(letter))
    });
    Ok(AttachmentContent {
        path: Some(path.display().to_string()),
        content: text.map(str::to_owned),
        content_base64: text.is_none().then(|| BASE64.encode(&part)),
        next_offset: (end < attachment.size).then_some(end),
        attachment,
    })
}

pub fn list_attachments(
    context: &Context<'_>,
    input: ListAttachments,
) -> Result<ListPage<Attachment>> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    let (total, scan) = listed(context.view, task)?;
    let rows = scan.after(input.paging.after()?.as_deref()).rows()?;
    input.paging.page(context, total, rows, |id| show_id(context, id))
}
