//! What keeps a client from reaching Malote, judged from its files in both scopes.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{
    Client, Places, Scope, codex_trust,
    document::Document,
    parts::{ALLOWED_TOOLS, PERMISSION, Part, Target},
    places::own_program,
    replace::read,
    text::Text,
};
use crate::render;

/// Its texts are safe to print.
pub struct Diagnosis {
    pub client: Client,
    pub problem: Option<String>,
    /// What to do about the problem; empty if there is none.
    pub advice: String,
    /// What is in place, such as "MCP and hooks (user scope)".
    pub detail: String,
}

/// One for each client that is installed, or has Malote in its settings.
pub fn diagnose(folder: &Path) -> Vec<Diagnosis> {
    let Ok(places) = Places::around(folder) else { return Vec::new() };
    let program = own_program(Scope::User).unwrap_or_default();
    Client::all()
        .filter_map(|client| Examination::of(client, &places, &program).conclude())
        .collect()
}

struct Examination<'a> {
    client: Client,
    places: &'a Places,
    files: Vec<SettingsFile<'a>>,
    /// Each problem with its advice.
    findings: Vec<(String, String)>,
}

struct SettingsFile<'a> {
    target: Target<'a>,
    path: PathBuf,
    parts: Vec<Part>,
    value: Value,
}

impl SettingsFile<'_> {
    fn server(&self) -> Option<&Value> {
        self.value
            .pointer(self.target.server_pointer())
            .filter(|_| self.parts.contains(&Part::Server))
    }

    fn has(&self, part: Part) -> bool {
        match part {
            Part::Server => self.server().is_some(),
            Part::Permission => self.lists(ALLOWED_TOOLS, |rule| rule.starts_with(PERMISSION)),
            Part::Hook(event) => !self.target.hooks_in(&self.value, event).is_empty(),
        }
    }

    fn has_malote(&self) -> bool {
        self.parts.iter().any(|part| self.has(*part))
    }

    fn lists(&self, pointer: &str, matches: impl Fn(&str) -> bool) -> bool {
        let list = self.value.pointer(pointer).map_or(&[][..], render::items);
        list.iter().filter_map(Value::as_str).any(matches)
    }

    fn programs(&self) -> Vec<String> {
        let events = self.target.client.events().iter();
        let hooks = events.flat_map(|event| self.target.hooks_in(&self.value, event));
        let server = self.server().and_then(|entry| self.target.server_program(entry));
        hooks.map(|hook| hook.program).chain(server.map(str::to_owned)).collect()
    }
}

