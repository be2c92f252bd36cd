//! What an agent must hear at its next step, once.

mod limits;
mod mail;
mod shared_files;
mod solutions;

use std::{collections::BTreeSet, path::PathBuf};

use malote_agents::clients;
use malote_api::Result;
use malote_base::quoting::{name, warning};
use malote_store::RecordId;
pub(super) use shared_files::EDITING;

use super::session_record::SessionRecord;
use crate::{CallScope, Machine};

const MOST_TOLD_AT_ONCE: usize = 5;

/// What tells it from others, and its text.
type Notice = (RecordId, String);

/// A session, and its work tree.
pub(super) struct Listener {
    pub session: RecordId,
    pub root: PathBuf,
}

/// As people call its client.
fn agent_name(agent: &str) -> String {
    clients::addressed_as(agent).map_or_else(|| name(agent), |client| client.title().to_owned())
}

/// Those of the first few that are new to the session, as a list.
fn listed(record: &mut SessionRecord, notices: Vec<Notice>) -> Vec<String> {
    let fresh = notices.into_iter().filter(|&(id, _)| record.tell(id)).take(MOST_TOLD_AT_ONCE);
    fresh.map(|(_, text)| format!("- {text}")).collect()
}

/// What a session has not been told yet, given the `output` of its last command if that failed.
pub(super) fn untold(
    machine: &mut Machine,
    scope: &CallScope,
    listener: &Listener,
    output: &str,
) -> Result<Option<String>> {
    let now = machine.now;
    let edited = &mut machine.recorder.sessions.get(listener.session, now).edited;
    edited.retain(|_, at| now.since(*at) <= EDITING);
    let edited: BTreeSet<_> = edited.keys().cloned().collect();
    let mut record = SessionRecord::of(machine, scope.space, listener.session)?;
    let stored = record.clone();
    let warning_due = record.quota.take_warning(now);
    let (notices, language) = machine.within(scope, |context| {
        let mut notices = Vec::from_iter(limits::taken_up(context, listener, &mut record)?);
        notices.extend(warning_due.map(|quota| limits::nearly_spent(context, quota)));
        notices.extend(solutions::known(context, output)?);
        notices.extend(mail::unread(context)?);
        notices.extend(shared_files::of(context, listener, &edited)?);
        Ok((notices, context.language))
    })?;
    let fresh = listed(&mut record, notices);
    if record != stored {
        record.keep(machine, scope.space, listener.session)?;
    }
    Ok((!fresh.is_empty()).then(|| format!("Malote. {}\n{}", warning(language), fresh.join("\n"))))
}

/// What must come ahead of a session's brief, if anything. Its mail is in the brief.
pub(super) fn before_brief(
    machine: &mut Machine,
    scope: &CallScope,
    listener: &Listener,
) -> Result<String> {
    let mut record = SessionRecord::of(machine, scope.space, listener.session)?;
    let taken_up =
        machine.within(scope, |context| limits::taken_up(context, listener, &mut record))?;
    let mail = machine.within(scope, mail::unread)?;
    for (id, _) in mail {
        record.tell(id);
    }
    record.was_briefed = true;
    record.keep(machine, scope.space, listener.session)?;
    Ok(taken_up.map(|(_, text)| format!("Malote: {text}\n\n")).unwrap_or_default())
}
