use std::{fs::File, io, path::PathBuf};

use clap::Subcommand;
use indicatif::HumanBytes;
use malote_api::{
    Code, OpError,
    attachments::{AttachFile, Attachment, GetAttachment, ListAttachments},
    input::Id,
};

use crate::{
    outcome::{Result, shown},
    render::{self, ago, id, line, who},
    session::Session,
};

#[derive(Subcommand)]
pub enum AttachmentCommand {
    /// Attach a file to the project or a task
    Add {
        file: String,
        #[arg(long)]
        task: Option<String>,
    },
    /// List attachments, oldest first
    List {
        #[arg(long)]
        task: Option<String>,
    },
    /// Save an attachment as a new file
    Get { attachment: String, file: PathBuf },
}

fn row(it: &Attachment) -> [String; 6] {
    let state = if it.available || it.erased { "" } else { "on its way" };
    [
        id(it.id),
        line(&it.name),
        HumanBytes(it.size).to_string(),
        who(&it.agent, &it.device),
        ago(it.created_at),
        state.to_owned(),
    ]
}

async fn save(session: &Session, attachment_id: Id, file: PathBuf) -> Result {
    // Asking for any of its bytes has the node check its hash.
    let found =
        session.call(&GetAttachment { attachment_id, offset: None, length: Some(1) }).await?;
    let Some(blob) = &found.path else {
        let (why, hint) = match found.attachment.erased {
            true => ("was erased", "It is gone for good."),
            false => ("has not come yet", "Run `malote sync`."),
        };
        return Err(OpError::new(Code::NotFound, format!("the attachment {why}"), hint));
    };
    File::open(blob)
        .and_then(|mut blob| io::copy(&mut blob, &mut File::create_new(&file)?))
        .map_err(|error| OpError::invalid(file.display(), format!("cannot be written: {error}")))?;
    let size = HumanBytes(found.attachment.size);
    shown(found.json, format!("Saved {} ({size})", render::lines(&file.display().to_string())))
}

impl AttachmentCommand {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Add { file, task } => {
                let task_id = task.map(Id::from);
                let attach = AttachFile { path: Some(file), task_id, ..Default::default() };
                let added = session.call(&attach).await?;
                let size = HumanBytes(added.size);
                let text = format!("Attached {} {} ({size})", id(added.id), line(&added.name));
                shown(added.json, text)
            }
            Self::List { task } => {
                let all = ListAttachments { task_id: task.map(Id::from), ..Default::default() };
                let page = session.list(&all, usize::MAX).await?;
                let text = render::table_or(
                    ["ID", "NAME", "SIZE", "BY", "ADDED", ""],
                    page.items.iter().map(row),
                    "No attachments.",
                );
                shown(page.json, text)
            }
            Self::Get { attachment, file } => save(session, attachment.into(), file).await,
        }
    }
}
