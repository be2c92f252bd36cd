//! The resume lab's scripted suite: sessions are cut off at random steps, in projects with long
//! noisy histories, and the facts that reach the successor are counted. `docs/lab.md` has the
//! method.
//!
//! `MALOTE_LAB_SEEDS=1000..1040` picks the projects; `MALOTE_LAB_TRACE=1` prints each brief that
//! lacks a fact at the largest budget, and `MALOTE_LAB_BUDGET=2000` looks at that one instead.

mod baselines;
mod needs;
mod noise;
mod project;
mod samples;
mod score;
mod script;
mod words;

use score::{Score, Source};

use crate::support::seeds_in;

const BUDGETS: [usize; 3] = [2000, 4000, 8000];

#[test]
fn the_brief_holds_what_a_successor_needs() {
    let mut score = Score::default();
    seeds_in("MALOTE_LAB_SEEDS", 0..1).for_each(|seed| script::play(seed, &mut score));
    println!("{score}");
    assert!(score.share(Source::Brief, 8000) >= 0.95);
    assert!(score.share(Source::Brief, 2000) > score.share(Source::HandoffFile, 2000));
}
