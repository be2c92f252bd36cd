//! Taking words out of a checkpoint.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, input::Id};

pub const LONGEST_EXCERPT: usize = 8000;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RedactionTarget {
    pub checkpoint_id: Id,
    /// The owner's request, in up to 500 characters; also called ownerRequest. Required.
    #[serde(default)]
    #[schemars(length(min = 0), extend("x-alias" = "ownerRequest"))]
    pub pedido_do_dono: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Redaction {
    pub checkpoint_id: RecordId,
    /// `trecho` or `inteiro`.
    pub modo: String,
    pub ocorrencias: usize,
    /// What stands in their place.
    pub marca: String,
}

/// Replace an exact excerpt of a checkpoint by a dated marker, on every device and for good. Only
/// when the owner asks. Evidence commands are left as they are.
#[derive(Deserialize, JsonSchema)]
pub struct RedactCheckpointExcerpt {
    #[serde(flatten)]
    pub target: RedactionTarget,
    /// The words to take out, up to 8,000 characters; also called excerpt. They are not stored.
    #[schemars(
        length(min = 0),
        extend("x-alias" = "excerpt", "x-verbatim" = true, "x-exact" = true),
    )]
    pub trecho: String,
}

impl Op for RedactCheckpointExcerpt {
    const NAME: &str = "redact_checkpoint_excerpt";
    type Output = Redaction;
}

/// Count how often a checkpoint has an excerpt, before redacting it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CountCheckpointExcerpt {
    pub checkpoint_id: Id,
    /// Also called excerpt.
    #[schemars(length(max = LONGEST_EXCERPT), extend("x-alias" = "excerpt", "x-exact" = true))]
    pub trecho: String,
}

impl Op for CountCheckpointExcerpt {
    const NAME: &str = "count_checkpoint_excerpt";
    type Output = Occurrences;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Occurrences {
    pub checkpoint_id: RecordId,
    pub ocorrencias: usize,
}

/// Replace every text of a checkpoint by a dated marker, on every device and for good. Only when
/// the owner asks.
#[derive(Deserialize, JsonSchema)]
pub struct RedactCheckpoint {
    #[serde(flatten)]
    pub target: RedactionTarget,
    /// Must be true; also called confirm.
    #[serde(default)]
    #[schemars(extend("x-alias" = "confirm"))]
    pub confirmar: bool,
}

impl Op for RedactCheckpoint {
    const NAME: &str = "redact_checkpoint";
    type Output = Redaction;
}
