//! What Malote asks of each client. A default is what most clients do.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    Places, SettingsScope,
    hooks::{CommandOutcome, Hook, HookReader, Quota, ToolReader},
    launch::Launch,
    setup::{Finding, Gaps, Permission, SettingsFile, Switch},
    transcripts::{Bookmark, EventSink, FoundSessions, Reading, Transcript},
};

pub trait AgentClient: Sync {
    // Names

    /// As it is typed in a command.
    fn name(&self) -> &'static str;

    /// As its maker writes it.
    fn title(&self) -> &'static str;

    /// What else a person may type for it in a command.
    fn aliases(&self) -> &'static [&'static str] {
        &[]
    }

    /// The name that it gives its MCP servers, under which its agent holds leases.
    fn agent_name(&self) -> &'static str {
        self.name()
    }

    /// The names besides `name` and `agent_name` by which mail reaches its agent.
    fn mail_names(&self) -> &'static [&'static str] {
        &[]
    }

    // Launch

    /// Its executable, if it has one.
    fn program(&self) -> Option<&'static str> {
        Some(self.name())
    }

    /// An editor opens the folder that it is given; a terminal's client, the one that it starts in.
    fn is_editor(&self) -> bool {
        false
    }

    /// The flag that makes it ask for no permissions.
    fn yolo_flag(&self) -> Option<&'static str> {
        None
    }

    /// The flags before the first prompt of a session at a terminal; none if it takes no prompt.
    fn prompt_flags(&self) -> Option<&'static [&'static str]> {
        None
    }

    /// Gives one run what it can of the hooks and the server that its settings lack.
    fn lend(&self, _gaps: &Gaps, _launch: &mut Launch) -> io::Result<()> {
        Ok(())
    }

    /// Whether `give_brief` works for this run.
    fn takes_brief(&self, _launch: &Launch) -> bool {
        false
    }

    /// Puts the brief before a run's first prompt, with no hook.
    fn give_brief(&self, _brief: &str, _launch: &mut Launch) -> io::Result<()> {
        Ok(())
    }

    /// The variables that it sets for the commands that it confines.
    fn sandbox_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// The shell command that connects it to an HTTP door, whose address is given quoted.
    fn remote_command(&self, _url: &str) -> Option<String> {
        None
    }

    // Settings

    /// The folder of the user's own settings.
    fn user_folder(&self, places: &Places) -> PathBuf;

    /// The folder of a project's settings.
    fn project_folder(&self, places: &Places) -> PathBuf {
        places.project.join(format!(".{}", self.name()))
    }

    fn folder(&self, places: &Places, scope: SettingsScope) -> PathBuf {
        match scope {
            SettingsScope::User => self.user_folder(places),
            SettingsScope::Project => self.project_folder(places),
        }
    }

    /// Whether its files show that it is installed.
    fn has_settings(&self, places: &Places) -> bool {
        self.user_folder(places).is_dir()
    }

    /// The files that list its MCP servers; none if it has no such file in this scope.
    fn server_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf>;

    /// Where Malote's entry stands in such a file.
    fn server_pointer(&self, _scope: SettingsScope) -> &'static str {
        "/mcpServers/malote"
    }

    /// Malote's entry, without `server_options`.
    fn server_entry(&self, program: &str) -> Value {
        json!({ "command": program, "args": ["mcp"] })
    }

    /// Where the program stands within that entry.
    fn program_pointer(&self) -> &'static str {
        "/command"
    }

    /// The settings that an entry written by hand needs too.
    fn server_options(&self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    /// The name of the file in `folder` that takes its hooks. With none, `setup` adds no hooks.
    fn hook_file(&self) -> Option<&'static str> {
        None
    }

    /// How long it is to wait for a hook, in the unit that its settings use.
    fn hook_timeout(&self, _event: &str) -> u32 {
        5
    }

    /// The rule in the hook file that lets it call Malote's tools, if the server's entry cannot.
    fn permission(&self) -> Option<Permission> {
        None
    }

    /// Where the hook file has its status line, whose input tells its quota.
    fn status_line(&self) -> Option<&'static str> {
        None
    }

    /// The quota in that input.
    fn quota(&self, _input: &Value) -> Option<Quota> {
        None
    }

    /// The file that it reads in place of `AGENTS.md`.
    fn instruction_file(&self) -> Option<&'static str> {
        None
    }

    /// The files whose settings it also obeys, and which `setup` never writes.
    fn overriding_files(&self, _places: &Places, _scope: SettingsScope) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The settings by which a user can turn Malote off.
    fn switches(&self) -> &'static [Switch] {
        &[]
    }

    /// The approvals that its settings show to be missing. The user's own files come first.
    fn missing_approvals(&self, _files: &[SettingsFile], _places: &Places) -> Vec<Finding> {
        Vec::new()
    }

    /// What to tell the user of the approvals that cannot be read from its settings.
    fn approval_step(&self, _scope: SettingsScope) -> Option<&'static str> {
        None
    }

    // Hooks and transcripts

    /// Its events by name, and how each is read. `setup` adds a hook for each to the hook file.
    fn events(&self) -> &'static [(&'static str, HookReader)] {
        &[]
    }

    /// Its tools by name, and how a call of each is read.
    fn tools(&self) -> &'static [(&'static str, ToolReader)] {
        &[]
    }

    /// Whether a payload is its own, though the hook came from another client's settings.
    fn has_sent(&self, _payload: &Value) -> bool {
        false
    }

    /// Where a payload has its session's id, if not in `session_id`.
    fn session_pointer(&self) -> Option<&'static str> {
        None
    }

    /// Where a payload has its folder, if not in `cwd`.
    fn folder_pointer(&self) -> Option<&'static str> {
        None
    }

    /// How a shell command ended, when its hook reports no error.
    fn command_outcome(&self, _hook: &Hook) -> CommandOutcome {
        CommandOutcome::default()
    }

    /// The id by which its transcript knows a step for which a hook sends none.
    fn step_id(&self, _hook: &Hook) -> Option<String> {
        None
    }

    /// The size of the model's context, if its fall is the only sign of a compaction.
    fn context_tokens(&self, _hook: &Hook) -> Option<u64> {
        None
    }

    /// Adds its sessions that began in one of these folders or below it.
    fn find_transcripts(&self, _places: &Places, _roots: &[&Path], _found: &mut FoundSessions) {}

    /// Gives a transcript's events after the bookmark, and moves that past them.
    fn read_transcript(
        &self,
        _transcript: &Transcript,
        _bookmark: &mut Bookmark,
        _sink: EventSink<'_>,
    ) -> io::Result<Reading> {
        Ok(Reading::default())
    }

    /// What a hook prints for the agent to read `context`, if not in the usual form.
    fn hook_reply(&self, _context: &str) -> Option<Value> {
        None
    }
}

impl dyn AgentClient {
    /// Whether `setup` gives it hooks, so that its work is recorded.
    pub fn has_hooks(&self) -> bool {
        self.hook_file().is_some()
    }

    pub fn is_installed(&self, places: &Places) -> bool {
        self.has_settings(places) || self.program().is_some_and(|name| which::which(name).is_ok())
    }

    /// Every name by which mail reaches its agent.
    pub fn recipient_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.name(), self.agent_name()].into_iter().chain(self.mail_names().iter().copied())
    }

    /// The events at which `setup` has it call `malote hook`.
    pub(crate) fn hooked_events(&self) -> impl Iterator<Item = &'static str> + use<> {
        let events = if self.has_hooks() { self.events() } else { &[] };
        events.iter().map(|(name, _)| *name)
    }
}

impl PartialEq for dyn AgentClient {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}
