//! How far a line's agent got, in its own words: its plan, what it said, and what it gave up.

use std::time::Duration;

use malote_api::{
    served::Piece,
    work::trail::{PlanItem, TrailStep},
};
use malote_base::{quoting::inline, say};
use malote_records::work::digest::wording::{is_empty_prompt, lasting};
use malote_store::Timestamp;

use super::{BriefWriter, lines::whole_line, requests::told};
use crate::{
    brief::{
        excerpt::{Cut, dense},
        item::{BriefItem, Share, Tier},
    },
    standing::featured::FeaturedLine,
};

const ECHO: Duration = Duration::from_secs(20);
/// After so many commands, the next step that a summary ends with has been taken.
const SUMMARY_LASTS: usize = 5;
/// How many sub-agents of the last request are told before the story.
const LATEST_DELEGATIONS: usize = 4;
const OLDER_DELEGATIONS: usize = 2;

fn is_open(item: &PlanItem) -> bool {
    !matches!(item.status.as_deref(), Some("completed" | "cancelled"))
}

/// The number of the first request after a time, unless that only says to go on.
fn request_after(featured: &FeaturedLine, at: Timestamp) -> Option<usize> {
    let index = told(featured).iter().position(|request| {
        request.at > at && (request.question.is_some() || !is_empty_prompt(&request.text))
    });
    index.map(|index| index + 1)
}

