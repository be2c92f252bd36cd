//! One call, from its name to its result: the checks and arguments that all operations share.

use std::{cell::RefCell, path::PathBuf, sync::Arc, time::Duration};

use malote_store::{Authorship, Draft, EntryId, Receipt, Refusal, Role, SpaceId, Timestamp};
use serde_json::Value;

use super::{Call, Machine};
use crate::{
    Caller, OpError, Operation, SessionId,
    context::{Asides, Context, Writing},
    error::Result,
    features::{self, history, projects, tasks, tools::CallTool},
    input::{self, MAX_NAME, Masking},
    operation::{Arguments, DraftFn, Handler, Later, Poll, ReplyFn, Retract},
};

/// How the replaced tools spell the caller's name, and the project.
const CALLER_ARGUMENTS: [&str; 5] = ["agent", "actor", "from", "createdBy", "verifiedBy"];
const PROJECT_ARGUMENTS: [&str; 2] = ["projectId", "project"];
/// How long a racing write waits for its peers.
const ACKNOWLEDGEMENT_PATIENCE: Duration = Duration::from_secs(1);
/// How long a look at a caller's leases holds, if nobody else does anything.
const ATTENDANCE_LASTS: Duration = Duration::from_secs(1);

/// Whose leases were last looked after, and when.
pub(super) struct Attended {
    who: (Option<SessionId>, Option<PathBuf>, String, bool),
    at: Timestamp,
}

/// A call's caller, name and project.
struct Scope {
    caller: Arc<Caller>,
    agent: String,
    space: SpaceId,
}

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

/// The first of the shared arguments `names` that is given, unless the operation has its own.
fn shared_text(
    operation: &Operation,
    arguments: &Arguments,
    names: &[&str],
    most: usize,
) -> Result<Option<String>> {
    for &name in
        names.iter().filter(|&&name| operation.own_schema()["properties"].get(name).is_none())
    {
        match arguments.get(name) {
            None | Some(Value::Null) => {}
            Some(Value::String(text)) if text.trim().is_empty() => {}
            Some(Value::String(text)) => return input::clean_name(text, name, most).map(Some),
            Some(_) => return Err(OpError::invalid(name, "must be text")),
        }
    }
    Ok(None)
}

impl Machine {
    pub(super) fn dispatch(&mut self, call: Call, notes: &mut Vec<String>) -> Result<Later<Value>> {
        let Call { request, caller, .. } = call;
        let (mut operation, mut arguments) =
            (features::operation(&call.operation)?, object(call.arguments)?);
        while matches!(operation.handler, Handler::Relay) {
            let inner: CallTool = input::decode(operation.own_schema(), arguments, Masking::Off)?;
            (operation, arguments) =
                (features::operation(&inner.name)?, object(inner.arguments.into())?);
        }
        operation.allow(caller.role)?;
        if let Handler::Control(act) = &operation.handler {
            return act(self, operation.own_schema(), arguments);
        }

        let named = shared_text(operation, &arguments, &CALLER_ARGUMENTS, MAX_NAME)?;
        let is_named = named.is_some();
        let agent =
            named.map_or_else(|| input::clean_name(&caller.agent, "agent", MAX_NAME), Ok)?;
        if agent == "*" {
            let field = CALLER_ARGUMENTS.into_iter().find(|&name| arguments.contains_key(name));
            return Err(OpError::invalid(
                field.unwrap_or("agent"),
                "cannot be *, which stands for everyone",
            ));
        }
        let mut scope = Scope { caller, agent, space: SpaceId::DEVICE };
        self.attend(&scope, is_named, notes)?;
        if operation.in_project {
            let given = shared_text(operation, &arguments, &PROJECT_ARGUMENTS, input::MAX_TITLE)?;
            scope.space = projects::resolve(
                self.store.view(SpaceId::DEVICE),
                given.as_deref(),
                &scope.caller.workplace,
            )?;
        }

        match &operation.handler {
            Handler::Read(read) => self
                .within(&scope, notes, |context| read(context, operation.own_schema(), arguments))
                .map(Later::Now),
            Handler::Write { draft, reply, stage: Some(stage), .. }
                if self.store.view(scope.space).receipt(request)?.is_none() =>
            {
                if !self
                    .store
                    .view(scope.space)
                    .may_write_as(self.store.device(), operation.role)?
                {
                    return Err(
                        malote_store::Error::from(Refusal::NoRight(self.store.device())).into()
                    );
                }
                let scratch = Draft::new(&mut self.host.rng).new_id();
                let staging = self.within(&scope, notes, |context| {
                    stage(context, scratch, operation.own_schema(), arguments)
                })?;
                Ok(Later::job(move || {
                    let prepared = staging()?;
                    Ok(move |machine: &mut Self| {
                        let (_, subject) = machine.write_once(
                            operation,
                            draft,
                            request,
                            &mut scope,
                            prepared,
                            &mut Vec::new(),
                        )?;
                        machine.within(&scope, &mut Vec::new(), |context| reply(context, &subject))
                    })
                }))
            }
            Handler::Write { draft, reply, racing, .. } => {
                let (entry, subject) =
                    self.write_once(operation, draft, request, &mut scope, arguments, notes)?;
                match entry.zip(*racing) {
                    Some((entry, retract)) => {
                        Ok(await_peers(self.now, scope, entry, subject, reply, retract))
                    }
                    None => self
                        .within(&scope, notes, |context| reply(context, &subject))
                        .map(Later::Now),
                }
            }
            Handler::Control(_) | Handler::Relay => {
                Err(OpError::internal("an operation was dispatched twice"))
            }
        }
    }

