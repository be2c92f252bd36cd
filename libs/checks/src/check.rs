//! What a check is, and when one stands for another.

use malote_base::{RecordId, fit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    paths::is_within,
    words::{choices, is_in, matches},
};

/// A tool that passes for another has built what the other would.
const ALSO_BUILDS: [(&str, &str); 7] = [
    ("go build", "go test,go vet"),
    ("cargo check", "cargo build,cargo clippy,cargo test"),
    ("cargo build", "cargo test"),
    ("dotnet build", "dotnet test"),
    ("swift build", "swift test"),
    ("mvn compile", "mvn test"),
    ("gradle compile", "gradle test"),
];
/// The names of scripts that are taken to run all of a tool's checks.
const WHOLE_SCRIPTS: &str = "test tests test:ci test:all test-all check ci verify lint typecheck \
    type-check tsc:check build all";

/// A test run, build or linter, however it was spelled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Check {
    /// Such as `pytest`, `cargo test` or `npm lint`.
    pub tool: String,
    /// Where it ran, from the top of the work tree.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// What it was aimed at, from the top of the work tree. `a/.` leaves out the folders in `a`.
    pub paths: Vec<String>,
    /// The patterns by which it chose tests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// The other flags that leave something out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub limits: Vec<String>,
    /// Those that make it check more.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extras: Vec<String>,
    /// Those whose effect is not known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    /// The variables that its line set, and its flags for coverage. Only a rule asks for them. They
    /// are not stored, as their values may be private.
    #[serde(skip)]
    pub settings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    /// Never to be taken for a pass.
    #[default]
    #[serde(other)]
    Unknown,
}

/// A test that failed; or, with no name, a file or package that has an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Fault {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Its file or package, if the output tells.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub place: String,
}

/// How one check of a command went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct CheckRun {
    pub check: Check,
    /// As it was typed, without the rest of its line.
    pub words: String,
    pub verdict: Verdict,
    /// Whether it is one of several checks, of which one that is not known has failed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_suspect: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// How many more there were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_faults: Option<u32>,
    /// Of a run whose verdict is unknown: the Go packages that were seen to pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passed_in: Vec<String>,
    /// Of a script: the tools whose output gave the verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runners: Vec<String>,
}

fn is_subset(some: &[String], all: &[String]) -> bool {
    some.iter().all(|it| all.contains(it))
}

/// The ways to match a runner's pattern for names. None if it also rules some out.
fn name_choices(pattern: &str) -> Option<Vec<String>> {
    if ["not ", " and ", "!", "&"].iter().any(|it| pattern.contains(it)) {
        return None;
    }
    let pattern = pattern.replace(" or ", "|").replace(',', "|").replace('#', ".");
    // dotnet's are like `FullyQualifiedName~Cart`.
    let value = |it: String| it.rsplit(['~', '=']).next().unwrap_or_default().trim().to_owned();
    Some(choices(&pattern).into_iter().map(value).collect())
}

/// Whether a path that a check was aimed at takes in a file, a test, or a Go package.
fn reaches_place(path: &str, place: &str) -> bool {
    let package = place.strip_prefix("go:");
    match (path.strip_suffix("/.").or((path == ".").then_some("")), package) {
        (Some(folder), Some(package)) => {
            !folder.is_empty() && package.ends_with(&format!("/{folder}"))
        }
        (None, Some(package)) => {
            path.is_empty() || format!("{package}/").contains(&format!("/{path}/"))
        }
        (Some(folder), None) => place.rsplit_once('/').map_or("", |it| it.0) == folder,
        (None, None) => is_within(place, path),
    }
}

impl Check {
    pub(crate) fn lists(&mut self) -> [&mut Vec<String>; 5] {
        [&mut self.paths, &mut self.names, &mut self.limits, &mut self.extras, &mut self.options]
    }

    /// One that stands for this check in little room, and is the same as no other.
    pub fn digested(&self) -> Self {
        let mut whole = self.clone();
        let digest = RecordId::derived("check", &whole.lists()).to_string();
        Self {
            tool: fit::clip(&self.tool, 200),
            folder: fit::clip(&self.folder, 200),
            paths: vec![fit::clip(&self.folder, 200)],
            limits: vec![digest],
            ..Self::default()
        }
    }

    /// Whether a pass of this one is proof of the other, as a rule needs.
    pub fn covers(&self, other: &Self) -> bool {
        self.tool == other.tool
            && self.folder == other.folder
            && self.options == other.options
            && is_subset(&other.settings, &self.settings)
            && self.selects_all_of(other)
    }

