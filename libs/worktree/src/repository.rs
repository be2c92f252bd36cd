//! What identifies a git repository across its clones. Read-only git.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Result, WorktreeError},
    git::Git,
    workplace::Workplace,
};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    /// Absent with no commit, and in a shallow clone.
    pub root_commit: Option<String>,
    /// Its remote as host/path, or the path of a bare repository.
    pub remote: Option<String>,
    #[serde(default)]
    pub shallow: bool,
}

impl Repository {
    pub fn at(workplace: &Workplace) -> Result<Self> {
        let Some(root) = &workplace.worktree else { return Ok(Self::default()) };
        let shallow = git(root, &["rev-parse", "--is-shallow-repository"])
            .map_err(|error| WorktreeError::Unidentified(error.to_string()))?
            == "true";
        let remotes = git(root, &["remote"]).unwrap_or_default();
        let remote = remotes.lines().find(|&name| name == "origin").or(remotes.lines().next());
        let url = remote.and_then(|name| git(root, &["remote", "get-url", "--", name]).ok());
        let on_disk = url
            .as_deref()
            .and_then(|url| root.join(url.trim_start_matches("file://")).canonicalize().ok());
        let remote = match &on_disk {
            // A clone of someone's work tree says nothing of where the project lives.
            Some(path) if path.join(".git").exists() || path.ends_with(".git") => None,
            Some(path) => Some(path.display().to_string()),
            None => url.as_deref().map(normalise),
        };
        let history = if shallow { on_disk.as_deref() } else { Some(root.as_path()) };
        Ok(Self { root_commit: history.and_then(root_commit), remote, shallow })
    }
}

fn root_commit(repository: &Path) -> Option<String> {
    let whole = git(repository, &["rev-parse", "--is-shallow-repository"]).ok()? == "false";
    whole.then(|| {
        git(repository, &["rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"]).ok()
    })?
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    Git::reading(folder).text(arguments)
}

/// One spelling for the SSH and HTTPS addresses of a repository, with no credentials.
fn normalise(url: &str) -> String {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", url)),
    };
    let host =
        authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_spellings_of_one_remote_are_equal() {
        for url in [
            "git@example.com:Team/App.git",
            "ssh://git@example.com:2222/team/app",
            "https://user:secret@Example.com/team/app.git/",
        ] {
            assert_eq!(super::normalise(url), "example.com/team/app");
        }
    }
}
