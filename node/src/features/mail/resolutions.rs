//! Answers to questions and reviews, which reading alone does not settle.

use malote_store::{
    Applied, Entry, Fact, Origin, Projection, Prose, RecordId, SpaceId, Table, Timestamp,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Message, MessageKind, Newest,
    mailbox::Mailbox,
    messages::{self, MESSAGES},
    streaks::Streaks,
};
use crate::{
    OpError, Operation,
    context::{Context, ERASED, Writing},
    error::Result,
    features::{
        checkpoints,
        conflicts::{self, Kind, Shown, Version},
    },
    index::Index,
    input::Id,
    language::say,
};

/// By message, agent and order. Of one agent's on two devices, the first stands.
pub(super) const RESOLUTIONS: Table<(Origin, Prose<Answer>)> = Table::new("resolutions");
pub(super) const AWAITING: Mailbox = Mailbox {
    sent: Index::new("awaiting.sent", "awaiting.sent.count"),
    open: Index::new("awaiting.open", "awaiting.open.count"),
    closed: Index::new("awaiting.closed", "awaiting.closed.count"),
    streaks: Streaks::new("awaiting.streaks", "awaiting.closers"),
};

/// By kind and order: the questions and reviews that nobody has resolved.
pub(super) const UNANSWERED: Index<RecordId> = Index::new("unanswered", "unanswered.count");

pub(super) fn operations() -> Vec<Operation> {
    vec![Operation::write("resolve_message_attention", resolve_message_attention, resolved)]
}

#[derive(Serialize, Deserialize)]
pub(super) struct Resolved {
    pub message: RecordId,
    pub answer: Prose<Answer>,
}

impl Fact for Resolved {
    const KIND: &'static str = "message.resolved";
}

/// Its ids are text, so that a conflict can show it as it is.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Answer {
    note: String,
    response_message_id: Option<String>,
    checkpoint_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Resolution {
    project_id: SpaceId,
    message_id: RecordId,
    agent: String,
    #[serde(flatten)]
    answer: Answer,
    resolved_at: Timestamp,
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for Resolved { message, answer } in applied.entry.facts() {
        if let Some(row) =
            state.view().get(MESSAGES, message)?.filter(|row| row.kind.needs_resolving())
            && AWAITING.close(state, &row.envelope, origin)?
        {
            UNANSWERED.remove(state, row.kind as u8, (row.envelope.origin.order, message))?;
            state.put(
                RESOLUTIONS,
                (message, &origin.agent, origin.order),
                &(origin.clone(), answer),
            );
            let all = state.view().scan(RESOLUTIONS, (message, &origin.agent)).all()?;
            let rivals = all.iter().enumerate().filter(|_| all.len() > 1);
            let versions = rivals.map(|(rank, (by, answer))| Version {
                entry: by.order,
                value: Shown::Text(answer.cast()),
                stands: rank == 0,
            });
            conflicts::set(
                state,
                message,
                &origin.agent,
                Kind::Resolution,
                None,
                versions.collect(),
            )?;
        }
    }
    Ok(())
}

pub(super) fn describe(language: crate::Language, entry: &Entry) -> Option<String> {
    entry.facts::<Resolved>().next().map(|resolved| {
        say!(language, "resolved message {:.8}", "resolveu a mensagem {:.8}", resolved.message)
    })
}

pub(super) fn of_caller(context: &Context<'_>, message_id: RecordId) -> Result<Option<Resolution>> {
    let Some((origin, answer)) =
        context.view.scan(RESOLUTIONS, (message_id, context.agent)).first()?
    else {
        return Ok(None);
    };
    let answer = context.read_or(answer, || Answer {
        note: ERASED.into(),
        response_message_id: None,
        checkpoint_id: None,
    })?;
    Ok(Some(Resolution {
        project_id: context.view.space(),
        message_id,
        agent: origin.agent,
        answer,
        resolved_at: origin.time,
    }))
}

/// The questions and reviews that await the caller.
pub(crate) fn unresolved(context: &Context<'_>, most: usize) -> Result<Newest<Message>> {
    Newest { closed: Vec::new(), ..AWAITING.newest(context.view, context.agent, most)? }
        .show(|id| messages::show_id(context, id))
}

