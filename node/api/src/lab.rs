//! How each change of agent or device went.

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    served::{Carried, Piece},
};

/// Measure each change of agent or device on a task or a line of work, newest first: how soon the
/// successor claimed, edited and passed a check, which checks broke, and how much of what the
/// predecessor left was in the successor's brief.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GetResumeLab {
    /// How many changes. Defaults to 20.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<usize>,
    /// How many of the newest entries to read. Defaults to 10000.
    #[schemars(range(min = 1, max = 100_000))]
    pub entries: Option<usize>,
}

impl Op for GetResumeLab {
    const NAME: &str = "get_resume_lab";
    type Output = Lab;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Lab {
    pub changes: Vec<MeasuredChange>,
    /// How many changes the entries have.
    pub total: usize,
    pub entries_read: usize,
    /// Whether there are older entries.
    pub truncated: bool,
    /// Of the changes that are listed.
    pub summary: LabSummary,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LabSummary {
    pub median_seconds_to: Pace,
    pub regressions: usize,
    /// How many briefs `held` adds up.
    pub briefs: usize,
    pub held: Pieces,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MeasuredChange {
    pub from: Hands,
    pub to: Hands,
    pub task_id: Option<RecordId>,
    /// Whether the predecessor's client reported a usage limit.
    pub cut_off: bool,
    pub left_at: Timestamp,
    /// The successor's first brief or act.
    pub arrived_at: Timestamp,
    pub seconds_to: Pace,
    pub regressions: Vec<Regression>,
    /// Null unless the successor was served one on this device.
    pub brief: Option<BriefCoverage>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Hands {
    pub agent: String,
    pub device: String,
}

/// From the arrival; null for what the successor did not do.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pace {
    pub claim: Option<u64>,
    pub edit: Option<u64>,
    pub passing_check: Option<u64>,
}

/// A check whose last run by the predecessor passed, and that then failed.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Regression {
    pub command: String,
    pub failed_at: Timestamp,
    /// If so, the successor's edits are not the cause.
    pub before_any_edit: bool,
    /// Whether the successor's last run of it passed.
    pub fixed: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BriefCoverage {
    pub served_at: Timestamp,
    pub characters: usize,
    pub held: Pieces,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pieces {
    /// Of the predecessor's last checkpoint, or else its plan.
    pub next_step: Coverage,
    pub decisions: Coverage,
    pub blockers: Coverage,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    pub total: usize,
    pub whole: usize,
    /// Begun, with the call that gives the rest.
    pub cut: usize,
}

impl Coverage {
    pub fn of(pieces: &[Piece], carried: &Carried) -> Self {
        let (whole, rest): (Vec<&Piece>, Vec<_>) =
            pieces.iter().partition(|it| carried.whole.contains(it));
        let cut = rest.into_iter().filter(|it| carried.cut.contains(it)).count();
        Self { total: pieces.len(), whole: whole.len(), cut }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            total: self.total + other.total,
            whole: self.whole + other.whole,
            cut: self.cut + other.cut,
        }
    }
}

impl Pieces {
    pub fn plus(self, other: Self) -> Self {
        Self {
            next_step: self.next_step.plus(other.next_step),
            decisions: self.decisions.plus(other.decisions),
            blockers: self.blockers.plus(other.blockers),
        }
    }
}

impl Pace {
    pub fn median(all: impl Iterator<Item = Self> + Clone) -> Self {
        let of = |part: fn(Self) -> Option<u64>| {
            let mut seconds: Vec<_> = all.clone().filter_map(part).collect();
            seconds.sort_unstable();
            let low = seconds.len().checked_sub(1)? / 2;
            let high = seconds.len() / 2;
            Some(seconds[low].midpoint(seconds[high]))
        };
        Self {
            claim: of(|it| it.claim),
            edit: of(|it| it.edit),
            passing_check: of(|it| it.passing_check),
        }
    }
}
