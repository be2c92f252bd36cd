//! A project's records as one Markdown page, for reading. Stored text is quoted, and cannot be markup.

use malote_base::{
    Language,
    quoting::{block, plain},
};
use serde_json::Value;

use super::records::{Records, items};

/// A list's name, its headings, the field that titles a record, its short fields, and its texts.
type ExportSection = (
    &'static str,
    [&'static str; 2],
    &'static str,
    &'static [&'static str],
    &'static [&'static str],
);

#[rustfmt::skip]
const SECTIONS: [ExportSection; 15] = [
    ("charter", ["Charter", "Charter"], "createdAt", &["revision", "createdBy"], &["body", "scope", "outOfScope", "constraints", "conventions", "preferences", "risks"]),
    ("tasks", ["Tasks", "Tarefas"], "title", &["id", "status", "priority", "assignee", "createdAt"], &["description", "statusReason", "acceptanceCriteria", "dependencyTaskIds", "expectedOutputs"]),
    ("decisions", ["Decisions", "Decisões"], "title", &["id", "status", "proposedBy", "createdAt"], &["body", "source/note"]),
    ("blockers", ["Blockers", "Bloqueios"], "title", &["id", "status", "openedBy", "createdAt"], &["body", "resolution"]),
    ("approvals", ["Approvals", "Aprovações"], "title", &["id", "status", "proposedBy", "createdAt"], &["body", "rationale", "decisionNote"]),
    ("checkpoints", ["Checkpoints", "Checkpoints"], "createdAt", &["id", "agent", "taskId"], &["summary", "nextStep", "decisions", "blockers"]),
    ("evidence", ["Evidence", "Evidências"], "command", &["outcome", "provenance", "reportedBy", "createdAt"], &["details"]),
    ("messages", ["Messages", "Mensagens"], "createdAt", &["kind", "from", "to"], &["body"]),
    ("deliveries", ["Handoffs", "Passagens"], "createdAt", &["from", "to", "checkpointId"], &["message"]),
    ("backlog", ["Backlog", "Backlog"], "title", &["id", "stage", "priority", "createdBy"], &["description"]),
    ("board", ["Board", "Quadro"], "title", &["id", "column", "priority"], &["description", "checklist"]),
    ("library", ["Library", "Biblioteca"], "title", &["id", "kind", "status", "updatedAt"], &["body"]),
    ("lessons", ["Lessons", "Lições"], "criadaEm", &["origem", "aposentadaEm"], &["texto"]),
    ("memory", ["Memory", "Memória"], "details/title", &["id", "kind", "agent", "createdAt", "retired/at"], &["details/text", "details/cause"]),
    ("attachments", ["Attachments", "Anexos"], "name", &["id", "size", "sha256"], &[]),
];

fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(list) => list.iter().map(|item| format!("- {}\n", words(item))).collect(),
        Value::Object(fields) => {
            let tick = ["completed", "done"].iter().find_map(|key| fields.get(*key)?.as_bool());
            let text = ["description", "text", "title"].iter().find_map(|key| fields.get(*key));
            tick.map_or("", |tick| if tick { "[x] " } else { "[ ] " }).to_owned()
                + &words(text.unwrap_or(&Value::Null))
        }
        other => other.to_string(),
    }
}

fn quoted(text: &str) -> String {
    block(text.trim_end(), usize::MAX).0
}

fn record(record: &Value, (.., title, facts, texts): &ExportSection) -> String {
    let current =
        items(&record["revisions"]).iter().find(|it| it["id"] == record["currentRevisionId"]);
    let field = |name: &str| {
        let found = [Some(record), current]
            .into_iter()
            .flatten()
            .find_map(|it| it.pointer(&format!("/{name}")));
        Some(words(found?)).filter(|text| !text.is_empty())
    };
    let label = |name: &'static str| name.trim_start_matches("details/");
    let facts: Vec<_> =
        facts.iter().filter_map(|name| Some(format!("{name}: {}", plain(&field(name)?)))).collect();
    let texts: String = texts
        .iter()
        .filter_map(|name| Some(format!("\n{}:\n\n{}\n", label(name), quoted(&field(name)?))))
        .collect();
    format!(
        "\n### {}\n\n{}\n{texts}",
        plain(&field(title).or_else(|| field("createdAt")).unwrap_or_default()),
        facts.join(" · ")
    )
}

pub fn write(records: &Records, language: Language) -> String {
    let project = &records["project"];
    let mut page = format!(
        "# {}\n\n{}\n",
        plain(&words(&project["name"])),
        quoted(&words(&project["objective"]))
    );
    for section @ (name, [english, portuguese], ..) in &SECTIONS {
        let all = if records[name].is_object() {
            std::slice::from_ref(&records[name])
        } else {
            items(&records[name])
        };
        // The memory list also adds fields to tasks and the like, which have no words there.
        let all: Vec<_> = all
            .iter()
            .filter(|it| *name != "memory" || it["details"]["text"].is_string())
            .collect();
        page.extend(
            (!all.is_empty()).then(|| format!("\n## {}\n", language.pick(english, portuguese))),
        );
        page.extend(all.into_iter().map(|it| record(it, section)));
    }
    page.replace('<', "&lt;")
}
