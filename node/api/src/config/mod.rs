//! Lasting settings, in `config.toml`. Edits keep the file's comments and unknown keys.

pub mod backups;
pub mod http;

use std::{env, fs, io::ErrorKind, path::PathBuf, str::FromStr, time::Duration};

use backups::BackupSettings;
use http::HttpSettings;
use malote_base::Language;
use malote_sync::{Network, NetworkMode};
use serde_json::{Map, Value};
use toml_edit::DocumentMut;

use crate::{Code, Home, OpError, Result};

const FILE: &str = "config.toml";

pub struct Config {
    path: PathBuf,
    document: DocumentMut,
}

fn bad(source: &str, problem: impl std::fmt::Display) -> OpError {
    OpError::new(
        Code::InvalidConfig,
        format!("{source} {problem}"),
        "`malote config set --help` lists the settings and their values.",
    )
}

fn mode(source: &str, text: &str) -> Result<NetworkMode> {
    serde_json::from_value(text.trim().to_lowercase().into())
        .map_err(|_| bad(source, format!("is {text:?}, and must be public, direct or loopback")))
}

impl Config {
    /// Each key, with what it means.
    pub const KEYS: [(&str, &str); 16] = [
        ("network", "public (the default), direct or loopback; MALOTE_NETWORK overrides it"),
        ("relay", "the address of your own iroh relay, used instead of the public ones"),
        ("port", "the UDP port for sync; by default a free one, kept across restarts"),
        ("lang", "en (the default) or pt-BR, for briefs and pages; MALOTE_LANG overrides it"),
        ("http", "where the HTTP door listens; `malote serve` sets this and the next six"),
        ("http_cert", "its certificate chain, in PEM"),
        ("http_key", "that certificate's private key"),
        ("http_names", "the host names that it answers to, between commas"),
        ("http_proxy", "true if a proxy gives it TLS, and adds X-Forwarded-For"),
        ("http_plain", "true to allow plain HTTP beyond loopback"),
        ("http_rate", "requests a second for each token; 250 by default"),
        ("backup_every", "how often a backup is made, such as 24h; by default never"),
        ("backup_keep", "how many backups are kept; 10 by default"),
        ("backup_folder", "where; by default backups/ in the data folder"),
        ("backup_passphrase_file", "a file with the passphrase that encrypts them"),
        ("drill_every", "how often the newest backup is proved; 7d by default, with backup_every"),
    ];

