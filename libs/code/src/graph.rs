//! The graph, and how it is built.

use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Problem, Relation, Warning,
    link::link,
    outline::{Definition, Scope},
    scan::scan,
    source::Source,
};

const LIMITS: Limits = Limits { nodes: 250_000, edges: 1_000_000 };
/// Readers and the resolver recurse, each to a bounded depth.
const STACK_BYTES: usize = 16 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Graph {
    /// Sorted by path.
    pub(crate) sources: Vec<Source>,
    /// How many of the sources, from the first, fit the node limit.
    indexed: usize,
    pub(crate) links: Vec<Link>,
    warnings: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub files: usize,
    pub nodes: usize,
    pub edges: usize,
    /// Sorted by file.
    pub warnings: Vec<Warning>,
}

/// A file, or a definition in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct NodeId {
    pub file: u32,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Link {
    pub source: NodeId,
    pub target: NodeId,
    pub relation: Relation,
}

pub(crate) struct Limits {
    pub nodes: usize,
    pub edges: usize,
}

impl Graph {
    /// Indexes the folder on all cores. Only files that differ from `previous` are parsed.
    pub fn build(root: &Path, previous: Option<&Self>) -> Result<Self, Error> {
        Self::build_within(root, previous, LIMITS)
    }

    pub(crate) fn build_within(
        root: &Path,
        previous: Option<&Self>,
        limits: Limits,
    ) -> Result<Self, Error> {
        let scan = scan(root)?;
        // A pool of its own leaves no threads behind in an idle node.
        let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?;
        Ok(threads.install(|| {
            let sources = scan.files.into_par_iter().with_max_len(8).map(|found| {
                let previous = previous.and_then(|graph| graph.source_at(&found.path));
                Source::read(&scan.root, found, previous)
            });
            Self::from_sources(sources.collect(), scan.warnings, limits)
        }))
    }

    fn from_sources(sources: Vec<Source>, mut warnings: Vec<Warning>, limits: Limits) -> Self {
        let mut warn = |source: &Source, code| {
            warnings.push(Warning { file: source.path.clone(), code });
        };
        let mut nodes = 0;
        let mut indexed = 0;
        for source in &sources {
            nodes += source.node_count();
            if nodes > limits.nodes {
                warn(source, Problem::NodeLimit);
                break;
            }
            indexed += 1;
            if let Some(problem) = source.problem {
                warn(source, problem);
            }
        }
        let mut links = Vec::new();
        for (source, own) in sources.iter().zip(link(&sources[..indexed])) {
            links.extend(own);
            if links.len() > limits.edges {
                warn(source, Problem::EdgeLimit);
                links.truncate(limits.edges);
                break;
            }
        }
        warnings.sort();
        Self { sources, indexed, links, warnings }
    }

    /// Whether the folder has the same source files, with the same bytes. It opens only files
    /// whose metadata leaves doubt, and parses none. A folder that cannot be read is not current.
    pub fn is_current(&self, root: &Path) -> bool {
        scan(root).is_ok_and(|scan| {
            let mut pairs = self.sources.iter().zip(&scan.files);
            scan.files.len() == self.sources.len()
                && pairs.all(|(source, found)| source.is_current(&scan.root, found))
        })
    }

    pub fn summary(&self) -> Summary {
        Summary {
            files: self.files().count(),
            nodes: self.files().map(|(_, source)| source.node_count()).sum(),
            edges: self.links.len(),
            warnings: self.warnings.clone(),
        }
    }

    /// The sources that are nodes.
    pub(crate) fn files(&self) -> impl Iterator<Item = (u32, &Source)> {
        (0..).zip(&self.sources[..self.indexed]).filter(|(_, source)| source.node_count() > 0)
    }

    pub(crate) fn node_ids(&self) -> impl Iterator<Item = NodeId> {
        self.files().flat_map(|(file, source)| {
            (0..source.node_count() as u32).map(move |n| NodeId { file, scope: n.checked_sub(1) })
        })
    }

    pub(crate) fn parts(&self, id: NodeId) -> (&Source, Option<&Definition>) {
        let source = &self.sources[id.file as usize];
        (source, id.scope.map(|index| &source.outline.definitions[index as usize]))
    }

    fn source_at(&self, path: &str) -> Option<&Source> {
        let index = self.sources.binary_search_by(|source| source.path.as_str().cmp(path)).ok()?;
        Some(&self.sources[index])
    }
}
