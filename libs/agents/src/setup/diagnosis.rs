//! What keeps a client from reaching Malote, judged from its files in both scopes.

use std::path::PathBuf;

use serde_json::Value;

use super::{
    parts::{FoundHook, SetupPart, SetupTarget},
    program::own_program,
};
use crate::{
    AgentClient, Places, SettingsScope, clients,
    editing::{FileText, document::ParsedSettings, replace::read},
};

const HOOKS_OFF: &str = "hooks are turned off";
const SERVER_OFF: &str = "the MCP server is turned off";

/// Its texts may quote the user's files and paths.
pub struct Diagnosis {
    pub client: &'static dyn AgentClient,
    pub problem: Option<String>,
    /// What to do about the problem; empty if there is none.
    pub advice: String,
    /// What is in place, such as "MCP and hooks (user scope)".
    pub detail: String,
    /// Whether none of its settings has Malote.
    pub is_untouched: bool,
}

#[derive(PartialEq)]
pub struct Finding {
    problem: String,
    advice: String,
}

impl Finding {
    pub(crate) fn new(problem: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { problem: problem.into(), advice: advice.into() }
    }
}

/// A setting that turns Malote off, by its pointer.
#[derive(Clone, Copy)]
pub enum Switch {
    /// Turns every hook off, if the last file that sets it gives it the value `off`.
    AllHooks { pointer: &'static str, off: bool },
    /// A list of the hooks that are off.
    DisabledHooks(&'static str),
    /// A list of the MCP servers that are off.
    DisabledServers(&'static str),
}

/// One for each client that is installed, or has Malote in its settings.
pub fn diagnose(places: &Places) -> Vec<Diagnosis> {
    let program = own_program(SettingsScope::User).unwrap_or_default();
    clients::all()
        .filter_map(|client| Examination::of(client, places, &program).conclude())
        .collect()
}

/// Those of a client's files that can be read, the user's own first.
pub(super) fn settings_files<'a>(
    client: &'static dyn AgentClient,
    places: &'a Places,
    program: &'a str,
) -> Vec<SettingsFile<'a>> {
    Examination::of(client, places, program).files
}

struct Examination<'a> {
    client: &'static dyn AgentClient,
    places: &'a Places,
    files: Vec<SettingsFile<'a>>,
    findings: Vec<Finding>,
}

/// One of a client's files, as it is now.
pub struct SettingsFile<'a> {
    target: SetupTarget<'a>,
    parts: Vec<SetupPart>,
    pub(crate) path: PathBuf,
    pub(crate) value: Value,
}

impl SettingsFile<'_> {
    pub(crate) fn scope(&self) -> SettingsScope {
        self.target.scope
    }

    /// Those of an event's hooks that call Malote.
    pub(crate) fn hooks(&self, event: &str) -> Vec<FoundHook<'_>> {
        self.target.hooks_in(&self.value, event)
    }

    fn server(&self) -> Option<&Value> {
        self.value
            .pointer(self.target.server_pointer())
            .filter(|_| self.parts.contains(&SetupPart::Server))
    }

    pub(super) fn has(&self, part: SetupPart) -> bool {
        match part {
            SetupPart::Server => self.server().is_some(),
            SetupPart::Permission(permission) => {
                self.lists(permission.list, |rule| rule.starts_with(permission.rule))
            }
            SetupPart::Hook(event) => !self.hooks(event).is_empty(),
        }
    }

    pub(crate) fn has_malote(&self) -> bool {
        self.parts.iter().any(|part| self.has(*part))
    }

    fn lists(&self, pointer: &str, matches: impl Fn(&str) -> bool) -> bool {
        let list = self.value.pointer(pointer).and_then(Value::as_array);
        list.into_iter().flatten().filter_map(Value::as_str).any(matches)
    }

    fn programs(&self) -> Vec<String> {
        let events = self.target.client.hooked_events();
        let hooks = events.flat_map(|event| self.hooks(event));
        let server = self.server().and_then(|entry| self.target.server_program(entry));
        hooks.map(|hook| hook.program).chain(server.map(str::to_owned)).collect()
    }
}

impl<'a> Examination<'a> {
    fn of(client: &'static dyn AgentClient, places: &'a Places, program: &'a str) -> Self {
        let mut examination = Self { client, places, files: Vec::new(), findings: Vec::new() };
        let project = (!places.project_is_home()).then_some(SettingsScope::Project);
        for scope in [SettingsScope::User].into_iter().chain(project) {
            let target = SetupTarget { client, scope, program };
            let mut files = target.files(places);
            let overriding = client.overriding_files(places, scope);
            files.extend(overriding.into_iter().map(|path| (path, Vec::new())));
            for (path, parts) in files {
                let value = read(&path).and_then(|content| {
                    Ok(ParsedSettings::parse(
                        &path,
                        &mut FileText::new(&content.unwrap_or_default()),
                    )?
                    .value)
                });
                match value {
                    Ok(value) => {
                        examination.files.push(SettingsFile { target, path, parts, value })
                    }
                    Err(fault) => {
                        examination
                            .report(format!("{} {fault}", path.display()), "Correct that file.");
                    }
                }
            }
        }
        examination
    }

