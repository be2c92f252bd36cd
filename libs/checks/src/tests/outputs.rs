use super::judge;
use crate::{Verdict, gist};

/// A command, what it prints when it passes and when it fails, and the tests that it then names.
const TOOLS: &[(&str, &str, &str, &str)] = &[
    (
        "pytest",
        "a.py::test_error PASSED\nERROR    root: expected\n== 2 passed, 1 xfailed in 0.1s ==",
        "FAILED a.py::test_b[x-1] - assert 0\nERROR b.py\n1 failed, 1 error in 61.2s (0:01:01)",
        "a.py::test_b[x-1] b.py",
    ),
    ("pytest", "3 passed", "1 failed", ""),
    (
        "python -m unittest",
        "Ran 2 tests in 0.1s\n\nOK (skipped=1)",
        "FAIL: test_add (a.Cart.test_add)\nRan 1 test in 0.1s\n\nFAILED (failures=1)",
        "a.Cart.test_add",
    ),
    (
        "cargo test",
        "test error ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored",
        "failures:\n    pay::total\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored",
        "pay::total",
    ),
    (
        "cargo nextest run",
        "  Summary [ 0.1s] 2 tests run: 2 passed, 0 skipped",
        "  FAIL [ 0.1s] shop pay::total\n  Summary [ 0.1s] 2 tests run: 1 passed, 1 failed",
        "pay::total",
    ),
    (
        "cargo clippy",
        "warning: unused\n    Finished `dev` profile in 1s",
        "error[E0308]: mismatched types\n --> src/a.rs:1:2",
        "",
    ),
    (
        "go test ./...",
        "    a_test.go:4: error: expected\nok  \tx/a\t0.1s\n?   \tx/b\t[no test files]",
        "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/big (0.00s)\n\
         FAIL\tx/a\t0.1s\nok  \tx/b\t(cached)",
        "TestA/big",
    ),
    (
        "gotestsum",
        "DONE 3 tests in 1s",
        "=== FAIL: a TestA (0.00s)\nDONE 3 tests, 1 failure in 1s",
        "TestA",
    ),
    ("go vet ./...", "", "vet: a/a.go:1:2: undefined: x", ""),
    ("golangci-lint run", "0 issues.", "a.go:1:2: unused (unparam)\n1 issues:", ""),
    (
        "npx jest",
        "  ● Console\nTest Suites: 1 passed, 1 total\nTests:       2 passed, 2 total",
        "FAIL ./a.test.js\n    ✕ adds (6 ms)\n  ● cart › adds\nTests:       1 failed, 2 total",
        "cart › adds",
    ),
    (
        "npx jest",
        "Tests: 1 passed, 1 total",
        "Test Suites: 1 failed, 2 total\nTests: 1 passed, 1 total",
        "",
    ),
    (
        "vitest run",
        " Test Files  1 passed (1)\n      Tests  2 passed (2)",
        " FAIL  a.test.js > cart > adds\n      Tests  1 failed | 1 passed (2)",
        "cart > adds",
    ),
    (
        "mocha",
        "  2 passing (9ms)",
        "  1 passing (9ms)\n  1 failing\n\n  1) cart\n       adds:",
        "cart adds",
    ),
    (
        "bun test",
        " 2 pass\n 0 fail",
        "(fail) cart > adds [1.20ms]\n 1 pass\n 1 fail",
        "cart > adds",
    ),
    (
        "node --test",
        "not ok 1 - later # TODO\n# pass 1\n# fail 0",
        "not ok 1 - adds\n# fail 1",
        "adds",
    ),
    ("bats test", "1..2\nok 1 a\nok 2 b", "1..2\nnot ok 1 adds\nok 2 b", "adds"),
    (
        "npx playwright test",
        "  3 passed (2.0s)",
        "  1 failed\n    [chromium] › a.spec.ts:3:1 › pays ───\n  2 passed (2.0s)",
        "pays",
    ),
    (
        "deno test",
        "ok | 2 passed | 0 failed (3ms)",
        "adds ... FAILED (1ms)\nFAILED | 1 passed | 1 failed (3ms)",
        "adds",
    ),
    (
        "dotnet test",
        "Aprovado!  – Com falha:     0, Aprovado:     3, Ignorado:     0, Total:     3",
        "  Failed Shop.Cart.Adds [12 ms]\nFailed!  - Failed:     1, Passed:     2, Total:     3",
        "Shop.Cart.Adds",
    ),
    (
        "dotnet build",
        "    2 Warning(s)\n    0 Error(s)",
        "/shop/A.cs(1,2): error CS0246: no such type",
        "",
    ),
    (
        "mvn test",
        "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",
        "[ERROR]   CartTest.adds:12 expected: <1>\n[ERROR] Tests run: 2, Failures: 1, Errors: 0",
        "CartTest.adds",
    ),
    (
        "./gradlew test",
        "BUILD SUCCESSFUL in 2s",
        "CartTest > adds() FAILED\nBUILD FAILED in 2s",
        "CartTest.adds",
    ),
    (
        "rspec",
        "2 examples, 0 failures",
        "2 examples, 1 failure\n\nrspec ./spec/a_spec.rb:3 # Cart adds",
        "Cart adds",
    ),
    (
        "bin/rails test",
        "2 runs, 2 assertions, 0 failures, 0 errors, 0 skips",
        "Error:\nCartTest#test_add:\n2 runs, 1 assertions, 0 failures, 1 errors, 0 skips",
        "CartTest#test_add",
    ),
    (
        "vendor/bin/phpunit",
        "OK (2 tests, 2 assertions)",
        "1) CartTest::testAdd\nFAILURES!\nTests: 2, Assertions: 2, Failures: 1.",
        "CartTest::testAdd",
    ),
    (
        "mix test",
        "1 doctest, 2 tests, 0 failures",
        "  1) test adds (CartTest)\n     test/a.exs:3\n2 tests, 1 failure",
        "test adds (CartTest)",
    ),
    (
        "swift test",
        "\t Executed 2 tests, with 0 failures (0 unexpected) in 0.1 (0.1) seconds",
        "Test Case '-[Shop.Cart testAdd]' failed (0.1 seconds).",
        "Shop.Cart.testAdd",
    ),
    ("xcodebuild test", "** TEST SUCCEEDED **", "** TEST FAILED **", ""),
    (
        "ctest",
        "100% tests passed, 0 tests failed out of 2",
        "50% tests passed, 1 tests failed out of 2\n\t  2 - adds (Failed)",
        "adds",
    ),
    ("gcc a.c", "", "a.c:1:19: error: ‘y’ undeclared", ""),
    ("tsc", "", "a.ts(1,5): error TS2322: wrong type", ""),
    ("eslint .", "✖ 1 problem (0 errors, 1 warning)", "✖ 1 problem (1 error, 0 warnings)", ""),
    (
        "biome check",
        "Checked 2 files in 9ms.\nFound 3 warnings.",
        "Checked 2 files in 9ms.\nFound 1 error.",
        "",
    ),
    ("ruff check", "Found 2 errors (2 fixed, 0 remaining).", "Found 2 errors.", ""),
    (
        "mypy .",
        "Success: no issues found in 1 source file",
        "a.py:2: error: wrong  [assignment]",
        "",
    ),
    ("pyright", "0 errors, 1 warning, 0 informations", "1 error, 0 warnings, 0 informations", ""),
    ("shellcheck a.sh", "", "     ^-- SC2086 (info): Double quote", ""),
    ("make test", "2 passed in 0.1s", "2 passed in 0.1s\nmake: *** [Makefile:2: test] Error 1", ""),
    ("mise run lint", "[lint:go] 0 issues.\nFinished in 3s", "[lint:go] ERROR task failed", ""),
    ("bun run types", "$ bun tsc --noEmit", "$ bun tsc\nerror: \"tsc\" exited with code 2", ""),
];

