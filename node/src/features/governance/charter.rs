//! The charter: what the project is for, and within which bounds. Agents propose changes to it,
//! and the person makes them.

use malote_store::{Draft, Order, RecordId, SpaceId, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Approval, approvals, lifecycle::Words};
use crate::{
    OpError, Operation,
    context::{Context, ERASED, Writing},
    error::Result,
    features::revisions::{self, Revision},
    page::{Page, Paging},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("get_charter", |context, GetCharter {}| current(context)),
        Operation::read("get_charter_history", get_charter_history),
        Operation::write("save_charter", save_charter, proposed).naming_caller("actor"),
        Operation::write("set_charter", set_charter, |context, ()| current(context))
            .naming_caller("actor")
            .for_owner(),
    ]
}

/// Each is text, or a list of lines. One that is left out stays as it is, and an empty one is cleared.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Parts {
    /// What the project covers.
    #[schemars(length(min = 0), extend("x-lines" = true, "x-alias" = "scopeIn"))]
    scope: Option<String>,
    #[schemars(length(min = 0), extend("x-lines" = true, "x-alias" = "scopeOut"))]
    out_of_scope: Option<String>,
    #[schemars(length(min = 0), extend("x-lines" = true))]
    constraints: Option<String>,
    /// With the project's vocabulary.
    #[schemars(length(min = 0), extend("x-lines" = true))]
    conventions: Option<String>,
    #[schemars(length(min = 0), extend("x-lines" = true))]
    preferences: Option<String>,
    #[schemars(length(min = 0), extend("x-lines" = true))]
    risks: Option<String>,
}

