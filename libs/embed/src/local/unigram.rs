//! A Unigram vocabulary as one sorted list.
//!
//! The one in `tokenizers` has a hash table for each node of a trie, which for the 250,000
//! pieces of a multilingual model measured over 300 MB and a second and a half to load.
//! With this list the whole model takes 125 MB and 0.3 seconds.

use std::{
    collections::HashMap,
    ops::Range,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use tokenizers::{Model, Result, Token, models::unigram::UnigramTrainer};

/// How much less likely than the rarest piece SentencePiece takes an unknown character to be.
const UNKNOWN_PENALTY: f64 = 10.0;

#[derive(Deserialize)]
#[serde(try_from = "Stored")]
pub struct Unigram {
    /// The text of every piece, end to end.
    text: String,
    /// In the order of their text.
    pieces: Vec<Piece>,
    unknown: u32,
    unknown_score: f64,
}

struct Piece {
    text: Range<usize>,
    id: u32,
    score: f64,
}

#[derive(Deserialize)]
struct Stored {
    vocab: Vec<(Box<str>, f64)>,
    unk_id: u32,
    #[serde(default)]
    byte_fallback: bool,
}

impl TryFrom<Stored> for Unigram {
    type Error = &'static str;

    fn try_from(stored: Stored) -> std::result::Result<Self, Self::Error> {
        if stored.byte_fallback {
            return Err("falling back to bytes needs the general tokenizer");
        }
        let mut text = String::new();
        let mut pieces = Vec::with_capacity(stored.vocab.len());
        for ((piece, score), id) in stored.vocab.into_iter().zip(0..) {
            pieces.push(Piece { text: text.len()..text.len() + piece.len(), id, score });
            text.push_str(&piece);
        }
        pieces.sort_unstable_by_key(|piece| &text.as_bytes()[piece.text.clone()]);
        let rarest = pieces.iter().map(|piece| piece.score).fold(f64::INFINITY, f64::min);
        Ok(Self { text, pieces, unknown: stored.unk_id, unknown_score: rarest - UNKNOWN_PENALTY })
    }
}

/// The last piece of the likeliest way to reach some byte of a word.
#[derive(Clone, Copy)]
struct Step {
    start: usize,
    id: u32,
    total: f64,
}

impl Unigram {
    fn text(&self, piece: &Piece) -> &str {
        &self.text[piece.text.clone()]
    }

    /// The first piece that begins with `prefix`, which is `prefix` itself if that is one.
    fn first_with(&self, prefix: &str) -> Option<&Piece> {
        let at = self.pieces.partition_point(|piece| self.text(piece) < prefix);
        self.pieces.get(at).filter(|piece| self.text(piece).starts_with(prefix))
    }

    fn likeliest_steps(&self, word: &str) -> Vec<Option<Step>> {
        let mut best: Vec<Option<Step>> = vec![None; word.len() + 1];
        for (start, _) in word.char_indices() {
            let before = best[start].map_or(0.0, |step| step.total);
            for (offset, last) in word[start..].char_indices() {
                let end = start + offset + last.len_utf8();
                let found = self.first_with(&word[start..end]);
                let exact = found.filter(|piece| piece.text.len() == end - start);
                let unknown = (offset == 0).then_some((self.unknown, self.unknown_score));
                if let Some((id, score)) = exact.map(|piece| (piece.id, piece.score)).or(unknown)
                    && best[end].is_none_or(|step| before + score > step.total)
                {
                    best[end] = Some(Step { start, id, total: before + score });
                }
                if found.is_none() {
                    break;
                }
            }
        }
        best
    }
}

impl Model for Unigram {
    type Trainer = UnigramTrainer;

    fn tokenize(&self, word: &str) -> Result<Vec<Token>> {
        let best = self.likeliest_steps(word);
        let mut tokens = Vec::<Token>::new();
        let mut end = word.len();
        while let Some(Step { start, id, .. }) = best[end] {
            // A run of unknown characters is one token.
            if let Some(run) = tokens.pop_if(|next| id == self.unknown && next.id == id) {
                end = run.offsets.1;
            }
            tokens.push(Token::new(id, word[start..end].to_owned(), (start, end)));
            end = start;
        }
        tokens.reverse();
        Ok(tokens)
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.first_with(token).filter(|piece| piece.text.len() == token.len()).map(|piece| piece.id)
    }

    fn id_to_token(&self, id: u32) -> Option<String> {
        self.pieces.iter().find(|piece| piece.id == id).map(|piece| self.text(piece).to_owned())
    }

    fn get_vocab(&self) -> HashMap<String, u32> {
        self.pieces.iter().map(|piece| (self.text(piece).to_owned(), piece.id)).collect()
    }

    fn get_vocab_size(&self) -> usize {
        self.pieces.len()
    }

    fn save(&self, _: &Path, _: Option<&str>) -> Result<Vec<PathBuf>> {
        Err("this vocabulary is only for reading".into())
    }

    fn get_trainer(&self) -> UnigramTrainer {
        UnigramTrainer::default()
    }
}
