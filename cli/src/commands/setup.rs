use std::{env, path::Path};

use clap::{Args, ValueEnum};
use malote_agents::{
    AgentClient, Places, SettingsScope, SetupError, clients,
    setup::{Files, SettingsChange, SetupPlan},
};
use malote_api::OpError;
use serde_json::json;

use crate::{
    clients::{client_parser, diagnose, places_around, printable, setup_failure},
    outcome::{Result, shown},
    render,
    render::{BOLD, DIM, paint},
    session::Session,
};

#[derive(Clone, Copy, Default, ValueEnum)]
enum ScopeFlag {
    /// Your own settings, which cover every project and work tree
    #[default]
    User,
    /// Files in this work tree, to commit for the team
    Project,
}

#[derive(Args, Default)]
pub struct Setup {
    /// The clients to connect [default: those installed]
    #[arg(value_name = "CLIENT", ignore_case = true, value_parser = client_parser())]
    clients: Vec<&'static dyn AgentClient>,
    /// Whose settings to change
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    scope: ScopeFlag,
    /// Also put Malote before Claude Code's status line, to warn the agent when its quota runs low
    #[arg(long)]
    status_line: bool,
    /// Show the snippets to add by hand, and touch nothing
    #[arg(long, conflicts_with_all = ["undo", "dry_run"])]
    print: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove what setup added, and nothing else
    #[arg(long)]
    undo: bool,
}

impl Setup {
    pub fn run(self, session: &Session) -> Result {
        let places = places_around(&session.folder).map_err(setup_failure)?;
        let (plan, clients) = self.plan(session, &places).map_err(setup_failure)?;
        self.check_status_line(&clients)?;
        let changes = plan.files.changes();
        let notes = plan.notes;
        if self.print {
            return snippets(&changes, &notes);
        }
        if !self.dry_run {
            plan.files.save(self.scope()).map_err(setup_failure)?;
        }

        let steps = self.steps(&clients, !changes.is_empty(), &session.folder);
        let mut text = self.headline(&clients, !changes.is_empty());
        for change in &changes {
            let verb = paint(DIM, format_args!("{:8}", self.verb(change)));
            text += &format!("  {verb}{}\n", printable(change.path.display()));
        }
        text.extend(notes.iter().map(|note| printable(note) + "\n"));
        if !steps.is_empty() {
            text += &format!("\n{}\n", paint(BOLD, "What is left for you"));
            text.extend(steps.iter().map(|step| format!("  - {step}\n")));
        }
        let report = json!({
            "changed": Vec::from_iter(changes.iter().map(|change| change.path.to_string_lossy())),
            "clients": clients.iter().map(|client| client.name()).collect::<Vec<_>>(),
            "scope": self.scope().name(),
            "dryRun": self.dry_run,
            "notes": notes,
            "next": steps,
        });
        shown(report, text)
    }

    fn check_status_line(&self, clients: &[&'static dyn AgentClient]) -> Result<()> {
        let cause = match self.scope {
            _ if !self.status_line || self.undo => return Ok(()),
            ScopeFlag::Project => "is for your own settings; a project's would replace everyone's",
            ScopeFlag::User if clients.iter().any(|it| it.status_line().is_some()) => return Ok(()),
            ScopeFlag::User => "is for Claude Code, as in `malote setup claude --status-line`",
        };
        Err(OpError::invalid("--status-line", cause))
    }

    fn scope(&self) -> SettingsScope {
        match self.scope {
            ScopeFlag::User => SettingsScope::User,
            ScopeFlag::Project => SettingsScope::Project,
        }
    }

    /// Every edit, and the clients that they are for.
    fn plan<'a>(
        &self,
        session: &Session,
        places: &'a Places,
    ) -> Result<(SetupPlan<'a>, Vec<&'static dyn AgentClient>), SetupError> {
        let files = if self.print {
            Files::default()
        } else {
            Files::on_disk(session.home.path(), &places.home)?
        };
        let mut plan = SetupPlan::new(places, self.scope(), files)?;
        plan.wraps_status_line = self.status_line;
        let clients = self.choose(places, &mut plan);
        if self.undo {
            plan.remove(&clients)?;
        } else {
            plan.add(&clients)?;
        }
        Ok((plan, clients))
    }

