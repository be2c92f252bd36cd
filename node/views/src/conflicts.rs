use malote_api::{
    Code, OpError, OpName, Result,
    conflicts::{
        Conflict, ConflictKind, ConflictVersion, ListConflicts, ResolveConflict, SettledConflict,
    },
    input::short,
    page::ListPage,
};
use malote_base::say;
use malote_records::{
    Context, Writing,
    conflicts::{ConflictRow, OPEN, RESOLVED, RivalVersion, Shown},
    context::ERASED,
    drafts, fields,
    governance::{self, GovernedKind, charter},
    items::{ItemType, Touch},
    projects::trash,
    resources, retired, revisions, tasks,
};
use malote_store::{Field, Key, Prose, RecordId, Role, Row, SpaceId, View};
use serde_json::{Value, json};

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
fn project_of(version: &RivalVersion) -> Option<SpaceId> {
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
        if matches!(row.kind, ConflictKind::Status | ConflictKind::DependencyCycle)
            || values.iter().any(|value| *value != values[0])
        {
            rows.push(row);
        }
    }
    let own = view.space().to_string();
    let is_gone = |version: &RivalVersion| {
        project_of(version).map_or(Ok(false), |project| trash::is_deleted(view.of(project)))
    };
    for row in view.of(SpaceId::COMMON).scan(OPEN, ()).all()? {
        let is_ours =
            row.versions.iter().any(|it| matches!(&it.value, Shown::Word(word) if *word == own));
        let gone = row.versions.iter().map(is_gone).collect::<Result<Vec<_>, _>>()?;
        rows.extend((is_ours && gone.iter().filter(|&&gone| !gone).count() > 1).then_some(row));
    }
    for change in view.quarantined()? {
        let version =
            RivalVersion { entry: change.entry, value: Shown::Word(change.reason), stands: false };
        let row = ConflictRow::new(
            RecordId(view.space().0),
            ConflictKind::QuarantinedChange,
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
        (ConflictKind::Status | ConflictKind::DependencyCycle, _) => tasks::KIND,
        (ConflictKind::Revision, _) if row.entity == charter::id(view.space()) => "charter",
        (ConflictKind::Revision, _) => ItemType::Content.name(),
        (ConflictKind::Resource, _) => "resource",
        (ConflictKind::Draft, _) => "draft",
        (ConflictKind::Resolution, _) => "message",
        (ConflictKind::QuarantinedChange | ConflictKind::Field, _) => "project",
    }
}

fn entity_title(context: &Context<'_>, row: &ConflictRow) -> Result<Option<String>> {
    let view = context.view;
    let id = row.entity;
    Ok(Some(match entity_kind(view, row) {
        "task" | "content" | "backlog_item" | "board_card" => {
            fields::title(view, &view.record(id)?)?
        }
        "decision" => governance::title(context, GovernedKind::Decision, id)?,
        "blocker" => governance::title(context, GovernedKind::Blocker, id)?,
        "approval" => governance::title(context, GovernedKind::Approval, id)?,
        _ => return Ok(None),
    }))
}

fn summary(context: &Context<'_>, row: &ConflictRow) -> Result<String> {
    let language = context.language;
    let id = short(row.entity);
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
        (ConflictKind::Status, _) => say!(
            language,
            "task {} was moved in two ways at once",
            "a tarefa {} foi movida de dois jeitos ao mesmo tempo",
            task()?
        ),
        (ConflictKind::DependencyCycle, _) => say!(
            language,
            "task {} is in a dependency cycle; resolving drops the newest dependency that is not \
             kept",
            "a tarefa {} está num ciclo de dependências; resolver tira a dependência mais nova \
             que não for mantida",
            task()?
        ),
        (ConflictKind::Revision, _) if row.entity == charter::id(context.view.space()) => say!(
            language,
            "the charter was revised on two devices, in ways that do not merge",
            "o charter foi revisado em dois dispositivos, de formas que não se combinam"
        ),
        (ConflictKind::Revision, _) => say!(
            language,
            "library item {id} was revised on two devices, in ways that do not merge",
            "o documento {id} foi revisado em dois dispositivos, de formas que não se combinam"
        ),
        (ConflictKind::Resource, _) => say!(
            language,
            "{} was claimed by two projects",
            "{} foi reservado por dois projetos",
            resources::words(context.view, row.entity)?
        ),
        (ConflictKind::Draft, _) => say!(
            language,
            "draft {id} was saved on two devices",
            "o rascunho {id} foi salvo em dois dispositivos"
        ),
        (ConflictKind::Resolution, _) => say!(
            language,
            "message {id} was resolved on two devices",
            "a mensagem {id} foi resolvida em dois dispositivos"
        ),
        (ConflictKind::QuarantinedChange | ConflictKind::Field, _) => {
            say!(language, "an edit could not be applied", "uma edição não pôde ser aplicada")
        }
    })
}

