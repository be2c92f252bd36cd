//! Library documents that may no longer hold. Age plays no part.

use malote_api::{
    Result,
    governance::GovernedStatus,
    graph::{
        DetectStaleContent, NodeType,
        Severity::{self, Critical, Warning},
        StaleCause, StaleItem, StaleReport,
    },
    library::{
        LibraryEntry, Validity,
        relations::{RelationKind, RelationLink, TargetType},
    },
};
use malote_records::{
    Context,
    governance::{self, GovernedKind},
    items::ItemType,
    library::{self, relations},
};

/// A code, its severity, what it means and what to do.
type StaleReason = (&'static str, Severity, &'static str, &'static str);

const OUTDATED: StaleReason = (
    "declared_outdated",
    Critical,
    "Its author marked it as outdated.",
    "Revise it, or archive it.",
);
const NEEDS_REVIEW: StaleReason = (
    "declared_needs_review",
    Warning,
    "Its author asked for a review.",
    "Review it, and revise it as current.",
);
const REVOKED: StaleReason = (
    "dependency_decision_revoked",
    Critical,
    "It rests on a decision that was revoked.",
    "Revise it without that decision.",
);
const SUPERSEDED: StaleReason = (
    "dependency_decision_superseded",
    Warning,
    "It rests on a decision that was superseded.",
    "Check it against the new decision.",
);
const CONTRADICTS: StaleReason = (
    "contradicts_accepted_decision",
    Critical,
    "It contradicts a decision in force.",
    "Correct it, or supersede the decision.",
);
const REFERS: StaleReason = (
    "referenced_content_archived_or_outdated",
    Warning,
    "It refers to a document that is archived or outdated.",
    "Check what it takes from there.",
);

fn through(
    context: &Context<'_>,
    link: &RelationLink,
) -> Result<Option<(StaleReason, StaleCause)>> {
    let id = link.target_id;
    Ok(match link.target_type {
        TargetType::Decision if GovernedKind::Decision.get(context.view, id)?.is_some() => {
            let decision = governance::decision(context, id)?;
            let reason = match (link.kind, decision.status) {
                (RelationKind::Contradicts, GovernedStatus::Accepted) => Some(CONTRADICTS),
                (RelationKind::Supports | RelationKind::Related, GovernedStatus::Revoked) => {
                    Some(REVOKED)
                }
                (RelationKind::Supports | RelationKind::Related, GovernedStatus::Superseded) => {
                    Some(SUPERSEDED)
                }
                _ => None,
            };
            reason.map(|reason| {
                (reason, StaleCause { r#type: NodeType::Decision, id, title: decision.title })
            })
        }
        TargetType::Content => library::entry(context, id)?
            .filter(|other| {
                other.item.is_archived()
                    || other.revision.content.declared_validity == Validity::Outdated
            })
            .map(|other| {
                (REFERS, StaleCause { r#type: NodeType::Content, id, title: other.item.title })
            }),
        _ => None,
    })
}

pub fn detect_stale_content(context: &Context<'_>, _: DetectStaleContent) -> Result<StaleReport> {
    let mut items = Vec::new();
    for LibraryEntry { item, revision } in library::entries(context, library::ACTIVE)? {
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
            |((reason_code, severity, explanation, suggested_action), related_entity)| StaleItem {
                item_id: item.id,
                item_title: item.title.clone(),
                current_revision_id: revision.id,
                status: item.status,
                declared_validity: validity,
                reason_code: reason_code.to_owned(),
                severity,
                explanation: explanation.to_owned(),
                related_entity,
                suggested_action: suggested_action.to_owned(),
            },
        ));
    }
    let critical_count = items.iter().filter(|stale| stale.severity == Critical).count();
    Ok(StaleReport {
        project_id: context.view.space(),
        analyzed_at: context.now,
        total_content_items: ItemType::Content.count(context.view, library::ALL)?,
        active_content_items: ItemType::Content.count(context.view, library::ACTIVE)?,
        stale_count: items.len(),
        critical_count,
        warning_count: items.len() - critical_count,
        items,
    })
}
