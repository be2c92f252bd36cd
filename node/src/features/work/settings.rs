//! What this device records of the work in a project, and whether that travels. No peer can
//! change it.

use malote_store::{Local, Role, SpaceId, Table, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::private_space;
use crate::{
    context::{Context, Writing},
    core::Machine,
    error::Result,
    features::projects,
    worktree::Exposure,
};

/// In a project's space; and in the device's, for what a project leaves unset.
const CHOICES: Table<Choices, Local> = Table::new("capture");

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Sharing {
    Off,
    Local,
    #[default]
    Synced,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Choices {
    trail: Option<Sharing>,
    snapshots: Option<Sharing>,
    /// What the person asks of the agent.
    requests: Option<bool>,
    /// The names of the files that it edits.
    edits: Option<bool>,
    /// Its commands, and whether they failed.
    commands: Option<bool>,
    /// The end of a failed command's output.
    output: Option<bool>,
    plans: Option<bool>,
    /// Its last words in each turn.
    replies: Option<bool>,
}

impl Choices {
    fn or(self, other: Self) -> Self {
        Self {
            trail: self.trail.or(other.trail),
            snapshots: self.snapshots.or(other.snapshots),
            requests: self.requests.or(other.requests),
            edits: self.edits.or(other.edits),
            commands: self.commands.or(other.commands),
            output: self.output.or(other.output),
            plans: self.plans.or(other.plans),
            replies: self.replies.or(other.replies),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub(super) struct Capture {
    pub trail: Sharing,
    pub snapshots: Sharing,
    pub requests: bool,
    pub edits: bool,
    pub commands: bool,
    pub output: bool,
    pub plans: bool,
    pub replies: bool,
}

impl Capture {
    pub fn of(view: View<'_>) -> Result<Self> {
        let chosen = |view: View<'_>| view.get(CHOICES, ()).map(Option::unwrap_or_default);
        let choices = chosen(view)?.or(chosen(view.of(SpaceId::DEVICE))?);
        let on = |choice: Option<bool>| choice.unwrap_or(true);
        Ok(Self {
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
}

/// Whether nothing of a trail is turned off or kept local.
pub(crate) fn records_all(view: View<'_>) -> Result<bool> {
    let Capture { trail, requests, edits, commands, output, plans, replies, .. } =
        Capture::of(view)?;
    Ok(trail == Sharing::Synced && requests && edits && commands && output && plans && replies)
}

/// What a caller may read of the project's work trees.
pub(crate) fn exposure(context: &Context<'_>) -> Result<Exposure> {
    Ok(match Capture::of(context.view)?.snapshots {
        _ if !context.caller.is_outsider() => Exposure::All,
        Sharing::Synced => Exposure::Snapshot,
        Sharing::Local | Sharing::Off => Exposure::Committed,
    })
}

impl Sharing {
    /// The space to write in. A device that may not write in the project keeps its work local.
    pub fn space(self, machine: &mut Machine, project: SpaceId) -> Result<Option<SpaceId>> {
        let (me, private) = (machine.store.device(), private_space(project));
        match self {
            Self::Off => return Ok(None),
            Self::Synced if machine.store.view(project).may_write_as(me, Role::Collaborator)? => {
                return Ok(Some(project));
            }
            _ if machine.store.view(private).is_shared()? => {
                machine.write_local(|draft| draft.keep_unshared(private))?
            }
            _ => {}
        }
        Ok(Some(private))
    }
}

/// Show what this device records of the work in the project, and whether that is synced.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GetCapture {}

pub(super) fn get_capture(context: &Context<'_>, _: GetCapture) -> Result<Capture> {
    Capture::of(context.view)
}

/// Choose what this device records from now on: trails and snapshots can be off, local or synced,
/// and each part of a trail on or off.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SetCapture {
    #[serde(flatten)]
    choices: Choices,
    /// Also for every project of this device that has made no choice of its own.
    #[serde(default)]
    as_default: bool,
}

pub(super) fn set_capture(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SetCapture,
) -> Result<()> {
    for space in
        [context.view.space()].into_iter().chain(input.as_default.then_some(SpaceId::DEVICE))
    {
        let held = context.view.of(space).get(CHOICES, ())?.unwrap_or_default();
        writing.put_local(space, CHOICES, (), &input.choices.or(held));
    }
    projects::note_relinking(context);
    Ok(())
}

pub(super) fn changed(context: &Context<'_>, (): ()) -> Result<Capture> {
    Capture::of(context.view)
}
