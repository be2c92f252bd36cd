//! What calls for a step, as Axon Works' next actions.

use malote_api::Result;
use malote_base::{fit, say};
use malote_records::{Context, fields};
use malote_store::RecordId;
use malote_views::standing::concerns::{self, Concern};
use schemars::JsonSchema;
use serde::Serialize;

const LONGEST_TITLE: usize = 200;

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

fn action(
    kind: &'static str,
    task_id: Option<RecordId>,
    title: &str,
    (source_type, source_id): (&'static str, RecordId),
    reason: String,
) -> NextAction {
    NextAction {
        id: RecordId::derived("next action", &(kind, source_id)),
        kind,
        task_id,
        title: fit::clip(title, LONGEST_TITLE),
        reason,
        source_type,
        source_id,
    }
}

fn on_task(
    context: &Context<'_>,
    kind: &'static str,
    task: RecordId,
    source: (&'static str, RecordId),
    reason: String,
) -> Result<NextAction> {
    Ok(action(kind, Some(task), &title(context, task)?, source, reason))
}

fn title(context: &Context<'_>, task: RecordId) -> Result<String> {
    fields::title(context.view, &context.view.record(task)?)
}

fn next_action(context: &Context<'_>, concern: Concern) -> Result<NextAction> {
    let language = context.language;
    match concern {
        Concern::UrgentTaskBlocked { task, blocker } => {
            let reason = say!(
                language,
                "It is urgent, and blocked by: {}",
                "É urgente, e está bloqueada por: {}",
                blocker.title
            );
            on_task(context, "urgent_task_blocked", task, ("blocker", blocker.id), reason)
        }
        Concern::StaleEvidence { task, evidence } => {
            let reason = say!(
                language,
                "It is done, and its check {:?} is stale: {}",
                "Está concluída, e sua verificação {:?} ficou desatualizada: {}",
                evidence.check.command,
                evidence.explanation
            );
            on_task(context, "stale_evidence_on_done_task", task, ("evidence", evidence.id), reason)
        }
        Concern::Unblocked { task, dependency } => {
            let reason = say!(
                language,
                "Its last dependency is done: {}",
                "Sua última dependência foi concluída: {}",
                title(context, dependency)?
            );
            on_task(context, "dependency_unblocked", task, ("task", task), reason)
        }
        Concern::UnreadHandoff(handoff) => {
            let title = handoff.task.as_ref().map_or(&handoff.message, |task| &task.contract.title);
            let reason = say!(
                language,
                "{} has not taken up the handoff from {}.",
                "{} não assumiu a passagem de {}.",
                handoff.to,
                handoff.from
            );
            Ok(action("unread_handoff", handoff.task_id, title, ("delivery", handoff.id), reason))
        }
        Concern::Unanswered(message) => {
            let reason = say!(
                language,
                "{} has not answered {} in over 6 hours.",
                "{} não responde a {} há mais de 6 horas.",
                message.to,
                message.from
            );
            let source = ("message", message.id);
            Ok(action("stale_question_or_review", None, &message.body, source, reason))
        }
        Concern::ReopenedOften { task, times } => {
            let reason =
                say!(language, "It was reopened {times} times.", "Foi reaberta {times} vezes.");
            on_task(context, "repeated_reopen", task, ("task", task), reason)
        }
        Concern::DependencyCancelled { task, dependency } => {
            let reason = say!(
                language,
                "It waits for a task that was cancelled: {}",
                "Espera uma tarefa cancelada: {}",
                title(context, dependency)?
            );
            on_task(context, "dependency_cancelled", task, ("task", task), reason)
        }
    }
}

pub(super) fn next_actions(context: &Context<'_>) -> Result<Vec<NextAction>> {
    concerns::all(context)?.into_iter().map(|concern| next_action(context, concern)).collect()
}
