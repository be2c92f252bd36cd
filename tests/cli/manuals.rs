//! Completions and man pages.

use std::fs;

use crate::support::{Device, lacks, text, work::assert_holds};

#[test]
fn each_shell_gets_its_completions_with_no_node() {
    let device = Device::new("laptop");
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_holds(
            text(&device.json(&["completions", shell])["script"]),
            &["resume", "takeover"],
        );
    }
    let wrong = device.run(&["completions", "csh"]);
    assert!(wrong.code == 2 && wrong.err.contains("bash, elvish, fish"), "{wrong:?}");
    assert!(!device.home.exists());
}

#[test]
fn bash_completes_a_subcommand() {
    if lacks("bash", which::which("bash").is_ok()) {
        return;
    }
    let device = Device::new("laptop");
    let script = device.run(&["completions", "bash"]).succeeded().out;
    fs::write(device.folder.join("script"), script).unwrap();
    let typed = ". ./script; COMP_WORDS=(malote task cl) COMP_CWORD=2; _malote malote cl task; \
        echo $COMPREPLY";
    assert_eq!(device.tool("bash", &["-c", typed]).succeeded().out, "claim\n");
}

#[test]
fn every_command_has_a_man_page() {
    let device = Device::new("laptop");
    assert_holds(&device.run(&["man"]).succeeded().out, &[".TH malote 1", "malote\\-resume(1)"]);
    device.json(&["man", "share/man1"]);
    let page = fs::read_to_string(device.folder.join("share/man1/malote-task-claim.1")).unwrap();
    assert_holds(&page, &["\\-\\-takeover"]);
    let error = device.run(&["--json", "man", "share/man1/malote.1"]).error();
    assert_holds(text(&error["message"]), &["malote.1 cannot be written"]);
}
