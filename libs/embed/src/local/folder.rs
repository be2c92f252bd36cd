//! The files of a model's folder, and the settings they hold.

use std::{
    fmt::Display,
    fs::{self, File},
    path::Path,
};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::Weights;
use crate::{Error, Result};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
pub const MODULES: &str = "modules.json";
pub const SENTENCE: &str = "sentence_bert_config.json";
pub const POOLING: &str = "1_Pooling/config.json";
pub const REQUIRED: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];

pub struct Folder {
    pub tag: String,
    pub config: Config,
    pub tokenizer: Vec<u8>,
    pub weights: Weights,
}

pub struct Config {
    pub shape: Shape,
    pub pooling: Pooling,
    pub max_tokens: usize,
    pub lowercase: bool,
}

#[derive(Deserialize)]
pub struct Shape {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    pub type_vocab_size: usize,
    pub layer_norm_eps: f32,
}

/// How the vectors of a text's tokens become one.
#[derive(Clone, Copy)]
pub enum Pooling {
    Mean,
    First,
    Max,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sentence {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

#[derive(Deserialize)]
struct Module {
    r#type: String,
}

impl Folder {
    pub fn read(path: &Path) -> Result<Self> {
        if let Some(file) = REQUIRED.iter().find(|file| !path.join(file).is_file()) {
            return Err(missing(path, file));
        }
        let mut files = Files::new(path);
        let config = files.config()?;
        let tokenizer = files.bytes(TOKENIZER)?;
        let weights = Weights::open(File::open(path.join(WEIGHTS)).map_err(bad_weights)?)?;
        weights.sample(&mut files.hasher)?;
        Ok(Self {
            tag: format!("local {}", &files.hasher.finalize().to_hex()[..32]),
            config,
            tokenizer,
            weights,
        })
    }
}

/// Whether the folder's small files describe a model that can be run.
pub fn check_settings(path: &Path) -> Result<()> {
    Files::new(path).config().map(drop)
}

/// Reads files and hashes them on the way, so that the tag covers whatever shaped the model.
struct Files<'a> {
    path: &'a Path,
    hasher: blake3::Hasher,
}

impl<'a> Files<'a> {
    fn new(path: &'a Path) -> Self {
        Self { path, hasher: blake3::Hasher::new() }
    }

    fn config(&mut self) -> Result<Config> {
        let shape = shape(self.json(CONFIG)?.unwrap_or_default())?;
        let modules: Vec<Module> = self.json(MODULES)?.unwrap_or_default();
        check_modules(&modules)?;
        let pooling = match self.json(POOLING)? {
            Some(config) => pooling(config)?,
            None if modules.is_empty() => Pooling::Mean,
            // The model has a pooling step, and a guess at its kind could be wrong.
            None => return Err(missing(self.path, POOLING)),
        };
        let sentence: Sentence = self.json(SENTENCE)?.unwrap_or_default();
        let max_tokens =
            sentence.max_seq_length.unwrap_or(usize::MAX).min(shape.max_position_embeddings);
        Ok(Config { shape, pooling, max_tokens, lowercase: sentence.do_lower_case })
    }

    fn bytes(&mut self, file: &str) -> Result<Vec<u8>> {
        let bytes = fs::read(self.path.join(file)).map_err(|error| invalid(file, error))?;
        self.hasher.update(file.as_bytes()).update(&bytes);
        Ok(bytes)
    }

    fn json<T: DeserializeOwned>(&mut self, file: &str) -> Result<Option<T>> {
        if !self.path.join(file).exists() {
            return Ok(None);
        }
        serde_json::from_slice(&self.bytes(file)?).map(Some).map_err(|error| invalid(file, error))
    }
}

fn shape(config: Map<String, Value>) -> Result<Shape> {
    let supported =
        [("model_type", "bert"), ("hidden_act", "gelu"), ("position_embedding_type", "absolute")];
    for (key, only) in supported {
        if let Some(other) = config.get(key).filter(|value| *value != only) {
            return Err(invalid(CONFIG, format!("{key} is {other}; only {only:?} is supported")));
        }
    }
    let shape = Shape::deserialize(Value::Object(config)).map_err(|e| invalid(CONFIG, e))?;
    let sizes = [shape.hidden_size, shape.intermediate_size, shape.type_vocab_size];
    if sizes.contains(&0) || !shape.hidden_size.is_multiple_of(shape.num_attention_heads) {
        return Err(invalid(CONFIG, "its sizes do not fit together"));
    }
    Ok(shape)
}

/// Skipping a step, such as a dense layer, would give vectors that only look right.
fn check_modules(modules: &[Module]) -> Result<()> {
    let known = [".Transformer", ".Pooling", ".Normalize"];
    match modules.iter().find(|module| !known.iter().any(|end| module.r#type.ends_with(end))) {
        Some(module) => Err(invalid(MODULES, format!("{} is not supported", module.r#type))),
        None => Ok(()),
    }
}

fn pooling(config: Map<String, Value>) -> Result<Pooling> {
    let modes: Vec<&str> = config
        .iter()
        .filter_map(|(key, value)| match value {
            Value::Bool(true) => key.strip_prefix("pooling_mode_"),
            Value::String(mode) if key == "pooling_mode" => Some(mode),
            _ => None,
        })
        .collect();
    match modes[..] {
        ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(Pooling::Mean),
        ["cls" | "cls_token"] => Ok(Pooling::First),
        ["max" | "max_tokens"] => Ok(Pooling::Max),
        _ => Err(invalid(POOLING, "only one of mean, CLS and max pooling is supported")),
    }
}

fn missing(folder: &Path, file: &str) -> Error {
    Error::new(Error::MODEL_INCOMPLETE, format!("the model in {} has no {file}", folder.display()))
}

pub fn invalid(file: &str, problem: impl Display) -> Error {
    Error::new(Error::MODEL_INVALID, format!("the model's {file} cannot be used: {problem}"))
}

pub fn bad_weights(problem: impl Display) -> Error {
    invalid(WEIGHTS, problem)
}
