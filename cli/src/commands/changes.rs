use clap::Args;
use malote_api::reports::GetChangelog;

use crate::{
    outcome::{Result, shown},
    render,
    session::Session,
};

#[derive(Args)]
pub struct ChangesCommand {
    /// What came after this revision; each checkpoint makes one [default: the one before the last]
    from: Option<u64>,
    /// Up to and with this one [default: now]
    to: Option<u64>,
}

impl ChangesCommand {
    pub async fn run(self, session: &Session) -> Result {
        let range = GetChangelog { from_revision: self.from, to_revision: self.to, limit: None };
        let log = session.call(&range).await?;
        let text = render::lines(&log.markdown);
        shown(log.json, text)
    }
}