/// Whether `resolve_conflict` would keep that version for this caller.
fn may_keep(context: &Context<'_>, row: &ConflictRow, version: &RivalVersion) -> bool {
    match (entity_kind(context.view, row), &version.value) {
        ("charter", _) => context.caller.role == Role::Owner,
        ("resource", _) => context.caller.sight().is_none(),
        ("task" | "decision" | "blocker" | "draft", _)
        | (_, Shown::Field(_) | Shown::Dependency { .. }) => true,
        _ => version.stands || row.kind == ConflictKind::Revision || row.versions.len() == 1,
    }
}

fn show(context: &Context<'_>, row: ConflictRow) -> Result<Conflict> {
    let version = |version: &RivalVersion| {
        let project = project_of(version).filter(|_| row.kind == ConflictKind::Resource);
        let space = project.map_or(context.view.space(), |_| SpaceId::COMMON);
        let entry = context.view.of(space).entry(version.entry.entry())?;
        Ok(ConflictVersion {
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

/// A conflict outlives its record's retirement, and must not bring the record's words back.
pub(crate) fn withhold_retired_text(conflict: &mut Conflict, context: &Context<'_>) -> Result<()> {
    if retired::is_retired(context.view, conflict.entity_id)? {
        conflict.entity_title = None;
        for version in
            conflict.versions.iter_mut().filter(|_| conflict.kind != ConflictKind::Status)
        {
            version.value = retired::placeholder(context.language).into();
        }
    }
    Ok(())
}

/// How many conflicts are open, and the newest `most`.
pub(crate) fn open(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Conflict>)> {
    let rows = rows(context.view)?;
    Ok((
        rows.len() as u64,
        rows.into_iter().rev().take(most).map(|row| show(context, row)).collect::<Result<_>>()?,
    ))
}

pub fn list_conflicts(context: &Context<'_>, input: ListConflicts) -> Result<ListPage<Conflict>> {
    let rows = rows(context.view)?.into_iter().map(|row| Row { key: rank(&row), value: row });
    input.paging.page_of(context, rows.collect(), |row| show(context, row))
}

pub fn resolve_conflict(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ResolveConflict,
) -> Result<SettledConflict> {
    let view = context.view;
    let id = &input.conflict_id;
    let row = id.only(
        rows(view)?.into_iter().filter(|row| id.matches(&row.id.0)).collect(),
        "conflictId",
        OpName::of::<ListConflicts>(),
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
        (ConflictKind::Revision, ..) => {
            if row.entity == charter::id(view.space()) && context.caller.role < Role::Owner {
                return Err(OpError::new(
                    Code::Forbidden,
                    "only the person can choose between two charters",
                    "Ask them to run `malote conflicts`.",
                ));
            }
            revisions::keep(view, writing, row.entity, kept.entry)?;
            if ItemType::Content.row(view, row.entity)?.is_some() {
                ItemType::Content.touch(writing, row.entity, Touch::Edited);
            }
        }
        (ConflictKind::Status, Some((kind, _)), ..)
            if governance::keep(view, writing, kind, row.entity, kept.entry)? => {}
        (ConflictKind::Status, None, ..) => {
            let status = tasks::keep_status(view, writing, row.entity, kept.entry)?;
            effect = format!("task {} is {}", short(row.entity), status.name());
        }
        (ConflictKind::Resource, ..) => {
            writing.space = SpaceId::COMMON;
            resources::keep(view, writing, row.entity, kept.entry)?;
        }
        (ConflictKind::Draft, ..) => drafts::keep(view, writing, row.entity, kept.entry)?,
        (_, _, _, Shown::Dependency { task, on }) => {
            tasks::break_cycle(view, writing, *task)?;
            effect = format!(
                "task {} no longer depends on {}",
                short(task),
                on.iter().map(short).collect::<Vec<_>>().join(", ")
            );
        }
        _ if input.keep.is_some() && !kept.stands && row.versions.len() > 1 => {
            let hint = "Resolve it without keep, which changes nothing; then change the record as \
                        you want it.";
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
    Ok(SettledConflict {
        id: row.id,
        kind: row.kind,
        entity_id: row.entity,
        effect,
        resolved_at: context.now,
    })
}
