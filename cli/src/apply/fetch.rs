//! Fetching a commit that a clone lacks. A plain fetch does not bring another branch to a
//! single-branch clone, nor older commits to a shallow one.

use malote_worktree::Git;

use crate::outcome::Result;

const FETCH: [&str; 5] =
    ["fetch", "--quiet", "--no-auto-gc", "--no-write-fetch-head", "--no-recurse-submodules"];

fn is_shallow(git: &Git) -> bool {
    git.text(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
}

/// Whether a clone is too shallow to tell how its own `branch` stands to a commit.
pub(super) fn is_cut_off_from(git: &Git, branch: Option<&str>, commit: &str) -> bool {
    let tip = branch.and_then(|branch| git.commit(&format!("refs/heads/{branch}")));
    tip.is_some_and(|tip| {
        tip != commit && is_shallow(git) && git.text(&["merge-base", &tip, commit]).is_err()
    })
}

/// What more there is to ask of a remote, the cheapest first. Each branch gets its remote-tracking
/// ref, or this clone's snapshots would take its commits for unpushed.
fn wider_fetches(git: &Git, remote: &str, branch: Option<&str>) -> Vec<Vec<String>> {
    let wanted = git.text(&["config", "--get-all", &format!("remote.{remote}.fetch")]);
    let is_narrow = !wanted.is_ok_and(|refspecs| refspecs.contains("refs/heads/*"));
    let is_shallow = is_shallow(git);
    if !is_narrow && !is_shallow {
        return Vec::new();
    }
    let Ok(heads) = git.text(&["ls-remote", "--heads", "--", remote]) else { return Vec::new() };
    let has = |name: &&str| heads.lines().any(|it| it.ends_with(&format!("\trefs/heads/{name}")));
    let fetch = |depth: Option<&str>, name: Option<&str>| {
        let refspec = name.map(|name| format!("+refs/heads/{name}:refs/remotes/{remote}/{name}"));
        depth.into_iter().chain(["--", remote]).map(str::to_owned).chain(refspec).collect()
    };
    let branch = branch.filter(has).filter(|_| is_narrow);
    let fetches = [
        branch.map(|name| fetch(None, Some(name))),
        is_shallow.then(|| fetch(Some("--deepen=100"), branch)),
        is_narrow.then(|| fetch(None, Some("*"))),
        is_shallow.then(|| fetch(Some("--unshallow"), None)),
    ];
    fetches.into_iter().flatten().collect()
}

/// Fetches more and more, until that `is_enough`. An error is that of the plain fetch.
pub(super) fn until(git: &Git, branch: Option<&str>, is_enough: impl Fn() -> bool) -> Result<()> {
    let plain = git.text(&[&FETCH[..], &["--all"]].concat()).map(drop).map_err(Into::into);
    if is_enough() {
        return plain;
    }
    for remote in git.text(&["remote"])?.lines() {
        for wider in wider_fetches(git, remote, branch) {
            let arguments: Vec<_> =
                FETCH.into_iter().chain(wider.iter().map(String::as_str)).collect();
            if git.text(&arguments).is_ok() && is_enough() {
                return plain;
            }
        }
    }
    plain
}
