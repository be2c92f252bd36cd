//! Where a project's files are on this device.

use std::path::{Path, PathBuf};

use malote_api::{Code, OpError, Result};
use malote_worktree::Workplace;

use super::{WORKSPACE, linking::linked};
use crate::Context;

/// A folder that the person linked, or a work tree of that repository.
pub struct Checkout {
    pub root: PathBuf,
    pub is_git: bool,
}

fn checkout_of(context: &Context<'_>, workplace: &Workplace) -> Result<Option<Checkout>> {
    let link =
        linked(context.view, workplace)?.filter(|&(_, project)| project == context.view.space());
    Ok(link.map(|(folder, _)| match &workplace.worktree {
        Some(worktree) if workplace.repository.as_deref() == Some(folder) => {
            Checkout { root: worktree.clone(), is_git: true }
        }
        // A repository above the linked folder, or inside it, was not linked.
        _ => Checkout { root: folder.to_owned(), is_git: folder.join(".git").exists() },
    }))
}

/// The caller's, if it is in the project.
pub fn checkout(context: &Context<'_>) -> Result<Option<Checkout>> {
    checkout_of(context, &context.caller.workplace)
}

pub fn no_repository() -> OpError {
    OpError::new(
        Code::NoRepository,
        "this folder is not a git work tree of the project",
        "Do it in a clone where `malote init` was run.",
    )
}

/// The caller's work tree.
pub fn repository(context: &Context<'_>) -> Result<PathBuf> {
    checkout(context)?
        .filter(|checkout| checkout.is_git)
        .map(|checkout| checkout.root)
        .ok_or_else(no_repository)
}

/// The caller's checkout, or else the folder that the project has here.
pub(crate) fn folder_here(context: &Context<'_>) -> Result<Option<PathBuf>> {
    if context.caller.remote.is_some() {
        return Ok(checkout_here(context)?.map(|checkout| checkout.root));
    }
    let workspace =
        context.view.get(WORKSPACE, ())?.map(PathBuf::from).filter(|path| path.is_absolute());
    Ok(checkout(context)?.map(|checkout| checkout.root).or(workspace))
}

/// The caller's checkout, or else the project's folder here if the person linked that.
pub fn checkout_here(context: &Context<'_>) -> Result<Option<Checkout>> {
    match (checkout(context)?, context.view.get(WORKSPACE, ())?) {
        (None, Some(workspace)) => checkout_of(context, &Workplace::of(Path::new(&workspace))),
        (callers, _) => Ok(callers),
    }
}

/// The same, if git may be run there.
pub fn repository_here(context: &Context<'_>) -> Result<Option<PathBuf>> {
    Ok(checkout_here(context)?.filter(|checkout| checkout.is_git).map(|checkout| checkout.root))
}
