//! Two agents, each with a server of its own, write to the same records at once.

use std::{
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use super::{
    install::Installed,
    records::{Record, Records},
    tools::Tool,
};

const WRITES_EACH: usize = 50;
/// For a tool that indexes in the background.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Losses {
    pub acknowledged: usize,
    /// Those that a third server, started afterwards, does not find by their titles.
    pub lost: usize,
}

pub fn count(tool: Tool, installed: &Installed) -> Losses {
    let records = Records::new(1 + 2 * WRITES_EACH).stored;
    let instance = tool.holding(&records[..1], installed);
    let start = Barrier::new(2);
    let mut written: Vec<&Record> = thread::scope(|scope| {
        let writers = records[1..].chunks(WRITES_EACH).map(|records| {
            let mut client = instance.serve();
            let start = &start;
            scope.spawn(move || {
                start.wait();
                let acknowledged =
                    records.iter().filter(|it| client.call(tool.writing(it)).is_ok());
                acknowledged.collect::<Vec<_>>()
            })
        });
        writers.collect::<Vec<_>>().into_iter().flat_map(|it| it.join().unwrap()).collect()
    });
    instance.stop();
    let acknowledged = written.len();
    let mut reader = instance.serve();
    let started = Instant::now();
    // A search that does not work would pass for the loss of every write.
    tool.search(&mut reader, records[0].body.rsplit_once(' ').unwrap().1);
    loop {
        let is_last = started.elapsed() > PATIENCE;
        // A reply may repeat the query, so that is not the whole title.
        written.retain(|Record { title, .. }| {
            !reader
                .call(tool.searching(title.rsplit_once(' ').unwrap().0))
                .unwrap()
                .1
                .contains(title)
        });
        if written.is_empty() || is_last {
            return Losses { acknowledged, lost: written.len() };
        }
        thread::sleep(PATIENCE / 3);
    }
}
