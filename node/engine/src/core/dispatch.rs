//! One call, from its name to its result: the checks and arguments that all operations share.

use std::{sync::Arc, time::Duration};

use malote_api::{
    Caller, Code, OpError, Operation, Result,
    audit::AuditedCall,
    input::{self, Masking},
    operation::Arguments,
    tools::CallTool,
};
use malote_records::{
    Writing, memory,
    projects::{self, workspaces},
    workflow,
};
use malote_services::{CallScope, Later, Machine, Poll, recorder};
use malote_store::{Authorship, EntryId, Receipt, Refusal, Role, SpaceId, Timestamp};
use malote_worktree::Tree;
use serde_json::Value;

use super::Call;
use crate::table::{
    self,
    row::{DraftFn, Handler, OperationRow, ReplyFn, Retract},
    shared,
};

/// How long a racing write waits for its peers.
const ACKNOWLEDGEMENT_PATIENCE: Duration = Duration::from_secs(1);

fn object(arguments: Value) -> Result<Arguments> {
    let arguments = match arguments {
        Value::String(text) => serde_json::from_str(&text).unwrap_or(Value::String(text)),
        other => other,
    };
    input::check_depth(&arguments)?;
    match arguments {
        Value::Object(fields) => Ok(fields),
        Value::Null => Ok(Arguments::new()),
        _ => Err(OpError::invalid("arguments", "must be a JSON object")),
    }
}

pub(super) fn dispatch(machine: &mut Machine, call: Call) -> Result<Later<Value>> {
    let Call { request, caller, .. } = call;
    let mut row = table::row(&call.operation)?;
    let mut arguments = object(call.arguments)?;
    while matches!(row.handler, Handler::Relay) {
        let inner: CallTool = input::decode(row.operation.own_schema(), arguments, Masking::Off)?;
        row = table::row(&inner.name)?;
        arguments = object(inner.arguments.into())?;
    }
    let Some(censor) = row.censor.filter(|_| caller.is_outsider()) else {
        return perform(machine, row, arguments, caller, request);
    };
    let outcome = perform(machine, row, arguments, caller.clone(), request)?;
    outcome.then(machine, move |machine, mut result| {
        censor(machine, &caller, &mut result)?;
        Ok(Later::Now(result))
    })
}

fn perform(
    machine: &mut Machine,
    row: &'static OperationRow,
    arguments: Arguments,
    caller: Arc<Caller>,
    request: u128,
) -> Result<Later<Value>> {
    let operation = &row.operation;
    machine.audit.current = Some(AuditedCall::of(operation, &caller, machine.now));
    let own_name = machine.clean_agent(&caller.agent);
    audited(machine, |call| call.agent = own_name.clone().ok());
    caller.may(operation)?;
    if !operation.read_only {
        machine.backups.check_not_restoring()?;
    }
    if operation.needs_trails {
        recorder::write_trails(machine)?;
    }
    let schema = operation.own_schema();
    if let Handler::Control(act) = &row.handler {
        return act(machine, caller, schema, arguments);
    }

    // Over HTTP the credential names the author, whatever the arguments say.
    let named = match caller.remote {
        Some(_) => None,
        None => shared::named_caller(operation, &arguments)?,
    };
    let is_named = named.is_some();
    let agent = named.map_or(own_name, Ok)?;
    if agent == "*" {
        let field = shared::caller_arguments().find(|&name| arguments.contains_key(name));
        return Err(OpError::invalid(
            field.unwrap_or("agent"),
            "cannot be *, which stands for everyone",
        ));
    }
    audited(machine, |call| call.agent = Some(agent.clone()));
    let mut scope =
        CallScope { caller, agent, request, space: SpaceId::DEVICE, searcher: None, tree: None };
    // Nobody may be there to read what a hook is told, so it says when to attend.
    if !operation.for_commands {
        machine.attend(&scope, is_named)?;
    }
    if operation.in_project && !shared::is_global(operation, &arguments) {
        scope.space = project_of(machine, operation, &arguments, &scope, is_named)?;
        if let Some(role) =
            scope.caller.role_in(scope.space).filter(|&role| role != scope.caller.role)
        {
            Arc::make_mut(&mut scope.caller).role = role;
            scope.caller.may(operation)?;
        }
        let given = arguments.get("repositoryId").and_then(Value::as_str);
        let repository = machine.within(&scope, |context| memory::find_repository(context, given));
        audited(machine, |call| {
            call.project_id = Some(scope.space);
            call.repository_id = repository.ok().flatten();
        });
    }

    let is_about_lines = operation.needs_trails && !matches!(row.handler, Handler::Write { .. });
    let ready = match is_about_lines {
        true => recorder::after_git(machine, scope.space, recorder::GIT_PATIENCE)?,
        false => Later::Now(()),
    };
    match &row.handler {
        Handler::Read(read) => ready.then(machine, move |machine, ()| {
            machine.consult(scope, move |context| read(context, schema, arguments.clone()))
        }),
        Handler::Act(act) => {
            ready.then(machine, move |machine, ()| act(machine, scope, schema, arguments))
        }
        Handler::Write { draft, reply, stage: Some(stage), .. }
            if machine.store.view(scope.space).receipt(request)?.is_none() =>
        {
            check_writable(machine, scope.space)?;
            let scratch = machine.draft().new_id();
            let staging =
                machine.within(&scope, |context| stage(context, scratch, schema, arguments))?;
            Ok(Later::chain(move || {
                let prepared = staging()?;
                Ok(move |machine: &mut Machine| {
                    let (_, subject) =
                        write_once(machine, operation, draft, request, &mut scope, prepared)?;
                    machine.consult(scope, move |context| reply(context, &subject))
                })
            }))
        }
        Handler::Write { draft, reply, .. }
            if operation.finishes_tasks
                && workflow::is_required(machine.store.view(scope.space))? =>
        {
            let root = machine.within(&scope, projects::repository_here)?;
            Ok(Later::chain(move || {
                scope.tree =
                    root.and_then(|root| Tree::read(&root).and_then(|tree| tree.hash(&root)).ok());
                Ok(move |machine: &mut Machine| {
                    let (_, subject) =
                        write_once(machine, operation, draft, request, &mut scope, arguments)?;
                    machine.consult(scope, move |context| reply(context, &subject))
                })
            }))
        }
        Handler::Write { draft, reply, racing, .. } => {
            let (entry, subject) =
                write_once(machine, operation, draft, request, &mut scope, arguments)?;
            match entry.zip(*racing) {
                Some((entry, retract)) => {
                    Ok(await_peers(machine.now, scope, entry, subject, reply, retract))
                }
                None => machine.consult(scope, move |context| reply(context, &subject)),
            }
        }
        Handler::Control(_) | Handler::Relay => {
            Err(OpError::internal("an operation was dispatched twice"))
        }
    }
}

