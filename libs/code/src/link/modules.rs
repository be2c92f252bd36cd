//! Finds the file or package that an import spells, by each language's conventions.

use std::iter;

use rustc_hash::FxHashMap;

use super::index::Place;
use crate::{
    language::{Format, Language},
    source::Source,
};

const SCRIPT_ENDINGS: [&str; 9] =
    [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts"];

#[derive(Default)]
pub struct Modules<'a> {
    sources: &'a [Source],
    files: FxHashMap<&'a str, u32>,
    /// By folder, or in Java by declared name.
    package_ids: FxHashMap<(Language, &'a str), u32>,
    packages: Vec<Package<'a>>,
    /// The folder that a manifest names, or that holds a top-level Python package.
    roots: FxHashMap<(Language, &'a str), &'a str>,
}

struct Package<'a> {
    key: &'a str,
    /// What importing the package imports.
    files: Vec<u32>,
}

impl<'a> Modules<'a> {
    pub fn new(sources: &'a [Source]) -> Self {
        let files = sources.iter().map(|source| source.path.as_str()).zip(0..).collect();
        let mut modules = Self { sources, files, ..Self::default() };
        for (file, source) in (0..).zip(sources) {
            let language = source.format.language();
            let folder = parent(&source.path);
            match (source.format, &source.outline.package) {
                (Format::Manifest(_), Some(name)) => modules.add_root(language, name, folder),
                (Format::Source(Language::Python), _) => {
                    for folder in ancestors(folder) {
                        modules.add_package(language, folder);
                    }
                    let above = parent(folder);
                    if name_of(&source.path) == "__init__.py" && !modules.is_python_package(above) {
                        modules.add_root(language, name_of(folder), above);
                    }
                }
                (Format::Source(Language::Go | Language::Java), name) => {
                    let package = modules.add_package(language, name.as_deref().unwrap_or(folder));
                    if source.path.ends_with(".go") && !source.path.ends_with("_test.go") {
                        package.files.push(file);
                    }
                }
                _ => {}
            }
        }
        modules
    }

    /// Of two with one name, the one nearer the top wins.
    fn add_root(&mut self, language: Language, name: &'a str, folder: &'a str) {
        let root = self.roots.entry((language, name)).or_insert(folder);
        if ancestors(folder).count() < ancestors(root).count() {
            *root = folder;
        }
    }

    fn add_package(&mut self, language: Language, key: &'a str) -> &mut Package<'a> {
        let id = *self.package_ids.entry((language, key)).or_insert_with(|| {
            self.packages.push(Package { key, files: Vec::new() });
            self.packages.len() as u32 - 1
        });
        &mut self.packages[id as usize]
    }

    pub fn files_of(&self, package: u32) -> &[u32] {
        &self.packages[package as usize].files
    }

    /// The package whose names a Go or Java file sees without importing them.
    pub fn package_of(&self, file: u32) -> Option<Place> {
        let source = &self.sources[file as usize];
        let Format::Source(language @ (Language::Go | Language::Java)) = source.format else {
            return None;
        };
        self.package(language, source.outline.package.as_deref().unwrap_or(parent(&source.path)))
    }

    pub fn resolve(&self, file: u32, spelling: &str) -> Option<Place> {
        let source = &self.sources[file as usize];
        let folder = parent(&source.path);
        match source.format.language() {
            Language::Rust => match spelling {
                "self" => Some(Place::file(file)),
                "crate" => self.crate_root(&source.path).or(Some(Place::file(file))),
                _ => self.rust_child(&source.path, spelling),
            },
            Language::Script => self.script(folder, spelling),
            Language::Python => self.python(folder, spelling),
            Language::Go => self.package(Language::Go, &self.under_root(Language::Go, spelling)?),
            Language::Java => self.package(Language::Java, spelling),
        }
    }

    /// A member that is a module by where its file lies.
    pub fn submodule(&self, language: Language, holder: Place, name: &str) -> Option<Place> {
        let path = match holder {
            Place::Node(node) if node.scope.is_none() => &self.sources[node.file as usize].path,
            Place::Package(id) if language == Language::Python => {
                return self.python_module(&join(self.packages[id as usize].key, name));
            }
            _ => return None,
        };
        match language {
            Language::Rust if name == "super" => self.rust_parent(path),
            Language::Rust => self.rust_child(path, name),
            Language::Python if name_of(path) == "__init__.py" => {
                self.python_module(&join(parent(path), name))
            }
            _ => None,
        }
    }

    pub fn rust_crate(&self, name: &str) -> Option<Place> {
        self.first_in(self.roots.get(&(Language::Rust, name))?, &["src/lib.rs", "lib.rs"])
    }

    fn crate_root(&self, path: &str) -> Option<Place> {
        if matches!(name_of(path), "lib.rs" | "main.rs") || name_of(parent(path)) == "bin" {
            return None;
        }
        ancestors(parent(path)).find_map(|folder| self.first_in(folder, &["lib.rs", "main.rs"]))
    }

    fn rust_parent(&self, path: &str) -> Option<Place> {
        let folder = if name_of(path) == "mod.rs" { parent(parent(path)) } else { parent(path) };
        self.file(&format!("{folder}.rs"))
            .or_else(|| self.first_in(folder, &["mod.rs", "lib.rs", "main.rs"]))
    }

    fn rust_child(&self, path: &str, name: &str) -> Option<Place> {
        let within =
            |folder| self.first_in(folder, &[&format!("{name}.rs"), &format!("{name}/mod.rs")]);
        let owns_folder = || name_of(path) == "mod.rs" || self.crate_root(path).is_none();
        within(path.trim_end_matches(".rs"))
            .or_else(|| within(parent(path)).filter(|_| owns_folder()))
    }

    fn script(&self, folder: &str, spelling: &str) -> Option<Place> {
        if spelling.starts_with('.') {
            return self.script_module(&join(folder, spelling));
        }
        // The usual aliases of a project's source folder.
        if let Some(rest) = spelling.strip_prefix("@/").or(spelling.strip_prefix("~/")) {
            return ancestors(folder).find_map(|folder| self.script_in_package(folder, rest));
        }
        let (root, rest) = self.split_root(Language::Script, spelling)?;
        self.script_in_package(root, rest)
    }

    fn script_in_package(&self, folder: &str, rest: &str) -> Option<Place> {
        let under = |folder: &str| self.script_module(&join(folder, rest));
        under(&join(folder, "src")).or_else(|| under(folder))
    }

    fn script_module(&self, path: &str) -> Option<Place> {
        let with_ending = |stem: &str| {
            SCRIPT_ENDINGS.iter().find_map(|ending| self.file(&format!("{stem}{ending}")))
        };
        // TypeScript imports `a.ts` as `a.js`.
        let stem = SCRIPT_ENDINGS.iter().find_map(|ending| path.strip_suffix(ending));
        stem.and_then(|stem| self.file(path).or_else(|| with_ending(stem)))
            .or_else(|| with_ending(path))
            .or_else(|| with_ending(&join(path, "index")))
    }

    fn python(&self, folder: &str, spelling: &str) -> Option<Place> {
        let dotted = spelling.trim_start_matches('.');
        let path = dotted.replace('.', "/");
        let under = |folder: &str| self.python_module(&join(folder, &path));
        if let Some(levels_up) = (spelling.len() - dotted.len()).checked_sub(1) {
            return under(ancestors(folder).nth(levels_up)?);
        }
        let root = self.roots.get(&(Language::Python, dotted.split('.').next()?));
        let mut search_path = ancestors(folder).filter(|folder| !self.is_python_package(folder));
        // As in Python, a bare folder loses to a real package.
        match search_path.find_map(under) {
            found @ Some(Place::Node(_)) => found,
            bare => root.and_then(|root| under(root)).or(bare),
        }
    }

    fn python_module(&self, path: &str) -> Option<Place> {
        let package = self.package(Language::Python, path);
        package
            .and_then(|_| self.first_in(path, &["__init__.py"]))
            .or_else(|| self.file(&format!("{path}.py")))
            .or(package)
    }

    fn is_python_package(&self, folder: &str) -> bool {
        !folder.is_empty() && self.first_in(folder, &["__init__.py"]).is_some()
    }

    /// The folder of the manifest whose name starts the spelling, and the rest of the spelling.
    fn split_root<'s>(&self, language: Language, spelling: &'s str) -> Option<(&str, &'s str)> {
        ancestors(spelling)
            .find_map(|name| Some((*self.roots.get(&(language, name))?, &spelling[name.len()..])))
    }

    fn under_root(&self, language: Language, spelling: &str) -> Option<String> {
        self.split_root(language, spelling).map(|(root, rest)| join(root, rest))
    }

    fn package(&self, language: Language, key: &str) -> Option<Place> {
        self.package_ids.get(&(language, key)).copied().map(Place::Package)
    }

    fn file(&self, path: &str) -> Option<Place> {
        self.files.get(path).copied().map(Place::file)
    }

    fn first_in(&self, folder: &str, names: &[&str]) -> Option<Place> {
        names.iter().find_map(|name| self.file(&join(folder, name)))
    }
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// From the folder itself up to the root, which is "".
fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

fn join(folder: &str, relative: &str) -> String {
    let mut path = String::with_capacity(folder.len() + relative.len() + 1);
    path.push_str(folder);
    for segment in relative.split('/') {
        match segment {
            "" | "." => {}
            ".." if !matches!(name_of(&path), "" | "..") => path.truncate(parent(&path).len()),
            _ if path.is_empty() => path.push_str(segment),
            _ => path.extend(["/", segment]),
        }
    }
    path
}
