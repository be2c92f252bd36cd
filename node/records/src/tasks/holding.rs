//! The leases of this device's agents: whose each is, renewing them, and telling of their loss.
//!
//! The log knows a holder as an agent's name in a worktree on a device. Which MCP connection
//! that is, only this device knows.

use std::time::Duration;

use malote_api::{
    Op, Result, SessionId,
    drafts::SaveWorkDraft,
    input::short,
    tasks::{GetTask, GetTaskEvents, TaskStatus},
};
use malote_base::say;
use malote_store::{Draft, Local, RecordId, SpaceId, Table, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    facts::{Renewed, TaskAction, TaskStepped},
    fold::{TaskRow, row},
    lease::Lease,
};
use crate::Context;

/// In the device's space, by worktree, project, task and claim.
const HELD: Table<HeldTask, Local> = Table::new("leases.held");
/// In the device's space, by worktree, project, agent and task.
const LOST: Table<Lost, Local> = Table::new("leases.lost");
/// How long the brief goes on saying that a lease was lost.
const LOSS_REMEMBERED: Duration = Duration::from_secs(4 * 3600);

#[derive(Serialize, Deserialize)]
struct HeldTask {
    project: SpaceId,
    task: RecordId,
    claim: RecordId,
    agent: String,
    session: Option<SessionId>,
    /// Whether it was released for the agent, which has yet to hear.
    #[serde(default)]
    cut_off: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Lost {
    pub task: RecordId,
    pub notice: String,
    at: Timestamp,
}

/// The caller's worktree, as a hash. All folders outside git count as one, and all of HTTP as
/// another.
pub(super) fn worktree(context: &Context<'_>) -> RecordId {
    if context.caller.remote.is_some() {
        return RecordId::derived("remote", &());
    }
    let root = context.caller.workplace.worktree.as_deref();
    RecordId::derived("worktree", &root.map(|root| root.as_os_str().as_encoded_bytes()))
}

impl HeldTask {
    /// The CLI has no session, so an agent that reaches it through its shell is still itself.
    fn is_open_to(&self, context: &Context<'_>) -> bool {
        self.session
            .zip(context.caller.mcp)
            .is_none_or(|(theirs, mine)| theirs == mine || !context.sessions.is_live(theirs))
    }

