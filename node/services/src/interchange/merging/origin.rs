//! Telling a file that was imported before from another of its format.
//!
//! Its path cannot tell, since that differs between devices; so its records do.

use std::collections::{BTreeMap, HashMap};

use malote_api::Result;
use malote_import::{Format, Reading, Skipped, Source};
use malote_records::{imports, tasks};
use malote_secrets::mask;
use malote_store::{RecordId, Timestamp};

use super::{Merger, digest};

pub(super) fn birth(source: &Source, title: &str) -> Option<(Timestamp, RecordId)> {
    source.created_at.map(|time| (time.into(), digest(&mask(title))))
}

impl Merger<'_> {
    /// Gives it a key of its own if a record with another date and another title has its id, as
    /// every backlog has a `task-1`. Returns the old key and the new.
    fn set_apart(
        &self,
        kind: &str,
        source: &mut Source,
        title: &str,
    ) -> Result<Option<(String, String)>> {
        let view = self.context.view;
        let Some(held) = imports::by_key(view, self.key(kind, &source.key))? else {
            return Ok(None);
        };
        let Some((time, name)) = birth(source, title) else { return Ok(None) };
        let own = format!("{}@{time}", source.key);
        let is_another = imports::by_key(view, self.key(kind, &own))?.is_some()
            || held
                .kept(view)?
                .and_then(|it| it.birth)
                .is_some_and(|it| it.0 != time && it.1 != name);
        Ok(is_another.then(|| (std::mem::replace(&mut source.key, own.clone()), own)))
    }

    /// The origin that it shares half of the smaller one's records with; else one named after its
    /// first.
    fn origin_of(&self, keys: &[RecordId]) -> Result<RecordId> {
        let view = self.context.view;
        let mut shared = BTreeMap::<RecordId, usize>::new();
        for &key in keys {
            if let Some(origin) = imports::by_key(view, key)?.and_then(|it| it.group) {
                *shared.entry(origin).or_default() += 1;
            }
        }
        shared.retain(|origin, _| !self.origins.contains_key(origin));
        if let Some((origin, count)) = shared.into_iter().max_by_key(|it| it.1)
            && 2 * count >= keys.len().min(imports::keys_in(view, origin)?.len())
        {
            return Ok(origin);
        }
        let mut origin = RecordId::derived("origin", &(self.tool, keys.first()));
        while self.origins.contains_key(&origin) {
            origin = RecordId::derived("origin", &origin);
        }
        Ok(origin)
    }

    /// Finds a reading's origin, and changes the keys that would name another origin's records.
    pub(super) fn place(&mut self, format: Format, reading: &mut Reading) -> Result<()> {
        let mut renamed = HashMap::new();
        let mut keys = Vec::new();
        for task in reading.tasks.iter_mut().chain(&mut reading.withdrawn) {
            renamed.extend(self.set_apart("task", &mut task.source, &task.title)?);
            keys.push(self.key("task", &task.source.key));
        }
        for task in reading.tasks.iter_mut().chain(&mut reading.ideas) {
            for link in task.dependencies.iter_mut().chain(&mut task.parent) {
                renamed.get(link).inspect(|key| link.clone_from(key));
            }
        }
        for idea in &mut reading.ideas {
            // It may have been a task.
            if self.set_apart("task", &mut idea.source, &idea.title)?.is_none() {
                self.set_apart("idea", &mut idea.source, &idea.title)?;
            }
        }
        for decision in &mut reading.decisions {
            self.set_apart("decision", &mut decision.source, &decision.title)?;
            keys.push(self.key("decision", &decision.source.key));
        }
        keys.extend(reading.memories.iter().map(|it| self.key("memory", &it.source.key)));
        if format != Format::MemoryServer {
            for document in &mut reading.documents {
                self.set_apart("document", &mut document.source, &document.title)?;
                keys.push(self.key("document", &document.source.key));
            }
        }
        self.origin = self.origin_of(&keys)?;
        self.origins.insert(self.origin, self.tool);
        // Every such file has a graph, and no name for it.
        for graph in reading.documents.iter_mut().filter(|_| format == Format::MemoryServer) {
            graph.source.key += &self.origin.to_string();
        }
        Ok(())
    }

    /// Of what the origins had and now lack, a part of something that they still have ends. The
    /// rest is only listed, since a filtered export or a broken line also lacks it.
    pub(super) fn find_absent(&mut self) -> Result<()> {
        let view = self.context.view;
        for (&origin, &tool) in &self.origins {
            for key in imports::keys_in(view, origin)? {
                if self.keys.contains(&key) || self.gone.contains_key(&key) {
                    continue;
                }
                let marked = imports::by_key(view, key)?.filter(|it| it.group == Some(origin));
                let Some(marked) = marked else { continue };
                let Some(kept) = marked.kept(view)?.filter(|it| !it.digests.is_empty()) else {
                    continue;
                };
                if kept.whole.is_some_and(|whole| self.wholes.contains(&whole)) {
                    self.gone.insert(key, tool);
                } else if !tasks::row(view, marked.record)?
                    .is_some_and(|it| it.life.status.is_over())
                {
                    let id = marked.record;
                    let name = kept.mark.id.unwrap_or("a record".into());
                    self.script.skipped.push(Skipped {
                        file: kept.particulars.file.unwrap_or_default(),
                        line: None,
                        reason: format!("{name} is no longer there; it stays here as {id:.8}"),
                    });
                }
            }
        }
        Ok(())
    }
}
