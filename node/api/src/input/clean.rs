//! Checks arguments against a schema, and forgives what real clients do.

use std::fmt::{self, Display};

use malote_secrets::Detector;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Code, OpError, Result};

const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_ITEMS: usize = 1000;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
pub enum Masking<'a> {
    /// The text is going to be stored. The function is told each field that had a secret.
    On(&'a Detector, &'a dyn Fn(&str)),
    Off,
}

/// Names a value in a message. It is spelt out only then.
#[derive(Clone, Copy)]
enum Field<'a> {
    Arguments,
    Named(&'a Self, &'a str),
    Item(&'a Self, usize),
}

impl Display for Field<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Arguments => Ok(()),
            Self::Named(Self::Arguments, name) => out.write_str(name),
            Self::Named(object, name) => write!(out, "{object}.{name}"),
            Self::Item(list, index) => write!(out, "{list}[{index}]"),
        }
    }
}

/// A schema has so few that going through them is quicker than hashing the name.
fn keyword<'a>(schema: &'a Value, name: &str) -> &'a Value {
    let found = schema.as_object().and_then(|all| all.iter().find(|(key, _)| *key == name));
    found.map_or(&Value::Null, |(_, value)| value)
}

pub fn decode<T: DeserializeOwned>(
    schema: &Value,
    arguments: Map<String, Value>,
    masking: Masking<'_>,
) -> Result<T> {
    let cleaned = clean_object(schema, arguments, Field::Arguments, masking)?;
    serde_path_to_error::deserialize(cleaned)
        .map_err(|error| OpError::invalid(error.path(), format!("is wrong: {}", error.inner())))
}

pub fn check_depth(arguments: &Value) -> Result<()> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    if depth(arguments) > MAX_DEPTH {
        return Err(OpError::invalid(
            "arguments",
            format!("nest deeper than the limit of {MAX_DEPTH} levels"),
        ));
    }
    Ok(())
}

fn clean(schema: &Value, value: Value, field: Field<'_>, masking: Masking<'_>) -> Result<Value> {
    // A structure that the `malote` command made, which holds no text that a person typed.
    if keyword(schema, "x-opaque") == true {
        return Ok(value);
    }
    let value = match value {
        Value::Array(lines)
            if keyword(schema, "x-lines") == true && lines.iter().all(Value::is_string) =>
        {
            lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n").into()
        }
        Value::Number(number) if keyword(schema, "x-digits") == true => number.to_string().into(),
        value if keyword(schema, "x-recipient") == true => untyped_recipient(value, field)?,
        value => value,
    };
    let expected = keyword(schema, "type").as_str().unwrap_or_default();
    let value = match value {
        Value::String(text) if expected != "string" => {
            serde_json::from_str(&text).unwrap_or(Value::String(text))
        }
        other => other,
    };
    match (expected, value) {
        ("string", Value::String(text)) => {
            clean_string(schema, &text, field, masking).map(Value::String)
        }
        ("integer", Value::Number(number)) => clean_integer(schema, &number, field),
        ("boolean", value @ Value::Bool(_)) | ("number", value @ Value::Number(_)) => Ok(value),
        ("object", Value::Object(fields)) => clean_object(schema, fields, field, masking),
        ("array", Value::Array(items)) if items.len() > MAX_ITEMS => Err(OpError::invalid(
            field,
            format!("has {} items, and the limit is {MAX_ITEMS}", items.len()),
        )),
        ("array", Value::Array(items)) => {
            let item = |(index, item)| {
                clean(keyword(schema, "items"), item, Field::Item(&field, index), masking)
            };
            items.into_iter().enumerate().map(item).collect()
        }
        (_, value) => Err(OpError::invalid(
            field,
            format!("must be {}, not {}", type_name(expected), kind_of(&value)),
        )),
    }
}

/// `{kind: "broadcast"}` is `*`, and `{kind: "agent", agentId}` is that name.
fn untyped_recipient(value: Value, field: Field<'_>) -> Result<Value> {
    let typed = value
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok())
        .filter(Value::is_object)
        .unwrap_or(value);
    match (typed["kind"].as_str(), &typed["agentId"]) {
        _ if !typed.is_object() => Ok(typed),
        (Some("broadcast"), _) => Ok("*".into()),
        (Some("agent"), name @ Value::String(text)) if text.trim() != "*" => Ok(name.clone()),
        _ => Err(OpError::invalid(
            field,
            r#"must be a name, {"kind": "broadcast"} or {"kind": "agent", "agentId": NAME}"#,
        )),
    }
}

fn clean_object(
    schema: &Value,
    mut given: Map<String, Value>,
    field: Field<'_>,
    masking: Masking<'_>,
) -> Result<Value> {
    let Some(properties) = keyword(schema, "properties").as_object() else {
        return clean_free(Value::Object(given), field, masking);
    };
    let required = keyword(schema, "required").as_array().map_or(&[][..], Vec::as_slice);
    let mut cleaned = Map::with_capacity(given.len());
    for (name, property) in properties {
        let alias =
            keyword(property, "x-alias").as_str().and_then(|alias| given.swap_remove(alias));
        // Some clients send null for every argument that they leave out.
        let own = given.swap_remove(name).filter(|own| !own.is_null() || alias.is_none());
        match own.or(alias) {
            Some(Value::Null) if keyword(property, "x-null") == true => {
                drop(cleaned.insert(name.clone(), Value::Null))
            }
            None | Some(Value::Null) => {
                if required.iter().any(|needed| needed == name) {
                    return Err(OpError::invalid(Field::Named(&field, name), "is required"));
                }
            }
            Some(value) => drop(cleaned.insert(
                name.clone(),
                clean(property, value, Field::Named(&field, name), masking)?,
            )),
        }
    }
    // A misspelt limit must not grant more than was meant.
    let is_limit = |name: &&String| {
        ["project", "scope", "expir"].iter().any(|it| name.to_lowercase().contains(it))
    };
    given.retain(|_, value| !value.is_null());
    match given.keys().find(is_limit).filter(|_| keyword(schema, "x-grants") == true) {
        Some(name) => {
            let known = properties.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            Err(OpError::invalid(
                format!("{name:.64}"),
                format!("is no argument; they are {known}"),
            ))
        }
        None => Ok(Value::Object(cleaned)),
    }
}

