//! JavaScript and TypeScript, with JSX.

use tree_sitter::Node;

use super::{
    reader::{Owner, Reader, known_or},
    script_modules,
    syntax::Syntax,
};
use crate::{
    Kind,
    outline::{Expression, Holder, Term, UNKNOWN},
};

pub fn visit<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    match node.kind() {
        "identifier" | "type_identifier" | "shorthand_property_identifier" => {
            reader.name(reader.text(node))
        }
        "this" => reader.local("this").unwrap_or(UNKNOWN),
        "super" => reader.local("super").unwrap_or(UNKNOWN),
        "member_expression" => reader.access(node, "object", "property"),
        "nested_type_identifier" => reader.access(node, "module", "name"),
        "generic_type" => {
            reader.children(node.field("type_arguments"));
            reader.visit(node.field("name"))
        }
        "call_expression" => call(reader, node),
        "new_expression" => {
            reader.children(node.field("arguments"));
            let class = reader.visit(node.field("constructor"));
            reader.construct(class)
        }
        "jsx_opening_element" | "jsx_self_closing_element" => element(reader, node),
        "jsx_closing_element" | "string" => UNKNOWN,
        "await_expression" | "parenthesized_expression" | "non_null_expression" => {
            reader.value(node.parts().pop())
        }
        "as_expression" => {
            let value = reader.value(node.first());
            known_or(value_of_type(reader, node.named_child(1)), value)
        }
        "return_statement" => {
            let value = reader.value(node.parts().pop());
            reader.set_yield(value);
            UNKNOWN
        }
        "variable_declarator" => variable(reader, node),
        "assignment_expression" => assignment(reader, node),
        "for_in_statement" | "catch_clause" => reader.block(|reader| {
            let list = reader.value(node.field("right"));
            let item = reader.term(Expression::Item(list));
            reader.set_pattern(node.field("left").or(node.field("parameter")), item);
            reader.visit(node.field("body"));
            UNKNOWN
        }),
        "statement_block" | "for_statement" => reader.block(|reader| reader.children(node)),
        "import_statement" => script_modules::import(reader, node),
        "export_statement" => script_modules::export(reader, node),
        _ => declaration(reader, node),
    }
}

fn declaration<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    match node.kind() {
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            function(reader, reader.name_of(node), Kind::Function, None, node)
        }
        "method_definition" | "method_signature" | "abstract_method_signature" => {
            function(reader, reader.name_of(node), Kind::Method, None, node)
        }
        "function_expression" if node.field("name").is_some() => {
            function(reader, reader.name_of(node), Kind::Function, None, node)
        }
        "arrow_function" | "function_expression" | "generator_function" | "function_type" => {
            // What a callback returns is not what the function around it returns.
            let scope = reader.scope.map(|index| index as usize);
            let yields = scope.map(|index| (index, reader.outline.definitions[index].yields));
            reader.block(|reader| signature_and_body(reader, node));
            if let Some((index, yields)) = yields {
                reader.outline.definitions[index].yields = yields;
            }
            UNKNOWN
        }
        "class_declaration" | "abstract_class_declaration" | "class" => {
            let (name, at) = reader.name_of(node);
            define_type(
                reader,
                (if name.is_empty() { "default" } else { name }, at),
                Kind::Class,
                node,
            )
        }
        "interface_declaration" => define_type(reader, reader.name_of(node), Kind::Interface, node),
        "enum_declaration" => define_type(reader, reader.name_of(node), Kind::Enum, node),
        "type_alias_declaration" => define_type(reader, reader.name_of(node), Kind::Type, node),
        "internal_module" => {
            reader.define(reader.name_of(node), Kind::Module, None, |reader, _| {
                reader.children(node.field("body"))
            })
        }
        "pair" | "field_definition" | "public_field_definition" | "property_signature" => {
            property(reader, node)
        }
        _ => reader.children(node),
    }
}

pub fn is_function(node: Option<Node>) -> bool {
    ["arrow_function", "function_expression", "generator_function"].iter().any(|kind| node.is(kind))
}

pub fn function<'a>(
    reader: &mut Reader<'a>,
    name: (&str, Node<'a>),
    kind: Kind,
    owner: Option<Owner>,
    node: Node<'a>,
) -> Term {
    reader.define(name, kind, owner, |reader, _| {
        if let Some(owner) = owner {
            set_this(reader, owner.term);
        }
        signature_and_body(reader, node)
    })
}

fn signature_and_body<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    reader.set_pattern(node.field("parameter"), UNKNOWN);
    for parameter in node.field("parameters").parts() {
        let value = value_of_type(reader, parameter.field("type"));
        reader.value(parameter.field("value"));
        let pattern = parameter.field("pattern").unwrap_or(parameter);
        reader.set_pattern(pattern, value);
        // `constructor(private store: Store)` declares a field too.
        if reader.text(node.field("name")) == "constructor" {
            bind_to_this(reader, reader.text(pattern), value);
        }
    }
    let declared = value_of_type(reader, node.field("return_type"));
    reader.set_yield(declared);
    reader.value(node.field("body"))
}

