//! A cut-off, played by this same binary on two nodes in a scratch folder.

mod device;
mod records;
mod story;
mod workday;

use std::io;

use clap::Args;
use malote_api::{Code, OpError};
use serde_json::Value;

use crate::{
    outcome::{Result, shown},
    render::{GOOD, line, paint},
};

#[derive(Args)]
pub struct Demo {
    /// Then fill the project with a day's work, and keep it, to see in the dashboard
    #[arg(long)]
    keep: bool,
}

fn farewell(told: &Value) -> String {
    let Some(folder) = told["folder"].as_str() else {
        return "The nodes are stopped and the scratch folder is gone. Start your own with `malote init`.".into();
    };
    let [laptop, vps] =
        [0, 1].map(|at| shell_words::quote(&line(&told["devices"][at]["home"])).into_owned());
    format!(
        "The project is kept, with a day's work in it. To see it:\n  MALOTE_HOME={vps} malote node start\n  MALOTE_HOME={laptop} malote dashboard\nAfterwards, run `malote node stop` with each MALOTE_HOME, and delete {}.",
        shell_words::quote(folder)
    )
}

impl Demo {
    fn play(&self, quiet: bool) -> io::Result<Value> {
        let scratch = tempfile::Builder::new().prefix("malote-demo-").tempdir()?;
        let (mut told, [laptop, vps]) = story::tell(scratch.path(), quiet)?;
        if self.keep {
            workday::play(&laptop, &vps)?;
            told["devices"] = [laptop.keep()?, vps.keep()?].into();
            told["folder"] = scratch.keep().to_string_lossy().into();
        }
        Ok(told)
    }

    pub fn run(self, quiet: bool) -> Result {
        let told = self.play(quiet).map_err(|error| {
            OpError::new(
                Code::DemoFailed,
                error.to_string(),
                "The demo needs git and a temporary folder.",
            )
        })?;
        let text = format!("\n{} {}", paint(GOOD, "Done."), farewell(&told));
        shown(told, text)
    }
}
