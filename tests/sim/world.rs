//! Nodes, and the passing of time between them.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use malote_api::{Caller, OpError, Profile, Reply};
use malote_base::BestEffort;
use malote_engine::{Call, Core, Input, Output};
use malote_services::machine::Host;
use malote_store::{Blobs, DeviceKey, Role, SpaceId, Store, Timestamp};
use malote_sync::{Effect, Message, NetworkMode};
use malote_worktree::Workplace;
use rand::{RngExt, SeedableRng, rngs::ChaCha20Rng};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    disk::Disk,
    network::{Network, Node},
    work_rights,
};

const START: u64 = 1_800_000_000_000;
/// Longer than the longest backoff, so that all who can connect have.
const RECONNECTION_SECONDS: u64 = 35;

/// A repository with one new file, which is only read. Its path is in each of its entries, so it
/// must be the same in every run.
static WORK_TREE: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("simulated-work-tree");
    if !root.exists() {
        let made = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        crate::support::git(made.path(), &["init", "--quiet", "--initial-branch=main"]);
        fs::write(made.path().join("pay.rs"), "fn pay() {}\n").unwrap();
        // Another process may have been first.
        fs::rename(made.path(), &root).best_effort();
    }
    root
});

pub struct Machine {
    pub name: String,
    pub key: DeviceKey,
    pub disk: Disk,
    pub blobs: TempDir,
    pub core: Option<Core>,
    /// How wrong its clock is, in milliseconds.
    pub skew: i64,
}

pub struct World {
    /// The true time.
    pub now: u64,
    pub rng: ChaCha20Rng,
    pub machines: Vec<Machine>,
    pub network: Network,
    /// The project of calls that name none.
    pub project: Value,
    /// Where calls are made from.
    pub folder: PathBuf,
    pub recovery_code: Value,
    replies: BTreeMap<u64, Reply>,
    /// Also the id of the last request.
    pub calls: u64,
}

impl World {
    pub fn empty(seed: u64) -> Self {
        let mut rng = ChaCha20Rng::seed_from_u64(seed);
        let network = Network::new(ChaCha20Rng::from_rng(&mut rng));
        Self {
            now: START,
            rng,
            machines: Vec::new(),
            network,
            project: Value::Null,
            folder: "/shop".into(),
            recovery_code: Value::Null,
            replies: BTreeMap::new(),
            calls: 0,
        }
    }

    /// Devices that are paired and share one project.
    pub fn with<const N: usize>(names: [&str; N]) -> (Self, [Node; N]) {
        let mut world = Self::empty(7);
        let nodes = names.map(|name| world.add(name));
        world.project = world.ok(
            0,
            "operator",
            "create_project",
            json!({ "name": "Shop", "objective": "Sell coffee" }),
        )["id"]
            .take();
        nodes[1..].iter().for_each(|&node| world.pair(0, node, json!({})));
        world.settle();
        (world, nodes)
    }

    pub fn add(&mut self, name: &str) -> Node {
        let key = DeviceKey::from_secret(self.rng.random());
        self.machines.push(Machine {
            name: name.to_owned(),
            key,
            disk: Disk::default(),
            blobs: tempfile::tempdir().unwrap(),
            core: None,
            skew: 0,
        });
        self.boot(self.machines.len() - 1);
        self.machines.len() - 1
    }

    pub fn pair(&mut self, host: Node, joiner: Node, terms: Value) {
        let mut issued = self.ok(host, "operator", "create_ticket", terms);
        if issued["recoveryCode"].is_string() {
            self.recovery_code = issued["recoveryCode"].take();
        }
        let ticket = issued["ticket"].take();
        self.ok(joiner, "operator", "join_circle", json!({ "ticket": ticket }));
    }

    pub fn boot(&mut self, node: Node) {
        self.try_boot(node).unwrap();
    }