    /// Its paths that bear on the other. A folder above the other's may be another project.
    fn paths_for<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        self.paths.iter().filter(|it| self.folder == other.folder || is_within(it, &other.folder))
    }

    fn has_paths_of(&self, other: &Self) -> bool {
        other.paths.iter().all(|inner| self.paths_for(other).any(|outer| is_within(inner, outer)))
    }

    fn has_names_of(&self, other: &Self) -> bool {
        if self.names.is_empty() || self.names == other.names {
            return true;
        }
        let ([own], [theirs]) = (&self.names[..], &other.names[..]) else { return false };
        let Some((own, theirs)) = name_choices(own).zip(name_choices(theirs)) else { return false };
        let is_plain = |it: &str| !it.contains(['^', '$', '*']);
        theirs
            .iter()
            .all(|it| own.iter().any(|own| own == it || (is_plain(own) && it.contains(own))))
    }

    fn has_limits_of(&self, other: &Self) -> bool {
        // Each of these flags adds something to a choice, so more of them check more.
        let adds = |it: &&String| it.starts_with("-p ") || it.starts_with("--workspace ");
        let own: Vec<_> = self.limits.iter().filter(adds).collect();
        let mut theirs = other.limits.iter().filter(adds).peekable();
        let has_parts =
            own.is_empty() || (theirs.peek().is_some() && theirs.all(|it| own.contains(&it)));
        has_parts && self.limits.iter().all(|it| adds(&it) || other.limits.contains(it))
    }

    fn selects_all_of(&self, other: &Self) -> bool {
        is_subset(&other.extras, &self.extras)
            && self.has_limits_of(other)
            && self.has_paths_of(other)
            && self.has_names_of(other)
    }
}

impl CheckRun {
    /// Whether the two ran the same tool, directly or through a script.
    fn shares_tool_with(&self, earlier: &Self) -> bool {
        let own = &self.check.tool;
        let theirs = &earlier.check.tool;
        let name = own.rsplit([' ', '/']).next().unwrap_or(own);
        let is_whole = is_in(WHOLE_SCRIPTS, name.trim_end_matches(".sh"));
        let is_run = |tool: &String| {
            let builds = |&(built, by): &(&str, &str)| {
                built == tool
                    && self.verdict == Verdict::Passed
                    && by.split(',').any(|it| it == own)
            };
            tool == own
                || (is_whole && self.runners.contains(tool))
                || ALSO_BUILDS.iter().any(builds)
        };
        is_run(theirs) || (!earlier.runners.is_empty() && earlier.runners.iter().all(is_run))
    }

    /// Whether this run checked all that an earlier one did. Unlike a rule, it overlooks variables
    /// and flags of unknown effect, which agents change from run to run.
    pub fn repeats(&self, earlier: &Self) -> bool {
        self.shares_tool_with(earlier) && self.check.selects_all_of(&earlier.check)
    }

    /// Whether this run tried one of an earlier run's faults again.
    pub fn retries(&self, earlier: &Self, fault: &Fault) -> bool {
        let own = &self.check;
        let theirs = &earlier.check;
        let widens = |it: &String| is_in("--workspace --all-targets", it);
        if !self.shares_tool_with(earlier)
            || !theirs.extras.iter().all(|it| widens(it) || own.extras.contains(it))
        {
            return false;
        }
        let is_named = |pattern: &String| {
            let parent = fault.name.split('/').next().unwrap_or_default();
            let words = fault.name.replace(" > ", " ").replace(" › ", " ");
            let is_match =
                |it: &String| [&fault.name, parent, &words].iter().any(|name| matches(it, name));
            !fault.name.is_empty()
                && name_choices(pattern).is_some_and(|it| it.iter().any(is_match))
        };
        let is_by_name = own.names.iter().any(is_named);
        // Cargo's place is the flags that run the test again.
        let is_flags = fault.place.starts_with('-');
        let is_spared = |limit: &String| {
            let is_its_own = is_flags && format!("{} ", fault.place).contains(&format!("{limit} "));
            limit == "--lf" || is_its_own || theirs.limits.contains(limit)
        };
        let is_aimed_at = match fault.place.is_empty() || is_flags {
            true => {
                own.has_paths_of(theirs) && (is_flags || is_subset(&theirs.extras, &own.extras))
            }
            false => {
                own.has_paths_of(theirs)
                    || own.paths_for(theirs).any(|path| reaches_place(path, &fault.place))
            }
        };
        match own.names.is_empty() {
            true => is_aimed_at && own.limits.iter().all(is_spared),
            // It ran a test of that name: this one, unless that is known to be elsewhere.
            false => {
                let is_unplaced = fault.place.is_empty() || is_flags;
                is_by_name && (is_aimed_at || (is_unplaced && own.folder == theirs.folder))
            }
        }
    }
}
