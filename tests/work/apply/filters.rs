//! A file under a git filter travels as git would commit it, or stays behind and is named.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Device, Http, git, is, lacks, noise, text,
    work::{assert_holds, clones, commit, read, tree, write},
};

const PLAIN: &str = "the payroll of december\n";
const ROT13: &str = "gur cnlebyy bs qrprzore\n";
const ATTRIBUTES: (&str, &str) = (".gitattributes", "vault/** filter=rot\n");
/// In git's own form, as a shell runs it.
const ROTATE: &str = "tr a-z n-za-m";

fn set_filter(device: &Device, clean: &str, smudge: &str) {
    git(&device.folder, &["config", "filter.rot.clean", clean]);
    git(&device.folder, &["config", "filter.rot.smudge", smudge]);
}

fn left_out(path: &str) -> Value {
    json!([{ "path": path, "reason": "filtered" }])
}

fn holds_plain(device: &Device) -> bool {
    !device.traces(&[PLAIN.trim()]).is_empty()
}

#[test]
fn a_git_crypt_file_is_decrypted_only_in_an_unlocked_clone() {
    if lacks("git-crypt", which::which("git-crypt").is_ok()) {
        return;
    }
    let [laptop, locked, desk] = clones(["laptop", "locked", "desk"], &[("a.txt", "a\n")]);
    let key = laptop.scratch.path().join("key");
    git(&laptop.folder, &["crypt", "init"]);
    git(&laptop.folder, &["crypt", "export-key", key.to_str().unwrap()]);
    let attributes = (".gitattributes", "vault/** filter=git-crypt diff=git-crypt\n");
    commit(&laptop.folder, &[attributes, ("vault/old.txt", "the first payroll\n")]);
    git(&laptop.folder, &["push", "--quiet"]);
    for device in [&locked, &desk] {
        git(&device.folder, &["pull", "--quiet"]);
    }
    git(&desk.folder, &["crypt", "unlock", key.to_str().unwrap()]);

    commit(&laptop.folder, &[("vault/unpushed.txt", PLAIN), ("vault/prod.env", PLAIN)]);
    write(&laptop.folder, "vault/site.key", PLAIN);
    write(&laptop.folder, "vault/old.txt", PLAIN);
    write(&laptop.folder, "vault/new.txt", PLAIN);
    let objects = tree(&laptop.folder.join(".git/objects"));
    is(&laptop.send_snapshot(&locked), json!({ "leftOut": [], "commitsLeftOut": null }));
    assert_eq!(tree(&laptop.folder.join(".git/objects")), objects, "taking it only reads");
    desk.json(&["sync"]);

    locked.json(&["resume", "--apply"]);
    git(&locked.folder, &["add", "--all"]);
    git(&locked.folder, &["commit", "--quiet", "--all", "--message", "Carry on"]);
    for path in ["vault/old.txt", "vault/new.txt", "vault/unpushed.txt", "vault/site.key"] {
        let committed = git(&locked.folder, &["rev-parse", &format!("HEAD:{path}")]);
        assert_eq!(committed, git(&laptop.folder, &["hash-object", path]), "{path}");
        assert!(fs::read(locked.folder.join(path)).unwrap().starts_with(b"\0GITCRYPT\0"));
    }

    desk.json(&["resume", "--apply", "--from", "laptop"]);
    assert_eq!(tree(&desk.folder), tree(&laptop.folder));
    desk.json(&["resume", "--apply", "--from", "laptop", "--worktree", "../beside"]);
    assert_eq!(tree(&desk.folder.with_file_name("beside")), tree(&laptop.folder));
    write(&desk.folder, "vault/new.txt", "corrected\n");
    desk.send_snapshot(&laptop);
    laptop.json(&["resume", "--apply", "--from", "desk:main"]);
    assert_eq!(read(&laptop, "vault/new.txt"), "corrected\n");
    laptop.json(&["resume", "--undo"]);
    assert_eq!(read(&laptop, "vault/new.txt"), PLAIN);

    // Git would commit this one in the clear.
    write(&locked.folder, "vault/typed-here.txt", PLAIN);
    assert_eq!(locked.send_snapshot(&desk)["leftOut"], left_out("vault/typed-here.txt"));
    assert!(![&laptop, &locked, &desk].into_iter().any(holds_plain));
}

#[test]
fn a_filter_that_the_snapshot_itself_brings_is_run_on_both_sides() {
    let [laptop, desk, bare] = clones(["laptop", "desk", "bare"], &[("a.txt", "a\n")]);
    set_filter(&laptop, ROTATE, ROTATE);
    set_filter(&desk, ROTATE, ROTATE);
    write(&laptop.folder, "app/.gitattributes", ATTRIBUTES.1);
    write(&laptop.folder, "app/vault/pay \"roll\".txt", PLAIN);
    laptop.send_snapshot(&desk);
    bare.json(&["sync"]);

    desk.json(&["resume", "--apply", "--from", "laptop"]);
    assert_eq!(tree(&desk.folder), tree(&laptop.folder));
    assert_eq!(desk.json(&["resume", "--apply", "--from", "laptop"])["files"], json!([]));
    bare.json(&["resume", "--apply", "--from", "laptop"]);
    assert_eq!(read(&bare, "app/vault/pay \"roll\".txt"), ROT13);
    assert!(![&laptop, &desk, &bare].into_iter().any(holds_plain));
}

