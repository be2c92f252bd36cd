//! Formats in which a credential is known by what stands beside it.

use std::ops::Range;

use data_encoding::BASE64;

use super::{GENERIC, literals, services::OTHER, urls};
use crate::{
    Certainty, Finding,
    bytes::{contains, is_at, is_quote, skip},
    names::Role,
    paths::Kind,
    values::{Position, is_stand_in, judge},
    words::looks_random,
};

const AWS_SECRET_LENGTH: usize = 40;
/// An RSA key's modulus may stand between the fields of a JSON Web Key.
const LONGEST_WEB_KEY: usize = 3000;

fn is_in_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

/// AWS's secret key, which has no prefix, after the id that ends at `from`.
pub fn aws_secret(text: &[u8], from: usize) -> Option<Finding> {
    let mut at = from;
    while at < text.len().min(from + 60) {
        let range = at..skip(text, at, AWS_SECRET_LENGTH + 1, is_in_base64);
        let value = &text[range.clone()];
        let is_key = value.len() == AWS_SECRET_LENGTH
            && !value.iter().all(u8::is_ascii_hexdigit)
            && looks_random(value)
            && !is_stand_in(value);
        at = range.end + 1;
        if is_key {
            return Some(Finding::new(range, OTHER, Certainty::Likely));
        }
    }
    None
}

/// The last field of `host:port:database:user:password`, whose port ends at `from`.
pub fn pgpass(text: &[u8], from: usize, kind: Kind) -> Option<Finding> {
    let after_field = |at: usize| {
        let end = skip(text, at, 64, |it| it.is_ascii_alphanumeric() || b"_-.*".contains(&it));
        (end > at && is_at(text, end, b":")).then_some(end + 1)
    };
    let start = after_field(after_field(from)?)?;
    let range = start..skip(text, start, literals::LONGEST, |it| it > b' ' && !is_quote(it));
    let value = Some(&text[range.clone()]).filter(|it| !it.contains(&b':') && it.len() >= 6)?;
    Some(Finding::new(range, GENERIC, judge(value, Role::Password, Position::Setting, kind)?))
}

/// A private field of a JSON Web Key, whose name ends at `from`.
pub fn web_key(text: &[u8], from: usize) -> Option<Finding> {
    let at = skip(text, from, 3, |byte| byte == b':' || byte == b' ');
    let range = literals::read(text, at).filter(|it| it.is_quoted)?.whole(text, at);
    let around = from.saturating_sub(LONGEST_WEB_KEY)..text.len().min(from + LONGEST_WEB_KEY);
    let is_key =
        range.len() >= 22 && looks_random(&text[range.clone()]) && contains(&text[around], "kty\"");
    is_key.then(|| Finding::new(range, "private_key", Certainty::Likely))
}

/// A word that is a URL with a password in base 64, as in a Kubernetes Secret.
pub fn encoded_url(text: &[u8], word: Range<usize>) -> Option<Finding> {
    let encoded = &text[word.clone()];
    let mut start = [0; 18];
    BASE64.decode_mut(encoded.get(..24)?, &mut start).ok()?;
    let url = contains(&start, ":").then(|| BASE64.decode(encoded).ok())??;
    let mut found = Vec::new();
    urls::find(&url, Kind::Settings, &mut found);
    Some(Finding::new(word, GENERIC, found.iter().map(|it| it.certainty).max()?))
}
