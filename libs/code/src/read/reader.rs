//! Builds an outline while a language's `visit` function walks the syntax tree.
//!
//! `visit` records what a node defines and uses, and returns the node's value. Methods here take
//! optional nodes, since any part can be missing from source that does not parse.

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use super::syntax::Syntax;
use crate::{
    Kind, Problem, Relation,
    language::Language,
    outline::{Binding, Definition, Expression, Holder, Name, Outline, Scope, Term, UNKNOWN, Use},
};

const MAX_DEPTH: usize = 500;
/// Labels repeat what encloses them, so a small file could otherwise fill the memory.
const MAX_LABEL_BYTES: usize = 1000;

pub type Visit = for<'a> fn(&mut Reader<'a>, Node<'a>) -> Term;

pub struct Reader<'a> {
    pub outline: Outline,
    pub problem: Option<Problem>,
    /// The definition being read.
    pub scope: Scope,
    source: &'a str,
    language: Language,
    visit: Visit,
    depth: usize,
    /// For each name, its values from the outermost block to the innermost.
    locals: FxHashMap<&'a str, Vec<Term>>,
    /// For each open block, the locals that end with it.
    blocks: Vec<Vec<&'a str>>,
    names: FxHashMap<Box<str>, Name>,
    terms: FxHashMap<Expression, Term>,
    labels: FxHashMap<String, u32>,
    bindings: FxHashSet<Binding>,
    uses: FxHashSet<Use>,
}

