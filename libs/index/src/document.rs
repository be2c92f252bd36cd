//! A record as the text to search.

use malote_base::{RecordId, Timestamp};

/// For what no longer holds.
pub const RETIRED: f32 = 0.5;

#[derive(Clone)]
pub struct Document {
    pub title: String,
    pub body: String,
    /// Searched, and not shown: tags, files and the like.
    pub keywords: String,
    pub repository: Option<RecordId>,
    /// A memory's own type, or else its kind in capitals.
    pub memory_type: String,
    pub importance: u8,
    pub time: Timestamp,
    pub status: Option<&'static str>,
    pub revision: Option<u64>,
    /// Scales its kind's weight, by at most 1.
    pub standing: f32,
}

impl Document {
    pub fn new(title: String, body: String, time: Timestamp) -> Self {
        Self {
            title,
            body,
            keywords: String::new(),
            repository: None,
            memory_type: String::new(),
            importance: 5,
            time,
            status: None,
            revision: None,
            standing: 1.0,
        }
    }

    /// False for what was revoked, superseded, retired, cancelled or archived.
    pub fn holds(&self) -> bool {
        self.standing > RETIRED
    }

    pub fn at(self, revision: u64, status: &'static str, is_retired: bool) -> Self {
        Self {
            revision: Some(revision),
            status: Some(status),
            standing: if is_retired { RETIRED } else { 1.0 },
            ..self
        }
    }
}
