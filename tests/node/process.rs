//! One node holds a data folder: starting, stopping, upgrading and settings.

use std::{
    collections::BTreeSet,
    fs,
    fs::{File, Permissions},
    io::{BufRead, BufReader, Write},
    os::unix::{fs::PermissionsExt, net::UnixListener},
    path::Path,
    thread,
    time::{Duration, SystemTime},
};

use malote_base::BestEffort;
use serde_json::{Value, json};

use crate::support::{Device, Ran, eventually, text};

#[test]
fn fifty_commands_at_once_start_one_node() {
    let laptop = Device::new("laptop");
    let pids: BTreeSet<i32> = thread::scope(|scope| {
        let starters: Vec<_> = (0..50).map(|_| scope.spawn(|| laptop.pid())).collect();
        starters.into_iter().map(|starter| starter.join().unwrap()).collect()
    });
    assert_eq!(pids.len(), 1);
    assert_eq!(laptop.run(&["node", "run", "--json"]).error()["code"], "node_running");
    for file in fs::read_dir(&laptop.home)
        .unwrap()
        .map(|file| file.unwrap().path())
        .chain([laptop.home.clone()])
    {
        assert_eq!(
            file.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{} is open to others",
            file.display()
        );
    }
    assert_eq!(laptop.json(&["node", "stop"])["pid"], json!(pids.first()));
    assert_eq!(laptop.json(&["node", "stop"])["pid"], Value::Null);
}

#[test]
fn a_stale_or_deleted_socket_just_works() {
    let laptop = Device::with_project("laptop");
    let socket = laptop.home.join("node.sock");
    let pid = laptop.pid();
    fs::remove_file(&socket).unwrap();
    assert_eq!(laptop.pid(), pid);

    laptop.kill_node();
    assert!(socket.exists());
    laptop.json(&["task", "add", "After the kill"]);

    laptop.json(&["node", "stop"]);
    fs::write(&socket, "not a socket").unwrap();
    assert_eq!(laptop.json(&["task", "list"])["total"], 1);
}

#[test]
fn a_very_long_data_path_works() {
    let mut laptop = Device::new("laptop");
    laptop.home =
        (0..8).fold(laptop.home.clone(), |path, _| path.join("a long näme ".repeat(15).trim()));
    laptop.json(&["init"]);
    assert!(laptop.mcp("claude").create_task("Deep down").is_string());
    assert!(laptop.json(&["node", "stop"])["pid"].is_number());
}

#[test]
fn a_node_exits_when_its_data_folder_is_deleted() {
    let laptop = Device::with_project("laptop");
    let lock = File::open(laptop.home.join("node.lock")).unwrap();
    fs::remove_dir_all(&laptop.home).unwrap();
    eventually("the node exited", || lock.try_lock().is_ok());
}

#[test]
fn a_read_only_data_folder_says_so() {
    let laptop = Device::with_project("laptop");
    laptop.json(&["node", "stop"]);
    fs::set_permissions(&laptop.home, Permissions::from_mode(0o500)).unwrap();
    let error = laptop.run(&["status", "--json"]).error();
    let over_mcp = laptop.mcp("claude").refusal("list_tasks", json!({}));
    fs::set_permissions(&laptop.home, Permissions::from_mode(0o700)).unwrap();
    assert_eq!([&error["code"], &over_mcp], ["read_only"; 2]);
    assert!(text(&error["message"]).contains(laptop.home.to_str().unwrap()));
}

fn contents(folder: &Path) -> BTreeSet<(std::path::PathBuf, Vec<u8>)> {
    folder
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path())
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

#[test]
fn data_of_a_newer_format_is_refused_by_name_and_untouched() {
    let laptop = Device::with_project("laptop");
    laptop.json(&["node", "stop"]);
    fs::write(laptop.home.join("FORMAT"), "99\n").unwrap();
    let before = contents(&laptop.home);
    for command in [&["status"][..], &["node", "run"], &["config", "set", "port", "4000"]] {
        let error = laptop.run(&[command, &["--json"]].concat()).error();
        assert!(
            error["code"] == "newer_format" && text(&error["message"]).contains("format 99"),
            "{error}"
        );
    }
    assert!(before == contents(&laptop.home));
}

#[test]
fn a_folder_of_format_1_is_raised_so_that_no_version_without_a_journal_opens_it() {
    let laptop = Device::with_project("laptop");
    laptop.json(&["task", "add", "Pay the supplier"]);
    laptop.json(&["node", "stop"]);
    fs::remove_file(laptop.home.join("malote.journal")).unwrap();
    fs::write(laptop.home.join("FORMAT"), "1\n").unwrap();
    assert_eq!(laptop.json(&["task", "list"])["items"][0]["title"], "Pay the supplier");
    assert_eq!(fs::read_to_string(laptop.home.join("FORMAT")).unwrap(), "2\n");
}

