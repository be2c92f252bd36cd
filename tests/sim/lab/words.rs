//! Random prose. All of it comes from one small vocabulary, so any two records share words.

use std::{ops::Range, sync::LazyLock};

use rand::{RngExt, rngs::ChaCha20Rng, seq::IndexedRandom};

type Vocabulary = LazyLock<Vec<&'static str>>;

static THINGS: Vocabulary = LazyLock::new(|| {
    split(
        "refund invoice basket coupon shipment catalog customer warehouse voucher subscription
        receipt supplier",
    )
});
static ASPECTS: Vocabulary = LazyLock::new(|| {
    split("export audit webhook rounding paging import throttle archive preview locking")
});
static COMMON: Vocabulary = LazyLock::new(|| {
    split("the the the a a to to of in is it and and for with when not that on from by")
});
static OTHERS: Vocabulary = LazyLock::new(|| {
    split(
        "add after again allow async backoff batch before body branch buffer build cache call
        caller cents change check client clock column commit config connection copy count
        cursor database date deadline default delete deploy driver empty encode endpoint enum
        error event fail field file filter first fixture flag flush format handler hash header
        helper index input integer job keep key last layer limit list load log loop lookup map
        memory merge message method migration mock model module move name never null number
        offset old only open order output parse parser path payload pool port query queue race
        read record reject remove rename reply request reset response result retry return
        route row rule schema script send server service session setting shared size skip slow
        socket sort split stale state status store stream string table test thread timeout
        timezone token total trait transaction type unique update upgrade user valid value
        version view wait worker wrap write zero",
    )
});

fn split(words: &str) -> Vec<&str> {
    words.split_whitespace().collect()
}

pub struct Words(pub ChaCha20Rng);

/// Such as "refund export". Each shares one of its words with twenty others.
pub fn subjects() -> Vec<String> {
    let pairs = |thing| ASPECTS.iter().map(move |aspect| format!("{thing} {aspect}"));
    THINGS.iter().flat_map(pairs).collect()
}

impl Words {
    pub fn chance(&mut self, odds: f64) -> bool {
        self.0.random_bool(odds)
    }

    pub fn number(&mut self, range: Range<usize>) -> usize {
        self.0.random_range(range)
    }

    pub fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all.choose(&mut self.0).unwrap().clone()
    }

    pub fn word(&mut self) -> &'static str {
        self.pick(&OTHERS)
    }

    /// Of this many words, and long enough that no two are the same.
    pub fn sentence(&mut self, words: Range<usize>) -> String {
        let words = (0..self.number(words)).map(|index| match self.number(0..20) {
            0 => self.pick(&THINGS),
            1..11 if index % 2 == 1 => self.pick(&COMMON),
            _ => self.word(),
        });
        Vec::from_iter(words).join(" ") + "."
    }

    pub fn sentences(&mut self, count: Range<usize>, words: Range<usize>) -> Vec<String> {
        (0..self.number(count)).map(|_| self.sentence(words.clone())).collect()
    }

    pub fn about(&mut self, subject: &str, words: Range<usize>) -> String {
        format!("{} {subject} {}", self.word(), self.sentence(words))
    }

    pub fn path(&mut self, subject: &str) -> String {
        format!("src/{}/{}_{}.rs", subject.replace(' ', "/"), self.word(), self.word())
    }

    pub fn error(&mut self) -> String {
        format!("error[E{:04}]: {}", self.number(1..800), self.sentence(7..14))
    }

    /// What a failing check prints: its error, among other lines.
    pub fn output(&mut self, error: &str) -> String {
        [self.sentences(3..15, 4..12), vec![error.to_owned()], self.sentences(0..7, 4..12)]
            .concat()
            .join("\n")
    }
}
