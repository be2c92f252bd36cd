//! The forms in which a file holds weights.

use half::{bf16, f16};

#[derive(Clone, Copy)]
pub enum Float {
    F32,
    F16,
    Bf16,
}

impl Float {
    pub fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
        }
    }

    /// `bytes` are little-endian numbers, end to end.
    pub fn decode(self, bytes: &[u8]) -> Vec<f32> {
        match self {
            Self::F32 => each(bytes, f32::from_le_bytes),
            Self::F16 => each(bytes, |number| f16::from_le_bytes(number).to_f32()),
            Self::Bf16 => each(bytes, |number| bf16::from_le_bytes(number).to_f32()),
        }
    }
}

fn each<const N: usize>(bytes: &[u8], decode: impl Fn([u8; N]) -> f32) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(decode).collect()
}

#[cfg(test)]
mod tests {
    use super::Float;

    #[test]
    fn each_form_is_read() {
        assert_eq!(Float::F32.decode(&[0, 0, 0xc0, 0x3f, 0, 0, 0, 0xc0]), [1.5, -2.0]);
        assert_eq!(Float::F16.decode(&[0, 0x3e, 0, 0xc0]), [1.5, -2.0]);
        assert_eq!(Float::Bf16.decode(&[0xc0, 0x3f, 0, 0xc0]), [1.5, -2.0]);
    }
}
