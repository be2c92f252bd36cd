//! Paths as text, since a line may be read long after its folders are gone.

/// Where a line began. Both are absolute; or else `root` is empty, and `start` relative to it.
#[derive(Clone, Copy, Default)]
pub struct Place<'a> {
    /// The top of the work tree.
    pub root: &'a str,
    pub start: &'a str,
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '$']) || matches!(path.as_bytes(), [_, b':', b'/', ..])
}

/// With `/` between its parts, and no `.` or `..` that can be done without.
pub(crate) fn join(folder: &str, path: &str) -> String {
    let home = path.strip_prefix('~').filter(|it| it.is_empty() || it.starts_with('/'));
    let path = match home.and_then(|rest| Some((std::env::home_dir()?, rest))) {
        Some((home, rest)) => format!("{}{rest}", home.display()),
        None => path.to_owned(),
    };
    let path = path.replace('\\', "/");
    let folder = if is_absolute(&path) { "" } else { folder };
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let is_rooted = folder.starts_with('/') || path.starts_with('/');
    format!("{}{}", if is_rooted { "/" } else { "" }, parts.join("/"))
}

/// From `root`, if it is inside that.
pub(crate) fn relative<'a>(path: &'a str, root: &str) -> &'a str {
    match path.strip_prefix(root).filter(|_| !root.is_empty()) {
        Some("") => "",
        Some(rest) => rest.strip_prefix('/').unwrap_or(path),
        None => path,
    }
}

/// Whether `inner` is `outer`, a file under it, or a test in it.
pub(crate) fn is_within(inner: &str, outer: &str) -> bool {
    match inner.strip_prefix(outer) {
        Some(_) if outer.is_empty() => !is_absolute(inner) && !inner.starts_with(".."),
        Some(rest) => rest.is_empty() || rest.starts_with(['/', ':', '[']),
        None => false,
    }
}

/// A program's name, without its folder or the ending that Windows gives it.
pub(crate) fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    [".exe", ".cmd", ".bat"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name)
}
