//! Fetches a model from the Hugging Face hub into a plain folder.
//!
//! Invariant: a file gets its name only once it is whole, and the optional files come before
//! the last required one. So a download that was cut short never looks complete.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, error};

use serde::de::IgnoredAny;

use crate::local::Weights;
use crate::local::folder::{
    CONFIG, MODULES, POOLING, REQUIRED, SENTENCE, TOKENIZER, WEIGHTS, check_settings,
};
use crate::{Error, Result, http};

/// Small, and places a sentence near its translations in some 50 languages.
pub const DEFAULT_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

const HUB: &str = "https://huggingface.co";
const PATIENCE_SECONDS: u64 = 60;

type Failure = Box<dyn error::Error>;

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
    let is_whole = |file: &str| check(&folder.join(file), file).is_ok();
    if REQUIRED.into_iter().all(is_whole) && check_settings(&folder).is_ok() {
        return Ok(folder);
    }
    let agent = client(hub)?;
    // Two downloads at once would write the same partial files.
    let _lock = fs::create_dir_all(into)
        .and_then(|()| File::open(into))
        .and_then(|lock| lock.lock().map(|()| lock))
        .map_err(|error| {
            Error::new(Error::DOWNLOAD_FAILED, format!("cannot use {}: {error}", into.display()))
        })?;

    for file in [CONFIG, MODULES, SENTENCE, POOLING, TOKENIZER, WEIGHTS] {
        let path = folder.join(file);
        if file == TOKENIZER {
            // Refuse a model that cannot be run before fetching its hundreds of megabytes.
            check_settings(&folder)?;
        }
        if is_whole(file) {
            continue;
        }
        let url = format!("{}/{model}/resolve/main/{file}", hub.trim_end_matches('/'));
        let partial = path.with_added_extension("part");
        let fetched = match agent.get(url).call() {
            Err(ureq::Error::StatusCode(404)) if !REQUIRED.contains(&file) => continue,
            Err(ureq::Error::StatusCode(status @ (401 | 403 | 404))) => {
                Err(format!("the hub has no such public model or file (status {status})").into())
            }
            Err(error) => Err(error.into()),
            Ok(response) => save(response.into_body(), &partial, file, &mut progress),
        };
        fetched.and_then(|()| Ok(fs::rename(&partial, &path)?)).map_err(|error| {
            let _ = fs::remove_file(&partial);
            Error::new(Error::DOWNLOAD_FAILED, format!("cannot fetch {file} of {model}: {error}"))
        })?;
    }
    Ok(folder)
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

fn client(hub: &str) -> Result<ureq::Agent> {
    let seconds = env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|s| s.parse::<u32>().ok());
    let patience = Some(Duration::from_secs(seconds.map_or(PATIENCE_SECONDS, u64::from)));
    let uri = http::parse(hub, "HF_ENDPOINT")?;
    let config = http::client_for(&uri)
        .https_only(uri.scheme_str() == Some("https"))
        .timeout_connect(patience)
        .timeout_per_read(patience);
    Ok(config.build().into())
}

fn save(
    body: ureq::Body,
    path: &Path,
    name: &str,
    progress: &mut dyn FnMut(&str, u64, u64),
) -> Result<(), Failure> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut file = File::create(path)?;
    let size = body.content_length().unwrap_or(0);
    let (mut reader, mut buffer, mut done) = (body.into_reader(), vec![0; 1 << 18], 0);
    loop {
        progress(name, done, size);
        let count = reader.read(&mut buffer)?;
        if count == 0 {
            break;
        }
        file.write_all(&buffer[..count])?;
        done += count as u64;
    }
    file.sync_all()?;
    check(path, name)
}

/// Catches a network's login page, and a body of unstated length that was cut short.
fn check(path: &Path, name: &str) -> Result<(), Failure> {
    if name == WEIGHTS {
        Weights::open(File::open(path)?)?;
    } else {
        serde_json::from_slice::<IgnoredAny>(&fs::read(path)?)?;
    }
    Ok(())
}
