//! The charter: what the project is for, and within which bounds. Agents propose changes to it,
//! and the person makes them.

use malote_api::{
    Code, OpError, Result,
    governance::charter::{
        Charter, CharterChange, CharterParts, CharterText, GetCharter, GetCharterHistory,
        ProposedCharter, SaveCharter, SetCharter,
    },
    hint,
    page::ListPage,
};
use malote_store::{Draft, Order, RecordId, SpaceId, View};

use super::{approvals, lifecycle::GovernedWords};
use crate::{
    Context, Writing,
    context::ERASED,
    projects,
    revisions::{self, RevisionRow},
};

pub fn id(project: SpaceId) -> RecordId {
    RecordId::derived("charter", &project.lineage())
}

fn show(context: &Context<'_>, RevisionRow { origin, revised }: RevisionRow) -> Result<Charter> {
    // An objective is the person's, whoever typed it in.
    let is_objective = revised.parents.is_empty()
        && context.view.entry(origin.order.entry())?.kind == "create_project";
    Ok(Charter {
        id: revised.id,
        document_id: revised.document,
        project_id: context.view.space(),
        revision: revised.number,
        text: context.read_or(revised.content.cast(), || CharterText {
            body: ERASED.into(),
            ..CharterText::default()
        })?,
        created_by: if is_objective { "operator".into() } else { origin.agent },
        created_at: origin.time,
        source_kind: "human_directive".to_owned(),
        supersedes_id: revised.parents.first().copied(),
        parent_ids: revised.parents,
    })
}

pub fn current(context: &Context<'_>) -> Result<Option<Charter>> {
    revisions::current(context.view, id(context.view.space()))?
        .map(|revision| show(context, revision))
        .transpose()
}

/// The charter's body, which is the project's objective unless that was set later.
pub(crate) fn objective_after(view: View<'_>, set: Option<Order>) -> Result<Option<String>> {
    let later = revisions::current(view, id(view.space()))?.filter(|revision| {
        Some(revision.origin.order) > set && !view.is_late(revision.origin.order).unwrap_or(true)
    });
    let text = later
        .map(|revision| view.read(revision.revised.content.cast::<CharterText>()))
        .transpose()?;
    Ok(text.flatten().map(|text| text.body).filter(|body| !body.is_empty()))
}

/// The first revision of a new project's charter.
pub fn found(draft: &mut Draft, project: SpaceId, objective: &str) {
    let first = draft.new_id();
    revisions::write(
        draft,
        id(project),
        first,
        &[],
        &CharterText { body: objective.to_owned(), ..CharterText::default() },
    );
}

pub(super) fn check_revision(
    context: &Context<'_>,
    expected: Option<u64>,
    code: Code,
) -> Result<()> {
    let actual = revisions::current(context.view, id(context.view.space()))?
        .map_or(0, |revision| revision.revised.number);
    match expected.filter(|&expected| expected != actual) {
        Some(expected) => Err(OpError::new(
            code,
            format!("revision {expected} was expected, but the charter is at {actual}"),
            hint!("Read it again, with {}.", GetCharter),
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
    parts: CharterParts,
) -> Result<()> {
    let view = context.view;
    let document = id(context.view.space());
    let parent = revisions::current(view, document)?.map(|revision| revision.revised);
    let old: CharterText = parent
        .as_ref()
        .map(|parent| view.read(parent.content.cast()))
        .transpose()?
        .flatten()
        .unwrap_or_default();
    let body = body.map_or_else(|| projects::show(context).map(|project| project.objective), Ok)?;
    let id =
        RecordId::derived("charter revision", &(cause, parent.as_ref().map(|parent| parent.id)));
    revisions::write(
        writing,
        document,
        id,
        parent.as_ref().as_slice(),
        &CharterText { body, parts: parts.over(old.parts) },
    );
    Ok(())
}

pub fn get_charter(context: &Context<'_>, _: GetCharter) -> Result<Option<Charter>> {
    current(context)
}

pub fn as_set(context: &Context<'_>, (): ()) -> Result<Option<Charter>> {
    current(context)
}

pub fn get_charter_history(
    context: &Context<'_>,
    input: GetCharterHistory,
) -> Result<ListPage<Charter>> {
    let ids = revisions::history(context.view, id(context.view.space())).backwards().all()?;
    input.paging.page_in_order(context, ids, |id| show(context, revisions::get(context.view, id)?))
}

fn check_change(context: &Context<'_>, change: &CharterChange) -> Result<()> {
    let CharterParts { scope, out_of_scope, constraints, conventions, preferences, risks } =
        &change.parts;
    if [&change.body, scope, out_of_scope, constraints, conventions, preferences, risks]
        .iter()
        .all(|part| part.is_none())
    {
        return Err(OpError::invalid(
            "body",
            "is required, unless another part of the charter is given",
        ));
    }
    check_revision(context, change.expected_revision, Code::VersionConflict)
}

pub fn save_charter(
    context: &Context<'_>,
    writing: &mut Writing,
    SaveCharter { change, rationale }: SaveCharter,
) -> Result<RecordId> {
    check_change(context, &change)?;
    Ok(propose(context, writing, change.body.unwrap_or_default(), change.parts, rationale))
}

fn propose(
    context: &Context<'_>,
    draft: &mut Writing,
    body: String,
    parts: CharterParts,
    note: Option<String>,
) -> RecordId {
    let title = context.language.pick("Change the charter", "Alterar o charter").to_owned();
    approvals::file(
        draft,
        &GovernedWords { title, body, note, charter: Some(parts), ..GovernedWords::default() },
    )
}

pub(crate) fn propose_objective(context: &Context<'_>, writing: &mut Writing, objective: String) {
    let id = propose(context, writing, objective, CharterParts::default(), None);
    context.note(format!(
        "The objective is part of the charter, and is unchanged until the person runs \
         `malote approve {id:.8}`."
    ));
}

pub fn proposed(context: &Context<'_>, id: RecordId) -> Result<ProposedCharter> {
    let message =
        format!("The charter is unchanged until the person runs `malote approve {id:.8}`.");
    Ok(ProposedCharter {
        status: "pending_approval".to_owned(),
        approval: approvals::show(context, id)?,
        message,
    })
}

pub fn set_charter(
    context: &Context<'_>,
    writing: &mut Writing,
    SetCharter(change): SetCharter,
) -> Result<()> {
    check_change(context, &change)?;
    let cause = writing.new_id();
    revise(context, writing, cause, change.body, change.parts)
}
