use std::num::NonZeroUsize;

use clap::Args;
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, BOLD, DIM, ago, id, items, line, paint},
    session::Session,
};

#[derive(Args)]
pub struct Search {
    /// Any text; words in double quotes must stand together. Put -- before one that begins with -
    #[arg(required = true)]
    query: Vec<String>,
    /// Only this kind, such as task, checkpoint, decision or content; repeat it for more
    #[arg(long = "kind", short, value_name = "KIND")]
    kinds: Vec<String>,
    /// In every project
    #[arg(long)]
    all: bool,
    /// Show at most this many
    #[arg(long, short = 'n', default_value = "10")]
    limit: NonZeroUsize,
}

impl Search {
    pub async fn run(self, session: &Session) -> Result {
        let arguments =
            json!({ "query": self.query.join(" "), "kinds": self.kinds, "allProjects": self.all });
        let page = session.list("search_records", arguments, self.limit.into()).await?;
        let hit = |hit: &Value| {
            let facts = [
                line(&hit["kind"]),
                line(&hit["status"]),
                if self.all { line(&hit["projectName"]) } else { String::new() },
                ago(&hit["at"]),
            ];
            let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
            let snippet = if hit["snippet"] == hit["title"] {
                String::new()
            } else {
                render::paragraph(&hit["snippet"])
            };
            format!(
                "{} {} {}\n{snippet}",
                id(&hit["id"]),
                paint(BOLD, line(&hit["title"])),
                paint(DIM, format_args!("({})", facts.join(", ")))
            )
        };
        let text = items(&page["items"]).iter().map(hit).collect::<String>()
            + &render::rest_of(&page, "raise --limit to see them");
        shown(page, render::or(text, "Nothing matches."))
    }
}
