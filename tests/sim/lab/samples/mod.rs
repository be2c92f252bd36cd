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
mod tally;

use std::{
    env,
    path::{Path, PathBuf},
};

use facts::{Facts, Kind, Seen};
use formats::Oracle;
use replay::Replay;
use tally::Tally;

use super::BUDGETS;
use crate::support::{lacks, quick_or_full, samples::Sample};

const POINTS: usize = 12;
const QUICK: [&str; 3] = ["claude-code/07", "codex/03", "opencode/01"];

fn is_odd(sample: &Sample) -> bool {
    sample.name.split('.').next().unwrap().ends_with(['1', '3', '5', '7', '9'])
}

/// After how many records it is cut: at each usage limit, and at evenly spread points. Few of
/// those find a test failing, so it is also cut after each run that failed.
fn cuts(sample: &Sample) -> Vec<usize> {
    let folder = Path::new("/shop");
    let records = sample.records(folder).all;
    let count = records.len();
    let mut cuts = Vec::from_iter((1..=POINTS).map(|point| (point * count).div_ceil(POINTS)));
    cuts.extend(&sample.limit_lines);
    let mut oracle = Oracle::new(sample.client(), folder);
    let failed =
        (1..).zip(&records).filter(|(_, it)| oracle.read(it).iter().any(Seen::is_failed_test));
    cuts.extend(failed.map(|(count, _)| count));
    cuts.sort_unstable();
    cuts.dedup();
    cuts
}

fn play(sample: &Sample, shown: Option<usize>, tally: &mut Tally) {
    let mut replay = Replay::new(sample);
    let mut facts = Facts::default();
    for cut in shown.map_or_else(|| cuts(sample), |line| vec![line]) {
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
        Ok("odd") => is_odd(sample),
        Ok("even") => !is_odd(sample),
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
    for (name, is_tuned) in [("Odd samples, tuned on", true), ("Even samples, held out", false)] {
        let mut tally = Tally::default();
        for sample in samples.iter().filter(|it| is_odd(it) == is_tuned && is_chosen(it)) {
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
