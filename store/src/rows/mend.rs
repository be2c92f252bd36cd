//! Undoing one flipped bit, by trying each until a checksum agrees.

/// The work grows with the square of the length, and takes about a second at this one.
const LONGEST: usize = 32 << 10;

/// Flips the one bit among the first `span` bytes that makes them right. With none, they stay as
/// they were.
pub(crate) fn mend(bytes: &mut [u8], span: usize, is_right: impl Fn(&[u8]) -> bool) -> bool {
    if span > LONGEST {
        return false;
    }
    for bit in 0..8 * span.min(bytes.len()) {
        bytes[bit / 8] ^= 1 << (bit % 8);
        if is_right(bytes) {
            return true;
        }
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
    false
}
