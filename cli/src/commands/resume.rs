use std::{
    path::{self, PathBuf},
    time::Duration,
};

use clap::Args;
use malote_api::{Code, OpError, work::adoption::Adoption};
use malote_base::{Language, platform::process::Stops};
use malote_worktree::{HalfApplied, Workplace};
use serde_json::{Value, json};

use super::{share, snapshot};
use crate::{
    apply::{self, Applied, Position},
    outcome::{Result, aside, shown},
    render::{self, BOLD, DIM, GOOD, WARN, count, items, line, paint},
    session::Session,
};

/// For a node that has just started to hear from its peers.
const SYNC_PATIENCE: Duration = Duration::from_secs(3);
const MOST_LISTED: usize = 20;

#[derive(Args)]
pub struct Resume {
    /// The task to focus on [default: the one you hold or were handed]
    task: Option<String>,
    /// A line of work, by id, device, branch or device:branch; or, with --apply, a snapshot's id
    #[arg(long, value_name = "LINE")]
    from: Option<String>,
    /// Lay its uncommitted code, branch and unpushed commits on this clone [default: the newest
    /// snapshot from another line of work]
    #[arg(long, group = "action")]
    apply: bool,
    /// Lay it in a new git work tree there, and leave this one as it is
    #[arg(long, value_name = "DIR", requires = "apply")]
    worktree: Option<PathBuf>,
    /// Show the changes that --apply would lay down
    #[arg(long, group = "action")]
    diff: bool,
    /// Put this work tree back as it was before the last --apply
    #[arg(long, group = "action", conflicts_with_all = ["task", "from"])]
    undo: bool,
    /// The brief's budget, in characters [default: 8000]
    #[arg(long)]
    max_chars: Option<u64>,
}

impl Resume {
    pub async fn run(self, session: &Session) -> Result {
        if self.undo {
            return undo(session).await;
        }
        if self.apply {
            let adoption =
                prepare(session, json!({ "taskId": self.task, "from": self.from })).await?;
            let (_, report, text) = take_up(session, &adoption, self.worktree).await?;
            return shown(report, text + &paint(DIM, "`malote resume` shows the brief."));
        }
        session.catch_up().await;
        if self.diff {
            let page = session
                .list(
                    "get_snapshot_diff",
                    json!({ "taskId": self.task, "lineId": self.from }),
                    usize::MAX,
                )
                .await?;
            let diff: String =
                items(&page["items"]).iter().filter_map(|file| file["diff"].as_str()).collect();
            return shown(
                page,
                diff.split('\t').map(render::keeping_lines).collect::<Vec<_>>().join("\t"),
            );
        }
        let format = if session.global.json { "json" } else { "markdown" };
        let arguments = json!({ "taskId": self.task, "lineId": self.from, "maxChars": self.max_chars, "format": format });
        let brief = session.call("get_resume_brief", arguments).await?;
        let styled =
            |line: &str| if line.starts_with('#') { paint(BOLD, line) } else { line.to_owned() };
        let text = render::lines(brief.as_str().unwrap_or_default())
            .lines()
            .map(styled)
            .collect::<Vec<_>>()
            .join("\n");
        shown(brief, text)
    }
}

/// What to tell of the command's work tree, if an apply was interrupted in it.
pub fn half_applied(session: &Session) -> Option<String> {
    Some(HalfApplied::at(&session.work_tree().ok()?)?.warning(Language::English))
}

/// The work that `arguments` choose, with its files here.
pub async fn prepare(session: &Session, arguments: Value) -> Result<Adoption> {
    if let Some(warning) = half_applied(session) {
        aside(format_args!("{} {warning}", paint(WARN, "warning:")));
    }
    if !session.home.has_node() {
        let _ = tokio::time::timeout(SYNC_PATIENCE, session.reply("sync_now", json!({}))).await;
    }
    session.catch_up().await;
    let prepared = match session.call_with_progress("prepare_resume", arguments).await {
        Err(error) if error.code == Code::NoSnapshot => {
            let hint = share::why_work_is_missing(session).await.map_or(error.hint, Into::into);
            return Err(OpError { hint, ..error });
        }
        prepared => prepared?,
    };
    serde_json::from_value(prepared).map_err(|error| {
        OpError::new(
            Code::InternalError,
            format!("the node's answer cannot be read: {error}"),
            "Upgrade this `malote`.",
        )
    })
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
    paths
        .iter()
        .take(MOST_LISTED)
        .map(|path| format!("  {}\n", line(&path.as_str().into())))
        .chain(more)
        .collect()
}

/// What is not on the disk as the work has it, though it has come.
fn caveats(applied: &Applied) -> String {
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

fn describe(adoption: &Adoption, applied: &Applied) -> String {
    let whose = format!(
        "the work of {}",
        render::who(&adoption.agent.as_str().into(), &adoption.device.as_str().into())
    );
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
pub async fn take_up(
    session: &Session,
    adoption: &Adoption,
    beside: Option<PathBuf>,
) -> Result<(PathBuf, Value, String)> {
    let mut record = json!({ "lineId": adoption.line_id, "taskId": adoption.task_id });
    let mut report = json!({ "lineId": adoption.line_id, "agent": adoption.agent, "device": adoption.device, "taskId": adoption.task_id });
    report["leftBehind"] = json!(adoption.left_behind);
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
                // What is here goes into this line's own history first; with snapshots off, the journal has it.
                let _ = session.reply("take_snapshot", json!({})).await;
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
            "snapshotId": id, "worktree": Workplace::of(&folder).worktree, "branch": applied.position.branch, "head": applied.position.commit,
            "files": applied.changed, "kept": applied.kept, "commits": manifest.commits, "commitsLeftOut": manifest.commits_left_out,
            "leftOut": applied.left_out, "fetched": applied.has_fetched,
            "spelledOtherwise": applied.elsewhere, "outsideSparseCheckout": applied.outside,
            "lfsPointers": applied.pointers, "submodulesBehind": applied.submodules,
        });
        report
            .as_object_mut()
            .into_iter()
            .for_each(|report| report.extend(details.as_object().cloned().unwrap_or_default()));
        record["snapshotId"] = json!(id);
    }
    if !adoption.here {
        note(&session.in_folder(&folder), record).await;
    }
    Ok((folder, report, text))
}

/// The work tree has changed by now, so a failure here is no failure of the command.
async fn note(session: &Session, record: Value) {
    if let Err(error) = session.call("record_resume", record).await {
        aside(format_args!(
            "{} it is done, but could not be recorded: {}",
            paint(WARN, "warning:"),
            render::lines(&error.message)
        ));
    }
}

async fn undo(session: &Session) -> Result {
    let root = session.work_tree()?;
    hold_off_signals();
    let undone = apply::undo(&root)?;
    if undone.was_laid {
        note(session, json!({ "lineId": undone.line_id, "undone": true })).await;
    }
    let text = format!(
        "Undone: {}, back on {}.\n{}",
        count(undone.changed.len() as u64, "file", "files"),
        place(&undone.position),
        listed(&undone.changed)
    );
    shown(
        json!({ "undone": true, "files": undone.changed, "branch": undone.position.branch, "head": undone.position.commit }),
        text,
    )
}
