//! A mock of an endpoint that turns texts into vectors.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

/// Texts about pets point one way, those about money another, and the rest a third.
#[derive(Default)]
pub struct Mock {
    pub fault: &'static str,
    pub texts: Vec<String>,
    pub headers: String,
}

fn vector(text: &str) -> [f32; 3] {
    let has = |words: [&str; 2]| words.iter().any(|word| text.contains(word));
    match (has(["cat", "feline"]), has(["invoice", "money"])) {
        (true, _) => [1.0, 0.0, 0.0],
        (_, true) => [0.0, 1.0, 0.0],
        _ => [0.0, 0.0, 1.0],
    }
}

fn answer(stream: TcpStream, mock: &Mutex<Mock>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let mut headers = String::new();
    while !headers.ends_with("\r\n\r\n") {
        reader.read_line(&mut headers).ok().filter(|&read| read > 0)?;
    }
    let length =
        headers.to_lowercase().split("content-length: ").nth(1)?.lines().next()?.parse().ok()?;
    let request: Value = serde_json::from_reader(reader.by_ref().take(length)).ok()?;
    let texts: Vec<String> = match &request["input"] {
        Value::String(one) => vec![one.clone()],
        many => serde_json::from_value(many.clone()).ok()?,
    };
    let fault = {
        let mut mock = mock.lock().unwrap();
        mock.texts.extend(texts.clone());
        mock.headers = headers;
        if texts.iter().any(|text| text.contains("poison")) { "400" } else { mock.fault }
    };
    let item = |text: &String| match fault {
        "short" => r#"{"embedding":[1,0]}"#.to_owned(),
        "nan" => r#"{"embedding":[NaN,0,1]}"#.to_owned(),
        _ => json!({ "embedding": vector(text) }).to_string(),
    };
    if fault == "hang" {
        return reader.read(&mut [0]).ok().map(drop);
    }
    let body = format!(r#"{{"data":[{}]}}"#, texts.iter().map(item).collect::<Vec<_>>().join(","));
    let status = fault.parse().unwrap_or(200);
    write!(
        &stream,
        "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    )
    .ok()
}

/// Its URL, and what it does.
pub fn endpoint() -> (String, Arc<Mutex<Mock>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mock = Arc::<Mutex<Mock>>::default();
    let url = format!("http://{}/v1/embeddings", listener.local_addr().unwrap());
    let shared = mock.clone();
    thread::spawn(move || {
        for (stream, mock) in listener.incoming().flatten().zip(std::iter::repeat(shared)) {
            thread::spawn(move || answer(stream, &mock));
        }
    });
    (url, mock)
}
