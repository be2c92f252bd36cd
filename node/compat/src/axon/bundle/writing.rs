//! A project's records as a bundle, with all that it leaves out declared.

use malote_api::{Code, OpError, Result};
use malote_store::{RecordId, Timestamp};
use malote_views::export::records::{Records, items};
use serde_json::{Value, json};

use super::{
    fitting::Fitter,
    reading::{check_size, read},
    rules::{Lookup, closing_links},
    schema::{BUNDLE, FORMAT, LAST_OF_AXON},
};

/// What the versions up to each one leave out, under Axon Works' names and in its order.
const OMITTED: [(u8, &[&str]); 4] = [
    (
        2,
        &[
            "charterRevisions",
            "decisions",
            "blockers",
            "library",
            "workDrafts",
            "taskEvents",
            "taskContracts",
            "checkpoints[].humanSummary",
            "checkpoints[].kind",
            "checkpoints[].extras",
        ],
    ),
    (4, &["task_leases", "work_intents"]),
    (3, &["evidence_records", "evidence_verifications", "blocker_events", "decision_events"]),
    (4, &["approval_requests", "board_cards", "board_card_events"]),
];
/// Those that no version has, and that are declared if the project has any.
const MALOTES_OWN: [&str; 8] = [
    "memory",
    "lessons",
    "attachments",
    "lines",
    "repositories",
    "workflow",
    "conflicts",
    "imports",
];
const PARTS: [&str; 6] =
    ["scope", "outOfScope", "constraints", "conventions", "preferences", "risks"];

struct BundleDraft {
    bundle: Value,
    version: u8,
    omissions: Vec<Value>,
}

fn list<'a>(bundle: &'a mut Value, pointer: &str) -> &'a mut Vec<Value> {
    bundle
        .pointer_mut(pointer)
        .and_then(Value::as_array_mut)
        .expect("it was made with every collection")
}

/// One line of revisions, numbered from 1, that ends in the current one.
fn in_line(mut revisions: Vec<Value>, current: &Value) -> Vec<Value> {
    revisions.sort_by_key(|revision| revision["id"] == *current);
    let mut previous = Value::Null;
    for (number, revision) in (1..).zip(&mut revisions) {
        revision["revision"] = number.into();
        revision["supersedesId"] = previous;
        previous = revision["id"].clone();
    }
    revisions
}

fn nested(records: &Value, field: &str) -> Vec<Value> {
    items(records).iter().flat_map(|record| items(&record[field])).cloned().collect()
}

impl BundleDraft {
    fn of(records: &Records, version: u8, now: Timestamp) -> Self {
        let project = &records["project"];
        let documents = &records["library"];
        let revisions = items(documents).iter().flat_map(|item| {
            in_line(items(&item["revisions"]).to_vec(), &item["currentRevisionId"])
        });
        let charter = &records["charter"];
        let mut bundle = json!({
            "format": FORMAT, "version": version, "exportedAt": now,
            "project": {
                "project": project, "tasks": records["tasks"],
                "checkpoints": records["checkpoints"], "messages": records["messages"],
            },
            "backlogItems": records["backlog"], "deliveries": records["deliveries"],
            "deliveryReceipts": records["receipts"], "messageResolutions": records["resolutions"],
            "charterRevisions": in_line(items(&charter["revisions"]).to_vec(), &charter["id"]),
            "decisions": records["decisions"], "blockers": records["blockers"],
            "library": {
                "items": documents, "revisions": Vec::from_iter(revisions),
                "relations": nested(documents, "relations"),
            },
            "workDrafts": records["drafts"], "taskEvents": nested(&records["tasks"], "events"),
            "evidenceRecords": records["evidence"],
            "decisionEvents": nested(&records["decisions"], "events"),
            "blockerEvents": nested(&records["blockers"], "events"),
        });
        for pointer in ["/deliveryReceipts", "/messageResolutions"] {
            list(&mut bundle, pointer)
                .iter_mut()
                .for_each(|it| it["projectId"] = project["id"].clone());
        }
        list(&mut bundle, "/backlogItems").sort_by_cached_key(|it| it["createdAt"].to_string());
        list(&mut bundle, "/workDrafts").sort_by_cached_key(|it| it["updatedAt"].to_string());
        list(&mut bundle, "/library/revisions").sort_by_key(|it| it["revision"].as_u64());
        Self { bundle, version, omissions: Vec::new() }
    }

    fn declare(&mut self, entity: &str, reason: &str) {
        let omission = json!({ "entity": entity, "reason": reason });
        self.omissions.extend((!self.omissions.contains(&omission)).then_some(omission));
    }

