//! Whether what stands under a secret's name is a secret.

mod code;
mod fakes;
mod reading;

pub use code::is_reference;
use code::{is_expression, is_in_identifier, is_notation, is_pattern, is_type_of_key, is_version};
use fakes::is_disguised_words;
pub use fakes::{is_filler, is_stand_in};
pub use reading::{Reading, is_counting};

use crate::{
    Certainty::{self, Likely, Possible},
    bytes::{contains, ends_with, is_among, is_at, skip, starts_with},
    names::{Role, is_upper_case},
    paths::Kind,
    vocabulary::{Class, class_of},
    words::{JUDGED, has_sequence, is_number, is_symbol, looks_random, pieces},
};

/// The endings of words that say something of a password, as `required` does.
const INFLECTIONS: &str = "ed ing ion ions ly ble ment ory ive ness ity ent ant";

/// How surely a value is literal text, and not code or the next word of a sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Position {
    /// Of a shell variable, a flag, a connection string or a settings file.
    Setting,
    Quoted,
    /// Unquoted, after `=` or `:`, and the last thing on its line.
    Alone,
    /// The same, with more words after it.
    Bare,
    /// Where code or prose is as likely: before a comma, or after only a space.
    Loose,
}

pub fn judge(value: &[u8], role: Role, position: Position, kind: Kind) -> Option<Certainty> {
    let value = &value[..value.len().min(JUDGED)];
    let is_literal = matches!(position, Position::Setting | Position::Quoted);
    if value.len() < 4 || is_reference(value) || is_version(value) || is_pattern(value) {
        return None;
    }
    if is_notation(value) || (position != Position::Quoted && is_expression(value)) {
        return None;
    }
    if !is_literal && role != Role::Password && is_type_of_key(value) {
        return None;
    }
    // The sentence's own sign is no part of a word.
    let value = match value {
        [word @ .., b'?' | b'!'] if !is_literal && word.iter().all(u8::is_ascii_lowercase) => word,
        _ => value,
    };
    let certainty = match () {
        () if value.contains(&b' ') => judge_phrase(value, role),
        () if is_number(value) => judge_number(value, role, is_literal),
        () if looks_random(value) => judge_random(value, role, position, kind),
        () if kind == Kind::Source && !is_literal && !Reading::of(value).is_invented() => None,
        () if role == Role::Password => judge_password(value, position),
        () => judge_worded_key(value, role, position),
    };
    // Tests and translations are full of words under such names.
    let is_real = || looks_random(value) || Reading::of(value).is_invented();
    let is_sample = || kind == Kind::Sample && (!is_real() || is_disguised_words(value));
    certainty.map(|it| if is_sample() { Possible } else { it })
}

/// For a value that is only near a secret's name. It must look drawn or invented, as no name does.
pub fn judge_unnamed(value: &[u8], role: Role, is_quoted: bool, kind: Kind) -> Option<Certainty> {
    if value.len() < 10 {
        return None;
    }
    let count = |accept: fn(&u8) -> bool| value.iter().filter(|byte| accept(byte)).count();
    let digits = count(u8::is_ascii_digit);
    let capitals = count(u8::is_ascii_uppercase);
    let is_mixed = capitals > 0 && count(u8::is_ascii_lowercase) > 0;
    let is_unmistakable = match () {
        () if value.iter().all(u8::is_ascii_hexdigit) => {
            let may_be_commit = !is_quoted && [40, 64].contains(&value.len());
            role >= Role::Key && value.len() >= 16 && digits < value.len() && !may_be_commit
        }
        () if !is_mixed || digits + capitals < 3 || value.starts_with(b"0x") => false,
        // As a name in camel case has.
        () if digits == 0 && capitals * 4 < value.len() => false,
        // As `Win32_Security` and `Blake2b512` have.
        () if has_size(value) && (value.len() < 12 || !looks_random(value)) => false,
        // A draw falls into many short pieces, and has no word of a program in it.
        () if looks_random(value) => {
            let is_term = |piece: &[u8]| piece.len() >= 4 && class_of(piece).is_some();
            let has_id_prefix = is_at(value, skip(value, 0, 8, |it| it.is_ascii_lowercase()), b"_")
                && value.len() >= 20;
            pieces(value).count() * 4 >= value.len()
                && !pieces(value).any(is_term)
                && !has_id_prefix
        }
        () => {
            let has_sign = value.iter().any(|&byte| is_symbol(byte) || byte == b'_');
            let is_marked = has_sign || (is_quoted && role == Role::Password);
            is_marked && digits >= 2 && !value.contains(&b'/') && Reading::of(value).is_invented()
        }
    };
    let judged = || judge(value, Role::Password, Position::Quoted, kind.in_quotes());
    is_unmistakable.then(judged)?
}

