//! What an agent must hear at its next step. Which session has heard what is kept in memory, so
//! after a restart of the node a notice may come twice.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::Path,
    time::Duration,
};

use malote_store::{RecordId, SpaceId, Timestamp};

use super::{
    Activity, Moment, digest,
    facts::Label,
    lines,
    trail::{self, StepKind},
};
use crate::{
    brief::quoting::{block, inline, plain, warning},
    context::Context,
    core::{Machine, Scope},
    error::Result,
    features::mail,
    language::say,
};

const MOST_SESSIONS: usize = 200;
const MOST_EVENTS: usize = 32;
const MOST_TOLD_AT_ONCE: usize = 5;
const MOST_LINES: usize = 20;
const LONGEST_BODY: usize = 300;
/// One event that has no id of its own, and arrives twice, does so within this.
const ECHO: Duration = Duration::from_secs(1);
/// How long after an edit a file counts as being worked on.
const EDITING: Duration = Duration::from_secs(30 * 60);

#[derive(Default)]
pub(super) struct Sessions(BTreeMap<RecordId, Session>);

#[derive(Default)]
pub(super) struct Session {
    pub line: Option<(SpaceId, Label)>,
    pub edited: BTreeSet<String>,
    pub needs_brief: bool,
    pub is_cut_off: bool,
    told: BTreeSet<RecordId>,
    events: VecDeque<(RecordId, Timestamp)>,
    context_tokens: u64,
    heard: Timestamp,
}

impl Sessions {
    pub fn get(&mut self, id: RecordId, now: Timestamp) -> &mut Session {
        if self.0.len() >= MOST_SESSIONS && !self.0.contains_key(&id) {
            let oldest = self.0.iter().min_by_key(|(_, session)| session.heard).map(|(&id, _)| id);
            self.0.retain(|&id, _| Some(id) != oldest);
        }
        let session = self.0.entry(id).or_default();
        session.heard = now;
        session
    }
}

impl Session {
    /// Hooks that are set up both for the user and in the project report each event twice.
    pub fn is_first_report(&mut self, activity: &Activity) -> bool {
        if activity.event_id.is_none() && activity.moment != Moment::Request {
            return true;
        }
        let event = RecordId::derived(
            "event",
            &(
                &activity.event_id,
                activity.moment,
                &activity.text,
                &activity.files,
                &activity.ran,
                &activity.plan,
            ),
        );
        let is_echo = |&(earlier, at): &(RecordId, Timestamp)| {
            earlier == event && (activity.event_id.is_some() || self.heard.since(at) < ECHO)
        };
        let is_first = !self.events.iter().any(is_echo);
        self.events.truncate(MOST_EVENTS);
        self.events.push_front((event, self.heard));
        is_first
    }

    pub fn note_compaction(&mut self, activity: &Activity) {
        let tokens = activity.context_tokens.unwrap_or(self.context_tokens);
        let has_shrunk = tokens < std::mem::replace(&mut self.context_tokens, tokens) / 3 * 2;
        self.needs_brief |=
            has_shrunk || matches!(activity.moment, Moment::Start | Moment::Compaction);
    }
}

fn new_mail(context: &Context<'_>) -> Result<Vec<(RecordId, String)>> {
    let (language, me) = (context.language, (context.agent, context.device_name(context.device)?));
    let mut news = Vec::new();
    let mut add =
        |id: RecordId, kind: &str, (from, device): (&str, String), body: &str, call: &str| {
            if (from, &device) != (me.0, &me.1) {
                let (from, device, (body, rest)) =
                    (plain(from), plain(&device), block(body, LONGEST_BODY));
                let head = say!(
                    language,
                    "New {kind} {id:.8} from {from} on {device} ({call}):",
                    "Chegou {kind} {id:.8} de {from} em {device} ({call}):"
                );
                news.push((id, format!("{head}\n{body}{}", if rest > 0 { "…" } else { "" })));
            }
        };
    for message in mail::unread_messages(context, MOST_TOLD_AT_ONCE)? {
        add(
            message.id,
            message.kind.name(),
            (&message.from, message.device),
            &message.body,
            "get_inbox",
        );
    }
    for delivery in mail::unread_deliveries(context, MOST_TOLD_AT_ONCE)? {
        let next = delivery
            .checkpoint
            .filter(|_| delivery.message.is_empty())
            .map(|checkpoint| checkpoint.next_step);
        add(
            delivery.id,
            "handoff",
            (&delivery.from, delivery.device),
            &next.unwrap_or(delivery.message),
            "get_handoff_deliveries",
        );
    }
    Ok(news)
}

fn shared_files(
    context: &Context<'_>,
    root: &Path,
    edited: &BTreeSet<String>,
) -> Result<Vec<(RecordId, String)>> {
    let (own, mut news) = (Label::of(root).place().line(context.device), Vec::new());
    if edited.is_empty() {
        return Ok(news);
    }
    let mut others = Vec::new();
    for id in lines::recent_ids(context.view, MOST_LINES)?.into_iter().filter(|&id| id != own) {
        if digest::is_live(context, id)?
            && let Some(line) = lines::show(context, id)?.filter(|line| line.resumed_by.is_none())
        {
            others.push((
                id,
                line.agent,
                line.device,
                line.branch,
                digest::steps_within(context, id, EDITING)?,
            ));
        }
    }
    for batch in trail::waiting(context.view)?
        .into_iter()
        .filter(|batch| batch.project == context.view.space())
    {
        let id = batch.label.place().line(context.device);
        if id != own {
            others.push((
                id,
                batch.agent,
                context.device_name(context.device)?,
                batch.label.branch,
                batch.steps,
            ));
        }
    }
    for (id, agent, device, branch, steps) in others {
        for step in
            steps.iter().filter(|step| step.kind == StepKind::Edit && edited.contains(&step.text))
        {
            let (agent, device, path, branch) = (
                plain(&agent),
                plain(&device),
                inline(&step.text),
                inline(branch.as_deref().unwrap_or("HEAD")),
            );
            let notice = say!(
                context.language,
                "{agent} on {device} is also editing {path}, on branch {branch} (get_line {id:.8}). Agree who changes it, with send_message.",
                "{agent} em {device} também está editando {path}, no branch {branch} (get_line {id:.8}). Combinem quem altera, com send_message.",
            );
            news.push((RecordId::derived("shared file", &(id, &step.text)), notice));
        }
    }
    Ok(news)
}

/// What the session has not been told yet. If it is about to get the brief, that has its mail.
pub(super) fn untold(
    machine: &mut Machine,
    scope: &Scope,
    session: RecordId,
    root: &Path,
    gets_brief: bool,
) -> Result<Option<String>> {
    let edited = if gets_brief {
        BTreeSet::new()
    } else {
        machine.recorder.sessions.get(session, machine.now).edited.clone()
    };
    let (news, language) = machine.within(scope, |context| {
        Ok(([new_mail(context)?, shared_files(context, root, &edited)?].concat(), context.language))
    })?;
    let told = &mut machine.recorder.sessions.get(session, machine.now).told;
    let fresh = news.into_iter().filter(|(id, _)| told.insert(*id));
    let fresh: Vec<_> = fresh
        .take(if gets_brief { usize::MAX } else { MOST_TOLD_AT_ONCE })
        .map(|(_, text)| format!("- {text}"))
        .collect();
    Ok((!fresh.is_empty()).then(|| format!("Malote. {}\n{}", warning(language), fresh.join("\n"))))
}
