//! Credentials stay on their device, and text that holds none arrives as it was written. Each test
//! looks at what a peer holds. Keys are drawn at run time, so that this file holds none.

use std::fs;

use rand::{RngExt, SeedableRng, distr::Alphanumeric, rngs::ChaCha8Rng};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{
    Device, Ran, column, git, list, text,
    work::{ask, assert_holds, clones, commit, tree, write},
};

const FILES: [(&str, &str); 2] = [("a.txt", "a\n"), (".gitignore", ".env\n.env.*\nprivate/\n")];
/// Prefixes, and how many letters follow.
const SERVICES: [(&str, usize); 18] = [
    ("sk-svcacct-", 120),
    ("sk-or-v1-", 64),
    ("gsk_", 52),
    ("xai-", 80),
    ("sb_secret_", 31),
    ("pypi-AgEIcHlwaS5vcmc", 60),
    ("pplx-", 48),
    ("r8_", 37),
    ("dckr_pat_", 27),
    ("lin_api_", 40),
    ("ntn_", 46),
    ("shpat_", 32),
    ("hvs.", 90),
    ("dp.pt.", 43),
    ("GOCSPX-", 28),
    ("tskey-auth-", 40),
    ("glsa_", 41),
    ("sntrys_", 90),
];
const HARMLESS: [&str; 11] = [
    "Client(token=token, timeout=5)",
    "GH_TOKEN=$(gh auth token) make",
    "API_KEY=$STAGING_KEY",
    "const apiKey = config.apiKey;",
    "two_pass=True",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "login(password=\"password123\")",
    "token=oauth2_token",
    "secret: shop-tls-v2",
    "token: \"blue-gray-500\"",
    "postgres://postgres:postgres@localhost/shop",
];

fn drawn(seed: usize, length: usize) -> String {
    let letters = ChaCha8Rng::seed_from_u64(seed as u64).sample_iter(Alphanumeric);
    letters.take(length).map(char::from).collect()
}

fn pair() -> [Device; 2] {
    clones(["laptop", "vps"], &FILES)
}

fn failure(command: &str, output: &str) -> Value {
    let error = format!("Exit code 1\n{output}");
    json!({ "tool_name": "Bash", "tool_input": { "command": command }, "error": error })
}

/// Ends the turn and syncs. Gives the texts of the trail that the peer then has, a line for each.
fn trail_at(peer: &Device, author: &Device) -> String {
    author.hook("claude", "Stop", json!({}));
    author.send_snapshot(peer);
    let line = peer.json(&["lines"])["items"][0]["id"].take();
    let trail = peer.call("get_line", json!({ "lineId": line }))["trail"].take();
    let steps = ["requests", "commands", "earlierReplies"].iter().flat_map(|it| list(&trail[it]));
    let texts = steps.chain([&trail["reply"]]).flat_map(|step| [&step["text"], &step["output"]]);
    texts.filter_map(Value::as_str).map(|text| format!("{text}\n")).collect()
}

#[track_caller]
fn assert_nowhere(devices: [&Device; 2], secrets: &[impl AsRef<str>]) {
    let secrets: Vec<_> = secrets.iter().map(AsRef::as_ref).collect();
    for device in devices {
        assert_eq!(device.traces(&secrets), [&""; 0], "on {}", device.name);
    }
}

/// The paths that a snapshot names as holding a credential.
fn held_back(snapshot: &Value) -> Vec<&str> {
    let left_out = list(&snapshot["leftOut"]).iter();
    left_out.filter(|it| it["reason"] == "secret").map(|it| text(&it["path"])).collect()
}

#[test]
fn services_keys_travel_neither_in_prompts_nor_in_files() {
    let [laptop, vps] = pair();
    let bodies: Vec<_> = (0..SERVICES.len()).map(|index| drawn(index, SERVICES[index].1)).collect();
    for (index, ((prefix, _), body)) in SERVICES.iter().zip(&bodies).enumerate() {
        ask(&laptop, &format!("Try {prefix}{body} now"));
        write(
            &laptop.folder,
            &format!("client{index:02}.py"),
            format!("connect('{prefix}{body}')"),
        );
    }
    assert_holds(&trail_at(&vps, &laptop), &["Try sk-svcacct-*** now", "Try sntrys_*** now"]);
    assert_eq!(held_back(&laptop.send_snapshot(&vps)).len(), SERVICES.len());
    assert_nowhere([&laptop, &vps], &bodies);

    git(&laptop.folder, &["add", "--all"]);
    let guarded = laptop.run(&["--json", "git", "guard"]).json();
    assert_eq!(list(&guarded["errors"]).len(), SERVICES.len());
}

