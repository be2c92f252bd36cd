//! Folders of dependencies and build output that nobody told git to ignore. Tools make them again,
//! so they stay behind. A folder that could be source travels, unless it is plainly too big for
//! that.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use crate::{status::PathChange, tracked::Tracked, written::WrittenFiles};

/// Names that only tools give. A star stands for any start or end.
const TOOL_NAMES: &str = "
    node_modules bower_components jspm_packages .pnpm-store .npm .next .nuxt .svelte-kit .turbo
    .parcel-cache .angular .astro .docusaurus .expo .vite .serverless .nyc_output storybook-static
    .venv site-packages __pypackages__ __pycache__ .tox .nox .eggs *.egg-info .mypy_cache
    .pytest_cache .ruff_cache .hypothesis .ipynb_checkpoints htmlcov .pixi .direnv .gradle .bloop
    .metals .cxx .dart_tool .pub-cache .stack-work dist-newstyle elm-stuff .zig-cache zig-cache
    zig-out DerivedData .terraform .terragrunt-cache cdk.out CMakeFiles cmake-build-*
    vcpkg_installed lua_modules _opam .elixir_ls .jekyll-cache .sass-cache";
/// The same, under the folder of a tool that also keeps settings there.
const TOOL_PATHS: &str = "
    .yarn/cache/ .yarn/unplugged/ vendor/bundle/ Carthage/Build/ Carthage/Checkouts/ renv/library/
    .m2/repository/ .cargo/registry/";
/// What tools leave in the folders that they make, whatever those are called.
const MARKERS: &str = "
    CACHEDIR.TAG pyvenv.cfg conda-meta CMakeCache.txt meson-private .ninja_log .rustc_info.json
    project.assets.json maven-status composer/autoload_real.php lcov-report";
/// Names that source may have too. Each has the files, beside it or in it, that give it to a tool.
const SHARED_NAMES: [(&str, &str); 17] = [
    ("target", "Cargo.toml pom.xml build.sbt project.clj deps.edn"),
    ("build", "build.gradle build.gradle.kts pubspec.yaml build/asset-manifest.json"),
    ("dist", "package.json pyproject.toml setup.py"),
    ("out", "next.config.*"),
    ("obj", "*.csproj *.fsproj *.vbproj"),
    ("bin", "*.csproj *.fsproj *.vbproj"),
    ("vendor", "composer.json vendor/modules.txt"),
    ("deps", "mix.exs"),
    ("_build", "mix.exs rebar.config dune-project conf.py"),
    (".build", "Package.swift"),
    ("Pods", "Podfile"),
    ("Library", "ProjectSettings"),
    ("_site", "_config.yml"),
    (".output", "nuxt.config.*"),
    ("coverage", "coverage/lcov.info coverage/.resultset.json"),
    ("venv", "venv/bin/activate"),
    (".cache", ""),
];
/// What compilers and bundlers write.
const OUTPUTS: &str = "*.o *.obj *.class *.pyc *.rlib *.beam *.js.map *.css.map *.min.js";
/// More new files than anyone writes in one folder between two commits.
const CROWD: usize = 1000;

fn is_among(name: &str, patterns: &str) -> bool {
    patterns.split_whitespace().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == pattern,
    })
}

fn holds_any(folder: &Path, patterns: &str) -> bool {
    let names = || fs::read_dir(folder).into_iter().flatten().flatten();
    patterns.split_whitespace().any(|pattern| match pattern.contains('*') {
        true => names().any(|entry| is_among(&entry.file_name().to_string_lossy(), pattern)),
        false => folder.join(pattern).exists(),
    })
}

/// The folders above a path, the outermost first. Each ends in a slash.
pub(crate) fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..=at])
}

/// The new files in a folder, at any depth.
#[derive(Default)]
struct FolderTally {
    files: usize,
    staged: usize,
    outputs: usize,
}

/// `has_commits` says whether a commit has files in it, as a project may keep its dependencies in
/// git.
fn is_made_by_tool(
    root: &Path,
    folder: &str,
    new: &FolderTally,
    has_commits: impl Fn() -> bool,
) -> bool {
    let name = folder.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    if is_among(name, TOOL_NAMES) {
        return true;
    }
    let path = root.join(folder);
    let is_crowded = new.files >= CROWD;
    let signs = SHARED_NAMES.iter().find(|(shared, _)| *shared == name).map(|(_, signs)| signs);
    let is_marked = TOOL_PATHS.split_whitespace().any(|end| Path::new(folder).ends_with(end))
        || holds_any(&path, MARKERS)
        || signs.zip(path.parent()).is_some_and(|(signs, parent)| holds_any(parent, signs));
    match is_marked {
        true => is_crowded || !has_commits(),
        false => signs.is_some() && (is_crowded || new.outputs * 3 > new.files) && !has_commits(),
    }
}