    pub fn read(home: &Home) -> Result<Self> {
        let path = home.path().join(FILE);
        let source = path.display().to_string();
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| bad(&source, format!("cannot be read: {error}")))?,
        };
        Ok(Self {
            document: text.parse().map_err(|error| OpError {
                hint: "Correct the file, or delete it.".into(),
                ..bad(&source, format!("is not valid TOML: {error}"))
            })?,
            path,
        })
    }

    fn text(&self, key: &str) -> Option<String> {
        let item = self.document.get(key)?;
        Some(
            item.as_str()
                .map(str::to_owned)
                .or_else(|| item.as_integer().map(|number| number.to_string()))
                .unwrap_or_else(|| item.to_string()),
        )
    }

    /// Every key, with null for those that are unset.
    pub fn values(&self) -> Map<String, Value> {
        let value = |key: &str| {
            self.document
                .get(key)
                .and_then(|item| item.as_integer())
                .map_or_else(|| self.text(key).into(), Value::from)
        };
        Self::KEYS.iter().map(|&(key, _)| (key.to_owned(), value(key))).collect()
    }

    pub fn check_key(key: &str) -> Result<()> {
        let keys = Self::KEYS.map(|(key, _)| key);
        if keys.contains(&key) {
            Ok(())
        } else {
            Err(bad(&format!("{key:?}"), format!("is not a setting; they are {}", keys.join(", "))))
        }
    }

    /// Sets keys, or with an empty value unsets them. A bad value leaves the file as it was.
    pub fn set(mut self, home: &Home, changes: &[(&str, &str)]) -> Result<Self> {
        for &(key, value) in changes {
            Self::check_key(key)?;
            match (key, value.trim()) {
                (_, "") | ("backup_every", "never") => drop(self.document.remove(key)),
                ("port", text) => self.replace(key, i64::from(port(key, text)?).into()),
                ("lang", text) => {
                    Language::parse(key, text).map(|_| self.replace(key, text.into()))?
                }
                ("network", text) => {
                    mode(key, text).map(|_| self.replace(key, text.to_lowercase().into()))?
                }
                ("relay", text) => Network::new(NetworkMode::Direct, Some(text), None)
                    .map(|_| self.replace(key, text.into()))
                    .map_err(|cause| bad(key, cause))?,
                (_, text) => self.replace(key, text.into()),
            }
        }
        BackupSettings::of(&self, home.path())?;
        if changes.iter().any(|(key, _)| key.starts_with("http")) {
            HttpSettings::of(&self)?;
        }
        let folder = home.open()?;
        home.replace(FILE, self.document.to_string().as_bytes())
            .map_err(|error| folder.fault(&self.path, error))?;
        Ok(self)
    }

    pub fn fault(&self, key: &str, problem: impl std::fmt::Display) -> OpError {
        bad(&format!("{key} in {}", self.path.display()), problem)
    }

    fn read_as<T>(
        &self,
        key: &str,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = |text: &str| self.fault(key, format!("is {text:?}, and must be {wanted}"));
        self.text(key).map(|text| read(text.trim()).ok_or_else(|| wrong(&text))).transpose()
    }

    pub(crate) fn parsed<T: FromStr>(&self, key: &str, wanted: &str) -> Result<Option<T>> {
        self.read_as(key, wanted, |text| text.to_lowercase().parse().ok())
    }

    pub fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        self.read_as(key, "an absolute path", |text| {
            Some(PathBuf::from(text)).filter(|path| path.is_absolute())
        })
    }

    pub fn span(&self, key: &str) -> Result<Option<Duration>> {
        self.read_as(key, "a length of time, such as 12h or 7d", span)
    }

    fn replace(&mut self, key: &str, mut value: toml_edit::Value) {
        if let Some(old) = self.document.get(key).and_then(|item| item.as_value()) {
            *value.decor_mut() = old.decor().clone();
        }
        self.document[key] = value.into();
    }

    pub fn chosen_language(&self) -> Result<Option<Language>> {
        let source = format!("lang in {}", self.path.display());
        Ok(self.text("lang").map(|text| Language::parse(&source, &text)).transpose()?)
    }

    pub fn network(&self) -> Result<Network> {
        let source = |key: &str| format!("{key} in {}", self.path.display());
        let mode = match (
            env::var("MALOTE_NETWORK").ok().filter(|text| !text.is_empty()),
            self.text("network"),
        ) {
            (Some(text), _) => mode("MALOTE_NETWORK", &text)?,
            (None, Some(text)) => mode(&source("network"), &text)?,
            (None, None) => NetworkMode::default(),
        };
        let port = self.text("port").map(|text| port(&source("port"), &text)).transpose()?;
        Network::new(mode, self.text("relay").as_deref(), port)
            .map_err(|cause| bad(&source("relay"), cause))
    }
}

fn port(source: &str, text: &str) -> Result<u16> {
    text.parse()
        .ok()
        .filter(|&port| port > 0)
        .ok_or_else(|| bad(source, format!("is {text:?}, and must be a number from 1 to 65535")))
}

/// Such as `90m`, `12h` or `7 days`; a second or more.
pub fn span(text: &str) -> Option<Duration> {
    let span = text
        .to_lowercase()
        .parse::<jiff::Span>()
        .ok()?
        .to_duration(jiff::SpanRelativeTo::days_are_24_hours());
    span.ok()?.try_into().ok().filter(|span| *span >= Duration::from_secs(1))
}
