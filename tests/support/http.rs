//! A client of the HTTP door, on one connection.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    time::Duration,
};

use serde_json::{Value, json};

use super::{Device, text};

pub struct Http {
    pub address: String,
    /// Sent with each request.
    pub headers: BTreeMap<&'static str, String>,
    stream: Option<BufReader<TcpStream>>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Answer {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// The token that a link of `malote dashboard` gives the browser.
    #[track_caller]
    pub fn welcome(&self) -> String {
        let (_, rest) = self.body.split_once("data-token=\"").expect("a page with a token");
        rest.split('"').next().unwrap().to_owned()
    }

    /// Such as "403 forbidden".
    #[track_caller]
    pub fn refusal(&self) -> String {
        format!("{} {}", self.status, self.json()["error"]["code"].as_str().unwrap_or_default())
    }
}

impl Device {
    /// Opens the door on a free port, and returns its address.
    pub fn serve(&self, flags: &[&str]) -> String {
        let url = self.json(&[&["serve", "--listen", "127.0.0.1:0"], flags].concat())["url"].take();
        text(&url).split("//").last().unwrap().to_owned()
    }

    /// The address that `malote dashboard` opens, and the path of its link.
    pub fn dashboard_link(&self, flags: &[&str]) -> (String, String) {
        let url = self.json(&[&["dashboard", "--no-open"], flags].concat())["url"].take();
        let (address, path) = text(&url).trim_start_matches("http://").split_once('/').unwrap();
        (address.into(), format!("/{path}"))
    }

    /// A client that is signed in as a browser is.
    pub fn dashboard(&self) -> Http {
        let (address, link) = self.dashboard_link(&[]);
        Http::bearing(&address, &Http::new(&address).get(&link).welcome())
    }

    /// `terms` are a name, and flags of `malote token create`.
    pub fn token(&self, terms: &[&str]) -> String {
        text(&self.json(&[&["token", "create"], terms].concat())["token"]).to_owned()
    }
}

impl Http {
    pub fn new(address: &str) -> Self {
        let headers = [
            ("Host", address),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
        ];
        Self {
            address: address.into(),
            headers: headers.map(|(name, value)| (name, value.into())).into(),
            stream: None,
        }
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.into());
        self
    }

    /// The same client, on a new connection.
    pub fn again(&self) -> Self {
        Self { address: self.address.clone(), headers: self.headers.clone(), stream: None }
    }

    pub fn bearing(address: &str, token: &str) -> Self {
        Self::new(address).with("Authorization", &format!("Bearer {token}"))
    }

    /// Sends a request's head, which promises a body of this length, and what is given of that.
    pub fn begin(&mut self, request: &str, length: usize, body: &str) {
        let stream = self
            .stream
            .get_or_insert_with(|| BufReader::new(TcpStream::connect(&self.address).unwrap()));
        stream.get_ref().set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        let headers: String =
            self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        stream
            .get_mut()
            .write_all(
                format!("{request} HTTP/1.1\r\n{headers}Content-Length: {length}\r\n\r\n{body}")
                    .as_bytes(),
            )
            .unwrap();
    }

    pub fn send_more(&mut self, body: &str) {
        self.stream.as_mut().unwrap().get_mut().write_all(body.as_bytes()).unwrap();
    }

    /// The next line; empty at the end.
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.stream.as_mut().unwrap().read_line(&mut line).unwrap();
        line
    }

    /// A stream's body is left to `line`.
    pub fn answer(&mut self) -> Answer {
        let (answer, body) = self.answer_in_bytes();
        Answer { body: String::from_utf8(body).unwrap(), ..answer }
    }

    pub fn download(&mut self, path: &str) -> Vec<u8> {
        self.begin(&format!("GET {path}"), 0, "");
        self.answer_in_bytes().1
    }

    fn answer_in_bytes(&mut self) -> (Answer, Vec<u8>) {
        let status =
            self.line().split(' ').nth(1).expect("the connection was closed").parse().unwrap();
        let header = |line: String| {
            line.split_once(": ")
                .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
        };
        let headers: BTreeMap<_, _> = std::iter::from_fn(|| header(self.line())).collect();
        let mut body =
            vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        self.stream.as_mut().unwrap().read_exact(&mut body).unwrap();
        // A refusal may leave the request unread, and so end the connection.
        self.stream.take_if(|_| status >= 400);
        (Answer { status, headers, body: String::new() }, body)
    }

    /// `request` is a method and a path.
    pub fn request(&mut self, request: &str, body: Value) -> Answer {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.begin(request, body.len(), &body);
        self.answer()
    }

    pub fn get(&mut self, path: &str) -> Answer {
        self.request(&format!("GET {path}"), Value::Null)
    }

    pub fn attempt(&mut self, operation: &str, arguments: Value) -> Answer {
        self.request(&format!("POST /api/v1/{operation}"), arguments)
    }

    #[track_caller]
    pub fn call(&mut self, operation: &str, arguments: Value) -> Value {
        let answer = self.attempt(operation, arguments);
        assert_eq!(answer.status, 200, "{operation}: {answer:?}");
        answer.json()
    }

    pub fn mcp(&mut self, method: &str, params: Value) -> Value {
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.request("POST /mcp?profile=full", message).json()["result"].take()
    }
}
