//! All that is not the work in hand: a project's past, and a neighbour who works meanwhile.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    project::{FOLDERS, PERSON, Project, Seat},
    words::subjects,
};

const OLD_TASKS: usize = 60;
const OLD_RECORDS: usize = 500;

pub struct Noise {
    pub constraints: String,
    /// By subject: the decision in force.
    pub rules: BTreeMap<String, String>,
    /// Errors, each with its solution.
    pub solved: Vec<(String, String)>,
    neighbour: Seat,
    task: Option<Value>,
}

impl Noise {
    /// Gives the project some months of history.
    pub fn begin(project: &mut Project) -> Self {
        let constraints = project.words.sentence(15..40);
        let [body, scope, conventions] = [(); 3].map(|()| project.words.sentence(20..70));
        let charter = json!({
            "body": body,
            "scope": scope,
            "conventions": conventions,
            "constraints": constraints,
        });
        project.write(&PERSON, "set_charter", charter);
        let neighbour = Seat { agent: "gemini", folder: FOLDERS[2], session: 0, work: 0 };
        let mut noise =
            Self { constraints, rules: BTreeMap::new(), solved: Vec::new(), neighbour, task: None };
        for _ in 0..OLD_TASKS {
            (0..3).for_each(|_| noise.checkpoint(project));
            (0..OLD_RECORDS / OLD_TASKS).for_each(|_| noise.record(project));
            noise.leave_task(project);
            project.world.now += 36 * 3_600_000;
        }
        noise
    }

    /// One act of the neighbour.
    pub fn step(&mut self, project: &mut Project) {
        let seat = self.neighbour.clone();
        let subject = project.words.pick(&subjects());
        match project.words.number(0..20) {
            0..3 => self.checkpoint(project),
            3..7 => self.record(project),
            7 => self.leave_task(project),
            8..14 => {
                let path = project.words.path(&subject);
                project.edit(&seat, &path);
            }
            _ => {
                let error = project.words.error();
                let words = &mut project.words;
                let output = words.chance(0.3).then(|| words.output(&error));
                let command = format!("npm test -- {}", words.word());
                project.run(&seat, &command, output.as_deref());
            }
        }
    }

    fn checkpoint(&mut self, project: &mut Project) {
        let seat = &self.neighbour;
        let subject = project.words.pick(&subjects());
        let task = self.task.get_or_insert_with(|| {
            let title = project.words.about(&subject, 2..6);
            let text = project.words.sentence(20..80);
            project.report(seat, "request", json!({ "text": text }));
            project.write(seat, "create_task", json!({ "title": title, "description": text }))
        });
        project.hold(seat, task);
        let words = &mut project.words;
        let report = json!({
            "taskId": task, "summary": words.sentence(20..80), "nextStep": words.sentence(12..40),
            "decisions": words.sentences(0..3, 10..30),
            "evidence": [{
                "command": format!("npm test -- {}", words.word()),
                "outcome": "passed",
            }],
        });
        project.write(seat, "save_checkpoint", report);
    }

    fn leave_task(&mut self, project: &mut Project) {
        let Some(task) = self.task.take() else { return };
        project.hold(&self.neighbour, &task);
        let words = &mut project.words;
        let kind = match words.number(0..10) {
            0 => "release",
            1 => "declare_blocked",
            _ => "declare_done",
        };
        let summary = words.sentence(20..80);
        let report = json!({
            "taskId": task, "summary": summary, "nextStep": words.sentence(12..40),
            "taskTransition": { "kind": kind, "reason": words.sentence(8..20) },
        });
        project.write(&self.neighbour, "finalize_work", report);
        project.report(&self.neighbour, "turn_end", json!({ "text": summary }));
        self.neighbour.session += 1;
    }

    fn record(&mut self, project: &mut Project) {
        let words = &mut project.words;
        let subject = words.pick(&subjects());
        let title = words.about(&subject, 2..6);
        let body = words.about(&subject, 10..40);
        let (operation, arguments) = match words.number(0..40) {
            0..8 if !self.rules.contains_key(&subject) => {
                self.rules.insert(subject, body.clone());
                ("record_decision", json!({ "title": title, "decision": body }))
            }
            0..20 => ("remember", json!({ "content": body, "importance": words.number(1..11) })),
            20..25 => {
                let error = words.error();
                self.solved.push((error.clone(), body.clone()));
                ("record_error", json!({ "title": title, "error": error, "solution": body }))
            }
            25..30 => ("send_message", json!({ "to": "*", "body": body })),
            30 => ("send_message", json!({ "to": "*", "kind": "question", "body": body })),
            31 => ("open_blocker", json!({ "title": title, "body": body, "taskId": self.task })),
            32..34 => ("record_lesson", json!({ "text": body })),
            34..36 => ("create_backlog_item", json!({ "title": title, "description": body })),
            36..38 => ("create_board_card", json!({ "title": title, "description": body })),
            _ => ("create_task", json!({ "title": title, "description": body })),
        };
        project.write(&self.neighbour, operation, arguments);
    }
}
