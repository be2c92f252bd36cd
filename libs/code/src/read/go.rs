//! Go.

use tree_sitter::Node;

use super::{
    reader::{Owner, Reader, known_or},
    syntax::Syntax,
};
use crate::{
    Kind,
    outline::{Expression, Holder, Term, UNKNOWN},
};

pub fn visit<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    match node.kind() {
        "identifier" | "type_identifier" | "package_identifier" => reader.name(reader.text(node)),
        "selector_expression" => reader.access(node, "operand", "field"),
        "qualified_type" => reader.access(node, "package", "name"),
        "pointer_type" | "parenthesized_expression" | "literal_element" => {
            reader.value(node.first())
        }
        "unary_expression" => reader.value(node.field("operand")),
        "generic_type" => {
            reader.children(node.field("type_arguments"));
            reader.visit(node.field("type"))
        }
        // `F[T](x)` parses as a conversion, and `F[T](x, y)` as the call of an indexed value.
        "call_expression" | "type_conversion_expression" => {
            let function = node.field("function").or(node.field("type"));
            let generic = function.filter(|function| function.is("index_expression"));
            let callee = reader.visit(generic.field("operand").or(function));
            reader.value(node.field("arguments").or(node.field("operand")));
            reader.call(callee)
        }
        "composite_literal" | "type_assertion_expression" => {
            reader.value(node.field("body").or(node.field("operand")));
            value_of_type(reader, node.field("type"))
        }
        "index_expression" => {
            reader.value(node.field("index"));
            let list = reader.value(node.field("operand"));
            reader.term(Expression::Item(list))
        }
        "keyed_element" => reader.value(node.parts().pop()),
        "short_var_declaration" => {
            let right = node.field("right").parts();
            let values: Vec<_> = right.into_iter().map(|value| reader.value(value)).collect();
            for (position, name) in node.field("left").parts().into_iter().enumerate() {
                reader.set_pattern(name, values.get(position).copied().unwrap_or(UNKNOWN));
            }
            UNKNOWN
        }
        "range_clause" => {
            let list = reader.value(node.field("right"));
            let values = [UNKNOWN, reader.term(Expression::Item(list))];
            for (name, value) in node.field("left").parts().into_iter().zip(values) {
                reader.set_pattern(name, value);
            }
            UNKNOWN
        }
        "type_switch_statement" => reader.block(|reader| {
            reader.set_pattern(node.field("alias"), UNKNOWN);
            reader.children(node)
        }),
        "block" | "if_statement" | "for_statement" | "func_literal" | "function_type" => {
            reader.block(|reader| reader.children(node))
        }
        "var_spec" | "const_spec" | "parameter_declaration" | "variadic_parameter_declaration" => {
            variables(reader, node)
        }
        "function_declaration" | "method_declaration" | "method_elem" => function(reader, node),
        "type_spec" | "type_alias" => define_type(reader, node),
        "field_declaration" | "type_elem" if reader.scope_kind().is_type() => field(reader, node),
        "import_spec" => import(reader, node),
        "package_clause" => UNKNOWN,
        _ => reader.children(node),
    }
}

fn function<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let receiver = node.field("receiver");
    let mut named = receiver.first().field("type");
    while named.is("pointer_type") || named.is("generic_type") {
        named = named.first();
    }
    let owner = named.map(|named| Owner { name: reader.text(named), term: reader.visit(named) });
    let kind = if node.is("function_declaration") { Kind::Function } else { Kind::Method };
    reader.define(reader.name_of(node), kind, owner, |reader, _| {
        if let Some(owner) = owner {
            let instance = reader.term(Expression::Instance(owner.term));
            reader.set_pattern(receiver.first().field("name"), instance);
        }
        reader.children(node.field("parameters"));
        let mut result = node.field("result");
        if result.is("parameter_list") {
            reader.children(result);
            result = result.first().field("type");
        }
        let yields = value_of_type(reader, result);
        reader.visit(node.field("body"));
        yields
    })
}

fn variables<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let values = node.field("value").parts();
    let names = node.fields("name");
    if names.is_empty() {
        value_of_type(reader, node.field("type"));
    }
    for (position, name) in names.into_iter().enumerate() {
        let read = |reader: &mut Reader<'a>, _| {
            let declared = value_of_type(reader, node.field("type"));
            known_or(declared, reader.value(values.get(position).copied()))
        };
        if reader.at_top() && reader.text(name) != "_" {
            reader.define((reader.text(name), name), Kind::Variable, None, read);
        } else {
            let value = read(reader, UNKNOWN);
            reader.set_pattern(name, value);
        }
    }
    UNKNOWN
}

fn define_type<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let body = node.field("type");
    let kind = match body.map(|body| body.kind()) {
        Some("struct_type") => Kind::Struct,
        Some("interface_type") => Kind::Interface,
        _ => Kind::Type,
    };
    reader.define(reader.name_of(node), kind, None, |reader, _| {
        let underlying = reader.value(body);
        if node.is("type_alias") {
            reader.bind(Holder::Scope(reader.scope), None, underlying);
        }
        UNKNOWN
    })
}

/// A field without a name embeds its type.
fn field<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let names = node.fields("name");
    let of_type = node.field("type").or(node.first());
    let value = value_of_type(reader, of_type);
    if names.is_empty() {
        let base = reader.visit(of_type);
        reader.inherit(Holder::Scope(reader.scope), base);
        reader.bind_here(reader.text(of_type.field("name").or(of_type)), value);
    }
    for name in names {
        reader.bind_here(reader.text(name), value);
    }
    UNKNOWN
}

fn value_of_type<'a>(reader: &mut Reader<'a>, node: Option<Node<'a>>) -> Term {
    match node.field("element").or(node.field("value")) {
        Some(held) => {
            let item = reader.instance(held);
            reader.term(Expression::List(item))
        }
        None => reader.instance(node),
    }
}

fn import<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let path = reader.text(node.field("path")).trim_matches(['"', '`']);
    let package = reader.module(path);
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|n| n.parse::<u32>().is_ok());
    let name = match reader.text(node.field("name")) {
        "." => None,
        "" => path.rsplit('/').find(|part| !is_version(part)),
        alias => Some(alias),
    };
    reader.import(name, package);
    UNKNOWN
}