#[test]
fn the_files_of_commits_that_stay_behind_go_through_their_filter_too() {
    let [laptop, vps] = clones(["laptop", "vps"], &[ATTRIBUTES]);
    set_filter(&laptop, ROTATE, ROTATE);
    commit(&laptop.folder, &[(".env", "A=1\n"), ("vault/pay.txt", PLAIN)]);
    assert_eq!(laptop.send_snapshot(&vps)["commitsLeftOut"], "secret");
    vps.json(&["resume", "--apply"]);
    assert_eq!(read(&vps, "vault/pay.txt"), ROT13);
    assert!(!holds_plain(&vps));
}

#[test]
fn a_file_whose_filter_fails_is_named_and_the_rest_arrives() {
    let [laptop, vps] = clones(["laptop", "vps"], &[ATTRIBUTES, ("vault/pay.txt", ROT13)]);
    // As long as the committed file, so that `git status` has to run the filter.
    write(&laptop.folder, "vault/pay.txt", PLAIN);
    for required in ["false", "true"] {
        set_filter(&laptop, "false", ROTATE);
        git(&laptop.folder, &["config", "filter.rot.required", required]);
        write(&laptop.folder, "a.txt", required);
        assert_eq!(laptop.send_snapshot(&vps)["leftOut"], left_out("vault/pay.txt"));
        assert_holds(&vps.brief(), &["vault/pay.txt", "its git filter failed"]);
        assert!(!holds_plain(&vps));
    }

    set_filter(&laptop, ROTATE, ROTATE);
    write(&laptop.folder, "vault/pay.txt", "more\n");
    laptop.send_snapshot(&vps);
    set_filter(&vps, "cat", "false");
    let applied = vps.run(&["resume", "--apply"]).succeeded().out;
    assert_holds(&applied, &["a.txt", "Left out:\n  vault/pay.txt: its git filter failed"]);
    assert_eq!(read(&vps, "vault/pay.txt"), ROT13);

    // The work comes home without the file, which must not look like its undoing.
    write(&vps.folder, "a.txt", "went on\n");
    vps.send_snapshot(&laptop);
    assert_eq!(laptop.json(&["resume", "--apply"])["kept"], json!(["vault/pay.txt"]));
    assert_eq!(read(&laptop, "vault/pay.txt"), "more\n");
}

#[test]
fn an_lfs_file_arrives_whole_where_lfs_would_store_it() {
    if lacks("git-lfs", which::which("git-lfs").is_ok()) {
        return;
    }
    let attributes = (".gitattributes", "*.psd filter=lfs -text\n");
    let [laptop, desk, bare] = clones(["laptop", "desk", "bare"], &[attributes]);
    for device in [&laptop, &desk] {
        git(&device.folder, &["lfs", "install", "--local", "--skip-repo"]);
    }
    for part in ["clean", "smudge", "process"] {
        git(&bare.folder, &["config", &format!("filter.lfs.{part}"), ""]);
    }
    write(&laptop.folder, "logo.psd", noise(200_000));
    write(&laptop.folder, "a.txt", "a\n");
    laptop.send_snapshot(&desk);
    bare.json(&["sync"]);

    desk.json(&["resume", "--apply", "--from", "laptop"]);
    assert_eq!(tree(&desk.folder), tree(&laptop.folder));
    let applied = bare.json(&["resume", "--apply", "--from", "laptop"]);
    assert_eq!(
        (&applied["files"], &applied["leftOut"]),
        (&json!(["a.txt"]), &left_out("logo.psd"))
    );
}

#[test]
fn a_caller_on_another_machine_reads_no_more_than_a_snapshot_would_carry() {
    let [laptop] = clones(["laptop"], &[ATTRIBUTES, ("a.txt", "open\n")]);
    set_filter(&laptop, ROTATE, ROTATE);
    write(&laptop.folder, "vault/pay.txt", PLAIN);
    let asked = json!({ "project": "shop", "files": ["a.txt", "./vault/../vault/pay.txt"] });
    assert_eq!(laptop.call("inspect_files", asked.clone())["files"][1]["content"], PLAIN);

    let mut remote =
        Http::bearing(&laptop.serve(&[]), &laptop.token(&["cloud", "--role", "agent"]));
    let files = remote.call("inspect_files", asked)["files"].take();
    assert_eq!((&files[0]["content"], &files[1]["content"]), (&json!("open\n"), &Value::Null));
    assert_holds(text(&files[1]["warning"]), &["git filter"]);

    commit(&laptop.folder, &[(".gitignore", "scratch/\n"), ("b.txt", "committed\n")]);
    for path in ["scratch/deep/notes.txt", "new.txt", "a.txt"] {
        write(&laptop.folder, path, "not committed\n");
    }
    let mut read_ones = || {
        let files = ["scratch/deep/notes.txt", "new.txt", "a.txt", "b.txt"];
        let found = remote.call("inspect_files", json!({ "project": "shop", "files": files }));
        [0, 1, 2, 3].map(|index| found["files"][index]["content"].is_string())
    };
    assert_eq!(read_ones(), [false, true, true, true]);
    laptop.json(&["capture", "snapshots", "local"]);
    assert_eq!(read_ones(), [false, false, false, true]);
    let names = remote.attempt("git_snapshot", json!({ "project": "shop" }));
    assert_eq!(names.refusal(), "403 forbidden");
}
