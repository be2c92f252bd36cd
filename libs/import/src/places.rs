//! Where a repository keeps what can be imported.
//!
//! Invariant: a repository, a format's folder and a file in it lead to the same [`Found`].

use std::path::{Path, PathBuf};

use crate::{
    Error, Format, Found,
    backlog::config::{self, Config},
    file,
    folder::{self, Listing, is_markdown, leads_out, stem},
    handover::{self, Role},
    sniff,
    words::{is_one_of, mentions, pattern, plain},
};

const ISSUES: [&str; 2] = ["issues.jsonl", "beads.jsonl"];
const MEMORIES: [&str; 2] = ["memory.jsonl", "memory.json"];
const NOT_OURS: &str = "node modules|target|vendor|git|venv|dist|build";
const OF_CONTEXT: &str = "context|current state|next steps|project context|session log|lessons|\
                          memory|conventions|architecture|instructions|project";
const OF_REPOSITORY: [&str; 6] = [".git", "src", "agents.md", "claude.md", "license", ".gitignore"];

/// What a file is, or what a folder is or holds. Finding nothing is an error.
pub fn find(path: &Path) -> Result<Vec<Found>, Error> {
    let real = path.canonicalize().map_err(|error| match path.is_symlink() {
        true => file::dangling(path),
        false => Error::new(path, error),
    })?;
    if !real.is_dir() {
        let named = |error: Error| Error::new(path, error.cause);
        let found = of_file(path, real.clone()).map_err(named)?;
        return found.map(|it| vec![it]).ok_or_else(|| unknown(path, &real));
    }
    real.read_dir().map_err(|error| Error::new(path, error))?;
    let cause = "has nothing to import: no .beads, Backlog.md or .agent-context folder, and no \
                 memory server's file, HANDOFF.md, DECISIONS.md or INFRA.md";
    Some(of_folder(&real)).filter(|it| !it.is_empty()).ok_or_else(|| Error::new(path, cause))
}

fn unknown(path: &Path, real: &Path) -> Error {
    let backlog = real.ancestors().nth(2).filter(|it| is_markdown(real) && is_backlog(it));
    if let Some(backlog) = backlog {
        let cause = format!("is one file of a backlog; import its folder, {}", backlog.display());
        return Error::new(path, cause);
    }
    let other = "is not an Axon bundle, a Malote archive, beads' issues, a memory server's graph, \
                 or a Markdown file named HANDOFF, DECISIONS or INFRA";
    let fault = sniff::fault(real).ok().flatten().filter(|_| !is_markdown(real));
    let (line, cause) = fault.unwrap_or((None, other.to_owned()));
    Error { line, ..Error::new(path, cause) }
}

fn is_named(path: &Path, names: &str) -> bool {
    is_one_of(&plain(&folder::name(path)), names)
}

/// The folder that a link found at this path has to stay in.
pub(crate) fn repository_of(path: &Path) -> &Path {
    let parent = path.parent().unwrap_or(path);
    let is_tools = [".beads", ".mcp"].contains(&folder::name(parent).to_lowercase().as_str());
    parent.parent().filter(|_| is_tools).unwrap_or(parent)
}

fn of_file(named: &Path, path: PathBuf) -> Result<Option<Found>, Error> {
    if let Some(format) = sniff::whole_project(&path)? {
        return Ok(Some(Found { format, path }));
    }
    let parent = path.parent().unwrap_or(&path);
    let name = folder::name(named).to_lowercase();
    let is_text = is_markdown(named) || named.extension().is_none_or(|it| it == "txt");
    let is_handover = is_text && Role::of(named).is_at_root();
    if is_text && mentions(&stem(named), "infra|infrastructure|infraestrutura") && !is_handover {
        return Ok(Some(Found { format: Format::Infra, path }));
    }
    if (is_markdown(named) || is_handover || name == "context.json")
        && is_context(parent, &Listing::of(parent))
    {
        return Ok(Some(Found { format: Format::Handover, path: parent.to_owned() }));
    }
    if is_handover {
        let first = handover::at_root(parent).into_iter().next();
        let is_of_pair = handover::at_root(parent).contains(&path);
        let path = first.filter(|_| is_of_pair).unwrap_or(path);
        return Ok(Some(Found { format: Format::Handover, path }));
    }
    if config::NAMES.contains(&name.as_str()) || config::ROOT_NAMES.contains(&name.as_str()) {
        return Ok(of_folder(parent).into_iter().find(|it| it.format == Format::BacklogMd));
    }
    if !is_markdown(named) && !ISSUES.contains(&name.as_str()) && sniff::damaged_bundle(&path)? {
        return Ok(Some(Found { format: Format::AxonBundle, path }));
    }
    let mut format = if is_markdown(named) { None } else { sniff::records(&path)? };
    if format.is_none() && ISSUES.contains(&name.as_str()) {
        let is_empty = file::size(&path)? < 4096 && file::decode(&path)?.text.trim().is_empty();
        format = (is_empty || is_named(parent, "beads")).then_some(Format::Beads);
    }
    Ok(format.map(|format| Found { format, path }))
}

