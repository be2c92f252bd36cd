//! Decisions, checkpoints and changes, as Jatobá Brain's tools record them.

use std::path::Path;

use malote_store::{Draft, RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    reach::{Linking, Reach, files},
    records::{ChangedFile, Details, Kind, Links, Noted, Object},
    repositories,
    shapes::{self, Checkpoint, Decision, Narrowing, required},
};
use crate::{
    OpError, Workplace,
    context::{Context, Writing},
    error::Result,
    features::{
        checkpoints::{self, Sequel},
        governance::{self, Status},
        projects, tasks, work,
    },
    fit,
    input::{Id, MAX_NAME, MAX_TITLE},
    operation::Staging,
    secrets,
    worktree::{Exposure, Git},
};

const MOST_FILES: usize = 200;
const LONGEST_STAT: usize = 8000;

/// Record a decision. By default it is accepted at once, and so enters the briefs.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RecordDecision {
    title: String,
    decision: String,
    reason: Option<String>,
    consequences: Option<String>,
    /// Defaults to accepted. A word that Malote does not know is kept, and counts as proposed.
    #[schemars(length(max = MAX_NAME))]
    status: Option<String>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(flatten)]
    linking: Linking,
}

fn status_of(word: &str) -> Status {
    match word.to_lowercase().as_str() {
        "accepted" | "approved" | "active" | "aceita" | "aprovada" => Status::Accepted,
        "rejected" | "revoked" | "deprecated" | "superseded" | "rejeitada" | "revogada" => {
            Status::Revoked
        }
        _ => Status::Proposed,
    }
}

pub(super) fn record_decision(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RecordDecision,
) -> Result<RecordId> {
    let links = input.linking.links(context)?;
    let status = input.status.as_deref().map_or(Status::Accepted, status_of);
    let (title, body) = titled(input.title, Some(input.decision));
    let id = governance::decide(writing, title, body, input.reason, status);
    let details = Details {
        label: input.status,
        effect: input.consequences,
        files: files(context, input.files),
        ..Details::default()
    };
    let noted = Noted::new(context, writing, (Kind::Decision, id), links, &details);
    writing.fact(&noted);
    Ok(id)
}

/// Jatobá Brain allows longer titles than Malote, so one that is cut also opens the body.
pub(super) fn titled(title: String, body: Option<String>) -> (String, String) {
    let start = format!("{title:.MAX_TITLE$}");
    let whole = (start.len() < title.len()).then_some(title);
    (start, whole.into_iter().chain(body).collect::<Vec<_>>().join("\n\n"))
}

pub(super) fn decision(context: &Context<'_>, id: RecordId) -> Result<Decision> {
    required(shapes::decision(context, id))
}

/// Record a known stable state. It needs no lease.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RecordCheckpoint {
    title: String,
    summary: String,
    /// What the next agent should do first.
    next_step: Option<String>,
    commit_hash: Option<String>,
    branch: Option<String>,
    #[serde(default)]
    tests: Object,
    #[serde(default)]
    metadata: Object,
    #[serde(flatten)]
    linking: Linking,
}

pub(super) fn checkpoint(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RecordCheckpoint,
) -> Result<RecordId> {
    let links = input.linking.links(context)?;
    let task = links.task.map(|id| tasks::row(context.view, id)).transpose()?.flatten();
    let next_step = input.next_step.unwrap_or_default();
    let id = checkpoints::save(
        context,
        writing,
        task.as_ref(),
        Some(input.title),
        input.summary,
        next_step,
    )?;
    let named = input.metadata.get("files").and_then(|it| Vec::deserialize(it).ok());
    let details = Details {
        files: files(context, named.unwrap_or_default()),
        commit: input.commit_hash,
        branch: input.branch,
        tests: input.tests,
        metadata: input.metadata,
        ..Details::default()
    };
    let noted = Noted::new(context, writing, (Kind::Checkpoint, id), links, &details);
    writing.fact(&noted);
    Ok(id)
}

pub(super) fn saved(context: &Context<'_>, id: RecordId) -> Result<Checkpoint> {
    required(shapes::checkpoint(context, id))
}

/// The newest; or if its task is over and it leaves nothing to do, the newest of the open work.
pub(super) fn last_checkpoint(
    context: &Context<'_>,
    only: &Narrowing,
) -> Result<Option<Checkpoint>> {
    let newest = only.newest(context, Kind::Checkpoint, 1, shapes::checkpoint)?.pop();
    let is_spent = |it: &Checkpoint| it.next_step.is_empty() && it.sequel == Sequel::Over;
    if only.task.is_some() || !newest.as_ref().is_some_and(is_spent) {
        return Ok(newest);
    }
    let by_agent =
        |it: &checkpoints::Checkpoint| only.agent.as_ref().is_none_or(|name| *name == it.agent);
    let ongoing = checkpoints::newest_ongoing(context, by_agent)?;
    let ongoing = ongoing.map(|it| shapes::checkpoint(context, it.id)).transpose()?.flatten();
    let is_in_reach =
        |it: &Checkpoint| only.repository.is_none_or(|id| it.head.repository_id == Some(id));
    Ok(ongoing.filter(is_in_reach).or(newest))
}

