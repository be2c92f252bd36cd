//! Which session the person most likely means.
//!
//! Invariant: never one that later work has gone on from, here or on another device.

use std::{cmp::Reverse, path::Path, time::Duration};

use malote_api::work::lines::{Line, LineStatus};
use malote_base::Timestamp;

use super::candidates::Candidate;
use crate::clients::plain_name;

/// A cut-off goes before a session that only ended, if that came no later than this after it. One
/// that only ended is taken up for no longer.
const RECENT: Duration = Duration::from_secs(7 * 24 * 3600);
/// Sessions that stopped within this of the likeliest may be meant too.
const RIVALS_WITHIN: Duration = Duration::from_secs(24 * 3600);

impl Candidate {
    /// One in mid-turn whose client is open may be at a limit that its client does not report.
    fn stopped_short(&self) -> bool {
        self.status.is_unfinished() || (self.status == LineStatus::Working && self.device.is_none())
    }

    fn outdates(&self, earlier: &Self) -> bool {
        let is_elsewhere = self.device.is_some();
        if self.stopped <= earlier.stopped || !(is_elsewhere || self.work_tree == earlier.work_tree)
        {
            return false;
        }
        // The later work is in git, and all that is left in the work tree is the cut-off's.
        let is_all_that_waits = earlier.status == LineStatus::CutOff
            && earlier.has_uncommitted_edits
            && !is_elsewhere
            && !self.has_uncommitted_edits
            && self.edited.is_disjoint(&earlier.edited)
            && self.stopped.since(earlier.stopped) < RIVALS_WITHIN;
        if is_all_that_waits {
            return false;
        }
        let began_after = self.began.is_none_or(|began| began > earlier.stopped);
        let is_recorded_cut_off = self.line.is_some() && self.status.is_unfinished();
        // What the node has not recorded would look like the latest work, once it had.
        (began_after && self.has_edits) || (is_recorded_cut_off && earlier.line.is_none())
    }
}

/// Says of each session on disk why it is stale, if it is. `lines` are the project's open ones,
/// `empty` the sessions in which nothing was done, and `here` is this device's name.
pub fn mark_stale(all: &mut [Candidate], lines: &[Line], empty: &[(&str, Timestamp)], here: &str) {
    for index in 0..all.len() {
        let it = &all[index];
        let later = all.iter().find(|later| later.outdates(it)).map(|later| match &later.device {
            Some(device) => format!("{} on {device} worked later", plain_name(&later.agent)),
            None => format!("{} worked here later", plain_name(&later.agent)),
        });
        let is_later_code = |line: &&Line| {
            line.status == LineStatus::Saved
                && line.device != here
                && line.updated_at > it.stopped
                && line.snapshot.as_ref().is_some_and(|it| it.files + it.commits > 0)
        };
        let saved =
            lines.iter().find(is_later_code).map(|it| format!("{} has later work", it.device));
        let others = all.iter().filter_map(|other| Some((other.agent.as_str(), other.began?)));
        let mut starts = others.chain(empty.iter().copied());
        let is_dropped = it.was_stopped && starts.any(|(by, at)| by == it.agent && at > it.stopped);
        let dropped = is_dropped.then(|| "you stopped it and started afresh".to_owned());
        let Some(transcript) = it.transcript.as_ref().filter(|_| it.why_not.is_none()) else {
            continue;
        };
        let is_old = Timestamp::now().since(transcript.modified) > RECENT;
        let old = (is_old && !it.stopped_short()).then(|| "it ended long ago".to_owned());
        all[index].why_not = later.or(saved).or(dropped).or(old);
    }
}

/// Puts the likeliest first, and those that are not taken unasked last.
pub fn rank(all: &mut [Candidate], work_tree: &Path) {
    let latest = all.iter().map(|it| it.stopped).max().unwrap_or_default();
    all.sort_by_key(|it| {
        let leads = it.stopped_short() && latest.since(it.stopped) < RECENT;
        let has_stopped = it.status != LineStatus::Working;
        let is_beside = it.device.is_none() && it.work_tree != work_tree && it.line.is_none();
        Reverse((it.why_not.is_none(), leads, has_stopped, !is_beside, it.stopped))
    });
}

/// Whether the person may mean this one as well as the likeliest.
pub fn is_rival(it: &Candidate, likeliest: &Candidate) -> bool {
    let is_open = match &it.line {
        Some(line) => it.why_not.is_none() && (line.is_abandoned() || it.transcript.is_some()),
        None => true,
    };
    let is_near = likeliest.stopped.since(it.stopped) < RIVALS_WITHIN;
    let ran_since = it.stopped > likeliest.began.unwrap_or(likeliest.stopped);
    is_open && is_near && (it.stopped_short() || ran_since || !likeliest.stopped_short())
}
