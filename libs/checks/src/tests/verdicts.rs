use super::{judge, read};
use crate::{Ending, Verdict};

/// The first letters of the line's verdict, and then of each check's.
fn letters(command: &str, code: u32, output: &str) -> String {
    let judgement = judge(command, code, output);
    let letter = |verdict| format!("{verdict:?}").remove(0);
    let checks = judgement.checks.iter().map(|it| letter(it.verdict));
    format!("{} {}", letter(judgement.verdict), String::from_iter(checks))
}

#[test]
fn an_exit_code_counts_only_where_it_is_the_checks_own() {
    let cases = [
        ("cd a && pytest", "P P", "F F"),
        ("pytest > out.txt 2>&1", "P P", "F F"),
        ("sh -c 'pytest'", "P P", "F F"),
        ("pytest | tail", "U U", "F U"),
        ("pytest | grep FAIL", "U U", "U U"),
        ("set -o pipefail; pytest | tail", "P P", "F F"),
        ("bash -eo pipefail -c 'pytest | tee a; echo done'", "P P", "F F"),
        ("set -o pipefail; sh -c 'pytest | tail'", "U U", "F U"),
        ("set -o pipefail; pytest | grep FAIL", "P P", "U U"),
        ("pytest || true", "U U", "F U"),
        ("pytest; echo done", "U U", "F U"),
        ("pytest &", "U U", "F U"),
        ("! pytest", "U U", "F U"),
        ("ls || pytest", "U U", "F F"),
        ("pytest || { echo no; exit 1; }; echo done", "P P", "F F"),
        ("pytest; code=$?; ls; exit $code", "P P", "F F"),
        ("pytest | tail; exit ${PIPESTATUS[0]}", "P P", "F F"),
        ("pytest && git push", "P P", "F U"),
        ("make lint; make test", "U UP", "F UF"),
        ("make lint test", "P PP", "F UU"),
        ("for a in b c; do pytest $a; done", "U U", "F U"),
        ("grep a b", "P ", "F "),
    ];
    for (command, at_zero, at_one) in cases {
        assert_eq!([0, 1].map(|code| letters(command, code, "")), [at_zero, at_one], "{command}");
    }
}

#[test]
fn a_part_of_an_output_does_not_mislead() {
    let ok = "ok  \tx/a\t0.1s\nok  \tx/b\t0.1s";
    let project = "Passed!  - Failed: 0, Passed: 3, Total: 3";
    let cases = [
        ("dotnet test | tail -1", 0, project, "U U"),
        ("dotnet test Shop.sln | tail -1", 0, project, "U U"),
        ("dotnet test | tail -20", 0, project, "P P"),
        ("dotnet test Shop.Tests | tail -1", 0, project, "P P"),
        ("dotnet test | tail -1", 0, "Test summary: total: 3, failed: 0, succeeded: 3", "P P"),
        ("go test ./... | head -2", 0, ok, "U U"),
        ("go test ./... | head", 0, ok, "P P"),
        ("go test ./... | grep ok", 0, ok, "U U"),
        ("go test ./... | grep -E '^(ok|FAIL)'", 0, ok, "P P"),
        ("go test ./... 2>&1 | grep -v '^ok\\|no test'", 1, "", "P P"),
        ("go test -run Typo .", 0, "ok  \tx\t0.1s [no tests to run]", "U U"),
        ("go test ./...", 0, "?   \tx\t[no test files]", "P P"),
        ("cargo test | tail", 0, "    Finished `test` profile in 1s", "U U"),
        ("npx jest | grep Tests:", 0, "Tests:       2 passed, 2 total", "U U"),
        ("npx playwright test | tail -1", 0, "  2 passed (2.0s)", "U U"),
        ("pytest | tail -1", 0, "no tests ran in 0.01s", "U U"),
        ("pytest | head -2", 0, "a.py::test_error PASSED\nerror: expected", "U U"),
        ("pytest | grep FAIL", 0, "FAILED a.py::test_b", "F F"),
        ("pytest", 130, "", "U U"),
        ("pytest", 0, "1 failed in 0.1s\n3 passed in 1s", "P P"),
        ("make test", 0, "1 failed in 0.1s", "F F"),
        ("make check | tail", 0, "All checks passed!\nother: fatal problem", "U U"),
        ("npm run lint", 1, "npm error Missing script: \"lint\"", "F U"),
        ("cd gone && pytest", 1, "sh: cd: gone: No such file or directory", "F U"),
        ("eslint . | tail -1", 0, "", "U U"),
        ("tsc | grep cart.ts", 1, "", "U U"),
        ("tsc | grep 'error TS'", 1, "", "P P"),
        ("tsc > /dev/null; ls", 0, "", "U U"),
        ("timeout 5 tsc | tail", 0, "", "U U"),
        ("pytest > a.log; tail -1 a.log", 0, "3 passed in 1s", "P P"),
        ("pytest > a.log; tail -1 b.log", 0, "3 passed in 1s", "U U"),
    ];
    for (command, code, output, expected) in cases {
        assert_eq!(letters(command, code, output), expected, "{command}");
    }
}

#[test]
fn each_check_of_a_line_gets_its_own_result() {
    let cases = [
        ("ruff check | tail; pytest | tail", 0, "Found 1 error.\n3 passed in 1s", "F FP"),
        ("pytest a | tail -1; pytest b | tail -1", 0, "3 passed in 1s\n1 failed in 1s", "F PF"),
        ("go build . && go test .", 1, "--- FAIL: TestA (0.00s)\nFAIL\tx\t0.1s", "F PF"),
        ("go build . && go test .", 1, "a.go:1:2: undefined: x", "F FU"),
        (
            "go build . 2>&1 | head; echo == vet; go vet . 2>&1 | head",
            0,
            "== vet\na.go:1:2: x",
            "F PF",
        ),
        ("make lint && make test", 2, "make: *** [lint] Error 1", "F FU"),
        ("pytest && git push", 1, "3 passed in 1s\nerror: failed to push", "F P"),
        ("./test.sh; echo \"exit: $?\"", 0, "exit: 3", "F F"),
        ("./test.sh | tail; echo ${PIPESTATUS[0]}", 0, "7\n0", "P P"),
        ("./test.sh | tail; echo $?", 0, "0", "U U"),
        ("./test.sh && echo fine || echo broken", 0, "fine", "P P"),
        ("./test.sh && echo fine || echo broken", 0, "broken", "F F"),
        ("git stash; pytest | tail -1; git stash pop", 0, "1 failed in 1s", "U U"),
    ];
    for (command, code, output, expected) in cases {
        assert_eq!(letters(command, code, output), expected, "{command}: {output}");
    }
}

#[test]
fn silence_is_no_pass_if_the_output_was_not_read() {
    let line = read("tsc | tail");
    let unread = Ending { is_partly_unread: true, ..Ending::exited(0, "") };
    for ending in [unread, Ending::default()] {
        assert_eq!(line.judge(ending, 800).verdict, Verdict::Unknown);
    }
}

#[test]
fn a_run_that_may_not_have_ended_passes_only_by_a_summary_of_all_of_it() {
    let cases = [
        ("go test ./...", "ok  \tx/a\t0.1s", Verdict::Unknown),
        ("go test ./a", "ok  \tx/a\t0.1s", Verdict::Passed),
        ("go test ./...", "--- FAIL: TestA (0.00s)", Verdict::Failed),
        ("pytest", "3 passed in 1s", Verdict::Passed),
    ];
    for (command, output, verdict) in cases {
        let ending = Ending { output, ..Ending::default() };
        assert_eq!(read(command).judge(ending, 800).verdict, verdict, "{command}");
    }
}
