//! One interface over a local model and an endpoint.

use std::{fmt, path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, endpoint::Endpoint, local::Model};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) const MAX_DIMENSION: usize = 16_000;

/// Where vectors come from. Its serialised form holds the API key; its `Debug` form does not.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A BERT model in the layout of sentence-transformers.
    Folder(PathBuf),
    Endpoint {
        /// The whole URL, which usually ends in `/v1/embeddings`.
        url: String,
        model: String,
        api_key: Option<String>,
        /// Vectors of any other length are refused.
        dimension: Option<usize>,
        /// For each request, from looking up the host to the last byte of the answer.
        #[serde(default = "default_timeout")]
        timeout: Duration,
    },
}

fn default_timeout() -> Duration {
    DEFAULT_TIMEOUT
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Folder(path) => f.debug_tuple("Folder").field(path).finish(),
            Self::Endpoint { model, .. } => {
                f.debug_struct("Endpoint").field("model", model).finish_non_exhaustive()
            }
        }
    }
}

/// Threads may share one, and a single text does not wait for another thread's batch.
pub struct Embedder(Engine);

enum Engine {
    Local(Box<Model>),
    Remote(Box<Endpoint>),
}

impl Embedder {
    /// Loads a folder's model. An endpoint is not contacted until there is a text to embed.
    pub fn open(source: &Source) -> Result<Self> {
        Ok(Self(match source {
            Source::Folder(path) => Engine::Local(Box::new(Model::open(path)?)),
            Source::Endpoint { url, model, api_key, dimension, timeout } => Engine::Remote(
                Box::new(Endpoint::new(url, model, api_key.as_deref(), *dimension, *timeout)?),
            ),
        }))
    }

    /// Names the model. Vectors can be compared only with others of the same tag.
    pub fn tag(&self) -> &str {
        match &self.0 {
            Engine::Local(model) => &model.tag,
            Engine::Remote(endpoint) => &endpoint.tag,
        }
    }

    /// A vector of length 1 for each text, in order. Only the start of a long text counts.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let vectors = match &self.0 {
            Engine::Local(model) => model.embed(texts)?,
            Engine::Remote(endpoint) => endpoint.embed(texts)?,
        };
        vectors.iter().map(|vector| unit(vector)).collect()
    }
}

/// The same direction at length 1, if `vector` has a direction.
pub(crate) fn unit(vector: &[f32]) -> Result<Vec<f32>> {
    let length = vector.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
    if vector.len() > MAX_DIMENSION || !length.is_normal() {
        let message = format!("a vector must hold 1 to {MAX_DIMENSION} finite numbers, not all 0");
        return Err(Error::new(Error::INVALID_VECTOR, message));
    }
    Ok(vector.iter().map(|&x| (f64::from(x) / length) as f32).collect())
}
