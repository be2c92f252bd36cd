//! What looks random and is not secret: fillers, well-known samples, and public ids.

use data_encoding::BASE64;

use super::Reading;
use crate::{
    bytes::{contains, is_among, starts_with},
    words::{JUDGED, looks_random},
};

/// With the two UUIDs that every manual has, and Laravel's hash of "password".
const STAND_INS: &str = "example placeholder changeme redacted dummy your_ your- 123e4567-e89b \
    550e8400-e29b $92IXUNpkj";
const PUBLIC_STARTS: &str = "pk_test_ pk_live_ sb_publishable_ price_";

/// An alphabet, `1234567890abcdef`, or a UUID of zeros: most signs repeat or follow the last one.
pub fn is_filler(value: &[u8]) -> bool {
    let signs = value.iter().take(JUDGED).filter(|byte| byte.is_ascii_alphanumeric());
    let pairs = || signs.clone().zip(signs.clone().skip(1));
    let steps = pairs().filter(|&(first, second)| second.wrapping_sub(*first) <= 1).count();
    steps >= 13 && steps * 3 >= pairs().count() * 2
}

/// As `user:pass` in base 64 is.
fn is_encoded_commonplace(value: &[u8]) -> bool {
    BASE64.decode(value).is_ok_and(|plain| {
        let reading = Reading::of(&plain);
        plain.len() >= 4
            && plain.iter().all(u8::is_ascii_graphic)
            && reading.words > 0
            && reading.is_commonplace()
            && !reading.has_symbol
    })
}

/// With letters for the lone digits and signs that stand for them, as in `P@ssw0rd`.
fn spelled_out(value: &[u8]) -> Vec<u8> {
    let is_letter = |at: usize| value.get(at).is_some_and(u8::is_ascii_alphabetic);
    let letter = |(at, &byte): (usize, &u8)| {
        let stands_in = at > 0 && is_letter(at - 1) && is_letter(at + 1);
        let index = b"@4$50317".iter().position(|&sign| sign == byte).filter(|_| stands_in);
        index.map_or(byte, |index| b"aassoeit"[index])
    };
    value.iter().enumerate().map(letter).collect()
}

/// As `Str0ngP@ss!` is, which people write to get a test past a password's rules.
pub(super) fn is_disguised_words(value: &[u8]) -> bool {
    let words = spelled_out(value);
    let reading = Reading::of(&words);
    words != value && (reading.is_commonplace() || (value.len() <= 16 && !looks_random(&words)))
}

/// Whether a value that looks random says that it is not real or not secret, or is `P@ssw0rd`.
pub fn is_stand_in(value: &[u8]) -> bool {
    let unmasked = |byte: &u8| match byte {
        b'@' | b'4' => b'a',
        b'$' | b'5' => b's',
        b'0' => b'o',
        other => *other,
    };
    let word: Vec<_> = value.iter().take(8).map(unmasked).collect();
    let is_password =
        is_among(&word, "password") && value[8..].iter().all(|byte| b"123!".contains(byte));
    is_password
        || STAND_INS.split(' ').any(|word| contains(value, word))
        || PUBLIC_STARTS.split(' ').any(|start| starts_with(value, start))
        || is_filler(value)
        || is_encoded_commonplace(value)
}
