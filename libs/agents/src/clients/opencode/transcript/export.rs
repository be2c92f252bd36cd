//! The document that `opencode export` writes.

use std::io;

use serde_json::value::RawValue;

use super::{MessageSink, Record, Store};
use crate::transcripts::LazyObject;

pub struct Export<'a> {
    pub session: LazyObject<'a>,
    /// It holds no other session, so none of a sub-agent.
    pub id: &'a str,
}

impl Store for Export<'_> {
    fn messages(&self, session: &str, sink: MessageSink<'_>) -> io::Result<()> {
        if session != self.id {
            return Ok(());
        }
        let record = |json: &str| Record {
            id: LazyObject::of(json).word("id").to_owned(),
            json: json.to_owned(),
        };
        for message in self.session.objects("messages") {
            let parts: Vec<&RawValue> = message.get("parts").unwrap_or_default();
            let parts = parts.iter().map(|part| record(part.get())).collect();
            sink(record(message.raw("info").unwrap_or_default()), parts)?;
        }
        Ok(())
    }

    fn revert(&self, _: &str) -> Option<String> {
        self.session.object("info").raw("revert").map(str::to_owned)
    }
}
