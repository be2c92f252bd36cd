//! Turning search by meaning on and off.

use std::{path::PathBuf, time::Duration};

use malote_embed::{DEFAULT_TIMEOUT, Source};
use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, OpError, Result};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct EmbeddingFault {
    pub code: String,
    pub message: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Embeddings {
    pub enabled: bool,
    /// A folder, or an endpoint's name for it.
    pub model: Option<String>,
    /// Its host.
    pub endpoint: Option<String>,
    /// How many records may still need a vector.
    pub pending: usize,
    /// Up to 20 records whose texts the model refuses, and which are found by their words alone.
    pub refused: Vec<RecordId>,
    /// How many there are in all.
    #[serde(rename = "refusedCount")]
    pub refused_count: usize,
    /// Why the last attempt failed.
    pub error: Option<EmbeddingFault>,
}

/// Show whether search by meaning is on, with which model, and how many records still need a
/// vector.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetEmbeddings {}

impl Op for GetEmbeddings {
    const NAME: &str = "get_embeddings";
    type Output = Embeddings;
}

/// Turn search by meaning on, with a model's folder or an endpoint. `malote embeddings enable`
/// calls this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnableEmbeddings {
    pub folder: Option<PathBuf>,
    /// The whole URL of an OpenAI-compatible endpoint, which also needs a model.
    pub url: Option<String>,
    pub model: Option<String>,
    pub api_key: Option<String>,
    /// By default, that of the endpoint's first answer.
    #[schemars(range(min = 1, max = 16000))]
    pub dimension: Option<usize>,
    #[schemars(range(min = 1, max = 600000))]
    pub timeout_ms: Option<u64>,
}

impl Op for EnableEmbeddings {
    const NAME: &str = "enable_embeddings";
    type Output = Embeddings;
}

impl EnableEmbeddings {
    pub fn source(self) -> Result<Source> {
        match (self.folder, self.url, self.model) {
            (Some(folder), None, _) if folder.is_absolute() => Ok(Source::Folder(folder)),
            (None, Some(url), Some(model)) => {
                let timeout = self.timeout_ms.map_or(DEFAULT_TIMEOUT, Duration::from_millis);
                Ok(Source::Endpoint {
                    url,
                    model,
                    api_key: self.api_key,
                    dimension: self.dimension,
                    timeout,
                })
            }
            _ => Err(OpError::invalid(
                "arguments",
                "must have an absolute folder, or a url and a model",
            )),
        }
    }
}

/// Turn search by meaning off, and delete its vectors and its settings. `malote embeddings disable`
/// calls this.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DisableEmbeddings {}

impl Op for DisableEmbeddings {
    const NAME: &str = "disable_embeddings";
    type Output = Embeddings;
}
