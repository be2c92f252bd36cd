//! From a valid bundle to the entries that tell its records' past.

use std::collections::{BTreeMap, BTreeSet};

use malote_api::{
    OpError, Result,
    governance::{GovernedStatus, charter::CharterText},
    imports::{ImportDetails, ImportMark},
    library::{RevisionContent, relations::RelationLink},
    tasks::TaskStatus,
};
use malote_records::{
    Context,
    backlog::BacklogFields,
    checkpoints, drafts, evidence,
    governance::{
        GovernedKind, GovernedWords, charter,
        restore::{RestoredEvent, RestoredOpening},
    },
    imports::KeptImport,
    items::{ItemType, Touch},
    library,
    mail::{
        self,
        restore::{RestoredDelivery, RestoredMessage},
    },
    projects,
    revisions::{self, Revised},
    tasks::{
        TaskFields,
        restore::{self, Turn},
    },
};
use malote_services::interchange::{
    bundle::{Bundle, RestoreOptions},
    script::{OPERATOR, Script},
};
use malote_store::{Draft, RecordId, SpaceId};
use malote_views::export::records::items;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{reading::CheckedBundle, rules::Lookup, schema::LATEST};

struct Restorer<'a> {
    context: &'a Context<'a>,
    script: &'a mut Script,
    bundle: &'a CheckedBundle,
    terms: &'a RestoreOptions,
    /// By old id.
    ids: Map<String, Value>,
    trashed: BTreeSet<RecordId>,
}

fn get<T: DeserializeOwned>(value: &Value) -> Result<T> {
    T::deserialize(value).map_err(OpError::internal)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or(OPERATOR)
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// The records of a list under the ids in one of their fields.
fn grouped<'a>(list: &'a Value, field: &str) -> BTreeMap<&'a str, Vec<&'a Value>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    items(list).iter().for_each(|it| groups.entry(text(&it[field])).or_default().push(it));
    groups
}

impl<'a> Restorer<'a> {
    fn is_trashed(&self, id: &Value) -> bool {
        get(id).is_ok_and(|id| self.trashed.contains(&id))
    }

    fn live(&self, id: &Value) -> Result<Option<RecordId>> {
        Ok(get::<Option<RecordId>>(id)?.filter(|id| !self.trashed.contains(id)))
    }

