//! Fitting records to a version's schema. Whatever that cuts is noted, to be declared.

use std::collections::BTreeSet;

use malote_api::Result;
use malote_store::RecordId;
use malote_views::export::records::items;
use serde_json::{Map, Value, json};

use super::{
    reading::too_large,
    schema::{LAST_OF_AXON, Presence, Type, is_uuid, length},
};

pub(super) struct Fitter {
    pub version: u8,
    /// Such as `project.tasks[].title`.
    pub shortened: BTreeSet<String>,
}

impl Fitter {
    fn text(&mut self, text: &str, [least, most]: [usize; 2], path: &str) -> Value {
        let text = text.replace(char::REPLACEMENT_CHARACTER, "?");
        if length(&text) <= most {
            return if length(text.trim()) < least { "-".into() } else { text.into() };
        }
        self.shortened.insert(path.into());
        let mut units = 0;
        let fits = |letter: &char| {
            units += letter.len_utf16();
            units < most
        };
        text.chars().take_while(fits).chain(['…']).collect::<String>().into()
    }

    pub fn fit(&mut self, kind: Type, value: &Value, path: &str) -> Result<Value> {
        let text = value.as_str().unwrap_or_default();
        Ok(match kind {
            Type::Loose(fields) | Type::Strict(fields) => {
                let mut fitted = Map::new();
                let version = self.version;
                for field in fields.iter().filter(|field| field.written_from <= version) {
                    let below = format!("{path}.{}", field.name);
                    let value = match (&value[field.name], field.presence) {
                        (Value::Null, Presence::Optional) => continue,
                        (Value::Null, Presence::Nullable | Presence::Defaulted) => Value::Null,
                        (value, _) => self.fit(field.kind, value, below.trim_start_matches('.'))?,
                    };
                    fitted.insert(field.name.into(), value);
                }
                fitted.into()
            }
            Type::List(of, most) => {
                let all = items(value);
                let most = if self.version > LAST_OF_AXON { usize::MAX } else { most };
                // Others may name a record, so a collection is never cut.
                if all.len() > most && !path.contains("[]") {
                    return Err(too_large(format!(
                        "would have {} of {path}, and this version allows {most}",
                        all.len()
                    )));
                }
                self.shortened.extend((all.len() > most).then(|| path.to_owned()));
                all.iter()
                    .take(most)
                    .map(|item| self.fit(*of, item, &format!("{path}[]")))
                    .collect::<Result<_>>()?
            }
            Type::Text(..) if self.version > LAST_OF_AXON => text.into(),
            _ if self.version > LAST_OF_AXON => value.clone(),
            Type::Text(allowed, kept) => self.text(text, kept.unwrap_or(allowed), path),
            Type::Name(_) => self.text(text, [1, 80], path),
            Type::Uuid if !is_uuid(text) => json!(RecordId::derived("exported id", &text)),
            _ => value.clone(),
        })
    }
}
