//! A BERT with random weights, and the textbook way of running it to compare with.

use std::{
    collections::HashMap,
    f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI},
    fs,
    path::PathBuf,
};

use half::f16;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use safetensors::tensor::{Dtype, TensorView};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::dot;
use crate::{
    Embedder, Source,
    local::folder::{CONFIG, MODULES, POOLING, SENTENCE, TOKENIZER, WEIGHTS},
};

pub const WORDS: [&str; 9] = ["[UNK]", "[CLS]", "[SEP]", "the", "cat", "sat", "on", "a", "mat"];
pub const MAX_TOKENS: usize = 40;
const WIDTH: usize = 24;
const WIDE: usize = 50;
const HEADS: usize = 3;
const LAYERS: usize = 2;
const POSITIONS: usize = 64;

/// A row for each token.
type Rows = Vec<Vec<f32>>;

struct Tensor {
    shape: Vec<usize>,
    numbers: Vec<f32>,
}

pub struct TinyModel {
    folder: TempDir,
    tensors: HashMap<String, Tensor>,
}

impl TinyModel {
    pub fn new(seed: u64) -> Self {
        let model = Self { folder: TempDir::new().unwrap(), tensors: random_tensors(seed) };
        fs::create_dir(model.path("1_Pooling")).unwrap();
        model.save_weights(Dtype::F32, "");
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
            "post_processor": {
                "type": "BertProcessing",
                "cls": ["[CLS]", 1],
                "sep": ["[SEP]", 2],
            },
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

    pub fn save_weights(&self, dtype: Dtype, prefix: &str) {
        let encode = |&number: &f32| match dtype {
            Dtype::F16 => f16::from_f32(number).to_le_bytes().to_vec(),
            _ => number.to_le_bytes().to_vec(),
        };
        let bytes: Vec<Vec<u8>> = (self.tensors.values())
            .map(|tensor| tensor.numbers.iter().flat_map(encode).collect())
            .collect();
        let views = self.tensors.iter().zip(&bytes).map(|((name, tensor), bytes)| {
            let view = TensorView::new(dtype, tensor.shape.clone(), bytes).unwrap();
            (format!("{prefix}{name}"), view)
        });
        fs::write(self.path(WEIGHTS), safetensors::serialize(views, None).unwrap()).unwrap();
    }

    pub fn token_vectors(&self, text: &str) -> Rows {
        let id = |word| WORDS.iter().position(|&known| known == word).unwrap_or(0);
        let words = text.split_whitespace().take(MAX_TOKENS - 2).map(id);
        let row = |table: &str, at: usize| {
            &self.numbers(&format!("embeddings.{table}_embeddings"), "weight")[at * WIDTH..]
                [..WIDTH]
        };
        let look_up = |(position, id)| {
            let token = sum(&sum(row("word", id), row("position", position)), row("token_type", 0));
            self.norm("embeddings", &token)
        };
        let ids = [1].into_iter().chain(words).chain([2]);
        let mut state: Rows = ids.enumerate().map(look_up).collect();
        for layer in 0..LAYERS {
            let name = |part| format!("encoder.layer.{layer}.{part}");
            let attended = self.attend(&name("attention.self"), &state);
            for (token, attended) in state.iter_mut().zip(attended) {
                let merged = self.linear(&name("attention.output.dense"), &attended);
                *token = self.norm(&name("attention.output"), &sum(&merged, token));
                let wide = self.linear(&name("intermediate.dense"), token);
                let wide: Vec<f32> = wide.into_iter().map(gelu).collect();
                let narrow = self.linear(&name("output.dense"), &wide);
                *token = self.norm(&name("output"), &sum(&narrow, token));
            }
        }
        state
    }

    fn attend(&self, name: &str, state: &Rows) -> Rows {
        const HEAD_WIDTH: usize = WIDTH / HEADS;
        let [queries, keys, values] = ["query", "key", "value"].map(|part| -> Rows {
            state.iter().map(|token| self.linear(&format!("{name}.{part}"), token)).collect()
        });
        let mut attended = vec![Vec::new(); state.len()];
        for (query, attended) in queries.iter().zip(&mut attended) {
            for head in (0..HEADS).map(|head| head * HEAD_WIDTH..(head + 1) * HEAD_WIDTH) {
                let shares: Vec<f32> = (keys.iter())
                    .map(|key| dot(&query[head.clone()], &key[head.clone()]))
                    .map(|score| (score / (HEAD_WIDTH as f32).sqrt()).exp())
                    .collect();
                let total: f32 = shares.iter().sum();
                for feature in head {
                    let terms = shares.iter().zip(&values);
                    attended.push(terms.map(|(share, value)| share / total * value[feature]).sum());
                }
            }
        }
        attended
    }

    fn linear(&self, name: &str, token: &[f32]) -> Vec<f32> {
        let rows = self.numbers(name, "weight").chunks(token.len());
        rows.zip(self.numbers(name, "bias")).map(|(row, bias)| dot(row, token) + bias).collect()
    }

    fn norm(&self, name: &str, token: &[f32]) -> Vec<f32> {
        let name = format!("{name}.LayerNorm");
        let mean = token.iter().sum::<f32>() / WIDTH as f32;
        let centred: Vec<f32> = token.iter().map(|x| x - mean).collect();
        let spread = (dot(&centred, &centred) / WIDTH as f32).sqrt();
        let weights = self.numbers(&name, "weight");
        let scaled: Vec<f32> = centred.iter().zip(weights).map(|(x, w)| x / spread * w).collect();
        sum(&scaled, self.numbers(&name, "bias"))
    }

    fn numbers(&self, name: &str, part: &str) -> &[f32] {
        &self.tensors[&format!("{name}.{part}")].numbers
    }
}

fn sum(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(x, y)| x + y).collect()
}

/// With the error function as a series of positive terms, which the model does not use.
fn gelu(x: f32) -> f32 {
    let z = f64::from(x) * FRAC_1_SQRT_2;
    let mut term = FRAC_2_SQRT_PI * z * (-z * z).exp();
    let mut erf = 0.0;
    let mut divisor = 1.0;
    while erf + term != erf {
        erf += term;
        divisor += 2.0;
        term *= 2.0 * z * z / divisor;
    }
    0.5 * x * (1.0 + erf as f32)
}

fn random_tensors(seed: u64) -> HashMap<String, Tensor> {
    let mut random = StdRng::seed_from_u64(seed);
    let mut tensors = HashMap::new();
    let mut add = |name: &str, shape: &[usize]| {
        for (part, shape) in [("weight", shape), ("bias", &shape[..1])] {
            let numbers: Vec<f32> = (0..shape.iter().product())
                .map(|_: usize| random.random_range(-1.0..1.0))
                .collect();
            tensors.insert(format!("{name}.{part}"), Tensor { shape: shape.into(), numbers });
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
