//! What test runners print.

use super::{
    Context, Meaning,
    Meaning::{Empty, Failed, FailedIn, NotStarted, Passed},
    Reading,
    counts::{Counts, after_number, labelled, leading, untimed},
    sources::*,
};

const FAILURES: &str = "failed failure failures failing error errors invalid";

pub(super) fn read(line: &mut Context<'_>) -> Reading {
    let readers =
        [pytest, unittest, go, javascript, dotnet, java, ruby_and_php, swift, cmake, counted];
    cargo(line).or_else(|| listed(line)).or_else(|| readers.iter().find_map(|read| read(line)))
}

fn summary(counts: &Counts<'_>) -> Meaning {
    Meaning::counted(counts.sum(FAILURES), counts.sum("passed xfailed xpassed"))
}

fn pytest(line: &Context<'_>) -> Reading {
    let text = line.text;
    let bare = text.trim_matches(['=', ' ']);
    if let Some((counts, time)) = bare.split_once(" in ")
        && leading(time).is_some()
        && time.contains('s')
        && !time.contains("file")
    {
        let counts = Counts::of(counts).filter(|it| {
            it.has("passed failed error errors skipped deselected xfailed xpassed warning warnings")
        });
        let meaning =
            counts.as_ref().map(summary).or(bare.starts_with("no tests ran").then_some(Empty));
        if let Some(meaning) = meaning {
            return Some((&PYTEST, meaning));
        }
    }
    let named = |id: &str| {
        let file = id.split("::").next().filter(|it| it.ends_with(".py") && !it.contains(' '));
        Some((&PYTEST, Meaning::test(id, id))).filter(|_| file.is_some())
    };
    // With several workers, the progress comes first.
    let listed = text.split_once("%] ").filter(|_| text.starts_with('[')).map_or(text, |it| it.1);
    if let Some(id) = listed.strip_prefix("FAILED ").or(listed.strip_prefix("ERROR ")) {
        return named(id.split(" - ").next()?);
    }
    if let Some((id, rest)) = text.rsplit_once(" FAILED").or(text.rsplit_once(" ERROR"))
        && (rest.is_empty() || rest.ends_with(']'))
        && id.contains(".py::")
    {
        return named(id);
    }
    let heading = text.strip_prefix("___").and_then(|it| it.strip_suffix("___"));
    if let Some(name) =
        heading.map(|it| it.trim_matches('_').trim()).filter(|it| it.contains("test"))
    {
        return Some((&PYTEST, Meaning::brief_test(name)));
    }
    let is_failure = (text.starts_with("===") && ["FAILURES", "ERRORS"].contains(&bare))
        || text.starts_with("FAIL Required test coverage")
        || text.starts_with("ImportError while loading conftest");
    is_failure.then(|| (&PYTEST, Meaning::Error(String::new())))
}

fn unittest(line: &Context<'_>) -> Reading {
    let text = line.text;
    let ran = line.previous.strip_prefix("Ran ").and_then(leading);
    let meaning = if let Some(counts) = text.strip_prefix("FAILED (").filter(|it| it.contains('='))
    {
        let count =
            |label| counts.split(", ").find_map(|it| leading(it.strip_prefix(label)?)).unwrap_or(0);
        Failed(count("failures=").saturating_add(count("errors=")))
    } else if text == "OK" || text.starts_with("OK (skipped=") || text.starts_with("OK (expected") {
        Meaning::counted(0, ran.or(line.previous.is_empty().then_some(1))?)
    } else if text == "NO TESTS RAN" {
        Empty
    } else {
        let named = text.strip_prefix("FAIL: ").or(text.strip_prefix("ERROR: "))?;
        let (name, path) = named.split_once(" (").filter(|it| !it.0.contains(' '))?;
        let path = path.split(')').next().filter(|it| it.contains('.') && !it.contains(' '))?;
        match path.ends_with(name) {
            true => Meaning::test(path, ""),
            false => Meaning::test(&format!("{path}.{name}"), ""),
        }
    };
    Some((&UNITTEST, meaning))
}

