//! Erasing texts and files, on every device.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{self, Read},
    sync::Arc,
};

use malote_api::{
    Caller, Code, OpError, OpName, Result,
    erasure::{EraseMatching, EraseRecord, Erased, ErasedRecord},
    history::ListEntries,
};
use malote_records::{
    projects::{self, trash},
    work,
};
use malote_store::{BlobId, Erasure, RecordId, Role, SpaceId, View};
use memchr::memmem::Finder;
use serde_json::Value;

use crate::{Later, Machine, backups, repair};

const SHORTEST_MATCH: usize = 4;
/// So that an entry stays well under its limit.
const MOST_IN_ENTRY: usize = 5000;

/// What to erase in each project, and the records that this touches.
type ErasurePlan = BTreeMap<SpaceId, (Erasure, BTreeSet<RecordId>)>;

fn projects_of(view: View<'_>) -> Result<Vec<SpaceId>> {
    Ok(view
        .spaces()?
        .into_iter()
        .map(|space| space.id)
        .filter(|&id| id != SpaceId::CIRCLE)
        .collect())
}

fn carry_out(machine: &mut Machine, plan: ErasurePlan, dry_run: bool) -> Result<Erased> {
    let me = machine.store.device();
    let mut waiting_for = BTreeSet::new();
    let mut records = Vec::new();
    // All or nothing, so every right is checked before the first write.
    for (&project_id, (erasure, touched)) in &plan {
        let view = machine.store.view(project_id);
        if !view.may_write_as(me, Role::Owner)? {
            let message =
                format!("this device is not an owner of project {:?}", projects::name(view)?);
            return Err(OpError::new(
                Code::Forbidden,
                message,
                "Do it on a device that is; `malote devices` shows them.",
            ));
        }
        let away = view
            .sharers(me)?
            .into_iter()
            .filter(|(member, _)| !machine.protocol.is_connected(member.device));
        waiting_for.extend(away.map(|(member, _)| member.name));
        records.extend(touched.iter().map(|&id| ErasedRecord {
            id,
            project_id,
            everything: erasure.everything,
        }));
    }
    let backups =
        backups::holding(machine, plan.iter().map(|(&project, (erasure, _))| (project, erasure)))?;
    for (project, (mut erasure, _)) in plan.into_iter().filter(|_| !dry_run) {
        while erasure.texts.len() > MOST_IN_ENTRY {
            let texts = erasure.texts.split_off(erasure.texts.len() - MOST_IN_ENTRY);
            machine.write(project, "erase", |draft| {
                draft.fact(&Erasure { texts, ..Erasure::default() })
            })?;
        }
        machine.write(project, "erase", |draft| draft.fact(&erasure))?;
    }
    machine.cut_results = Default::default();
    let set_aside = machine.host.folder.iter().flat_map(|home| repair::set_aside(home)).collect();
    Ok(Erased {
        records,
        dry_run,
        backups,
        set_aside,
        waiting_for: waiting_for.into_iter().collect(),
    })
}

pub fn erase_record(
    machine: &mut Machine,
    caller: Arc<Caller>,
    input: EraseRecord,
) -> Result<Later<Erased>> {
    let view = machine.view_of(&caller);
    let mut found = BTreeSet::new();
    for project in projects_of(view)? {
        for record in input
            .id
            .prefix()
            .map(|prefix| view.of(project).records_from(&prefix))
            .transpose()?
            .into_iter()
            .flatten()
        {
            found
                .extend(Some((project, record?)).filter(|(_, record)| input.id.matches(&record.0)));
        }
    }
    let all = found.clone();
    found.retain(|&(space, record)| {
        !all.iter().any(|&(project, twin)| twin == record && work::private_space(project) == space)
    });
    // A project's copies hold its records under the same ids, and lose them too.
    let records: BTreeSet<_> = found.iter().map(|&(_, record)| record).collect();
    let record = input.id.only(Vec::from_iter(records), "id", OpName::of::<ListEntries>())?;
    let mut plan = ErasurePlan::new();
    for (project, _) in found {
        let everything = record.0 == project.0 && trash::is_deleted(view.of(project))?;
        let erasure = || Erasure { records: vec![record], texts: Vec::new(), everything };
        plan.insert(project, (erasure(), [record].into()));
        let private = work::private_space(project);
        // What stayed on this device of a line, or of a project in the trash, goes too.
        if view.of(private).records_from(if everything { &[] } else { &record.0 })?.next().is_some()
        {
            plan.insert(private, (erasure(), BTreeSet::new()));
        }
    }
    carry_out(machine, plan, input.dry_run).map(Later::Now)
}

