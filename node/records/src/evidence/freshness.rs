//! Whether evidence still covers the code in this device's checkout.

use std::{
    fs,
    io::{self, ErrorKind},
    path::Path,
};

use data_encoding::HEXLOWER;
use malote_api::{
    Result,
    evidence::{Artifact, ArtifactFinding, DeclaredArtifact, Freshness},
};
use malote_base::{Language, say};
use malote_worktree::{Tree, inside};
use sha2::{Digest, Sha256};

use crate::{Context, projects};

const LARGEST_HASHED: u64 = 50 << 20;
const MOST_NAMED: usize = 20;

pub(super) struct FreshnessVerdict {
    pub freshness: Freshness,
    pub changed: Vec<String>,
    pub explanation: String,
}

fn sha256(root: &Path, path: &str) -> io::Result<String> {
    let path = inside(root, path)?;
    match path.metadata()? {
        found if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        found if found.len() > LARGEST_HASHED => Err(io::Error::other("it is over 50 MB")),
        _ => Ok(HEXLOWER.encode(&Sha256::digest(fs::read(path)?))),
    }
}

pub(super) fn of_file(
    context: &Context<'_>,
    declared: &DeclaredArtifact,
) -> Result<ArtifactFinding> {
    let finding = |freshness, reason: &str| ArtifactFinding {
        freshness,
        current_sha256: None,
        reason: Some(reason.to_owned()),
    };
    let Some(root) = projects::folder_here(context)? else {
        return Ok(finding(Freshness::Unverifiable, "the project has no folder on this device"));
    };
    let path = declared.path.clone();
    let hashed = context.ask(&("sha256", root.to_string_lossy().as_ref(), &declared.path), {
        let root = root.clone();
        move |_| sha256(&root, &path).map_err(|error| (error.kind(), error.to_string()))
    });
    Ok(match hashed {
        Some(Ok(hash)) if hash == declared.sha256 => ArtifactFinding {
            freshness: Freshness::CoversCurrent,
            current_sha256: Some(hash),
            reason: None,
        },
        Some(Ok(hash)) => ArtifactFinding {
            current_sha256: Some(hash),
            ..finding(Freshness::Stale, "the file has changed")
        },
        Some(Err((ErrorKind::NotFound | ErrorKind::NotADirectory, _))) => {
            finding(Freshness::Missing, "the file does not exist")
        }
        Some(Err((_, reason))) => finding(Freshness::Unverifiable, &reason),
        None => finding(Freshness::Unverifiable, "not checked"),
    })
}

fn files_changed(
    language: Language,
    mut changed: Vec<String>,
    freshness: Freshness,
) -> FreshnessVerdict {
    let explanation = match changed.len() {
        1 => say!(language, "1 file has changed since", "1 arquivo mudou desde então"),
        count => say!(
            language,
            "{count} files have changed since",
            "{count} arquivos mudaram desde então"
        ),
    };
    changed.truncate(MOST_NAMED);
    FreshnessVerdict { freshness, changed, explanation }
}

pub(super) fn of_tree(
    context: &Context<'_>,
    ran_on: Option<&(Tree, String)>,
) -> Result<FreshnessVerdict> {
    let language = context.language;
    let verdict = |freshness, english, portuguese| FreshnessVerdict {
        freshness,
        changed: Vec::new(),
        explanation: language.pick(english, portuguese).to_owned(),
    };
    let Some((then, hash)) = ran_on.cloned() else {
        return Ok(verdict(
            Freshness::Unverifiable,
            "the code that it ran on is not known",
            "não se sabe em que código rodou",
        ));
    };
    let Some(root) = projects::repository_here(context)? else {
        return Ok(verdict(
            Freshness::Unverifiable,
            "this device has no checkout to compare",
            "este dispositivo não tem checkout para comparar",
        ));
    };
    // The files that differ; or, where those cannot be told, whether any does.
    let compared =
        context.ask(&("tree", root.display().to_string(), hash.clone()), move |survey| {
            let now = survey.tree(&root).as_ref().ok()?;
            Some(match then.changed_in(now, &root) {
                Some(changed) => Ok(changed),
                None => Err(now.hash(&root).ok()? != hash),
            })
        });
    Ok(match compared.flatten() {
        Some(Ok(changed)) if !changed.is_empty() => {
            files_changed(language, changed, Freshness::Stale)
        }
        Some(Err(true)) => verdict(
            Freshness::Stale,
            "it ran on other code, of a commit that this clone lacks",
            "rodou em outro código, de um commit que este clone não tem",
        ),
        Some(_) => verdict(
            Freshness::CoversCurrent,
            "it covers the code as it is here now",
            "cobre o código como está aqui agora",
        ),
        None => verdict(
            Freshness::Unverifiable,
            "this checkout could not be read",
            "não foi possível ler este checkout",
        ),
    })
}

/// For evidence that was tied to files whose names were erased, or have not arrived.
pub(super) fn of_unknown_files(language: Language) -> FreshnessVerdict {
    let explanation = language.pick(
        "some of its files are not known here",
        "alguns de seus arquivos não são conhecidos aqui",
    );
    FreshnessVerdict {
        freshness: Freshness::Unverifiable,
        changed: Vec::new(),
        explanation: explanation.into(),
    }
}

pub(super) fn worst(
    language: Language,
    of_tree: Option<FreshnessVerdict>,
    artifacts: &[Artifact],
) -> FreshnessVerdict {
    let freshness = artifacts
        .iter()
        .map(|artifact| artifact.finding.freshness)
        .max()
        .unwrap_or(Freshness::NoArtifacts);
    if let Some(verdict) = of_tree.filter(|verdict| verdict.freshness >= freshness) {
        return verdict;
    }
    let explanation = match freshness {
        Freshness::Stale | Freshness::Missing => {
            let changed = artifacts
                .iter()
                .filter(|artifact| artifact.finding.freshness >= Freshness::Missing);
            return files_changed(
                language,
                changed.map(|artifact| artifact.declared.path.clone()).collect(),
                freshness,
            );
        }
        Freshness::Unverifiable => language.pick(
            "its files cannot be checked here",
            "seus arquivos não podem ser conferidos aqui",
        ),
        Freshness::CoversCurrent => {
            language.pick("its files are unchanged", "seus arquivos não mudaram")
        }
        Freshness::NoArtifacts => {
            language.pick("nothing ties it to the code", "nada a liga ao código")
        }
    };
    FreshnessVerdict { freshness, changed: Vec::new(), explanation: explanation.to_owned() }
}
