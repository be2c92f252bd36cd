use clap::Subcommand;
use serde_json::json;

use crate::{
    arguments::prose,
    outcome::{Result, shown},
    render::{self, DIM, ago, id, items, line, paint},
    second_id,
    session::Session,
};

#[derive(Subcommand)]
pub enum Lesson {
    /// Record a lesson, in one sentence
    Add {
        #[arg(allow_hyphen_values = true, value_parser = prose)]
        text: String,
        /// For every project
        #[arg(long)]
        everywhere: bool,
    },
    /// List the project's lessons, and those for every project
    List {
        /// Also those that were retired
        #[arg(long)]
        all: bool,
    },
    /// Retire a lesson that no longer holds
    Retire { lesson: String, reason: String },
}

impl Lesson {
    pub async fn run(self, session: &Session) -> Result {
        if let Self::Retire { reason, .. } = &self {
            second_id::Kind::Lesson.refuse_as_words(session, Some(reason)).await?;
        }
        let (verb, operation, arguments) = match self {
            Self::Add { text, everywhere } => {
                ("Recorded", "record_lesson", json!({ "text": text, "global": everywhere }))
            }
            Self::Retire { lesson, reason } => {
                ("Retired", "retire_lesson", json!({ "lessonId": lesson, "reason": reason }))
            }
            Self::List { all } => {
                let found = session.call("list_lessons", json!({ "includeRetired": all })).await?;
                let rows = items(&found).iter().map(|it| {
                    let holds = match (it["aposentadaEm"].is_null(), it["projectId"].is_null()) {
                        (false, _) => paint(DIM, "retired"),
                        (_, true) => "everywhere".to_owned(),
                        _ => "here".to_owned(),
                    };
                    [id(&it["id"]), holds, line(&it["texto"]), ago(&it["criadaEm"])]
                });
                let text = render::table_or(
                    ["ID", "HOLDS", "LESSON", "ADDED"],
                    rows,
                    "No lessons. Record one with `malote lesson add`.",
                );
                return shown(found, text);
            }
        };
        let lesson = session.call(operation, arguments).await?;
        let text = format!("{verb} {} {}", id(&lesson["id"]), line(&lesson["texto"]));
        shown(lesson, text)
    }
}
