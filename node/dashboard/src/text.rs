//! A result's values as text.

use serde::Serialize;
use serde_json::Value;

/// On a page, a text that is absent and one that is empty are the same.
pub(crate) trait OptionalText {
    fn or_empty(&self) -> &str;

    fn non_empty(&self) -> Option<&str> {
        Some(self.or_empty()).filter(|text| !text.is_empty())
    }
}

impl OptionalText for str {
    fn or_empty(&self) -> &str {
        self
    }
}

impl OptionalText for Option<String> {
    fn or_empty(&self) -> &str {
        self.as_deref().unwrap_or_default()
    }
}

/// A status, a kind or a role, as the operations spell it. An absent one is empty.
pub(crate) fn spelling(word: impl Serialize) -> String {
    match serde_json::to_value(word) {
        Ok(Value::String(spelt)) => spelt,
        other => {
            debug_assert!(matches!(other, Ok(Value::Null)), "{other:?} is no word");
            String::new()
        }
    }
}
