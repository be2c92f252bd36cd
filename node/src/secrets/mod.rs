//! Masks credentials in text. It runs before signing, since nothing can be unsent.
//!
//! Masking cannot be undone either, so code and prose that only speak of a secret are spared.

pub(crate) mod files;

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;

/// What to put in the place of a match, given the whole text; none to leave it.
type Mask = fn(&str, &Captures<'_>) -> Option<String>;

const NAMES: &str = r"password|passwd|passphrase|senha|pwd|_pass|secret(?:_key_base)?|token|(?:api|app|access|account|secret|private|encryption|signing)[_-]?key";
/// The keys of well-known services. Each has one group, which is the part that gives nothing away.
const SERVICE_KEYS: &str = concat!(
    r"(AKIA|ASIA)[A-Z0-9]{16}\b|(gh[pousr]_|sk-|npm_|hf_|whsec_)[A-Za-z0-9]{30,}|(AIza)[\w-]{35}",
    r"|(malote_agt_|malote_usr_|malote_dev_)[\w-]{20,}",
    r"|(github_pat_|glpat-|sk-ant-|sk-proj-|[sr]k_live_|[sr]k_test_)[\w-]{20,}|(eyJ)[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+",
    r"|(hooks\.slack\.com/services/)[\w/]{20,}",
);
const SLACK_KEY: &str = r"(?-u)\bxox[baprs]-[A-Za-z0-9-]{10,}";

/// Words that follow a secret's name in code, and are not its value.
const CODE_WORDS: [&str; 14] = [
    "await",
    "new",
    "string",
    "str",
    "none",
    "null",
    "nil",
    "undefined",
    "true",
    "false",
    "any",
    "bytes",
    "required",
    "optional",
];

/// Word boundaries are ASCII, which keeps the search fast.
static SHAPES: LazyLock<Vec<(Regex, Mask)>> = LazyLock::new(|| {
    let value = r#"(?:\\?"([^"\n]+?)\\?"|'([^'\n]+)'|`([^`\n]+)`|([^\s"'`:=>*\\][^\s"'`]*))"#;
    let assignment = format!(
        r#"((?i-u:{NAMES}))(?:\\?["'`]|\*\*)?([ \t]*(?::=|=>|[:=])(?:\*\*)?[ \t]*){value}"#
    );
    let prefixed = [
        r"(?-u)\b(?:",
        SERVICE_KEYS,
        r"|(Cookie: [\w.-]+=)[!#-&(-~]{8,}",
r"|((?:mysql\w*|mariadb)(?: [!-%'-:<-{}~]+)*? -p['\x22]?|(?:sshpass|(?:(?:docker|podman) login|mongo(?:sh|dump|restore)?)(?: [!-%'-:<-{}~]+)*?) -p ['\x22]?|redis-cli(?: [!-%'-:<-{}~]+)*? -a ['\x22]?)[!#%&(-)+-~][!#-&(-~]*",
        r"|((?i:authorization[\x22']?[ \t]*[:=][ \t]*[\x22']?(?:basic|token|bearer))[ \t]+)[\w.~+/=-]+",
        r"|(curl\b[ -~]*? (?:-u|--user) [\w.@-]+:)[!#-&(-~]+)|(--(?:password|token|api-key|secret) )[\w][!#-&(-~]{7,}",
    ].concat();
    let shapes: [(&str, Mask); 7] = [
        (
            r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|(?:\s*[A-Za-z0-9+/=]{16,})+)",
            |_, _| Some("[private key masked]".into()),
        ),
        (r"://[^\s/:@]*:([0-9]+[?#])?[^\s/]+@", |_, found| {
            found.get(1).is_none().then(|| "://***:***@".into())
        }),
        (SLACK_KEY, |_, _| Some("xox*-***".into())),
        // Each of these keeps its one group, and loses what follows.
        (&prefixed, |_, found| {
            Some(format!("{}***", found.iter().skip(1).flatten().next()?.as_str()))
        }),
        (r"(?i-u)\b(bearer)[ \t]+([\w.~+/=-]*[\w=])", |_, found| {
            (!is_word(&found[2], 14)).then(|| format!("{} ***", &found[1]))
        }),
        (&assignment, mask_assignment),
        (r"(?m)^[ \t]*\|?[ :]*-[ :-]*\|[ :|-]*\r?\n(?:.*\|.*\n?)+", mask_columns),
    ];
    shapes
        .map(|(shape, mask)| {
            (Regex::new(shape).expect("the patterns are constant and tested"), mask)
        })
        .into()
});