/// In its texts only, and not in the names of its fields.
fn holds(value: &Value, matches: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::String(held) => matches(held),
        Value::Array(items) => items.iter().any(|item| holds(item, matches)),
        Value::Object(fields) => fields.values().any(|field| holds(field, matches)),
        _ => false,
    }
}

fn file_holds(mut file: File, finder: &Finder<'_>) -> io::Result<bool> {
    let mut window = Vec::new();
    while (&mut file).take(1 << 20).read_to_end(&mut window)? > 0 {
        if finder.find(&window).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(finder.needle().len()));
    }
    Ok(false)
}

pub fn erase_matching(
    machine: &mut Machine,
    caller: Arc<Caller>,
    EraseMatching { text, dry_run }: EraseMatching,
) -> Result<Later<Erased>> {
    if text.chars().count() < SHORTEST_MATCH {
        return Err(OpError::invalid(
            "text",
            format!("must have at least {SHORTEST_MATCH} characters"),
        ));
    }
    let blobs = machine.host.blobs.clone();
    let used = machine.view_of(&caller).blobs(None)?;
    Ok(Later::job(move || {
        let finder = Finder::new(&text);
        let mut matching: Vec<(BlobId, SpaceId)> = Vec::new();
        for (blob, _, project) in used.into_iter().filter(|&(blob, ..)| blobs.has(blob)) {
            let path = blobs.path(blob);
            if File::open(&path)
                .and_then(|file| file_holds(file, &finder))
                .map_err(|source| malote_store::Error::File { path, source })?
            {
                matching.push((blob, project));
            }
        }
        Ok(move |machine: &mut Machine| {
            let view = machine.view_of(&caller);
            let mut plan = ErasurePlan::new();
            for (blob, project) in matching {
                let (erasure, touched) = plan.entry(project).or_default();
                let users = view.of(project).users_of(blob)?;
                erasure.records.extend(users.into_iter().filter(|&user| touched.insert(user)));
            }
            for project in projects_of(view)? {
                // A file goes with its name.
                let mut files = BTreeSet::new();
                for (blob, ..) in view.blobs(None)?.into_iter().filter(|used| used.2 == project) {
                    files.extend(view.of(project).users_of(blob)?);
                }
                // A slug goes with the name that it was made from.
                let slug = projects::slug(&text);
                let mut slugs = Vec::new();
                let is_its_slug = |held: &str| held.contains(&slug) && held == projects::slug(held);
                view.of(project).visit_texts(|record, id, held| {
                    let Some(value) = held.value() else { return };
                    if holds(&value, &|held| held.contains(&text)) {
                        let (erasure, touched) = plan.entry(project).or_default();
                        erasure.texts.push(id);
                        erasure.records.extend(files.take(&record));
                        touched.insert(record);
                    } else if !slug.is_empty() && holds(&value, &is_its_slug) {
                        slugs.push((record, id));
                    }
                })?;
                if let Some((erasure, touched)) = plan.get_mut(&project) {
                    let derived = slugs.into_iter().filter(|(record, _)| touched.contains(record));
                    erasure.texts.extend(derived.map(|(_, id)| id));
                }
            }
            carry_out(machine, plan, dry_run)
        })
    }))
}
