//! Rust's paths, modules, `use` trees and types.

use tree_sitter::Node;

use super::{reader::Reader, syntax::Syntax};
use crate::{
    Kind,
    outline::{Expression, Term, UNKNOWN},
};

/// The first of several segments of a path.
pub fn start(reader: &mut Reader, name: &str) -> Term {
    match name {
        "crate" | "$crate" => reader.module("crate"),
        "self" => this_module(reader),
        "super" => {
            let here = this_module(reader);
            reader.member(here, "super")
        }
        // A variable hides no module, but `Self` and type parameters hide types.
        _ if name.starts_with(char::is_lowercase) => reader.outer_name(name),
        _ => reader.name(name),
    }
}

pub fn scoped<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let path = node.field("path");
    let before = match path.first().filter(|inner| inner.is("qualified_type")) {
        Some(qualified) => reader.value(qualified.field("alias")),

        None if path.is("bracketed_type") => reader.value(path.first()),
        None if path.is_none() => return reader.name(reader.text(node.field("name"))),
        None if path.first().is_none() => start(reader, reader.text(path)),
        None => reader.visit(path),
    };
    // A type is referred to, but not a module, which may share its name with a function.
    if reader.text(path).contains(char::is_uppercase) {
        reader.refer(before);
    }
    reader.member(before, reader.text(node.field("name")))
}

fn this_module(reader: &mut Reader) -> Term {
    // No variable can be called `mod`.
    reader.local("mod").unwrap_or_else(|| reader.module("self"))
}

pub fn module<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let (name, at) = reader.name_of(node);
    if node.field("body").is_none() {
        let outer = reader.scope.map(|index| &reader.outline.definitions[index as usize].label);
        let path = outer.map_or(name.to_owned(), |outer| format!("{outer}/{name}"));
        let file = reader.module(&path.replace("::", "/"));
        reader.import(Some(name), file);
        return UNKNOWN;
    }
    let outer = this_module(reader);
    reader.define((name, at), Kind::Module, None, |reader, defined| {
        reader.set_local("mod", defined);
        reader.bind_here("super", outer);
        reader.children(node.field("body"))
    })
}

pub fn use_tree<'a>(reader: &mut Reader<'a>, tree: Option<Node<'a>>, prefix: Option<Term>) -> Term {
    let Some(tree) = tree else { return UNKNOWN };
    let extend = |reader: &mut Reader<'a>, path: Option<Node<'a>>| {
        let segments = reader.text(path).split("::").map(str::trim);
        segments.filter(|segment| !segment.is_empty()).fold(prefix, |before, segment| {
            Some(match (before, segment) {
                (None, _) => start(reader, segment),
                (Some(before), "self") => before,
                (Some(before), _) => reader.member(before, segment),
            })
        })
    };
    match tree.kind() {
        "use_list" | "scoped_use_list" => {
            let prefix = extend(reader, tree.field("path"));
            for branch in tree.field("list").unwrap_or(tree).parts() {
                reader.descend(|reader| use_tree(reader, Some(branch), prefix));
            }
        }
        "use_wildcard" => {
            let module = extend(reader, tree.first()).unwrap_or(UNKNOWN);
            reader.import(None, module);
        }
        "use_as_clause" => {
            let value = extend(reader, tree.field("path")).unwrap_or(UNKNOWN);
            reader.import(Some(reader.text(tree.field("alias"))), value);
        }
        _ => {
            let value = extend(reader, Some(tree)).unwrap_or(UNKNOWN);
            if let Expression::Member(_, name) | Expression::Name(_, name) = reader.outline[value] {
                let name = reader.outline[name].to_owned();
                reader.import(Some(&name), value);
            }
        }
    }
    UNKNOWN
}

/// A value of the type. A pointer, an `Option` or a `Result` counts as what it holds.
pub fn value_of_type<'a>(reader: &mut Reader<'a>, node: Option<Node<'a>>) -> Term {
    let Some(node) = node else { return UNKNOWN };
    reader.descend(|reader| match node.kind() {
        "reference_type" | "pointer_type" | "type_binding" => {
            value_of_type(reader, node.field("type"))
        }
        "dynamic_type" | "abstract_type" => value_of_type(reader, node.field("trait")),
        "bounded_type" => value_of_type(reader, node.first()),
        "array_type" => {
            let item = value_of_type(reader, node.field("element"));
            reader.term(Expression::List(item))
        }
        "generic_type" => {
            let arguments = node.field("type_arguments").parts().into_iter();
            let types = arguments.filter(|argument| !argument.is("lifetime"));
            let held: Vec<_> = types.map(|held| value_of_type(reader, Some(held))).collect();
            let outer = node.field("type");
            match (reader.text(outer.field("name").or(outer)), held.as_slice()) {
                (
                    "Option" | "Result" | "Box" | "Arc" | "Rc" | "Cow" | "Pin" | "Mutex" | "RwLock"
                    | "RefCell" | "MutexGuard" | "Ref" | "RefMut" | "LazyLock" | "Future",
                    [inner, ..],
                ) => *inner,
                (
                    "Vec" | "VecDeque" | "HashSet" | "BTreeSet" | "Iterator" | "IntoIterator",
                    [item, ..],
                )
                | ("HashMap" | "BTreeMap", [_, item, ..]) => reader.term(Expression::List(*item)),
                _ => reader.instance(outer),
            }
        }
        "primitive_type" => {
            let name = reader.name(reader.text(node));
            reader.term(Expression::Instance(name))
        }
        _ => reader.instance(node),
    })
}

/// Whether a closure given to this method gets what the receiver holds.
pub fn passes_items(method: &str) -> bool {
    const METHODS: &str = "all and_then any filter filter_map find find_map flat_map for_each \
        inspect is_none_or is_ok_and is_some_and map map_or max_by_key min_by_key partition \
        position retain skip_while sort_by sort_by_key take_while try_for_each";
    METHODS.split(' ').any(|known| known == method)
}
