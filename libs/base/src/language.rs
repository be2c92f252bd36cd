//! The language of briefs. Each sentence stands in both, side by side, where it is used.

use std::env;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Portuguese,
    /// Also stands for any language of a later version.
    #[default]
    #[serde(other)]
    English,
}

#[derive(Debug, thiserror::Error)]
#[error("{setting} is {text:?}, and must be en or pt-BR")]
pub struct UnknownLanguage {
    setting: String,
    text: String,
}

impl Language {
    /// Takes a locale's spelling too, such as `pt_BR.UTF-8`.
    pub fn parse(source: &str, text: &str) -> Result<Self, UnknownLanguage> {
        match text.trim().to_lowercase().split(['-', '_', '.']).next() {
            Some("en") => Ok(Self::English),
            Some("pt") => Ok(Self::Portuguese),
            _ => Err(UnknownLanguage { setting: source.into(), text: text.into() }),
        }
    }

    /// What `MALOTE_LANG` says, if anything.
    pub fn from_environment() -> Result<Option<Self>, UnknownLanguage> {
        let given = env::var("MALOTE_LANG").ok().filter(|text| !text.trim().is_empty());
        given.map(|text| Self::parse("MALOTE_LANG", &text)).transpose()
    }

    pub fn pick(self, english: &'static str, portuguese: &'static str) -> &'static str {
        match self {
            Self::English => english,
            Self::Portuguese => portuguese,
        }
    }
}

/// `format!` with an English and a Portuguese template.
#[macro_export]
macro_rules! say {
    ($language:expr, $english:literal, $portuguese:literal $(, $argument:expr)* $(,)?) => {
        match $language {
            $crate::Language::English => format!($english $(, $argument)*),
            $crate::Language::Portuguese => format!($portuguese $(, $argument)*),
        }
    };
}
