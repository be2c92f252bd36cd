//! Random work goes to a random kind of clone and back, and each apply is undone.
//! `MALOTE_TREE_SEEDS`, such as `0..200`, chooses the seeds.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    panic::{RefUnwindSafe, catch_unwind},
    path::Path,
};

use malote_base::BestEffort;
use malote_worktree::{folded, joined, last_name};
use rand::{RngExt, SeedableRng, rngs::ChaCha20Rng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{apply_and_undo, clone_again, rename, stage_exactly};
use crate::support::{
    Device, git, list, quick_or_full, seeds_in,
    work::{clones, commit, tree, write},
};

/// Each name in the spellings that some disks take for one.
const NAMES: [&[&str]; 4] = [
    &["lib", "Lib", "LIB"],
    &["read me.md", "READ ME.md"],
    &["caf\u{e9}", "cafe\u{301}", "CAF\u{c9}"],
    &["x", "X"],
];
/// The flags of `git clone`, and of `git sparse-checkout set`.
const CLONES: [(&[&str], &[&str]); 4] = [
    (&[], &[]),
    (&["--depth=1"], &[]),
    (&["--single-branch"], &["lib"]),
    (&["--filter=blob:none", "--depth=1"], &["--sparse-index", "x"]),
];
const ROTATE: &str = "tr a-z n-za-m";

/// An agent that changes a work tree. It never makes two names that collide.
struct Agent<'a> {
    root: &'a Path,
    random: &'a mut ChaCha20Rng,
}

impl Agent<'_> {
    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        items.choose(self.random).cloned()
    }

    fn existing(&mut self) -> Option<String> {
        let is_ours = |path: &String| !path.starts_with(['.', 'v']);
        self.pick(&Vec::from_iter(tree(self.root).into_keys().filter(is_ours)))
    }

    fn remove(&self, path: &str) {
        let place = self.root.join(path);
        fs::remove_file(&place).or_else(|_| fs::remove_dir_all(&place)).best_effort();
    }

    /// A free path. Whatever was there, or in the way, is removed.
    fn clear_a_path(&mut self) -> String {
        let there = tree(self.root);
        let mut path = String::new();
        for left in (0..self.random.random_range(1..=3)).rev() {
            let spellings = self.pick(&NAMES).unwrap();
            path = joined(&path, self.pick(spellings).unwrap());
            match there.iter().find(|(other, _)| folded(other) == folded(&path)) {
                Some((folder, kind)) if kind == "folder" && left > 0 => path.clone_from(folder),
                Some((other, _)) => self.remove(other),
                None => {}
            }
        }
        fs::create_dir_all(self.root.join(&path).parent().unwrap()).unwrap();
        path
    }

    fn content(&mut self) -> String {
        format!("line {}\r\n\0", self.random.random::<u32>()).repeat(self.random.random_range(0..3))
    }

    fn change(&mut self) {
        match (self.random.random_range(0..9), self.existing()) {
            (0, Some(path)) => self.remove(&path),
            (1..=3, Some(path)) => {
                let name = last_name(&path);
                let spellings = NAMES.iter().find(|spellings| spellings.contains(&name)).unwrap();
                let folder = &path[..path.len() - name.len()];
                rename(self.root, &path, &format!("{folder}{}", self.pick(spellings).unwrap()));
            }
            (4, Some(path)) if self.root.join(&path).symlink_metadata().unwrap().is_file() => {
                let mode = self.pick(&[0o644, 0o755]).unwrap();
                fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(mode))
                    .unwrap();
            }
            (5, _) => {
                let path = self.clear_a_path();
                symlink(
                    self.pick(&["version", "lib", "..", "/nowhere"]).unwrap(),
                    self.root.join(path),
                )
                .unwrap();
            }
            (6, _) => {
                let path = format!("vault/{}", self.random.random_range(0..2));
                write(self.root, &path, format!("secret {}", self.random.random::<u64>()));
            }
            _ => {
                let path = self.clear_a_path();
                write(self.root, &path, self.content());
            }
        }
    }

    /// Leaves no empty folder, as git carries none.
    fn change_some(&mut self, count: usize) {
        (0..count).for_each(|_| self.change());
        for folder in tree(self.root).into_keys().rev() {
            fs::remove_dir(self.root.join(folder)).best_effort();
        }
        write(self.root, "version", self.random.random::<u64>().to_string());
    }

    fn commit_some(&mut self, count: usize) {
        self.change_some(count);
        stage_exactly(self.root);
        commit(self.root, &[]);
    }

    fn work(&mut self) {
        if self.random.random() {
            self.commit_some(4);
        }
        self.change_some(6);
    }
}

