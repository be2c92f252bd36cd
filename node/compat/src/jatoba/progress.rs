//! Checkpoints and changes, as Jatobá Brain's tools record them.

use std::path::Path;

use malote_api::{
    Code, Op, OpError, Result,
    input::Id,
    memory::{
        JsonObject,
        reach::{MemoryLinks, MemoryReach},
        shapes::MemoryCheckpoint,
    },
};
use malote_base::fit;
use malote_records::{
    Context, Writing, checkpoints,
    context::Staging,
    memory::{
        self, Details, MemoryKind,
        reach::{self, files},
        records::{Links, Noted, NotedFile},
        repositories,
        shapes::required,
    },
    projects, tasks, work,
};
use malote_secrets::mask;
use malote_store::{Draft, RecordId, Timestamp};
use malote_worktree::{Exposure, Git, Workplace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shapes;

const MOST_FILES: usize = 200;
const LONGEST_STAT: usize = 8000;

/// Record a known stable state. It needs no lease.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordCheckpoint {
    title: String,
    summary: String,
    /// What the next agent should do first.
    next_step: Option<String>,
    commit_hash: Option<String>,
    branch: Option<String>,
    #[serde(default)]
    tests: JsonObject,
    #[serde(default)]
    metadata: JsonObject,
    #[serde(flatten)]
    linking: MemoryLinks,
}

impl Op for RecordCheckpoint {
    const NAME: &str = "checkpoint";
    type Output = MemoryCheckpoint;
}

pub fn checkpoint(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RecordCheckpoint,
) -> Result<RecordId> {
    let links = reach::links_of(&input.linking, context)?;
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
    let noted = Noted::new(context, writing, (MemoryKind::Checkpoint, id), links, &details);
    writing.fact(&noted);
    Ok(id)
}

pub fn saved(context: &Context<'_>, id: RecordId) -> Result<MemoryCheckpoint> {
    required(shapes::checkpoint(context, id))
}

/// Read a work tree's branch, commit and changed files. With a task, they are recorded as its
/// change.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitSnapshot {
    /// Defaults to the repository's folder, or to yours.
    #[schemars(length(max = 4096))]
    repository_path: Option<String>,
    task_id: Option<Id>,
    #[serde(flatten)]
    reach: MemoryReach,
}

impl Op for GitSnapshot {
    const NAME: &str = "git_snapshot";
    type Output = GitState;
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GitState {
    repository_path: String,
    branch: Option<String>,
    commit: Option<String>,
    dirty: bool,
    status: Vec<String>,
    diff_stat: String,
    changed_files: Vec<NotedFile>,
    truncated: bool,
    captured_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub struct Looked {
    links: Links,
    seen: GitState,
}

fn read(root: &Path, captured_at: Timestamp) -> Result<GitState> {
    let git = Git::reading(root);
    let listed =
        git.text(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"])?;
    let lines: Vec<_> = listed.split('\0').filter(|line| line.len() > 3).collect();
    let status: Vec<_> =
        lines.iter().take(MOST_FILES).map(|line| mask(line).into_owned()).collect();
    let commit = git.commit("HEAD");
    // The plumbing command, which never refreshes the index.
    let stat = commit.as_ref().map(|commit| {
        git.text(&["diff-index", "--stat", "--no-ext-diff", "--no-textconv", commit, "--"])
    });
    let stat = mask(&stat.transpose()?.unwrap_or_default()).into_owned();
    let file = |line: &String| NotedFile { path: line[3..].into(), action: Some(line[..2].into()) };
    Ok(GitState {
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

pub fn look(context: &Context<'_>, _: RecordId, input: GitSnapshot) -> Result<Staging<Looked>> {
    if matches!(work::exposure(context)?, Exposure::Committed) {
        let message = "this project's uncommitted work stays on the node's machine";
        return Err(OpError::new(Code::Forbidden, message, "`malote capture` there chooses that."));
    }
    let links =
        reach::links_within(&input.reach, context)?.with_task(context, input.task_id.as_ref())?;
    let own = memory::repository_folder(context, links.repository);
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
            .any(|id| memory::repository_folder(context, Some(id)).is_ok_and(|it| is_at(&it))),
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

pub fn note_change(
    context: &Context<'_>,
    writing: &mut Writing,
    Looked { links, seen }: Looked,
) -> Result<GitState> {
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
    Noted::new(context, draft, (MemoryKind::Change, id), links, details)
}
