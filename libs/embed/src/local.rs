//! A sentence-transformers model of the BERT kind, run on this machine's cores.

mod encoder;
pub mod folder;
pub mod tokenizer;
mod unigram;
mod weights;

use std::{collections::BTreeSet, path::Path};

use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

pub use self::weights::Weights;
use self::{
    encoder::Encoder,
    folder::{Folder, TOKENIZER, invalid},
    tokenizer::Tokenizer,
};
use crate::{Error, Result};

/// Tokens run through the model together: enough to repay reading the weights, and few enough
/// to stay in a core's cache.
const PACK_TOKENS: usize = 192;

pub struct Model {
    pub tag: String,
    tokenizer: Tokenizer,
    encoder: Encoder,
    /// Single texts have threads of their own, so that a query never queues behind a batch.
    singles: ThreadPool,
    batches: ThreadPool,
}

impl Model {
    pub fn open(path: &Path) -> Result<Self> {
        let Folder { tag, config, tokenizer, weights } = Folder::read(path)?;
        Ok(Self {
            tag,
            tokenizer: Tokenizer::new(&tokenizer, &config).map_err(|e| invalid(TOKENIZER, e))?,
            encoder: Encoder::load(weights, config)?,
            singles: pool("embed-single")?,
            batches: pool("embed-batch")?,
        })
    }

    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let pool = if texts.len() == 1 { &self.singles } else { &self.batches };
        pool.install(|| {
            let tokens: Vec<Vec<u32>> = texts
                .par_iter()
                .map(|text| self.tokenizer.ids(text).map_err(|error| invalid(TOKENIZER, error)))
                .collect::<Result<_>>()?;
            let packs = pack(&tokens);
            let encode = |pack: &Vec<usize>| {
                self.encoder.encode(&pack.iter().map(|&at| &*tokens[at]).collect::<Vec<_>>())
            };
            let encoded: Vec<_> =
                packs.par_iter().with_max_len(1).map(encode).collect::<Result<_>>()?;
            let mut vectors = vec![Vec::new(); texts.len()];
            for (&at, vector) in packs.iter().flatten().zip(encoded.into_iter().flatten()) {
                vectors[at] = vector;
            }
            Ok(vectors)
        })
    }
}

fn pool(name: &'static str) -> Result<ThreadPool> {
    ThreadPoolBuilder::new().thread_name(move |_| name.to_owned()).build().map_err(|error| {
        Error::new(Error::MODEL_INVALID, format!("cannot start the model's threads: {error}"))
    })
}

/// Groups the texts' positions into packs, filling each with the longest text that still fits.
fn pack(tokens: &[Vec<u32>]) -> Vec<Vec<usize>> {
    let mut waiting: BTreeSet<(usize, usize)> = tokens.iter().map(Vec::len).zip(0..).collect();
    let mut packs = Vec::new();
    while let Some((length, longest)) = waiting.pop_last() {
        let mut pack = vec![longest];
        let mut room = PACK_TOKENS.saturating_sub(length);
        while let Some(&(length, at)) = waiting.range(..(room + 1, 0)).next_back() {
            waiting.remove(&(length, at));
            pack.push(at);
            room -= length;
        }
        packs.push(pack);
    }
    packs
}