    fn put(&self, context: &Context<'_>, draft: &mut Draft) {
        draft.put_local(
            SpaceId::DEVICE,
            HELD,
            (worktree(context), self.project, self.task, self.claim),
            self,
        );
    }
}

pub(super) fn is_callers(context: &Context<'_>, task: RecordId, lease: &Lease<'_>) -> Result<bool> {
    let claim = lease.claim;
    if (claim.origin.device, claim.origin.agent.as_str(), claim.worktree)
        != (context.device, context.agent, worktree(context))
    {
        return Ok(false);
    }
    let held = context
        .view
        .of(SpaceId::DEVICE)
        .get(HELD, (claim.worktree, context.view.space(), task, claim.id))?;
    Ok(held.is_none_or(|held| held.is_open_to(context)))
}

pub(super) fn hold(context: &Context<'_>, draft: &mut Draft, task: RecordId, claim: RecordId) {
    hold_in(context, draft, [task, claim], context.caller.mcp);
}

/// A lease that is taken under another's name goes to the first session that has that name.
pub(super) fn hold_for_assignee(
    context: &Context<'_>,
    draft: &mut Draft,
    task: RecordId,
    claim: RecordId,
) {
    let session = context.caller.mcp.filter(|_| context.agent == context.caller.agent);
    hold_in(context, draft, [task, claim], session);
}

fn hold_in(
    context: &Context<'_>,
    draft: &mut Draft,
    [task, claim]: [RecordId; 2],
    session: Option<SessionId>,
) {
    let project = context.view.space();
    HeldTask { project, task, claim, agent: context.agent.to_owned(), session, cut_off: false }
        .put(context, draft);
    draft.remove_local(SpaceId::DEVICE, LOST, (worktree(context), project, context.agent, task));
}

pub(super) fn let_go(context: &Context<'_>, draft: &mut Draft, task: RecordId, claim: RecordId) {
    draft.remove_local(
        SpaceId::DEVICE,
        HELD,
        (worktree(context), context.view.space(), task, claim),
    );
}

/// Also if the caller's connection took it under another name.
pub(super) fn let_go_if_callers(
    context: &Context<'_>,
    draft: &mut Draft,
    task: RecordId,
    claim: RecordId,
) -> Result<()> {
    let key = (worktree(context), context.view.space(), task, claim);
    let is_callers = |held: HeldTask| {
        (held.session.is_some() && held.session == context.caller.mcp)
            || (held.agent == context.agent && held.is_open_to(context))
    };
    if context.view.of(SpaceId::DEVICE).get(HELD, key)?.is_some_and(is_callers) {
        let_go(context, draft, task, claim);
    }
    Ok(())
}

/// The tasks of the project that the caller holds now.
pub fn held_tasks(context: &Context<'_>) -> Result<Vec<TaskRow>> {
    let mut tasks = Vec::new();
    for held in context
        .view
        .of(SpaceId::DEVICE)
        .scan(HELD, (worktree(context), context.view.space()))
        .values()?
    {
        let held = held?;
        if held.agent == context.agent
            && held.is_open_to(context)
            && let Some(task) =
                row(context.view, held.task)?.filter(|task| task.life.is_under(held.claim))
            && Lease::active(context, &task)?.is_some()
        {
            tasks.push(task);
        }
    }
    tasks.sort_by_key(|task| task.created);
    Ok(tasks)
}

/// Releases what the caller holds, as it has hit its usage limit. It is told if it comes back.
pub fn release_at_cut_off(context: &Context<'_>, draft: &mut Draft) -> Result<()> {
    let project = context.view.space();
    for task in held_tasks(context)?.into_iter().filter(|task| !task.life.status.is_closed()) {
        let Some(claim) = task.life.claim.map(|claim| claim.id) else { continue };
        draft.fact(&TaskStepped { task: task.id, action: TaskAction::Release { claim } });
        HeldTask {
            project,
            task: task.id,
            claim,
            agent: context.agent.to_owned(),
            session: None,
            cut_off: true,
        }
        .put(context, draft);
    }
    Ok(())
}

pub fn lost_leases(context: &Context<'_>) -> Result<Vec<Lost>> {
    let mut lost = context
        .view
        .of(SpaceId::DEVICE)
        .scan(LOST, (worktree(context), context.view.space(), context.agent))
        .all()?;
    lost.retain(|lost| context.now < lost.at + LOSS_REMEMBERED);
    Ok(lost)
}

/// Looks after the leases of an agent that has just shown itself active: tells it of those it
/// has lost, and returns the drafts that renew the others, each with its project and agent.
///
/// A call that gives no name also attends the leases that its connection took under any name.
pub fn attend(
    context: &Context<'_>,
    named: bool,
    seed: &mut Draft,
) -> Result<Vec<(SpaceId, String, Draft)>> {
    let mut drafts = Vec::new();
    for held in context.view.of(SpaceId::DEVICE).scan(HELD, worktree(context)).values()? {
        let mut held = held?;
        let by_connection = !named && held.session.is_some() && held.session == context.caller.mcp;
        if !by_connection && (held.agent != context.agent || !held.is_open_to(context)) {
            continue;
        }
        let context = context.in_project(held.project);
        let Some(task) = row(context.view, held.task)? else { continue };
        let lease = Lease::active(&context, &task)?;
        let adopts = context.caller.mcp.is_some_and(|mine| held.session != Some(mine));
        let mut draft = match &lease {
            Some(lease) if lease.claim.id == held.claim => {
                let renews = lease.is_due_for_renewal(context.now);
                if !renews && !adopts {
                    continue;
                }
                let mut draft = seed.fork();
                if renews {
                    draft.fact(&Renewed { claim: held.claim, seconds: lease.seconds });
                }
                draft
            }
            _ => {
                let mut draft = seed.fork();
                lose(&context, &mut draft, &held, &task, lease.as_ref())?;
                drafts.push((held.project, held.agent, draft));
                continue;
            }
        };
        if adopts {
            held.session = context.caller.mcp;
            held.put(&context, &mut draft);
        }
        drafts.push((held.project, held.agent, draft));
    }
    Ok(drafts)
}

fn lose(
    context: &Context<'_>,
    draft: &mut Draft,
    held: &HeldTask,
    task: &TaskRow,
    lease: Option<&Lease<'_>>,
) -> Result<()> {
    let id = short(task.id);
    let language = context.language;
    let save_draft = SaveWorkDraft::NAME;
    let get_events = GetTaskEvents::NAME;
    let get_task = GetTask::NAME;
    let notice = match lease {
        Some(lease) => say!(
            language,
            "You lost the lease on task {id}: {} holds it now. Stop working on it. Your \
             checkpoints are kept; leave what else you have with {save_draft}. {get_events} has \
             the reason for a takeover.",
            "Você perdeu a reserva da tarefa {id}: agora ela é de {}. Pare de trabalhar nela. Seus \
             checkpoints ficam; deixe o resto com {save_draft}. {get_events} mostra o motivo de \
             uma tomada.",
            lease.holder(context)?
        ),
        None if task.life.is_under(held.claim) => say!(
            language,
            "You lost the lease on task {id}: it expired. Claim it again to go on.",
            "Você perdeu a reserva da tarefa {id}: ela expirou. Reserve-a de novo para continuar.",
        ),
        None if task.life.status == TaskStatus::Cancelled => say!(
            language,
            "You lost the lease on task {id}: it was cancelled. Stop working on it; {get_task} \
             says by whom and why.",
            "Você perdeu a reserva da tarefa {id}: ela foi cancelada. Pare de trabalhar nela; \
             {get_task} diz por quem e por quê.",
        ),
        None if held.cut_off => say!(
            language,
            "You lost the lease on task {id}: it was released at your usage limit, and is now {}. \
             Claim it again to go on.",
            "Você perdeu a reserva da tarefa {id}: ela foi liberada no seu limite de uso e agora \
             está {}. Reserve-a de novo para continuar.",
            task.life.status.name()
        ),
        None => say!(
            language,
            "You lost the lease on task {id}: someone else took it, and it is now {}. Your \
             checkpoints are kept.",
            "Você perdeu a reserva da tarefa {id}: outro a tomou, e agora ela está {}. Seus \
             checkpoints ficam.",
            task.life.status.name()
        ),
    };
    context.note(notice.clone());
    let_go(context, draft, held.task, held.claim);
    let agent = (worktree(context), held.project, &held.agent);
    for old in context.view.of(SpaceId::DEVICE).scan(LOST, agent).rows()? {
        let old = old?;
        if old.value.at + LOSS_REMEMBERED < context.now {
            draft.remove_local(SpaceId::DEVICE, LOST, old.key.as_slice());
        }
    }
    draft.put_local(
        SpaceId::DEVICE,
        LOST,
        (agent, held.task),
        &Lost { task: held.task, notice, at: context.now },
    );
    Ok(())
}
