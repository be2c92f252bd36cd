//! Handing one line to a device that does not get the others' work. It gets the line as it stands:
//! the same branch may hold quite other prompts tomorrow.

use malote_store::{Key, Order, RecordId, Share, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    after_recording,
    facts::{BATCHES, LAST, SNAPSHOTS, SNAPSHOTS_OF},
    find_line,
    snapshots::{Stored, Summary},
    source_of,
};
use crate::{
    OpError,
    context::Context,
    core::{Machine, Scope},
    error::Result,
    features::{circle, projects},
    operation::Later,
};

/// Where to start a backward scan of a line's rows, which are keyed by `prefix` and an order. On a
/// device that has the line by a share, that passes over what came later.
pub(super) fn shared_end<K: Key>(
    view: View<'_>,
    line: RecordId,
    prefix: K,
) -> Result<Option<(K, Order, u8)>> {
    // A longer key sorts right after the last row's.
    Ok(view.received_until(line)?.map(|last| (prefix, last, 0)))
}

/// Hand a line of work to a device that does not get trails and snapshots: its trail so far, and its
/// newest snapshot. What is recorded there later stays private.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShareLine {
    /// Its id, its device, its branch, or device:branch.
    line_id: String,
    /// The name or id of the device that gets it.
    device: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Shared {
    /// The line's.
    id: RecordId,
    branch: Option<String>,
    /// The name of the device that gets it.
    device: String,
    /// False if that device gets the line anyway, and nothing was written.
    created: bool,
    /// Whether any of its trail goes. What was recorded as `local` does not.
    trail: bool,
    snapshot: Option<Summary>,
    /// The line whose work this one took up. Its trail is not handed over with it.
    took_up: Option<RecordId>,
}

fn refusal(message: String, hint: &str) -> OpError {
    OpError::new("forbidden", message, hint)
}

/// The share to write, unless none is needed.
fn prepare(context: &Context<'_>, input: &ShareLine) -> Result<(Option<Share>, Shared)> {
    let view = context.view;
    let line = find_line(context, &input.line_id)?;
    let member = circle::find(view, &input.device)?;
    if view.role_of(member.device)?.is_none() {
        return Err(refusal(
            format!("{} does not have the project {:?}", member.name, projects::name(view)?),
            "`malote devices` shows what each device has, and `malote devices set` changes it.",
        ));
    }
    let Some((last, _)) = view.get(LAST, line.id)? else {
        return Err(refusal(
            format!("line {:.8} was recorded as local, and never leaves this device", line.id),
            "`malote capture` chooses how work is recorded from now on.",
        ));
    };
    let author = view.entry(last.entry())?.device;
    if author != context.device && !view.gets_work(context.device)? {
        return Err(refusal(
            format!("line {:.8} is the work of {}, and not this device's", line.id, line.device),
            "Share it from that device.",
        ));
    }
    let snapshot = view.scan(SNAPSHOTS_OF, line.id).backwards().first()?;
    let stored = snapshot.map(|id| view.require(SNAPSHOTS, id)).transpose()?;
    let is_own_machine = view.device(author)?.is_some_and(|it| it.joined_with_work());
    let gets_it_anyway = member.device == author || (is_own_machine && member.access.gets_work());
    let is_needed = !gets_it_anyway;
    let share = is_needed.then(|| Share {
        with: member.device,
        author,
        records: [line.id].into_iter().chain(snapshot).collect(),
        last: last.entry(),
    });
    let shared = Shared {
        id: line.id,
        branch: line.branch,
        device: member.name,
        created: is_needed,
        trail: BATCHES.count(view, line.id)? > 0,
        snapshot: stored.map(|(origin, taken)| Stored { view, origin, taken }.summary()),
        took_up: source_of(context, line.id)?.map(|source| source.id),
    };
    Ok((share, shared))
}

pub(super) fn share_line(
    machine: &mut Machine,
    scope: Scope,
    input: ShareLine,
) -> Result<Later<Shared>> {
    after_recording(machine, scope.space)?.then(machine, move |machine, ()| {
        let (share, shared) = machine.within(&scope, |context| prepare(context, &input))?;
        if let Some(share) = share {
            let mut draft = machine.draft();
            draft.fact(&share);
            machine.write_as(scope.space, &scope.agent, "share_line", draft)?;
        }
        Ok(Later::Now(shared))
    })
}
