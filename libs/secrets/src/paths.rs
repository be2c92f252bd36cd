//! What a file's path says of it.

use std::path::{Component, Path};

use crate::{bytes::is_among, words::pieces};

/// What kind of text a value stands in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Prose, a shell script, a command's output, or a mix of all kinds.
    Text,
    /// A program, in which a word with no quotes is a variable.
    Source,
    /// A file in which such a word is a value.
    Settings,
    /// A test or a translation.
    Sample,
    /// A list of packages and their checksums.
    Lock,
}

const SECRET_FOLDERS: &str = ".git .ssh .gnupg .aws .env .envs .kube";
const SECRET_FILES: &str = "
    .npmrc .pypirc .netrc _netrc .htpasswd .pgpass pgpass.conf .my.cnf .git-credentials .dockercfg
    .s3cfg .boto .vault-token .vault_pass kubeconfig credentials credentials.json credentials.toml
    passwd shadow";
const SECRET_STARTS: [&str; 5] = [".env.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const SECRET_ENDINGS: &str = "pem key pfx p12 p8 ppk jks keystore kdbx tfstate";
const TEMPLATES: &str = "example examples sample template tmpl tpl dist defaults schema pub";
const STAGES: &str = "local dev development prod production staging stage test secret secrets";
const SOURCES: &str = "
    rs py pyi js jsx mjs cjs ts tsx mts cts go java kt kts scala groovy gradle c h cc cpp hpp cs
    fs swift m mm rb php pl lua dart ex exs erl hs ml zig nim r jl vue svelte tf hcl nix proto
    graphql";
const SETTINGS: &str = "ini cfg conf cnf config properties yaml yml toml env envrc service npmrc";
const SAMPLE_WORDS: &str = "
    test tests spec specs fixture fixtures testdata mocks locale locales i18n l10n lang
    translations";
const LANGUAGES: &str = "en de fr es pt it nl pl sv da fi nb cs tr ro hu ru uk ja ko zh no ca sk \
    sl hr et lt lv el he ar vi th";

fn lower_case_parts(path: &Path) -> Vec<String> {
    let parts = path.components().filter(|part| matches!(part, Component::Normal(_)));
    parts.map(|part| part.as_os_str().to_string_lossy().to_lowercase()).collect()
}

fn is_listed(name: &str, list: &str) -> bool {
    is_among(name.as_bytes(), list)
}

fn ending(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, ending)| ending)
}

fn is_template(name: &str) -> bool {
    name.split(['.', '-', '_']).any(|word| is_listed(word, TEMPLATES))
}

/// As `.env`, `.env.local`, `.env-prod`, `prod.env` and `env.production` are, but no template.
pub fn is_env_file(name: &str) -> bool {
    let name = name.to_lowercase();
    let name = name.trim_end_matches('~');
    let is_by_start = name.strip_prefix(".env").is_some_and(|rest| {
        rest.is_empty() || rest.starts_with(['.', '-', '_', ' ']) || is_listed(rest, STAGES)
    });
    let is_by_middle = name.split_once(".env.").is_some_and(|(_, rest)| {
        is_listed(rest, STAGES) || is_listed(rest, "bak backup old orig save txt")
    });
    let is_env = is_by_start
        || is_by_middle
        || name.ends_with(".env")
        || name.strip_prefix("env.").is_some_and(|rest| is_listed(rest, STAGES))
        || name.starts_with(".dev.vars")
        || name == ".secrets";
    is_env && !is_template(name) && !is_listed(ending(name), SOURCES)
}

/// Whether a file sets variables. Those that are no env files are often shared, and hold no secret.
pub(crate) fn sets_variables(name: &[u8]) -> bool {
    // This runs for each file of a tree, so most names must fail before anything is allocated.
    let may = ["env", "vars", ".secrets"].iter().any(|part| crate::bytes::contains(name, part));
    may && {
        let name = String::from_utf8_lossy(name).to_lowercase();
        let is_shared = name.starts_with(".envrc") || name.ends_with(".tfvars");
        is_env_file(&name) || name == ".flaskenv" || (is_shared && !is_template(&name))
    }
}

/// Whether a file is of a kind that holds credentials, whatever is in it.
pub fn has_secret_name(path: &Path) -> bool {
    let mut parts = lower_case_parts(path);
    let name = parts.pop().unwrap_or_default();
    let is_secret = is_listed(&name, SECRET_FILES)
        || is_listed(&name, SECRET_FOLDERS)
        || SECRET_STARTS.iter().any(|start| name.starts_with(start))
        || (name.starts_with("service-account") && name.ends_with(".json"))
        || name.ends_with(".tfstate.backup")
        || is_listed(ending(&name), SECRET_ENDINGS);
    (is_secret && !is_listed(ending(&name), TEMPLATES))
        || is_env_file(&name)
        || parts.iter().any(|folder| is_listed(folder, SECRET_FOLDERS))
}

impl Kind {
    /// A program's strings are text like any other.
    pub fn in_quotes(self) -> Self {
        if self == Self::Source { Self::Text } else { self }
    }

    pub fn of(path: &str) -> Self {
        let name = path.rsplit('/').next().unwrap_or_default().to_lowercase();
        let mut words = name.split(['.', '-', '_']);
        let is_sample = pieces(path.as_bytes()).any(|word| is_among(word, SAMPLE_WORDS))
            || path.contains("i18n")
            || words.next().is_some_and(|first| is_listed(first, LANGUAGES));
        match ending(&name) {
            "lock" | "sum" => Self::Lock,
            _ if is_sample => Self::Sample,
            ending if is_listed(ending, SOURCES) => Self::Source,
            ending if is_listed(ending, SETTINGS) => Self::Settings,
            _ => Self::Text,
        }
    }
}
