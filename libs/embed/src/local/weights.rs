//! Reads parts of a safetensors file.
//!
//! Four fifths of a multilingual model is its table of words, of which a text needs a few
//! rows. They are read when wanted, and the system's page cache keeps the common ones.
//! Loading it whole would hold 380 MB more.

use std::fs::File;

use malote_kernels::Float;
use safetensors::tensor::{Dtype, Metadata};

use super::folder::bad_weights;
use crate::{Result, platform::read_exact_at};

const MAX_HEADER_BYTES: u64 = 1 << 24;

pub struct Weights {
    file: File,
    tensors: Metadata,
    /// Where the header ends and the numbers begin.
    start: u64,
    length: u64,
}

/// A tensor that is known to be in the file.
pub struct Stored {
    offset: u64,
    float: Float,
    shape: Vec<usize>,
}

impl Weights {
    pub fn open(file: File) -> Result<Self> {
        let length = file.metadata().map_err(bad_weights)?.len();
        let mut prefix = [0; 8];
        read_exact_at(&file, &mut prefix, 0).map_err(|_| bad_weights("it is cut short"))?;
        let header_bytes = u64::from_le_bytes(prefix);
        if header_bytes > MAX_HEADER_BYTES {
            return Err(bad_weights("it is not in the safetensors format"));
        }
        let mut header = vec![0; header_bytes as usize];
        read_exact_at(&file, &mut header, 8).map_err(|_| bad_weights("it is cut short"))?;
        let tensors: Metadata = serde_json::from_slice(&header).map_err(bad_weights)?;
        let start = 8 + header_bytes;
        let expected = start.saturating_add(tensors.data_len() as u64);
        if length != expected {
            return Err(bad_weights(format!("it has {length} bytes, not {expected}")));
        }
        Ok(Self { file, tensors, start, length })
    }

    /// Hashes a megabyte spread over the file. Training changes every weight, so that tells
    /// models apart without reading hundreds of megabytes at each start.
    pub fn sample(&self, hasher: &mut blake3::Hasher) -> Result<()> {
        const BLOCK: u64 = 4096;
        hasher.update(&self.length.to_le_bytes());
        let mut buffer = [0; BLOCK as usize];
        for offset in (0..self.length).step_by((self.length / 256).max(BLOCK) as usize) {
            let block = &mut buffer[..(self.length - offset).min(BLOCK) as usize];
            read_exact_at(&self.file, block, offset).map_err(bad_weights)?;
            hasher.update(block);
        }
        Ok(())
    }

    pub fn find(&self, name: &str, shape: &[usize]) -> Result<Stored> {
        let info = (self.tensors.info(name))
            .or_else(|| self.tensors.info(&format!("bert.{name}")))
            .ok_or_else(|| bad_weights(format!("it has no {name}")))?;
        let float = match info.dtype {
            Dtype::F32 => Some(Float::F32),
            Dtype::F16 => Some(Float::F16),
            Dtype::BF16 => Some(Float::Bf16),
            _ => None,
        };
        let Some(float) = float.filter(|_| info.shape == shape) else {
            let found = format!("{:?} {:?}", info.dtype, info.shape);
            return Err(bad_weights(format!("{name} is {found}, not floats of {shape:?}")));
        };
        Ok(Stored { offset: self.start + info.data_offsets.0 as u64, float, shape: shape.into() })
    }

    pub fn numbers(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let Stored { offset, float, .. } = self.find(name, shape)?;
        let mut bytes = vec![0; shape.iter().product::<usize>() * float.bytes()];
        read_exact_at(&self.file, &mut bytes, offset).map_err(bad_weights)?;
        Ok(float.decode(&bytes))
    }

    /// The chosen rows of a table, one after another.
    pub fn rows(&self, table: &Stored, rows: &[u32]) -> Result<Vec<f32>> {
        let row_bytes = table.shape[1] * table.float.bytes();
        let mut bytes = vec![0; rows.len() * row_bytes];
        for (&row, into) in rows.iter().zip(bytes.chunks_exact_mut(row_bytes)) {
            if row as usize >= table.shape[0] {
                return Err(bad_weights("it has fewer words than the tokenizer"));
            }
            let offset = table.offset + u64::from(row) * row_bytes as u64;
            read_exact_at(&self.file, into, offset).map_err(bad_weights)?;
        }
        Ok(table.float.decode(&bytes))
    }
}
