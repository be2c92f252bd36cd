use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::{
    arguments::prose,
    outcome::{Result, shown},
    render::{self, BOLD, DIM, ago, id, items, line, paint, paragraph},
    second_id,
    session::Session,
};

#[derive(Subcommand)]
pub enum Decision {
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
    Accept(Noted),
    /// Turn a proposed decision down
    Reject(Noted),
    /// End a decision, with none in its place
    Revoke(Noted),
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

impl Wording {
    pub fn arguments(self) -> Value {
        json!({ "title": self.title, "body": self.body.as_ref().unwrap_or(&self.title) })
    }
}

#[derive(Args)]
pub struct Noted {
    decision: String,
    /// Why
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    note: Option<String>,
}

impl Decision {
    pub async fn run(self, session: &Session) -> Result {
        let words = match &self {
            Self::Accept(it) | Self::Reject(it) | Self::Revoke(it) => it.note.as_deref(),
            Self::Supersede { wording, .. } => Some(wording.title.as_str()),
            _ => None,
        };
        second_id::Kind::Decision.refuse_as_words(session, words).await?;
        let noted = |Noted { decision, note }| json!({ "decisionId": decision, "note": note });
        let (verb, operation, arguments) = match self {
            Self::List { all } => return list(session, all).await,
            Self::Show { decision } => {
                let found = session.call("get_decision", json!({ "decisionId": decision })).await?;
                let timeline = session
                    .call("get_decision_timeline", json!({ "decisionId": found["id"] }))
                    .await?;
                return with_timeline(found, timeline);
            }
            Self::Check => return check(session).await,
            Self::Add(wording) => {
                let mut arguments = wording.arguments();
                arguments["decision"] = arguments["body"].take();
                let made = session.call("record_decision", arguments).await?;
                ("Decided", "get_decision", json!({ "decisionId": made["id"] }))
            }
            Self::Propose(wording) => ("Proposed", "propose_decision", wording.arguments()),
            Self::Accept(target) => ("Accepted", "accept_decision", noted(target)),
            Self::Reject(target) => ("Rejected", "reject_decision", noted(target)),
            Self::Revoke(target) => ("Revoked", "revoke_decision", noted(target)),
            Self::Supersede { decision, wording } => {
                let mut arguments = wording.arguments();
                arguments["decisionId"] = decision.into();
                ("Superseded it by", "supersede_decision", arguments)
            }
        };
        session.change(verb, operation, arguments).await
    }
}

async fn list(session: &Session, all: bool) -> Result {
    let found = session.call("get_decisions", json!({ "includeHistory": true })).await?;
    let wanted: Vec<_> = items(&found)
        .iter()
        .filter(|it| all || it["status"] == "accepted" || it["status"] == "proposed")
        .cloned()
        .collect();
    let rows = wanted.iter().map(|it| {
        [
            id(&it["id"]),
            render::status(&it["status"]),
            line(&it["title"]),
            line(&it["proposedBy"]),
            ago(&it["updatedAt"]),
        ]
    });
    let text = render::table_or(
        ["ID", "STATUS", "TITLE", "BY", "CHANGED"],
        rows,
        "No decisions. Record one with `malote decision add`.",
    );
    shown(wanted.into(), text)
}

/// A decision or a blocker.
pub fn with_timeline(mut record: Value, mut timeline: Value) -> Result {
    let event = |event: &Value| {
        let related = Some(&event["relatedDecisionId"])
            .filter(|other| !other.is_null())
            .map(|other| format!(" ({})", id(other)));
        let by = paint(
            DIM,
            format_args!(
                "{}, {}",
                render::who(&event["actor"], &event["device"]),
                ago(&event["createdAt"])
            ),
        );
        let what =
            line(&event["transition"]).replace("replaced_by", "replaced another").replace('_', " ");
        format!("  {what}{} {by}\n", related.unwrap_or_default())
            + &paragraph(&event["note"])
                .lines()
                .map(|note| format!("  {note}\n"))
                .collect::<String>()
    };
    let events =
        render::sections([("Timeline", items(&timeline["events"]).iter().map(event).collect())]);
    let text = format!(
        "{} {}\n{}\n\n{}{events}",
        id(&record["id"]),
        paint(BOLD, line(&record["title"])),
        render::status(&record["status"]),
        paragraph(&record["body"])
    );
    record["events"] = timeline["events"].take();
    shown(record, text)
}

async fn check(session: &Session) -> Result {
    let report = session.call("detect_decision_conflicts", json!({})).await?;
    let finding = |it: &Value| {
        let ids: Vec<_> = items(&it["decisionIds"]).iter().map(id).collect();
        format!(
            "{} {} ({})\n  {} {}\n",
            render::status(&it["severity"]),
            line(&it["summary"]),
            ids.join(", "),
            line(&it["explanation"]),
            paint(DIM, line(&it["recommendation"]))
        )
    };
    let text = render::or(
        items(&report["conflicts"]).iter().map(finding).collect(),
        "No decisions conflict.",
    ) + &render::and_more(&report["conflictCount"], &report["conflicts"], "");
    shown(report, text)
}
