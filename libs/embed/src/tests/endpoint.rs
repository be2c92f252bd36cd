use std::time::Duration;

use serde_json::{Value, json};

use super::{
    assert_close, code,
    server::{Reply, Request, Server, head},
};
use crate::{Embedder, Error, Source};

const KEY: &str = "sk-very-secret";
const PATIENT: Duration = Duration::from_secs(60);

fn source(url: &str, model: &str, dimension: Option<usize>, timeout: Duration) -> Source {
    let url = url.to_owned();
    let model = model.to_owned();
    Source::Endpoint { url, model, api_key: Some(KEY.into()), dimension, timeout }
}

fn embedder(server: &Server) -> Embedder {
    let url = format!("{}/v1/embeddings", server.url);
    Embedder::open(&source(&url, "small", None, PATIENT)).unwrap()
}

fn inputs(request: &Request) -> Vec<String> {
    match serde_json::from_slice::<Value>(&request.body).unwrap()["input"].take() {
        Value::String(text) => vec![text],
        texts => serde_json::from_value(texts).unwrap(),
    }
}

/// Gives each of the first `most` texts the vector `[its length, 1]`, last text first.
fn measuring(most: usize) -> Server {
    Server::start(move |request| {
        let item =
            |(at, text): (usize, &String)| json!({ "index": at, "embedding": [text.len(), 1] });
        let data: Vec<_> = inputs(request).iter().take(most).enumerate().rev().map(item).collect();
        Reply::status(200, json!({ "data": data }).to_string())
    })
}

fn assert_measures_forty_texts(server: &Server) {
    let texts: Vec<String> = (1..=40).map(|length| "x".repeat(length)).collect();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let vectors = embedder(server).embed(&texts).unwrap();
    let lengths: Vec<_> = vectors.iter().map(|v| (v[0] / v[1]).round() as usize).collect();
    assert_eq!(lengths, Vec::from_iter(1..=40));
}

/// The code of the error, which must not show the key wherever that was given or repeated.
fn failure(reply: Reply, timeout: Duration) -> &'static str {
    let mut reply = Some(reply);
    let server = Server::start(move |_| reply.take().unwrap());
    let url = format!("{}/embed?key={KEY}", server.url.replace("//", &format!("//me:{KEY}@")));
    let source = source(&url, "small", Some(2), timeout);
    let embedder = Embedder::open(&source).unwrap();
    let error = embedder.embed(&["text"]).unwrap_err();
    let shown = format!("{error} {error:?} {source:?} {}", embedder.tag());
    assert!(!shown.contains(KEY), "{shown}");
    error.code
}

#[test]
fn a_text_is_posted_with_the_model_and_the_key() {
    let server = Server::start(|_| Reply::status(200, r#"{"data":[{"embedding":[3,4]}]}"#));
    assert_close(&embedder(&server).embed(&["olá"]).unwrap()[0], &[0.6, 0.8]);

    let request = server.requests().remove(0);
    assert_eq!(request.path, "/v1/embeddings");
    assert_eq!(request.authorization, Some(format!("Bearer {KEY}")));
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    assert_eq!(body, json!({ "model": "small", "input": "olá" }));
}

#[test]
fn many_texts_go_in_batches_and_come_back_in_order() {
    let server = measuring(usize::MAX);
    assert_measures_forty_texts(&server);
    let sizes: Vec<_> = server.requests().iter().map(|request| inputs(request).len()).collect();
    assert_eq!(sizes, [16, 16, 8]);
}

#[test]
fn an_endpoint_that_ignores_batches_gets_one_text_at_a_time() {
    assert_measures_forty_texts(&measuring(1));
}

#[test]
fn an_answer_that_leaves_a_text_out_is_refused() {
    assert_eq!(code(embedder(&measuring(2)).embed(&["a", "b", "c"])), Error::BAD_ANSWER);
}

#[test]
fn empty_and_huge_texts_are_made_acceptable() {
    let server = measuring(usize::MAX);
    embedder(&server).embed(&["", &"語".repeat(100_000)]).unwrap();
    assert_eq!(inputs(&server.requests()[0]), [" ".to_owned(), "語".repeat(2666)]);
}

#[test]
fn an_endpoint_that_hangs_times_out() {
    for sent in [Vec::new(), head(200, 100)] {
        assert_eq!(failure(Reply::Hang(sent), Duration::from_millis(200)), Error::TIMEOUT);
    }
}

#[test]
fn each_bad_answer_has_its_code() {
    let vector = |numbers| format!(r#"{{"data":[{{"embedding":[{numbers}]}}]}}"#);
    let echo = format!(r#"{{"error":"wrong key {KEY}"}}"#);
    for (status, body, expected) in [
        (429, echo.clone(), Error::RATE_LIMITED),
        (401, echo.clone(), Error::REFUSED),
        (500, echo.clone(), Error::REFUSED),
        (200, vector("1,2,3"), Error::WRONG_DIMENSION),
        (200, vector("1,NaN"), Error::INVALID_VECTOR),
        (200, vector("1,null"), Error::INVALID_VECTOR),
        (200, vector("Infinity,-Infinity"), Error::INVALID_VECTOR),
        (200, vector("1,1e300"), Error::INVALID_VECTOR),
        (200, vector("0,0"), Error::INVALID_VECTOR),
        (200, format!("<html>{KEY}</html>"), Error::BAD_ANSWER),
        (200, echo, Error::BAD_ANSWER),
        (200, r#"{"data":[]}"#.into(), Error::BAD_ANSWER),
        (200, vector("1,2") + &" ".repeat(1 << 20), Error::BAD_ANSWER),
    ] {
        assert_eq!(failure(Reply::status(status, &body), PATIENT), expected, "{body:.60}");
    }
}

#[test]
fn a_server_that_hangs_up_or_does_not_speak_http_is_unreachable() {
    for sent in [String::new(), format!("{KEY}\r\n\r\n")] {
        assert_eq!(failure(Reply::Close(sent.into()), PATIENT), Error::UNREACHABLE);
    }
}

#[test]
fn texts_do_not_follow_a_redirect() {
    let elsewhere = measuring(1);
    assert_eq!(failure(Reply::redirect(&elsewhere.url, ""), PATIENT), Error::REFUSED);
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn malformed_settings_are_refused_on_opening() {
    let server = measuring(1);
    for url in ["", "embeddings", &server.url.replace("http", "ftp")] {
        assert_eq!(code(Embedder::open(&source(url, "small", None, PATIENT))), Error::BAD_SETTING);
    }
    let settings = json!({ "endpoint": { "url": server.url, "model": "m", "api_key": "a\nb" } });
    let source = serde_json::from_value(settings).unwrap();
    assert_eq!(code(Embedder::open(&source)), Error::BAD_SETTING);
}

#[test]
fn the_tag_changes_with_the_server_the_model_and_the_dimension() {
    let one = measuring(1);
    let other = measuring(1);
    let tag = |server: &Server, model, dimension| {
        Embedder::open(&source(&server.url, model, dimension, PATIENT)).unwrap().tag().to_owned()
    };
    let first = tag(&one, "small", None);
    assert_eq!(first, tag(&one, "small", Some(0)));
    assert_ne!(first, tag(&other, "small", None));
    assert_ne!(first, tag(&one, "large", None));
    assert_ne!(first, tag(&one, "small", Some(2)));
}
