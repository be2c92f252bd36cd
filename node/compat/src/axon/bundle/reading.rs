//! Checking a bundle against its schema, and giving its records new ids.

use std::collections::BTreeSet;

use malote_api::{Code, OpError, Result};
use malote_secrets::Detector;
use malote_store::{RecordId, Timestamp};
use serde_json::{Map, Value, json};

use super::{
    refusal, rules,
    schema::{
        BUNDLE, BundleField, LAST_OF_AXON, LATEST, MOST_BYTES, Presence, TARGET, Type, is_uuid,
        length,
    },
};

/// Malote's own, for version 4.
const LONGEST_TEXT: usize = 1 << 20;

/// A valid one, with its secrets masked. Each record has its new `id`, and its old one as
/// `sourceId`.
pub(super) struct CheckedBundle {
    pub version: u8,
    pub content: Value,
    seed: u128,
}

impl CheckedBundle {
    pub fn new_id(&self, collection: &str, old: &str) -> RecordId {
        new_id(self.seed, collection, old)
    }
}

fn new_id(seed: u128, collection: &str, old: &str) -> RecordId {
    RecordId::derived("bundled", &(seed, collection, old.to_lowercase()))
}

struct BundleReader {
    detector: Detector,
    version: u8,
    seed: u128,
    ids: BTreeSet<RecordId>,
    references: Vec<(String, RecordId)>,
    /// The first of each, since they count only after the whole schema.
    duplicate: Option<OpError>,
    second_pass: Option<OpError>,
}

fn wrong(path: &str, problem: impl std::fmt::Display) -> OpError {
    refusal(Code::InvalidBundle, path, problem)
}

impl BundleReader {
    fn is_axons(&self) -> bool {
        self.version <= LAST_OF_AXON
    }

    fn object(
        &mut self,
        fields: &[BundleField],
        is_strict: bool,
        given: &Map<String, Value>,
        path: &str,
    ) -> Result<Value> {
        let known =
            fields.iter().filter(|field| field.read_from <= self.version).collect::<Vec<_>>();
        let below = |name: &str| {
            if path.is_empty() { name.to_owned() } else { format!("{path}.{name:.64}") }
        };
        if let Some(name) =
            given.keys().find(|name| is_strict && known.iter().all(|field| field.name != *name))
        {
            return Err(wrong(&below(name), "is not a field of this version"));
        }
        let mut read = Map::new();
        for field in known {
            let kind = match (field.kind, read.get("targetType").and_then(Value::as_str)) {
                (Type::Ref(TARGET), Some("content")) => Type::Ref("content_item"),
                (Type::Ref(TARGET), Some("task")) => Type::Ref("task"),
                (Type::Ref(TARGET), Some("checkpoint")) => Type::Ref("checkpoint"),
                (Type::Ref(TARGET), Some("decision")) => Type::Ref("decision"),
                (Type::Ref(TARGET), _) => Type::Ref("blocker"),
                (kind, _) => kind,
            };
            match given.get(field.name).filter(|value| !value.is_null()) {
                None if field.presence == Presence::Required => {
                    return Err(wrong(&below(field.name), "is required"));
                }
                None => {}
                Some(value) => {
                    read.insert(field.name.into(), self.value(kind, value, &below(field.name))?);
                    read.extend(
                        matches!(kind, Type::Id(_)).then(|| ("sourceId".into(), value.clone())),
                    );
                }
            }
        }
        Ok(read.into())
    }

    fn text(
        &mut self,
        text: &str,
        allowed: [usize; 2],
        kept: Option<[usize; 2]>,
        path: &str,
    ) -> Result<Value> {
        let outside = |text: &str, [least, most]: [usize; 2]| {
            (!(least..=most).contains(&length(text)))
                .then(|| format!("must have from {least} to {most} characters"))
        };
        let (allowed, kept) =
            if self.is_axons() { (allowed, kept) } else { ([0, LONGEST_TEXT], None) };
        outside(text, allowed).map_or(Ok(()), |problem| Err(wrong(path, problem)))?;
        if let Some(kept) = kept {
            let corrupted =
                || refusal(Code::CorruptedText, path, "has U+FFFD, so it was decoded wrongly");
            let fault = outside(text.trim(), kept)
                .map(|problem| refusal(Code::InvalidInput, path, problem));
            let fault =
                fault.or_else(|| text.contains(char::REPLACEMENT_CHARACTER).then(corrupted));
            self.second_pass = self.second_pass.take().or(fault);
        }
        Ok(self.detector.mask(text).into())
    }

