//! Decisions that cannot all hold: contradicted, superseded and still accepted, or much alike.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::Severity;
use crate::{
    context::{Context, ERASED},
    error::Result,
    features::{
        fields,
        governance::{Decision, Status},
        library::relations,
    },
};

const MOST_LISTED: usize = 1000;
const STOP_WORDS: [&str; 25] = [
    "dos", "das", "nos", "nas", "por", "pelo", "pela", "pelos", "pelas", "para", "com", "sem",
    "uma", "uns", "umas", "que", "como", "aos", "mais", "muito", "sobre", "the", "and", "for",
    "with",
];

/// Find decisions that conflict: one that a document contradicts, one that is superseded and still
/// accepted, and accepted ones that cover the same ground.
#[derive(Deserialize, JsonSchema)]
pub(super) struct DetectDecisionConflicts {}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Findings {
    conflict_count: usize,
    critical_count: usize,
    warning_count: usize,
    /// The first 1,000.
    conflicts: Vec<Conflict>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    project_id: SpaceId,
    analyzed_at: Timestamp,
    total_decisions: usize,
    accepted_decisions: usize,
    #[serde(flatten)]
    findings: Findings,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Conflict {
    id: RecordId,
    r#type: &'static str,
    severity: Severity,
    decision_ids: Vec<RecordId>,
    summary: String,
    explanation: String,
    recommendation: &'static str,
}

impl Findings {
    fn add(
        &mut self,
        (r#type, severity): (&'static str, Severity),
        decisions: &[&Decision],
        recommendation: &'static str,
        explain: impl FnOnce() -> String,
    ) {
        self.conflict_count += 1;
        *(if severity == Severity::Critical {
            &mut self.critical_count
        } else {
            &mut self.warning_count
        }) += 1;
        if self.conflicts.len() < MOST_LISTED {
            let (decision_ids, explanation) =
                (decisions.iter().map(|decision| decision.id).collect::<Vec<_>>(), explain());
            let titles: Vec<_> =
                decisions.iter().map(|decision| format!("{:?}", decision.title)).collect();
            let (id, summary) = (
                RecordId::derived("decision conflict", &(r#type, &decision_ids, &explanation)),
                format!("{}: {}", r#type.replace('_', " "), titles.join(" and ")),
            );
            self.conflicts.push(Conflict {
                id,
                r#type,
                severity,
                decision_ids,
                summary,
                explanation,
                recommendation,
            });
        }
    }
}

/// Each text's words, and for each word the texts that have it.
struct Vocabulary {
    words: Vec<Vec<usize>>,
    users: Vec<Vec<u32>>,
}

impl Vocabulary {
    fn of(texts: impl Iterator<Item = String>) -> Self {
        let (mut numbers, mut vocabulary) =
            (HashMap::new(), Self { words: Vec::new(), users: Vec::new() });
        for (index, text) in (0..).zip(texts) {
            let plain: String =
                text.to_lowercase().nfd().filter(|&letter| !is_combining_mark(letter)).collect();
            let words: BTreeSet<_> = plain
                .split(|letter: char| !letter.is_ascii_alphanumeric())
                .filter(|word| word.len() > 2 && !STOP_WORDS.contains(word))
                .collect();
            let words = words.into_iter().map(|word| {
                let next = numbers.len();
                let number = *numbers.entry(word.to_owned()).or_insert(next);
                vocabulary.users.resize(numbers.len(), Vec::new());
                vocabulary.users[number].push(index);
                number
            });
            let words = words.collect();
            vocabulary.words.push(words);
        }
        vocabulary
    }

    /// The Jaccard index of one text with each later one, at that one's place.
    fn likeness(&self, index: usize) -> Vec<f32> {
        let mut shared = vec![0u32; self.words.len()];
        for users in self.words[index].iter().map(|&word| &self.users[word]) {
            users[users.partition_point(|&user| user as usize <= index)..]
                .iter()
                .for_each(|&user| shared[user as usize] += 1);
        }
        shared
            .iter()
            .zip(&self.words)
            .map(|(&shared, theirs)| {
                shared as f32
                    / (self.words[index].len() + theirs.len() - shared as usize).max(1) as f32
            })
            .collect()
    }
}

fn find_overlaps(accepted: &[&Decision], findings: &mut Findings) {
    let titles = Vocabulary::of(accepted.iter().map(|decision| decision.title.clone()));
    let wholes = Vocabulary::of(
        accepted.iter().map(|decision| format!("{} {}", decision.title, decision.body)),
    );
    let topic = |decision: &&Decision| {
        decision
            .title
            .split([':', '-'])
            .next()
            .map(|topic| topic.trim().to_lowercase())
            .filter(|topic| topic.chars().count() >= 4)
    };
    let topics: Vec<_> = accepted.iter().map(topic).collect();
    for (index, &first) in
        accepted.iter().enumerate().filter(|(_, decision)| decision.title != ERASED)
    {
        let (by_title, by_whole) = (titles.likeness(index), wholes.likeness(index));
        for (other, &second) in accepted.iter().enumerate().skip(index + 1) {
            let (title, whole) = (by_title[other], by_whole[other]);
            let is_alike = whole >= 0.5
                || title >= 0.4
                || (title.max(whole) >= 0.25
                    && topics[index].is_some()
                    && topics[index] == topics[other]);
            if is_alike
                && first.supersedes_id != Some(second.id)
                && second.supersedes_id != Some(first.id)
            {
                findings.add(("overlapping_accepted_decisions", Severity::Warning), &[first, second], "Supersede one by the other, or say how they differ.", || {
                    format!("Both are accepted, and share {:.0}% of their words and {:.0}% of their titles'.", whole * 100.0, title * 100.0)
                });
            }
        }
    }
}

fn find_supersessions(all: &[Decision], accepted: &[&Decision], findings: &mut Findings) {
    const UNRESOLVED: &str = "unresolved_supersession";
    let by_id: BTreeMap<_, _> = all.iter().map(|decision| (decision.id, decision)).collect();
    let mut successors = BTreeMap::<_, Vec<_>>::new();
    accepted
        .iter()
        .filter_map(|&new| Some((new.supersedes_id?, new)))
        .for_each(|(old, new)| successors.entry(old).or_default().push(new));
    for (old, successors) in
        successors.iter().filter_map(|(old, successors)| Some((*by_id.get(old)?, successors)))
    {
        if old.status == Status::Accepted {
            let involved = [&[old], &successors[..]].concat();
            findings.add(
                (UNRESOLVED, Severity::Critical),
                &involved,
                "Revoke one of them.",
                || "A decision and its successor are both accepted.".into(),
            );
        } else if successors.len() > 1 {
            findings.add(
                (UNRESOLVED, Severity::Critical),
                successors,
                "Keep one, with `resolve_conflict`.",
                || format!("Each supersedes {:?}, on devices that were apart.", old.title),
            );
        }
    }
    // Only a faulty device can make one.
    let mut seen = BTreeSet::new();
    for start in all {
        let chain = std::iter::successors(Some(start), |decision| {
            by_id.get(&decision.supersedes_id?).copied()
        });
        let chain: Vec<_> = chain.take_while(|decision| seen.insert(decision.id)).collect();
        if let Some(from) = chain
            .iter()
            .position(|decision| Some(decision.id) == chain[chain.len() - 1].supersedes_id)
        {
            findings.add(
                ("circular_supersession", Severity::Critical),
                &chain[from..],
                "Revoke them, and decide anew.",
                || "They supersede one another in a circle.".into(),
            );
        }
    }
}

pub(super) fn detect_decision_conflicts(
    context: &Context<'_>,
    _: DetectDecisionConflicts,
) -> Result<Report> {
    let (view, all, mut findings) =
        (context.view, super::decisions(context, usize::MAX)?, Findings::default());
    let accepted: Vec<_> =
        all.iter().filter(|decision| decision.status == Status::Accepted).collect();
    for &decision in &accepted {
        for relation in relations::to(view, decision.id)?
            .into_iter()
            .filter(|relation| relation.link.kind == relations::Kind::Contradicts)
        {
            let (item, title) = (
                relation.link.source_item_id,
                fields::title(view, &view.record(relation.link.source_item_id)?)?,
            );
            findings.add(
                ("direct_contradiction", Severity::Critical),
                &[decision],
                "Supersede the decision, or correct the document and remove the relation.",
                || {
                    format!(
                        "Library item {item:.8} {title:?} contradicts it, by relation {:.8}.",
                        relation.link.id
                    )
                },
            );
        }
    }
    find_supersessions(&all, &accepted, &mut findings);
    find_overlaps(&accepted, &mut findings);
    Ok(Report {
        project_id: view.space(),
        analyzed_at: context.now,
        total_decisions: all.len(),
        accepted_decisions: accepted.len(),
        findings,
    })
}
