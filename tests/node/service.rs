//! The node as a service. The managers are scripts that note their arguments.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use crate::support::{
    Device, Ran, eventually, lacks, text,
    work::{assert_holds, write},
};

fn awkward(name: &str) -> Device {
    let mut device = Device::new(name);
    device.home = device.home.with_file_name("100% \"my\" <data> & $more");
    device
}

#[test]
fn install_lingers_enables_and_starts_a_unit_and_uninstall_takes_it_back() {
    let vps = awkward("vps");
    let tools = tempfile::tempdir().unwrap();
    for name in ["systemctl", "loginctl"] {
        write(tools.path(), name, format!("#!/bin/sh\necho {name} \"$@\" >> \"$HOME/calls\"\n"));
        fs::set_permissions(tools.path().join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let service = |action| {
        Ran::of(
            vps.command(&["--json", "service", action, "--manager", "systemd"])
                .env("PATH", tools.path()),
            b"",
        )
    };
    let installed = service("install").succeeded().json();
    let unit = format!("{}.service", text(&installed["name"]));
    assert_holds(
        &fs::read_to_string(text(&installed["path"])).unwrap(),
        &[r#"100%% \"my\" <data> & $more""#, "node run --service", "Restart=always"],
    );
    assert_eq!(service("uninstall").succeeded().json()["removed"], true);
    assert!(!fs::exists(text(&installed["path"])).unwrap());
    let calls = fs::read_to_string(vps.scratch.path().join("calls")).unwrap();
    assert_holds(
        &calls,
        &[
            "loginctl enable-linger",
            &format!(
                "enable {unit}\nsystemctl --user restart {unit}\nsystemctl --user disable --now \
                 {unit}"
            ),
        ],
    );

    fs::remove_file(tools.path().join("systemctl")).unwrap();
    assert_eq!(service("install").error()["code"], "service_failed");
    assert!(!fs::exists(text(&installed["path"])).unwrap());
}

#[test]
fn systemd_accepts_the_unit() {
    if lacks("systemd-analyze", which::which("systemd-analyze").is_ok()) {
        return;
    }
    let vps = awkward("vps");
    write(
        &vps.folder,
        "malote.service",
        vps.run(&["service", "install", "--print", "--manager", "systemd"]).succeeded().out,
    );
    let ran = vps.tool("systemd-analyze", &["verify", "./malote.service"]).succeeded();
    assert!(!ran.err.contains("malote"), "{ran:?}");
}

#[test]
fn the_launch_daemon_runs_as_the_user_with_its_data_folder() {
    let mac = awkward("mac");
    let printed = Ran::of(
        mac.command(&["service", "install", "--print", "--manager", "launchd"]).env("USER", "dev"),
        b"",
    )
    .succeeded();
    let plist =
        plist::Value::from_reader_xml(printed.out.as_bytes()).unwrap().into_dictionary().unwrap();
    assert_eq!(
        plist["EnvironmentVariables"].as_dictionary().unwrap()["MALOTE_HOME"].as_string(),
        mac.home.to_str()
    );
    assert_eq!(
        (plist["UserName"].as_string(), plist["KeepAlive"].as_boolean()),
        (Some("dev"), Some(true))
    );
}

#[test]
fn a_service_takes_over_outlasts_a_restore_rotates_its_log_and_stops_cleanly() {
    let vps = Device::with_project("vps");
    let backup = vps.json(&["backup", "create"])["backupId"].take();
    fs::write(vps.home.join("node.log"), "old\n".repeat(300_000)).unwrap();
    let mut command = vps.command(&["node", "run", "--service"]);
    let mut service = command
        .env("MALOTE_LOG", "trace")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("it took over", || vps.pid().cast_unsigned() == service.id());
    vps.json(&["--yes", "backup", "restore", text(&backup)]);
    eventually("it was back", || vps.pid().cast_unsigned() == service.id());
    let laptop = Device::new("laptop");
    let joined = laptop.run(&["pair", text(&vps.json(&["pair"])["ticket"])]).succeeded();
    assert_holds(&joined.err, &["malote service install"]);
    assert!(
        vps.home.join("node.log.1").exists()
            && !fs::read_to_string(vps.home.join("node.log")).unwrap().starts_with("old")
    );
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&service),
        rustix::process::Signal::TERM,
    )
    .unwrap();
    assert!(service.wait().unwrap().success());
}
