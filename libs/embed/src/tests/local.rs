use std::fs;

use safetensors::Dtype;
use serde_json::json;

use super::{
    assert_close, code, dot,
    tiny_model::{MAX_TOKENS, TinyModel, WORDS},
};
use crate::{
    Error,
    embedder::unit,
    local::folder::{CONFIG, MODULES, POOLING, SENTENCE, TOKENIZER, WEIGHTS},
};

#[test]
fn texts_of_every_length_match_the_textbook_alone_and_in_a_batch() {
    let model = TinyModel::new(1);
    let text = |length| (0..length).map(|at| WORDS[3 + at * length % 6]).collect::<Vec<_>>();
    let texts: Vec<String> = (0..MAX_TOKENS + 5).map(|length| text(length).join(" ")).collect();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    for mode in ["mean", "cls", "max"] {
        model.write(POOLING, json!({ "pooling_mode": mode }));
        let embedder = model.open().unwrap();
        let batch = embedder.embed(&texts).unwrap();
        for (at, text) in texts.iter().enumerate() {
            let tokens = model.token_vectors(text);
            let pool = |feature: usize| {
                let numbers = tokens.iter().map(|token| token[feature]);
                match mode {
                    "mean" => numbers.sum::<f32>() / tokens.len() as f32,
                    "cls" => tokens[0][feature],
                    _ => numbers.fold(f32::MIN, f32::max),
                }
            };
            let expected = unit(&(0..tokens[0].len()).map(pool).collect::<Vec<_>>()).unwrap();
            assert_close(&batch[at], &expected);
            assert_close(&embedder.embed(&[text]).unwrap()[0], &expected);
        }
    }
}

#[test]
fn no_texts_give_no_vectors() {
    assert!(TinyModel::new(1).open().unwrap().embed(&[]).unwrap().is_empty());
}

#[test]
fn a_model_that_asks_for_lower_case_gets_it() {
    let vectors = TinyModel::new(1).open().unwrap().embed(&["The CAT", "the cat"]).unwrap();
    assert_close(&vectors[0], &vectors[1]);
}

#[test]
fn a_plain_bert_with_half_size_weights_runs_too() {
    let model = TinyModel::new(1);
    let vector = || model.open().unwrap().embed(&["the cat sat"]).unwrap().remove(0);
    let exact = vector();
    model.save_weights(Dtype::F16, "bert.");
    for file in [MODULES, SENTENCE, POOLING] {
        fs::remove_file(model.path(file)).unwrap();
    }
    assert!(dot(&exact, &vector()) > 0.999);
}

#[test]
fn the_tag_follows_the_weights_and_settings_but_not_the_place() {
    let tag = |model: &TinyModel| model.open().unwrap().tag().to_owned();
    let model = TinyModel::new(1);
    let copy = TinyModel::new(1);
    assert_eq!(tag(&model), tag(&copy));
    assert_ne!(tag(&model), tag(&TinyModel::new(2)));
    copy.write(POOLING, json!({ "pooling_mode_cls_token": true }));
    assert_ne!(tag(&model), tag(&copy));
}

#[test]
fn a_missing_file_is_named() {
    for file in [CONFIG, TOKENIZER, WEIGHTS, POOLING] {
        let model = TinyModel::new(1);
        fs::remove_file(model.path(file)).unwrap();
        let error = model.open().err().unwrap();
        assert_eq!(error.code, Error::MODEL_INCOMPLETE);
        assert!(error.message.ends_with(file), "{error}");
    }
}

#[test]
fn a_damaged_file_is_named() {
    for file in [CONFIG, TOKENIZER, WEIGHTS, POOLING, MODULES, SENTENCE] {
        let model = TinyModel::new(1);
        let whole = fs::read(model.path(file)).unwrap();
        for damaged in [&whole[..whole.len() / 2], b"", b"a pointer left by git, not the file"] {
            fs::write(model.path(file), damaged).unwrap();
            let error = model.open().err().unwrap();
            assert_eq!(error.code, Error::MODEL_INVALID);
            assert!(error.message.contains(file), "{error}");
        }
    }
}

#[test]
fn settings_that_cannot_be_followed_are_refused() {
    for (file, key, value) in [
        (CONFIG, "model_type", json!("mpnet")),
        (CONFIG, "hidden_act", json!("relu")),
        (CONFIG, "hidden_size", json!(48)),
        (CONFIG, "num_attention_heads", json!(0)),
        (CONFIG, "num_hidden_layers", json!(3)),
        (SENTENCE, "max_seq_length", json!(2)),
        (POOLING, "pooling_mode_max_tokens", json!(true)),
        (TOKENIZER, "normalizer", json!({ "type": "Precompiled", "precompiled_charsmap": "?" })),
    ] {
        let model = TinyModel::new(1);
        model.set(file, key, value);
        assert_eq!(code(model.open()), Error::MODEL_INVALID, "{key}");
    }
    let model = TinyModel::new(1);
    model.write(MODULES, json!([{ "type": "sentence_transformers.models.Dense" }]));
    assert_eq!(code(model.open()), Error::MODEL_INVALID);
}

#[test]
fn a_tokenizer_of_another_model_is_an_error() {
    let model = TinyModel::new(1);
    let vocab = json!({ "[UNK]": 0, "dog": 900 });
    model.set(
        TOKENIZER,
        "model",
        json!({ "type": "WordLevel", "vocab": vocab, "unk_token": "[UNK]" }),
    );
    assert_eq!(code(model.open().unwrap().embed(&["dog"])), Error::MODEL_INVALID);
}

#[test]
fn weights_cut_short_while_in_use_are_an_error() {
    let model = TinyModel::new(1);
    let embedder = model.open().unwrap();
    fs::write(model.path(WEIGHTS), "").unwrap();
    assert_eq!(code(embedder.embed(&["the cat"])), Error::MODEL_INVALID);
}
