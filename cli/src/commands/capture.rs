use clap::Args;
use malote_api::OpError;
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, DIM, line, paint},
    session::Session,
};

/// The first two can be off, local or synced; the others are parts of the trail.
const KINDS: [(&str, &str); 8] = [
    ("trail", "what the agent does, from its client's hooks"),
    ("snapshots", "uncommitted files and unpushed commits"),
    ("requests", "what you ask of the agent"),
    ("edits", "the names of the files that it edits"),
    ("commands", "its commands, and whether they failed"),
    ("output", "the end of a failed command's output"),
    ("plans", "its plan or to-do list"),
    ("replies", "its last words in each turn"),
];

#[derive(Args)]
pub struct Capture {
    /// What to set; with none, all are shown
    #[arg(requires = "value", ignore_case = true, value_parser = KINDS.map(|(kind, _)| kind))]
    kind: Option<String>,
    /// Only trail and snapshots can be local or synced
    #[arg(ignore_case = true, value_parser = ["on", "off", "local", "synced"])]
    value: Option<String>,
    /// Also for every project of this device that has made no choice of its own
    #[arg(long, requires = "kind")]
    default: bool,
}

impl Capture {
    pub async fn run(self, session: &Session) -> Result {
        let capture = match self
            .kind
            .zip(self.value)
            .map(|(kind, value)| (kind.to_lowercase(), value.to_lowercase()))
        {
            None => session.call("get_capture", json!({})).await?,
            Some((kind, value)) => {
                let value =
                    match (KINDS[..2].iter().any(|(whole, _)| *whole == kind), value.as_str()) {
                        (true, "on") => json!("synced"),
                        (true, sharing) => json!(sharing),
                        (false, "on" | "off") => json!(value == "on"),
                        (false, _) => {
                            return Err(OpError::invalid(
                                kind,
                                "goes where the trail goes, so it can only be on or off",
                            ));
                        }
                    };
                session
                    .call("set_capture", json!({ kind: value, "asDefault": self.default }))
                    .await?
            }
        };
        let rows = KINDS.map(|(kind, meaning)| {
            let value = match &capture[kind] {
                Value::Bool(is_on) => if *is_on { "on" } else { "off" }.to_owned(),
                sharing => line(sharing),
            };
            [kind.to_owned(), value, paint(DIM, meaning)]
        });
        shown(capture, render::table(["KIND", "HERE", ""], rows))
    }
}