    fn choose(&self, places: &Places, plan: &mut SetupPlan) -> Vec<&'static dyn AgentClient> {
        let mut clients: Vec<_> = match (self.clients.is_empty(), self.undo) {
            (false, _) => clients::all().filter(|client| self.clients.contains(client)).collect(),
            (true, false) => clients::all().filter(|client| client.is_installed(places)).collect(),
            (true, true) => return plan.touched_clients(),
        };
        if clients.is_empty() {
            let names: Vec<_> = clients::all().map(|client| client.name()).collect();
            plan.notes.push(format!(
                "No client was found. Name one, as in `malote setup claude`: {}.",
                names.join(", ")
            ));
        }
        clients.retain(|&client| {
            if !plan.supports(client) {
                plan.notes.push(format!(
                    "{} has no project-level MCP file; use `malote setup {}`, which is for the \
                     user.",
                    client.title(),
                    client.name()
                ));
            }
            plan.supports(client)
        });
        clients
    }

    fn headline(&self, clients: &[&'static dyn AgentClient], has_changes: bool) -> String {
        let names = titles(clients);
        let scope = self.scope().name();
        match (self.undo, has_changes) {
            (true, false) => format!("There is nothing to undo in {scope} scope.\n"),
            (_, true) if self.dry_run => "A dry run; these files would change:\n".to_owned(),
            (true, true) => format!("Undid the set-up in {scope} scope:\n"),
            (false, _) if clients.is_empty() => String::new(),
            (false, true) => format!("Set up {names} in {scope} scope:\n"),
            (false, false) => format!("Already set up in {scope} scope: {names}.\n"),
        }
    }

    fn verb(&self, change: &SettingsChange) -> &'static str {
        let (planned, done) = match (change.existed, &change.content) {
            (false, _) => ("make", "made"),
            (true, Some(_)) => ("edit", "edited"),
            (true, None) => ("remove", "removed"),
        };
        if self.dry_run { planned } else { done }
    }

    fn steps(
        &self,
        clients: &[&'static dyn AgentClient],
        has_changes: bool,
        folder: &Path,
    ) -> Vec<String> {
        if self.dry_run || clients.is_empty() {
            return Vec::new();
        }
        let mut steps = Vec::new();
        steps.extend(has_changes.then(|| format!("Restart {}, if open.", titles(clients))));
        if self.undo {
            return steps;
        }
        for found in diagnose(folder).into_iter().filter(|found| clients.contains(&found.client)) {
            if let Some(problem) = found.problem {
                let title = found.client.title();
                let detail = found.detail;
                steps.push(format!("{title} has {detail}, but {problem}. {}", found.advice));
            }
        }
        let approvals = clients.iter().filter_map(|client| client.approval_step(self.scope()));
        steps.extend(approvals.map(str::to_owned));
        if env::var_os("MALOTE_HOME").is_some_and(|home| !home.is_empty()) {
            steps.push("Start each client with MALOTE_HOME set as it is here.".to_owned());
        }
        if self.scope() == SettingsScope::Project && has_changes {
            steps.push("Commit these files; they hold nothing of this machine's.".to_owned());
        }
        steps.push("Run `malote init` in each repository that has not had it.".to_owned());
        steps
    }
}

/// Sets one client up in the user's own settings, and returns the files that changed.
pub fn connect(session: &Session, client: &'static dyn AgentClient) -> Result<Vec<SettingsChange>> {
    let places = places_around(&session.folder).map_err(setup_failure)?;
    let setup = Setup { clients: vec![client], ..Setup::default() };
    let (plan, _) = setup.plan(session, &places).map_err(setup_failure)?;
    let changes = plan.files.changes();
    plan.files.save(setup.scope()).map_err(setup_failure)?;
    Ok(changes)
}

fn snippets(changes: &[SettingsChange], notes: &[String]) -> Result {
    let mut text = String::new();
    let mut listed = Vec::new();
    for SettingsChange { path, content, .. } in changes {
        let heading = paint(BOLD, format_args!("# {}", printable(path.display())));
        text +=
            &format!("{heading}\n{}\n\n", render::lines(content.as_deref().unwrap_or_default()));
        listed.push(json!({ "path": path.to_string_lossy(), "text": content }));
    }
    text.extend(notes.iter().map(|note| printable(note) + "\n"));
    shown(json!({ "changed": [], "snippets": listed, "notes": notes }), text)
}

fn titles(clients: &[&'static dyn AgentClient]) -> String {
    clients.iter().map(|client| client.title()).collect::<Vec<_>>().join(", ")
}
