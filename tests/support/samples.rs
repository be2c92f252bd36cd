//! A real transcript among the samples, and how it stood at any point.

use std::{
    fs,
    path::{Path, PathBuf},
};

use regex::{Captures, Regex};
use serde_json::Value;

pub struct Sample {
    /// Such as `codex/05.jsonl`.
    pub name: String,
    path: PathBuf,
    pub limit_lines: Vec<usize>,
}

/// A transcript's lines, or the messages of one that is a single document.
pub struct Records {
    pub all: Vec<String>,
    /// The rest of that document.
    document: Option<Value>,
}

impl Sample {
    pub fn all(folder: &Path) -> Vec<Self> {
        let sample = |row: &str| {
            let columns = Vec::from_iter(row.split('\t'));
            let limit_lines = columns[2].split(',').filter_map(|line| line.parse().ok()).collect();
            Self { name: columns[0].to_owned(), path: folder.join(columns[0]), limit_lines }
        };
        fs::read_to_string(folder.join("sources.tsv"))
            .unwrap()
            .lines()
            .skip(1)
            .map(sample)
            .collect()
    }

    pub fn client(&self) -> &str {
        self.name.split('/').next().unwrap()
    }

    /// As if the session had been in `folder`.
    pub fn records(&self, folder: &Path) -> Records {
        let text = moved(&fs::read_to_string(&self.path).unwrap(), folder);
        if self.name.ends_with(".jsonl") {
            return Records { all: text.lines().map(str::to_owned).collect(), document: None };
        }
        let mut document: Value = serde_json::from_str(&text).unwrap();
        let messages = document["messages"].take();
        let all = messages.as_array().unwrap().iter().map(Value::to_string).collect();
        Records { all, document: Some(document) }
    }
}

/// Puts `folder` for the first `cwd`, in paths of Windows too.
fn moved(text: &str, folder: &Path) -> String {
    let cwd = Regex::new(r#""(?:cwd|directory)": ?"([^"]+)""#).unwrap();
    let Some(cwd) = cwd.captures(text).map(|found| found[1].to_owned()) else {
        return text.to_owned();
    };
    let folder = folder.to_str().unwrap();
    if cwd.starts_with('/') {
        return text.replace(&cwd, folder);
    }
    let path = Regex::new(&format!(r"{}((?:\\\\[\w.-]+)*)", regex::escape(&cwd))).unwrap();
    let below = |found: &Captures<'_>| format!("{folder}{}", found[1].replace(r"\\", "/"));
    path.replace_all(text, below).into_owned()
}

impl Records {
    /// The file when it had so many records.
    pub fn file(&self, count: usize) -> String {
        let Some(mut document) = self.document.clone() else {
            return self.all[..count].join("\n") + "\n";
        };
        let messages =
            self.all[..count].iter().map(|it| serde_json::from_str::<Value>(it).unwrap());
        document["messages"] = messages.collect();
        document.to_string()
    }

    pub fn session(&self) -> String {
        let document = self.document.iter();
        let mut ids = document.flat_map(|it| [&it["sessionId"], &it["info"]["id"]]);
        ids.find_map(Value::as_str).unwrap_or("sample").to_owned()
    }
}
