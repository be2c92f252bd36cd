//! A BERT with random weights, and the textbook way of running it to compare with.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use candle_core::{DType, Device, Result, Tensor};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::local::folder::{CONFIG, MODULES, POOLING, SENTENCE, TOKENIZER, WEIGHTS};
use crate::{Embedder, Source};

pub const WORDS: [&str; 9] = ["[UNK]", "[CLS]", "[SEP]", "the", "cat", "sat", "on", "a", "mat"];
pub const MAX_TOKENS: usize = 40;
const WIDTH: usize = 24;
const WIDE: usize = 50;
const HEADS: usize = 3;
const LAYERS: usize = 2;
const POSITIONS: usize = 64;

pub struct TinyModel {
    folder: TempDir,
    tensors: HashMap<String, Tensor>,
}

impl TinyModel {
    pub fn new(seed: u64) -> Self {
        let model = Self { folder: TempDir::new().unwrap(), tensors: random_tensors(seed) };
        fs::create_dir(model.path("1_Pooling")).unwrap();
        model.save_weights(DType::F32, "");
        let config = json!({
            "model_type": "bert", "vocab_size": WORDS.len(), "type_vocab_size": 2,
            "hidden_size": WIDTH, "intermediate_size": WIDE, "layer_norm_eps": 1e-12,
            "num_hidden_layers": LAYERS, "num_attention_heads": HEADS,
            "max_position_embeddings": POSITIONS,
        });
        let vocab: Map<_, _> =
            WORDS.iter().zip(0..).map(|(&w, id)| (w.into(), id.into())).collect();
        let tokenizer = json!({
            "pre_tokenizer": { "type": "WhitespaceSplit" },
            "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2] },
            "model": { "type": "WordLevel", "vocab": vocab, "unk_token": "[UNK]" },
        });
        model.write(CONFIG, config);
        model.write(TOKENIZER, tokenizer);
        model.write(MODULES, json!([{ "type": "a.Transformer" }, { "type": "a.Pooling" }]));
        model.write(SENTENCE, json!({ "max_seq_length": MAX_TOKENS, "do_lower_case": true }));
        model.write(POOLING, json!({ "pooling_mode_mean_tokens": true }));
        model
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn open(&self) -> crate::Result<Embedder> {
        Embedder::open(&Source::Folder(self.folder.path().into()))
    }

    pub fn write(&self, file: &str, json: Value) {
        fs::write(self.path(file), json.to_string()).unwrap();
    }

    pub fn set(&self, file: &str, key: &str, value: Value) {
        let mut json: Value = serde_json::from_slice(&fs::read(self.path(file)).unwrap()).unwrap();
        json[key] = value;
        self.write(file, json);
    }

    pub fn save_weights(&self, dtype: DType, prefix: &str) {
        let tensors: HashMap<_, _> = (self.tensors.iter())
            .map(|(name, tensor)| (format!("{prefix}{name}"), tensor.to_dtype(dtype).unwrap()))
            .collect();
        candle_core::safetensors::save(&tensors, self.path(WEIGHTS)).unwrap();
    }

    /// A row for each token of `text`.
    pub fn token_vectors(&self, text: &str) -> Result<Tensor> {
        let id = |word| WORDS.iter().position(|&known| known == word).unwrap_or(0) as u32;
        let words = text.split_whitespace().take(MAX_TOKENS - 2).map(id);
        let ids: Vec<u32> = [1].into_iter().chain(words).chain([2]).collect();
        let table = |name| &self.tensors[&format!("embeddings.{name}_embeddings.weight")];
        let state = (table("word").embedding(&Tensor::new(&ids[..], &Device::Cpu)?)?)
            .add(&table("position").narrow(0, 0, ids.len())?)?
            .broadcast_add(&table("token_type").get(0)?)?;
        let mut state = self.norm("embeddings", &state)?;
        for layer in 0..LAYERS {
            let name = |part| format!("encoder.layer.{layer}.{part}");
            let attended = self.attend(&name("attention.self"), &state)?;
            let merged = self.linear(&name("attention.output.dense"), &attended)?;
            state = self.norm(&name("attention.output"), &(merged + state)?)?;
            let wide = self.linear(&name("intermediate.dense"), &state)?.gelu_erf()?;
            let narrow = self.linear(&name("output.dense"), &wide)?;
            state = self.norm(&name("output"), &(narrow + state)?)?;
        }
        Ok(state)
    }

    fn attend(&self, name: &str, state: &Tensor) -> Result<Tensor> {
        let heads = |part| {
            let projected = self.linear(&format!("{name}.{part}"), state)?;
            projected.reshape(((), HEADS, WIDTH / HEADS))?.transpose(0, 1)?.contiguous()
        };
        let scores = heads("query")?.matmul(&heads("key")?.t()?)?;
        let shares = (scores / ((WIDTH / HEADS) as f64).sqrt())?.exp()?;
        let shares = shares.broadcast_div(&shares.sum_keepdim(2)?)?;
        shares.matmul(&heads("value")?)?.transpose(0, 1)?.reshape(((), WIDTH))
    }

    fn linear(&self, name: &str, state: &Tensor) -> Result<Tensor> {
        let part = |part| &self.tensors[&format!("{name}.{part}")];
        state.matmul(&part("weight").t()?)?.broadcast_add(part("bias"))
    }

    fn norm(&self, name: &str, state: &Tensor) -> Result<Tensor> {
        let part = |part| &self.tensors[&format!("{name}.LayerNorm.{part}")];
        let centred = state.broadcast_sub(&state.mean_keepdim(1)?)?;
        let scaled = centred.broadcast_div(&centred.sqr()?.mean_keepdim(1)?.sqrt()?)?;
        scaled.broadcast_mul(part("weight"))?.broadcast_add(part("bias"))
    }
}

fn random_tensors(seed: u64) -> HashMap<String, Tensor> {
    let (mut random, mut tensors) = (StdRng::seed_from_u64(seed), HashMap::new());
    let mut add = |name: &str, shape: &[usize]| {
        for (part, shape) in [("weight", shape), ("bias", &shape[..1])] {
            let numbers: Vec<f32> = (0..shape.iter().product())
                .map(|_: usize| random.random_range(-1.0..1.0))
                .collect();
            let tensor = Tensor::from_vec(numbers, shape, &Device::Cpu).unwrap();
            tensors.insert(format!("{name}.{part}"), tensor);
        }
    };
    add("embeddings.word_embeddings", &[WORDS.len(), WIDTH]);
    add("embeddings.position_embeddings", &[POSITIONS, WIDTH]);
    add("embeddings.token_type_embeddings", &[2, WIDTH]);
    add("embeddings.LayerNorm", &[WIDTH]);
    for layer in 0..LAYERS {
        let name = |part: &str| format!("encoder.layer.{layer}.{part}");
        for part in ["self.query", "self.key", "self.value", "output.dense"] {
            add(&name(&format!("attention.{part}")), &[WIDTH, WIDTH]);
        }
        add(&name("attention.output.LayerNorm"), &[WIDTH]);
        add(&name("intermediate.dense"), &[WIDE, WIDTH]);
        add(&name("output.dense"), &[WIDTH, WIDE]);
        add(&name("output.LayerNorm"), &[WIDTH]);
    }
    tensors
}
