//! The local connection between a client and the node, which only their user can open.

use std::{
    fs, io,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

use rustix::process::geteuid;
pub use tokio::net::unix::{OwnedReadHalf as Reader, OwnedWriteHalf as Writer};
use tokio::net::{UnixListener, UnixStream};

use crate::BestEffort;

/// A socket's path must fit 104 bytes on macOS, and 108 on Linux.
const LONGEST_PATH: usize = 100;

/// In the data folder, unless that path is too long for a socket.
fn path(home: &Path) -> io::Result<PathBuf> {
    let real = home.canonicalize()?;
    let inside = real.join("node.sock");
    if inside.as_os_str().len() <= LONGEST_PATH {
        return Ok(inside);
    }
    // Not TMPDIR: clients give their servers different environments.
    let user = geteuid().as_raw();
    let shared = PathBuf::from(format!("/tmp/malote-{user}"));
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&shared)?;
    let found = fs::symlink_metadata(&shared)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!(
            "{} is not a folder of this user's alone",
            shared.display()
        )));
    }
    let hash = blake3::hash(real.as_os_str().as_encoded_bytes());
    Ok(shared.join(format!("{:.32}.sock", hash.to_hex().as_str())))
}

pub async fn connect(home: &Path) -> io::Result<(Reader, Writer)> {
    Ok(UnixStream::connect(path(home)?).await?.into_split())
}

/// A client that has connected.
pub struct Visitor(UnixStream);

impl Visitor {
    pub fn admit(self) -> io::Result<(Reader, Writer)> {
        let user = self.0.peer_cred()?.uid();
        if user != geteuid().as_raw() {
            return Err(io::Error::other(format!("user {user} is not the node's")));
        }
        Ok(self.0.into_split())
    }
}

pub struct Socket {
    listener: UnixListener,
    path: PathBuf,
    inode: u64,
}

impl Socket {
    /// The caller holds the node's lock, so any file in the way is stale.
    pub fn bind(home: &Path) -> io::Result<Self> {
        let path = path(home)?;
        fs::remove_file(&path).best_effort();
        let listener = UnixListener::bind(&path)?;
        Ok(Self { listener, inode: fs::metadata(&path)?.ino(), path })
    }

    /// False once the file was deleted or replaced.
    pub fn is_reachable(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|found| found.ino() == self.inode)
    }

    pub async fn accept(&mut self) -> io::Result<Visitor> {
        Ok(Visitor(self.listener.accept().await?.0))
    }

    pub fn remove(self) {
        if self.is_reachable() {
            fs::remove_file(&self.path).best_effort();
        }
    }
}
