//! Every edit of one run, made in memory.

use std::path::{Path, PathBuf};

use malote_base::BestEffort;

use super::{
    Files,
    instructions::{self, IMPORT, LESSON, SHARED_FILE},
    parts::{SetupPart, SetupTarget},
    program::own_program,
    settings::Settings,
};
use crate::{
    AgentClient, Places, SettingsScope, SetupError, clients,
    editing::{Fault, document::ParsedSettings, replace::real_path},
    error::Result,
};

pub struct SetupPlan<'a> {
    pub files: Files,
    /// What was left as it is, and why.
    pub notes: Vec<String>,
    /// Whether `add` also puts Malote before each client's status line.
    pub wraps_status_line: bool,
    places: &'a Places,
    scope: SettingsScope,
    program: String,
}

impl<'a> SetupPlan<'a> {
    pub fn new(places: &'a Places, scope: SettingsScope, files: Files) -> Result<Self> {
        if scope == SettingsScope::Project && places.project_is_home() {
            return Err(SetupError::ProjectIsHome);
        }
        let program = own_program(scope)?;
        Ok(Self { files, notes: Vec::new(), wraps_status_line: false, places, scope, program })
    }

    pub fn supports(&self, client: &'static dyn AgentClient) -> bool {
        !client.server_files(self.places, self.scope).is_empty()
    }

    /// The clients that may have something to undo, installed or not.
    pub fn touched_clients(&self) -> Vec<&'static dyn AgentClient> {
        let is_touched = |client: &&'static dyn AgentClient| {
            let settings = self.settings_files(*client).into_iter().map(|(path, _)| path);
            let mut paths = settings.chain(self.importer(*client));
            paths.any(|path| self.files.may_hold_malote(&path))
        };
        clients::all().filter(is_touched).collect()
    }

    pub fn add(&mut self, clients: &[&'static dyn AgentClient]) -> Result<()> {
        for &client in clients {
            self.edit_settings(client, |settings, part| settings.add(part))?;
            let is_asked_for = self.wraps_status_line;
            self.edit_status_line(client, |it, pointer| it.add_status_line(pointer, is_asked_for))?;
        }
        if self.scope == SettingsScope::User || clients.is_empty() {
            return Ok(());
        }
        self.files.edit(&self.shared_file(), |text, _| instructions::put_block(text, LESSON))?;
        for path in clients.iter().filter_map(|client| self.importer(*client)).collect::<Vec<_>>() {
            self.files.edit(&path, |text, _| {
                if instructions::imports_shared_file(text) {
                    return Ok(());
                }
                instructions::put_block(text, IMPORT)
            })?;
        }
        Ok(())
    }

    pub fn remove(&mut self, clients: &[&'static dyn AgentClient]) -> Result<()> {
        for &client in clients {
            self.edit_status_line(client, |settings, pointer| {
                settings.remove_status_line(pointer)
            })?;
            self.edit_settings(client, |settings, part| settings.remove(part))?;
            for (path, _) in self.settings_files(client) {
                self.files.forget(&path);
            }
            if let Some(path) = self.file_with_server(client) {
                self.notes.push(format!(
                    "The malote server in {} stays, as it was written or changed by hand.",
                    path.display()
                ));
            }
        }
        if self.scope == SettingsScope::User {
            return Ok(());
        }
        let staying: Vec<_> = clients::all()
            .filter(|client| !clients.contains(client) && self.was_set_up(*client))
            .collect();
        let needed: Vec<_> = staying.iter().filter_map(|client| self.importer(*client)).collect();
        let mut paths: Vec<_> =
            clients.iter().filter_map(|client| self.importer(*client)).collect();
        paths.retain(|path| needed.iter().all(|other| !is_same_file(path, other)));
        paths.extend(staying.is_empty().then(|| self.shared_file()));
        for path in paths {
            if self.files.may_hold_malote(&path) {
                self.files.edit(&path, |text, _| instructions::remove_block(text))?;
                self.files.forget(&path);
            }
        }
        Ok(())
    }

    fn settings_files(&self, client: &'static dyn AgentClient) -> Vec<(PathBuf, Vec<SetupPart>)> {
        SetupTarget { client, scope: self.scope, program: &self.program }.files(self.places)
    }

    fn edit_settings(
        &mut self,
        client: &'static dyn AgentClient,
        mut edit: impl FnMut(&mut Settings, SetupPart) -> Result<(), Fault>,
    ) -> Result<()> {
        let target = SetupTarget { client, scope: self.scope, program: &self.program };
        for (path, parts) in target.files(self.places) {
            self.files.edit(&path, |text, memo| {
                let mut settings =
                    Settings { target, document: ParsedSettings::parse(&path, text)?, memo };
                parts.into_iter().try_for_each(|part| edit(&mut settings, part))
            })?;
        }
        Ok(())
    }

    fn edit_status_line(
        &mut self,
        client: &'static dyn AgentClient,
        edit: impl FnOnce(&mut Settings, &str) -> Result<(), Fault>,
    ) -> Result<()> {
        let Some((pointer, name)) = client.status_line().zip(client.hook_file()) else {
            return Ok(());
        };
        let target = SetupTarget { client, scope: self.scope, program: &self.program };
        let path = client.folder(self.places, self.scope).join(name);
        self.files.edit(&path, |text, memo| {
            let document = ParsedSettings::parse(&path, text)?;
            edit(&mut Settings { target, document, memo }, pointer)
        })
    }

    fn file_with_server(&mut self, client: &'static dyn AgentClient) -> Option<PathBuf> {
        let pointer = client.server_pointer(self.scope);
        client.server_files(self.places, self.scope).into_iter().find(|path| {
            let has_server = self.files.edit(path, |text, _| {
                Ok(ParsedSettings::parse(path, text)?.get(pointer).is_some())
            });
            has_server.unwrap_or(false)
        })
    }

    /// Only looks, so a file that does not parse is no obstacle.
    fn was_set_up(&mut self, client: &'static dyn AgentClient) -> bool {
        let mut found = false;
        self.edit_settings(client, |settings, part| {
            found |= settings.has_own(part);
            Ok(())
        })
        .best_effort();
        found
    }

    fn shared_file(&self) -> PathBuf {
        self.places.project.join(SHARED_FILE)
    }

    /// The file through which a client reaches the shared one, unless they are one file.
    fn importer(&self, client: &'static dyn AgentClient) -> Option<PathBuf> {
        let path = self.places.project.join(client.instruction_file()?);
        (self.scope == SettingsScope::Project && !is_same_file(&path, &self.shared_file()))
            .then_some(path)
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    real_path(one) == real_path(other)
}
