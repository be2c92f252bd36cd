//! Which of a trail's commands fail now.

use std::borrow::Cow;

use malote_api::work::trail::TrailStep;
use malote_checks::{CheckRun, Ending, Fault, Line, Place, Verdict, is_check};

/// What still fails of a step.
pub struct Failure<'a> {
    pub step: &'a TrailStep,
    /// The check's own words, without the rest of its line.
    pub command: String,
    /// Those that no later run has passed.
    pub tests: Vec<&'a str>,
    /// How many more failed, whose names are not known.
    pub more_tests: u32,
    /// Whether it was run again later, with a result that could not be read.
    pub was_run_again: bool,
}

/// A step of the first version has none stored, so they are read from what it kept.
fn checks_of(step: &TrailStep) -> Cow<'_, [CheckRun]> {
    if !step.checks.is_empty() {
        return Cow::Borrowed(&step.checks);
    }
    let ending = Ending {
        failed: step.failed,
        exit_code: step.exit_code,
        output: &step.output,
        // It kept no output of a command that exited with 0.
        is_partly_unread: true,
    };
    Cow::Owned(Line::read(&step.text, Place::default()).judge(ending, 0).checks)
}

/// The runs that came after the one in hand, each kind once.
#[derive(Default)]
struct LaterRuns {
    /// Those that passed or failed. One that failed is shown in the place of the earlier.
    settled: Vec<CheckRun>,
    unknown: Vec<CheckRun>,
}

impl LaterRuns {
    fn add(&mut self, run: &CheckRun) {
        let is_unknown = run.verdict == Verdict::Unknown;
        let list = if is_unknown { &mut self.unknown } else { &mut self.settled };
        let is_alike = |it: &CheckRun| {
            it.check == run.check
                && it.verdict == run.verdict
                && it.runners == run.runners
                && it.passed_in == run.passed_in
        };
        if !list.iter().any(is_alike) {
            list.push(run.clone());
        }
    }

    fn repeats(&self, run: &CheckRun) -> bool {
        self.settled.iter().any(|later| later.repeats(run))
    }

    fn settles(&self, run: &CheckRun, fault: &Fault) -> bool {
        let in_part = self.unknown.iter().filter(|later| later.passed_in.contains(&fault.place));
        self.settled.iter().chain(in_part).any(|later| later.retries(run, fault))
    }

    fn is_still_failing(&self, run: &CheckRun) -> bool {
        let is_settled_in_parts = || {
            !run.faults.is_empty()
                && run.more_faults.is_none()
                && run.faults.iter().all(|fault| self.settles(run, fault))
        };
        run.verdict == Verdict::Failed && !self.repeats(run) && !is_settled_in_parts()
    }

    fn has_unknown_rerun(&self, run: &CheckRun) -> bool {
        self.unknown.iter().any(|later| {
            later.repeats(run) || run.faults.iter().any(|fault| later.retries(run, fault))
        })
    }
}

impl<'a> Failure<'a> {
    fn of_whole(step: &'a TrailStep) -> Self {
        let command = step.text.clone();
        Self { step, command, tests: Vec::new(), more_tests: 0, was_run_again: false }
    }

    /// Adds its step's checks to `later`.
    fn of_checks(step: &'a TrailStep, checks: &[CheckRun], later: &mut LaterRuns) -> Option<Self> {
        let mut failure = Self::of_whole(step);
        let mut words = Vec::new();
        // Which of them failed is not known, so a result of any makes that out of date.
        let mut suspects = checks.iter().filter(|run| run.is_suspect);
        let are_suspects_open = suspects.all(|run| !later.repeats(run));
        for (index, run) in checks.iter().enumerate().rev() {
            if later.is_still_failing(run) || (run.is_suspect && are_suspects_open) {
                let stored = step.checks.get(index).map_or(&[][..], |it| &it.faults);
                let open =
                    stored.iter().filter(|it| !it.name.is_empty() && !later.settles(run, it));
                failure.tests.splice(..0, open.map(|it| it.name.as_str()));
                if stored.iter().any(|it| !it.name.is_empty()) {
                    failure.more_tests =
                        failure.more_tests.saturating_add(run.more_faults.unwrap_or(0));
                }
                failure.was_run_again |= !run.is_suspect && later.has_unknown_rerun(run);
                words.push(run.words.as_str());
            }
            later.add(run);
        }
        words.reverse();
        words.dedup();
        (!words.is_empty()).then(|| Self { command: words.join("; "), ..failure })
    }
}

