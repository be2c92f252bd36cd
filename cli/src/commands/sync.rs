use clap::Args;
use malote_api::devices::{PauseSync, SyncNow};

use crate::{
    outcome::{Result, shown},
    render::{GOOD, WARN, joined, paint},
    session::Session,
};

#[derive(Args)]
pub struct SyncCommand {
    /// Close and refuse connections, until --resume
    #[arg(long, conflicts_with = "resume")]
    pause: bool,
    /// Connect again
    #[arg(long)]
    resume: bool,
}

impl SyncCommand {
    pub async fn run(self, session: &Session) -> Result {
        if self.pause || self.resume {
            let state = session.call(&PauseSync { paused: self.pause }).await?;
            return shown(
                state.json,
                if self.pause {
                    "Sync is paused until `malote sync --resume`."
                } else {
                    "Sync is resumed."
                },
            );
        }
        session.catch_up().await;
        let synced = session.call_with_progress(&SyncNow {}).await?;
        let text = match (joined(&synced.level), joined(&synced.unreachable)) {
            (level, _) if level.is_empty() => {
                "There is no other member to sync with. See `malote devices` and `malote pair`."
                    .to_owned()
            }
            (level, away) if away.is_empty() => format!("{} {level}.", paint(GOOD, "Level with")),
            (level, away) => format!(
                "{} {level}. {} {away}.",
                paint(GOOD, "Level with"),
                paint(WARN, "Not reached:")
            ),
        };
        let text = format!("{text}\n{}", super::status::held_back(synced.held_back));
        shown(synced.json, text)
    }
}
