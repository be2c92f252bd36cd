//! Finding the keys that have a service's own shape. All of them are long words, so the rest of a
//! text is passed over.

use std::{ops::Range, sync::LazyLock};

use super::{
    formats, nearby,
    services::{COMPOUNDS, KeyShape, OTHER, Part, is_in, key_shapes},
};
use crate::{
    Certainty, Finding,
    bytes::{contains, is_at, is_before, is_quote, skip, starts_word},
    values::is_filler,
    words::{JUDGED, looks_random},
};

const SHORTEST_KEY: usize = 15;
/// No shape needs more to be told.
const MOST_READ: usize = 300;

/// By their first byte, the longest prefix first.
static SHAPES: LazyLock<Vec<Vec<KeyShape>>> = LazyLock::new(|| {
    let mut shapes = vec![Vec::new(); 256];
    for shape in key_shapes() {
        shapes[usize::from(shape.prefix.as_bytes()[0])].push(shape);
    }
    for alike in &mut shapes {
        alike.sort_by_key(|shape| usize::MAX - shape.prefix.len());
    }
    shapes
});

fn is_in_key(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// None for a name that only starts like a key, or a stand-in for one.
fn certainty(body: &[u8]) -> Option<Certainty> {
    let body = &body[..body.len().min(JUDGED)];
    let is_blank = contains(body, "xxxxxx") || body.iter().all(|&byte| byte == b'0');
    match () {
        () if is_blank || !looks_random(body) => None,
        () if is_filler(body) && contains(body, "test") => None,
        () if contains(body, "example") => Some(Certainty::Possible),
        () => Some(Certainty::Certain),
    }
}

fn prefixed(text: &[u8], at: usize, shape: &KeyShape) -> Option<Finding> {
    let start = at + shape.prefix.len();
    let accept = |byte| is_in(shape.alphabet, byte);
    let end = skip(text, start, MOST_READ, accept);
    let is_cut_short =
        end - start < MOST_READ && text.get(end).is_some_and(u8::is_ascii_alphanumeric);
    // Any few letters come up in a long stretch of base 64.
    let is_fixed = shape.lengths.start() == shape.lengths.end();
    let is_plain = !is_fixed && shape.prefix.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_in_base64 = shape.prefix.len() < 5
        && (is_before(text, at, b"+-_")
            || (is_plain && (is_before(text, at, b"/") || is_at(text, end, b"+/"))));
    let has_length = shape.lengths.contains(&(end - start));
    if !has_length || is_in_base64 || (is_cut_short && end - start < 24) {
        return None;
    }
    let certainty = certainty(&text[start..end])?;
    let end = skip(text, end, usize::MAX, |byte| accept(byte) || is_in_key(byte));
    // A full stop ends the sentence.
    let end = end - usize::from(text[end - 1] == b'.');
    Some(Finding::new(start..end, shape.rule, certainty))
}

fn compound(text: &[u8], start: usize, parts: &[Part]) -> Option<Finding> {
    let mut end = start;
    for part in parts {
        end = match *part {
            Part::Text(fixed) => {
                text[end..].starts_with(fixed.as_bytes()).then(|| end + fixed.len())?
            }
            Part::Run(alphabet, least, most) => {
                Some(skip(text, end, most, |byte| is_in(alphabet, byte)))
                    .filter(|it| it - end >= least)?
            }
        };
    }
    let certainty = certainty(&text[start..end])?;
    Some(Finding::new(start..skip(text, end, usize::MAX, is_in_key), OTHER, certainty))
}

/// A signed JSON Web Token, or an encrypted one. Its parts have no greatest length.
fn web_token(text: &[u8], at: usize) -> Result<Finding, usize> {
    let end = skip(text, at, usize::MAX, |byte| is_in_key(byte) || byte == b'.');
    let end = end - usize::from(text[end - 1] == b'.');
    let parts: Vec<_> = text[at..end].splitn(3, |&byte| byte == b'.').collect();
    match parts[..] {
        [header, _, signature] if header.len() >= 11 && signature.len() >= 10 => {
            Ok(Finding::new(at + 3..end, OTHER, Certainty::Certain))
        }
        _ => Err(end),
    }
}

fn find_in_word(text: &[u8], word: Range<usize>, found: &mut Vec<Finding>) {
    let mut done = word.start;
    for at in word.start..=word.end - SHORTEST_KEY {
        let is_after_bot = text[..at].ends_with(b"/bot");
        if at < done
            || !text[at].is_ascii_alphanumeric()
            || !(starts_word(text, at) || is_after_bot)
        {
            continue;
        }
        let rest = &text[at..word.end];
        let shapes = SHAPES[usize::from(text[at])].iter();
        let mut finding = shapes
            .filter(|shape| rest.starts_with(shape.prefix.as_bytes()))
            .find_map(|shape| prefixed(text, at, shape));
        if finding.is_none() && rest.starts_with(b"eyJ") {
            finding = web_token(text, at).inspect_err(|&end| done = end).ok();
        }
        if finding.is_none() && rest.len() >= 32 {
            finding = COMPOUNDS.iter().find_map(|parts| compound(text, at, parts));
        }
        if let Some(finding) = finding.or_else(|| nearby::key_at(text, at)) {
            done = finding.range.end;
            let is_aws = finding.rule == "aws_access_key";
            found.push(finding);
            found.extend(is_aws.then(|| formats::aws_secret(text, done)).flatten());
        }
    }
}

pub fn find(text: &[u8], found: &mut Vec<Finding>) {
    let mut start = 0;
    for word in text.split(|&byte| !byte.is_ascii_graphic() || is_quote(byte)) {
        if word.len() >= SHORTEST_KEY {
            find_in_word(text, start..start + word.len(), found);
            found.extend(formats::encoded_url(text, start..start + word.len()));
        }
        start += word.len() + 1;
    }
}
