//! Looking in a client's transcript. Its format is the client's own and may change, so whatever is
//! not found counts as unknown.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::PathBuf,
};

use serde_json::Value;

const MOST_READ: u64 = 2 << 20;

pub struct TranscriptEnd(pub(super) Option<PathBuf>);

impl TranscriptEnd {
    /// The last line of JSON that is wanted. Only those that hold `mark` are parsed.
    pub fn last(&self, mark: &str, is_wanted: impl FnMut(&Value) -> bool) -> Option<Value> {
        let mut file = File::open(self.0.as_ref().filter(|path| path.is_file())?).ok()?;
        let mut end = Vec::new();
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(MOST_READ))).ok()?;
        file.take(MOST_READ).read_to_end(&mut end).ok()?;
        let lines = end.rsplit(|&byte| byte == b'\n').filter_map(|line| str::from_utf8(line).ok());
        lines
            .filter(|line| line.contains(mark))
            .filter_map(|line| serde_json::from_str(line).ok())
            .find(is_wanted)
    }
}
