//! The graph as swimlanes: a lane for each type, in which tied records stand near each other.

use std::collections::{BTreeMap, BTreeSet};

use malote_api::graph::{GraphEdge, GraphNode, NodeType, Severity};

use super::super::prelude::*;

const A_ROW: usize = 5;
const BOX: [f32; 2] = [150.0, 44.0];
const GAP: [f32; 2] = [16.0, 26.0];
const HEADING: f32 = 32.0;
const WIDTH: f32 = A_ROW as f32 * (BOX[0] + GAP[0]) + GAP[0];
const LETTERS_A_LINE: usize = 22;

struct Lane<'a> {
    kind: NodeType,
    top: f32,
    height: f32,
    nodes: Vec<&'a GraphNode>,
}

pub(super) struct Picture<'a> {
    edges: Vec<&'a GraphEdge>,
    lanes: Vec<Lane<'a>>,
    /// Each node's top left corner.
    corners: BTreeMap<RecordId, [f32; 2]>,
}

fn ends(edge: &GraphEdge) -> [RecordId; 2] {
    [edge.from_node_id, edge.to_node_id]
}

/// Two lines, broken between words where that can be.
fn wrapped(label: &str) -> [String; 2] {
    let words = label.split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = |text: &str| text.char_indices().nth(LETTERS_A_LINE).map(|(at, _)| at);
    let Some(most) = cut(&words) else { return [words, String::new()] };
    let (first, rest) = words.split_at(words[..most].rfind(' ').unwrap_or(most));
    let rest = rest.trim_start();
    [
        first.into(),
        cut(rest)
            .map_or(rest.into(), |at| format!("{}…", &rest[..rest.floor_char_boundary(at - 1)])),
    ]
}

