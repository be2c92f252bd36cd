//! What a shell command wrote, as far as its words tell. No client reports that.

use std::{
    env,
    path::{Path, PathBuf},
};

use malote_checks::{Command, Line, Place};

/// Programs, and commands of git, that only look or move about.
const READERS: &str = "
    ls cat head tail wc grep rg find fd tree pwd echo printf stat file diff sed awk sort test
    status log show branch rev-parse blame ls-files cd pushd popd";
/// Formatters that rewrite the files they are given, if they have one of these flags.
const REWRITERS: [(&str, &str); 5] = [
    ("gofmt", "-w"),
    ("goimports", "-w"),
    ("prettier", "--write"),
    ("clang-format", "-i"),
    ("shfmt", "-w"),
];

#[derive(Default)]
pub(super) struct Effects {
    pub files: Vec<PathBuf>,
    /// The last folder that it went to and may have changed.
    pub visit: Option<FolderVisit>,
    /// If it has a check: the top of its work tree, and the folder that it began in.
    pub check_place: Option<(String, String)>,
}

#[derive(Debug, PartialEq)]
pub struct FolderVisit {
    pub folder: PathBuf,
    pub has_committed: bool,
}

fn resolve(folder: &Path, word: &str) -> PathBuf {
    match word.strip_prefix("~/").zip(env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(word),
    }
}

/// Output that is put aside to be read, and is no part of the work.
fn is_scratch(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "log")
        || file.parent().is_some_and(|it| it == env::temp_dir() || it == Path::new("/tmp"))
}

/// A client may name the folder that a line has left it in, and not the one that it began in.
fn true_start<'a>(line: &Line, start: &'a Path) -> &'a Path {
    let target = line.commands.iter().find_map(|command| match &command.words[..] {
        [program, target] if program == "cd" => Some(Path::new(target.trim_start_matches("./"))),
        _ => None,
    });
    let is_there = |it: &&Path| it.is_relative() && start.ends_with(it) && !start.join(it).is_dir();
    let depth = target.filter(is_there).map_or(0, |it| it.components().count());
    start.ancestors().nth(depth).unwrap_or(start)
}

impl Effects {
    /// The command began in `start`, and its client is in `folder`.
    pub fn of(command: &str, start: &Path, folder: &Path) -> Self {
        let read =
            |start: &Path| Line::read(command, Place { root: "", start: &start.to_string_lossy() });
        let line = read(start);
        let began = true_start(&line, start);
        let line = if began == start { line } else { read(began) };
        let mut effects = Self::default();
        for command in &line.commands {
            let here = Path::new(&command.folder);
            effects.follow(
                command,
                if here == start || here.is_dir() { here } else { start },
                folder,
            );
        }
        effects.files.retain(|file| !is_scratch(file));
        effects.check_place = line.has_check().then(|| {
            let root = folder.ancestors().find(|it| it.join(".git").exists());
            // With no git, the best guess is the highest folder above the client that it goes to.
            let is_entered =
                |it: &&Path| line.commands.iter().any(|command| Path::new(&command.folder) == *it);
            let root = root.or_else(|| folder.ancestors().filter(is_entered).last());
            let text = |path: &Path| path.components().as_path().to_string_lossy().into_owned();
            (text(root.unwrap_or(folder)), text(began))
        });
        effects
    }

    fn wrote(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.files.extend(files.into_iter().filter(|file| file.is_file()));
    }

    /// Files that are gone can be told from other words only by their looks.
    fn removed(&mut self, files: &[PathBuf], home: &Path) {
        let is_named = |file: &&PathBuf| {
            file.starts_with(home)
                && file.extension().is_some()
                && !file.to_string_lossy().contains(['*', '?', '{', '$', '`'])
        };
        self.files.extend(files.iter().filter(is_named).filter(|it| !it.exists()).cloned());
    }

