//! What only later lines tell of a line: that the person took it back.
//!
//! A rewind deletes nothing. The next prompt just names the same parent as an earlier one, and all
//! from that one on is no longer a part of the conversation.

use std::{io, ops::Range, path::Path, time::Instant};

use malote_base::Timestamp;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::{
    queue::Queue,
    record::{Record, is_human},
};
use crate::{
    clients::claude::prompts::request,
    transcripts::{Bookmark, Lines, fingerprint},
};

/// How far back a rewind is noticed.
const MOST_PROMPTS: usize = 100;

/// Its ids are fingerprints.
#[derive(Serialize, Deserialize)]
struct Prompt {
    offset: u64,
    id: u32,
    parent: Option<u32>,
    at: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Lookahead {
    bookmark: Bookmark,
    prompts: Vec<Prompt>,
    /// Whether a record has named the first prompt as its parent, so that parents mean something.
    is_chained: bool,
    queue: Queue,
    /// Those that are yet to be read.
    withdrawn: Vec<Range<u64>>,
    /// For each request that was given before it was taken back, a time within its turn.
    pub stops: Vec<Timestamp>,
    /// Where the lines begin that are yet to be read.
    #[serde(skip)]
    read: u64,
}

impl Lookahead {
    /// Reads on to the end, and says whether it got there in time. Lines before `read` are done.
    pub fn catch_up(&mut self, path: &Path, read: u64, until: Option<Instant>) -> io::Result<bool> {
        let mut lines = match Lines::resume(path, &self.bookmark)? {
            Some(lines) => lines,
            None => {
                *self = Self::default();
                Lines::open(path)?
            }
        };
        self.read = read;
        let marks = ["\"user\"", "\"tool_use_id\"", "\"queue-operation\""].map(Finder::new);
        let [user, result, queued] = &marks;
        let mut has_ended = true;
        let mut count = 0_u32;
        while let Some(line) = lines.next_line()? {
            let has = |mark: &Finder<'_>| mark.find(line.text.as_bytes()).is_some();
            let awaits_chain = self.prompts.len() == 1 && !self.is_chained;
            if (awaits_chain || !has(result) && (has(user) || has(queued)))
                && let Ok(record) = Record::parse(line.text)
            {
                self.look_at(&record, line.offset);
            }
            // The few lines that a hook finds new are always read.
            count = count.wrapping_add(1);
            if count.is_multiple_of(64) && until.is_some_and(|until| Instant::now() >= until) {
                has_ended = false;
                break;
            }
        }
        lines.mark(&mut self.bookmark);
        self.withdrawn.retain(|range| range.end > read);
        Ok(has_ended)
    }

    pub fn is_withdrawn(&self, offset: u64) -> bool {
        let next = self.withdrawn.partition_point(|range| range.end <= offset);
        self.withdrawn.get(next).is_some_and(|range| range.start <= offset)
    }

    fn look_at(&mut self, record: &Record<'_>, offset: u64) {
        let id = |word: &str| (!word.is_empty()).then(|| fingerprint(word.as_bytes()));
        let parent = id(record.parent_uuid.word());
        self.is_chained |= self.prompts.first().is_some_and(|first| parent == Some(first.id));
        if record.subagent().is_some() {
            return;
        }
        match (record.kind.word(), record.operation.word()) {
            ("queue-operation", "enqueue") => self.queue.add(&record.content.words(), offset),
            ("queue-operation", "popAll" | "popOne") => self.unqueue(&record.content.words()),
            ("queue-operation", "remove") => match record.content.words().as_str() {
                "" => self.queue.clear(),
                text if matches!(record.reason.word(), "" | "absorbed_mid_turn") => {
                    self.queue.take(text);
                }
                text => self.unqueue(text),
            },
            ("user", _) if !record.is_compact_summary.is_true() => {
                let text = record.message.inner().content.words();
                // It waited for a turn of its own, and belongs there.
                self.unqueue(&text);
                let is_typed = !record.is_meta.is_true() && is_human(record.origin);
                let is_request = || request(&text, false).is_some_and(|it| it.text.is_some());
                if let Some(id) = id(record.uuid.word()).filter(|_| is_typed && is_request()) {
                    self.add(Prompt { offset, id, parent, at: record.at().unwrap_or_default().0 });
                }
            }
            _ => {}
        }
    }

    fn unqueue(&mut self, text: &str) {
        for offset in self.queue.take(text).0 {
            self.withdraw(offset..offset + 1);
        }
    }

    fn add(&mut self, prompt: Prompt) {
        if self.prompts.iter().any(|known| known.id == prompt.id) {
            return;
        }
        // A damaged chain also starts again with no parent, and must not cost the whole session.
        let may_match = prompt.parent.is_some() || self.prompts.len() == 1 && self.is_chained;
        let sibling = self.prompts.iter().rposition(|other| other.parent == prompt.parent);
        if let Some(sibling) = sibling.filter(|_| may_match) {
            let rewound = self.prompts.split_off(sibling);
            self.withdraw(rewound[0].offset..prompt.offset);
            let nexts = rewound.iter().skip(1).chain([&prompt]);
            let given = rewound.iter().zip(nexts).filter(|(it, _)| it.offset < self.read);
            // Halfway, as a hook has its own time for each of the two.
            self.stops.extend(given.map(|(it, next)| Timestamp(it.at.midpoint(next.at))));
        }
        self.prompts.drain(..self.prompts.len().saturating_sub(MOST_PROMPTS));
        self.prompts.push(prompt);
    }

    /// Keeps the ranges in order, and none within another.
    fn withdraw(&mut self, range: Range<u64>) {
        let first = self.withdrawn.partition_point(|other| other.end <= range.start);
        let after = self.withdrawn.partition_point(|other| other.start < range.end);
        let overlapped = &self.withdrawn[first..after];
        let start = overlapped.first().map_or(range.start, |it| it.start.min(range.start));
        let end = overlapped.last().map_or(range.end, |it| it.end.max(range.end));
        self.withdrawn.splice(first..after, std::iter::once(start..end));
    }
}
