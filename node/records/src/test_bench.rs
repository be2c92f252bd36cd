//! One device with one project, in memory and with no engine, for the tests of a feature.
//!
//! A test names the feature's own functions. The bench decodes their arguments, gives them a
//! [`Context`], and stores what they write, which runs the folds. `tasks/tests.rs` is an example.

use std::{cell::RefCell, io, sync::Arc, time::Duration};

use malote_api::{
    Caller, Op, OpError, Profile, Result,
    input::{self, Masking},
};
use malote_base::Language;
use malote_secrets::Detector;
use malote_store::{Authorship, Blobs, DeviceKey, Draft, Role, SpaceId, Storage, Store, Timestamp};
use malote_sync::Protocol;
use rand::{SeedableRng, rngs::ChaCha20Rng};
use redb::{StorageBackend, backends::InMemoryBackend};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    Context, Writing, context::Asides, folds::RecordProjector,
    projects::operations::create_project, sessions::LiveSessions, survey::Answers,
};

const DEVICE_NAME: &str = "laptop";

struct InMemory;

impl Storage for InMemory {
    fn file(&self) -> io::Result<Box<dyn StorageBackend>> {
        Ok(Box::new(InMemoryBackend::new()))
    }
}

pub struct TestBench {
    store: Store,
    protocol: Protocol,
    project: SpaceId,
    caller: Caller,
    now: Timestamp,
    rng: ChaCha20Rng,
    asides: RefCell<Asides>,
    blobs: TempDir,
}

fn decode<I: Op>(arguments: Value) -> Result<I> {
    let Value::Object(fields) = arguments else { panic!("{arguments} is not an object") };
    input::decode(&input::schema_of::<I>(), fields, Masking::Off)
}

/// The error of a call that must have failed.
#[track_caller]
pub fn refusal<T>(result: Result<T>) -> OpError {
    result.err().expect("it was not refused")
}

impl TestBench {
    /// Its caller is an owner named `operator`.
    pub fn new() -> Self {
        let mut rng = ChaCha20Rng::seed_from_u64(0);
        let key = DeviceKey::from_secret([1; 32]);
        let store =
            Store::open(Box::new(InMemory), key, Arc::new(RecordProjector), &mut rng).unwrap();
        let blobs = tempfile::tempdir().unwrap();
        let protocol = Protocol::new(&store, DEVICE_NAME, Blobs::at(blobs.path().into()), &mut rng);
        let caller = Caller {
            agent: "operator".into(),
            role: Role::Owner,
            mcp: None,
            profile: Profile::Full,
            language: None,
            workplace: Arc::default(),
            detector: Detector::default(),
            remote: None,
        };
        let mut bench = Self {
            store,
            protocol: protocol.unwrap(),
            project: SpaceId::DEVICE,
            caller,
            now: Timestamp(1_800_000_000_000),
            rng,
            asides: RefCell::default(),
            blobs,
        };
        bench.write(create_project, json!({ "name": "shop", "objective": "Sell" })).unwrap();
        bench
    }

    /// Makes the calls from here on another agent's.
    pub fn act_as(&mut self, agent: &str) -> &mut Self {
        self.caller.agent = agent.into();
        self
    }

    pub fn pass_seconds(&mut self, seconds: u64) {
        self.now = self.now + Duration::from_secs(seconds);
    }

    /// What the calls have said beside their results, since this was last asked.
    pub fn take_notes(&self) -> Vec<String> {
        self.asides.take().notes
    }

    /// Runs any function that takes a context.
    pub fn within<T>(&self, run: impl FnOnce(&Context<'_>) -> T) -> T {
        run(&Context {
            view: self.store.view(self.project),
            now: self.now,
            caller: &self.caller,
            agent: &self.caller.agent,
            device: self.store.device(),
            own_name: DEVICE_NAME,
            sessions: &LiveSessions::new(Arc::new(|_| false)),
            store: &self.store,
            blobs: &Blobs::at(self.blobs.path().into()),
            protocol: &self.protocol,
            asides: &self.asides,
            answers: &Answers::new(),
            tree: None,
            searcher: None,
            language: Language::English,
        })
    }

    pub fn read<I: Op>(
        &self,
        read: fn(&Context<'_>, I) -> Result<I::Output>,
        arguments: Value,
    ) -> Result<I::Output> {
        self.within(|context| read(context, decode(arguments)?))
    }

    /// Returns the write's subject, which is mostly the id of its record.
    pub fn write<I: Op, S>(
        &mut self,
        draft: fn(&Context<'_>, &mut Writing, I) -> Result<S>,
        arguments: Value,
    ) -> Result<S> {
        let mut writing = Writing { draft: Draft::new(&mut self.rng), space: self.project };
        let subject = self.within(|context| draft(context, &mut writing, decode(arguments)?))?;
        self.project = writing.space;
        let authorship = Authorship {
            space: writing.space,
            agent: &self.caller.agent,
            kind: I::NAME,
            time: self.now,
            receipt: None,
        };
        self.store.write(writing.draft, authorship)?;
        self.store.commit()?;
        Ok(subject)
    }
}