    fn conclude(mut self) -> Option<Diagnosis> {
        let configured = self.files.iter().filter(|file| file.has_malote());
        let mut scopes: Vec<_> = configured.map(|file| file.target.scope).collect();
        scopes.dedup();
        if scopes.is_empty() && !self.client.is_installed(self.places) {
            return None;
        }
        match scopes.first() {
            // What seems to be missing may be in the file that does not parse.
            _ if !self.findings.is_empty() => {}
            None => self
                .report("not set up", format!("Run {}.", self.setup_command(SettingsScope::User))),
            Some(&scope) => {
                self.check_parts(scope);
                self.check_programs();
                self.check_switches();
                self.findings.extend(self.client.missing_approvals(&self.files, self.places));
            }
        }
        let detail = self.detail(&scopes);
        let (problems, mut advice): (Vec<_>, Vec<_>) =
            self.findings.into_iter().map(|found| (found.problem, found.advice)).unzip();
        advice.dedup();
        Some(Diagnosis {
            client: self.client,
            problem: (!problems.is_empty()).then(|| problems.join("; ")),
            advice: advice.join(" "),
            detail,
            is_untouched: scopes.is_empty(),
        })
    }

    fn detail(&self, scopes: &[SettingsScope]) -> String {
        let has_hooks = self.client.hooked_events().any(|event| self.has(SetupPart::Hook(event)));
        let what = match (self.has(SetupPart::Server), has_hooks) {
            (true, true) => "MCP and hooks",
            (true, false) => "MCP",
            (false, true) => "hooks",
            (false, false) => return "installed".to_owned(),
        };
        let scopes: Vec<_> = scopes.iter().map(|scope| scope.name()).collect();
        format!("{what} ({} scope)", scopes.join(" and "))
    }

    fn check_parts(&mut self, scope: SettingsScope) {
        let mut missing = Vec::new();
        // Project settings come last, and win.
        match self.files.iter().rev().find_map(|file| Some((file.target, file.server()?))) {
            None => missing.push("the MCP server".to_owned()),
            Some((target, entry)) if target.server_program(entry).is_some() => {
                let keys = target.client.server_options().into_iter().map(|(key, _)| key);
                let absent = keys.filter(|key| entry.get(key).is_none());
                missing.extend(absent.map(|key| format!("the server's `{key}`")));
            }
            Some(_) => {}
        }
        if self.client.permission().is_some_and(|rule| !self.has(SetupPart::Permission(rule))) {
            missing.push("the permission to call its tools".to_owned());
        }
        let events = self.client.hooked_events();
        let events: Vec<_> = events.filter(|event| !self.has(SetupPart::Hook(event))).collect();
        if !events.is_empty() {
            missing.push(format!("hooks for {}", events.join(", ")));
        }
        if !missing.is_empty() {
            let advice = format!("Run {}.", self.setup_command(scope));
            self.report(format!("partly set up, without {}", missing.join(" and ")), advice);
        }
    }

    fn check_programs(&mut self) {
        // A client or a shell expands these, and resolves a relative path from its own folder.
        let is_checkable = |program: &str| {
            !program.contains('$') && (program.starts_with('/') || !program.contains('/'))
        };
        let lost = self.files.iter().find_map(|file| {
            let mut programs = file.programs().into_iter();
            let lost = programs.find(|name| is_checkable(name) && which::which(name).is_err())?;
            Some((lost, file.path.display().to_string(), file.target.scope))
        });
        match lost {
            Some((program, path, scope)) if program.starts_with('/') => self.report(
                format!("{path} runs {program}, which no longer exists"),
                format!(
                    "Run {}; correct by hand an entry that was written by hand.",
                    self.setup_command(scope)
                ),
            ),
            Some((program, path, _)) => self.report(
                format!("{path} runs {program}, which is not on PATH"),
                format!("Put {program} on the PATH that {} starts with.", self.client.title()),
            ),
            None => {}
        }
    }

    fn check_switches(&mut self) {
        let mut found = Vec::new();
        let mut note = |problem, pointer: &str, file: &SettingsFile| {
            let key = pointer[1..].replace('/', ".");
            found.push((problem, format!("Change `{key}` in {}.", file.path.display())));
        };
        for switch in self.client.switches() {
            if let Switch::AllHooks { pointer, off } = *switch
                && let Some(file) =
                    self.files.iter().rfind(|it| it.value.pointer(pointer).is_some())
                && file.value.pointer(pointer) == Some(&off.into())
            {
                note(HOOKS_OFF, pointer, file);
            }
        }
        for file in &self.files {
            for switch in self.client.switches() {
                let (problem, pointer) = match *switch {
                    Switch::AllHooks { .. } => continue,
                    Switch::DisabledHooks(pointer) => (HOOKS_OFF, pointer),
                    Switch::DisabledServers(pointer) => (SERVER_OFF, pointer),
                };
                if file.lists(pointer, |name| name.contains("malote")) {
                    note(problem, pointer, file);
                }
            }
            for (pointer, off) in [("/enabled", false), ("/disabled", true)] {
                if file.server().and_then(|entry| entry.pointer(pointer)) == Some(&off.into()) {
                    note(SERVER_OFF, pointer, file);
                }
            }
        }
        for (problem, advice) in found {
            self.report(problem, advice);
        }
    }

    fn has(&self, part: SetupPart) -> bool {
        self.files.iter().any(|file| file.has(part))
    }

    fn setup_command(&self, scope: SettingsScope) -> String {
        let flag = if scope == SettingsScope::Project { " --scope project" } else { "" };
        format!("`malote setup {}{flag}`", self.client.name())
    }

    fn report(&mut self, problem: impl Into<String>, advice: impl Into<String>) {
        let finding = Finding::new(problem, advice);
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }
}
