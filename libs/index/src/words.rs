//! From text to words, the same for a record and a query. No language is detected: each word is
//! indexed as it is, and under its English and its Portuguese stem.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::language::{is_stop_word, regular_form};

const LONGEST_WORD: usize = 80;
/// Plurals that the stemmer leaves apart from their singulars, and then the accents that it needs
/// back.
const PLURALS: [(&str, &str); 6] =
    [("oes", "ao"), ("aes", "ao"), ("ais", "al"), ("eis", "el"), ("ois", "ol"), ("ns", "m")];
const ACCENTS: [(&str, &str); 7] = [
    ("cao", "ção"),
    ("avel", "ável"),
    ("ivel", "ível"),
    ("encia", "ência"),
    ("encias", "ências"),
    ("ancia", "ância"),
    ("ancias", "âncias"),
];

static STEMMERS: LazyLock<[Stemmer; 2]> =
    LazyLock::new(|| [Algorithm::English, Algorithm::Portuguese].map(Stemmer::create));

pub(crate) struct Word<'a> {
    /// In lower case, with no accents.
    pub text: Cow<'a, str>,
    /// For the first part of `parseConfig`, `parse_config`, `e-mail` or `C++`: the whole, and how
    /// many parts it has.
    pub whole: Option<(String, usize)>,
    pub span: Range<usize>,
}

impl Word<'_> {
    /// Itself, and the whole that it begins.
    pub fn forms(&self) -> impl Iterator<Item = &str> {
        [&*self.text].into_iter().chain(self.whole.as_ref().map(|(whole, _)| whole.as_str()))
    }
}

/// Chinese, Japanese, Thai and Lao have no spaces, so each character is a word, and a query is a
/// phrase.
pub fn is_unspaced(letter: char) -> bool {
    matches!(
        letter,
        '\u{e01}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}'
            | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9d}' | '\u{20000}'..='\u{323af}'
    )
}

fn is_symbol(letter: char) -> bool {
    matches!(
        letter,
        '\u{20a0}'..='\u{20cf}' | '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1f3fa}'
            | '\u{1f400}'..='\u{1faff}'
    )
}

fn is_in_word(letter: char) -> bool {
    letter == '_'
        || ((letter.is_alphanumeric() || is_combining_mark(letter))
            && !is_unspaced(letter)
            && !is_symbol(letter))
}

/// For letters whose stroke or final form Unicode does not take apart.
fn plain(letter: char) -> char {
    match letter {
        'ς' => 'σ',
        'ł' => 'l',
        'ø' => 'o',
        'đ' => 'd',
        'ı' => 'i',
        other => other,
    }
}

pub fn fold(text: &str) -> Cow<'_, str> {
    let is_plain = |letter: u8| letter.is_ascii() && !letter.is_ascii_uppercase();
    if text.len() <= LONGEST_WORD && text.bytes().all(is_plain) {
        return text.into();
    }
    let text = &text[..text.floor_char_boundary(2 * LONGEST_WORD)];
    let mut folded = match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => text
            .nfkd()
            .filter(|&letter| !is_combining_mark(letter))
            .flat_map(char::to_lowercase)
            .collect::<String>()
            .replace('ß', "ss")
            .chars()
            .map(plain)
            .collect(),
    };
    folded.truncate(folded.floor_char_boundary(LONGEST_WORD));
    folded.into()
}

/// An identifier's parts: between underscores, and where the letter case turns.
fn parts(run: &str) -> impl Iterator<Item = Range<usize>> {
    let turns = |at: usize| {
        let leads_lower =
            || run[at..].chars().skip(1).take(2).filter(|next| next.is_lowercase()).count() == 2;
        run[..at].chars().next_back().is_some_and(|before| {
            before.is_lowercase() || (before.is_alphanumeric() && leads_lower())
        })
    };
    let cuts = run
        .char_indices()
        .filter(move |&(at, letter)| letter == '_' || (letter.is_uppercase() && turns(at)));
    let mut start = 0;
    cuts.chain([(run.len(), '_')])
        .map(move |(at, letter)| std::mem::replace(&mut start, at + usize::from(letter == '_'))..at)
        .filter(|part| !part.is_empty())
}

