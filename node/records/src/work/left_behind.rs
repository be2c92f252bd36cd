//! What taking up a line does not bring: the files that its snapshot left out, those that no
//! snapshot has looked at, and those that its sessions wrote in other work trees.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use malote_api::{
    Result,
    work::{left_behind::LeftBehind, lines::Line, trail::StepKind},
};
use malote_store::{RecordId, Timestamp};
use malote_worktree::{Manifest, OmissionReason};

use super::{
    both,
    facts::{LINES_IN, LineLabel},
    lines,
    sessions::{self, LineSession},
    snapshots::manifest_of,
    thread::Thread,
};
use crate::{Context, projects};

/// How many of a session's batches are read for the edits since its last snapshot: at first, and if
/// that is not enough. Beyond those, the whole work tree is named.
const BATCHES_READ: [usize; 2] = [8, 5000];

/// A line with its newest snapshot.
struct Holder {
    line: Line,
    manifest: Manifest,
}

impl Holder {
    fn of(context: &Context<'_>, line: Line) -> Result<Self> {
        let manifest = line.snapshot.as_ref().map(|it| manifest_of(context, it.id)).transpose()?;
        Ok(Self { line, manifest: manifest.flatten().unwrap_or_default() })
    }

    fn item(&self, path: &str, reason: OmissionReason, written: bool) -> LeftBehind {
        LeftBehind { path: path.to_owned(), reason, written, line_id: self.line.id }
    }

    fn whole(&self, reason: OmissionReason) -> LeftBehind {
        self.item(&format!("{}/", self.line.worktree), reason, false)
    }

    /// What a session did after the snapshot, the last first.
    fn unsaved(&self, context: &Context<'_>, session: &LineSession<'_>) -> Result<Vec<LeftBehind>> {
        let saved = self.line.snapshot.as_ref().map_or(Timestamp(0), |it| it.created_at);
        let mut batches = Vec::new();
        let mut is_cut = false;
        for most in BATCHES_READ {
            batches = session.batches(context.view, most)?;
            batches.retain(|(_, origin, _)| origin.time >= saved);
            is_cut = batches.len() >= most;
            if !is_cut {
                break;
            }
        }
        let mut found = Vec::new();
        let mut of_all = None;
        for (view, _, traced) in batches {
            let steps = view.read(traced.steps)?.unwrap_or_default();
            for step in steps.iter().rev().filter(|step| step.at > saved) {
                of_all =
                    of_all.or(step.unsaved.filter(|&reason| reason != OmissionReason::Outside));
                if step.kind == StepKind::Edit {
                    found.push(self.item(
                        &step.text,
                        step.unsaved.unwrap_or(OmissionReason::Later),
                        true,
                    ));
                }
            }
        }
        found.extend(
            of_all.or(is_cut.then_some(OmissionReason::Later)).map(|reason| self.whole(reason)),
        );
        Ok(found)
    }

