//! Checks that a project defines: a package's scripts, the goals of a build tool, its own programs.
//! Only their names tell what they are.

use super::{
    Invocation, Kind, Profile,
    arguments::Arguments,
    direct,
    known::{GRADLE, MAVEN, SCRIPT, Tool},
};
use crate::{
    Check,
    line::launchers::is_python,
    paths::{self, program_name},
    words::is_in,
};

type Found = (Check, Profile);

/// Programs whose first word names what to run.
const TASK_RUNNERS: &str = "just task mise rake composer deno turbo nx lerna hatch pixi poe invoke \
    bazel bazelisk flutter dart zig sbt stack cabal lein dune ng next vite astro meson forge hk \
    docker terraform helm";
const INTERPRETERS: &str = "sh bash zsh dash node bun tsx ruby perl php pwsh";
const MOST_GOALS: usize = 16;

const MAKE: Tool = Tool {
    cosmetic: "-j= -s -k -B --no-print-directory",
    naming: "",
    limiting: "-i",
    extending: "-f= --file=",
    moving: "-C= --directory=",
    idle: "-n -p -v --just-print",
    ..SCRIPT
};

fn kind_of(name: &str) -> Option<Kind> {
    let name = name.to_lowercase();
    let has = |list| name.split(|it: char| !it.is_alphanumeric()).any(|word| is_in(list, word));
    if has("watch serve start clean setup install seed generate gen create") {
        return None;
    }
    let kinds = [
        (
            "test tests spec specs unit integration e2e pytest unittest runtests jest vitest",
            Kind::Test,
        ),
        ("lint linter typecheck types tsc clippy vet eslint mypy ruff analyze", Kind::Lint),
        ("build compile", Kind::Build),
        ("check checks verify validate ci", Kind::Mixed),
    ];
    kinds.iter().find(|(list, _)| has(list)).map(|(_, kind)| *kind)
}

fn script(name: &str, kind: Kind, words: &[String], invocation: &Invocation<'_>) -> Option<Found> {
    let check = Arguments::read(&SCRIPT, words)?.check(name, invocation);
    Some((check, Profile { kind, prints: None, is_silent: false }))
}

pub(super) fn identify(invocation: &Invocation<'_>) -> Vec<Found> {
    let program = program_name(&invocation.words[0]);
    let rest = &invocation.words[1..];
    let found = match program {
        "make" | "gmake" | "ninja" => return make(program, invocation).unwrap_or_default(),
        "mvn" | "mvnw" => maven(invocation),
        "gradle" | "gradlew" => gradle(invocation),
        "npm" | "pnpm" | "yarn" | "bun" => package(invocation).or_else(|| file(invocation)),
        "tox" | "nox" => script(program, Kind::Test, rest, invocation),
        "pre-commit" if rest.first().is_some_and(|it| it == "run") => {
            script(program, Kind::Lint, &rest[1..], invocation)
        }
        _ if is_in(TASK_RUNNERS, program) => task(program, invocation),
        _ => file(invocation),
    };
    Vec::from_iter(found)
}

/// Every package manager runs the same scripts, so they all go by npm's name.
fn package(invocation: &Invocation<'_>) -> Option<Found> {
    let mut folder = invocation.folder.to_owned();
    let mut limits = Vec::new();
    let mut extras = Vec::new();
    let mut words = Vec::new();
    let mut given = invocation.words[1..].iter();
    let is_npm = program_name(&invocation.words[0]) == "npm";
    while let Some(word) = given.next() {
        let (flag, joined) = word.split_once('=').map_or((&**word, None), |it| (it.0, Some(it.1)));
        let mut value = || joined.or_else(|| given.next().map(String::as_str));
        match flag {
            "--" => words.extend(given.by_ref().cloned()),
            // Only npm takes flags of its own after the script's name.
            _ if !words.is_empty() && !is_npm => words.push(word.clone()),
            "--prefix" | "-C" | "--dir" | "--cwd" => folder = paths::join(&folder, value()?),
            "-w" if !is_npm => {}
            "--filter" | "-F" | "--workspace" | "-w" | "workspace" => {
                limits.push(format!("--workspace {}", value()?));
            }
            "-r" | "--recursive" | "--workspaces" => extras.push("--workspace".to_owned()),
            "-s" | "--silent" | "--if-present" | "--bun" => {}
            "run" | "run-script" | "exec" if words.is_empty() => {}
            _ => words.push(word.clone()),
        }
    }
    let inner = Invocation { words: &words, folder: &folder, root: invocation.root };
    let (name, rest) = words.split_first()?;
    let is_file = name.contains('/') || [".ts", ".js", ".mjs"].iter().any(|it| name.ends_with(it));
    let is_install = name == "ci" && invocation.words[1] == "ci";
    let (mut check, profile) = direct(&inner, &[]).or_else(|| {
        let name = if name == "t" { "test" } else { name.trim_end_matches(":fix") };
        let kind = kind_of(name).filter(|_| !is_file && !is_install)?;
        script(&format!("npm {name}"), kind, rest, &inner)
    })?;
    check.limits.extend(limits);
    check.extras.extend(extras);
    Some((check, profile))
}

