//! Telling what a person wrote from what a generator drew.

use crate::vocabulary::class_of;

/// For each letter, those that commonly follow it in a word.
const FOLLOWERS: [&[u8]; 26] = [
    b"bcdfghiklmnprstuvwxyz",
    b"abeijlorsuy",
    b"acehiklorstuy",
    b"adegilmorsuy",
    b"abcdefgilmnopqrstuvwxy",
    b"aefilortuy",
    b"aeghilnorsu",
    b"aeimortuy",
    b"abcdefgklmnoprstvxz",
    b"aeosu",
    b"aeinsy",
    b"adefiklopstuy",
    b"abeimopsuy",
    b"acdefgiklnostuvy",
    b"abcdfgiklmnoprstuvwx",
    b"aehiloprstuy",
    b"u",
    b"abcdefgiklmnoprstuvy",
    b"acehiklmopqstuwy",
    b"acehilorstuwy",
    b"abcdefgilmnoprst",
    b"aeio",
    b"aehinors",
    b"aceipt",
    b"eilmnpst",
    b"aeioz",
];
/// Of a value. What follows changes no verdict.
pub const JUDGED: usize = 128;

fn is_lower(byte: u8) -> bool {
    byte.is_ascii_lowercase() || !byte.is_ascii()
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// A sign that a password may have, and a name does not.
pub fn is_symbol(byte: u8) -> bool {
    b"!@#$%^&*+=~?|".contains(&byte)
}

pub fn is_number(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

/// The words and numbers of a name: `HTTPServer_v2` has `HTTP`, `Server`, `v` and `2`.
pub fn pieces(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        text = &text[text.iter().position(|&byte| is_in_word(byte))?..];
        let run = |from: usize, accept: fn(u8) -> bool| {
            from + text[from..].iter().take_while(|&&byte| accept(byte)).count()
        };
        let length = match run(0, |byte| byte.is_ascii_uppercase()) {
            0 if text[0].is_ascii_digit() => run(0, |byte| byte.is_ascii_digit()),
            capitals @ (0 | 1) => run(capitals, is_lower),
            capitals if text.get(capitals).is_some_and(|&next| is_lower(next)) => capitals - 1,
            capitals => capitals,
        };
        let (piece, rest) = text.split_at(length);
        text = rest;
        Some(piece)
    })
}

fn is_word(letters: &[u8]) -> bool {
    if !letters.is_ascii() {
        return true;
    }
    let is_odd = |pair: &&[u8]| {
        let followers = FOLLOWERS[usize::from(pair[0].to_ascii_lowercase() - b'a')];
        !followers.contains(&pair[1].to_ascii_lowercase())
    };
    let is_spoken = letters.len() >= 3
        && letters.iter().any(|letter| b"aeiouyAEIOUY".contains(letter))
        && letters.windows(2).filter(is_odd).count() <= (letters.len() + 1) / 6;
    is_spoken || (letters.len() >= 2 && class_of(letters).is_some())
}

/// How many bytes of a run of letters and digits are words, or numbers that follow words.
fn worded_length(chunk: &[u8]) -> usize {
    let mut length = 0;
    let mut follows_word = false;
    for piece in pieces(chunk) {
        let counts = match is_number(piece) {
            true => follows_word && piece.len() <= 4,
            false => is_word(piece),
        };
        follows_word = counts;
        length += if counts { piece.len() } else { 0 };
    }
    length
}

/// As `v2`, `k8s`, `grpc` or `500` is.
fn is_abbreviation(chunk: &[u8]) -> bool {
    let has_one_case =
        !chunk.iter().any(u8::is_ascii_lowercase) || !chunk.iter().any(u8::is_ascii_uppercase);
    let longest = match chunk.iter().filter(|byte| byte.is_ascii_digit()).count() {
        0 => 4,
        digits if digits == chunk.len() => 8,
        _ => 3,
    };
    has_one_case && chunk.len() <= longest
}

/// Whether a text is not mostly made of words.
pub fn looks_random(text: &[u8]) -> bool {
    let text = &text[..text.len().min(JUDGED)];
    let is_hex = text.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    if is_hex && text.len() >= 12 {
        return true;
    }
    let has_symbols = text.iter().any(|&byte| is_symbol(byte));
    let mut worded = 0;
    let mut all = 0;
    for chunk in text.split(|&byte| !is_in_word(byte)) {
        all += chunk.len();
        worded += match !has_symbols && is_abbreviation(chunk) {
            true => chunk.len(),
            false => worded_length(chunk),
        };
    }
    // A long draw has some stretches that can be spoken, and a short name has some that cannot.
    worded * 100 < all * 72
}

/// Whether a text holds a stretch of the alphabet or of the digits, such as `abcdef`.
pub fn has_sequence(text: &[u8]) -> bool {
    text.windows(6).any(|run| run.windows(2).all(|pair| pair[0].wrapping_add(1) == pair[1]))
}
