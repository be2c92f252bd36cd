//! The model that the person chose, and its vectors. It all runs in jobs.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use malote_base::{fit, ignore_missing};
use malote_embed::{Embedder, Error, Result, Source, Vectors};
use malote_index::{Document, query::Filter};
use malote_store::{RecordId, SpaceId};
use malote_views::search::documents::KINDS;

use super::Nearness;
use crate::search::recall::RecordKey;

/// In the data folder. It is no row of the database, since it may hold a key.
pub(super) const SETTINGS: &str = "embeddings.json";
pub(super) const VECTORS: &str = "vectors";
/// No model reads further.
const LONGEST_TEXT: usize = 8000;
/// A repository or a type is checked only on reading, so more are taken for those.
const NARROWED: usize = 10;
/// Tells a model that refuses one text from one that refuses all.
const HARMLESS: &str = "Hello";
/// Among fewer records than this, none can stand for an unrelated one.
const FEWEST_FOR_A_FLOOR: usize = 12;

pub(super) struct EmbeddedText {
    kind: u8,
    words: String,
    fingerprint: u64,
}

impl EmbeddedText {
    pub fn of(kind: usize, document: &Document) -> Self {
        let words = format!("{}\n{}", document.title, fit::head(&document.body, LONGEST_TEXT));
        let hash = RecordId::derived("embedded text", &words);
        Self {
            kind: kind as u8,
            words: words.trim().into(),
            fingerprint: u128::from_be_bytes(hash.0) as u64,
        }
    }
}

pub(super) struct Model {
    pub source: Source,
    file: PathBuf,
    embedder: Mutex<Option<Arc<Embedder>>>,
    vectors: Mutex<Option<Vectors>>,
    /// Whether the file may hold a vector that the last run had no time to erase.
    is_unchecked: AtomicBool,
    has_dropped: AtomicBool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn joined((space, id): RecordKey) -> [u8; 32] {
    std::array::from_fn(|at| if at < 16 { space.0[at] } else { id.0[at - 16] })
}

fn split(key: &[u8; 32]) -> RecordKey {
    (SpaceId(std::array::from_fn(|at| key[at])), RecordId(std::array::from_fn(|at| key[at + 16])))
}

impl Model {
    pub fn new(folder: &Path, source: Source) -> Self {
        Self {
            source,
            file: folder.join(VECTORS),
            embedder: Mutex::default(),
            vectors: Mutex::default(),
            is_unchecked: true.into(),
            has_dropped: false.into(),
        }
    }

    pub fn configured(folder: &Path) -> Option<Self> {
        let source = serde_json::from_slice(&fs::read(folder.join(SETTINGS)).ok()?);
        let source = source.inspect_err(|error| tracing::warn!(%error, "{SETTINGS} is damaged"));
        Some(Self::new(folder, source.ok()?))
    }

    /// Whether what it is given stays on this machine.
    pub fn is_local(&self) -> bool {
        let Source::Endpoint { url, .. } = &self.source else { return true };
        let host = url::Url::parse(url).ok().and_then(|url| url.host().map(|host| host.to_owned()));
        match host {
            Some(url::Host::Ipv4(address)) => address.is_loopback(),
            Some(url::Host::Ipv6(address)) => address.is_loopback(),
            Some(url::Host::Domain(name)) => name == "localhost",
            None => false,
        }
    }

    pub fn embedder(&self) -> Result<Arc<Embedder>> {
        let mut held = lock(&self.embedder);
        match &*held {
            Some(embedder) => Ok(embedder.clone()),
            None => Ok(held.insert(Arc::new(Embedder::open(&self.source)?)).clone()),
        }
    }

    fn with_vectors<T>(&self, work: impl FnOnce(&mut Vectors) -> Result<T>) -> Result<T> {
        let embedder = self.embedder()?;
        let mut held = lock(&self.vectors);
        match &mut *held {
            Some(vectors) => work(vectors),
            None => work(held.insert(Vectors::open(&self.file, embedder.tag())?)),
        }
    }

    pub fn has_vectors(&self) -> bool {
        self.file.exists()
    }

