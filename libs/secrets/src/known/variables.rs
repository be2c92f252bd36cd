//! Which of some variables hold secrets.

use std::{collections::BTreeSet, env};

use serde::{Deserialize, Serialize};

use super::SHORTEST;
use crate::{
    bytes::{contains, is_among, is_at},
    names::{Role, STEMS, role_of},
    paths::Kind,
    rules,
    values::{Reading, is_counting, is_plain_word, is_reference, is_stand_in},
    vocabulary::Class,
    words::{JUDGED, is_number, is_symbol, looks_random, pieces},
};

/// A value is known by this much of each of its lines.
const LONGEST: usize = 8 << 10;
/// With one of these, a name says that its value is for anyone to see.
const PUBLIC: &str = "public publishable";
/// With one of these last, that it is no secret, however random.
const IDENTIFIERS: &str = "
    id ids sid uuid guid sha hash commit rev revision version tag checksum digest fingerprint name
    host hostname domain bucket region arn path dir file url uri address user username project
    tenant org organization price plan product";
const ADDRESSES: &str = "dsn url uri connection conn connectionstring webhook hook proxy";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Variable {
    pub name: String,
    pub value: String,
}

fn has_word(name: &str, list: &str) -> bool {
    pieces(name.as_bytes()).any(|word| is_among(word, list))
}

fn is_long_and_random(value: &[u8]) -> bool {
    let is_in_key = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+/=".contains(byte);
    value.len() >= 20 && value.iter().all(is_in_key) && looks_random(value)
}

/// Whether a value under a secret's name is one that can be looked for everywhere.
fn is_distinctive(value: &[u8], role: Role) -> bool {
    let value = &value[..value.len().min(JUDGED)];
    // These signs make a reference in YAML or SQL, but not here.
    let is_pointer = !is_at(value, 0, b"!@*&:-") && is_reference(value);
    if value.len() < SHORTEST || is_pointer || is_stand_in(value) {
        return false;
    }
    if is_number(value) {
        return role >= Role::Secret && !is_counting(value);
    }
    let reading = Reading::of(value);
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let has_symbol = value.iter().any(|&byte| is_symbol(byte));
    match () {
        () if looks_random(value) && !reading.is_commonplace() => {
            value.len() >= 12 || role >= Role::Secret
        }
        () if reading.is_placeholder() || reading.is_for_tests() => false,
        // Of listed words, only a long string is no one else's.
        () if reading.is_commonplace() => {
            let may_be_variable = value.contains(&b'_') && !has_digit;
            let shortest = if may_be_variable || role < Role::Password { 16 } else { 11 };
            role >= Role::Secret
                && value.len() >= shortest
                && reading.has_several_listed()
                && !reading.has(Class::Test)
        }
        // The name of a key's file, or of a resource that holds it.
        () if role < Role::Password && (value.contains(&b'/') || reading.is_technical()) => false,
        () if role < Role::Secret => has_symbol && value.len() >= 10,
        // One word would be found in the project's own code and talk.
        () => has_digit || has_symbol || (value.len() >= 8 && !is_plain_word(value)),
    }
}

/// The credentials inside a value, such as a DSN's password, or the lines of a private key.
fn inside(value: &str) -> Vec<&str> {
    let found = rules::find(value.as_bytes(), Kind::Settings).into_iter();
    // The password of a URL is found by itself too, without the user.
    let found = found.filter(|it| !it.cover.contains([':', '/']));
    let parts = found.filter_map(|it| value.get(it.range));
    parts
        .filter(|part| {
            part.contains("PRIVATE KEY") || is_distinctive(part.as_bytes(), Role::Password)
        })
        .collect()
}

/// The password of `user:password@host`. One that is too common to look for by itself is known
/// together with its user.
fn login(address: &str) -> Option<&str> {
    let (login, _) = address.rsplit_once('@')?;
    let login = login.split_once("://").map_or(login, |(_, login)| login);
    let (user, password) = login.split_once([':', '/'])?;
    let is_set = !is_reference(password.as_bytes()) && !password.contains(['/', '?']);
    let is_default = user == password || Reading::of(password.as_bytes()).is_commonplace();
    match is_distinctive(password.as_bytes(), Role::Password) {
        true if is_set && user != password => Some(password),
        _ => (is_set && !is_default).then_some(login),
    }
}

impl Variable {
    fn may_matter(&self) -> bool {
        let name = self.name.as_bytes();
        let value = self.value.as_bytes();
        let is_path = value.starts_with(b"/") && !is_long_and_random(value);
        let is_key = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        let is_named = STEMS
            .iter()
            .chain(&["_pat", "_pin", "hook", "dsn", "_user", "db_name"])
            .chain(&["_session", "mnemonic", "phrase", "pepper"])
            .any(|it| contains(name, it));
        !is_path
            && (is_named
                || value.contains(&b'@')
                || ["password=", "pwd=", "key=", "token="].iter().any(|it| contains(value, it))
                || (value.len() >= 30 && value.iter().all(is_key)))
    }