    fn follow(&mut self, command: &Command, here: &Path, home: &Path) {
        self.wrote(command.writes.iter().map(|word| resolve(here, word)));
        let words: Vec<_> = command.words.iter().map(String::as_str).collect();
        let (folder, program, arguments) = match words[..] {
            [] => return,
            ["git", "-C", target, command, ref rest @ ..] => (resolve(here, target), command, rest),
            ["git", program, ref rest @ ..] | [program, ref rest @ ..] => {
                (here.to_owned(), program, rest)
            }
        };
        let (flags, names): (Vec<&str>, Vec<&str>) =
            arguments.iter().partition(|word| word.starts_with('-'));
        let paths = || names.iter().map(|name| resolve(&folder, name)).collect::<Vec<_>>();
        let is_in_place = |flag: &&str| {
            flag.starts_with("--in-place") || (!flag.starts_with("--") && flag.contains('i'))
        };
        let is_git = words[0] == "git";
        match program {
            "tee" | "touch" => self.wrote(paths()),
            "sed" | "perl" if flags.iter().any(is_in_place) => self.wrote(paths()),
            // What is removed by force is mostly what a build or a test has left.
            "rm" if is_git || flags.is_empty() => self.removed(&paths(), home),
            "cp" | "mv" => {
                let paths = paths();
                match paths.split_last() {
                    Some((target, sources)) if target.is_dir() => self
                        .wrote(sources.iter().filter_map(|it| Some(target.join(it.file_name()?)))),
                    last => self.wrote(last.map(|(target, _)| target.clone())),
                }
            }
            _ if flags.iter().any(|flag| REWRITERS.contains(&(program, flag))) => {
                self.wrote(paths());
            }
            _ => {}
        }
        if folder != home && !READERS.split_whitespace().any(|reader| reader == program) {
            let earlier = self.visit.take().filter(|visit| visit.folder == folder);
            let has_committed = program == "commit" || earlier.is_some_and(|it| it.has_committed);
            self.visit = Some(FolderVisit { folder, has_committed });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn shop() -> tempfile::TempDir {
        let shop = tempfile::tempdir().unwrap();
        for folder in [".git", "web"] {
            fs::create_dir(shop.path().join(folder)).unwrap();
        }
        for file in ["a.go", "web/b.ts"] {
            fs::write(shop.path().join(file), "").unwrap();
        }
        shop
    }

    #[test]
    fn a_command_names_the_files_that_it_changed() {
        let shop = shop();
        let root = shop.path();
        let cases = [
            ("D=web; cat > $D/b.ts <<'E'\ntouch a.go\nE", "web/b.ts"),
            ("bash -lc 'cd web && sudo tee b.ts' < a.go", "web/b.ts"),
            ("git mv old.go a.go", "a.go"),
            ("gofmt -w a.go; gofmt -l web/b.ts", "a.go"),
            ("rm gone.go a.go *.tmp; git rm -f web/gone.ts", "gone.go web/gone.ts"),
            ("rm -rf junk.db; echo 'a > a.go' > /dev/null", ""),
        ];
        for (command, expected) in cases {
            let files = Effects::of(command, root, root).files;
            let names = files.iter().map(|it| it.strip_prefix(root).unwrap().to_str().unwrap());
            assert_eq!(Vec::from_iter(names).join(" "), expected, "{command}");
        }
    }

    #[test]
    fn a_check_began_where_its_first_cd_did() {
        let shop = shop();
        let web = shop.path().join("web");
        let text = |path: &Path| path.display().to_string();
        let place = |command| Effects::of(command, &web, &web).check_place;
        assert_eq!(place("npm test"), Some((text(shop.path()), text(&web))));
        assert_eq!(place("cd web && npm test"), Some((text(shop.path()), text(shop.path()))));
        assert_eq!(place("ls"), None);
        fs::remove_dir(shop.path().join(".git")).unwrap();
        assert_eq!(place("cd .. && npm test"), Some((text(shop.path()), text(&web))));
    }
}