#[test]
fn verify_finds_a_text_that_was_changed_on_disk() {
    let laptop = Device::with_project("laptop");
    laptop.json(&["task", "add", "Pay 100 to the supplier"]);
    laptop.json(&["node", "stop"]);
    let path = laptop.home.join("malote.redb");
    let mut bytes = fs::read(&path).unwrap();
    for at in (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"Pay 100")).collect::<Vec<_>>()
    {
        bytes[at + 4] = b'9';
    }
    fs::write(&path, bytes).unwrap();
    assert_eq!(laptop.run(&["verify", "--json"]).error()["code"], "verify_failed");
}

#[test]
fn a_newer_build_replaces_the_node_and_an_older_one_uses_it() {
    let laptop = Device::with_project("laptop");
    let mut agent = laptop.mcp("claude");
    let old_pid = laptop.pid();
    agent.create_task("Before the upgrade");

    let newer = laptop.scratch.path().join("newer");
    // A copy made by this process could still be open in a child that another test is forking.
    assert!(
        std::process::Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_malote"))
            .arg(&newer)
            .status()
            .unwrap()
            .success()
    );
    File::open(&newer).unwrap().set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    let mut status = std::process::Command::new(&newer);
    status
        .args(["status", "--json"])
        .envs(laptop.command(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
    let new_pid = Ran::of(&mut status, b"").succeeded().json()["pid"].take();

    assert_ne!(new_pid, old_pid);
    agent.create_task("After the upgrade");
    assert_eq!(new_pid, laptop.pid());
    assert_eq!(laptop.json(&["task", "list"])["total"], 2);
}

/// Plays a node of another version for one request, and returns that request.
fn request_to_node_of(version: &str, answer: &Value, laptop: &Device) -> (Value, Ran) {
    fs::create_dir_all(&laptop.home).unwrap();
    let socket = laptop.home.join("node.sock");
    let listener = UnixListener::bind(&socket).unwrap();
    let play = move || {
        loop {
            let mut stream = listener.accept().unwrap().0;
            let mut lines =
                BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok);
            lines.next();
            writeln!(
                stream,
                "{}",
                json!({ "build": { "version": version, "unknown": 1 }, "pid": 0 })
            )
            .unwrap();
            if let Some(request) = lines.next() {
                fs::remove_file(&socket).unwrap();
                writeln!(
                    stream,
                    "{}",
                    json!({ "id": 0, "reply": { "result": { "Ok": answer }, "notes": [] } })
                )
                .best_effort();
                return serde_json::from_str(&request).unwrap();
            }
        }
    };
    thread::scope(|scope| {
        let node = scope.spawn(play);
        let ran = laptop.run(&["node", "start", "--json"]);
        (node.join().unwrap(), ran)
    })
}

#[test]
fn a_node_of_an_older_version_is_asked_to_stop_and_a_newer_one_never() {
    let laptop = Device::new("laptop");
    let mut status = Device::new("other").json(&["status"]);
    status["pid"] = 7.into();
    status["fieldOfALaterVersion"] = true.into();
    let (request, ran) = request_to_node_of("99.0.0", &status, &laptop);
    assert_eq!(
        (&request["call"]["operation"], &ran.json()["pid"]),
        (&json!("get_status"), &json!(7))
    );
    let (_, ran) = request_to_node_of("99.0.0", &json!({ "pid": 7 }), &laptop);
    assert_eq!(ran.error()["hint"], "Upgrade this `malote`.");
    let (request, ran) = request_to_node_of("0.0.1", &status, &laptop);
    assert_eq!((request, &ran.json()["pid"]), (json!({ "stop": {} }), &json!(laptop.pid())));
}

#[test]
fn settings_keep_their_comments_and_reach_the_node() {
    let laptop = Device::with_project("laptop");
    let file = laptop.home.join("config.toml");
    fs::write(&file, "\u{feff}# Mine\r\nport = 1 # for the firewall\r\nlater = true\r\n").unwrap();
    let port = std::net::UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    laptop.json(&["config", "set", "port", &port.to_string()]);
    assert_eq!(
        fs::read_to_string(&file).unwrap(),
        format!("# Mine\nport = {port} # for the firewall\nlater = true\n")
    );
    laptop.json(&["pair"]);
    assert_eq!(laptop.json(&["status"])["addresses"], json!([format!("127.0.0.1:{port}")]));

    for (key, value) in
        [("port", "70000"), ("network", "wide"), ("relay", "nowhere"), ("colour", "red")]
    {
        let error = laptop.run(&["config", "set", key, value, "--json"]).error();
        assert!(
            error["code"] == "invalid_config" && text(&error["message"]).contains(key),
            "{error}"
        );
    }
    crate::support::is(
        &laptop.json(&["config", "get"]),
        json!({ "network": null, "relay": null, "port": port, "lang": null }),
    );

    laptop.json(&["node", "stop"]);
    let error =
        Ran::of(laptop.command(&["status", "--json"]).env("MALOTE_NETWORK", "wide"), b"").error();
    assert!(text(&error["message"]).contains("MALOTE_NETWORK"), "{error}");
}
