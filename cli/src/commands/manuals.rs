//! Shell completions and man pages, made from the command's own definition.

use std::{fs, io, path::PathBuf};

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use malote_api::OpError;
use serde_json::json;

use crate::{
    arguments::CommandLine,
    outcome::{Result, shown},
};

#[derive(Args)]
pub struct CompletionsCommand {
    shell: Shell,
}

#[derive(Args)]
pub struct ManCommand {
    /// Write a page for each command in this folder, such as ~/.local/share/man/man1
    folder: Option<PathBuf>,
}

fn printed(field: &str, bytes: &[u8]) -> Result {
    let text = String::from_utf8_lossy(bytes);
    shown(json!({ field: text }), text)
}

impl CompletionsCommand {
    pub fn run(self) -> Result {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut CommandLine::command(), "malote", &mut script);
        printed("script", &script)
    }
}

impl ManCommand {
    pub fn run(self) -> Result {
        let command = CommandLine::command().disable_help_subcommand(true);
        let Some(folder) = self.folder else {
            let mut page = Vec::new();
            clap_mangen::Man::new(command).render(&mut page).map_err(OpError::internal)?;
            return printed("page", &page);
        };
        let unwritable = |error: io::Error| {
            OpError::invalid("FOLDER", format!("{} cannot be written: {error}", folder.display()))
        };
        fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(command, &folder))
            .map_err(unwritable)?;
        shown(
            json!({ "folder": folder.to_string_lossy() }),
            format!("The pages are in {}.", folder.display()),
        )
    }
}
