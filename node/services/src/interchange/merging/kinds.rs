//! The entries that make, or bring up to date, each kind of imported record.

use std::time::Duration;

use malote_api::{
    Result,
    checkpoints::Checkpoint,
    governance::GovernedStatus,
    imports::{ImportDetails, ImportedComment},
    library::{ItemKind, RevisionContent},
    tasks::{
        TaskStatus,
        contract::{Criterion, Priority},
    },
};
use malote_import as import;
use malote_records::{
    backlog::BacklogFields,
    checkpoints,
    governance::{
        self, GovernedKind, GovernedWords,
        restore::{RestoredEvent, RestoredOpening},
    },
    items::{ItemType, Touch},
    library, memory, projects,
    resources::WantedResource,
    revisions,
    tasks::{
        self, TaskFields,
        restore::{self, Turn},
    },
};
use malote_store::{RecordId, SpaceId};
use serde_json::json;

use super::{Merger, digest};
use crate::interchange::script::{OPERATOR, Script};

const LONGER_THAN_A_LEASE: Duration = Duration::from_secs(60);

fn priority(task: &import::Task) -> Priority {
    [Priority::Urgent, Priority::High, Priority::Medium, Priority::Low][task.priority as usize]
}

fn status(task: &import::Task) -> TaskStatus {
    [
        TaskStatus::Todo,
        TaskStatus::InProgress,
        TaskStatus::Blocked,
        TaskStatus::InReview,
        TaskStatus::Done,
        TaskStatus::Cancelled,
    ][task.status as usize]
}