    /// Those of a collection that are not in the trash, nor about a record that is. Counts them.
    fn collection(
        &mut self,
        name: &'static str,
        list: &'a Value,
        links: &[&str],
    ) -> Vec<&'a Value> {
        let is_kept =
            |it: &&Value| ["id"].iter().chain(links).all(|&field| !self.is_trashed(&it[field]));
        let kept: Vec<_> = items(list).iter().filter(is_kept).collect();
        self.ids.extend(
            kept.iter().filter_map(|it| Some((it["sourceId"].as_str()?.into(), it["id"].clone()))),
        );
        self.script.count(name, kept.len());
        kept
    }

    /// An entry after the others of `chain`, at one of the record's times and by one of its names.
    fn entry(
        &mut self,
        chain: RecordId,
        record: &Value,
        time: &str,
        agent: &str,
    ) -> Result<&mut Draft> {
        Ok(self.script.backfill(chain, get(&record[time])?, text(&record[agent])))
    }

    /// A record's first entry, which marks it as imported.
    fn opening(
        &mut self,
        chain: Option<RecordId>,
        id: RecordId,
        record: &Value,
        agent: &str,
        metadata: Map<String, Value>,
    ) -> Result<&mut Draft> {
        let mark =
            ImportMark { tool: "axon".into(), id: get(&record["sourceId"])?, labels: Vec::new() };
        let time = if record["createdAt"].is_null() { "updatedAt" } else { "createdAt" };
        self.script.added += 1;
        let draft = self.entry(chain.unwrap_or(id), record, time, agent)?;
        let particulars = ImportDetails { metadata, ..ImportDetails::default() };
        KeptImport { mark, particulars, ..KeptImport::default() }.write(draft, id, [None; 2]);
        Ok(draft)
    }

    fn open(&mut self, record: &Value, agent: &str) -> Result<&mut Draft> {
        self.opening(None, get(&record["id"])?, record, agent, Map::new())
    }

    fn take_trash(&mut self, content: &Value) {
        const KINDS: [(&str, &str); 4] = [
            ("backlog", "backlog"),
            ("biblioteca", "content_item"),
            ("decisao", "decision"),
            ("mensagem", "message"),
        ];
        for (at, it) in items(&content["lixeira"]).iter().enumerate() {
            let collection = KINDS.iter().find(|(tipo, _)| it["tipo"] == *tipo);
            self.trashed
                .extend(collection.map(|(_, name)| self.bundle.new_id(name, text(&it["id"]))));
            self.script.skip(
                &self.terms.file,
                format!(
                    "lixeira.{at}: {} {} was deleted there",
                    text(&it["tipo"]),
                    text(&it["id"])
                ),
            );
        }
        for revision in items(&content["library"]["revisions"]) {
            self.trashed.extend(
                get::<RecordId>(&revision["id"])
                    .ok()
                    .filter(|_| self.is_trashed(&revision["itemId"])),
            );
        }
    }

    /// In one line, so that the last is the only head.
    fn revise<T: DeserializeOwned + serde::Serialize>(
        &mut self,
        document: RecordId,
        all: &[&Value],
    ) -> Result<()> {
        let mut parents = Vec::new();
        for it in all {
            let id = get(&it["id"])?;
            let draft = self.entry(document, it, "createdAt", "createdBy")?;
            let content = draft.text(document, &get::<T>(it)?).cast();
            draft.fact(&Revised {
                document,
                id,
                parents: std::mem::replace(&mut parents, vec![id]),
                number: number(&it["revision"]),
                content,
            });
        }
        Ok(())
    }

    fn project(&mut self, project: &Value, revisions: &'a Value) -> Result<()> {
        let space = self.context.view.space();
        let view = self.context.view;
        self.ids.insert(get(&project["sourceId"])?, json!(space));
        if self.terms.makes_project {
            let draft = self.script.first(get(&project["createdAt"])?);
            projects::found(
                draft,
                space,
                &get(&project["name"])?,
                Some(get(&project["workspacePath"])?),
            );
            let odd = items(revisions)
                .iter()
                .filter(|it| it["sourceKind"] != "human_directive" || !it["motivo"].is_null());
            let notes = odd.map(|it| {
                json!({
                    "revision": it["revision"], "sourceKind": it["sourceKind"],
                    "motivo": it["motivo"], "vistoPeloDonoEm": it["vistoPeloDonoEm"],
                })
            });
            let metadata = Map::from_iter([("charterRevisions".into(), notes.collect())]);
            self.opening(None, RecordId(space.0), project, "", metadata)?;
        } else if revisions::current(view, charter::id(space))?.is_some()
            || !projects::show(self.context)?.objective.is_empty()
        {
            self.script.skip(
                &self.terms.file,
                "its objective and charter are left out, as this project has its own".into(),
            );
            return Ok(());
        }
        let mut all = self.collection("charterRevisions", revisions, &[]);
        all.sort_by_key(|it| number(&it["revision"]));
        if all.is_empty() && self.bundle.version < LATEST {
            charter::found(
                self.entry(charter::id(space), project, "createdAt", "")?,
                space,
                text(&project["objective"]),
            );
        }
        self.revise::<CharterText>(charter::id(space), &all)?;
        let end = self.terms.makes_project.then(|| get(&project["updatedAt"])).transpose()?;
        projects::set_objective(self.script.last(end), space, &get(&project["objective"])?);
        Ok(())
    }

    fn tasks(&mut self, content: &'a Value) -> Result<()> {
        let checkpoints = Lookup::of(&content["project"]["checkpoints"]);
        let events = grouped(&content["taskEvents"], "taskId");
        self.collection("taskEvents", &content["taskEvents"], &[]);
        let documents = Lookup::of(&content["library"]["items"]);
        for task in self.collection("tasks", &content["project"]["tasks"], &[]) {
            let id = get(&task["id"])?;
            let mut fields: TaskFields = get(task)?;
            for name in fields.required_inputs.iter_mut().flatten() {
                *name = documents.get(&json!(self.bundle.new_id("content_item", name)))["id"]
                    .as_str()
                    .unwrap_or(name)
                    .to_owned();
            }
            fields.write(self.context.view, self.script.fields(true), id)?;
            let status = |value: &Value| get::<TaskStatus>(value).ok();
            let own = events.get(text(&task["id"])).into_iter().flatten().copied();
            let (known, odd): (Vec<_>, Vec<_>) = own
                .partition(|it| status(&it["fromStatus"]).and(status(&it["toStatus"])).is_some());
            let metadata =
                Map::from_iter((!odd.is_empty()).then(|| ("taskEvents".into(), json!(odd))));
            restore::created(self.opening(None, id, task, "", metadata)?, id);

            let reason: Option<String> =
                get(task.get("statusReason").unwrap_or(&task["blockedReason"]))?;
            let checkpoint = get(&task["completionCheckpointId"])?;
            let reviewer = get::<Option<String>>(&task["reviewer"])?;
            let wanted = Some(get(&task["status"])?).filter(|it: &TaskStatus| it.is_closed());
            let mut reached = (None, None, None);
            for event in known {
                let to: TaskStatus = get(&event["toStatus"])?;
                let note: Option<String> = get(&event["note"])?;
                let turn = Turn {
                    event: get(&event["id"])?,
                    from: status(&event["fromStatus"]),
                    to,
                    note: note.clone(),
                    checkpoint: get(&event["checkpointId"])?,
                    reviewer: None,
                };
                let is_done = to == TaskStatus::Done;
                reached = (
                    to.is_closed().then_some(to),
                    note.filter(|_| to.is_closed() && !is_done),
                    turn.checkpoint.filter(|_| is_done),
                );
                turn.write(self.entry(id, event, "createdAt", "agent")?, id);
            }
            let reason = reason.filter(|_| wanted.is_some_and(|it| it != TaskStatus::Done));
            if reached != (wanted, reason.clone(), checkpoint) || reviewer.is_some() {
                let (record, time, agent) = match checkpoints.get(&task["completionCheckpointId"]) {
                    _ if !task["closedAt"].is_null() => (task, "closedAt", "closedBy"),
                    Value::Null => (task, "createdAt", ""),
                    checkpoint => (checkpoint, "createdAt", "agent"),
                };
                Turn {
                    event: None,
                    from: None,
                    to: wanted.unwrap_or_default(),
                    note: reason,
                    checkpoint,
                    reviewer,
                }
                .write(self.entry(id, record, time, agent)?, id);
            }
        }
        Ok(())
    }

    fn checkpoints(&mut self, content: &'a Value) -> Result<()> {
        let earlier = checkpoints::revision(self.context.view)?;
        let all = RecordId([0; 16]);
        let recorded = grouped(&content["evidenceRecords"], "checkpointId");
        for it in self.collection("checkpoints", &content["project"]["checkpoints"], &[]) {
            let id = get(&it["id"])?;
            let mut fields = it.clone();
            fields["extras"] =
                if it["kind"] == "compactacao" { it["extras"].clone() } else { Value::Null };
            let draft = self.opening(Some(all), id, it, "agent", Map::new())?;
            let has_records = recorded.contains_key(text(&it["id"]));
            checkpoints::restore(
                draft,
                (id, get(&it["taskId"])?),
                earlier + number(&it["revision"]),
                &fields,
                has_records,
            )?;
        }
        for it in self.collection("evidenceRecords", &content["evidenceRecords"], &[]) {
            let id = match get::<Option<RecordId>>(&it["checkpointId"])? {
                Some(checkpoint) => evidence::id_of(checkpoint, get(&it["position"])?),
                None if self.terms.keeps_runs => get(&it["id"])?,
                None => {
                    self.ids.remove(text(&it["sourceId"]));
                    self.script.skip(
                        &self.terms.file,
                        format!(
                            "evidence {} was observed, and only `malote import` keeps that",
                            text(&it["sourceId"])
                        ),
                    );
                    continue;
                }
            };
            self.ids.insert(get(&it["sourceId"])?, json!(id));
            if it["checkpointId"].is_null() {
                evidence::restore::run(self.open(it, "reportedBy")?, id, get(&it["taskId"])?, it)?;
            }
            for artifact in items(&it["artifacts"]) {
                evidence::restore::artifact(
                    self.entry(id, artifact, "observedAt", "")?,
                    id,
                    artifact,
                )?;
            }
            for check in items(&it["verifications"]) {
                evidence::restore::cross_check(
                    self.entry(id, check, "createdAt", "verifiedBy")?,
                    id,
                    text(&check["note"]),
                );
            }
        }
        Ok(())
    }

    fn mail(&mut self, content: &'a Value) -> Result<()> {
        for it in self.collection("messages", &content["project"]["messages"], &[]) {
            get::<RestoredMessage>(it)?.write(self.open(it, "from")?);
        }
        for it in self.collection("deliveries", &content["deliveries"], &[]) {
            get::<RestoredDelivery>(it)?.write(self.open(it, "from")?);
        }
        for it in self.collection("deliveryReceipts", &content["deliveryReceipts"], &[]) {
            let id = get(&it["deliveryId"])?;
            mail::restore::receipt(self.entry(id, it, "acknowledgedAt", "agent")?, id);
        }
        for it in
            self.collection("messageResolutions", &content["messageResolutions"], &["messageId"])
        {
            let id = get(&it["messageId"])?;
            let mut answer = it.clone();
            answer["responseMessageId"] = json!(self.live(&it["responseMessageId"])?);
            mail::restore::resolution(self.entry(id, it, "resolvedAt", "agent")?, id, &answer)?;
        }
        Ok(())
    }

    /// The events that the bundle has, between those that its outcome implies.
    fn lifecycle(
        &mut self,
        it: &Value,
        told: &[&Value],
        opening: RestoredOpening,
        [opener, closer]: [&str; 2],
        last: RestoredEvent,
    ) -> Result<()> {
        let kind = opening.kind;
        let id = opening.id;
        let changes = told.iter().filter(|event| !event["fromStatus"].is_null()).count() as u64;
        let first = if kind == GovernedKind::Decision {
            GovernedStatus::Proposed
        } else {
            GovernedStatus::Open
        };
        let draft = self.open(it, opener)?;
        RestoredOpening { untold: number(&it["version"]).saturating_sub(changes), ..opening }
            .write(draft);
        RestoredEvent::implied(first).write(draft, kind, id);
        let mut reached = RestoredEvent::implied(first);
        let mut time = &it["createdAt"];
        if !it["acceptedBy"].is_null() && told.iter().all(|event| event["toStatus"] != "accepted") {
            let at = if it["status"] == "accepted" && told.is_empty() {
                "updatedAt"
            } else {
                "createdAt"
            };
            reached = RestoredEvent::implied(GovernedStatus::Accepted);
            time = &it[at];
            reached.clone().write(self.entry(id, it, at, "acceptedBy")?, kind, id);
        }
        for event in told {
            reached = RestoredEvent {
                related_decision_id: self.live(&event["relatedDecisionId"])?,
                ..get(event)?
            };
            time = &event["createdAt"];
            reached.clone().write(self.entry(id, event, "createdAt", "actor")?, kind, id);
        }
        let is_other = (reached.to_status != last.to_status)
            || (last.note.is_some() && reached.note != last.note)
            || (last.related_decision_id.is_some()
                && reached.related_decision_id != last.related_decision_id);
        if is_other || (told.is_empty() && *time != it["updatedAt"]) {
            let at = if it["resolvedAt"].is_null() { "updatedAt" } else { "resolvedAt" };
            last.write(
                self.entry(id, it, at, if it[closer].is_null() { opener } else { closer })?,
                kind,
                id,
            );
        }
        Ok(())
    }

    fn governance(&mut self, content: &'a Value) -> Result<()> {
        let words = |it: &Value| {
            get(it).map(|words: GovernedWords| GovernedWords {
                note: it["source"]["note"].as_str().map(str::to_owned),
                ..words
            })
        };
        let of_decisions = grouped(&content["decisionEvents"], "decisionId");
        let of_blockers = grouped(&content["blockerEvents"], "blockerId");
        for it in self.collection("decisions", &content["decisions"], &[]) {
            let words = GovernedWords {
                is_directive: Some(it["source"]["kind"] == "human_directive"),
                ..words(it)?
            };
            let opening = RestoredOpening {
                kind: GovernedKind::Decision,
                id: get(&it["id"])?,
                about: self.live(&it["supersedesId"])?,
                checkpoint: None,
                untold: 0,
                words,
            };
            let last = RestoredEvent {
                related_decision_id: self.live(&it["supersededById"])?,
                ..RestoredEvent::implied(get(&it["status"])?)
            };
            self.lifecycle(
                it,
                of_decisions.get(text(&it["id"])).map_or(&[], Vec::as_slice),
                opening,
                ["proposedBy", "revokedBy"],
                last,
            )?;
        }
        for it in self.collection("blockers", &content["blockers"], &[]) {
            let about = get(&it["taskId"])?;
            let checkpoint = get(&it["sourceCheckpointId"])?;
            let opening = RestoredOpening {
                kind: GovernedKind::Blocker,
                id: get(&it["id"])?,
                about,
                checkpoint,
                untold: 0,
                words: words(it)?,
            };
            let last = RestoredEvent {
                note: get(&it["resolution"])?,
                ..RestoredEvent::implied(get(&it["status"])?)
            };
            self.lifecycle(
                it,
                of_blockers.get(text(&it["id"])).map_or(&[], Vec::as_slice),
                opening,
                ["openedBy", "resolvedBy"],
                last,
            )?;
        }
        Ok(())
    }

    fn library(&mut self, library: &'a Value) -> Result<()> {
        let view = self.context.view;
        let mut of_items = grouped(&library["revisions"], "itemId");
        self.collection("libraryRevisions", &library["revisions"], &[]);
        for it in self.collection("libraryItems", &library["items"], &[]) {
            let id = get(&it["id"])?;
            let draft = self.open(it, "")?;
            library::set_item(
                view,
                draft,
                id,
                get(&it["title"])?,
                get(&it["kind"])?,
                it["status"] == "archived",
            )?;
            ItemType::Content.create_at(draft, id, number(&it["version"]));
            let mut all = of_items.remove(text(&it["id"])).unwrap_or_default();
            all.sort_by_key(|revision| {
                (revision["id"] == it["currentRevisionId"], number(&revision["revision"]))
            });
            self.revise::<RevisionContent>(id, &all)?;
            ItemType::Content.touch(self.entry(id, it, "updatedAt", "")?, id, Touch::Edited);
        }
        let revisions = Lookup::of(&library["revisions"]);
        for it in self.collection(
            "libraryRelations",
            &library["relations"],
            &["sourceRevisionId", "targetId"],
        ) {
            let mut link = it.clone();
            link["sourceItemId"] = revisions.get(&it["sourceRevisionId"])["itemId"].clone();
            let related: RelationLink = get(&link)?;
            self.entry(related.source_item_id, it, "createdAt", "createdBy")?.fact(&related);
        }
        Ok(())
    }

    fn backlog_and_drafts(&mut self, content: &'a Value) -> Result<()> {
        let view = self.context.view;
        for it in self.collection("backlogItems", &content["backlogItems"], &[]) {
            let id = get(&it["id"])?;
            let draft = self.open(it, "createdBy")?;
            get::<BacklogFields>(it)?.write(view, draft, id)?;
            ItemType::BacklogItem.create_at(draft, id, number(&it["version"]));
            let touch = if it["stage"] == "promoted" { Touch::Promoted } else { Touch::Edited };
            if touch == Touch::Promoted || it["updatedAt"] != it["createdAt"] {
                ItemType::BacklogItem.touch(
                    self.entry(id, it, "updatedAt", "createdBy")?,
                    id,
                    touch,
                );
            }
        }
        for it in self.collection("workDrafts", &content["workDrafts"], &[]) {
            let slot = (get(&it["taskId"])?, text(&it["actorId"]));
            let id = drafts::id_of(view.space(), slot.0, slot.1);
            self.ids.insert(get(&it["sourceId"])?, json!(id));
            if drafts::get(self.context, id)?.is_some() {
                self.script.skip(
                    &self.terms.file,
                    format!(
                        "draft {} is left out, as its agent has one here",
                        text(&it["sourceId"])
                    ),
                );
                continue;
            }
            drafts::restore(
                self.opening(None, id, it, "actorId", Map::new())?,
                view.space(),
                slot,
                number(&it["version"]),
                &get(it)?,
            );
        }
        Ok(())
    }
}

impl Bundle for CheckedBundle {
    fn project(&self) -> Result<SpaceId> {
        get(&self.content["project"]["project"]["id"])
    }

    fn name(&self) -> &str {
        text(&self.content["project"]["project"]["name"])
    }

    fn source_project(&self) -> &str {
        text(&self.content["project"]["project"]["sourceId"])
    }

    fn restore(
        &self,
        context: &Context<'_>,
        script: &mut Script,
        terms: &RestoreOptions,
    ) -> Result<Map<String, Value>> {
        let content = &self.content;
        let trashed = BTreeSet::new();
        let mut restorer =
            Restorer { context, script, bundle: self, terms, ids: Map::new(), trashed };
        restorer.take_trash(content);
        restorer.project(&content["project"]["project"], &content["charterRevisions"])?;
        restorer.checkpoints(content)?;
        restorer.tasks(content)?;
        restorer.mail(content)?;
        restorer.governance(content)?;
        restorer.library(&content["library"])?;
        restorer.backlog_and_drafts(content)?;
        Ok(restorer.ids)
    }
}
