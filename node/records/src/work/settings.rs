//! What this device records of the work in a project, and whether that travels. No peer can
//! change it.

use malote_api::{
    Result,
    work::settings::{Capture, CaptureChoices, GetCapture, SetCapture, SetDefaultCapture, Sharing},
};
use malote_store::{Local, SpaceId, Table, View};
use malote_worktree::Exposure;

use crate::{Context, Writing, projects};

/// In a project's space; and in the device's, for what a project leaves unset.
const CHOICES: Table<CaptureChoices, Local> = Table::new("capture");

pub fn capture_of(view: View<'_>) -> Result<Capture> {
    let chosen = |view: View<'_>| view.get(CHOICES, ()).map(Option::unwrap_or_default);
    let choices = chosen(view)?.or(chosen(view.of(SpaceId::DEVICE))?);
    let on = |choice: Option<bool>| choice.unwrap_or(true);
    Ok(Capture {
        trail: choices.trail.unwrap_or_default(),
        snapshots: choices.snapshots.unwrap_or_default(),
        requests: on(choices.requests),
        edits: on(choices.edits),
        commands: on(choices.commands),
        output: on(choices.output),
        plans: on(choices.plans),
        replies: on(choices.replies),
    })
}

/// Whether nothing of a trail is turned off or kept local.
pub(crate) fn records_all(view: View<'_>) -> Result<bool> {
    let Capture { trail, requests, edits, commands, output, plans, replies, .. } =
        capture_of(view)?;
    Ok(trail == Sharing::Synced && requests && edits && commands && output && plans && replies)
}

/// What a caller may read of the project's work trees.
pub fn exposure(context: &Context<'_>) -> Result<Exposure> {
    Ok(match capture_of(context.view)?.snapshots {
        _ if !context.caller.is_outsider() => Exposure::All,
        Sharing::Synced => Exposure::Snapshot,
        Sharing::Local | Sharing::Off => Exposure::Committed,
    })
}

pub fn get_capture(context: &Context<'_>, _: GetCapture) -> Result<Capture> {
    capture_of(context.view)
}

pub fn set_capture(context: &Context<'_>, writing: &mut Writing, input: SetCapture) -> Result<()> {
    for space in
        [context.view.space()].into_iter().chain(input.as_default.then_some(SpaceId::DEVICE))
    {
        let held = context.view.of(space).get(CHOICES, ())?.unwrap_or_default();
        writing.put_local(space, CHOICES, (), &input.choices.or(held));
    }
    projects::note_relinking(context);
    Ok(())
}

/// With no project, the context's space is the device's.
pub fn set_default_capture(
    context: &Context<'_>,
    writing: &mut Writing,
    SetDefaultCapture { choices }: SetDefaultCapture,
) -> Result<()> {
    set_capture(context, writing, SetCapture { choices, as_default: false })
}

pub fn changed(context: &Context<'_>, (): ()) -> Result<Capture> {
    capture_of(context.view)
}
