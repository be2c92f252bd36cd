//! Reading an env file. Shells, Docker and each language's dotenv read one in their own way, and
//! any of them may print what it read. So a line gives every reading, and no line is an error.

use std::collections::BTreeSet;

use super::variables::{Variable, secrets_among};
use crate::files::decode;

/// Of a value in quotes, which may take many lines.
const LONGEST_QUOTED: usize = 16 << 10;
const KEYWORDS: [&str; 6] = ["export ", "export\t", "set ", "SET ", "declare -x ", "$env:"];

/// The name that a line sets, and how far into the line its value starts. A line that was turned
/// into a comment counts, since its value is seldom withdrawn.
fn assignment(line: &str) -> Option<(&str, usize)> {
    let rest = line.trim_start_matches(|it: char| it.is_whitespace() || "#;\u{feff}".contains(it));
    let rest = KEYWORDS.iter().find_map(|word| rest.strip_prefix(word)).unwrap_or(rest);
    let (name, value) = rest.split_once(['=', ':'])?;
    let name = name.trim().trim_matches(['"', '\'']);
    let is_name = name.chars().all(|it| it.is_alphanumeric() || "_.-".contains(it));
    (is_name && !name.is_empty()).then(|| (name, line.len() - value.trim_start().len()))
}

/// What stands between the quote at the start of a text and the one that closes it.
fn quoted(text: &str) -> Option<&str> {
    let mut letters = text.char_indices().take(LONGEST_QUOTED);
    let closing = match letters.next()?.1 {
        quote @ ('"' | '\'' | '`') => quote,
        '“' => '”',
        '‘' => '’',
        _ => return None,
    };
    let start = text.ceil_char_boundary(1);
    while let Some((at, letter)) = letters.next() {
        if letter == closing {
            return Some(&text[start..at]);
        }
        if letter == '\\' && closing == '"' {
            letters.next();
        }
    }
    None
}

fn unescaped(value: &str) -> String {
    let mut plain = String::new();
    let mut letters = value.chars();
    while let Some(letter) = letters.next() {
        plain.push(match letter {
            '\\' => letters.next().map_or('\\', |next| if next == 'n' { '\n' } else { next }),
            letter => letter,
        });
    }
    plain
}

/// `line` is the rest of the line, and `rest` that of the file.
fn readings(line: &str, rest: &str) -> Vec<String> {
    let is_key_or_one_line = |value: &&str| value.len() < line.len() || !value.contains("=\"");
    let value = quoted(rest).filter(is_key_or_one_line).unwrap_or_else(|| {
        let comment = [" #", "\t#", " ;"].iter().filter_map(|mark| line.find(mark)).min();
        line[..comment.unwrap_or(line.len())].trim().trim_start_matches(['"', '\''])
    });
    let mut readings = vec![value.to_owned(), unescaped(value), value.replace("$$", "$")];
    // The default in `${NAME:-value}`.
    let default = value.strip_prefix("${").and_then(|it| it.strip_suffix('}')?.split_once(":-"));
    readings.extend(default.map(|(_, default)| default.to_owned()));
    if quoted(line).is_none() {
        // Node's dotenv ends a value at any `#`, and a shell at `;`.
        readings.extend(value.split_once(['#', ';']).map(|(start, _)| start.to_owned()));
    }
    readings.dedup();
    readings
}

pub fn secrets_in_env_file(content: &[u8]) -> BTreeSet<String> {
    let text = decode(content).unwrap_or_else(|| String::from_utf8_lossy(content));
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut variables = Vec::new();
    let mut start = 0;
    for line in text.split('\n') {
        if let Some((name, value)) = assignment(line).filter(|&(_, value)| value < line.len()) {
            let readings = readings(&line[value..], &text[start + value..]).into_iter();
            variables.extend(readings.map(|value| Variable { name: name.to_owned(), value }));
        }
        start += line.len() + 1;
    }
    secrets_among(&variables, true)
}
