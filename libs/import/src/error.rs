use std::{fmt, path::Path};

/// Why nothing could be read from a file or a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub file: String,
    pub line: Option<usize>,
    pub cause: String,
}

impl Error {
    pub(crate) fn new(path: &Path, cause: impl ToString) -> Self {
        Self { file: path.display().to_string(), line: None, cause: cause.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "{}, line {line}: {}", self.file, self.cause),
            None => write!(out, "{}: {}", self.file, self.cause),
        }
    }
}

impl std::error::Error for Error {}
