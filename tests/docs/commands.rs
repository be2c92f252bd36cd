//! The commands that the README and the manual show, run as they are written.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::PathBuf,
};

use regex::Regex;
use serde_json::json;

use crate::support::{
    Device, embeddings, eventually, lacks, text,
    work::{assert_holds, clones, write},
};

const PASSPHRASE: &str = "a long passphrase";
const DEFAULT_DOOR: &str = "127.0.0.1:7457";
/// Other makers' programs that Malote is told to start. Here each succeeds at once.
const STAND_INS: [&str; 4] = ["cargo", "codex", "loginctl", "systemctl"];
const FILES: [(&str, &str); 5] = [
    ("src/pay.rs", "fn charge() {}\nfn pay() { charge() }\n"),
    ("src/store.rs", "struct Store;\nimpl Store { fn commit(&self) {} }\n"),
    ("src/auth.ts", "export function signIn() {}\n"),
    (".beads/issues.jsonl", r#"{"id":"shop-1","title":"Refunds","status":"open","priority":2}"#),
    (".malote/pipeline.toml", "commands = [\"cargo test\"]\n"),
];

/// Each page's name and text.
fn pages() -> Vec<(String, String)> {
    let root = crate::support::checkout();
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|file| file.unwrap().path());
    let all = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let read = |path: PathBuf| {
        (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap())
    };
    all.chain([root.join("README.md")]).map(read).collect()
}

/// The commands of a page's shell blocks that call Malote, each with whether it is typed on a VPS.
fn commands(page: &str) -> Vec<(bool, &str)> {
    let blocks = Regex::new(r"(?s)```sh\n(.*?)```").unwrap();
    let calls_malote = Regex::new(r"^(\w+=\S+ )*malote |^curl http://127\.0\.0\.1").unwrap();
    let mut found = Vec::new();
    for line in blocks.captures_iter(page).flat_map(|block| block.extract::<1>().1[0].lines()) {
        let line = line.split(" # ").next().unwrap();
        let is_on_vps = line.starts_with("vps$");
        let line = line.split("$ ").last().unwrap();
        let parts = line.split("&&").map(str::trim).filter(|part| calls_malote.is_match(part));
        found.extend(parts.map(|command| (is_on_vps, command)));
    }
    found
}

/// Someone at a laptop, on whose server an agent was cut off.
struct Reader {
    laptop: Device,
    _server: Device,
    /// Not paired yet.
    vps: Device,
    path: String,
}

