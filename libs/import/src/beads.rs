//! beads' `issues.jsonl`.

use std::{
    collections::{HashMap, hash_map::Entry},
    path::Path,
};

use serde_json::Value;

use crate::{
    Comment, Error, Memory, Priority, Reading, Source, Status, Task, criteria,
    fields::{Fields, get, same_name, scalar},
    folder,
    records::{self, Object},
    status,
    status::Life,
    words::{is_one_of, key, paragraphs, plain},
};

const BOOKKEEPING: [&str; 4] = ["content_hash", "source_repo", "compaction_level", "original_size"];
const COUNTS: [&str; 3] = ["dependency_count", "dependent_count", "comment_count"];

pub(crate) fn is_memory(object: &Object) -> bool {
    get(object, "_type").and_then(scalar).is_some_and(|it| it.eq_ignore_ascii_case("memory"))
}

pub(crate) fn is_record(object: &Object) -> bool {
    let has = |name| get(object, name).is_some();
    // What an issue depends on can be written out inside it.
    (has("id") && has("title") && !has("dependency_type")) || (is_memory(object) && has("key"))
}

struct Issue {
    task: Task,
    life: Life,
}

pub(crate) fn read(path: &Path, reading: &mut Reading) -> Result<(), Error> {
    let file = folder::name(path);
    let mut issues = Vec::<Issue>::new();
    let mut places = HashMap::<String, usize>::new();
    let mut memories = HashMap::new();
    let expected = "an issue with an id, or a memory with a key and a value";
    records::read(path, expected, is_record, reading, |line, object, reading| {
        let source = Source::at(String::new(), &file, line);
        if is_memory(&object) {
            return memory(Fields::new(object), source, &mut memories, reading).is_some();
        }
        let Some(mut issue) = issue(Fields::new(object), source, reading) else { return false };
        match places.entry(issue.task.source.key.clone()) {
            Entry::Vacant(place) => {
                place.insert(issues.len());
                issues.push(issue);
            }
            Entry::Occupied(place) => {
                let held = &mut issues[*place.get()];
                if issue.changed_at() >= held.changed_at() {
                    std::mem::swap(held, &mut issue);
                }
                let line = held.task.source.line.unwrap_or_default();
                let reason = format!("the version on line {line} is as new or newer, and is used");
                reading.skipped.push(issue.task.source.report(&reason));
            }
        }
        true
    })?;
    issues.into_iter().for_each(|Issue { task, life }| life.place(task, reading));
    let more = reading.tasks.iter().filter_map(|it| it.source.metadata.get("more_parents"));
    let more: usize = more.filter_map(Value::as_array).map(Vec::len).sum();
    reading.also.extend((more > 0).then_some(("parentLinks", more)));
    Ok(())
}

impl Issue {
    fn changed_at(&self) -> Option<jiff::Timestamp> {
        let source = &self.task.source;
        source.updated_at.or(source.created_at)
    }
}

fn memory(
    mut fields: Fields,
    mut source: Source,
    places: &mut HashMap<String, usize>,
    reading: &mut Reading,
) -> Option<()> {
    fields.take("_type");
    let title = fields.text("key")?;
    let value = fields.take("value")?;
    let text = scalar(&value).unwrap_or_else(|| value.to_string());
    source.key = key(&title);
    source.id = Some(title.clone());
    source.created_at = fields.time("created_at");
    source.updated_at = fields.time("updated_at");
    fields.finish(&mut source, reading);
    let memory = Memory { group: source.key.clone(), source, title, text };
    let at = *places.entry(memory.group.clone()).or_insert(reading.memories.len());
    match reading.memories.get_mut(at) {
        Some(held) => {
            reading.skipped.push(held.source.report("a later line has this key, and is used"));
            *held = memory;
        }
        None => reading.memories.push(memory),
    }
    Some(())
}

fn issue(mut fields: Fields, mut source: Source, reading: &mut Reading) -> Option<Issue> {
    let id = fields.text("id")?;
    if let Some(kind) = fields.text("_type").filter(|it| !it.eq_ignore_ascii_case("issue")) {
        fields.keep("_type", kind);
    }
    fields.discard(|name| BOOKKEEPING.iter().chain(&COUNTS).any(|it| same_name(name, it)));
    source.key = key(&id);
    source.id = Some(id);
    source.author = fields.person("created_by");
    source.created_at = fields.time("created_at");
    source.updated_at = fields.time("updated_at");
    source.labels = fields.list("labels");
    fields.word("issue_type");

    let mut task = Task { source, ..Task::default() };
    task.title = fields.text("title").unwrap_or_default();
    task.assignee = fields.person("assignee");
    task.priority = priority(&mut fields);
    let life = read_status(&mut fields, &mut task);
    read_texts(&mut fields, &mut task);
    read_links(&mut fields, &mut task);
    read_comments(&mut fields, &mut task);
    if task.title.is_empty() && life != Life::Withdrawn {
        reading.skipped.push(task.source.report("has no title, so its id stands for one"));
    }
    fields.finish(&mut task.source, reading);
    Some(Issue { task, life })
}

