//! Pieces of work, played step by step. After any step the agent may be cut off; the successor's
//! sources are then scored, and it carries the work on.

use std::{collections::BTreeMap, mem::take};

use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::{
    BUDGETS, baselines,
    needs::{Kind, Needs},
    noise::Noise,
    project::{FOLDERS, Project, Seat},
    score::{Score, Source},
    words::subjects,
};
use crate::support::{list, text};

const WORKS: usize = 14;
const TURNS: [usize; 9] = [1, 2, 3, 3, 4, 5, 6, 8, 12];
const CUT_OFF: f64 = 1.0 / 45.0;
/// The others never call a tool of Malote, and leave only what hooks record.
const USES_TOOLS: f64 = 0.7;

struct Work<'a> {
    project: &'a mut Project,
    noise: &'a mut Noise,
    score: &'a mut Score,
    /// What was needed at the end of the last turn.
    handoff: &'a mut Needs,
    seat: Seat,
    subject: String,
    needs: Needs,
    task: Option<Value>,
    files: Vec<String>,
    /// Its items, and how many of them are done.
    plan: (Vec<String>, usize),
    /// By check: the facts of its failure.
    failing: BTreeMap<String, Vec<(Kind, String)>>,
    /// Each with its id, if it is a record of its own.
    blockers: Vec<(String, Option<Value>)>,
    /// What the agent knows and has not written down. A cut-off loses it for every source.
    unsaid: Vec<(Kind, String)>,
}

pub fn play(seed: u64, score: &mut Score) {
    let project = &mut Project::new(seed);
    let noise = &mut Noise::begin(project);
    let handoff = &mut Needs::default();
    let mut subjects = subjects();
    subjects.shuffle(&mut project.words.0);
    for (work, subject) in (1..=WORKS).zip(subjects) {
        let agent = project.words.pick(&["claude", "codex"]);
        let folder = project.words.pick(&FOLDERS[..2]);
        let work = Work {
            project,
            noise,
            score,
            handoff,
            seat: Seat { agent, folder, session: 1000 * work, work },
            subject,
            needs: Needs::default(),
            task: None,
            files: Vec::new(),
            plan: Default::default(),
            failing: BTreeMap::new(),
            blockers: Vec::new(),
            unsaid: Vec::new(),
        };
        work.play();
    }
    score.add_project(project.world.entries(0));
}

