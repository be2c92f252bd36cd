//! Lasting settings, in `config.toml`. Edits keep the file's comments and unknown keys.

use std::{env, fs, io::ErrorKind, path::PathBuf};

use malote_sync::{Network, NetworkMode};
use serde_json::{Map, Value};
use toml_edit::DocumentMut;

use crate::{Home, Language, OpError, error::Result};

const FILE: &str = "config.toml";

pub struct Config {
    path: PathBuf,
    document: DocumentMut,
}

fn bad(source: &str, problem: impl std::fmt::Display) -> OpError {
    OpError::new(
        "invalid_config",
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
    pub const KEYS: [(&str, &str); 4] = [
        ("network", "public (the default), direct or loopback; MALOTE_NETWORK overrides it"),
        ("relay", "the address of your own iroh relay, used instead of the public ones"),
        ("port", "the UDP port for sync; by default a free one, kept across restarts"),
        ("lang", "en (the default) or pt-BR, for briefs; MALOTE_LANG overrides it"),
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

    /// Sets a key, or with an empty value unsets it. A bad value leaves the file as it was.
    pub fn set(mut self, home: &Home, key: &str, value: &str) -> Result<Self> {
        Self::check_key(key)?;
        match (key, value.trim()) {
            (_, "") => drop(self.document.remove(key)),
            ("port", text) => self.replace(key, i64::from(port(key, text)?).into()),
            ("lang", text) => Language::parse(key, text).map(|_| self.replace(key, text.into()))?,
            ("network", text) => {
                mode(key, text).map(|_| self.replace(key, text.to_lowercase().into()))?
            }
            (_, text) => Network::new(NetworkMode::Direct, Some(text), None)
                .map(|_| self.replace(key, text.into()))
                .map_err(|cause| bad(key, cause))?,
        }
        let folder = home.open()?;
        home.replace(FILE, self.document.to_string().as_bytes())
            .map_err(|error| folder.fault(&self.path, error))?;
        Ok(self)
    }

    fn replace(&mut self, key: &str, mut value: toml_edit::Value) {
        if let Some(old) = self.document.get(key).and_then(|item| item.as_value()) {
            *value.decor_mut() = old.decor().clone();
        }
        self.document[key] = value.into();
    }

    pub(crate) fn language(&self) -> Result<Language> {
        let source = format!("lang in {}", self.path.display());
        self.text("lang").map_or(Ok(Language::default()), |text| Language::parse(&source, &text))
    }

    pub(crate) fn network(&self) -> Result<Network> {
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