fn of_folder(root: &Path) -> Vec<Found> {
    let listing = Listing::of(root);
    let itself = |format, path: &Path| vec![Found { format, path: path.to_owned() }];
    if is_named(root, "agent context") && is_context(root, &listing) {
        return itself(Format::Handover, root);
    }
    let mut found = tools_folders(root, &listing);
    if found.is_empty() {
        if let Some(parent) = root.parent().filter(|_| is_named(root, "tasks|completed"))
            && is_backlog(parent)
        {
            return itself(Format::BacklogMd, parent);
        }
        if is_context(root, &listing) {
            return itself(Format::Handover, root);
        }
        // A repository's own `docs` and `decisions` are not a backlog's.
        let is_repository = listing.get(&OF_REPOSITORY).is_some();
        if (!is_repository || Config::is_in(&listing)) && is_backlog(root) {
            return itself(Format::BacklogMd, root);
        }
        let is_beads = |path: &&PathBuf| {
            is_named(root, "beads")
                || file::size(path).is_ok_and(|size| size == 0)
                || may_hold(path, root, Format::Beads)
        };
        let issues = listing.get(&ISSUES).filter(is_beads);
        found.extend(issues.map(|path| Found { format: Format::Beads, path: path.clone() }));
    }
    let mut add = |format, path: &PathBuf| found.push(Found { format, path: path.clone() });
    memories(root, &listing).iter().for_each(|path| add(Format::MemoryServer, path));
    handover::at_root(root).iter().take(1).for_each(|path| add(Format::Handover, path));
    listing.get(&["infra.md"]).into_iter().for_each(|path| add(Format::Infra, path));
    found.sort_by_key(|it| it.format);
    found
}

/// A link that leads out or nowhere is not looked into. It is found, so that reading reports it.
fn is_closed(path: &Path, root: &Path) -> bool {
    path.is_symlink() && (!path.exists() || leads_out(path, root))
}

fn may_hold(path: &Path, root: &Path, format: Format) -> bool {
    is_closed(path, root) || sniff::records(path) == Ok(Some(format))
}

fn tools_folders(root: &Path, listing: &Listing) -> Vec<Found> {
    let mut found = Vec::new();
    let configured = config::folder_named_in(root, listing);
    for path in listing.0.iter().filter(|it| Some(*it) != configured.as_ref()).chain(&configured) {
        let format = match folder::name(path).to_lowercase().as_str() {
            _ if Some(path) == configured.as_ref() => Format::BacklogMd,
            ".beads" => Format::Beads,
            "backlog" | ".backlog" => Format::BacklogMd,
            ".agent-context" | ".agent_context" => Format::Handover,
            _ => continue,
        };
        let path = match format {
            _ if is_closed(path, root) => Some(path.clone()),
            Format::Beads => Listing::of(path).get(&ISSUES).cloned(),
            Format::BacklogMd => is_backlog(path).then(|| path.clone()),
            _ => is_context(path, &Listing::of(path)).then(|| path.clone()),
        };
        found.extend(path.map(|path| Found { format, path }));
    }
    found
}

fn memories(root: &Path, listing: &Listing) -> Vec<PathBuf> {
    let folders = listing.0.iter().filter(|it| !it.is_symlink() && !is_named(it, NOT_OURS));
    let below: Vec<_> = folders.map(|it| Listing::of(it)).collect();
    let named =
        [listing].into_iter().chain(&below).flat_map(|it| MEMORIES.map(|name| it.get(&[name])));
    named.flatten().filter(|it| may_hold(it, root, Format::MemoryServer)).cloned().collect()
}

fn is_context(path: &Path, listing: &Listing) -> bool {
    let is_note = |it: &&PathBuf| is_markdown(it) || is_named(it, "context json|decisions");
    let notes = || listing.0.iter().filter(is_note);
    if is_named(path, "agent context") {
        return notes().next().is_some();
    }
    let telling = notes().filter(|it| is_one_of(&stem(it), OF_CONTEXT)).count();
    let has_own =
        notes().any(|it| is_one_of(&stem(it), "handoff|decisions|current state|next steps"));
    let is_repository = listing.get(&OF_REPOSITORY).is_some()
        || listing.get(&["readme.md", "infra.md", ".agent-context", ".beads", "backlog"]).is_some();
    telling > 0 && has_own && notes().count() > 1 && !is_repository
}

fn is_backlog(path: &Path) -> bool {
    let listing = Listing::of(path);
    let has_id = |file: &PathBuf| {
        let opening = pattern!(r"(?is)\A\s*---.*\n\s*id\s*:");
        !file.is_symlink() && file::head(file, 2048).is_ok_and(|it| opening.is_match(&it.text))
    };
    let is_so_named = is_named(path, "backlog");
    let places = ["tasks", "completed", "drafts", "archive", "decisions", "milestones"];
    let places = places.iter().take(if is_so_named { places.len() } else { 2 });
    Config::is_in(&listing)
        || places.filter_map(|name| listing.get(&[name])).any(|place| {
            is_so_named || (!place.is_symlink() && Listing::of(place).0.iter().take(50).any(has_id))
        })
}