#[test]
fn a_piped_check_is_judged_by_what_it_prints() {
    let plain = str::to_owned;
    let dressed = |text: &str| text.lines().map(|it| format!("\x1b[1m{it}\x1b[0m\r\n")).collect();
    for &(command, pass, failure, tests) in TOOLS {
        let command = format!("{command} 2>&1 | tail -20");
        for dress in [plain, dressed] {
            assert_eq!(judge(&command, 0, &dress(pass)).verdict, Verdict::Passed, "{command}");
            let failed = judge(&command, 0, &dress(failure));
            assert_eq!(failed.verdict, Verdict::Failed, "{command}");
            let names = failed.checks[0].faults.iter().map(|it| it.name.as_str());
            assert_eq!(Vec::from_iter(names).join(" ").trim(), tests, "{command}");
        }
        let unread = judge(&command, 0, "sh: 1: it: not found");
        assert_eq!(unread.verdict, Verdict::Unknown, "{command}");
    }
}

#[test]
fn the_reason_for_a_failure_outlasts_the_lines_around_it() {
    let noise = "é note\n".repeat(200);
    let output = format!(
        "ValueError: logged by a test that passes\n{noise}E   assert 2 == 3\n{noise}\
         FAILED a.py::test_b\n1 failed in 0.1s"
    );
    assert_eq!(judge("pytest", 1, &output).explanation, "E   assert 2 == 3\n1 failed in 0.1s");
    let shown = gist(&format!("Working\nfatal: no such thing\n{noise}done"), 100);
    assert!(shown.starts_with("fatal: no such thing\n…") && shown.ends_with("done"), "{shown}");
    assert!(shown.len() < 110, "{shown}");
}

#[test]
fn tests_that_are_not_named_are_counted() {
    let named: String = (0..20).map(|it| format!("FAILED a.py::test_{it}\n")).collect();
    let run = judge("pytest | tail -21", 0, &format!("{named}30 failed in 1s")).checks.remove(0);
    assert_eq!((run.faults.len(), run.more_faults), (12, Some(18)));
}
