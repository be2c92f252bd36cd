//! A value under a secret's name.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::AhoCorasick;

use super::{
    GENERIC,
    joints::{Joint, is_in_name, joint, starts_line},
    literals, reach,
};
use crate::{
    Finding,
    bytes::{contains, is_among, is_at, is_before, skip, skip_back},
    names::{Role, STEMS, is_upper_case, role_of},
    paths::Kind,
    values::{Position, judge},
    words::looks_random,
};

const LONGEST_NAME: usize = 80;

static NAMES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let built = AhoCorasick::builder().ascii_case_insensitive(true).build(STEMS);
    built.expect("the stems are few and short")
});

/// Whether the word before is `name=value` too, as in `host=db password=…`.
fn follows_setting(text: &[u8], at: usize) -> bool {
    let Some(end) = at.checked_sub(1).filter(|&end| text[end] == b' ') else { return false };
    let word = &text[skip_back(text, end, 80, |byte| !byte.is_ascii_whitespace())..end];
    word.contains(&b'=') && !word.ends_with(b",") && !word.ends_with(b"=")
}

fn position(text: &[u8], name: &Range<usize>, joint: Joint, end: usize, kind: Kind) -> Position {
    let is_argument = is_at(text, end, b",)") || (joint == Joint::Spaced && is_at(text, end, b";"));
    let is_connection = is_before(text, name.start, b";?&")
        || (is_at(text, end, b";") && text[name.start].is_ascii_uppercase())
        || follows_setting(text, name.start);
    let is_shell = is_upper_case(&text[name.clone()]) || is_at(text, name.start, b"-");
    match joint {
        Joint::Literal => Position::Setting,
        Joint::Loose => Position::Loose,
        // In YAML's braces, a comma ends a value too.
        Joint::Spaced if kind == Kind::Settings && is_argument => Position::Setting,
        Joint::Tight if is_connection || (is_shell && !is_argument) => Position::Setting,
        _ if is_argument => Position::Loose,
        _ if !literals::ends_line(text, end) => Position::Bare,
        _ if kind == Kind::Settings => Position::Setting,
        _ => Position::Alone,
    }
}

/// With the word before it, if that is a part of it, as in `API key`.
fn role_in_text(text: &[u8], name: &Range<usize>) -> Option<Role> {
    if is_before(text, name.start, b"?&") && is_among(&text[name.clone()], "key sig") {
        return Some(Role::Vague);
    }
    role_of(&text[name.clone()]).or_else(|| {
        let space = name.start.checked_sub(1).filter(|&space| text[space] == b' ')?;
        let start = skip_back(text, space, 16, |byte| byte.is_ascii_alphabetic());
        role_of(&text[start..name.end]).filter(|&role| role == Role::Key).map(|_| Role::Secret)
    })
}

/// As in `arn:aws:secretsmanager:…:secret:shop-db`, which only names one.
fn is_in_resource_name(text: &[u8], at: usize) -> bool {
    let start = || skip_back(text, at, 100, |byte| is_in_name(byte) || b":*${}".contains(&byte));
    is_before(text, at, b":") && contains(&text[start()..at], "arn:")
}

fn assignment(text: &[u8], name: &Range<usize>, mut role: Role, kind: Kind) -> Option<Finding> {
    let (joint, start) = joint(text, name)?;
    let mut literal = literals::read(text, start)?;
    if text[..start].ends_with(b"CDATA[") && text[literal.range.clone()].ends_with(b"]]>") {
        literal.range.end -= 3;
    }
    let value = &text[literal.range.clone()];
    let position = match literal.is_quoted {
        true if is_at(text, start, b"`") && joint == Joint::Loose => Position::Loose,
        true if joint == Joint::Loose && !is_upper_case(&text[name.clone()]) => Position::Loose,
        true if is_upper_case(&text[name.clone()]) && value.iter().all(u8::is_ascii_alphabetic) => {
            Position::Setting
        }
        true => Position::Quoted,
        false => position(text, name, joint, literal.range.end, kind),
    };
    let is_in_sentence = joint == Joint::Loose && !literal.is_quoted;
    if joint == Joint::Loose && role == Role::Secret {
        role = Role::Token;
    }
    if is_in_sentence && role < Role::Password {
        role = Role::Vague;
    }
    // As in `password md5` or `password src/a1.rs`.
    let is_next_word = is_in_sentence
        && (value.len() < 7
            || value.iter().any(|byte| b"/(<[=".contains(byte)) && value.len() < 20);
    // A directory, or a verdict on a test.
    let is_other = text[name.clone()].ends_with(b"PWD") && is_at(value, 0, b"/")
        || (&text[name.clone()] == b"PASS" && joint != Joint::Tight && !literal.is_quoted);
    let is_list = is_at(text, start, b"[") && is_at(text, start + 1, b"\"'");
    let is_type = joint == Joint::Spaced && text[literal.range.end..].starts_with(b" = ");
    if is_next_word || is_other || is_list || is_type {
        return None;
    }
    let kind = if literal.is_quoted { kind.in_quotes() } else { kind };
    // A setting's value may be several words with no quotes.
    if position == Position::Bare && starts_line(text, name.start) && kind != Kind::Source {
        let phrase = literals::rest_of_line(text, start);
        let judged = judge(&text[phrase.clone()], role, Position::Setting, kind);
        if let Some(certainty) = judged.filter(|_| !looks_random(value)) {
            return Some(Finding::new(phrase, GENERIC, certainty));
        }
    }
    let certainty = judge(value, role, position, kind)?;
    Some(Finding::new(literal.whole(text, start), GENERIC, certainty))
}

pub fn find(text: &[u8], kind: Kind, found: &mut Vec<Finding>) {
    let mut from = 0;
    while let Some(stem) = NAMES.find(&text[from..]) {
        let at = from + stem.start();
        let mut start = skip_back(text, at, LONGEST_NAME, is_in_name);
        // The letter of an escaped line break.
        start += usize::from(start < at && is_before(text, start, b"\\"));
        // With the bytes of the ñ in "contraseña".
        let end =
            skip(text, at, usize::MAX, |byte| is_in_name(byte) || "ñ".as_bytes().contains(&byte));
        let is_name = end - at <= LONGEST_NAME && text[end - 1] != b'.';
        from = end;
        let name = start..end;
        if !is_name || is_in_resource_name(text, start) {
            continue;
        }
        let Some(role) = role_in_text(text, &name) else { continue };
        if let Some(finding) = assignment(text, &name, role, kind) {
            from = finding.range.end.max(end);
            found.push(finding);
        } else if role > Role::Vague && !is_before(text, start, b"?&") {
            let reach = if role >= Role::Key { reach::FAR } else { reach::CLOSE };
            found.extend(reach::value_after(text, end, reach, role, kind));
        }
    }
}
