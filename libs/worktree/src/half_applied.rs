//! A work tree that `malote resume` is changing, or died while changing. It is nobody's work.

use std::{fs, path::Path};

use malote_base::{Language, say};
use serde::Deserialize;

use crate::{
    error::{Result, WorktreeError},
    workplace,
};

#[derive(Default, Deserialize)]
pub struct HalfApplied {
    /// Whose work was being laid; none if the work tree was still being made.
    line_id: Option<malote_base::RecordId>,
}

impl HalfApplied {
    /// In the git folder. It holds `JOURNAL` from before the first write until after the last.
    pub const FOLDER: &str = "malote-applying";
    pub const JOURNAL: &str = "journal.json";
    /// In the git folder of a new work tree, until it has its commit's files.
    pub const UNFILLED: &str = "malote-checking-out";

    pub fn at(root: &Path) -> Option<Self> {
        let folder = workplace::git_folder(root);
        match fs::read(folder.join(Self::FOLDER).join(Self::JOURNAL)) {
            Ok(journal) => Some(serde_json::from_slice(&journal).unwrap_or_default()),
            Err(_) => folder.join(Self::UNFILLED).exists().then(Self::default),
        }
    }

    fn words(language: Language) -> &'static str {
        language.pick(
            "This work tree is half applied: a `malote resume` or `continue` was interrupted while \
             changing it.",
            "Esta worktree está aplicada pela metade: um `malote resume` ou `continue` foi \
             interrompido ao alterá-la.",
        )
    }

    fn advice(&self, language: Language) -> String {
        match self.line_id {
            Some(line) => say!(
                language,
                "Before any other work, finish with `malote resume --apply --from {line:.8}`, or \
                 go back with `malote resume --undo`. No snapshot is taken until then.",
                "Antes de qualquer outro trabalho, conclua com `malote resume --apply --from \
                 {line:.8}`, ou volte com `malote resume --undo`. Até lá, nenhum snapshot é feito.",
            ),
            None => say!(
                language,
                "Take it away with `git worktree remove --force`, and apply again.",
                "Remova-a com `git worktree remove --force`, e aplique de novo.",
            ),
        }
    }

    /// All of it, for a person or an agent.
    pub fn warning(&self, language: Language) -> String {
        format!("{} {}", Self::words(language), self.advice(language))
    }

    pub fn error(&self, root: &Path) -> WorktreeError {
        WorktreeError::HalfApplied { root: root.to_owned(), advice: self.advice(Language::English) }
    }

    pub fn refuse(root: &Path) -> Result<()> {
        Self::at(root).map_or(Ok(()), |half| Err(half.error(root)))
    }
}
