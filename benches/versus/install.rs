//! The other tools, at pinned versions, in a folder outside the checkout.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

pub const MEMORY_SERVER: &str = "@modelcontextprotocol/server-memory@2026.8.31";
pub const BACKLOG: &str = "backlog.md@1.52.0";
pub const BASIC_MEMORY: &str = "basic-memory==0.24.1";

pub struct Installed(PathBuf);

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}

impl Installed {
    /// Needs npm and Python 3.12 or later, the first time.
    pub fn ensure() -> Self {
        let by_default = || env::home_dir().expect("a home folder").join(".cache/malote-bench");
        let folder = env::var_os("MALOTE_BENCH_PEERS").map_or_else(by_default, PathBuf::from);
        let installed = Self(std::path::absolute(folder).unwrap());
        let pins = [MEMORY_SERVER, BACKLOG, BASIC_MEMORY].join("\n");
        let stamp = installed.0.join("pins");
        if fs::read_to_string(&stamp).ok().as_ref() != Some(&pins) {
            let python = env::var_os("MALOTE_BENCH_PYTHON").unwrap_or("python3".into());
            fs::create_dir_all(&installed.0).unwrap();
            let npm = ["install", "--no-audit", "--no-fund", "--no-update-notifier", "--prefix"];
            run(Command::new("npm").args(npm).arg(&installed.0).args([MEMORY_SERVER, BACKLOG]));
            run(Command::new(python).args(["-m", "venv"]).arg(installed.0.join("venv")));
            let pip = ["install", "--quiet", "--disable-pip-version-check", BASIC_MEMORY];
            run(Command::new(installed.python_program("pip")).args(pip));
            fs::write(stamp, pins).unwrap();
        }
        installed
    }

    pub fn node_program(&self, name: &str) -> PathBuf {
        self.0.join(Path::new("node_modules/.bin").join(name))
    }

    pub fn python_program(&self, name: &str) -> PathBuf {
        self.0.join(Path::new("venv/bin").join(name))
    }
}
