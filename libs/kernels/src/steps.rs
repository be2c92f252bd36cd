//! The steps between matrix products.
//!
//! These are plain loops over tokens. `pulp` compiles each for several instruction sets and
//! picks one at run time, which works only for code inlined into its closure.

use std::{
    array,
    f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E},
    ops::Range,
};

use pulp::Arch;

use crate::LANES;

type Lanes = [f32; LANES];

pub fn add(state: &mut [f32], other: &[f32]) {
    for (x, y) in state.iter_mut().zip(other) {
        *x += y;
    }
}

/// Layer normalisation of each column.
pub fn normalise(state: &mut [f32], weight: &[f32], bias: &[f32], epsilon: f32) {
    let columns = state.len() / weight.len();
    let share = 1.0 / weight.len() as f32;
    let mut means = vec![0.0; columns];
    let mut spreads = vec![0.0_f32; columns];
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for row in state.chunks_exact(columns) {
                for (mean, x) in means.iter_mut().zip(row) {
                    *mean += x * share;
                }
            }
            for row in state.chunks_exact_mut(columns) {
                for ((x, mean), spread) in row.iter_mut().zip(&means).zip(&mut spreads) {
                    *x -= mean;
                    *spread += *x * *x;
                }
            }
            for spread in &mut spreads {
                *spread = 1.0 / (*spread * share + epsilon).sqrt();
            }
            for ((row, weight), bias) in state.chunks_exact_mut(columns).zip(weight).zip(bias) {
                for (x, scale) in row.iter_mut().zip(&spreads) {
                    *x = *x * scale * weight + bias;
                }
            }
        },
    );
}

/// GELU, with the error function by Abramowitz and Stegun's formula 7.1.26.
pub fn gelu(state: &mut [f32]) {
    const TERMS: [f32; 5] = [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6];
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for x in state {
                let z = x.abs() * FRAC_1_SQRT_2;
                let t = 1.0 / (1.0 + 0.327_591_1 * z);
                let erf = 1.0 - t * polynomial(TERMS, t) * exp(-z * z);
                *x = 0.5 * (*x + x.abs() * erf);
            }
        },
    );
}

/// Self-attention within each text. `projected` stacks the queries, keys and values.
pub fn attend(projected: &[f32], columns: usize, heads: usize, texts: &[Range<usize>]) -> Vec<f32> {
    let size = projected.len() / 3;
    let head_size = size / heads;
    let mut output = vec![0.0; size];
    let mut queries = vec![[0.0; LANES]; head_size / columns];
    let mut scores = vec![[0.0; LANES]; columns];
    let scale = 1.0 / (queries.len() as f32).sqrt();
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (head, output) in output.chunks_exact_mut(head_size).enumerate() {
                let rows = |part: usize| {
                    projected[part * size + head * head_size..][..head_size].chunks_exact(columns)
                };
                for text in texts {
                    let scores = &mut scores[..text.len()];
                    for first in text.clone().step_by(LANES) {
                        // Lanes past the text's end work on leftovers, and are not kept.
                        let tokens = first..text.end.min(first + LANES);
                        for (query, row) in queries.iter_mut().zip(rows(0)) {
                            query[..tokens.len()].copy_from_slice(&row[tokens.clone()]);
                        }
                        scores.fill([0.0; LANES]);
                        for (&query, keys) in queries.iter().zip(rows(1)) {
                            for (score, &key) in scores.iter_mut().zip(&keys[text.clone()]) {
                                *score = add_scaled(*score, query, key);
                            }
                        }
                        softmax(scores, scale);
                        for (output, values) in output.chunks_exact_mut(columns).zip(rows(2)) {
                            let mut sum = [0.0; LANES];
                            for (&share, &value) in scores.iter().zip(&values[text.clone()]) {
                                sum = add_scaled(sum, share, value);
                            }
                            output[tokens.clone()].copy_from_slice(&sum[..tokens.len()]);
                        }
                    }
                }
            }
        },
    );
    output
}

#[inline(always)]
fn add_scaled(sum: Lanes, lanes: Lanes, factor: f32) -> Lanes {
    array::from_fn(|lane| sum[lane] + lanes[lane] * factor)
}

/// Down each lane.
#[inline(always)]
fn softmax(scores: &mut [Lanes], scale: f32) {
    let mut top = [f32::MIN; LANES];
    let mut total = [0.0; LANES];
    for score in &*scores {
        top = array::from_fn(|lane| if score[lane] > top[lane] { score[lane] } else { top[lane] });
    }
    for score in &mut *scores {
        for lane in 0..LANES {
            score[lane] = exp((score[lane] - top[lane]) * scale);
            total[lane] += score[lane];
        }
    }
    for score in scores {
        *score = array::from_fn(|lane| score[lane] / total[lane]);
    }
}

/// For `x` up to 0, to about seven digits. The standard one is a call, which stops vectorising.
#[inline(always)]
fn exp(x: f32) -> f32 {
    const TAYLOR: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    /// Adding this leaves the nearest integer in a float's lowest bits.
    const ROUND: f32 = (3 << 22) as f32;
    // Stopping here keeps later products clear of subnormal numbers, which are slow.
    let x = if x < -50.0 { -50.0 } else { x };
    let rounded = x * LOG2_E + ROUND;
    let power_of_two = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    polynomial(TAYLOR, x - (rounded - ROUND) * LN_2) * power_of_two
}

/// `terms` start with the highest power.
#[inline(always)]
fn polynomial<const N: usize>(terms: [f32; N], x: f32) -> f32 {
    let mut sum = terms[0];
    for term in &terms[1..] {
        sum = sum * x + term;
    }
    sum
}
