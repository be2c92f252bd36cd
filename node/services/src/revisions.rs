//! Merging two revisions of a document, field by field and line by line.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use malote_api::{Code, Result};
use malote_records::{
    items::{ItemType, Touch},
    revisions::{self, FORKED, HEADS, RevisionRow, get, write},
};
use malote_store::{RecordId, Role, SpaceId, Timestamp, View};
use serde_json::{Map, Value};

use crate::Machine;

/// Comparing longer texts that have little in common would hold the node up.
const MOST_LINES: usize = 5000;
const MOST_ANCESTORS: usize = 10_000;
/// How long a document's heads must stay the same before two merges are merged. By then devices
/// have the same heads, and so make the same merges. If each merged the first two that it saw,
/// three devices could go on for ever.
const QUIET: Duration = Duration::from_secs(5);

/// What merging remembers between steps.
#[derive(Default)]
pub struct Merges {
    /// A stop may have cut a wait short, so a node's first step looks at every space.
    has_started: bool,
    /// Those that were tried, and are not clean.
    unclean: BTreeSet<RecordId>,
    /// By space and document.
    waiting: BTreeMap<SpaceId, BTreeMap<RecordId, Wait>>,
}

struct Wait {
    heads: Vec<RecordId>,
    since: Timestamp,
}

impl Merges {
    pub fn next_look(&self) -> Option<Timestamp> {
        self.waiting.values().flat_map(BTreeMap::values).map(|wait| wait.since + QUIET).min()
    }
}

fn merge_id(parents: [RecordId; 2]) -> RecordId {
    RecordId::derived("merge", &parents)
}

fn is_merge(RevisionRow { revised, .. }: &RevisionRow) -> bool {
    revised.parents[..].try_into().is_ok_and(|parents| merge_id(parents) == revised.id)
}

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

/// Writes every clean merge that is possible now, where entries have come or a wait is over.
pub fn merge_forks(machine: &mut Machine) -> Result<()> {
    let mut spaces = machine.store.grown();
    if !std::mem::replace(&mut machine.merges.has_started, true) {
        spaces.extend(machine.store.view(SpaceId::DEVICE).spaces()?.iter().map(|space| space.id));
    }
    for (&space, waits) in &machine.merges.waiting {
        let is_over = waits.values().any(|wait| machine.now.has_waited(QUIET, wait.since));
        spaces.extend(is_over.then_some(space));
    }
    for space in spaces {
        let mut waits = machine.merges.waiting.remove(&space).unwrap_or_default();
        for document in machine.store.view(space).scan(FORKED, ()).all()? {
            merge_document(machine, space, document, waits.remove(&document))?;
        }
    }
    Ok(())
}

fn merge_document(
    machine: &mut Machine,
    space: SpaceId,
    document: RecordId,
    wait: Option<Wait>,
) -> Result<()> {
    if !machine.store.view(space).may_write_as(machine.store.device(), Role::Collaborator)? {
        return Ok(());
    }
    let mut heads = heads_in_time(machine.store.view(space), document)?;
    let wait = wait.filter(|wait| wait.heads == heads);
    let is_quiet = wait.as_ref().is_some_and(|wait| machine.now.has_waited(QUIET, wait.since));
    loop {
        match merge_first_pair(machine, space, &heads, is_quiet)? {
            Attempt::Written => heads = heads_in_time(machine.store.view(space), document)?,
            Attempt::Impossible => return Ok(()),
            Attempt::TooSoon => break,
        }
    }
    let wait = wait.filter(|wait| wait.heads == heads);
    let wait = wait.unwrap_or(Wait { heads, since: machine.now });
    machine.merges.waiting.entry(space).or_default().insert(document, wait);
    Ok(())
}

/// In the order of their ids, which is the same on every device.
fn heads_in_time(view: View<'_>, document: RecordId) -> Result<Vec<RecordId>> {
    let heads = view.require(HEADS, document)?.into_iter();
    let mut heads: Vec<_> = heads.filter(|&(in_time, ..)| in_time).map(|(.., id)| id).collect();
    heads.sort();
    Ok(heads)
}

enum Attempt {
    Written,
    TooSoon,
    Impossible,
}

fn merge_first_pair(
    machine: &mut Machine,
    space: SpaceId,
    heads: &[RecordId],
    is_quiet: bool,
) -> Result<Attempt> {
    let mut outcome = Attempt::Impossible;
    for (index, &first) in heads.iter().enumerate() {
        for &second in &heads[index + 1..] {
            match merge_pair(machine, space, [first, second], is_quiet)? {
                Attempt::Written => return Ok(Attempt::Written),
                Attempt::TooSoon => outcome = Attempt::TooSoon,
                Attempt::Impossible => {}
            }
        }
    }
    Ok(outcome)
}

fn merge_pair(
    machine: &mut Machine,
    space: SpaceId,
    pair: [RecordId; 2],
    is_quiet: bool,
) -> Result<Attempt> {
    let id = merge_id(pair);
    let view = machine.store.view(space);
    if machine.merges.unclean.contains(&id) || view.get(revisions::REVISIONS, id)?.is_some() {
        return Ok(Attempt::Impossible);
    }
    let ours = get(view, pair[0])?;
    let theirs = get(view, pair[1])?;
    if !is_quiet && is_merge(&ours) && is_merge(&theirs) {
        return Ok(Attempt::TooSoon);
    }
    let Some(content) = merged(view, [&ours, &theirs])? else {
        // With a text still to come, it may yet merge.
        if view.missing_texts()?.is_empty() {
            machine.merges.unclean.insert(id);
        }
        return Ok(Attempt::Impossible);
    };
    let document = ours.revised.document;
    let is_item = ItemType::Content.row(view, document)?.is_some();
    let mut draft = machine.draft();
    write(&mut draft, document, id, &[&ours.revised, &theirs.revised], &content);
    if is_item {
        ItemType::Content.touch(&mut draft, document, Touch::Edited);
    }
    match machine.write_as(space, "malote", "merge_revisions", draft) {
        Err(too_large) if too_large.code == Code::InvalidInput => {
            machine.merges.unclean.insert(id);
            Ok(Attempt::Impossible)
        }
        written => written.map(|()| Attempt::Written),
    }
}
