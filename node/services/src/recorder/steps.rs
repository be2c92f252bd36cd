//! What a trail keeps of one event, by what the device has chosen to capture.

use std::path::Path;

use malote_agents::prompts;
use malote_api::work::{
    activity::{HookMoment, RecordActivity},
    settings::{Capture, Sharing},
    trail::{PlanItem, StepKind, TrailStep},
};
use malote_base::fit;
use malote_secrets::Detector;
use malote_store::Timestamp;
use malote_worktree::OmissionReason;

use super::commands;

const LONGEST_REQUEST: usize = 6000;
/// Of an approved plan, and of a compaction's summary.
const LONGEST_DOCUMENT: usize = 8000;
const LONGEST_REPLY: usize = 4000;
const LONGEST_QUESTION: usize = 1000;
const LONGEST_ITEM: usize = 500;
const LONGEST_PATH: usize = 4096;
const LONGEST_PLAN: usize = 50;

/// About `bytes` of a text. Its end is kept too, as that has the conclusion or the question.
fn start_and_end(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(bytes / 2)];
    format!("{start}…\n{}", fit::tail(text, bytes / 2))
}

/// From the work tree's root, or absolute if they are outside it.
pub(super) fn edited_paths(files: &[String], root: &Path, detector: &Detector) -> Vec<String> {
    let named = |file: &String| {
        let inside = Path::new(file).strip_prefix(root).ok().and_then(Path::to_str);
        let path = inside.unwrap_or(file).replace(std::path::MAIN_SEPARATOR, "/");
        fit::clip(&detector.mask(&path), LONGEST_PATH)
    };
    files.iter().map(named).collect()
}

fn words(activity: &RecordActivity, at: Timestamp, capture: Capture) -> Option<TrailStep> {
    let text = activity.text.as_deref()?;
    let (kind, is_wanted, most) = match activity.moment {
        HookMoment::Request if capture.requests => {
            let text = prompts::shrink(text, LONGEST_REQUEST);
            return Some(TrailStep::new(at, StepKind::Request, text));
        }
        HookMoment::Remark => (StepKind::Remark, capture.replies, LONGEST_REPLY),
        HookMoment::TurnEnd => (StepKind::Reply, capture.replies, LONGEST_REPLY),
        HookMoment::Tool => (StepKind::Plan, capture.plans, LONGEST_DOCUMENT),
        // It repeats the words of both.
        HookMoment::Compaction => {
            (StepKind::Summary, capture.requests && capture.replies, LONGEST_DOCUMENT)
        }
        _ => return None,
    };
    is_wanted.then(|| TrailStep::new(at, kind, start_and_end(text, most)))
}

fn asked(at: Timestamp, kind: StepKind, question: &str, text: String) -> TrailStep {
    let question = start_and_end(question, LONGEST_QUESTION);
    TrailStep { question, ..TrailStep::new(at, kind, text) }
}

/// All but its to-do list and its stop. Of a sub-agent, only what it did and found.
pub(super) fn steps_of(
    activity: &RecordActivity,
    at: Timestamp,
    edited: Vec<String>,
    capture: Capture,
) -> Vec<TrailStep> {
    let is_own = activity.subagent.is_none();
    let mut steps = Vec::from_iter(is_own.then(|| words(activity, at, capture)).flatten());
    let edited = edited.into_iter().filter(|_| capture.edits);
    steps.extend(edited.map(|path| TrailStep::new(at, StepKind::Edit, path)));
    let ran = activity.ran.iter().filter(|_| capture.commands);
    steps.extend(ran.map(|ran| commands::step_of(ran, at, capture)));
    for answered in activity.answers.iter().filter(|_| is_own && capture.requests) {
        let question = if capture.replies { answered.question.as_str() } else { "" };
        let answer = prompts::shrink(&answered.answer, LONGEST_REQUEST);
        steps.push(asked(at, StepKind::Answer, question, answer));
    }
    if let Some(delegation) = activity.delegation.as_ref().filter(|_| capture.replies) {
        let question = delegation.asked.as_deref().unwrap_or_default();
        let found = start_and_end(delegation.found.as_deref().unwrap_or_default(), LONGEST_REPLY);
        let id = delegation.id.as_ref().map(|id| fit::clip(id, LONGEST_ITEM));
        steps.push(TrailStep { id, ..asked(at, StepKind::Delegation, question, found) });
    }
    if activity.dropped > 0 {
        let gap = TrailStep::new(at, StepKind::Gap, String::new());
        steps.push(TrailStep { dropped: Some(activity.dropped), ..gap });
    }
    steps
}

pub(super) fn revised(mut plan: Vec<PlanItem>, changes: &[PlanItem]) -> Vec<PlanItem> {
    for change in changes {
        let clip = |text: &Option<String>| text.as_ref().map(|text| fit::clip(text, LONGEST_ITEM));
        let id = clip(&change.id);
        let text = clip(&change.text);
        let status = clip(&change.status);
        match plan.iter_mut().find(|item| id.is_some() && item.id == id) {
            Some(item) => {
                *item = PlanItem {
                    id,
                    text: text.or(item.text.take()),
                    status: status.or(item.status.take()),
                }
            }
            None => plan.push(PlanItem { id, text, status }),
        }
    }
    plan.retain(|item| item.text.is_some() && item.status.as_deref() != Some("deleted"));
    plan.split_off(plan.len().saturating_sub(LONGEST_PLAN))
}

pub(super) fn why_unsaved(
    step: &TrailStep,
    is_git: bool,
    capture: Capture,
) -> Option<OmissionReason> {
    match step.kind {
        StepKind::Edit if Path::new(&step.text).has_root() => Some(OmissionReason::Outside),
        StepKind::Edit | StepKind::Command if !is_git => Some(OmissionReason::NoGit),
        StepKind::Edit | StepKind::Command if capture.snapshots != Sharing::Synced => {
            Some(OmissionReason::NotSent)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::start_and_end;

    #[test]
    fn a_long_text_keeps_both_ends_and_marks_the_cut() {
        assert_eq!(start_and_end("short", 5), "short");
        let text = format!("First. {} Shall I go on?", "é".repeat(500));
        let kept = start_and_end(&text, 101);
        assert!(kept.starts_with("First.") && kept.ends_with("Shall I go on?"), "{kept}");
        assert!(kept.contains('…') && kept.len() < 110, "{kept}");
    }
}
