//! The code graph of each work tree. It is built on request, and never leaves this device.

mod graphs;

use std::path::PathBuf;

use malote_code::Direction;
use malote_store::{RecordId, Role, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use graphs::Graphs;

use super::memory;
use crate::{
    OpError, Operation,
    context::Context,
    core::{Machine, Scope},
    error::Result,
    operation::Later,
};

pub(super) fn operations() -> Vec<Operation> {
    let all = [
        Operation::act("graph_index", Role::Observer, graph_index),
        Operation::act("graph_status", Role::Observer, graph_status),
        Operation::act("graph_query", Role::Observer, graph_query),
        Operation::act("graph_neighbors", Role::Observer, graph_neighbors),
        Operation::act("graph_impact", Role::Observer, graph_impact),
    ];
    all.map(Operation::with_actor).into()
}

/// A repository, or a project's own checkout, on this device.
pub(crate) struct Site {
    pub project: SpaceId,
    pub repository: Option<RecordId>,
    pub folder: Result<PathBuf>,
}

impl Site {
    pub fn of(context: &Context<'_>, repository: Option<RecordId>) -> Self {
        let folder = memory::repository_folder(context, repository);
        Self { project: context.view.space(), repository, folder }
    }

    /// The id that its files are named under.
    pub fn home(&self) -> RecordId {
        self.repository.unwrap_or(RecordId(self.project.0))
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum State {
    #[default]
    Missing,
    Indexing,
    Ready,
    Stale,
    Error,
}

#[derive(Default, Serialize, JsonSchema)]
struct Status {
    status: State,
    git_commit: Option<String>,
    files_count: usize,
    nodes_count: usize,
    edges_count: usize,
    generated_at: Option<Timestamp>,
    error_code: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    warnings_count: usize,
    /// The first 20 files that were skipped, or read only in part.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<Warning>,
}

#[derive(Serialize, JsonSchema)]
struct Warning {
    code: &'static str,
    file: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Node {
    pub id: String,
    label: String,
    r#type: String,
    pub file: String,
    line: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Edge {
    pub source: String,
    pub target: String,
    relation: String,
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Excerpt {
    #[serde(flatten)]
    status: Status,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    depth: usize,
    /// Whether a limit left something out.
    limited: bool,
}

impl Excerpt {
    /// For a graph that is not ready.
    pub fn warning(&self, site: &Site) -> Option<String> {
        let state = serde_json::json!(self.status.status);
        let named = || format!("STRUCTURAL_{}:{}", state.as_str().unwrap_or_default(), site.home());
        (self.status.status != State::Ready).then(named)
    }
}

pub(crate) struct Question {
    text: String,
    direction: Direction,
    depth: usize,
    nodes: usize,
    edges: usize,
}

pub(crate) fn question(text: String, depth: usize, nodes: usize, edges: usize) -> Question {
    Question { text, direction: Direction::Both, depth, nodes, edges }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Target {
    /// Defaults to your own checkout.
    repository_id: Option<String>,
}

impl Target {
    fn run<T: Send + 'static>(
        self,
        machine: &mut Machine,
        scope: &Scope,
        work: impl FnOnce(&Graphs, &Site) -> T + Send + 'static,
    ) -> Result<Later<T>> {
        let site = machine.within(scope, |context| {
            Ok(Site::of(context, memory::find_repository(context, self.repository_id.as_deref())?))
        })?;
        let graphs = machine.code.clone();
        Ok(Later::off_thread(move || Ok(work(&graphs, &site))))
    }
}

/// Build the code graph of files, definitions, imports and calls, or bring it up to date. It reads
/// Rust, TypeScript, JavaScript, Python, Go and Java, as they are in the work tree.
#[derive(Deserialize, JsonSchema)]
struct GraphIndex(Target);

fn graph_index(machine: &mut Machine, scope: Scope, input: GraphIndex) -> Result<Later<Status>> {
    let now = machine.now;
    input.0.run(machine, &scope, move |graphs, site| graphs.index(site, now))
}

/// Tell whether the code graph is MISSING, INDEXING, READY, STALE or in ERROR.
#[derive(Deserialize, JsonSchema)]
struct GraphStatus(Target);

fn graph_status(machine: &mut Machine, scope: Scope, input: GraphStatus) -> Result<Later<Status>> {
    input.0.run(machine, &scope, |graphs, site| graphs.look(site).0)
}

#[derive(Deserialize, JsonSchema)]
struct Asking {
    /// A node's id, a name such as `Type::method`, or a file's path.
    entity: Option<String>,
    /// Any words, if there is no entity.
    query: Option<String>,
    #[schemars(range(min = 1, max = 4))]
    depth: Option<usize>,
    /// Defaults to 20.
    #[schemars(range(min = 1, max = 1000))]
    max_nodes: Option<usize>,
    /// Defaults to 30.
    #[schemars(range(min = 1, max = 2000))]
    max_edges: Option<usize>,
    #[serde(flatten)]
    target: Target,
}

impl Asking {
    fn ask(
        self,
        machine: &mut Machine,
        scope: &Scope,
        direction: Direction,
    ) -> Result<Later<Excerpt>> {
        let question = Question {
            text: self.entity.or(self.query).unwrap_or_default(),
            direction,
            depth: self.depth.unwrap_or(1),
            nodes: self.max_nodes.unwrap_or(20),
            edges: self.max_edges.unwrap_or(30),
        };
        self.target.run(machine, scope, move |graphs, site| graphs.ask(site, &question))
    }

    fn about_one(self) -> Result<Self> {
        self.entity.as_ref().ok_or_else(|| OpError::invalid("entity", "is required"))?;
        Ok(self)
    }
}

/// Get the part of the code graph around some words or an entity.
#[derive(Deserialize, JsonSchema)]
struct GraphQuery(Asking);

fn graph_query(machine: &mut Machine, scope: Scope, input: GraphQuery) -> Result<Later<Excerpt>> {
    input.0.ask(machine, &scope, Direction::Both)
}

/// Get what an entity of the code graph uses, and what uses it.
#[derive(Deserialize, JsonSchema)]
struct GraphNeighbors(Asking);

fn graph_neighbors(
    machine: &mut Machine,
    scope: Scope,
    input: GraphNeighbors,
) -> Result<Later<Excerpt>> {
    input.0.about_one()?.ask(machine, &scope, Direction::Both)
}

/// Get what depends on an entity of the code graph: its callers first, and then its importers.
#[derive(Deserialize, JsonSchema)]
struct GraphImpact(Asking);

fn graph_impact(machine: &mut Machine, scope: Scope, input: GraphImpact) -> Result<Later<Excerpt>> {
    input.0.about_one()?.ask(machine, &scope, Direction::Incoming)
}
