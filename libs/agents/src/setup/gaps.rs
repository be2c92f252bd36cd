//! What a client's settings lack for one run, in the form in which `setup` would write it.

use std::{io, path::Path};

use serde_json::Value;

use super::{
    SettingsFile, Switch,
    diagnosis::settings_files,
    parts::{SetupPart, SetupTarget},
    program::own_program,
};
use crate::{AgentClient, Places, SettingsScope};

pub(crate) const START_EVENT: &str = "SessionStart";

pub struct Gaps<'a> {
    target: SetupTarget<'a>,
    pub(crate) places: &'a Places,
    /// The user's own come first.
    pub(crate) files: Vec<SettingsFile<'a>>,
    starts_at_root: bool,
}

impl Gaps<'_> {
    /// For a client that starts in `folder`.
    pub(crate) fn examine(
        client: &'static dyn AgentClient,
        places: &Places,
        folder: &Path,
        then: impl FnOnce(&Gaps) -> io::Result<()>,
    ) -> io::Result<()> {
        let program = &own_program(SettingsScope::User).map_err(io::Error::other)?;
        then(&Gaps {
            target: SetupTarget { client, scope: SettingsScope::User, program },
            places,
            files: settings_files(client, places, program),
            starts_at_root: folder == places.project,
        })
    }

    pub(crate) fn are_hooks_off(&self) -> bool {
        self.target.client.switches().iter().any(|switch| {
            let Switch::AllHooks { pointer, off } = *switch else { return false };
            self.files.iter().rev().find_map(|file| file.value.pointer(pointer))
                == Some(&off.into())
        })
    }

    /// Most clients read a project's hooks only if they start at its root.
    fn has_hook(&self, event: &str) -> bool {
        let is_read =
            |file: &&SettingsFile| self.starts_at_root || file.scope() == self.target.scope;
        let mut hooks = self.files.iter().filter(is_read).flat_map(|file| file.hooks(event));
        hooks.any(|hook| hook.program.contains('$') || which::which(hook.program).is_ok())
    }

    pub(crate) fn has_start_hook(&self) -> bool {
        !self.are_hooks_off() && self.has_hook(START_EVENT)
    }

    /// Each event with its handler; none if the user has turned hooks off.
    pub(crate) fn all_hooks(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let events = self.target.client.hooked_events().filter(|_| !self.are_hooks_off());
        events.map(|event| (event, self.target.hook(event, self.target.program)))
    }

    pub(crate) fn missing_hooks(&self) -> impl Iterator<Item = (&'static str, Value)> {
        self.all_hooks().filter(|(event, _)| !self.has_hook(event))
    }

    pub(crate) fn missing_server(&self) -> Option<Value> {
        let is_listed = self.files.iter().any(|file| file.has(SetupPart::Server));
        (!is_listed).then(|| self.target.server(self.target.program))
    }
}
