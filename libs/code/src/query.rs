//! Bounded subgraphs around the nodes that a text names.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::{
    Graph, Kind, Relation,
    graph::{Link, NodeId},
    words::best_matches,
};

#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// An id, a name, a file path, or any words.
    pub text: &'a str,
    pub direction: Direction,
    pub depth: usize,
    pub max_nodes: usize,
    pub max_edges: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Both,
    /// Only what depends on the start nodes.
    Incoming,
}

/// Start nodes come first, then the others as they were reached. Both ends of every edge are here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Subgraph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Whether `max_nodes` or `max_edges` left something out.
    pub limited: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Node {
    /// `path` for a file, and `path#Type.method` for a definition.
    pub id: String,
    pub label: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edge {
    pub source: String,
    pub target: String,
    pub relation: Relation,
}

impl Graph {
    pub fn query(&self, query: &Query) -> Subgraph {
        let mut walk = Walk { graph: self, query, found: Found::default() };
        let mut starts = self.exact_matches(query.text);
        let mut room = query.max_nodes;
        if starts.is_empty() {
            starts = best_matches(self, query.text);
            // Loose matches leave room for their neighbours.
            room = if query.depth == 0 { room } else { room.div_ceil(2) };
        }
        walk.found.limited = starts.len() > room;
        starts.truncate(room);
        walk.run(starts);
        let Found { nodes, links, limited, .. } = walk.found;
        let nodes = nodes.into_iter().map(|id| self.node(id)).collect();
        Subgraph { nodes, edges: links.iter().map(|link| self.edge(link)).collect(), limited }
    }

    /// The whole graph.
    pub fn everything(&self) -> Subgraph {
        Subgraph {
            nodes: self.node_ids().map(|id| self.node(id)).collect(),
            edges: self.links.iter().map(|link| self.edge(link)).collect(),
            limited: false,
        }
    }

    /// Matches in the same case win over those in another.
    fn exact_matches(&self, text: &str) -> Vec<NodeId> {
        let text = text.trim().trim_matches('`').trim_end_matches("()").trim_start_matches("./");
        let (path, name) = match text.split_once('#') {
            Some((path, name)) if !path.is_empty() && !path.ends_with('.') => (Some(path), name),
            _ => (None, text),
        };
        let spellings = [name.replace("::", "."), name.replace('.', "::")];
        let matching = |same: fn(&[u8], &[u8]) -> bool| -> Vec<NodeId> {
            let ends_with = |whole: &str, end: &str, separators: &[u8]| {
                whole.as_bytes().split_at_checked(whole.len().wrapping_sub(end.len())).is_some_and(
                    |(before, tail)| {
                        same(tail, end.as_bytes())
                            && before.last().is_none_or(|byte| separators.contains(byte))
                    },
                )
            };
            let is_match = |id: &NodeId| match (self.parts(*id), path) {
                ((source, None), _) => ends_with(&source.path, text, b"/"),
                ((source, Some(definition)), Some(path)) => {
                    same(source.path.as_bytes(), path.as_bytes())
                        && spellings.iter().any(|name| ends_with(&definition.label, name, b""))
                }
                ((_, Some(definition)), None) => {
                    spellings.iter().any(|name| ends_with(&definition.label, name, b".:"))
                }
            };
            self.node_ids().filter(is_match).collect()
        };
        let mut found = matching(|a, b| a == b);
        if found.is_empty() {
            found = matching(<[u8]>::eq_ignore_ascii_case);
        }
        // A file's full path is its id, and so names no other file.
        let by_id = |id: &NodeId| id.scope.is_none() && self.parts(*id).0.path == text;
        found.iter().copied().find(by_id).map_or(found, |id| vec![id])
    }

    fn node(&self, id: NodeId) -> Node {
        let (source, definition) = self.parts(id);
        let file = source.path.clone();
        let (label, kind, line) = match definition {
            Some(definition) => (&*definition.label, definition.kind, definition.line),
            None => (file.rsplit('/').next().unwrap_or(&file), Kind::File, 1),
        };
        Node { id: self.public_id(id), label: label.to_owned(), kind, file, line }
    }

    fn edge(&self, link: &Link) -> Edge {
        let source = self.public_id(link.source);
        let target = self.public_id(link.target);
        Edge { source, target, relation: link.relation }
    }

    fn public_id(&self, id: NodeId) -> String {
        match self.parts(id) {
            (source, None) => source.path.clone(),
            (source, Some(found)) => format!("{}#{}", source.path, found.label.replace("::", ".")),
        }
    }
}

struct Walk<'a> {
    graph: &'a Graph,
    query: &'a Query<'a>,
    found: Found,
}

#[derive(Default)]
struct Found {
    nodes: Vec<NodeId>,
    /// Where each node is in `nodes`.
    positions: FxHashMap<NodeId, usize>,
    links: Vec<Link>,
    limited: bool,
}

impl Walk<'_> {
    /// Breadth first. Impact adds containers last, and does not go on from them: what imports a
    /// file does not depend on each function in it.
    fn run(&mut self, starts: Vec<NodeId>) {
        starts.into_iter().for_each(|id| self.found.add(id));
        let is_impact = self.query.direction == Direction::Incoming;
        let mut seen = FxHashSet::default();
        let mut containers = Vec::new();
        let mut frontier_start = 0;
        for _ in 0..self.query.depth {
            let steps = self.steps_from(frontier_start);
            if steps.is_empty() {
                break;
            }
            frontier_start = self.found.nodes.len();
            for (link, far_end) in steps.into_iter().filter(|(link, _)| seen.insert(*link)) {
                if is_impact && link.relation == Relation::Contains {
                    containers.push(link);
                } else {
                    self.follow(link, far_end);
                }
            }
        }
        containers.into_iter().for_each(|link| self.follow(link, link.source));
    }

    /// The links at the nodes from that position on, each with its other end, best first.
    fn steps_from(&self, frontier_start: usize) -> Vec<(Link, NodeId)> {
        let position = |id| self.found.positions.get(id).filter(|at| **at >= frontier_start);
        let mut steps = Vec::new();
        for link in &self.graph.links {
            if let Some(at) = position(&link.target) {
                steps.push((at, *link, link.source));
            } else if self.query.direction == Direction::Both
                && let Some(at) = position(&link.source)
            {
                steps.push((at, *link, link.target));
            }
        }
        steps.sort_by_cached_key(|(at, link, far_end)| {
            (link.relation, self.graph.is_test(*far_end), **at, *link)
        });
        steps.into_iter().map(|(_, link, far_end)| (link, far_end)).collect()
    }

    fn follow(&mut self, link: Link, far_end: NodeId) {
        let found = &mut self.found;
        let is_new = !found.positions.contains_key(&far_end);
        if found.links.len() >= self.query.max_edges
            || (is_new && found.nodes.len() >= self.query.max_nodes)
        {
            found.limited = true;
            return;
        }
        if is_new {
            found.add(far_end);
        }
        found.links.push(link);
    }
}

impl Found {
    fn add(&mut self, id: NodeId) {
        self.positions.insert(id, self.nodes.len());
        self.nodes.push(id);
    }
}