/// How many messages of a kind others have asked the caller to resolve, and the newest `most`.
pub(crate) fn asked_by_others(
    context: &Context<'_>,
    kind: MessageKind,
    most: usize,
) -> Result<(u64, Vec<Message>)> {
    let mut ids = Vec::new();
    for id in AWAITING.newest(context.view, context.agent, usize::MAX)?.open {
        let row = context.view.require(MESSAGES, id)?;
        if row.kind == kind && row.envelope.origin.agent != context.agent {
            ids.push(id);
        }
    }
    let newest = ids.iter().take(most).map(|&id| messages::show_id(context, id));
    Ok((ids.len() as u64, newest.collect::<Result<_>>()?))
}

/// How many messages of a kind nobody has resolved, whoever they were sent to, and the newest `most`.
pub(crate) fn unanswered(
    context: &Context<'_>,
    kind: MessageKind,
    most: usize,
) -> Result<(u64, Vec<Message>)> {
    let ids = UNANSWERED.scan(context.view, kind as u8).backwards().take(most)?;
    let newest = ids.into_iter().map(|id| messages::show_id(context, id));
    Ok((UNANSWERED.count(context.view, kind as u8)?, newest.collect::<Result<_>>()?))
}

/// Settle a question or a review that was sent to you, with a note, your reply or your
/// checkpoint. It then leaves your brief.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ResolveMessageAttention {
    message_id: Id,
    #[serde(default)]
    #[schemars(length(min = 0))]
    note: String,
    response_message_id: Option<Id>,
    checkpoint_id: Option<Id>,
}

fn resolve_message_attention(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ResolveMessageAttention,
) -> Result<RecordId> {
    let view = context.view;
    if input.note.is_empty() && input.response_message_id.is_none() && input.checkpoint_id.is_none()
    {
        return Err(OpError::invalid(
            "note",
            "is required unless responseMessageId or checkpointId is given",
        ));
    }
    let row = messages::find(view, &input.message_id, "messageId")?;
    row.envelope.check_recipient(context.agent)?;
    if !row.kind.needs_resolving() {
        let message = format!(
            "messageId names a {}, and only a question or a review is resolved",
            row.kind.name()
        );
        return Err(OpError::new(
            "attention_not_resolvable",
            message,
            "Use `acknowledge_message`.",
        ));
    }
    let reply = input
        .response_message_id
        .map(|id| messages::find(view, &id, "responseMessageId"))
        .transpose()?;
    let reply = reply.map(|reply| (reply.envelope.id, reply.envelope.origin.agent));
    let checkpoint = input
        .checkpoint_id
        .map(|id| checkpoints::find(view, &id))
        .transpose()?
        .map(|row| (row.saved.id, row.origin.agent));
    let text =
        |reference: &Option<(RecordId, String)>| reference.as_ref().map(|(id, _)| id.to_string());
    let answer = Answer {
        note: input.note,
        response_message_id: text(&reply),
        checkpoint_id: text(&checkpoint),
    };
    let message = row.envelope.id;
    if let Some(earlier) = of_caller(context, message)? {
        let differs = || {
            OpError::new(
                "resolution_conflict",
                "this agent already resolved that message in another way",
                "Send a new message instead.",
            )
        };
        return (earlier.answer == answer).then_some(message).ok_or_else(differs);
    }
    for (field, reference) in [("responseMessageId", reply), ("checkpointId", checkpoint)] {
        if let Some((_, author)) = reference.filter(|(_, author)| author != context.agent) {
            let message =
                format!("{field} names something by {author}, and the caller is {}", context.agent);
            return Err(OpError::new(
                "resolution_reference_author_mismatch",
                message,
                "Refer to your own, or give a note.",
            ));
        }
    }
    let answer = writing.text(message, &answer);
    writing.fact(&Resolved { message, answer });
    Ok(message)
}

fn resolved(context: &Context<'_>, message: RecordId) -> Result<Resolution> {
    of_caller(context, message)?.ok_or_else(|| OpError::internal("a resolution has no row"))
}

/// Whether anyone has resolved it.
pub(super) fn is_resolved(context: &Context<'_>, message: RecordId) -> Result<bool> {
    Ok(context.view.scan(RESOLUTIONS, message).first()?.is_some())
}
