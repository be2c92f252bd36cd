//! Snapshots that no honest device takes, signed by a real member and synced for real.

use std::{fs, os::unix::fs::symlink};

use malote_store::{Authorship, Draft, Fact, Folder, Prose, RecordId, Timestamp};
use malote_worktree::{BlobPart, ChangedFile, Commit, Content, FileKind, Manifest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{FILES, refused};
use crate::support::{
    Device, Ran, git, store_of, text,
    work::{assert_holds, clones, tree},
};

#[derive(Serialize, Deserialize)]
struct Taken {
    id: RecordId,
    place: RecordId,
    parents: Vec<RecordId>,
    task: Option<RecordId>,
    files: usize,
    commits: usize,
    label: Prose<Value>,
    manifest: Prose<Manifest>,
}

impl Fact for Taken {
    const KIND: &'static str = "snapshot.taken";
}

/// A snapshot of these files and links, and of a harmless file before them.
struct Forgery<'a> {
    files: &'a [(&'a str, Option<&'a str>)],
    branch: &'a str,
    head: String,
    pack: Option<Vec<u8>>,
}

impl Forgery<'_> {
    fn send(self, from: &Device, to: &Device) {
        let space = text(&from.json(&["status"])["projects"][0]["id"]).parse().unwrap();
        from.json(&["node", "stop"]);
        let folder = Folder::open(&from.home).unwrap();
        let mut draft = Draft::new(&mut rand::rng());
        let id = draft.new_id();
        let mut part = |bytes: &[u8]| {
            let blob = folder.blobs().add_bytes("forged", bytes).unwrap();
            let size = bytes.len() as u64;
            draft.blob(id, blob, size);
            BlobPart { blob, offset: 0, size, hash: blob }
        };
        let pack = self.pack.map(|pack| part(&pack));
        let files = [("0-harmless", None)].iter().chain(self.files).map(|&(path, link)| {
            let content = Content {
                kind: link.map_or(FileKind::File, |_| FileKind::Symlink),
                part: part(link.unwrap_or("owned").as_bytes()),
                cleaned: false,
            };
            ChangedFile { path: path.to_owned(), added: true, content: Some(content), patch: None }
        });
        let commits =
            pack.iter().map(|_| Commit { id: self.head.clone(), subject: "s".into() }).collect();
        let manifest = Manifest {
            branch: Some(self.branch.into()),
            head: Some(self.head),
            files: files.collect(),
            pack,
            commits,
            ..Manifest::default()
        };
        let label = draft.text(id, &json!({ "worktree": "/w", "branch": "main" }));
        let manifest = draft.text(id, &manifest);
        draft.fact(&Taken {
            id,
            place: id,
            parents: Vec::new(),
            task: None,
            files: 1,
            commits: 0,
            label,
            manifest,
        });

        let mut store = store_of(from);
        store
            .write(
                draft,
                Authorship { space, agent: "a", kind: "k", time: Timestamp::now(), receipt: None },
            )
            .unwrap();
        store.commit().unwrap();
        drop(store);
        from.json(&["sync"]);
        to.json(&["sync"]);
    }
}

#[test]
fn a_snapshot_that_would_write_elsewhere_is_refused_whole() {
    let [thief, victim] = clones(["thief", "victim"], &FILES);
    let outside = victim.scratch.path().join("outside");
    fs::create_dir(&outside).unwrap();
    symlink(&outside, victim.folder.join("local-link")).unwrap();
    let head = git(&thief.folder, &["rev-parse", "HEAD"]).trim().to_owned();
    let forgery = |files| Forgery { files, branch: "main", head: head.clone(), pack: None };
    let in_git = || {
        fs::read_dir(victim.folder.join(".git")).unwrap().count()
            + tree(&victim.folder.join(".git/objects")).len()
    };
    let before = in_git();
    let check = |forgery: Forgery<'_>, cause: &str| {
        forgery.send(&thief, &victim);
        assert_holds(text(&refused(&victim, &["--apply"])["message"]), &[cause]);
        assert_eq!((tree(&outside).len(), in_git()), (0, before));
    };

    check(forgery(&[("dir/../../outside/x", None)]), "leads out");
    check(forgery(&[("link", Some("../outside")), ("LINK/x", None)]), "through the symlink");
    check(forgery(&[("local-link/x", None)]), "through the symlink");
    check(Forgery { branch: "../../config", ..forgery(&[]) }, "no branch name");
    check(Forgery { head: "--upload-pack=x".into(), ..forgery(&[]) }, "other than its id");

    // The same through a commit: one with a link for a file to go through, and one with `.git`.
    let feed = |arguments: &[&str], input: String| {
        Ran::of(
            std::process::Command::new("git").current_dir(&thief.folder).args(arguments),
            input.as_bytes(),
        )
        .succeeded()
        .out
        .trim()
        .to_owned()
    };
    let target = feed(&["hash-object", "-w", "--stdin"], "../outside".into());
    for (name, cause) in [("link", "through the symlink"), (".git", "hasDotgit")] {
        let root = feed(&["mktree"], format!("120000 blob {target}\t{name}\n"));
        let commit =
            git(&thief.folder, &["commit-tree", &root, "-p", &head, "-m", "m"]).trim().to_owned();
        let packed =
            feed(&["pack-objects", "--quiet", "--revs", "forged"], format!("{commit}\n^{head}\n"));
        let pack = fs::read(thief.folder.join(format!("forged-{packed}.pack"))).ok();
        check(Forgery { head: commit, pack, ..forgery(&[("link/x", None)]) }, cause);
    }
}