fn cargo(line: &mut Context<'_>) -> Reading {
    let text = line.text;
    line.is_listing = (line.is_listing || line.previous == "failures:") && line.is_indented;
    let is_path = || text.contains("::") && !text.contains([' ', '.']) && line.previous.is_empty();
    if line.is_listing || (line.is_indented && line.next.is_empty() && is_path()) {
        return Some((&CARGO_TEST, Meaning::test(text, "")));
    }
    if let Some(result) = text.strip_prefix("test result: ") {
        let count = |word| result.split([';', '.']).find_map(|it| leading(it.strip_suffix(word)?));
        let failed = count(" failed").unwrap_or(0).max(result.starts_with("FAILED").into());
        return Some((&CARGO_TEST, Meaning::counted(failed, count(" passed").unwrap_or(0))));
    }
    if let Some((_, flags)) = text.split_once("test failed, to rerun pass ") {
        return Some((&CARGO_RERUN, FailedIn(flags.trim_matches(['`', '\'']).to_owned())));
    }
    if text.starts_with("Summary [") {
        return Some((&NEXTEST, summary(&Counts::of(text.split_once(" run: ")?.1)?)));
    }
    if text.starts_with("FAIL [") || text.starts_with("TIMEOUT [") {
        return Some((&NEXTEST, Meaning::test(text.rsplit(' ').next()?, "")));
    }
    let name = text.strip_prefix("test ").and_then(|it| it.strip_suffix(" ... FAILED"));
    let name = name.or(text.strip_prefix("---- ").and_then(|it| it.strip_suffix(" stdout ----")));
    Some((&CARGO_TEST, Meaning::test(name?.trim_end_matches(" - should panic"), "")))
}

fn go(line: &Context<'_>) -> Reading {
    let text = line.text;
    if let Some(name) = text.strip_prefix("--- FAIL: ") {
        return Some((&GO_TEST, Meaning::test(untimed(name), "")));
    }
    if let Some(rest) = text.strip_prefix("=== FAIL: ") {
        return Some((&GOTESTSUM, Meaning::test(untimed(rest).split_once(' ')?.1, "")));
    }
    if let Some(counts) = text.strip_prefix("DONE ") {
        let counts = Counts::of(counts.split(" in ").next()?).filter(|it| it.has("test tests"))?;
        return Some((
            &GOTESTSUM,
            Meaning::counted(counts.sum(FAILURES), counts.sum("test tests")),
        ));
    }
    if text.starts_with("panic: test timed out after ") {
        return Some((&GO_TEST, Meaning::Error(String::new())));
    }
    let mut words = text.split_whitespace();
    let word = words.next()?;
    let package = words.next();
    let is_package = words.next().is_some_and(|it| {
        let is_time = it.strip_suffix('s').is_some_and(|it| it.parse::<f32>().is_ok());
        is_time || ["(cached)", "[build", "[setup", "[no"].contains(&it)
    });
    match (word, package) {
        ("PASS", None) if !line.next.starts_with("ok ") => Some((&GO_END, Passed)),
        ("FAIL", None) => Some((&GO_END, Failed(0))),
        ("FAIL", Some(package)) if is_package => {
            Some((&GO_TEST, FailedIn(format!("go:{package}"))))
        }
        ("ok" | "?", Some(package)) if is_package && leading(package).is_none() => {
            Some((&GO_TEST, if text.contains("[no test") { Empty } else { Passed }))
        }
        _ => None,
    }
}

/// Runners that list tests under a file's name or a plan, which must be remembered.
fn listed(line: &mut Context<'_>) -> Reading {
    let text = line.text;
    let file = text.strip_suffix(':').filter(|it| it.contains(".test.") || it.contains(".spec."));
    line.file = file.filter(|it| !it.contains(' ')).unwrap_or(line.file);
    if text.starts_with("Ran ") || text.ends_with(" tests failed:") {
        line.file = "";
    }
    if let Some(planned) = text.strip_prefix("1..") {
        line.planned = leading(planned).filter(|_| !line.is_indented);
    }
    if let Some(name) = text.strip_prefix("(fail) ").or(text.strip_prefix("✗ ")) {
        let is_bun = text.starts_with('(') || text.ends_with("ms]");
        let meaning = Meaning::test(untimed(name), line.file);
        return is_bun.then_some((&BUN, meaning));
    }
    if let Some(rest) = text.strip_prefix("not ok ") {
        let name = after_number(rest, " ")?.trim_start_matches("- ");
        return (!name.to_lowercase().contains("# todo")).then(|| (&TAP, Meaning::test(name, "")));
    }
    if let Some(number) = text.strip_prefix("ok ").and_then(leading) {
        return (line.planned == Some(number) && !line.is_indented).then_some((&TAP, Passed));
    }
    let rest = text.strip_prefix("FAIL ")?.trim_start();
    // Vitest may name a project first.
    let rest = rest.strip_prefix('|').and_then(|it| it.split_once("| ")).map_or(rest, |it| it.1);
    let file = rest.split(' ').next()?;
    let is_script = [".js", ".ts", ".jsx", ".tsx", ".mjs", ".cjs", ".mts"];
    if !is_script.iter().any(|it| file.ends_with(it)) {
        return None;
    }
    line.file = file;
    Some(match rest.split_once(" > ") {
        Some((_, name)) => (&VITEST, Meaning::test(name, file)),
        None if line.is_indented => (&VITEST, Meaning::Error(file.to_owned())),
        None => (&JEST, Meaning::Error(file.to_owned())),
    })
}

