//! An `.agent-context` folder, or the handoff and decisions at a repository's root.

mod notes;

use std::path::{Path, PathBuf};

use serde_json::Value;

use self::notes::Notes;
use crate::{
    Error, Handoff, Reading, Source,
    dates::Order,
    decisions,
    fields::Fields,
    file,
    folder::{self, Entry, Listing, is_markdown, leads_out},
    markdown::{Page, parts},
    words::{cut, is_one_of, mentions, paragraphs},
};

const LONGEST_SUMMARY: usize = 4000;

/// In the order in which they are asked where the work stood.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Handoff,
    State,
    NextSteps,
    Other,
    Decisions,
}

impl Role {
    pub fn of(path: &Path) -> Self {
        match folder::stem(path) {
            name if mentions(&name, "handoff|hand off|handover|handoffs") => Self::Handoff,
            name if mentions(&name, "decisions|decisoes|decision log") => Self::Decisions,
            name if is_one_of(&name, "current state|state|status|estado atual") => Self::State,
            name if is_one_of(&name, "next steps|next|proximos passos") => Self::NextSteps,
            _ => Self::Other,
        }
    }

    pub fn is_at_root(self) -> bool {
        matches!(self, Self::Handoff | Self::Decisions)
    }
}

/// A repository's handoff and decisions, in that order.
pub(crate) fn at_root(root: &Path) -> Vec<PathBuf> {
    let listing = Listing::of(root);
    let names = [&["handoff.md", "handover.md"][..], &["decisions.md"]];
    names.iter().filter_map(|names| listing.get(names).cloned()).collect()
}

fn root_entries(path: &Path, reading: &mut Reading) -> Vec<Entry> {
    let root = path.parent().unwrap_or(path);
    let pair = Some(at_root(root)).filter(|pair| pair.iter().any(|it| it == path));
    let entries = pair.unwrap_or_else(|| vec![path.to_owned()]).into_iter().filter_map(|path| {
        let file = folder::name(&path);
        if leads_out(&path, root) {
            reading.skip(&file, None, folder::LEADS_OUT);
            return None;
        }
        Some(Entry { key: file.to_lowercase(), file, path })
    });
    entries.collect()
}

pub(crate) fn read(path: &Path, reading: &mut Reading) -> Result<(), Error> {
    let is_folder = path.is_dir();
    // A repository may have both.
    let scope = if is_folder { "context/" } else { "root/" };
    let entries =
        if is_folder { folder::walk(path, reading)? } else { root_entries(path, reading) };
    let mut pages = Vec::new();
    let mut context = None;
    for entry in entries {
        let key = format!("{scope}{}", entry.key.replace('_', "-"));
        if entry.key == "context.json" {
            context = read_context(&entry, key, reading);
            continue;
        }
        if is_folder && !is_markdown(&entry.path) {
            reading.skip(&entry.file, None, "not imported, since it is not Markdown");
            continue;
        }
        let page = match entry.path == path {
            true => Some(Page::open(path, &entry.file, reading)?),
            false => Page::open_or_skip(&entry.path, &entry.file, reading),
        };
        let Some(page) = page else { continue };
        page.keep_whole(key, Order::Unknown, reading);
        let place = entry.key.split_once('/').map(|it| it.0);
        match (place, Role::of(&entry.path)) {
            (None, Role::Decisions) => decisions::of_list(&page, scope, reading),
            (Some("decisions" | "adr" | "adrs"), _) if !decisions::is_index(&entry.path) => {
                decisions::of_file(&page, scope, Order::Unknown, reading);
            }
            (None, role) => pages.push((role, folder::stem(&entry.path) != "handoff", page)),
            _ => {}
        }
    }
    without_index_rows(reading);
    pages.sort_by_key(|(role, is_variant, _)| (*role, *is_variant));
    let pages: Vec<_> = pages.into_iter().map(|(role, _, page)| (role, page)).collect();
    let handoff = handoff(&pages, context, format!("{scope}handoff"), reading);
    reading.handoffs.extend(handoff);
    Ok(())
}

/// A decision with a file of its own needs no row of `DECISIONS.md`, which is read before it.
fn without_index_rows(reading: &mut Reading) {
    let has_file = |source: &Source| source.file.matches('/').count() > 1;
    let own = reading.decisions.iter().filter(|it| has_file(&it.source));
    let own: std::collections::HashSet<_> = own.map(|it| it.source.key.clone()).collect();
    reading.decisions.retain(|it| has_file(&it.source) || !own.contains(&it.source.key));
}

fn read_context(entry: &Entry, key: String, reading: &mut Reading) -> Option<(String, Fields)> {
    let report = |it: Error| reading.skip(&entry.file, it.line, format!("not read: {}", it.cause));
    let text = file::text(&entry.path).map_err(report).ok()?;
    let parsed = serde_json::from_str::<Value>(&text);
    let shown = parsed.as_ref().map_or_else(|_| text.trim().to_owned(), |it| format!("{it:#}"));
    let source = Source::at(key, &entry.file, 1);
    let body = format!("```json\n{shown}\n```");
    reading.documents.extend(parts::documents(source, "context.json", &body, |_| None));
    match parsed {
        Ok(Value::Object(object)) => Some((entry.file.clone(), Fields::new(object))),
        other => {
            let line = other.err().map(|error| error.line());
            reading.skip(&entry.file, line, "not a JSON object; it is kept only as a document");
            None
        }
    }
}

fn handoff(
    pages: &[(Role, Page)],
    context: Option<(String, Fields)>,
    key: String,
    reading: &mut Reading,
) -> Option<Handoff> {
    let (context_file, mut fields) = context.map_or_else(Default::default, |it| (Some(it.0), it.1));
    let (found, mut notes) = pages
        .iter()
        .map(|(_, page)| (Some(page), Notes::of(page)))
        .find(|(_, notes)| !notes.summary.is_empty())
        .unwrap_or_default();
    let file = found.map(|page| page.file.clone()).or(context_file)?;
    let mut source = Source::at(key, &file, notes.line.max(1));

    // Malote's checksums of what it wrote.
    fields.take("generated");
    let stated = fields.items("next_step");
    let stated =
        paragraphs(stated.iter().map(|it| it.as_str().map_or(it.to_string(), str::to_owned)));
    let listed = pages.iter().find(|(role, _)| *role == Role::NextSteps);
    let listed = listed.map(|(_, page)| Notes::of(page).into_next_step()).unwrap_or_default();
    let steps = [notes.next_step, stated.clone(), listed];
    let next_step = steps.into_iter().find(|it| !it.is_empty()).unwrap_or_default();
    fields.keep("next_step", Some(stated).filter(|it| *it != next_step));

    if notes.summary.is_empty() {
        let known = ["title", "stage", "status"]
            .map(|name| Some(format!("{name}: {}", fields.word(name)?)));
        notes.summary = paragraphs(known.iter().flatten());
    }
    let written = notes.date.and_then(|it| fields.time_in("date", &it));
    source.updated_at = fields.time("updated").max(written);
    source.created_at = written.or(source.updated_at);
    source.author = notes.author.or_else(|| fields.person("active_agent"));
    fields.finish(&mut source, reading);
    let summary = [&notes.summary, &next_step].into_iter().find(|it| !it.is_empty())?;
    let summary = cut(summary, LONGEST_SUMMARY);
    let next_step = cut(&next_step, LONGEST_SUMMARY);
    Some(Handoff { source, summary, next_step, blockers: notes.blockers })
}
