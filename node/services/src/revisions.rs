//! Merging two revisions of a document, field by field and line by line.

use std::collections::BTreeMap;

use malote_api::{Code, Result};
use malote_records::{
    items::{ItemType, Touch},
    revisions::{self, FORKED, HEADS, RevisionRow, get, write},
};
use malote_store::{RecordId, Role, SpaceId, View};
use serde_json::{Map, Value};

use crate::Machine;

/// Comparing longer texts that have little in common would hold the node up.
const MOST_LINES: usize = 5000;
const MOST_ANCESTORS: usize = 10_000;

/// The latest revision that both grew from.
fn base(view: View<'_>, heads: [&RevisionRow; 2]) -> Result<Option<RevisionRow>> {
    // By order and id: which of the two it was reached from, as bits.
    let mut queue: BTreeMap<_, u8> = heads
        .iter()
        .zip([1, 2])
        .map(|(head, side)| ((head.origin.order, head.revised.id), side))
        .collect();
    for _ in 0..MOST_ANCESTORS {
        let Some(((_, id), sides)) = queue.pop_last() else { break };
        let revision = get(view, id)?;
        if sides == 3 {
            return Ok(Some(revision));
        }
        for &parent in &revision.revised.parents {
            if let Some(parent) = view.get(revisions::REVISIONS, parent)? {
                *queue.entry((parent.origin.order, parent.revised.id)).or_default() |= sides;
            }
        }
    }
    Ok(None)
}

fn merge_field(name: &str, [base, ours, theirs]: [&Value; 3]) -> Option<Value> {
    let lines = |value: &Value| {
        Some(format!("{}\n", value.as_str().unwrap_or_default()))
            .filter(|text| text.lines().count() <= MOST_LINES)
    };
    match () {
        // What an agent had a hand in is no longer the person's word alone.
        () if name == "sourceKind" && ours != theirs => {
            Some(if ours == "human_directive" { theirs } else { ours }.clone())
        }
        () if ours == theirs || theirs == base => Some(ours.clone()),
        () if ours == base => Some(theirs.clone()),
        () => Some(
            diffy::merge(&lines(base)?, &lines(ours)?, &lines(theirs)?).ok()?.trim_end().into(),
        ),
    }
}

fn merged(view: View<'_>, heads: [&RevisionRow; 2]) -> Result<Option<Map<String, Value>>> {
    let base =
        base(view, heads)?.map_or(Ok(Some(Value::Null)), |base| view.read(base.revised.content))?;
    let (Some(base), Some(ours), Some(theirs)) =
        (base, view.read(heads[0].revised.content)?, view.read(heads[1].revised.content)?)
    else {
        return Ok(None);
    };
    let names = [&ours, &theirs].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    Ok(names
        .map(|name| {
            Some((name.clone(), merge_field(name, [&base[name], &ours[name], &theirs[name]])?))
        })
        .collect())
}

/// Writes every clean merge that a space allows now.
pub fn merge_forks(machine: &mut Machine, space: SpaceId) -> Result<()> {
    let mut documents = machine.store.view(space).scan(FORKED, ()).all()?;
    while let Some(document) = documents.pop() {
        let view = machine.store.view(space);
        let heads = view.require(HEADS, document)?;
        let heads: Vec<_> =
            heads.into_iter().filter(|&(in_time, ..)| in_time).map(|(.., id)| id).collect();
        let pairs = heads.iter().enumerate().flat_map(|(index, &first)| {
            heads[index + 1..].iter().map(move |&second| [first, second])
        });
        for mut pair in pairs {
            pair.sort();
            let id = RecordId::derived("merge", &pair);
            let view = machine.store.view(space);
            if machine.unmergeable.contains(&id)
                || !view.may_write_as(machine.store.device(), Role::Collaborator)?
                || view.get(revisions::REVISIONS, id)?.is_some()
            {
                continue;
            }
            let ours = get(view, pair[0])?;
            let theirs = get(view, pair[1])?;
            let content = merged(view, [&ours, &theirs])?;
            let is_item = ItemType::Content.row(view, document)?.is_some();
            let Some(content) = content else {
                // With a text still to come, it may yet merge.
                if view.missing_texts()?.is_empty() {
                    machine.unmergeable.insert(id);
                }
                continue;
            };
            let mut draft = machine.draft();
            write(&mut draft, document, id, &[&ours.revised, &theirs.revised], &content);
            if is_item {
                ItemType::Content.touch(&mut draft, document, Touch::Edited);
            }
            match machine.write_as(space, "malote", "merge_revisions", draft) {
                Err(too_large) if too_large.code == Code::InvalidInput => {
                    machine.unmergeable.insert(id);
                }
                written => written.map(|()| documents.push(document))?,
            }
            break;
        }
    }
    Ok(())
}