fn set_filter(device: &Device) {
    for part in ["filter.rot.clean", "filter.rot.smudge"] {
        git(&device.folder, &["config", part, ROTATE]);
    }
}

fn send_and_undo(from: &Device, to: &Device, is_sparse: bool) {
    let sent = from.send_snapshot(to);
    let files = list(&sent["files"]);
    apply_and_undo(to, |applied| {
        assert_eq!((&applied["leftOut"], &applied["kept"]), (&json!([]), &json!([])));
        let mut expected = tree(&from.folder);
        let found = tree(&to.folder);
        // A sparse checkout need hold no more than the uncommitted files.
        let is_sent =
            |path: &str| files.iter().any(|it| it["path"] == path && !it["kind"].is_null());
        expected.retain(|path, _| !is_sparse || found.contains_key(path) || is_sent(path));
        assert_eq!(found, expected);
        let passed_on = to.json(&["snapshot"]);
        let is_false = |change: &&Value| !files.contains(change);
        assert_eq!(list(&passed_on["files"]).iter().find(is_false), None, "{sent}");
    });
}

/// `mount` may put another disk under the second device's folder.
fn there_and_back<Disk>(seed: u64, mount: impl Fn(&Path) -> Disk) {
    eprintln!("seed {seed}");
    let random = &mut ChaCha20Rng::seed_from_u64(seed);
    let [laptop, vps] = clones(["laptop", "vps"], &[(".gitattributes", "vault/* filter=rot\n")]);
    set_filter(&laptop);
    let mut agent = Agent { root: &laptop.folder, random };
    agent.commit_some(12);
    git(&laptop.folder, &["push", "--quiet"]);

    let _disk = mount(&vps.folder);
    let (flags, cone) = CLONES[seed as usize % CLONES.len()];
    clone_again(&vps, &laptop, &[flags, &["--no-checkout"]].concat());
    set_filter(&vps);
    if !cone.is_empty() {
        git(&vps.folder, &[&["sparse-checkout", "set"], cone].concat());
    }
    git(&vps.folder, &["checkout", "--quiet", "main"]);

    if agent.random.random() {
        git(&laptop.folder, &["switch", "--quiet", "--create", "feature"]);
    }
    if agent.random.random() {
        agent.commit_some(4);
        git(&laptop.folder, &["push", "--quiet", "origin", "HEAD"]);
    }
    agent.work();
    if agent.random.random() {
        stage_exactly(&laptop.folder);
    }
    send_and_undo(&laptop, &vps, !cone.is_empty());

    // More work grows from that, on either device.
    vps.json(&["resume", "--apply"]);
    let (from, to) = match cone.is_empty() && agent.random.random_bool(0.7) {
        true => (&vps, &laptop),
        false => (&laptop, &vps),
    };
    Agent { root: &from.folder, random: agent.random }.work();
    stage_exactly(&from.folder);
    send_and_undo(from, to, !cone.is_empty());
}

/// Goes on after a failure, so that one run names every seed that fails.
fn for_each_seed(run: impl Fn(u64) + RefUnwindSafe) {
    let seeds = seeds_in("MALOTE_TREE_SEEDS", quick_or_full(0..1, 0..CLONES.len() as u64));
    let failed: Vec<_> = seeds.filter(|&seed| catch_unwind(|| run(seed)).is_err()).collect();
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}

#[test]
fn random_work_arrives_byte_for_byte_and_is_undone() {
    for_each_seed(|seed| there_and_back(seed, |_| ()));
}

#[cfg(target_os = "linux")]
#[test]
fn random_work_goes_to_and_from_a_disk_that_ignores_case() {
    use super::folding_disk::{Accents, FoldingDisk};
    if !FoldingDisk::is_lacking() {
        for_each_seed(|seed| there_and_back(seed, |at| FoldingDisk::over(at, Accents::Kept)));
    }
}
