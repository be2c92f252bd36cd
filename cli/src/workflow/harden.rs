//! Learning from the gates' failures: their patterns, some advice, and the few fixes that are safe.

use std::cmp::Reverse;

use malote_agents::editing::FileText;
use malote_api::workflow::ListGateFailures;
use malote_base::Timestamp;
use malote_worktree::Git;
use serde::Serialize;
use serde_json::Value;

use super::{WorkflowRun, documents};
use crate::{files, git_hooks::GitHook, outcome::Result, render};

const MOCKS: &str = "tests/helpers/mocks.ts";
const NOTES: &str = "<!-- What you write below this line is kept. -->";
const IGNORED: [&str; 6] = ["node_modules/", "dist/", ".next/", "*.db", "build/", "coverage/"];

struct Pattern {
    id: &'static str,
    keywords: &'static [&'static str],
    /// From how many occurrences its priority is high.
    high_from: usize,
    advice: &'static str,
}

const fn pattern(
    id: &'static str,
    keywords: &'static [&'static str],
    high_from: usize,
    advice: &'static str,
) -> Pattern {
    Pattern { id, keywords, high_from, advice }
}

/// An error has the first whose keyword it holds.
const PATTERNS: [Pattern; 9] = [
    pattern(
        "typescript_compile",
        &["error ts", "tsc --noemit", "typescript"],
        3,
        "Run `tsc --noEmit` before each commit.",
    ),
    pattern(
        "rust_compile",
        &["cargo check", "error[e", "could not compile"],
        3,
        "Run `cargo check` after each edit, and in CI.",
    ),
    pattern(
        "jsx_structure",
        &["jsx", "closing tag"],
        usize::MAX,
        "Add a lint plugin for React and JSX.",
    ),
    pattern(
        "test_mock_order",
        &["mock"],
        2,
        "Keep mocks in one shared helper, and reset them before each test.",
    ),
    pattern(
        "ui_text_mismatch",
        &["getbytext", "unable to find an element", "tohavetextcontent"],
        usize::MAX,
        "Take strings from the test briefing, and prefer `getByRole`.",
    ),
    pattern(
        "git_staging",
        &["committer gate", "commit guard", "staged"],
        1,
        "Keep the guard's hook, and stage files by name.",
    ),
    pattern(
        "path_misunderstanding",
        &["enoent", "no such file", "cannot find module", "wrong path"],
        usize::MAX,
        "Keep `project-map.md` current.",
    ),
    pattern(
        "handoff_contract",
        &["handoff contract", "missing artifact", "not approved"],
        1,
        "Review the prompts of the stages that set gates.",
    ),
    pattern("unknown", &[""], usize::MAX, "Look into these by hand."),
];

