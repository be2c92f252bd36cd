//! The `.agent-context` files, and the gate that keeps a push from leaving them behind.

use std::{collections::BTreeSet, io, path::Path, process::ExitCode};

use clap::{Args, Subcommand};
use globset::Glob;
use malote_api::{Code, OpError, brief::GetHandover};
use malote_worktree::Git;
use serde_json::json;

use crate::{
    files,
    git_hooks::GitHook,
    outcome::{Outcome, Result, shown},
    published, render,
    session::Session,
};

const FOLDER: &str = ".agent-context";
/// A push must update the first two.
const FILES: [&str; 3] = ["HANDOFF.md", "context.json", "DECISIONS.md"];
const POINTER: &str = "## Handover\n\nStart by reading `.agent-context/HANDOFF.md`. Before you \
    stop, bring it and `.agent-context/context.json`\n\
    up to date; `malote handover write` does that where Malote is installed.\n";

#[derive(Subcommand)]
pub enum HandoverCommand {
    /// Write HANDOFF.md, context.json and DECISIONS.md, keeping what people wrote there
    Write {
        /// Also point to them from AGENTS.md
        #[arg(long)]
        agents_md: bool,
        /// Write nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Fail if the files are missing or out of date
    Check {
        /// For the hook: check the refs on standard input, which are going to this remote
        #[arg(long, hide = true)]
        pushing_to: Option<String>,
        #[command(flatten)]
        only: Branches,
    },
    /// Refuse each push whose commits do not update HANDOFF.md and context.json
    InstallHook {
        #[command(flatten)]
        only: Branches,
        /// Put the hook back as it was
        #[arg(long)]
        uninstall: bool,
        /// Write nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Args)]
pub struct Branches {
    /// Only pushes to this branch, or to those like 'release/*'; repeat it for more [default: all]
    #[arg(long = "branch", value_name = "BRANCH", value_parser = |text: &str| Glob::new(text))]
    branches: Vec<Glob>,
}

/// In the letter case that the file has already.
fn path_of(root: &Path, name: &str) -> String {
    let there =
        root.join(FOLDER).read_dir().into_iter().flatten().flatten().map(|file| file.file_name());
    let same = there.filter(|own| own.eq_ignore_ascii_case(name)).min();
    format!("{FOLDER}/{}", same.map_or(name.into(), |own| own.to_string_lossy().into_owned()))
}

/// The last commit that left the handover files alone. So they differ once there is new work to
/// push, and committing them does not change them.
fn last_work(root: &Path) -> Option<String> {
    let list = |paths: &[&str]| {
        Git::at(root)
            .text(
                &[&["rev-list", "--first-parent", "--max-count=1000", "HEAD", "--"], paths]
                    .concat(),
            )
            .ok()
    };
    let touching = list(&[FOLDER])?;
    list(&[])?
        .lines()
        .find(|commit| !touching.contains(commit))
        .map(|commit| format!("{commit:.12}"))
}

/// Each file's path, what it has, and what it should have.
async fn rendered(session: &Session, root: &Path) -> Result<Vec<(String, Option<String>, String)>> {
    let state = session.call(&GetHandover {}).await?.value;
    let commit = last_work(root);
    // A person may rename these in the file, so they are only written where it lacks them.
    let defaults =
        json!({ "project": state.context.project, "title": state.context.title, "links": {} });
    let defaults = defaults.as_object().cloned().unwrap_or_default();
    let mut fields = json!(state.context).as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| !defaults.contains_key(key));
    fields.insert("commit".into(), json!(commit));
    let handoff = state.handoff
        + &commit.map(|commit| format!("\nWritten after commit {commit}.\n")).unwrap_or_default();
    let render = |name: &&str| {
        let path = path_of(root, name);
        let old = files::read(root, &path)?;
        let new = match *name {
            "HANDOFF.md" => published::markdown(&path, old.as_deref(), &handoff),
            "DECISIONS.md" => published::markdown(&path, old.as_deref(), &state.decisions),
            _ => published::object(&path, old.as_deref(), defaults.clone(), fields.clone()),
        };
        Ok((path, old, new?))
    };
    FILES.iter().map(render).collect()
}

/// The required files that the commits going to one ref leave as they were. It needs no node.
fn untouched(git: &Git, remote: &str, [new, old]: [&str; 2]) -> Result<Vec<&'static str>> {
    // A new branch is measured against all that the remote is known to have.
    let known = git.commit(old).unwrap_or_else(|| format!("--remotes={remote}"));
    let range = [new, "--not", &known, "--"];
    if git.text(&[&["rev-list", "--max-count=1"], &range[..]].concat())?.is_empty() {
        return Ok(Vec::new());
    }
    let options = [
        "log",
        "-z",
        "--format=",
        "--name-only",
        "--no-renames",
        "--diff-filter=d",
        "--root",
        "--full-history",
        "-c",
    ];
    let touched = git.text(&[&options[..], &range[..], &[FOLDER]].concat())?.to_lowercase();
    let touched: BTreeSet<_> = touched.split('\0').map(str::trim).collect();
    Ok(FILES[..2]
        .iter()
        .copied()
        .filter(|name| !touched.contains(format!("{FOLDER}/{name}").to_lowercase().as_str()))
        .collect())
}

fn check_push(root: &Path, remote: &str, Branches { branches }: &Branches) -> Result {
    let refs = io::read_to_string(io::stdin())
        .map_err(|error| OpError::invalid("standard input", error))?;
    for line in refs.lines() {
        let [_, new, target, old] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
        let is_gated = |branch: &&str| {
            branches.is_empty() || branches.iter().any(|it| it.compile_matcher().is_match(branch))
        };
        // Tags and deletions carry no work.
        let Some(branch) = target
            .strip_prefix("refs/heads/")
            .filter(is_gated)
            .filter(|_| new.bytes().any(|digit| digit != b'0'))
        else {
            continue;
        };
        let lacking: Vec<_> = untouched(&Git::at(root), remote, [new, old])?
            .iter()
            .map(|name| format!("{FOLDER}/{name}"))
            .collect();
        if !lacking.is_empty() {
            return Err(OpError::new(
                Code::HandoverOutdated,
                format!(
                    "Push blocked: the commits for {branch} do not update {}.",
                    lacking.join(" and ")
                ),
                "Record where the work stands with `malote checkpoint`, run `malote handover \
                 write`, and commit its files.",
            ));
        }
    }
    Ok(Outcome::Printed(ExitCode::SUCCESS))
}

async fn write(session: &Session, agents_md: bool, dry_run: bool) -> Result {
    let root = &session.checkout().await?;
    let mut all = rendered(session, root).await?;
    if agents_md {
        let old = files::read(root, "AGENTS.md")?;
        all.push((
            "AGENTS.md".into(),
            old.clone(),
            published::markdown("AGENTS.md", old.as_deref(), POINTER)?,
        ));
    }
    let changed: Vec<_> = all.iter().filter(|(_, old, new)| old.as_ref() != Some(new)).collect();
    if !dry_run {
        files::write(root, changed.iter().map(|(path, _, new)| (path.as_str(), new.clone())))?;
    }
    let verb = if dry_run { "Would write" } else { "Wrote" };
    let text =
        changed.iter().map(|(path, ..)| format!("{verb} {}\n", render::lines(path))).collect();
    let files: Vec<_> = all.iter().map(|it| &it.0).collect();
    let changed: Vec<_> = changed.iter().map(|it| &it.0).collect();
    shown(
        json!({ "files": files, "changed": changed, "dryRun": dry_run }),
        render::or(text, "The handover files are up to date."),
    )
}

impl HandoverCommand {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Write { agents_md, dry_run } => write(session, agents_md, dry_run).await,
            Self::Check { pushing_to: Some(remote), only } => {
                check_push(&session.work_tree()?, &remote, &only)
            }
            Self::Check { .. } => {
                let all = rendered(session, &session.checkout().await?).await?;
                let outdated: Vec<_> = all
                    .iter()
                    .filter(|(_, old, new)| old.as_ref() != Some(new))
                    .map(|it| it.0.as_str())
                    .collect();
                if outdated.is_empty() {
                    return shown(json!({ "ok": true }), "The handover files are up to date.");
                }
                Err(OpError::new(
                    Code::HandoverOutdated,
                    format!("missing or out of date: {}", outdated.join(", ")),
                    "Run `malote handover write`.",
                ))
            }
            Self::InstallHook { only, uninstall, dry_run } => {
                let branches: Vec<_> = only.branches.iter().map(Glob::to_string).collect();
                super::git::change_hook(
                    &GitHook::handover(&session.work_tree()?, &branches)?,
                    !uninstall,
                    dry_run,
                )
            }
        }
    }
}
