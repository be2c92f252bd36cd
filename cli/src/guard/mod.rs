//! The git guard: whether what is staged belongs in a commit.

mod policy;
mod rules;

use std::{
    collections::BTreeSet,
    env,
    path::{self, Path, PathBuf},
};

use malote_worktree::{Git, StagedFile};
use policy::Policy;
use serde::Serialize;

use crate::outcome::Result;

/// Of each level. A folder of dependencies has thousands of files.
const MOST_SHOWN: usize = 50;

#[derive(Default)]
pub struct Options {
    pub allow_warnings: bool,
    /// An amended or an empty commit has nothing staged, and git asks about that itself.
    pub allow_empty: bool,
    pub policy: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct GuardFinding {
    path: String,
    rule: &'static str,
    line: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub ok: bool,
    pub staged_files: Vec<String>,
    errors: Vec<GuardFinding>,
    pub warnings: Vec<GuardFinding>,
    #[serde(skip)]
    allows_warnings: bool,
    /// Before the first commit, `git restore` has nothing to restore from.
    #[serde(skip)]
    has_commit: bool,
}

/// In a hook, `git commit -a` and `git commit FILE` stage into an index of their own.
fn git_at(root: &Path) -> Git {
    match env::var_os("GIT_INDEX_FILE").and_then(|index| path::absolute(index).ok()) {
        Some(index) => Git::at(root).with("GIT_INDEX_FILE", index),
        None => Git::at(root),
    }
}

impl GuardFinding {
    pub fn words(&self) -> String {
        format!(
            "{}{} [{}]",
            self.path.escape_debug(),
            self.line.map(|line| format!(":{line}")).unwrap_or_default(),
            self.rule
        )
    }
}

impl Verdict {
    pub fn of(root: &Path, options: &Options) -> Result<Self> {
        let git = git_at(root);
        let mut staged = StagedFile::list(&git)?;
        let policy = Policy::read(&git, options.policy.as_deref())?;
        let staged_files: Vec<_> = staged.iter().map(|file| file.path.clone()).collect();
        staged.retain(|file| !file.is_deletion());
        // What a merge takes as it is from the other branch is in the history already.
        if let Some(other) = git.commit("MERGE_HEAD") {
            let own = git.text(&["diff-index", "--cached", "--name-only", "-z", &other, "--"])?;
            let own: BTreeSet<_> = own.split('\0').collect();
            staged.retain(|file| own.contains(file.path.as_str()));
        }
        StagedFile::search(&git, &mut staged)?;
        let mut errors = Vec::new();
        let mut warnings = Vec::new();
        for StagedFile { path, suspects, is_too_large, .. } in &staged {
            let by_path = policy
                .blocks_path(path)
                .then_some(("blocked_by_policy", true))
                .or(rules::broken_by(path));
            let by_path = by_path
                .filter(|_| !policy.allows_path(path))
                .map(|(rule, is_error)| (rule, None, is_error));
            let by_content = suspects.iter().map(|it| (it.rule, Some(it.line), it.is_certain));
            let by_content =
                by_content.chain(is_too_large.then_some(("too_large_to_search", None, false)));
            for (rule, line, is_error) in by_path
                .into_iter()
                .chain(by_content.filter(|it| !policy.allows_content(path, it.0)))
            {
                if is_error { &mut errors } else { &mut warnings }.push(GuardFinding {
                    path: path.clone(),
                    rule,
                    line,
                });
            }
        }
        let ok = errors.is_empty()
            && (warnings.is_empty() || options.allow_warnings)
            && (!staged_files.is_empty() || options.allow_empty);
        let has_commit = ok || git.commit("HEAD").is_some();
        Ok(Self {
            ok,
            staged_files,
            errors,
            warnings,
            allows_warnings: options.allow_warnings,
            has_commit,
        })
    }

    fn unstaging(&self, path: &str) -> String {
        let command = if self.has_commit { "git restore --staged" } else { "git rm --cached -f" };
        let is_odd = path.starts_with('-');
        let is_pattern = path.contains(['*', '?', '[']) || path.starts_with(':');
        let path = if is_pattern { format!(":(literal){path}") } else { path.to_owned() };
        format!("{command} {}{}", if is_odd { "-- " } else { "" }, shell_words::quote(&path))
    }

    pub fn text(&self) -> String {
        let list = |heading: &str, lines: Vec<String>| {
            let more = lines
                .len()
                .checked_sub(MOST_SHOWN + 1)
                .map(|more| format!("and {} more", more + 1));
            let lines: String = lines
                .into_iter()
                .take(MOST_SHOWN)
                .chain(more)
                .map(|line| format!("  {line}\n"))
                .collect();
            if lines.is_empty() { lines } else { format!("\n{heading}\n{lines}") }
        };
        let words = |all: &[GuardFinding]| all.iter().map(GuardFinding::words).collect();
        let findings =
            list("Errors:", words(&self.errors)) + &list("Warnings:", words(&self.warnings));
        if self.ok {
            return format!("Commit guard passed.\n{findings}");
        }
        let blocking =
            self.errors.iter().chain(self.warnings.iter().filter(|_| !self.allows_warnings));
        let mut commands: Vec<_> = blocking.map(|it| self.unstaging(&it.path)).collect();
        commands.dedup();
        let empty = if self.staged_files.is_empty() { "Nothing is staged.\n" } else { "" };
        format!(
            "Commit guard blocked this commit.\n{empty}{findings}{}",
            list("To take them out, from the root:", commands)
        )
    }
}
