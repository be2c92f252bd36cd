//! Taking up another's work: laying it on this clone, telling what came of that, and undoing it.

use std::{
    path::{self, PathBuf},
    time::Duration,
};

use malote_api::{
    Code, OpError,
    devices::SyncNow,
    work::{
        adoption::{Adoption, PrepareResume, RecordResume},
        lines::WorkSession,
        snapshots::TakeSnapshot,
    },
};
use malote_base::{BestEffort, Language, platform::process::Stops};
use malote_worktree::{HalfApplied, Workplace};
use serde_json::{Value, json};

use super::{share, snapshot};
use crate::{
    apply::{self, AppliedWork, Position},
    clients::plain_name,
    outcome::{Result, aside, extend, shown},
    render::{self, DIM, GOOD, WARN, count, line, paint},
    session::Session,
};

/// For a node that has just started to hear from its peers.
const SYNC_PATIENCE: Duration = Duration::from_secs(3);
const MOST_LISTED: usize = 20;

/// What to tell of the command's work tree, if an apply was interrupted in it.
pub fn half_applied(session: &Session) -> Option<String> {
    Some(HalfApplied::at(&session.work_tree().ok()?)?.warning(Language::English))
}

/// Waits a little to be level with the peers that can be reached.
pub async fn sync_briefly(session: &Session) {
    let sync = async { session.call_quietly(&SyncNow {}).await.best_effort() };
    tokio::time::timeout(SYNC_PATIENCE, sync).await.best_effort();
}

/// Has the node hear of all the work that it can: from hooks, and from peers if it starts now.
pub async fn get_level(session: &Session) {
    if !session.home.has_node() {
        sync_briefly(session).await;
    }
    session.catch_up().await;
}

/// The work that is wanted, with its files here.
pub async fn prepare(session: &Session, wanted: &PrepareResume) -> Result<Adoption> {
    if let Some(warning) = half_applied(session) {
        aside(format_args!("{} {warning}", paint(WARN, "warning:")));
    }
    get_level(session).await;
    match session.call_with_progress(wanted).await {
        Err(error) if error.code == Code::NoSnapshot => {
            let hint = share::why_work_is_missing(session).await.map_or(error.hint, Into::into);
            Err(OpError { hint, ..error })
        }
        prepared => Ok(prepared?.value),
    }
}

/// Signals are put off while the work tree is being changed, and until the command ends.
fn hold_off_signals() {
    // Windows puts them off only while someone listens.
    std::mem::forget(Stops::listen());
}

fn place(Position { branch, commit }: &Position) -> String {
    let commit = commit.as_ref().map(|commit| format!(" at {commit:.8}")).unwrap_or_default();
    branch
        .as_ref()
        .map_or("a detached HEAD".to_owned(), |branch| format!("branch {}", render::lines(branch)))
        + &commit
}

fn listed(paths: &[String]) -> String {
    let more = (paths.len() > MOST_LISTED)
        .then(|| paint(DIM, format_args!("  and {} more\n", paths.len() - MOST_LISTED)));
    paths.iter().take(MOST_LISTED).map(|path| format!("  {}\n", line(path))).chain(more).collect()
}

/// What is not on the disk as the work has it, though it has come.
fn caveats(applied: &AppliedWork) -> String {
    let moves = applied.elsewhere.iter().map(|(path, place)| format!("{path} is at {place}"));
    let updates = applied.submodules.iter().map(|it| format!("{}: {}", it.path, it.update));
    let lists = [
        ("This disk takes two spellings of a folder for one:", &moves.collect::<Vec<_>>()),
        ("Committed outside this sparse checkout, so in git and not on disk:", &applied.outside),
        (
            "Only a Git LFS pointer is here; once it is pushed, `git lfs pull` gets the file:",
            &applied.pointers,
        ),
        (
            "A submodule is behind; update it from the work tree's root:",
            &updates.collect::<Vec<_>>(),
        ),
    ];
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    lists.map(|(heading, list)| paint(WARN, heading) + "\n" + &listed(list)).collect()
}

fn describe(adoption: &Adoption, applied: &AppliedWork) -> String {
    let whose =
        format!("the work of {}", render::who(&plain_name(&adoption.agent), &adoption.device));
    let mut text = match applied.changed.len() {
        0 if !applied.has_moved => format!("This work tree already has {whose}.\n"),
        files => format!(
            "{} {whose}: {}, on {}.\n{}",
            paint(GOOD, "Applied"),
            count(files as u64, "file", "files"),
            place(&applied.position),
            listed(&applied.changed)
        ),
    };
    if applied.has_fetched {
        text += "Ran `git fetch`, as this clone was behind.\n";
    }
    if applied.is_ahead {
        text += "The branch here is ahead of the snapshot, and keeps its commits.\n";
    }
    text += &caveats(applied);
    if !applied.kept.is_empty() {
        text += &format!("Your other changes stay:\n{}", listed(&applied.kept));
    }
    snapshot::left_behind(adoption, &applied.left_out) + &text
}

