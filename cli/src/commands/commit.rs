//! `malote commit prepare`: staging, the guard, and what a committer needs to write the message.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{Args, Subcommand, ValueEnum};
use malote_api::{Code, OpError, pipeline::Pipeline};
use malote_base::Timestamp;
use malote_secrets::Detector;
use malote_worktree::{Git, GitStatus, detector_at};
use serde_json::{Value, json};

use crate::{
    files,
    guard::{Options, Verdict},
    outcome::{Result, shown},
    render::{self, count},
    session::Session,
    workflow::documents,
};

const REUSED_FOR: Duration = Duration::from_secs(30 * 60);
const LONGEST_DIFF: usize = 200_000;
const LONGEST_NOTE: usize = 8000;

#[derive(Subcommand)]
pub enum CommitCommand {
    /// Stage files, run the guard, and write commit-prep.json for whoever commits
    Prepare(Prepare),
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    /// Warnings block too
    Guarded,
    /// Warnings are accepted
    Trusted,
    /// As guarded, and nothing is ever asked
    Headless,
}

#[derive(Args)]
pub struct Prepare {
    /// The files to stage [default: on a terminal, you pick them]. A first one that is a
    /// repository's root only says which
    paths: Vec<PathBuf>,
    /// Stage nothing more
    #[arg(long)]
    staged_only: bool,
    #[arg(long, default_value = "guarded", ignore_case = true)]
    mode: Mode,
    /// As --mode=headless
    #[arg(long)]
    agent_safe: bool,
    /// Ask nothing
    #[arg(long)]
    non_interactive: bool,
}

/// The files whose changes are not all staged, but for the one that this command writes.
fn unstaged(git: &Git, own: &str) -> Result<Vec<String>> {
    let changes = GitStatus::read(git)?.changes.into_iter();
    let differs =
        changes.filter(|(path, it)| path != own && (it.staged_apart || it.staged == it.committed));
    Ok(differs.map(|(path, _)| path).collect())
}

fn pick(paths: Vec<String>) -> Result<Vec<String>> {
    let labels: Vec<_> = paths.iter().map(|path| render::line(path)).collect();
    let picked = dialoguer::MultiSelect::new()
        .with_prompt("Files to stage (space picks, enter goes on)")
        .items(&labels)
        .max_length(20)
        .interact_opt();
    let picked = picked.ok().flatten().ok_or_else(|| {
        OpError::new(Code::Cancelled, "nothing was staged", "Run it again to be asked again.")
    })?;
    Ok(picked.into_iter().map(|index| paths[index].clone()).collect())
}

/// The artifact whose name begins so and that changed last.
fn newest_note(folder: &Path, start: &str, detector: &Detector) -> Option<String> {
    let files = folder
        .read_dir()
        .ok()?
        .flatten()
        .filter(|file| file.file_name().to_string_lossy().starts_with(start));
    let newest = files.max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok())?;
    Some(format!("{:.LONGEST_NOTE$}", detector.mask(&documents::read(&newest.path()).ok()?)))
}

impl Prepare {
    fn stage(&self, session: &Session, git: &Git, own: &str, may_ask: bool) -> Result<()> {
        let paths = match self.paths.is_empty() {
            _ if self.staged_only => return Ok(()),
            false => self
                .paths
                .iter()
                .map(|path| session.folder.join(path).display().to_string())
                .collect(),
            true => match unstaged(git, own)? {
                all if all.is_empty() => all,
                all if may_ask => pick(all)?,
                all => {
                    let message = format!(
                        "{} unstaged changes, and nobody can be asked which to stage",
                        count(all.len() as u64, "file has", "files have")
                    );
                    return Err(OpError::new(
                        Code::UnstagedChanges,
                        message,
                        "Name the files (the repository's root names none), or add --staged-only.",
                    ));
                }
            },
        };
        if !paths.is_empty() {
            git.feed(
                &["add", "--pathspec-from-file=-", "--pathspec-file-nul"],
                paths.join("\0").as_bytes(),
            )?;
        }
        Ok(())
    }

