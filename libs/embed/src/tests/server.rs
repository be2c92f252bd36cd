//! An HTTP server on loopback that answers as a test tells it to, well or badly.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use malote_base::BestEffort;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub authorization: Option<String>,
    pub body: Vec<u8>,
}

pub enum Reply {
    /// Sends these bytes, and closes the connection.
    Close(Vec<u8>),
    /// Sends these bytes, and then nothing until the client gives up.
    Hang(Vec<u8>),
}

impl Reply {
    pub fn status(status: u16, body: impl AsRef<[u8]>) -> Self {
        Self::Close([&head(status, body.as_ref().len()), body.as_ref()].concat())
    }

    /// Each of `headers` ends its line.
    pub fn redirect(to: &str, headers: &str) -> Self {
        let head = format!("HTTP/1.1 307 \r\nlocation: {to}\r\ncontent-length: 0\r\n{headers}");
        Self::Close(format!("{head}connection: close\r\n\r\n").into())
    }
}

pub fn head(status: u16, length: usize) -> Vec<u8> {
    format!("HTTP/1.1 {status} \r\ncontent-length: {length}\r\nconnection: close\r\n\r\n").into()
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(mut answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(request) = read_request(&stream) else { continue };
                seen.lock().unwrap().push(request.clone());
                let sent = match answer(&request) {
                    Reply::Close(bytes) => stream.write_all(&bytes),
                    Reply::Hang(bytes) => {
                        stream.write_all(&bytes).and_then(|()| stream.read_exact(&mut [0]))
                    }
                };
                sent.best_effort();
            }
        });
        Self { url, requests }
    }

    /// Those that came since the last call.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let lines: Vec<String> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name| lines.iter().find_map(|line| line.strip_prefix(name));
    let method = lines.first().and_then(|line| line.split(' ').next()).unwrap_or_default();
    let path = lines.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let authorization = header("authorization: ").map(str::to_owned);
    Ok(Request { method: method.to_owned(), path: path.to_owned(), authorization, body })
}
