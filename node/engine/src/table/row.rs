//! A row of the table: an operation's rules, and the functions that perform it.

use std::sync::Arc;

use malote_api::{
    Caller, Op, OpError, Operation, Result, input,
    input::Masking,
    operation::{Arguments, Audience, OperationKind, to_json},
};
use malote_compat::jatoba::arguments::{ACTOR, AGENT_KEY, PROJECT};
use malote_records::{
    Context, Writing,
    context::{Staging, subject},
};
use malote_services::{CallScope, Later, Machine};
use malote_store::{RecordId, Role};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

/// A function of the machine, for the caller or the scope `F`.
type MachineFn<F, I, O> = fn(&mut Machine, F, I) -> Result<Later<O>>;

pub type ReadFn = Box<dyn Fn(&Context<'_>, &Value, Arguments) -> Result<Value> + Send + Sync>;
pub type DraftFn =
    Box<dyn Fn(&Context<'_>, &mut Writing, &Value, Arguments) -> Result<Vec<u8>> + Send + Sync>;
pub type ReplyFn = Box<dyn Fn(&Context<'_>, &[u8]) -> Result<Value> + Send + Sync>;
pub type ControlFn =
    Box<dyn Fn(&mut Machine, Arc<Caller>, &Value, Arguments) -> Result<Later<Value>> + Send + Sync>;
pub type ActFn =
    Box<dyn Fn(&mut Machine, CallScope, &Value, Arguments) -> Result<Later<Value>> + Send + Sync>;
pub type StageFn = Box<
    dyn Fn(&Context<'_>, RecordId, &Value, Arguments) -> Result<Staging<Arguments>> + Send + Sync,
>;
/// Takes back the local rows of a write that lost a race. It gets the write's subject.
pub type Retract = fn(&Context<'_>, &mut Writing, &[u8]) -> Result<()>;

/// Takes out of a result what its caller may not see.
pub(crate) type Censor = fn(&Machine, &Caller, &mut Value) -> Result<()>;

pub enum Handler {
    Read(ReadFn),
    /// The draft returns a *subject*, from which the reply is read once the entry is in. It is
    /// stored with the entry, so a resent request gets its reply and writes nothing.
    Write {
        draft: DraftFn,
        reply: ReplyFn,
        racing: Option<Retract>,
        stage: Option<StageFn>,
    },
    /// Acts on the node itself, and may wait.
    Control(ControlFn),
    /// Acts on the node for a caller, and may wait. It masks what it stores by itself.
    Act(ActFn),
    /// Runs the operation that its arguments name.
    Relay,
}

pub(crate) struct OperationRow {
    pub operation: Operation,
    pub handler: Handler,
    /// For one whose result is made from the whole node, and not through its caller's view.
    pub censor: Option<Censor>,
}

fn masked<I: Op>(context: &Context<'_>, schema: &Value, arguments: Arguments) -> Result<I> {
    let report = |field: &str| {
        context.note(format!("What looked like a credential in {field} was replaced by ***."))
    };
    input::decode(schema, arguments, Masking::On(&context.caller.detector, &report))
}

fn replying<S: DeserializeOwned + 'static, O: Serialize + 'static>(
    reply: fn(&Context<'_>, S) -> Result<O>,
) -> ReplyFn {
    Box::new(move |context, bytes| to_json(reply(context, subject(bytes)?)?))
}

/// The reply of a write whose subject is its result.
pub(super) fn as_drafted<S>(_: &Context<'_>, subject: S) -> Result<S> {
    Ok(subject)
}

pub(super) fn read<I: Op>(read: fn(&Context<'_>, I) -> Result<I::Output>) -> OperationRow {
    let read: ReadFn = Box::new(move |context, schema, arguments| {
        to_json(read(context, input::decode(schema, arguments, Masking::Off)?)?)
    });
    OperationRow::new::<I>(Role::Observer, Handler::Read(read))
}

pub(super) fn write<I: Op, S: Serialize + DeserializeOwned + 'static>(
    draft: fn(&Context<'_>, &mut Writing, I) -> Result<S>,
    reply: fn(&Context<'_>, S) -> Result<I::Output>,
) -> OperationRow {
    let draft: DraftFn = Box::new(move |context, writing, schema, arguments| {
        Ok(malote_store::encode(&draft(context, writing, masked(context, schema, arguments)?)?))
    });
    let reply = replying(reply);
    OperationRow::new::<I>(
        Role::Collaborator,
        Handler::Write { draft, reply, racing: None, stage: None },
    )
}

/// A write whose draft is made from what `stage` prepares. That gets a random id to work under.
pub(super) fn staged<
    I: Op,
    P: Serialize + DeserializeOwned + 'static,
    S: Serialize + DeserializeOwned + 'static,
>(
    stage: fn(&Context<'_>, RecordId, I) -> Result<Staging<P>>,
    draft: fn(&Context<'_>, &mut Writing, P) -> Result<S>,
    reply: fn(&Context<'_>, S) -> Result<I::Output>,
) -> OperationRow {
    let stage: StageFn = Box::new(move |context, scratch, schema, arguments| {
        let staging = stage(context, scratch, masked(context, schema, arguments)?)?;
        Ok(Box::new(|| serde_json::from_value(to_json(staging()?)?).map_err(OpError::internal)))
    });
    let draft: DraftFn = Box::new(move |context, writing, _, prepared| {
        Ok(malote_store::encode(&draft(
            context,
            writing,
            serde_json::from_value(prepared.into()).map_err(OpError::internal)?,
        )?))
    });
    let reply = replying(reply);
    OperationRow::new::<I>(
        Role::Collaborator,
        Handler::Write { draft, reply, racing: None, stage: Some(stage) },
    )
}

pub(super) fn control<I: Op>(
    role: Role,
    act: fn(&mut Machine, I) -> Result<Later<I::Output>>,
) -> OperationRow {
    let act: ControlFn = Box::new(move |machine, _, schema, arguments| {
        act(machine, input::decode(schema, arguments, Masking::Off)?)?.into_json(machine)
    });
    OperationRow::new::<I>(role, Handler::Control(act))
}

/// A control operation that looks into projects, which it must do through `Machine::view_of`.
pub(super) fn control_for<I: Op>(
    role: Role,
    act: MachineFn<Arc<Caller>, I, I::Output>,
) -> OperationRow {
    let act: ControlFn = Box::new(move |machine, caller, schema, arguments| {
        act(machine, caller, input::decode(schema, arguments, Masking::Off)?)?.into_json(machine)
    });
    OperationRow::new::<I>(role, Handler::Control(act))
}

pub(super) fn act<I: Op>(role: Role, act: MachineFn<CallScope, I, I::Output>) -> OperationRow {
    let act: ActFn = Box::new(move |machine, scope, schema, arguments| {
        act(machine, scope, input::decode(schema, arguments, Masking::Off)?)?.into_json(machine)
    });
    OperationRow::new::<I>(role, Handler::Act(act))
}

pub(super) fn relay<I: Op>() -> OperationRow {
    let mut row = OperationRow::new::<I>(Role::Observer, Handler::Relay);
    row.operation.read_only = false;
    row
}

/// Rows that share a rule.
pub(super) fn each(
    rule: fn(OperationRow) -> OperationRow,
    rows: Vec<OperationRow>,
) -> Vec<OperationRow> {
    rows.into_iter().map(rule).collect()
}

impl OperationRow {
    fn new<I: Op>(role: Role, handler: Handler) -> Self {
        let kind = match handler {
            Handler::Read(_) => OperationKind::Read,
            Handler::Write { .. } => OperationKind::Write,
            Handler::Control(_) => OperationKind::Control,
            Handler::Act(_) => OperationKind::Act,
            Handler::Relay => OperationKind::Relay,
        };
        Self { operation: Operation::of::<I>(kind, role), handler, censor: None }
    }

    pub(crate) fn daily(mut self) -> Self {
        self.operation.daily = true;
        self
    }

    pub(crate) fn destructive(mut self) -> Self {
        self.operation.destructive = true;
        self
    }

    pub(crate) fn without_project(mut self) -> Self {
        self.operation.in_project = false;
        self.operation.audience = Audience::WholeNode;
        self
    }

    pub(crate) fn open_to(mut self, audience: Audience) -> Self {
        self.operation.audience = audience;
        self
    }

    /// For one that takes no project, and sees only those of its caller.
    pub(crate) fn across_projects(self) -> Self {
        self.without_project().open_to(Audience::Anyone)
    }

    /// The audit log gets this action, on what the result names.
    pub(crate) fn audited(self, action: &'static str) -> Self {
        self.audited_on(action, "")
    }

    /// The same, where `subject` is a JSON pointer to the part of the result that names it.
    pub(crate) fn audited_on(mut self, action: &'static str, subject: &'static str) -> Self {
        self.operation.audited = Some((action, subject));
        self
    }

    pub(crate) fn censored(mut self, censor: Censor) -> Self {
        self.censor = Some(censor);
        self
    }

    pub(crate) fn for_owner(mut self) -> Self {
        self.operation.role = Role::Owner;
        self
    }

    pub(crate) fn for_commands(mut self) -> Self {
        self.operation.for_commands = true;
        self.for_owner()
    }

    pub(crate) fn after_trails(mut self) -> Self {
        self.operation.needs_trails = true;
        self
    }

    /// For a write that changes only this device's own rows.
    pub(crate) fn for_anyone(mut self) -> Self {
        self.operation.role = Role::Observer;
        self
    }

    pub(crate) fn finishing_tasks(mut self) -> Self {
        self.operation.finishes_tasks = true;
        self
    }

    pub(crate) fn found_by(mut self, argument: &'static str) -> Self {
        self.operation.locator = Some(argument);
        self
    }

    /// Its schema spells the shared arguments as Jatobá Brain does.
    pub(crate) fn spelt_as_jatoba(mut self) -> Self {
        self.operation.project_arguments = &[PROJECT, ACTOR];
        self.operation.caller_argument = self.operation.caller_argument.map(|_| AGENT_KEY);
        self
    }

    /// For one whose result may be JSON in a replaced tool's shape.
    pub(crate) fn returning<T: JsonSchema>(mut self) -> Self {
        self.operation.describe_output_as::<T>();
        self
    }

    pub(crate) fn naming_caller(mut self, argument: &'static str) -> Self {
        self.operation.caller_argument = Some(argument);
        self
    }

    /// Holds the reply until connected peers have acknowledged the entry, or a second is up.
    pub(crate) fn racing(mut self, retract: Retract) -> Self {
        if let Handler::Write { racing, .. } = &mut self.handler {
            *racing = Some(retract);
        }
        self
    }
}
