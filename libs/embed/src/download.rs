//! Fetches a model from the Hugging Face hub into a plain folder.
//!
//! Invariant: all files are of one revision, and each has the hash that was expected of it. They
//! gather beside the model's folder, which they become only once all have passed.

mod hub;
mod revision;

use std::{
    env, error,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use hub::Hub;
use malote_base::BestEffort;
use revision::Revision;
use serde::de::IgnoredAny;

use crate::{
    Error, Result,
    local::{
        Weights,
        folder::{
            CONFIG, MODULES, POOLING, REQUIRED, SENTENCE, TOKENIZER, WEIGHTS, check_settings,
        },
    },
};

/// Small, and places a sentence near its translations in some 50 languages.
pub const DEFAULT_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

const HUB: &str = "https://huggingface.co";
/// In the order in which they are fetched: the large ones last.
const FILES: [&str; 6] = [CONFIG, MODULES, SENTENCE, POOLING, TOKENIZER, WEIGHTS];

type Failure = Box<dyn error::Error>;
type Progress<'a> = &'a mut dyn FnMut(&str, u64, u64);

/// Fetches `owner/name` into a folder under `into`, and returns that folder.
///
/// `progress` gets a file's name, the bytes that have come and its size, or 0 if unknown.
/// Sound files already there are kept, and a complete folder needs no network. `HF_ENDPOINT` names
/// another hub, and `HF_HUB_DOWNLOAD_TIMEOUT` the seconds of silence to put up with.
pub fn download(
    model_name: &str,
    into: &Path,
    progress: impl FnMut(&str, u64, u64),
) -> Result<PathBuf> {
    let hub = env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
    download_from(hub.as_deref().unwrap_or(HUB), model_name, into, progress)
}

pub(crate) fn download_from(
    hub: &str,
    model: &str,
    into: &Path,
    mut progress: impl FnMut(&str, u64, u64),
) -> Result<PathBuf> {
    let folder = into.join(folder_name(model)?);
    let unusable = |error: io::Error| {
        Error::new(Error::DOWNLOAD_FAILED, format!("cannot use {}: {error}", into.display()))
    };
    // Two downloads at once would write the same partial files.
    let _lock = fs::create_dir_all(into)
        .and_then(|()| File::open(into))
        .and_then(|lock| lock.lock().map(|()| lock))
        .map_err(unusable)?;
    if is_complete(&folder) {
        return Ok(folder);
    }
    let hub = Hub::new(hub, model)?;
    // The hub's names know no letter case.
    let revision = match model.eq_ignore_ascii_case(DEFAULT_MODEL) {
        true => Revision::of_default_model(),
        false => hub.latest_revision()?,
    };

    // No model's folder begins with a dot. A download that was killed has left this one.
    let partial = into.join(".partial");
    fs::remove_dir_all(&partial).best_effort();
    let fetched = fetch_all(&hub, &revision, &folder, &partial, &mut progress).and_then(|()| {
        fs::remove_dir_all(&folder).best_effort();
        revision.save(&partial).and_then(|()| fs::rename(&partial, &folder)).map_err(unusable)
    });
    fetched.map(|()| folder).inspect_err(|_| fs::remove_dir_all(&partial).best_effort())
}

/// A folder of Malote 0.1 records no revision, so its files need only be well formed.
fn is_complete(folder: &Path) -> bool {
    REQUIRED.into_iter().all(|file| check_form(&folder.join(file), file).is_ok())
        && check_settings(folder).is_ok()
        && Revision::saved_in(folder).is_none_or(|revision| {
            FILES.into_iter().all(|file| revision.check(file, &folder.join(file)).is_ok())
        })
}

fn fetch_all(
    hub: &Hub,
    revision: &Revision,
    old: &Path,
    new: &Path,
    progress: Progress<'_>,
) -> Result<()> {
    for file in FILES.into_iter().filter(|file| revision.has(file)) {
        if file == TOKENIZER {
            // Refuse a model that cannot be run before fetching its hundreds of megabytes.
            check_settings(new)?;
        }
        let path = new.join(file);
        let mut fetch = || {
            fs::create_dir_all(path.parent().unwrap_or(new))?;
            let held = old.join(file);
            if revision.check(file, &held).is_err() || fs::hard_link(&held, &path).is_err() {
                hub.save(&revision.commit, file, &path, progress)?;
                revision.check(file, &path)?;
            }
            check_form(&path, file)
        };
        fetch().map_err(|cause| hub.failure(file, &cause))?;
    }
    Ok(())
}

/// The hub's own rules for names, which also keep them inside a URL's path and a folder.
fn folder_name(model: &str) -> Result<String> {
    let sound = |part: &str| {
        part.len() <= 96
            && part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            && !part.contains("--")
            && !part.contains("..")
    };
    match model.split_once('/') {
        Some((owner, name)) if sound(owner) && sound(name) => Ok(format!("{owner}--{name}")),
        _ => Err(Error::new(
            Error::BAD_SETTING,
            format!("{model:?} is not a model's name, such as {DEFAULT_MODEL}"),
        )),
    }
}

fn check_form(path: &Path, name: &str) -> Result<(), Failure> {
    if name == WEIGHTS {
        Weights::open(File::open(path)?)?;
    } else {
        serde_json::from_slice::<IgnoredAny>(&fs::read(path)?)?;
    }
    Ok(())
}
