//! The graph as swimlanes: a lane for each type, in which tied records stand near each other.

use std::collections::{BTreeMap, BTreeSet};

use super::super::prelude::*;

pub(super) const TYPES: [&str; 4] = ["decision", "content", "task", "blocker"];
const A_ROW: usize = 5;
const BOX: [f32; 2] = [150.0, 44.0];
const GAP: [f32; 2] = [16.0, 26.0];
const HEADING: f32 = 32.0;
const WIDTH: f32 = A_ROW as f32 * (BOX[0] + GAP[0]) + GAP[0];
const LETTERS_A_LINE: usize = 22;

pub(super) struct Picture<'a> {
    edges: Vec<&'a Value>,
    /// Each type, with its top, its height and its nodes.
    lanes: Vec<(&'static str, f32, f32, Vec<&'a Value>)>,
    /// Each node's top left corner.
    corners: BTreeMap<&'a str, [f32; 2]>,
}

fn ends(edge: &Value) -> [&str; 2] {
    [edge.text("fromNodeId"), edge.text("toNodeId")]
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
    pub fn of(nodes: &[&'a Value], edges: &'a [Value]) -> Self {
        let shown: BTreeSet<_> = nodes.iter().map(|node| node.text("id")).collect();
        let edges: Vec<_> =
            edges.iter().filter(|edge| ends(edge).iter().all(|id| shown.contains(id))).collect();
        // Each node takes the least place of all that it is tied to, so that a cluster sorts together.
        let mut cluster: BTreeMap<_, _> =
            nodes.iter().enumerate().map(|(at, node)| (node.text("id"), at)).collect();
        while let Some([a, b]) =
            edges.iter().map(|edge| ends(edge)).find(|[a, b]| cluster[a] != cluster[b])
        {
            let kept = cluster[a].min(cluster[b]);
            let merged = cluster[a].max(cluster[b]);
            cluster.values_mut().filter(|it| **it == merged).for_each(|it| *it = kept);
        }
        let is_alone = |id: &str| !edges.iter().any(|edge| ends(edge).contains(&id));
        let mut lanes = Vec::new();
        let mut corners = BTreeMap::new();
        let mut top = 0.0;
        for kind in TYPES {
            let mut own: Vec<_> =
                nodes.iter().copied().filter(|node| node["type"] == kind).collect();
            own.sort_by_cached_key(|node| (is_alone(node.text("id")), cluster[node.text("id")]));
            let slots = 0..own.len().div_ceil(A_ROW) * A_ROW;
            let slot = |at: usize| {
                [
                    GAP[0] + (at % A_ROW) as f32 * (BOX[0] + GAP[0]),
                    top + HEADING + (at / A_ROW) as f32 * (BOX[1] + GAP[1]),
                ]
            };
            let mut free: Vec<_> = slots.map(slot).collect();
            for id in own.iter().map(|node| node.text("id")) {
                // The free place that is nearest to those of its neighbours that have one.
                let tied = edges.iter().map(|edge| ends(edge)).filter(|ends| ends.contains(&id));
                let near: Vec<[f32; 2]> =
                    tied.flatten().filter_map(|other| corners.get(other).copied()).collect();
                let distance = |&at: &usize| {
                    near.iter().map(|[x, y]| (x - free[at][0]).hypot(y - free[at][1])).sum::<f32>()
                        as u32
                };
                let best = (0..free.len()).min_by_key(distance).unwrap_or_default();
                corners.insert(id, free.remove(best));
            }
            let height = HEADING + own.len().div_ceil(A_ROW) as f32 * (BOX[1] + GAP[1]);
            lanes.push((kind, top, height, own));
            top += height;
        }
        Self { edges, lanes, corners }
    }

    /// From the side of one box that faces the other. Within a row it dips below both.
    fn curve(&self, edge: &Value) -> String {
        let [[x0, y0], [x1, y1]] = ends(edge).map(|id| self.corners[id]);
        let x0 = x0 + BOX[0] / 2.0 + 8.0;
        let x1 = x1 + BOX[0] / 2.0 - 8.0;
        let (start, end, pull) = match y1.total_cmp(&y0) {
            std::cmp::Ordering::Equal => (y0 + BOX[1], y1 + BOX[1], [GAP[1]; 2]),
            std::cmp::Ordering::Greater => (y0 + BOX[1], y1, [GAP[1] * 1.4, GAP[1] * -1.4]),
            std::cmp::Ordering::Less => (y0, y1 + BOX[1], [GAP[1] * -1.4, GAP[1] * 1.4]),
        };
        format!("M{x0} {start}C{x0} {} {x1} {} {x1} {end}", start + pull[0], end + pull[1])
    }

    fn node(&self, p: &Page, node: &Value, class: &str) -> Markup {
        let id = node.text("id");
        let status = node["data"].text("status");
        let [x, y] = self.corners[id];
        let lines = wrapped(node.text("label"));
        let first = if lines[1].is_empty() { 26.0 } else { 19.0 };
        html! {
            a.node.(class) href=(p.with(&[("node", id)])) data-key=(id) data-stays {
                title { (node.text("label")) ", " (p.word(node.text("type"))) ", " (p.word(status)) }
                svg x=(x) y=(y) width=(BOX[0]) height=(BOX[1]) {
                    rect x="1" y="1" width=(BOX[0] - 2.0) height=(BOX[1] - 2.0) rx="6" {}
                    circle.(tone(status)) cx="11" cy="22" r="3" {}
                    text x="20" y=(first) { (lines[0]) }
                    text x="20" y=(first + 14.0) { (lines[1]) }
                }
            }
        }
    }

    /// `reach` has how gravely each record is affected by the one that is chosen.
    pub fn draw(&self, p: &Page, chosen: Option<&str>, reach: &BTreeMap<&str, &str>) -> Markup {
        let class = |id: &str| match (chosen, reach.get(id)) {
            (None, _) => "",
            (Some(chosen), _) if chosen == id => "chosen",
            (_, Some(&"critical")) => "reached critical",
            (_, Some(_)) => "reached",
            _ => "apart",
        };
        let height: f32 = self.lanes.iter().map(|lane| lane.2).sum();
        html! {
            svg.graph viewBox=(
                format!("0 0 {WIDTH} {height}")
            ) role="group" aria-label=(p.t("The graph", "O grafo")) {
                defs {
                    marker #tip viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto" {
                        path d="M0 0l8 4-8 4z" {}
                    }
                }
                @for (kind, top, height, _) in &self.lanes {
                    rect.lane x="0" y=(top) width=(WIDTH) height=(height - 4.0) rx="8" {}
                    text.heading x=(GAP[0]) y=(top + 20.0) { (p.plural(kind)) }
                }
                g { @for edge in &self.edges {
                    @let lit = ends(edge).map(class).into_iter().max_by_key(
                        |class| *class == "apart"
                    ).filter(|it| !it.is_empty());
                    path.edge.(edge.text("kind")).apart[lit == Some("apart")].lit[
                        lit.is_some_and(|it| it != "apart")
                    ] d=(self.curve(edge)) marker-end="url(#tip)" {
                        title { (p.word(edge.text("kind"))) }
                    }
                } }
                g {
                    @for node in self.lanes.iter().flat_map(|lane| &lane.3) {
                        (self.node(p, node, class(node.text("id"))))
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