fn define_type<'a>(
    reader: &mut Reader<'a>,
    name: (&str, Node<'a>),
    kind: Kind,
    node: Node<'a>,
) -> Term {
    reader.define(name, kind, None, |reader, defined| {
        let mut clauses = node.parts();
        clauses.retain(|part| part.is("class_heritage") || part.is("extends_type_clause"));
        for part in clauses.into_iter().flat_map(Syntax::parts) {
            let bases = match part.kind() {
                "extends_clause" => part.fields("value"),
                "implements_clause" => part.parts(),
                _ => vec![part],
            };
            for base in bases {
                let base = reader.visit(base);
                reader.inherit(Holder::Scope(reader.scope), base);
            }
        }
        set_this(reader, defined);
        let aliased = reader.value(node.field("value"));
        reader.bind(Holder::Scope(reader.scope), None, aliased);
        reader.children(node.field("body"))
    })
}

fn set_this(reader: &mut Reader, class: Term) {
    let this = reader.term(Expression::Instance(class));
    let bases = reader.term(Expression::Super(class));
    reader.set_local("this", this);
    reader.set_local("super", bases);
}

fn bind_to_this(reader: &mut Reader, name: &str, value: Term) {
    if let Some(Expression::Instance(class)) = reader.local("this").map(|this| reader.outline[this])
    {
        reader.bind(Holder::Type(class), Some(name), value);
    }
}

fn property<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let Some(key) = ["name", "property", "key"].iter().find_map(|field| node.field(field)) else {
        return UNKNOWN;
    };
    let name = reader.text(key);
    let value = node.field("value");
    let is_member = reader.scope_kind().is_type() || reader.scope_kind() == Kind::Variable;
    if let Some(value) = value.filter(|_| is_member && is_function(value)) {
        return function(reader, (name, key), Kind::Method, None, value);
    }
    let declared = value_of_type(reader, node.field("type"));
    let value = known_or(declared, reader.value(value));
    if reader.scope_kind().is_type() {
        reader.bind_here(name, value);
    }
    UNKNOWN
}

fn variable<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let pattern = node.field("name");
    let value = node.field("value");
    let name = reader.name_of(node);
    let read = |reader: &mut Reader<'a>| {
        let declared = value_of_type(reader, node.field("type"));
        known_or(declared, reader.value(value))
    };
    let is_import = reader.text(value).starts_with("require(");
    match value.filter(|_| pattern.is("identifier") && !is_import) {
        Some(body) if is_function(value) => function(reader, name, Kind::Function, None, body),
        Some(class) if class.is("class") => define_type(reader, name, Kind::Class, class),
        Some(_) if reader.at_top() => {
            reader.define(name, Kind::Variable, None, |reader, defined| {
                set_this(reader, defined);
                read(reader)
            })
        }
        _ => {
            let value = read(reader);
            reader.set_pattern(pattern, value);
            for part in pattern.filter(|pattern| pattern.is("object_pattern")).parts() {
                let member = reader.member(value, reader.text(part.field("key").unwrap_or(part)));
                reader.set_pattern(part.field("value").unwrap_or(part), member);
            }
            UNKNOWN
        }
    }
}

fn assignment<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let (Some(left), Some(right)) = (node.field("left"), node.field("right")) else {
        return reader.children(node);
    };
    let object = reader.text(left.field("object"));
    let name = reader.text(left.field("property"));
    match object {
        "module" if name == "exports" => return script_modules::export_all(reader, right),
        "exports" | "module.exports" => return script_modules::export_as(reader, name, right),
        _ => {}
    }
    let class = object.trim_end_matches(".prototype");
    let is_named = !class.is_empty() && class.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_function(Some(right)) && is_named && reader.local(class).is_none() && class != "this" {
        let owner = Owner { name: class, term: reader.name(class) };
        return function(reader, (name, left), Kind::Method, Some(owner), right);
    }
    let value = reader.value(right);
    match object {
        "this" => bind_to_this(reader, name, value),
        _ if left.is("identifier") && reader.local(reader.text(left)) == Some(UNKNOWN) => {
            reader.set_pattern(left, value);
        }
        _ => _ = reader.visit(left),
    }
    value
}

fn call<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let function = node.field("function");
    let arguments = node.field("arguments");
    if matches!(reader.text(function), "require" | "import") && arguments.first().is("string") {
        return script_modules::module(reader, arguments.first());
    }
    let mut callee = reader.visit(function);
    if function.is("super") {
        callee = reader.member(callee, "constructor");
    }
    reader.children(arguments);
    reader.call(callee)
}

/// A component counts as called. Names in lower case are HTML's.
fn element<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let name = node.field("name");
    if name.is("member_expression") || reader.text(name).starts_with(char::is_uppercase) {
        let component = reader.visit(name);
        reader.call(component);
    }
    node.fields("attribute").into_iter().for_each(|attribute| _ = reader.children(attribute));
    UNKNOWN
}

/// A value of the type. `Promise<T>` and `T | undefined` count as `T`.
fn value_of_type<'a>(reader: &mut Reader<'a>, node: Option<Node<'a>>) -> Term {
    let Some(node) = node else { return UNKNOWN };
    let argument = node.field("type_arguments").first();
    reader.descend(|reader| match (node.kind(), reader.text(node.field("name"))) {
        ("type_annotation" | "readonly_type", _) => value_of_type(reader, node.first()),
        ("union_type", _) => {
            let first = value_of_type(reader, node.first());
            known_or(first, value_of_type(reader, node.named_child(1)))
        }
        ("generic_type", "Promise" | "Readonly" | "Partial") => value_of_type(reader, argument),
        ("array_type", _) | ("generic_type", "Array" | "Set") => {
            let item = value_of_type(reader, argument.or(node.first()));
            reader.term(Expression::List(item))
        }
        _ => reader.instance(node),
    })
}
