//! A named pipe, with a random name that is kept in the data folder. By default only its user and
//! administrators may write to a pipe, and the node says nothing before it is written to.

use std::{
    fs, io, mem,
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions},
};

use crate::BestEffort;

const NAME_FILE: &str = "node.pipe";
const ERROR_PIPE_BUSY: i32 = 231;

pub type Reader = Box<dyn AsyncRead + Send + Sync + Unpin>;
pub type Writer = Box<dyn AsyncWrite + Send + Sync + Unpin>;

fn halves(pipe: impl AsyncRead + AsyncWrite + Send + Sync + 'static) -> (Reader, Writer) {
    let (reader, writer) = tokio::io::split(pipe);
    (Box::new(reader), Box::new(writer))
}

pub async fn connect(home: &Path) -> io::Result<(Reader, Writer)> {
    // Anyone may take the name of a pipe whose node has died.
    if !super::super::has_node(home) {
        return Err(io::ErrorKind::NotFound.into());
    }
    let name = fs::read_to_string(home.join(NAME_FILE))?;
    loop {
        match ClientOptions::new().open(&name) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                tokio::time::sleep(Duration::from_millis(2)).await
            }
            opened => return opened.map(halves),
        }
    }
}

pub struct Visitor(NamedPipeServer);

impl Visitor {
    pub fn admit(self) -> io::Result<(Reader, Writer)> {
        Ok(halves(self.0))
    }
}

pub struct Socket {
    /// The instance that the next client gets.
    waiting: NamedPipeServer,
    name: String,
    file: PathBuf,
}

impl Socket {
    pub fn bind(home: &Path) -> io::Result<Self> {
        let name = format!(r"\\.\pipe\malote-{:032x}", rand::random::<u128>());
        let file = home.join(NAME_FILE);
        let waiting = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        fs::write(&file, &name)?;
        Ok(Self { waiting, name, file })
    }

    pub fn is_reachable(&self) -> bool {
        fs::read_to_string(&self.file).is_ok_and(|name| name == self.name)
    }

    pub async fn accept(&mut self) -> io::Result<Visitor> {
        let connected = self.waiting.connect().await;
        let pipe = mem::replace(&mut self.waiting, ServerOptions::new().create(&self.name)?);
        connected.map(|()| Visitor(pipe))
    }

    pub fn remove(self) {
        if self.is_reachable() {
            fs::remove_file(&self.file).best_effort();
        }
    }
}
