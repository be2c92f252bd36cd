//! Handing one line to a device that does not get the others' work.

use malote_api::{
    Code, OpError, Result,
    work::sharing::{ShareLine, SharedLine},
};
use malote_records::{
    Context, projects,
    work::{
        facts::{BATCHES, LAST, SNAPSHOTS, SNAPSHOTS_OF},
        find_line,
        snapshots::StoredSnapshot,
        source_of,
    },
};
use malote_store::Share;

use super::watch::after_recording;
use crate::{CallScope, Later, Machine, circle};

fn refusal(message: String, hint: &str) -> OpError {
    OpError::new(Code::Forbidden, message, hint)
}

/// The share to write, unless none is needed.
fn prepare(context: &Context<'_>, input: &ShareLine) -> Result<(Option<Share>, SharedLine)> {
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
    let shared = SharedLine {
        id: line.id,
        branch: line.branch,
        device: member.name,
        created: is_needed,
        trail: BATCHES.count(view, line.id)? > 0,
        snapshot: stored.map(|(origin, taken)| StoredSnapshot { view, origin, taken }.summary()),
        took_up: source_of(context, line.id)?.map(|source| source.id),
    };
    Ok((share, shared))
}

pub fn share_line(
    machine: &mut Machine,
    scope: CallScope,
    input: ShareLine,
) -> Result<Later<SharedLine>> {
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
