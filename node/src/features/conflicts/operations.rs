use malote_store::{Field, Key, Prose, RecordId, Role, Row, SpaceId, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ConflictRow, Kind, OPEN, RESOLVED, Shown, Version};
use crate::{
    OpError, Operation,
    context::{Context, ERASED, Writing},
    error::Result,
    features::{
        drafts, fields,
        governance::{self, charter},
        projects,
        records::{self, Touch},
        resources, retired, revisions, tasks,
    },
    input::{Id, short},
    language::say,
    page::{Page, Paging},
};

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("list_conflicts", list_conflicts),
        Operation::write("resolve_conflict", resolve_conflict, |_, settled| Ok(settled)),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Conflict {
    pub id: RecordId,
    kind: Kind,
    entity_id: RecordId,
    /// Such as task, board_card or charter.
    entity_kind: String,
    entity_title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    pub summary: String,
    pub versions: Vec<ShownVersion>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShownVersion {
    pub value: Value,
    /// Whether it is the one in effect.
    pub current: bool,
    /// Whether the caller can pick it.
    keepable: bool,
    pub agent: String,
    pub device: String,
    created_at: Timestamp,
}

fn value(view: View<'_>, shown: &Shown) -> Result<Value> {
    let text = |prose: Prose<Value>| Ok(view.read(prose)?.unwrap_or_else(|| ERASED.into()));
    match shown {
        Shown::Word(word) => Ok(word.as_str().into()),
        Shown::Text(prose) => text(*prose),
        Shown::Dependency { task, on } => Ok(json!({ "taskId": task, "dependencyTaskIds": on })),
        // A field holds the name of a text, a list of ids, or a plain value.
        Shown::Field(field) => match (field.get(), field.get::<Vec<RecordId>>()) {
            (Some(prose), _) => text(prose),
            (None, Some(ids)) => Ok(json!(ids)),
            (None, None) => Ok(field.get().unwrap_or_default()),
        },
    }
}

/// The project that a version of a resource's conflict stands for.
fn project_of(version: &Version) -> Option<SpaceId> {
    if let Shown::Word(word) = &version.value { word.parse().ok() } else { None }
}

/// Oldest first. Two devices that wrote the same words are in no conflict, but only their
/// texts can tell, and state never depends on those.
fn rows(view: View<'_>) -> Result<Vec<ConflictRow>> {
    let mut rows = Vec::new();
    for row in view.scan(OPEN, ()).values()? {
        let row = row?;
        let values = row
            .versions
            .iter()
            .map(|version| value(view, &version.value))
            .collect::<Result<Vec<_>>>()?;
        if matches!(row.kind, Kind::Status | Kind::DependencyCycle)
            || values.iter().any(|value| *value != values[0])
        {
            rows.push(row);
        }
    }
    let (own, is_gone) = (view.space().to_string(), |version: &Version| {
        project_of(version)
            .map_or(Ok(false), |project| projects::trash::is_deleted(view.of(project)))
    });
    for row in view.of(SpaceId::COMMON).scan(OPEN, ()).all()? {
        let is_ours =
            row.versions.iter().any(|it| matches!(&it.value, Shown::Word(word) if *word == own));
        let gone = row.versions.iter().map(is_gone).collect::<Result<Vec<_>, _>>()?;
        rows.extend((is_ours && gone.iter().filter(|&&gone| !gone).count() > 1).then_some(row));
    }
    for change in view.quarantined()? {
        let version =
            Version { entry: change.entry, value: Shown::Word(change.reason), stands: false };
        let row = ConflictRow::new(
            RecordId(view.space().0),
            Kind::QuarantinedChange,
            None,
            vec![version],
        );
        rows.extend(view.get(RESOLVED, row.id)?.is_none().then_some(row));
    }
    rows.sort_by_cached_key(rank);
    Ok(rows)
}

fn rank(row: &ConflictRow) -> Vec<u8> {
    (row.versions.last().map(|version| version.entry), row.id).to_bytes()
}

/// The kind of record that it is about.
fn entity_kind<'a>(view: View<'_>, row: &'a ConflictRow) -> &'a str {
    match (row.kind, &row.field) {
        (_, Some((kind, _))) => kind,
        (Kind::Status | Kind::DependencyCycle, _) => tasks::KIND,
        (Kind::Revision, _) if row.entity == charter::id(view.space()) => "charter",
        (Kind::Revision, _) => records::Kind::Content.name(),
        (Kind::Resource, _) => "resource",
        (Kind::Draft, _) => "draft",
        (Kind::Resolution, _) => "message",
        (Kind::QuarantinedChange | Kind::Field, _) => "project",
    }
}

fn entity_title(context: &Context<'_>, row: &ConflictRow) -> Result<Option<String>> {
    let (view, id) = (context.view, row.entity);
    Ok(Some(match entity_kind(view, row) {
        "task" | "content" | "backlog_item" | "board_card" => {
            fields::title(view, &view.record(id)?)?
        }
        "decision" => governance::title(context, governance::Kind::Decision, id)?,
        "blocker" => governance::title(context, governance::Kind::Blocker, id)?,
        "approval" => governance::title(context, governance::Kind::Approval, id)?,
        _ => return Ok(None),
    }))
}

fn summary(context: &Context<'_>, row: &ConflictRow) -> Result<String> {
    let (language, id) = (context.language, short(row.entity));
    let task = || tasks::label(context, row.entity);
    Ok(match (row.kind, &row.field) {
        (_, Some((kind, name))) if kind == "task" => say!(
            language,
            "{name} of task {} was set on two devices",
            "{name} da tarefa {} foi definido em dois dispositivos",
            task()?
        ),
        (_, Some((kind, name))) => say!(
            language,
            "{name} of {kind} {id} was set on two devices",
            "{name} de {kind} {id} foi definido em dois dispositivos"
        ),
        (Kind::Status, _) => say!(
            language,
            "task {} was moved in two ways at once",
            "a tarefa {} foi movida de dois jeitos ao mesmo tempo",
            task()?
        ),
        (Kind::DependencyCycle, _) => say!(
            language,
            "task {} is in a dependency cycle; resolving drops the newest dependency that is not kept",
            "a tarefa {} está num ciclo de dependências; resolver tira a dependência mais nova que não for mantida",
            task()?
        ),
        (Kind::Revision, _) if row.entity == charter::id(context.view.space()) => say!(
            language,
            "the charter was revised on two devices, in ways that do not merge",
            "o charter foi revisado em dois dispositivos, de formas que não se combinam"
        ),
        (Kind::Revision, _) => say!(
            language,
            "library item {id} was revised on two devices, in ways that do not merge",
            "o documento {id} foi revisado em dois dispositivos, de formas que não se combinam"
        ),
        (Kind::Resource, _) => say!(
            language,
            "{} was claimed by two projects",
            "{} foi reservado por dois projetos",
            resources::words(context.view, row.entity)?
        ),
        (Kind::Draft, _) => say!(
            language,
            "draft {id} was saved on two devices",
            "o rascunho {id} foi salvo em dois dispositivos"
        ),
        (Kind::Resolution, _) => say!(
            language,
            "message {id} was resolved on two devices",
            "a mensagem {id} foi resolvida em dois dispositivos"
        ),
        (Kind::QuarantinedChange | Kind::Field, _) => {
            say!(language, "an edit could not be applied", "uma edição não pôde ser aplicada")
        }
    })
}

/// Whether `resolve_conflict` would keep that version for this caller.
fn may_keep(context: &Context<'_>, row: &ConflictRow, version: &Version) -> bool {
    match (entity_kind(context.view, row), &version.value) {
        ("charter", _) => context.caller.role == Role::Owner,
        ("resource", _) => context.caller.sight().is_none(),
        ("task" | "decision" | "blocker" | "draft", _)
        | (_, Shown::Field(_) | Shown::Dependency { .. }) => true,
        _ => version.stands || row.kind == Kind::Revision || row.versions.len() == 1,
    }
}

fn show(context: &Context<'_>, row: ConflictRow) -> Result<Conflict> {
    let version = |version: &Version| {
        let project = project_of(version).filter(|_| row.kind == Kind::Resource);
        let space = project.map_or(context.view.space(), |_| SpaceId::COMMON);
        let entry = context.view.of(space).entry(version.entry.entry())?;
        Ok(ShownVersion {
            value: match project {
                Some(project) => resources::project_name(context.view, project)?.into(),
                None => value(context.view, &version.value)?,
            },
            current: version.stands,
            keepable: may_keep(context, &row, version),
            device: context.device_name(entry.device)?,
            agent: entry.agent,
            created_at: entry.time,
        })
    };
    let versions = row.versions.iter().map(version).collect::<Result<_>>()?;
    Ok(Conflict {
        id: row.id,
        kind: row.kind,
        entity_id: row.entity,
        entity_kind: entity_kind(context.view, &row).into(),
        entity_title: entity_title(context, &row)?,
        summary: summary(context, &row)?,
        field: row.field.map(|(_, name)| name),
        versions,
    })
}

impl Conflict {
    /// A conflict outlives its record's retirement, and must not bring the record's words back.
    pub fn withhold_retired_text(&mut self, context: &Context<'_>) -> Result<()> {
        if retired::is_retired(context.view, self.entity_id)? {
            self.entity_title = None;
            for version in self.versions.iter_mut().filter(|_| self.kind != Kind::Status) {
                version.value = retired::placeholder(context.language).into();
            }
        }
        Ok(())
    }
}

/// How many conflicts are open, and the newest `most`.
pub(crate) fn open(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Conflict>)> {
    let rows = rows(context.view)?;
    Ok((
        rows.len() as u64,
        rows.into_iter().rev().take(most).map(|row| show(context, row)).collect::<Result<_>>()?,
    ))
}

/// List concurrent changes that could not be merged, each with all its versions.
#[derive(Deserialize, JsonSchema)]
struct ListConflicts {
    #[serde(flatten)]
    paging: Paging,
}

fn list_conflicts(context: &Context<'_>, input: ListConflicts) -> Result<Page<Conflict>> {
    let rows = rows(context.view)?.into_iter().map(|row| Row { key: rank(&row), value: row });
    input.paging.page_of(context, rows.collect(), |row| show(context, row))
}

/// Resolve a conflict, on every device. A field, a draft, a document, a task, a decision, a blocker or a
/// resource takes the version that you pick. A dependency cycle loses its newest dependency but that one. Any other
/// kind is accepted as it stands.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ResolveConflict {
    conflict_id: Id,
    /// The index in versions, from 0, of the one to keep. Defaults to the current one.
    keep: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Settled {
    id: RecordId,
    kind: Kind,
    entity_id: RecordId,
    effect: String,
    resolved_at: Timestamp,
}

fn resolve_conflict(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ResolveConflict,
) -> Result<Settled> {
    let (view, id) = (context.view, &input.conflict_id);
    let row = id.only(
        rows(view)?.into_iter().filter(|row| id.matches(&row.id.0)).collect(),
        "conflictId",
        "list_conflicts",
    )?;
    let index =
        input.keep.or_else(|| row.versions.iter().position(|version| version.stands)).unwrap_or(0);
    let kept = row
        .versions
        .get(index)
        .ok_or_else(|| OpError::invalid("keep", "names no version of that conflict"))?;
    let newest_other =
        row.versions.iter().rfind(|version| version.entry != kept.entry).unwrap_or(kept);
    let mut effect = format!("kept version {index}");
    match (row.kind, &row.field, &kept.value, &newest_other.value) {
        (_, Some((kind, name)), Shown::Field(value), _) => {
            writing.keep(Field::new(kind, row.entity, name), value)
        }
        (Kind::Revision, ..) => {
            if row.entity == charter::id(view.space()) && context.caller.role < Role::Owner {
                return Err(OpError::new(
                    "forbidden",
                    "only the person can choose between two charters",
                    "Ask them to run `malote conflicts`.",
                ));
            }
            revisions::keep(view, writing, row.entity, kept.entry)?;
            if records::Kind::Content.row(view, row.entity)?.is_some() {
                records::Kind::Content.touch(writing, row.entity, Touch::Edited);
            }
        }
        (Kind::Status, Some((kind, _)), ..)
            if governance::keep(view, writing, kind, row.entity, kept.entry)? => {}
        (Kind::Status, None, ..) => {
            let status = tasks::keep_status(view, writing, row.entity, kept.entry)?;
            effect = format!("task {} is {}", short(row.entity), status.name());
        }
        (Kind::Resource, ..) => {
            writing.space = SpaceId::COMMON;
            resources::keep(view, writing, row.entity, kept.entry)?;
        }
        (Kind::Draft, ..) => drafts::keep(view, writing, row.entity, kept.entry)?,
        (_, _, _, Shown::Dependency { task, on }) => {
            tasks::break_cycle(view, writing, *task)?;
            effect = format!(
                "task {} no longer depends on {}",
                short(task),
                on.iter().map(short).collect::<Vec<_>>().join(", ")
            );
        }
        _ if input.keep.is_some() && !kept.stands && row.versions.len() > 1 => {
            let hint = "Resolve it without keep, which changes nothing; then change the record as you want it.";
            return Err(OpError {
                hint: hint.into(),
                ..OpError::invalid(
                    "keep",
                    "can only be the version in effect, for this kind of conflict",
                )
            });
        }
        _ => effect = "accepted as it stands".to_owned(),
    }
    writing.fact(&row.resolved());
    Ok(Settled {
        id: row.id,
        kind: row.kind,
        entity_id: row.entity,
        effect,
        resolved_at: context.now,
    })
}
