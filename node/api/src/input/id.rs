//! Ids as callers give them, and as they are shown.

use std::{borrow::Cow, fmt::Display};

use data_encoding::HEXLOWER;
use malote_store::{Table, View};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Code, OpError, OpName, Result, hint};

/// A record's id as a caller gives it: whole, or a prefix that only one record has.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Id(String);

impl From<&str> for Id {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl From<String> for Id {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<malote_store::RecordId> for Id {
    fn from(id: malote_store::RecordId) -> Self {
        Self(id.to_string())
    }
}

impl JsonSchema for Id {
    fn schema_name() -> Cow<'static, str> {
        "Id".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string" })
    }
}

/// How briefs and the CLI show an id.
pub fn short(id: impl Display) -> String {
    format!("{id:.8}")
}

impl Id {
    pub fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    fn digits(&self) -> String {
        self.0.replace('-', "").to_ascii_lowercase()
    }

    /// The whole bytes that it gives; none if it cannot be an id.
    pub fn prefix(&self) -> Option<Vec<u8>> {
        let digits = self.digits();
        HEXLOWER.decode(&digits.as_bytes()[..digits.len() / 2 * 2]).ok()
    }

    pub fn matches(&self, id: &[u8]) -> bool {
        let digits = self.digits();
        !digits.is_empty() && HEXLOWER.encode(id).starts_with(&digits)
    }

    /// The row that this id names in a table keyed by id. `field` is the argument's name, and
    /// `lister` the operation that shows such ids.
    pub fn find<V: DeserializeOwned>(
        &self,
        view: View<'_>,
        table: Table<V>,
        field: &str,
        lister: OpName,
    ) -> Result<V> {
        let mut found = Vec::new();
        if let Some(prefix) = self.prefix() {
            for row in view.scan(table, prefix.as_slice()).rows()? {
                let row = row?;
                found.extend(self.matches(&row.key).then_some(row.value));
                if found.len() > 1 {
                    break;
                }
            }
        }
        self.only(found, field, lister)
    }

    /// The one of the things that matched.
    pub fn only<V>(&self, mut found: Vec<V>, field: &str, lister: OpName) -> Result<V> {
        let given = format!("{:.64}", self.0);
        match (found.pop(), found.is_empty()) {
            (Some(only), true) => Ok(only),
            (Some(_), false) => Err(OpError::new(
                Code::AmbiguousId,
                format!("{field} {given:?} matches more than one"),
                hint!("Give more of its id; {} shows them."; lister),
            )),
            (None, _) => Err(OpError::new(
                Code::NotFound,
                format!("{field} {given:?} matches nothing here"),
                hint!("{} shows the ids."; lister),
            )),
        }
    }
}
