//! BERT's encoder.
//!
//! Activations have a row for each feature and a column for each token, with the texts of a
//! pack side by side. So no text is padded to another's length, and every step runs along rows
//! in vector registers.

use std::ops::Range;

use malote_kernels::{self as kernels, LANES, Linear};

use super::{
    folder::{Config, Pooling, Shape, TOKENIZER, invalid},
    weights::{Stored, Weights},
};
use crate::Result;

pub struct Encoder {
    config: Config,
    weights: Weights,
    words: Stored,
    positions: Vec<f32>,
    /// What BERT adds to each token of a first sentence, the only kind here.
    segment: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Encoder {
    pub fn load(weights: Weights, config: Config) -> Result<Self> {
        let shape = &config.shape;
        let width = shape.hidden_size;
        let table = |name: &str, rows: usize| {
            weights.numbers(&format!("embeddings.{name}_embeddings.weight"), &[rows, width])
        };
        Ok(Self {
            words: weights.find("embeddings.word_embeddings.weight", &[shape.vocab_size, width])?,
            positions: table("position", shape.max_position_embeddings)?,
            segment: table("token_type", shape.type_vocab_size)?[..width].to_vec(),
            norm: Norm::load(&weights, "embeddings", shape)?,
            layers: (0..shape.num_hidden_layers)
                .map(|at| Layer::load(&weights, &format!("encoder.layer.{at}"), shape))
                .collect::<Result<_>>()?,
            config,
            weights,
        })
    }

    /// One vector for each text's tokens, not yet of length 1.
    pub fn encode(&self, texts: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        if texts.iter().any(|text| !(1..=self.config.max_tokens).contains(&text.len())) {
            return Err(invalid(TOKENIZER, "it gives a text no tokens, or too many"));
        }
        let mut end = 0;
        let mut spans = Vec::new();
        for text in texts {
            spans.push(end..end + text.len());
            end += text.len();
        }
        let columns = end.next_multiple_of(LANES);
        let mut state = self.look_up(texts, &spans, columns)?;
        self.norm.apply(&mut state);
        for layer in &self.layers {
            state = layer.apply(&state, &spans, columns);
        }
        let pool = |tokens: &[f32]| match self.config.pooling {
            Pooling::Mean => tokens.iter().sum::<f32>() / tokens.len() as f32,
            Pooling::First => tokens[0],
            Pooling::Max => tokens.iter().copied().fold(f32::NEG_INFINITY, f32::max),
        };
        let vector = |span: &Range<usize>| {
            state.chunks_exact(columns).map(|row| pool(&row[span.clone()])).collect()
        };
        Ok(spans.iter().map(vector).collect())
    }

    fn look_up(
        &self,
        texts: &[&[u32]],
        spans: &[Range<usize>],
        columns: usize,
    ) -> Result<Vec<f32>> {
        let width = self.segment.len();
        let mut state = vec![0.0; width * columns];
        for (text, span) in texts.iter().zip(spans) {
            let words = self.weights.rows(&self.words, text)?;
            let tokens = words.chunks_exact(width).zip(self.positions.chunks_exact(width));
            for (column, (word, position)) in span.clone().zip(tokens) {
                for row in 0..width {
                    state[row * columns + column] = word[row] + position[row] + self.segment[row];
                }
            }
        }
        Ok(state)
    }
}

struct Layer {
    heads: usize,
    /// Queries, keys and values in one product.
    project: Linear,
    merge: Linear,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

impl Layer {
    fn load(weights: &Weights, name: &str, shape: &Shape) -> Result<Self> {
        let width = shape.hidden_size;
        let wide = shape.intermediate_size;
        let linear = |parts: &[&str], size| load_linear(weights, name, parts, size);
        let attention = ["attention.self.query", "attention.self.key", "attention.self.value"];
        Ok(Self {
            heads: shape.num_attention_heads,
            project: linear(&attention, [width, width])?,
            merge: linear(&["attention.output.dense"], [width, width])?,
            attention_norm: Norm::load(weights, &format!("{name}.attention.output"), shape)?,
            widen: linear(&["intermediate.dense"], [wide, width])?,
            narrow: linear(&["output.dense"], [width, wide])?,
            output_norm: Norm::load(weights, &format!("{name}.output"), shape)?,
        })
    }

    fn apply(&self, input: &[f32], texts: &[Range<usize>], columns: usize) -> Vec<f32> {
        let projected = self.project.apply(input);
        let attended = kernels::attend(&projected, columns, self.heads, texts);
        let mut state = self.merge.apply(&attended);
        kernels::add(&mut state, input);
        self.attention_norm.apply(&mut state);

        let mut wide = self.widen.apply(&state);
        kernels::gelu(&mut wide);
        let mut output = self.narrow.apply(&wide);
        kernels::add(&mut output, &state);
        self.output_norm.apply(&mut output);
        output
    }
}

/// Stacks `parts`, each of `size` outputs by inputs.
fn load_linear(weights: &Weights, layer: &str, parts: &[&str], size: [usize; 2]) -> Result<Linear> {
    let mut stack = Vec::new();
    let mut bias = Vec::new();
    for part in parts {
        stack.extend(weights.numbers(&format!("{layer}.{part}.weight"), &size)?);
        bias.extend(weights.numbers(&format!("{layer}.{part}.bias"), &size[..1])?);
    }
    Ok(Linear::new(&stack, &bias))
}

struct Norm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    fn load(weights: &Weights, name: &str, shape: &Shape) -> Result<Self> {
        let part =
            |part| weights.numbers(&format!("{name}.LayerNorm.{part}"), &[shape.hidden_size]);
        Ok(Self { weight: part("weight")?, bias: part("bias")?, epsilon: shape.layer_norm_eps })
    }

    fn apply(&self, state: &mut [f32]) {
        kernels::normalise(state, &self.weight, &self.bias, self.epsilon);
    }
}