impl BriefWriter<'_> {
    /// Such as ", before (3)", if the person has spoken since.
    pub(super) fn since(&self, featured: &FeaturedLine, at: Timestamp) -> String {
        let before = |number| say!(self.language, ", before ({number})", ", antes de ({number})");
        request_after(featured, at).map(before).unwrap_or_default()
    }

    pub(super) fn approved_plan(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let trail = &featured.trail;
        let Some(plan) = &trail.approved_plan else { return Vec::new() };
        let list = trail.plan.as_ref().filter(|it| it.at >= plan.at && !it.plan.is_empty());
        let is_done = list.is_some_and(|list| !list.plan.iter().any(is_open));
        let since = self.since(featured, plan.at);
        if is_done {
            let title = inline(plan.text.lines().next().unwrap_or_default());
            let line = say!(
                self.language,
                "The approved plan {title} has no to-do left.",
                "O plano aprovado {title} não tem mais pendências."
            );
            return vec![BriefItem::new(line).tier(Tier::Story)];
        }
        let line = say!(self.language, "The approved plan{since}:", "O plano aprovado{since}:");
        let item = BriefItem::new(line).quoting(&dense(&plan.text), whole_line(featured));
        let tier = if since.is_empty() && list.is_none() { Tier::Core } else { Tier::Binding };
        vec![item.carrying(Piece::plan(plan.at)).major().tier(tier)]
    }

    pub(super) fn to_do(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let Some(step) = &featured.trail.plan else { return Vec::new() };
        let told = |item: &PlanItem| {
            let text = item.text.as_deref().unwrap_or_default();
            match item.status.as_deref().filter(|&status| status != "pending") {
                Some(status) => format!("[{status}] {text}"),
                None => text.to_owned(),
            }
        };
        let open = Vec::from_iter(step.plan.iter().filter(|item| is_open(item)).map(told));
        if open.is_empty() {
            return Vec::new();
        }
        let since = self.since(featured, step.at);
        let line = match since.is_empty() {
            true => self.item("Still to do:", "Falta fazer:"),
            false => BriefItem::new(say!(self.language, "To do{since}:", "A fazer{since}:")),
        };
        let item = line.listing(&open, "\n", &whole_line(featured));
        vec![item.carrying(Piece::plan(step.at)).tier(Tier::Core)]
    }

    pub(super) fn compaction_summary(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let trail = &featured.trail;
        // The reader's client has just given it that summary.
        let summary = trail.summary.iter().filter(|_| !featured.is_readers_own);
        let item = |step: &TrailStep| {
            let since = self.since(featured, step.at);
            let line = say!(
                self.language,
                "Its client's summary at a compaction{since}:",
                "O resumo do cliente em uma compactação{since}:"
            );
            let later = trail.commands.iter().filter(|command| command.at > step.at).count();
            let is_fresh = since.is_empty() && later < SUMMARY_LASTS;
            let item = BriefItem::new(line).quoting(&dense(&step.text), whole_line(featured));
            match is_fresh {
                true => item.cutting(Cut::Middle).major().tier(Tier::Binding),
                false => item.tier(Tier::Story),
            }
        };
        summary.map(item).collect()
    }

    pub(super) fn last_words(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let trail = &featured.trail;
        let language = self.language;
        let call = whole_line(featured);
        let Some(step) = &trail.last_words else { return Vec::new() };
        let since = match (self.since(featured, step.at), trail.steps_since_words) {
            (since, _) if !since.is_empty() => since,
            (_, 0) => String::new(),
            (_, 1) => language.pick(", one step back", ", um passo atrás").to_owned(),
            (_, steps) => say!(language, ", {steps} steps back", ", {steps} passos atrás"),
        };
        let line =
            say!(language, "The agent's last words{since}:", "Últimas palavras do agente{since}:");
        let last = BriefItem::new(line).quoting(&dense(&step.text), &call).cutting(Cut::Middle);
        let findings = trail.findings.iter().enumerate().map(|(index, text)| {
            let item = self.item("Before that:", "Antes disso:").quoting(text, &call);
            let tier = if index == 0 { Tier::Binding } else { Tier::Story };
            item.cutting(Cut::Middle).share(Share::Short).tier(tier)
        });
        // A checkpoint that is as new says better where the work stands.
        let saved = self.state.work.checkpoint.as_ref();
        let is_retold = saved.is_some_and(|saved| saved.created_at + ECHO >= step.at);
        let tier = if is_retold { Tier::Binding } else { Tier::Core };
        [last.major().tier(tier)].into_iter().chain(findings).collect()
    }

    pub(super) fn given_up(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let all = &featured.trail.given_up;
        let item = self.item(
            "Tried and dropped, the last first:",
            "Tentado e largado, do último ao primeiro:",
        );
        let item = item.listing(all, "\n", &whole_line(featured)).share(Share::Short);
        Vec::from_iter((!all.is_empty()).then(|| item.tier(Tier::Binding)))
    }

    pub(super) fn delegations(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let language = self.language;
        let item = |(index, step): (usize, &TrailStep)| {
            let asked = inline(&dense(&step.question));
            let since = self.since(featured, step.at);
            let line = match (step.question.is_empty(), step.text.is_empty()) {
                (true, _) => {
                    say!(language, "A sub-agent found{since}:", "Um subagente achou{since}:")
                }
                (_, true) => say!(
                    language,
                    "A sub-agent was asked {asked}{since}, and has not reported.",
                    "Um subagente recebeu {asked}{since}, e não respondeu."
                ),
                _ => say!(
                    language,
                    "A sub-agent was asked {asked}{since}, and found:",
                    "Um subagente recebeu {asked}{since}, e achou:"
                ),
            };
            let item = BriefItem::new(line).quoting(&dense(&step.text), whole_line(featured));
            let is_latest = since.is_empty() && index < LATEST_DELEGATIONS;
            let item = item.share(Share::Short);
            if is_latest { item.major().tier(Tier::Binding) } else { item }
        };
        // The reply that ended an earlier request's turn has what came of its sub-agents.
        let trail = &featured.trail;
        let is_summed_up = |step: &TrailStep| {
            let mut replies = trail.reply.iter().chain(&trail.earlier_replies);
            replies.any(|it| it.at > step.at && request_after(featured, it.at).is_some())
        };
        let (older, open): (Vec<_>, Vec<_>) =
            trail.delegations.iter().partition(|it| is_summed_up(it));
        let older = older.into_iter().take(OLDER_DELEGATIONS);
        open.into_iter().chain(older).enumerate().map(item).collect()
    }

    /// Whether a reply came straight after a checkpoint, which it then mostly says again.
    fn is_echo(&self, reply: &TrailStep) -> bool {
        let mut saved =
            self.state.work.checkpoints.items.iter().map(|checkpoint| checkpoint.created_at);
        saved.any(|at| (at..=at + ECHO).contains(&reply.at))
    }

    /// What the agent reported at the end of earlier turns, the last first.
    pub(super) fn earlier_replies(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let trail = &featured.trail;
        let last = trail.last_words.as_ref().map(|step| &step.text);
        let replies = trail.reply.iter().chain(&trail.earlier_replies);
        let item = |step: &TrailStep| {
            let text = Some(lasting(&step.text)).filter(|text| !text.is_empty())?;
            let since = self.since(featured, step.at);
            let line = say!(self.language, "It said earlier{since}:", "Disse antes{since}:");
            let item = BriefItem::new(line).quoting(&text, whole_line(featured));
            Some(item.tier(Tier::Story.only_if(!self.is_echo(step))))
        };
        replies.filter(|step| Some(&step.text) != last).filter_map(item).collect()
    }
}