/// The failures that no later run has cleared. Both lists have the newest first.
pub fn failures<'a>(commands: &[&'a TrailStep]) -> Vec<Failure<'a>> {
    let mut later = LaterRuns::default();
    let mut failures = Vec::new();
    // Most steps have no checks, and are read again only for the sake of an old failure.
    let is_old_failure = |step: &&TrailStep| {
        step.failed == Some(true) && step.checks.is_empty() && is_check(&step.text)
    };
    let oldest = commands.iter().rposition(is_old_failure);
    for (index, &step) in commands.iter().enumerate() {
        let checks = match Some(index) <= oldest {
            true => checks_of(step),
            false => Cow::Borrowed(&step.checks[..]),
        };
        let failure = Failure::of_checks(step, &checks, &mut later);
        // A search that found nothing also fails, and matters only if the work stopped there.
        let is_last_word = index == 0
            && step.failed == Some(true)
            && checks.iter().all(|run| run.verdict != Verdict::Failed);
        failures.extend(failure.or_else(|| is_last_word.then(|| Failure::of_whole(step))));
    }
    failures
}

/// The steps of [`failures`].
pub fn failing<'a>(commands: &[&'a TrailStep]) -> Vec<&'a TrailStep> {
    failures(commands).into_iter().map(|failure| failure.step).collect()
}

#[cfg(test)]
mod tests {
    use malote_api::work::trail::StepKind;
    use malote_store::Timestamp;

    use super::*;

    type Ran = (&'static str, u32, &'static str);

    const PYTEST: Ran = (
        "cd /shop && python -m pytest -q 2>&1 | tail -3",
        0,
        "FAILED tests/pay.py::test_total - assert 2 == 3\nFAILED tests/cart.py::test_add\n\
         2 failed, 1 passed in 0.1s",
    );
    const GO: Ran = (
        "go test ./... | tail",
        0,
        "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tex.org/shop/pay\t0.1s\n\
         ok  \tex.org/shop/b\t0.1s\nFAIL",
    );
    const CARGO: Ran = (
        "cargo test --workspace",
        101,
        "test pay::total ... FAILED\ntest result: FAILED. 0 passed; 1 failed; 0 ignored\n\
         error: test failed, to rerun pass `-p shop --lib`",
    );
    const BOTH: &str = "python -m pytest -q: tests/pay.py::test_total, tests/cart.py::test_add";

    fn step((command, code, output): Ran) -> TrailStep {
        let line = Line::read(command, Place { root: "/shop", start: "/shop" });
        let judgement = line.judge(Ending::exited(code, output), 800);
        TrailStep {
            failed: Some(judgement.verdict == Verdict::Failed),
            checks: judgement.checks,
            ..TrailStep::new(Timestamp(0), StepKind::Command, command.to_owned())
        }
    }

