use std::num::NonZeroUsize;

use clap::Args;
use malote_api::search::{RecordHit, SearchRecords};

use crate::{
    outcome::{Result, shown},
    render::{self, BOLD, DIM, ago, id, line, optional, paint, paragraph, word},
    session::Session,
};

#[derive(Args)]
pub struct SearchCommand {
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

fn describe(hit: &RecordHit, names_project: bool) -> String {
    let project = if names_project { optional(&hit.project_name) } else { String::new() };
    let facts = render::facts([word(hit.kind), word(&hit.status), project, ago(hit.at)], ", ");
    let snippet = if hit.snippet == hit.title { String::new() } else { paragraph(&hit.snippet) };
    let title = paint(BOLD, line(&hit.title));
    format!("{} {title} {}\n{snippet}", id(hit.id), paint(DIM, format_args!("({facts})")))
}

impl SearchCommand {
    pub async fn run(self, session: &Session) -> Result {
        let search = SearchRecords {
            query: self.query.join(" "),
            kinds: self.kinds,
            all_projects: self.all,
            ..Default::default()
        };
        let page = session.list(&search, self.limit.into()).await?;
        let text = page.items.iter().map(|hit| describe(hit, self.all)).collect::<String>()
            + &render::rest_of(page.total, &page.items, "raise --limit to see them");
        shown(page.json, render::or(text, "Nothing matches."))
    }
}
