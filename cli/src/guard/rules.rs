//! Which paths do not belong in a commit.

use std::path::Path;

use malote_secrets::{has_secret_name, is_env_file};

/// Each rule, and the folders that break it, at any depth.
const FOLDERS: [(&str, &[&str]); 5] = [
    ("dependencies", &["node_modules", "vendor", "bower_components", ".pnpm-store"]),
    (
        "build_output",
        &[
            "dist",
            "build",
            "target",
            "coverage",
            ".next",
            ".nuxt",
            ".svelte-kit",
            ".output",
            "tmp",
            "bin/debug",
            "bin/release",
            "obj/debug",
            "obj/release",
        ],
    ),
    ("editor_settings", &[".idea", ".vscode", ".cursor", ".vs", ".fleet"]),
    (
        "tool_cache",
        &[
            "__pycache__",
            ".venv",
            ".terraform",
            ".pytest_cache",
            ".mypy_cache",
            ".ruff_cache",
            ".tox",
            ".gradle",
            ".turbo",
            ".parcel-cache",
            ".cache",
        ],
    ),
    (
        "runtime_files",
        &[".aioson/runtime", ".aioson/logs", ".aioson/backups", "aioson-logs", ".malote-outbox"],
    ),
];
const BACKUPS: [&str; 7] = [".bak", ".orig", ".swp", ".swo", ".tmp", ".rej", "~"];
const DATABASES: [&str; 4] = [".db", ".sqlite", ".sqlite3", ".dump"];
const SCRATCH: [&str; 5] = ["draft", "wip", "junk", "scratch", "untitled"];
const TEMPLATES: [&str; 4] = [".example", ".sample", ".template", ".dist"];

/// The rule that a path breaks, and whether that is an error rather than a warning.
pub fn broken_by(path: &str) -> Option<(&'static str, bool)> {
    let lower = format!("/{}", path.to_lowercase());
    let (folder, name) = lower.rsplit_once('/').unwrap_or_default();
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    // A link can stand where the folder of dependencies would.
    let is_in = |names: &[&str]| {
        names.iter().any(|it| {
            format!("{folder}/").contains(&format!("/{it}/"))
                || (*it == "node_modules" && name == *it)
        })
    };
    let stem = name.split('.').next().unwrap_or_default();
    if let Some((rule, _)) = FOLDERS.iter().find(|(_, names)| is_in(names)) {
        return Some((rule, true));
    }
    Some(match () {
        () if name.starts_with(".env") && !ends(&TEMPLATES) => ("env_file", true),
        () if is_env_file(name) => ("env_file", true),
        // It is usually settings, and a token in it is found by its content.
        () if name != ".npmrc" && has_secret_name(Path::new(path)) => ("key_store", true),
        () if name.ends_with(".log") => ("log_file", true),
        () if name == ".ds_store" => ("system_file", true),
        () if ends(&BACKUPS) => ("backup_file", false),
        () if ends(&DATABASES) => ("database_file", false),
        () if stem
            .split(|letter: char| !letter.is_alphabetic())
            .any(|word| SCRATCH.contains(&word)) =>
        {
            ("scratch_file", false)
        }
        () => return None,
    })
}
