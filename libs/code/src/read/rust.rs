//! Rust's items and expressions.

use tree_sitter::Node;

use super::{
    reader::{Owner, Reader, known_or},
    rust_macros, rust_paths,
    syntax::Syntax,
};
use crate::{
    Kind,
    outline::{Expression, Holder, Term, UNKNOWN},
};

pub fn visit<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    match node.kind() {
        "identifier" | "type_identifier" | "self" => reader.name(reader.text(node)),
        "scoped_identifier" | "scoped_type_identifier" => rust_paths::scoped(reader, node),
        "generic_type" | "generic_type_with_turbofish" => {
            reader.children(node.field("type_arguments"));
            reader.visit(node.field("type"))
        }
        "generic_function" => {
            reader.children(node.field("type_arguments"));
            reader.visit(node.field("function"))
        }
        "field_expression" => reader.access(node, "value", "field"),
        "call_expression" => call(reader, node),
        "macro_invocation" => rust_macros::invocation(reader, node),
        "struct_expression" => {
            reader.children(node.field("body"));
            reader.instance(node.field("name"))
        }
        "try_expression" | "await_expression" | "parenthesized_expression" | "unary_expression" => {
            reader.value(node.first())
        }
        "reference_expression" => reader.value(node.field("value")),
        "index_expression" => {
            let list = reader.value(node.first());
            reader.value(node.named_child(1));
            reader.term(Expression::Item(list))
        }
        "let_declaration" | "let_condition" | "parameter" => {
            let value = reader.value(node.field("value"));
            reader.visit(node.field("alternative"));
            let declared = rust_paths::value_of_type(reader, node.field("type"));
            set_pattern(reader, node.field("pattern"), known_or(declared, value));
            UNKNOWN
        }
        "for_expression" => reader.block(|reader| {
            let list = reader.value(node.field("value"));
            let item = reader.term(Expression::Item(list));
            set_pattern(reader, node.field("pattern"), item);
            reader.visit(node.field("body"));
            UNKNOWN
        }),
        "match_expression" => match_arms(reader, node),
        "closure_expression" => closure(reader, node, UNKNOWN),
        "block" | "if_expression" | "while_expression" => {
            reader.block(|reader| reader.children(node))
        }
        "attribute_item" | "inner_attribute_item" | "lifetime" | "label" => UNKNOWN,
        "visibility_modifier" | "string_literal" => UNKNOWN,
        _ => item(reader, node),
    }
}

fn item<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    match node.kind() {
        "function_item" | "function_signature_item" => function(reader, node, None),
        "struct_item" | "union_item" => define_type(reader, node, Kind::Struct),
        "enum_item" => define_type(reader, node, Kind::Enum),
        "trait_item" => define_type(reader, node, Kind::Trait),
        "type_item" => define_type(reader, node, Kind::Type),
        "const_item" | "static_item" => constant(reader, node, None),
        "impl_item" => reader.block(|reader| implementation(reader, node)),
        "mod_item" => rust_paths::module(reader, node),
        "macro_definition" => rust_macros::definition(reader, node),
        "use_declaration" => rust_paths::use_tree(reader, node.field("argument"), None),
        "enum_variant" => {
            let prefix = format!("{}.", reader.text(node.field("name")));
            fields(reader, node.field("body"), &prefix)
        }
        "field_declaration_list" | "ordered_field_declaration_list" => {
            fields(reader, Some(node), "")
        }
        _ => reader.children(node),
    }
}

/// Binds a struct's fields as `name` or `0`, and a variant's as `Variant.name` or `Variant.0`.
fn fields<'a>(reader: &mut Reader<'a>, list: Option<Node<'a>>, prefix: &str) -> Term {
    for (position, of_type) in list.fields("type").into_iter().enumerate() {
        let value = rust_paths::value_of_type(reader, Some(of_type));
        reader.bind_here(&format!("{prefix}{position}"), value);
    }
    for field in list.parts().into_iter().filter(|field| field.is("field_declaration")) {
        let value = rust_paths::value_of_type(reader, field.field("type"));
        reader.bind_here(&format!("{prefix}{}", reader.text(field.field("name"))), value);
    }
    UNKNOWN
}

fn function<'a>(reader: &mut Reader<'a>, node: Node<'a>, owner: Option<Owner>) -> Term {
    let is_method = owner.is_some() || reader.scope_kind() == Kind::Trait;
    let kind = if is_method { Kind::Method } else { Kind::Function };
    reader.define(reader.name_of(node), kind, owner, |reader, _| {
        generics(reader, node);
        reader.children(node.field("parameters"));
        reader.visit(node.field("body"));
        rust_paths::value_of_type(reader, node.field("return_type"))
    })
}

fn constant<'a>(reader: &mut Reader<'a>, node: Node<'a>, owner: Option<Owner>) -> Term {
    reader.define(reader.name_of(node), Kind::Variable, owner, |reader, _| {
        reader.value(node.field("value"));
        rust_paths::value_of_type(reader, node.field("type"))
    })
}