    fn lacks(
        &self,
        context: &Context<'_>,
        sessions: &[&LineSession<'_>],
    ) -> Result<Vec<LeftBehind>> {
        let mut found = Vec::new();
        for left in &self.manifest.left_out {
            let written = self.manifest.written.contains_key(&left.path);
            // Most of what git ignores is nobody's work.
            if written || left.reason != OmissionReason::Ignored {
                found.push(self.item(&left.path, left.reason, written));
            }
        }
        for session in sessions {
            found.extend(self.unsaved(context, session)?);
        }
        Ok(found)
    }

    /// All that a session wrote in this work tree, for one who takes up its work in another.
    fn holds(&self, context: &Context<'_>, session: &LineSession<'_>) -> Result<Vec<LeftBehind>> {
        let mut found = self.lacks(context, &[session])?;
        found.retain(|item| item.written);
        if !self.manifest.is_empty() {
            let written = self.manifest.written.keys();
            found.extend(written.map(|path| self.item(path, OmissionReason::OtherWorkTree, true)));
        }
        for item in &mut found {
            item.path = Path::new(&self.line.worktree).join(&item.path).display().to_string();
        }
        if !self.manifest.is_empty() && self.manifest.written.is_empty() {
            found.push(self.whole(OmissionReason::OtherWorkTree));
        }
        Ok(found)
    }
}

/// What a session wrote in other work trees than that of `line`.
fn elsewhere(
    context: &Context<'_>,
    line: &Line,
    session: RecordId,
    told: &mut BTreeSet<RecordId>,
) -> Result<Vec<LeftBehind>> {
    let is_open = |other: &Line| {
        other.device == line.device
            && other.worktree != line.worktree
            && !other.here
            && other.resumed_by.is_none()
            && other.retired.is_none()
    };
    let mut found = Vec::new();
    for view in both(context.view) {
        for (id, part) in view.scan(LINES_IN, session).all()? {
            if !told.contains(&id)
                && let Some(other) = lines::show(context, id)?.filter(is_open)
                && let Some(session) = sessions::get(context.view, id, part)?
                && session.has_worked
            {
                told.insert(id);
                found.extend(Holder::of(context, other)?.holds(context, &session)?);
            }
        }
    }
    Ok(found)
}

/// The files that agents wrote come first. Lines in `told` are passed over, and the others join
/// them.
pub fn left_by_thread(
    context: &Context<'_>,
    line: &Line,
    thread: &Thread<'_>,
    told: &mut BTreeSet<RecordId>,
) -> Result<Vec<LeftBehind>> {
    let mut all = Vec::new();
    let mut rewritten = BTreeSet::new();
    for id in [line.id].into_iter().chain(thread.sessions.iter().map(|session| session.line)) {
        let shown = match told.insert(id) {
            true if id == line.id => Some(line.clone()),
            true => lines::show(context, id)?,
            false => None,
        };
        let Some(shown) = shown else { continue };
        let holder = Holder::of(context, shown)?;
        let sessions: Vec<_> = thread.sessions.iter().filter(|it| it.line == id).collect();
        let mut found = holder.lacks(context, &sessions)?;
        found.retain(|item| match holder.line.here {
            // The caller has the files, and needs only to know that no other machine will.
            true => item.reason == OmissionReason::NoGit && !item.written,
            false => (item.written || id == line.id) && !rewritten.contains(&item.path),
        });
        all.extend(found);
        for session in sessions {
            all.extend(elsewhere(context, &holder.line, session.root(), told)?);
        }
        rewritten.extend(holder.manifest.written.into_keys());
    }
    let mut named = BTreeSet::new();
    all.retain(|item| named.insert(item.path.clone()));
    all.sort_by_key(|item| !item.written);
    Ok(all)
}

pub fn left_by_line(context: &Context<'_>, line: &Line) -> Result<Vec<LeftBehind>> {
    left_by_thread(context, line, &Thread::of_line(context.view, line)?, &mut BTreeSet::new())
}

/// The work tree of a line, if its session went there from the caller's, and it is still on
/// that branch.
pub fn moved_to(context: &Context<'_>, line: &Line) -> Result<Option<PathBuf>> {
    let (Some(checkout), root) = (projects::checkout(context)?, Path::new(&line.worktree)) else {
        return Ok(None);
    };
    let label = LineLabel { worktree: line.worktree.clone(), branch: line.branch.clone() };
    if checkout.root == root || label.place().line(context.device) != line.id {
        return Ok(None);
    }
    let Some(session) = line.session.as_ref().and_then(|session| session.part) else {
        return Ok(None);
    };
    let own = LineLabel::of(&checkout.root).place().line(context.device);
    let came_from_here = sessions::get(context.view, own, session)?.is_some();
    let is_there = root.join(".git").exists() && LineLabel::of(root) == label;
    Ok((came_from_here && is_there).then(|| root.to_owned()))
}
