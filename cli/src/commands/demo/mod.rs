//! A cut-off, played by this same binary on two nodes in a scratch folder.

mod device;
mod records;
mod story;
mod transcript;
mod workday;

use std::{io, path::Path};

use clap::Args;
use malote_api::{Code, OpError};
use serde_json::{Value, json};

use crate::{
    outcome::{Result, extend, shown},
    render::{self, GOOD, paint},
};

#[derive(Args)]
pub struct DemoCommand {
    /// Then fill the project with a day's work, and keep it, to see in the dashboard
    #[arg(long)]
    keep: bool,
}

const GONE: &str = "The nodes are stopped and the scratch folder is gone. At your next limit, run \
     `malote continue`.";

fn farewell(folder: &Path, devices: &[device::KeptDevice; 2]) -> String {
    let quoted = |path: &Path| shell_words::quote(&render::path(path)).into_owned();
    let [laptop, vps] = devices.each_ref().map(|device| quoted(&device.home));
    format!(
        "The project is kept, with a day's work in it. To see it:\n  \
         MALOTE_HOME={vps} malote node start\n  MALOTE_HOME={laptop} malote dashboard\n\
         Afterwards, run `malote node stop` with each MALOTE_HOME, and delete {}.",
        quoted(folder)
    )
}

impl DemoCommand {
    /// Returns what came of it, and the last words.
    fn play(&self, quiet: bool) -> io::Result<(Value, String)> {
        let scratch = tempfile::Builder::new().prefix("malote-demo-").tempdir()?;
        let (mut told, [laptop, vps]) = story::tell(scratch.path(), quiet)?;
        if !self.keep {
            return Ok((told, GONE.to_owned()));
        }
        laptop.run(&["init", "--objective", "Sell coffee online"])?;
        workday::play(&laptop, &vps)?;
        let devices = [laptop.keep()?, vps.keep()?];
        let folder = scratch.keep();
        extend(&mut told, json!({ "devices": devices, "folder": folder.to_string_lossy() }));
        Ok((told, farewell(&folder, &devices)))
    }

    pub fn run(self, quiet: bool) -> Result {
        let (told, last_words) = self.play(quiet).map_err(|error| {
            OpError::new(
                Code::DemoFailed,
                error.to_string(),
                "The demo needs git and a temporary folder.",
            )
        })?;
        let text = format!("\n{} {last_words}", paint(GOOD, "Done."));
        shown(told, text)
    }
}
