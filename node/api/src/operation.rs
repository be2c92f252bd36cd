//! What an operation is called, what it takes and gives, and who may call it.
//!
//! An input type's doc comments become its tool description, its schema and the reference page.

use std::{fmt, sync::OnceLock};

use malote_store::Role;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use crate::{Code, OpError, Result, caller::CallerRights, input};

/// An operation's input, which also names the operation and its result.
pub trait Op: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    /// One that serialises as a string is sent as plain text.
    type Output: Serialize + JsonSchema + 'static;
}

/// An operation as a value, such as the one that a hint points to.
#[derive(Clone, Copy)]
pub struct OpName(&'static str);

impl OpName {
    pub const fn of<I: Op>() -> Self {
        Self(I::NAME)
    }

    /// For a tool whose type is in `malote-compat`, which the crates below that cannot name. Its
    /// name is that of the program which Malote replaces, and so never changes.
    pub const fn of_replaced_tool(name: &'static str) -> Self {
        Self(name)
    }
}

impl fmt::Display for OpName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0)
    }
}

pub type Arguments = Map<String, Value>;

/// The argument that names the project, for any operation that acts in one.
pub const PROJECT_ID: &str = "projectId";

#[derive(Clone, Copy, PartialEq)]
pub enum OperationKind {
    Read,
    /// Writes one entry.
    Write,
    /// Acts on the node itself, and may wait.
    Control,
    /// Acts on the node for a caller, and may wait.
    Act,
    /// Runs the operation that its arguments name.
    Relay,
}

/// Who may call an operation, besides having its role.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// Also a credential that is limited to some projects. It then sees only those.
    Anyone,
    /// It shows or changes what is not one project's.
    WholeNode,
    /// It is about this machine's folders.
    ThisMachine,
    /// Only one who has no credential yet.
    Strangers,
}

/// What every door knows of an operation.
pub struct Operation {
    pub name: &'static str,
    /// The least role that may call it.
    pub role: Role,
    pub read_only: bool,
    pub destructive: bool,
    /// Whether the `core` MCP profile lists it.
    pub daily: bool,
    /// Whether only the `malote` command may call it, as it vouches for what that saw.
    pub for_commands: bool,
    pub audience: Audience,
    /// Its action in the audit log, and a JSON pointer to the part of its result that says on what.
    pub audited: Option<(&'static str, &'static str)>,
    /// Whether the trails that wait to be batched are written first, and the lines compared with
    /// git.
    pub needs_trails: bool,
    /// Whether it may declare a task done, and so need the hash of the caller's work tree.
    pub finishes_tasks: bool,
    pub in_project: bool,
    /// The argument whose record tells the project, if the call names none.
    pub locator: Option<&'static str>,
    /// The arguments by which its schema lets a call choose the project.
    pub project_arguments: &'static [&'static str],
    /// What its schema calls the caller's name, if it shows that argument.
    pub caller_argument: Option<&'static str>,
    pub kind: OperationKind,
    make_input: fn() -> Value,
    make_output: fn() -> Value,
    make_exact_output: fn() -> Value,
    input: OnceLock<Value>,
}

pub fn to_json(output: impl Serialize) -> Result<Value> {
    serde_json::to_value(output).map_err(OpError::internal)
}

/// Sets an argument that the caller left out. Some clients send null for those.
pub fn set_default(arguments: &mut Value, name: &str, value: Option<&str>) {
    if let Some((fields, value)) = arguments.as_object_mut().zip(value)
        && fields.get(name).is_none_or(Value::is_null)
    {
        fields.insert(name.to_owned(), value.into());
    }
}

impl Operation {
    /// With the rules that are usual for its kind.
    pub fn of<I: Op>(kind: OperationKind, role: Role) -> Self {
        use OperationKind::{Act, Control, Read, Write};
        Self {
            name: I::NAME,
            kind,
            role,
            read_only: role == Role::Observer,
            destructive: false,
            daily: false,
            for_commands: false,
            audience: if kind == Control { Audience::WholeNode } else { Audience::Anyone },
            audited: None,
            needs_trails: false,
            finishes_tasks: false,
            locator: None,
            project_arguments: &[PROJECT_ID],
            in_project: matches!(kind, Read | Write | Act),
            caller_argument: (kind == Write).then_some("agent"),
            make_input: input::schema_of::<I>,
            make_output: input::schema_of::<I::Output>,
            make_exact_output: input::exact_schema_of::<I::Output>,
            input: OnceLock::new(),
        }
    }

    /// Gives its result the schema of `T`, where its own type only passes JSON through.
    pub fn describe_output_as<T: JsonSchema>(&mut self) {
        self.make_output = input::schema_of::<T>;
        self.make_exact_output = input::exact_schema_of::<T>;
    }

    /// The one check of role, scope and door.
    pub fn allow(&self, who: CallerRights) -> Result<()> {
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
        Err(OpError::new(Code::Forbidden, format!("{} {problem}", self.name), hint))
    }

    /// Of the operation's own arguments, with all that cleaning needs.
    pub fn own_schema(&self) -> &Value {
        self.input.get_or_init(self.make_input)
    }

    pub fn description(&self) -> &str {
        self.own_schema()["description"].as_str().unwrap_or_default()
    }

    /// As callers are shown it, with the arguments that all operations share.
    pub fn input_schema(&self) -> Map<String, Value> {
        let own = input::advertised(self.own_schema().clone());
        let mut properties = own["properties"].as_object().cloned().unwrap_or_default();
        let project = self.project_arguments.iter().copied().filter(|_| self.in_project);
        for shared in project.chain(self.caller_argument) {
            properties.entry(shared).or_insert_with(|| json!({ "type": "string" }));
        }
        let required = own.get("required").map(|names| ("required".to_owned(), names.clone()));
        [("type".to_owned(), "object".into()), ("properties".to_owned(), properties.into())]
            .into_iter()
            .chain(required)
            .collect()
    }

    /// With the nulls and unions that `output_schema` leaves out.
    pub fn exact_output_schema(&self) -> Value {
        (self.make_exact_output)()
    }

    pub fn output_schema(&self) -> Value {
        (self.make_output)()
    }
}
