use std::{
    fs, io,
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Args, ValueEnum};
use indicatif::HumanBytes;
use malote_agents::editing::replace::real_path;
use malote_api::{
    Code, OpError,
    interchange::{ExportArchive, ExportMarkdown, ExportProjectBundle},
    projects::GetProject,
};
use malote_base::Timestamp;
use serde_json::{Value, json};

use super::import::counts;
use crate::{
    input::as_sent,
    outcome::{Outcome, Result, aside, shown},
    output, render,
    render::{WARN, any_value, joined, line, paint},
    session::Session,
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// A ZIP with everything: records, attachments, the signed log and the document
    Archive,
    AxonV1,
    AxonV2,
    /// The last that Axon Works reads
    AxonV3,
    /// With evidence and timelines, and no limits
    AxonV4,
    /// One page, for reading
    Markdown,
}

#[derive(Args)]
pub struct ExportCommand {
    #[arg(long, default_value = "archive", ignore_case = true)]
    format: Format,
    /// The file, which is replaced [default: SLUG-TIME.malote.zip for an archive, else standard
    /// output]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
}

async fn archive(session: &Session, given: Option<PathBuf>) -> Result {
    if given.as_ref().is_some_and(|path| path.as_os_str() == "-") {
        return Err(OpError::invalid("--output", "must name a file for an archive"));
    }
    let mut path = session.folder.join(given.unwrap_or_default());
    if path.is_dir() {
        let project = session.call(&GetProject { limit: Some(1) }).await?.value.project;
        let time = Timestamp::now().to_string().replace(['-', ':'], "");
        path.push(format!("{:.40}-{time:.15}.malote.zip", line(&project.slug)));
    }
    let written = session.call(&ExportArchive { path: as_sent(&path) }).await?;
    if written.missing_files != 0 {
        aside(format_args!(
            "{} {} files have not reached this device, and are not in it. Run `malote sync`.",
            paint(WARN, "warning:"),
            written.missing_files
        ));
    }
    let size = HumanBytes(written.bytes);
    let text =
        format!("Wrote {} ({size})\n  {}", render::path(&written.path), counts(&written.counts));
    shown(written.json, text)
}

/// A file appears only once it is whole. A device or a pipe is written to, and never replaced.
fn save(path: &Path, text: &str) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, text);
    }
    let path = real_path(path);
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.persist(&path).map(drop)?)
}

impl ExportCommand {
    pub async fn run(self, session: &Session) -> Result {
        let exported = match self.format {
            Format::Archive => return archive(session, self.output).await,
            Format::Markdown => session.call_for_json(&ExportMarkdown {}).await?,
            version => {
                session.call_for_json(&ExportProjectBundle { version: Some(version as u8) }).await?
            }
        };
        if self.format == Format::AxonV1 {
            aside(format_args!(
                "{} version 1 leaves records out and shortens long texts without saying which; \
                 version 3 says.",
                paint(WARN, "warning:")
            ));
        }
        let text = exported.as_str().map_or_else(|| format!("{exported:#}\n"), str::to_owned);
        let Some(path) = self
            .output
            .filter(|path| path.as_os_str() != "-")
            .map(|path| session.folder.join(path))
        else {
            if session.global.json || session.is_attended() {
                return shown(exported, render::lines(&text));
            }
            output::out_exact(text);
            return Ok(Outcome::Printed(ExitCode::SUCCESS));
        };
        save(&path, &text).map_err(|error| {
            OpError::new(
                Code::FileUnusable,
                format!("{} cannot be written: {}", path.display(), error.kind()),
                "Check its folder, and that the disk has room.",
            )
        })?;
        // A bundle has Axon Works' shape, which is no type here.
        let omissions = exported.get("omissions");
        let listed = omissions.and_then(Value::as_array).into_iter().flatten();
        let omitted = joined(listed.map(|it| any_value(&it["entity"])));
        let note = if omitted.is_empty() {
            omitted
        } else {
            format!("\n  It leaves out or shortens: {omitted}")
        };
        let report =
            json!({ "path": path.to_string_lossy(), "bytes": text.len(), "omissions": omissions });
        shown(
            report,
            format!(
                "Wrote {} ({}){note}",
                render::lines(&path.to_string_lossy()),
                HumanBytes(text.len() as u64)
            ),
        )
    }
}
