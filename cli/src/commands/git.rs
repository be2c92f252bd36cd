use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use malote_agents::editing::replace::real_path;
use malote_api::{
    Code, OpError,
    workflow::{RecordWorkflowStep, WorkflowMove},
};
use malote_base::BestEffort;
use malote_worktree::Workplace;
use serde_json::json;

use crate::{
    git_hooks::GitHook,
    guard::{Options, Verdict},
    outcome::{Outcome, Result, aside, failed, shown},
    render,
    session::Session,
    workflow,
};

#[derive(Subcommand)]
pub enum GitCommand {
    /// Check what is staged for secrets, dependencies and build output
    Guard(Guard),
}

#[derive(Args)]
pub struct Guard {
    /// A folder of the repository [default: this one]
    path: Option<PathBuf>,
    /// Block only for errors
    #[arg(long)]
    allow_warnings: bool,
    /// The policy [default: the staged .malote/git-guard.json or .aioson/git-guard.json]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Run the guard at each commit, before any hook that is there
    #[arg(long, group = "hook")]
    install_hook: bool,
    /// Put the hook back as it was
    #[arg(long, group = "hook")]
    uninstall_hook: bool,
    /// Not needed, as another hook is always kept
    #[arg(long)]
    force: bool,
    /// Write nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, hide = true)]
    in_hook: bool,
}

pub fn change_hook(hook: &GitHook, installs: bool, dry_run: bool) -> Result {
    let changed = if installs { hook.install(dry_run)? } else { hook.uninstall(dry_run)? };
    let what = match (changed, installs, dry_run) {
        (false, true, _) => "Malote is already in",
        (false, false, _) => "Malote is not in",
        (true, true, true) => "Would add Malote to",
        (true, false, true) => "Would take Malote out of",
        (true, true, false) => "Added Malote to",
        (true, false, false) => "Took Malote out of",
    };
    let path = hook.path.display().to_string();
    shown(
        json!({ "hook": path, "changed": changed, "dryRun": dry_run }),
        format!("{what} {}", render::lines(&path)),
    )
}

/// Logs it for `workflow harden`, if the folder is in a project.
pub async fn blocked(session: &Session, root: &Path, verdict: &Verdict, dry_run: bool) -> Result {
    if !dry_run && !verdict.staged_files.is_empty() && session.home.may_link(&Workplace::of(root)) {
        let step = RecordWorkflowStep {
            r#move: WorkflowMove::Failed,
            particulars: workflow::failure("committer", &verdict.text()),
            ..RecordWorkflowStep::default()
        };
        session.call_quietly(&step).await.best_effort();
    }
    let hint =
        "If a file does belong there, allow it in .malote/git-guard.json, and stage that too.";
    failed(json!(verdict), OpError::new(Code::CommitBlocked, verdict.text().trim_end(), hint))
}

impl GitCommand {
    pub async fn run(self, session: &Session) -> Result {
        let Self::Guard(guard) = self;
        let session = &session.at(guard.path.as_deref())?;
        let root = session.work_tree()?;
        if guard.install_hook || guard.uninstall_hook {
            return change_hook(&GitHook::guard(&root)?, guard.install_hook, guard.dry_run);
        }
        let policy = guard.config.map(|path| real_path(&session.folder.join(path)));
        let verdict = Verdict::of(
            &root,
            &Options { allow_warnings: guard.allow_warnings, allow_empty: guard.in_hook, policy },
        )?;
        match verdict.ok {
            false => blocked(session, &root, &verdict, guard.dry_run).await,
            true if guard.in_hook => {
                aside("Commit guard passed.");
                Ok(Outcome::Printed(std::process::ExitCode::SUCCESS))
            }
            true => shown(json!(verdict), render::lines(&verdict.text())),
        }
    }
}
