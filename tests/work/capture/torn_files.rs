//! Files that are being written while a snapshot is taken.

use std::{
    fs::File,
    io::{Seek, Write},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use serde_json::json;

use super::{FILES, cut_off, first_section, left_behind};
use crate::support::{
    eventually,
    work::{ask, assert_holds, clones, read, write},
};

#[test]
fn a_half_written_file_keeps_its_last_version_until_it_is_whole() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    ask(&laptop, "Generate");
    laptop.edit("a.txt", "the first version\n");
    laptop.json(&["snapshot"]);
    let mut open = ["a.txt", "new.txt"].map(|path| File::create(laptop.folder.join(path)).unwrap());
    open.iter_mut().for_each(|file| file.write_all(b"the second").unwrap());
    cut_off(&laptop, &vps);

    assert_holds(first_section(&vps.brief()), &["a.txt (still being", "new.txt (still being"]);
    vps.json(&["resume", "--apply"]);
    assert_eq!(read(&vps, "a.txt"), "the first version\n");
    assert!(!vps.folder.join("new.txt").exists());

    // No hook comes after the limit.
    open.into_iter().for_each(|mut file| file.write_all(b" version\n").unwrap());
    eventually("a later try took them", || left_behind(&vps, "laptop") == json!({}));
    vps.json(&["resume", "--apply"]);
    assert_eq!(["a.txt", "new.txt"].map(|path| read(&vps, path)), ["the second version\n"; 2]);
}

#[test]
fn files_that_are_rewritten_again_and_again_are_never_taken_torn() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let paths = ["truncated.txt", "in-place.txt"];
    let is_done = AtomicBool::new(false);
    paths.iter().for_each(|path| write(&laptop.folder, path, [b'a'; 8000]));
    laptop.json(&["snapshot"]);
    let rewrite = |path: &str| {
        for letter in (b'b'..=b'z').cycle().take_while(|_| !is_done.load(Ordering::Relaxed)) {
            let truncates = path == paths[0];
            let file =
                File::options().write(true).truncate(truncates).open(laptop.folder.join(path));
            let mut file = file.unwrap();
            while file.stream_position().unwrap() < 8000 {
                file.write_all(&[letter; 1000]).unwrap();
                thread::sleep(Duration::from_millis(20));
            }
        }
    };
    let arrived = thread::scope(|scope| {
        paths.into_iter().for_each(|path| drop(scope.spawn(move || rewrite(path))));
        let taking = scope.spawn(|| {
            let take = |_| {
                laptop.send_snapshot(&vps);
                vps.json(&["resume", "--apply"]);
                paths.map(|path| read(&vps, path))
            };
            (0..3).flat_map(take).collect::<Vec<_>>()
        });
        let arrived = taking.join();
        is_done.store(true, Ordering::Relaxed);
        arrived.unwrap()
    });
    arrived.iter().for_each(|content| assert_eq!(*content, content[..1].repeat(8000)));
}