impl Work<'_> {
    fn play(mut self) {
        self.begin();
        for turn in 0..self.project.words.pick(&TURNS) {
            if turn > 0 {
                self.prompt();
            }
            for _ in 0..self.project.words.number(5..31) {
                self.step();
                self.wait(5..60);
                if self.project.words.chance(CUT_OFF) {
                    self.cut_off();
                }
            }
            self.end_turn();
        }
        while !self.blockers.is_empty() {
            self.unblock();
        }
        if let Some(task) = &self.task {
            self.project.hold(&self.seat, task);
            let done = json!({
                "taskId": task,
                "summary": self.project.words.sentence(20..80),
                "nextStep": "None",
                "taskTransition": { "kind": "declare_done" },
            });
            self.project.write(&self.seat, "finalize_work", done);
        }
        self.project.report(&self.seat, "end", json!({}));
        self.wait(600..60_000);
    }

    fn wait(&mut self, seconds: std::ops::Range<usize>) {
        self.project.world.now += 1000 * self.project.words.number(seconds) as u64;
        self.project.world.pass(0);
        if self.project.words.chance(0.3) {
            self.noise.step(self.project);
        }
    }

    fn begin(&mut self) {
        let request = self.project.words.about(&self.subject, 20..100);
        self.project.report(&self.seat, "request", json!({ "text": request }));
        self.needs.add(Kind::Request, &request);
        let rules = self.noise.rules.get(&self.subject).into_iter();
        self.needs.replace(Kind::Rule, rules.chain([&self.noise.constraints]));
        let words = &mut self.project.words;
        if words.chance(USES_TOOLS) {
            let title = words.about(&self.subject, 2..6);
            let criteria = words.sentences(1..6, 6..18);
            self.needs.replace(Kind::Contract, criteria.iter().chain([&title]));
            let criteria = Vec::from_iter(criteria.iter().map(|it| json!({ "description": it })));
            let contract = json!({
                "title": title,
                "description": words.sentence(20..80),
                "acceptanceCriteria": criteria,
            });
            let task = self.project.write(&self.seat, "create_task", contract);
            self.project.hold(&self.seat, &task);
            self.task = Some(task);
        }
    }

    fn prompt(&mut self) {
        let words = &mut self.project.words;
        let mut prompt =
            words.pick(&["Go on", "Yes, do that", "ok", "Looks good, continue"]).into();
        if words.chance(0.4) {
            prompt = words.sentence(8..35);
            self.needs.add(Kind::Instruction, &prompt);
        }
        self.project.report(&self.seat, "request", json!({ "text": prompt }));
    }

    fn step(&mut self) {
        match self.project.words.number(0..100) {
            0..38 => self.look_around(),
            38..62 => self.edit(),
            62..77 => self.check(),
            77..84 => self.revise_plan(),
            84..91 => self.checkpoint(),
            91..95 => self.decide(),
            95..98 => self.reach_dead_end(),
            98 => self.block(),
            _ => self.unblock(),
        }
    }

    fn look_around(&mut self) {
        let words = &mut self.project.words;
        let path = words.path(&self.subject);
        let command = format!("{} {path}", words.pick(&["cat", "git log", "rg -n todo", "wc -l"]));
        let output = words.chance(0.1).then(|| format!("{path}: No such file or directory"));
        self.project.run(&self.seat, &command, output.as_deref());
    }

    fn edit(&mut self) {
        let words = &mut self.project.words;
        if self.files.is_empty() || words.chance(0.35) {
            self.files.push(words.path(&self.subject));
            self.needs.replace(Kind::File, &self.files);
            self.project.edit(&self.seat, &self.files[self.files.len() - 1]);
        } else {
            let path = words.pick(&self.files);
            self.project.edit(&self.seat, &path);
        }
    }

    fn check(&mut self) {
        let words = &mut self.project.words;
        let own = format!("cargo test {}", self.subject.replace(' ', "::"));
        let command =
            words.pick(&[&own, &own, "cargo clippy --all-targets", "make e2e"]).to_owned();
        let mut facts = Vec::new();
        let mut output = None;
        if words.chance(0.4) {
            let known = words.chance(0.2).then(|| words.pick(&self.noise.solved));
            let error = known.as_ref().map_or_else(|| words.error(), |(error, _)| error.clone());
            output = Some(words.output(&error));
            facts.extend([(Kind::Failure, command.clone()), (Kind::Failure, error)]);
            facts.extend(known.map(|(_, solution)| (Kind::Solution, solution)));
        }
        if self.task.is_some() && words.chance(0.3) {
            let run = json!({
                "key": self.project.world.calls.to_string(), "command": command, "durationMs": 9000,
                "exitCode": u8::from(output.is_some()), "output": output.as_deref().unwrap_or("ok"),
            });
            self.project.write(&self.seat, "record_run", run);
        }
        self.project.run(&self.seat, &command, output.as_deref());
        self.failing.insert(command, facts);
        for kind in [Kind::Failure, Kind::Solution] {
            let facts = self.failing.values().flatten().filter(|fact| fact.0 == kind);
            self.needs.replace(kind, facts.map(|fact| &fact.1));
        }
    }

    fn revise_plan(&mut self) {
        let (items, done) = &mut self.plan;
        if *done + 1 < items.len() {
            *done += 1;
        } else {
            *items = self.project.words.sentences(3..8, 5..14);
            *done = 0;
        }
        let plan = items.iter().enumerate().map(|(index, text)| {
            json!({ "text": text, "status": if index < *done { "completed" } else { "pending" } })
        });
        self.project.report(&self.seat, "tool", json!({ "plan": Vec::from_iter(plan) }));
        self.needs.replace(Kind::Plan, &items[*done..]);
    }

    /// Writes a fact as a record of its own, if the agent is one that does, this time.
    fn state(&mut self, kind: Kind, fact: &str, operation: &str, field: &str) -> Option<Value> {
        let Some(task) = self.task.as_ref().filter(|_| self.project.words.chance(0.3)) else {
            self.unsaid.push((kind, fact.to_owned()));
            return None;
        };
        self.needs.add(kind, fact);
        let record =
            json!({ "taskId": task, "title": self.project.words.sentence(3..7), field: fact });
        Some(self.project.write(&self.seat, operation, record))
    }

    fn decide(&mut self) {
        let decision = self.project.words.sentence(10..30);
        self.state(Kind::Decision, &decision, "record_decision", "decision");
    }

    fn reach_dead_end(&mut self) {
        let attempt = self.project.words.sentence(10..30);
        self.state(Kind::DeadEnd, &attempt, "record_error", "error");
    }

    fn block(&mut self) {
        let blocker = self.project.words.sentence(8..25);
        let id = self.state(Kind::Blocker, &blocker, "open_blocker", "body");
        self.blockers.push((blocker, id));
    }

    fn unblock(&mut self) {
        let Some((blocker, id)) = self.blockers.pop() else { return };
        self.needs.remove(&blocker);
        self.unsaid.retain(|(_, fact)| *fact != blocker);
        if let Some(id) = id {
            let resolution = json!({ "blockerId": id, "note": "It is out of the way" });
            self.project.write(&self.seat, "resolve_blocker", resolution);
        }
    }

    fn say(&mut self) -> Vec<(Kind, String)> {
        self.unsaid.iter().for_each(|(kind, fact)| self.needs.add(*kind, fact));
        take(&mut self.unsaid)
    }

    /// Some facts, anywhere among sentences that nobody needs.
    fn prose(&mut self, facts: impl Iterator<Item = (Kind, String)>) -> String {
        let mut sentences = self.project.words.sentences(1..4, 10..25);
        sentences.extend(facts.map(|(_, fact)| fact));
        sentences.shuffle(&mut self.project.words.0);
        sentences.join(" ")
    }

    fn checkpoint(&mut self) {
        let Some(task) = self.task.clone() else { return };
        let said = self.say();
        let next = self.project.words.sentence(12..45);
        let of = |kind| said.iter().filter(move |fact| fact.0 == kind);
        let summary = self.prose(of(Kind::DeadEnd).cloned());
        let checks = self.failing.iter().map(|(command, failure)| {
            json!({
                "command": command,
                "outcome": if failure.is_empty() { "passed" } else { "failed" },
            })
        });
        let report = json!({
            "taskId": task, "summary": summary, "nextStep": next, "evidence": Vec::from_iter(
                checks
            ),
            "decisions": Vec::from_iter(of(Kind::Decision).map(|fact| &fact.1)),
            "blockers": Vec::from_iter(
                self.blockers.iter().filter(|it| it.1.is_none()).map(|it| &it.0)
            ),
        });
        self.project.hold(&self.seat, &task);
        self.project.write(&self.seat, "save_checkpoint", report);
        self.needs.replace(Kind::NextStep, [&next]);
    }

    fn end_turn(&mut self) {
        if self.project.words.chance(0.6) {
            self.checkpoint();
        }
        let said = self.say();
        let reply = self.prose(said.into_iter());
        self.project.report(&self.seat, "turn_end", json!({ "text": reply }));
        *self.handoff = self.needs.clone();
        self.wait(20..600);
    }

    fn cut_off(&mut self) {
        // Otherwise it dies without a word, and keeps its lease.
        if self.project.words.chance(0.7) {
            self.project.report(&self.seat, "usage_limit", json!({}));
        }
        let lost = take(&mut self.unsaid);
        self.blockers.retain(|(blocker, _)| lost.iter().all(|(_, fact)| fact != blocker));
        (0..self.project.words.number(1..12)).for_each(|_| self.wait(30..600));

        let old = self.seat.clone();
        let words = &mut self.project.words;
        let agent = if old.agent == "claude" { "codex" } else { "claude" };
        self.seat =
            Seat { agent, folder: words.pick(&FOLDERS[..2]), session: old.session + 1, ..old };
        // The brief may be read before the prompt or after it, and before the code is here or
        // after.
        let mut arrival = [0, 1, 2];
        arrival.shuffle(&mut words.0);
        for act in arrival {
            match act {
                0 => self.take_up(&old),
                1 => self.project.report(&self.seat, "request", json!({ "text": "Continue" })),
                _ => self.measure(),
            }
        }
        self.task.iter().for_each(|task| self.project.hold(&self.seat, task));
    }

    /// As `malote resume --apply` does, in another work tree.
    fn take_up(&mut self, old: &Seat) {
        if old.folder != self.seat.folder {
            let lines = self.project.read(old, "list_lines", json!({}));
            let line = list(&lines["items"]).iter().find(|it| it["here"] == true);
            self.project.read(
                &self.seat,
                "record_resume",
                json!({ "lineId": line.unwrap()["id"] }),
            );
        }
    }

    fn measure(&mut self) {
        self.score.add_cut_off(&self.needs);
        // A reader for each budget, since a brief tells what is new to its reader.
        for (budget, agent) in BUDGETS.into_iter().zip(["small", "medium", "large"]) {
            let reader = Seat { agent, ..self.seat };
            let brief =
                self.project.read(&reader, "get_resume_brief", json!({ "maxChars": budget }));
            let log = self.project.log.iter();
            let own = log.clone().filter(|written| written.work == self.seat.work);
            for (source, given) in [
                (Source::Brief, text(&brief).to_owned()),
                (Source::HandoffFile, baselines::handoff_file(self.handoff, budget)),
                (Source::NewestEntries, baselines::newest_entries(log, budget)),
                (Source::NewestOfTheWork, baselines::newest_entries(own, budget)),
                (Source::Ceiling, baselines::handoff_file(&self.needs, budget)),
            ] {
                self.score.add(source, budget, &self.needs, &given);
            }
        }
    }
}
