//! Malote's speed, measured through the built binary. `docs/performance.md` has the method.
//!
//! `cargo bench` runs all; `cargo bench -- write brief` runs those named.

mod brief;
mod catch_up;
mod dashboard;
mod gates;
mod hooks;
mod http;
mod interchange;
mod locomo;
mod measure;
mod peers;
mod recall;
mod search;
#[path = "../tests/support/mod.rs"]
pub mod support;
mod write;

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let all: [(&str, fn()); 15] = [
        ("write", write::run),
        ("visible", peers::visibility),
        ("idle", peers::idle),
        ("brief", brief::run),
        ("hooks", hooks::run),
        ("gates", gates::run),
        ("import", interchange::run),
        ("http", http::run),
        ("dashboard", dashboard::run),
        ("backup", http::backup),
        ("search", search::run),
        ("locomo", recall::quality),
        ("recall", recall::speed),
        ("sync", catch_up::run),
        ("blob", peers::claims_during_a_blob),
    ];
    for (name, run) in all {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n{name}");
            run();
        }
    }
}
