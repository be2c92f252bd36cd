//! The tools whose lines are read, and how far one of their summaries can be trusted alone.

use crate::tools::Kind::{self, Build, Lint, Mixed, Test};

pub(crate) struct Source {
    /// That of its tool, where it has just one.
    pub name: &'static str,
    pub kind: Kind,
    /// Whether any tool of its kind may print it.
    pub is_shared: bool,
    /// Whether it only adds to the summary before it.
    pub is_sequel: bool,
    /// Lines that it would print beside a summary of a pass, had another part failed. If there are
    /// none, that summary is of the whole run. Else one of them must have been able to show.
    pub failures: &'static [&'static str],
    /// The last lines of a run, which must all be there to see those.
    pub least_tail: usize,
}

const fn whole(name: &'static str, kind: Kind) -> Source {
    Source { name, kind, is_shared: false, is_sequel: false, failures: &[], least_tail: 0 }
}

const fn partial(name: &'static str, kind: Kind, failures: &'static [&'static str]) -> Source {
    Source { failures, ..whole(name, kind) }
}

const fn shared(source: Source) -> Source {
    Source { is_shared: true, ..source }
}

const fn sequel(source: Source) -> Source {
    Source { is_sequel: true, ..source }
}

pub(crate) const PYTEST: Source = whole("pytest", Test);
pub(crate) const UNITTEST: Source = whole("unittest", Test);
/// A line of counts that many runners might print.
pub(crate) const TESTS: Source = shared(whole("", Test));
/// The same, where the failures are counted on another line.
pub(crate) const PASSES: Source =
    Source { least_tail: 2, ..shared(partial("", Test, &["  1 failing", "  1 failed"])) };
pub(crate) const CARGO_TEST: Source =
    partial("cargo test", Test, &["test result: FAILED. 0 passed; 1 failed;"]);
pub(crate) const CARGO_RERUN: Source = sequel(CARGO_TEST);
pub(crate) const NEXTEST: Source = whole("cargo test", Test);
pub(crate) const GO_TEST: Source = partial("go test", Test, &["FAIL\t\0\t0.1s"]);
pub(crate) const GO_END: Source = sequel(GO_TEST);
pub(crate) const GOTESTSUM: Source = whole("go test", Test);
pub(crate) const JEST: Source = shared(whole("jest", Test));
pub(crate) const JEST_TESTS: Source = Source {
    least_tail: 5,
    ..sequel(shared(partial("jest", Test, &["Test Suites: 1 failed, 1 total", "FAIL \0"])))
};
pub(crate) const VITEST: Source = partial("vitest", Test, &[]);
pub(crate) const VITEST_TESTS: Source = Source {
    least_tail: 5,
    ..sequel(partial("vitest", Test, &[" Test Files  1 failed (1)", " FAIL  \0"]))
};
pub(crate) const BUN: Source = whole("bun test", Test);
pub(crate) const DENO: Source = whole("deno test", Test);
pub(crate) const TAP: Source = partial("tap", Test, &["not ok 1 \0"]);
pub(crate) const NODE: Source = whole("tap", Test);
pub(crate) const DOTNET_TEST: Source = partial(
    "dotnet test",
    Test,
    &["Failed!  - Failed: 1, Passed: 1, Total: 2", "Com falha! – Com falha: 1, Aprovado: 1"],
);
pub(crate) const MAVEN: Source = whole("maven", Mixed);
pub(crate) const MAVEN_TESTS: Source =
    partial("maven", Test, &["[ERROR] Tests run: 1, Failures: 1, Errors: 0"]);
pub(crate) const GRADLE: Source = whole("gradle", Mixed);
pub(crate) const PHPUNIT: Source = whole("phpunit", Test);
pub(crate) const SWIFT_TEST: Source =
    partial("swift test", Test, &["Executed 1 test, with 1 failure (0 unexpected)"]);
pub(crate) const XCODE: Source = whole("xcodebuild", Mixed);
pub(crate) const CTEST: Source = whole("ctest", Test);

pub(crate) const CARGO: Source = whole("cargo build", Build);
pub(crate) const CARGO_FMT: Source = whole("cargo fmt", Lint);
pub(crate) const GO: Source = whole("go build", Build);
pub(crate) const GO_VET: Source = whole("go vet", Lint);
pub(crate) const GOLANGCI: Source = whole("golangci-lint run", Lint);
pub(crate) const DOTNET: Source = whole("dotnet build", Build);
pub(crate) const SWIFT: Source = whole("swift build", Build);
/// `FILE:LINE: error: …`, as gcc and many after it write.
pub(crate) const COMPILER: Source = whole("compiler", Build);
pub(crate) const TSC: Source = whole("tsc", Build);
pub(crate) const ESLINT: Source = whole("eslint", Lint);
pub(crate) const BIOME: Source = partial("biome check", Lint, &["Found 1 error."]);
pub(crate) const RUFF: Source = whole("ruff check", Lint);
pub(crate) const BLACK: Source = whole("black", Lint);
pub(crate) const FLAKE8: Source = whole("flake8", Lint);
pub(crate) const MYPY: Source = whole("mypy", Lint);
pub(crate) const PRETTIER: Source = whole("prettier", Lint);
pub(crate) const SHELLCHECK: Source = whole("shellcheck", Lint);
pub(crate) const RUBOCOP: Source = whole("rubocop", Lint);
/// A count of errors, or an error, that many linters might print.
pub(crate) const LINTER: Source = shared(whole("", Lint));
/// make, npm and the like, saying that what they ran has failed.
pub(crate) const LAUNCHER: Source = sequel(shared(whole("", Mixed)));

/// A line that a tool is sure to print if it fails. Its absence then tells that it has not.
pub(crate) fn certain_failure(tool: &str) -> Option<&'static str> {
    Some(match tool {
        "go test" => "FAIL\t\0\t0.1s",
        "tsc" => "\0.ts(1,1): error TS\0",
        "gcc" | "javac" | "mypy" => "\0:1: error: \0",
        "cargo build" | "cargo check" | "cargo clippy" | "rustc" => "error: could not compile \0",
        "dotnet build" => "\0.cs(1,1): error CS\0",
        _ => return None,
    })
}
