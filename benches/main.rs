//! Malote's speed, measured through the built binary. `docs/performance.md` has the method.
//!
//! `cargo bench` runs all but the long parts; `cargo bench -- write brief` runs those named.

mod catch_up;
mod crowd;
mod dashboard;
mod gates;
mod history;
mod hooks;
mod http;
mod interchange;
mod locomo;
mod measure;
mod peers;
mod recall;
mod search;
mod soak;
#[path = "../tests/support/mod.rs"]
pub mod support;
mod transcripts;
mod versus;
mod write;

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let all: [(&str, fn()); 15] = [
        ("write", write::run),
        ("visible", peers::visibility),
        ("idle", peers::idle),
        ("brief", || history::run(100_000)),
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
    let long: [(&str, fn()); 5] = [
        ("transcripts", transcripts::run),
        ("versus", versus::run),
        ("million", || history::run(1_000_000)),
        ("crowd", crowd::run),
        ("soak", soak::run),
    ];
    for (name, run) in all.into_iter().chain(long.into_iter().filter(|_| !wanted.is_empty())) {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n{name}");
            run();
        }
    }
}
