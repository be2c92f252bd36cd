//! Library documents that may no longer hold. Age plays no part.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    NodeType,
    Severity::{self, Critical, Warning},
};
use crate::{
    context::Context,
    error::Result,
    features::{
        governance::{self, Status},
        library::{
            self, Entry, Validity,
            relations::{self, Kind, Related, TargetType},
        },
        records,
    },
};

/// Find the library's documents that are outdated, or rest on a decision or a document that no
/// longer holds.
#[derive(Deserialize, JsonSchema)]
pub(super) struct DetectStaleContent {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    project_id: SpaceId,
    analyzed_at: Timestamp,
    total_content_items: u64,
    active_content_items: u64,
    stale_count: usize,
    critical_count: usize,
    warning_count: usize,
    items: Vec<Stale>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Stale {
    item_id: RecordId,
    item_title: String,
    current_revision_id: RecordId,
    status: &'static str,
    declared_validity: Validity,
    reason_code: &'static str,
    severity: Severity,
    explanation: &'static str,
    related_entity: Option<Entity>,
    suggested_action: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct Entity {
    r#type: NodeType,
    id: RecordId,
    title: String,
}

/// A code, its severity, what it means and what to do.
type Reason = (&'static str, Severity, &'static str, &'static str);

const OUTDATED: Reason = (
    "declared_outdated",
    Critical,
    "Its author marked it as outdated.",
    "Revise it, or archive it.",
);
const NEEDS_REVIEW: Reason = (
    "declared_needs_review",
    Warning,
    "Its author asked for a review.",
    "Review it, and revise it as current.",
);
const REVOKED: Reason = (
    "dependency_decision_revoked",
    Critical,
    "It rests on a decision that was revoked.",
    "Revise it without that decision.",
);
const SUPERSEDED: Reason = (
    "dependency_decision_superseded",
    Warning,
    "It rests on a decision that was superseded.",
    "Check it against the new decision.",
);
const CONTRADICTS: Reason = (
    "contradicts_accepted_decision",
    Critical,
    "It contradicts a decision in force.",
    "Correct it, or supersede the decision.",
);
const REFERS: Reason = (
    "referenced_content_archived_or_outdated",
    Warning,
    "It refers to a document that is archived or outdated.",
    "Check what it takes from there.",
);

fn through(context: &Context<'_>, link: &Related) -> Result<Option<(Reason, Entity)>> {
    let id = link.target_id;
    Ok(match link.target_type {
        TargetType::Decision if governance::Kind::Decision.get(context.view, id)?.is_some() => {
            let decision = governance::decision(context, id)?;
            let reason = match (link.kind, decision.status) {
                (Kind::Contradicts, Status::Accepted) => Some(CONTRADICTS),
                (Kind::Supports | Kind::Related, Status::Revoked) => Some(REVOKED),
                (Kind::Supports | Kind::Related, Status::Superseded) => Some(SUPERSEDED),
                _ => None,
            };
            reason.map(|reason| {
                (reason, Entity { r#type: NodeType::Decision, id, title: decision.title })
            })
        }
        TargetType::Content => library::entry(context, id)?
            .filter(|other| {
                other.item.is_archived()
                    || other.revision.content.declared_validity == Validity::Outdated
            })
            .map(|other| {
                (REFERS, Entity { r#type: NodeType::Content, id, title: other.item.title })
            }),
        _ => None,
    })
}

pub(super) fn detect_stale_content(context: &Context<'_>, _: DetectStaleContent) -> Result<Report> {
    let mut items = Vec::new();
    for Entry { item, revision } in library::entries(context, library::ACTIVE)? {
        let validity = revision.content.declared_validity;
        let mut findings = match validity {
            Validity::Current => Vec::new(),
            Validity::NeedsReview => vec![(NEEDS_REVIEW, None)],
            Validity::Outdated => vec![(OUTDATED, None)],
        };
        for relation in relations::from_item(context, item.id)?.iter().filter(|relation| {
            validity != Validity::Outdated && relation.link.source_revision_id == revision.id
        }) {
            findings.extend(
                through(context, &relation.link)?.map(|(reason, entity)| (reason, Some(entity))),
            );
        }
        items.extend(findings.into_iter().map(
            |((reason_code, severity, explanation, suggested_action), related_entity)| Stale {
                item_id: item.id,
                item_title: item.title.clone(),
                current_revision_id: revision.id,
                status: item.status,
                declared_validity: validity,
                reason_code,
                severity,
                explanation,
                related_entity,
                suggested_action,
            },
        ));
    }
    let critical_count = items.iter().filter(|stale| stale.severity == Critical).count();
    Ok(Report {
        project_id: context.view.space(),
        analyzed_at: context.now,
        total_content_items: records::Kind::Content.count(context.view, library::ALL)?,
        active_content_items: records::Kind::Content.count(context.view, library::ACTIVE)?,
        stale_count: items.len(),
        critical_count,
        warning_count: items.len() - critical_count,
        items,
    })
}