impl<'a> Picture<'a> {
    pub fn of(nodes: &[&'a GraphNode], edges: &'a [GraphEdge]) -> Self {
        let shown: BTreeSet<_> = nodes.iter().map(|node| node.id).collect();
        let edges: Vec<_> =
            edges.iter().filter(|edge| ends(edge).iter().all(|id| shown.contains(id))).collect();
        // Each node takes the least place of all that it is tied to, so that a cluster sorts
        // together.
        let mut cluster: BTreeMap<_, _> =
            nodes.iter().enumerate().map(|(at, node)| (node.id, at)).collect();
        while let Some([a, b]) =
            edges.iter().map(|edge| ends(edge)).find(|[a, b]| cluster[a] != cluster[b])
        {
            let kept = cluster[&a].min(cluster[&b]);
            let merged = cluster[&a].max(cluster[&b]);
            cluster.values_mut().filter(|it| **it == merged).for_each(|it| *it = kept);
        }
        let is_alone = |id: RecordId| !edges.iter().any(|edge| ends(edge).contains(&id));
        let mut lanes = Vec::new();
        let mut corners = BTreeMap::new();
        let mut top = 0.0;
        for kind in NodeType::ALL {
            let mut own: Vec<_> =
                nodes.iter().copied().filter(|node| node.r#type == kind).collect();
            own.sort_by_cached_key(|node| (is_alone(node.id), cluster[&node.id]));
            let slots = 0..own.len().div_ceil(A_ROW) * A_ROW;
            let slot = |at: usize| {
                [
                    GAP[0] + (at % A_ROW) as f32 * (BOX[0] + GAP[0]),
                    top + HEADING + (at / A_ROW) as f32 * (BOX[1] + GAP[1]),
                ]
            };
            let mut free: Vec<_> = slots.map(slot).collect();
            for id in own.iter().map(|node| node.id) {
                // The free place that is nearest to those of its neighbours that have one.
                let tied = edges.iter().map(|edge| ends(edge)).filter(|ends| ends.contains(&id));
                let near: Vec<[f32; 2]> =
                    tied.flatten().filter_map(|other| corners.get(&other).copied()).collect();
                let distance = |&at: &usize| {
                    near.iter().map(|[x, y]| (x - free[at][0]).hypot(y - free[at][1])).sum::<f32>()
                        as u32
                };
                let best = (0..free.len()).min_by_key(distance).unwrap_or_default();
                corners.insert(id, free.remove(best));
            }
            let height = HEADING + own.len().div_ceil(A_ROW) as f32 * (BOX[1] + GAP[1]);
            lanes.push(Lane { kind, top, height, nodes: own });
            top += height;
        }
        Self { edges, lanes, corners }
    }

    /// From the side of one box that faces the other. Within a row it dips below both.
    fn curve(&self, edge: &GraphEdge) -> String {
        let [[x0, y0], [x1, y1]] = ends(edge).map(|id| self.corners[&id]);
        let x0 = x0 + BOX[0] / 2.0 + 8.0;
        let x1 = x1 + BOX[0] / 2.0 - 8.0;
        let (start, end, pull) = match y1.total_cmp(&y0) {
            std::cmp::Ordering::Equal => (y0 + BOX[1], y1 + BOX[1], [GAP[1]; 2]),
            std::cmp::Ordering::Greater => (y0 + BOX[1], y1, [GAP[1] * 1.4, GAP[1] * -1.4]),
            std::cmp::Ordering::Less => (y0, y1 + BOX[1], [GAP[1] * -1.4, GAP[1] * 1.4]),
        };
        format!("M{x0} {start}C{x0} {} {x1} {} {x1} {end}", start + pull[0], end + pull[1])
    }

    fn node(&self, p: &Page, node: &GraphNode, class: &str) -> Markup {
        let id = node.id;
        let status = node.data.status.name();
        let [x, y] = self.corners[&id];
        let lines = wrapped(&node.label);
        let first = if lines[1].is_empty() { 26.0 } else { 19.0 };
        html! {
            a.node.(class) href=(p.with(&[("node", &id.to_string())])) data-key=(id) data-stays {
                title { (node.label) ", " (p.word_for(node.r#type)) ", " (p.word(status)) }
                svg x=(x) y=(y) width=(BOX[0]) height=(BOX[1]) {
                    rect x="1" y="1" width=(BOX[0] - 2.0) height=(BOX[1] - 2.0) rx="6" {}
                    circle.(tone(status)) cx="11" cy="22" r="3" {}
                    text x="20" y=(first) { (lines[0]) }
                    text x="20" y=(first + 14.0) { (lines[1]) }
                }
            }
        }
    }

    /// `classes` are those of the nodes at its ends.
    fn edge(&self, p: &Page, edge: &GraphEdge, classes: [&str; 2]) -> Markup {
        let is_apart = classes.contains(&"apart");
        let is_lit = !is_apart && !classes.contains(&"");
        html! {
            path.edge.(edge.kind.name()).apart[is_apart].lit[is_lit] d=(self.curve(edge))
                marker-end="url(#tip)" {
                title { (p.word(edge.kind.name())) }
            }
        }
    }

    /// `reach` has how gravely each record is affected by the one that is chosen.
    pub fn draw(
        &self,
        p: &Page,
        chosen: Option<RecordId>,
        reach: &BTreeMap<RecordId, Severity>,
    ) -> Markup {
        let class = |id: RecordId| match (chosen, reach.get(&id)) {
            (None, _) => "",
            (Some(chosen), _) if chosen == id => "chosen",
            (_, Some(Severity::Critical)) => "reached critical",
            (_, Some(_)) => "reached",
            _ => "apart",
        };
        let height: f32 = self.lanes.iter().map(|lane| lane.height).sum();
        html! {
            svg.graph viewBox=(format!("0 0 {WIDTH} {height}")) role="group"
                aria-label=(p.t("The graph", "O grafo")) {
                (arrow_tip(7))
                @for lane in &self.lanes {
                    rect.lane x="0" y=(lane.top) width=(WIDTH) height=(lane.height - 4.0) rx="8" {}
                    text.heading x=(GAP[0]) y=(lane.top + 20.0) { (p.plural(lane.kind.into())) }
                }
                g { @for edge in &self.edges { (self.edge(p, edge, ends(edge).map(class))) } }
                g {
                    @for node in self.lanes.iter().flat_map(|lane| &lane.nodes) {
                        (self.node(p, node, class(node.id)))
                    }
                }
            }
        }
    }
}

#[test]
fn a_label_is_wrapped_at_any_letter() {
    assert_eq!(
        wrapped("Retry failed payments with a key"),
        ["Retry failed payments", "with a key"]
    );
    assert_eq!(wrapped(&"ç".repeat(99)), ["ç".repeat(22), "ç".repeat(21) + "…"]);
}
