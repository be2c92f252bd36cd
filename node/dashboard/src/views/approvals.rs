//! What an agent asks the person to approve.

use malote_api::governance::{
    GovernedStatus,
    approvals::{
        Approval, ApprovalKind, ApprovalVerdict, ApproveApproval, GetApproval, RejectApproval,
    },
    charter::{Charter, CharterText, GetCharter},
};
use malote_base::comparison::spelled_out;

use super::{charter, prelude::*};

/// The charter as it would be.
fn proposed(approval: &Approval, current: &CharterText) -> CharterText {
    CharterText {
        body: approval.body.non_empty().unwrap_or(&current.body).to_owned(),
        parts: approval.charter.clone().unwrap_or_default().over(current.parts.clone()),
    }
}

/// What a change is compared with. One that has been decided is shown whole.
fn replaced(p: &Page, approval: &Approval, current: Option<&Charter>) -> CharterText {
    match current {
        _ if approval.status != GovernedStatus::Pending => CharterText::default(),
        Some(charter) => charter.text.clone(),
        // A first charter replaces the project's objective.
        None => CharterText {
            body: p.project().map(|project| project.objective.clone()).unwrap_or_default(),
            ..Default::default()
        },
    }
}

fn subject(p: &Page, approval: &Approval, current: Option<&Charter>) -> Markup {
    html! {
        @if let Some(why) = approval.rationale.non_empty() { blockquote { (why) } }
        @if approval.kind == ApprovalKind::CharterChange {
            @let before = replaced(p, approval, current);
            (charter::difference(p, &before, &proposed(approval, &before)))
        } @else {
            // Markdown would hide some of what is being approved, such as a link's definition.
            (plain(&spelled_out(&approval.body)))
        }
    }
}

/// Approving shows what it would do, and holds only for the charter that was shown.
pub(super) async fn verdicts(p: &Page, approval: &Approval) -> Result<Markup> {
    let current = p.get(GetCharter {}).await?;
    let id = argument!(ApprovalVerdict, approval_id);
    let note = argument!(ApprovalVerdict, decision_note);
    let reject = p.form::<RejectApproval>(p.t("Reject", "Rejeitar")).with(id, approval.id).quiet();
    let mut approve = p.form::<ApproveApproval>(p.t("Approve", "Aprovar")).with(id, approval.id);
    if approval.kind == ApprovalKind::CharterChange {
        let revision = current.as_ref().map_or(0, |charter| charter.revision);
        approve = approve.with(argument!(ApproveApproval, expected_charter_revision), revision);
    }
    let fields = html! {
        (subject(p, approval, current.as_ref()))
        (FormField::line(note, p.t("A note, if you like", "Uma nota, se quiser")))
    };
    Ok(html! {
        (reject.dialog(&approval.title, FormField::text(note, p.t("Why?", "Por quê?"), 3)))
        (approve.dialog(&approval.title, fields))
    })
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let it = p.get(GetApproval { approval_id: p.id().into() }).await?;
    let current = p.get(GetCharter {}).await?;
    let main = subject(&p, &it, current.as_ref());
    let asked = html! { (who_on(&it.proposed_by, &it.device)) (when(&p, it.created_at)) };
    let decided = html! {
        @if let Some(by) = it.decided_by.non_empty() { (who(by)) (when(&p, it.decided_at)) }
    };
    let side = facts([
        (p.word("status"), chip(&p, it.status)),
        (p.t("Asked by", "Pedido por"), asked),
        (p.t("Decided by", "Decidido por"), decided),
        (p.word("note"), html! { (it.decision_note.or_empty()) }),
        ("Id", short_id(it.id)),
    ]);
    let actions = match it.status {
        GovernedStatus::Pending => verdicts(&p, &it).await?,
        _ => html! {},
    };
    Ok(Screen::of_record(&it.title, record(&it.title, main, side)).with_actions(actions))
}
