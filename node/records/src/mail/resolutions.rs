//! Answers to questions and reviews, which reading alone does not settle.

use malote_api::{
    Code, OpError, Result,
    conflicts::ConflictKind,
    hint,
    mail::{
        AcknowledgeMessage, MailMessage, MessageAnswer, MessageKind, Resolution,
        ResolveMessageAttention,
    },
};
use malote_base::{Language, say};
use malote_store::{Applied, Entry, Fact, Origin, Projection, Prose, RecordId, Table};
use serde::{Deserialize, Serialize};

use super::{
    mailbox::{MailEnvelope, Mailbox, Newest},
    messages::{self, MESSAGES},
    streaks::Streaks,
};
use crate::{
    Context, Writing, checkpoints,
    conflicts::{self, RivalVersion, Shown},
    context::ERASED,
    sorted_rows::SortedRows,
};

/// By message, agent and order. Of one agent's on two devices, the first stands.
pub(super) const RESOLUTIONS: Table<(Origin, Prose<MessageAnswer>)> = Table::new("resolutions");
const AWAITING: Mailbox = Mailbox {
    sent: SortedRows::new("awaiting.sent", "awaiting.sent.count"),
    open: SortedRows::new("awaiting.open", "awaiting.open.count"),
    closed: SortedRows::new("awaiting.closed", "awaiting.closed.count"),
    streaks: Streaks::new("awaiting.streaks", "awaiting.closers"),
};

/// The same by kind, where each is closed for its sender from the start.
const QUESTIONS: Mailbox = Mailbox {
    sent: SortedRows::new("questions.sent", "questions.sent.count"),
    open: SortedRows::new("questions.open", "questions.open.count"),
    closed: SortedRows::new("questions.closed", "questions.closed.count"),
    streaks: Streaks::new("questions.streaks", "questions.closers"),
};
const REVIEWS: Mailbox = Mailbox {
    sent: SortedRows::new("reviews.sent", "reviews.sent.count"),
    open: SortedRows::new("reviews.open", "reviews.open.count"),
    closed: SortedRows::new("reviews.closed", "reviews.closed.count"),
    streaks: Streaks::new("reviews.streaks", "reviews.closers"),
};

/// By kind and order: the questions and reviews that nobody has resolved.
const UNANSWERED: SortedRows<RecordId> = SortedRows::new("unanswered", "unanswered.count");

fn asked_of_others(kind: MessageKind) -> &'static Mailbox {
    if kind == MessageKind::Review { &REVIEWS } else { &QUESTIONS }
}

/// Files a question or a review.
pub(super) fn post(
    state: &mut Projection<'_>,
    kind: MessageKind,
    envelope: &MailEnvelope,
) -> malote_store::Result<()> {
    AWAITING.post(state, envelope)?;
    asked_of_others(kind).post(state, envelope)?;
    asked_of_others(kind).close(state, envelope, &envelope.origin)?;
    UNANSWERED.put(state, kind as u8, (envelope.origin.order, envelope.id), &envelope.id)
}

#[derive(Serialize, Deserialize)]
pub(super) struct MessageResolved {
    pub message: RecordId,
    pub answer: Prose<MessageAnswer>,
}

impl Fact for MessageResolved {
    const KIND: &'static str = "message.resolved";
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for MessageResolved { message, answer } in applied.entry.facts() {
        if let Some(row) =
            state.view().get(MESSAGES, message)?.filter(|row| row.kind.needs_resolving())
            && AWAITING.close(state, &row.envelope, origin)?
        {
            asked_of_others(row.kind).close(state, &row.envelope, origin)?;
            UNANSWERED.remove(state, row.kind as u8, (row.envelope.origin.order, message))?;
            state.put(
                RESOLUTIONS,
                (message, &origin.agent, origin.order),
                &(origin.clone(), answer),
            );
            let all = state.view().scan(RESOLUTIONS, (message, &origin.agent)).all()?;
            let rivals = all.iter().enumerate().filter(|_| all.len() > 1);
            let versions = rivals.map(|(rank, (by, answer))| RivalVersion {
                entry: by.order,
                value: Shown::Text(answer.cast()),
                stands: rank == 0,
            });
            conflicts::set(
                state,
                message,
                &origin.agent,
                ConflictKind::Resolution,
                None,
                versions.collect(),
            )?;
        }
    }
    Ok(())
}

pub(super) fn describe(language: Language, entry: &Entry) -> Option<String> {
    entry.facts::<MessageResolved>().next().map(|resolved| {
        say!(language, "resolved message {:.8}", "resolveu a mensagem {:.8}", resolved.message)
    })
}

