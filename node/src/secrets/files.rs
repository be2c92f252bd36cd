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

/// Of one shape in one file.
const MOST_SUSPECTS: usize = 1000;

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

pub fn has_secret_name(path: &Path) -> bool {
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

/// What may be a credential. It never holds the credential itself.
pub struct Suspect {
    pub rule: &'static str,
    pub line: usize,
    /// False for a value that only stands under a secret's name.
    pub is_certain: bool,
}

fn rule_of(shape: usize, value: &[u8]) -> &'static str {
    const SERVICES: [(&[&str], &str); 6] = [
        (&["AKIA", "ASIA"], "aws_access_key"),
        (&["gh", "github_"], "github_token"),
        (&["AIza"], "google_api_key"),
        (&["sk_", "rk_", "whsec_"], "stripe_key"),
        (&["sk-"], "openai_key"),
        (&["npm_"], "npm_token"),
    ];
    let begins = |starts: &[&str]| starts.iter().any(|start| value.starts_with(start.as_bytes()));
    match shape {
        0 => "private_key",
        1 => SERVICES.iter().find(|(starts, _)| begins(starts)).map_or("service_token", |it| it.1),
        2 => "slack_token",
        _ => "generic_secret_assignment",
    }
}

/// The same credentials by their lines, and with them any long quoted value under a secret's name.
pub(crate) fn suspects(content: &[u8]) -> Vec<Suspect> {
    let mut all = Vec::<Suspect>::new();
    for (index, (shape, is_certain)) in SHAPES.iter().enumerate() {
        let (mut line, mut counted) = (1, 0);
        for found in shape.captures_iter(content).take(MOST_SUSPECTS) {
            let (Some(whole), Some(value)) = (found.get(0), found.get(1)) else { continue };
            line += memchr::memchr_iter(b'\n', &content[counted..whole.start()]).count();
            counted = whole.start();
            // A long word with a capital is a label, as in a translation.
            let is_label = matches!(value.as_bytes(), [b'A'..=b'Z', rest @ ..] if rest.iter().all(u8::is_ascii_lowercase));
            let is_long = index == 4
                && value.len() >= 16
                && !is_label
                && looks_real(&[value.as_bytes(), b"0"].concat());
            let is_new = *is_certain || all.iter().all(|known| known.line != line);
            if is_new && (*is_certain || is_long || looks_real(value.as_bytes())) {
                all.push(Suspect {
                    rule: rule_of(index, value.as_bytes()),
                    line,
                    is_certain: *is_certain,
                });
            }
        }
    }
    all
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
