//! Adding Malote's parts to a settings file, and telling them from the user's to take them out.

use std::path::Path;

use serde_json::Value;

use super::{
    parts::{FoundHook, Permission, SetupPart, SetupTarget},
    record::{Memo, StateBeforeSetup},
};
use crate::editing::{
    Fault,
    document::{END, ParsedSettings, ancestors},
};

/// The keys of a server's entry by which a user makes it their own.
const LAUNCH_KEYS: [&str; 4] = ["command", "args", "env", "environment"];

pub struct Settings<'a> {
    pub target: SetupTarget<'a>,
    pub document: ParsedSettings<'a>,
    pub memo: &'a mut Memo,
}

impl Settings<'_> {
    pub fn add(&mut self, part: SetupPart) -> Result<(), Fault> {
        match part {
            SetupPart::Server => self.add_server(),
            SetupPart::Permission(permission) => self.add_permission(permission),
            SetupPart::Hook(event) => self.add_hook(event),
        }
    }

    pub fn remove(&mut self, part: SetupPart) -> Result<(), Fault> {
        match part {
            SetupPart::Server => self.remove_server(),
            SetupPart::Permission(permission) => self.remove_permission(permission),
            SetupPart::Hook(event) => self.remove_hook(event),
        }
    }

    pub fn has_own(&self, part: SetupPart) -> bool {
        let server = self.document.get(self.target.server_pointer());
        match part {
            SetupPart::Server => server.is_some_and(|entry| self.is_own_server(entry)),
            SetupPart::Permission(permission) => {
                self.find_permission(permission).is_some() && self.owns_permission(permission)
            }
            SetupPart::Hook(event) => !self.own_hooks(event).is_empty(),
        }
    }

    fn add_server(&mut self) -> Result<(), Fault> {
        let target = self.target;
        let pointer = self.target.server_pointer();
        self.document.check_shape(pointer, false)?;
        let Some(entry) = self.document.get(pointer).cloned() else {
            return self.insert(pointer, target.server(target.program));
        };
        // Such as an entry that gives an address.
        let Some(program) = target.server_program(&entry) else { return Ok(()) };
        let was_added = self.memo.added.contains(pointer);
        let has_moved = Path::new(program).is_absolute() && !Path::new(program).exists();
        // The entries of clients without hooks are so plain that a person writes the same.
        if !was_added && !has_moved && !target.client.has_hooks() && self.is_own_server(&entry) {
            self.memo.found.insert(pointer.to_owned());
        }
        if self.is_own_server(&entry) || was_added && target.could_have_written(program) {
            let at = [pointer, target.client.program_pointer()].concat();
            self.document.replace(&at, &target.program.into())?;
        }
        for (key, value) in target.client.server_options() {
            if entry.get(key).is_none() {
                self.insert(&format!("{pointer}/{key}"), value)?;
            }
        }
        Ok(())
    }

    fn remove_server(&mut self) -> Result<(), Fault> {
        let pointer = self.target.server_pointer();
        let Some(entry) = self.document.get(pointer) else { return Ok(()) };
        if self.is_own_server(entry) {
            return self.take_out(pointer);
        }
        for (key, value) in self.target.client.server_options() {
            let at = format!("{pointer}/{key}");
            if self.memo.added.contains(&at) && self.document.get(&at) == Some(&value) {
                self.document.remove(&at)?;
            }
        }
        Ok(())
    }

    fn is_own_server(&self, entry: &Value) -> bool {
        let target = self.target;
        let pointer = self.target.server_pointer();
        let program = target.server_program(entry).filter(|name| target.could_have_written(name));
        let Some(own) = program.map(|program| target.server(program)) else { return false };
        if self.memo.added.contains(pointer) {
            // Clients add fields of their own, and an empty `env`.
            let is_set = |value: &&Value| value.as_object().is_none_or(|fields| !fields.is_empty());
            return LAUNCH_KEYS.iter().all(|key| entry.get(key).filter(is_set) == own.get(key));
        }
        let was_completed = self.memo.added.iter().any(|added| added.starts_with(pointer));
        *entry == own && !was_completed && !self.memo.found.contains(pointer)
    }

    fn add_permission(&mut self, permission: Permission) -> Result<(), Fault> {
        let pointer = format!("{}/{END}", permission.list);
        if self.find_permission(permission).is_none() {
            return self.insert(&pointer, permission.rule.into());
        }
        if !self.owns_permission(permission) {
            self.memo.found.insert(pointer);
        }
        Ok(())
    }

    fn remove_permission(&mut self, permission: Permission) -> Result<(), Fault> {
        match self.find_permission(permission).filter(|_| self.owns_permission(permission)) {
            Some(index) => self.take_out(&format!("{}/{index}", permission.list)),
            None => Ok(()),
        }
    }

    fn find_permission(&self, permission: Permission) -> Option<usize> {
        let rules = self.document.get(permission.list)?.as_array()?;
        rules.iter().rposition(|rule| rule == permission.rule)
    }

    /// With no record, the hooks beside it show that `setup` wrote this file.
    fn owns_permission(&self, permission: Permission) -> bool {
        let pointer = format!("{}/{END}", permission.list);
        let has_own_hooks =
            self.target.client.hooked_events().any(|event| !self.own_hooks(event).is_empty());
        self.memo.added.contains(&pointer) || has_own_hooks && !self.memo.found.contains(&pointer)
    }

    fn add_hook(&mut self, event: &str) -> Result<(), Fault> {
        let handler = self.target.hook(event, self.target.program);
        if self.target.hooks_in(&self.document.value, event).is_empty() {
            let group = serde_json::json!({ "hooks": [handler] });
            return self.insert(&format!("/hooks/{event}/{END}"), group);
        }
        self.own_hooks(event).into_iter().try_for_each(|(group, index)| {
            let at = format!("/hooks/{event}/{group}/hooks/{index}/command");
            self.document.replace(&at, &handler["command"])
        })
    }

    fn remove_hook(&mut self, event: &str) -> Result<(), Fault> {
        for (group, index) in self.own_hooks(event).into_iter().rev() {
            let group = format!("/hooks/{event}/{group}");
            if self.document.get(&format!("{group}/hooks/1")).is_some() {
                self.document.remove(&format!("{group}/hooks/{index}"))?;
            } else {
                self.take_out(&group)?;
            }
        }
        Ok(())
    }

    /// Each as its group, and its place in the group.
    fn own_hooks(&self, event: &str) -> Vec<(usize, usize)> {
        let was_added = self.memo.added.contains(&format!("/hooks/{event}/{END}"));
        let is_own = |hook: &FoundHook| {
            let own = self.target.hook(event, &hook.program);
            self.target.could_have_written(&hook.program)
                && (*hook.handler == own || was_added && hook.handler["command"] == own["command"])
        };
        let hooks = self.target.hooks_in(&self.document.value, event);
        hooks.into_iter().filter(is_own).map(|hook| (hook.group, hook.index)).collect()
    }

    pub(super) fn insert(&mut self, pointer: &str, value: Value) -> Result<(), Fault> {
        if self.document.is_blank() && self.memo.origin != Some(StateBeforeSetup::Absent) {
            self.memo.origin = Some(StateBeforeSetup::Blank);
        }
        let holder = self.document.holder(pointer);
        if let Some(source) = self.document.hollow(holder) {
            self.memo.hollow.insert(holder.to_owned(), source);
        }
        self.memo.found.remove(pointer);
        self.memo.added.insert(pointer.to_owned());
        self.document.insert(pointer, value)
    }

    /// Removes a value, and whatever was there only to hold it.
    pub(super) fn take_out(&mut self, pointer: &str) -> Result<(), Fault> {
        self.document.remove(pointer)?;
        for holder in ancestors(pointer) {
            if self.document.hollow(holder).is_none() {
                continue;
            }
            if let Some(source) = self.memo.hollow.get(holder) {
                return self.document.restore_hollow(holder, source);
            }
            if !holder.is_empty() || self.memo.origin != Some(StateBeforeSetup::Present) {
                self.document.remove(holder)?;
            }
        }
        Ok(())
    }
}