fn has_size(value: &[u8]) -> bool {
    let is_size = |piece| is_among(piece, "16 32 64 128 256 384 512");
    pieces(value).any(is_size) && pieces(value).filter(|it| is_number(it)).count() <= 2
}

/// Whether a value is one word of a language, as far as its letters and its length tell.
pub fn is_plain_word(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_alphabetic)
        && pieces(value).count() == 1
        && (value.len() <= 10 || (value.len() < 14 && is_inflected(value)))
        && !looks_random(value)
}

fn is_inflected(value: &[u8]) -> bool {
    INFLECTIONS.split(' ').any(|ending| ends_with(value, ending))
}

fn likely_if(condition: bool) -> Option<Certainty> {
    Some(if condition { Likely } else { Possible })
}

fn judge_number(digits: &[u8], role: Role, is_literal: bool) -> Option<Certainty> {
    let shortest = match role {
        Role::Password if is_literal => 4,
        Role::Password => 6,
        Role::Key => 10,
        _ => 20,
    };
    likely_if(digits.len() >= 8).filter(|_| digits.len() >= shortest && !is_counting(digits))
}

/// A passphrase, as against a label or a message.
fn judge_phrase(value: &[u8], role: Role) -> Option<Certainty> {
    let reading = Reading::of(value);
    let is_sentence = [Class::Grammar, Class::Credential, Class::Placeholder, Class::Test]
        .into_iter()
        .any(|class| reading.has(class));
    let is_plain =
        value.iter().all(|&it| it.is_ascii_alphanumeric() || it == b' ' || is_symbol(it));
    let is_label = value[0].is_ascii_uppercase() && !reading.has_number;
    let counts = role >= Role::Key && is_plain && !is_sentence && !is_label;
    // As in "8 characters".
    let has_count =
        value.split(|&byte| byte == b' ').rev().skip(1).any(|it| it.len() <= 2 && is_number(it));
    likely_if(reading.words >= 3).filter(|_| counts && !has_count && !reading.is_half_listed())
}

/// As `shop-secret-7f9c6d8b5` is: a name with a generated suffix.
fn is_resource_name(value: &[u8]) -> bool {
    let parts = || value.split(|&byte| byte == b'-');
    !value.iter().any(u8::is_ascii_uppercase)
        && parts().all(|part| part.len() <= 10 || !looks_random(part))
        && parts().any(|part| part.len() > 2 && class_of(part).is_some())
}

fn judge_random(value: &[u8], role: Role, position: Position, kind: Kind) -> Option<Certainty> {
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    let has_digit = digits > 0;
    let is_name = value.iter().all(|&byte| is_in_identifier(byte));
    let may_be_code = !has_digit || (is_name && (digits < 3 || value.contains(&b'_')));
    let is_literal = matches!(position, Position::Setting | Position::Quoted);
    // With 64 digits it is a wallet's private key.
    let is_hex_number = starts_with(value, "0x")
        && value.len() < 64
        && value[2..].iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'_');
    let is_colour = is_at(value, 0, b"#") && value[1..].iter().all(u8::is_ascii_hexdigit);
    let is_list = value.iter().all(|byte| byte.is_ascii_digit() || *byte == b',');
    let is_sentence = role != Role::Password && contains(value, "%20");
    if is_stand_in(value) || is_hex_number || is_colour || is_list || is_sentence {
        return None;
    }
    let reading = Reading::of(value);
    let is_about_one = reading.is_variable(value)
        && if has_digit { !is_literal && value.len() < 12 } else { reading.is_half_listed() };
    let is_for_tests = reading.has(Class::Test) && !reading.has_number && reading.is_half_listed();
    let is_resource = role <= Role::Secret && is_resource_name(value);
    let is_commonplace = reading.is_commonplace() && !has_sequence(value);
    if is_commonplace || is_about_one || is_for_tests || is_resource {
        return None;
    }
    let shortest = match (role, position) {
        (Role::Vague, _) => 20,
        _ if kind == Kind::Source && !is_literal && may_be_code => 20,
        (Role::Password, _) if is_literal || has_digit => 4,
        (Role::Key | Role::Secret, Position::Setting | Position::Quoted) if has_digit => 4,
        (Role::Token, Position::Setting) if has_digit => 6,
        (Role::Token, Position::Loose) if !has_digit => 24,
        (Role::Token, _) if !has_digit => 16,
        (_, Position::Loose) if !has_digit => 12,
        _ => 8,
    };
    let is_constant =
        is_upper_case(value) && pieces(value).any(|it| it.len() > 3 && !looks_random(it));
    let is_variable =
        is_name && !is_literal && value.contains(&b'_') && (!has_digit || is_constant);
    if value.len() < shortest || is_variable {
        return None;
    }
    let is_made_up = reading.is_commonplace()
        || (value.len() <= 16 && (has_sequence(value) || reading.has(Class::Test)));
    likely_if(value.len() >= if role == Role::Token { 12 } else { 8 } && !is_made_up)
}