/// Read a work tree's branch, commit and changed files. With a task, they are recorded as its change.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GitSnapshot {
    /// Defaults to the repository's folder, or to yours.
    #[schemars(length(max = 4096))]
    repository_path: Option<String>,
    task_id: Option<Id>,
    #[serde(flatten)]
    reach: Reach,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Seen {
    repository_path: String,
    branch: Option<String>,
    commit: Option<String>,
    dirty: bool,
    status: Vec<String>,
    diff_stat: String,
    changed_files: Vec<ChangedFile>,
    truncated: bool,
    captured_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Looked {
    links: Links,
    seen: Seen,
}

fn read(root: &Path, captured_at: Timestamp) -> Result<Seen> {
    let git = Git::reading(root);
    let listed =
        git.text(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"])?;
    let lines: Vec<_> = listed.split('\0').filter(|line| line.len() > 3).collect();
    let status: Vec<_> =
        lines.iter().take(MOST_FILES).map(|line| secrets::mask(line).into_owned()).collect();
    let commit = git.commit("HEAD");
    // The plumbing command, which never refreshes the index.
    let stat = commit.as_ref().map(|commit| {
        git.text(&["diff-index", "--stat", "--no-ext-diff", "--no-textconv", commit, "--"])
    });
    let stat = secrets::mask(&stat.transpose()?.unwrap_or_default()).into_owned();
    let file =
        |line: &String| ChangedFile { path: line[3..].into(), action: Some(line[..2].into()) };
    Ok(Seen {
        repository_path: root.display().to_string(),
        branch: git.branch(),
        commit,
        dirty: !lines.is_empty(),
        changed_files: status.iter().map(file).collect(),
        status,
        diff_stat: fit::head(&stat, LONGEST_STAT).to_owned(),
        truncated: lines.len() > MOST_FILES || stat.len() > LONGEST_STAT,
        captured_at,
    })
}

pub(super) fn look(
    context: &Context<'_>,
    _: RecordId,
    input: GitSnapshot,
) -> Result<Staging<Looked>> {
    if matches!(work::exposure(context)?, Exposure::Committed) {
        let message = "this project's uncommitted work stays on the node's machine";
        return Err(OpError::new("forbidden", message, "`malote capture` there chooses that."));
    }
    let links = input.reach.links(context)?.with_task(context, input.task_id.as_ref())?;
    let own = repositories::folder(context, links.repository);
    let folder = match &input.repository_path {
        None => own.clone()?,
        Some(path) => {
            let folder = repositories::absolute(context, path);
            let is_own = own.as_ref().is_ok_and(|own| folder.starts_with(own));
            if is_own { folder } else { repositories::readable(context, folder, "repositoryPath")? }
        }
    };
    let place = Workplace::of(&folder);
    let is_at = |folder: &Path| Workplace::of(folder).repository == place.repository;
    let is_anothers = match &own {
        Ok(own) => !is_at(own),
        Err(_) => repositories::all(context)?
            .into_iter()
            .any(|id| repositories::folder(context, Some(id)).is_ok_and(|it| is_at(&it))),
    };
    if links.task.is_some() && links.repository.is_some() && is_anothers {
        return Err(OpError::invalid(
            "repositoryPath",
            "is not the folder of the task's repository",
        ));
    }
    let root = place.worktree.filter(|_| folder.is_dir()).ok_or_else(projects::no_repository)?;
    let root = if own.is_ok_and(|own| own == root) {
        root
    } else {
        repositories::readable(context, root, "repositoryPath")?
    };
    let now = context.now;
    Ok(Box::new(move || Ok(Looked { links, seen: read(&root, now)? })))
}

pub(super) fn note_change(
    context: &Context<'_>,
    writing: &mut Writing,
    Looked { links, seen }: Looked,
) -> Result<Seen> {
    if links.task.is_some() {
        let details = Details {
            source: Some("git_snapshot".into()),
            files: seen.changed_files.clone(),
            commit: seen.commit.clone(),
            branch: seen.branch.clone(),
            ..Details::default()
        };
        // The commit is where the work began, and not what it produced.
        let noted = change(context, writing, links, &details);
        writing.fact(&Noted { commit: None, ..noted });
    }
    Ok(seen)
}

pub(super) fn change(
    context: &Context<'_>,
    draft: &mut Draft,
    links: Links,
    details: &Details,
) -> Noted {
    let id = draft.new_id();
    Noted::new(context, draft, (Kind::Change, id), links, details)
}
