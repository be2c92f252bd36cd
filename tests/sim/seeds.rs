//! The simulator: from one seed, 2 to 8 devices, random operations and random faults, and then
//! the promises checked.
//!
//! `MALOTE_SIM_SEEDS=0..5000` picks the seeds; `MALOTE_SIM_TRACE=1` prints each step.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    ops::Range,
    panic::catch_unwind,
    path::PathBuf,
    sync::{LazyLock, Mutex},
    thread,
};

use rand::{RngExt, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{
    checks::Model,
    disk::{Disk, Health},
    generators::{self, Generated},
    network::Node,
    world::World,
};
use crate::support::{quick_or_full, seeds_in};

/// For the further runs that favour the operations which have yet to succeed.
const SPARE_SEEDS: Range<u64> = 1_000_000..1_000_050;
const STEPS: usize = 130;
const HOUR: i64 = 3_600_000;

static WRITES: LazyLock<Vec<&str>> = LazyLock::new(|| writes().map(|it| it.name).collect());

struct Backup {
    disk: Disk,
    blobs: Vec<(PathBuf, Vec<u8>)>,
    /// How many writes the model had been told of.
    writes: usize,
}

pub struct Run {
    pub world: World,
    pub model: Model,
    /// Whether this run may revoke, lower and recover.
    pub stormy: bool,
    /// The last one made, and its terms.
    pub ticket: Option<(Value, Value)>,
    backups: BTreeMap<Node, Backup>,
    succeeded: BTreeSet<&'static str>,
    /// Half of the calls are of these, until each has succeeded.
    favoured: BTreeSet<&'static str>,
}

fn trace(line: impl FnOnce() -> String) {
    if env::var_os("MALOTE_SIM_TRACE").is_some() {
        println!("{}", line());
    }
}

impl Run {
    pub fn new(seed: u64) -> Self {
        let mut world = World::empty(seed);
        let devices = [2, 2, 3, 3, 3, 4, 4, 5, 6, 8][world.rng.random_range(0..10)];
        for node in 0..devices {
            world.add(&format!("device-{node}"));
            world.machines[node].skew = if world.rng.random_bool(0.3) {
                world.rng.random_range(-5 * HOUR..5 * HOUR)
            } else {
                0
            };
            world.ok(
                node,
                "operator",
                "link_folder",
                json!({ "repository": { "rootCommit": "c0ffee" } }),
            );
        }
        for title in ["First", "Second"] {
            world.ok(0, "operator", "create_task", json!({ "title": title }));
        }
        super::record_generators::plant(&mut world);
        super::memory_generators::plant(&mut world);
        let shared = world.ok(0, "operator", "list_projects", json!({}))[0]["id"].take();
        let mut model = Model::default();
        let mut owners = vec![0];
        // The last may join later, with whatever it wrote alone.
        for node in 1..if devices > 2 && world.rng.random_bool(0.6) { devices - 1 } else { devices }
        {
            let host = *owners.choose(&mut world.rng).unwrap();
            let only = json!(world.rng.random_bool(0.2).then_some([&shared]));
            let terms = json!({ "only": only, "withWork": generators::work_choice(&mut world) });
            world.pair(host, node, terms.clone());
            model.grant(node, &terms);
            owners.extend(only.is_null().then_some(node));
        }
        model.grant(0, &Value::Null);
        let ticket = world.ok(0, "operator", "create_ticket", json!({}))["ticket"].take();
        world.network.longest_delay = [2, 30, 300][world.rng.random_range(0..3)];
        Self {
            stormy: world.rng.random_bool(0.5),
            world,
            model,
            ticket: Some((ticket, Value::Null)),
            backups: BTreeMap::new(),
            succeeded: BTreeSet::new(),
            favoured: BTreeSet::new(),
        }
    }

    pub fn running(&self) -> Vec<Node> {
        (0..self.world.machines.len())
            .filter(|&node| self.world.machines[node].core.is_some())
            .collect()
    }

    fn choose_operation(&mut self) -> &'static str {
        let rng = &mut self.world.rng;
        let wanted = Vec::from_iter(self.favoured.difference(&self.succeeded).copied());
        if !wanted.is_empty() && rng.random() {
            return wanted.choose(rng).unwrap();
        }
        WRITES.choose_weighted(rng, |name| generators::weight(name)).unwrap()
    }

    fn operate(&mut self, node: Node) {
        let operation = self.choose_operation();
        self.world.project = Value::Null;
        let oldest = self.world.rng.random_bool(0.7).then_some(1);
        self.world.project =
            generators::pick(self, node, "list_projects", json!({ "limit": oldest }))["id"].take();
        let Some(call) = generators::generate(self, node, operation) else { return };
        // Often another device does much the same before it can have heard.
        let rival = self
            .running()
            .choose(&mut self.world.rng)
            .copied()
            .filter(|&other| other != node && generators::may_have_rival(operation));
        if let Some(other) = rival.filter(|_| self.world.rng.random_bool(0.4)) {
            let arguments =
                serde_json::from_str(&call.arguments.to_string().replace("words-", "other-"))
                    .unwrap();
            self.perform(
                operation,
                Generated { node: other, agent: call.agent.clone(), arguments },
            );
        }
        self.perform(operation, call);
    }

    fn perform(&mut self, operation: &'static str, call: Generated) {
        let request = u128::from(self.world.calls + 1);
        let result = self.world.call(call.node, &call.agent, operation, call.arguments.clone());
        trace(|| {
            format!(
                "{} {} {operation} {} -> {:?}",
                call.node,
                call.agent,
                call.arguments,
                result.as_ref().map(drop).map_err(|error| &error.message)
            )
        });
        match result {
            Ok(result) => {
                self.succeeded.insert(operation);
                self.model.acknowledged(
                    &self.world,
                    call.node,
                    operation,
                    &call.arguments,
                    &result,
                );
                if operation == "create_ticket" {
                    self.ticket = Some((result["ticket"].clone(), call.arguments.clone()));
                }
            }
            Err(error) => self.model.refused(&self.world, call.node, operation, request, &error),
        }
    }

    /// Several devices claim one task at the same moment.
    fn race(&mut self, node: Node) {
        let task =
            generators::pick(self, node, "list_tasks", json!({ "ready": true }))["id"].take();
        let racers: Vec<_> = self.running().sample(&mut self.world.rng, 3).copied().collect();
        let calls: Vec<_> = racers
            .iter()
            .map(|&node| {
                self.world.begin(node, "claude", "claim_task", json!({ "taskId": task }), None)
            })
            .collect();
        let won = calls.into_iter().filter_map(|call| self.world.finish(call).result.ok());
        let confirmed = won.filter(|task| task["lease"]["status"] == "confirmed").count();
        trace(|| format!("{racers:?} race for {task}: {confirmed} confirmed"));
        // A lease is confirmed among the devices that its holder knows to be in the circle.
        let circles: BTreeSet<_> =
            racers.iter().map(|&node| self.model.circle_of(&self.world, node)).collect();
        assert!(confirmed <= 1 || circles.len() > 1 || self.stormy, "two confirmed holders");
    }

    fn restart(&mut self, node: Node) {
        self.world.boot(node);
        self.model.check_durable(&self.world, node);
    }

    fn fault(&mut self, node: Node) {
        let now = self.world.now;
        let world = &mut self.world;
        let other = world.rng.random_range(0..world.machines.len());
        let kind = world.rng.random_range(0..17);
        trace(|| format!("fault {kind} on {node}, with {other}"));
        match kind {
            0 => world.network.cut(now, node, other),
            1..=4 => {
                (0..world.machines.len()).for_each(|other| world.network.cut(now, node, other))
            }
            5 => world.network.sever(now, |one, _| one == node),
            11 | 12 => world.network.mend(),
            6 | 7 => world.cut_power(node),
            8 => world.machines[node].disk.set_health(Health::Failing {
                after: world.rng.random_range(0..30),
                for_good: world.rng.random(),
            }),
            9 => world.machines[node].disk.set_health(Health::Full),
            10 => world.machines[node].skew = world.rng.random_range(-5 * HOUR..5 * HOUR),
            _ => self.back_up_or_restore(node),
        }
    }

    fn back_up_or_restore(&mut self, node: Node) {
        let folder = self.world.machines[node].blobs.path().to_owned();
        let Some(backup) = self.backups.remove(&node) else {
            let files = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
            let disk = self.world.machines[node].disk.after_power_cut(&mut self.world.rng);
            let blobs = files.map(|path| (path.clone(), fs::read(path).unwrap())).collect();
            self.backups.insert(node, Backup { disk, blobs, writes: self.model.writes() });
            return;
        };
        self.world.cut_power(node);
        self.world.machines[node].disk = backup.disk;
        fs::read_dir(&folder)
            .unwrap()
            .for_each(|file| fs::remove_file(file.unwrap().path()).unwrap());
        backup.blobs.into_iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        self.model.restored(node, backup.writes);
    }

    pub fn step(&mut self) {
        let node = self.world.rng.random_range(0..self.world.machines.len());
        if self.world.machines[node].core.is_none() {
            return self.restart(node);
        }
        let disk = self.world.machines[node].disk.clone();
        match self.world.rng.random_range(0..100) {
            ..40 if disk.health() == (Health::Failing { after: 0, for_good: true }) => {
                self.world.cut_power(node)
            }
            ..30 if disk.health() == Health::Full => disk.set_health(Health::Sound),
            ..80 => self.operate(node),
            80..85 => self.race(node),
            _ => self.fault(node),
        }
        let pause = [0, 0, 1, 5, 50, 500, 3000, 40_000][self.world.rng.random_range(0..8)];
        self.world.pass_millis(pause);
    }

    pub fn heal(&mut self) {
        for node in 0..self.world.machines.len() {
            match self.world.machines[node].core {
                Some(_) => self.world.machines[node].disk.set_health(Health::Sound),
                None => self.restart(node),
            }
            self.world.ok(node, "operator", "pause_sync", json!({ "paused": false }));
        }
        // A device may need a first round to learn where another is, or that it is a member.
        (0..3).for_each(|_| self.world.reunite());
    }
}

