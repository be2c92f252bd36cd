//! What a reader makes of another tool's files. Texts are as they were written, and not masked.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// Recognised here, and read by the node.
    AxonBundle,
    /// Likewise.
    Archive,
    Beads,
    BacklogMd,
    MemoryServer,
    Handover,
    Infra,
}

impl Format {
    /// Part of each imported record's id, so it never changes.
    pub fn name(self) -> &'static str {
        ["axon", "archive", "beads", "backlog-md", "memory-server", "handover", "infra"]
            [self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub format: Format,
    /// A file, or a format's folder.
    pub path: PathBuf,
}

/// Something that was not imported, or not as it was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub file: String,
    pub line: Option<usize>,
    pub reason: String,
}

/// What all records have.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    /// Unique among the records of its kind in a reading. It is the same in any copy of the file,
    /// and after an edit of the record, where the format allows that.
    pub key: String,
    /// The other tool's id for it, as written there.
    pub id: Option<String>,
    /// From the folder that holds `Found::path`.
    pub file: String,
    pub line: Option<usize>,
    pub author: Option<String>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub labels: Vec<String>,
    /// All that has no other home.
    pub metadata: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Todo,
    InProgress,
    Blocked,
    InReview,
    Done,
    Cancelled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Priority {
    Urgent,
    High,
    #[default]
    Medium,
    Low,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Criterion {
    pub description: String,
    pub completed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub author: Option<String>,
    pub created_at: Option<Timestamp>,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    pub source: Source,
    pub title: String,
    /// Markdown, with its design, plan, notes and other sections.
    pub description: String,
    pub status: Status,
    /// Why it has that status, and since when.
    pub status_reason: Option<String>,
    pub status_at: Option<Timestamp>,
    pub assignee: Option<String>,
    pub priority: Priority,
    pub criteria: Vec<Criterion>,
    /// The keys of the tasks that it waits for, each once.
    pub dependencies: Vec<String>,
    /// A task's key.
    pub parent: Option<String>,
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub source: Source,
    /// What it is about. A memory that an earlier reading had in this group, and this one lacks,
    /// is forgotten.
    pub group: String,
    pub title: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    Proposed,
    #[default]
    Accepted,
    Revoked,
    Superseded,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    pub source: Source,
    pub title: String,
    pub body: String,
    pub standing: Standing,
}

/// A Markdown file, or one part of a long one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub source: Source,
    /// The same for all parts of a file. A part that an earlier reading had, and this one lacks,
    /// is archived.
    pub group: String,
    pub title: String,
    pub body: String,
}

/// Where the work stood. It is short, since it goes into briefs; a document has the whole text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Handoff {
    pub source: Source,
    pub summary: String,
    pub next_step: String,
    pub blockers: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resource {
    pub source: Source,
    /// One of: port, domain, path, service.
    pub kind: &'static str,
    pub name: String,
    pub host: Option<String>,
    pub owner: Option<String>,
    pub note: Option<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    /// Each after all that it waits for. So there is no cycle, and no dependency is absent.
    pub tasks: Vec<Task>,
    /// Drafts, which are no tasks yet.
    pub ideas: Vec<Task>,
    /// Deleted and archived tasks, but for those whose key a task has too.
    pub withdrawn: Vec<Task>,
    pub memories: Vec<Memory>,
    pub decisions: Vec<Decision>,
    pub documents: Vec<Document>,
    pub handoffs: Vec<Handoff>,
    pub resources: Vec<Resource>,
    /// What else was counted, such as a memory file's `entities` and `relations`.
    pub also: Vec<(&'static str, usize)>,
    pub skipped: Vec<Skipped>,
}
