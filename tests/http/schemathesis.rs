//! The API under other people's tools.

use serde_json::json;

use crate::support::{Device, Http, lacks};

#[test]
fn schemathesis_finds_no_server_error_and_no_result_that_breaks_its_schema() {
    if lacks("schemathesis", which::which("schemathesis").is_ok()) {
        return;
    }
    let vps = Device::with_project("vps");
    vps.call("create_task", json!({ "title": "Refunds" }));
    let address = vps.serve(&["--rate", "100000"]);
    let [owner, scoped] = [&[][..], &["--only", "shop"]]
        .map(|scope| vps.token(&[&["fuzzer", "--role", "owner"], scope].concat()));
    let document = Http::bearing(&address, &owner).get("/api/v1/openapi.json").json();
    // The first has one project, so that its calls get past naming it. The second has what is the
    // node's.
    for (token, is_of_the_node) in [(scoped, false), (owner, true)] {
        let mut part = document.clone();
        part["paths"].as_object_mut().unwrap().retain(|_, path| {
            // Any text is a project's id to the schema, and almost none names one.
            let fields = path
                .pointer_mut("/post/requestBody/content/application~1json/schema/properties")
                .unwrap();
            fields
                .as_object_mut()
                .unwrap()
                .retain(|name, _| !["projectId", "project"].contains(&name.as_str()));
            path["post"]["description"].as_str().unwrap().ends_with("for all projects.")
                == is_of_the_node
        });
        std::fs::write(vps.folder.join("openapi.json"), part.to_string()).unwrap();
        let ran = vps.tool(
            "schemathesis",
            &[
                "run",
                "openapi.json",
                "--url",
                &format!("http://{address}"),
                "--header",
                &format!("Authorization: Bearer {token}"),
                "--checks",
                "not_a_server_error,response_schema_conformance",
                "--phases",
                "fuzzing",
                "--max-examples",
                "10",
                "--seed",
                "7",
                "--generation-database",
                "none",
                "--suppress-health-check",
                "all",
                "--no-color",
            ],
        );
        assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
    }
    vps.digest();
}
