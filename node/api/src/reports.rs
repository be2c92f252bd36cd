//! Reports that are worked out from the records.

use std::collections::BTreeMap;

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    checkpoints::Checkpoint,
    drafts::WorkDraft,
    history::LogEntry,
    page::{ListPage, Paging},
};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NextAction {
    pub id: RecordId,
    pub kind: &'static str,
    pub task_id: Option<RecordId>,
    pub title: String,
    pub reason: String,
    pub source_type: &'static str,
    pub source_id: RecordId,
}

pub const MOST_CHANGES: usize = 2000;

/// Get what changed between two revisions of the project, as a list and as Markdown. Each checkpoint
/// makes a revision; by default, it is all since the one before the last.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetChangelog {
    /// What came after it. 0 is the project's start.
    pub from_revision: Option<u64>,
    /// Up to and with it. Left out, up to now.
    pub to_revision: Option<u64>,
    /// About how many of the newest changes to give. Defaults to 2000.
    #[schemars(range(min = 1, max = MOST_CHANGES))]
    pub limit: Option<usize>,
}

impl Op for GetChangelog {
    const NAME: &str = "get_changelog";
    type Output = Changelog;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Changelog {
    pub project_id: SpaceId,
    pub from_revision: u64,
    pub to_revision: u64,
    /// Of the last checkpoint in the span.
    pub summary: Option<String>,
    pub next_step: Option<String>,
    /// Oldest first.
    pub changes: Vec<ChangelogEntry>,
    /// Whether the span has older changes than those given.
    pub truncated: bool,
    pub markdown: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ChangelogEntry {
    pub kind: String,
    pub id: RecordId,
    pub action: String,
    pub title: String,
    pub agent: String,
    pub device: String,
    pub at: Timestamp,
}

/// Get the project's insights: what to do next and why, stalled tasks, warning signs, momentum, and
/// each agent's activity.
#[derive(Deserialize, JsonSchema)]
pub struct GetProjectInsights {}

impl Op for GetProjectInsights {
    const NAME: &str = "get_project_insights";
    type Output = Insights;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Insights {
    pub project_id: SpaceId,
    pub generated_at: Timestamp,
    pub next_actions: Vec<NextAction>,
    pub stalled_tasks: Vec<StalledTask>,
    pub signals: BTreeMap<&'static str, Signal>,
    pub momentum: Momentum,
    pub agent_activity: Vec<AgentActivity>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StalledTask {
    pub task_id: RecordId,
    pub task_title: String,
    pub assignee: String,
    pub lease_until: Timestamp,
    pub reason: String,
    pub source_type: &'static str,
    pub source_id: RecordId,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Signal {
    pub count: usize,
    pub reason: &'static str,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Momentum {
    pub tasks_completed_last_24h: usize,
    pub tasks_completed_last_7d: usize,
    pub checkpoints_last_24h: usize,
    /// Consecutive UTC days with a checkpoint, up to the last that has one.
    pub streak_days: usize,
    pub streak_ends_on: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentActivity {
    pub agent: String,
    pub last_checkpoint_at: Option<Timestamp>,
    pub tasks_completed: usize,
    pub handoffs_sent: usize,
}

/// Get a letter for someone who comes back to the project: where it stopped, what was done, what is
/// left and what waits for them.
#[derive(Deserialize, JsonSchema)]
pub struct GetWhereWeStopped {}

impl Op for GetWhereWeStopped {
    const NAME: &str = "get_where_we_stopped";
    type Output = Letter;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Letter {
    pub projeto: LetterProject,
    pub ultima_atividade: Timestamp,
    pub dias_parado: u64,
    pub em_uma_frase: Option<String>,
    /// In the 7 days before the last activity, newest first.
    pub feito_recente: Vec<LetterDone>,
    /// All that is older.
    pub feito_por_mes: Vec<LetterMonth>,
    pub falta: LetterLeft,
    /// The newest undelivered draft.
    pub rascunho_automatico: Option<WorkDraft>,
    pub salvamentos: Vec<Checkpoint>,
    pub ultimo_registro_eh_salvamento: bool,
    pub proximo_pronto: Vec<LetterOpen>,
    pub avisos: Vec<String>,
    pub avisos_da_retomada: Vec<String>,
    pub saude: BTreeMap<&'static str, Signal>,
    pub omitted: LetterOmissions,
}

/// For each kind of record that has more than the letter takes, how many it left out.
#[derive(Default, Serialize, JsonSchema)]
pub struct LetterOmissions(pub BTreeMap<&'static str, u64>);

impl LetterOmissions {
    /// Gives back the start of a list, and notes how much of the whole that lacks.
    pub fn rest_of<T>(&mut self, kind: &'static str, (total, start): (u64, Vec<T>)) -> Vec<T> {
        if let lacking @ 1.. = total.saturating_sub(start.len() as u64) {
            self.0.insert(kind, lacking);
        }
        start
    }
}

#[derive(Serialize, JsonSchema)]
pub struct LetterProject {
    pub id: SpaceId,
    pub nome: String,
    pub objetivo: String,
}

#[derive(Serialize, JsonSchema)]
pub struct LetterDone {
    pub origem: &'static str,
    pub id: RecordId,
    pub texto: String,
    pub quando: Timestamp,
}

#[derive(Serialize, JsonSchema)]
pub struct LetterMonth {
    pub mes: String,
    pub itens: Vec<LetterDone>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct LetterOpen {
    pub origem: &'static str,
    pub id: RecordId,
    pub titulo: String,
    pub detalhe: String,
    pub etapa: &'static str,
    pub versao: u64,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct LetterLeft {
    pub precisa_de_voce: Vec<LetterOpen>,
    pub travado: Vec<LetterOpen>,
    pub em_andamento: Vec<LetterOpen>,
    pub a_fazer: Vec<LetterOpen>,
    pub ideias: Vec<LetterOpen>,
}

/// List what each agent did on each device, newest first, with every passing of work from one to
/// another. Automatic renewals of leases are left out, and counted in the total.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GetTimeline {
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for GetTimeline {
    const NAME: &str = "get_timeline";
    type Output = ListPage<TimelineMoment>;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimelineMoment {
    #[serde(flatten)]
    pub entry: LogEntry,
    pub task_id: Option<RecordId>,
    pub checkpoint_id: Option<RecordId>,
    /// Whether it only records work in passing: a batch of a trail, or a snapshot.
    pub routine: bool,
    pub cut_off: bool,
    /// Whose handoff it takes up, whose task it claims, or whose work it resumes.
    pub taken_from: Option<Worker>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Worker {
    pub agent: String,
    pub device: String,
}
