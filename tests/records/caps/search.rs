//! A search says what it left out.

use serde_json::json;

use crate::support::{Device, text, work::assert_holds};

#[test]
fn a_search_says_what_it_did_not_look_for_or_list() {
    let laptop = Device::with_project("laptop");
    let letters = |at: usize| [at / 26, at % 26].map(|it| char::from(b'a' + it as u8));
    laptop.make(
        "claude",
        "create_task",
        105,
        |at| json!({ "title": format!("Invoice zork{}", String::from_iter(letters(at))) }),
    );
    let notices =
        |query: &str| laptop.call("search_records", json!({ "query": query }))["notices"].take();
    assert_eq!(notices("zorkab"), json!(null));
    assert_holds(text(&notices("zork")[0]), &["begins many others"]);
    assert_holds(
        text(&notices(&format!("{}absent", "invoice ".repeat(16)))[0]),
        &["only its first words"],
    );

    let found = laptop.run(&["call", "search_projects", r#"{"query":"invoice"}"#]).succeeded();
    assert_holds(&found.err, &["Only the best 100 of about 105 matches"]);
}
