//! `inspect_files` reads a project's files, and nothing else.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use crate::support::{Device, column, list, text};

#[test]
fn inspection_reads_masks_and_never_leaves_the_folder() {
    let device = Device::with_project("laptop");
    let root = &device.folder;
    let outside = device.folder.with_file_name("shop-private");
    for folder in [&outside, &root.join("src"), &root.join(".git")] {
        fs::create_dir(folder).unwrap();
    }
    for file in [
        outside.join("secret.txt"),
        root.join(".env"),
        root.join(".git/config"),
        root.join("src/Server.PEM"),
    ] {
        fs::write(file, "hidden words").unwrap();
    }
    fs::write(root.join("src/a.rs"), "\u{feff}let API_KEY=abcdef123456;").unwrap();
    fs::write(root.join("image.png"), b"PNG\0hidden words").unwrap();
    fs::write(root.join("long.txt"), "é".repeat(5000)).unwrap();
    for (target, link) in [
        (outside.clone(), "out"),
        (outside.join("secret.txt"), "file"),
        (".env".into(), "notes.txt"),
        ("loop".into(), "loop"),
    ] {
        symlink(target, root.join(link)).unwrap();
    }
    let mut agent = device.mcp("claude");
    let absolute = outside.join("secret.txt");
    let refused = [
        "../shop-private/secret.txt",
        "src/../../shop-private/secret.txt",
        "..\\shop-private\\secret.txt",
        absolute.to_str().unwrap(),
        "out/secret.txt",
        "file",
        "notes.txt",
        "loop",
        ".env",
        ".ENV",
        ".git/config",
        "src/Server.PEM",
        "src",
        "absent",
        "image.png",
    ];
    let report = agent.call("inspect_files", json!({ "files": refused }));
    assert!(
        !report.to_string().contains("hidden words")
            && list(&report["files"]).iter().all(|file| file["content"].is_null()),
        "{report}"
    );
    assert_eq!(list(&report["warnings"]).len(), refused.len());

    let report =
        agent.call("inspect_files", json!({ "files": ["src/a.rs", "long.txt"], "maxChars": 2000 }));
    assert!(text(&report["files"][0]["content"]).starts_with("let API_KEY=***"));
    assert_eq!(
        (column(&report["files"], "isTruncated"), &report["summary"]["budgetUsedChars"]),
        (json!([false, true]), &json!(2000))
    );

    let elsewhere = agent.call(
        "create_project",
        json!({ "name": "Mine", "objective": "o", "workspacePath": outside }),
    )["id"]
        .take();
    let nowhere =
        agent.call("create_project", json!({ "name": "None", "objective": "o" }))["id"].take();
    for (arguments, code) in [
        (json!({ "files": [] }), "invalid_files_list"),
        (json!({ "files": vec!["a"; 21] }), "too_many_files"),
        (json!({ "files": ["a"], "maxChars": 1999 }), "invalid_max_chars"),
        (json!({ "files": ["secret.txt"], "projectId": elsewhere }), "forbidden"),
        (json!({ "files": ["a"], "projectId": nowhere }), "workspace_path_missing"),
    ] {
        assert_eq!(agent.refusal("inspect_files", arguments), code);
    }
}
