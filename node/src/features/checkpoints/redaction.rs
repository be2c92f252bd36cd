//! Taking words out of a checkpoint. One entry erases its texts everywhere and brings the new one.
//!
//! Two redactions that did not see each other erase each other's text too, so that neither
//! brings back what the other took out.

use malote_store::{Applied, Erasure, Fact, Projection, Prose, RecordId, Table};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Report, find, report};
use crate::{
    OpError,
    context::{Context, Writing},
    error::Result,
    input::Id,
    language::say,
};

/// By checkpoint and order.
pub(super) const REDACTIONS: Table<Prose<Report>> = Table::new("checkpoint.redactions");
const LONGEST_REQUEST: usize = 500;
const LONGEST_EXCERPT: usize = 8000;

#[derive(Serialize, Deserialize)]
pub(super) struct Redacted {
    pub checkpoint: RecordId,
    report: Prose<Report>,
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

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Target {
    checkpoint_id: Id,
    /// The owner's request, in up to 500 characters; also called ownerRequest. Required.
    #[serde(default)]
    #[schemars(length(min = 0), extend("x-alias" = "ownerRequest"))]
    pedido_do_dono: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Redaction {
    checkpoint_id: RecordId,
    /// `trecho` or `inteiro`.
    modo: String,
    ocorrencias: usize,
    /// What stands in their place.
    marca: String,
}

fn refusal(code: &str, message: &str) -> OpError {
    OpError::new(code, message, "Correct it and try again; nothing was changed.")
}

impl Report {
    fn texts(&mut self, with_commands: bool) -> impl Iterator<Item = &mut String> {
        let checks = self.evidence.iter_mut().flat_map(move |check| {
            [&mut check.details].into_iter().chain(with_commands.then_some(&mut check.command))
        });
        let extras = self.extras.iter_mut().flat_map(|extras| extras.lists()).flatten();
        [&mut self.summary, &mut self.next_step]
            .into_iter()
            .chain(&mut self.human_summary)
            .chain(&mut self.blockers)
            .chain(&mut self.decisions)
            .chain(checks)
            .chain(extras)
    }
}

impl Target {
    fn check(&self) -> Result<()> {
        match self.pedido_do_dono.chars().count() {
            0 => Err(refusal(
                "pedido_do_dono_obrigatorio",
                "pedidoDoDono, the owner's request, is required",
            )),
            1..=LONGEST_REQUEST => Ok(()),
            _ => Err(refusal("pedido_do_dono_longo", "pedidoDoDono is over 500 characters")),
        }
    }

    /// With no excerpt, every text goes.
    fn redact(
        self,
        context: &Context<'_>,
        writing: &mut Writing,
        excerpt: Option<&str>,
    ) -> Result<Redaction> {
        let saved = find(context.view, &self.checkpoint_id)?.saved;
        let (agent, date) = (context.agent, format!("{:.10}", context.now.to_string()));
        let marker = say!(
            context.language,
            "[redacted on {date} by {agent}, at the owner's request]",
            "[apagado em {date} por {agent}, a pedido do dono]"
        );
        let (mut report, mut count) = (report(context, &saved)?, 0);
        for text in report.texts(excerpt.is_none()).filter(|text| !text.is_empty()) {
            count += excerpt.map_or(1, |excerpt| text.matches(excerpt).count());
            *text =
                excerpt.map_or_else(|| marker.clone(), |excerpt| text.replace(excerpt, &marker));
        }
        if count == 0 {
            return Err(refusal(
                "trecho_nao_encontrado",
                "the checkpoint does not hold that excerpt",
            ));
        }
        let request = excerpt.map_or_else(
            || self.pedido_do_dono.clone(),
            |excerpt| self.pedido_do_dono.replace(excerpt, "…"),
        );
        let redacted = Redacted {
            checkpoint: saved.id,
            report: writing.text(saved.id, &report),
            request: writing.text(saved.id, &request),
        };
        writing.fact(&redacted);
        writing.fact(&Erasure { records: vec![saved.id], ..Erasure::default() });
        context.afterwards(|machine| {
            machine.cut_results = Default::default();
            Ok(())
        });
        let modo = if excerpt.is_some() { "trecho" } else { "inteiro" }.to_owned();
        Ok(Redaction { checkpoint_id: saved.id, modo, ocorrencias: count, marca: marker })
    }
}

/// Replace an exact excerpt of a checkpoint by a dated marker, on every device and for good. Only
/// when the owner asks. Evidence commands are left as they are.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RedactExcerpt {
    #[serde(flatten)]
    target: Target,
    /// The words to take out, up to 8,000 characters; also called excerpt. They are not stored.
    #[schemars(length(min = 0), extend("x-alias" = "excerpt", "x-verbatim" = true, "x-exact" = true))]
    trecho: String,
}

pub(super) fn redact_excerpt(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RedactExcerpt,
) -> Result<Redaction> {
    input.target.check()?;
    match input.trecho.chars().count() {
        0 => Err(refusal("trecho_vazio", "trecho, the excerpt, is empty")),
        1..=LONGEST_EXCERPT => input.target.redact(context, writing, Some(&input.trecho)),
        _ => Err(refusal("trecho_longo", "trecho is over 8,000 characters")),
    }
}

/// Count how often a checkpoint has an excerpt, before redacting it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CountExcerpt {
    checkpoint_id: Id,
    /// Also called excerpt.
    #[schemars(length(max = LONGEST_EXCERPT), extend("x-alias" = "excerpt", "x-exact" = true))]
    trecho: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Occurrences {
    checkpoint_id: RecordId,
    ocorrencias: usize,
}

pub(super) fn count_excerpt(context: &Context<'_>, input: CountExcerpt) -> Result<Occurrences> {
    let saved = find(context.view, &input.checkpoint_id)?.saved;
    let ocorrencias =
        report(context, &saved)?.texts(false).map(|text| text.matches(&input.trecho).count()).sum();
    Ok(Occurrences { checkpoint_id: saved.id, ocorrencias })
}

/// Replace every text of a checkpoint by a dated marker, on every device and for good. Only when
/// the owner asks.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RedactWhole {
    #[serde(flatten)]
    target: Target,
    /// Must be true; also called confirm.
    #[serde(default)]
    #[schemars(extend("x-alias" = "confirm"))]
    confirmar: bool,
}

pub(super) fn redact_whole(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RedactWhole,
) -> Result<Redaction> {
    input.target.check()?;
    if !input.confirmar {
        return Err(refusal("confirmacao_obrigatoria", "confirmar must be true"));
    }
    input.target.redact(context, writing, None)
}
