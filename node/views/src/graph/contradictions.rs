//! Decisions that cannot all hold: contradicted, superseded and still accepted, or much alike.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use malote_api::{
    Result,
    governance::{GovernedStatus, decisions::Decision},
    graph::{
        Contradiction, ContradictionReport, Contradictions, DetectDecisionConflicts, Severity,
    },
    library::relations::RelationKind,
};
use malote_records::{Context, context::ERASED, fields, library::relations};
use malote_store::RecordId;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

const MOST_LISTED: usize = 1000;
const STOP_WORDS: [&str; 25] = [
    "dos", "das", "nos", "nas", "por", "pelo", "pela", "pelos", "pelas", "para", "com", "sem",
    "uma", "uns", "umas", "que", "como", "aos", "mais", "muito", "sobre", "the", "and", "for",
    "with",
];

fn add_finding(
    findings: &mut Contradictions,
    (r#type, severity): (&'static str, Severity),
    decisions: &[&Decision],
    recommendation: &'static str,
    explain: impl FnOnce() -> String,
) {
    findings.conflict_count += 1;
    *(if severity == Severity::Critical {
        &mut findings.critical_count
    } else {
        &mut findings.warning_count
    }) += 1;
    if findings.conflicts.len() < MOST_LISTED {
        let decision_ids = decisions.iter().map(|decision| decision.id).collect::<Vec<_>>();
        let explanation = explain();
        let titles: Vec<_> =
            decisions.iter().map(|decision| format!("{:?}", decision.title)).collect();
        let id = RecordId::derived("decision conflict", &(r#type, &decision_ids, &explanation));
        let summary = format!("{}: {}", r#type.replace('_', " "), titles.join(" and "));
        findings.conflicts.push(Contradiction {
            id,
            r#type: r#type.to_owned(),
            severity,
            decision_ids,
            summary,
            explanation,
            recommendation: recommendation.to_owned(),
        });
    }
}

/// Each text's words, and for each word the texts that have it.
struct DecisionVocabulary {
    words: Vec<Vec<usize>>,
    users: Vec<Vec<u32>>,
}

impl DecisionVocabulary {
    fn of(texts: impl Iterator<Item = String>) -> Self {
        let mut numbers = HashMap::new();
        let mut vocabulary = Self { words: Vec::new(), users: Vec::new() };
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

fn find_overlaps(accepted: &[&Decision], findings: &mut Contradictions) {
    let titles = DecisionVocabulary::of(accepted.iter().map(|decision| decision.title.clone()));
    let wholes = DecisionVocabulary::of(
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
        let by_title = titles.likeness(index);
        let by_whole = wholes.likeness(index);
        for (other, &second) in accepted.iter().enumerate().skip(index + 1) {
            let title = by_title[other];
            let whole = by_whole[other];
            let is_alike = whole >= 0.5
                || title >= 0.4
                || (title.max(whole) >= 0.25
                    && topics[index].is_some()
                    && topics[index] == topics[other]);
            if is_alike
                && first.supersedes_id != Some(second.id)
                && second.supersedes_id != Some(first.id)
            {
                add_finding(
                    findings,
                    ("overlapping_accepted_decisions", Severity::Warning),
                    &[first, second],
                    "Supersede one by the other, or say how they differ.",
                    || {
                        format!(
                            "Both are accepted, and share {:.0}% of their words and {:.0}% of \
                             their titles'.",
                            whole * 100.0,
                            title * 100.0
                        )
                    },
                );
            }
        }
    }
}

fn find_supersessions(all: &[Decision], accepted: &[&Decision], findings: &mut Contradictions) {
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
        if old.status == GovernedStatus::Accepted {
            let involved = [&[old], &successors[..]].concat();
            add_finding(
                findings,
                (UNRESOLVED, Severity::Critical),
                &involved,
                "Revoke one of them.",
                || "A decision and its successor are both accepted.".into(),
            );
        } else if successors.len() > 1 {
            add_finding(
                findings,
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
            add_finding(
                findings,
                ("circular_supersession", Severity::Critical),
                &chain[from..],
                "Revoke them, and decide anew.",
                || "They supersede one another in a circle.".into(),
            );
        }
    }
}

pub fn detect_decision_conflicts(
    context: &Context<'_>,
    _: DetectDecisionConflicts,
) -> Result<ContradictionReport> {
    let view = context.view;
    let all = super::decisions(context, usize::MAX)?;
    let mut findings = Contradictions::default();
    let accepted: Vec<_> =
        all.iter().filter(|decision| decision.status == GovernedStatus::Accepted).collect();
    for &decision in &accepted {
        for relation in relations::to(view, decision.id)?
            .into_iter()
            .filter(|relation| relation.link.kind == RelationKind::Contradicts)
        {
            let item = relation.link.source_item_id;
            let title = fields::title(view, &view.record(relation.link.source_item_id)?)?;
            add_finding(
                &mut findings,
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
    Ok(ContradictionReport {
        project_id: view.space(),
        analyzed_at: context.now,
        total_decisions: all.len(),
        accepted_decisions: accepted.len(),
        findings,
    })
}
