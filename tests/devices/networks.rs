//! Real networks, in namespaces of the test's own.
//!
//! These need root, and the relay's needs `MALOTE_TEST_RELAY`, the path of `iroh-relay`. Without
//! them they say so and pass, unless `MALOTE_TEST_ALL` is set.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use malote_base::BestEffort;
use serde_json::json;

use crate::support::{
    Device, eventually, lacks,
    root::{lacks_root, run},
    text,
};

/// A host with no way out but the cables that the test lays.
struct Namespace(String);

impl Namespace {
    fn new(name: &str) -> Self {
        let namespace = Self(format!("malote-{}-{name}", std::process::id()));
        run("ip", &["netns", "add", &namespace.0]);
        namespace.ip("link set lo up");
        namespace
    }

    #[track_caller]
    fn ip(&self, command: &str) {
        run("ip", &["-n", &self.0].into_iter().chain(command.split(' ')).collect::<Vec<_>>());
    }

    /// Lays a cable from `port` here to `eth0` there, on the network 10.77.`subnet`.0/24.
    fn connect(&self, port: &str, other: &Self, subnet: u8) {
        self.ip(&format!("link add {port} type veth peer name eth0 netns {}", other.0));
        for (host, port, number) in [(self, port, 1), (other, "eth0", 2)] {
            host.ip(&format!("link set {port} addrgenmode none"));
            host.ip(&format!("address add 10.77.{subnet}.{number}/24 dev {port}"));
            host.ip(&format!("link set {port} up"));
        }
    }

    /// What `ip netns exec` puts in the place of the files in `/etc`.
    fn own_etc(&self) -> PathBuf {
        Path::new("/etc/netns").join(&self.0)
    }

    /// With a default route that has no gateway, every address that it has tried to send to.
    fn neighbours(&self) -> Vec<String> {
        let listed = Command::new("ip").args(["-n", &self.0, "-4", "neighbour"]).output().unwrap();
        let lines = String::from_utf8(listed.stdout).unwrap();
        lines.lines().filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect()
    }

    /// Starts `iroh-relay` here, on port 3340.
    fn relay(&self, program: &str) -> Relay {
        let relay = Command::new("ip")
            .args(["netns", "exec", &self.0, program, "--dev"])
            .env_remove("RUST_LOG")
            .stdout(Stdio::null())
            .spawn();
        Relay(relay.unwrap())
    }

    fn device(&self, name: &str) -> Device {
        let mut device = Device::new(name);
        device.namespace = Some(self.0.clone());
        device
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        Command::new("ip").args(["netns", "delete", &self.0]).status().best_effort();
        fs::remove_dir_all(self.own_etc()).best_effort();
    }
}

struct Relay(Child);

impl Drop for Relay {
    fn drop(&mut self) {
        self.0.kill().best_effort();
        self.0.wait().best_effort();
    }
}

#[track_caller]
fn assert_arrives(from: &Device, to: &Device, title: &str) {
    from.json(&["task", "add", title]);
    await_title(to, title);
}

#[track_caller]
fn await_title(device: &Device, title: &str) {
    eventually(&format!("{title:?} reached {}", device.name), || {
        device.titles().as_array().unwrap().contains(&json!(title))
    });
}

#[test]
fn nodes_with_no_direct_route_sync_through_a_relay_and_outlast_a_partition_and_a_move() {
    let program = env::var("MALOTE_TEST_RELAY");
    if lacks_root() || lacks("MALOTE_TEST_RELAY", program.is_ok()) {
        return;
    }
    let [middle, home, cloud] = ["relay", "home", "cloud"].map(Namespace::new);
    middle.ip("address add 10.77.0.1/32 dev lo");
    run("ip", &["netns", "exec", &middle.0, "sh", "-c", "echo 0 > /proc/sys/net/ipv4/ip_forward"]);
    for (port, host, subnet) in [("home", &home, 1), ("cloud", &cloud, 2)] {
        middle.connect(port, host, subnet);
        host.ip(&format!("route add default via 10.77.{subnet}.1"));
    }
    let _relay = middle.relay(&program.unwrap());

    let laptop = home.device("laptop");
    let vps = cloud.device("vps");
    for device in [&laptop, &vps] {
        device.json(&["config", "set", "relay", "http://10.77.0.1:3340"]);
    }
    laptop.json(&["init"]);
    vps.join(&laptop);
    vps.json(&["init", "--link", "shop"]);
    assert_arrives(&laptop, &vps, "Through the relay");
    assert_eq!(
        [laptop.peer("vps")["path"].take(), vps.peer("laptop")["path"].take()],
        ["relayed", "relayed"]
    );
    let pids = [laptop.pid(), vps.pid()];

    middle.ip("link set home down");
    vps.json(&["task", "add", "On the vps, apart"]);
    laptop.json(&["task", "add", "On the laptop, apart"]);
    eventually("the vps noticed", || vps.peer("laptop")["connected"] == false);
    let away = vps.peer("laptop");
    assert!(
        away["undelivered"] == 1 && text(&away["advice"]).contains("malote node start"),
        "{away}"
    );
    middle.ip("link set home up");
    await_title(&laptop, "On the vps, apart");
    await_title(&vps, "On the laptop, apart");

    home.ip("address flush dev eth0");
    home.ip("address add 10.77.1.99/24 dev eth0");
    home.ip("route add default via 10.77.1.1");
    assert_arrives(&vps, &laptop, "To the new address");
    assert_arrives(&laptop, &vps, "From the new address");
    assert_eq!(([laptop.pid(), vps.pid()], laptop.digest()), (pids, vps.digest()));
}

