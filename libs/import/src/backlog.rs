//! A Backlog.md folder.

mod body;
pub(crate) mod config;

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use self::config::Config;
use crate::{
    Error, Reading, Source, Status, Task, decisions,
    fields::{get, scalar},
    folder::{self, Entry},
    markdown::Page,
    status,
    status::Life,
    words::{digest, is_one_of, key, pattern},
};

pub(crate) fn read(path: &Path, reading: &mut Reading) -> Result<(), Error> {
    let config = Config::of(path, reading);
    for entry in folder::walk(path, reading)? {
        if config::NAMES.contains(&entry.key.as_str()) {
            continue;
        }
        if !folder::is_markdown(&entry.path) {
            reading.skip(&entry.file, None, "not imported, since it is not Markdown");
        } else if let Some(page) = Page::open_or_skip(&entry.path, &entry.file, reading) {
            place(&entry, &page, &config, reading);
        }
    }
    // Not by file, so that renaming or moving one changes nothing.
    reading.tasks.sort_by_cached_key(|task| {
        let Source { key, created_at, .. } = &task.source;
        (numbers(key), key.clone(), created_at.is_none(), *created_at, task.title.clone())
    });
    resolve_links(&config, reading);
    distinguish(reading);
    Ok(())
}

fn place(entry: &Entry, page: &Page, config: &Config, reading: &mut Reading) {
    let field = |name| get(page.front.as_ref()?, name).and_then(scalar);
    let id = field("id");
    let place = entry.key.split_once('/').map_or("", |it| it.0);
    let is_in_tasks = is_one_of(place, "tasks|completed|drafts");
    let named = pattern!(r"(?i)^([a-z][\w-]*?-[0-9][0-9.]*)(?: - |\.md$)");
    let named = named.captures(&folder::name(&entry.path)).map(|it| it[1].to_owned());
    let id = id.or(named.filter(|_| field("title").is_some() || field("status").is_some()));
    let id_key = id.as_deref().map(key).unwrap_or_default();
    let kind = id_key.rsplit_once('-').map_or("", |it| it.0);
    let is_task =
        id.is_some() && (kind == config.prefix || !is_one_of(kind, "doc|decision|m|milestone"));
    let source = Source { id: id.clone(), ..Source::at(id_key.clone(), &entry.file, 1) };

    if place == "archive" {
        reading.skipped.push(source.report("not imported, since it is archived"));
        if is_task && !entry.key.starts_with("archive/milestones/") {
            let created_at = page.fields(config.order).time("created_date");
            let source = Source { created_at, ..source };
            let title = field("title").unwrap_or_default();
            reading.withdrawn.push(Task { source, title, ..Task::default() });
        }
    } else if is_in_tasks && is_task {
        let life = match (Life::of(&field("status").unwrap_or_default()), place) {
            (Life::Task, "drafts") => Life::Draft,
            (Life::Draft, "completed") => Life::Task,
            (life, _) => life,
        };
        life.place(task(page, source, place == "completed", config, reading), reading);
    } else if (place == "decisions" || kind == "decision") && !decisions::is_index(&entry.path) {
        decisions::of_file(page, "", config.order, reading);
    } else {
        if is_in_tasks {
            let why = if page.front.is_some() { "has no task's id" } else { "has no front matter" };
            reading.skipped.push(source.report(&format!("{why}, so it is kept as a document")));
        } else if is_task && field("status").is_some() && !is_one_of(place, "docs|milestones") {
            let reason = "is outside `tasks` and `completed`, so it is kept as a document";
            reading.skipped.push(source.report(reason));
        }
        let key = if id.is_some() { id_key } else { entry.key.clone() };
        let is_taken = id.is_some() && reading.documents.iter().any(|it| it.group == key);
        page.keep_whole(if is_taken { entry.key.clone() } else { key }, config.order, reading);
    }
}

fn task(
    page: &Page,
    mut source: Source,
    is_completed: bool,
    config: &Config,
    reading: &mut Reading,
) -> Task {
    let mut fields = page.fields(config.order);
    fields.take("id");
    source.author = fields.person("reporter");
    source.created_at = fields.time("created_date");
    source.updated_at = fields.time("updated_date");
    source.labels = fields.list("labels");
    let mut task = Task { source, ..Task::default() };
    task.title = fields.text("title").unwrap_or_else(|| page.title());

    task.status = match config.status(fields.word("status").as_deref()) {
        Status::Cancelled => Status::Cancelled,
        _ if is_completed => Status::Done,
        status => status,
    };
    if matches!(task.status, Status::Done | Status::Cancelled) {
        task.status_at = fields.time("completed_date");
    }
    fields.keep_times(&["completed_date", "due_date"]);
    if let Some(word) = fields.text("priority") {
        let priority = status::priority(&word);
        match priority {
            Some(_) => fields.keep("priority", word),
            None => {
                fields.refuse("priority", word, "is not high, medium or low, and counts as medium")
            }
        }
        task.priority = priority.unwrap_or_default();
    }
    fields.word("type");

    let assignees = [fields.list("assignee"), fields.list("assignees")].concat();
    task.assignee = assignees.first().and_then(|it| fields.person_in("assignee", it));
    if assignees.len() > 1 {
        fields.keep("assignees", assignees);
    }
    task.dependencies = fields.list("dependencies").iter().map(|id| key(id)).collect();
    let parent = fields.text("parent_task_id").or_else(|| fields.text("parent"));
    task.parent = parent.map(|id| key(&id));
    body::read(page.body(), &mut fields, &mut task);
    fields.finish(&mut task.source, reading);
    task
}

fn prefix(id: &str) -> &str {
    id.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.')
}

fn numbers(id: &str) -> Vec<u64> {
    id[prefix(id).len()..].split('.').filter_map(|it| it.parse().ok()).collect()
}

/// Backlog.md takes `7`, `task-7` and `task-007` for one task, also after its prefix has changed.
fn resolve_links(config: &Config, reading: &mut Reading) {
    let keys: HashSet<_> = reading.tasks.iter().map(|task| task.source.key.clone()).collect();
    let mut by_number = HashMap::new();
    for key in &keys {
        by_number.entry(numbers(key)).and_modify(|held| *held = None).or_insert(Some(key));
    }
    for task in reading.tasks.iter_mut().chain(&mut reading.ideas) {
        for link in task.dependencies.iter_mut().chain(&mut task.parent) {
            let written = prefix(link).trim_matches(['-', '#']);
            let numbers = numbers(link);
            if !keys.contains(link)
                && !numbers.is_empty()
                && let Some(Some(key)) = by_number.get(&numbers)
                && ["", "task", &config.prefix, prefix(key).trim_end_matches('-')]
                    .contains(&written)
            {
                link.clone_from(key);
            }
        }
    }
}

/// The oldest task with an id keeps it as its key, so a newcomer does not displace it.
fn distinguish(reading: &mut Reading) {
    let mut taken = HashSet::new();
    for Task { source, title, .. } in &mut reading.tasks {
        let id = source.key.clone();
        if taken.contains(&id) {
            let created = source.created_at.map(|it| it.to_string()).unwrap_or_default();
            reading.skipped.push(source.report("another task has this id; both are imported"));
            source.key = format!("{id}~{}", digest(&[&created]));
        }
        while !taken.insert(source.key.clone()) {
            source.key = format!("{id}~{}", digest(&[&source.key, title]));
        }
    }
}
