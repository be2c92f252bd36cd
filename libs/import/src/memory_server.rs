//! The MCP reference memory server's graph.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::Path,
};

use serde_json::Value;

use crate::{
    Error, Memory, Reading, Source,
    fields::{Fields, get, same_name, scalar},
    folder,
    markdown::parts,
    records::{self, Object},
    words::{composed, digest, one_line, paragraphs},
};

/// An entity's other fields are repeated on each of its memories, unless they are this large.
const LARGEST_SHARED: usize = 2000;

/// Stricter than reading is, since other graphs also have names, and chat logs `from` and `to`.
pub(crate) fn is_record(object: &Object) -> bool {
    let has = |name| get(object, name).is_some();
    let kind = get(object, "type").or_else(|| get(object, "_type")).and_then(scalar);
    let is = |name| kind.as_deref().is_some_and(|kind| kind.eq_ignore_ascii_case(name));
    (has("name") && (has("observations") || has("entityType") || is("entity")))
        || (has("from") && has("to") && (has("relationType") || is("relation")))
}

#[derive(Default)]
struct Graph {
    /// Each with whether it has an observation.
    entities: BTreeMap<String, bool>,
    /// The lines for the document, of entities that may have none, and of relations.
    bare: BTreeSet<(String, String)>,
    relations: BTreeMap<[String; 3], (usize, String)>,
    observed: HashSet<String>,
}

pub(crate) fn read(path: &Path, reading: &mut Reading) -> Result<(), Error> {
    let file = folder::name(path);
    let mut graph = Graph::default();
    let expected = "an entity or a relation of a memory server";
    records::read(path, expected, is_record, reading, |line, object, reading| {
        let source = Source::at(String::new(), &file, line);
        let is_relation = get(&object, "from").is_some() && get(&object, "to").is_some();
        let mut fields = Fields::new(object);
        for name in ["type", "_type"] {
            let kind = fields.text(name);
            let is_tag = |it: &str| same_name(it, "entity") || same_name(it, "relation");
            fields.keep(name, kind.filter(|it| !is_tag(it)));
        }
        if is_relation {
            graph.relation(fields, source, reading).is_some()
        } else {
            graph.entity(fields, source, reading).is_some()
        }
    })?;
    reading.also = vec![("entities", graph.entities.len()), ("relations", graph.relations.len())];
    graph.document(&file, reading);
    Ok(())
}

fn suffix(source: &Source) -> String {
    match source.metadata.is_empty() {
        true => String::new(),
        false => format!(" {}", Value::Object(source.metadata.clone())),
    }
}

impl Graph {
    fn relation(
        &mut self,
        mut fields: Fields,
        mut at: Source,
        reading: &mut Reading,
    ) -> Option<()> {
        let kind = fields.text("relationType").unwrap_or_else(|| "is related to".to_owned());
        let parts = [fields.text("from")?, kind, fields.text("to")?].map(|it| composed(&it));
        fields.finish(&mut at, reading);
        self.relations.entry(parts).or_insert((at.line?, suffix(&at)));
        Some(())
    }

    fn entity(&mut self, mut fields: Fields, mut at: Source, reading: &mut Reading) -> Option<()> {
        let name = composed(&fields.text("name")?);
        let observations = fields.items("observations");
        at.labels.extend(fields.text("entityType").map(|it| one_line(&composed(&it))));
        if observations.is_empty() {
            fields.finish(&mut at, reading);
            let kind = at.labels.first().map(|it| format!(" ({it})")).unwrap_or_default();
            self.bare.insert((name.clone(), kind + &suffix(&at)));
            self.entities.entry(name).or_default();
            return Some(());
        }
        at.author = fields.person("createdBy");
        at.created_at = fields.time("createdAt");
        at.updated_at = fields.time("updatedAt");
        fields.finish(&mut at, reading);
        let is_large = suffix(&at).len() > LARGEST_SHARED;
        for observation in observations {
            self.observation(&name, observation, &at, reading);
            if is_large {
                at.metadata.clear();
            }
        }
        self.entities.insert(name, true);
        Some(())
    }

    fn observation(&mut self, name: &str, value: Value, entity: &Source, reading: &mut Reading) {
        let whole = scalar(&value).unwrap_or_else(|| value.to_string());
        let mut fields = Fields::new(value.as_object().cloned().unwrap_or_default());
        let text = ["text", "content", "observation"].iter().find_map(|name| fields.text(name));
        let text = text.unwrap_or(whole);
        let key = digest(&[name, &text]);
        if !self.observed.insert(key.clone()) {
            return;
        }
        let mut source = Source { key, ..entity.clone() };
        let time = fields.time("timestamp").or_else(|| fields.time("createdAt"));
        source.created_at = time.or(source.created_at);
        fields.finish(&mut source, reading);
        for (name, value) in &entity.metadata {
            crate::fields::keep(&mut source.metadata, name, value.clone());
        }
        let group = name.to_owned();
        let title = name.to_owned();
        reading.memories.push(Memory { source, group, title, text });
    }

    fn document(self, file: &str, reading: &mut Reading) {
        let mut relations = String::new();
        for ([from, kind, to], (line, rest)) in &self.relations {
            relations += &format!("- {}{rest}\n", one_line(&format!("{from} → {kind} → {to}")));
            if !self.entities.contains_key(from) || !self.entities.contains_key(to) {
                let reason = "the relation names an entity that is not in the file; it is kept";
                reading.skip(file, Some(*line), reason);
            }
        }
        let bare = self.bare.iter().filter(|(name, _)| !self.entities[name]);
        let bare = bare.map(|(name, rest)| format!("- {}{rest}\n", one_line(name))).collect();
        let sections = [("Relations", relations), ("Entities without observations", bare)];
        let sections = sections.iter().filter(|(_, list)| !list.is_empty());
        let body = paragraphs(sections.map(|(name, list)| format!("## {name}\n\n{list}")));
        let source = Source { key: "graph".to_owned(), file: file.to_owned(), ..Source::default() };
        reading.documents.extend(parts::documents(source, "Memory graph", &body, |_| None));
    }
}
