//! What every tool is given, and asked for.

use std::collections::HashMap;

use crate::measure::Prose;

/// A word in more records than one in this many is a stop word, which nobody searches for.
const RARITY: usize = 25;

pub struct Record {
    pub title: String,
    pub body: String,
}

pub struct Records {
    pub stored: Vec<Record>,
    prose: Prose,
    uses: HashMap<String, usize>,
    asked: usize,
}

impl Records {
    pub fn new(count: usize) -> Self {
        let mut records =
            Self { stored: Vec::new(), prose: Prose::new(1), uses: HashMap::new(), asked: 0 };
        records.stored = (0..count).map(|_| records.next()).collect();
        for word in records.stored.iter().flat_map(|record| record.body.split(' ')) {
            *records.uses.entry(word.to_owned()).or_default() += 1;
        }
        records
    }

    /// One that is not stored.
    pub fn next(&mut self) -> Record {
        Record { title: self.prose.words(5), body: self.prose.words(30) }
    }

    /// A word of some stored record.
    pub fn word(&mut self) -> String {
        loop {
            self.asked += 1;
            let mut words = self.stored[self.asked * 7919 % self.stored.len()].body.split(' ');
            if let Some(word) = words.find(|&word| self.uses[word] * RARITY <= self.stored.len()) {
                return word.to_owned();
            }
        }
    }
}
