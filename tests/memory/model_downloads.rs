//! Downloading a model, from a hub on loopback that may serve other bytes than it should.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, channel},
    thread,
};

use data_encoding::HEXLOWER;
use malote_base::BestEffort;
use serde_json::{Map, json};
use sha2::{Digest, Sha256};

use crate::support::{Device, Ran, fixtures, git, work::assert_holds};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

/// A BERT model whose every weight is 1, with one layer.
fn write_model(folder: &Path) {
    let config = json!({
        "model_type": "bert", "vocab_size": 3, "type_vocab_size": 1, "hidden_size": 4,
        "intermediate_size": 4, "layer_norm_eps": 1e-12, "num_hidden_layers": 1,
        "num_attention_heads": 1, "max_position_embeddings": 16,
    });
    let tokenizer = json!({
        "pre_tokenizer": { "type": "WhitespaceSplit" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2] },
        "model": {
            "type": "WordLevel",
            "vocab": { "[UNK]": 0, "[CLS]": 1, "[SEP]": 2 },
            "unk_token": "[UNK]",
        },
    });
    let mut header = Map::new();
    let mut numbers = Vec::new();
    let mut add = |name: String, shape: &[usize]| {
        for (part, shape) in [("weight", shape), ("bias", &shape[..1])] {
            let start = numbers.len();
            numbers.extend(1f32.to_le_bytes().repeat(shape.iter().product()));
            let tensor =
                json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, numbers.len()] });
            header.insert(format!("{name}.{part}"), tensor);
        }
    };
    for (table, rows) in [("word", 3), ("position", 16), ("token_type", 1)] {
        add(format!("embeddings.{table}_embeddings"), &[rows, 4]);
    }
    for part in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        add(format!("{part}.LayerNorm"), &[4]);
    }
    for part in ["self.query", "self.key", "self.value", "output.dense"] {
        add(format!("encoder.layer.0.attention.{part}"), &[4, 4]);
    }
    for part in ["intermediate", "output"] {
        add(format!("encoder.layer.0.{part}.dense"), &[4, 4]);
    }
    let header = serde_json::to_vec(&header).unwrap();
    let weights = [&(header.len() as u64).to_le_bytes()[..], &header, &numbers].concat();
    fs::create_dir_all(folder).unwrap();
    let contents = [config.to_string().into(), tokenizer.to_string().into(), weights];
    for (file, bytes) in FILES.into_iter().zip(contents) {
        fs::write(folder.join(file), bytes).unwrap();
    }
}

/// Serves the model under any name, and `altered` with one byte more or other. Returns its URL, and
/// the requests' lines.
fn hub(folder: PathBuf, altered: &'static str) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (seen, requests) = channel();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            seen.send(head[0].clone()).best_effort();
            let file = head[0].split(' ').nth(1).unwrap().splitn(6, '/').last().unwrap();
            let Ok(mut bytes) = fs::read(folder.join(file)) else {
                write!(stream, "HTTP/1.1 404 \r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
                    .best_effort();
                continue;
            };
            let etag = match file.ends_with(".json") {
                true => git(&folder, &["hash-object", file]).trim().to_owned(),
                false => HEXLOWER.encode(&Sha256::digest(&bytes)),
            };
            match file == altered {
                true if file.ends_with(".json") => bytes.push(b'\n'),
                true => *bytes.last_mut().unwrap() ^= 1,
                false => {}
            }
            write!(
                stream,
                "HTTP/1.1 200 \r\nContent-Length: {}\r\nETag: \"{etag}\"\r\nX-Repo-Commit: \
                 {COMMIT}\r\nConnection: close\r\n\r\n",
                bytes.len()
            )
            .best_effort();
            if head[0].starts_with("GET") {
                stream.write_all(&bytes).best_effort();
            }
        }
    });
    (url, requests)
}

/// What `embeddings enable` came to, and what it asked the hub.
fn enable(device: &Device, altered: &'static str, flags: &[&str]) -> (Ran, Vec<String>) {
    let served = device.scratch.path().join("hub");
    write_model(&served);
    let (url, requests) = hub(served, altered);
    let mut command = device.command(&[&["--json", "embeddings", "enable"], flags].concat());
    (Ran::of(command.env("HF_ENDPOINT", url), b""), requests.try_iter().collect())
}

#[track_caller]
fn assert_refused(device: &Device, ran: &Ran, file: &str) {
    assert_holds(&ran.error().to_string(), &["download_failed", file, "checksum"]);
    assert_eq!(fs::read_dir(device.home.join("models")).unwrap().count(), 0);
    assert_eq!(device.json(&["embeddings", "status"])["enabled"], false);
}

#[test]
fn the_default_model_is_asked_for_at_its_pinned_revision_and_other_bytes_are_refused() {
    let laptop = Device::new("laptop");
    let (ran, requests) = enable(&laptop, "", &[]);
    assert_refused(&laptop, &ran, "config.json");
    assert_eq!(requests.len(), 1);
    assert_holds(&requests[0], &["/resolve/e8f8c211226b894fcb81acc59f3b34ba3efd5f42/"]);
}

#[test]
fn a_named_model_comes_from_one_revision_with_the_hubs_checksums() {
    let laptop = Device::new("laptop");
    for file in FILES {
        assert_refused(&laptop, &enable(&laptop, file, &["--model", "acme/tiny"]).0, file);
    }
    let (ran, requests) = enable(&laptop, "", &["--model", "acme/tiny"]);
    assert_eq!(ran.succeeded().json()["enabled"], true);
    assert!(requests[1..].iter().all(|line| line.contains(COMMIT)), "{requests:?}");
    let record = fixtures::load(&laptop.home.join("models/acme--tiny/revision.json"));
    assert_eq!(record["commit"], COMMIT);
}

#[test]
fn a_model_that_was_downloaded_with_no_revision_keeps_working() {
    let laptop = Device::with_project("laptop");
    let name = "sentence-transformers--paraphrase-multilingual-MiniLM-L12-v2";
    write_model(&laptop.home.join("models").join(name));
    let (ran, requests) = enable(&laptop, "", &[]);
    assert_eq!((ran.succeeded().json()["enabled"].take(), requests), (json!(true), Vec::new()));
}
