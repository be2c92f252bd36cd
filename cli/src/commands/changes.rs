use clap::Args;
use serde_json::json;

use crate::{
    outcome::{Result, shown},
    render,
    session::Session,
};

#[derive(Args)]
pub struct Changes {
    /// What came after this revision; each checkpoint makes one [default: the one before the last]
    from: Option<u64>,
    /// Up to and with this one [default: now]
    to: Option<u64>,
}

impl Changes {
    pub async fn run(self, session: &Session) -> Result {
        let log = session
            .call("get_changelog", json!({ "fromRevision": self.from, "toRevision": self.to }))
            .await?;
        let text = render::lines(log["markdown"].as_str().unwrap_or_default());
        shown(log, text)
    }
}
