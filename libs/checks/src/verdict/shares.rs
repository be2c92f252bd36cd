//! Dividing a line's output among its checks.

use std::{collections::BTreeMap, ops::Range};

use crate::{
    line::{Call, CheckSet, Exit, Line},
    output::{Meaning, Signal, sources::Source},
    tools::Kind,
};

/// What the line's own `echo` commands have told.
#[derive(Default)]
pub(super) struct Marks {
    /// For each that was printed: its position among the commands, and its line.
    pub found: Vec<(usize, usize)>,
    pub proved: CheckSet,
    pub failures: Vec<Exit>,
}

impl Marks {
    pub fn find(line: &Line, lines: &[&str]) -> Self {
        let mut marks = Self::default();
        let mut from = 0;
        for mark in &line.marks {
            let code = |text: &str| {
                let rest = text.trim().strip_prefix(&mark.text)?.trim_start();
                let digits = rest.split(|it: char| !it.is_ascii_digit()).next()?;
                digits.parse::<u32>().ok().filter(|_| !mark.text.is_empty() || digits == rest)
            };
            let is_it = |text: &&str| match (mark.is_whole, mark.text.is_empty()) {
                (true, _) => text.trim() == mark.text,
                (false, true) => code(text).is_some(),
                (false, false) => text.trim().starts_with(&mark.text),
            };
            // A bare number may also be the check's own, but the last is the line's.
            let rest = &lines[from..];
            let is_last = mark.position + 1 == line.commands.len();
            let found =
                if is_last { rest.iter().rposition(is_it) } else { rest.iter().position(is_it) };
            let Some(at) = found.map(|it| from + it) else { continue };
            marks.found.push((mark.position, at));
            marks.proved |= mark.needs;
            marks.failures.extend(mark.follows_failure);
            match mark.shows.zip(code(lines[at])) {
                Some((exit, 0)) => marks.proved |= exit.proves,
                Some((exit, _)) => marks.failures.push(exit),
                None => {}
            }
            from = at + 1;
        }
        marks
    }

    /// The lines that the command at a position may have printed, of `count`.
    pub fn lines_of(&self, position: usize, count: usize) -> Range<usize> {
        let next = self.found.partition_point(|it| it.0 < position);
        let start = next.checked_sub(1).map_or(0, |last| self.found[last].1 + 1);
        start..self.found.get(next).map_or(count, |it| it.1)
    }

    pub fn is_on(&self, line: usize) -> bool {
        self.found.iter().any(|it| it.1 == line)
    }
}

/// How likely it is that a check printed a source's line; 0 if it cannot have.
pub(super) fn affinity(call: &Call, source: &Source) -> u8 {
    let kind = call.profile.kind;
    let is_alike =
        source.kind == Kind::Mixed || (source.kind == Kind::Test) == (kind == Kind::Test);
    match call.profile.prints {
        Some(_) if call.check.tool == source.name => 5,
        Some(prints)
            if !source.name.is_empty() && prints.split(',').any(|it| it == source.name) =>
        {
            4
        }
        Some(_) if source.is_shared && is_alike && source.kind != Kind::Mixed => 3,
        Some(_) => u8::from(source.kind == Kind::Mixed && source.is_shared),
        None if is_alike || kind == Kind::Mixed => 2,
        None => 1,
    }
}

pub(super) fn members(set: CheckSet) -> impl DoubleEndedIterator<Item = usize> + Clone {
    (0..(CheckSet::BITS - set.leading_zeros()) as usize).filter(move |index| set & 1 << index != 0)
}

/// The signals of each check.
pub(super) struct Shares<'a> {
    pub of: Vec<Vec<&'a Signal>>,
    pub proved: CheckSet,
    /// Those of which one has failed, by a line that does not say which.
    pub suspects: CheckSet,
}

struct Divider<'a, 'b> {
    calls: &'b [Call],
    lines: &'b [&'b str],
    ranges: &'b [Range<usize>],
    shares: Shares<'a>,
}

pub(super) fn divide<'a>(
    calls: &[Call],
    lines: &[&str],
    ranges: &[Range<usize>],
    signals: &'a [Signal],
    proved: CheckSet,
) -> Shares<'a> {
    let shares = Shares { of: vec![Vec::new(); calls.len()], proved, suspects: 0 };
    let mut divider = Divider { calls, lines, ranges, shares };
    let is_launcher = |it: &Signal| it.source.is_sequel && it.source.kind == Kind::Mixed;
    // Tests first: that they ran shows that the checks before them passed.
    divider.give(signals.iter().filter(|it| it.source.kind == Kind::Test));
    divider.give(signals.iter().filter(|it| it.source.kind != Kind::Test && !is_launcher(it)));
    signals.iter().filter(|it| is_launcher(it)).for_each(|it| divider.give_launcher(it));
    divider.shares.of.iter_mut().for_each(|share| share.sort_by_key(|it| it.line));
    divider.shares
}