    pub fn try_boot(&mut self, node: Node) -> Result<(), OpError> {
        let now = self.clock(node);
        let machine = &mut self.machines[node];
        let blobs = Blobs::at(machine.blobs.path().into());
        self.network.blobs.insert(node, blobs.clone());
        let host = Host {
            blobs,
            pid: 0,
            language: Default::default(),
            folder: None,
            stopwatch: Box::new(Default::default),
            network: NetworkMode::Loopback,
            device_name: machine.name.clone(),
            rng: Box::new(ChaCha20Rng::from_rng(&mut self.rng)),
            scratch: Box::new(|| Ok(Box::new(Disk::default()))),
            may_return: Arc::new(|_| false),
        };
        machine.core =
            Some(Core::open(Box::new(machine.disk.clone()), machine.key.clone(), host, now)?);
        self.step(node, Vec::new());
        Ok(())
    }

    pub fn cut_power(&mut self, node: Node) {
        let machine = &mut self.machines[node];
        machine.disk = machine.disk.after_power_cut(&mut self.rng);
        machine.core = None;
        self.network.unplug(self.now, node);
    }

    fn clock(&self, node: Node) -> Timestamp {
        Timestamp(self.now.saturating_add_signed(self.machines[node].skew))
    }

    pub fn store(&self, node: Node) -> &Store {
        self.machines[node].core.as_ref().unwrap().store()
    }

    pub fn step(&mut self, node: Node, inputs: Vec<Input>) {
        let now = self.clock(node);
        let mut finished = Vec::new();
        let Some(core) = &mut self.machines[node].core else { return };
        for output in core.step(now, inputs) {
            match output {
                Output::Reply { token, reply } => drop(self.replies.insert(token, reply)),
                Output::Links(_) | Output::Door(_) => {}
                Output::Job(job) => finished.push(job()),
                Output::Network(effect) => {
                    self.check_recipient(node, &effect);
                    self.network.perform(self.now, node, self.machines[node].key.id(), effect);
                }
            }
        }
        if finished.is_empty() {
            self.machines[node].core.iter_mut().for_each(|core| core.tidy(now));
        } else {
            self.step(node, finished);
        }
    }

    /// No device ever sends entries, or work, to one that it knows may not have them.
    fn check_recipient(&self, node: Node, effect: &Effect) {
        let (Effect::Send { link, .. } | Effect::ServeBlob { link, .. }) = effect else { return };
        let Some(other) = self.network.other_end(node, *link) else { return };
        let store = self.store(node);
        let recipient = self.machines[other].key.id();
        if let Effect::Send { message: Message::Entries { space, .. }, .. } = effect {
            assert!(
                store.view(*space).role_of(recipient).is_ok_and(|role| role.is_some()),
                "node {node} sent {space} to node {other}, which may not have it"
            );
        }
        match (effect, self.network.asked_of(node, *link)) {
            (Effect::Send { message, .. }, _) => {
                work_rights::check_message(store, recipient, message)
            }
            (Effect::ServeBlob { allowed: true, .. }, Some(blob)) => {
                work_rights::check_blob(store, recipient, blob)
            }
            _ => {}
        }
    }

    /// Moves time to the next thing that happens, if that is by `limit`, and lets it happen.
    fn advance(&mut self, limit: u64) -> bool {
        let wake = |node: Node| {
            Some((
                self.now
                    + self.machines[node]
                        .core
                        .as_ref()?
                        .next_wake(self.clock(node))
                        .0
                        .saturating_sub(self.clock(node).0),
                node,
            ))
        };
        let wake = (0..self.machines.len()).filter_map(wake).min();
        let next = self.network.next_arrival().into_iter().chain(wake.map(|(time, _)| time)).min();
        let Some(next) = next.filter(|&next| next <= limit) else { return false };
        self.now = self.now.max(next);
        match (self.network.arrived(self.now), wake) {
            (Some((node, event)), _) => self.step(node, vec![Input::Network(event)]),
            (None, Some((_, node))) => self.step(node, Vec::new()),
            (None, None) => unreachable!("something was due"),
        }
        true
    }

    pub fn pass_millis(&mut self, millis: u64) {
        let end = self.now + millis;
        let mut steps = 0..1_000_000;
        while self.advance(end) {
            assert!(steps.next().is_some(), "the nodes never come to rest");
        }
        self.now = end;
    }

    pub fn pass(&mut self, seconds: u64) {
        self.pass_millis(seconds * 1000);
    }

    /// Lets connected nodes say all that they have to.
    pub fn settle(&mut self) {
        for _ in 0..10_000 {
            if !self.network.is_busy() {
                return;
            }
            self.pass_millis(self.network.longest_delay);
        }
        panic!("the network never falls silent");
    }

