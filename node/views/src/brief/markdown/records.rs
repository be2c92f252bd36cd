//! What has changed, the evidence, and what earlier agents decided, tried and drafted.

use std::collections::BTreeSet;

use malote_api::{
    checkpoints::{CheckOutcome, NextStepValidity},
    evidence::{Evidence, Freshness},
    input::short,
    served::Piece,
};
use malote_base::{quoting::inline, say};
use malote_checks::Verdict;

use super::{BriefWords, BriefWriter, agent_name, whole};
use crate::{
    brief::item::{BriefItem, Tier, by_tier},
    standing::Sample,
};

pub(super) const DECISIONS: BriefWords = ["Decisions", "Decisões"];
const MOST_FILES_NAMED: usize = 4;

impl BriefWriter<'_> {
    pub(super) fn changes(&mut self) {
        let Sample { total, items } = &self.state.changes;
        let items = items.iter().map(|entry| {
            BriefItem::new(format!(
                "{}{}: {}",
                self.by(&entry.agent, &entry.device, entry.created_at),
                self.flag(entry.late),
                inline(&entry.summary)
            ))
        });
        self.add(
            ["Since your last brief", "Desde o seu último resumo"],
            ["log entries", "entradas do log"],
            "list_entries",
            *total,
            Tier::Near.for_first(1, items),
        );
    }

    fn evidence_item(&self, evidence: &Evidence) -> BriefItem {
        let language = self.language;
        let explanation = &evidence.explanation;
        let by = self.by(&evidence.reported_by, &evidence.device, evidence.created_at);
        let mut level = match evidence.checkpoint_id {
            Some(id) => say!(
                language,
                "Only reported, in checkpoint {id:.8} by {by}",
                "Apenas relatado, no checkpoint {id:.8} de {by}"
            ),
            None => say!(
                language,
                "Observed by malote run, for {by}",
                "Observado por malote run, para {by}"
            ),
        };
        if let Some(verification) = evidence.verifications.last() {
            level += &say!(
                language,
                "; cross-checked by {}",
                "; conferido por {}",
                agent_name(&verification.verified_by)
            );
        }
        let mut files: Vec<_> =
            evidence.changed_files.iter().take(MOST_FILES_NAMED).map(|path| inline(path)).collect();
        files.extend((evidence.changed_files.len() > MOST_FILES_NAMED).then(|| "…".to_owned()));
        let files =
            if files.is_empty() { String::new() } else { format!(": {}", files.join(", ")) };
        let freshness = match evidence.freshness {
            Freshness::NoArtifacts => String::new(),
            Freshness::CoversCurrent => {
                say!(language, " (current: {explanation})", " (atual: {explanation})")
            }
            Freshness::Unverifiable => {
                say!(language, " (unverifiable: {explanation})", " (inverificável: {explanation})")
            }
            Freshness::Missing | Freshness::Stale => say!(
                language,
                ", but {explanation} (stale{files})",
                ", mas {explanation} (desatualizada{files})"
            ),
        };
        let check = &evidence.check;
        let id = evidence.id;
        let line = format!(
            "{}: {}{freshness}. {level}{} (get_evidence {id:.8})",
            check.outcome.word(language),
            inline(&check.command),
            self.flag(evidence.late)
        );
        let is_noise = evidence.checkpoint_id.is_none() && check.outcome == CheckOutcome::Passed;
        BriefItem::new(line).quoting(
            if is_noise { "" } else { check.details.trim() },
            format!("get_evidence {id:.8}"),
        )
    }

    /// Whether it is a failure, and the agent has since run the same command with success.
    fn has_passed_since(&self, evidence: &Evidence) -> bool {
        let in_hand = self.state.work.featured.iter().filter(|featured| featured.is_in_hand);
        let mut runs = in_hand.flat_map(|featured| &featured.trail.commands);
        evidence.check.outcome == CheckOutcome::Failed
            && runs.any(|run| {
                let command = &evidence.check.command;
                let mut passed = run.checks.iter().filter(|it| it.verdict == Verdict::Passed);
                let is_same = run.failed == Some(false) && run.text == *command;
                run.at > evidence.created_at && (is_same || passed.any(|it| it.words == *command))
            })
    }

    pub(super) fn evidence(&mut self) {
        let current = self.state.evidence.iter().filter(|it| !self.has_passed_since(it));
        let items = current.map(|evidence| {
            let bears = evidence.task_id.is_none() || self.state.work.includes(evidence.task_id);
            self.evidence_item(evidence).tier(Tier::Near.only_if(bears))
        });
        let items = by_tier(items);
        self.add(["Evidence", "Evidências"], ["checks", "verificações"], "list_evidence", 0, items);
        self.add(
            ["Evidence", "Evidências"],
            ["older checks", "verificações mais antigas"],
            "list_evidence",
            self.state.older_evidence,
            [],
        );
    }

    fn checkpoints_call(&self) -> String {
        self.state.work.subject.as_ref().map_or("list_checkpoints".to_owned(), |task| {
            format!("list_checkpoints {}", short(task.id))
        })
    }

    pub(super) fn decisions(&mut self) {
        // Agents repeat a decision from one checkpoint to the next.
        let mut told = BTreeSet::new();
        let decisions = self.state.work.checkpoints.items.iter().filter_map(|checkpoint| {
            let new = (0..).zip(&checkpoint.decisions).filter(|(_, text)| told.insert(*text));
            let (positions, texts): (Vec<usize>, Vec<_>) =
                new.map(|(at, text)| (at, text.as_str())).unzip();
            let id = checkpoint.id;
            let flag = self.flag(checkpoint.late);
            let line =
                say!(self.language, "In checkpoint {id:.8}{flag}:", "No checkpoint {id:.8}{flag}:");
            let item = BriefItem::new(line)
                .listing(&texts, "\n", &whole(checkpoint))
                .tier(Tier::Binding.only_if(self.state.work.includes(checkpoint.task_id)));
            let pieces = positions.into_iter().map(|at| Piece::decision(checkpoint.id, at));
            (!texts.is_empty()).then(|| pieces.fold(item, BriefItem::carrying))
        });
        self.add(
            DECISIONS,
            ["checkpoints with decisions", "checkpoints com decisões"],
            self.checkpoints_call(),
            0,
            decisions.collect::<Vec<_>>(),
        );
    }

    pub(super) fn earlier_checkpoints(&mut self) {
        let state = self.state;
        let shown = state.work.checkpoint.as_ref().map(|checkpoint| checkpoint.id);
        let earlier = state
            .work
            .checkpoints
            .items
            .iter()
            .filter(|checkpoint| !checkpoint.contested && Some(checkpoint.id) != shown);
        let earlier: Vec<_> = earlier
            .map(|checkpoint| {
                let follow_up = if checkpoint.sequel == NextStepValidity::Over {
                    &checkpoint.next_step
                } else {
                    ""
                };
                BriefItem::new(format!("{}:", self.source(checkpoint)))
                    .quoting(&self.progress(&checkpoint.summary, follow_up), whole(checkpoint))
                    .tier(Tier::Story.only_if(state.work.includes(checkpoint.task_id)))
            })
            .collect();
        let total = state.work.checkpoints.total
            - (state.work.checkpoints.items.len() - earlier.len()) as u64;
        self.add(
            ["Earlier checkpoints", "Checkpoints anteriores"],
            ["checkpoints", "checkpoints"],
            self.checkpoints_call(),
            total,
            earlier,
        );

        let elsewhere = state.latest_of_project.iter().filter(|latest| {
            state
                .work
                .checkpoints
                .items
                .iter()
                .chain(&state.work.compaction)
                .all(|shown| shown.id != latest.id)
        });
        let elsewhere = elsewhere.map(|latest| {
            BriefItem::new(format!("{}:", self.source(latest)))
                .quoting(&self.progress(&latest.summary, &latest.next_step), whole(latest))
                .carrying(Piece::next_step(latest.id))
        });
        self.add(
            [
                "The project's latest checkpoint, on other work",
                "Último checkpoint do projeto, de outro trabalho",
            ],
            ["latest checkpoint", "último checkpoint"],
            "list_checkpoints",
            0,
            elsewhere.collect::<Vec<_>>(),
        );
    }

    pub(super) fn drafts(&mut self) {
        const CALL: &str = "get_work_drafts allAgents";
        let state = self.state;
        let language = self.language;
        let drafts = state.drafts.items.iter().map(|draft| {
            let task = draft
                .task_id
                .map(|task| say!(language, ", on task {task:.8}", ", na tarefa {task:.8}"))
                .unwrap_or_default();
            let notes = &draft.notes;
            let lists = [
                (language.pick("Changed", "Alterado"), &notes.changed_areas),
                (language.pick("Open", "Em aberto"), &notes.open_issues),
            ];
            let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
            let text = lists
                .fold(self.progress(&notes.summary, &notes.next_action), |text, (name, list)| {
                    format!("{text}\n{name}: {}", list.join("; "))
                });
            let by = self.by(&draft.actor_id, &draft.device, draft.updated_at);
            BriefItem::new(say!(
                language,
                "{}{} by {by}{task}:",
                "{}{} de {by}{task}:",
                short(draft.id),
                self.flag(draft.late)
            ))
            .quoting(&text, CALL)
            .tier(Tier::Core.only_if(state.work.includes(draft.task_id)))
        });
        self.add(
            ["Undelivered drafts", "Rascunhos não entregues"],
            ["drafts", "rascunhos"],
            CALL,
            state.drafts.total,
            drafts.collect::<Vec<_>>(),
        );
    }
}