#[test]
fn nodes_that_both_moved_find_each_other_on_the_local_network() {
    if lacks_root() {
        return;
    }
    let [left, right] = ["left", "right"].map(Namespace::new);
    left.connect("eth0", &right, 3);
    let laptop = left.device("laptop");
    let desktop = right.device("desktop");
    laptop.json(&["init"]);
    desktop.join(&laptop);
    desktop.json(&["init", "--link", "shop"]);
    for (device, host, number) in [(&laptop, &left, 11), (&desktop, &right, 12)] {
        device.json(&["node", "stop"]);
        host.ip("address flush dev eth0");
        host.ip(&format!("address add 10.77.4.{number}/24 dev eth0"));
        host.ip("route add default dev eth0");
    }
    assert_arrives(&laptop, &desktop, "Found by multicast");
    assert_eq!(laptop.peer("desktop")["path"], "direct");
}

#[test]
fn in_direct_mode_only_the_systems_name_servers_are_asked() {
    if lacks_root() {
        return;
    }
    // With none, iroh's own resolver goes to public ones at once.
    for (settings, asked) in [("nameserver 10.77.5.53\n", &["10.77.5.53"][..]), ("", &[])] {
        let [host, nowhere] = ["resolving", "nowhere"].map(Namespace::new);
        host.connect("eth0", &nowhere, 5);
        host.ip("route add default dev eth0");
        fs::create_dir_all(host.own_etc()).unwrap();
        fs::write(host.own_etc().join("resolv.conf"), settings).unwrap();
        let laptop = host.device("laptop");
        laptop.json(&["config", "set", "relay", "http://relay.malote.test:3340"]);
        // A ticket is given only once the wait for the relay is over.
        laptop.json(&["pair"]);
        assert_eq!(host.neighbours(), asked, "with {settings:?}");
    }
}

#[test]
fn in_direct_mode_a_relay_that_a_peer_announces_on_the_local_network_is_not_dialled() {
    let program = env::var("MALOTE_TEST_RELAY");
    if lacks_root() || lacks("MALOTE_TEST_RELAY", program.is_ok()) {
        return;
    }
    let [left, right, far] = ["wary", "announcing", "far"].map(Namespace::new);
    left.connect("eth0", &right, 6);
    right.connect("uplink", &far, 7);
    [&left, &right].into_iter().for_each(|host| host.ip("route add default dev eth0"));
    let _relay = far.relay(&program.unwrap());
    let laptop = left.device("laptop");
    let desktop = right.device("desktop");
    laptop.json(&["config", "set", "relay", "http://10.77.6.50:3340"]);
    desktop.json(&["config", "set", "relay", "http://10.77.7.2:3340"]);
    laptop.join(&desktop);

    // The laptop must look the desktop up, which cannot dial it first.
    laptop.json(&["node", "stop"]);
    desktop.json(&["sync", "--pause"]);
    right.ip("address flush dev eth0");
    right.ip("address add 10.77.6.12/24 dev eth0");
    right.ip("route add default dev eth0");
    right.ip("address del 10.77.7.1/24 dev uplink");
    right.ip("address add 10.77.7.11/24 dev uplink");
    desktop.json(&["node", "stop"]);
    eventually("the desktop had its relay", || {
        desktop.json(&["status"])["addresses"].to_string().contains("10.77.7.2:3340")
    });
    eventually("the laptop reached the desktop", || {
        laptop.peer("desktop")["advice"].to_string().contains("--resume")
    });
    let tried = left.neighbours();
    assert!(!tried.contains(&"10.77.7.2".to_owned()), "{tried:?}");
}
