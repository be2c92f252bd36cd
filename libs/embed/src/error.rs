pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no vector. Callers match on `code`; the wording may change.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: &'static str,
    /// Never holds the API key, nor anything an endpoint said, which might repeat it.
    pub message: String,
}

impl Error {
    /// The model's folder lacks a file.
    pub const MODEL_INCOMPLETE: &str = "EMBEDDING_MODEL_INCOMPLETE";
    /// A file of the model is damaged, or describes a kind of model that is not supported.
    pub const MODEL_INVALID: &str = "EMBEDDING_MODEL_INVALID";
    /// A model's name, a URL or a key is malformed, so nothing was sent.
    pub const BAD_SETTING: &str = "EMBEDDING_BAD_SETTING";
    pub const TIMEOUT: &str = "EMBEDDING_TIMEOUT";
    pub const RATE_LIMITED: &str = "EMBEDDING_RATE_LIMITED";
    pub const UNREACHABLE: &str = "EMBEDDING_UNREACHABLE";
    /// The endpoint answered with an error or a redirect.
    pub const REFUSED: &str = "EMBEDDING_REFUSED";
    pub const WRONG_DIMENSION: &str = "EMBEDDING_WRONG_DIMENSION";
    /// The answer is not JSON, is too long, or does not hold one vector for each text.
    pub const BAD_ANSWER: &str = "EMBEDDING_BAD_ANSWER";
    /// A vector is empty or all zero, or holds something that is not a finite number.
    pub const INVALID_VECTOR: &str = "EMBEDDING_INVALID_VECTOR";
    pub const DOWNLOAD_FAILED: &str = "EMBEDDING_DOWNLOAD_FAILED";
    /// The file of vectors cannot be read or written.
    pub const STORAGE_FAILED: &str = "EMBEDDING_STORAGE_FAILED";

    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn wrong_dimension(found: usize, expected: usize) -> Self {
        Self::new(Self::WRONG_DIMENSION, format!("a vector has {found} numbers, not {expected}"))
    }
}