fn make(program: &str, invocation: &Invocation<'_>) -> Option<Vec<Found>> {
    let mut arguments = Arguments::read(&MAKE, &invocation.words[1..])?;
    let mut goals: Vec<_> = arguments.operands.extract_if(.., |it| !it.contains('=')).collect();
    if goals.is_empty() {
        goals.push("all".to_owned());
    }
    let check = arguments.check("", invocation);
    let named = |goal: &String| {
        let kind = kind_of(goal).or((goal == "all").then_some(Kind::Mixed))?;
        let tool = format!("{} {goal}", program.trim_start_matches('g'));
        Some((Check { tool, ..check.clone() }, Profile { kind, prints: None, is_silent: false }))
    };
    Some(goals.iter().filter_map(named).take(MOST_GOALS).collect())
}

fn task(program: &str, invocation: &Invocation<'_>) -> Option<Found> {
    let words = &invocation.words[1..];
    let at = words.iter().position(|it| !is_in("run r task -q --quiet -s --silent", it))?;
    let name = &words[at];
    let kind =
        kind_of(name).filter(|_| !name.starts_with('-') && (program != "docker" || at == 0))?;
    script(&format!("{program} {name}"), kind, &words[at + 1..], invocation)
}

fn built_by(
    tool: &'static Tool,
    arguments: Arguments,
    tests: bool,
    invocation: &Invocation<'_>,
) -> Found {
    let name = format!("{} {}", tool.name, if tests { "test" } else { "compile" });
    let kind = if tests { Kind::Test } else { Kind::Build };
    (
        arguments.check(&name, invocation),
        Profile { kind, prints: Some(tool.prints), is_silent: false },
    )
}

fn maven(invocation: &Invocation<'_>) -> Option<Found> {
    let mut arguments = Arguments::read(&MAVEN, &invocation.words[1..])?;
    let phases = std::mem::take(&mut arguments.operands);
    let has = |list| phases.iter().any(|it| is_in(list, it));
    let skips = |it: &String| it.starts_with("-DskipTests") || it.starts_with("-Dmaven.test.skip");
    let tests = has("test package verify install") && !invocation.words.iter().any(skips);
    arguments.check.extras.extend(has("verify install").then(|| "verify".to_owned()));
    has("compile test-compile test package verify install")
        .then(|| built_by(&MAVEN, arguments, tests, invocation))
}

fn gradle(invocation: &Invocation<'_>) -> Option<Found> {
    let mut arguments = Arguments::read(&GRADLE, &invocation.words[1..])?;
    let mut tasks = std::mem::take(&mut arguments.operands);
    tasks.retain(|it| it != "clean");
    let has = |parts: &[&str]| {
        tasks.iter().any(|task| parts.iter().any(|part| task.to_lowercase().contains(part)))
    };
    let tests = has(&["test", "check", "build"]);
    if !tests && !has(&["compile", "assemble", "classes", "lint"]) {
        return None;
    }
    let is_whole = tasks.iter().any(|it| is_in("test check build", it));
    for task in tasks.into_iter().filter(|it| it != "test") {
        if !is_whole {
            arguments.check.limits.push(task.clone());
        }
        if !task.ends_with(":test") {
            arguments.check.extras.push(task);
        }
    }
    Some(built_by(&GRADLE, arguments, tests, invocation))
}

/// A program of the project, such as `./run_tests.sh`.
fn file(invocation: &Invocation<'_>) -> Option<Found> {
    let program = program_name(&invocation.words[0]);
    let is_interpreted = is_in(INTERPRETERS, program) || is_python(program);
    let words = &invocation.words[usize::from(is_interpreted)..];
    let at = words.iter().position(|it| !is_in("-u -x -eu -B -File run", it))?;
    let (path, rest) = words[at..].split_first()?;
    let name = program_name(path);
    let is_path = is_interpreted || path.contains(['/', '\\']);
    if !is_path || path.starts_with('-') || path.contains(' ') || path.ends_with("/bin/test") {
        return None;
    }
    let path = paths::join(invocation.folder, path);
    let path = paths::relative(&path, invocation.root);
    match rest.split_first() {
        Some((command, rest)) if name == "manage.py" && command == "test" => {
            script(&format!("{path} test"), Kind::Test, rest, invocation)
        }
        _ => script(path, kind_of(name)?, rest, invocation),
    }
}
