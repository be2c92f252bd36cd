//! Weights times activations, plus a bias: nearly all of a model's work.
//!
//! The output is made a tile at a time, whose sums stay in registers. The weights are laid out
//! once, in the order in which a tile reads them. General libraries do that at every product,
//! have only unsafe interfaces, or take minutes to build.

use std::{array, ops::Range};

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::LANES;

/// The rows of a tile. With 32 registers it is 4 vectors wide, and with 16 it is 2.
const BAND_ROWS: usize = 6;
/// A thread's share of a product, whose weights stay in its cache.
const BANDS_PER_JOB: usize = 8;
const STRIP_COLUMNS: usize = 4 * LANES;

type Column = [f32; BAND_ROWS];

/// Some rows of the weights. The last band is filled up with zeros.
struct Band {
    weights: Vec<Column>,
    bias: Column,
}

pub struct Linear {
    bands: Vec<Band>,
    inputs: usize,
    outputs: usize,
}

impl Linear {
    /// `weights` has a row for each number of `bias`, and neither is empty.
    pub fn new(weights: &[f32], bias: &[f32]) -> Self {
        let inputs = weights.len() / bias.len();
        let band = |(rows, bias): (&[f32], &[f32])| Band {
            weights: (0..inputs).map(|input| column(&rows[input..], inputs)).collect(),
            bias: column(bias, 1),
        };
        let bands = weights.chunks(BAND_ROWS * inputs).zip(bias.chunks(BAND_ROWS)).map(band);
        Self { bands: bands.collect(), inputs, outputs: bias.len() }
    }

    /// Runs on the threads of the current `rayon` pool.
    pub fn apply(&self, input: &[f32]) -> Vec<f32> {
        self.apply_on(Arch::new(), input)
    }

    fn apply_on(&self, arch: Arch, input: &[f32]) -> Vec<f32> {
        let columns = input.len() / self.inputs;
        assert!(columns.is_multiple_of(LANES), "a row must be whole vectors");
        let strips = &Strip::cut(input, columns);
        let mut output = vec![0.0; self.bands.len() * BAND_ROWS * columns];
        output
            .par_chunks_mut(BANDS_PER_JOB * BAND_ROWS * columns)
            .zip(self.bands.par_chunks(BANDS_PER_JOB))
            .for_each(|(output, bands)| arch.dispatch(Job { bands, strips, output, columns }));
        output.truncate(self.outputs * columns);
        output
    }
}

fn column(numbers: &[f32], stride: usize) -> Column {
    array::from_fn(|row| numbers.get(row * stride).copied().unwrap_or(0.0))
}

/// Some columns of the input, copied together so that they do not evict each other from a cache.
struct Strip {
    columns: Range<usize>,
    numbers: Vec<f32>,
}

impl Strip {
    fn cut(input: &[f32], columns: usize) -> Vec<Self> {
        // Narrow tiles are slow, so 80 columns become 32 and 48, not 64 and 16.
        let count = columns.div_ceil(STRIP_COLUMNS);
        let edge = |at: usize| columns / LANES * at / count * LANES;
        let strip = |part: Range<usize>| {
            let rows: Vec<_> = input.chunks_exact(columns).map(|row| &row[part.clone()]).collect();
            Self { numbers: rows.concat(), columns: part }
        };
        (0..count).map(|at| strip(edge(at)..edge(at + 1))).collect()
    }
}

struct Job<'a> {
    bands: &'a [Band],
    strips: &'a [Strip],
    output: &'a mut [f32],
    columns: usize,
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for strip in self.strips {
            match strip.columns.len() / S::F32_LANES {
                1 => self.fill_tiles::<S, 1>(simd, strip),
                3 => self.fill_tiles::<S, 3>(simd, strip),
                4.. if S::REGISTER_COUNT >= 32 => self.fill_tiles::<S, 4>(simd, strip),
                _ => self.fill_tiles::<S, 2>(simd, strip),
            }
        }
    }
}

impl Job<'_> {
    /// Fills the strip's columns of the output, with tiles that are `WIDTH` vectors wide.
    #[inline(always)]
    fn fill_tiles<S: Simd, const WIDTH: usize>(&mut self, simd: S, strip: &Strip) {
        let vectors = strip.columns.len() / S::F32_LANES;
        let input = S::as_simd_f32s(&strip.numbers).0;
        let outputs = self.output.chunks_exact_mut(BAND_ROWS * self.columns);
        for (band, output) in self.bands.iter().zip(outputs) {
            for first in (0..vectors).step_by(WIDTH) {
                let mut tile = [[simd.splat_f32s(0.0); WIDTH]; BAND_ROWS];
                for (sums, &bias) in tile.iter_mut().zip(&band.bias) {
                    *sums = [simd.splat_f32s(bias); WIDTH];
                }
                for (weights, row) in band.weights.iter().zip(input.chunks_exact(vectors)) {
                    let row = &row[first..][..WIDTH];
                    for (sums, &weight) in tile.iter_mut().zip(weights) {
                        let weight = simd.splat_f32s(weight);
                        for (sum, &x) in sums.iter_mut().zip(row) {
                            *sum = simd.mul_add_e_f32s(weight, x, *sum);
                        }
                    }
                }
                for (at, sums) in tile.into_iter().enumerate() {
                    let row = &mut output[at * self.columns..][strip.columns.clone()];
                    S::as_mut_simd_f32s(row).0[first..][..WIDTH].copy_from_slice(&sums);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers, whose sums are exact in any order.
    fn numbers(count: usize, step: usize) -> Vec<f32> {
        (0..count).map(|at| (at * step % 23) as f32 - 11.0).collect()
    }

    fn instruction_sets() -> impl Iterator<Item = Arch> {
        #[cfg(target_arch = "x86_64")]
        let narrower = pulp::x86::V3::try_new().map(Arch::V3);
        #[cfg(not(target_arch = "x86_64"))]
        let narrower = None;
        [Arch::new(), Arch::Scalar].into_iter().chain(narrower)
    }

    #[test]
    fn products_of_every_shape_are_exact_in_each_instruction_set() {
        for (outputs, inputs) in [(1, 1), (6, 5), (7, 24), (101, 13)] {
            let weights = numbers(outputs * inputs, 5);
            let bias = numbers(outputs, 3);
            let linear = Linear::new(&weights, &bias);
            for columns in (1..=9).map(|vectors| vectors * LANES) {
                let input = numbers(inputs * columns, 7);
                let mut expected = Vec::new();
                for (weights, bias) in weights.chunks(inputs).zip(&bias) {
                    for column in 0..columns {
                        let terms = weights.iter().zip(input[column..].iter().step_by(columns));
                        expected.push(terms.fold(*bias, |sum, (weight, x)| sum + weight * x));
                    }
                }
                for arch in instruction_sets() {
                    assert_eq!(linear.apply_on(arch, &input), expected, "{arch:?}");
                }
            }
        }
    }
}
