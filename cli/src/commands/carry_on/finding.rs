//! The sessions that clients keep on this machine for the command's folder.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use malote_agents::transcripts::{self, FoundSessions, Transcript};
use malote_worktree::{Git, Workplace};

use crate::{clients::places_around, session::Session};

pub struct Neighbourhood {
    /// The folder that is linked, or would be.
    pub top: PathBuf,
    pub is_linked: bool,
    /// The work trees of its repository; with no git, itself.
    pub roots: Vec<PathBuf>,
    pub found: FoundSessions,
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Whether a folder is too wide to be one project: all work below it would then be recorded.
pub fn is_too_wide(folder: &Path) -> bool {
    let wide = [env::home_dir(), Some(env::temp_dir())];
    wide.iter().flatten().any(|wide| real(wide).starts_with(folder))
}

fn work_trees(root: &Path) -> Vec<PathBuf> {
    let listed = Git::reading(root).text(&["worktree", "list", "--porcelain"]).unwrap_or_default();
    let listed = listed.lines().filter_map(|line| line.strip_prefix("worktree ").map(Path::new));
    let others = listed.map(real).filter(|other| other != root && other.join(".git").exists());
    [root.to_owned()].into_iter().chain(others).collect()
}

fn find(folder: &Path, roots: &[PathBuf]) -> FoundSessions {
    let Ok(places) = places_around(folder) else { return FoundSessions::default() };
    transcripts::find(&places, &Vec::from_iter(roots.iter().map(PathBuf::as_path)))
}

impl Neighbourhood {
    pub fn of(session: &Session) -> Self {
        let workplace = Workplace::of(&session.folder);
        if let Some(tree) = session.home.linked_tree(&workplace.folder) {
            let is_git = tree.root.join(".git").exists();
            let roots = if is_git { work_trees(&tree.root) } else { vec![tree.root] };
            let mut found = find(&workplace.folder, &roots);
            let link_of = |it: &Transcript| session.home.linked_tree(&it.folder).map(|it| it.link);
            found.transcripts.retain(|it| link_of(it).as_ref() == Some(&tree.link));
            return Self { top: tree.link, is_linked: true, roots, found };
        }
        // No session of this folder is in the project that the person named.
        if session.global.project.is_some() {
            let top = workplace.root().to_owned();
            return Self {
                top,
                is_linked: false,
                roots: Vec::new(),
                found: FoundSessions::default(),
            };
        }
        let Some(root) = &workplace.worktree else { return Self::without_git(&workplace.folder) };
        let roots = work_trees(root);
        let mut found = find(root, &roots);
        // A repository inside this one is a project of its own.
        found.transcripts.retain(|it| Workplace::of(&it.folder).repository == workplace.repository);
        Self { top: workplace.root().to_owned(), is_linked: false, roots, found }
    }

    /// Nothing marks the project's top, so it is the nearest folder in which a session began.
    fn without_git(folder: &Path) -> Self {
        let above = || folder.ancestors().skip(1).take_while(|it| !is_too_wide(it));
        let mut found = find(folder, &[above().last().unwrap_or(folder).to_owned()]);
        found.transcripts.retain(|it| Workplace::of(&it.folder).repository.is_none());
        let began: Vec<_> = found.transcripts.iter().map(|it| real(&it.folder)).collect();
        let top = if began.iter().any(|it| it.starts_with(folder)) {
            folder
        } else {
            above().find(|&outer| began.iter().any(|it| it == outer)).unwrap_or(folder)
        };
        found.transcripts.retain(|it| real(&it.folder).starts_with(top));
        Self { top: top.to_owned(), is_linked: false, roots: vec![top.to_owned()], found }
    }

    /// The innermost work tree that holds a path.
    pub fn root_of(&self, path: &Path) -> Option<&Path> {
        let path = real(path);
        let holding = self.roots.iter().filter(|root| path.starts_with(root));
        holding.max_by_key(|root| root.as_os_str().len()).map(PathBuf::as_path)
    }
}

/// Whether a program of the session's client runs where the session began. Only Linux tells.
pub fn is_client_open(transcript: &Transcript) -> Option<bool> {
    let program = transcript.client.program()?;
    let folder = real(&transcript.folder);
    let is_it = |process: PathBuf| {
        let is_named = |word: &[u8]| {
            let word = String::from_utf8_lossy(word);
            Path::new(&*word).file_prefix().is_some_and(|name| name == program)
        };
        // Its name is the first word, or that of the script which Node is given.
        fs::read_link(process.join("cwd")).is_ok_and(|found| found == folder)
            && fs::read(process.join("cmdline")).is_ok_and(|line| {
                let words = line.split(|&byte| byte == 0).filter(|word| !word.starts_with(b"-"));
                words.take(2).any(is_named)
            })
    };
    let processes = fs::read_dir("/proc").ok()?;
    Some(processes.flatten().map(|process| process.path()).any(is_it))
}