#[derive(Serialize)]
pub struct Weakness {
    pub id: &'static str,
    pub count: usize,
    pub priority: &'static str,
    pub advice: &'static str,
    examples: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hardening {
    pub dry_run: bool,
    pub errors_scanned: usize,
    pub patterns: Vec<Weakness>,
    /// Those that were made, or in a dry run would be.
    pub fixes: Vec<String>,
    pub report: String,
}

/// What is read of a gate's failure, whichever tool logged it.
struct LoggedFailure {
    error: String,
    gate_type: Option<String>,
    at: Option<Timestamp>,
}

impl LoggedFailure {
    /// From a line of AIOSON's log.
    fn parse(line: &str) -> Option<Self> {
        let fields: Value = serde_json::from_str(line).ok()?;
        Some(Self {
            error: fields["error"].as_str()?.to_owned(),
            gate_type: fields["gateType"].as_str().map(str::to_owned),
            at: serde_json::from_value(fields["ts"].clone()).ok(),
        })
    }
}

/// Malote's own, and those that AIOSON logged before.
async fn errors(workflow: &WorkflowRun) -> Result<Vec<LoggedFailure>> {
    let logged = workflow.session.list(&ListGateFailures::default(), usize::MAX).await?;
    let own = logged.value.items.into_iter().map(|it| LoggedFailure {
        error: it.error,
        gate_type: Some(it.gate_type),
        at: Some(it.ts),
    });
    let earlier = documents::read(&workflow.file(workflow.artifact("workflow.errors.jsonl")))
        .unwrap_or_default();
    Ok(own.chain(earlier.lines().rev().filter_map(LoggedFailure::parse)).collect())
}

fn patterns(errors: &[LoggedFailure]) -> Vec<Weakness> {
    let mut sorted = [const { Vec::new() }; PATTERNS.len()];
    for error in errors {
        let text = &error.error;
        let lower = text.to_lowercase();
        // The names of files and commands in these say nothing of the cause.
        let of_gate = match error.gate_type.as_deref() {
            Some("committer") => Some("git_staging"),
            Some("contract") => Some("handoff_contract"),
            _ => None,
        };
        let fits = |it: &Pattern| {
            of_gate.map_or_else(
                || it.keywords.iter().any(|word| lower.contains(word)),
                |id| id == it.id,
            )
        };
        // The report may be committed, so it has a gate's reasons and not its output.
        let gist = text
            .split("=== Command output")
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        sorted[PATTERNS.iter().position(fits).unwrap_or(PATTERNS.len() - 1)]
            .push(format!("{:.200}", malote_secrets::mask(&gist)));
    }
    let found =
        PATTERNS.iter().zip(sorted).filter(|(_, errors)| !errors.is_empty()).map(|(it, errors)| {
            Weakness {
                id: it.id,
                count: errors.len(),
                priority: if errors.len() >= it.high_from {
                    "high"
                } else if it.id == "unknown" {
                    "low"
                } else {
                    "medium"
                },
                advice: it.advice,
                examples: errors.into_iter().take(3).collect(),
            }
        });
    let mut found: Vec<_> = found.collect();
    found.sort_by_key(|it| Reverse(it.count));
    found
}

/// The file with the usual entries that it lacks; none if it has them all.
fn ignore_file(workflow: &WorkflowRun) -> Result<Option<String>> {
    let mut text = FileText::new(&files::read(&workflow.root, ".gitignore")?.unwrap_or_default());
    let bare = |line: &str| {
        line.trim()
            .trim_start_matches(['!', '/'])
            .trim_start_matches("**/")
            .trim_end_matches('/')
            .to_owned()
    };
    let lacking: Vec<_> = IGNORED
        .into_iter()
        .filter(|wanted| text.body.lines().all(|line| bare(line) != bare(wanted)))
        .collect();
    text.append_paragraph(&(lacking.join("\n") + "\n"));
    Ok((!lacking.is_empty()).then(|| text.content()))
}

fn report(errors: &[LoggedFailure], found: &[Weakness], standing: &[&str]) -> String {
    // The newest error's time, so that the same errors give the same bytes.
    let times = errors.iter().filter_map(|it| it.at);
    let time = times.max().map_or("null".into(), |time| time.to_string());
    let list = |lines: Vec<String>| {
        render::or(lines.iter().map(|line| format!("- {line}\n")).collect(), "None.\n")
    };
    let pattern = |it: &Weakness| {
        let examples =
            it.examples.iter().map(|text| format!("`{}`", render::lines(text).replace('`', "'")));
        format!("\n### {} ({})\n\n{}", it.id, it.count, list(examples.collect()))
    };
    format!(
        "---\ngenerated_at: {time}\ntotal_errors_scanned: {}\npatterns_found: {}\n---\n\n\
         # Hardening report\n\n## Patterns\n{}\n## Recommendations\n\n{}\n## Fixes in place\n\n{}\n\
         ## Next steps\n\nAct on the recommendations of high priority, and run `malote workflow \
         harden` again after new failures.\n",
        errors.len(),
        found.len(),
        render::or(found.iter().map(pattern).collect(), "\nNone.\n"),
        list(
            found.iter().map(|it| format!("{} ({}): {}", it.id, it.priority, it.advice)).collect()
        ),
        list(standing.iter().map(|fix| fix.to_string()).collect()),
    )
}

pub async fn run(workflow: &WorkflowRun, dry_run: bool) -> Result<Hardening> {
    let errors = errors(workflow).await?;
    let found = patterns(&errors);
    let has = |id| found.iter().any(|it| it.id == id);
    let mut written = Vec::new();
    let mut fixes = Vec::new();
    let mut standing = Vec::new();
    // A stub in TypeScript is of no use to a project in another language.
    let is_foreign = ["Cargo.toml", "pyproject.toml", "pytest.ini", "go.mod"]
        .iter()
        .any(|name| workflow.file(name).exists());
    if has("test_mock_order") && (workflow.file("package.json").exists() || !is_foreign) {
        standing.push("a shared file for mocks, `tests/helpers/mocks.ts`");
        if workflow.file(MOCKS).symlink_metadata().is_err() {
            written.push((
                MOCKS,
                "// Mocks that several tests share. Reset them before each test.\nexport {};\n"
                    .to_owned(),
            ));
            fixes.push(format!("made {MOCKS}"));
        }
    }
    if has("git_staging") {
        standing.push("the usual build output and dependencies in `.gitignore`");
        if let Some(text) = ignore_file(workflow)? {
            written.push((".gitignore", text));
            fixes.push("added the usual entries to .gitignore".into());
        }
        if Git::at(&workflow.root).text(&["rev-parse", "--git-dir"]).is_ok() {
            standing.push("the guard's pre-commit hook");
            let hook = GitHook::guard(&workflow.root)?;
            if !hook.is_installed()? {
                hook.install(dry_run)?;
                fixes.push("installed the guard's pre-commit hook".into());
            }
        }
    }
    let path = workflow.artifact("hardening-report.md");
    let old = files::read(&workflow.root, &path)?.unwrap_or_default();
    let notes = old.split_once(NOTES).map_or("\n", |(_, notes)| notes);
    written.push((&path, format!("{}\n{NOTES}{notes}", report(&errors, &found, &standing))));
    if !dry_run {
        files::write(&workflow.root, written)?;
    }
    Ok(Hardening { dry_run, errors_scanned: errors.len(), patterns: found, fixes, report: path })
}
