//! What stands where a secret would, and is none: references, expressions and stand-ins.

use super::Reading;
use crate::{
    bytes::{contains, ends_with, is_among, is_at, skip, starts_with},
    vocabulary::{Class, class_of},
    words::{JUDGED, looks_random, pieces},
};

const REFERENCE_STARTS: &str =
    r":: ./ ../ ~/ \\ arn: env: file: vault: secret: ssm: ref+ enc[ enc( projects/ process.env";
const REFERENCE_MARKS: &str = "${ $( {{ #{ <% %( :// *** ... … ••• xxxx &lt; &#x &quot";
const ICON_SETS: &str = "mdi fa fas bi ri ph pi ion lucide tabler heroicons icon";
const ALGORITHM_PARTS: &str = "1 2 3 128 256 384 512 s rs hs es ps gcm cbc pkce";

/// Whether a value points at a secret, or stands in for one.
pub fn is_reference(value: &[u8]) -> bool {
    let is_named =
        |rest: &[u8]| rest.len() <= 2 || !(looks_random(rest) || Reading::of(rest).is_invented());
    let is_plain = |rest: &[u8]| is_named(rest) && !rest.iter().any(|byte| b"!@#^&".contains(byte));
    let is_pointer = match value {
        [b'<', .., b'>'] => true,
        [b'%', .., b'%'] | [b'_', b'_', .., b'_', b'_'] => is_named(value),
        [b'{', inside @ .., b'}'] => is_named(inside),
        [b'$', rest @ ..] if rest.iter().all(|&it| is_in_variable(it)) => true,
        [b'$', rest @ ..] if rest.contains(&b'/') => !looks_random(rest),
        [b'/', rest @ ..] => !looks_random(rest) || starts_with(rest, "tmp/"),
        [b'$' | b'%' | b'@' | b':' | b'!' | b'*' | b'&' | b'<' | b'{' | b'-', rest @ ..] => {
            is_plain(rest)
        }
        [_, b':', b'\\', ..] => true,
        _ => false,
    };
    is_pointer
        || value.iter().all(|&byte| byte == value[0] && !byte.is_ascii_alphanumeric())
        || REFERENCE_STARTS.split(' ').any(|start| starts_with(value, start))
        || REFERENCE_MARKS.split(' ').any(|mark| contains(value, mark))
}

fn is_in_variable(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_'
}

pub(super) fn is_in_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(super) fn is_version(value: &[u8]) -> bool {
    let start = skip(value, 0, 2, |byte| b"^~>=v".contains(&byte));
    let dot = skip(value, start, 4, |byte| byte.is_ascii_digit());
    dot > start && is_at(value, dot, b".") && is_at(value, dot + 1, b"0123456789x*")
}

/// A format string, a glob, a regular expression, or bytes written as escapes.
pub(super) fn is_pattern(value: &[u8]) -> bool {
    let has_field = value.split(|&byte| byte == b'{').skip(1).any(|field| {
        let end = skip(field, 0, JUDGED, |byte| byte.is_ascii_lowercase() || b"_.".contains(&byte));
        end != 1 && is_at(field, end, b"}")
    });
    let marks = [r"\x", r"\u0", r"\s*", r"\s+", r"\w+", r"\d+", "/*.", ".*", "[^", "(?", "a-z"];
    has_field || marks.iter().any(|mark| contains(value, mark))
}

/// As `Ed25519PrivateKey` is.
pub(super) fn is_type_of_key(value: &[u8]) -> bool {
    let is_named = |reading: Reading| reading.has(Class::Credential) && reading.is_half_listed();
    value.iter().all(|&byte| is_in_identifier(byte)) && is_named(Reading::of(value))
}

/// A call, an index, a generic type or a path to a field.
pub(super) fn is_expression(value: &[u8]) -> bool {
    if value.last().is_some_and(|last| b"([{<".contains(last)) {
        return true;
    }
    let start = skip(value, 0, 3, |byte| b"&*([{|!$".contains(&byte));
    let value = &value[start..];
    let end = skip(value, 0, JUDGED, is_in_identifier);
    let (head, rest) = value.split_at(end);
    let is_name = head.first().is_some_and(|first| !first.is_ascii_digit())
        && (head.contains(&b'_')
            || head.iter().all(u8::is_ascii_lowercase)
            || (!head.iter().any(u8::is_ascii_uppercase) && rest.ends_with(b")"))
            || !looks_random(head)
            || rest.starts_with(b"()"));
    let is_code = |byte: &u8| is_in_identifier(*byte) || b".:()[]<>&*,;?!-'\"".contains(byte);
    match rest {
        [] => {
            start > 0 && !head.iter().any(u8::is_ascii_digit) && Reading::of(head).is_half_listed()
        }
        [b':', b':', ..] | [b'-', b'>', ..] | [b'?' | b'!', b'.' | b'(' | b'[', ..] => is_name,
        [b'(' | b'[' | b'<' | b'{', ..] if is_name && head.len() >= 3 => true,
        [b'(' | b'[' | b'<', ..] => is_name && rest.iter().all(is_code),
        [b'.', next, ..] => {
            let is_field = next.is_ascii_alphabetic() || *next == b'_' || rest.len() <= 3;
            let is_worded = is_name
                && (contains(rest, "(") || !Reading::of(value).has_number)
                && (contains(rest, "()") || !looks_random(value));
            is_field && (is_worded || Reading::of(rest).has(Class::Credential))
        }
        _ => false,
    }
}

/// A rule of validation, a column's type, a selector, or the name of an icon or of an algorithm.
pub(super) fn is_notation(value: &[u8]) -> bool {
    let is_listed = |word: &[u8]| class_of(word).is_some();
    let head = &value[..skip(value, 0, JUDGED, |byte| byte.is_ascii_alphabetic())];
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || b"-_:#.".contains(byte);
    match value[head.len()..] {
        [b'(', b'0'..=b'9', .., b')'] if ends_with(head, "char") || ends_with(head, "binary") => {
            true
        }
        [b'(', .., b')'] | [b'[', .., b']'] if is_listed(head) => true,
        [b'|' | b':' | b',', ..] if value.contains(&b'|') && is_listed(head) => {
            let names = value.split(|&byte| byte == b'|').filter_map(|rule| pieces(rule).next());
            names.filter(|name| is_listed(name)).count() >= 2
        }
        _ if value.iter().all(is_plain) => {
            let has_namespace = value.contains(&b':') && value.contains(&b'-');
            is_among(head, ICON_SETS) && value.len() > head.len()
                || (has_namespace || value[0] == b'#') && pieces(value).any(is_listed)
        }
        _ => {
            let is_part = |piece| is_listed(piece) || is_among(piece, ALGORITHM_PARTS);
            value.contains(&b'-')
                && pieces(value).all(is_part)
                && pieces(value).any(|piece| is_among(piece, "128 256 384 512"))
        }
    }
}