    async fn run(mut self, session: &Session) -> Result {
        let place = self
            .paths
            .first()
            .filter(|path| path.join(".git").exists())
            .is_some()
            .then(|| self.paths.remove(0));
        if self.staged_only && !self.paths.is_empty() {
            return Err(OpError::invalid(
                "--staged-only",
                "cannot be combined with files to stage",
            ));
        }
        let session = &session.at(place.as_deref())?;
        let root = session.work_tree()?;
        let mode = if self.agent_safe { Mode::Headless } else { self.mode };
        let git = Git::at(&root);
        let folder = Pipeline::folder_in(&root);
        let path = format!("{folder}/commit-prep.json");
        self.stage(
            session,
            &git,
            &path,
            mode != Mode::Headless && !self.non_interactive && session.is_attended(),
        )?;
        let verdict = Verdict::of(
            &root,
            &Options { allow_warnings: mode == Mode::Trusted, ..Options::default() },
        )?;
        let old =
            files::read(&root, &path)?.and_then(|text| serde_json::from_str::<Value>(&text).ok());
        if !verdict.ok {
            // An older one must not go on saying that all is ready.
            old.map(|_| std::fs::remove_file(root.join(&path)));
            return super::git::blocked(session, &root, &verdict, false).await;
        }

        let diff =
            git.text(&["diff", "--cached", "--no-ext-diff", "--no-textconv", "--no-color"])?;
        let log =
            git.text(&["log", "-3", "--no-show-signature", "--format=%h %s"]).unwrap_or_default();
        let mut advisories: Vec<_> =
            verdict.warnings.iter().map(|it| format!("accepted: {}", it.words())).collect();
        advisories.extend(
            diff.chars()
                .nth(LONGEST_DIFF)
                .map(|_| "the diff is cut; `git diff --cached` has it all".to_owned()),
        );
        let left = unstaged(&git, &path)?;
        advisories.extend((!left.is_empty()).then(|| {
            format!(
                "{} not staged",
                count(left.len() as u64, "changed file is", "changed files are")
            )
        }));
        let detector = detector_at(&root);
        let diff = detector.mask(&diff);
        let preparation = match () {
            () if self.staged_only => "staged_only",
            () if self.paths.is_empty() => "picked",
            () => "explicit",
        };
        let mut prepared = json!({
            "generatedAt": Timestamp::now(),
            "gitRoot": root,
            "guardMode": mode.to_possible_value().map(|it| it.get_name().to_owned()),
            "preparationMode": preparation,
            "status": { "head": git.commit("HEAD"), "branch": git.branch(), "unstaged": left },
            "advisories": advisories,
            "stagedFiles": verdict.staged_files,
            "guard": verdict,
            "diff": diff.chars().take(LONGEST_DIFF).collect::<String>(),
            "diffTruncated": diff.chars().nth(LONGEST_DIFF).is_some(),
            "recentLog": detector.mask(&log).lines().collect::<Vec<_>>(),
            "projectPulse": newest_note(&root.join(folder), "project-pulse", &detector),
            "relevantPlan": newest_note(&root.join(folder), "implementation-plan", &detector),
            "ready": true,
        });
        let is_fresh = |old: &Value| {
            let is_recent = serde_json::from_value(old["generatedAt"].clone())
                .is_ok_and(|then| Timestamp::now().since(then) < REUSED_FOR);
            is_recent
                && old["status"]["head"] == prepared["status"]["head"]
                && ["guardMode", "stagedFiles", "diff"].iter().all(|key| old[key] == prepared[key])
        };
        let reused = old.filter(|old| self.staged_only && is_fresh(old));
        if reused.is_none() {
            files::write(&root, [(path.as_str(), format!("{prepared:#}\n"))])?;
        }
        let text = format!(
            "Commit guard passed.\n{} {path}, for {}.",
            if reused.is_some() { "Reused" } else { "Wrote" },
            count(verdict.staged_files.len() as u64, "staged file", "staged files")
        );
        let is_reused = reused.is_some();
        prepared = reused.unwrap_or(prepared);
        prepared["reused"] = is_reused.into();
        prepared["path"] = path.into();
        shown(prepared, text)
    }
}

impl CommitCommand {
    pub async fn run(self, session: &Session) -> Result {
        let Self::Prepare(prepare) = self;
        prepare.run(session).await
    }
}
