//! Reading a stage's artifacts, as people and agents really save them.

use std::{collections::BTreeSet, fs, io, path::Path, sync::LazyLock};

use data_encoding::HEXLOWER;
use encoding_rs::UTF_8;
use malote_worktree::Git;
use regex::Regex;
use sha2::{Digest, Sha256};
use yaml_rust2::{Yaml, YamlLoader};

const LARGEST: u64 = 16 << 20;

fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    match path.metadata()? {
        found if found.is_file() && found.len() <= LARGEST => fs::read(path),
        _ => Err(io::Error::other("it is not a file of up to 16 MB")),
    }
}

/// With no byte order mark, and with Unix line endings.
pub fn read(path: &Path) -> io::Result<String> {
    Ok(UTF_8.decode(&bytes(path)?).0.replace("\r\n", "\n"))
}

pub fn sha256(path: &Path) -> io::Result<String> {
    Ok(HEXLOWER.encode(&Sha256::digest(bytes(path)?)))
}

pub struct WorkflowDocument {
    front: Yaml,
    pub body: String,
    is_markdown: bool,
}

impl WorkflowDocument {
    /// The error says what is wrong with its front matter.
    pub fn parse(path: &str, text: &str) -> Result<Self, String> {
        static FENCED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?ms)\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$")
                .expect("the pattern is constant")
        });
        let fenced = FENCED.captures(text);
        let front = fenced.as_ref().map(|found| YamlLoader::load_from_str(&found[1])).transpose();
        let front = front.map_err(|error| format!("its front matter is not YAML: {error}"))?;
        Ok(Self {
            front: front.into_iter().flatten().next().unwrap_or(Yaml::Null),
            body: text[fenced.map_or(0, |found| found[0].len())..].to_owned(),
            is_markdown: path.to_lowercase().ends_with(".md"),
        })
    }

    /// A key's values in the front matter, in lower case; none if it lacks the key.
    pub fn values(&self, key: &str) -> Option<Vec<String>> {
        let is_it = |name: &Yaml| name.as_str().is_some_and(|name| name.eq_ignore_ascii_case(key));
        let (_, value) = self.front.as_hash()?.iter().find(|(name, _)| is_it(name))?;
        let word = |value: &Yaml| match value {
            Yaml::String(text) | Yaml::Real(text) => text.trim().to_lowercase(),
            Yaml::Boolean(truth) => truth.to_string(),
            Yaml::Integer(number) => number.to_string(),
            _ => String::new(),
        };
        Some(
            value
                .as_vec()
                .map_or_else(|| vec![word(value)], |items| items.iter().map(word).collect()),
        )
    }

    /// From the front matter. A verdict may also have lines of its own in the body, which must
    /// agree, and a file that is not Markdown may say any key in a comment.
    pub fn value(&self, key: &str) -> Option<String> {
        let start = match (self.is_markdown, key) {
            (true, "verdict") => r"^[ \t>#*_-]*",
            (true, _) => return Some(self.values(key)?.join(", ")),
            (false, _) => r"\b",
        };
        let said = Regex::new(&format!(
            r#"(?im){start}{}[*_"']*[ \t]*[:=][*_"' \t]*(\w+)(?:.*?\b((?-i:FAIL|BLOCKED))\b)?"#,
            regex::escape(key)
        ))
        .ok()?;
        let values = self.values(key).unwrap_or_else(|| {
            let words =
                said.captures_iter(&self.body).flat_map(|found| [found.get(1), found.get(2)]);
            let said = words.flatten().map(|word| word.as_str().trim_matches('_').to_lowercase());
            said.collect::<BTreeSet<_>>().into_iter().collect()
        });
        (!values.is_empty()).then(|| values.join(", "))
    }
}

/// The ids in a text, such as CAP-01 or AC-checkout-2.
pub fn ids(text: &str, prefixes: &str) -> BTreeSet<String> {
    let id = Regex::new(&format!(r"\b(?:{prefixes})(?:-[A-Za-z0-9]+)*-[A-Za-z]*\d+[a-z]?\b"))
        .expect("the prefixes are constant");
    id.find_iter(text).map(|found| found.as_str().to_owned()).collect()
}

/// Finds an id as a test's name may spell it: `AC-01` also as `ac_01` or `AC01`, and never as
/// `AC-011`.
pub fn naming(id: &str) -> Regex {
    let pattern =
        format!(r"(?:(?:^|[^A-Za-z])(?i:{0})|{0})(?:[^0-9]|$)", id.replace('-', "[-_ ]?"));
    Regex::new(&pattern).expect("an id has only letters, digits and dashes")
}

/// The files that git tracks or would; outside git, all but hidden ones and dependencies.
pub fn project_files(root: &Path) -> Vec<String> {
    let listed = Git::at(root).text(&[
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--deduplicate",
    ]);
    let mut files: Vec<_> = match listed {
        Ok(listed) => listed.split_terminator('\0').map(str::to_owned).collect(),
        Err(_) => {
            let is_own = |entry: &walkdir::DirEntry| {
                let name = entry.file_name().to_string_lossy();
                entry.depth() == 0
                    || !(name.starts_with('.') || ["node_modules", "target"].contains(&&*name))
            };
            let walked = walkdir::WalkDir::new(root).into_iter().filter_entry(is_own).flatten();
            walked
                .filter_map(|entry| {
                    Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned())
                })
                .collect()
        }
    };
    files.retain(|path| {
        !path.contains("node_modules/")
            && root.join(path).symlink_metadata().is_ok_and(|it| it.is_file())
    });
    files.sort();
    files
}

/// By its name or its folder. A Rust file may hold its tests beside its code.
pub fn is_test(path: &str, text: impl FnOnce() -> String) -> bool {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"(^|/)(tests?|specs?|__tests__|e2e)/|(^|/)test_[^/]*$",
            r"|[._-](test|spec)\.\w+$|Tests?\.\w+$"
        );
        Regex::new(pattern).expect("the pattern is constant")
    });
    let is_prose = [".md", ".txt"].iter().any(|ending| path.ends_with(ending));
    !is_prose && (NAMED.is_match(path) || (path.ends_with(".rs") && text().contains("test]")))
}