fn javascript(line: &Context<'_>) -> Reading {
    let text = line.text;
    let summaries = [
        ("Test Suites:", &JEST),
        ("Tests:", &JEST_TESTS),
        ("Test Files ", &VITEST),
        ("Tests ", &VITEST_TESTS),
        ("ok |", &DENO),
        ("FAILED |", &DENO),
    ];
    for (label, source) in summaries {
        if let Some(counts) = text.strip_prefix(label).and_then(Counts::of) {
            let counts_files = label.starts_with("Test ");
            return Some(match summary(&counts) {
                Failed(_) if counts_files => (source, Failed(0)),
                meaning => (source, meaning),
            });
        }
    }
    if let Some(count) = text.strip_prefix("# ").or(text.strip_prefix("ℹ ")) {
        let (word, number) = count.split_once(' ')?;
        return match (word, number.trim().parse().ok()?) {
            ("fail", 0) if line.previous.ends_with(" pass 0") => Some((&NODE, Empty)),
            ("fail", 0) => Some((&NODE, Passed)),
            ("fail" | "cancelled", failed @ 1..) => Some((&NODE, Failed(failed))),
            _ => None,
        };
    }
    if let Some(name) = text.strip_prefix("● ") {
        return match name {
            "Test suite failed to run" => Some((&JEST, Meaning::Error(line.file.to_owned()))),
            _ if name == "Console" || name.contains("Warning") || !line.is_indented => None,
            _ => Some((&JEST, Meaning::test(name, line.file))),
        };
    }
    if let Some(name) = ["✕ ", "× ", "✖ "].iter().find_map(|it| text.strip_prefix(it)) {
        // Linters use the same signs, but give no time.
        return (untimed(name) != name).then(|| (&TESTS, Meaning::brief_test(untimed(name))));
    }
    if let Some((name, _)) = text.split_once(" ... FAILED (") {
        return Some((&DENO, Meaning::test(name, "")));
    }
    let listed = after_number(text, ") ");
    let unnumbered = listed.unwrap_or(text);
    let located = unnumbered.split_once("] › ").map_or(unnumbered, |it| it.1);
    if let Some((place, name)) = located.split_once(" › ")
        && (listed.is_some() || line.previous.ends_with(" failed"))
    {
        let file = place.split(':').next()?;
        return Some((&TESTS, Meaning::test(name.trim_end_matches(['─', ' ']), file)));
    }
    if text.starts_with("No tests found") || text.starts_with("No test files found") {
        return Some((&TESTS, Empty));
    }
    let is_unhandled = text.starts_with("Vitest caught ") || text.starts_with("Errors  ");
    if is_unhandled
        || (text.contains("threshold") && text.starts_with(['J', 'E']) && text.contains("overage"))
    {
        return Some((&TESTS, Meaning::Error(String::new())));
    }
    // Mocha's, and ExUnit's.
    let name = listed.filter(|_| line.is_indented)?;
    match line.next.strip_suffix(':').filter(|_| !name.starts_with("test ")) {
        Some(test) => Some((&TESTS, Meaning::test(&format!("{name} {test}"), ""))),
        None if name.starts_with("test ") && name.ends_with(')') => {
            Some((&TESTS, Meaning::test(name, line.next.split(':').next()?)))
        }
        None => None,
    }
}

