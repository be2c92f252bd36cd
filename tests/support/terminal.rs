use super::{Device, eventually};

const MALOTE: &str = env!("CARGO_BIN_EXE_malote");

/// A terminal, which is a second tmux server.
pub struct Terminal<'a>(pub &'a Device);

impl Terminal<'_> {
    pub fn tmux(&self, arguments: &[&str]) -> String {
        self.0.tool("tmux", &[&["-L", "terminal"], arguments].concat()).out
    }

    pub fn open(&self, command: &[&str]) {
        self.open_with(&[], command);
    }

    /// Each variable is as `NAME=VALUE`.
    pub fn open_with(&self, variables: &[&str], command: &[&str]) {
        let start = ["new-session", "-d", "-x", "200", "env", "-u", "TMUX"];
        self.tmux(&[&start, variables, &[MALOTE], command].concat());
    }

    #[track_caller]
    pub fn shows(&self, words: &str) {
        eventually(words, || self.tmux(&["capture-pane", "-p"]).contains(words));
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
        self.0.tool("tmux", &["kill-server"]);
    }
}