/// The type that a method is written outside of.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub name: &'a str,
    pub term: Term,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a str, language: Language, visit: Visit) -> Self {
        Self {
            outline: Outline { expressions: vec![Expression::Unknown], ..Outline::default() },
            problem: None,
            scope: None,
            source,
            language,
            visit,
            depth: 0,
            locals: FxHashMap::default(),
            blocks: Vec::new(),
            names: FxHashMap::default(),
            terms: FxHashMap::default(),
            labels: FxHashMap::default(),
            bindings: FxHashSet::default(),
            uses: FxHashSet::default(),
        }
    }

    pub fn text(&self, node: impl Into<Option<Node<'a>>>) -> &'a str {
        node.into().and_then(|node| self.source.get(node.byte_range())).unwrap_or_default()
    }

    /// Every recursion over the tree goes through here, which bounds it.
    pub fn descend(&mut self, read: impl FnOnce(&mut Self) -> Term) -> Term {
        if self.depth == MAX_DEPTH {
            self.problem = Some(Problem::TooDeep);
            return UNKNOWN;
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    pub fn visit(&mut self, node: impl Into<Option<Node<'a>>>) -> Term {
        let visit = self.visit;
        node.into().map_or(UNKNOWN, |node| self.descend(|reader| visit(reader, node)))
    }

    /// Visits a node that is used as a value, and so refers to what it names.
    pub fn value(&mut self, node: impl Into<Option<Node<'a>>>) -> Term {
        let term = self.visit(node);
        self.refer(term)
    }

    pub fn children(&mut self, node: impl Into<Option<Node<'a>>>) -> Term {
        for child in node.parts() {
            self.value(child);
        }
        UNKNOWN
    }

    /// A value of the type that the node names.
    pub fn instance(&mut self, node: impl Into<Option<Node<'a>>>) -> Term {
        let of_type = self.value(node);
        self.term(Expression::Instance(of_type))
    }

    /// Locals set in `read` end with it.
    pub fn block(&mut self, read: impl FnOnce(&mut Self) -> Term) -> Term {
        self.blocks.push(Vec::new());
        let value = read(self);
        for name in self.blocks.pop().unwrap_or_default() {
            self.locals.get_mut(name).and_then(Vec::pop);
        }
        value
    }

    pub fn at_top(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn scope_kind(&self) -> Kind {
        self.scope.map_or(Kind::File, |index| self.outline.definitions[index as usize].kind)
    }

    pub fn term(&mut self, expression: Expression) -> Term {
        use Expression::*;
        if let Call(UNKNOWN) | Instance(UNKNOWN) | List(UNKNOWN) | Item(UNKNOWN) = expression {
            return UNKNOWN;
        }
        *self.terms.entry(expression).or_insert_with(|| {
            self.outline.expressions.push(expression);
            Term(self.outline.expressions.len() as u32 - 1)
        })
    }

    fn intern(&mut self, text: &str) -> Name {
        self.names.get(text).copied().unwrap_or_else(|| {
            let name = Name(self.outline.names.len() as u32);
            self.outline.names.push(text.into());
            self.names.insert(text.into(), name);
            name
        })
    }

    pub fn local(&self, name: &str) -> Option<Term> {
        self.locals.get(name)?.last().copied()
    }

    pub fn name(&mut self, text: &str) -> Term {
        self.local(text).unwrap_or_else(|| self.outer_name(text))
    }

    /// A name that is no local variable.
    pub fn outer_name(&mut self, text: &str) -> Term {
        let name = self.intern(text);
        self.term(Expression::Name(self.scope, name))
    }

    pub fn module(&mut self, spelling: &str) -> Term {
        let name = self.intern(spelling);
        self.term(Expression::Module(name))
    }

    pub fn member(&mut self, of: Term, name: &str) -> Term {
        let name = self.intern(name);
        self.term(Expression::Member(of, name))
    }

    /// `object.property`, by the names of those two fields.
    pub fn access(&mut self, node: Node<'a>, object: &str, property: &str) -> Term {
        let object = self.value(node.field(object));
        self.member(object, self.text(node.field(property)))
    }

    pub fn call(&mut self, callee: Term) -> Term {
        self.record(Holder::Scope(self.scope), Relation::Calls, callee);
        self.term(Expression::Call(callee))
    }

    /// Calls a type's constructor.
    pub fn construct(&mut self, of_type: Term) -> Term {
        self.record(Holder::Scope(self.scope), Relation::Calls, of_type);
        self.term(Expression::Instance(of_type))
    }

    pub fn refer(&mut self, term: Term) -> Term {
        match self.outline[term] {
            Expression::Member(UNKNOWN, _) => {}
            Expression::Name(..) | Expression::Member(..) => {
                self.record(Holder::Scope(self.scope), Relation::References, term);
            }
            _ => {}
        }
        term
    }

    pub fn record(&mut self, user: Holder, relation: Relation, target: Term) {
        let found = Use { user, relation, target };
        if target != UNKNOWN && self.uses.insert(found) {
            self.outline.uses.push(found);
        }
    }

    /// Without a name, binds every member of the value.
    pub fn bind(&mut self, holder: Holder, name: Option<&str>, value: Term) {
        let binding = Binding { holder, name: name.map(|name| self.intern(name)), value };
        if value != UNKNOWN && self.bindings.insert(binding) {
            self.outline.bindings.push(binding);
            if let Holder::Scope(Some(index)) = holder {
                self.outline.definitions[index as usize].has_members = true;
            }
        }
    }

    pub fn bind_here(&mut self, name: &str, value: Term) {
        self.bind(Holder::Scope(self.scope), Some(name), value);
    }

    pub fn import(&mut self, name: Option<&str>, value: Term) {
        self.bind(Holder::Scope(self.scope), name, value);
        self.depend_on(value);
    }

    pub fn depend_on(&mut self, imported: Term) {
        self.record(Holder::Scope(None), Relation::Imports, imported);
    }

    pub fn inherit(&mut self, heir: Holder, base: Term) {
        self.bind(heir, None, base);
        self.record(heir, Relation::Inherits, base);
    }

    pub fn set_local(&mut self, name: &'a str, value: Term) {
        match self.blocks.last_mut() {
            Some(block) => {
                block.push(name);
                self.locals.entry(name).or_default().push(value);
            }
            None => self.bind_here(name, value),
        }
    }

    /// A plain name gets the value. Names within a larger pattern become unknown, so that they
    /// still hide what they shadow.
    pub fn set_pattern(&mut self, pattern: impl Into<Option<Node<'a>>>, value: Term) {
        let mut pending = Vec::from_iter(pattern.into().map(|node| (node, value)));
        while let Some((node, value)) = pending.pop() {
            match node.kind() {
                "identifier"
                | "shorthand_field_identifier"
                | "shorthand_property_identifier_pattern" => {
                    let name = self.text(node);
                    if self.language != Language::Rust {
                        self.set_local(name, value);
                    } else if !name.starts_with(char::is_uppercase) {
                        let value = self.or_as_named(value, name);
                        self.set_local(name, value);
                    }
                }
                "scoped_identifier" => _ = self.value(node),
                "attribute" | "subscript" | "member_expression" => _ = self.visit(node),
                "assignment_pattern" | "object_assignment_pattern" => {
                    self.value(node.field("right"));
                    pending.extend(node.field("left").map(|left| (left, value)));
                }
                _ => pending.extend(node.parts().into_iter().map(|part| (part, UNKNOWN))),
            }
        }
    }

    /// Where a pattern or closure hides its type, `work_tree` is taken for a `WorkTree`.
    pub fn or_as_named(&mut self, value: Term, variable: &str) -> Term {
        if !matches!(self.outline[value], Expression::Unknown | Expression::Item(_)) {
            return value;
        }
        let words = variable.split('_').filter_map(|word| word.split_at_checked(1));
        let type_name: String = words.map(|(first, rest)| first.to_uppercase() + rest).collect();
        let named = self.outer_name(&type_name);
        let instance = self.term(Expression::Instance(named));
        self.term(Expression::Or(value, instance))
    }

    /// Adds a definition, and runs `read` inside it. `read` gets the definition, and returns what
    /// that yields.
    pub fn define(
        &mut self,
        (name, at): (&str, Node<'a>),
        kind: Kind,
        owner: Option<Owner>,
        read: impl FnOnce(&mut Self, Term) -> Term,
    ) -> Term {
        if name.is_empty() {
            return UNKNOWN;
        }
        let parent = self.scope;
        let outer = parent.map(|index| &*self.outline.definitions[index as usize].label);
        let path = [outer, owner.map(|owner| owner.name), Some(name)];
        let label = Vec::from_iter(path.into_iter().flatten()).join(self.language.separator());
        if label.len() > MAX_LABEL_BYTES {
            self.problem = Some(Problem::TooDeep);
            return UNKNOWN;
        }
        let interned = self.intern(name);
        let index = *self.labels.entry(label).or_insert_with_key(|label| {
            self.outline.definitions.push(Definition {
                name: interned,
                label: label.as_str().into(),
                kind,
                line: at.start_position().row as u32 + 1,
                parent,
                owner: owner.map(|owner| owner.term),
                yields: UNKNOWN,
                has_members: false,
            });
            self.outline.definitions.len() as u32 - 1
        });
        let defined = self.term(Expression::Definition(index));
        let holder = owner.map_or(Holder::Scope(parent), |owner| Holder::Type(owner.term));
        self.bind(holder, Some(name), defined);
        self.scope = Some(index);
        let yields = self.block(|reader| read(reader, defined));
        self.set_yield(yields);
        self.scope = parent;
        defined
    }

    /// The `name` field of a node, as [`Self::define`] takes it.
    pub fn name_of(&self, node: Node<'a>) -> (&'a str, Node<'a>) {
        let name = node.field("name");
        (self.text(name), name.unwrap_or(node))
    }

    /// The first known value stays.
    pub fn set_yield(&mut self, value: Term) {
        let Some(index) = self.scope else { return };
        let yields = &mut self.outline.definitions[index as usize].yields;
        if *yields == UNKNOWN {
            *yields = value;
        }
    }
}

pub fn known_or(preferred: Term, fallback: Term) -> Term {
    if preferred == UNKNOWN { fallback } else { preferred }
}
