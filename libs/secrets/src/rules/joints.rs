//! How languages, formats and sentences join a name to its value.

use std::ops::Range;

use super::literals;
use crate::{
    bytes::{
        ends_with, is_among, is_at, is_before, is_blank, is_line_break, is_quote, skip, skip_back,
        skip_blanks, starts_with,
    },
    names::is_upper_case,
};

/// Settings of servers that take their value after a space.
const DIRECTIVES: &str = "requirepass masterauth bindpw rootpw";
const OPERATORS: [&str; 14] =
    ["===", "==", "!==", "!=", ":=", "=>", "?=", "||=", "||", "??", ":-", "<-", "=", ":"];

/// What joins a name to its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    /// `=` with no space around it.
    Tight,
    /// `:`, `:=`, or `=` with spaces.
    Spaced,
    /// One after which all is literal: an XML tag, a flag's space, a shell variable's default.
    Literal,
    /// A space, `is`, or the comma between two arguments.
    Loose,
}

pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

/// Past what closes a name: quotes, a subscript's bracket, Markdown's bold.
fn skip_closers(text: &[u8], at: usize) -> usize {
    let at = if text[at..].starts_with(b"&quot;") { at + 6 } else { at };
    skip(text, at, 5, |byte| is_quote(byte) || b"\\]*".contains(&byte))
}

fn skip_space(text: &[u8], at: usize) -> usize {
    skip(text, at, 80, |byte| byte.is_ascii_whitespace())
}

/// The value of a pair whose name is itself a value: `name: DB_PASSWORD` and then `value: …`.
fn after_value_field(text: &[u8], name_end: usize) -> Option<usize> {
    if starts_with(&text[name_end..], "</") {
        let closed = skip(text, name_end, 12, |byte| byte != b'>');
        let tag = skip_space(text, text.len().min(closed + 1));
        let opens = ["<value>", "<string>"].into_iter().find(|it| starts_with(&text[tag..], it));
        return opens.map(|opens| tag + opens.len());
    }
    let is_between = |byte: u8| byte.is_ascii_whitespace() || b"\"',{\\".contains(&byte);
    let field = skip(text, name_end, 80, is_between);
    let field_end = skip(text, field, 16, |byte| byte.is_ascii_alphabetic());
    let operator = skip_blanks(text, skip_closers(text, field_end));
    let is_value = is_among(&text[field..field_end], "value default parametervalue");
    (is_value && is_at(text, operator, b":=")).then(|| skip_blanks(text, operator + 1))
}

/// Past a type, as in `password: &str = "…"`, or a wrapper, as in `Secret::new("…")`.
fn skip_to_string(text: &[u8], at: usize) -> Option<usize> {
    let is_in_type = |byte: u8| byte.is_ascii_alphanumeric() || b"&_[]<>?.: ".contains(&byte);
    let end = skip(text, at, 40, is_in_type);
    let wrappers = ["Some", "::from", "::new", "SecretStr", "[]byte"];
    let is_wrapped =
        is_at(text, end, b"(") && wrappers.iter().any(|it| ends_with(&text[at..end], it));
    let is_typed = is_at(text, end, b"=")
        && is_before(text, end, b" ")
        && !text[at..end].trim_ascii().contains(&b' ');
    let start = (end > at && (is_typed || is_wrapped)).then(|| skip_blanks(text, end + 1))?;
    literals::is_quoted(text, start).then_some(start)
}

/// As against Rust's `&str = "…"`.
fn is_anchor(text: &[u8], at: usize) -> bool {
    let end = skip(text, at + 1, 40, is_in_name);
    is_at(text, end, b" ") && !is_at(text, end + 1, b"=")
}

fn after_operator(text: &[u8], name: &Range<usize>, at: usize) -> Option<(Joint, usize)> {
    let operator = *OPERATORS.iter().find(|it| starts_with(&text[at..], it))?;
    let end = at + operator.len();
    let is_bold = text[end..].starts_with(b"** ");
    let start = skip_blanks(text, if is_bold { end + 2 } else { end });
    let below = skip_space(text, skip(text, start, 2, |byte| b"|>-".contains(&byte)));
    let is_below = text[start..below].contains(&b'\n');
    match operator {
        ":" if is_at(text, end, b":") => None,
        ":-" if is_before(text, name.start, b"{") => Some((Joint::Literal, end)),
        // Spring's default, as against a shell's `${TOKEN:0:8}` and `${TOKEN:?}`.
        ":" if text[..name.start].ends_with(b"${") => {
            let is_shell = is_at(text, skip(text, end, 2, |it| it.is_ascii_digit()), b":?+ ");
            (!is_shell).then_some((Joint::Literal, end + usize::from(is_at(text, end, b"="))))
        }
        // YAML's block of text, or a string that did not fit on the line.
        ":" if is_below && is_at(text, start, b"|>") => Some((Joint::Literal, below)),
        "=" if is_below && start == end && at == name.end => None,
        "=" | ":" if is_below => {
            let literal = literals::read(text, below).filter(|it| it.is_quoted)?;
            (!is_at(text, literal.range.end + 1, b":")).then_some((Joint::Spaced, below))
        }
        // YAML's tag or anchor.
        ":" if text[start..].starts_with(b"!!")
            || is_at(text, start, b"&") && is_anchor(text, start) =>
        {
            Some((Joint::Spaced, skip_blanks(text, skip(text, start, 40, |byte| byte > b' '))))
        }
        // An empty variable, before a command.
        "=" if at == name.end && start > end && is_upper_case(&text[name.clone()]) => None,
        "=" if at == name.end && start == end => Some((Joint::Tight, start)),
        "=" | ":" | ":=" | "?=" => {
            Some((Joint::Spaced, skip_to_string(text, start).unwrap_or(start)))
        }
        _ => literals::is_quoted(text, start).then_some((Joint::Spaced, start)),
    }
}

