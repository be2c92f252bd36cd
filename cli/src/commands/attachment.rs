use std::{fs::File, io, path::PathBuf};

use clap::Subcommand;
use indicatif::HumanBytes;
use malote_api::{Code, OpError};
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, ago, id, items, line, who},
    session::Session,
};

#[derive(Subcommand)]
pub enum Attachment {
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

fn size(attachment: &Value) -> String {
    HumanBytes(attachment["size"].as_u64().unwrap_or(0)).to_string()
}

impl Attachment {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Add { file, task } => {
                let added =
                    session.call("attach_file", json!({ "path": file, "taskId": task })).await?;
                let text = format!(
                    "Attached {} {} ({})",
                    id(&added["id"]),
                    line(&added["name"]),
                    size(&added)
                );
                shown(added, text)
            }
            Self::List { task } => {
                let page =
                    session.list("list_attachments", json!({ "taskId": task }), usize::MAX).await?;
                let row = |it: &Value| {
                    let state = if it["available"] == true || it["erased"] == true {
                        ""
                    } else {
                        "on its way"
                    };
                    [
                        id(&it["id"]),
                        line(&it["name"]),
                        size(it),
                        who(&it["agent"], &it["device"]),
                        ago(&it["createdAt"]),
                        state.to_owned(),
                    ]
                };
                let text = match items(&page["items"]) {
                    [] => "No attachments.".to_owned(),
                    all => render::table(
                        ["ID", "NAME", "SIZE", "BY", "ADDED", ""],
                        all.iter().map(row),
                    ),
                };
                shown(page, text)
            }
            Self::Get { attachment, file } => {
                // Asking for any of its bytes has the node check its hash.
                let found = session
                    .call("get_attachment", json!({ "attachmentId": attachment, "length": 1 }))
                    .await?;
                let Some(blob) = found["path"].as_str() else {
                    let (why, hint) = if found["erased"] == true {
                        ("was erased", "It is gone for good.")
                    } else {
                        ("has not come yet", "Run `malote sync`.")
                    };
                    return Err(OpError::new(
                        Code::NotFound,
                        format!("the attachment {why}"),
                        hint,
                    ));
                };
                let copied = File::open(blob)
                    .and_then(|mut blob| io::copy(&mut blob, &mut File::create_new(&file)?));
                copied.map_err(|error| {
                    OpError::invalid(file.display(), format!("cannot be written: {error}"))
                })?;
                let text = format!(
                    "Saved {} ({})",
                    render::lines(&file.display().to_string()),
                    size(&found)
                );
                shown(found, text)
            }
        }
    }
}
