//! The code graph of each work tree. It is built on request, and never leaves this device.

mod graphs;

use std::path::PathBuf;

pub(crate) use graphs::Graphs;
use malote_api::{
    Result,
    code::{
        CodeExcerpt, CodeGraphState, CodeGraphStatus, CodeQuery, CodeTarget, GraphImpact,
        GraphIndex, GraphNeighbors, GraphQuery, GraphStatus,
    },
};
use malote_code::Direction;
use malote_records::{Context, memory};
use malote_store::{RecordId, SpaceId};

use crate::{CallScope, Later, Machine};

/// A repository, or a project's own checkout, on this device.
pub struct Site {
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

/// For a graph that is not ready.
pub fn warning_of(excerpt: &CodeExcerpt, site: &Site) -> Option<String> {
    let state = serde_json::json!(excerpt.status.status);
    let named = || format!("STRUCTURAL_{}:{}", state.as_str().unwrap_or_default(), site.home());
    (excerpt.status.status != CodeGraphState::Ready).then(named)
}

pub struct CodeQuestion {
    text: String,
    direction: Direction,
    depth: usize,
    nodes: usize,
    edges: usize,
}

pub fn question(text: String, depth: usize, nodes: usize, edges: usize) -> CodeQuestion {
    CodeQuestion { text, direction: Direction::Both, depth, nodes, edges }
}

fn run_on<T: Send + 'static>(
    machine: &mut Machine,
    scope: &CallScope,
    target: CodeTarget,
    work: impl FnOnce(&Graphs, &Site) -> T + Send + 'static,
) -> Result<Later<T>> {
    let site = machine.within(scope, |context| {
        Ok(Site::of(context, memory::find_repository(context, target.repository_id.as_deref())?))
    })?;
    let graphs = machine.code.clone();
    Ok(Later::off_thread(move || Ok(work(&graphs, &site))))
}

pub fn graph_index(
    machine: &mut Machine,
    scope: CallScope,
    input: GraphIndex,
) -> Result<Later<CodeGraphStatus>> {
    let now = machine.now;
    run_on(machine, &scope, input.0, move |graphs, site| graphs.index(site, now))
}

pub fn graph_status(
    machine: &mut Machine,
    scope: CallScope,
    input: GraphStatus,
) -> Result<Later<CodeGraphStatus>> {
    run_on(machine, &scope, input.0, |graphs, site| graphs.look(site).0)
}

fn ask(
    machine: &mut Machine,
    scope: &CallScope,
    asking: CodeQuery,
    direction: Direction,
) -> Result<Later<CodeExcerpt>> {
    let question = CodeQuestion {
        text: asking.entity.or(asking.query).unwrap_or_default(),
        direction,
        depth: asking.depth.unwrap_or(1),
        nodes: asking.max_nodes.unwrap_or(20),
        edges: asking.max_edges.unwrap_or(30),
    };
    run_on(machine, scope, asking.target, move |graphs, site| graphs.ask(site, &question))
}

pub fn graph_query(
    machine: &mut Machine,
    scope: CallScope,
    input: GraphQuery,
) -> Result<Later<CodeExcerpt>> {
    ask(machine, &scope, input.0, Direction::Both)
}

pub fn graph_neighbors(
    machine: &mut Machine,
    scope: CallScope,
    input: GraphNeighbors,
) -> Result<Later<CodeExcerpt>> {
    ask(machine, &scope, input.0.about_one()?, Direction::Both)
}

pub fn graph_impact(
    machine: &mut Machine,
    scope: CallScope,
    input: GraphImpact,
) -> Result<Later<CodeExcerpt>> {
    ask(machine, &scope, input.0.about_one()?, Direction::Incoming)
}