impl Merger<'_> {
    fn particulars(&self, task: &import::Task) -> ImportDetails {
        let masked = self.masker();
        let comment = |it: &import::Comment| ImportedComment {
            author: it.author.as_deref().map(masked),
            created_at: it.created_at.map(Into::into),
            text: masked(&it.text),
        };
        ImportDetails {
            assignee: task.assignee.as_deref().map(masked),
            parent_task_id: task.parent.as_ref().map(|key| self.key("task", key)),
            comments: task.comments.iter().map(comment).collect(),
            ..ImportDetails::default()
        }
    }

    pub(super) fn task(&mut self, task: &import::Task) -> Result<()> {
        let masked = self.masker();
        let view = self.context.view;
        let id = self.key("task", &task.source.key);
        let title = masked(&task.title);
        let description = masked(&task.description);
        let reason = task.status_reason.as_deref().map(masked);
        let criterion = |(at, it): (usize, &import::Criterion)| Criterion {
            id: RecordId::derived("criterion", &(id, at)).to_string(),
            description: masked(&it.description),
            completed: it.completed,
        };
        let criteria: Vec<_> = task.criteria.iter().enumerate().map(criterion).collect();
        let dependencies: Vec<_> =
            task.dependencies.iter().map(|key| self.key("task", key)).collect();
        let digests = vec![
            digest(&title),
            digest(&description),
            digest(&priority(task)),
            digest(&criteria),
            digest(&dependencies),
            digest(&status(task)),
        ];
        let mut own = self.particulars(task);
        // A task that is done shows no reason.
        own.metadata.extend(reason.clone().map(|it| ("statusReason".into(), it.into())));
        let Some(change) = self.compare("task", (&task.source, &task.title), None, own, digests)?
        else {
            return Ok(());
        };
        let fields = TaskFields {
            title: change.part(0, title),
            description: change.part(1, description),
            priority: change.part(2, priority(task)),
            acceptance_criteria: change.part(3, criteria),
            dependency_task_ids: change.part(4, dependencies),
            ..TaskFields::default()
        };
        let batch = self.script.fields(change.is_new());
        if fields.write(view, batch, id)? && !change.is_new() {
            restore::edited(batch, id);
        }
        let draft = self.entry(&change, id);
        change.is_new().then(|| restore::created(draft, id));

        let here = tasks::row(view, id)?.map_or(TaskStatus::Todo, |row| row.life.status);
        let wanted = status(task);
        if change.touches(5) && here != wanted {
            let time = task.status_at.or(task.source.updated_at).map_or(change.time, Into::into);
            let agent = change.kept.particulars.assignee.as_deref().unwrap_or(OPERATOR);
            let add = if change.is_new() { Script::backfill } else { Script::entry };
            if wanted != TaskStatus::InProgress || here.is_closed() {
                let note = reason
                    .or_else(|| Some(format!("It is {} in {}.", wanted.name(), self.tool)))
                    .filter(|_| wanted != TaskStatus::Done);
                Turn { to: wanted, note, ..Turn::default() }
                    .write(add(self.script, id, time, agent), id);
            }
            if wanted == TaskStatus::InProgress {
                restore::started(
                    add(self.script, id, time.min(self.context.now - LONGER_THAN_A_LEASE), agent),
                    id,
                );
            }
        }
        Ok(())
    }

    pub(super) fn idea(&mut self, idea: &import::Task) -> Result<()> {
        let masked = self.masker();
        let criteria = idea
            .criteria
            .iter()
            .map(|it| format!("\n- [{}] {}", if it.completed { 'x' } else { ' ' }, it.description));
        let title = masked(&idea.title);
        let description = masked(&(idea.description.clone() + &criteria.collect::<String>()));
        let view = self.context.view;
        let own = ImportDetails { parent_task_id: None, ..self.particulars(idea) };
        let digests = vec![digest(&title), digest(&description), digest(&priority(idea))];
        let Some(change) = self.compare("idea", (&idea.source, &idea.title), None, own, digests)?
        else {
            return Ok(());
        };
        let title = change.part(0, title);
        let description = change.part(1, description);
        let priority = change.part(2, priority(idea));
        let is_here = change.is_new() || ItemType::BacklogItem.row(view, change.id)?.is_some();
        let draft = self.entry(&change, change.id);
        if is_here {
            BacklogFields { title, description, priority, ..BacklogFields::default() }
                .write(view, draft, change.id)?;
            ItemType::BacklogItem.touch(
                draft,
                change.id,
                if change.is_new() { Touch::Created } else { Touch::Edited },
            );
        }
        Ok(())
    }

    pub(super) fn memory(&mut self, it: &import::Memory) -> Result<()> {
        let masked = self.masker();
        let details = memory::Details {
            title: Some(masked(&it.title)),
            text: masked(&it.text),
            source: Some(format!("import:{}", self.tool)),
            tags: it.source.labels.iter().map(|label| masked(label)).collect(),
            ..memory::Details::default()
        };
        let context = self.context;
        let digests = vec![digest(&(&details.title, &details.text))];

        let Some(change) = self.compare(
            "memory",
            (&it.source, &it.title),
            Some(&it.group),
            ImportDetails::default(),
            digests,
        )?
        else {
            return Ok(());
        };
        let id = if change.touches(0) && !change.is_new() { change.successor() } else { change.id };
        let draft = self.entry(&change, id);
        if change.touches(0) {
            memory::restore(context, draft, id, &details);
            (id != change.id).then(|| memory::retire_one(draft, change.id, Some(id), &None));
        }
        Ok(())
    }

    pub(super) fn decision(&mut self, it: &import::Decision) -> Result<()> {
        let masked = self.masker();
        use GovernedStatus::{Accepted, Proposed, Revoked, Superseded};
        let kind = GovernedKind::Decision;
        let to = [Proposed, Accepted, Revoked, Superseded][it.standing as usize];
        let words = GovernedWords {
            title: masked(&it.title),
            body: masked(&it.body),
            is_directive: Some(true),
            ..GovernedWords::default()
        };
        let digests = vec![digest(&(&words.title, &words.body)), digest(&to)];
        let Some(change) = self.compare(
            "decision",
            (&it.source, &it.title),
            None,
            ImportDetails::default(),
            digests,
        )?
        else {
            return Ok(());
        };
        let old = (change.touches(0) && !change.is_new()).then_some(change.id);
        let id = old.map_or(change.id, |_| change.successor());
        let draft = self.entry(&change, id);
        if change.touches(0) {
            // One that was revoked from the start would count as a decision against something.
            let untold = matches!(to, Revoked | Superseded).into();
            RestoredOpening { kind, id, about: old, checkpoint: None, untold, words }.write(draft);
            RestoredEvent::implied(to).write(draft, kind, id);
        }
        if !change.is_new() && (change.touches(0) || change.touches(1)) {
            let to = old.map_or(to, |_| Superseded);
            let from = governance::decision(self.context, change.id)?.status;
            let event = RestoredEvent {
                transition: Some(to.name().into()),
                from_status: Some(from),
                related_decision_id: old.map(|_| id),
                ..RestoredEvent::implied(to)
            };
            event.write(self.script.entry(change.id, change.time, OPERATOR), kind, change.id);
        }
        Ok(())
    }

    pub(super) fn document(&mut self, it: &import::Document) -> Result<()> {
        let masked = self.masker();
        let view = self.context.view;
        let title = masked(&it.title);
        let body = masked(&it.body);
        let digests = vec![digest(&title), digest(&body)];
        let Some(change) = self.compare(
            "document",
            (&it.source, &it.title),
            Some(&it.group),
            ImportDetails::default(),
            digests,
        )?
        else {
            return Ok(());
        };
        let id = change.id;
        let draft = self.entry(&change, change.id);
        if change.touches(1) {
            let parent = revisions::current(view, id)?.map(|current| current.revised);
            let revision = RecordId::derived(
                "imported revision",
                &(id, parent.as_ref().map(|it| it.id), &change.kept.digests),
            );
            revisions::write(
                draft,
                id,
                revision,
                parent.as_ref().as_slice(),
                &RevisionContent::of_file(body, masked(&it.source.file)),
            );
        }
        if change.touches(0) || change.touches(1) {
            library::set_item(
                view,
                draft,
                id,
                change.part(0, title),
                change.is_new().then_some(ItemKind::Reference),
                false,
            )?;
            ItemType::Content.touch(
                draft,
                id,
                if change.is_new() { Touch::Created } else { Touch::Edited },
            );
        }
        Ok(())
    }

    pub(super) fn handoff(&mut self, it: &import::Handoff) -> Result<()> {
        let masked = self.masker();
        let blockers: Vec<_> = it.blockers.iter().map(|text| masked(text)).collect();
        let report = json!({
            "summary": masked(&it.summary), "nextStep": masked(&it.next_step), "blockers": blockers,
        });
        // A file that `handover write` made some checkpoints ago must not bring its step back.
        for own in checkpoints::newest_first(self.context, None)?.1 {
            let Checkpoint { imported, next_step, .. } = own?;
            if imported.is_none() && !next_step.is_empty() && report["nextStep"] == next_step {
                self.report(&it.source, "its next step is one that the project has already");
                return Ok(());
            }
        }
        let revision = checkpoints::revision(self.context.view)? + 1;
        let Some(change) = self.compare(
            "handoff",
            (&it.source, ""),
            None,
            ImportDetails::default(),
            vec![digest(&report)],
        )?
        else {
            return Ok(());
        };
        let id = if change.touches(0) { change.successor() } else { change.id };
        let draft = self.entry(&change, id);
        change
            .part(0, ())
            .map_or(Ok(()), |()| checkpoints::restore(draft, (id, None), revision, &report, false))
    }

    /// The project of that name; or an id that stands for an owner that is no project here, and its
    /// name.
    fn owner(&self, name: Option<String>) -> Result<(SpaceId, Option<String>)> {
        let (view, Some(name)) = (self.context.view, name) else {
            return Ok((self.context.view.space(), None));
        };
        let slug = projects::slug(&name);
        for project in [view.space()].into_iter().chain(projects::all(view)?) {
            if projects::slug(&projects::name(view.of(project))?) == slug {
                return Ok((project, None));
            }
        }
        Ok((RecordId::derived("outside owner", &slug).into(), Some(name)))
    }

    pub(super) fn resource(&mut self, it: &import::Resource) -> Result<()> {
        let masked = self.masker();
        let [host, owner, note] =
            [&it.host, &it.owner, &it.note].map(|text| text.as_deref().map(masked));
        let wanted = match WantedResource::new(
            &json!({ "kind": it.kind, "name": masked(&it.name), "host": host, "note": note }),
        ) {
            Ok(wanted) if self.keys.insert(wanted.resource) => wanted,
            refused => {
                self.report(
                    &it.source,
                    refused.map_or_else(
                        |error| format!("its {}", error.message),
                        |_| format!("an earlier row has this {}", it.kind),
                    ),
                );
                return Ok(());
            }
        };
        let (project, outsider) = self.owner(owner)?;
        match wanted.holder(self.context.view)? {
            None => {
                wanted.write(self.script.common(), project, outsider.as_ref());
                self.script.added += 1;
            }
            Some((holder, _)) if holder == project => self.script.unchanged += 1,
            Some((_, taken)) => self.report(&it.source, taken.message),
        }
        Ok(())
    }
}