fn is_word(text: &str, longest: usize) -> bool {
    text.len() <= longest && text.bytes().all(|letter| letter.is_ascii_alphabetic())
}

fn mask_assignment(text: &str, found: &Captures<'_>) -> Option<String> {
    let (whole, name, separator) = (found.get(0)?, &found[1], &found[2]);
    let value = found.iter().skip(3).flatten().next()?;
    let (before, after) = (&text[..whole.start()], &text[value.end()..]);
    // As in `jsonwebtoken`.
    let ends_a_word = name == "token"
        && before.ends_with(|letter: char| letter.is_ascii_lowercase())
        && separator != "=";
    let is_reference =
        value.as_str().starts_with("${") || (name == "PWD" && value.as_str().starts_with('/'));
    // `NAME=value` and a quoted value are settings. Any other may be code or a sentence.
    let is_loose = separator != "=" && found.get(6).is_some();
    let bare = value.as_str().trim_end_matches([',', ';', '.', ')']);
    let is_code = || {
        separator.contains("=>")
            || CODE_WORDS.iter().any(|word| word.eq_ignore_ascii_case(bare))
            || ["process.env", "os.environ", "self.", "this.", "~/", "&"]
                .iter()
                .any(|start| bare.starts_with(start))
            || bare.split_once(['(', '<', '[']).is_some_and(|(callee, _)| {
                callee.chars().all(|letter| letter.is_alphanumeric() || "_.:".contains(letter))
            })
    };
    let is_prose = || {
        before.ends_with("expected ")
            || (is_word(bare, 7)
                && after
                    .strip_prefix(' ')
                    .is_some_and(|rest| rest.starts_with(char::is_alphabetic)))
    };
    let spared = ends_a_word || is_reference || (is_loose && (is_code() || is_prose()));
    (!spared).then(|| {
        format!("{}***{}", &text[whole.start()..value.start()], &text[value.end()..whole.end()])
    })
}

/// In a Markdown table, from the rule under its header on. A column of "tokens" or "secrets" is
/// spared, since it mostly names them.
fn mask_columns(text: &str, found: &Captures<'_>) -> Option<String> {
    let header = text[..found.get(0)?.start()].lines().next_back()?.to_lowercase();
    let names = ["password", "passwd", "passphrase", "senha", "api key", "secret key"];
    let is_secret = |cell: &str| {
        names
            .iter()
            .any(|name| cell.trim_matches([' ', '*', '`']).replace('_', " ").ends_with(name))
    };
    let columns: Vec<_> = header.split('|').map(is_secret).collect();
    let mask_row = |row: &str| {
        let cells = row.split('|').enumerate().map(|(at, cell)| {
            let value = cell.trim().trim_matches('`');
            let says_nothing = !value.contains(char::is_alphanumeric)
                || value.contains(' ')
                || value.starts_with('$')
                || ["yes", "no", "n/a"]
                    .iter()
                    .chain(&CODE_WORDS)
                    .any(|it| it.eq_ignore_ascii_case(value));
            match columns.get(at) == Some(&true) && !says_nothing {
                true => cell.replace(value, "***"),
                false => cell.to_owned(),
            }
        });
        cells.collect::<Vec<_>>().join("|")
    };
    columns.contains(&true).then(|| found[0].split_inclusive('\n').map(mask_row).collect())
}