    /// Axon Works has no task in review or cancelled, and none done without a checkpoint.
    fn fit_tasks(&mut self) {
        let mut tasks = std::mem::take(list(&mut self.bundle, "/project/tasks"));
        let mut added = Vec::new();
        for task in &mut tasks {
            let required = items(&task["requiredInputs"])
                .iter()
                .map(|it| it.get("itemId").filter(|id| !id.is_null()).unwrap_or(&it["title"]));
            task["requiredInputs"] = required.cloned().collect();
            task["workIntent"] = Value::Null;
            if self.version > LAST_OF_AXON {
                continue;
            }
            let status = task["status"].as_str().unwrap_or_default();
            let reason = task["statusReason"].as_str().unwrap_or_default();
            if ["in_review", "cancelled"].contains(&status) {
                task["blockedReason"] = format!("{status}: {reason}").into();
                task["status"] = "blocked".into();
                self.declare(
                    "tasks[].status",
                    "A task that is in review or cancelled is written as blocked, with that as \
                     its reason.",
                );
            } else if status == "done" && task["completionCheckpointId"].is_null() {
                let id = json!(RecordId::derived("exported completion", &task["id"]));
                added.push(json!({
                    "id": id, "projectId": task["projectId"], "taskId": task["id"],
                    "agent": task["closedBy"], "summary": "Marked as done.",
                    "createdAt": task["closedAt"],
                }));
                task["completionCheckpointId"] = id;
                self.declare(
                    "tasks[].completionCheckpointId",
                    "A task that was done with no checkpoint is given one.",
                );
            }
            if !items(&task["requiredInputs"]).is_empty() {
                self.declare(
                    "tasks[].requiredInputs",
                    "Only those that are relations of the library are written.",
                );
            }
        }
        let tasks = Value::from(tasks);
        let closing = closing_links(&tasks, "dependencyTaskIds");
        self.bundle["project"]["tasks"] = tasks;
        for (at, link) in closing {
            list(&mut self.bundle, &format!("/project/tasks/{at}/dependencyTaskIds"))
                .retain(|id| *id != link);
            self.declare(
                "tasks[].dependencyTaskIds",
                "A dependency that closes a cycle is left out.",
            );
        }
        let checkpoints = list(&mut self.bundle, "/project/checkpoints");
        // Before the others, so that the last one still says what comes next.
        checkpoints.splice(..0, added);
        (1..).zip(checkpoints.iter_mut()).for_each(|(number, it)| it["revision"] = json!(number));
        self.bundle["project"]["project"]["revision"] = checkpoints.len().into();
    }

    /// An answer may have been erased, or be by a client's other name.
    fn fit_resolutions(&mut self) {
        let mut all = std::mem::take(list(&mut self.bundle, "/messageResolutions"));
        let project = &self.bundle["project"];
        let sources = [
            ("responseMessageId", Lookup::of(&project["messages"]), "from"),
            ("checkpointId", Lookup::of(&project["checkpoints"]), "agent"),
        ];
        for it in &mut all {
            for (field, records, author) in &sources {
                if records.get(&it[field])[author] != it["agent"] {
                    it[field] = Value::Null;
                }
            }
            if sources.iter().all(|(field, ..)| it[field].is_null())
                && it["note"].as_str().is_none_or(str::is_empty)
            {
                it["note"] = "-".into();
            }
        }
        self.bundle["messageResolutions"] = all.into();
    }

    /// A check that was erased from its checkpoint has no record.
    fn fit_evidence(&mut self) {
        let mut all = std::mem::take(list(&mut self.bundle, "/evidenceRecords"));
        let checkpoints = Lookup::of(&self.bundle["project"]["checkpoints"]);
        let checks =
            |it: &Value| items(&checkpoints.get(&it["checkpointId"])["evidence"]).len() as u64;
        all.retain(|it| it["checkpointId"].is_null() || it["position"].as_u64() < Some(checks(it)));
        self.bundle["evidenceRecords"] = all.into();
    }
}

pub fn write(records: &Records, version: u8, now: Timestamp) -> Result<Value> {
    let mut draft = BundleDraft::of(records, version, now);
    for entity in
        OMITTED.iter().filter(|(last, _)| version <= *last).flat_map(|(_, entities)| *entities)
    {
        draft.declare(entity, "This version does not carry it; an archive does.");
    }
    for entity in MALOTES_OWN.into_iter().filter(|&name| !items(&records[name]).is_empty()) {
        draft.declare(entity, "Only an archive carries it.");
    }
    if version == LAST_OF_AXON && PARTS.iter().any(|&part| records["charter"][part].is_string()) {
        draft.declare(
            "charterRevisions[].parts",
            "Scope, constraints, conventions, preferences and risks need version 4.",
        );
    }
    draft.fit_tasks();
    draft.fit_resolutions();
    draft.fit_evidence();
    let mut fitter = Fitter { version, shortened: Default::default() };
    let mut bundle = fitter.fit(BUNDLE, &draft.bundle, "")?;
    // A bundle may declare only so many omissions.
    let mut shortened = fitter.shortened.iter();
    for path in shortened.by_ref().take(10) {
        draft.declare(path, "Some were cut to the length that this version allows.");
    }
    if shortened.next().is_some() {
        draft.declare("other fields", "Some were cut to the length that this version allows.");
    }
    if version > 1 {
        bundle["omissions"] = draft.omissions.into();
    }
    if version <= LAST_OF_AXON {
        check_size(&bundle)?;
    }
    read(&bundle, 0, &Default::default()).map(|_| bundle).map_err(|error| OpError {
        code: Code::InvalidProjectDetail,
        hint: "Export an archive, which takes any project.".into(),
        ..error
    })
}