/// Every operation that writes, but those that need a data folder or a real work tree, imports, and
/// those of credentials, which never sync.
fn writes() -> impl Iterator<Item = &'static malote_api::Operation> {
    const UNSIMULATED: &str = "
        export_docs git_snapshot enable_embeddings disable_embeddings import_path \
import_project_bundle export_archive
        create_backup delete_backup run_recovery_drill restore_backup create_auth_token \
revoke_auth_token enable_auth_token create_account set_account_status
        reset_password change_password sign_in sign_out open_dashboard sign_in_by_link \
close_dashboard add_project_member remove_project_member";
    malote_engine::operations()
        .filter(|it| !it.read_only && UNSIMULATED.split_whitespace().all(|name| name != it.name))
}

/// Devices with random projects, none of which has a late entry.
pub fn after_random_work(seed: u64, steps: usize) -> World {
    let mut run = Run { stormy: false, ..Run::new(seed) };
    (0..steps).for_each(|_| run.step());
    run.heal();
    run.world
}

/// Returns a digest of the whole run, and the operations that succeeded in it.
fn simulate(mut run: Run, steps: usize) -> (String, BTreeSet<&'static str>) {
    (0..steps).for_each(|_| run.step());
    run.heal();
    let digest = run.model.check_all(&mut run.world);
    (format!("{digest} {} {}", run.world.network.bytes_sent, run.world.now), run.succeeded)
}

