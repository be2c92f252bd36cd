//! Imports and exports of ES modules and CommonJS.
//!
//! Every top-level name counts as exported, so only exports that rename or forward need a binding.

use tree_sitter::Node;

use super::{
    reader::Reader,
    script::{function, is_function},
    syntax::Syntax,
};
use crate::{
    Kind,
    outline::{Term, UNKNOWN},
};

pub fn module<'a>(reader: &mut Reader<'a>, quoted: Option<Node<'a>>) -> Term {
    let module = reader.module(reader.text(quoted.first()));
    reader.depend_on(module);
    module
}

pub fn import<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let clause = node.first();
    let module = module(reader, node.field("source").or(clause.field("source")));
    for part in clause.parts() {
        match part.kind() {
            "identifier" => {
                let value = reader.member(module, "default");
                reader.import(Some(reader.text(part)), value);
            }
            "namespace_import" => reader.bind_here(reader.text(part.first()), module),
            "named_imports" => specifiers(reader, part, Some(module)),
            _ => {}
        }
    }
    UNKNOWN
}

pub fn export<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    if let Some(value) = node.field("value") {
        return export_as(reader, "default", value);
    }
    if let Some(declaration) = node.field("declaration") {
        let defined = reader.visit(declaration);
        if node.children(&mut node.walk()).any(|token| token.is("default")) {
            reader.bind_here("default", defined);
        }
        return UNKNOWN;
    }
    let from = node.field("source").map(|source| module(reader, Some(source)));
    match (node.first(), from) {
        (Some(clause), _) if clause.is("export_clause") => specifiers(reader, clause, from),
        (clause, Some(from)) if clause.is("namespace_export") => {
            reader.bind_here(reader.text(clause.first()), from);
        }
        (_, Some(from)) => reader.import(None, from),
        (_, None) => _ = reader.children(node),
    }
    UNKNOWN
}

/// `{ a, b as c }`, from a module or from this file.
fn specifiers<'a>(reader: &mut Reader<'a>, list: Node<'a>, from: Option<Term>) {
    for specifier in list.parts() {
        let name = reader.text(specifier.field("name"));
        let alias = specifier.field("alias").map_or(name, |alias| reader.text(alias));
        if let Some(from) = from {
            let value = reader.member(from, name);
            reader.import(Some(alias), value);
        } else if alias != name {
            let value = reader.name(name);
            reader.bind_here(alias, value);
        }
    }
}

/// `module.exports = value`
pub fn export_all<'a>(reader: &mut Reader<'a>, value: Node<'a>) -> Term {
    if !value.is("object") {
        return export_as(reader, "default", value);
    }
    for entry in value.parts() {
        match entry.field("value") {
            Some(value) => export_as(reader, reader.text(entry.field("key")), value),
            None => reader.visit(entry),
        };
    }
    UNKNOWN
}

pub fn export_as<'a>(reader: &mut Reader<'a>, name: &str, value: Node<'a>) -> Term {
    if is_function(Some(value)) && value.field("name").is_none() {
        return function(reader, (name, value), Kind::Function, None, value);
    }
    let value = reader.visit(value);
    reader.bind_here(name, value);
    value
}
