//! Other live sessions that are editing the listener's files.

use std::{collections::BTreeSet, time::Duration};

use malote_api::{
    Op, Result,
    mail::SendMessage,
    work::{lines::GetLine, trail::StepKind},
};
use malote_base::{
    quoting::{inline, name},
    say,
};
use malote_records::{
    Context,
    work::{
        self,
        digest::LIVE,
        facts::{LineLabel, SessionStage},
        listing, sessions, trail,
    },
};
use malote_store::RecordId;

use super::{Listener, Notice, agent_name};

/// How long after an edit a file counts as being worked on.
pub(crate) const EDITING: Duration = Duration::from_secs(30 * 60);
/// Lines are in the order of their authors' clocks, so a live one may come after one this much
/// older.
const MOST_CLOCK_SKEW: Duration = Duration::from_secs(24 * 3600);

/// A session, and the files that it shares with the listener.
struct Editor {
    session: RecordId,
    line: RecordId,
    agent: String,
    device: String,
    branch: Option<String>,
    files: Vec<String>,
}

fn is_live(stage: SessionStage) -> bool {
    matches!(stage, SessionStage::Working | SessionStage::Waiting)
}

fn in_the_log(
    context: &Context<'_>,
    me: RecordId,
    edited: &BTreeSet<String>,
) -> Result<Vec<Editor>> {
    let mut editors = Vec::new();
    for row in listing::open_ids(context)? {
        let (view, last, line) = row?;
        let age = context.now.since(view.born(last)?);
        if age > MOST_CLOCK_SKEW {
            break;
        }
        if age >= LIVE {
            continue;
        }
        for session in sessions::newest_first(context.view, line, None)? {
            let session = session?;
            if session.silence(context.now)? >= LIVE {
                break;
            }
            let is_me = (session.root(), session.last.1.device) == (me, context.device);
            if is_me || session.edited.is_none() || !is_live(session.stage()) {
                continue;
            }
            let theirs = session.files_edited_within(context.view, EDITING, context.now)?;
            let files: Vec<_> = theirs.intersection(edited).cloned().collect();
            if !files.is_empty()
                && let Some(shown) = work::lines::show_as(context, line, Some(session.id()))?
                && shown.resumed_by.is_none()
            {
                editors.push(Editor {
                    session: session.root(),
                    line,
                    agent: shown.agent,
                    device: shown.device,
                    branch: shown.branch,
                    files,
                });
            }
        }
    }
    Ok(editors)
}

fn waiting(context: &Context<'_>, me: RecordId, edited: &BTreeSet<String>) -> Result<Vec<Editor>> {
    let mut editors = Vec::new();
    for batch in trail::waiting(context.view)? {
        let session = batch.part_of.unwrap_or(batch.session);
        let is_past = batch.stopped_at.is_some_and(|at| context.now.since(at) >= LIVE);
        if batch.project != context.view.space()
            || session == me
            || is_past
            || !is_live(batch.stage)
        {
            continue;
        }
        let shared = batch.steps.into_iter().filter(|step| {
            step.kind == StepKind::Edit
                && context.now.since(step.at) <= EDITING
                && edited.contains(&step.text)
        });
        editors.push(Editor {
            session,
            line: batch.label.place().line(context.device),
            agent: batch.agent,
            device: context.device_name(context.device)?,
            branch: batch.label.branch,
            files: shared.map(|step| step.text).collect(),
        });
    }
    Ok(editors)
}

pub(super) fn of(
    context: &Context<'_>,
    listener: &Listener,
    edited: &BTreeSet<String>,
) -> Result<Vec<Notice>> {
    let mut notices = Vec::new();
    if edited.is_empty() {
        return Ok(notices);
    }
    let language = context.language;
    let mut editors = in_the_log(context, listener.session, edited)?;
    editors.extend(waiting(context, listener.session, edited)?);
    for Editor { session, line, agent, device, branch, files } in editors {
        let own = LineLabel { worktree: listener.root.display().to_string(), branch };
        let place = match own.place().line(context.device) == line {
            true => say!(
                language,
                "in another session in this work tree",
                "em outra sessão nesta worktree"
            ),
            false => {
                let branch = inline(own.branch.as_deref().unwrap_or("HEAD"));
                let call = GetLine::NAME;
                say!(
                    language,
                    "on branch {branch} ({call} {line:.8})",
                    "no branch {branch} ({call} {line:.8})"
                )
            }
        };
        let agent = agent_name(&agent);
        let device = name(&device);
        for file in files {
            let path = inline(&file);
            let text = say!(
                language,
                "{agent} on {device} is also editing {path}, {place}. Agree who changes it, with \
                 {}.",
                "{agent} em {device} também está editando {path}, {place}. Combinem quem altera, \
                 com {}.",
                SendMessage::NAME,
            );
            notices.push((RecordId::derived("shared file", &(session, file)), text));
        }
    }
    Ok(notices)
}
