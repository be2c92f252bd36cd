//! Measures the detector both ways: the share of made-up credentials that it catches, and its false
//! alarms on the files under the folders that are named. `--show` prints each miss and each alarm.
//!
//! `cargo bench -p malote-secrets -- FOLDER...`

#[path = "../tests/invented/mod.rs"]
mod invented;

use std::{env, fs, time::Instant};

use invented::{Inventor, PASSWORDS, cases, holds_part};
use malote_secrets::{Detector, key_shapes};
use walkdir::WalkDir;

const DRAWS: usize = 20;
const KEY_PLACES: [(&str, &str); 4] = [
    ("prompt.txt", "Try it with @@ and tell me."),
    ("client.py", "client = Client(\"@@\")"),
    ("client.js", "const keys = ['@@'];"),
    ("run.sh", "tool login @@"),
];

#[derive(Default)]
struct Tally {
    all: usize,
    masked: usize,
    held: usize,
    shows: bool,
}

impl Tally {
    fn add(&mut self, path: &str, place: &str, secret: &str) {
        let text = place.replacen("@@", secret, 1);
        let is_masked = !holds_part(&Detector::default().mask(&text), secret, place);
        let is_held = !Detector::default().credentials(path, text.as_bytes()).is_empty();
        self.all += 1;
        self.masked += usize::from(is_masked);
        self.held += usize::from(is_held);
        if self.shows && !(is_masked && is_held) {
            println!("  missed (masked: {is_masked}, held: {is_held}) {path}: {text:?}");
        }
    }

    fn print(&self, name: &str) {
        let share = |count: usize| 100.0 * count as f64 / self.all as f64;
        let Self { all, masked, held, .. } = *self;
        println!(
            "{name}: {all} cases, {:.1}% masked, {:.1}% held back",
            share(masked),
            share(held)
        );
    }
}

fn catches(shows: bool) {
    let mut inventor = Inventor::new(17);
    let mut tally = Tally { shows, ..Tally::default() };
    for shape in key_shapes() {
        for (path, place) in KEY_PLACES.iter().cycle().take(DRAWS) {
            tally.add(path, place, &inventor.key(&shape));
        }
    }
    tally.print(&format!("keys with {} prefixes", key_shapes().count()));
    for (name, draw) in PASSWORDS {
        let mut tally = Tally { shows, ..Tally::default() };
        for (path, place) in cases(include_str!("../tests/places.txt")) {
            (0..DRAWS).for_each(|_| tally.add(path, &place, &draw(&mut inventor)));
        }
        tally.print(name);
        let mut tally = Tally::default();
        for (path, place) in cases(include_str!("../tests/nearby.txt")) {
            (0..DRAWS).for_each(|_| tally.add(path, &place, &draw(&mut inventor)));
        }
        tally.print("  only near a name");
    }
}

fn alarms(folders: &[String], shows: bool) {
    let detector = Detector::default();
    let mut files = 0;
    let mut lines = 0;
    let mut bytes = 0;
    let mut held = 0;
    let mut changed = 0;
    let started = Instant::now();
    for folder in folders {
        for file in WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
            let Ok(text) = fs::read_to_string(file.path()) else { continue };
            let path = file.path().strip_prefix(folder).unwrap_or(file.path()).to_string_lossy();
            files += 1;
            bytes += text.len();
            let found = detector.credentials(&path, text.as_bytes());
            held += usize::from(!found.is_empty());
            if let Some(first) = found.first().filter(|_| shows) {
                let first = String::from_utf8_lossy(first);
                println!("  held {}: {first:.80}", file.path().display());
            }
            for line in text.lines() {
                lines += 1;
                let masked = detector.mask(line);
                changed += usize::from(masked != line);
                if shows && masked != line {
                    let same = line.bytes().zip(masked.bytes()).take_while(|(a, b)| a == b).count();
                    let near = &line[line.floor_char_boundary(same.saturating_sub(50))..];
                    println!("  masked {:.120}", near.trim());
                }
            }
        }
    }
    println!("{files} files, {lines} lines, {} MB in {:.1?}", bytes >> 20, started.elapsed());
    println!("{held} files held back, {changed} lines changed by masking");
}

fn main() {
    let shows = env::args().any(|argument| argument == "--show");
    let folders: Vec<_> = env::args().skip(1).filter(|it| !it.starts_with("--")).collect();
    if folders.is_empty() { catches(shows) } else { alarms(&folders, shows) }
}
