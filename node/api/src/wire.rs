//! What travels on the node's socket: one JSON value a line.
//!
//! Binaries of different versions meet here, so fields may be added and never changed.

use std::{ffi::OsString, io};

use malote_base::Language;
use malote_secrets::Environment;
use malote_store::Role;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::{OpError, Profile, Reply, SessionId};

/// A binary's age: its version, and then its file's time, which orders builds of one version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    pub version: semver::Version,
    #[serde(default)]
    pub built: u64,
}

impl Build {
    pub fn current() -> Self {
        let modified = std::env::current_exe().and_then(|path| path.metadata()?.modified()).ok();
        Self {
            version: env!("CARGO_PKG_VERSION").parse().expect("cargo checks the version"),
            built: modified
                .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
                .map_or(0, |age| age.as_secs()),
        }
    }
}

/// A client's first line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hello {
    pub build: Build,
    pub folder: OsString,
    pub role: Role,
    pub profile: Profile,
    pub session: SessionId,
    pub mcp: bool,
    #[serde(default)]
    pub language: Option<Language>,
    /// For the node to mask the secrets in it.
    #[serde(default)]
    pub environment: Environment,
}

/// The node's first line.
#[derive(Serialize, Deserialize)]
pub struct Welcome {
    pub build: Build,
    pub pid: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Call {
        /// Counts up within a session.
        id: u64,
        agent: String,
        operation: String,
        arguments: Box<RawValue>,
    },
    /// The node finishes what it has begun, and exits.
    Stop {},
}

#[derive(Serialize, Deserialize)]
pub struct Response<R = Reply> {
    pub id: u64,
    pub reply: R,
}

/// A `Reply` whose result is left as it came, for a client that only passes it on.
#[derive(Deserialize)]
pub struct RawReply {
    pub result: Result<Box<RawValue>, OpError>,
    pub notes: Vec<String>,
}

impl From<OpError> for RawReply {
    fn from(error: OpError) -> Self {
        Self { result: Err(error), notes: Vec::new() }
    }
}

impl From<RawReply> for Reply {
    fn from(RawReply { result, notes }: RawReply) -> Self {
        let read =
            |json: Box<RawValue>| serde_json::from_str(json.get()).map_err(OpError::internal);
        Self { result: result.and_then(read), notes }
    }
}

pub fn line(message: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec(message).expect("plain data always encodes into memory");
    bytes.push(b'\n');
    bytes
}

/// Reads up to a line break, or until `partial` has more than `most` bytes. `None` is the end of
/// the input. If the read is dropped, the next goes on from `partial`.
pub async fn read_line(
    input: &mut (impl AsyncBufRead + Unpin),
    partial: &mut Vec<u8>,
    most: usize,
) -> io::Result<Option<Vec<u8>>> {
    let room = most.saturating_add(1).saturating_sub(partial.len());
    input.take(room as u64).read_until(b'\n', partial).await?;
    Ok(Some(std::mem::take(partial)).filter(|line| !line.is_empty()))
}
