//! A line of the transcript. Each field is parsed only when it is asked for, and one of an
//! unexpected type counts as absent.

use std::borrow::Cow;

use malote_base::Timestamp;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    pub fn json(self) -> &'a str {
        self.0.map_or("null", RawValue::get)
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }

    pub fn value(self) -> Value {
        self.parse().unwrap_or_default()
    }

    /// A name or an id, in which nothing is escaped; empty if there is none.
    pub fn word(self) -> &'a str {
        self.json().strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or_default()
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        match self.word() {
            "" => None,
            escaped if escaped.contains('\\') => self.parse().map(Cow::Owned),
            plain => Some(Cow::Borrowed(plain)),
        }
    }

    fn time(self) -> Option<Timestamp> {
        let word = Some(self.word()).filter(|word| !word.is_empty())?;
        word.parse::<jiff::Timestamp>().ok().map(Timestamp::from)
    }

    pub fn is_true(self) -> bool {
        self.json() == "true"
    }

    /// Content, which is a text or a list of blocks.
    pub fn blocks(self) -> Vec<Block<'a>> {
        if self.json().starts_with('"') {
            return vec![Block { text: self, ..Block::default() }];
        }
        self.parse().unwrap_or_default()
    }

    /// All the text of such content.
    pub fn words(self) -> String {
        words_of(&self.blocks())
    }

    /// A field of this one.
    pub fn inner(self) -> Inner<'a> {
        self.parse().unwrap_or_default()
    }
}

pub fn words_of(blocks: &[Block<'_>]) -> String {
    blocks.iter().filter_map(|block| block.text.text()).collect::<Vec<_>>().join("\n")
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub subtype: Field<'a>,
    pub uuid: Field<'a>,
    pub parent_uuid: Field<'a>,
    pub session_id: Field<'a>,
    pub forked_from: Field<'a>,
    timestamp: Field<'a>,
    pub cwd: Field<'a>,
    pub git_branch: Field<'a>,
    pub agent_id: Field<'a>,
    pub is_sidechain: Field<'a>,
    pub is_meta: Field<'a>,
    pub is_compact_summary: Field<'a>,
    pub is_api_error_message: Field<'a>,
    pub error: Field<'a>,
    pub origin: Field<'a>,
    pub prompt_source: Field<'a>,
    pub message: Field<'a>,
    pub tool_use_result: Field<'a>,
    pub attachment: Field<'a>,
    pub operation: Field<'a>,
    pub reason: Field<'a>,
    pub content: Field<'a>,
    pub data: Field<'a>,
    /// It is a sub-agent's, and came inside a `progress` record.
    #[serde(skip)]
    pub is_embedded: bool,
    /// What `timestamp` says.
    #[serde(skip)]
    time: Option<Timestamp>,
}

/// The fields that are read of the objects within a record.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Inner<'a> {
    pub r#type: Field<'a>,
    pub kind: Field<'a>,
    pub model: Field<'a>,
    pub content: Field<'a>,
    #[serde(rename = "stop_reason")]
    pub stop_reason: Field<'a>,
    pub message: Field<'a>,
    pub agent_id: Field<'a>,
    pub session_id: Field<'a>,
    pub prompt: Field<'a>,
    pub command_mode: Field<'a>,
    pub origin: Field<'a>,
    pub is_meta: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub text: Field<'a>,
    pub id: Field<'a>,
    pub name: Field<'a>,
    pub input: Field<'a>,
    pub tool_use_id: Field<'a>,
    pub content: Field<'a>,
    pub is_error: Field<'a>,
}

impl<'a> Record<'a> {
    /// A `progress` record gives the sub-agent's record in it, if it has one.
    pub fn parse(line: &'a str) -> serde_json::Result<Self> {
        let mut record: Self = serde_json::from_str(line)?;
        record.time = record.timestamp.time();
        let data = if record.kind.word() == "progress" { record.data } else { Field::default() };
        let data = data.inner();
        let inner = data.message.parse::<Self>().filter(|_| !data.agent_id.word().is_empty());
        let Some(inner) = inner else { return Ok(record) };
        Ok(Self {
            kind: inner.kind,
            uuid: inner.uuid,
            time: inner.timestamp.time().or(record.time),
            message: inner.message,
            tool_use_result: inner.tool_use_result,
            agent_id: data.agent_id,
            is_embedded: true,
            ..record
        })
    }

    pub fn at(&self) -> Option<Timestamp> {
        self.time
    }

    /// Whether it is one of the conversation, and not the client's bookkeeping.
    pub fn is_spoken(&self) -> bool {
        matches!(self.kind.word(), "user" | "assistant")
    }

    /// The id of the sub-agent whose record it is. Early versions gave none.
    pub fn subagent(&self) -> Option<&'a str> {
        let id = Some(self.agent_id.word()).filter(|id| !id.is_empty());
        (self.is_embedded || self.is_sidechain.is_true()).then(|| id.unwrap_or("sidechain"))
    }
}

/// Whether a prompt with this origin is the person's. Early versions gave none.
pub fn is_human(origin: Field<'_>) -> bool {
    matches!(origin.inner().kind.word(), "" | "human")
}
