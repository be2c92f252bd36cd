//! The test briefing: what a project's tests look like, and which words its interface really shows.

use std::{collections::BTreeSet, path::Path, sync::LazyLock};

use regex::Regex;

use super::documents::{self, is_test};

const MOST_HELPERS: usize = 12;
const MOST_MODELS: usize = 4;
const MOST_MOCK_LINES: usize = 10;
const MOST_COMPONENTS: usize = 8;
const MOST_STRINGS: usize = 12;
const LONGEST_LINE: usize = 160;

static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r"\.(?:[cm]?[jt]sx?|rs|py)$",
        concat!(
            r"(?:^|/)(?:__mocks__/|conftest\.py$|test[-_]?(?:utils?|helpers?)[./]",
            r"|(?:tests?|__tests__|specs?)/(?:.*/)?",
            r"(?:helpers?|mocks?|fixtures?|factories|support|common|utils?)[./])"
        ),
        concat!(
            r"\b(?:vi|jest)\.(?:mock|fn|spyOn|doMock|mocked)\b",
            r"|\.mock(?:Return|Resolved|Rejected|Implementation)"
        ),
        r"^src/.*\.[jt]sx$",
        concat!(
            r#"(?:<[\w.]+(?:\s[^<>]*)?|/)>\s*([^<>{}\s][^<>{}]*?)\s*<"#,
            r#"|\b(?:aria-label|label|placeholder|title|alt)=["']([^"'{}]+)["']"#
        ),
    ]
    .map(|pattern| Regex::new(pattern).expect("the patterns are constant"))
});

fn part(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|line| format!("- {line}\n")).collect();
    if lines.is_empty() { lines } else { format!("\n### {heading}\n\n{lines}") }
}

fn shown(text: &str) -> String {
    format!(
        "`{:.LONGEST_LINE$}`",
        text.split_whitespace().collect::<Vec<_>>().join(" ").replace('`', "'")
    )
}

/// None for a project with nothing to tell.
pub fn of(root: &Path) -> Option<String> {
    let [source, helper, mock, component, visible] = &*PATTERNS;
    let read = |path: &str| documents::read(&root.join(path)).unwrap_or_default();
    let mut files = documents::project_files(root);
    files.retain(|path| source.is_match(path));
    files.sort_by_cached_key(|path| {
        std::cmp::Reverse(root.join(path).metadata().and_then(|it| it.modified()).ok())
    });
    let is_model = |path: &&String| {
        !helper.is_match(path) && !path.ends_with("__init__.py") && is_test(path, || read(path))
    };
    let models: Vec<_> = files.iter().filter(is_model).take(MOST_MODELS).collect();
    let is_script = |path: &&String| !path.ends_with(".rs") && !path.ends_with(".py");
    let mocks: Vec<_> =
        files.iter().filter(is_script).filter(is_model).take(2).map(|path| read(path)).collect();
    let mocks = mocks.iter().flat_map(|text| text.lines()).filter(|line| mock.is_match(line));
    let components =
        files.iter().filter(|path| component.is_match(path) && !is_test(path, String::new));
    let strings = components.take(MOST_COMPONENTS).filter_map(|path| {
        let text = read(path);
        let mut seen = BTreeSet::new();
        let found = visible
            .captures_iter(&text)
            .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
        let is_words = |text: &&str| {
            text.contains(char::is_alphabetic)
                && !text.contains([';', '='])
                && seen.insert(text.to_string())
        };
        let found: Vec<_> = found.filter(is_words).take(MOST_STRINGS).map(shown).collect();
        (!found.is_empty()).then(|| format!("{}: {}", shown(path), found.join(", ")))
    });
    let parts = [
        part(
            "Shared helpers and mocks",
            files
                .iter()
                .filter(|path| helper.is_match(path))
                .take(MOST_HELPERS)
                .map(|path| shown(path)),
        ),
        part("Recent tests, as models", models.iter().map(|path| shown(path))),
        part("How they mock", mocks.take(MOST_MOCK_LINES).map(shown)),
        part("Text that the interface shows", strings),
    ]
    .concat();
    let has_scripts = files.iter().any(|path| is_script(&path));
    let advice = [
        Some("Check every string that you assert against the source."),
        has_scripts.then_some("Prefer `getByRole` to `getByText`."),
        Some("Keep mocks in the order in which the code calls them."),
        Some("Follow the style of the tests that are there, and use their helpers."),
    ];
    let advice = part("Advice", advice.into_iter().flatten().map(str::to_owned));
    (has_scripts || !parts.is_empty())
        .then(|| format!("## Auto-generated Test Context\n{parts}{advice}"))
}
