//! Turns a text into the ids of its tokens.

use std::panic::{self, AssertUnwindSafe};

use tokenizers::{
    DecoderWrapper, Model, ModelWrapper, NormalizerWrapper, PostProcessor, PostProcessorWrapper,
    PreTokenizerWrapper, Result, TokenizerImpl, TruncationParams,
};

use super::{folder::Config, unigram::Unigram};

/// More than real text spends on a token, so that cutting a huge text early changes nothing.
const BYTES_PER_TOKEN: usize = 32;

type Pipeline<M> =
    TokenizerImpl<M, NormalizerWrapper, PreTokenizerWrapper, PostProcessorWrapper, DecoderWrapper>;
type Encode = Box<dyn Fn(&str) -> Result<Vec<u32>> + Send + Sync>;

pub struct Tokenizer {
    encode: Encode,
    max_bytes: usize,
    lowercase: bool,
}

impl Tokenizer {
    pub fn new(json: &[u8], config: &Config) -> Result<Self> {
        let encode = without_panic(|| match serde_json::from_slice(json) {
            Ok(compact) => encoder::<Unigram>(compact, config.max_tokens),
            Err(_) => encoder::<ModelWrapper>(serde_json::from_slice(json)?, config.max_tokens),
        })?;
        let max_bytes = config.max_tokens.saturating_mul(BYTES_PER_TOKEN);
        Ok(Self { encode, max_bytes, lowercase: config.lowercase })
    }

    pub fn ids(&self, text: &str) -> Result<Vec<u32>> {
        let text = text.trim();
        let text = &text[..text.floor_char_boundary(self.max_bytes)];
        let lowered = self.lowercase.then(|| text.to_lowercase());
        without_panic(|| (self.encode)(lowered.as_deref().unwrap_or(text)))
    }
}

/// `tokenizers` panics on some damaged files, such as one with a broken table of characters.
fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("it is damaged".into()))
}

fn encoder<M>(mut pipeline: Pipeline<M>, max_length: usize) -> Result<Encode>
where
    M: Model + Send + Sync + 'static,
{
    if max_length <= pipeline.get_post_processor().map_or(0, |marks| marks.added_tokens(false)) {
        return Err("the model's longest sequence leaves no room for text".into());
    }
    pipeline.with_padding(None);
    pipeline.with_truncation(Some(TruncationParams { max_length, ..Default::default() }))?;
    Ok(Box::new(move |text| Ok(pipeline.encode_fast(text, true)?.get_ids().to_vec())))
}
