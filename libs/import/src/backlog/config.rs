//! The settings that say how to read a backlog's tasks.

use std::path::{Component, Path, PathBuf};

use crate::{
    Error, Reading, Status,
    dates::Order,
    fields::{Fields, get},
    file,
    folder::{self, Listing, leads_out},
    markdown::front_matter,
    records::Object,
    status,
    words::{key, plain},
};

pub(crate) const NAMES: [&str; 2] = ["config.yml", "config.yaml"];
pub(crate) const ROOT_NAMES: [&str; 2] = ["backlog.config.yml", "backlog.config.yaml"];

pub(crate) struct Config {
    pub order: Order,
    pub prefix: String,
    /// The board's columns, as [`plain`] words.
    statuses: Vec<String>,
    default_status: Option<String>,
}

fn settings(path: &Path) -> Result<Object, Error> {
    if leads_out(path, path.parent().unwrap_or(path)) {
        return Err(Error::new(path, "is a symbolic link that leads out of the folder"));
    }
    let head = file::head(path, 64 << 10)?;
    Ok(front_matter::parse(&head.text.lines().map(str::trim_end).collect::<Vec<_>>()).0)
}

/// The folder that a configuration at the repository's root names, if it is inside.
pub(crate) fn folder_named_in(root: &Path, listing: &Listing) -> Option<PathBuf> {
    let settings = settings(listing.get(&ROOT_NAMES)?).ok()?;
    let named = get(&settings, "backlog_directory").or_else(|| get(&settings, "backlog_dir"))?;
    let named = Path::new(named.as_str()?);
    let is_inside =
        named.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
    let folder = root.join(named).canonicalize().ok()?;
    (is_inside && folder.starts_with(root) && folder != root).then_some(folder)
}

impl Config {
    pub fn is_in(listing: &Listing) -> bool {
        listing.get(&NAMES).and_then(|path| settings(path).ok()).is_some_and(|settings| {
            let telling = ["project_name", "statuses", "default_status", "task_prefix"];
            telling.iter().filter(|name| get(&settings, name).is_some()).count() > 1
        })
    }

    pub fn of(backlog: &Path, reading: &mut Reading) -> Self {
        let at_root = |root: &Path| {
            let listing = Listing::of(root);
            let is_ours = Some(root) == backlog.parent()
                || folder_named_in(root, &listing).is_some_and(|it| it == backlog);
            listing.get(&ROOT_NAMES).filter(|_| is_ours).cloned()
        };
        let path = Listing::of(backlog).get(&NAMES).cloned();
        let path = path.or_else(|| backlog.ancestors().skip(1).take(3).find_map(at_root));
        let settings = path.and_then(|path| {
            let report = |it: Error| reading.skip(&folder::name(&path), None, it.cause);
            settings(&path).map_err(report).ok()
        });
        let mut fields = Fields::new(settings.unwrap_or_default());
        Self {
            order: Order::of(&fields.text("date_format").unwrap_or_default()),
            prefix: key(fields.text("task_prefix").as_deref().unwrap_or("task")),
            statuses: fields.list("statuses").iter().map(|it| plain(it)).collect(),
            default_status: fields.text("default_status"),
        }
    }

    /// By its words, or else by its column: work moves from the default one to the last.
    pub fn status(&self, written: Option<&str>) -> Status {
        let Some(written) = written.or(self.default_status.as_deref()) else { return Status::Todo };
        status::status(written).unwrap_or_else(|| {
            let column = |name| self.statuses.iter().position(|it| *it == plain(name));
            let first = self.default_status.as_deref().and_then(column).unwrap_or(0);
            match column(written).filter(|&at| at > first) {
                Some(at) if at + 1 == self.statuses.len() => Status::Done,
                Some(_) => Status::InProgress,
                None => Status::Todo,
            }
        })
    }
}
