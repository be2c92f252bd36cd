//! The operations that bring records in.

use std::path::Path;

use malote_api::{
    Code, OpError, Result,
    imports::ImportMark,
    interchange::{ImportPath, Imported, ImportedProject, SkippedRecord},
};
use malote_import::{Format, Found, Reading};
use malote_records::{
    imports::{self, KeptImport},
    projects,
};
use malote_secrets::mask;
use malote_store::{RecordId, Refusal, Role, SpaceId};
use serde_json::Value;

use super::{
    archive::Archive,
    bundle::{Bundle, ReadBundle, RestoreOptions},
    merging,
    script::{ImportProgress, Script, all_or_nothing},
};
use crate::{CallScope, Later, Machine};

/// They are all held in memory until their one commit.
const MOST_RECORDS: usize = 500_000;
/// What an archive has and its bundle lacks.
const BEYOND_A_BUNDLE: [&str; 8] =
    ["memory", "lessons", "attachments", "lines", "repositories", "workflow", "approvals", "board"];

struct Import {
    scope: CallScope,
    file: String,
    into: Option<SpaceId>,
    dry_run: bool,
}

fn unreadable(error: malote_import::Error) -> OpError {
    OpError::new(
        Code::InvalidImport,
        mask(&error.to_string()),
        "Nothing was written; `malote import --help` lists the formats.",
    )
}

impl Import {
    fn finish(
        &self,
        machine: &mut Machine,
        mut script: Script,
        formats: Vec<&'static str>,
        name: &str,
        is_done: bool,
    ) -> Result<Imported> {
        script.check(machine)?;
        if !self.dry_run && !is_done {
            script.write(machine, &formats.join(", "))?;
        }
        let exists =
            projects::all(machine.store.view(SpaceId::DEVICE))?.contains(&self.scope.space);
        let project = exists.then(|| machine.within(&self.scope, projects::show)).transpose()?;
        let planned = ImportedProject::Planned { id: (), name: name.to_owned() };
        let masked = |text: &str| mask(text).into_owned();
        Ok(Imported {
            project: project.map_or(planned, ImportedProject::Existing),
            formats: formats.into_iter().map(str::to_owned).collect(),
            counts: script.counts.iter().map(|(name, count)| (name.to_string(), *count)).collect(),
            added: script.added,
            updated: script.updated,
            unchanged: script.unchanged,
            skipped: script
                .skipped
                .iter()
                .map(|it| SkippedRecord {
                    file: masked(&it.file),
                    line: it.line,
                    reason: masked(&it.reason),
                })
                .collect(),
            dry_run: self.dry_run,
            id_map: None,
        })
    }

    fn readings(
        mut self,
        machine: &mut Machine,
        readings: Vec<(Format, Reading)>,
    ) -> Result<Imported> {
        let view = machine.view_of(&self.scope.caller);
        self.scope.space = self
            .into
            .map_or_else(|| projects::resolve(view, None, &self.scope.caller.workplace), Ok)?;
        let mut script = Script::new(machine, self.scope.space, &self.scope.agent, true);
        let mut formats: Vec<_> = readings.iter().map(|(format, _)| format.name()).collect();
        formats.dedup();
        machine.within(&self.scope, |context| merging::merge(context, &mut script, readings))?;
        self.finish(machine, script, formats, "", false)
    }

    /// `left_out` is what an archive has besides.
    fn bundle(
        mut self,
        machine: &mut Machine,
        bundle: &dyn Bundle,
        format: Format,
        left_out: Vec<String>,
    ) -> Result<Imported> {
        self.scope.space = self.into.map_or_else(|| bundle.project(), Ok)?;
        let terms = RestoreOptions {
            file: self.file.clone(),
            makes_project: self.into.is_none(),
            keeps_runs: self.scope.caller.mcp.is_none(),
        };
        let mut script = Script::new(machine, self.scope.space, &self.scope.agent, false);
        // A request that is sent again has the same new ids, and finds its mark.
        let receipt = RecordId(bundle.project()?.0);
        let is_done = imports::by_key(machine.store.view(self.scope.space), receipt)?.is_some();
        let id_map =
            machine.within(&self.scope, |context| bundle.restore(context, &mut script, &terms))?;
        let mark = ImportMark {
            tool: format.name().into(),
            id: Some(bundle.source_project().into()),
            labels: Vec::new(),
        };
        KeptImport { mark, ..KeptImport::default() }.write(
            script.last(None),
            RecordId::derived("import", &receipt),
            [Some(receipt), None],
        );
        left_out.into_iter().for_each(|reason| script.skip(&self.file, reason));
        let imported = self.finish(machine, script, vec![format.name()], bundle.name(), is_done)?;
        Ok(Imported { id_map: Some(id_map), ..imported })
    }