#[test]
fn a_password_holds_its_file_back_in_every_format_and_encoding() {
    let places = [
        ("a.ini", "[db]\r\npassword = @\r\n"),
        ("b.config", "<add connectionString=\"Server=db;User Id=sa;Password=@;\" />"),
        ("c.sh", "PGPASSWORD=@ psql -h db"),
        ("d.yml", "\u{feff}db:\n  password: @  # comment\n"),
        ("e.toml", "password = \"@\""),
        ("f.properties", "spring.datasource.password=@"),
        ("g.xml", "<password>@</password>"),
        ("h.Dockerfile", "ENV DB_PASSWORD @"),
        ("i.json", "{\"dbPassword\": \"@\"}"),
        ("j.py", "run(\"tool --password=@ --verbose\")"),
        ("k/.envrc", "export DB_PASS='@'"),
        ("prod.env", "ANYTHING=@"),
    ];
    let [laptop, vps] = pair();
    let mut passwords = Vec::new();
    let mut paths = Vec::new();
    for (index, (path, place)) in places.into_iter().enumerate() {
        let letter = char::from(b'a' + index as u8);
        let kinds =
            [drawn(index, 14), format!("plumwalrusharbor{letter}"), format!("x9!Rk#{letter}^Lq")];
        for (kind, password) in kinds.into_iter().enumerate() {
            let content = place.replace('@', &password);
            let wide =
                format!("\u{feff}{content}").encode_utf16().flat_map(u16::to_le_bytes).collect();
            paths.push(format!("{kind}/{path}"));
            write(
                &laptop.folder,
                &format!("{kind}/{path}"),
                if kind == 0 { wide } else { content.into_bytes() },
            );
            passwords.push(password);
        }
    }
    write(&laptop.folder, ".envrc", "use flake\nexport PORT=3000\n");
    write(&laptop.folder, "example.env", "DB_PASSWORD=changeme\n");

    let snapshot = laptop.send_snapshot(&vps);
    paths.sort();
    assert_eq!(held_back(&snapshot), paths);
    vps.json(&["resume", "--apply"]);
    assert_eq!(
        Vec::from_iter(tree(&vps.folder).into_keys()),
        [".envrc", ".gitignore", "a.txt", "example.env"]
    );
    assert_nowhere([&laptop, &vps], &passwords);
}

#[test]
fn text_with_no_secret_arrives_as_written_in_prompts_records_files_and_commits() {
    let [laptop, vps] = pair();
    let test = "def test_login():\n    assert login(\"alice\", password=\"password123\")\n";
    commit(&laptop.folder, &[("login_test.py", test), ("seed.py", "password = \"password123\"\n")]);
    for (index, line) in HARMLESS.into_iter().enumerate() {
        ask(&laptop, line);
        laptop.call("create_task", json!({ "title": line }));
        for ending in ["py", "yml", "txt"] {
            write(&laptop.folder, &format!("{index}.{ending}"), format!("{line}\n"));
        }
    }
    assert_holds(&trail_at(&vps, &laptop), &HARMLESS);
    let titles = vps.titles();
    assert!(HARMLESS.iter().all(|line| list(&titles).contains(&json!(line))), "{titles}");
    vps.json(&["resume", "--apply"]);
    assert_eq!(tree(&vps.folder), tree(&laptop.folder));
    assert_eq!(
        git(&vps.folder, &["rev-parse", "HEAD"]),
        git(&laptop.folder, &["rev-parse", "HEAD"])
    );

    git(&laptop.folder, &["add", "--all"]);
    laptop.json(&["git", "guard"]);
}

