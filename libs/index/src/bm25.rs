//! What a word adds to a record's score, by Okapi BM25.

use tantivy::{Score, fieldnorm::FieldNormReader};

pub(crate) struct Bm25 {
    saturation: f32,
    /// By a record's length, as tantivy's one-byte code: how often it needs a word for half its
    /// weight.
    halfway: [f32; 256],
}

pub(crate) fn rarity(records: f32, having: f32) -> Score {
    ((records - having + 0.5) / (having + 0.5)).ln_1p()
}

pub(crate) fn length_of(code: usize) -> f32 {
    FieldNormReader::id_to_fieldnorm(code as u8) as f32
}

impl Bm25 {
    /// The first two are known as k1 and b.
    pub fn new(saturation: f32, length_matters: f32, usual_length: f32) -> Self {
        let relative = |code| length_of(code) / usual_length.max(1.0);
        let halfway = |code| saturation * (1.0 - length_matters + length_matters * relative(code));
        Self { saturation, halfway: std::array::from_fn(halfway) }
    }

    pub fn score(&self, rarity: Score, count: u32, length_code: u8) -> Score {
        let halfway = self.halfway[usize::from(length_code)];
        rarity * count as f32 * (self.saturation + 1.0) / (count as f32 + halfway)
    }
}
