//! Counting the facts in briefs. One counts if its first ten words are there.

use std::{collections::BTreeMap, env, fmt};

use super::{
    BUDGETS,
    facts::{Facts, Kind, first_words},
};

#[derive(Default)]
pub struct Tally {
    pub cut_offs: usize,
    /// By kind and budget: how many were held, and how many needed.
    counts: BTreeMap<(Kind, usize), (usize, usize)>,
    /// How many checks the briefs showed as failing.
    failures: usize,
    /// Those of them that had passed.
    pub stale: Vec<String>,
}

/// Its words, without the marks that quote them.
fn unquoted(brief: &str) -> String {
    first_words(&brief.replace("\n  > ", "\n"), usize::MAX)
}

/// The words of each command that it says has failed, and then of its output.
fn failing(brief: &str) -> Vec<String> {
    let quoted = |item: &str| {
        let lines = item.lines().skip(1).map_while(|line| line.strip_prefix("  > "));
        let words = first_words(&Vec::from_iter(lines).join("\n"), usize::MAX);
        words.strip_prefix("$ ").map(str::to_owned)
    };
    brief.split("\n- FAILED").skip(1).filter_map(quoted).collect()
}

impl Tally {
    pub fn add(&mut self, place: &str, budget: usize, facts: &Facts, brief: &str) {
        let failing = failing(brief);
        let said_to_fail = unquoted(&failing.join("\n"));
        let said = unquoted(brief);
        for kind in Kind::ALL {
            for fact in facts.of(kind) {
                let words = first_words(fact, 10);
                let within = if kind == Kind::FailingCheck { &said_to_fail } else { &said };
                let is_held = within.contains(&words);
                let (held, needed) = self.counts.entry((kind, budget)).or_default();
                *held += usize::from(is_held);
                *needed += 1;
                if !is_held && env::var_os("MALOTE_LAB_TRACE").is_some() {
                    println!("MISSING in {budget} at {place}: {kind:?} {words}");
                }
            }
        }
        self.failures += failing.len();
        let stale = failing.into_iter().filter(|command| facts.has_passed(command));
        self.stale.extend(stale.map(|command| format!("{place} in {budget}: {command}")));
    }

    /// None if no such fact was needed.
    pub fn share(&self, kind: Kind, budget: usize) -> Option<f64> {
        self.counts.get(&(kind, budget)).map(|&(held, needed)| held as f64 / needed as f64)
    }

    /// Each kind weighs the same.
    pub fn mean(&self, budget: usize) -> f64 {
        let shares = Vec::from_iter(Kind::ALL.iter().filter_map(|&kind| self.share(kind, budget)));
        shares.iter().sum::<f64>() / shares.len() as f64
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} cut-offs\n| Kind | Needed |", self.cut_offs)?;
        BUDGETS.iter().try_for_each(|budget| write!(out, " {budget} |"))?;
        for kind in Kind::ALL {
            let Some((_, needed)) = self.counts.get(&(kind, BUDGETS[0])) else { continue };
            write!(out, "\n| {kind:?} | {needed} |")?;
            for share in BUDGETS.iter().filter_map(|&budget| self.share(kind, budget)) {
                write!(out, " {:.1}% |", 100.0 * share)?;
            }
        }
        write!(out, "\n| mean | |")?;
        BUDGETS.iter().try_for_each(|&it| write!(out, " {:.1}% |", 100.0 * self.mean(it)))?;
        write!(
            out,
            "\nShown as failing: {}; of those, passed since: {:#?}",
            self.failures, self.stale
        )
    }
}
