//! Which files are read, and as what.

use serde::{Deserialize, Serialize};

/// Names never resolve from one language into another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    Rust,
    /// JavaScript and TypeScript, which import each other.
    Script,
    Python,
    Go,
    Java,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Source(Language),
    /// Gives a folder the name that imports know it by. It is no node.
    Manifest(Language),
}

impl Format {
    pub fn of(file_name: &str) -> Option<Self> {
        Some(match file_name {
            "Cargo.toml" => Self::Manifest(Language::Rust),
            "package.json" => Self::Manifest(Language::Script),
            "go.mod" => Self::Manifest(Language::Go),
            _ => Self::Source(match file_name.rsplit_once('.')?.1 {
                "rs" => Language::Rust,
                "ts" | "mts" | "cts" | "tsx" | "js" | "mjs" | "cjs" | "jsx" => Language::Script,
                "py" | "pyi" => Language::Python,
                "go" => Language::Go,
                "java" => Language::Java,
                _ => return None,
            }),
        })
    }

    pub fn language(self) -> Language {
        let (Self::Source(language) | Self::Manifest(language)) = self;
        language
    }
}

impl Language {
    pub fn grammar(self, path: &str) -> tree_sitter::Language {
        match self {
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Script if path.ends_with("tsx") => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Script if path.ends_with("ts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Script => tree_sitter_javascript::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
        }
        .into()
    }

    pub fn separator(self) -> &'static str {
        if self == Self::Rust { "::" } else { "." }
    }

    /// The method that runs when a class is called.
    pub fn constructor(self) -> &'static str {
        if self == Self::Python { "__init__" } else { "constructor" }
    }
}
