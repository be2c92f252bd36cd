//! The language of briefs. Each sentence stands in both, side by side, where it is used.

use std::env;

use serde::{Deserialize, Serialize};

use crate::{OpError, error::Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Portuguese,
    /// Also stands for any language of a later version.
    #[default]
    #[serde(other)]
    English,
}

impl Language {
    /// Takes a locale's spelling too, such as `pt_BR.UTF-8`.
    pub(crate) fn parse(source: &str, text: &str) -> Result<Self> {
        match text.trim().to_lowercase().split(['-', '_', '.']).next() {
            Some("en") => Ok(Self::English),
            Some("pt") => Ok(Self::Portuguese),
            _ => Err(OpError::new(
                "invalid_config",
                format!("{source} is {text:?}, and must be en or pt-BR"),
                "Correct it, or leave it out.",
            )),
        }
    }

    /// What `MALOTE_LANG` says, if anything.
    pub fn from_environment() -> Result<Option<Self>> {
        let given = env::var("MALOTE_LANG").ok().filter(|text| !text.trim().is_empty());
        given.map(|text| Self::parse("MALOTE_LANG", &text)).transpose()
    }

    pub(crate) fn pick(self, english: &'static str, portuguese: &'static str) -> &'static str {
        match self {
            Self::English => english,
            Self::Portuguese => portuguese,
        }
    }
}

/// `format!` with an English and a Portuguese template.
macro_rules! say {
    ($language:expr, $english:literal, $portuguese:literal $(, $argument:expr)* $(,)?) => {
        match $language {
            $crate::Language::English => format!($english $(, $argument)*),
            $crate::Language::Portuguese => format!($portuguese $(, $argument)*),
        }
    };
}
pub(crate) use say;
