//! For the tests that need root, to make network namespaces and mounts of their own.

use std::process::Command;

use super::lacks;

pub fn lacks_root() -> bool {
    lacks(
        "root on Linux, with `ip`",
        rustix::process::geteuid().is_root() && Command::new("ip").arg("-V").output().is_ok(),
    )
}

#[track_caller]
pub fn run(program: &str, arguments: &[&str]) {
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(
        output.status.success(),
        "{program} {arguments:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}
