use clap::Args;
use malote_api::{
    input::Id,
    memory::{
        memories::{Forget, ListMemories, Remember},
        reach::{MemoryReach, MemoryScope},
        recall::{Recall, RecallHit},
        shapes::{Memory, MemoryHead},
    },
};

use crate::{
    arguments::prose,
    input,
    outcome::{Result, shown},
    render::{self, BOLD, DIM, ago, id, line, optional, paint, paragraph, word},
    second_id::RecordKind,
    session::Session,
};

#[derive(Args)]
pub struct RememberCommand {
    /// The fact; - reads it from standard input
    #[arg(allow_hyphen_values = true, value_parser = prose_or_dash)]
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

fn prose_or_dash(text: &str) -> Result<String, &'static str> {
    if text == "-" { Ok(text.to_owned()) } else { prose(text) }
}

impl RememberCommand {
    pub async fn run(self, session: &Session) -> Result {
        let content = if self.text == "-" { input::read_text("-".as_ref())? } else { self.text };
        let remember = Remember {
            content,
            r#type: self.kind,
            title: self.title,
            importance: self.importance,
            tags: self.tags,
            supersedes: self.supersedes.map(Id::from),
            source: Some("cli".into()),
            ..Default::default()
        };
        let memory = session.call(&remember).await?;
        shown(memory.json, format!("Remembered {}", id(memory.value.head.id)))
    }
}

#[derive(Args)]
pub struct RecallCommand {
    /// A question, in plain words; with none, the newest memories are listed
    question: Vec<String>,
    /// Only this type, such as ARCHITECTURE, DECISION or ERROR
    #[arg(long = "type", value_name = "TYPE", requires = "question")]
    kind: Option<String>,
    /// In every project
    #[arg(long, requires = "question")]
    all: bool,
    /// Show at most this many
    #[arg(long, short = 'n', default_value = "8")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=100))]
    limit: u8,
}

/// A memory or a hit. `facts` go after its title, and before its age.
fn describe(head: &MemoryHead, title: &Option<String>, content: &str, facts: &[String]) -> String {
    let facts = render::facts(facts.iter().cloned().chain([ago(head.created_at)]), ", ");
    let facts = paint(DIM, format_args!("({facts})"));
    let body = if title.as_deref() == Some(content) { String::new() } else { paragraph(content) };
    let title = title.as_ref().map(|title| paint(BOLD, line(title)) + " ").unwrap_or_default();
    format!("{} {title}{facts}\n{body}", id(head.id))
}

impl RecallCommand {
    fn hit(&self, hit: &RecallHit) -> String {
        let project = if self.all { optional(&hit.project) } else { String::new() };
        let facts = [line(&hit.memory_type), word(&hit.status), project];
        let solution = hit.solution.as_ref().map(|text| paragraph(&format!("Solved by: {text}")));
        describe(&hit.head, &hit.title, &hit.content, &facts) + &solution.unwrap_or_default()
    }

    pub async fn run(self, session: &Session) -> Result {
        if self.question.is_empty() {
            let page = session.list(&ListMemories::default(), self.limit.into()).await?;
            let memory =
                |it: &Memory| describe(&it.head, &it.title, &it.content, &[line(&it.memory_type)]);
            let text = page.items.iter().map(memory).collect::<String>()
                + &render::rest_of(page.total, &page.items, "ask a question to find them");
            let if_none = "No memories. Store one with `malote remember`.";
            return shown(page.json, render::or(text, if_none));
        }
        let scope = if self.all { MemoryScope::Global } else { MemoryScope::Project };
        let recall = Recall {
            query: self.question.join(" "),
            limit: Some(self.limit.into()),
            r#type: self.kind.clone(),
            reach: MemoryReach { repository_id: None, scope: Some(scope) },
            ..Default::default()
        };
        let hits = session.call(&recall).await?;
        let text = hits.iter().map(|it| self.hit(it)).collect();
        shown(hits.json, render::or(text, "Nothing matches."))
    }
}

#[derive(Args)]
pub struct ForgetCommand {
    /// A memory, an error or a solution
    id: String,
    /// Why
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    reason: Option<String>,
}

impl ForgetCommand {
    pub async fn run(self, session: &Session) -> Result {
        RecordKind::Memory.refuse_as_words(session, self.reason.as_deref()).await?;
        let forgotten =
            session.call(&Forget { memory_id: self.id.into(), reason: self.reason }).await?;
        let text = format!(
            "Forgot {}. Its text stays in the log; `malote erase` removes that.",
            id(forgotten.id)
        );
        shown(forgotten.json, text)
    }
}
