use std::path::Path;

use serde_json::json;

use super::Project;
use crate::{Direction, Graph, Query, Relation, Subgraph};

fn shop() -> Graph {
    Project::with(&[
        (
            "shop/cart.py",
            "
class Cart:
    def total(self): round_price()
    def total_weight(self): pass
def round_price(): pass
def checkout(cart: Cart): cart.total()
def main(): checkout()
",
        ),
        ("shop/mail.py", "import shop.cart\ndef sendInvoice(): pass\ndef total(): pass\n"),
        ("a_test.py", "from shop.cart import Cart\ndef check(cart: Cart): cart.total()\n"),
    ])
    .graph()
}

fn impact(text: &str) -> Query<'_> {
    Query { text, direction: Direction::Incoming, depth: 1, max_nodes: 50, max_edges: 50 }
}

fn labels(subgraph: &Subgraph) -> Vec<&str> {
    subgraph.nodes.iter().map(|node| node.label.as_str()).collect()
}

#[test]
fn exact_names_win_over_words() {
    let graph = shop();
    for (text, expected) in [
        ("shop/cart.py#Cart.total", &["Cart.total"][..]),
        ("Cart::total", &["Cart.total"]),
        (" `cart.TOTAL()` ", &["Cart.total"]),
        ("total", &["Cart.total", "total"]),
        ("shop/mail.py#total", &["total"]),
        ("./shop/mail.py", &["mail.py"]),
        ("mail.py", &["mail.py"]),
        ("Where are the invoices sent?", &["sendInvoice"]),
        ("how is the price rounded", &["round_price"]),
        ("zebra é", &[]),
        ("", &[]),
    ] {
        assert_eq!(labels(&graph.query(&Query { depth: 0, ..impact(text) })), expected, "{text}");
    }
}

#[test]
fn impact_names_callers_first_and_tests_after_the_product() {
    let graph = shop();
    let whole = graph.query(&Query { depth: 2, ..impact("Cart.total") });
    assert_eq!(labels(&whole)[..5], ["Cart.total", "checkout", "check", "main", "Cart"]);
    assert!(!labels(&whole).contains(&"mail.py") && !whole.limited);

    let few_nodes = graph.query(&Query { max_nodes: 2, ..impact("Cart.total") });
    assert_eq!(
        serde_json::to_value(&few_nodes).unwrap(),
        json!({
            "nodes": [
                {
                    "id": "shop/cart.py#Cart.total",
                    "label": "Cart.total",
                    "type": "method",
                    "file": "shop/cart.py",
                    "line": 3,
                },
                {
                    "id": "shop/cart.py#checkout",
                    "label": "checkout",
                    "type": "function",
                    "file": "shop/cart.py",
                    "line": 6,
                },
            ],
            "edges": [{
                "source": "shop/cart.py#checkout",
                "target": "shop/cart.py#Cart.total",
                "relation": "calls",
            }],
            "limited": true,
        })
    );
    assert_eq!(graph.query(&Query { max_edges: 1, ..impact("Cart.total") }), few_nodes);
}

#[test]
fn neighbours_include_what_is_called() {
    let found = shop().query(&Query { direction: Direction::Both, ..impact("Cart.total") });
    assert_eq!(labels(&found), ["Cart.total", "round_price", "checkout", "check", "Cart"]);
}

#[test]
fn impact_on_malotes_own_source_names_the_real_callers() {
    let graph = Graph::build(Path::new("../.."), None).unwrap();
    let callers = |text| {
        let edges = graph.query(&impact(text)).edges.into_iter();
        let calls = edges.filter(|edge| edge.relation == Relation::Calls);
        calls.map(|edge| edge.source).collect::<Vec<_>>()
    };
    assert_eq!(
        callers("libs/base/src/blobs.rs#Blobs.partial"),
        ["libs/base/src/blobs.rs#Blobs.resume", "libs/base/src/blobs.rs#Blobs.add"]
    );
    // `Graph` has a method of this name too, and the receiver is a closure's parameter.
    assert_eq!(
        callers("Source::is_current"),
        [
            "libs/code/src/graph.rs#Graph.is_current",
            "libs/code/src/tests/builds.rs#\
             a_file_with_trusted_metadata_is_opened_only_when_that_changes"
        ]
    );
}
