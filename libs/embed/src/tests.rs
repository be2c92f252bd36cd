mod download;
mod endpoint;
mod local;
mod real_model;
mod server;
mod tiny_model;
mod vectors;

use crate::Result;

fn code<T>(result: Result<T>) -> &'static str {
    result.err().expect("an error").code
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    assert_eq!(found.len(), expected.len());
    let close = found.iter().zip(expected).all(|(x, y)| (x - y).abs() < 2e-5);
    assert!(close, "found {found:?}, expected {expected:?}");
}