fn define_type<'a>(reader: &mut Reader<'a>, node: Node<'a>, kind: Kind) -> Term {
    reader.define(reader.name_of(node), kind, None, |reader, defined| {
        generics(reader, node);
        set_self(reader, defined);
        for bound in node.field("bounds").parts() {
            let base = reader.visit(bound);
            reader.inherit(Holder::Scope(reader.scope), base);
        }
        let aliased = rust_paths::value_of_type(reader, node.field("type"));
        reader.bind(Holder::Scope(reader.scope), None, aliased);
        reader.visit(node.field("body"));
        UNKNOWN
    })
}

fn implementation<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    generics(reader, node);
    let mut named = node.field("type");
    while let Some(inner) = named.field("type").or(named.field("trait")) {
        named = Some(inner);
    }
    let name = reader.text(named.field("name").or(named));
    let owner = Owner { name, term: reader.visit(named) };
    set_self(reader, owner.term);
    let implemented = reader.visit(node.field("trait"));
    reader.inherit(Holder::Type(owner.term), implemented);
    for member in node.field("body").parts() {
        match member.kind() {
            "function_item" => _ = function(reader, member, Some(owner)),
            "const_item" => _ = constant(reader, member, Some(owner)),
            // `Deref` lends the type its target's methods.
            "type_item" if reader.text(member.field("name")) == "Target" => {
                let target = rust_paths::value_of_type(reader, member.field("type"));
                reader.bind(Holder::Type(owner.term), None, target);
            }
            "type_item" => {}
            _ => _ = reader.visit(member),
        }
    }
    UNKNOWN
}

fn set_self(reader: &mut Reader, of_type: Term) {
    let instance = reader.term(Expression::Instance(of_type));
    reader.set_local("Self", of_type);
    reader.set_local("self", instance);
}

/// A type parameter stands for its first bound.
fn generics<'a>(reader: &mut Reader<'a>, node: Node<'a>) {
    let clause = node.parts().into_iter().find(|part| part.is("where_clause"));
    for parameter in node.field("type_parameters").parts().into_iter().chain(clause.parts()) {
        let bound = reader.visit(parameter.field("bounds").first());
        reader.set_local(reader.text(parameter.field("name").or(parameter.field("left"))), bound);
    }
}

fn call<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let function = node.field("function");
    let callee = reader.visit(function);
    let item = match reader.outline[callee] {
        Expression::Member(receiver, name) if rust_paths::passes_items(&reader.outline[name]) => {
            reader.term(Expression::Item(receiver))
        }
        _ => UNKNOWN,
    };
    let mut last = UNKNOWN;
    for argument in node.field("arguments").parts() {
        last = match argument.kind() {
            "closure_expression" => reader.descend(|reader| closure(reader, argument, item)),
            _ => reader.value(argument),
        };
    }
    match reader.text(function) {
        "Some" | "Ok" | "Box::new" | "Arc::new" | "Rc::new" | "Arc::clone" | "Rc::clone"
        | "Mutex::new" | "RwLock::new" | "RefCell::new" => last,
        _ => reader.call(callee),
    }
}

fn closure<'a>(reader: &mut Reader<'a>, node: Node<'a>, argument: Term) -> Term {
    reader.block(|reader| {
        for parameter in node.field("parameters").parts() {
            match parameter.kind() {
                "parameter" => _ = reader.visit(parameter),
                _ => set_pattern(reader, Some(parameter), argument),
            }
        }
        reader.value(node.field("body"));
        UNKNOWN
    })
}

fn match_arms<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let subject = reader.value(node.field("value"));
    for arm in node.field("body").parts() {
        reader.block(|reader| {
            let pattern = arm.field("pattern");
            set_pattern(reader, pattern.first(), subject);
            reader.visit(pattern.field("condition"));
            reader.value(arm.field("value"))
        });
    }
    UNKNOWN
}

/// Sees through `Some(x)`, `Ok(x)` and `&x`, and gives the names in `Type { x }` and `Type(x)`
/// their fields.
fn set_pattern<'a>(reader: &mut Reader<'a>, mut pattern: Option<Node<'a>>, value: Term) {
    while matches!(reader.text(pattern.field("type")), "Some" | "Ok")
        || ["reference_pattern", "mut_pattern", "ref_pattern"].iter().any(|kind| pattern.is(kind))
    {
        pattern = pattern.parts().pop();
    }
    reader.set_pattern(pattern, value);
    let Some(path) = pattern.field("type") else { return };
    let (whole, prefix) = match reader.text(path.field("path")).contains(char::is_uppercase) {
        true => {
            (reader.instance(path.field("path")), format!("{}.", reader.text(path.field("name"))))
        }
        false => (reader.instance(path), String::new()),
    };
    for (position, field) in pattern.parts().into_iter().skip(1).enumerate() {
        let (key, name) = match field.field("name").filter(|_| field.is("field_pattern")) {
            Some(key) => (reader.text(key).to_owned(), field.field("pattern").unwrap_or(key)),
            None => (position.to_string(), field),
        };
        let value = reader.member(whole, &format!("{prefix}{key}"));
        if name.first().is_none() {
            reader.set_pattern(name, value);
        }
    }
}
