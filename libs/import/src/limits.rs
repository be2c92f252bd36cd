//! The sizes and shapes that the node relies on.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::{
    Reading, Skipped, Source, Task,
    fields::keep,
    words::{cut, digest, one_line, paragraphs},
};

const LONGEST_TITLE: usize = 300;
const LONGEST_NAME: usize = 80;
const LONGEST_KEY: usize = 300;
pub(crate) const LARGEST_TEXT: usize = 1_000_000;
const LARGEST_RECORD: usize = 4_000_000;
const MOST_ITEMS: usize = 1000;

pub(crate) fn name(text: &str) -> Option<String> {
    let name = cut(one_line(text).trim_start_matches(['@', ' ']), LONGEST_NAME);
    (!name.is_empty() && name != "*").then_some(name)
}

/// An id for a reason. Prose in an id's place may hold anything.
pub(crate) fn quotable(id: &str) -> &str {
    let is_id = id.len() <= LONGEST_NAME
        && id.chars().all(|it| it.is_alphanumeric() || "-_.:#/~".contains(it));
    if is_id { id } else { "(an unusual id)" }
}

/// Makes a title fit, and opens the text with the whole of one that was cut.
fn fit_title(title: &mut String, text: &mut String, source: &Source) {
    let candidates = [title.as_str(), source.id.as_deref().unwrap_or_default(), "Untitled"];
    let line = candidates.into_iter().map(one_line).find(|it| !it.is_empty()).unwrap_or_default();
    let short = cut(&line, LONGEST_TITLE);
    if short != line {
        *text = paragraphs([title.as_str(), text]);
    }
    *title = short;
}

/// About the length of its JSON.
pub(crate) fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => text_weight(text),
        Value::Array(items) => 2 + items.iter().map(weight).sum::<usize>(),
        Value::Object(fields) => {
            2 + fields.iter().map(|(key, it)| text_weight(key) + weight(it)).sum::<usize>()
        }
        _ => 24,
    }
}

fn text_weight(text: &str) -> usize {
    text.len() + 4
}

fn fits<'a>(
    source: &'a Source,
    texts: impl IntoIterator<Item = &'a String>,
    skipped: &mut Vec<Skipped>,
) -> bool {
    let mut total = 0;
    let mut largest = 0;
    for text in texts.into_iter().chain(&source.labels).chain(&source.id) {
        total += text_weight(text);
        largest = largest.max(text.len());
    }
    total += source.metadata.iter().map(|(key, it)| key.len() + weight(it)).sum::<usize>();
    let reason = match (largest > LARGEST_TEXT, total > LARGEST_RECORD) {
        (true, _) => "not imported, since one of its texts is larger than 1 MB",
        (_, true) => "not imported, since it is larger than 4 MB",
        _ => return true,
    };
    skipped.push(source.report(reason));
    false
}

fn fit_task(task: &mut Task, skipped: &mut Vec<Skipped>) -> bool {
    fit_title(&mut task.title, &mut task.description, &task.source);
    let mut seen = HashSet::new();
    task.dependencies.retain(|key| seen.insert(key.clone()));
    seen.clear();
    task.source.labels.retain(|label| seen.insert(label.clone()));
    let criteria = task.criteria.drain(task.criteria.len().min(MOST_ITEMS)..);
    let criteria = criteria
        .map(|it| format!("[{}] {}", if it.completed { 'x' } else { ' ' }, it.description))
        .collect();
    let dependencies = task.dependencies.split_off(task.dependencies.len().min(MOST_ITEMS));
    for (name, more) in [("criteria", criteria), ("dependencies", dependencies)] {
        if !more.is_empty() {
            keep(&mut task.source.metadata, &format!("more_{name}"), more.into());
            let reason = format!("has over 1,000 {name}; the rest are kept as metadata");
            skipped.push(task.source.report(&reason));
        }
    }
    let texts = [&task.title, &task.description].into_iter().chain(&task.status_reason);
    let texts = texts.chain(&task.dependencies).chain(&task.parent);
    let texts = texts.chain(task.criteria.iter().map(|it| &it.description));
    let comments = task.comments.iter().flat_map(|it| it.author.iter().chain([&it.text]));
    fits(&task.source, texts.chain(comments), skipped)
}

/// Numbers the later records that share a key.
fn distinguish<'a>(sources: impl Iterator<Item = &'a mut Source>) {
    let mut counts = HashMap::<String, usize>::new();
    for source in sources {
        let count = counts.entry(source.key.clone()).or_default();
        *count += 1;
        if *count > 1 || source.key.len() > LONGEST_KEY {
            source.key = digest(&[&source.key, &count.to_string()]);
        }
    }
}

pub(crate) fn enforce(reading: &mut Reading) {
    let Reading {
        tasks, ideas, memories, decisions, documents, handoffs, resources, skipped, ..
    } = reading;
    tasks.retain_mut(|task| fit_task(task, skipped));
    ideas.retain_mut(|idea| fit_task(idea, skipped));
    memories.retain_mut(|it| {
        fit_title(&mut it.title, &mut it.text, &it.source);
        fits(&it.source, [&it.text], skipped)
    });
    decisions.retain_mut(|it| {
        fit_title(&mut it.title, &mut it.body, &it.source);
        fits(&it.source, [&it.body], skipped)
    });
    documents.retain_mut(|it| {
        // Its body has the whole title.
        fit_title(&mut it.title, &mut String::new(), &it.source);
        fits(&it.source, [&it.body], skipped)
    });
    handoffs.retain(|it| fits(&it.source, it.blockers.iter().chain([&it.next_step]), skipped));
    resources
        .retain(|it| fits(&it.source, it.note.iter().chain(&it.host).chain([&it.name]), skipped));
    distinguish(ideas.iter_mut().map(|it| &mut it.source));
    distinguish(decisions.iter_mut().map(|it| &mut it.source));
    distinguish(documents.iter_mut().map(|it| &mut it.source));
}
