//! Which lines of work a brief tells in full: this work tree's, the one whose work it took up,
//! and the one that the reader has most likely come to take up.

use std::time::Duration;

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::Serialize;

use super::gather::Part;
use crate::{
    context::Context,
    error::Result,
    features::work::{self, Digest, Line, LineStatus},
    worktree::Manifest,
};

/// After this, work that ended well is only listed.
const RECENT: Duration = Duration::from_secs(7 * 24 * 3600);
/// How far back a chain of resumings is followed for the original request.
const MOST_SOURCES: usize = 4;

#[derive(Serialize, JsonSchema)]
pub(super) struct Featured {
    #[serde(flatten)]
    pub line: Line,
    pub trail: Digest,
    #[serde(skip)]
    pub manifest: Option<Manifest>,
}

fn feature(context: &Context<'_>, line: Line) -> Result<Featured> {
    let manifest = line
        .snapshot
        .as_ref()
        .map(|snapshot| work::manifest_of(context, snapshot.id))
        .transpose()?
        .flatten();
    Ok(Featured { trail: work::digest(context, line.id)?, manifest, line })
}

/// Gives a line the first request of each line that its work came through and that is not told.
fn inherit(context: &Context<'_>, featured: &mut Featured, told: &[RecordId]) -> Result<()> {
    let mut seen = vec![featured.line.id];
    while let Some(source) = work::source_of(context, seen[seen.len() - 1])?
        .filter(|source| !seen.contains(&source.id) && !told.contains(&source.id))
    {
        if seen.len() > MOST_SOURCES || featured.line.updated_at.since(source.updated_at) > RECENT {
            break;
        }
        seen.push(source.id);
        let first = work::digest(context, source.id)?.requests.into_iter().next();
        featured.trail.requests.splice(
            ..0,
            first
                .filter(|first| {
                    featured.trail.requests.iter().all(|known| known.text != first.text)
                })
                .into_iter()
                .collect::<Vec<_>>(),
        );
    }
    Ok(())
}

/// The lines to tell, and those to list. `task` is the one that was asked for or is held.
pub(super) fn lines(
    context: &Context<'_>,
    asked: Option<Line>,
    task: Option<RecordId>,
    most: usize,
) -> Result<(Vec<Featured>, Part<Line>)> {
    let (total, mut others) = work::recent_lines(context, most)?;
    let is_recent = |line: &Line| context.now.since(line.updated_at) < RECENT;
    let own = work::own_line(context)?.filter(|line| is_recent(line) || line.is_abandoned());
    let source = own
        .as_ref()
        .map(|own| work::source_of(context, own.id))
        .transpose()?
        .flatten()
        .filter(is_recent);

    let is_candidate = |line: &&Line| {
        !line.here
            && !line.late
            && line.resumed_by.is_none()
            && task.is_none_or(|task| line.task_id.is_none_or(|its| its == task))
    };
    let has_moved_on =
        |line: &&Line| is_recent(line) && own.as_ref().is_none_or(|own| own.order < line.order);
    let candidates = || others.iter().filter(is_candidate);
    let next = candidates()
        .find(|line| task.is_some() && line.task_id == task)
        .or(candidates().find(|line| line.is_abandoned() && (is_recent(line) || own.is_none())))
        .or(candidates().filter(has_moved_on).find(|line| line.status != LineStatus::Working))
        .or(candidates().find(has_moved_on))
        .cloned();

    let mut featured: Vec<Featured> = Vec::new();
    for line in
        asked.clone().into_iter().chain(own).chain(next.filter(|_| asked.is_none())).chain(source)
    {
        if featured.iter().all(|told| told.line.id != line.id) {
            featured.push(feature(context, line)?);
        }
    }
    featured.retain(|told| {
        told.line.status != LineStatus::Saved
            || !told.trail.requests.is_empty()
            || told.manifest.as_ref().is_some_and(|manifest| !manifest.is_empty())
    });
    let told: Vec<_> = featured.iter().map(|told| told.line.id).collect();
    featured.iter_mut().try_for_each(|featured| inherit(context, featured, &told))?;
    others.retain(|line| !told.contains(&line.id));
    Ok((featured, Part { total: total.saturating_sub(told.len() as u64), items: others }))
}