/// The plain word that a hyphen joins to what came before, as in `e-mail`.
fn after_hyphen(rest: &str) -> Option<&str> {
    let next = rest.strip_prefix('-')?.split(|letter| !is_in_word(letter)).next()?;
    (!next.is_empty() && next.chars().all(char::is_lowercase)).then_some(next)
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut at = 0;
    let next_run = move || {
        let start = at
            + text[at..]
                .find(|letter| is_in_word(letter) || is_unspaced(letter) || is_symbol(letter))?;
        let rest = &text[start..];
        let first = text[start..].chars().next()?;
        let length = if is_in_word(first) {
            rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let ending = |endings: [&'static str; 2]| {
            endings.into_iter().find(|ending| {
                rest[length..]
                    .strip_prefix(ending)
                    .is_some_and(|after| !after.starts_with(is_in_word))
            })
        };
        at = start + length + ending(["'s", "’s"]).map_or(0, str::len);
        let word = |part: Range<usize>| Word {
            text: fold(&rest[part.clone()]),
            whole: None,
            span: start + part.start..start + part.end,
        };
        let mut found = parts(&rest[..length]).map(word).filter(|word| !word.text.is_empty());
        let mut first = found.next();
        let others = Vec::from_iter(found);
        if let Some(first) = &mut first {
            let sign = ending(["++", "#"]).unwrap_or_default();
            first.whole = match after_hyphen(&rest[length..]) {
                Some(second) if others.is_empty() => {
                    Some((fold(&[&first.text, second].concat()).into_owned(), 2))
                }
                _ if others.is_empty() && sign.is_empty() => None,
                _ => {
                    let all = [&*first].into_iter().chain(&others).map(|word| &*word.text);
                    Some((fold(&String::from_iter(all)).into_owned() + sign, 1 + others.len()))
                }
            };
        }
        Some(first.into_iter().chain(others))
    };
    std::iter::from_fn(next_run).flatten()
}

/// A text's whole identifiers and words.
fn forms(text: &str) -> impl Iterator<Item = String> {
    words(text).flat_map(|word| word.whole.map(|it| it.0).into_iter().chain([word.text.into()]))
}

/// Those, each once. Stop words count only if there is nothing else.
pub fn keywords(text: &str) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let (common, telling): (Vec<_>, Vec<_>) =
        forms(text).filter(|form| seen.insert(form.clone())).partition(|form| is_stop_word(form));
    if telling.is_empty() { common } else { telling }
}

fn with_ending(word: &str, endings: &[(&str, &str)]) -> String {
    let replaced = endings.iter().find_map(|(old, new)| {
        word.strip_suffix(old).filter(|stem| !stem.is_empty()).map(|stem| format!("{stem}{new}"))
    });
    replaced.unwrap_or_else(|| word.to_owned())
}

/// A folded word's stems, where they are not the word itself.
pub fn stems(word: &str) -> Vec<String> {
    if let Some(regular) = regular_form(word) {
        return vec![regular.to_owned()];
    }
    if word.len() < 4 || !word.bytes().all(|letter| letter.is_ascii_lowercase()) {
        return Vec::new();
    }
    let singular = with_ending(word, &PLURALS);
    let mut stems = vec![
        STEMMERS[0].stem(word).into_owned(),
        fold(&STEMMERS[1].stem(&with_ending(&singular, &ACCENTS))).into_owned(),
    ];
    stems.dedup();
    // A very short stem would join words that have nothing in common.
    stems.retain(|stem| stem != word && stem.len() > 2);
    stems
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_paths_and_scripts_come_apart() {
        let shown = |text| {
            words(text)
                .map(|word| {
                    word.text.into_owned()
                        + &word.whole.map(|(whole, _)| format!("={whole}")).unwrap_or_default()
                })
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(
            shown("parseConfig(HTTPServer, MAX_SIZE) URLs"),
            "parse=parseconfig config http=httpserver server max=maxsize size urls"
        );
        assert_eq!(
            shown("src/auth.rs: C++, C#, a+b, the user's"),
            "src auth rs c=c++ c=c# a b the user"
        );
        assert_eq!(shown("E-mails, utf-8 -v"), "e=emails mails utf 8 v");
        assert_eq!(shown("AÇÃO ac\u{327}a\u{303}o 数据API 🚀❤️ __"), "acao acao 数 据 api 🚀 ❤");
    }

    #[test]
    fn inflections_meet_and_strangers_do_not() {
        let forms = |word: &str| [vec![fold(word).into_owned()], stems(&fold(word))].concat();
        let meet =
            |pair: &[&str; 2]| forms(pair[0]).iter().any(|form| forms(pair[1]).contains(form));
        let related = [
            ["retrying", "retries"],
            ["runs", "running"],
            ["bought", "buying"],
            ["fez", "fazer"],
            ["configuração", "configuracoes"],
            ["ação", "ações"],
            ["validar", "validação"],
            ["papel", "papéis"],
            ["item", "itens"],
            ["pagamento", "pagamentos"],
        ];
        assert_eq!(related.iter().find(|pair| !meet(pair)), None);
        assert_eq!(
            [["user", "used"], ["cache", "catch"], ["token", "take"]]
                .iter()
                .find(|pair| meet(pair)),
            None
        );
    }
}