impl Reader {
    fn new() -> Self {
        let [laptop, server] = clones(["laptop", "server"], &FILES);
        let vps = Device::new("vps");
        vps.clone_from_device(&laptop);
        server.hook("claude", "UserPromptSubmit", json!({ "prompt": "Retry the payments" }));
        server.edit("src/retry.rs", "fn retry() {}\n");
        server.hook("claude", "StopFailure", json!({ "error": "rate_limit" }));
        eventually("the work arrived", || {
            laptop.json(&["lines"])["items"][0]["snapshot"]["files"] == 1
        });
        let programs = laptop.scratch.path().join("bin");
        for name in STAND_INS {
            write(&programs, name, "#!/bin/sh\n");
            fs::set_permissions(programs.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        symlink(env!("CARGO_BIN_EXE_malote"), programs.join("malote")).unwrap();
        let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
        Self { laptop, _server: server, vps, path }
    }

    /// Does what the page takes for granted, and fills in its blanks. None if that cannot be here.
    fn prepare(&self, device: &Device, command: &str) -> Option<String> {
        let home = device.scratch.path();
        let has = |part: &str| command.contains(part);
        let fill = |blank: &str, with: &str| command.replace(blank, with);
        let needs = |program| (!lacks(program, which::which(program).is_ok())).then_some(());
        let model = || {
            let folder = env::var("MALOTE_TEST_MODEL").ok();
            let is_lacking = lacks("MALOTE_TEST_MODEL", folder.is_some());
            folder.filter(|_| !is_lacking)
        };
        let ticket = || text(&self.laptop.json(&["pair"])["ticket"]).to_owned();
        // A developer's own node may have the default port.
        let door = (has("malote serve ") || command == "malote serve" || has(DEFAULT_DOOR))
            .then(|| device.serve(&[]));

        match () {
            () if has("maloteqvmc…") => return Some(fill("maloteqvmc…", &ticket())),
            () if has("TICKET") => return Some(fill("TICKET", &ticket())),
            () if has("--folder DIR") => return Some(fill("DIR", &model()?)),
            () if has("https://HOST") => {
                let (url, _) = embeddings::endpoint();
                return Some(fill("https://HOST/v1/embeddings", &url).replace('…', "key"));
            }
            () if has("restore ID") => {
                // At a terminal it would ask.
                let made = device.json(&["backup", "create"]);
                return Some(fill("ID", text(&made["backupId"])) + " --yes");
            }
            () if has("$TOKEN") => {
                needs("curl")?;
                let token = device.token(&["reader", "--role", "agent"]);
                return Some(fill(DEFAULT_DOOR, &door?).replace("$TOKEN", &token) + " --fail");
            }
            () if has("--cert") => {
                needs("openssl")?;
                let request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -out fullchain.pem \
                    -keyout privkey.pem";
                device.tool("openssl", &Vec::from_iter(request.split(' '))).succeeded();
                return Some(fill("0.0.0.0:7457", "127.0.0.1:0"));
            }
            () if command == "malote embeddings enable" => {
                let model = PathBuf::from(model()?);
                fs::create_dir_all(device.home.join("models")).unwrap();
                symlink(&model, device.home.join("models").join(model.file_name()?)).unwrap();
            }
            () if has("backup create") => eventually("a new schedule's first drill ended", || {
                let backups = &device.json(&["status"])["backups"];
                backups["scheduled"] == false || backups["lastDrillAt"].is_string()
            }),
            () if has("~/passphrase") => write(home, "passphrase", PASSPHRASE),
            () if has("> ~/") => {
                fs::create_dir_all(home.join(command.split("> ~/").last()?).parent()?).unwrap();
            }
            () if has("import shop.json") => {
                device.json(&["export", "--format", "axon-v3", "-o", "../shop.json"]);
                return Some(fill("shop.json", "../shop.json"));
            }
            () if has("--complete") => drop(device.json(&["workflow", "next"])),
            () => {}
        }
        Some(command.to_owned())
    }

    /// Says what went wrong, if anything did.
    fn follow(&self, page: &str, is_on_vps: bool, command: &str) -> Option<String> {
        let device = if is_on_vps || page == "vps.md" { &self.vps } else { &self.laptop };
        let typed = self.prepare(device, command)?;
        // With a hub on a closed port, a model that is not here cannot be fetched.
        let script = format!(
            "export PATH=\"$1\" TMPDIR=\"$HOME\" HF_ENDPOINT=http://127.0.0.1:1 \
             MALOTE_BACKUP_PASSPHRASE='{PASSPHRASE}'\n{typed}"
        );
        let ran = device.tool("sh", &["-c", &script, "sh", &self.path]);
        (ran.code != 0).then(|| format!("{page} shows `{command}`: {ran:?}"))
    }
}

#[test]
fn each_command_in_a_shell_block_succeeds() {
    let mut followed = 0;
    let mut faults = Vec::new();
    for (name, page) in pages() {
        let commands = commands(&page);
        let Some(reader) = commands.first().map(|_| Reader::new()) else { continue };
        faults.extend(
            commands.iter().filter_map(|&(on_vps, line)| reader.follow(&name, on_vps, line)),
        );
        followed += commands.len();
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(followed > 60, "only {followed} commands were found");
}

#[test]
fn each_command_and_flag_in_a_sentence_exists() {
    let device = Device::new("laptop");
    let quoted = Regex::new("`malote ([^`]+)`").unwrap();
    // The protocol's domain tags only look like commands.
    let manual: String =
        pages().into_iter().filter(|(name, _)| name != "protocol.md").map(|page| page.1).collect();
    let shown = BTreeSet::from_iter(quoted.captures_iter(&manual).map(|it| it.extract::<1>().1[0]));
    assert!(shown.len() > 60, "only {} commands were found", shown.len());
    let mut helps = BTreeMap::new();
    for command in shown {
        let words = || command.split([' ', '\n', '=']).take_while(|&word| word != "--");
        let names = words().take_while(|word| word.starts_with(char::is_lowercase)).take(2);
        let asking = Vec::from_iter(names.chain(["--help"]));
        let help = helps.entry(asking).or_insert_with_key(|asking| device.run(asking));
        assert_eq!(help.code, 0, "`malote {command}`: {help:?}");
        assert_holds(&help.out, &Vec::from_iter(words().filter(|word| word.starts_with("--"))));
    }
}
