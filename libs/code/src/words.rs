//! Ranks nodes by the words that they share with a text.

use crate::{Graph, graph::NodeId};

const MAX_WORDS: usize = 32;
const STOP_WORDS: &str = "a an and are as at be by can code do does for from how i if in is it of \
    on or that the this to we what when where which who why with \
    com como da de e em o onde os para por qual que quem um uma";
/// A word counts most in a node's own name, less in what encloses it, and least in its path.
const WEIGHTS: [f32; 3] = [1.0, 0.6, 0.4];
const TEST_WEIGHT: f32 = 0.6;
/// A match this far below the best is noise.
const CUTOFF: f32 = 0.5;

/// Best first. Rare words count more, and so does a name that the text covers whole.
pub fn best_matches(graph: &Graph, text: &str) -> Vec<NodeId> {
    let mut wanted: Vec<String> = Vec::new();
    for word in words(text).map(str::to_ascii_lowercase) {
        let is_new = !wanted.iter().any(|known| known == stem(&word));
        if is_new && wanted.len() < MAX_WORDS && !STOP_WORDS.split(' ').any(|stop| stop == word) {
            wanted.push(stem(&word).to_owned());
        }
    }
    // Which wanted words a text has, one bit each.
    let hits = |text: &str| {
        let index = |word| wanted.iter().position(|want| want.eq_ignore_ascii_case(stem(word)));
        words(text).filter_map(index).fold(0u32, |bits, index| bits | 1 << index)
    };

    let mut candidates = Vec::new();
    let mut frequency = vec![0.0f32; wanted.len()];
    let mut total = 0.0f32;
    let mut in_path = 0;
    for id in graph.node_ids() {
        let (name, label) = match graph.parts(id) {
            (source, Some(definition)) => (&source.outline[definition.name], &*definition.label),
            (source, None) => {
                // A file comes just before its definitions.
                in_path = hits(&source.path);
                let name = source.path.rsplit(['/', '.']).nth(1).unwrap_or_default();
                (name, name)
            }
        };
        total += 1.0;
        let in_label = hits(label);
        if in_label != 0 || (id.scope.is_none() && in_path != 0) {
            candidates.push((id, name, [hits(name), in_label, in_path]));
            for (index, count) in frequency.iter_mut().enumerate() {
                *count += ((in_label | in_path) >> index & 1) as f32;
            }
        }
    }

    let score = |(id, name, fields): (NodeId, &str, [u32; 3])| {
        let word_score = |(index, count): (usize, &f32)| {
            let field = fields.iter().position(|bits| bits >> index & 1 == 1)?;
            Some(WEIGHTS[field] * (1.0 + total / count).ln())
        };
        let sum: f32 = frequency.iter().enumerate().filter_map(word_score).sum();
        let covered = fields[0].count_ones() as f32 / words(name).count().max(1) as f32;
        (id, sum * (1.0 + covered) * if graph.is_test(id) { TEST_WEIGHT } else { 1.0 })
    };
    let mut scored: Vec<_> = candidates.into_iter().map(score).collect();
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    let floor = scored.first().map_or(0.0, |best| best.1 * CUTOFF);
    scored.into_iter().take_while(|(_, score)| *score >= floor).map(|(id, _)| id).collect()
}

impl Graph {
    /// Judged by the words in its path and in the name of what encloses it.
    pub(crate) fn is_test(&self, id: NodeId) -> bool {
        let (source, definition) = self.parts(id);
        definition.is_some_and(|definition| definition.label.starts_with("tests::"))
            || source.path.contains(".spec.")
            || words(&source.path).any(|word| stem(word).eq_ignore_ascii_case("test"))
    }
}

/// Splits prose, paths, `snake_case` and `camelCase`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            let starts_word = |at: &usize| {
                bytes[*at].is_ascii_uppercase()
                    && (!bytes[at - 1].is_ascii_uppercase()
                        || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase))
            };
            let word;
            (word, rest) = rest.split_at((1..bytes.len()).find(starts_word).unwrap_or(rest.len()));
            (!word.is_empty()).then_some(word)
        })
    })
}

/// Just enough that "saved", "saves" and "saving" find `save`.
fn stem(word: &str) -> &str {
    let without = |ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3);
    ["ing", "ies", "ied", "es", "ed", "e", "y"]
        .into_iter()
        .find_map(without)
        .or_else(|| without("s").filter(|stem| !stem.ends_with('s')))
        .unwrap_or(word)
}
