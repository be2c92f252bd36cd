//! What travels on the node's socket: one JSON value a line.
//!
//! Binaries of different versions meet here, so fields may be added and never changed.

use std::{ffi::OsString, io};

use malote_base::Language;
use malote_secrets::Environment;
use malote_store::Role;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, value::RawValue};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::{Hint, HintPart, OpError, Profile, Reply, SessionId};

/// The most that a call's arguments may take, at any door.
pub const MAX_REQUEST_BYTES: usize = 8 << 20;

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
    /// The parts of an error's hint, which in the reply itself is only text.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "known_parts")]
    hint_parts: Vec<HintPart>,
}

/// None if a newer node sends a kind of part that is not known here.
fn known_parts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<HintPart>, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(input)?).unwrap_or_default())
}

impl Response {
    pub fn new(id: u64, reply: Reply) -> Self {
        let hint_parts = reply.result.as_ref().err().map(|error| error.hint.parts().to_vec());
        Self { id, reply, hint_parts: hint_parts.unwrap_or_default() }
    }
}

impl Response<RawReply> {
    pub(crate) fn into_reply(mut self) -> RawReply {
        if let Err(error) = &mut self.reply.result
            && !self.hint_parts.is_empty()
        {
            error.hint = Hint(self.hint_parts);
        }
        self.reply
    }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Code, hint, tasks::ListTasks};

    fn failure() -> OpError {
        OpError::new(Code::NotFound, "there is none", hint!("See {}.", ListTasks))
    }

    fn sent() -> Value {
        json!(Response::new(7, failure().into()))
    }

    fn hint_in(response: &Value) -> Hint {
        let read: Response<RawReply> = serde_json::from_slice(&line(response)).unwrap();
        read.into_reply().result.unwrap_err().hint
    }

    #[test]
    fn the_parts_of_a_hint_travel_beside_the_reply_that_older_clients_read() {
        let error =
            json!({ "code": "not_found", "message": "there is none", "hint": "See `list_tasks`." });
        assert_eq!(sent()["reply"], json!({ "result": { "Err": error }, "notes": [] }));
        assert_eq!(hint_in(&sent()), failure().hint);
    }

    #[test]
    fn a_hint_whose_parts_are_absent_or_unknown_is_plain_text() {
        let older = json!({ "id": 7, "reply": sent()["reply"] });
        let mut newer = sent();
        newer["hint_parts"][0] = json!({ "picture": "arrow" });
        for response in [older, newer] {
            assert_eq!(hint_in(&response), "See `list_tasks`.".into());
        }
    }
}
