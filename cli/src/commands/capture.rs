use clap::Args;
use malote_api::{
    Code, OpError,
    work::settings::{Capture, CaptureChoices, GetCapture, SetCapture, SetDefaultCapture, Sharing},
};

use crate::{
    outcome::{Result, shown},
    render::{self, DIM, paint, word},
    session::Session,
};

/// One kind of thing that is recorded.
#[derive(Clone, Copy)]
struct CaptureKind {
    name: &'static str,
    meaning: &'static str,
    setting: CaptureSetting,
}

/// How to read a kind's setting, and where to put a choice for it.
#[derive(Clone, Copy)]
enum CaptureSetting {
    /// It can be off, local or synced.
    Shared(fn(&Capture) -> Sharing, fn(&mut CaptureChoices) -> &mut Option<Sharing>),
    /// It is a part of the trail.
    Part(fn(&Capture) -> bool, fn(&mut CaptureChoices) -> &mut Option<bool>),
}

macro_rules! kind {
    ($setting:ident, $field:ident, $meaning:literal) => {
        CaptureKind {
            name: stringify!($field),
            meaning: $meaning,
            setting: CaptureSetting::$setting(|now| now.$field, |chosen| &mut chosen.$field),
        }
    };
}

const KINDS: [CaptureKind; 8] = [
    kind!(Shared, trail, "what the agent does, from its client's hooks and transcript"),
    kind!(Shared, snapshots, "uncommitted files and unpushed commits"),
    kind!(Part, requests, "what you ask of the agent"),
    kind!(Part, edits, "the names of the files that it edits"),
    kind!(Part, commands, "its commands, and whether they failed"),
    kind!(Part, output, "the failed tests, and the lines that explain a failure"),
    kind!(Part, plans, "its plan or to-do list"),
    kind!(Part, replies, "its words, and what its sub-agents found"),
];

#[derive(Args)]
pub struct CaptureCommand {
    /// What to set; with none, all are shown
    #[arg(requires = "value", ignore_case = true, value_parser = KINDS.map(|kind| kind.name))]
    kind: Option<String>,
    /// Only trail and snapshots can be local or synced
    #[arg(ignore_case = true, value_parser = ["on", "off", "local", "synced"])]
    value: Option<String>,
    /// Also for every project of this device that has made no choice of its own
    #[arg(long, requires = "kind")]
    default: bool,
}

impl CaptureKind {
    fn choose(self, value: &str) -> Result<CaptureChoices> {
        let mut choices = CaptureChoices::default();
        match (self.setting, value) {
            (CaptureSetting::Shared(_, place), _) => {
                *place(&mut choices) = Some(match value {
                    "off" => Sharing::Off,
                    "local" => Sharing::Local,
                    _ => Sharing::Synced,
                });
            }
            (CaptureSetting::Part(_, place), "on" | "off") => {
                *place(&mut choices) = Some(value == "on");
            }
            (CaptureSetting::Part(..), _) => {
                let problem = "goes where the trail goes, so it can only be on or off";
                return Err(OpError::invalid(self.name, problem));
            }
        }
        Ok(choices)
    }

    fn row(self, capture: &Capture) -> [String; 3] {
        let value = match self.setting {
            CaptureSetting::Shared(read, _) => word(read(capture)),
            CaptureSetting::Part(read, _) => if read(capture) { "on" } else { "off" }.to_owned(),
        };
        [self.name.to_owned(), value, paint(DIM, self.meaning)]
    }
}

impl CaptureCommand {
    pub async fn run(self, session: &Session) -> Result {
        let named = |name: String| KINDS.into_iter().find(|it| it.name.eq_ignore_ascii_case(&name));
        let capture = match self.kind.and_then(named).zip(self.value) {
            None => session.call(&GetCapture {}).await?,
            Some((kind, value)) => {
                let choices = kind.choose(&value.to_lowercase())?;
                match session.call(&SetCapture { choices, as_default: self.default }).await {
                    Err(error) if self.default && error.code == Code::NoProject => {
                        session.call(&SetDefaultCapture { choices }).await?
                    }
                    set => set?,
                }
            }
        };
        let text = render::table(["KIND", "HERE", ""], KINDS.map(|kind| kind.row(&capture)));
        shown(capture.json, text)
    }
}