fn dotnet(line: &Context<'_>) -> Reading {
    let text = line.text;
    // The words are in the system's language, but the order of the numbers is fixed.
    if let Some((_, counts)) = text.split_once("! ").filter(|it| it.0.len() < 24)
        && let Some(counts) = counts.trim_start().strip_prefix(['-', '–'])
    {
        let mut numbers = counts.split(',').map(|it| labelled(it, ":"));
        return Some((&DOTNET_TEST, Meaning::counted(numbers.next()??, numbers.next()??)));
    }
    if text.starts_with("Test summary: ") {
        let passed = labelled(text, "succeeded:")?;
        return Some((&DOTNET_TEST, Meaning::counted(labelled(text, "failed:")?, passed)));
    }
    let failed = ["Failed ", "Com falha ", "Con error ", "Fehler ", "Échoué "];
    let name = failed.iter().find_map(|it| text.strip_prefix(it)).filter(|it| it.ends_with("s]"));
    let name = name.and_then(|it| Some(it.rsplit_once(" [")?.0));
    let by_xunit = text.strip_prefix("[xUnit.net ").and_then(|it| it.strip_suffix(" [FAIL]"));
    let meaning = match name.or(by_xunit.and_then(|it| Some(it.split_once(']')?.1))) {
        Some(name) => Meaning::test(name, ""),
        None => match text.trim_end_matches('.') {
            "Test Run Successful" | "Execução de Teste Bem-sucedida" => Passed,
            "Test Run Failed" | "Test Run Aborted" | "Falha na Execução de Teste" => Failed(0),
            _ if text.starts_with("No test matches") || text.starts_with("Nenhum teste corr") => {
                Empty
            }
            _ => return None,
        },
    };
    Some((&DOTNET_TEST, meaning))
}

fn java(line: &Context<'_>) -> Reading {
    let levels = ["[INFO]", "[WARNING]", "[ERROR]"];
    let logged = levels.iter().find_map(|it| line.text.strip_prefix(it));
    let text = logged.unwrap_or(line.text).trim_start();
    if text.starts_with("Tests run: ") {
        let failed =
            labelled(text, "Failures:")?.saturating_add(labelled(text, "Errors:").unwrap_or(0));
        return match (failed, text.contains("Time elapsed")) {
            (0, true) => None,
            (_, true) => Some((&MAVEN_TESTS, Meaning::Error(String::new()))),
            _ => Some((&MAVEN_TESTS, Meaning::counted(failed, labelled(text, "run:")?))),
        };
    }
    if text.ends_with("<<< FAILURE!") || text.ends_with("<<< ERROR!") {
        return Some((&MAVEN_TESTS, Meaning::test(text.split(' ').next()?, "")));
    }
    if line.text.starts_with("[ERROR]   ") {
        let name =
            text.split([':', ' ']).next().filter(|it| it.contains("Test") && it.contains('.'));
        return Some((&MAVEN_TESTS, Meaning::brief_test(name?)));
    }
    if let Some(name) = text.strip_suffix(" FAILED").filter(|it| it.contains(" > ")) {
        return Some((&GRADLE, Meaning::test(&name.replace(" > ", ".").replace("()", ""), "")));
    }
    let starts = |start| text.starts_with(start);
    match text {
        "BUILD SUCCESS" => Some((&MAVEN, Passed)),
        "BUILD FAILURE" => Some((&MAVEN, Failed(0))),
        _ if logged.is_some() && (starts("Failed to execute goal") || starts("[Help 1]")) => {
            Some((&MAVEN, Meaning::Error(String::new())))
        }
        _ if logged.is_some() && text.contains(".java:[") && line.text.starts_with("[ERROR]") => {
            Some((&MAVEN, Meaning::Error(text.split(":[").next()?.to_owned())))
        }
        _ if starts("BUILD SUCCESSFUL") => Some((&GRADLE, Passed)),
        _ if starts("BUILD FAILED") => Some((&GRADLE, Failed(0))),
        _ if starts("FAILURE: Build failed")
            || (starts("> Task ") && text.ends_with(" FAILED")) =>
        {
            Some((&GRADLE, Meaning::Error(String::new())))
        }
        _ => None,
    }
}

fn ruby_and_php(line: &Context<'_>) -> Reading {
    let text = line.text;
    if let Some((place, name)) = text.strip_prefix("rspec ./").and_then(|it| it.split_once(" # ")) {
        return Some((&TESTS, Meaning::test(name, place)));
    }
    if line.previous.ends_with("Failure:") || line.previous.ends_with("Error:") {
        let name = text.split(' ').next()?.trim_end_matches(':');
        return name.contains("#test").then(|| (&TESTS, Meaning::test(name, "")));
    }
    if let Some(name) = after_number(text, ") ").filter(|it| it.contains("Test::")) {
        // The same list holds tests that were skipped, or are risky.
        let is_other =
            ["skipped", "risky", "incomplete"].iter().any(|it| line.previous.contains(it));
        return (!is_other).then(|| (&PHPUNIT, Meaning::test(name, "")));
    }
    let meaning = if text.starts_with("Tests: ") && text.contains("Assertions: ") {
        let count = |label| labelled(text, label).unwrap_or(0);
        Meaning::counted(count("Failures:").saturating_add(count("Errors:")), count("Tests:"))
    } else if text.starts_with("OK (") && text.contains(" assertion") {
        Passed
    } else if text == "No tests executed!" {
        Empty
    } else {
        return None;
    };
    Some((&PHPUNIT, meaning))
}