    pub fn clear(&self) {
        *lock(&self.vectors) = None;
        if let Err(error) = ignore_missing(fs::remove_file(&self.file)) {
            tracing::warn!(%error, "the vectors, which may be of erased texts, were not removed");
        }
    }

    /// If these vectors cannot be taken out of the file, all go.
    pub fn erase(&self, keys: &[RecordKey]) {
        let erased = self.with_vectors(|vectors| {
            keys.iter().try_for_each(|&key| vectors.remove(&joined(key)))?;
            vectors.compact()
        });
        erased.unwrap_or_else(|_| self.clear());
    }

    /// None for a text that is refused by a model which takes others.
    fn embed_each(&self, texts: &[&str]) -> Result<Vec<Option<Vec<f32>>>> {
        let embedder = self.embedder()?;
        match embedder.embed(texts) {
            Ok(made) => Ok(made.into_iter().map(Some).collect()),
            Err(error) if ![Error::REFUSED, Error::INVALID_VECTOR].contains(&error.code) => {
                Err(error)
            }
            Err(_) => {
                embedder.embed(&[HARMLESS])?;
                let (first, second) = texts.split_at(texts.len() / 2);
                match first {
                    [] => Ok(vec![embedder.embed(texts).ok().map(|made| made.concat())]),
                    _ => Ok([self.embed_each(first)?, self.embed_each(second)?].concat()),
                }
            }
        }
    }

    /// Brings some records' vectors in line with their texts. If the model was asked, it returns
    /// those that were refused.
    pub fn update(
        &self,
        texts: &[(RecordKey, Option<EmbeddedText>)],
        is_last: bool,
    ) -> Result<Option<Vec<RecordKey>>> {
        let changed = self.with_vectors(|vectors| {
            let mut changed = Vec::new();
            for (key, text) in texts.iter().map(|(key, text)| (joined(*key), text.as_ref())) {
                let held = vectors.fingerprint(&key);
                if held != text.map(|text| text.fingerprint) {
                    self.has_dropped.fetch_or(held.is_some(), Relaxed);
                    vectors.remove(&key)?;
                    changed.extend(text.map(|text| (key, text)));
                }
            }
            if is_last && self.is_unchecked.swap(false, Relaxed) && self.has_dropped.load(Relaxed) {
                vectors.compact()?;
            }
            Ok(changed)
        })?;
        if changed.is_empty() {
            return Ok(None);
        }
        let words: Vec<_> = changed.iter().map(|(_, text)| text.words.as_str()).collect();
        let made = self.embed_each(&words)?;
        let mut refused = Vec::new();
        self.with_vectors(|vectors| {
            for ((key, text), vector) in changed.iter().zip(&made) {
                match vector {
                    Some(vector) => vectors.put(*key, text.kind, text.fingerprint, vector)?,
                    None => refused.push(split(key)),
                }
            }
            vectors.flush().map(|()| Some(refused))
        })
    }

    pub fn nearest(
        &self,
        text: &str,
        filter: &Filter,
        also: &[(RecordKey, usize)],
        most: usize,
    ) -> Result<Nearness> {
        let query = self.embedder()?.embed(&[fit::head(text, LONGEST_TEXT)])?.concat();
        let is_narrowed = filter.repository.is_some() || filter.memory_type.is_some();
        let most = if is_narrowed { NARROWED * most } else { most };
        self.with_vectors(|vectors| {
            if let Some(held) = vectors.dimension().filter(|&held| held != query.len()) {
                let message = format!("a vector has {} numbers, not {held}", query.len());
                return Err(Error { code: Error::WRONG_DIMENSION, message });
            }
            let near = vectors.nearest(&query, 3 * most, |key, kind| {
                usize::from(kind) < KINDS.len() && filter.spaces.contains(&split(key).0)
            });
            let floor = match near.len() {
                ..FEWEST_FOR_A_FLOOR => 0.0,
                all => near[all / 3].2,
            };
            let near = near
                .iter()
                .take(most)
                .map(|(key, kind, cosine)| (split(key), usize::from(*kind), *cosine));
            let worded = also.iter().filter_map(|&(key, kind)| {
                Some((key, kind, vectors.similarity(&joined(key), &query)?))
            });
            Ok(Nearness { all: near.chain(worded).collect(), floor })
        })
    }
}