    /// Runs a function that only reads, and then does what it left aside.
    fn within<T>(
        &mut self,
        scope: &Scope,
        notes: &mut Vec<String>,
        read: impl FnOnce(&Context<'_>) -> Result<T>,
    ) -> Result<T> {
        let asides = RefCell::new(Asides::default());
        let result = read(&Context {
            view: self.store.view(scope.space),
            now: self.now,
            caller: &scope.caller,
            agent: &scope.agent,
            device: self.store.device(),
            own_name: &self.name,
            sessions: &self.sessions,
            store: &self.store,
            blobs: &self.host.blobs,
            protocol: &self.protocol,
            asides: &asides,
        });
        let asides = asides.into_inner();
        notes.extend(asides.notes);
        asides.cache_writes.into_iter().for_each(|write| write(&mut self.store));
        result
    }

    /// Writes the call's entry, unless this request has already. Returns it, and the subject.
    fn write_once(
        &mut self,
        operation: &Operation,
        draft: &DraftFn,
        request: u128,
        scope: &mut Scope,
        arguments: Arguments,
        notes: &mut Vec<String>,
    ) -> Result<(Option<EntryId>, Vec<u8>)> {
        if let Some((space, entry, receipt)) = self.store.view(SpaceId::DEVICE).receipt(request)? {
            scope.space = space;
            return Ok((Some(entry), receipt.subject));
        }
        let mut writing = Writing { draft: Draft::new(&mut self.host.rng), space: scope.space };
        let subject = self.within(scope, notes, |context| {
            draft(context, &mut writing, operation.own_schema(), arguments)
        })?;
        scope.space = writing.space;
        let receipt = Some(Receipt { request, subject: subject.clone() });
        let by = Authorship {
            space: scope.space,
            agent: &scope.agent,
            kind: operation.name,
            time: self.now,
            receipt,
        };
        Ok((self.store.write(writing.draft, by)?.map(|order| order.entry()), subject))
    }

    /// Any call shows that its agent is active.
    fn attend(&mut self, scope: &Scope, is_named: bool, notes: &mut Vec<String>) -> Result<()> {
        let who = (
            scope.caller.mcp,
            scope.caller.workplace.worktree.clone(),
            scope.agent.clone(),
            is_named,
        );
        let recent = |last: &Attended| {
            last.who == who && (last.at..last.at + ATTENDANCE_LASTS).contains(&self.now)
        };
        if scope.caller.role == Role::Observer || self.attended.as_ref().is_some_and(recent) {
            return Ok(());
        }
        let mut seed = Draft::new(&mut self.host.rng);
        for (space, agent, draft) in
            self.within(scope, notes, |context| tasks::attend(context, is_named, &mut seed))?
        {
            match self.store.write(
                draft,
                Authorship {
                    space,
                    agent: &agent,
                    kind: history::RENEWAL,
                    time: self.now,
                    receipt: None,
                },
            ) {
                // A device that may no longer write just lets its leases run out.
                Ok(_) | Err(malote_store::Error::Refused(_)) => {}
                Err(fault) => return Err(fault.into()),
            }
        }
        self.attended = Some(Attended { who, at: self.now });
        Ok(())
    }

    /// Whether every connected device that could write a rival entry has acknowledged this one.
    fn is_acknowledged(&self, space: SpaceId, entry: EntryId) -> Result<bool> {
        let view = self.store.view(space);
        for (member, role) in view.sharers(self.store.device())? {
            if role >= Role::Collaborator
                && self.protocol.is_connected(member.device)
                && !view.within(&view.acknowledged(member.device)?, view.order_of(entry)?)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn await_peers(
    started: Timestamp,
    scope: Scope,
    entry: EntryId,
    subject: Vec<u8>,
    reply: &'static ReplyFn,
    retract: Retract,
) -> Later<Value> {
    let deadline = started + ACKNOWLEDGEMENT_PATIENCE;
    Later::Wait(Box::new(move |machine| {
        if (started..deadline).contains(&machine.now)
            && !machine.is_acknowledged(scope.space, entry)?
        {
            return Ok(Poll::Until(deadline));
        }
        let result = machine.within(&scope, &mut Vec::new(), |context| reply(context, &subject));
        if result.is_err() {
            let mut writing =
                Writing { draft: Draft::new(&mut machine.host.rng), space: scope.space };
            machine.within(&scope, &mut Vec::new(), |context| {
                retract(context, &mut writing, &subject)
            })?;
            let by = Authorship {
                space: scope.space,
                agent: &scope.agent,
                kind: "retract",
                time: machine.now,
                receipt: None,
            };
            machine.store.write(writing.draft, by)?;
        }
        result.map(Poll::Ready)
    }))
}
