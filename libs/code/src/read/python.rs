//! Python.

use tree_sitter::Node;

use super::{
    reader::{Reader, known_or},
    syntax::Syntax,
};
use crate::{
    Kind,
    outline::{Expression, Holder, Term, UNKNOWN},
};

/// The local that holds the enclosing class. No variable can have this name.
const CLASS: &str = "class";

pub fn visit<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    match node.kind() {
        "identifier" => reader.name(reader.text(node)),
        "attribute" => reader.access(node, "object", "attribute"),
        "call" => {
            let function = node.field("function");
            reader.value(node.field("arguments"));
            if let ("super", Some(class)) = (reader.text(function), reader.local(CLASS)) {
                return reader.term(Expression::Super(class));
            }
            let callee = reader.visit(function);
            reader.call(callee)
        }
        "keyword_argument" => reader.value(node.field("value")),
        "await" | "parenthesized_expression" => reader.value(node.parts().pop()),
        "return_statement" => {
            let value = reader.value(node.parts().pop());
            reader.set_yield(value);
            UNKNOWN
        }
        "assignment" => assignment(reader, node),
        "named_expression" => {
            let value = reader.value(node.field("value"));
            reader.set_pattern(node.field("name"), value);
            value
        }
        "as_pattern" => {
            let value = reader.value(node.first());
            reader.set_pattern(node.field("alias").first(), value);
            UNKNOWN
        }
        "for_statement" | "for_in_clause" => {
            let list = reader.value(node.field("right"));
            let item = reader.term(Expression::Item(list));
            reader.set_pattern(node.field("left"), item);
            reader.children(node.field("body"));
            reader.children(node.field("alternative"))
        }
        "list_comprehension"
        | "set_comprehension"
        | "dictionary_comprehension"
        | "generator_expression" => reader.block(|reader| {
            node.parts().into_iter().skip(1).for_each(|clause| _ = reader.visit(clause));
            reader.value(node.field("body"));
            UNKNOWN
        }),
        "lambda" => reader.block(|reader| {
            parameters(reader, node, UNKNOWN);
            reader.value(node.field("body"));
            UNKNOWN
        }),
        "decorated_definition" => {
            let mut decorators = node.parts();
            decorators.pop().map_or(UNKNOWN, |defined| definition(reader, defined, &decorators))
        }
        "function_definition" | "class_definition" => definition(reader, node, &[]),
        "import_statement" | "import_from_statement" => import(reader, node),
        _ => reader.children(node),
    }
}

fn definition<'a>(reader: &mut Reader<'a>, node: Node<'a>, decorators: &[Node<'a>]) -> Term {
    let is_decorated = |name| decorators.iter().any(|found| reader.text(*found).ends_with(name));
    let is_static = is_decorated("staticmethod");
    let is_class_method = is_decorated("classmethod");
    let kind = match (node.kind(), reader.scope_kind()) {
        ("class_definition", _) => Kind::Class,
        (_, Kind::Class) => Kind::Method,
        _ => Kind::Function,
    };
    let bases = node.field("superclasses").parts().into_iter();
    let bases = bases.filter(|base| !base.is("keyword_argument"));
    // `Base[T]` is a subscript of `Base`.
    let bases: Vec<_> =
        bases.map(|base| reader.visit(base.field("value").or(Some(base)))).collect();
    reader.define(reader.name_of(node), kind, None, |reader, defined| {
        for decorator in decorators {
            let callee = reader.visit(decorator.first());
            reader.call(callee);
        }
        for base in bases {
            reader.inherit(Holder::Scope(reader.scope), base);
        }
        let receiver = match reader.local(CLASS).filter(|_| kind == Kind::Method && !is_static) {
            Some(class) if is_class_method => class,
            Some(class) => reader.term(Expression::Instance(class)),
            None => UNKNOWN,
        };
        if kind == Kind::Class {
            reader.set_local(CLASS, defined);
        }
        parameters(reader, node, receiver);
        let declared = value_of_type(reader, node.field("return_type"));
        reader.set_yield(declared);
        reader.children(node.field("body"))
    })
}

fn parameters<'a>(reader: &mut Reader<'a>, function: Node<'a>, mut receiver: Term) {
    for parameter in function.field("parameters").parts() {
        reader.value(parameter.field("value"));
        let declared = value_of_type(reader, parameter.field("type"));
        let name = parameter.first().unwrap_or(parameter);
        reader.set_pattern(name, known_or(receiver, declared));
        receiver = UNKNOWN;
    }
}

fn assignment<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let Some(left) = node.field("left") else { return UNKNOWN };
    let read = |reader: &mut Reader<'a>, _| {
        let declared = value_of_type(reader, node.field("type"));
        known_or(declared, reader.value(node.field("right")))
    };
    let name = reader.text(left);
    let is_constant = name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
    if left.is("identifier") && is_constant && reader.at_top() {
        return reader.define((name, left), Kind::Variable, None, read);
    }
    let value = read(reader, UNKNOWN);
    if reader.text(left.field("object")) == "self"
        && let Some(Expression::Definition(class)) =
            reader.local(CLASS).map(|class| reader.outline[class])
    {
        reader.bind(Holder::Scope(Some(class)), Some(reader.text(left.field("attribute"))), value);
    } else if reader.scope_kind() == Kind::Class {
        reader.bind_here(name, value);
    } else {
        reader.set_pattern(left, value);
    }
    value
}

/// A value of the annotated type. `Optional[T]`, `T | None` and `"T"` count as `T`.
fn value_of_type<'a>(reader: &mut Reader<'a>, node: Option<Node<'a>>) -> Term {
    let Some(node) = node else { return UNKNOWN };
    reader.descend(|reader| match node.kind() {
        "type" => value_of_type(reader, node.first()),
        "union_type" | "binary_operator" => {
            let first = value_of_type(reader, node.first());
            known_or(first, value_of_type(reader, node.named_child(1)))
        }
        "string" => {
            let name = reader.name(reader.text(node.named_child(1)));
            reader.refer(name);
            reader.term(Expression::Instance(name))
        }
        "generic_type" | "subscript" => {
            let arguments = match node.kind() {
                "subscript" => node.fields("subscript"),
                _ => node.named_child(1).parts(),
            };
            let held: Vec<_> =
                arguments.into_iter().map(|held| value_of_type(reader, Some(held))).collect();
            match (reader.text(node.first()).trim_start_matches("typing."), held.first()) {
                ("Optional" | "Annotated" | "Final" | "ClassVar", Some(inner)) => *inner,
                ("list" | "List" | "set" | "Sequence" | "Iterable" | "Iterator", Some(item)) => {
                    reader.term(Expression::List(*item))
                }
                _ => reader.instance(node.first()),
            }
        }
        _ if reader.text(node) == "Any" => UNKNOWN,
        _ => reader.instance(node),
    })
}

fn import<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let from = node.field("module_name").map(|module| reader.module(reader.text(module)));
    if let Some(from) = from.filter(|_| node.field("name").is_none()) {
        reader.import(None, from);
    }
    for imported in node.fields("name") {
        let name = reader.text(imported.field("name").unwrap_or(imported));
        let value = match from {
            Some(from) => reader.member(from, name),
            None => reader.module(name),
        };
        match (imported.field("alias"), name.split_once('.')) {
            (Some(alias), _) => reader.import(Some(reader.text(alias)), value),
            (None, None) => reader.import(Some(name), value),
            // `import a.b` binds `a`.
            (None, Some((top, _))) => {
                let package = reader.module(top);
                reader.bind_here(top, package);
                reader.depend_on(value);
            }
        }
    }
    UNKNOWN
}
