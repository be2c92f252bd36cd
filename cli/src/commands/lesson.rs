use clap::Subcommand;
use malote_api::library::lessons::{ListLessons, RecordLesson, RetireLesson};

use crate::{
    arguments::prose,
    outcome::{Result, shown},
    render::{self, DIM, ago, id, line, paint},
    second_id::RecordKind,
    session::Session,
};

#[derive(Subcommand)]
pub enum LessonCommand {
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

async fn list(session: &Session, all: bool) -> Result {
    let found =
        session.call(&ListLessons { incluir_aposentadas: all, ..Default::default() }).await?;
    let rows = found.iter().map(|it| {
        let holds = match () {
            () if it.aposentada_em.is_some() => paint(DIM, "retired"),
            () if it.project_id.is_none() => "everywhere".to_owned(),
            () => "here".to_owned(),
        };
        [id(it.id), holds, line(&it.texto), ago(it.criada_em)]
    });
    let text = render::table_or(
        ["ID", "HOLDS", "LESSON", "ADDED"],
        rows,
        "No lessons. Record one with `malote lesson add`.",
    );
    shown(found.json, text)
}

impl LessonCommand {
    pub async fn run(self, session: &Session) -> Result {
        let (verb, lesson) = match self {
            Self::List { all } => return list(session, all).await,
            Self::Add { text, everywhere } => {
                let record = RecordLesson { texto: text, global: everywhere, ..Default::default() };
                ("Recorded", session.call(&record).await?)
            }
            Self::Retire { lesson, reason } => {
                RecordKind::Lesson.refuse_as_words(session, Some(&reason)).await?;
                let retire = RetireLesson { lesson_id: lesson.into(), motivo: reason };
                ("Retired", session.call(&retire).await?)
            }
        };
        let text = format!("{verb} {} {}", id(lesson.id), line(&lesson.texto));
        shown(lesson.json, text)
    }
}