fn priority(fields: &mut Fields) -> Priority {
    // Some versions leave out a zero.
    let Some(word) = fields.text("priority") else { return Priority::Urgent };
    let word = word.strip_suffix(".0").unwrap_or(&word);
    let written = word.parse::<u8>().map_or_else(|_| Value::from(word), Value::from);
    let priority = status::priority(word);
    match priority {
        Some(_) => fields.keep("priority", written),
        None => fields.refuse("priority", written, "is not 0 to 4, and counts as medium"),
    }
    priority.unwrap_or_default()
}

fn read_status(fields: &mut Fields, task: &mut Task) -> Life {
    let word = fields.word("status").unwrap_or_default();
    task.status = status::status(&word).unwrap_or_default();
    let deleted_at = fields.time("deleted_at");
    task.source.updated_at = task.source.updated_at.max(deleted_at);
    match task.status {
        Status::Done | Status::Cancelled => {
            task.status_at = fields.time("closed_at");
            task.status_reason = fields.text("close_reason");
        }
        Status::InProgress => task.status_at = fields.time("started_at"),
        Status::Blocked if word.eq_ignore_ascii_case("deferred") => {
            let until = fields.time("defer_until").map(|time| format!(" until {time}"));
            task.status_reason = Some(format!("Deferred{}", until.unwrap_or_default()));
        }
        _ => {}
    }
    fields.keep_times(&["started_at", "closed_at", "due_at", "defer_until"]);
    fields.keep("deleted_at", deleted_at.map(|time| time.to_string()));
    let is_template = fields.text("is_template").filter(|it| is_one_of(&plain(it), "true|1"));
    fields.keep("is_template", is_template.as_ref().map(|_| true));
    match Life::of(&word) {
        _ if deleted_at.is_some() => Life::Withdrawn,
        Life::Task if is_template.is_some() => Life::Draft,
        life => life,
    }
}

fn read_texts(fields: &mut Fields, task: &mut Task) {
    let written = fields.items("acceptance_criteria");
    let written = written.iter().map(|it| scalar(it).unwrap_or_else(|| it.to_string()));
    let (criteria, rest) = criteria::listed_or_lines(&paragraphs(written));
    task.criteria = criteria;
    let sections = [
        ("Design", fields.text("design")),
        ("Acceptance Criteria", Some(rest).filter(|it| !it.is_empty())),
        ("Notes", fields.text("notes")),
    ];
    let sections = sections.map(|(name, text)| text.map(|text| format!("## {name}\n\n{text}")));
    task.description = paragraphs([fields.text("description")].iter().chain(&sections).flatten());
}

fn read_links(fields: &mut Fields, task: &mut Task) {
    let mut links = Vec::new();
    let mut more_parents = Vec::new();
    let mut unreadable = Vec::new();
    for link in fields.items("dependencies") {
        let field = |name| get(link.as_object()?, name).and_then(scalar);
        let target = field("depends_on_id").or_else(|| field("id")).or_else(|| scalar(&link));
        let is_own = field("issue_id").is_none_or(|id| key(&id) == task.source.key);
        let Some(target) = target.filter(|_| is_own) else {
            unreadable.push(link);
            continue;
        };
        let kind = field("type").or_else(|| field("dependency_type"));
        match kind.as_deref().map(plain).as_deref().unwrap_or("blocks") {
            "blocks" => task.dependencies.push(key(&target)),
            "parent child" if task.parent.is_none() => task.parent = Some(key(&target)),
            "parent child" => more_parents.push(link),
            "conditional blocks" | "waits for" => {
                task.dependencies.push(key(&target));
                links.push(link);
            }
            _ => links.push(link),
        }
    }
    fields.keep("links", links);
    if !more_parents.is_empty() {
        fields.refuse(
            "more_parents",
            more_parents,
            "cannot be linked, since a task has one parent",
        );
    }
    if !unreadable.is_empty() {
        fields.refuse("dependencies", unreadable, "has an entry that links this issue to no other");
    }
}

fn read_comments(fields: &mut Fields, task: &mut Task) {
    let mut rests = Vec::new();
    for comment in fields.items("comments") {
        let mut inner = Fields::new(match comment {
            Value::Object(object) => object,
            text => Object::from_iter([("text".to_owned(), text)]),
        });
        if let Some(text) = inner.text("text").or_else(|| inner.text("body")) {
            let author = inner.person("author");
            let created_at = inner.time("created_at");
            task.comments.push(Comment { author, created_at, text });
        }
        inner.discard(|name| same_name(name, "id") || same_name(name, "issue_id"));
        rests.extend(Some(fields.absorb(inner)).filter(|rest| !rest.is_empty()));
    }
    fields.keep("comment_fields", rests);
}
