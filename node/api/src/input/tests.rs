use serde_json::{Value, json};

use super::{Masking, check_depth, decode, schema_of};
use crate::{
    Code, Op, OpError,
    access::tokens::CreateAuthToken,
    tasks::{CreateTask, claims::ClaimTask},
};

#[track_caller]
fn refusal<I: Op>(arguments: Value) -> OpError {
    let Value::Object(fields) = arguments else { panic!("{arguments} is not an object") };
    decode::<I>(&schema_of::<I>(), fields, Masking::Off).err().expect("it was accepted")
}

#[test]
fn a_bad_argument_is_named_with_what_it_must_be() {
    for (field, value, cause) in [
        ("title", Value::Null, "title is required"),
        ("title", json!(7), "title must be text"),
        ("title", json!(" \n"), "title must not be empty"),
        ("title", json!("é".repeat(301)), "title has 301 characters, and the limit is 300"),
        ("description", json!("x".repeat((1 << 20) + 1)), "description has 1048577 bytes"),
        ("priority", json!("soon"), "priority must be one of: urgent, high"),
        ("acceptanceCriteria", json!([{ "description": [] }]), "acceptanceCriteria[0].description"),
        ("dependencyTaskIds", json!(vec!["0badc0de"; 1001]), "dependencyTaskIds has 1001 items"),
    ] {
        let mut arguments = json!({ "title": "t" });
        arguments[field] = value;
        let error = refusal::<CreateTask>(arguments);
        assert!(error.code == Code::InvalidInput && error.message.contains(cause), "{error:?}");
    }
    let error = refusal::<ClaimTask>(json!({ "taskId": "0badc0de", "leaseSeconds": 29 }));
    assert_eq!(error.code, Code::InvalidInput);
    assert!(error.message.contains("leaseSeconds must be a whole number from 30 to 3600"));
}

#[test]
fn a_null_does_not_hide_the_same_argument_under_its_other_name() {
    let project_of = |arguments: Value| {
        let Value::Object(fields) = arguments else { panic!("{arguments} is not an object") };
        let schema = schema_of::<CreateAuthToken>();
        decode::<CreateAuthToken>(&schema, fields, Masking::Off).unwrap().project_id
    };
    let given = json!({ "name": "ci", "role": "agent", "projectId": null, "project": "shop" });
    assert_eq!(project_of(given).as_deref(), Some("shop"));
    let both = json!({ "name": "ci", "role": "agent", "projectId": "blog", "project": "shop" });
    assert_eq!(project_of(both).as_deref(), Some("blog"));
    assert_eq!(project_of(json!({ "name": "ci", "role": "agent", "projectId": null })), None);
}

#[test]
fn text_that_was_decoded_wrongly_has_a_code_of_its_own() {
    let error = refusal::<CreateTask>(json!({ "title": "a\u{fffd}o" }));
    assert!(error.code == Code::CorruptedText && error.message.contains("title"), "{error:?}");
}

#[test]
fn arguments_nest_as_deep_as_the_limit_and_no_deeper() {
    let nested = |levels| (0..levels).fold(json!(1), |inner, _| json!([inner]));
    assert!(check_depth(&nested(64)).is_ok());
    assert!(check_depth(&nested(65)).unwrap_err().message.contains("limit of 64"));
}
