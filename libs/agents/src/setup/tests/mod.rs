//! Setting up in a scratch home.

mod bad_files;
mod file_shapes;
mod status_line;

use std::{collections::BTreeMap, fs, path::PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Files, SetupPlan, diagnose};
use crate::{AgentClient, Places, SettingsScope, clients, error::Result};

/// A home with a project in `shop`, and no variables. Paths are relative to the home.
pub struct User {
    pub places: Places,
    _scratch: TempDir,
}

impl User {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let places = Places {
            project: home.join("shop"),
            repository: home.join("shop"),
            xdg_config: home.join(".config"),
            variables: |_| None,
            home,
        };
        fs::create_dir(&places.project).unwrap();
        Self { places, _scratch: scratch }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.places.home.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Every file and folder, with its permissions and content.
    fn tree(&self) -> BTreeMap<PathBuf, (fs::Permissions, String)> {
        let describe = |entry: walkdir::DirEntry| {
            let permissions = entry.metadata().unwrap().permissions();
            let content = fs::read(entry.path()).unwrap_or_default();
            (entry.into_path(), (permissions, String::from_utf8_lossy(&content).into_owned()))
        };
        WalkDir::new(&self.places.home).into_iter().map(Result::unwrap).map(describe).collect()
    }

    /// Plans and saves, and gives the number of files that changed.
    fn run(
        &self,
        scope: SettingsScope,
        edit: impl FnOnce(&mut SetupPlan) -> Result<()>,
    ) -> Result<usize> {
        let files = Files::on_disk(&self.path("data"), &self.places.home)?;
        let mut plan = SetupPlan::new(&self.places, scope, files)?;
        edit(&mut plan)?;
        let changed = plan.files.changes().len();
        plan.files.save(scope).map(|()| changed)
    }

    pub fn set_up(&self, names: &[&str]) -> Result<usize> {
        let named: Vec<_> = names.iter().map(|name| clients::named(name).unwrap()).collect();
        self.run(SettingsScope::User, |plan| plan.add(&named))
    }

    pub fn set_up_project(&self, names: &[&str]) -> Result<usize> {
        let named: Vec<_> = names.iter().map(|name| clients::named(name).unwrap()).collect();
        self.run(SettingsScope::Project, |plan| plan.add(&named))
    }

    fn undo(&self, scope: SettingsScope) -> Result<usize> {
        self.run(scope, |plan| plan.remove(&plan.touched_clients()))
    }

    /// What `doctor` would say is wrong; empty if nothing is.
    pub fn problem(&self, client: &dyn AgentClient) -> String {
        let found = diagnose(&self.places).into_iter().find(|it| it.client.name() == client.name());
        found.unwrap().problem.unwrap_or_default()
    }
}

#[test]
fn each_listed_client_is_set_up_in_full_and_undone_without_a_trace() {
    for client in clients::all() {
        for scope in [SettingsScope::User, SettingsScope::Project] {
            let user = User::new();
            if client.server_files(&user.places, scope).is_empty() {
                continue;
            }
            let case = format!("{} in {} scope", client.name(), scope.name());
            let before = user.tree();
            assert_ne!(user.run(scope, |plan| plan.add(&[client])).unwrap(), 0, "{case}");
            assert!(!user.problem(client).contains("set up"), "{case}");
            assert_eq!(user.run(scope, |plan| plan.add(&[client])).unwrap(), 0, "{case}");
            user.undo(scope).unwrap();
            assert_eq!(user.tree(), before, "{case}");
        }
    }
}