impl<'a> Divider<'a, '_> {
    /// The checks that are likeliest to have printed it.
    fn candidates(&self, signal: &Signal) -> CheckSet {
        let rank = |index: usize| {
            let call = &self.calls[index];
            let is_here = self.ranges[index].contains(&signal.line) && !call.view.is_hidden();
            // A client may put all that went to stderr at the end.
            let may_be_late = !call.view.joins_stderr
                && signal.line >= self.ranges[index].start
                && (!call.view.is_hidden() || signal.meaning.is_failure());
            let affinity = affinity(call, signal.source);
            let is_cleared = signal.meaning.is_failure() && self.shares.proved & 1 << index != 0;
            (affinity > 0 && (is_here || may_be_late)).then_some((is_here, !is_cleared, affinity))
        };
        let best = (0..self.calls.len()).filter_map(rank).max();
        let chosen = (0..self.calls.len()).filter(|&index| best.is_some() && rank(index) == best);
        chosen.fold(0, |set, index| set | 1 << index)
    }

    fn give(&mut self, signals: impl Iterator<Item = &'a Signal>) {
        let mut groups = BTreeMap::<CheckSet, Vec<&Signal>>::new();
        for signal in signals {
            groups.entry(self.candidates(signal)).or_default().push(signal);
        }
        groups.remove(&0);
        for (set, signals) in groups {
            self.give_group(set, &signals);
        }
        for (call, share) in self.calls.iter().zip(&self.shares.of) {
            if share.iter().any(|it| it.source.kind == Kind::Test) {
                self.shares.proved |= call.needs;
            }
        }
    }

    fn give_group(&mut self, set: CheckSet, signals: &[&'a Signal]) {
        let owners: Vec<_> = members(set).collect();
        let closes = |it: &Signal| it.meaning.is_summary() && !it.source.is_sequel;
        let summaries = signals.iter().filter(|it| closes(it)).count();
        let failures = || signals.iter().filter(|it| it.meaning.is_failure());
        if let [owner] = owners[..] {
            self.shares.of[owner].extend(signals);
        } else if summaries == owners.len() {
            let mut closed = 0;
            let mut last = 0;
            for signal in signals {
                last = if signal.source.is_sequel { last } else { closed.min(owners.len() - 1) };
                self.shares.of[owners[last]].push(signal);
                closed += usize::from(closes(signal));
            }
        } else if failures().next().is_none() {
            for &owner in owners.iter().filter(|_| summaries > owners.len()) {
                self.shares.of[owner].extend(signals);
            }
        } else {
            // A compiler's errors show in the first run. Failed tests surely do in the widest.
            let covers_all = |&&one: &&usize| {
                owners.iter().all(|&it| self.calls[one].check.covers(&self.calls[it].check))
            };
            let owner = match failures().any(|it| it.source.kind == Kind::Test) {
                true => owners.iter().rfind(covers_all).or(owners.last()),
                false => owners.first(),
            };
            owner.into_iter().for_each(|&owner| self.shares.of[owner].extend(failures()));
        }
    }

    /// Its line may name the script. Else it follows what that script printed.
    fn give_launcher(&mut self, signal: &'a Signal) {
        let set = self.candidates(signal);
        let text = self.lines[signal.line];
        let is_named = |&index: &usize| {
            let goal = self.calls[index].check.tool.rsplit(' ').next().unwrap_or_default();
            text.split(|it: char| " []\"'`".contains(it)).any(|word| word == goal)
        };
        let has_failed = |&index: &usize| {
            self.shares.of[index]
                .first()
                .into_iter()
                .chain(self.shares.of[index].last())
                .any(|it| it.meaning.is_failure())
        };
        let owner = members(set).find(is_named).or_else(|| members(set).rfind(has_failed));
        match owner.or(members(set).next().filter(|_| set.count_ones() == 1)) {
            Some(owner) => self.shares.of[owner].push(signal),
            None if signal.meaning != Meaning::NotStarted => self.shares.suspects |= set,
            None => {}
        }
    }
}