    fn archive(mut self, machine: &mut Machine, mut archive: Archive) -> Result<Later<Imported>> {
        let from = archive.manifest.project_id;
        let random = RecordId::derived("copy", &self.scope.request);
        let to = from.copy_with(random);
        let me = machine.store.device();
        if !machine.store.view(to).may_write_as(me, Role::Owner)? {
            return Err(malote_store::Error::from(Refusal::NoRight(me)).into());
        }
        let copier = machine.store.copier([from, to], |text| {
            Some(mask(text).into_owned()).filter(|masked| masked != text)
        })?;
        let blobs = machine.host.blobs.clone();
        let progress = ImportProgress::new(machine.host.folder.as_deref());
        self.scope.space = to;
        Ok(Later::job(move || {
            let blobs = Some(&blobs).filter(|_| !self.dry_run);
            let (copies, late) = archive
                .copy(copier, blobs, &random.to_string(), progress)
                .map_err(|error| self.naming(error))?;
            Ok(move |machine: &mut Machine| {
                let mut script = Script::new(machine, to, &self.scope.agent, false);
                let is_done = machine.store.view(to).held()?.entries() > 0;
                script.added = copies.len();
                let mark = ImportMark {
                    tool: Format::Archive.name().into(),
                    id: Some(from.to_string()),
                    labels: Vec::new(),
                };
                KeptImport { mark, ..KeptImport::default() }.write(
                    script.last(None),
                    RecordId(to.0),
                    [None; 2],
                );
                if late > 0 {
                    let reason = format!(
                        "{late} entries of a device that was being revoked keep only their edits \
                         of fields"
                    );
                    script.skip(&self.file, reason);
                }
                if !self.dry_run && !is_done {
                    all_or_nothing(machine, copies, |machine, copy| {
                        machine.store.take_copy(copy, machine.now)
                    })?;
                    if !projects::all(machine.store.view(to))?.contains(&to) {
                        machine
                            .store
                            .distrust("the import was undone: the archive's log makes no project");
                    }
                }
                let imported = self.finish(
                    machine,
                    script,
                    vec![Format::Archive.name()],
                    &mask(&archive.manifest.name),
                    is_done,
                )?;
                Ok(Imported { counts: archive.manifest.counts, ..imported })
            })
        }))
    }

    fn naming(&self, error: OpError) -> OpError {
        OpError { message: format!("{}: {}", self.file, error.message), ..error }
    }

    fn read(&self, path: &Path, read_bundle: ReadBundle) -> Result<ImportInput> {
        let found = malote_import::find(path).map_err(unreadable)?;
        let seed = self.scope.request;
        let bundle = |given: Value| {
            read_bundle(given, seed, &self.scope.caller.detector)
                .map_err(|error| self.naming(error))
        };
        match found.first().map(|first| first.format) {
            Some(Format::AxonBundle) => {
                let text = malote_import::text(path).map_err(unreadable)?;
                Ok(ImportInput::Bundle(bundle(text.into())?, Format::AxonBundle, Vec::new()))
            }
            Some(Format::Archive) => {
                let mut archive = Archive::open(path)
                    .and_then(|mut it| it.check().map(|()| it))
                    .map_err(|error| self.naming(error))?;
                if self.into.is_none() {
                    return Ok(ImportInput::Archive(archive));
                }
                let beyond = archive
                    .manifest
                    .counts
                    .iter()
                    .filter(|(name, _)| BEYOND_A_BUNDLE.contains(&name.as_str()));
                let left_out = beyond.map(|(name, count)| {
                    format!(
                        "{name}: {count} left out, which only an import as a project of its own \
                         keeps"
                    )
                });
                let left_out = left_out.collect();
                let packed = archive.bundle().map_err(|error| self.naming(error))?;
                Ok(ImportInput::Bundle(bundle(packed)?, Format::Archive, left_out))
            }
            _ => readings(&found, &path.canonicalize().unwrap_or_default())
                .map(ImportInput::Readings),
        }
    }
}

enum ImportInput {
    Bundle(Box<dyn Bundle>, Format, Vec<String>),
    Archive(Archive),
    Readings(Vec<(Format, Reading)>),
}

/// Of several, one that cannot be read is reported, and the rest import.
fn readings(found: &[Found], root: &Path) -> Result<Vec<(Format, Reading)>> {
    let mut all = Vec::new();
    let mut records = 0;
    for one in found {
        let below =
            one.path.parent().and_then(|it| it.strip_prefix(root).ok()).unwrap_or(Path::new(""));
        let reading = match malote_import::read(one) {
            Ok(mut reading) => {
                for it in &mut reading.skipped {
                    it.file = below.join(&it.file).display().to_string();
                }
                reading
            }
            Err(malote_import::Error { file, line, cause }) if found.len() > 1 => Reading {
                skipped: vec![malote_import::Skipped { file, line, reason: cause }],
                ..Reading::default()
            },
            Err(error) => return Err(unreadable(error)),
        };
        records += reading.tasks.len()
            + reading.memories.len()
            + reading.documents.len()
            + reading.decisions.len();
        if records > MOST_RECORDS {
            return Err(OpError::invalid(
                one.path.display(),
                format!(
                    "brings the records to {records}, and the limit for one import is \
                     {MOST_RECORDS}"
                ),
            ));
        }
        all.push((one.format, reading));
    }
    Ok(all)
}

pub fn import_path(
    machine: &mut Machine,
    scope: CallScope,
    input: ImportPath,
    read_bundle: ReadBundle,
) -> Result<Later<Imported>> {
    let view = machine.view_of(&scope.caller);
    let workplace = &scope.caller.workplace;
    let into =
        input.into.map(|given| projects::resolve(view, Some(&given), workplace)).transpose()?;
    let path = workplace.folder.join(&input.path);
    let file = input.path.display().to_string();
    let import = Import { scope, file, into, dry_run: input.dry_run };
    Ok(Later::chain(move || {
        let read = import.read(&path, read_bundle)?;
        Ok(move |machine: &mut Machine| match read {
            ImportInput::Bundle(bundle, format, left_out) => {
                import.bundle(machine, &*bundle, format, left_out).map(Later::Now)
            }
            ImportInput::Archive(archive) => import.archive(machine, archive),
            ImportInput::Readings(readings) => import.readings(machine, readings).map(Later::Now),
        })
    }))
}

/// Makes a new project from it.
pub fn import_bundle(
    machine: &mut Machine,
    scope: CallScope,
    bundle: &dyn Bundle,
) -> Result<Imported> {
    let import = Import { scope, file: "bundle".into(), into: None, dry_run: false };
    import.bundle(machine, bundle, Format::AxonBundle, Vec::new())
}