    fn role(&self) -> Option<Role> {
        let name = self.name.to_uppercase();
        let last = pieces(name.as_bytes()).last()?;
        let is_directory = name == "PWD" || name == "OLDPWD";
        let within = || {
            let is_named = has_word(&name, "password passwd secret token key credentials pat pin");
            (is_named && !is_among(last, IDENTIFIERS)).then_some(Role::Vague)
        };
        let is_session = (last == b"SESSION" || name.starts_with("OP_SESSION_"))
            && is_long_and_random(self.value.as_bytes());
        // These words have other meanings in code, but not here.
        let own = match () {
            () if is_among(last, "mnemonic") || name.ends_with("_PHRASE") => Some(Role::Password),
            () if is_among(last, "salt pepper") || is_session => Some(Role::Key),
            () => None,
        };
        own.or_else(|| role_of(name.as_bytes())).or_else(within).filter(|_| !is_directory)
    }

    /// The items of a list of keys, and the password of `user:password` or `user/password`.
    fn parts(&self, role: Role) -> impl Iterator<Item = &str> {
        let is_login = has_word(&self.name, "auth credentials");
        let is_list = role < Role::Password && self.value.contains([',', ';']);
        let items = self.value.split([',', ';']).filter(move |_| is_login || is_list);
        items.filter_map(move |item| {
            let item = item.trim_matches([' ', '"', '\'', '[', ']']);
            let login =
                item.split_once([':', '/']).filter(|it| is_login && !it.1.contains(['/', '.']));
            match login {
                Some((_, password)) => {
                    is_distinctive(password.as_bytes(), Role::Password).then_some(password)
                }
                None => (is_list && is_distinctive(item.as_bytes(), role)).then_some(item),
            }
        })
    }

    /// `is_from_file` says that someone chose to put it in an env file, where a long random value
    /// is a secret under almost any name. An environment has many such that are none.
    fn secrets(&self, is_from_file: bool) -> Vec<&str> {
        let value = self.value.trim();
        let bytes = value.as_bytes();
        let role = self.role();
        let is_address = has_word(&self.name, ADDRESSES) || value.contains("://");
        let is_public = has_word(&self.name, PUBLIC) && role < Some(Role::Secret);
        if value.len() < SHORTEST || is_public {
            return Vec::new();
        }
        let has_marks = value.contains(['@', '=', ':', '/']);
        let mut secrets = if role.is_some() && !has_marks { Vec::new() } else { inside(value) };
        let is_identifier =
            pieces(self.name.as_bytes()).last().is_some_and(|it| is_among(it, IDENTIFIERS));
        let is_whole = match role {
            Some(role) => is_distinctive(bytes, role),
            None => {
                is_from_file
                    && !is_identifier
                    && is_long_and_random(bytes)
                    && is_distinctive(bytes, Role::Vague)
            }
        };
        secrets.extend(is_whole.then_some(value));
        secrets.extend(is_address.then(|| login(value)).flatten());
        if let Some(role) = role.filter(|_| !is_address) {
            secrets.extend(self.parts(role));
        }
        // An address that is its own key, or a list of keys.
        if role.is_some() || has_word(&self.name, "webhook hook rpc dsn") {
            let parts = value.split(if is_address {
                &['/', '?', '=', '&', '@', ':'][..]
            } else {
                &[',', ' ']
            });
            secrets.extend(parts.filter(|part| is_long_and_random(part.as_bytes())));
        }
        secrets
    }
}

pub(super) fn secrets_among(variables: &[Variable], is_from_file: bool) -> BTreeSet<String> {
    // A password that is also the user's or the database's name is a word of the project.
    let is_name = |variable: &&Variable| {
        variable.role().is_none() && has_word(&variable.name, "user username name db database")
    };
    let names: BTreeSet<_> = variables.iter().filter(is_name).map(|it| it.value.trim()).collect();
    let secrets = variables.iter().flat_map(|variable| variable.secrets(is_from_file));
    secrets
        .filter(|secret| !names.contains(secret) || looks_random(secret.as_bytes()))
        .flat_map(|secret| secret.lines().flat_map(|line| line.split("\\n")))
        .map(|line| line.trim())
        .filter(|line| line.len() >= SHORTEST && !contains(line.as_bytes(), "-----"))
        .map(|line| line[..line.floor_char_boundary(LONGEST)].to_owned())
        .collect()
}

/// Those of a process's variables that may hold a secret. Every command gathers them, which is
/// quick, and leaves the judging to the node, which has seen most of them before.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Environment(BTreeSet<Variable>);

impl Environment {
    pub fn of_this_process() -> Self {
        let variables = env::vars_os().filter_map(|(name, value)| {
            Some(Variable { name: name.into_string().ok()?, value: value.into_string().ok()? })
        });
        Self(variables.filter(Variable::may_matter).collect())
    }

    pub fn secrets(&self) -> BTreeSet<String> {
        secrets_among(&Vec::from_iter(self.0.iter().cloned()), false)
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.0.is_superset(&other.0)
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }
}
