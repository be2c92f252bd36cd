//! Asking the hub about one model's files.

use std::{
    collections::BTreeMap,
    env,
    fmt::Display,
    fs::File,
    io::{Read, Write},
    path::Path,
    time::Duration,
};

use super::{
    FILES, Failure, Progress,
    revision::{Hash, Revision, is_hex},
};
use crate::{Error, Result, http, local::folder::REQUIRED};

const PATIENCE_SECONDS: u64 = 60;
const MOST_REDIRECTS: usize = 5;

pub(super) struct Hub<'a> {
    agent: ureq::Agent,
    url: &'a str,
    /// The scheme, host and port of `url`.
    origin: String,
    model: &'a str,
}

fn explained(error: ureq::Error) -> Failure {
    match error {
        ureq::Error::StatusCode(status @ (401 | 403 | 404)) => {
            format!("the hub has no such public model, revision or file (status {status})").into()
        }
        other => other.into(),
    }
}

impl<'a> Hub<'a> {
    pub fn new(url: &'a str, model: &'a str) -> Result<Self> {
        let seconds = env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|s| s.parse::<u32>().ok());
        let patience = Some(Duration::from_secs(seconds.map_or(PATIENCE_SECONDS, u64::from)));
        let uri = http::parse(url, "HF_ENDPOINT")?;
        let scheme = uri.scheme_str().unwrap_or_default();
        let authority = uri.authority().map(|it| it.as_str()).unwrap_or_default();
        let config = http::client_for(&uri)
            .https_only(scheme == "https")
            .timeout_connect(patience)
            .timeout_per_read(patience);
        Ok(Self {
            agent: config.build().into(),
            url: url.trim_end_matches('/'),
            origin: format!("{scheme}://{authority}"),
            model,
        })
    }

    pub fn failure(&self, file: &str, cause: &dyn Display) -> Error {
        let message = format!("cannot fetch {file} of {}: {cause}", self.model);
        Error::new(Error::DOWNLOAD_FAILED, message)
    }

    fn url_of(&self, revision: &str, file: &str) -> String {
        format!("{}/{}/resolve/{revision}/{file}", self.url, self.model)
    }

    /// The first answer says which commit `main` is, and every other question names that.
    pub fn latest_revision(&self) -> Result<Revision> {
        let mut revision = Revision { commit: "main".into(), files: BTreeMap::new() };
        for file in FILES {
            let described = self.describe(&revision.commit, file);
            if let Some((commit, hash)) = described.map_err(|cause| self.failure(file, &cause))? {
                if revision.files.is_empty() {
                    revision.commit = commit;
                }
                revision.files.insert(file.into(), hash);
            }
        }
        Ok(revision)
    }

    /// The commit and the file's hash; none if the model does without that file.
    fn describe(&self, revision: &str, file: &str) -> Result<Option<(String, Hash)>, Failure> {
        let mut url = self.url_of(revision, file);
        for _ in 0..MOST_REDIRECTS {
            let answer = match self.agent.head(&url).config().max_redirects(0).build().call() {
                Err(ureq::Error::StatusCode(404)) if !REQUIRED.contains(&file) => return Ok(None),
                answer => answer.map_err(explained)?,
            };
            let header = |name: &str| answer.headers().get(name)?.to_str().ok();
            let location = header("location").filter(|_| answer.status().is_redirection());
            let commit = header("x-repo-commit").filter(|commit| is_hex(commit, 40));
            // A redirect's own ETag is not the file's.
            let etag = header("x-linked-etag").or(header("etag").filter(|_| location.is_none()));
            url = match (commit.zip(etag.and_then(Hash::from_etag)), location) {
                (Some((commit, hash)), _) => return Ok(Some((commit.into(), hash))),
                (None, Some(path)) if path.starts_with('/') => format!("{}{path}", self.origin),
                (None, Some(elsewhere)) => elsewhere.into(),
                (None, None) => break,
            };
        }
        Err("the hub does not say its revision and checksum".into())
    }

    pub fn save(
        &self,
        commit: &str,
        name: &str,
        path: &Path,
        progress: Progress<'_>,
    ) -> Result<(), Failure> {
        let body = self.agent.get(self.url_of(commit, name)).call().map_err(explained)?.into_body();
        let mut file = File::create(path)?;
        let size = body.content_length().unwrap_or(0);
        let mut reader = body.into_reader();
        let mut buffer = vec![0; 1 << 18];
        let mut done = 0;
        loop {
            progress(name, done, size);
            let count = reader.read(&mut buffer)?;
            if count == 0 {
                return Ok(file.sync_all()?);
            }
            file.write_all(&buffer[..count])?;
            done += count as u64;
        }
    }
}