/// Lays the work down, and records that. Returns the folder that has it, and what happened.
/// `successor` is the agent that is about to start on it, if one is.
pub async fn lay_down(
    session: &Session,
    adoption: &Adoption,
    beside: Option<PathBuf>,
    successor: Option<&str>,
) -> Result<(PathBuf, Value, String)> {
    let mut report = json!({
        "lineId": adoption.line_id,
        "agent": adoption.agent,
        "device": adoption.device,
        "taskId": adoption.task_id,
        "leftBehind": adoption.left_behind,
    });
    let mut folder = session.folder.clone();
    let mut text = String::new();
    if let Some((id, manifest)) = &adoption.snapshot {
        let root = &adoption.root;
        let may_prompt = session.is_attended();
        let applied = match beside {
            Some(given) => {
                folder = path::absolute(&given)
                    .map_err(|error| OpError::invalid("--worktree", error))?;
                hold_off_signals();
                apply::apply_beside(root, &folder, adoption, manifest, may_prompt)?
            }
            None => {
                // What is here goes into this line's own history first; with snapshots off, the
                // journal has it.
                session.call_quietly(&TakeSnapshot::default()).await.best_effort();
                hold_off_signals();
                apply::apply(root, adoption, manifest, may_prompt)?
            }
        };
        text = describe(adoption, &applied);
        if folder != session.folder {
            text += &format!(
                "It is in the new work tree {}.\n",
                render::lines(&folder.display().to_string())
            );
        } else if applied.has_moved || !applied.changed.is_empty() {
            text += &paint(DIM, "`malote resume --undo` takes it back.\n");
        }
        let details = json!({
            "snapshotId": id,
            "worktree": Workplace::of(&folder).worktree,
            "branch": applied.position.branch,
            "head": applied.position.commit,
            "files": applied.changed,
            "kept": applied.kept,
            "commits": manifest.commits,
            "commitsLeftOut": manifest.commits_left_out,
            "leftOut": applied.left_out,
            "fetched": applied.has_fetched,
            "spelledOtherwise": applied.elsewhere,
            "outsideSparseCheckout": applied.outside,
            "lfsPointers": applied.pointers,
            "submodulesBehind": applied.submodules,
        });
        extend(&mut report, details);
    }
    let is_choice =
        |session: &WorkSession| successor.is_some() || session.is_overtaken || session.is_set_aside;
    if !adoption.here || adoption.session.as_ref().is_some_and(is_choice) {
        let record = RecordResume {
            line_id: adoption.line_id,
            session_id: adoption.session.as_ref().map(|session| session.id),
            snapshot_id: adoption.snapshot.as_ref().map(|(id, _)| *id),
            task_id: adoption.task_id,
            undone: false,
        };
        let there = session.in_folder(&folder);
        let there = successor.map_or_else(|| there.clone(), |agent| there.as_agent(agent));
        if let Err(error) = there.call(&record).await {
            warn_unrecorded(error);
        }
    }
    Ok((folder, report, text))
}

/// The work tree has changed by now, so a failure to record that is no failure of the command.
fn warn_unrecorded(error: OpError) {
    let cause = render::lines(&error.message);
    aside(format_args!(
        "{} it is done, but could not be recorded: {cause}",
        paint(WARN, "warning:")
    ));
}

async fn record_undo(session: &Session, line: &str) -> Result<()> {
    let line_id =
        line.parse().map_err(|_| OpError::invalid("the journal", "names no line of work"))?;
    let record =
        RecordResume { line_id, session_id: None, snapshot_id: None, task_id: None, undone: true };
    session.call(&record).await.map(drop)
}

pub async fn undo(session: &Session) -> Result {
    let root = session.work_tree()?;
    hold_off_signals();
    let undone = apply::undo(&root)?;
    if undone.was_laid
        && let Err(error) = record_undo(session, &undone.line_id).await
    {
        warn_unrecorded(error);
    }
    let text = format!(
        "Undone: {}, back on {}.\n{}",
        count(undone.changed.len() as u64, "file", "files"),
        place(&undone.position),
        listed(&undone.changed)
    );
    let report = json!({
        "undone": true,
        "files": undone.changed,
        "branch": undone.position.branch,
        "head": undone.position.commit,
    });
    shown(report, text)
}
