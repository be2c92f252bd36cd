//! Vectors from an OpenAI-compatible endpoint.

use std::{
    io::ErrorKind,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use serde::Deserialize;
use serde_json::json;
use ureq::http::{HeaderValue, StatusCode, Uri};

use crate::{Error, Result, embedder::MAX_DIMENSION, http};

/// Few enough for a model on a laptop to answer within the timeout.
const TEXTS_PER_REQUEST: usize = 16;
/// Within the 8,192 tokens above which hosted models refuse a text.
const MAX_TEXT_BYTES: usize = 8_000;
/// Room for the longest vector, printed in full and indented.
const ANSWER_BYTES_PER_TEXT: usize = MAX_DIMENSION * 40;

pub struct Endpoint {
    pub tag: String,
    agent: ureq::Agent,
    uri: Uri,
    /// The URL without its user and query, which may be secret.
    shown: String,
    model: String,
    authorization: Option<HeaderValue>,
    dimension: Option<usize>,
    timeout: Duration,
    /// Set once a batch has been answered with a single vector.
    one_at_a_time: AtomicBool,
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    index: Option<usize>,
    embedding: Vec<Option<f64>>,
}

impl Item {
    fn vector(&self) -> Vec<f32> {
        self.embedding.iter().map(|number| number.unwrap_or(f64::NAN) as f32).collect()
    }
}

impl Endpoint {
    pub fn new(
        url: &str,
        model: &str,
        api_key: Option<&str>,
        dimension: Option<usize>,
        timeout: Duration,
    ) -> Result<Self> {
        let uri = http::parse(url, "the embedding endpoint")?;
        let authority = uri.authority().map_or("", |authority| authority.as_str());
        let host = authority.rsplit('@').next().unwrap_or_default();
        let shown = format!("{}://{host}{}", uri.scheme_str().unwrap_or_default(), uri.path());
        let authorization = api_key.map(str::trim).filter(|key| !key.is_empty()).map(bearer);
        // A redirect would send the texts somewhere the user did not choose.
        let config = http::client_for(&uri)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(timeout));
        let dimension = dimension.filter(|&dimension| dimension > 0);
        let size = dimension.map(|dimension| format!(" ({dimension})")).unwrap_or_default();
        Ok(Self {
            tag: format!("{model}{size} at {shown}"),
            agent: config.build().into(),
            uri,
            shown,
            model: model.to_owned(),
            authorization: authorization.transpose()?,
            dimension,
            timeout,
            one_at_a_time: AtomicBool::new(false),
        })
    }

    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::with_capacity(texts.len());
        while vectors.len() < texts.len() {
            let most = if self.one_at_a_time.load(Relaxed) { 1 } else { TEXTS_PER_REQUEST };
            let rest = &texts[vectors.len()..];
            let batch = &rest[..most.min(rest.len())];
            let mut items = self.ask(batch)?;
            if items.len() == 1 && batch.len() > 1 {
                self.one_at_a_time.store(true, Relaxed);
                continue;
            }
            items.sort_by_key(|item| item.index);
            let in_place = |(at, item): (usize, &Item)| item.index.is_none_or(|index| index == at);
            if items.len() != batch.len() || !items.iter().enumerate().all(in_place) {
                return Err(self.error(Error::BAD_ANSWER, "did not send one vector a text"));
            }
            vectors.extend(items.iter().map(Item::vector));
        }
        let expected = self.dimension.or(vectors.first().map(Vec::len)).unwrap_or_default();
        match vectors.iter().find(|vector| vector.len() != expected) {
            Some(odd) => Err(Error::wrong_dimension(odd.len(), expected)),
            None => Ok(vectors),
        }
    }

    fn ask(&self, texts: &[&str]) -> Result<Vec<Item>> {
        let input = match texts {
            [text] => json!(acceptable(text)),
            _ => texts.iter().map(|text| acceptable(text)).collect(),
        };
        let mut request = self.agent.post(&self.uri).content_type("application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        let body = json!({ "model": self.model, "input": input }).to_string();
        let mut response = request.send(body).map_err(|error| self.failed(error))?;
        let status = response.status();
        if !status.is_success() {
            let limited = status == StatusCode::TOO_MANY_REQUESTS;
            let code = if limited { Error::RATE_LIMITED } else { Error::REFUSED };
            return Err(self.error(code, &format!("answered {status}")));
        }
        let limit = (texts.len() * ANSWER_BYTES_PER_TEXT) as u64;
        let body = response.body_mut().with_config().limit(limit).read_to_vec();
        self.parse(&String::from_utf8_lossy(&body.map_err(|error| self.failed(error))?))
    }

    fn parse(&self, body: &str) -> Result<Vec<Item>> {
        // JSON has no NaN or infinity: servers write them as null, or as words that break it.
        let repaired = body.replace("-Infinity", "null").replace("Infinity", "null");
        let answer: Answer = serde_json::from_str(&repaired.replace("NaN", "null"))
            .map_err(|_| self.error(Error::BAD_ANSWER, "did not answer with embeddings in JSON"))?;
        Ok(answer.data)
    }

    fn failed(&self, error: ureq::Error) -> Error {
        let late = || format!("did not answer within {} ms", self.timeout.as_millis());
        let (code, problem) = match error {
            ureq::Error::Timeout(_) => (Error::TIMEOUT, late()),
            ureq::Error::Io(io) if io.kind() == ErrorKind::TimedOut => (Error::TIMEOUT, late()),
            ureq::Error::BodyExceedsLimit(_) => (Error::BAD_ANSWER, "sent too much".into()),
            ureq::Error::Io(_) | ureq::Error::Rustls(_) | ureq::Error::HostNotFound => {
                (Error::UNREACHABLE, format!("cannot be reached: {error}"))
            }
            // Other errors may quote the URL or the answer.
            _ => (Error::UNREACHABLE, "cannot be reached over HTTP".into()),
        };
        self.error(code, &problem)
    }

    fn error(&self, code: &'static str, problem: &str) -> Error {
        Error::new(code, format!("{} {problem}", self.shown))
    }
}

fn bearer(key: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(format!("Bearer {key}"))
        .map_err(|_| Error::new(Error::BAD_SETTING, "the API key holds a control character"))?;
    value.set_sensitive(true);
    Ok(value)
}

/// One empty or overlong text would have its whole batch refused.
fn acceptable(text: &str) -> &str {
    if text.is_empty() { " " } else { &text[..text.floor_char_boundary(MAX_TEXT_BYTES)] }
}