/// Some operations need a state that is rare, so a few seeds may miss them by chance. One that
/// still fails when it is tried again and again has a generator that does not fit it.
fn make_each_succeed(mut missing: BTreeSet<&'static str>) {
    for seed in SPARE_SEEDS {
        if missing.is_empty() {
            return;
        }
        println!("seed {seed} favours {missing:?}");
        let (_, succeeded) = simulate(Run { favoured: missing.clone(), ..Run::new(seed) }, STEPS);
        missing.retain(|name| !succeeded.contains(name));
    }
    assert!(missing.is_empty(), "these never succeeded: {missing:?}");
}

#[test]
fn the_promises_hold_under_random_faults() {
    let usual = quick_or_full(0..6, 0..30);
    let seeds = seeds_in("MALOTE_SIM_SEEDS", usual.clone());
    let queue = Mutex::new(seeds.clone());
    let succeeded = Mutex::new(BTreeSet::new());
    let failed = Mutex::new(BTreeSet::new());
    let work = || {
        let next = || queue.lock().unwrap().next().filter(|_| failed.lock().unwrap().len() < 5);
        while let Some(seed) = next() {
            match catch_unwind(|| simulate(Run::new(seed), STEPS)) {
                Ok((_, operations)) => succeeded.lock().unwrap().extend(operations),
                Err(_) => drop(failed.lock().unwrap().insert(seed)),
            }
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().map_or(1, usize::from))
            .for_each(|_| drop(scope.spawn(work)))
    });
    let failed = failed.into_inner().unwrap();
    assert!(
        failed.is_empty(),
        "seeds {failed:?} failed; run one alone with MALOTE_SIM_SEEDS=N..N+1 MALOTE_SIM_TRACE=1"
    );

    if seeds.count() >= usual.count() {
        let succeeded = succeeded.into_inner().unwrap();
        make_each_succeed(WRITES.iter().copied().filter(|it| !succeeded.contains(it)).collect());
    }
}

#[test]
fn one_seed_always_gives_one_digest() {
    let digest = |seed| simulate(Run::new(seed), quick_or_full(40, STEPS)).0;
    let first = digest(1);
    assert_eq!(first, digest(1));
    assert_ne!(first, digest(2));
}

#[test]
fn seeds_that_once_failed_pass() {
    [559, 1813, 4916]
        .into_iter()
        .for_each(|seed| assert!(!simulate(Run::new(seed), STEPS).1.is_empty()));
}