/// After a name and a space: a flag, a Dockerfile's `ENV`, SQL, or a sentence.
fn after_space(text: &[u8], name: &Range<usize>, at: usize) -> (Joint, usize) {
    let before = text[name.start.saturating_sub(8)..name.start].trim_ascii_end();
    let is_set = is_upper_case(&text[name.clone()])
        && ["ENV", "setenv", "setx", "-x", "-gx"]
            .iter()
            .any(|word| before.ends_with(word.as_bytes()));
    let is_flag = is_at(text, name.start, b"-");
    let is_directive = is_among(&text[name.clone()], DIRECTIVES) && starts_line(text, name.start);
    if is_set || is_directive || (is_flag && literals::is_quoted(text, at)) {
        return (Joint::Literal, at);
    }
    // As in "the password for the staging database is …".
    if ["for ", "of ", "do ", "da "].iter().any(|word| starts_with(&text[at..], word)) {
        let end = skip(text, at, 60, |byte| !is_line_break(byte) && byte != b',');
        let verb_at =
            |at| [" is ", " é ", ": "].into_iter().find(|it| starts_with(&text[at..], it));
        let start = (at..end).find_map(|at| Some(at + verb_at(at)?.len()));
        return (Joint::Loose, start.unwrap_or(at));
    }
    let verbs = ["is now ", "is: ", "is ", "was ", "to ", "é ", "es "];
    match verbs.into_iter().find(|verb| starts_with(&text[at..], verb)) {
        Some(verb) if verb.starts_with("is") => (Joint::Spaced, at + verb.len()),
        Some(verb) => (Joint::Loose, at + verb.len()),
        None if is_flag => (Joint::Spaced, at),
        None => (Joint::Loose, skip_to_string(text, at).unwrap_or(at)),
    }
}

/// How a name is joined to a value, and where that starts.
pub fn joint(text: &[u8], name: &Range<usize>) -> Option<(Joint, usize)> {
    let closed = skip_closers(text, name.end);
    let next = skip_blanks(text, closed);
    // The quotes of code in a sentence.
    if is_at(text, name.end, b"`")
        && !is_at(text, next, b":=")
        && !starts_with(&text[next..], "is ")
    {
        return None;
    }
    let is_quoted = closed > name.end;
    let string_at = |at| Some(skip_space(text, at)).filter(|&at| literals::is_quoted(text, at));
    if let Some(start) = after_value_field(text, name.end) {
        return Some((Joint::Literal, start));
    }
    match text.get(next)? {
        b'>' if next == closed && (is_quoted || is_before(text, name.start, b"<:")) => {
            let start = next + 1;
            let is_data = text[start..].starts_with(b"<![CDATA[");
            let end = skip(text, start, literals::LONGEST, |byte| byte != b'<');
            let is_closed = text[end..].starts_with(b"</");
            (is_data || is_closed)
                .then_some((Joint::Literal, if is_data { start + 9 } else { start }))
        }
        b'(' if next == name.end => {
            let is_setter = ["setpassword", "set_password", "withpassword", ".password"]
                .iter()
                .any(|it| ends_with(&text[name.clone()], it));
            Some((if is_setter { Joint::Spaced } else { Joint::Loose }, string_at(next + 1)?))
        }
        b',' if is_quoted => {
            let start = string_at(next + 1)?;
            let end = literals::read(text, start)?.range.end;
            // In JSON, the next field's name follows.
            (!is_at(text, skip_closers(text, end), b":")).then_some((Joint::Loose, start))
        }
        b')' if is_quoted => {
            let operator = skip_blanks(text, next + 1);
            let is_default = ["or", "||", "??"].iter().any(|it| starts_with(&text[operator..], it));
            Some((Joint::Spaced, is_default.then(|| string_at(operator + 2))??))
        }
        b'=' | b':' | b'!' | b'?' | b'|' => after_operator(text, name, next),
        b'<' if is_at(text, next + 1, b"-") => after_operator(text, name, next),
        _ => (next > closed).then(|| after_space(text, name, next)),
    }
}

pub fn starts_line(text: &[u8], at: usize) -> bool {
    let start = skip_back(text, at, 80, is_blank);
    start == 0 || is_line_break(text[start - 1])
}
