use std::num::NonZeroUsize;

use clap::Args;
use malote_api::history::ListEntries;

use crate::{
    outcome::{Result, shown},
    render::{self, BAD, ago, line, paint, who},
    session::Session,
};

#[derive(Args)]
pub struct LogCommand {
    /// Show at most this many entries
    #[arg(long, short = 'n', default_value = "20")]
    limit: NonZeroUsize,
}

impl LogCommand {
    pub async fn run(self, session: &Session) -> Result {
        let page = session.list(&ListEntries::default(), self.limit.into()).await?;
        let rows = page.items.iter().map(|entry| {
            let late = if entry.late { paint(BAD, "late: ") } else { String::new() };
            [ago(entry.created_at), who(&entry.agent, &entry.device), late + &line(&entry.summary)]
        });
        let text = render::table(["WHEN", "WHO", "WHAT"], rows)
            + &render::rest_of(page.total, &page.items, "raise --limit to see them");
        shown(page.json, text)
    }
}