fn is_joined(value: &[u8]) -> bool {
    value.iter().any(|byte| b"-_./:".contains(byte))
}

fn judge_password(value: &[u8], position: Position) -> Option<Certainty> {
    let reading = Reading::of(value);
    let is_literal = matches!(position, Position::Setting | Position::Quoted);
    let is_long = value.len() >= 8;
    if reading.is_placeholder() || is_stand_in(value) {
        return None;
    }
    if reading.is_commonplace() {
        // As `SuperSecret123!` or `PGPASSWORD=supersecret`, which some do use.
        let is_set = position == Position::Setting && reading.has(Class::Weak) && !is_joined(value);
        let is_in_use = reading.has_several_listed() && (reading.has_symbol || is_set);
        return (is_in_use && !reading.has(Class::Test)).then_some(Possible);
    }
    if reading.has_number || reading.has_symbol {
        let is_variable = !is_literal && reading.is_variable(value);
        return likely_if(is_long && !reading.has(Class::Test)).filter(|_| !is_variable);
    }
    if reading.has(Class::Test) {
        return None;
    }
    let is_name = reading.words > 1 && reading.is_half_listed();
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_label = reading.words == 1 && !has_digit && !value[0].is_ascii_lowercase();
    // As `required` and `case-sensitive` are.
    let is_description = match reading.words {
        1 => value.len() < 14 && is_inflected(value),
        2 => value.contains(&b'-') && (value.ends_with(b"ed") || value.ends_with(b"ive")),
        _ => false,
    };
    match position {
        Position::Setting if is_name && (is_joined(value) || reading.has(Class::Credential)) => {
            None
        }
        Position::Setting if is_label && !value.is_ascii() => None,
        Position::Setting => likely_if(is_long),
        _ if is_name || is_label => None,
        Position::Quoted => likely_if(is_long),
        _ if has_digit => likely_if(is_long),
        _ if !is_long || is_description => None,
        Position::Alone => Some(Likely),
        _ if value.contains(&b'_') => None,
        Position::Bare => Some(Possible),
        Position::Loose => None,
    }
}

/// Words under the name of a key are mostly the name of something else.
fn judge_worded_key(value: &[u8], role: Role, position: Position) -> Option<Certainty> {
    let reading = Reading::of(value);
    let is_literal = matches!(position, Position::Setting | Position::Quoted);
    let is_invented = reading.has_symbol
        || (reading.has_number && !is_joined(value))
        || judge_unnamed(value, role, false, Kind::Text).is_some();
    let is_technical =
        |piece| matches!(class_of(piece), Some(Class::Technical | Class::Credential | Class::Weak));
    if reading.is_placeholder() || reading.has(Class::Test) || reading.is_commonplace() {
        return None;
    }
    let counts = match role {
        Role::Key | Role::Secret if is_invented => {
            is_literal || (position != Position::Loose && !reading.is_variable(value))
        }
        Role::Key => is_literal && value.len() >= 8 && !pieces(value).any(is_technical),
        Role::Token => {
            is_invented && is_literal && value.len() >= 16 && !reading.has(Class::Technical)
        }
        _ => false,
    };
    likely_if(value.len() >= if is_invented { 8 } else { 16 }).filter(|_| counts)
}
