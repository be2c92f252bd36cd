//! Malote beside the tools that it replaces: over MCP's standard input and output, in turns, on the
//! same records. It writes its tables and chart into `docs/`.

mod chart;
mod client;
mod git;
mod install;
mod losses;
mod records;
mod report;
mod tools;

use std::time::{Duration, Instant};

use client::Client;
use install::Installed;
use records::Records;
use report::{Footprint, Report, Timing};
use tools::{Action, Instance, Tool};

use crate::measure::{Samples, at_least, resident_with_children, setting};

const ROUNDS: u32 = 300;
/// What one tool may spend on one action. A slow one sits out some rounds, evenly.
const ALLOWANCE: Duration = Duration::from_secs(15);
const FEWEST_SAMPLES: u32 = 10;
const STARTS: usize = 5;

struct Contest {
    records: &'static str,
    /// Malote first.
    tools: &'static [Tool],
    actions: &'static [Action],
    /// At this size, Malote is to be so many times as fast as the second tool, in these actions.
    target: (usize, f64, &'static [Action]),
}

const CONTESTS: [Contest; 2] = [
    Contest {
        records: "notes",
        tools: &[Tool::MaloteNotes, Tool::MemoryServer, Tool::BasicMemory],
        actions: &[Action::Write, Action::SearchAfterWrite, Action::Search],
        target: (10_000, 20.0, &[Action::Write, Action::Search]),
    },
    Contest {
        records: "tasks",
        tools: &[Tool::MaloteTasks, Tool::Backlog],
        actions: &[Action::Write, Action::SearchAfterWrite, Action::Search, Action::List],
        target: (1000, 100.0, &[Action::Write, Action::Search, Action::List]),
    },
];

/// For each action, the samples of each tool.
fn race(
    contest: &Contest,
    entrants: &mut [(&Instance, Client)],
    records: &mut Records,
) -> Vec<Vec<Samples>> {
    let each = || entrants.iter().map(|_| Samples::default()).collect::<Vec<_>>();
    let mut all: Vec<_> = contest.actions.iter().map(|_| each()).collect();
    for round in 0..ROUNDS {
        let share = |samples: &Samples| {
            samples.total() <= ALLOWANCE * round / ROUNDS
                || samples.count() <= (FEWEST_SAMPLES * round / ROUNDS) as usize
        };
        // A tool takes part in a whole round or none of it, so that a search does follow its write.
        let plays: Vec<_> =
            (0..entrants.len()).map(|at| all.iter().all(|of| share(&of[at]))).collect();
        let record = records.next();
        for (&action, samples) in contest.actions.iter().zip(&mut all) {
            let word = records.word();
            for (at, (instance, client)) in entrants.iter_mut().enumerate().filter(|it| plays[it.0])
            {
                samples[at].push(instance.tool.perform(client, action, &record, &word));
            }
        }
    }
    all
}

/// Ends the instance's server.
fn footprint(instance: &Instance, mut client: Client, records: &mut Records) -> Footprint {
    let processes = [client.pid()].into_iter().chain(instance.node());
    let megabytes = processes.map(resident_with_children).sum();
    let tools = client.request("tools/list", serde_json::json!({})).1["tools"].take();
    drop(client);
    let mut starts = Samples::default();
    for _ in 0..STARTS {
        instance.stop();
        let started = Instant::now();
        let mut client = instance.serve();
        instance.tool.search(&mut client, &records.word());
        starts.push(started.elapsed());
    }
    instance.stop();
    Footprint {
        tools: crate::support::list(&tools).len(),
        tools_bytes: tools.to_string().len(),
        start_ms: starts.median_ms(),
        megabytes,
        disk_bytes: instance.disk_bytes(),
    }
}

fn hold(contest: &Contest, size: usize, installed: &Installed, report: &mut Report) {
    let tools: Vec<_> = contest.tools.iter().filter(|tool| size <= tool.bears()).collect();
    if tools.len() < 2 {
        return;
    }
    let mut records = Records::new(size);
    let instances: Vec<_> =
        tools.iter().map(|tool| tool.holding(&records.stored, installed)).collect();
    let mut entrants: Vec<_> =
        instances.iter().map(|instance| (instance, instance.serve())).collect();
    // Nobody is timed while it loads, indexes or compiles.
    for (instance, client) in &mut entrants {
        for _ in 0..3 {
            instance.tool.search(client, &records.word());
        }
    }
    std::thread::sleep(Duration::from_secs(3));

    for (&action, samples) in contest.actions.iter().zip(race(contest, &mut entrants, &mut records))
    {
        let name = format!("{} {}, {}", report::grouped(size), contest.records, action.name());
        let tools = tools.iter().map(|tool| tool.name());
        let timing = Timing { name, samples: tools.zip(samples).collect() };
        timing.print();
        let (at, times, actions) = contest.target;
        let is_target = size == at && actions.contains(&action);
        if is_target {
            at_least(&timing.name, timing.lead(1), "x", times);
        }
        report.timings.push((timing, is_target.then_some(times)));
    }
    if size == report::FOOTPRINT_SIZE {
        for (instance, client) in entrants {
            let name = format!("{}, {}", instance.tool.name(), contest.records);
            let footprint = footprint(instance, client, &mut records);
            report.footprints.push((name, footprint, losses::count(instance.tool, installed)));
        }
    }
}

pub fn run() {
    let installed = Installed::ensure();
    let largest = setting("RECORDS", 100_000);
    let mut report = Report::begin();
    for contest in &CONTESTS {
        for size in [1000, 10_000, 100_000].into_iter().filter(|&size| size <= largest) {
            hold(contest, size, &installed, &mut report);
        }
    }
    let visible = git::race();
    visible.print();
    at_least(&visible.name, visible.lead(1), "x", 10.0);
    report.timings.push((visible, Some(10.0)));
    report.publish();
}
