use std::{
    env,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    time::Duration,
};

use indicatif::ProgressBar;
use malote_api::{Client, Code, Home, MAX_REQUEST_BYTES, OpError, Profile, Reply};
use malote_base::Language;
use malote_worktree::Workplace;
use serde_json::{Value, json};

use crate::{
    arguments::Global,
    hooks,
    outcome::{Result, aside, shown},
    render::{self, WARN, paint},
};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(300);

/// A command's way to the node, and to the person.
pub struct Session {
    pub home: Home,
    pub folder: PathBuf,
    pub global: Global,
    client: Client,
}

impl Session {
    pub fn new(global: Global, profile: Profile) -> Result<Self> {
        Language::from_environment()?;
        // Most commands work from a folder that was deleted, if they are told the project.
        let home = Home::from_environment()?;
        let folder = env::current_dir().unwrap_or_else(|_| "/".into());
        Ok(Self {
            client: Client::for_command(home.clone(), &folder, profile),
            home,
            folder,
            global,
        })
    }

    /// As if the command had been typed in another folder.
    pub fn in_folder(&self, folder: &Path) -> Self {
        let client = Client::for_command(self.home.clone(), folder, Profile::Core);
        Self {
            home: self.home.clone(),
            folder: folder.to_owned(),
            global: self.global.clone(),
            client,
        }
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
        checkout_of(&self.call("get_workflow", json!({ "contracts": false })).await?)
    }

    /// Hands the node what hooks and sandboxed runs have left for it.
    pub async fn catch_up(&self) {
        hooks::spool::deliver(&self.home).await;
        hooks::outbox::deliver(
            &self.home,
            &Workplace::of(&self.folder),
            &self.client,
            self.agent().unwrap_or("operator"),
        )
        .await;
    }

    pub fn agent(&self) -> Option<&str> {
        self.global.agent.as_deref().filter(|name| !name.trim().is_empty())
    }

    pub async fn reply(&self, operation: &str, mut arguments: Value) -> Reply {
        if let (Some(fields), Some(project)) = (arguments.as_object_mut(), &self.global.project) {
            fields.entry("project").or_insert_with(|| project.as_str().into());
        }
        self.client.call(self.agent().unwrap_or("operator"), operation, &arguments).await
    }

    /// Runs an operation, and shows any notice that comes with its result.
    pub async fn call(&self, operation: &str, arguments: Value) -> Result<Value> {
        let reply = self.reply(operation, arguments).await;
        for note in &reply.notes {
            aside(format_args!("{} {}", paint(WARN, "notice:"), render::lines(note)));
        }
        if self.global.json && reply.result.is_ok() {
            Ok(reply.into_value().0)
        } else {
            reply.result
        }
    }

    /// Runs a write, and names the record that it returns.
    pub async fn change(&self, verb: &str, operation: &str, arguments: Value) -> Result {
        let record = self.call(operation, arguments).await?;
        let text = format!("{verb} {}", render::label(&record));
        shown(record, text)
    }

    /// Up to `most` items of a paged list, as one page.
    pub async fn list(&self, operation: &str, mut arguments: Value, most: usize) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            arguments["limit"] = (most - items.len()).min(1000).into();
            let mut page = self.call(operation, arguments.clone()).await?;
            items.extend_from_slice(render::items(&page["items"]));
            arguments["cursor"] = page["nextCursor"].clone();
            if items.len() >= most || page["nextCursor"].is_null() {
                page["items"] = items.into();
                return Ok(page);
            }
        }
    }

    /// Runs an operation that syncs. On a terminal, a slow one shows how far it has come.
    pub async fn call_with_progress(&self, operation: &str, arguments: Value) -> Result<Value> {
        let bar = ProgressBar::new_spinner();
        let progress = async {
            let mut first = None;
            loop {
                tokio::time::sleep(PROGRESS_INTERVAL).await;
                if !bar.is_hidden()
                    && let Ok(status) = self.reply("get_status", json!({})).await.result
                {
                    bar.set_message(progress(&status, &mut first));
                }
            }
        };
        let result = tokio::select! {
            result = self.call(operation, arguments) => result,
            never = progress => never,
        };
        bar.finish_and_clear();
        result
    }

    /// Runs an operation that may take long. A terminal shows that it is at work.
    pub async fn call_slow(&self, operation: &str, arguments: Value) -> Result<Value> {
        let bar = ProgressBar::new_spinner();
        bar.enable_steady_tick(PROGRESS_INTERVAL);
        let result = self.call(operation, arguments).await;
        bar.finish_and_clear();
        result
    }

    /// Whether a person is there to answer and to watch.
    pub fn is_attended(&self) -> bool {
        !self.global.json
            && io::stdin().is_terminal()
            && io::stdout().is_terminal()
            && io::stderr().is_terminal()
    }

    /// Asks only in a terminal, and unless `--yes` has answered.
    pub fn confirm(&self, question: &str) -> Result<()> {
        self.ask(question, true)
    }

    fn ask(&self, question: &str, default: bool) -> Result<()> {
        if self.global.yes
            || !self.is_attended()
            || dialoguer::Confirm::new()
                .with_prompt(question)
                .default(default)
                .interact()
                .unwrap_or(false)
        {
            return Ok(());
        }
        Err(OpError::new(Code::Cancelled, "nothing was done", "Run it again to be asked again."))
    }

    /// For what cannot be undone: a terminal is asked, and defaults to no.
    pub fn confirm_loss(&self, question: &str) -> Result<()> {
        self.ask(question, false)
    }

    /// One that is being chosen: a terminal asks twice, and a pipe's line break is not part of it.
    pub fn new_secret(&self, what: &str) -> Result<String> {
        let secret = self.secret(what)?;
        if io::stdin().is_terminal() && self.secret("Once more")? != secret {
            return Err(OpError::invalid(what.to_lowercase(), "was not typed the same twice"));
        }
        Ok(secret.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
    }

    /// A secret, which must not be in the shell's history: typed unseen, or piped in.
    pub fn secret(&self, what: &str) -> Result<String> {
        let unreadable =
            |cause: String| OpError::invalid("standard input", format!("cannot be read: {cause}"));
        if io::stdin().is_terminal() {
            return dialoguer::Password::new()
                .with_prompt(what)
                .interact()
                .map_err(|error| unreadable(error.to_string()));
        }
        io::read_to_string(io::Read::take(io::stdin(), MAX_REQUEST_BYTES as u64))
            .map_err(|error| unreadable(error.to_string()))
    }
}

/// From the result of `get_workflow`.
pub fn checkout_of(workflow: &Value) -> Result<PathBuf> {
    workflow["root"].as_str().map(PathBuf::from).ok_or_else(|| {
        OpError::new(
            Code::NoProject,
            "the project has no folder on this device",
            "Run `malote init` in its clone.",
        )
    })
}

/// `first` remembers how many entries there were at the first look.
fn progress(status: &Value, first: &mut Option<u64>) -> String {
    let connected: Vec<_> =
        render::items(&status["peers"]).iter().filter(|peer| peer["connected"] == true).collect();
    let held: u64 = render::items(&status["projects"])
        .iter()
        .filter_map(|project| project["entries"].as_u64())
        .sum();
    let received = held.saturating_sub(*first.get_or_insert(held));
    let unsent: u64 = connected.iter().filter_map(|peer| peer["undelivered"].as_u64()).sum();
    if connected.is_empty() {
        "Connecting".to_owned()
    } else {
        format!("Syncing: {received} entries received, {unsent} to confirm")
    }
}
