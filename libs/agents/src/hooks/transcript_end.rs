//! Looking in a client's transcript. Its format is the client's own and may change, so whatever is
//! not found counts as unknown.

use std::{
    io::{Read, Seek, SeekFrom},
    path::PathBuf,
};

use serde_json::Value;

use crate::transcripts::open_file;

/// How much of the end is read at first, and then.
const STRETCHES: [u64; 2] = [64 << 10, 2 << 20];

pub struct TranscriptEnd(pub(super) Option<PathBuf>);

impl TranscriptEnd {
    /// The last line of JSON that is wanted. Only those that hold `mark` are parsed.
    pub fn last(&self, mark: &str, mut is_wanted: impl FnMut(&Value) -> bool) -> Option<Value> {
        STRETCHES.iter().find_map(|&bytes| self.last_within(bytes, mark, &mut is_wanted))
    }

    fn last_within(
        &self,
        bytes: u64,
        mark: &str,
        is_wanted: impl FnMut(&Value) -> bool,
    ) -> Option<Value> {
        let mut file = open_file(self.0.as_ref()?).ok()?;
        let mut end = Vec::new();
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(bytes))).ok()?;
        file.take(bytes).read_to_end(&mut end).ok()?;
        let lines = end.rsplit(|&byte| byte == b'\n').filter_map(|line| str::from_utf8(line).ok());
        lines
            .filter(|line| line.contains(mark))
            .filter_map(|line| serde_json::from_str(line).ok())
            .find(is_wanted)
    }
}
