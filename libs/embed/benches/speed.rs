//! How fast the model in `MALOTE_TEST_MODEL` embeds, and how fast its vectors are searched.
//!
//! Leaves its texts and vectors in a report, for `onnx_speed.py` to compare with.

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Instant,
};

use malote_embed::{Embedder, Source, Vectors};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;

const TEXTS: usize = 512;
const QUESTION: &str = "Why does the monthly report take so long?";
const STORED: usize = 100_000;
const DIMENSION: usize = 384;

fn main() {
    match env::var_os("MALOTE_TEST_MODEL") {
        Some(folder) => embedding(&PathBuf::from(folder)),
        None => println!("Embedding is left out: MALOTE_TEST_MODEL names no model's folder."),
    }
    searching();
}

fn embedding(folder: &Path) {
    let started = Instant::now();
    let embedder = Embedder::open(&Source::Folder(folder.into())).unwrap();
    println!("load the model      {:8.1} ms, {}", milliseconds(started), memory());

    let question_ms = median_ms(51, || embedder.embed(&[QUESTION]).unwrap());
    println!("embed one question  {question_ms:8.1} ms");

    let mut texts = memories();
    let embed = |texts: &[String]| {
        embedder.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>()).unwrap()
    };
    let per_second = TEXTS as f64 * 1000.0 / median_ms(3, || embed(&texts));
    println!("embed {TEXTS} texts     {per_second:8.1} a second, {}", memory());

    // Not timed, but their vectors are compared too.
    texts.extend(["".into(), " \n".into(), "👩‍👩‍👧 ﬁ ½ 𓀀".into(), texts.join("\n")]);
    let report = json!({
        "question": QUESTION, "timed": TEXTS,
        "texts": texts, "vectors": embed(&texts), "per_second": per_second,
    });
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("embed-speed.json");
    fs::write(&path, report.to_string()).unwrap();
    println!("report in {}", path.display());
}

/// Texts of one to three sentences.
fn memories() -> Vec<String> {
    let sentences: Vec<&str> = include_str!("sentences.txt").lines().collect();
    let mut random = StdRng::seed_from_u64(1);
    let mut memory = |count| sentences.sample(&mut random, count).copied().collect::<Vec<_>>();
    (0..TEXTS).map(|index| memory(1 + index % 3).join(" ")).collect()
}

fn searching() {
    let mut random = StdRng::seed_from_u64(1);
    let mut vector = || (0..DIMENSION).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<_>>();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("vectors");
    let open = || Vectors::open(&path, "random").unwrap();
    let mut vectors = open();
    for index in 0..STORED {
        vectors.put(blake3::hash(&index.to_le_bytes()).into(), 0, 0, &vector()).unwrap();
    }
    vectors.flush().unwrap();
    let megabytes = fs::metadata(&path).unwrap().len() / 1_000_000;
    println!("{STORED} vectors of {DIMENSION} numbers, {megabytes} MB on disk");
    let nearest_ms = median_ms(51, || vectors.nearest(&vector(), 100, |_, _| true));
    println!("find the nearest 100{nearest_ms:8.1} ms");
    println!("compact             {:8.1} ms", median_ms(3, || vectors.compact().unwrap()));
    drop(vectors);
    println!("open                {:8.1} ms", median_ms(3, open));
}

fn median_ms<T>(runs: usize, mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let started = Instant::now();
        std::hint::black_box(work());
        milliseconds(started)
    };
    let mut times: Vec<f64> = (0..runs).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1000.0
}

fn memory() -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let megabytes = |field| {
        let kibibytes = status.split_whitespace().skip_while(|&word| word != field).nth(1)?;
        Some(kibibytes.parse::<u64>().ok()? * 1024 / 1_000_000)
    };
    match (megabytes("VmRSS:"), megabytes("VmHWM:")) {
        (Some(now), Some(peak)) => format!("{now} MB resident, {peak} MB at the peak"),
        _ => "memory unknown".into(),
    }
}
