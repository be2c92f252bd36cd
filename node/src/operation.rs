//! A row of the table of operations, which drives every door.
//!
//! An input type's doc comments become its tool description, its schema and the reference page.

use std::sync::{Arc, OnceLock};

use malote_store::{RecordId, Role, Timestamp};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use crate::{
    Caller, OpError,
    caller::Standing,
    context::{Context, Writing},
    core::{Machine, Scope},
    error::Result,
    input::{self, Masking},
};

pub(crate) type Arguments = Map<String, Value>;
pub(crate) type ReadFn =
    Box<dyn Fn(&Context<'_>, &Value, Arguments) -> Result<Value> + Send + Sync>;
pub(crate) type DraftFn =
    Box<dyn Fn(&Context<'_>, &mut Writing, &Value, Arguments) -> Result<Vec<u8>> + Send + Sync>;
pub(crate) type ReplyFn = Box<dyn Fn(&Context<'_>, &[u8]) -> Result<Value> + Send + Sync>;
pub(crate) type ControlFn =
    Box<dyn Fn(&mut Machine, Arc<Caller>, &Value, Arguments) -> Result<Later<Value>> + Send + Sync>;
pub(crate) type ActFn =
    Box<dyn Fn(&mut Machine, Scope, &Value, Arguments) -> Result<Later<Value>> + Send + Sync>;
/// Slow work that comes before a write, on another thread.
pub(crate) type Staging<T> = Box<dyn FnOnce() -> Result<T> + Send>;
pub(crate) type StageFn = Box<
    dyn Fn(&Context<'_>, RecordId, &Value, Arguments) -> Result<Staging<Arguments>> + Send + Sync,
>;
/// Takes back the local rows of a write that lost a race. It gets the write's subject.
pub(crate) type Retract = fn(&Context<'_>, &mut Writing, &[u8]) -> Result<()>;

/// Takes out of a result what its caller may not see.
pub(crate) type Censor = fn(&Machine, &Caller, &mut Value) -> Result<()>;

pub(crate) enum Handler {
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

pub(crate) enum Poll<T> {
    Ready(T),
    /// Ask again after any event, and at this time at the latest.
    Until(Timestamp),
    /// The wait is over, and this follows.
    Then(Later<T>),
}

pub(crate) type Waiting<T> = Box<dyn FnMut(&mut Machine) -> Result<Poll<T>> + Send>;

/// The result of a control operation.
pub(crate) enum Later<T> {
    Now(T),
    Wait(Waiting<T>),
    /// Slow work for another thread.
    Job(Box<dyn FnOnce() -> Result<Sequel<T>> + Send>),
}

/// What is left to do on the core's thread after a job.
pub(crate) type Sequel<T> = Box<dyn FnOnce(&mut Machine) -> Result<Later<T>> + Send>;

impl<T: 'static> Later<T> {
    pub fn job<S: FnOnce(&mut Machine) -> Result<T> + Send + 'static>(
        work: impl FnOnce() -> Result<S> + Send + 'static,
    ) -> Self {
        Self::chain(|| work().map(|sequel| |machine: &mut Machine| sequel(machine).map(Self::Now)))
    }

    /// A job whose sequel may go on to wait, or to another job.
    pub fn chain<S: FnOnce(&mut Machine) -> Result<Self> + Send + 'static>(
        work: impl FnOnce() -> Result<S> + Send + 'static,
    ) -> Self {
        Self::Job(Box::new(|| Ok(Box::new(work()?))))
    }

    /// A job that gives the result by itself.
    pub fn off_thread(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self
    where
        T: Send,
    {
        Self::job(|| work().map(|result| |_: &mut Machine| Ok(result)))
    }

    /// Goes on with `next`, once this has its result.
    pub fn then<U: 'static>(
        self,
        machine: &mut Machine,
        next: impl FnOnce(&mut Machine, T) -> Result<Later<U>> + Send + 'static,
    ) -> Result<Later<U>> {
        Ok(match self {
            Self::Now(result) => next(machine, result)?,
            Self::Job(job) => Later::chain(|| {
                job().map(|sequel| |machine: &mut Machine| sequel(machine)?.then(machine, next))
            }),
            Self::Wait(mut poll) => {
                let mut next = Some(next);
                Later::Wait(Box::new(move |machine| {
                    let done = match poll(machine)? {
                        Poll::Until(time) => return Ok(Poll::Until(time)),
                        Poll::Ready(result) => Self::Now(result),
                        Poll::Then(later) => later,
                    };
                    let next =
                        next.take().ok_or_else(|| OpError::internal("a wait ended twice"))?;
                    done.then(machine, next).map(Poll::Then)
                }))
            }
        })
    }
}

impl<T: Serialize + 'static> Later<T> {
    pub fn into_json(self, machine: &mut Machine) -> Result<Later<Value>> {
        self.then(machine, |_, output| to_json(output).map(Later::Now))
    }
}

/// Who may call an operation, besides having its role.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Audience {
    /// Also a credential that is limited to some projects. It then reads through `Machine::view_for`.
    Anyone,
    /// It shows or changes what is not one project's.
    WholeNode,
    /// It is about this machine's folders.
    ThisMachine,
    /// Only one who has no credential yet.
    Strangers,
}

pub struct Operation {
    pub name: &'static str,
    /// The least role that may call it.
    pub role: Role,
    pub read_only: bool,
    pub destructive: bool,
    /// Whether the `core` MCP profile lists it.
    pub daily: bool,
    /// Whether only the `malote` command may call it, as it vouches for what that saw.
    pub(crate) for_commands: bool,
    pub(crate) audience: Audience,
    /// Its action in the audit log, and a JSON pointer to the part of its result that says on what.
    pub(crate) audited: Option<(&'static str, &'static str)>,
    /// For one whose result is made from the whole node, and not through its caller's view.
    pub(crate) censor: Option<Censor>,
    /// Whether the trails that wait to be batched are written first, and the lines compared with git.
    pub(crate) needs_trails: bool,
    /// Whether it may declare a task done, and so need the hash of the caller's work tree.
    pub(crate) finishes_tasks: bool,
    pub(crate) in_project: bool,
    /// The argument whose record tells the project, if the call names none.
    pub(crate) locator: Option<&'static str>,
    /// Whether its schema spells the shared arguments as Jatobá Brain does.
    has_actor: bool,
    /// What its schema calls the caller's name, if it shows that argument.
    pub(crate) caller_argument: Option<&'static str>,
    pub(crate) handler: Handler,
    make_input: fn() -> Value,
    make_output: fn() -> Value,
    make_exact_output: fn() -> Value,
    input: OnceLock<Value>,
}

pub(crate) trait Input: DeserializeOwned + JsonSchema + 'static {}
impl<T: DeserializeOwned + JsonSchema + 'static> Input for T {}

/// One that serialises as a string is sent as plain text.
pub(crate) trait Output: Serialize + JsonSchema + 'static {}
impl<T: Serialize + JsonSchema + 'static> Output for T {}

fn to_json(output: impl Serialize) -> Result<Value> {
    serde_json::to_value(output).map_err(OpError::internal)
}

fn masked<I: Input>(context: &Context<'_>, schema: &Value, arguments: Arguments) -> Result<I> {
    let report = |field: &str| {
        context.note(format!("What looked like a credential in {field} was replaced by ***."))
    };
    input::decode(schema, arguments, Masking::On(&context.caller.detector, &report))
}

pub(crate) fn subject<S: DeserializeOwned>(bytes: &[u8]) -> Result<S> {
    malote_store::decode(bytes).map_err(OpError::internal)
}

fn replying<S: DeserializeOwned + 'static, O: Output>(
    reply: fn(&Context<'_>, S) -> Result<O>,
) -> ReplyFn {
    Box::new(move |context, bytes| to_json(reply(context, subject(bytes)?)?))
}

impl Operation {
    fn new<I: Input, O: Output>(name: &'static str, role: Role, handler: Handler) -> Self {
        Self {
            name,
            role,
            read_only: role == Role::Observer,
            destructive: false,
            daily: false,
            for_commands: false,
            audience: if matches!(handler, Handler::Control(_)) {
                Audience::WholeNode
            } else {
                Audience::Anyone
            },
            audited: None,
            censor: None,
            needs_trails: false,
            finishes_tasks: false,
            locator: None,
            has_actor: false,
            in_project: matches!(
                handler,
                Handler::Read(_) | Handler::Write { .. } | Handler::Act(_)
            ),
            caller_argument: matches!(handler, Handler::Write { .. }).then_some("agent"),
            handler,
            make_input: input::schema_of::<I>,
            make_output: input::schema_of::<O>,
            make_exact_output: input::exact_schema_of::<O>,
            input: OnceLock::new(),
        }
    }

    pub(crate) fn read<I: Input, O: Output>(
        name: &'static str,
        read: fn(&Context<'_>, I) -> Result<O>,
    ) -> Self {
        let read: ReadFn = Box::new(move |context, schema, arguments| {
            to_json(read(context, input::decode(schema, arguments, Masking::Off)?)?)
        });
        Self::new::<I, O>(name, Role::Observer, Handler::Read(read))
    }

    pub(crate) fn write<I: Input, S: Serialize + DeserializeOwned + 'static, O: Output>(
        name: &'static str,
        draft: fn(&Context<'_>, &mut Writing, I) -> Result<S>,
        reply: fn(&Context<'_>, S) -> Result<O>,
    ) -> Self {
        let draft: DraftFn = Box::new(move |context, writing, schema, arguments| {
            Ok(malote_store::encode(&draft(context, writing, masked(context, schema, arguments)?)?))
        });
        let reply = replying(reply);
        Self::new::<I, O>(
            name,
            Role::Collaborator,
            Handler::Write { draft, reply, racing: None, stage: None },
        )
    }

    /// A write whose draft is made from what `stage` prepares. That gets a random id to work under.
    pub(crate) fn staged<
        I: Input,
        P: Serialize + DeserializeOwned + 'static,
        S: Serialize + DeserializeOwned + 'static,
        O: Output,
    >(
        name: &'static str,
        stage: fn(&Context<'_>, RecordId, I) -> Result<Staging<P>>,
        draft: fn(&Context<'_>, &mut Writing, P) -> Result<S>,
        reply: fn(&Context<'_>, S) -> Result<O>,
    ) -> Self {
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
        Self::new::<I, O>(
            name,
            Role::Collaborator,
            Handler::Write { draft, reply, racing: None, stage: Some(stage) },
        )
    }

    pub(crate) fn control<I: Input, O: Output>(
        name: &'static str,
        role: Role,
        act: fn(&mut Machine, I) -> Result<Later<O>>,
    ) -> Self {
        let act: ControlFn = Box::new(move |machine, _, schema, arguments| {
            act(machine, input::decode(schema, arguments, Masking::Off)?)?.into_json(machine)
        });
        Self::new::<I, O>(name, role, Handler::Control(act))
    }

    /// A control operation that looks into projects, which it must do through `Machine::view_of`.
    pub(crate) fn control_for<I: Input, O: Output>(
        name: &'static str,
        role: Role,
        act: fn(&mut Machine, Arc<Caller>, I) -> Result<Later<O>>,
    ) -> Self {
        let act: ControlFn = Box::new(move |machine, caller, schema, arguments| {
            act(machine, caller, input::decode(schema, arguments, Masking::Off)?)?
                .into_json(machine)
        });
        Self::new::<I, O>(name, role, Handler::Control(act))
    }

    pub(crate) fn act<I: Input, O: Output>(
        name: &'static str,
        role: Role,
        act: fn(&mut Machine, Scope, I) -> Result<Later<O>>,
    ) -> Self {
        let act: ActFn = Box::new(move |machine, scope, schema, arguments| {
            act(machine, scope, input::decode(schema, arguments, Masking::Off)?)?.into_json(machine)
        });
        Self::new::<I, O>(name, role, Handler::Act(act))
    }

    pub(crate) fn relay<I: Input>(name: &'static str) -> Self {
        Self { read_only: false, ..Self::new::<I, Value>(name, Role::Observer, Handler::Relay) }
    }

    pub(crate) fn daily(self) -> Self {
        Self { daily: true, ..self }
    }

    pub(crate) fn destructive(self) -> Self {
        Self { destructive: true, ..self }
    }

    pub(crate) fn without_project(self) -> Self {
        Self { in_project: false, audience: Audience::WholeNode, ..self }
    }

    pub(crate) fn open_to(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// For one that takes no project, and sees only those of its caller.
    pub(crate) fn across_projects(self) -> Self {
        self.without_project().open_to(Audience::Anyone)
    }

    pub(crate) fn audited(self, action: &'static str, subject: &'static str) -> Self {
        Self { audited: Some((action, subject)), ..self }
    }

    pub(crate) fn censored(self, censor: Censor) -> Self {
        Self { censor: Some(censor), ..self }
    }

    pub(crate) fn for_owner(self) -> Self {
        Self { role: Role::Owner, ..self }
    }

    pub(crate) fn for_commands(self) -> Self {
        Self { for_commands: true, ..self.for_owner() }
    }

    pub(crate) fn after_trails(self) -> Self {
        Self { needs_trails: true, ..self }
    }

    /// For a write that changes only this device's own rows.
    pub(crate) fn for_anyone(self) -> Self {
        Self { role: Role::Observer, ..self }
    }

    pub(crate) fn finishing_tasks(self) -> Self {
        Self { finishes_tasks: true, ..self }
    }

    pub(crate) fn found_by(self, argument: &'static str) -> Self {
        Self { locator: Some(argument), ..self }
    }

    pub(crate) fn with_actor(self) -> Self {
        Self { has_actor: true, caller_argument: self.caller_argument.map(|_| "agentKey"), ..self }
    }

    pub(crate) fn naming_caller(self, argument: &'static str) -> Self {
        Self { caller_argument: Some(argument), ..self }
    }

    /// Holds the reply until connected peers have acknowledged the entry, or a second is up.
    pub(crate) fn racing(mut self, retract: Retract) -> Self {
        if let Handler::Write { racing, .. } = &mut self.handler {
            *racing = Some(retract);
        }
        self
    }

    /// The one check of role, scope and door.
    pub(crate) fn allow(&self, who: Standing) -> Result<()> {
        const ASK: &str = "Ask the person to do it with the `malote` command.";
        let (problem, hint) = match self.audience {
            audience if who.is_stranger != (audience == Audience::Strangers) => {
                ("is only for signing in".into(), "That is POST /api/auth/login.")
            }
            _ if self.for_commands && (who.over_mcp || who.over_http) && !who.has_staged_file => {
                ("is for the `malote` command alone".into(), "`malote --help` lists the commands.")
            }
            Audience::ThisMachine if who.over_http => ("cannot be called over HTTP".into(), ASK),
            Audience::WholeNode if who.is_scoped => {
                ("needs a credential for all projects".into(), ASK)
            }
            _ if who.role < self.role => (
                format!(
                    "needs the role {}, and this caller's is {}",
                    self.role.name(),
                    who.role.name()
                ),
                ASK,
            ),
            _ => return Ok(()),
        };
        Err(OpError::new("forbidden", format!("{} {problem}", self.name), hint))
    }

    /// Of the operation's own arguments, with all that cleaning needs.
    pub(crate) fn own_schema(&self) -> &Value {
        self.input.get_or_init(self.make_input)
    }

    pub fn description(&self) -> &str {
        self.own_schema()["description"].as_str().unwrap_or_default()
    }

    /// As callers are shown it, with the arguments that all operations share.
    pub fn input_schema(&self) -> Map<String, Value> {
        let own = input::advertised(self.own_schema().clone());
        let mut properties = own["properties"].as_object().cloned().unwrap_or_default();
        let project: &[&str] = if self.has_actor { &["project", "actor"] } else { &["projectId"] };
        for shared in
            project.iter().copied().filter(|_| self.in_project).chain(self.caller_argument)
        {
            properties.entry(shared).or_insert_with(|| json!({ "type": "string" }));
        }
        let required = own.get("required").map(|names| ("required".to_owned(), names.clone()));
        [("type".to_owned(), "object".into()), ("properties".to_owned(), properties.into())]
            .into_iter()
            .chain(required)
            .collect()
    }

    /// With the nulls and unions that `output_schema` leaves out.
    pub(crate) fn exact_output_schema(&self) -> Value {
        (self.make_exact_output)()
    }

    pub(crate) fn output_schema(&self) -> Value {
        (self.make_output)()
    }
}
