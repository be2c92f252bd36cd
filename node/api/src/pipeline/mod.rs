//! A workflow's stages and their contracts, as data. The node only reads them; the `malote` command
//! checks contracts and runs gates.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::ErrorKind,
    path::Path,
};

use malote_worktree::inside;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, OpError, Result};

/// A project's own, from the root of its checkout.
const FILE: &str = ".malote/pipeline.toml";
const LARGEST_FILE: u64 = 1 << 20;
const BUILT_IN: [(&str, &str); 2] =
    [("short", include_str!("short.toml")), ("aioson", include_str!("aioson.toml"))];
/// The roles that every pipeline has, unless it defines them itself.
const ON_DEMAND: &str = include_str!("on_demand.toml");

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stage {
    pub name: String,
    pub aliases: Vec<String>,
    pub prompt: String,
    /// It is called by name, and is no step of the sequence.
    pub on_demand: bool,
    /// It cannot be skipped.
    pub required: bool,
    /// Whether `heal` may reactivate it. A stage with a technical gate always may.
    pub heals: bool,
    /// The letter by which `malote gate` knows its contract.
    pub gate: Option<String>,
    /// A file in the folder of artifacts. With no feature, `-{slug}` is dropped.
    pub artifact: Option<String>,
    /// A missing artifact only warns.
    pub optional: bool,
    pub front_matter: BTreeMap<String, String>,
    /// What the artifact must have, each as a regular expression.
    pub contains: BTreeMap<String, String>,
    /// The artifact needs a review's PASS for its present bytes.
    pub review: bool,
    /// Earlier stages whose contracts must still hold.
    pub recheck: Vec<String>,
    /// A document whose every CAP and AC id the artifact must name.
    pub covers: Option<String>,
    /// A document whose every AC id some test must name.
    pub tests_for: Option<String>,
    /// A file of findings, none of which may be blocking, high or critical, and unresolved.
    pub findings: Option<String>,
    /// Completing it runs the technical gate; with `commands`, those in its place.
    pub technical: bool,
    pub commands: Option<Vec<String>>,
    /// So does activating it.
    pub technical_before: bool,
    /// Activating it runs the git guard.
    pub guard: bool,
    /// What its prompt also gets.
    pub project_map: bool,
    pub test_briefing: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PipelineFile {
    /// The built-in pipeline, if the file has no stages.
    base: Option<String>,
    commands: Option<Vec<String>>,
    timeout_seconds: Option<u64>,
    stage: Vec<Stage>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pipeline {
    /// short, aioson, or the path of the project's own.
    pub name: String,
    /// Where artifacts are, from the root of the checkout.
    pub folder: String,
    /// The technical gate's, in the place of those of the stacks that are found.
    pub commands: Option<Vec<String>>,
    pub timeout_seconds: u64,
    pub stages: Vec<Stage>,
}

/// For a stage or a feature, whose name goes into entries and file names.
pub fn is_plain_name(name: &str) -> bool {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
    name.len() <= 80 && name.starts_with(char::is_alphanumeric) && name.chars().all(is_plain)
}

fn broken(cause: impl std::fmt::Display) -> OpError {
    let hint = "Correct the file, or delete it to use a built-in pipeline; nothing was run.";
    OpError::new(Code::InvalidPipeline, format!("{FILE} {cause}"), hint)
}

fn parse(text: &str) -> Result<PipelineFile> {
    toml_edit::de::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| broken(format_args!("is not valid: {}", error.to_string().trim_end())))
}

fn read(root: &Path) -> Result<PipelineFile> {
    let text = inside(root, FILE).and_then(|path| match path.metadata()? {
        found if found.is_file() && found.len() <= LARGEST_FILE => fs::read_to_string(path),
        _ => Err(std::io::Error::other("it is not a file of up to 1 MB")),
    });
    match text {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(PipelineFile::default())
        }
        text => parse(&text.map_err(|error| broken(format_args!("cannot be read: {error}")))?),
    }
}

impl Pipeline {
    /// With no checkout, the default.
    pub fn of(root: Option<&Path>) -> Result<Self> {
        let has = |folder| root.is_some_and(|root| root.join(folder).is_dir());
        let written = root.map(read).transpose()?.unwrap_or_default();
        let base =
            written.base.as_deref().unwrap_or(if has(".aioson") { "aioson" } else { "short" });
        let built_in = BUILT_IN.iter().find(|(name, _)| name.eq_ignore_ascii_case(base));
        let (name, text) =
            built_in.ok_or_else(|| broken("has a base that is neither short nor aioson"))?;
        let (name, mut stages) = if written.stage.is_empty() {
            (*name, parse(text)?.stage)
        } else {
            (FILE, written.stage)
        };
        let mut extra = parse(ON_DEMAND)?.stage;
        extra.retain(|role| stages.iter().all(|own| !own.is_named(&role.name)));
        stages.extend(extra);
        let pipeline = Self {
            name: name.into(),
            folder: root.map_or(".malote", Self::folder_in).to_owned(),
            commands: written.commands,
            timeout_seconds: written.timeout_seconds.unwrap_or(300),
            stages,
        };
        pipeline.check().map(|()| pipeline)
    }