/// Compiles the patterns now, so that the first write need not.
pub fn prepare() {
    mask("");
    files::prepare();
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for (shape, mask) in SHAPES.iter() {
        let replacement =
            |found: &Captures<'_>| mask(&text, found).unwrap_or_else(|| found[0].to_owned());
        if let Cow::Owned(masked) = shape.replace_all(&text, replacement) {
            text = Cow::Owned(masked);
        }
    }
    text
}

/// Masks every text in a value. One that stands under a secret's `name` is masked whole.
pub(crate) fn mask_json(name: &str, value: &Value) -> Value {
    match value {
        Value::String(text) => {
            let assigned = format!("{name}: \"{}\"", text.replace(['"', '\n'], " "));
            let is_secret = mask(text) == text.as_str() && mask(&assigned) != assigned;
            if is_secret { "***".into() } else { mask(text).into() }
        }
        Value::Array(items) => items.iter().map(|item| mask_json(name, item)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (mask(name), mask_json(name, value))).collect()
        }
        other => other.clone(),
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
            ("**Password:** S3cr3t".to_owned(), "**Password:** ***"),
            ("password: `S3cr3t`".to_owned(), "password: `***`"),
            (r#"{\"password\":\"S3cr3t\"}"#.to_owned(), r#"{\"password\":\"***\"}"#),
            ("'password' => 'S3cr3t'".to_owned(), "'password' => '***'"),
            ("password := \"S3cr3t\"".to_owned(), "password := \"***\""),
            ("the password: swordfish is old".to_owned(), "the password: *** is old"),
            (
                "token=abc and DB_PASS=x senha: a1".to_owned(),
                "token=*** and DB_PASS=*** senha: ***",
            ),
            ("SECRET_KEY_BASE=0f3a".to_owned(), "SECRET_KEY_BASE=***"),
            ("mysql -uroot -pS3cr3t shop".to_owned(), "mysql -uroot -p*** shop"),
            ("sshpass -p 'S3cr3t' ssh -p 22 x".to_owned(), "sshpass -p '***' ssh -p 22 x"),
            ("docker login -u a -p S3cr3t".to_owned(), "docker login -u a -p ***"),
            ("redis-cli -h x -a S3cr3t ping".to_owned(), "redis-cli -h x -a *** ping"),
            ("psql --password S3cr3tPw".to_owned(), "psql --password ***"),
            ("curl -s -u admin:S3cr3t x".to_owned(), "curl -s -u admin:*** x"),
            ("Cookie: session=0123abcdef".to_owned(), "Cookie: session=***"),
            ("pwd: ação".to_owned(), "pwd: ***"),
            (
                "| Port | DB Password |\n|---|:-:|\n| 1 | `S3cr3t` |\n| 2 | in the vault |\n"
                    .to_owned(),
                "| Port | DB Password |\n|---|:-:|\n| 1 | `***` |\n| 2 | in the vault |\n",
            ),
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
            (format!("malote_agt_{long}"), "malote_agt_***"),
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
            "Add Bearer Token support, with Bearer JWT auth",
            "Reset password: send the email",
            "token: refresh fails on Safari",
            "error: unexpected token: RightParen2",
            "const token = await getAccessToken2();",
            "let api_key = std::env::var(\"API_KEY\")?;",
            "jsonwebtoken = \"9.3.0-rc1\"",
            "http://localhost:8080?email=a@example.com",
            "token: Option<Vec<u8>>, password: z.string().min(8), secret: String,",
            "PWD=/srv/app private_key: ~/.ssh/id_ed25519 api_key: process.env.S3_KEY TOKEN=${TOKEN}",
            "mysql -u root -p shop && mkdir -pv x; docker run -p 80:80 app",
            "Reset the password flow",
            "| Token | Meaning |\n|-|-|\n| Comma | separator |",
            "match on Token::Comma, and if token == other, token => skip",
            "see https://example.com:8080/a@b and git@example.com:team/app.git",
            "max_tokens=100 in task-list-for-the-very-long-branch-name",
            "Fix the token:\nit expires early",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
