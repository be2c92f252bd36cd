use clap::{Args, Subcommand};
use malote_api::{
    Answer,
    governance::{
        GovernedEvent, GovernedStatus, GovernedTimeline,
        decisions::{
            AcceptDecision, DecisionChange, DecisionTarget, DecisionWording, GetDecision,
            GetDecisionTimeline, GetDecisions, ProposeDecision, RejectDecision, RevokeDecision,
            SupersedeDecision,
        },
    },
    graph::{Contradiction, DetectDecisionConflicts},
    input::Id,
    memory::decisions::RecordDecision,
};
use serde_json::{Value, json};

use crate::{
    arguments::prose,
    outcome::{Result, shown},
    render::{self, DIM, Titled, ago, id, line, optional_paragraph, paint, paragraph, who, word},
    second_id::RecordKind,
    session::Session,
};

#[derive(Subcommand)]
pub enum DecisionCommand {
    /// Record a decision that is in force from now
    Add(Wording),
    /// Propose one, to be accepted later
    Propose(Wording),
    /// List those in force and those proposed
    List {
        /// Also those that were revoked or superseded
        #[arg(long)]
        all: bool,
    },
    /// Show one, with all that happened to it
    Show { decision: String },
    /// Put a proposed decision in force
    Accept(NotedDecision),
    /// Turn a proposed decision down
    Reject(NotedDecision),
    /// End a decision, with none in its place
    Revoke(NotedDecision),
    /// Replace a decision by a new one
    Supersede {
        decision: String,
        #[command(flatten)]
        wording: Wording,
    },
    /// Find decisions that contradict or repeat each other
    Check,
}

#[derive(Args)]
pub struct Wording {
    title: String,
    /// What was decided, and why [default: the title]
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    body: Option<String>,
}

impl From<Wording> for DecisionWording {
    fn from(Wording { title, body }: Wording) -> Self {
        Self { body: body.unwrap_or_else(|| title.clone()), title, note: None }
    }
}

#[derive(Args)]
pub struct NotedDecision {
    decision: String,
    /// Why
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    note: Option<String>,
}

fn target(decision: String) -> DecisionTarget {
    DecisionTarget { decision_id: decision.into(), expected_version: None }
}

impl From<NotedDecision> for DecisionChange {
    fn from(NotedDecision { decision, note }: NotedDecision) -> Self {
        Self { target: target(decision), note }
    }
}

impl DecisionCommand {
    pub async fn run(self, session: &Session) -> Result {
        let words = match &self {
            Self::Accept(it) | Self::Reject(it) | Self::Revoke(it) => it.note.as_deref(),
            Self::Supersede { wording, .. } => Some(wording.title.as_str()),
            _ => None,
        };
        RecordKind::Decision.refuse_as_words(session, words).await?;
        match self {
            Self::List { all } => list(session, all).await,
            Self::Show { decision } => show(session, decision.into()).await,
            Self::Check => check(session).await,
            Self::Add(wording) => {
                let DecisionWording { title, body, .. } = wording.into();
                let record = RecordDecision { title, decision: body, ..Default::default() };
                let made = session.call(&record).await?;
                session.change("Decided", &GetDecision { decision_id: made.head.id.into() }).await
            }
            Self::Propose(it) => session.change("Proposed", &ProposeDecision(it.into())).await,
            Self::Accept(it) => session.change("Accepted", &AcceptDecision(it.into())).await,
            Self::Reject(it) => session.change("Rejected", &RejectDecision(it.into())).await,
            Self::Revoke(it) => session.change("Revoked", &RevokeDecision(it.into())).await,
            Self::Supersede { decision, wording } => {
                let input = SupersedeDecision { target: target(decision), wording: wording.into() };
                session.change("Superseded it by", &input).await
            }
        }
    }
}

async fn list(session: &Session, all: bool) -> Result {
    let every = GetDecisions { include_history: true, ..Default::default() };
    let mut wanted = session.call(&every).await?.value;
    wanted.retain(|it| {
        all || matches!(it.status, GovernedStatus::Accepted | GovernedStatus::Proposed)
    });
    let rows = wanted.iter().map(|it| {
        let status = render::status(it.status);
        [id(it.id), status, line(&it.title), line(&it.proposed_by), ago(it.updated_at)]
    });
    let text = render::table_or(
        ["ID", "STATUS", "TITLE", "BY", "CHANGED"],
        rows,
        "No decisions. Record one with `malote decision add`.",
    );
    shown(json!(wanted), text)
}

async fn show(session: &Session, decision_id: Id) -> Result {
    let Answer { value: found, json } = session.call(&GetDecision { decision_id }).await?;
    let timeline = session.call(&GetDecisionTimeline { decision_id: found.id.into() }).await?;
    with_timeline(json, summary(&found, found.status, &found.body), &timeline)
}

/// Of a decision or a blocker.
pub fn summary(record: &dyn Titled, status: GovernedStatus, body: &str) -> String {
    format!("{}\n{}\n\n{}", record.heading(), render::status(status), paragraph(body))
}

/// Shows a decision or a blocker, with all that happened to it.
pub fn with_timeline(mut json: Value, summary: String, timeline: &GovernedTimeline) -> Result {
    let event = |event: &GovernedEvent| {
        let related = event.related_decision_id.map(|other| format!(" ({})", id(other)));
        let actor = who(&event.actor, &event.device);
        let by = paint(DIM, format_args!("{actor}, {}", ago(event.created_at)));
        let what =
            word(&event.transition).replace("replaced_by", "replaced another").replace('_', " ");
        let note = paragraph(&optional_paragraph(&event.note));
        format!("  {what}{} {by}\n{note}", related.unwrap_or_default())
    };
    let events = render::sections([("Timeline", timeline.events.iter().map(event).collect())]);
    json["events"] = json!(timeline.events);
    shown(json, summary + &events)
}

async fn check(session: &Session) -> Result {
    let report = session.call(&DetectDecisionConflicts {}).await?;
    let finding = |it: &Contradiction| {
        format!(
            "{} {} ({})\n  {} {}\n",
            render::status(it.severity),
            line(&it.summary),
            render::facts(it.decision_ids.iter().map(id), ", "),
            line(&it.explanation),
            paint(DIM, line(&it.recommendation))
        )
    };
    let found = &report.findings;
    let text = render::or(found.conflicts.iter().map(finding).collect(), "No decisions conflict.")
        + &render::and_more(found.conflict_count, &found.conflicts, "");
    shown(report.json, text)
}
