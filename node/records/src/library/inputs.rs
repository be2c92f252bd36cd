//! The library documents that a task requires: those that its contract names, by id or by a
//! title that may not exist yet, and those related to it as a `required_input`.

use malote_api::{
    Code, OpError, Phrase, Result, hint,
    input::Id,
    library::{
        InputStatus, RequiredInput,
        relations::{RelationKind, RelationLink, TargetType},
    },
};
use malote_store::{Applied, Draft, Projection, RecordId, Table, View};

use super::{ACTIVE, ALL, entry, relations};
use crate::{Context, context::ERASED, fields, items::ItemType, tasks};

/// The field of a task's contract.
pub(crate) const FIELD: &str = "requiredInputs";
/// By task: those that ever required anything, so that no other pays for a look.
const REQUIRING: Table<RecordId> = Table::new("task.requiring");
const SHORTEST_ID: usize = 8;

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) {
    let named = applied.fields.iter().filter(|field| field.name == FIELD).map(|field| field.record);
    let related = applied
        .entry
        .facts::<RelationLink>()
        .filter(is_requirement)
        .map(|related| related.target_id);
    named.chain(related).for_each(|task| state.put(REQUIRING, task, &task));
}

fn is_requirement(related: &RelationLink) -> bool {
    related.kind == RelationKind::RequiredInput && related.target_type == TargetType::Task
}

/// The item with this id, or else the last changed with this title; an active one if there is any.
fn named(view: View<'_>, name: &str) -> Result<Option<RecordId>> {
    if name.len() >= SHORTEST_ID
        && let Ok(row) = ItemType::Content.find(view, &Id::new(name), FIELD)
    {
        return Ok(Some(row.id));
    }
    let title = name.to_lowercase();
    for shelf in [ACTIVE, ALL].into_iter().filter(|_| name.parse::<RecordId>().is_err()) {
        for id in ItemType::Content.scan(view, shelf, ()).backwards().values()? {
            let id = id?;
            if fields::title(view, &view.record(id)?)?.to_lowercase() == title {
                return Ok(Some(id));
            }
        }
    }
    Ok(None)
}

/// The names as a contract keeps them: ids, for the documents that exist.
pub(crate) fn resolved(view: View<'_>, names: Vec<String>) -> Result<Vec<String>> {
    names
        .into_iter()
        .map(|name| Ok(named(view, &name)?.map_or(name, |id| id.to_string())))
        .collect()
}

/// Before a document is renamed: contracts that name it by its title get its id.
pub(super) fn pin(view: View<'_>, draft: &mut Draft, item: RecordId) -> Result<()> {
    for task in requiring(view)? {
        let mut names =
            fields::text::<Vec<String>>(view, &view.record(task)?, FIELD)?.unwrap_or_default();
        let before = names.clone();
        for name in names.iter_mut().filter(|name| name.parse::<RecordId>().is_err()) {
            if named(view, name)? == Some(item) {
                *name = item.to_string();
            }
        }
        if names != before {
            fields::Editor::new(view, draft, tasks::KIND, task)?.text(FIELD, Some(names))?;
        }
    }
    Ok(())
}

pub(crate) fn of_task(context: &Context<'_>, task: RecordId) -> Result<Vec<RequiredInput>> {
    let view = context.view;
    let mut inputs = Vec::<RequiredInput>::new();
    if view.get(REQUIRING, task)?.is_none() {
        return Ok(inputs);
    }
    if fields::is_unreadable::<Vec<String>>(view, &view.record(task)?, FIELD)? {
        inputs.push(RequiredInput {
            item_id: None,
            title: ERASED.into(),
            status: InputStatus::Missing,
            entry: None,
        });
    }
    let related = relations::to(view, task)?
        .into_iter()
        .filter(|relation| is_requirement(&relation.link))
        .map(|relation| relation.link.source_item_id.to_string());
    for name in fields::text::<Vec<String>>(view, &view.record(task)?, FIELD)?
        .into_iter()
        .flatten()
        .chain(related)
    {
        let entry = named(view, &name)?.map(|id| entry(context, id)).transpose()?.flatten();
        let (item_id, title) = entry
            .as_ref()
            .map_or((None, name), |entry| (Some(entry.item.id), entry.item.title.clone()));
        let status = match &entry {
            Some(entry) if entry.item.is_archived() => InputStatus::Archived,
            Some(entry) if !entry.revision.is_missing => InputStatus::Available,
            _ => InputStatus::Missing,
        };
        if item_id.is_none() || inputs.iter().all(|known| known.item_id != item_id) {
            inputs.push(RequiredInput { item_id, title, status, entry });
        }
    }
    Ok(inputs)
}

pub(crate) fn check(context: &Context<'_>, task: RecordId) -> Result<()> {
    let lacking = of_task(context, task)?.into_iter().filter(|input| !input.is_available());
    match lacking
        .map(|input| format!("{:?}, which is {}", input.title, input.status.name()))
        .collect::<Vec<_>>()
    {
        lacking if lacking.is_empty() => Ok(()),
        lacking => Err(OpError::new(
            Code::RequiredInputMissing,
            format!("task {task:.8} requires {}", lacking.join("; and ")),
            hint!(
                "Add or restore that in the library, or take it out of the task's {} or relations.";
                Phrase::RequiredInputs
            ),
        )),
    }
}

/// The tasks that ever required anything.
pub(crate) fn requiring(view: View<'_>) -> Result<Vec<RecordId>> {
    Ok(view.scan(REQUIRING, ()).all()?)
}
