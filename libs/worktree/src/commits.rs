//! The commits that no remote has, as a pack.

use std::{collections::BTreeSet, path::Path};

use malote_base::fit;
use malote_secrets::{Detector, has_secret_name};

use crate::{
    error::Result,
    filters::is_encrypted,
    git::Git,
    manifest::{Commit, MOST_BYTES, OmissionReason},
};

const MOST_COMMITS: usize = 1000;
/// With no remote, nothing tells which commits another clone has.
const MOST_WITHOUT_REMOTE: usize = 50;
/// Leaves the files some room.
const MOST_PACKED: u64 = MOST_BYTES / 4 * 3;
const LONGEST_SUBJECT: usize = 200;
/// Passes over the files that a partial clone has never fetched, which its remote has.
const PARTIAL: &str = "--missing=allow-promisor";

#[derive(Default)]
pub(crate) struct Unpushed {
    /// Newest first.
    pub commits: Vec<Commit>,
    /// The commits that they rest on, the oldest one's first.
    pub bases: Vec<String>,
    pub has_remote: bool,
}

impl Unpushed {
    /// A root commit never counts, since every clone has it.
    pub fn of(git: &Git, head: &str, detector: &Detector) -> Result<Self> {
        let list = |most: usize| {
            let most = format!("--max-count={most}");
            git.text(&[
                "rev-list",
                &most,
                "--topo-order",
                "--min-parents=1",
                "--parents",
                "--format=:%s",
                head,
                "--not",
                "--remotes",
            ])
        };
        let listed = list(MOST_COMMITS)?;
        if listed.is_empty() {
            return Ok(Self::default());
        }
        let has_remote = !git.text(&["for-each-ref", "--count=1", "refs/remotes"])?.is_empty();
        let lines = listed.lines().collect::<Vec<_>>();
        let mut commits = Vec::new();
        let mut parents = Vec::new();
        for pair in
            lines.chunks_exact(2).take(if has_remote { MOST_COMMITS } else { MOST_WITHOUT_REMOTE })
        {
            let mut ids = pair[0].split(' ').skip(1);
            let subject =
                fit::head(&detector.mask(pair[1].trim_start_matches(':')), LONGEST_SUBJECT)
                    .to_owned();
            commits.extend(ids.next().map(|id| Commit { id: id.to_owned(), subject }));
            parents.splice(..0, ids);
        }
        let mut seen: BTreeSet<&str> = commits.iter().map(|commit| commit.id.as_str()).collect();
        let bases =
            parents.into_iter().filter(|parent| seen.insert(parent)).map(str::to_owned).collect();
        Ok(Self { commits, bases, has_remote })
    }

    /// As git reads one from its input.
    pub fn range(&self) -> String {
        let excluded = self.bases.iter().map(|base| format!("^{base}\n"));
        [format!("{}\n", self.commits[0].id)].into_iter().chain(excluded).collect()
    }

    /// The pack, or why the commits cannot travel.
    pub fn pack(&self, git: &Git, detector: &Detector) -> Result<Result<Vec<u8>, OmissionReason>> {
        let range = self.range();
        if has_secret_file(git, &range)? {
            return Ok(Err(OmissionReason::Secret));
        }
        // With no deltas and no compression, `erase --matching` can find a text in it.
        let arguments = [
            "pack-objects",
            "--quiet",
            "--revs",
            "--stdout",
            "--window=0",
            "--no-reuse-object",
            "--compression=0",
            PARTIAL,
        ];
        let Some(pack) = git.at_most(&arguments, range.as_bytes(), MOST_PACKED)? else {
            return Ok(Err(OmissionReason::TooLarge));
        };
        let found = credentials_in(git, &range, detector)?;
        let is_secret =
            has_new_credential(git, found, self.bases.first().map(String::as_str), None);
        Ok(if is_secret { Err(OmissionReason::Secret) } else { Ok(pack) })
    }
}

/// Whether a range of commits writes a file that is named like a credential, and is not encrypted.
fn has_secret_file(git: &Git, range: &str) -> Result<bool> {
    let arguments = [
        "log",
        "--stdin",
        "-z",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--no-show-signature",
        "--diff-filter=d",
        "--format=",
    ];
    let listed = git.feed(&arguments, range.as_bytes())?;
    let listed = String::from_utf8_lossy(&listed);
    let fields: Vec<_> = listed.split('\0').filter(|field| !field.is_empty()).collect();
    let named = fields.chunks_exact(2).filter(|pair| has_secret_name(Path::new(pair[1])));
    let ids: Vec<_> = named.map(|pair| pair[0].split(' ').nth(3).unwrap_or_default()).collect();
    Ok(git.blobs(&ids)?.iter().any(|bytes| !bytes.as_deref().is_some_and(is_encrypted)))
}

/// Those in the messages and the files of a range of commits.
fn credentials_in(git: &Git, range: &str, detector: &Detector) -> Result<BTreeSet<Vec<u8>>> {
    let listed = git.feed(&["rev-list", "--stdin", "--objects", PARTIAL], range.as_bytes())?;
    let listed = String::from_utf8_lossy(&listed);
    let (ids, paths): (Vec<_>, Vec<_>) =
        listed.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).unzip();
    let objects = paths.into_iter().zip(git.blobs(&ids)?);
    Ok(objects
        .flat_map(|(path, bytes)| detector.credentials(path, &bytes.unwrap_or_default()))
        .collect())
}

/// One that the commit `base` holds already, such as in a test, is in every clone anyway.
pub(crate) fn has_new_credential(
    git: &Git,
    found: BTreeSet<Vec<u8>>,
    base: Option<&str>,
    path: Option<&str>,
) -> bool {
    let Some(base) = base.filter(|_| !found.is_empty()) else { return !found.is_empty() };
    let arguments =
        ["grep", "--no-color", "--no-line-number", "--no-column", "-Fhoa", "-f", "-", base, "--"];
    let known = git.feed(
        &[&arguments[..], path.as_slice()].concat(),
        &Vec::from_iter(found.clone()).join(&b'\n'),
    );
    let known = known.unwrap_or_default();
    // Git prints only the longest of those that overlap, such as a login and its password.
    !found.iter().all(|credential| memchr::memmem::find(&known, credential).is_some())
}
