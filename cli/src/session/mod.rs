//! A command's way to the node, in `calls`, and to the person, in `prompts`.

mod calls;
mod prompts;

use std::{
    env,
    path::{Path, PathBuf},
};

pub use calls::Callable;
use calls::SharedArguments;
use malote_api::{
    Client, Code, Home, OpError, Profile,
    workflow::{GetWorkflow, Workflow},
};
use malote_base::Language;
use malote_worktree::Workplace;

use crate::{arguments::Global, hooks, outcome::Result};

/// The caller's name, unless the person gives another.
pub const OPERATOR: &str = "operator";

#[derive(Clone)]
pub struct Session {
    pub home: Home,
    pub folder: PathBuf,
    pub global: Global,
    client: Client,
    shared: SharedArguments,
}

impl Session {
    pub fn new(global: Global, profile: Profile) -> Result<Self> {
        Language::from_environment()?;
        // Most commands work from a folder that was deleted, if they are told the project.
        let home = Home::from_environment()?;
        let folder = env::current_dir().unwrap_or_else(|_| "/".into());
        Ok(Self {
            client: Client::for_command(home.clone(), &folder, profile),
            shared: SharedArguments::of(&global),
            home,
            folder,
            global,
        })
    }

    /// As if the command had been typed in another folder.
    pub fn in_folder(&self, folder: &Path) -> Self {
        let client = Client::for_command(self.home.clone(), folder, Profile::Core);
        Self { folder: folder.to_owned(), client, ..self.clone() }
    }

    /// The same for a folder that the person may have named.
    pub fn at(&self, given: Option<&Path>) -> Result<Self> {
        let Some(given) = given else { return Ok(self.in_folder(&self.folder)) };
        let folder = given.canonicalize().ok().filter(|folder| folder.is_dir());
        Ok(self.in_folder(
            &folder.ok_or_else(|| OpError::invalid(given.display(), "is not a folder"))?,
        ))
    }

    pub fn work_tree(&self) -> Result<PathBuf> {
        Workplace::of(&self.folder).worktree.ok_or_else(|| {
            OpError::new(
                Code::NoRepository,
                "this folder is not in a git work tree",
                "Run it in the repository.",
            )
        })
    }

    /// The project's folder that the command is in, or else the one that it has on this device.
    pub async fn checkout(&self) -> Result<PathBuf> {
        checkout_of(&self.workflow(None).await?)
    }

    /// That of a feature, or else the one that moved last. Its contracts are not checked.
    pub async fn workflow(&self, feature: Option<String>) -> Result<Workflow> {
        Ok(self.call(&GetWorkflow { feature, contracts: Some(false) }).await?.value)
    }

    /// Hands the node what hooks and sandboxed runs have left for it.
    pub async fn catch_up(&self) {
        hooks::spool::deliver(&self.home).await;
        let workplace = Workplace::of(&self.folder);
        hooks::outbox::deliver(&self.home, &workplace, &self.client, self.caller()).await;
    }

    /// The name that the person gave, if any.
    pub fn agent(&self) -> Option<&str> {
        self.global.agent.as_deref().filter(|name| !name.trim().is_empty())
    }

    /// The name in which the command calls the node.
    pub fn caller(&self) -> &str {
        self.agent().unwrap_or(OPERATOR)
    }
}

pub fn checkout_of(workflow: &Workflow) -> Result<PathBuf> {
    workflow.root.clone().ok_or_else(|| {
        OpError::new(
            Code::NoProject,
            "the project has no folder on this device",
            "Run `malote init` in its clone.",
        )
    })
}
