//! Finds credentials. One [`Detector`] serves masking, snapshots and the commit guard.
//!
//! ```
//! let detector = malote_secrets::Detector::knowing(["plum-Otter-71".to_owned()]);
//! assert_eq!(detector.mask("connect('plum-Otter-71')"), "connect('***')");
//! assert_eq!(detector.mask("PGPASSWORD=hunter2 psql"), "PGPASSWORD=*** psql");
//! assert_eq!(detector.mask("Client(token=token)"), "Client(token=token)");
//! ```
//!
//! Nothing can be unsent, and nothing can be unmasked. So each rule asks both whether a value
//! stands where a credential would, and whether it looks like one.
//!
//! - `rules/` says where credentials stand, and `values/` judges what stands there, with `words`.
//! - `known/` gathers the secrets of a folder's env files and of a process's environment.
//! - `mask` hides what was found in a text; `files` and `paths` judge a file.
//!
//! Invariant: the time taken is linear in the input. No rule is compiled; each looks a bounded way
//! around a keyword, or skips what it has read.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod bytes;
mod files;
mod known;
mod mask;
mod names;
mod paths;
mod rules;
mod values;
mod vocabulary;
mod words;

use std::{borrow::Cow, fmt, ops::Range, sync::Arc};

pub use files::Suspect;
use known::Known;
pub use known::{EnvFiles, Environment, secrets_in_env_file};
pub use mask::{head, tail};
use paths::Kind;
pub use paths::{has_secret_name, is_env_file};
pub use rules::{KeyShape, key_shapes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    /// Enough to mask a few letters, but not to hold back a whole file.
    Possible,
    /// It stands under a secret's name, and looks real.
    Likely,
    /// It has a service's own shape, or is a known value.
    Certain,
}

struct Finding {
    range: Range<usize>,
    rule: &'static str,
    certainty: Certainty,
    /// What masking puts in its place.
    cover: &'static str,
}

impl Finding {
    fn new(range: Range<usize>, rule: &'static str, certainty: Certainty) -> Self {
        Self { range, rule, certainty, cover: "***" }
    }
}

/// The rules, and some values that are known to be secret. It is cheap to clone.
#[derive(Clone, Default)]
pub struct Detector {
    known: Vec<Arc<Known>>,
}

/// It shows none of the values, so that no log can.
impl fmt::Debug for Detector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Detector")
    }
}

impl Detector {
    /// One that also finds these values, wherever they stand.
    pub fn knowing(values: impl IntoIterator<Item = String>) -> Self {
        Self { known: Vec::from_iter(Known::new(values).map(Arc::new)) }
    }

    /// One that knows the values of both.
    pub fn and(mut self, other: &Self) -> Self {
        self.known.extend(other.known.iter().cloned());
        self
    }

    /// In the order of their starts. They may overlap.
    fn find(&self, text: &[u8], kind: Kind) -> Vec<Finding> {
        let mut found = rules::find(text, kind);
        for known in &self.known {
            known.find(text, &mut found);
        }
        found.sort_by_key(|it| (it.range.start, usize::MAX - it.range.end));
        found
    }
}

/// Masks by the rules alone, with no known values.
pub fn mask(text: &str) -> Cow<'_, str> {
    Detector::default().mask(text)
}

/// Builds the rules' indexes now, so that the first text need not.
pub fn prepare() {
    mask("password=warm-up-the-indexes");
}
