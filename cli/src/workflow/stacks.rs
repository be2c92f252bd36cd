//! What compiles and what tests a project, from the marker files at its root.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use malote_base::platform::process::through_shell;
use serde_json::Value;

use super::documents;

const NO_TESTS_COLLECTED: u8 = 5;

pub struct StackCheck {
    pub stack: &'static str,
    /// As a person would type it. Evidence goes by this name.
    pub command: String,
    /// The program and its arguments; or why it cannot be run.
    pub words: Result<Vec<OsString>, String>,
    /// An exit code that only says that there was nothing to do.
    pub idle_code: Option<u8>,
}

impl StackCheck {
    /// The project's own, which a shell reads.
    pub fn own(command: &str) -> Self {
        let words = Ok(through_shell(command));
        Self { stack: "own", command: command.trim().to_owned(), words, idle_code: None }
    }

    /// `local` are the project's own folders of programs, which come before `PATH`.
    fn new(stack: &'static str, command: &str, local: &[PathBuf]) -> Self {
        let mut words = command.split(' ');
        let name = words.next().unwrap_or_default();
        let found = local
            .iter()
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
            .or_else(|| which::which(name).ok());
        let words = found
            .map(|program| [program.into()].into_iter().chain(words.map(OsString::from)).collect());
        let words =
            words.ok_or_else(|| format!("{name} was not found; install it, or put it on PATH"));
        Self { stack, command: command.to_owned(), words, idle_code: None }
    }
}

fn node(root: &Path) -> Vec<StackCheck> {
    let text = documents::read(&root.join("package.json")).map_err(|error| error.to_string());
    let package = match text
        .and_then(|text| serde_json::from_str::<Value>(&text).map_err(|error| error.to_string()))
    {
        Ok(package) => package,
        Err(cause) => {
            return vec![StackCheck {
                words: Err(format!("package.json cannot be read: {cause}")),
                ..StackCheck::new("node", "npm run test", &[])
            }];
        }
    };
    let has = |name: &&str| {
        package["scripts"][name]
            .as_str()
            .is_some_and(|script| !script.trim().is_empty() && !script.contains("echo"))
    };
    let first = |names: &[&'static str]| names.iter().copied().find(has);
    let scripts = first(&["ci", "test:ci"])
        .map_or([first(&["test", "test:unit"]), first(&["lint"])], |whole| [Some(whole), None]);
    scripts
        .into_iter()
        .flatten()
        .map(|name| StackCheck::new("node", &format!("npm run {name}"), &[]))
        .collect()
}

fn python(root: &Path) -> Vec<StackCheck> {
    let local = [".venv/bin", "venv/bin"].map(|folder| root.join(folder));
    let mut compile = StackCheck::new("python", "python3 -m compileall -q .", &local);
    let foreign = r"(^|/)(\.[^/]+|venv|env|node_modules|site-packages|build)/";
    compile.words = compile.words.map(|words| [words, vec!["-x".into(), foreign.into()]].concat());
    vec![
        compile,
        StackCheck {
            idle_code: Some(NO_TESTS_COLLECTED),
            ..StackCheck::new("python", "pytest", &local)
        },
    ]
}

/// For each stack, what compiles comes first.
pub fn detect(root: &Path) -> Vec<StackCheck> {
    let has = |name| root.join(name).is_file();
    let mut checks = Vec::new();
    if has("tsconfig.json") {
        // `npx tsc` would download another package of that name if TypeScript were missing.
        let local: Vec<_> =
            root.ancestors().map(|folder| folder.join("node_modules/.bin")).collect();
        checks.push(StackCheck::new("typescript", "tsc --noEmit", &local));
    }
    if has("package.json") {
        checks.extend(node(root));
    }
    if has("Cargo.toml") {
        checks.extend(
            ["cargo check", "cargo test"].map(|command| StackCheck::new("rust", command, &[])),
        );
    }
    if has("pytest.ini") || has("pyproject.toml") {
        checks.extend(python(root));
    }
    if has("go.mod") {
        checks.extend(
            ["go build -o /dev/null ./...", "go test ./..."]
                .map(|command| StackCheck::new("go", command, &[])),
        );
    }
    checks
}