    fn value(&mut self, kind: Type, value: &Value, path: &str) -> Result<Value> {
        let expected = |what: &str| wrong(path, format!("must be {what}"));
        let text = || value.as_str().ok_or_else(|| expected("text"));
        let uuid = || value.as_str().filter(|text| is_uuid(text)).ok_or_else(|| expected("a UUID"));
        Ok(match kind {
            Type::Id(collection) => {
                let id = new_id(self.seed, collection, uuid()?);
                if !self.ids.insert(id) && collection != "task_event" {
                    let code = Code::named(&format!("duplicate_{collection}_id"));
                    self.duplicate.get_or_insert_with(|| {
                        refusal(code, path, "is the id of an earlier record")
                    });
                }
                json!(id)
            }
            Type::Ref(collection) => {
                let id = new_id(self.seed, collection, uuid()?);
                self.references.push((path.into(), id));
                json!(id)
            }
            Type::Uuid if self.is_axons() => uuid()?.into(),
            Type::Uuid => self.text(text()?, [0, 0], None, path)?,
            Type::Date => json!(Timestamp::from(
                malote_import::time(text()?)
                    .ok_or_else(|| expected("a date, such as 2026-03-02T09:00:00Z"))?
            )),
            Type::Int(least) => {
                let whole = value.as_u64().or(value
                    .as_f64()
                    .filter(|it| it.fract() == 0.0 && *it >= 0.0)
                    .map(|it| it as u64));
                whole
                    .filter(|&it| it >= least)
                    .ok_or_else(|| expected(&format!("a whole number of at least {least}")))?
                    .into()
            }
            Type::Flag => value.as_bool().ok_or_else(|| expected("true or false"))?.into(),
            Type::Name(kept) => {
                let name = text()?.trim().replace(char::is_control, " ");
                if !(1..=120).contains(&name.chars().count()) {
                    return Err(expected("a name of 1 to 120 characters"));
                }
                self.text(&name, [1, 120], Some([1, kept]), path)?
            }
            Type::Text(allowed, kept) => self.text(text()?, allowed, kept, path)?,
            Type::Word(words, of_axon) => {
                let words = if self.is_axons() { &words[..of_axon] } else { words };
                let given = text()?.trim();
                let word = words.iter().find(|word| word.eq_ignore_ascii_case(given));
                (*word.ok_or_else(|| expected(&format!("one of: {}", words.join(", "))))?).into()
            }
            Type::List(of, most) => {
                let all = value.as_array().ok_or_else(|| expected("a list"))?;
                if self.is_axons() && all.len() > most {
                    return Err(wrong(
                        path,
                        format!("has {} items, and the limit is {most}", all.len()),
                    ));
                }
                all.iter()
                    .enumerate()
                    .map(|(at, item)| self.value(*of, item, &format!("{path}.{at}")))
                    .collect::<Result<_>>()?
            }
            Type::Loose(fields) | Type::Strict(fields) => {
                let given = value.as_object().ok_or_else(|| expected("an object"))?;
                self.object(fields, matches!(kind, Type::Strict(_)), given, path)?
            }
        })
    }
}

pub(super) fn parse(text: &str) -> Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| refusal(Code::InvalidJson, "the bundle", format!("is not JSON: {error}")))
}

pub(super) fn check_size(bundle: &Value) -> Result<()> {
    match bundle.to_string().len() {
        size if size > MOST_BYTES => {
            Err(too_large(format!("takes {size} bytes, and versions 1 to 3 allow {MOST_BYTES}")))
        }
        _ => Ok(()),
    }
}

pub(super) fn too_large(problem: String) -> OpError {
    OpError::new(
        Code::BundleTooLarge,
        format!("the bundle {problem}"),
        "Version 4 and the archive have no such limit.",
    )
}

/// The same `seed` gives the same new ids.
pub(super) fn read(given: &Value, seed: u128, detector: &Detector) -> Result<CheckedBundle> {
    let given = given.get("bundle").filter(|_| given.get("format").is_none()).unwrap_or(given);
    if !given.is_object() {
        return Err(wrong("the bundle", "must be a JSON object"));
    }
    let version = (1..=LATEST).find(|&version| given["version"].as_f64() == Some(version.into()));
    if version != Some(LATEST) {
        check_size(given)?;
    }
    let version =
        version.ok_or_else(|| wrong("version", format!("must be a number from 1 to {LATEST}")))?;
    let mut reader = BundleReader {
        detector: detector.clone(),
        version,
        seed,
        ids: BTreeSet::new(),
        references: Vec::new(),
        duplicate: None,
        second_pass: None,
    };
    let content = reader.value(BUNDLE, given, "")?;
    reader.duplicate.map_or(Ok(()), Err)?;
    if let Some((path, _)) = reader.references.iter().find(|(_, id)| !reader.ids.contains(id)) {
        let is_second_pass = version < LAST_OF_AXON && path.contains("dependencyTaskIds");
        let code = if is_second_pass { Code::InvalidInput } else { Code::InvalidBundleReference };
        return Err(refusal(code, path, "names nothing in the bundle"));
    }
    rules::check(&content, version)?;
    reader.second_pass.map_or(Ok(()), Err)?;
    rules::check_revisions(&content).map(|()| CheckedBundle { version, content, seed })
}