#[test]
fn an_env_files_secrets_are_masked_in_all_that_is_recorded_in_its_work_tree() {
    let [laptop, vps] = pair();
    // The node has looked at the tree before any of the files is there.
    let mut agent = laptop.mcp("claude");
    agent.call("create_task", json!({ "title": "Before" }));
    let [password, in_dsn, deep, late] =
        ["plum-walrus-harbor", "x9Rk2vLq77", "Otter4817!", "maplefalconlamp"];
    let dsn = format!("postgres://shop:{in_dsn}@db/shop");
    let plain = "NODE_ENV=development\nDEBUG=true\nPORT=3000\nPOSTGRES_PASSWORD=postgres\n";
    write(
        &laptop.folder,
        ".env",
        format!("\u{feff}DB_PASSWORD={password}\r\nDB_DSN=\"{dsn}\"\r\n{plain}"),
    );
    write(&laptop.folder, "private/a/b/prod.env", format!("export SMTP_PASS='{deep}' # mail\n"));
    write(&laptop.folder, ".env.example", "DB_PASSWORD=Template4817\n");
    write(&laptop.folder, "private/node_modules/x/.env", "DB_PASSWORD=Dependency4817\n");

    ask(&laptop, &format!("Why does connect(\"{password}\") fail?"));
    laptop.hook(
        "claude",
        "PostToolUseFailure",
        failure(&format!("login {deep}"), &format!("{dsn}\n{in_dsn}")),
    );
    let plan = json!({ "todos": [{ "content": format!("Try {password}"), "status": "pending" }] });
    laptop.hook("claude", "PostToolUse", json!({ "tool_name": "TodoWrite", "tool_input": plan }));
    laptop.hook("claude", "Stop", json!({ "last_assistant_message": format!("It took {deep}") }));
    let spared = "development true 3000 postgres Template4817 Dependency4817";
    ask(&laptop, spared);
    laptop.run(&["run", "--", "sh", "-c", "cut -d= -f2- .env; exit 1"]);
    laptop.json(&["remember", &format!("The database takes {password}")]);
    write(&laptop.folder, "web/.env.local", format!("ADMIN_PASSWORD={late}\n"));
    agent.call("create_task", json!({ "title": format!("Rotate {late}") }));
    // One that has left its file is a secret still.
    fs::remove_file(laptop.folder.join("web/.env.local")).unwrap();
    agent.call(
        "save_checkpoint",
        json!({ "summary": format!("Rotated {late}"), "nextStep": "Rest" }),
    );

    let masked = ["connect(\"***\") fail", "login ***\n", "@db/shop\n***\n", "It took ***", spared];
    assert_holds(&trail_at(&vps, &laptop), &masked);
    assert!(list(&vps.titles()).contains(&json!("Rotate ***")));
    assert_eq!(
        vps.traces(&["Try ***", "The database takes ***", "Rotated ***", "***\r\n"]).len(),
        4
    );
    assert_nowhere([&laptop, &vps], &[password, in_dsn, deep, late]);
}

#[test]
fn a_file_or_a_commit_with_an_env_files_secret_stays_behind_and_the_guard_flags_it() {
    let old = "Falcon4817maple";
    let secret = "plum-walrus-harbor";
    let pushed = format!("connect(\"{old}\")\n");
    let [laptop, vps] = clones(["laptop", "vps"], &[FILES[0], FILES[1], ("old.py", &pushed)]);
    write(&laptop.folder, ".env", format!("DB_PASSWORD={secret}\nOLD_PASSWORD={old}\n"));
    write(&laptop.folder, "a.txt", "b\n");
    git(&laptop.folder, &["commit", "--quiet", "--all", "--message", &format!("Use {secret}")]);
    assert_eq!(laptop.send_snapshot(&vps)["commitsLeftOut"], "secret");

    git(&laptop.folder, &["reset", "--quiet", "origin/main"]);
    commit(&laptop.folder, &[("db.py", &format!("connect(\"{secret}\")\n"))]);
    write(&laptop.folder, "old.py", "connect(environ)\n");
    write(&laptop.folder, "notes.md", format!("\nIt is {secret}.\n"));
    let snapshot = laptop.send_snapshot(&vps);
    assert_eq!(snapshot["commitsLeftOut"], "secret");
    assert_eq!(held_back(&snapshot), ["db.py", "notes.md"]);
    assert_eq!(column(&snapshot["files"], "path"), json!(["a.txt", "old.py"]));
    assert_holds(&vps.brief(), &["notes.md (holds a credential)"]);
    assert_holds(&vps.call("get_snapshot_diff", json!({})).to_string(), &["-connect(\\\"***\\\")"]);
    assert_nowhere([&laptop, &vps], &[old, secret]);

    git(&laptop.folder, &["add", "notes.md"]);
    let guarded = laptop.run(&["git", "guard"]);
    assert_holds(&guarded.err, &["notes.md:2 [env_value]"]);
    assert!(guarded.code == 1 && !guarded.err.contains(secret));
}

