//! Telling which files hold credentials. A file travels whole or not at all, and source code is
//! full of `token = …`, so only what looks like a real credential counts here.

use std::{
    collections::BTreeSet,
    path::{Component, Path},
    sync::LazyLock,
};

use regex::bytes::Regex;

use super::{NAMES, SERVICE_KEYS, SLACK_KEY};

const FOLDERS: [&str; 5] = [".git", ".ssh", ".gnupg", ".aws", ".env"];
const FILES: [&str; 8] = [
    ".npmrc",
    ".pypirc",
    ".netrc",
    ".htpasswd",
    "credentials",
    "credentials.json",
    "passwd",
    "shadow",
];
const STARTS: [&str; 5] = [".env.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const ENDINGS: [&str; 4] = [".pem", ".key", ".pfx", ".p12"];
const TEMPLATE_ENDINGS: [&str; 5] = [".example", ".sample", ".template", ".dist", ".pub"];
const PLACEHOLDERS: [&str; 9] =
    ["example", "dummy", "fake", "test", "change", "placeholder", "your", "xxx", "mock"];

/// Shapes that are credentials, and those whose last group is one if it looks real.
static SHAPES: LazyLock<[(Regex, bool); 6]> = LazyLock::new(|| {
    let value = r"[\w+/=.@!#%^&*~-]{8,}";
    [
        (r"(?-u)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn])+(?:[\w-]+: .*\s+)*([A-Za-z0-9+/=]{3,})".to_owned(), true),
        (format!(r"(?-u)\b((?:{}))", SERVICE_KEYS.replace('(', "(?:")), true),
        (format!("({SLACK_KEY})"), true),
        (r"(?-u)://[\w.-]*:([\w+=.!%^&*~-]{8,})@".to_owned(), false),
        (format!(r#"(?-u)(?i:{NAMES})["']?[ \t]*(?::=|=>|[:=])[ \t]*["']({value})["']"#), false),
        (format!(r"(?m-u)(?i:{NAMES})(?:=|: +)({value})\r?$"), false),
    ]
    .map(|(shape, certain)| (Regex::new(&shape).expect("the patterns are constant and tested"), certain))
});

/// Compiles the patterns now, so that the first snapshot need not.
pub(super) fn prepare() {
    LazyLock::force(&SHAPES);
}

pub(crate) fn has_secret_name(path: &Path) -> bool {
    let mut parts = path
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .map(|part| part.as_os_str().to_string_lossy().to_lowercase());
    let name = parts.next_back().unwrap_or_default();
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let by_name = FILES.contains(&name.as_str())
        || FOLDERS.contains(&name.as_str())
        || STARTS.iter().any(|start| name.starts_with(start))
        || (name.starts_with("service-account") && ends(&[".json"]))
        || ends(&ENDINGS);
    (by_name && !ends(&TEMPLATE_ENDINGS)) || parts.any(|part| FOLDERS.contains(&part.as_str()))
}

fn looks_real(value: &[u8]) -> bool {
    let value = String::from_utf8_lossy(value).to_lowercase();
    value.contains(|letter: char| letter.is_ascii_digit())
        && value.contains(|letter: char| letter.is_ascii_alphabetic())
        && !PLACEHOLDERS.iter().any(|word| value.contains(word))
        && !["self.", "this.", "process.env", "config.", "settings."]
            .iter()
            .any(|start| value.starts_with(start))
}

/// The credentials in a file, each on one line.
pub(crate) fn credentials(content: &[u8]) -> BTreeSet<&[u8]> {
    let found = SHAPES.iter().flat_map(|(shape, certain)| {
        let values =
            shape.captures_iter(content).filter_map(|found| Some(found.get(1)?.as_bytes()));
        values.filter(|value| *certain || looks_real(value))
    });
    found.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_credentials_are_found() {
        let long = "a1B2".repeat(9);
        for text in [
            format!("-----BEGIN OPENSSH PRIVATE KEY-----\r\n{long}\r\n"),
            format!(r#"{{"private_key": "-----BEGIN PRIVATE KEY-----\n{long}\n"}}"#),
            format!("-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{long}"),
            format!("const key = 'ghp_{long}';"),
            format!("id = AKIA{}", "A1".repeat(8)),
            format!("xoxb-{long}"),
            "DATABASE_URL=postgres://app:h7Kq92mZ@db/shop".to_owned(),
            "DB_PASSWORD=h7Kq92mZ\r\nPORT=1".to_owned(),
            "  password: h7Kq92mZ\n".to_owned(),
            r#"{"apiKey": "h7Kq92mZ"}"#.to_owned(),
        ] {
            assert_eq!(credentials(text.as_bytes()).len(), 1, "{text}");
        }
    }

    #[test]
    fn code_that_speaks_of_credentials_has_none() {
        for text in [
            "client = Client(token=token, password=password)",
            "let token = tokens[0]; let secret = sha256sum;",
            "login(user, password: \"correct horse\")",
            "API_KEY=your-key-123\nTOKEN=${TOKEN}\npassword = \"test1234\"",
            "postgres://postgres:postgres@localhost/shop",
            "if line == \"-----BEGIN PRIVATE KEY-----\" {",
            "token: self.oauth2_token\n",
            "headers = {'Authorization': f'Bearer {token}'}",
        ] {
            assert_eq!(credentials(text.as_bytes()).len(), 0, "{text}");
        }
    }

    #[test]
    fn names_tell_a_credential_from_its_template() {
        let secret = |path: &&str| has_secret_name(Path::new(path));
        assert!(
            [".env", "app/.ENV.local", ".ssh/config", "tls/site.key", "service-account-1.json"]
                .iter()
                .all(secret)
        );
        assert!(
            ![".env.example", "src/env.rs", "id_rsa.pub", "k8s/service-account.yaml"]
                .iter()
                .any(secret)
        );
    }
}
