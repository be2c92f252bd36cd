//! Playing a sample into a simulated node, through the product's own readers.

use std::fs;

use malote_agents::{
    clients,
    hooks::SessionEvent,
    transcripts::{Bookmark, Transcript},
};
use malote_api::work::activity::{HookMoment, RecordActivity};
use malote_base::Timestamp;
use serde_json::json;
use tempfile::TempDir;

use super::{facts::Seen, formats::Oracle};
use crate::{
    sim::world::World,
    support::{
        git,
        samples::{Records, Sample},
        text,
    },
};

const STEPS_IN_A_CALL: usize = 200;

pub struct Replay {
    world: World,
    _scratch: TempDir,
    records: Records,
    transcript: Transcript,
    bookmark: Bookmark,
    oracle: Oracle,
    played: usize,
    /// What moves the sample's times up to the node's.
    shift: Option<i64>,
}

impl Replay {
    pub fn new(sample: &Sample) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let folder = root.join("shop");
        fs::create_dir(&folder).unwrap();
        git(&folder, &["init", "--quiet"]);
        let (mut world, _) = World::with(["laptop"]);
        world.folder = folder.clone();
        world.ok(0, "operator", "link_folder", json!({ "link": "Shop" }));
        let records = sample.records(&folder);
        let transcript = Transcript {
            client: clients::named(sample.client()).unwrap(),
            session: records.session(),
            path: root.join(sample.name.replace('/', "-")),
            folder: folder.clone(),
            modified: Timestamp(world.now),
        };
        Self {
            world,
            _scratch: scratch,
            records,
            transcript,
            bookmark: Bookmark::default(),
            oracle: Oracle::new(sample.client(), &folder),
            played: 0,
            shift: None,
        }
    }

    fn activity(&mut self, event: SessionEvent) -> RecordActivity {
        let now = self.world.now;
        let at = event.at.map_or(now, |at| {
            at.0.saturating_add_signed(*self.shift.get_or_insert(now as i64 - at.0 as i64))
        });
        self.world.now = now.max(at);
        let step = event.step;
        RecordActivity {
            client: event.client,
            session: self.transcript.session.clone(),
            subagent: event.subagent,
            event_id: event.id,
            moment: step.moment,
            text: step.text,
            files: step.files,
            ran: step.ran,
            plan: step.plan,
            answers: step.answers,
            delegation: step.delegation,
            quota: step.quota,
            at: Some(Timestamp(at)),
            ..RecordActivity::default()
        }
    }

    /// Records the transcript up to a record, and cuts its agent off there. Gives what the oracle
    /// sees in the same records.
    pub fn advance_to(&mut self, count: usize) -> Vec<Seen> {
        fs::write(&self.transcript.path, self.records.file(count)).unwrap();
        let mut events = Vec::new();
        self.transcript.read(&mut self.bookmark, &mut |event| events.push(event)).unwrap();
        let client = self.transcript.client;
        let mut limit = SessionEvent { client: client.name().to_owned(), ..Default::default() };
        limit.step.moment = HookMoment::UsageLimit;
        events.push(limit);
        let steps = Vec::from_iter(events.into_iter().map(|event| self.activity(event)));
        for steps in steps.chunks(STEPS_IN_A_CALL) {
            self.world.ok(0, client.agent_name(), "record_session", json!({ "steps": steps }));
        }
        let new = &self.records.all[std::mem::replace(&mut self.played, count)..count];
        new.iter().flat_map(|record| self.oracle.read(record)).collect()
    }

    /// A reader for each budget and cut, since a brief tells what is new to its reader.
    pub fn brief(&mut self, budget: usize) -> String {
        let reader = format!("reader-{}-{budget}", self.played);
        let brief = self.world.ok(0, &reader, "get_resume_brief", json!({ "maxChars": budget }));
        text(&brief).to_owned()
    }
}
