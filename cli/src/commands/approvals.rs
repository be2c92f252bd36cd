use clap::Args;
use malote_base::comparison::spelled_out;
use serde_json::{Value, json};

use super::charter;
use crate::{
    arguments::prose,
    outcome::{Result, aside, shown},
    render::{self, BOLD, DIM, WARN, ago, id, items, line, paint, paragraph, who},
    second_id,
    session::Session,
};

#[derive(Args)]
pub struct Approvals {
    /// Also those that were decided or withdrawn
    #[arg(long)]
    all: bool,
}

#[derive(Args)]
pub struct Verdict {
    approval: String,
    /// Why, for whoever asked
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    note: Option<String>,
}

/// A project with no charter has only its objective, which the first one replaces.
async fn current_charter(session: &Session) -> Result<Value> {
    let charter = session.call("get_charter", json!({})).await?;
    if !charter.is_null() {
        return Ok(charter);
    }
    let standing = session.call("get_standing", json!({})).await?;
    Ok(json!({ "body": standing["project"]["objective"] }))
}

/// What approving would change in the charter as it is now.
fn effect(approval: &Value, current: &Value) -> String {
    if approval["kind"] != "charter_change" || approval["status"] != "pending" {
        return String::new();
    }
    let mut proposed = current.clone();
    for (part, text) in approval["charter"].as_object().into_iter().flatten() {
        if text.is_string() {
            proposed[part] = text.clone();
        }
    }
    if approval["body"] != "" {
        proposed["body"] = approval["body"].clone();
    }
    charter::changes(current, &proposed)
}

fn describe(approval: &Value, current: &Value) -> String {
    let asked = format!(
        "{}, asked by {} {}",
        render::status(&approval["status"]),
        who(&approval["proposedBy"], &approval["device"]),
        ago(&approval["createdAt"])
    );
    let body = if approval["kind"] == "charter_change" { "Objective" } else { "Request" };
    let asked_for = spelled_out(approval["body"].as_str().unwrap_or_default());
    let parts = [(body, paragraph(&asked_for.into()))]
        .into_iter()
        .chain(charter::parts(&approval["charter"]));
    let reasons = [
        ("What changes", effect(approval, current)),
        ("Why", paragraph(&approval["rationale"])),
        ("Answer", paragraph(&approval["decisionNote"])),
    ];
    format!(
        "{} {}\n{asked}\n{}",
        id(&approval["id"]),
        paint(BOLD, line(&approval["title"])),
        render::sections(parts.chain(reasons))
    )
}

impl Approvals {
    pub async fn run(self, session: &Session) -> Result {
        let found = session
            .call("list_approvals", json!({ "status": (!self.all).then_some("pending") }))
            .await?;
        let charter = current_charter(session).await?;
        let mut parts: Vec<_> = items(&found).iter().map(|it| describe(it, &charter)).collect();
        parts.push(match items(&found).first() {
            Some(first) if first["status"] == "pending" => {
                paint(DIM, "Answer with `malote approve ID` or `malote reject ID`.")
            }
            _ => "Nothing waits for your approval.".to_owned(),
        });
        shown(found, parts.join("\n"))
    }
}

impl Verdict {
    pub async fn approve(self, session: &Session) -> Result {
        second_id::Kind::Approval.refuse_as_words(session, self.note.as_deref()).await?;
        let approval = session.call("get_approval", json!({ "approvalId": self.approval })).await?;
        // If the charter changes while the person reads, the answer was to another question.
        let charter = current_charter(session).await?;
        let is_outdated = approval["kind"] == "charter_change"
            && charter["createdAt"].as_str() > approval["createdAt"].as_str();
        if is_outdated && approval["status"] == "pending" {
            aside(format_args!(
                "{} the charter has changed since this was asked, and the parts that it sets replace the newer ones.",
                paint(WARN, "warning:")
            ));
        }
        if session.is_attended() && !session.global.yes && approval["status"] == "pending" {
            aside(describe(&approval, &charter));
            session.confirm("Approve it?")?;
        }
        let arguments = json!({ "approvalId": approval["id"], "decisionNote": self.note, "expectedCharterRevision": charter["revision"] });
        session.change("Approved", "approve_approval", arguments).await
    }

    pub async fn reject(self, session: &Session) -> Result {
        second_id::Kind::Approval.refuse_as_words(session, self.note.as_deref()).await?;
        session
            .change(
                "Rejected",
                "reject_approval",
                json!({ "approvalId": self.approval, "decisionNote": self.note }),
            )
            .await
    }
}
