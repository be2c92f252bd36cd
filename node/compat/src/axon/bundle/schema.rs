//! The `axon-project` file's fields, for both reading and writing it.
//!
//! Versions 1 to 3 are Axon Works', with its limits. Version 4 has only Malote's.

use Type::{Date, Flag, Id, Int, List, Loose, Name, Ref, Strict, Text, Uuid, Word};

pub const LAST_OF_AXON: u8 = 3;
pub(super) const FORMAT: &str = "axon-project";
pub const LATEST: u8 = 4;
/// Of a compact file of Axon Works.
pub(super) const MOST_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) enum Type {
    /// A record's own id, in a collection.
    Id(&'static str),
    Ref(&'static str),
    /// An id that names nothing in the file, and is kept.
    Uuid,
    Date,
    /// With its least value.
    Int(u64),
    Flag,
    /// With the most that an import keeps.
    Name(usize),
    /// The UTF-16 units that the schema allows, and those that an import then demands after
    /// trimming.
    Text([usize; 2], Option<[usize; 2]>),
    /// The words, and how many of them Axon Works has.
    Word(&'static [&'static str], usize),
    List(&'static Type, usize),
    /// An unknown key is dropped from the first, and refused in the second.
    Loose(&'static [BundleField]),
    Strict(&'static [BundleField]),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    Required,
    /// The key is required.
    Nullable,
    /// Left out for none.
    Optional,
    /// Written as null for none.
    Defaulted,
}

#[derive(Clone, Copy)]
pub(super) struct BundleField {
    pub name: &'static str,
    pub kind: Type,
    pub presence: Presence,
    /// The first versions in which it is read, and written.
    pub read_from: u8,
    pub written_from: u8,
}

const fn field(name: &'static str, kind: Type) -> BundleField {
    BundleField { name, kind, presence: Presence::Required, read_from: 1, written_from: 1 }
}

const fn nullable(name: &'static str, kind: Type) -> BundleField {
    BundleField { presence: Presence::Nullable, ..field(name, kind) }
}

const fn optional(name: &'static str, kind: Type) -> BundleField {
    BundleField { presence: Presence::Optional, ..field(name, kind) }
}

const fn defaulted(name: &'static str, kind: Type) -> BundleField {
    BundleField { presence: Presence::Defaulted, ..field(name, kind) }
}

impl BundleField {
    const fn since(self, version: u8) -> Self {
        Self { read_from: version, written_from: version, ..self }
    }

    const fn written_from(self, version: u8) -> Self {
        Self { written_from: version, ..self }
    }

    /// Of the later variant of Axon Works, which the earlier one refuses.
    const fn only_read(self) -> Self {
        self.written_from(u8::MAX)
    }
}

const fn text(most: usize) -> Type {
    Text([0, most], None)
}

const fn filled(most: usize) -> Type {
    Text([1, most], None)
}

const fn checked(most: usize, kept: usize) -> Type {
    Text([0, most], Some([1, kept]))
}

const fn word(words: &'static [&'static str]) -> Type {
    Word(words, words.len())
}

const NAME: Type = Name(120);
const AGENT: Type = Name(80);
const PRIORITY: Type = word(&["urgent", "high", "medium", "low"]);
const IN_PROJECT: BundleField = field("projectId", Ref("project"));
const CREATED: BundleField = field("createdAt", Date);
const UPDATED: BundleField = field("updatedAt", Date);
const VERSION: BundleField = field("version", Int(0));
const LINES: Type = List(&checked(2000, 2000), 50);
const NOTES: Type = List(&text(500), 50);
const OUTCOME: Type = Word(&["passed", "failed", "not_run", "unknown"], 3);
const OF_DECISION: Type = word(&["proposed", "accepted", "superseded", "revoked"]);
const OF_BLOCKER: Type = word(&["open", "mitigated", "resolved", "accepted_risk"]);

#[rustfmt::skip]
const TASK: Type = Loose(&[
    field("id", Id("task")), IN_PROJECT,
    field("title", Text([1, 300], Some([1, 200]))),
    field("status", Word(&["todo", "in_progress", "blocked", "done", "in_review", "cancelled"], 4)),
    nullable("assignee", NAME), nullable("leaseUntil", Date), VERSION, CREATED,
    defaulted("blockedReason", checked(2000, 2000)),
    defaulted("completionCheckpointId", Ref("checkpoint")),
    defaulted("workIntent", Loose(&[
        field("objective", text(2000)),
        field("areas", List(&Loose(&[
            field("kind", word(&[
                "file_path", "content_item", "design_asset", "dataset", "external_system", "other",
            ])),
            field("locator", text(500)), field("access", word(&["read", "write"])),
        ]), 20)),
        field("expectedOutputs", List(&text(500), 20)),
        field("plannedChecks", List(&text(500), 20)),
    ])),
    defaulted("description", Text([0, 10_000], Some([0, 8000]))),
    optional("priority", PRIORITY),
    optional("acceptanceCriteria", List(&Loose(&[
        field("id", Uuid), field("description", checked(2000, 1000)), field("completed", Flag),
    ]), 100)),
    optional("dependencyTaskIds", List(&Ref("task"), 100)),
    optional("expectedOutputs", List(&Loose(&[
        field("id", Uuid), field("title", checked(300, 200)),
        field("kind", word(&[
            "file_path", "content_item", "artifact", "design_asset", "dataset", "other",
        ])),
        optional("locator", checked(500, 500)),
    ]), 50)),
    defaulted("statusReason", text(0)).since(4), defaulted("reviewer", NAME).since(4),
    defaulted("closedBy", NAME).since(4), defaulted("closedAt", Date).since(4),
    optional("requiredInputs", List(&text(0), 0)).since(4),
]);

#[rustfmt::skip]
const CHECKPOINT: Type = Loose(&[
    field("id", Id("checkpoint")), IN_PROJECT, nullable("taskId", Ref("task")),
    field("agent", AGENT),
    field("summary", checked(20_000, 8000)),
    optional("humanSummary", filled(280)).written_from(3),
    optional("kind", word(&["normal", "compactacao"])).written_from(3),
    optional("extras", Loose(&[
        field("pedidosDoDono", LINES), field("pendencias", LINES),
        field("perguntasAbertas", LINES), field("arquivosMexidos", LINES),
    ])).written_from(3),
    field("nextStep", checked(10_000, 8000)), field("blockers", LINES), field("decisions", LINES),
    field("evidence", List(&Loose(&[
        field("command", checked(2000, 2000)), field("outcome", OUTCOME),
        field("details", Text([0, 10_000], Some([0, 8000]))),
        field("provenance", word(&["agent_report"])),
    ]), 50)),
    field("revision", Int(0)), CREATED,
]);

#[rustfmt::skip]
const PROJECT: Type = Loose(&[
    field("project", Loose(&[
        field("id", Id("project")), field("name", Text([1, 160], Some([1, 160]))),
        field("objective", Text([1, 20_000], Some([1, 8000]))), field("workspacePath", text(2000)),
        CREATED, UPDATED, field("revision", Int(0)),
    ])),
    field("tasks", List(&TASK, 500)),
    field("checkpoints", List(&CHECKPOINT, 500)),
    field("messages", List(&Loose(&[
        field("id", Id("message")), IN_PROJECT, field("from", AGENT), field("to", AGENT),
        field("kind", word(&["note", "question", "review", "handoff"])),
        field("body", checked(20_000, 20_000)), CREATED,
    ]), 1000)),
]);

#[rustfmt::skip]
const LIBRARY: Type = Strict(&[
    field("items", List(&Strict(&[
        field("id", Id("content_item")), IN_PROJECT, field("title", filled(200)),
        field("kind", word(&["note", "specification", "research", "reference", "artifact"])),
        field("status", word(&["active", "archived"])),
        field("currentRevisionId", Ref("content_revision")),
        VERSION, CREATED, UPDATED,
    ]), 500)),
    field("revisions", List(&Strict(&[
        field("id", Id("content_revision")), field("itemId", Ref("content_item")),
        field("revision", Int(1)),
        field("body", text(100_000)), field("format", word(&["plain_text", "markdown"])),
        field("createdBy", NAME), CREATED, defaulted("supersedesId", Ref("content_revision")),
        field("sourceKind", word(&["human_directive", "agent_report", "external_reference"])),
        optional("sourceLabel", text(300)), optional("sourceUrl", text(2000)),
        field("declaredValidity", word(&["current", "needs_review", "outdated"])),
    ]), 2000)),
    field("relations", List(&Strict(&[
        field("id", Id("content_relation")), IN_PROJECT,
        field("sourceRevisionId", Ref("content_revision")),
        field("targetType", word(&["content", "task", "checkpoint", "decision", "blocker"])),
        field("targetId", Ref(TARGET)),
        field("kind", word(&[
            "supports", "contradicts", "supersedes", "required_input", "produced_output", "related",
        ])),
        field("createdBy", NAME), CREATED,
    ]), 2000)),
]);

/// Stands for the collection that a relation's `targetType` names.
pub(super) const TARGET: &str = "target";

#[rustfmt::skip]
pub(super) const BUNDLE: Type = Loose(&[
    field("format", word(&[FORMAT])), field("version", Int(1)), field("exportedAt", Date),
    field("project", PROJECT),
    field("backlogItems", List(&Strict(&[
        field("id", Id("backlog")), IN_PROJECT, field("title", filled(300)),
        field("description", text(10_000)),
        field("priority", PRIORITY),
        field("stage", word(&["idea", "ready", "promoted", "archived"])),
        field("createdBy", NAME), nullable("promotedTaskId", Ref("task")), VERSION, CREATED,
        UPDATED,
    ]), 500)).since(2),
    field("deliveries", List(&Strict(&[
        field("id", Id("delivery")), IN_PROJECT, field("checkpointId", Ref("checkpoint")),
        nullable("taskId", Ref("task")), field("from", NAME), field("to", NAME),
        field("message", text(8000)), CREATED,
    ]), 500)).since(2),
    field("deliveryReceipts", List(&Strict(&[
        IN_PROJECT, field("deliveryId", Ref("delivery")), field("agent", NAME),
        field("acknowledgedAt", Date),
    ]), 1000)).since(2),
    optional("messageResolutions", List(&Strict(&[
        IN_PROJECT, field("messageId", Ref("message")), field("agent", NAME),
        field("note", text(8000)),
        nullable("responseMessageId", Ref("message")), nullable("checkpointId", Ref("checkpoint")),
        field("resolvedAt", Date),
    ]), 1000)).since(2),
    optional("charterRevisions", List(&Strict(&[
        field("id", Id("charter")), IN_PROJECT, field("revision", Int(1)),
        field("body", text(20_000)),
        field("createdBy", NAME), CREATED,
        field("sourceKind", word(&["human_directive", "agent_proposal", "agent_update"])),
        defaulted("supersedesId", Ref("charter")),
        optional("motivo", filled(500)).only_read(), optional("vistoPeloDonoEm", Date).only_read(),
        optional("scope", text(0)).since(4), optional("outOfScope", text(0)).since(4),
        optional("constraints", text(0)).since(4), optional("conventions", text(0)).since(4),
        optional("preferences", text(0)).since(4), optional("risks", text(0)).since(4),
    ]), 500)).since(3),
    optional("decisions", List(&Strict(&[
        field("id", Id("decision")), IN_PROJECT, field("title", filled(200)),
        field("body", text(8000)),
        field("status", OF_DECISION), field("proposedBy", NAME),
        defaulted("acceptedBy", NAME), defaulted("revokedBy", NAME),
        defaulted("supersedesId", Ref("decision")), defaulted("supersededById", Ref("decision")),
        VERSION, CREATED, UPDATED,
        field("source", Strict(&[
            field("kind", word(&["agent_proposal", "human_directive"])),
            optional("note", text(2000)),
        ])),
    ]), 500)).since(3),
    optional("blockers", List(&Strict(&[
        field("id", Id("blocker")), IN_PROJECT, defaulted("taskId", Ref("task")),
        field("title", filled(200)), field("body", text(8000)), field("status", OF_BLOCKER),
        field("openedBy", NAME), defaulted("assignee", NAME), defaulted("resolution", text(2000)),
        defaulted("resolvedBy", NAME), defaulted("resolvedAt", Date),
        defaulted("sourceCheckpointId", Ref("checkpoint")), VERSION, CREATED, UPDATED,
    ]), 500)).since(3),
    optional("library", LIBRARY).since(3),
    optional("workDrafts", List(&Strict(&[
        field("id", Id("work_draft")), IN_PROJECT, field("actorId", NAME),
        defaulted("taskId", Ref("task")),
        VERSION, field("status", word(&["undelivered"])), field("summary", text(8000)),
        field("nextAction", text(8000)), field("changedAreas", NOTES), field("openIssues", NOTES),
        field("observedChecks", List(&Strict(&[
            field("commandOrMethod", text(500)), field("reportedOutcome", text(500)),
        ]), 50)),
        UPDATED,
    ]), 100)).since(3),
    optional("taskEvents", List(&Strict(&[
        field("id", Id("task_event")), IN_PROJECT, field("taskId", Ref("task")),
        field("fromStatus", text(50)), field("toStatus", text(50)), field("agent", NAME),
        field("note", text(2000)), defaulted("checkpointId", Ref("checkpoint")), CREATED,
    ]), 2000)).since(3),
    optional("evidenceRecords", List(&Strict(&[
        field("id", Id("evidence")), IN_PROJECT, defaulted("checkpointId", Ref("checkpoint")),
        defaulted("taskId", Ref("task")), field("position", Int(0)),
        field("command", text(0)), field("outcome", OUTCOME), field("details", text(0)),
        defaulted("exitCode", Int(0)), defaulted("durationMs", Int(0)), field("reportedBy", NAME),
        field("provenance", word(&["agent_report", "observed"])), CREATED,
        optional("artifacts", List(&Strict(&[
            field("path", text(0)), field("sha256", text(0)), defaulted("sizeBytes", Int(0)),
            field("observedAt", Date),
        ]), 0)),
        optional("verifications", List(&Strict(&[
            field("verifiedBy", NAME), field("note", text(0)), CREATED,
        ]), 0)),
    ]), 0)).since(4),
    optional("decisionEvents", List(&Strict(&[
        IN_PROJECT, field("decisionId", Ref("decision")), field("transition", NAME),
        defaulted("fromStatus", OF_DECISION), field("toStatus", OF_DECISION), field("actor", NAME),
        defaulted("note", text(0)), defaulted("relatedDecisionId", Ref("decision")), CREATED,
    ]), 0)).since(4),
    optional("blockerEvents", List(&Strict(&[
        IN_PROJECT, field("blockerId", Ref("blocker")), field("transition", NAME),
        defaulted("fromStatus", OF_BLOCKER), field("toStatus", OF_BLOCKER), field("actor", NAME),
        defaulted("note", text(0)), CREATED,
    ]), 0)).since(4),
    optional("lixeira", List(&Loose(&[
        field("tipo", text(50)), field("id", Uuid),
    ]), 10_000)).since(3).only_read(),
    optional("omissions", List(&Loose(&[
        field("entity", filled(80)), field("reason", filled(400)),
    ]), 50)).written_from(2),
]);

pub(super) fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

pub(super) fn is_uuid(text: &str) -> bool {
    text.parse::<malote_store::RecordId>().is_ok_and(|id| id.to_string().eq_ignore_ascii_case(text))
}
