//! Git hooks that run beside whatever hook is there.
//!
//! A shell script gets a marked block after its first line, so that its name and its `$0` stay,
//! which hook managers depend on. Any other hook is moved aside, and run after the block.

use std::{
    env, fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use malote_api::{Code, OpError};
use malote_base::platform::files;
use malote_worktree::Git;

use crate::{
    outcome::{Result, aside},
    render::{self, WARN, paint},
};

const BEGIN: &str = "# malote:begin\n";
const END: &str = "# malote:end\n";
const OWN: &str = "#!/bin/sh\n";
const CHAINED: &str =
    "#!/bin/sh\n[ ! -x \"$0.before-malote\" ] || exec \"$0.before-malote\" \"$@\"\n";

pub struct GitHook {
    pub path: PathBuf,
    block: String,
    /// Whether other repositories may use its folder.
    is_shared: bool,
}

fn is_shell_script(text: &str) -> bool {
    let shebang =
        text.split_once('\n').and_then(|(line, _)| line.strip_prefix("#!")).unwrap_or_default();
    shebang.split([' ', '/']).any(|word| ["sh", "bash", "dash", "zsh", "ksh"].contains(&word))
}

fn without_block(text: &str) -> Option<String> {
    let (before, rest) = text.split_once(BEGIN)?;
    Some(before.to_owned() + rest.split_once(END)?.1)
}

impl GitHook {
    /// `lines` call `"$malote"`.
    fn new(root: &Path, name: &str, lines: &str) -> Result<Self> {
        let ask = |what: &[&str]| {
            Git::with_hooks(root)
                .text(&[&["rev-parse", "--path-format=absolute"], what].concat())
                .map(PathBuf::from)
        };
        let folder = ask(&["--git-path", "hooks"])?;
        let common = ask(&["--git-common-dir"])?;
        let program = env::current_exe().map_err(OpError::internal)?;
        let program = shell_words::quote(&program.to_string_lossy()).into_owned();
        let block =
            format!("{BEGIN}malote={program}\n[ -x \"$malote\" ] || malote=malote\n{lines}{END}");
        Ok(Self {
            is_shared: !folder.starts_with(root) && !folder.starts_with(common),
            path: folder.join(name),
            block,
        })
    }

    pub fn guard(root: &Path) -> Result<Self> {
        Self::new(root, "pre-commit", "\"$malote\" git guard --in-hook || exit 1\n")
    }

    /// The rest of the hook gets the same list of refs on its input.
    pub fn handover(root: &Path, branches: &[String]) -> Result<Self> {
        let flags: String = branches
            .iter()
            .map(|it| format!(" {}", shell_words::quote(&format!("--branch={it}"))))
            .collect();
        let lines = format!(
            "malote_refs=$(cat)\n\
             printf '%s\\n' \"$malote_refs\" | \
             \"$malote\" handover check --pushing-to=\"$1\"{flags} || exit 1\n\
             [ -z \"$malote_refs\" ] || exec <<MALOTE_REFS\n$malote_refs\nMALOTE_REFS\n"
        );
        Self::new(root, "pre-push", &lines)
    }

    fn failed(&self) -> impl Fn(io::Error) -> OpError {
        |error| {
            OpError::new(
                Code::FileUnusable,
                format!("{}: {error}", self.path.display()),
                "Check core.hooksPath and the folder's permissions.",
            )
        }
    }

    fn aside(&self) -> PathBuf {
        self.path.with_added_extension("before-malote")
    }

    /// Its text, if it is a script that runs and can be edited where it is.
    fn script(&self) -> Result<Option<String>> {
        match fs::symlink_metadata(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Some(OWN.into())),
            Err(error) => Err(self.failed()(error)),
            Ok(found) if found.is_file() && (cfg!(windows) || files::mode(&found) & 0o100 != 0) => {
                Ok(String::from_utf8(fs::read(&self.path).map_err(self.failed())?)
                    .ok()
                    .filter(|text| is_shell_script(text)))
            }
            Ok(_) => Ok(None),
        }
    }

    pub fn is_installed(&self) -> Result<bool> {
        Ok(self.script()?.is_some_and(|text| text.contains(BEGIN)))
    }

    fn write(&self, text: &str) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder)?;
        let file = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(file.path(), text)?;
        files::set_mode(
            file.as_file(),
            fs::metadata(&self.path).map_or(0o755, |old| files::mode(&old)),
        )?;
        Ok(file.persist(&self.path).map(drop)?)
    }

    /// Returns whether anything changes.
    pub fn install(&self, dry_run: bool) -> Result<bool> {
        let script = self.script()?;
        let theirs = script
            .as_ref()
            .map_or(CHAINED.to_owned(), |text| without_block(text).unwrap_or(text.clone()));
        let (shebang, rest) = theirs.split_once('\n').unwrap_or_default();
        let text = format!("{shebang}\n{}{rest}", self.block);
        if script.is_none() && self.aside().symlink_metadata().is_ok() {
            return Err(self.failed()(io::Error::other(format!(
                "it must move to {}, which exists",
                self.aside().display()
            ))));
        }
        if self.is_shared {
            let folder = render::lines(&self.path.display().to_string());
            aside(format_args!(
                "{} {folder} is outside this repository, and runs in every one that uses it.",
                paint(WARN, "warning:")
            ));
        }
        let changes = script.as_ref() != Some(&text);
        if changes && !dry_run {
            script
                .map_or_else(|| fs::rename(&self.path, self.aside()), |_| Ok(()))
                .and_then(|()| self.write(&text))
                .map_err(self.failed())?;
        }
        Ok(changes)
    }

    /// Leaves what was there before. Returns whether anything changes.
    pub fn uninstall(&self, dry_run: bool) -> Result<bool> {
        let Some(theirs) = self.script()?.and_then(|text| without_block(&text)) else {
            return Ok(false);
        };
        let undone = match theirs.as_str() {
            _ if dry_run => Ok(()),
            CHAINED if self.aside().symlink_metadata().is_ok() => {
                fs::rename(self.aside(), &self.path)
            }
            OWN | CHAINED => fs::remove_file(&self.path),
            theirs => self.write(theirs),
        };
        undone.map(|()| true).map_err(self.failed())
    }
}
