use std::num::NonZeroUsize;

use clap::Args;
use serde_json::json;

use crate::{
    outcome::{Result, shown},
    render::{self, ago, items, line, who},
    session::Session,
};

#[derive(Args)]
pub struct Log {
    /// Show at most this many entries
    #[arg(long, short = 'n', default_value = "20")]
    limit: NonZeroUsize,
}

impl Log {
    pub async fn run(self, session: &Session) -> Result {
        let page = session.list("list_entries", json!({}), self.limit.into()).await?;
        let rows = items(&page["items"]).iter().map(|entry| {
            [
                ago(&entry["createdAt"]),
                who(&entry["agent"], &entry["device"]),
                if entry["late"] == true {
                    render::paint(render::BAD, "late: ")
                } else {
                    String::new()
                } + &line(&entry["summary"]),
            ]
        });
        let text = render::table(["WHEN", "WHO", "WHAT"], rows)
            + &render::rest_of(&page, "raise --limit to see them");
        shown(page, text)
    }
}