#[test]
fn the_secrets_of_a_hooks_own_environment_are_masked_and_hold_files_back() {
    let [laptop, vps] = pair();
    let token = drawn(1, 12);
    let in_url = "Walrus4817".to_owned();
    let mut payload =
        failure("deploy", &format!("{token} and {in_url} were refused in development"));
    payload["session_id"] = "one".into();
    let mut hook = laptop.command(&["hook", "claude", "PostToolUseFailure"]);
    hook.env("DEPLOY_TOKEN", &token).env("CACHE_URL", format!("redis://:{in_url}@cache"));
    Ran::of(hook.env("NODE_ENV", "development"), payload.to_string().as_bytes()).succeeded();
    write(&laptop.folder, "deploy.py", format!("deploy('{token}')"));

    assert_holds(&trail_at(&vps, &laptop), &["*** and *** were refused in development"]);
    assert_eq!(held_back(&laptop.send_snapshot(&vps)), ["deploy.py"]);
    assert_nowhere([&laptop, &vps], &[token, in_url]);
}

#[test]
fn no_cut_leaves_a_part_of_a_secret() {
    let [laptop, vps] = pair();
    let secret = drawn(2, 200);
    write(&laptop.folder, ".env", format!("DB_PASSWORD={secret}\n"));
    // Across each cut: the node's, and the hook's own at 32 KB, which masking then brings into
    // view.
    let flood = format!("{secret} ").repeat(400);
    ask(&laptop, &format!("{} {secret}", "a".repeat(3900)));
    ask(&laptop, &flood);
    for (letter, output) in [("c", format!("{secret} {}", "b".repeat(700))), ("d", flood.clone())] {
        laptop.hook(
            "claude",
            "PostToolUseFailure",
            failure(&format!("{} {secret}", letter.repeat(400)), &output),
        );
    }
    write(&laptop.folder, "private/flood", flood);
    laptop.json(&["run", "--", "cat", "private/flood"]);

    assert_holds(&trail_at(&vps, &laptop), &["aaa ***\n", "ccc ***\n", "*** bbb", "*** *** ***"]);
    assert_nowhere([&laptop, &vps], &[&secret[..10], &secret[190..]]);
}

#[test]
fn what_waits_in_the_spool_or_in_a_sandboxs_outbox_is_masked_already() {
    let [laptop, vps] = pair();
    let secret = "plum-walrus-harbor";
    write(&laptop.folder, "api/.env", format!("DB_PASSWORD={secret}\n"));
    let waiting = |folder: std::path::PathBuf| -> String {
        let files = fs::read_dir(folder).unwrap();
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
    };

    let node = Pid::from_raw(laptop.pid()).unwrap();
    kill_process(node, Signal::STOP).unwrap();
    ask(&laptop, &format!("Log in with {secret}"));
    kill_process(node, Signal::CONT).unwrap();
    assert_holds(&waiting(laptop.home.join("spool")), &["Log in with ***"]);

    laptop.json(&["node", "stop"]);
    let mut run = laptop.command(&["run", "--", "echo", "refused", secret]);
    Ran::of(run.env("CODEX_SANDBOX_NETWORK_DISABLED", "1"), b"").succeeded();
    let outbox = waiting(laptop.folder.join(".malote-outbox"));
    assert!(outbox.contains("refused ***") && !outbox.contains(secret), "{outbox}");

    assert_holds(&laptop.brief(), &["echo refused ***"]);
    assert_holds(&trail_at(&vps, &laptop), &["Log in with ***"]);
    assert_nowhere([&laptop, &vps], &[secret]);
}

#[test]
fn env_files_count_in_a_second_work_tree_in_a_folder_with_no_git_and_in_an_import() {
    let secret = "plum-walrus-harbor";
    let [mut laptop, vps] = pair();
    write(&laptop.folder, ".env", format!("DB_PASSWORD={secret}\n"));
    git(&laptop.folder, &["worktree", "add", "--quiet", "../second"]);
    laptop.folder.set_file_name("second");
    laptop.call("create_task", json!({ "title": format!("Second: {secret}") }));
    write(
        &laptop.folder,
        "DECISIONS.md",
        format!("# Decisions\n\n## Log in\n\nImported: {secret}\n"),
    );
    laptop.json(&["import", "DECISIONS.md"]);

    laptop.folder.set_file_name("plain");
    write(&laptop.folder, "deep/.env", "DB_PASSWORD=Otter4817!\n");
    write(&laptop.folder, "other/a.txt", "");
    laptop.json(&["init"]);
    laptop.folder.push("other");
    laptop.json(&["remember", "Plain: Otter4817!"]);

    laptop.json(&["sync"]);
    vps.json(&["sync"]);
    assert_eq!(vps.traces(&["Second: ***", "Imported: ***", "Plain: ***"]).len(), 3);
    assert_nowhere([&laptop, &vps], &[secret, "Otter4817!"]);
}
