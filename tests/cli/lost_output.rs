//! What becomes of a command whose output cannot be written.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::{FileTypeExt, symlink},
    path::Path,
    process::Stdio,
    thread,
};

use malote_base::BestEffort;
use serde_json::{Value, json};

use crate::support::{Device, lacks};

const FULL: &str = "/dev/full";

/// Its exit code and standard error.
fn printing_to(device: &Device, output: impl Into<Stdio>, arguments: &[&str]) -> (i32, String) {
    let mut command = device.command(arguments);
    let mut child =
        command.stdin(Stdio::piped()).stdout(output).stderr(Stdio::piped()).spawn().unwrap();
    let client = json!({ "name": "codex", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello });
    // Only `mcp` reads it.
    writeln!(child.stdin.take().unwrap(), "{request}").best_effort();
    let ended = child.wait_with_output().unwrap();
    (ended.status.code().unwrap(), String::from_utf8(ended.stderr).unwrap())
}

const COMMANDS: [&[&str]; 12] = [
    &["export", "--format", "axon-v3"],
    &["export", "--format", "markdown"],
    &["status"],
    &["--json", "task", "list"],
    &["call", "list_tasks", "{}"],
    &["resume"],
    &["completions", "bash"],
    &["--help"],
    &["--version"],
    &["--json", "--version"],
    &["run", "--", "echo", "passed"],
    &["mcp"],
];

#[test]
fn a_command_fails_if_its_output_is_lost() {
    if lacks(FULL, Path::new(FULL).exists()) {
        return;
    }
    let laptop = Device::with_project("laptop");
    let full = || File::options().write(true).open(FULL).unwrap();
    for arguments in COMMANDS {
        let (code, said) = printing_to(&laptop, full(), arguments);
        assert!(code == 1 && said.contains("error[output_failed]"), "{arguments:?}: {code} {said}");
    }
    assert_eq!(printing_to(&laptop, full(), &["run", "--", "sh", "-c", "echo; exit 7"]).0, 7);
}

#[test]
fn a_reader_that_has_left_is_no_failure() {
    let laptop = Device::with_project("laptop");
    for arguments in COMMANDS {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let (code, said) = printing_to(&laptop, writer, arguments);
        assert!(code == 0 && !said.contains("error"), "{arguments:?}: {code} {said}");
    }
}

#[test]
fn an_export_replaces_no_pipe_and_no_link() {
    let laptop = Device::with_project("laptop");
    laptop.tool("mkfifo", &["pipe"]).succeeded();
    let pipe = laptop.folder.join("pipe");
    let reader = thread::spawn({
        let pipe = pipe.clone();
        move || fs::read(pipe).unwrap()
    });
    laptop.json(&["export", "--format", "axon-v3", "-o", "pipe"]);
    assert_eq!(laptop.run(&["--json", "export", "-o", "pipe"]).error()["code"], "file_unusable");
    assert!(pipe.metadata().unwrap().file_type().is_fifo());
    assert_eq!(serde_json::from_slice::<Value>(&reader.join().unwrap()).unwrap()["version"], 3);

    let link = laptop.folder.join("latest");
    let file = laptop.folder.join("kept");
    fs::write(&file, "").unwrap();
    symlink(&file, &link).unwrap();
    for (format, start) in [("markdown", "# "), ("archive", "PK")] {
        laptop.json(&["export", "--format", format, "-o", "latest"]);
        assert!(link.is_symlink() && fs::read(&file).unwrap().starts_with(start.as_bytes()));
    }
}
