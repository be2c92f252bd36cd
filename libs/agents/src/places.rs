//! The folders of this machine from which each client finds its settings.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use etcetera::{BaseStrategy, base_strategy::Xdg};

use crate::{SetupError, error::Result};

/// Whose settings: the user's own, or those that a project shares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SettingsScope {
    #[default]
    User,
    Project,
}

impl SettingsScope {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
        }
    }
}

pub struct Places {
    pub home: PathBuf,
    /// The root of the work tree, or the folder itself outside git.
    pub project: PathBuf,
    /// The root of the repository's main work tree.
    pub(crate) repository: PathBuf,
    pub(crate) xdg_config: PathBuf,
    /// Gives the path that an environment variable holds.
    pub(crate) variables: fn(&str) -> Option<PathBuf>,
}

impl Places {
    pub fn new(project: &Path, repository: &Path) -> Result<Self> {
        let xdg = Xdg::new().map_err(|error| SetupError::NoHome(error.to_string()))?;
        Ok(Self {
            home: xdg.home_dir().to_owned(),
            project: project.to_owned(),
            repository: repository.to_owned(),
            xdg_config: xdg.config_dir(),
            variables: |name| path::absolute(env::var_os(name)?).ok(),
        })
    }

    /// There, a client's project files are its user files.
    pub(crate) fn project_is_home(&self) -> bool {
        self.home.canonicalize().is_ok_and(|home| home == self.project)
    }

    /// The folder that a variable names, or else `usual` in the home folder.
    pub(crate) fn moved_by(&self, variable: &str, usual: &str) -> PathBuf {
        (self.variables)(variable).unwrap_or_else(|| self.home.join(usual))
    }

    /// Where desktop editors keep their settings.
    pub(crate) fn editors(&self) -> PathBuf {
        if cfg!(target_os = "macos") {
            self.home.join("Library/Application Support")
        } else {
            self.xdg_config.clone()
        }
    }
}