    fn shown(steps: &[TrailStep]) -> String {
        let show = |it: &Failure| {
            let again = if it.was_run_again { " (again)" } else { "" };
            format!("{}: {}{again}", it.command, it.tests.join(", "))
        };
        let newest_first: Vec<_> = steps.iter().rev().collect();
        failures(&newest_first).iter().map(show).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn a_later_run_clears_just_what_it_has_tried_again() {
        let cart = "python -m pytest -q: tests/cart.py::test_add";
        let again = format!("{BOTH} (again)");
        let go = "go test ./...: TestTotal";
        let cases: &[(&[Ran], &str)] = &[
            (&[PYTEST, ("ls", 0, "")], BOTH),
            (&[PYTEST, ("uv run pytest -xvs", 0, "")], ""),
            (&[PYTEST, ("CI=1 .venv/bin/pytest . | tail -1", 0, "3 passed in 0.1s")], ""),
            (&[PYTEST, ("make test", 0, "3 passed in 0.1s")], ""),
            (&[PYTEST, ("make test-unit", 0, "3 passed in 0.1s")], BOTH),
            (&[PYTEST, ("pytest tests/pay.py", 0, "")], cart),
            (&[PYTEST, ("cd tests && pytest pay.py::test_total", 0, "")], cart),
            (&[PYTEST, ("pytest -k total", 0, ""), ("pytest tests/cart.py", 0, "")], ""),
            (&[PYTEST, ("pytest -k 'not total'", 0, "")], BOTH),
            (&[PYTEST, ("pytest --lf", 0, "")], ""),
            (&[PYTEST, ("cd ../other && pytest", 0, "")], BOTH),
            (&[PYTEST, ("pytest | head -2", 0, "a\nb")], &again),
            (
                &[PYTEST, ("git stash; pytest | tail -1; git stash pop", 0, "3 passed in 1s")],
                &again,
            ),
            (
                &[PYTEST, ("pytest", 1, "FAILED a.py::test_b\n1 failed in 1s")],
                "pytest: a.py::test_b",
            ),
            (&[("pytest", 0, ""), PYTEST], BOTH),
            (&[GO, ("go test ./pay/", 0, "")], ""),
            (&[GO, ("go test ./... | head -1", 0, "ok  \tex.org/shop/pay\t0.1s")], ""),
            (&[GO, ("go test ./b", 0, "")], go),
            (&[GO, ("go test ./pay -run 'Test(Total|Tax)$'", 0, "")], ""),
            (&[GO, ("go test ./pay -run TestTax", 0, "")], go),
            (&[GO, ("go build ./...", 0, "")], go),
            (&[("go build ./...", 1, "a/a.go:1:2: undefined: x"), ("go test ./a", 0, "")], ""),
            (&[("go test -race .", 1, ""), ("go test ./...", 0, "")], "go test -race .: "),
            (&[CARGO, ("cargo test -p shop", 0, "")], ""),
            (&[CARGO, ("cargo test total", 0, "")], ""),
            (&[CARGO, ("cargo test -p cart", 0, "")], "cargo test --workspace: pay::total"),
            (&[("cd web && pnpm lint", 1, ""), ("npm --prefix web run lint:fix", 0, "")], ""),
            (&[("cd web && tsc", 2, ""), ("tsc", 0, "")], "cd web && tsc: "),
            (&[("make lint && make test", 2, ""), ("ls", 0, "")], "make lint; make test: "),
            (&[("make lint && make test", 2, ""), ("make test", 0, "")], ""),
            (&[("grep a b", 1, "")], "grep a b: "),
            (&[("grep a b", 1, ""), ("ls", 0, "")], ""),
        ];
        for (runs, expected) in cases {
            let steps: Vec<_> = runs.iter().copied().map(step).collect();
            assert_eq!(shown(&steps), *expected, "{runs:?}");
        }
    }

    #[test]
    fn steps_of_the_first_version_are_read_from_their_text() {
        let old = |text: &str, failed| TrailStep {
            failed: Some(failed),
            ..TrailStep::new(Timestamp(0), StepKind::Command, text.to_owned())
        };
        let failure = old("pytest -q", true);
        assert_eq!(shown(&[failure.clone(), old("ls", false)]), "pytest -q: ");
        assert_eq!(shown(&[failure.clone(), old("pytest | tail", false)]), "pytest -q:  (again)");
        assert_eq!(shown(&[failure.clone(), old("python -m pytest", false)]), "");
        assert_eq!(shown(&[failure, step(("pytest", 0, ""))]), "");
    }
}
