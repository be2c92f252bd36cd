//! Masks credentials in text. It runs before signing, since nothing can be unsent.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

/// A pattern and its replacement. Word boundaries are ASCII, which keeps the search fast.
const SHAPES: [(&str, &str); 6] = [
    (
        r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|(?:\s*[A-Za-z0-9+/=]{16,})+)",
        "[private key masked]",
    ),
    (r"://[^\s/:@]*:[^\s/]+@", "://***:***@"),
    (
        r"(?i-u)\b(authorization[\x22']?[ \t]*[:=][ \t]*[\x22']?(?:basic|token|bearer))[ \t]+[A-Za-z0-9._~+/=-]+",
        "$1 ***",
    ),
    (r"(?-u)\b(AKIA|ASIA)[A-Z0-9]{16}\b", "$1***"),
    (
        r"(?-u)\b(?:(gh[pousr]_)[A-Za-z0-9]{30,}|(github_pat_|glpat-|sk-ant-|sk-proj-|[sr]k_live_|[sr]k_test_)[\w-]{20,}|(sk-|npm_|hf_)[A-Za-z0-9]{30,}|(AIza)[\w-]{35}|(eyJ)[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)",
        "$1$2$3$4$5***",
    ),
    (r"(?-u)\bxox[baprs]-[A-Za-z0-9-]{10,}", "xox*-***"),
];

static COMPILED: LazyLock<Vec<(Regex, &str)>> =
    LazyLock::new(|| SHAPES.iter().map(|&(shape, mask)| (compile(shape), mask)).collect());

static BEARER: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?i-u)\b(bearer)[ \t]+([A-Za-z0-9._~+/=-]*[A-Za-z0-9=])"));

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name =
        r"(?i-u:password|passwd|pwd|api[_-]?key|(?:access|secret|private)[_-]?key|secret|token)";
    compile(&format!(r#"({name}["']?[ \t]*[:=][ \t]*)("[^"\n]+"|'[^'\n]+'|[^\s"'`:=>][^\s"'`]*)"#))
});

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constant and tested")
}

/// Compiles the patterns now, so that the first write need not.
pub fn prepare() {
    mask("");
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for (shape, mask) in COMPILED.iter() {
        replace(&mut text, shape, *mask);
    }
    replace(&mut text, &BEARER, |found: &Captures<'_>| {
        // "Bearer tokens expire" is a sentence.
        let is_word =
            found[2].len() < 15 && found[2].bytes().all(|letter| letter.is_ascii_lowercase());
        if is_word { found[0].to_owned() } else { format!("{} ***", &found[1]) }
    });
    replace(&mut text, &ASSIGNMENT, |found: &Captures<'_>| {
        let quote = found[2].get(..1).filter(|first| matches!(*first, "\"" | "'")).unwrap_or("");
        format!("{}{quote}***{quote}", &found[1])
    });
    text
}

fn replace(text: &mut Cow<'_, str>, shape: &Regex, mask: impl regex::Replacer) {
    if let Cow::Owned(masked) = shape.replace_all(text, mask) {
        *text = Cow::Owned(masked);
    }
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn every_shape_is_masked_and_masking_twice_changes_nothing() {
        let long = "a1B2".repeat(9);
        let pem = |label: &str| format!("-----BEGIN {label}-----\n{long}\n-----END {label}-----");
        let cases = [
            ("postgres://app:p@ss@db:5432/x".to_owned(), "postgres://***:***@db:5432/x"),
            ("redis://:hunter2@cache".to_owned(), "redis://***:***@cache"),
            (
                "curl -H 'Authorization: Bearer abc' x".to_owned(),
                "curl -H 'Authorization: Bearer ***' x",
            ),
            ("send Bearer abc.123.".to_owned(), "send Bearer ***."),
            ("DB_PASSWORD=hunter2 make".to_owned(), "DB_PASSWORD=*** make"),
            ("pwd: ação".to_owned(), "pwd: ***"),
            (r#"{"apiKey": "two words"}"#.to_owned(), r#"{"apiKey": "***"}"#),
            ("X-API-KEY: k1".to_owned(), "X-API-KEY: ***"),
            ("AWS_SECRET_ACCESS_KEY = a/b+c".to_owned(), "AWS_SECRET_ACCESS_KEY = ***"),
            (format!("a {} b", pem("RSA PRIVATE KEY")), "a [private key masked] b"),
            (pem("PRIVATE KEY"), "[private key masked]"),
            (
                format!("-----BEGIN EC PRIVATE KEY-----\n{long}\nand more"),
                "[private key masked]\nand more",
            ),
            (format!("AKIA{}", "A1".repeat(8)), "AKIA***"),
            (format!("ghp_{long}"), "ghp_***"),
            (format!("glpat-{long}"), "glpat-***"),
            (format!("xoxb-{long}"), "xox*-***"),
            (format!("sk-ant-{long}"), "sk-ant-***"),
            (format!("eyJ{long}.eyJ{long}.{long}"), "eyJ***"),
        ];
        for (text, masked) in cases {
            assert_eq!(mask(&text), masked);
            assert_eq!(mask(masked), masked);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "Bearer tokens expire after an hour",
            "Reset the password flow",
            "match on Token::Comma, and if token == other, token => skip",
            "see https://example.com:8080/a@b and git@example.com:team/app.git",
            "max_tokens=100 in task-list-for-the-very-long-branch-name",
            "Fix the token:\nit expires early",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