/// Takes the new files of such folders out of `changes`, and returns the folders. Those that an
/// agent wrote stay in, and so do those that were staged, unless that was done wholesale.
pub(crate) fn take_out(
    root: &Path,
    changes: &mut BTreeMap<String, PathChange>,
    written: &WrittenFiles,
    tracked: &Tracked<'_>,
) -> BTreeSet<String> {
    let is_new = |change: &PathChange| change.committed.is_none();
    let mut tallies: BTreeMap<&str, FolderTally> = BTreeMap::new();
    for (path, change) in changes.iter().filter(|(_, change)| is_new(change)) {
        let is_output = is_among(path, OUTPUTS);
        for folder in folders_of(path) {
            let tally = tallies.entry(folder).or_default();
            tally.files += 1;
            tally.staged += usize::from(change.staged.is_some());
            tally.outputs += usize::from(is_output);
        }
    }
    // By folder: whether its staged files stay behind too. A folder sorts before those in it.
    let mut made: BTreeMap<String, bool> = BTreeMap::new();
    for (folder, new) in tallies {
        let has_commits = || tracked.under(folder).any(|it| !changes.get(it).is_some_and(is_new));
        if folders_of(folder).all(|outer| !made.contains_key(outer))
            && is_made_by_tool(root, folder, &new, has_commits)
        {
            made.insert(folder.to_owned(), new.staged >= CROWD);
        }
    }
    let mut left = BTreeSet::new();
    changes.retain(|path, change| {
        let Some((folder, &with_staged)) = folders_of(path).find_map(|it| made.get_key_value(it))
        else {
            return true;
        };
        let travels = !is_new(change)
            || written.contains_key(path)
            || (change.staged.is_some() && !with_staged);
        if !travels {
            left.insert(folder);
        }
        travels
    });
    left.into_iter().cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tools_folder_is_told_from_source_of_the_same_name() {
        let few = FolderTally { files: 3, staged: 0, outputs: 1 };
        let compiled = FolderTally { outputs: 2, ..few };
        let crowd = FolderTally { files: CROWD, ..few };
        // The folder, a file on the disk, the folder's new files, and whether a tool made it: if no
        // commit has files in it, and if one has.
        for (folder, file, new, expected) in [
            (".venv/", "a.py", &few, [true, true]),
            ("src/__pycache__/", "a.py", &few, [true, true]),
            ("shop.egg-info/", "a.py", &few, [true, true]),
            ("api/target/", "api/Cargo.toml", &few, [true, false]),
            ("api/target/", "api/Cargo.toml", &crowd, [true, true]),
            ("src/target/", "Cargo.toml", &few, [false, false]),
            ("app/obj/", "app/App.csproj", &few, [true, false]),
            ("bin/", "app/App.csproj", &few, [false, false]),
            ("java/build/", "java/build.gradle", &few, [true, false]),
            ("build/", "package.json", &few, [false, false]),
            ("c/build/", "c/main.c", &compiled, [true, false]),
            ("dist/", "package.json", &few, [true, false]),
            ("go/vendor/", "go/vendor/modules.txt", &few, [true, false]),
            ("cache/", "cache/CACHEDIR.TAG", &few, [true, false]),
            ("myenv/", "myenv/pyvenv.cfg", &few, [true, false]),
            ("native/release/", "native/release/CMakeCache.txt", &few, [true, false]),
            ("web/.yarn/cache/", "package.json", &few, [true, false]),
            ("web/.yarn/patches/", "package.json", &few, [false, false]),
            ("web/out/", "package.json", &crowd, [true, false]),
            ("data/", "package.json", &crowd, [false, false]),
        ] {
            let root = tempfile::tempdir().unwrap();
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
            let found = [false, true].map(|has| is_made_by_tool(root.path(), folder, new, || has));
            assert_eq!(found, expected, "{folder} with {file}");
        }
    }
}
