//! The resume lab on real transcripts, from the folder that `MALOTE_TEST_SAMPLES` names. Each is
//! cut at its usage limits and at points throughout, and the facts in the brief are counted.
//! `docs/lab.md` has the method.
//!
//! `MALOTE_LAB_SAMPLES` picks `odd`, `even`, or those whose name has a text such as `codex/05`.
//! `MALOTE_LAB_SHOW=codex/05.jsonl:300` prints the briefs after that line, and
//! `MALOTE_LAB_TRACE=1` each fact that a brief lacks.

mod facts;
mod formats;
mod replay;
mod sample;
mod tally;

use std::{env, path::PathBuf};

use facts::{Facts, Kind};
use replay::Replay;
use sample::Sample;
use tally::Tally;

use super::BUDGETS;
use crate::support::{lacks, quick_or_full};

const POINTS: usize = 12;
const QUICK: [&str; 3] = ["claude-code/07", "codex/03", "opencode/01"];

fn play(sample: &Sample, shown: Option<usize>, tally: &mut Tally) {
    let mut replay = Replay::new(sample);
    let mut facts = Facts::default();
    for cut in shown.map_or_else(|| sample.cuts(POINTS), |line| vec![line]) {
        for seen in replay.advance_to(cut) {
            facts.add(seen);
        }
        let place = format!("{}:{cut}", sample.name);
        tally.cut_offs += 1;
        for budget in BUDGETS {
            let brief = replay.brief(budget);
            assert!(brief.encode_utf16().count() <= budget, "{place} is over its budget");
            tally.add(&place, budget, &facts, &brief);
            if shown.is_some() {
                println!("---- {place} in {budget} characters\n{brief}");
            }
        }
    }
}

fn is_chosen(sample: &Sample) -> bool {
    match env::var("MALOTE_LAB_SAMPLES").as_deref() {
        Ok("odd") => sample.is_odd(),
        Ok("even") => !sample.is_odd(),
        Ok(part) => sample.name.contains(part),
        Err(_) => quick_or_full(QUICK.iter().any(|name| sample.name.contains(name)), true),
    }
}

#[test]
fn the_brief_holds_what_a_successor_needs_of_a_real_session() {
    let folder = env::var_os("MALOTE_TEST_SAMPLES").map(PathBuf::from);
    if lacks("MALOTE_TEST_SAMPLES", folder.is_some()) {
        return;
    }
    let samples = Sample::all(&folder.unwrap().join("transcripts"));
    if let Ok(place) = env::var("MALOTE_LAB_SHOW") {
        let (name, line) = place.split_once(':').expect("it is like codex/05.jsonl:300");
        let sample = samples.iter().find(|it| it.name == name).expect("no such sample");
        return play(sample, Some(line.parse().unwrap()), &mut Tally::default());
    }
    let mut halves = Vec::new();
    for (name, is_odd) in [("Odd samples, tuned on", true), ("Even samples, held out", false)] {
        let mut tally = Tally::default();
        for sample in samples.iter().filter(|it| it.is_odd() == is_odd && is_chosen(it)) {
            play(sample, None, &mut tally);
        }
        if tally.cut_offs > 0 {
            println!("{name}: {tally}\n");
            halves.push(tally);
        }
    }
    assert!(!halves.is_empty(), "no sample was chosen");
    for tally in halves {
        for kind in Kind::ALL {
            assert!(tally.share(kind, 8000).is_none_or(|share| share >= 0.95), "{kind:?}");
        }
        assert!(tally.mean(4000) >= 0.90 && tally.mean(2000) >= 0.75);
        assert!(tally.stale.is_empty(), "{:#?}", tally.stale);
    }
}
