//! Java.

use tree_sitter::Node;

use super::{reader::Reader, syntax::Syntax};
use crate::{
    Kind,
    outline::{Expression, Holder, Term, UNKNOWN},
};

pub fn visit<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    match node.kind() {
        "identifier" | "type_identifier" | "this" | "super" => reader.name(reader.text(node)),
        "field_access" => reader.access(node, "object", "field"),
        "scoped_type_identifier" => qualified(reader, reader.text(node)),
        "generic_type" => {
            reader.children(node.named_child(1));
            reader.visit(node.first())
        }
        "parenthesized_expression" => reader.value(node.first()),
        "cast_expression" => {
            reader.value(node.field("value"));
            value_of_type(reader, node.field("type"))
        }
        "method_invocation" => {
            let callee = match node.field("object") {
                Some(_) => reader.access(node, "object", "name"),
                // A variable never hides a method.
                None => reader.outer_name(reader.text(node.field("name"))),
            };
            reader.children(node.field("arguments"));
            reader.call(callee)
        }
        "method_reference" => {
            let holder = reader.value(node.first());
            let method = node.named_child(1).map_or("constructor", |name| reader.text(name));
            reader.member(holder, method)
        }
        "explicit_constructor_invocation" => {
            let class = reader.visit(node.field("constructor"));
            let constructor = reader.member(class, "constructor");
            reader.children(node.field("arguments"));
            reader.call(constructor)
        }
        "object_creation_expression" => {
            let class = reader.visit(node.field("type"));
            reader.children(node.field("arguments"));
            reader.children(node.parts().pop().filter(|body| body.is("class_body")));
            reader.construct(class)
        }
        "local_variable_declaration" | "field_declaration" | "constant_declaration" => {
            node.fields("declarator").into_iter().for_each(|name| variable(reader, node, name));
            UNKNOWN
        }
        "formal_parameter" | "resource" => {
            variable(reader, node, node);
            UNKNOWN
        }
        "enhanced_for_statement" => reader.block(|reader| {
            variable(reader, node, node);
            reader.visit(node.field("body"))
        }),
        "lambda_expression" => reader.block(|reader| {
            reader.set_pattern(node.field("parameters"), UNKNOWN);
            reader.value(node.field("body"));
            UNKNOWN
        }),
        "block" | "for_statement" => reader.block(|reader| reader.children(node)),
        "method_declaration" => method(reader, reader.name_of(node), node),
        "constructor_declaration" | "compact_constructor_declaration" => {
            method(reader, ("constructor", reader.name_of(node).1), node)
        }
        "class_declaration" | "record_declaration" => define_type(reader, node, Kind::Class),
        "enum_declaration" => define_type(reader, node, Kind::Enum),
        "interface_declaration" | "annotation_type_declaration" => {
            define_type(reader, node, Kind::Interface)
        }
        "enum_constant" => {
            let instance = reader.name("this");
            reader.bind_here(reader.text(node.field("name")), instance);
            reader.children(node)
        }
        "package_declaration" => {
            reader.outline.package = Some(reader.text(node.parts().pop()).to_owned());
            UNKNOWN
        }
        "import_declaration" => {
            let path = reader.text(node.first());
            let value = qualified(reader, path);
            let is_wildcard = node.named_child(1).is("asterisk");
            reader.import(path.rsplit('.').next().filter(|_| !is_wildcard), value);
            UNKNOWN
        }
        _ => reader.children(node),
    }
}

/// By convention, the package ends before the first capital.
fn qualified(reader: &mut Reader, path: &str) -> Term {
    let segments: Vec<_> = path.split('.').collect();
    let first_type = segments.iter().position(|segment| segment.starts_with(char::is_uppercase));
    let (start, rest) = match first_type.unwrap_or(segments.len()) {
        0 => (reader.name(segments[0]), 1),
        length => (reader.module(&segments[..length].join(".")), length),
    };
    segments[rest..].iter().fold(start, |holder, name| reader.member(holder, name))
}

fn define_type<'a>(reader: &mut Reader<'a>, node: Node<'a>, kind: Kind) -> Term {
    let mut bases = Vec::new();
    for clause in node.parts() {
        let named = match clause.kind() {
            "superclass" => clause.parts(),
            "super_interfaces" | "extends_interfaces" => clause.first().parts(),
            _ => continue,
        };
        bases.extend(named.into_iter().map(|base| reader.visit(base)));
    }
    reader.define(reader.name_of(node), kind, None, |reader, defined| {
        bases.into_iter().for_each(|base| reader.inherit(Holder::Scope(reader.scope), base));
        let this = reader.term(Expression::Instance(defined));
        let inherited = reader.term(Expression::Super(defined));
        reader.set_local("this", this);
        reader.set_local("super", inherited);
        reader.children(node.field("parameters"));
        reader.children(node.field("body"))
    })
}

fn method<'a>(reader: &mut Reader<'a>, name: (&str, Node<'a>), node: Node<'a>) -> Term {
    reader.define(name, Kind::Method, None, |reader, _| {
        reader.children(node.field("parameters"));
        reader.children(node.field("body"));
        value_of_type(reader, node.field("type"))
    })
}

fn variable<'a>(reader: &mut Reader<'a>, declaration: Node<'a>, declarator: Node<'a>) {
    let initial = reader.value(declarator.field("value"));
    let value = match declaration.field("type") {
        inferred if reader.text(inferred) != "var" => value_of_type(reader, inferred),
        _ if declaration.is("enhanced_for_statement") => reader.term(Expression::Item(initial)),
        _ => initial,
    };
    let name = reader.text(declarator.field("name"));
    if reader.scope_kind().is_type() {
        reader.bind_here(name, value);
    } else {
        reader.set_local(name, value);
    }
}

fn value_of_type<'a>(reader: &mut Reader<'a>, node: Option<Node<'a>>) -> Term {
    if matches!(reader.text(node.first()), "List" | "Set" | "Collection" | "Iterable" | "Map") {
        let item = reader.instance(node.parts().pop().parts().pop());
        return reader.term(Expression::List(item));
    }
    reader.instance(node)
}
