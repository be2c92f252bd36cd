//! The vectors in memory, end to end so that a search is one pass over them.

use std::collections::HashMap;

use malote_kernels::dot_products;

use super::Key;
use crate::embedder::{MAX_DIMENSION, unit};

/// A query keeps more precision than a row: as much as cannot overflow a sum.
const QUERY_RANGE: i32 = i32::MAX / 128 / MAX_DIMENSION as i32;

#[derive(Clone, Copy)]
pub struct Label {
    pub key: Key,
    pub kind: u8,
    pub fingerprint: u64,
}

#[derive(Default)]
pub struct Table {
    dimension: usize,
    positions: HashMap<Key, u32>,
    labels: Vec<Label>,
    /// One over each row's length.
    scales: Vec<f32>,
    numbers: Vec<i8>,
}

pub struct Query {
    numbers: Vec<i16>,
    scale: f32,
}

impl Table {
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn dimension(&self) -> Option<usize> {
        (!self.labels.is_empty()).then_some(self.dimension)
    }

    pub fn label(&self, key: &Key) -> Option<&Label> {
        Some(&self.labels[*self.positions.get(key)? as usize])
    }

    pub fn rows(&self) -> impl Iterator<Item = (&Label, &[i8])> {
        self.labels.iter().zip(self.numbers.chunks_exact(self.dimension.max(1)))
    }

    /// `numbers` must have the table's dimension, if it has one.
    pub fn put(&mut self, label: Label, numbers: &[i8]) {
        self.remove(&label.key);
        self.dimension = numbers.len();
        self.positions.insert(label.key, self.labels.len() as u32);
        self.labels.push(label);
        let square: i32 = numbers.iter().map(|&x| i32::from(x) * i32::from(x)).sum();
        self.scales.push(1.0 / (square.max(1) as f32).sqrt());
        self.numbers.extend_from_slice(numbers);
    }

    /// Moves the last row into the gap.
    pub fn remove(&mut self, key: &Key) -> Option<Label> {
        let at = self.positions.remove(key)? as usize;
        let label = self.labels.swap_remove(at);
        self.scales.swap_remove(at);
        let last = self.labels.len() * self.dimension;
        self.numbers.copy_within(last.., at * self.dimension);
        self.numbers.truncate(last);
        if let Some(moved) = self.labels.get(at) {
            self.positions.insert(moved.key, at as u32);
        }
        Some(label)
    }

    /// Nothing if `vector` cannot be compared with the rows.
    pub fn query(&self, vector: &[f32]) -> Option<Query> {
        let vector = unit(vector).ok().filter(|vector| self.dimension() == Some(vector.len()))?;
        let factor = QUERY_RANGE as f32 / largest(&vector);
        let numbers = vector.iter().map(|x| (x * factor).round() as i16).collect();
        Some(Query { numbers, scale: 1.0 / factor })
    }

    pub fn similarity(&self, key: &Key, query: &Query) -> Option<f32> {
        let at = *self.positions.get(key)? as usize;
        let row = &self.numbers[at * self.dimension..][..self.dimension];
        Some(self.cosine(at, dot_products(row, &query.numbers)[0], query))
    }

    pub fn nearest(
        &self,
        query: &Query,
        most: usize,
        accept: &dyn Fn(&Key, u8) -> bool,
    ) -> Vec<(Key, u8, f32)> {
        let products = dot_products(&self.numbers, &query.numbers);
        // Keys break ties, so that the order in which vectors came does not show.
        let trim = |best: &mut Vec<(Key, u8, f32)>| {
            best.sort_by(|a, b| b.2.total_cmp(&a.2).then_with(|| a.0.cmp(&b.0)));
            best.truncate(most);
        };
        let mut best = Vec::new();
        let mut floor = f32::NEG_INFINITY;
        for (at, (label, product)) in self.labels.iter().zip(products).enumerate() {
            let cosine = self.cosine(at, product, query);
            if cosine >= floor && accept(&label.key, label.kind) {
                best.push((label.key, label.kind, cosine));
                if best.len() / 2 >= most {
                    trim(&mut best);
                    floor = best[most - 1].2;
                }
            }
        }
        trim(&mut best);
        best
    }

    fn cosine(&self, at: usize, dot_product: i32, query: &Query) -> f32 {
        (dot_product as f32 * self.scales[at] * query.scale).clamp(-1.0, 1.0)
    }
}

/// Only the direction matters, so the largest number takes a byte's whole range.
pub fn quantise(vector: &[f32]) -> Vec<i8> {
    let factor = f32::from(i8::MAX) / largest(vector);
    vector.iter().map(|x| (x * factor).round() as i8).collect()
}

fn largest(vector: &[f32]) -> f32 {
    vector.iter().fold(0.0, |largest, x| x.abs().max(largest))
}
