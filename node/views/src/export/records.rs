//! All of a project's records as plain JSON, in the shapes that its operations give. Every export
//! starts from these.

use malote_api::{Result, library::LibraryEntry};
use malote_records::{
    Context,
    library::{self, relations},
    revisions,
};
use serde_json::{Value, json};

/// An object with `project`, `charter`, and a list of each other kind, oldest first.
pub type Records = Value;

pub fn oldest_first(mut newest_first: Vec<Value>) -> Vec<Value> {
    newest_first.reverse();
    newest_first
}

/// Gives each record a field from another read, which takes its id as `key`.
pub fn with(
    mut records: Vec<Value>,
    field: &str,
    key: &str,
    read: impl Fn(Value) -> Result<Value>,
) -> Result<Vec<Value>> {
    for record in &mut records {
        record[field] = read(json!({ key: record["id"] }))?;
    }
    Ok(records)
}

pub fn documents(context: &Context<'_>) -> Result<Vec<Value>> {
    let mut entries = library::entries(context, library::ALL)?;
    entries.sort_by_key(|entry| entry.item.created_at);
    let whole = |LibraryEntry { item, .. }| {
        let ids = revisions::history(context.view, item.id).all()?.into_iter();
        let all = ids.map(|id| library::revision(context, revisions::get(context.view, id)?));
        let mut whole = json!(item);
        whole["revisions"] = json!(all.collect::<Result<Vec<_>>>()?);
        whole["relations"] = json!(relations::from_item(context, item.id)?);
        Ok(whole)
    };
    entries.into_iter().map(whole).collect()
}

/// Empty for a collection that is absent.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
