//! The detector, on texts and files that are made up here.

mod invented;

use std::{collections::BTreeSet, fs, path::Path};

use data_encoding::BASE64;
use invented::{Inventor, PASSWORDS, cases, holds_part};
use malote_secrets::{
    Detector, EnvFiles, Environment, has_secret_name, head, key_shapes, mask, secrets_in_env_file,
    tail,
};
use serde_json::json;

fn is_held(path: &str, content: impl AsRef<[u8]>) -> bool {
    !Detector::default().credentials(path, content.as_ref()).is_empty()
}

fn utf_16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn base62(seed: u64, length: usize) -> String {
    let letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    Inventor::new(seed).draw(letters, length, length)
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[track_caller]
fn assert_found(places: &str, passwords: &[&str]) {
    let mut faults = Vec::new();
    for (path, place) in cases(places) {
        for password in passwords {
            let text = place.replacen("@@", password, 1);
            let masked = mask(&text);
            if holds_part(&masked, password, &place)
                || mask(&masked) != masked
                || !is_held(path, &text)
            {
                faults.push(format!("{path}: {text:?} gives {masked:?}"));
            }
        }
    }
    assert_none(faults);
}

#[test]
fn a_key_of_every_shape_is_masked_and_holds_its_file_back() {
    let mut inventor = Inventor::new(1);
    let keys = key_shapes().map(|shape| inventor.key(&shape));
    let is_missed = |key: &String| {
        let text = format!("connect(\"{key}\")");
        holds_part(&mask(&text), key, "") || !is_held("a.py", &text)
    };
    assert_none(keys.filter(is_missed).collect());
}

#[test]
fn keys_with_no_prefix_are_known_by_their_parts_or_by_their_service() {
    let hex = |length| Inventor::new(2).draw("0123456789abcdef", length, length);
    for (place, key) in [
        ("https://api.telegram.org/bot@@/getMe", format!("7318265094:AA{}", base62(1, 33))),
        ("run(@@)", format!("M{}.{}.{}", base62(2, 25), base62(3, 6), base62(4, 38))),
        ("use @@", format!("{}-us14", hex(32))),
        ("use @@", format!("{}.atlasv1.{}", base62(5, 14), base62(6, 67))),
        ("use @@", format!("abc8Q~{}", base62(7, 34))),
        ("use @@.", format!("eyJ{}.eyJ{}.{}", base62(8, 33), base62(9, 400), base62(10, 43))),
        ("datadog = '@@'", hex(32)),
        ("co = cohere.Client('@@')", base62(11, 40)),
        ("The Mistral key for staging is @@, I think", base62(12, 32)),
        ("my API key is @@", base62(13, 24)),
        ("MAPS_KEY=@@", hex(32)),
        ("dsn: https://@@@o1.ingest.example.com/2", hex(32)),
        ("AccountName=shop;AccountKey=@@==;Suffix=net", base62(14, 86)),
        ("aws_secret_access_key = @@", format!("{}/{}+", base62(15, 19), base62(16, 19))),
        ("curl -H 'Authorization: Basic @@'", base62(17, 24)),
        (&format!("AKIA{},@@", "Q7".repeat(8)), base62(18, 40)),
        (r#"{"kty":"EC","d":"@@"}"#, base62(19, 43)),
        ("DATABASE_URL: @@", BASE64.encode(b"postgres://app:h7Kq92mZ@db/shop")),
        ("Cookie: theme=dark; session=@@", hex(32)),
    ] {
        let text = place.replacen("@@", &key, 1);
        assert!(!holds_part(&mask(&text), &key, place) && is_held("a.txt", &text), "{text}");
    }
}

#[test]
fn a_password_is_found_wherever_people_put_one() {
    let passwords = [
        "h7Kq92mZ",
        "QzvXkrTwPb",
        "x9!Rk#2v^Lq&",
        "Walrus4817!",
        "maple-otter-violet",
        "plumwalrusharbor",
    ];
    assert_found(include_str!("places.txt"), &passwords);
}

#[test]
fn an_unmistakable_password_is_found_near_its_name_and_among_arguments() {
    assert_found(include_str!("nearby.txt"), &["h7Kq92mZx4Tb", "Walrus4817!x", "Maple_Otter71"]);
}

#[test]
fn a_test_with_a_made_up_password_and_a_lock_file_travel() {
    for password in ["StrongP@ssw0rd!", "Sup3rS3cret!", "s3cr3t-p4ss", "Tr0ub4dor&3"] {
        let text = format!("password = \"{password}\"");
        assert!(!is_held("test_a.py", &text) && is_held("settings.py", &text), "{password}");
    }
    assert!(is_held("test_a.py", "password = \"h7Kq92mZx4Tb\""));
    let text = format!("auth/password: {}", Inventor::new(5).draw("0123456789abcdef", 32, 32));
    assert!(!is_held("i18n.lock", &text) && is_held("a.yml", &text));
}

#[test]
fn an_env_file_gives_the_parts_of_a_value_and_no_plain_word_or_id() {
    let words = "ripple lunar oak tiger vessel crane mimic orbit salad tunnel wheat zebra";
    let keys = [base62(1, 14), base62(2, 14)];
    let text = format!(
        "MNEMONIC=\"{words}\"\nHASH_SALT=mossy-ember-quill\nBASIC_AUTH=admin:pebbleCrow62
NEO4J_AUTH=neo4j/graphOtter51\nAPI_KEYS={}\nA_PASSWORD=qzvxkrtw",
        keys.join(",")
    );
    let found = secrets_in_env_file(text.as_bytes());
    for secret in
        [words, "mossy-ember-quill", "pebbleCrow62", "graphOtter51", &keys[0], &keys[1], "qzvxkrtw"]
    {
        assert!(found.contains(secret), "{secret}");
    }
    let plain = "inventory developer Dashboard localstack not-needed notifications";
    let text = plain
        .split(' ')
        .fold(String::new(), |text, it| text + "A_PASSWORD=" + it + "\nA_API_KEY=" + it + "\n");
    let ids = format!(
        "STRIPE_PRICE_PRO=price_{}\nAZURE_TENANT=72f988bf-86f1-41af-91ab-2d7cd011db47",
        base62(3, 24)
    );
    assert_eq!(secrets_in_env_file((text + &ids).as_bytes()), BTreeSet::new());
}

#[test]
fn a_session_key_in_the_environment_is_a_secret() {
    let key = base62(1, 40) + "==";
    let variables = json!([
        { "name": "BW_SESSION", "value": key },
        { "name": "DESKTOP_SESSION", "value": "plasmawayland" },
    ]);
    let environment: Environment = serde_json::from_value(variables).unwrap();
    assert_eq!(environment.secrets(), BTreeSet::from([key]));
}

#[test]
fn nearly_every_drawn_password_is_found() {
    let mut inventor = Inventor::new(3);
    for (name, draw) in PASSWORDS {
        let texts = (0..500).map(|_| format!("password = {}\n", draw(&mut inventor)));
        let missed =
            texts.filter(|text| mask(text) != "password = ***\n" || !is_held("a.ini", text));
        assert!(missed.count() <= 10, "{name}");
    }
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let text = "[db]\r\n; ação\r\npassword = h7Kq92mZ\r\n";
    let marked = format!("\u{feff}{text}");
    for content in [
        marked.clone().into_bytes(),
        utf_16(&marked, u16::to_le_bytes),
        utf_16(&marked, u16::to_be_bytes),
        utf_16(text, u16::to_le_bytes),
        text.chars().map(|letter| letter as u8).collect(),
    ] {
        let suspects = Detector::default().suspects("DB.INI", &content);
        assert_eq!(Vec::from_iter(suspects.iter().map(|it| it.line)), [3]);
    }
    assert!(is_held("a.bin", format!("\0\0\0\x01ghp_{}\0", base62(1, 36))));
}

#[test]
fn masking_takes_the_secret_and_leaves_what_is_around_it() {
    let long = base62(1, 64);
    let pem = |label: &str| format!("-----BEGIN {label}-----\n{long}\nAb==\n-----END {label}-----");
    let own = |(text, masked): (&str, &'static str)| (text.to_owned(), masked);
    let plain = [
        ("postgres://app:p@ss9x@db:5432/x", "postgres://***:***@db:5432/x"),
        ("redis://:hunter2@cache", "redis://***:***@cache"),
        ("DB_PASSWORD=hunter2 make", "DB_PASSWORD=*** make"),
        ("**Password:** S3cr3t", "**Password:** ***"),
        ("the password: swordfish is old", "the password: *** is old"),
        ("The password is Walrus4817.", "The password is ***."),
        ("echo TOKEN=s3cr3t; sleep 1", "echo TOKEN=***; sleep 1"),
        ("Server=db;Password=h7Kq92mZ;User Id=sa", "Server=db;Password=***;User Id=sa"),
        ("/x?token=h7Kq92mZ&page=2", "/x?token=***&page=2"),
        ("f(password=\"h7Kq92mZ\", timeout=5)", "f(password=\"***\", timeout=5)"),
        ("senha: ação2931 # nova", "senha: *** # nova"),
        ("passphrase = \"plum walrus harbor lamp\"", "passphrase = \"***\""),
        ("password = plum walrus harbor lamp\n", "password = ***\n"),
        ("JWT_SECRET=purple-monkey-dishwasher", "JWT_SECRET=***"),
        ("PGPASSWORD=supersecret psql", "PGPASSWORD=*** psql"),
        ("PGPASSWORD=hidden-secret-walrus-otter-plum psql", "PGPASSWORD=*** psql"),
        ("let API_KEY=abcdef123456;", "let API_KEY=***;"),
        ("psql --password S3cr3tPw", "psql --password ***"),
    ];
    let drawn = [
        (format!("a {} b", pem("RSA PRIVATE KEY")), "a [private key masked] b"),
        (pem("PGP PRIVATE KEY BLOCK").replace('\n', "\\n"), "[private key masked]"),
        (
            format!("-----BEGIN EC PRIVATE KEY-----\n{long}\nand more"),
            "[private key masked]\nand more",
        ),
        (format!("cut:\n{long}\nAb==\n-----END PRIVATE KEY-----"), "cut:\n[private key masked]"),
        (format!("use ghp_{long}."), "use ghp_***."),
        (format!("send Bearer {long}."), "send Bearer ***."),
        (format!("SECRET_KEY_BASE={} rails", long.repeat(9)), "SECRET_KEY_BASE=*** rails"),
    ];
    for (text, masked) in plain.map(own).into_iter().chain(drawn) {
        assert_eq!(mask(&text), masked);
        assert_eq!(mask(masked), masked);
    }
    let fields = json!({ "password": ["hunter2"], "token": "blue-gray-500" });
    let masked = json!({ "password": ["***"], "token": "blue-gray-500" });
    assert_eq!(Detector::default().mask_json("", &fields), masked);
}

#[test]
fn text_with_no_secret_is_left_alone_and_its_file_travels() {
    let damaged = cases(include_str!("harmless.txt"))
        .filter(|(path, text)| mask(text) != *text || is_held(path, text));
    assert_none(damaged.map(|(path, text)| format!("{path}: {:?}", mask(&text))).collect());
}

/// A rule that read to the end of the line from each keyword would take hours over these.
#[test]
fn megabytes_of_keywords_on_one_line_are_got_through() {
    let detector = Detector::knowing(["a1a1a1a1".to_owned()]);
    for unit in [
        "token=",
        "token=\"",
        "password: a ",
        "password=)",
        "sk-",
        "sk-the-",
        "eyJa-",
        "a://",
        "a://b:c@",
        "mysql ",
        "@tcp(",
        "key",
        "|key|\n|-|\n",
        "Cookie: a=",
        "bearer ",
        "login:",
        "|chpasswd",
        "5432:",
        "\"d\":",
        "stripe=a1",
        "a1",
        "pwd='x9!Rk#2v",
        "-----BEGIN PRIVATE KEY-----",
        "-----END PRIVATE KEY-----",
        "é",
    ] {
        let text = unit.repeat((1 << 20) / unit.len()) + "\nDB_PASSWORD=h7Kq92mZ";
        assert!(detector.mask(&text).ends_with("\nDB_PASSWORD=***"), "{unit}");
    }
}

#[test]
fn no_jumble_of_syntax_stops_the_detector() {
    let parts: Vec<_> = concat!(include_str!("places.txt"), include_str!("nearby.txt"))
        .split_inclusive(|letter: char| !letter.is_alphanumeric())
        .chain(
            [
                "é",
                "ñ",
                "±",
                "h7Kq92mZ",
                "-----BEGIN PRIVATE KEY-----",
                "-----END PRIVATE KEY-----",
                "<![CDATA[",
                "]]>",
            ]
            .repeat(10),
        )
        .collect();
    let mut inventor = Inventor::new(4);
    let mut number =
        |below: usize| inventor.draw("0123456789", 6, 6).parse::<usize>().unwrap() % below;
    for _ in 0..100_000 {
        let mut text = String::new();
        for _ in 0..=number(4) {
            text.extend(parts[number(parts.len())..].iter().take(1 + number(6)).copied());
        }
        text.truncate(text.floor_char_boundary(1 + number(text.len() * 2)));
        let is_masked = mask(&text) != text;
        assert!(is_masked || !is_held("a.txt", &text), "{text}");
        secrets_in_env_file(text.as_bytes());
    }
}

#[test]
fn a_cut_falls_between_words() {
    assert_eq!(head("one two h7Kq92mZ", 12), "one two");
    assert_eq!(tail("h7Kq92mZ one\ntwo three", 16), "two three");
    assert_eq!((head("ééé", 3), tail("ééé", 3)), ("é", "é"));
}

#[test]
fn names_tell_a_credential_from_its_template() {
    let is_secret = |path: &&str| has_secret_name(Path::new(path));
    let secret = "\
        .env app/.ENV.local prod.env deploy/Staging.ENV .env-prod .env_local env.production \
        app.env.bak .dev.vars .envs/.production/.django .pgpass .git-credentials .ssh/config \
        tls/site.key service-account-1.json terraform.tfstate";
    assert_none(secret.split(' ').filter(|it| !is_secret(it)).map(str::to_owned).collect());
    let harmless = "\
        .env.example example.env prod.env.sample .envrc src/env.rs env.d.ts vite.env.js \
        .environment id_rsa.pub k8s/service-account.yaml";
    assert_none(harmless.split(' ').filter(is_secret).map(str::to_owned).collect());
}

#[test]
fn an_env_file_gives_its_secrets_and_nothing_else() {
    let key = base62(1, 64);
    let text = format!(
        "\
NODE_ENV=development
DEBUG=true
PORT=3000
HOST=db.internal.example.com
LOG=/var/log/shop2.log
API_URL=https://api.example.com/v2
POSTGRES_PASSWORD=postgres
TOKEN_TTL=86400000
API_KEY=your-key-here
DB_NAME=bookshop
MYSQL_PASSWORD=bookshop
GIT_SHA={sha}
NEXT_PUBLIC_MAPS_KEY={public}
KEY_FILE=certs/site2.pem
SESSION_SECRET=${{OTHER}}
GOOGLE_APPLICATION_CREDENTIALS=./keys/shop-4f2a9c.json
AUTH_PROVIDER=keycloak
export DB_PASSWORD = 'plum walrus 71' # rotated
SMTP_PASS=swordfishlamp  # comment
# OLD_TOKEN=h7Kq92mZ
DB_DSN=\"postgres://shop:x9%21Rk2v@db:5432/shop\"
LEGACY_DSN=shop:Walrus4817@tcp(db)/shop
TLS_SECRET=shop-tls-v2
JWT_PRIVATE_KEY=storage/shop-private.key
QUEUE_URL=amqp://shop:plum@mq
CACHE_URL=redis://guest:guest@cache
ROOT_PASSWORD=supersecret
not a setting
PIN_PASSWORD=482917
MAILER={mailer}
SIGNING=\"-----BEGIN PRIVATE KEY-----
{key}
-----END PRIVATE KEY-----\"
",
        sha = "3f786850e3".repeat(4),
        public = base62(2, 30),
        mailer = base62(3, 30),
    );
    let secrets = [
        "plum walrus 71",
        "swordfishlamp",
        "h7Kq92mZ",
        "x9%21Rk2v",
        "Walrus4817",
        "482917",
        "shop:plum",
        "supersecret",
        &base62(3, 30),
        &key,
    ];
    let secrets = BTreeSet::from(secrets.map(str::to_owned));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for content in [text.into_bytes(), utf_16(&windows, u16::to_le_bytes), windows.into_bytes()] {
        assert_eq!(secrets_in_env_file(&content), secrets);
    }
    let masked = Detector::knowing(secrets)
        .mask("x9!Rk2v, plum%20walrus%2071, swordfishlamp, 482917, 4829170");
    assert_eq!(masked, "***, ***, ***, ***, 4829170");
}

#[test]
fn each_change_to_a_trees_env_files_is_seen_at_the_next_look() {
    for open in [EnvFiles::watching, EnvFiles::new] {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, secret: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("DB_PASSWORD={secret}\n")).unwrap();
        };
        let mut files = open(root.path());
        for path in ["web/node_modules/x/.env", ".env.example", "build/.env", "build/CACHEDIR.TAG"]
        {
            write(path, "Ignored4817");
        }
        assert_eq!(files.refresh(None).unwrap().len(), 0);
        let mut assert_seen = |secret: &str| {
            assert!(!files.is_surely_current());
            assert!(files.refresh(None).unwrap().contains(secret), "{secret}");
        };
        let paths = [
            "web/.env",
            "web/.env",
            "a/b/c/prod.env",
            "a/b/.envrc",
            ".envs/live/db",
            ".envs/live/web",
        ];
        for (index, path) in paths.into_iter().enumerate() {
            let secret = format!("Walrus481{index}");
            write(path, &secret);
            assert_seen(&secret);
        }
        fs::rename(root.path().join("a"), root.path().join("z")).unwrap();
        write("a/b/c/.env", "Maple4817");
        assert_seen("Maple4817");
        write("z/b/c/.env", "Otter4817");
        assert_seen("Otter4817");
    }
}