    pub fn folder_in(root: &Path) -> &'static str {
        if root.join(".aioson/context").is_dir() { ".aioson/context" } else { ".malote" }
    }

    fn check(&self) -> Result<()> {
        if self.sequence().next().is_none() || !(1..=86_400).contains(&self.timeout_seconds) {
            return Err(broken(
                "needs a stage that is not on demand, and a timeout_seconds from 1 to 86400",
            ));
        }
        let lists = self.stages.iter().map(|stage| &stage.commands).chain([&self.commands]);
        if lists.flatten().any(|list| list.is_empty() || list.iter().any(|it| it.trim().is_empty()))
        {
            return Err(broken("has commands that are empty, and so would check nothing"));
        }
        let mut earlier = BTreeSet::new();
        for stage in &self.stages {
            let wrong =
                |cause: String| Err(broken(format_args!("has a stage {:?} {cause}", stage.name)));
            let paths = [&stage.artifact, &stage.covers, &stage.tests_for, &stage.findings];
            let leaves =
                |path: &&String| path.starts_with('/') || path.split('/').any(|part| part == "..");
            let needs_artifact = stage.review
                || stage.covers.is_some()
                || !stage.front_matter.is_empty()
                || !stage.contains.is_empty();
            if let Some(unknown) =
                stage.recheck.iter().find(|name| !earlier.contains(&name.to_lowercase()))
            {
                return wrong(format!("that rechecks {unknown:?}, which is no earlier stage"));
            } else if !is_plain_name(&stage.name) || !earlier.insert(stage.name.to_lowercase()) {
                return wrong(
                    "whose name is used twice, or is not letters, digits and dashes".into(),
                );
            } else if let Some(path) = paths.into_iter().flatten().find(leaves) {
                return wrong(format!("whose path {path:?} leaves the folder of artifacts"));
            } else if let Some(error) =
                stage.contains.values().find_map(|it| regex::Regex::new(it).err())
            {
                return wrong(format!("with a bad pattern: {error}"));
            } else if needs_artifact && stage.artifact.is_none() {
                return wrong("with conditions on an artifact, and no artifact".into());
            }
        }
        Ok(())
    }

    pub fn sequence(&self) -> impl Iterator<Item = &Stage> {
        self.stages.iter().filter(|stage| !stage.on_demand)
    }

    pub fn stage(&self, name: &str) -> Result<&Stage> {
        self.stages.iter().find(|stage| stage.is_named(name)).ok_or_else(|| {
            let names: Vec<_> = self.stages.iter().map(|stage| stage.name.as_str()).collect();
            let message = format!("the pipeline has no stage @{}", name.trim_start_matches('@'));
            OpError::new(Code::UnknownStage, message, format!("It has: {}.", names.join(", ")))
        })
    }
}

impl Stage {
    fn is_named(&self, name: &str) -> bool {
        let mut own = [&self.name].into_iter().chain(&self.aliases);
        own.any(|own| own.eq_ignore_ascii_case(name.trim().trim_start_matches('@')))
    }

    pub fn has_technical_gate(&self) -> bool {
        self.technical || self.commands.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_file_names_its_fault() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(FILE);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        for (text, cause) in [
            ("[[stage]]\nname = ", "line 2"),
            ("[[stage]]\nname = 'a'\ntecnical = true", "tecnical"),
            ("[[stage]]\nname = 'a'\n[[stage]]\nname = 'A'", "used twice"),
            ("[[stage]]\nname = 'a'\nartifact = '../../x'", "leaves the folder"),
            ("[[stage]]\nname = 'a'\nrecheck = ['b']", "no earlier stage"),
            ("[[stage]]\nname = 'a'\nreview = true", "and no artifact"),
            ("base = 'long'", "neither short nor aioson"),
            ("commands = ['']", "would check nothing"),
            ("timeout_seconds = 0", "from 1 to 86400"),
        ] {
            fs::write(&path, text).unwrap();
            let error = Pipeline::of(Some(root.path())).err().expect(text);
            assert_eq!(error.code, Code::InvalidPipeline);
            assert!(error.message.contains(FILE) && error.message.contains(cause), "{error}");
        }
    }
}
