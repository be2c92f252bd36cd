//! A solution is offered for its own error, and for no other.

use serde_json::json;

use crate::support::{Device, column, list, one_in};

/// `malote-index` tests the matching on these. Here the search must also find each among the rest.
const CASES: &str = include_str!("../../libs/index/src/failure/errors.txt");

#[test]
fn what_tells_two_errors_apart_must_match_and_what_varies_need_not() {
    let laptop = Device::with_project("laptop");
    let mut agent = laptop.mcp("claude");
    let mut outputs = Vec::new();
    for case in CASES.replace("<ESC>", "\x1b").split("\n\n") {
        let mut parts = case.split("\n#");
        let message = parts.next().unwrap();
        let error = json!({ "title": "Solved", "error": message, "solution": "Mend it" });
        let id = agent.call("record_error", error)["id"].take();
        outputs.extend(parts.map(|part| (id.clone(), message.to_owned(), part.to_owned())));
    }
    assert!(outputs.len() > 100);

    let mut wrong = Vec::new();
    for (id, message, part) in one_in(7, outputs) {
        let (mark, printed) = part.split_at(2);
        let output = format!("Exit code 1\n> shop@1.0.0 check\n{printed}\nDone in 2.1s");
        let found = column(&agent.call("find_solutions", json!({ "output": output })), "id");
        if list(&found).contains(&id) != (mark == "= ") {
            wrong.push(format!("{message}\n#{part}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
