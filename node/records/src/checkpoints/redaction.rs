//! Taking words out of a checkpoint. One entry erases its texts everywhere and brings the new one.
//!
//! Two redactions that did not see each other erase each other's text too, so that neither
//! brings back what the other took out.

use malote_api::{
    Code, OpError, Result,
    checkpoints::{
        CheckpointReport,
        redaction::{
            CountCheckpointExcerpt, LONGEST_EXCERPT, Occurrences, RedactCheckpoint,
            RedactCheckpointExcerpt, Redaction, RedactionTarget,
        },
    },
};
use malote_base::say;
use malote_store::{Applied, Erasure, Fact, Projection, Prose, RecordId, Table};
use serde::{Deserialize, Serialize};

use super::{find, report};
use crate::{Context, Writing, context::DeferredAction};

/// By checkpoint and order.
pub(super) const REDACTIONS: Table<Prose<CheckpointReport>> = Table::new("checkpoint.redactions");
const LONGEST_REQUEST: usize = 500;

#[derive(Serialize, Deserialize)]
pub(super) struct Redacted {
    pub checkpoint: RecordId,
    report: Prose<CheckpointReport>,
    /// What the owner asked for.
    pub request: Prose<String>,
}

impl Fact for Redacted {
    const KIND: &'static str = "owner.redacted";
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) {
    for Redacted { checkpoint, report, .. } in applied.entry.facts().filter(|_| !applied.late) {
        state.put(REDACTIONS, (checkpoint, applied.origin.order), &report);
    }
}

fn refusal(code: Code, message: &str) -> OpError {
    OpError::new(code, message, "Correct it and try again; nothing was changed.")
}

fn check_request(target: &RedactionTarget) -> Result<()> {
    match target.pedido_do_dono.chars().count() {
        0 => Err(refusal(
            Code::PedidoDoDonoObrigatorio,
            "pedidoDoDono, the owner's request, is required",
        )),
        1..=LONGEST_REQUEST => Ok(()),
        _ => Err(refusal(Code::PedidoDoDonoLongo, "pedidoDoDono is over 500 characters")),
    }
}

/// With no excerpt, every text goes.
fn redact(
    context: &Context<'_>,
    writing: &mut Writing,
    target: RedactionTarget,
    excerpt: Option<&str>,
) -> Result<Redaction> {
    let saved = find(context.view, &target.checkpoint_id)?.saved;
    let agent = context.agent;
    let date = format!("{:.10}", context.now.to_string());
    let marker = say!(
        context.language,
        "[redacted on {date} by {agent}, at the owner's request]",
        "[apagado em {date} por {agent}, a pedido do dono]"
    );
    let mut report = report(context, &saved)?;
    let mut count = 0;
    for text in report.texts(excerpt.is_none()).filter(|text| !text.is_empty()) {
        count += excerpt.map_or(1, |excerpt| text.matches(excerpt).count());
        *text = excerpt.map_or_else(|| marker.clone(), |excerpt| text.replace(excerpt, &marker));
    }
    if count == 0 {
        return Err(refusal(
            Code::TrechoNaoEncontrado,
            "the checkpoint does not hold that excerpt",
        ));
    }
    let request = excerpt.map_or_else(
        || target.pedido_do_dono.clone(),
        |excerpt| target.pedido_do_dono.replace(excerpt, "…"),
    );
    let redacted = Redacted {
        checkpoint: saved.id,
        report: writing.text(saved.id, &report),
        request: writing.text(saved.id, &request),
    };
    writing.fact(&redacted);
    writing.fact(&Erasure { records: vec![saved.id], ..Erasure::default() });
    context.afterwards(DeferredAction::ForgetCutResults);
    let modo = if excerpt.is_some() { "trecho" } else { "inteiro" }.to_owned();
    Ok(Redaction { checkpoint_id: saved.id, modo, ocorrencias: count, marca: marker })
}

pub fn redact_excerpt(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RedactCheckpointExcerpt,
) -> Result<Redaction> {
    check_request(&input.target)?;
    match input.trecho.chars().count() {
        0 => Err(refusal(Code::TrechoVazio, "trecho, the excerpt, is empty")),
        1..=LONGEST_EXCERPT => redact(context, writing, input.target, Some(&input.trecho)),
        _ => Err(refusal(Code::TrechoLongo, "trecho is over 8,000 characters")),
    }
}

pub fn count_excerpt(context: &Context<'_>, input: CountCheckpointExcerpt) -> Result<Occurrences> {
    let saved = find(context.view, &input.checkpoint_id)?.saved;
    let ocorrencias =
        report(context, &saved)?.texts(false).map(|text| text.matches(&input.trecho).count()).sum();
    Ok(Occurrences { checkpoint_id: saved.id, ocorrencias })
}

pub fn redact_whole(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RedactCheckpoint,
) -> Result<Redaction> {
    check_request(&input.target)?;
    if !input.confirmar {
        return Err(refusal(Code::ConfirmacaoObrigatoria, "confirmar must be true"));
    }
    redact(context, writing, input.target, None)
}
