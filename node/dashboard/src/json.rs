//! Reading an operation's result. What is absent reads as empty.

use malote_store::Timestamp;
use serde::Deserialize;
use serde_json::Value;

pub(super) trait Json {
    fn text(&self, field: &str) -> &str;
    /// None if it is empty, too.
    fn some(&self, field: &str) -> Option<&str>;
    fn number(&self, field: &str) -> u64;
    fn is(&self, field: &str) -> bool;
    fn time(&self, field: &str) -> Option<Timestamp>;
    fn list(&self, field: &str) -> &[Value];
    fn texts(&self, field: &str) -> Vec<&str>;
    /// Of a page, or of a bare array.
    fn items(&self) -> &[Value];
    fn present(&self) -> Option<&Value>;
}

impl Json for Value {
    fn text(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_default()
    }

    fn some(&self, field: &str) -> Option<&str> {
        Some(self.text(field)).filter(|text| !text.is_empty())
    }

    fn number(&self, field: &str) -> u64 {
        self[field].as_u64().unwrap_or_default()
    }

    fn is(&self, field: &str) -> bool {
        self[field] == true
    }

    fn time(&self, field: &str) -> Option<Timestamp> {
        Timestamp::deserialize(&self[field]).ok()
    }

    fn list(&self, field: &str) -> &[Value] {
        self[field].as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self, field: &str) -> Vec<&str> {
        self.list(field).iter().filter_map(Value::as_str).collect()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or_else(|| self.list("items"), Vec::as_slice)
    }

    fn present(&self) -> Option<&Value> {
        Some(self).filter(|value| !value.is_null())
    }
}
