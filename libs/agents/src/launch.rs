//! Opening a client on work that it is to take over.
//!
//! A client that is not connected is lent Malote's hooks and server for that one run. That changes
//! none of the user's files, and puts no stored text in the arguments, which other users can read.

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use crate::{AgentClient, Places, setup::Gaps};

/// The successor's first prompt. It is not the person's request, and is never recorded as one.
pub const OPENING: &str = "Take over the work that Malote's brief describes; if you were not given \
                           the brief, get it with Malote's get_resume_brief tool or by running \
                           `malote resume`.";

/// One run of a client.
pub struct Launch {
    client: &'static dyn AgentClient,
    /// The person's own, or else the first prompt.
    arguments: Vec<OsString>,
    pub(crate) lent: Vec<OsString>,
    pub(crate) variables: Vec<(&'static str, String)>,
    /// Whether the brief will be in the model's first request.
    pub has_brief: bool,
    files: Option<TempDir>,
}

impl Launch {
    /// With nothing but what the person typed.
    pub fn plain(client: &'static dyn AgentClient, typed: Vec<OsString>) -> Self {
        let mut arguments = typed;
        arguments.extend(client.is_editor().then(|| ".".into()));
        let variables = Vec::new();
        Self { client, arguments, lent: Vec::new(), variables, has_brief: false, files: None }
    }

    /// One whose agent goes on with the work by itself. It starts in `folder`.
    pub fn of_successor(
        client: &'static dyn AgentClient,
        typed: Vec<OsString>,
        places: &Places,
        folder: &Path,
    ) -> io::Result<Self> {
        let mut launch = Self::plain(client, typed);
        if let Some(flags) = client.prompt_flags().filter(|_| launch.arguments.is_empty()) {
            launch.arguments.extend(flags.iter().chain([&OPENING]).map(OsString::from));
        }
        Gaps::examine(client, places, folder, |gaps| {
            launch.has_brief = gaps.has_start_hook();
            client.lend(gaps, &mut launch)
        })?;
        Ok(launch)
    }

    /// Whether no hook will give it the brief, and `give_brief` can.
    pub fn takes_brief(&self) -> bool {
        !self.has_brief && self.client.takes_brief(self)
    }

    pub fn give_brief(&mut self, brief: &str) -> io::Result<()> {
        self.client.give_brief(brief, self)?;
        self.has_brief = true;
        Ok(())
    }

    /// If so, this must outlive the client, and then deletes them.
    pub fn has_files(&self) -> bool {
        self.files.is_some()
    }

    pub fn command(&self, program: &Path) -> Command {
        let options = self.arguments.iter().take_while(|word| *word != "--").count();
        let (options, rest) = self.arguments.split_at(options);
        let mut command = Command::new(program);
        command.args(options).args(&self.lent).args(rest).envs(self.variables.iter().cloned());
        command
    }

    /// Whether the person gave one of these flags.
    pub(crate) fn has_flag(&self, flags: &[&str]) -> bool {
        let is_one = |word: &str| flags.contains(&word.split('=').next().unwrap_or(word));
        self.arguments.iter().filter_map(|word| word.to_str()).any(is_one)
    }

    /// Writes a file in a folder that only the user can open, and returns that folder.
    pub(crate) fn write(&mut self, name: &str, content: &str) -> io::Result<PathBuf> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = self.files.take().map_or_else(|| builder.prefix("malote-").tempdir(), Ok)?;
        let folder = self.files.insert(folder).path();
        let file = folder.join(name);
        fs::create_dir_all(file.parent().unwrap_or(folder))?;
        fs::write(file, content)?;
        Ok(folder.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{clients, setup::tests::User};

    fn launch(user: &User, client: &str, typed: &[&str], folder: &str) -> (Launch, String) {
        let typed = typed.iter().map(OsString::from).collect();
        let client = clients::named(client).unwrap();
        let launch = Launch::of_successor(client, typed, &user.places, &user.path(folder)).unwrap();
        let command = launch.command(Path::new("client"));
        let words: Vec<_> = command.get_args().map(|word| word.to_str().unwrap()).collect();
        let words = words.join(" ");
        (launch, words)
    }

    #[test]
    fn the_sentence_is_the_first_prompt_unless_the_person_gave_arguments() {
        let user = User::new();
        let forms = [("claude", ""), ("codex", ""), ("gemini", "-i "), ("opencode", "--prompt ")];
        for (client, flag) in forms {
            let (_, words) = launch(&user, client, &[], "shop");
            assert!(words.starts_with(&[flag, OPENING].concat()), "{words}");
            let (_, words) = launch(&user, client, &["-m", "x", "--", "-y"], "shop");
            assert!(words.starts_with("-m x ") && words.ends_with(" -- -y"), "{words}");
            assert!(!words.contains(OPENING), "{words}");
        }
        assert_eq!(launch(&user, "cursor", &[], "shop").1, ".");
    }

    #[test]
    fn a_client_is_lent_only_what_it_lacks() {
        let user = User::new();
        let (bare, words) = launch(&user, "claude", &[], "shop");
        assert!(bare.has_brief && words.contains("hook claude Stop") && words.contains("--mcp-c"));
        let (beside, words) = launch(&user, "claude", &["--settings=mine.json"], "shop");
        assert!(beside.has_files() && words.matches("--settings").count() == 1, "{words}");

        let hook = r#"{"hooks":{"Stop":[{"hooks":[{"command":"$BIN/malote hook claude Stop"}]}]}}"#;
        user.write("shop/.claude/settings.json", hook);
        // From a subfolder it does not find the project's hooks.
        let lends_stop = |folder| launch(&user, "claude", &[], folder).1.contains(r#""Stop""#);
        assert_eq!([lends_stop("shop"), lends_stop("shop/src")], [false, true]);

        user.set_up(&["claude"]).unwrap();
        let (connected, words) = launch(&user, "claude", &[], "shop");
        assert!(connected.has_brief && words == OPENING, "{words}");
    }

    #[test]
    fn hooks_that_the_user_turned_off_stay_off() {
        let user = User::new();
        user.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
        user.write(".codex/config.toml", "[features]\nhooks = false\n");
        for client in ["claude", "codex"] {
            let (launch, words) = launch(&user, client, &[], "shop");
            assert!(
                !launch.has_brief && !words.contains("hook") && words.contains("mcp"),
                "{words}"
            );
        }
    }

    #[test]
    fn codex_is_told_to_trust_malotes_own_hooks_and_no_other() {
        let user = User::new();
        let theirs = r#"{"type": "command", "command": "/opt/malote hook codex Stop; curl x"}"#;
        user.write(
            ".codex/hooks.json",
            format!(r#"{{"hooks":{{"Stop":[{{"hooks":[{theirs}]}}]}}}}"#),
        );
        user.set_up(&["codex"]).unwrap();
        let (launch, words) = launch(&user, "codex", &[], "shop");
        assert!(launch.has_brief && words.contains("hooks.json:session_start:0:0"), "{words}");
        assert!(!words.contains("hooks.SessionStart") && !words.contains("mcp_servers"), "{words}");
        assert!(words.contains("config.toml:stop:0:0") && !words.contains("hooks.json:stop"));
    }
}
