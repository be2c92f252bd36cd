use std::path::PathBuf;

use clap::{Args, Subcommand};
use malote_agents::editing::replace::real_path;
use malote_api::{
    OpError,
    resources::{
        ClaimResource, ListResources, ReleaseResource, Resource, ResourceKind, ResourceName,
    },
};
use serde_json::json;

use crate::{
    arguments::{Choices, one_of},
    files,
    outcome::{Result, shown},
    published, render,
    render::{BAD, ago, line, optional, paint, word},
    session::Session,
};

const KINDS: Choices<ResourceKind> = &[
    ("port", ResourceKind::Port),
    ("domain", ResourceKind::Domain),
    ("path", ResourceKind::Path),
    ("service", ResourceKind::Service),
];

#[derive(Subcommand)]
pub enum InfraCommand {
    /// Claim one for this project; it fails if another has it
    Claim {
        #[command(flatten)]
        resource: ResourceFlags,
        /// What it is for
        #[arg(long)]
        note: Option<String>,
    },
    /// Give one up
    Release(ResourceFlags),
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
pub struct ResourceFlags {
    #[arg(value_parser = one_of(KINDS), ignore_case = true)]
    kind: ResourceKind,
    name: String,
    /// The machine that it is on
    #[arg(long)]
    host: Option<String>,
}

impl From<ResourceFlags> for ResourceName {
    fn from(ResourceFlags { kind, name, host }: ResourceFlags) -> Self {
        Self { kind, name, host }
    }
}

fn table(all: &[Resource]) -> String {
    let cell = |text: String| {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        text.chars()
            .flat_map(|letter| {
                "\\|`*[".contains(letter).then_some('\\').into_iter().chain([letter])
            })
            .collect::<String>()
    };
    let row = |it: &Resource| {
        let kind = word(it.name.kind);
        let name = cell(line(&it.name.name));
        let host = cell(optional(&it.name.host));
        let project = cell(line(&it.project_name));
        let note = cell(optional(&it.note));
        let contested = if it.contested { " (CONFLICT)" } else { "" };
        format!("| {kind} | {name} | {host} | {project}{contested} | {note} |\n")
    };
    "# Infrastructure\n\nRead this before you change a server. `malote infra claim` reserves a \
     name, and `malote infra write` updates\nthis table.\n\n\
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
    let page = session.list(&ListResources::default(), usize::MAX).await?;
    let old = files::read(&folder, &name)?;
    let new = published::markdown(&name, old.as_deref(), &table(&page.items))?;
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

async fn list(session: &Session) -> Result {
    let page = session.list(&ListResources::default(), usize::MAX).await?;
    let row = |it: &Resource| {
        let contested = if it.contested { paint(BAD, " (conflict)") } else { String::new() };
        let project = line(&it.project_name) + &contested;
        [line(&it.name.words()), project, optional(&it.note), ago(it.claimed_at)]
    };
    let text = render::table_or(
        ["RESOURCE", "PROJECT", "NOTE", "CLAIMED"],
        page.items.iter().map(row),
        "Nothing is claimed. Begin with `malote infra claim port 8080`.",
    );
    shown(page.json, text)
}

impl InfraCommand {
    pub async fn run(self, session: &Session) -> Result {
        let (verb, resource) = match self {
            Self::List => return list(session).await,
            Self::Write { file, output, dry_run } => {
                return write(session, file.or(output), dry_run).await;
            }
            Self::Claim { resource, note } => {
                ("has", session.call(&ClaimResource { name: resource.into(), note }).await?)
            }
            Self::Release(it) => ("gave up", session.call(&ReleaseResource(it.into())).await?),
        };
        let text = line(&format!("{} {verb} {}.", resource.project_name, resource.name.words()));
        shown(resource.json, text)
    }
}