impl<'a> Examination<'a> {
    fn of(client: Client, places: &'a Places, program: &'a str) -> Self {
        let mut examination = Self { client, places, files: Vec::new(), findings: Vec::new() };
        let project = (!places.project_is_home()).then_some(Scope::Project);
        for scope in [Scope::User].into_iter().chain(project) {
            let target = Target { client, scope, program };
            let mut files = target.files(places);
            if (client, scope) == (Client::Claude, Scope::Project) {
                files.push((places.folder(client, scope).join("settings.local.json"), Vec::new()));
            }
            for (path, parts) in files {
                let value = read(&path).and_then(|content| {
                    Ok(Document::parse(&path, &mut Text::new(&content.unwrap_or_default()))?.value)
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
        if scopes.is_empty() && !self.places.is_installed(self.client) {
            return None;
        }
        match scopes.first() {
            // What seems to be missing may be in the file that does not parse.
            _ if !self.findings.is_empty() => {}
            None => self.report("not set up", format!("Run {}.", self.setup_command(Scope::User))),
            Some(&scope) => {
                self.check_parts(scope);
                self.check_programs();
                self.check_switches();
                self.check_codex_trust();
            }
        }
        let detail = self.detail(&scopes);
        let (problems, mut advice): (Vec<_>, Vec<_>) = self.findings.into_iter().unzip();
        advice.dedup();
        let printable = |text: String| render::line(&text.into());
        Some(Diagnosis {
            client: self.client,
            problem: (!problems.is_empty()).then(|| printable(problems.join("; "))),
            advice: printable(advice.join(" ")),
            detail,
        })
    }

    fn detail(&self, scopes: &[Scope]) -> String {
        let has_hooks = self.client.events().iter().any(|event| self.has(Part::Hook(event)));
        let what = match (self.has(Part::Server), has_hooks) {
            (true, true) => "MCP and hooks",
            (true, false) => "MCP",
            (false, true) => "hooks",
            (false, false) => return "installed".to_owned(),
        };
        let scopes: Vec<_> = scopes.iter().map(|scope| scope.name()).collect();
        format!("{what} ({} scope)", scopes.join(" and "))
    }

    fn check_parts(&mut self, scope: Scope) {
        let mut missing = Vec::new();
        // Project settings come last, and win.
        match self.files.iter().rev().find_map(|file| Some((file.target, file.server()?))) {
            None => missing.push("the MCP server".to_owned()),
            Some((target, entry)) if target.server_program(entry).is_some() => {
                let keys = target.server_options().into_iter().map(|(key, _)| key);
                let absent = keys.filter(|key| entry.get(key).is_none());
                missing.extend(absent.map(|key| format!("the server's `{key}`")));
            }
            Some(_) => {}
        }
        if self.client == Client::Claude && !self.has(Part::Permission) {
            missing.push("the permission to call its tools".to_owned());
        }
        let events = self.client.events().iter().copied();
        let events: Vec<_> = events.filter(|event| !self.has(Part::Hook(event))).collect();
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
        let hook_switch = match self.client {
            Client::Claude => Some(("/disableAllHooks", true)),
            Client::Codex => Some(("/features/hooks", false)),
            Client::Gemini => Some(("/hooksConfig/enabled", false)),
            _ => None,
        };
        let mut switches: Vec<_> = hook_switch
            .into_iter()
            .filter_map(|(pointer, off)| {
                let file = self.files.iter().rfind(|file| file.value.pointer(pointer).is_some())?;
                (*file.value.pointer(pointer)? == off).then_some(("hooks are", pointer, file))
            })
            .collect();
        for file in &self.files {
            let lists = [
                ("hooks are", "/hooksConfig/disabled"),
                ("the MCP server is", "/disabledMcpjsonServers"),
                ("the MCP server is", "/mcp/excluded"),
            ];
            for (what, pointer) in lists {
                if file.lists(pointer, |name| name.contains("malote")) {
                    switches.push((what, pointer, file));
                }
            }
            for (pointer, off) in [("/enabled", false), ("/disabled", true)] {
                if file.server().and_then(|entry| entry.pointer(pointer)) == Some(&off.into()) {
                    switches.push(("the MCP server is", pointer, file));
                }
            }
        }
        let findings = switches.into_iter().map(|(what, pointer, file)| {
            let key = pointer[1..].replace('/', ".");
            (format!("{what} turned off"), format!("Change `{key}` in {}.", file.path.display()))
        });
        for (problem, advice) in findings.collect::<Vec<_>>() {
            self.report(problem, advice);
        }
    }

    fn check_codex_trust(&mut self) {
        let Some(config) = self.files.first().filter(|_| self.client == Client::Codex) else {
            return;
        };
        let config = &config.value;
        let is_read = |file: &&SettingsFile| {
            file.target.scope == Scope::User || codex_trust::trusts_project(config, self.places)
        };
        let is_ignored = !self.files.iter().filter(is_read).any(SettingsFile::has_malote);
        let is_skipped = |event: &&'static str| {
            self.has(Part::Hook(event))
                && !self.files.iter().filter(is_read).any(|file| {
                    let hooks = file.target.hooks_in(&file.value, event);
                    hooks.iter().any(|hook| codex_trust::runs_hook(config, &file.path, event, hook))
                })
        };
        let skips_hooks = self.client.events().iter().any(is_skipped);
        if is_ignored {
            self.report("this folder is not trusted", "Open Codex here and trust the folder.");
        }
        if skips_hooks {
            self.report(
                "hooks are not trusted, so they are skipped",
                "Type /hooks in Codex, and trust Malote's hooks.",
            );
        }
    }

    fn has(&self, part: Part) -> bool {
        self.files.iter().any(|file| file.has(part))
    }

    fn setup_command(&self, scope: Scope) -> String {
        let flag = if scope == Scope::Project { " --scope project" } else { "" };
        format!("`malote setup {}{flag}`", self.client.name())
    }

    fn report(&mut self, problem: impl Into<String>, advice: impl Into<String>) {
        let finding = (problem.into(), advice.into());
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }
}
