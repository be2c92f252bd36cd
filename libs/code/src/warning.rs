use std::fmt;

use serde::{Deserialize, Serialize};

/// Something that the graph lacks, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Warning {
    pub file: String,
    pub code: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    SyntaxError,
    TooDeep,
    ParseTimeout,
    Minified,
    TooLarge,
    NotText,
    Unreadable,
    SymlinkLoop,
    NodeLimit,
    EdgeLimit,
}

impl Problem {
    /// The name it is serialised under.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::SyntaxError => "syntax_error",
            Self::TooDeep => "too_deep",
            Self::ParseTimeout => "parse_timeout",
            Self::Minified => "minified",
            Self::TooLarge => "too_large",
            Self::NotText => "not_text",
            Self::Unreadable => "unreadable",
            Self::SymlinkLoop => "symlink_loop",
            Self::NodeLimit => "node_limit",
            Self::EdgeLimit => "edge_limit",
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.code.as_str(), self.file)
    }
}
