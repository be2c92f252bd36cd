//! A project's records as one Markdown page, for reading. Stored text is quoted, and cannot be
//! markup.

use malote_base::{
    Language,
    quoting::{block, plain},
};
use serde_json::Value;

use super::records::{Records, items};

struct ExportSection {
    list: &'static str,
    heading: [&'static str; 2],
    /// The field that titles a record.
    title: &'static str,
    /// Its short fields, and its long ones.
    facts: &'static [&'static str],
    texts: &'static [&'static str],
}

const SECTIONS: [ExportSection; 15] = [
    ExportSection {
        list: "charter",
        heading: ["Charter", "Charter"],
        title: "createdAt",
        facts: &["revision", "createdBy"],
        texts: &[
            "body",
            "scope",
            "outOfScope",
            "constraints",
            "conventions",
            "preferences",
            "risks",
        ],
    },
    ExportSection {
        list: "tasks",
        heading: ["Tasks", "Tarefas"],
        title: "title",
        facts: &["id", "status", "priority", "assignee", "createdAt"],
        texts: &[
            "description",
            "statusReason",
            "acceptanceCriteria",
            "dependencyTaskIds",
            "expectedOutputs",
        ],
    },
    ExportSection {
        list: "decisions",
        heading: ["Decisions", "Decisões"],
        title: "title",
        facts: &["id", "status", "proposedBy", "createdAt"],
        texts: &["body", "source/note"],
    },
    ExportSection {
        list: "blockers",
        heading: ["Blockers", "Bloqueios"],
        title: "title",
        facts: &["id", "status", "openedBy", "createdAt"],
        texts: &["body", "resolution"],
    },
    ExportSection {
        list: "approvals",
        heading: ["Approvals", "Aprovações"],
        title: "title",
        facts: &["id", "status", "proposedBy", "createdAt"],
        texts: &["body", "rationale", "decisionNote"],
    },
    ExportSection {
        list: "checkpoints",
        heading: ["Checkpoints", "Checkpoints"],
        title: "createdAt",
        facts: &["id", "agent", "taskId"],
        texts: &["summary", "nextStep", "decisions", "blockers"],
    },
    ExportSection {
        list: "evidence",
        heading: ["Evidence", "Evidências"],
        title: "command",
        facts: &["outcome", "provenance", "reportedBy", "createdAt"],
        texts: &["details"],
    },
    ExportSection {
        list: "messages",
        heading: ["Messages", "Mensagens"],
        title: "createdAt",
        facts: &["kind", "from", "to"],
        texts: &["body"],
    },
    ExportSection {
        list: "deliveries",
        heading: ["Handoffs", "Passagens"],
        title: "createdAt",
        facts: &["from", "to", "checkpointId"],
        texts: &["message"],
    },
    ExportSection {
        list: "backlog",
        heading: ["Backlog", "Backlog"],
        title: "title",
        facts: &["id", "stage", "priority", "createdBy"],
        texts: &["description"],
    },
    ExportSection {
        list: "board",
        heading: ["Board", "Quadro"],
        title: "title",
        facts: &["id", "column", "priority"],
        texts: &["description", "checklist"],
    },
    ExportSection {
        list: "library",
        heading: ["Library", "Biblioteca"],
        title: "title",
        facts: &["id", "kind", "status", "updatedAt"],
        texts: &["body"],
    },
    ExportSection {
        list: "lessons",
        heading: ["Lessons", "Lições"],
        title: "criadaEm",
        facts: &["origem", "aposentadaEm"],
        texts: &["texto"],
    },
    ExportSection {
        list: "memory",
        heading: ["Memory", "Memória"],
        title: "details/title",
        facts: &["id", "kind", "agent", "createdAt", "retired/at"],
        texts: &["details/text", "details/cause"],
    },
    ExportSection {
        list: "attachments",
        heading: ["Attachments", "Anexos"],
        title: "name",
        facts: &["id", "size", "sha256"],
        texts: &[],
    },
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

fn record(record: &Value, ExportSection { title, facts, texts, .. }: &ExportSection) -> String {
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
    for section @ ExportSection { list: name, heading: [english, portuguese], .. } in &SECTIONS {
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
