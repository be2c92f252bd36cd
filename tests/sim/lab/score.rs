//! Counting the needed facts in what a successor is given. A fact counts only if it is there whole.

use std::{collections::BTreeMap, env, fmt};

use super::{
    BUDGETS,
    needs::{Kind, Needs},
};

/// The budget that is told in detail.
fn detailed() -> usize {
    env::var("MALOTE_LAB_BUDGET").map_or(BUDGETS[BUDGETS.len() - 1], |it| it.parse().unwrap())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Brief,
    HandoffFile,
    NewestEntries,
    NewestOfTheWork,
    /// The needed facts and nothing else, as nobody is left to write them.
    Ceiling,
}

#[derive(Default)]
pub struct Score {
    projects: u64,
    entries: u64,
    cut_offs: usize,
    characters: usize,
    needed: BTreeMap<Kind, usize>,
    /// By source and budget.
    tallies: BTreeMap<(Source, usize), Tally>,
}

#[derive(Default)]
struct Tally {
    held: BTreeMap<Kind, usize>,
    /// The cut-offs at which nothing was missing.
    complete: usize,
}

impl Score {
    pub fn add_project(&mut self, entries: u64) {
        self.projects += 1;
        self.entries += entries;
    }

    pub fn add_cut_off(&mut self, needs: &Needs) {
        self.cut_offs += 1;
        for (kind, fact) in needs.all() {
            *self.needed.entry(kind).or_default() += 1;
            self.characters += fact.len();
        }
    }

    pub fn add(&mut self, source: Source, budget: usize, needs: &Needs, given: &str) {
        assert!(given.chars().count() <= budget, "{source:?} is over its budget:\n{given}");
        let tally = self.tallies.entry((source, budget)).or_default();
        let (held, missing): (Vec<_>, Vec<_>) = needs.all().partition(|it| given.contains(it.1));
        held.iter().for_each(|&(kind, _)| *tally.held.entry(kind).or_default() += 1);
        tally.complete += usize::from(missing.is_empty());
        let is_traced = env::var_os("MALOTE_LAB_TRACE").is_some();
        if is_traced && (source, budget) == (Source::Brief, detailed()) && !missing.is_empty() {
            println!("{given}\nMISSING {missing:?}\n");
        }
    }

    pub fn share(&self, source: Source, budget: usize) -> f64 {
        let held = self.tallies[&(source, budget)].held.values().sum::<usize>();
        held as f64 / self.needed.values().sum::<usize>() as f64
    }
}

impl fmt::Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
        let detailed = detailed();
        let tallies = || self.tallies.iter().filter(|((_, budget), _)| *budget == detailed);
        writeln!(
            out,
            "{} projects, of {} entries on average; {} cut-offs; {} needed facts, of {} characters \
             a cut-off",
            self.projects,
            self.entries / self.projects,
            self.cut_offs,
            self.needed.values().sum::<usize>(),
            self.characters / self.cut_offs,
        )?;
        write!(out, "\n| Source |")?;
        BUDGETS.iter().try_for_each(|budget| write!(out, " {budget} |"))?;
        writeln!(out, " Nothing missing at {detailed} |")?;
        for (&(source, _), tally) in tallies() {
            write!(out, "| {source:?} |")?;
            BUDGETS
                .iter()
                .try_for_each(|&it| write!(out, " {:.1}% |", 100.0 * self.share(source, it)))?;
            writeln!(out, " {:.0}% |", percent(tally.complete, self.cut_offs))?;
        }
        write!(out, "\n| Kind, at {detailed} | Needed |")?;
        tallies().try_for_each(|((source, _), _)| write!(out, " {source:?} |"))?;
        for (kind, &needed) in &self.needed {
            write!(out, "\n| {kind:?} | {needed} |")?;
            for (_, tally) in tallies() {
                write!(out, " {:.0}% |", percent(*tally.held.get(kind).unwrap_or(&0), needed))?;
            }
        }
        Ok(())
    }
}
