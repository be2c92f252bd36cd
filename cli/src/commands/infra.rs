use std::path::PathBuf;

use clap::{Args, Subcommand};
use malote_agents::editing::replace::real_path;
use malote_api::OpError;
use serde_json::{Value, json};

use crate::{
    files,
    outcome::{Result, shown},
    published,
    render::{self, BAD, ago, items, line, paint},
    session::Session,
};

#[derive(Subcommand)]
pub enum Infra {
    /// Claim one for this project; it fails if another has it
    Claim {
        #[command(flatten)]
        resource: Resource,
        /// What it is for
        #[arg(long)]
        note: Option<String>,
    },
    /// Give one up
    Release(Resource),
    /// List those of all projects
    List,
    /// Write them as a table, keeping what people wrote in the file
    Write {
        /// [default: INFRA.md at the project's root]
        file: Option<PathBuf>,
        /// The same
        #[arg(long, short, value_name = "FILE", conflicts_with = "file")]
        output: Option<PathBuf>,
        /// Write nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Args)]
pub struct Resource {
    #[arg(value_parser = ["port", "domain", "path", "service"], ignore_case = true)]
    kind: String,
    name: String,
    /// The machine that it is on
    #[arg(long)]
    host: Option<String>,
}

fn words(resource: &Value) -> String {
    let host = resource["host"].as_str().map(|_| format!(" on {}", line(&resource["host"])));
    format!("{} {}{}", line(&resource["kind"]), line(&resource["name"]), host.unwrap_or_default())
}

fn table(all: &[Value]) -> String {
    let cell = |value: &Value| {
        let text = line(value).replace('&', "&amp;").replace('<', "&lt;");
        text.chars()
            .flat_map(|letter| {
                "\\|`*[".contains(letter).then_some('\\').into_iter().chain([letter])
            })
            .collect::<String>()
    };
    let row = |it: &Value| {
        let [kind, name, host, project, note] =
            ["kind", "name", "host", "projectName", "note"].map(|key| cell(&it[key]));
        let contested = if it["contested"] == true { " (CONFLICT)" } else { "" };
        format!("| {kind} | {name} | {host} | {project}{contested} | {note} |\n")
    };
    "# Infrastructure\n\nRead this before you change a server. `malote infra claim` reserves a name, and `malote infra write` updates\nthis table.\n\n\
     | Kind | Name | Host | Owner | Note |\n|---|---|---|---|---|\n"
        .to_owned()
        + &all.iter().map(row).collect::<String>()
}

async fn write(session: &Session, given: Option<PathBuf>, dry_run: bool) -> Result {
    let (folder, name) = match given.map(|path| real_path(&session.folder.join(path))) {
        Some(path) => match (path.parent(), path.file_name().and_then(|name| name.to_str())) {
            (Some(folder), Some(name)) => (folder.to_owned(), name.to_owned()),
            _ => return Err(OpError::invalid(path.display(), "is no file's name")),
        },
        None => (session.work_tree().unwrap_or(session.folder.clone()), "INFRA.md".into()),
    };
    let page = session.list("list_resources", json!({}), usize::MAX).await?;
    let old = files::read(&folder, &name)?;
    let new = published::markdown(&name, old.as_deref(), &table(items(&page["items"])))?;
    let changed = old.as_ref() != Some(&new);
    let path = folder.join(&name).display().to_string();
    if !dry_run {
        files::write(&folder, [(name.as_str(), new)])?;
    }
    let verb = if !changed {
        "Up to date:"
    } else if dry_run {
        "Would write"
    } else {
        "Wrote"
    };
    shown(
        json!({ "path": path, "changed": changed, "dryRun": dry_run }),
        format!("{verb} {}", render::lines(&path)),
    )
}

impl Infra {
    pub async fn run(self, session: &Session) -> Result {
        let (verb, operation, Resource { kind, name, host }, note) = match self {
            Self::Claim { resource, note } => ("has", "claim_resource", resource, note),
            Self::Release(resource) => ("gave up", "release_resource", resource, None),
            Self::Write { file, output, dry_run } => {
                return write(session, file.or(output), dry_run).await;
            }
            Self::List => {
                let page = session.list("list_resources", json!({}), usize::MAX).await?;
                let row = |it: &Value| {
                    let contested = if it["contested"] == true {
                        paint(BAD, " (conflict)")
                    } else {
                        String::new()
                    };
                    [
                        words(it),
                        line(&it["projectName"]) + &contested,
                        line(&it["note"]),
                        ago(&it["claimedAt"]),
                    ]
                };
                let text = render::table_or(
                    ["RESOURCE", "PROJECT", "NOTE", "CLAIMED"],
                    items(&page["items"]).iter().map(row),
                    "Nothing is claimed. Begin with `malote infra claim port 8080`.",
                );
                return shown(page, text);
            }
        };
        let resource = session
            .call(operation, json!({ "kind": kind, "name": name, "host": host, "note": note }))
            .await?;
        let text = format!("{} {verb} {}.", line(&resource["projectName"]), words(&resource));
        shown(resource, text)
    }
}
