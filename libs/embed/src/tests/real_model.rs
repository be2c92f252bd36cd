//! The default model, from the folder that `MALOTE_TEST_MODEL` names. Without it these say so
//! and pass, unless `MALOTE_TEST_ALL` is set.

use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    thread,
};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use tempfile::TempDir;

use super::assert_close;
use crate::{
    Embedder, Source, Vectors,
    local::{folder::Folder, tokenizer::Tokenizer},
};

const SENTENCES: &str = include_str!("../../benches/sentences.txt");

fn folder() -> Option<PathBuf> {
    let folder = env::var_os("MALOTE_TEST_MODEL").map(PathBuf::from);
    if folder.is_none() {
        assert!(env::var_os("MALOTE_TEST_ALL").is_none(), "this test needs MALOTE_TEST_MODEL");
        // Straight to the terminal, past the test harness.
        let test = thread::current().name().unwrap_or_default().to_owned();
        writeln!(io::stderr(), "skipped {test}: it needs MALOTE_TEST_MODEL").unwrap();
    }
    folder
}

fn embedder() -> Option<Embedder> {
    Some(Embedder::open(&Source::Folder(folder()?)).unwrap())
}

#[test]
fn a_portuguese_question_finds_english_text_that_shares_no_word_with_it() {
    let Some(embedder) = embedder() else { return };
    let place = TempDir::new().unwrap();
    let mut vectors = Vectors::open(place.path().join("vectors"), embedder.tag()).unwrap();
    let texts: Vec<&str> = SENTENCES.lines().collect();
    for (vector, line) in embedder.embed(&texts).unwrap().iter().zip(0..) {
        vectors.put([line; 32], 0, 0, vector).unwrap();
    }
    for (question, answer) in [
        ("Como evitar cobrar duas vezes pela mesma compra?", "Retry the payment"),
        ("Por que faltam conexões quando há muitos acessos simultâneos?", "The database"),
    ] {
        let query = embedder.embed(&[question]).unwrap().remove(0);
        let found = texts[usize::from(vectors.nearest(&query, 1, |_, _| true)[0].0[0])];
        assert!(found.starts_with(answer), "{question} found {found}");
    }
}

#[test]
fn vectors_start_as_those_of_sentence_transformers() {
    let Some(embedder) = embedder() else { return };
    let long = SENTENCES.repeat(100);
    for (text, start) in [
        ("Where is the rate limit configured?", [0.005174, 0.058271, 0.002991, -0.000177]),
        ("A emissão da nota fiscal falhou 🎉 缓存", [-0.053322, 0.029599, -0.010212, 0.009902]),
        ("", [0.055716, 0.020081, 0.005781, -0.007424]),
        (&long, [-0.000818, -0.014464, -0.064912, 0.001168]),
    ] {
        assert_close(&embedder.embed(&[text]).unwrap()[0][..4], &start);
    }
}

#[test]
fn tokens_are_those_of_the_tokenizers_library() {
    let Some(folder) = folder() else { return };
    let Folder { tokenizer: json, config, .. } = Folder::read(&folder).unwrap();
    let ours = Tokenizer::new(&json, &config).unwrap();
    let mut library = tokenizers::Tokenizer::from_bytes(json).unwrap();
    library.with_padding(None);
    assert_eq!(library.get_truncation().unwrap().max_length, config.max_tokens);

    let odd = "👩‍👩‍👧 𓀀𓀁 ﬁ½Ａ e\u{301} \0\t\u{a0} 東京タワー 한국어 مرحبا <s> </s> <mask> ▁";
    let mut texts: Vec<String> = SENTENCES.lines().chain(["", " ", odd]).map(Into::into).collect();
    texts.extend([SENTENCES.repeat(100), "語".repeat(20_000), "🎉".repeat(20_000)]);
    let characters: Vec<char> = SENTENCES.chars().chain(odd.chars()).collect();
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..2000 {
        let length = random.random_range(1..80);
        texts.push(characters.sample(&mut random, length).collect());
    }
    for text in texts {
        let expected = library.encode(text.trim(), true).unwrap();
        assert_eq!(ours.ids(&text).unwrap(), expected.get_ids(), "{text:.200}");
    }
}