pub(super) fn of_caller(context: &Context<'_>, message_id: RecordId) -> Result<Option<Resolution>> {
    let Some((origin, answer)) =
        context.view.scan(RESOLUTIONS, (message_id, context.agent)).first()?
    else {
        return Ok(None);
    };
    let answer = context.read_or(answer, || MessageAnswer {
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
pub fn unresolved(context: &Context<'_>, most: usize) -> Result<Newest<MailMessage>> {
    Newest { closed: Vec::new(), ..AWAITING.newest(context.view, context.agent, most)? }
        .show(|id| messages::show_id(context, id))
}

/// How many questions, or reviews, others have asked the caller to resolve, and the newest `most`.
pub fn asked_by_others(
    context: &Context<'_>,
    kind: MessageKind,
    most: usize,
) -> Result<(u64, Vec<MailMessage>)> {
    let asked = asked_of_others(kind).newest(context.view, context.agent, most)?;
    let newest = asked.open.into_iter().map(|id| messages::show_id(context, id));
    Ok((asked.open_total, newest.collect::<Result<_>>()?))
}

/// How many messages of a kind nobody has resolved, whoever they were sent to, and the newest
/// `most`.
pub fn unanswered(
    context: &Context<'_>,
    kind: MessageKind,
    most: usize,
) -> Result<(u64, Vec<MailMessage>)> {
    let ids = UNANSWERED.scan(context.view, kind as u8).backwards().take(most)?;
    let newest = ids.into_iter().map(|id| messages::show_id(context, id));
    Ok((UNANSWERED.count(context.view, kind as u8)?, newest.collect::<Result<_>>()?))
}

pub fn resolve_message_attention(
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
            Code::AttentionNotResolvable,
            message,
            hint!("Use {}.", AcknowledgeMessage),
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
    let answer = MessageAnswer {
        note: input.note,
        response_message_id: text(&reply),
        checkpoint_id: text(&checkpoint),
    };
    let message = row.envelope.id;
    if let Some(earlier) = of_caller(context, message)? {
        let differs = || {
            OpError::new(
                Code::ResolutionConflict,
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
                Code::ResolutionReferenceAuthorMismatch,
                message,
                "Refer to your own, or give a note.",
            ));
        }
    }
    let answer = writing.text(message, &answer);
    writing.fact(&MessageResolved { message, answer });
    Ok(message)
}

pub fn resolved(context: &Context<'_>, message: RecordId) -> Result<Resolution> {
    of_caller(context, message)?.ok_or_else(|| OpError::internal("a resolution has no row"))
}

/// Whether anyone has resolved it.
pub(super) fn is_resolved(context: &Context<'_>, message: RecordId) -> Result<bool> {
    Ok(context.view.scan(RESOLUTIONS, message).first()?.is_some())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{mail::messages::send_message, test_bench::TestBench};

    fn send(bench: &mut TestBench, [from, to, kind]: [&str; 3]) -> RecordId {
        let message = json!({ "to": to, "kind": kind, "body": format!("{from} to {to}") });
        bench.pass_seconds(1);
        bench.act_as(from).write(send_message, message).unwrap()
    }

    fn asked(bench: &mut TestBench, agent: &str, kind: MessageKind) -> (u64, Vec<String>) {
        let asked = bench.act_as(agent).within(|context| asked_by_others(context, kind, 2));
        let (total, newest) = asked.unwrap();
        (total, newest.into_iter().map(|message| message.body).collect())
    }

    #[test]
    fn what_others_have_asked_leaves_out_ones_own_and_what_one_has_resolved() {
        let bench = &mut TestBench::new();
        send(bench, ["gemini", "operator", "question"]);
        let to_all = send(bench, ["claude", "*", "question"]);
        let own = send(bench, ["operator", "*", "question"]);
        send(bench, ["operator", "operator", "question"]);
        send(bench, ["codex", "operator", "question"]);
        send(bench, ["codex", "claude", "question"]);
        send(bench, ["claude", "operator", "review"]);
        send(bench, ["claude", "operator", "note"]);
        let (total, newest) = asked(bench, "operator", MessageKind::Question);
        assert_eq!(total, 3);
        assert_eq!(newest, ["codex to operator", "claude to *"]);

        for message in [to_all, own] {
            let answer = json!({ "messageId": message, "note": "Yes" });
            bench.write(resolve_message_attention, answer).unwrap();
        }
        let (total, newest) = asked(bench, "operator", MessageKind::Question);
        assert_eq!(total, 2);
        assert_eq!(newest, ["codex to operator", "gemini to operator"]);
        assert_eq!(asked(bench, "operator", MessageKind::Review).1, ["claude to operator"]);
        assert_eq!(
            asked(bench, "codex", MessageKind::Question).1,
            ["operator to *", "claude to *"]
        );
    }
}