fn audited(machine: &mut Machine, note: impl FnOnce(&mut AuditedCall)) {
    if let Some(call) = &mut machine.audit.current {
        note(call);
    }
}

/// The one that the call names, or that has its record, or that its actor selected, or its
/// folder's.
fn project_of(
    machine: &Machine,
    operation: &Operation,
    arguments: &Arguments,
    scope: &CallScope,
    is_named: bool,
) -> Result<SpaceId> {
    let view = machine.view_for(scope);
    let workplace = &scope.caller.workplace;
    let mut given = shared::named_project(operation, arguments)?;
    if given.is_none() && !operation.for_commands {
        let record = operation.locator.and_then(|name| arguments.get(name)?.as_str());
        let holder = record.map(|id| projects::holding(view, id)).transpose()?.flatten();
        let actor =
            shared::named_actor(operation, arguments)?.filter(|_| scope.caller.remote.is_none());
        let own = workspaces::selection_of_connection(view, &scope.caller)?;
        let own = own.filter(|_| actor.is_none());
        let actor = actor.as_ref().unwrap_or(&scope.agent);
        let selected = workspaces::selection(view, &scope.caller, actor, is_named)?;
        // An agentKey names who works, which may be another than the connection that selected.
        let chosen = if is_named { selected.or(own) } else { own.or(selected) };
        given = holder.or(chosen).map(|project| project.to_string());
    }
    projects::resolve(view, given.as_deref(), workplace)
}

/// Refuses slow work whose entry could not be written.
fn check_writable(machine: &Machine, space: SpaceId) -> Result<()> {
    let me = machine.store.device();
    if machine.store.view(space).may_write_as(me, Role::Collaborator)? {
        return Ok(());
    }
    Err(malote_store::Error::from(Refusal::NoRight(me)).into())
}

/// Writes the call's entry, unless this request has already. Returns it, and the subject.
fn write_once(
    machine: &mut Machine,
    operation: &Operation,
    draft: &DraftFn,
    request: u128,
    scope: &mut CallScope,
    arguments: Arguments,
) -> Result<(Option<EntryId>, Vec<u8>)> {
    if let Some((space, entry, receipt)) = machine.store.view(SpaceId::DEVICE).receipt(request)? {
        scope.space = space;
        return Ok((Some(entry), receipt.subject));
    }
    let mut writing = Writing { draft: machine.draft(), space: scope.space };
    let subject = machine
        .within(scope, |context| draft(context, &mut writing, operation.own_schema(), arguments))?;
    if scope.caller.role_in(writing.space) < Some(operation.role)
        || !machine.view_for(scope).sees(writing.space)
    {
        let message = format!("this credential may not {} there", operation.name);
        return Err(OpError::new(
            Code::Forbidden,
            message,
            "What spans projects needs a credential for all of them.",
        ));
    }
    scope.space = writing.space;
    let receipt = Some(Receipt { request, subject: subject.clone() });
    let by = Authorship {
        space: scope.space,
        agent: &scope.agent,
        kind: operation.name,
        time: machine.now,
        receipt,
    };
    Ok((machine.store.write(writing.draft, by)?.map(|order| order.entry()), subject))
}

/// Whether every connected device that could write a rival entry has acknowledged this one.
fn is_acknowledged(machine: &Machine, space: SpaceId, entry: EntryId) -> Result<bool> {
    let view = machine.store.view(space);
    for (member, role) in view.sharers(machine.store.device())? {
        if role >= Role::Collaborator
            && machine.protocol.is_connected(member.device)
            && !view.within(&view.acknowledged(member.device)?, view.order_of(entry)?)?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn await_peers(
    started: Timestamp,
    scope: CallScope,
    entry: EntryId,
    subject: Vec<u8>,
    reply: &'static ReplyFn,
    retract: Retract,
) -> Later<Value> {
    let deadline = started + ACKNOWLEDGEMENT_PATIENCE;
    Later::Wait(Box::new(move |machine| {
        if (started..deadline).contains(&machine.now)
            && !is_acknowledged(machine, scope.space, entry)?
        {
            return Ok(Poll::Until(deadline));
        }
        let result = machine.within(&scope, |context| reply(context, &subject));
        if result.is_err() {
            let mut writing = Writing { draft: machine.draft(), space: scope.space };
            machine.within(&scope, |context| retract(context, &mut writing, &subject))?;
            machine.write_as(scope.space, &scope.agent, "retract", writing.draft)?;
        }
        result.map(Poll::Ready)
    }))
}