/// An object of any shape is held to the size of one text, and masked at every depth.
fn clean_free(value: Value, field: Field<'_>, masking: Masking<'_>) -> Result<Value> {
    let Masking::On(detector, report) = masking else { return Ok(value) };
    let bytes = value.to_string().len();
    if bytes > MAX_TEXT_BYTES {
        return Err(OpError::invalid(
            field,
            format!("has {bytes} bytes, and the limit is {MAX_TEXT_BYTES} (1 MB)"),
        ));
    }
    let masked = detector.mask_json("", &value);
    if masked != value {
        report(&field.to_string());
    }
    Ok(masked)
}

fn clean_string(
    schema: &Value,
    text: &str,
    field: Field<'_>,
    masking: Masking<'_>,
) -> Result<String> {
    if let Some(choices) = keyword(schema, "enum").as_array() {
        let choices: Vec<&str> = choices.iter().filter_map(Value::as_str).collect();
        let chosen = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim()));
        return chosen.map(|&choice| choice.to_owned()).ok_or_else(|| {
            OpError::invalid(field, format!("must be one of: {}", choices.join(", ")))
        });
    }
    if keyword(schema, "minLength") == 0 && text.trim().is_empty() {
        return Ok(String::new());
    }
    let masking = if keyword(schema, "x-verbatim") == true { Masking::Off } else { masking };
    let cleaned = clean_text(
        text,
        field,
        keyword(schema, "maxLength").as_u64().map(|most| most as usize),
        masking,
    )?;
    // A file's content keeps the space around it.
    Ok(match (keyword(schema, "x-exact") == true, masking) {
        // The first line of a document keeps its indentation, as the others do.
        (false, _) if keyword(schema, "x-indented") == true && cleaned.contains('\n') => {
            let before = &text[..text.len() - text.trim_start().len()];
            format!("{}{cleaned}", before.rsplit('\n').next().unwrap_or_default())
        }
        (false, _) => cleaned,
        (true, Masking::On(detector, _)) => detector.mask(text).into_owned(),
        (true, Masking::Off) => text.to_owned(),
    })
}

/// A name: one line, with no secret in it.
pub fn clean_name(text: &str, field: &str, most: usize) -> Result<String> {
    let name = clean_text(
        text,
        Field::Named(&Field::Arguments, field),
        Some(most),
        Masking::On(&Detector::default(), &|_| {}),
    )?;
    if name.contains(char::is_control) {
        return Err(OpError::invalid(field, "must not contain line breaks or control characters"));
    }
    Ok(name)
}

/// Trims and masks a text that must not be empty. `most` counts characters.
fn clean_text(
    text: &str,
    field: Field<'_>,
    most: Option<usize>,
    masking: Masking<'_>,
) -> Result<String> {
    let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    if text.is_empty() {
        return Err(OpError::invalid(field, "must not be empty"));
    }
    if let Some(most) = most.filter(|&most| text.chars().nth(most).is_some()) {
        return Err(OpError::invalid(
            field,
            format!("has {} characters, and the limit is {most}", text.chars().count()),
        ));
    }
    if text.len() > MAX_TEXT_BYTES {
        return Err(OpError::invalid(
            field,
            format!("has {} bytes, and the limit is {MAX_TEXT_BYTES} (1 MB)", text.len()),
        ));
    }
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(OpError::new(
            Code::CorruptedText,
            format!("{field} contains U+FFFD, which marks text that was decoded wrongly"),
            "Send the text again as UTF-8; nothing was written.",
        ));
    }
    let Masking::On(detector, report) = masking else { return Ok(text.to_owned()) };
    let masked = detector.mask(text);
    if masked != text {
        report(&field.to_string());
    }
    Ok(masked.into_owned())
}

fn clean_integer(schema: &Value, number: &serde_json::Number, field: Field<'_>) -> Result<Value> {
    let least = keyword(schema, "minimum").as_u64().unwrap_or(0);
    let most = keyword(schema, "maximum").as_u64();
    let whole = number
        .as_u64()
        .or_else(|| number.as_f64().filter(|n| n.fract() == 0.0 && *n >= 0.0).map(|n| n as u64));
    let range =
        most.map_or(format!("of {least} or more"), |most| format!("from {least} to {most}"));
    whole
        .filter(|&whole| whole >= least && most.is_none_or(|most| whole <= most))
        .map(Value::from)
        .ok_or_else(|| OpError::invalid(field, format!("must be a whole number {range}")))
}

fn type_name(schema_type: &str) -> &'static str {
    match schema_type {
        "string" => "text",
        "integer" => "a whole number",
        "number" => "a number",
        "boolean" => "true or false",
        "array" => "a list",
        _ => "an object",
    }
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
