use clap::Args;
use serde_json::{Value, json};

use crate::{
    arguments::prose,
    input,
    outcome::{Result, shown},
    render::{self, BOLD, DIM, ago, id, items, line, paint, paragraph},
    second_id,
    session::Session,
};

#[derive(Args)]
pub struct Remember {
    /// The fact; - reads it from standard input
    #[arg(allow_hyphen_values = true, value_parser = |text: &str| if text == "-" { Ok(text.to_owned()) } else { prose(text) })]
    text: String,
    #[arg(long)]
    title: Option<String>,
    /// Such as ARCHITECTURE, DEPENDENCY or TODO [default: GENERAL]
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// From 1 to 10 [default: 5]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=10))]
    importance: Option<u8>,
    /// Repeat it for more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// The memory that this one makes outdated
    #[arg(long, value_name = "ID")]
    supersedes: Option<String>,
}

impl Remember {
    pub async fn run(self, session: &Session) -> Result {
        let content = if self.text == "-" { input::read_text("-".as_ref())? } else { self.text };
        let arguments = json!({
            "content": content, "title": self.title, "type": self.kind, "importance": self.importance,
            "tags": self.tags, "supersedes": self.supersedes, "source": "cli",
        });
        let memory = session.call("remember", arguments).await?;
        let text = format!("Remembered {}", id(&memory["id"]));
        shown(memory, text)
    }
}

#[derive(Args)]
pub struct Recall {
    /// A question, in plain words; with none, the newest memories are listed
    question: Vec<String>,
    /// Only this type, such as ARCHITECTURE, DECISION or ERROR
    #[arg(long = "type", value_name = "TYPE", requires = "question")]
    kind: Option<String>,
    /// In every project
    #[arg(long, requires = "question")]
    all: bool,
    /// Show at most this many
    #[arg(long, short = 'n', default_value = "8", value_parser = clap::value_parser!(u8).range(1..=100))]
    limit: u8,
}

impl Recall {
    fn hit(&self, hit: &Value) -> String {
        let project = if self.all { line(&hit["project"]) } else { String::new() };
        let facts =
            [line(&hit["memory_type"]), line(&hit["status"]), project, ago(&hit["created_at"])];
        let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
        let title = hit["title"].as_str().map(|_| paint(BOLD, line(&hit["title"])) + " ");
        let solution =
            hit["solution"].as_str().map(|text| paragraph(&format!("Solved by: {text}").into()));
        let content =
            if hit["content"] == hit["title"] { String::new() } else { paragraph(&hit["content"]) };
        let facts = paint(DIM, format_args!("({})", facts.join(", ")));
        format!(
            "{} {}{facts}\n{content}{}",
            id(&hit["id"]),
            title.unwrap_or_default(),
            solution.unwrap_or_default()
        )
    }

    pub async fn run(self, session: &Session) -> Result {
        if self.question.is_empty() {
            let page = session.list("list_memories", json!({}), self.limit.into()).await?;
            let text = items(&page["items"]).iter().map(|it| self.hit(it)).collect::<String>()
                + &render::rest_of(&page, "ask a question to find them");
            return shown(page, render::or(text, "No memories. Store one with `malote remember`."));
        }
        let scope = if self.all { "global" } else { "project" };
        let arguments = json!({ "query": self.question.join(" "), "type": self.kind, "scope": scope, "limit": self.limit });
        let hits = session.call("recall", arguments).await?;
        let text = items(&hits).iter().map(|it| self.hit(it)).collect();
        shown(hits, render::or(text, "Nothing matches."))
    }
}

#[derive(Args)]
pub struct Forget {
    /// A memory, an error or a solution
    id: String,
    /// Why
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    reason: Option<String>,
}

impl Forget {
    pub async fn run(self, session: &Session) -> Result {
        second_id::Kind::Memory.refuse_as_words(session, self.reason.as_deref()).await?;
        let forgotten =
            session.call("forget", json!({ "memoryId": self.id, "reason": self.reason })).await?;
        let text = format!(
            "Forgot {}. Its text stays in the log; `malote erase` removes that.",
            id(&forgotten["id"])
        );
        shown(forgotten, text)
    }
}
