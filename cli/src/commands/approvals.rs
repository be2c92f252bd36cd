use clap::Args;
use malote_api::{
    governance::{
        GovernedStatus,
        approvals::{
            Approval, ApprovalKind, ApprovalVerdict, ApproveApproval, GetApproval, ListApprovals,
            RejectApproval,
        },
        charter::{Charter, CharterText, GetCharter},
    },
    input::Id,
    work::standing::GetStanding,
};
use malote_base::comparison::spelled_out;

use super::charter;
use crate::{
    arguments::prose,
    outcome::{Result, aside, shown},
    render::{self, DIM, Titled, WARN, ago, optional_paragraph, paint, paragraph, who},
    second_id::RecordKind,
    session::Session,
};

#[derive(Args)]
pub struct ApprovalsCommand {
    /// Also those that were decided or withdrawn
    #[arg(long)]
    all: bool,
}

#[derive(Args)]
pub struct VerdictCommand {
    approval: String,
    /// Why, for whoever asked
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    note: Option<String>,
}

/// The charter in force, if there is one, and the text that a change would start from. A project
/// with no charter has only its objective, which the first one replaces.
async fn current_charter(session: &Session) -> Result<(Option<Charter>, CharterText)> {
    let charter = session.call(&GetCharter {}).await?.value;
    let text = match &charter {
        Some(charter) => charter.text.clone(),
        None => {
            let standing = session.call(&GetStanding::default()).await?.value;
            CharterText { body: standing.project.objective, ..Default::default() }
        }
    };
    Ok((charter, text))
}

fn is_pending(approval: &Approval) -> bool {
    approval.status == GovernedStatus::Pending
}

fn is_about_charter(approval: &Approval) -> bool {
    approval.kind == ApprovalKind::CharterChange
}

/// What approving would change in the charter as it is now.
fn effect(approval: &Approval, current: &CharterText) -> String {
    if !is_about_charter(approval) || !is_pending(approval) {
        return String::new();
    }
    let proposed = CharterText {
        body: render::or(approval.body.clone(), &current.body),
        parts: approval.charter.clone().unwrap_or_default().over(current.parts.clone()),
    };
    charter::changes(current, &proposed)
}

fn describe(approval: &Approval, current: &CharterText) -> String {
    let asked = format!(
        "{}, asked by {} {}",
        render::status(approval.status),
        who(&approval.proposed_by, &approval.device),
        ago(approval.created_at)
    );
    let body = if is_about_charter(approval) { "Objective" } else { "Request" };
    let parts = [(body, paragraph(&spelled_out(&approval.body)))]
        .into_iter()
        .chain(approval.charter.iter().flat_map(charter::sections));
    let reasons = [
        ("What changes", effect(approval, current)),
        ("Why", paragraph(&approval.rationale)),
        ("Answer", optional_paragraph(&approval.decision_note)),
    ];
    format!("{}\n{asked}\n{}", approval.heading(), render::sections(parts.chain(reasons)))
}

impl ApprovalsCommand {
    pub async fn run(self, session: &Session) -> Result {
        let status = (!self.all).then_some(GovernedStatus::Pending);
        let found = session.call(&ListApprovals { status, ..Default::default() }).await?;
        let (_, current) = current_charter(session).await?;
        let mut parts: Vec<_> = found.iter().map(|it| describe(it, &current)).collect();
        parts.push(match found.first().is_some_and(is_pending) {
            true => paint(DIM, "Answer with `malote approve ID` or `malote reject ID`."),
            false => "Nothing waits for your approval.".to_owned(),
        });
        shown(found.json, parts.join("\n"))
    }
}

impl VerdictCommand {
    fn on(self, approval_id: Id) -> ApprovalVerdict {
        ApprovalVerdict { approval_id, decision_note: self.note, expected_version: None }
    }

    pub async fn approve(self, session: &Session) -> Result {
        RecordKind::Approval.refuse_as_words(session, self.note.as_deref()).await?;
        let approval = session.call(&GetApproval { approval_id: Id::new(&self.approval) }).await?;
        // If the charter changes while the person reads, the answer was to another question.
        let (charter, current) = current_charter(session).await?;
        let is_outdated = is_about_charter(&approval)
            && charter.as_ref().is_some_and(|it| it.created_at > approval.created_at);
        if is_outdated && is_pending(&approval) {
            aside(format_args!(
                "{} the charter has changed since this was asked, and the parts that it sets \
                 replace the newer ones.",
                paint(WARN, "warning:")
            ));
        }
        if session.is_attended() && !session.global.yes && is_pending(&approval) {
            aside(describe(&approval, &current));
            session.confirm("Approve it?")?;
        }
        let approve = ApproveApproval {
            verdict: self.on(approval.id.into()),
            expected_charter_revision: charter.map(|it| it.revision),
        };
        session.change("Approved", &approve).await
    }

    pub async fn reject(self, session: &Session) -> Result {
        RecordKind::Approval.refuse_as_words(session, self.note.as_deref()).await?;
        let approval = Id::new(&self.approval);
        session.change("Rejected", &RejectApproval(self.on(approval))).await
    }
}