impl Parts {
    /// Those that have any text, each with its name in English and Portuguese.
    pub fn named(&self) -> impl Iterator<Item = ([&'static str; 2], &str)> {
        let all = [
            (["Constraints", "Restrições"], &self.constraints),
            (["Scope", "Escopo"], &self.scope),
            (["Out of scope", "Fora do escopo"], &self.out_of_scope),
            (["Conventions", "Convenções"], &self.conventions),
            (["Preferences", "Preferências"], &self.preferences),
            (["Risks", "Riscos"], &self.risks),
        ];
        all.into_iter().filter_map(|(name, text)| {
            Some((name, text.as_deref().filter(|text| !text.is_empty())?))
        })
    }

    fn over(self, old: Self) -> Self {
        let pick =
            |new: Option<String>, old: Option<String>| new.or(old).filter(|text| !text.is_empty());
        Self {
            scope: pick(self.scope, old.scope),
            out_of_scope: pick(self.out_of_scope, old.out_of_scope),
            constraints: pick(self.constraints, old.constraints),
            conventions: pick(self.conventions, old.conventions),
            preferences: pick(self.preferences, old.preferences),
            risks: pick(self.risks, old.risks),
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Text {
    pub body: String,
    #[serde(flatten)]
    pub parts: Parts,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Charter {
    /// Of this revision.
    pub id: RecordId,
    /// Of the whole, in conflicts and for `erase`.
    document_id: RecordId,
    project_id: SpaceId,
    pub revision: u64,
    #[serde(flatten)]
    pub text: Text,
    pub created_by: String,
    pub created_at: Timestamp,
    /// Always `human_directive`: an agent's proposal is an approval.
    source_kind: &'static str,
    supersedes_id: Option<RecordId>,
    /// Two for a merge.
    parent_ids: Vec<RecordId>,
}

pub(crate) fn id(project: SpaceId) -> RecordId {
    RecordId::derived("charter", &project.lineage())
}

fn show(context: &Context<'_>, Revision { origin, revised }: Revision) -> Result<Charter> {
    // An objective is the person's, whoever typed it in.
    let is_objective = revised.parents.is_empty()
        && context.view.entry(origin.order.entry())?.kind == "create_project";
    Ok(Charter {
        id: revised.id,
        document_id: revised.document,
        project_id: context.view.space(),
        revision: revised.number,
        text: context
            .read_or(revised.content.cast(), || Text { body: ERASED.into(), ..Text::default() })?,
        created_by: if is_objective { "operator".into() } else { origin.agent },
        created_at: origin.time,
        source_kind: "human_directive",
        supersedes_id: revised.parents.first().copied(),
        parent_ids: revised.parents,
    })
}

pub(crate) fn current(context: &Context<'_>) -> Result<Option<Charter>> {
    revisions::current(context.view, id(context.view.space()))?
        .map(|revision| show(context, revision))
        .transpose()
}

/// The charter's body, which is the project's objective unless that was set later.
pub(crate) fn objective_after(view: View<'_>, set: Option<Order>) -> Result<Option<String>> {
    let later = revisions::current(view, id(view.space()))?.filter(|revision| {
        Some(revision.origin.order) > set && !view.is_late(revision.origin.order).unwrap_or(true)
    });
    let text =
        later.map(|revision| view.read(revision.revised.content.cast::<Text>())).transpose()?;
    Ok(text.flatten().map(|text| text.body).filter(|body| !body.is_empty()))
}

/// The first revision of a new project's charter.
pub(crate) fn found(draft: &mut Draft, project: SpaceId, objective: &str) {
    let first = draft.new_id();
    revisions::write(
        draft,
        id(project),
        first,
        &[],
        &Text { body: objective.to_owned(), ..Text::default() },
    );
}

pub(super) fn check_revision(
    context: &Context<'_>,
    expected: Option<u64>,
    code: &str,
) -> Result<()> {
    let actual = revisions::current(context.view, id(context.view.space()))?
        .map_or(0, |revision| revision.revised.number);
    match expected.filter(|&expected| expected != actual) {
        Some(expected) => Err(OpError::new(
            code,
            format!("revision {expected} was expected, but the charter is at {actual}"),
            "Read it again, with `get_charter`.",
        )),
        None => Ok(()),
    }
}

/// With one `cause` and one parent, two devices write one revision.
pub(super) fn revise(
    context: &Context<'_>,
    writing: &mut Writing,
    cause: RecordId,
    body: Option<String>,
    parts: Parts,
) -> Result<()> {
    let (view, document) = (context.view, id(context.view.space()));
    let parent = revisions::current(view, document)?.map(|revision| revision.revised);
    let old: Text = parent
        .as_ref()
        .map(|parent| view.read(parent.content.cast()))
        .transpose()?
        .flatten()
        .unwrap_or_default();
    let body = body.map_or_else(
        || crate::features::projects::show(context).map(|project| project.objective),
        Ok,
    )?;
    let id =
        RecordId::derived("charter revision", &(cause, parent.as_ref().map(|parent| parent.id)));
    revisions::write(
        writing,
        document,
        id,
        parent.as_ref().as_slice(),
        &Text { body, parts: parts.over(old.parts) },
    );
    Ok(())
}

/// Get the charter: the project's objective, scope, constraints, conventions, preferences and risks.
/// It is null if there is none.
#[derive(Deserialize, JsonSchema)]
struct GetCharter {}

/// List the charter's revisions, newest first.
#[derive(Deserialize, JsonSchema)]
struct GetCharterHistory {
    #[serde(flatten)]
    paging: Paging,
}

fn get_charter_history(context: &Context<'_>, input: GetCharterHistory) -> Result<Page<Charter>> {
    let ids = revisions::history(context.view, id(context.view.space())).backwards().all()?;
    input.paging.page_in_order(context, ids, |id| show(context, revisions::get(context.view, id)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Change {
    /// The objective. Required unless another part is given.
    body: Option<String>,
    #[serde(flatten)]
    parts: Parts,
    /// The charter's.
    expected_revision: Option<u64>,
}

impl Change {
    fn check(&self, context: &Context<'_>) -> Result<()> {
        let Parts { scope, out_of_scope, constraints, conventions, preferences, risks } =
            &self.parts;
        if [&self.body, scope, out_of_scope, constraints, conventions, preferences, risks]
            .iter()
            .all(|part| part.is_none())
        {
            return Err(OpError::invalid(
                "body",
                "is required, unless another part of the charter is given",
            ));
        }
        check_revision(context, self.expected_revision, "version_conflict")
    }
}

/// Propose a change to the charter. Nothing changes until the person approves it. A part that you
/// leave out stays as it is.
#[derive(Deserialize, JsonSchema)]
struct SaveCharter {
    #[serde(flatten)]
    change: Change,
    rationale: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Proposed {
    /// Always `pending_approval`.
    status: &'static str,
    approval: Approval,
    message: String,
}

fn save_charter(
    context: &Context<'_>,
    writing: &mut Writing,
    SaveCharter { change, rationale }: SaveCharter,
) -> Result<RecordId> {
    change.check(context)?;
    Ok(propose(context, writing, change.body.unwrap_or_default(), change.parts, rationale))
}

fn propose(
    context: &Context<'_>,
    draft: &mut Writing,
    body: String,
    parts: Parts,
    note: Option<String>,
) -> RecordId {
    let title = context.language.pick("Change the charter", "Alterar o charter").to_owned();
    approvals::file(draft, &Words { title, body, note, charter: Some(parts), ..Words::default() })
}

pub(crate) fn propose_objective(context: &Context<'_>, writing: &mut Writing, objective: String) {
    let id = propose(context, writing, objective, Parts::default(), None);
    context.note(format!("The objective is part of the charter, and is unchanged until the person runs `malote approve {id:.8}`."));
}

fn proposed(context: &Context<'_>, id: RecordId) -> Result<Proposed> {
    let message =
        format!("The charter is unchanged until the person runs `malote approve {id:.8}`.");
    Ok(Proposed { status: "pending_approval", approval: approvals::show(context, id)?, message })
}

/// Change the charter at once. That is the person's to do; an agent uses save_charter.
#[derive(Deserialize, JsonSchema)]
struct SetCharter(Change);

fn set_charter(
    context: &Context<'_>,
    writing: &mut Writing,
    SetCharter(change): SetCharter,
) -> Result<()> {
    change.check(context)?;
    let cause = writing.new_id();
    revise(context, writing, cause, change.body, change.parts)
}