fn swift(line: &Context<'_>) -> Reading {
    let text = line.text;
    if let Some(outcome) = text.strip_prefix("** ").and_then(|it| it.strip_suffix(" **")) {
        let has_failed = outcome.ends_with(" FAILED");
        let meaning = if has_failed { Failed(0) } else { Passed };
        return (has_failed || outcome.ends_with(" SUCCEEDED")).then_some((&XCODE, meaning));
    }
    let meaning = if let Some(rest) = text.strip_prefix("Executed ") {
        let failures = rest.split_once(" failure")?.0.rsplit(' ').next()?;
        Meaning::counted(leading(failures)?, leading(rest)?)
    } else if let Some(rest) = text.strip_prefix("Test Case '").or(text.strip_prefix("Test case '"))
    {
        let name = rest.split_once("' failed")?.0.trim_start_matches("-[").trim_end_matches(']');
        Meaning::test(&name.replace(' ', "."), "")
    } else if let Some((_, rest)) = text.split_once(" Test run with ") {
        Meaning::counted(rest.contains(" failed after").into(), leading(rest)?)
    } else {
        Meaning::test(text.strip_prefix("✘ Test ")?.split_once(" failed after")?.0, "")
    };
    Some((&SWIFT_TEST, meaning))
}

/// CTest and GoogleTest.
fn cmake(line: &Context<'_>) -> Reading {
    let text = line.text;
    if let Some(rest) = after_number(text, "% tests passed") {
        return Some((&CTEST, Meaning::counted(labelled(rest, ",").unwrap_or(0), 1)));
    }
    if let Some((name, end)) = after_number(text, " - ").and_then(|it| it.rsplit_once(" (")) {
        let ends = ["Failed)", "SEGFAULT)", "Timeout)", "Subprocess aborted)", "Not Run)"];
        return ends.contains(&end).then(|| (&CTEST, Meaning::test(name, "")));
    }
    match text {
        "No tests were found!!!" => Some((&CTEST, Empty)),
        "Errors while running CTest" => Some((&CTEST, Meaning::Error(String::new()))),
        _ if text.starts_with("[  PASSED  ] ") => Some((&PASSES, Passed)),
        _ => {
            let rest = text.strip_prefix("[  FAILED  ] ")?;
            Some((&TESTS, leading(rest).map_or_else(|| Meaning::test(untimed(rest), ""), Failed)))
        }
    }
}

/// A line of counts alone: those of Bun, Mocha, Playwright, RSpec, Minitest, ExUnit, Bats, Gradle.
fn counted(line: &Context<'_>) -> Reading {
    const TOTALS: &str = "test tests example examples run runs spec specs doctests";
    let text = line.text;
    let is_missing = ["Missing script:", "Script not found", "no task ", "does not contain recipe"];
    let lacks_goal = text.contains("No rule to make target") && !text.contains("needed by");
    if lacks_goal || is_missing.iter().any(|it| text.contains(it)) {
        return Some((&LAUNCHER, NotStarted));
    }
    // RSpec goes on about errors outside its examples.
    let counts = Counts::of(text.split(" occurred outside").next()?)?;
    if counts.has("fail") {
        let none_passed = line.previous == "0 pass";
        return Some((&BUN, Meaning::counted(counts.sum("fail"), (!none_passed).into())));
    }
    let failed = counts.sum(FAILURES);
    if counts.has(TOTALS) && counts.has("failure failures failed") {
        return Some((&TESTS, Meaning::counted(failed, counts.sum(TOTALS))));
    }
    match (counts.has("failed failing"), counts.has("passed passing")) {
        (true, _) if failed > 0 => Some((&TESTS, Failed(failed))),
        (true, true) => Some((&TESTS, summary(&counts))),
        (false, true) if failed > 0 => Some((&TESTS, Failed(failed))),
        // Only a runner that gives its time in brackets puts the failures on another line.
        (false, true) => {
            let source = if text.ends_with(')') { &PASSES } else { &TESTS };
            Some((source, Meaning::counted(0, counts.sum("passed passing"))))
        }
        _ if line.previous.ends_with(" fail") && failed > 0 => {
            Some((&BUN, Meaning::Error(String::new())))
        }
        _ => None,
    }
}