    pub fn separate(&mut self, a: Node, b: Node) {
        self.network.cut(self.now, a, b);
        self.settle();
    }

    pub fn reunite(&mut self) {
        self.network.mend();
        self.pass(RECONNECTION_SECONDS);
        self.settle();
    }

    /// Makes a call without waiting for it. `request` is its id, which a repeat shares.
    pub fn begin(
        &mut self,
        node: Node,
        agent: &str,
        operation: &str,
        mut arguments: Value,
        request: Option<u128>,
    ) -> u64 {
        self.calls += 1;
        if operation != "create_ticket" {
            arguments["project"] = self.project.clone();
        }
        let caller = Arc::new(Caller {
            agent: agent.into(),
            role: Role::Owner,
            mcp: None,
            profile: Profile::Core,
            language: None,
            remote: None,
            detector: Default::default(),
            workplace: Arc::new(match operation {
                // Only this runs git, which is slow beside all the rest.
                "take_snapshot" => Workplace {
                    folder: "/shop".into(),
                    worktree: Some(WORK_TREE.clone()),
                    repository: Some("/shop".into()),
                },
                _ => Workplace { folder: self.folder.clone(), ..Workplace::default() },
            }),
        });
        let token = self.calls;
        let request = request.unwrap_or(self.calls.into());
        self.step(
            node,
            vec![Input::Call(Call {
                token,
                request,
                caller,
                operation: operation.into(),
                arguments,
            })],
        );
        token
    }

    pub fn finish(&mut self, token: u64) -> Reply {
        let limit = self.now + 120_000;
        loop {
            if let Some(reply) = self.replies.remove(&token) {
                return reply;
            }
            assert!(self.advance(limit), "a call was never answered");
        }
    }

    pub fn reply(&mut self, node: Node, agent: &str, operation: &str, arguments: Value) -> Reply {
        let token = self.begin(node, agent, operation, arguments, None);
        self.finish(token)
    }

    pub fn call(
        &mut self,
        node: Node,
        agent: &str,
        operation: &str,
        arguments: Value,
    ) -> Result<Value, OpError> {
        self.reply(node, agent, operation, arguments).result
    }

    #[track_caller]
    pub fn ok(&mut self, node: Node, agent: &str, operation: &str, arguments: Value) -> Value {
        match self.call(node, agent, operation, arguments) {
            Ok(value) => value,
            Err(error) => panic!("{operation} failed: {error}"),
        }
    }

    /// The code of a call that must fail.
    #[track_caller]
    pub fn refusal(
        &mut self,
        node: Node,
        agent: &str,
        operation: &str,
        arguments: Value,
    ) -> String {
        self.call(node, agent, operation, arguments).expect_err(operation).code.to_string()
    }

    /// The person at a device does something, and all who are connected hear of it.
    #[track_caller]
    pub fn act(&mut self, node: Node, operation: &str, arguments: Value) -> Value {
        let result = self.ok(node, "operator", operation, arguments);
        self.pass(2);
        self.settle();
        result
    }

    /// Creates a task, and lets it reach all who are connected.
    pub fn add_task(&mut self, title: &str) -> Value {
        let id = self.ok(0, "operator", "create_task", json!({ "title": title }))["id"].take();
        self.settle();
        id
    }

    pub fn task(&mut self, node: Node, id: &Value) -> Value {
        self.ok(node, "operator", "get_task", json!({ "taskId": id }))
    }

    pub fn brief(&mut self, node: Node, agent: &str) -> String {
        self.ok(node, agent, "get_resume_brief", json!({})).as_str().unwrap().to_owned()
    }

    pub fn entries(&self, node: Node) -> u64 {
        let project: SpaceId = self.project.as_str().unwrap().parse().unwrap();
        self.store(node).view(project).held().unwrap().entries()
    }

    /// Every node's state is that of a rebuild, and of every other node.
    #[track_caller]
    pub fn assert_converged(&mut self) {
        let reports: Vec<_> = (0..self.machines.len())
            .map(|node| self.ok(node, "operator", "verify_store", json!({})))
            .collect();
        assert!(reports.iter().all(|report| *report == reports[0]), "{reports:#?}");
    }
}
