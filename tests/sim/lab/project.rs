//! A project on a simulated node, and a plain record of all that is written to it.

use rand::{SeedableRng, rngs::ChaCha20Rng};
use serde_json::{Value, json};

use super::words::Words;
use crate::{sim::world::World, support::with};

pub const FOLDERS: [&str; 3] = ["/shop", "/shop-second", "/shop-third"];
/// The arguments that are no prose.
const LABELS: &str =
    "taskId blockerId lineId key client session moment status outcome kind to link";

/// An agent's session in a work tree.
#[derive(Clone)]
pub struct Seat {
    pub agent: &'static str,
    pub folder: &'static str,
    pub session: usize,
    /// The piece of work that it is on; 0 for the noise.
    pub work: usize,
}

pub struct Written {
    pub work: usize,
    pub text: String,
}

pub struct Project {
    pub world: World,
    pub words: Words,
    pub log: Vec<Written>,
}

pub const PERSON: Seat = Seat { agent: "operator", folder: FOLDERS[0], session: 0, work: 0 };

impl Project {
    pub fn new(seed: u64) -> Self {
        let (world, _) = World::with(["laptop"]);
        let mut project =
            Self { world, words: Words(ChaCha20Rng::seed_from_u64(seed)), log: Vec::new() };
        for folder in FOLDERS {
            project.read(&Seat { folder, ..PERSON }, "link_folder", json!({ "link": "Shop" }));
        }
        project
    }

    #[track_caller]
    pub fn read(&mut self, seat: &Seat, operation: &str, arguments: Value) -> Value {
        self.world.folder = seat.folder.into();
        self.world.ok(0, seat.agent, operation, arguments)
    }

    /// Returns the id of what it made.
    #[track_caller]
    pub fn write(&mut self, seat: &Seat, operation: &str, arguments: Value) -> Value {
        self.note(seat, &arguments);
        self.read(seat, operation, arguments)["id"].take()
    }

    /// As a client's hook does.
    pub fn report(&mut self, seat: &Seat, moment: &str, activity: Value) {
        let source =
            json!({ "client": seat.agent, "session": seat.session.to_string(), "moment": moment });
        self.write(seat, "record_activity", with(&source, activity));
    }

    pub fn edit(&mut self, seat: &Seat, path: &str) {
        self.report(seat, "tool", json!({ "files": [format!("{}/{path}", seat.folder)] }));
    }

    /// With an output, it fails.
    pub fn run(&mut self, seat: &Seat, command: &str, output: Option<&str>) {
        let ran = json!({ "command": command, "failed": output.is_some(), "output": output });
        self.report(seat, "tool", json!({ "ran": ran }));
    }

    /// Claims a task, unless the seat has it already.
    pub fn hold(&mut self, seat: &Seat, task: &Value) {
        if self.read(seat, "get_task", json!({ "taskId": task }))["lease"]["agent"] != seat.agent {
            let claim = json!({
                "taskId": task,
                "takeover": true,
                "reason": "Its holder stopped",
                "leaseSeconds": 3600,
            });
            self.read(seat, "claim_task", claim);
        }
    }

    fn note(&mut self, seat: &Seat, value: &Value) {
        match value {
            Value::String(text) => {
                let text = text.trim_start_matches(&format!("{}/", seat.folder)).to_owned();
                self.log.push(Written { work: seat.work, text });
            }
            Value::Array(items) => items.iter().for_each(|item| self.note(seat, item)),
            Value::Object(fields) => fields
                .iter()
                .filter(|(name, _)| LABELS.split(' ').all(|label| label != *name))
                .for_each(|(_, field)| self.note(seat, field)),
            _ => {}
        }
    }
}
