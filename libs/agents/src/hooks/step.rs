//! One thing that happened in a session, in the same form for every client.

use std::path::{Path, PathBuf};

use malote_base::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    head,
    shell::{Effects, FolderVisit},
    tail,
    text::both_ends,
};
use crate::{prompts, transcripts::real_path};

const MOST_PLAN_ITEMS: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HookMoment {
    Start,
    Request,
    #[default]
    Tool,
    // The agent said something, and its turn may go on.
    Remark,
    // Its text, if any, is the client's summary of the session so far.
    Compaction,
    // The client told how much of its usage limit is spent.
    Quota,
    TurnEnd,
    // The person stopped the turn.
    Abort,
    UsageLimit,
    // The person ended the session in order to start afresh.
    Clear,
    End,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QuestionAnswered {
    pub question: String,
    pub answer: String,
}

/// Work that was given to a sub-agent. One that runs in the background has found nothing at first,
/// and a later step with the same id says what it did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Delegation {
    pub id: Option<String>,
    pub asked: Option<String>,
    pub found: Option<String>,
}

/// Of the usage limit that is nearest to its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Quota {
    pub used_percent: Option<u8>,
    pub resets_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandRun {
    pub command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<u32>,
    /// Of a command that failed, or that has a check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// Of one that has a check: the folder that it began in. By default, the top of its work tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The top of the work tree that its client was in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PlanItem {
    /// Given by a client that changes its plan one item at a time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// In the client's own word, such as `in_progress`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
}

/// How a command ended. By default nothing is known.
#[derive(Default)]
pub struct CommandOutcome {
    failed: Option<bool>,
    exit_code: Option<u32>,
    output: Option<String>,
}

impl CommandOutcome {
    pub(crate) fn failed(exit_code: Option<u32>, output: &str) -> Self {
        Self { failed: Some(true), exit_code, output: Some(output.to_owned()) }
    }

    pub(crate) fn exited(exit_code: Option<u32>, output: &str) -> Self {
        Self { failed: exit_code.map(|code| code != 0), exit_code, output: Some(output.to_owned()) }
    }
}

/// By default, a call of a tool that did nothing to record.
#[derive(Debug, Default, PartialEq)]
pub struct Step {
    pub moment: HookMoment,
    /// The request, an approved plan, the agent's words, or a compaction's summary.
    pub text: Option<String>,
    /// Those that it edited, as absolute paths.
    pub files: Vec<String>,
    pub ran: Option<CommandRun>,
    /// The whole plan; or, if its items have ids, those that changed.
    pub plan: Option<Vec<PlanItem>>,
    pub visit: Option<FolderVisit>,
    /// The person's answers to what the agent asked through a tool.
    pub answers: Vec<QuestionAnswered>,
    pub delegation: Option<Delegation>,
    /// At a usage limit too, to say when that resets.
    pub quota: Option<Quota>,
}

impl Step {
    pub(crate) fn at(moment: HookMoment) -> Self {
        Self { moment, ..Self::default() }
    }

    pub(crate) fn saying(moment: HookMoment, text: Option<&str>) -> Self {
        Self { text: text.and_then(head), ..Self::at(moment) }
    }

    /// A prompt. It has no text if none of its words are the person's.
    pub(crate) fn request(prompt: &str) -> Self {
        let text = prompts::own_words(prompt).and_then(|words| both_ends(&words));
        Self { text, ..Self::at(HookMoment::Request) }
    }

    /// An edit of these files, whose names may be relative to `folder`.
    pub(crate) fn edit<'a>(folder: &Path, names: impl IntoIterator<Item = &'a str>) -> Self {
        let files = names.into_iter().map(|name| folder.join(name.trim()));
        Self { files: real_paths(files), ..Self::default() }
    }

    /// A shell command that began in `start`, while its client was in `folder`.
    pub(crate) fn command(line: &str, start: &Path, folder: &Path, end: CommandOutcome) -> Self {
        let CommandOutcome { failed, exit_code, output } = end;
        // Without a final slash, as they are compared as texts.
        let effects =
            Effects::of(line, start.components().as_path(), folder.components().as_path());
        let output = output.filter(|_| failed == Some(true) || effects.check_place.is_some());
        let output = output.as_deref().and_then(tail);
        // A line that stays at the top of its work tree, and does not name it, needs neither.
        let matters = |(root, start): &(String, String)| {
            let names_root = line.contains(root) || output.iter().any(|it| it.contains(root));
            root != start || names_root || ["..", "~", "$", ":"].iter().any(|it| line.contains(it))
        };
        let (root, folder) = effects.check_place.filter(matters).unzip();
        let run = |command| CommandRun { command, failed, exit_code, output, folder, root };
        Self {
            ran: head(line).map(run),
            files: real_paths(effects.files),
            visit: effects.visit,
            ..Self::default()
        }
    }

    pub(crate) fn planning(items: impl IntoIterator<Item = PlanItem>) -> Self {
        Self { plan: Some(items.into_iter().take(MOST_PLAN_ITEMS).collect()), ..Self::default() }
    }
}

/// With their links followed, as a write follows them, and as the node knows the work tree.
fn real_paths(files: impl IntoIterator<Item = PathBuf>) -> Vec<String> {
    files.into_iter().filter_map(|path| head(&real_path(&path).to_string_lossy())).collect()
}
