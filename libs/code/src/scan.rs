//! Lists the files to read, without opening them.

use std::{
    fs,
    io::ErrorKind,
    path::{MAIN_SEPARATOR, Path, PathBuf},
    sync::mpsc,
    time::SystemTime,
};

use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::{Error, Problem, Warning, language::Format, source::Stamp};

pub struct Scan {
    pub root: PathBuf,
    /// Sorted by path.
    pub files: Vec<Found>,
    pub warnings: Vec<Warning>,
}

pub struct Found {
    /// From the root, with `/` between folders.
    pub path: String,
    pub format: Format,
    pub stamp: Option<Stamp>,
}

pub fn scan(root: &Path) -> Result<Scan, Error> {
    let root = root.canonicalize().map_err(Error::at(root))?;
    fs::read_dir(&root).map_err(Error::at(&root))?;
    let started = SystemTime::now();
    // Without `require_git`, the walker also obeys ignore files above the repository.
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    let (sender, receiver) = mpsc::channel();
    WalkBuilder::new(&root)
        .ignore(false)
        .require_git(in_repository)
        .parents(in_repository)
        .git_exclude(in_repository)
        .git_global(in_repository)
        .current_dir(&root)
        .filter_entry(|entry| entry.file_name() != "node_modules")
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                let outcome = match entry {
                    Ok(entry) => inspect(&root, &entry, started),
                    Err(error) => unreadable_path(&error)
                        .map(|path| Err(warning(&root, path, Problem::Unreadable))),
                };
                if let Some(outcome) = outcome {
                    sender.send(outcome).expect("the receiver outlives the walk");
                }
                WalkState::Continue
            })
        });
    let mut scan = Scan { root, files: Vec::new(), warnings: Vec::new() };
    for outcome in receiver.try_iter() {
        match outcome {
            Ok(found) => scan.files.push(found),
            Err(warning) => scan.warnings.push(warning),
        }
    }
    scan.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(scan)
}

fn inspect(root: &Path, entry: &DirEntry, started: SystemTime) -> Option<Result<Found, Warning>> {
    let path = entry.path();
    let file_type = entry.file_type()?;
    if file_type.is_symlink() {
        return is_loop(path).then(|| Err(warning(root, path, Problem::SymlinkLoop)));
    }
    let format =
        Format::of(&entry.file_name().to_string_lossy()).filter(|_| file_type.is_file())?;
    let stamp = entry.metadata().ok().and_then(|metadata| Stamp::settled(&metadata, started));
    Some(Ok(Found { path: relative(root, path), format, stamp }))
}

fn is_loop(link: &Path) -> bool {
    match link.canonicalize() {
        Ok(target) => link.starts_with(target),
        // `ErrorKind::FilesystemLoop` is unstable, so rule out the other causes.
        Err(error) => !matches!(
            error.kind(),
            ErrorKind::NotFound | ErrorKind::PermissionDenied | ErrorKind::NotADirectory
        ),
    }
}

fn unreadable_path(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, err } if err.is_io() => Some(path),
        ignore::Error::WithDepth { err, .. } => unreadable_path(err),
        _ => None,
    }
}

fn warning(root: &Path, path: &Path, code: Problem) -> Warning {
    Warning { file: relative(root, path), code }
}

fn relative(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
