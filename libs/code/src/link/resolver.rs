//! Works out what an expression stands for.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    common_names,
    index::{Index, Place, Site},
};
use crate::{
    Kind, Relation,
    graph::NodeId,
    language::Language,
    outline::{Expression, Scope, Term},
};

const MAX_DEPTH: usize = 200;
/// How many base types and wildcard imports one lookup searches.
const MAX_PLACES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// Could be anything, so its methods may be guessed.
    Unknown,
    /// From outside the repository, so its methods are not guessed.
    External,
    Place(Place),
    Instance(NodeId),
    List(NodeId),
}

/// Decides between a function and a field or module of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Want {
    Callee,
    Holder,
}

#[derive(Clone, Copy, Default)]
enum Progress {
    #[default]
    NotStarted,
    /// Meeting it again means a cycle.
    Started,
    Done(Value),
}

/// Serves the uses of one file.
pub struct Resolver<'a> {
    index: &'a Index<'a>,
    file: u32,
    language: Language,
    /// By term and want. Most terms that are evaluated are this file's, so they get an array.
    own: Vec<[Progress; 2]>,
    foreign: FxHashMap<Site, [Progress; 2]>,
    /// The files that the file imports.
    imported: Option<FxHashSet<u32>>,
    depth: usize,
}

impl<'a> Resolver<'a> {
    pub fn new(index: &'a Index<'a>, file: u32) -> Self {
        let language = index.language(file);
        let own = vec![Default::default(); index.outline(file).expressions.len()];
        Self { index, file, language, own, foreign: FxHashMap::default(), imported: None, depth: 0 }
    }

    pub fn node_of(&mut self, file: u32, term: Term, want: Want) -> Option<NodeId> {
        match self.evaluate(file, term, want) {
            Value::Place(Place::Node(node)) => Some(node),
            _ => None,
        }
    }

    pub fn evaluate(&mut self, file: u32, term: Term, want: Want) -> Value {
        self.try_evaluate((file, term), want).unwrap_or(Value::Unknown)
    }

    fn try_evaluate(&mut self, site: Site, want: Want) -> Option<Value> {
        let (file, term) = site;
        if let Expression::Definition(index) = self.index.outline(file)[term] {
            return Some(Value::Place(Place::Node(NodeId { file, scope: Some(index) })));
        }
        let may_descend = self.depth < MAX_DEPTH;
        match self.progress(site, want) {
            Progress::Done(value) => return Some(*value),
            progress @ Progress::NotStarted if may_descend => *progress = Progress::Started,
            _ => return None,
        }
        self.depth += 1;
        let value = self.compute(file, term, want);
        self.depth -= 1;
        *self.progress(site, want) = Progress::Done(value);
        Some(value)
    }

    fn progress(&mut self, (file, term): Site, want: Want) -> &mut Progress {
        let both = match file == self.file {
            true => &mut self.own[term.0 as usize],
            false => self.foreign.entry((file, term)).or_default(),
        };
        &mut both[want as usize]
    }

    fn compute(&mut self, file: u32, term: Term, want: Want) -> Value {
        let outline = self.index.outline(file);
        match outline[term] {
            Expression::Unknown | Expression::Definition(_) | Expression::Super(_) => {
                Value::Unknown
            }
            Expression::Module(name) => match self.index.modules.resolve(file, &outline[name]) {
                // CommonJS calls the module itself.
                Some(module) if want == Want::Callee && self.language == Language::Script => {
                    self.lookup(module, "default", want).unwrap_or(Value::Place(module))
                }
                module => module.map_or(Value::External, Value::Place),
            },
            Expression::Name(scope, name) => self.name(file, scope, &outline[name], want),
            Expression::Member(holder, name) => self.member(file, holder, &outline[name], want),
            Expression::Or(value, fallback) => match self.evaluate(file, value, want) {
                Value::Unknown => Some(self.evaluate(file, fallback, Want::Holder))
                    .filter(|value| matches!(value, Value::Instance(_)))
                    .unwrap_or(Value::Unknown),
                value => value,
            },
            Expression::Call(callee) => self.result_of(file, callee),
            Expression::Instance(of_type) => match self.evaluate(file, of_type, Want::Holder) {
                Value::Place(Place::Node(node)) => Value::Instance(node),
                other => other,
            },
            Expression::List(item) => match self.contents(file, item) {
                Value::Instance(node) => Value::List(node),
                _ => Value::Unknown,
            },
            Expression::Item(list) => match self.contents(file, list) {
                Value::List(node) => Value::Instance(node),
                // An `Option` is read as its content.
                value @ Value::Instance(_) if self.language == Language::Rust => value,
                _ => Value::Unknown,
            },
        }
    }

    /// Like `evaluate`, but a variable gives what it holds.
    fn contents(&mut self, file: u32, term: Term) -> Value {
        match self.evaluate(file, term, Want::Holder) {
            Value::Place(Place::Node(node)) if self.index.kind(node) == Kind::Variable => {
                self.yield_of(node)
            }
            value => value,
        }
    }

    fn yield_of(&mut self, node: NodeId) -> Value {
        let yields = self.index.definition(node).map(|definition| definition.yields);
        yields.map_or(Value::Unknown, |term| self.evaluate(node.file, term, Want::Holder))
    }

    /// Searches outwards: enclosing definitions, the file, its package, and last what is global.
    fn name(&mut self, file: u32, mut scope: Scope, name: &'a str, want: Want) -> Value {
        let sees_members = self.language == Language::Java;
        while let Some(definition) = self.index.definition(NodeId { file, scope }) {
            if definition.has_members && (sees_members || !definition.kind.is_type()) {
                match self.lookup(Place::Node(NodeId { file, scope }), name, want) {
                    Some(Value::Place(Place::Node(found)))
                        if !sees_members && self.index.kind(found) == Kind::Method => {}
                    // An outside base class may have the name, and so may the file.
                    Some(Value::External) if sees_members && definition.kind.is_type() => {}
                    Some(value) => return value,
                    None => {}
                }
            }
            scope = definition.parent;
        }
        let index = self.index;
        let modules = &self.index.modules;
        let found = self.lookup(Place::file(file), name, want);
        let found = found.or_else(|| self.lookup(modules.package_of(file)?, name, want));
        let language = self.language;
        let found = found.or_else(|| match language {
            Language::Rust if name.ends_with('!') => self.guess(name, |_| true),
            Language::Rust => modules.rust_crate(name).map(Value::Place),
            Language::Script if self.imported().is_empty() => {
                self.guess(name, |node| index.kind(node) != Kind::Method)
            }
            _ => None,
        });
        found.unwrap_or(Value::External)
    }

    fn member(&mut self, file: u32, holder: Term, name: &'a str, want: Want) -> Value {
        let index = self.index;
        if let Expression::Super(class) = index.outline(file)[holder] {
            let class = self.node_of(file, class, Want::Holder);
            return class.and_then(|class| self.inherited(class, name)).unwrap_or(Value::Unknown);
        }
        // An object literal's methods belong to its variable.
        if let Some(node) = self.node_of(file, holder, Want::Holder)
            && self.index.kind(node) == Kind::Variable
            && let Some(value) = self.lookup(Place::Node(node), name, want)
        {
            return value;
        }
        let found = match self.contents(file, holder) {
            // A trait can give methods to outside types.
            Value::External | Value::List(_)
                if self.language == Language::Rust && want == Want::Callee =>
            {
                let in_trait = self.guess(name, |node| index.is_abstract(node));
                return in_trait.unwrap_or(Value::External);
            }
            Value::External | Value::List(_) => return Value::External,
            Value::Place(place) => match self.lookup(place, name, want) {
                Some(value) => return value,
                None if self.is_function(place) => None,
                None if name == "default" && self.language == Language::Script => {
                    return Value::Place(place);
                }
                None => {
                    let module = self.index.modules.submodule(self.language, place, name);
                    return module.map_or(Value::Unknown, Value::Place);
                }
            },
            Value::Instance(node) => self.lookup(Place::Node(node), name, want),
            Value::Unknown => None,
        };
        let may_guess = want == Want::Callee;
        found
            .or_else(|| {
                may_guess.then(|| self.guess(name, |node| index.kind(node) == Kind::Method))?
            })
            .unwrap_or(Value::Unknown)
    }

    fn result_of(&mut self, file: u32, callee: Term) -> Value {
        if let Some(node) = self.node_of(file, callee, Want::Callee) {
            return match self.index.kind(node) {
                kind if kind.is_type() => Value::Instance(node),
                kind if kind.is_function() => self.yield_of(node),
                _ => Value::Unknown,
            };
        }
        let outline = self.index.outline(file);
        let Expression::Member(receiver, name) = outline[callee] else { return Value::Unknown };
        let name = &outline[name];
        let is_rust = self.language == Language::Rust;
        match self.contents(file, receiver) {
            Value::List(item) if common_names::takes_item(name) => Value::Instance(item),
            list @ Value::List(_) if common_names::keeps_type(name) => list,
            value @ (Value::Instance(_) | Value::External)
                if is_rust && common_names::keeps_type(name) =>
            {
                value
            }
            // A derived `default`, or a variant of an enum.
            Value::Place(Place::Node(node)) if is_rust && self.index.kind(node).is_type() => {
                Value::Instance(node)
            }
            _ => Value::Unknown,
        }
    }

    /// A member of the place, its own or brought in.
    pub fn lookup(&mut self, place: Place, name: &'a str, want: Want) -> Option<Value> {
        self.search(place, name, want, &mut Vec::new())
    }

    /// A method that the type has from its bases.
    pub fn inherited(&mut self, class: NodeId, name: &'a str) -> Option<Value> {
        self.search_bases(Place::Node(class), name, Want::Callee, &mut Vec::new())
    }

    fn search(
        &mut self,
        place: Place,
        name: &'a str,
        want: Want,
        seen: &mut Vec<Place>,
    ) -> Option<Value> {
        let mut fallback = None;
        for site in self.index.members(place, Some(name)) {
            let Some(value) = self.try_evaluate(*site, want) else { continue };
            let fits = match (value, want) {
                (Value::Unknown | Value::External, _) => false,
                (Value::Place(Place::Node(node)), Want::Callee) => {
                    !matches!(self.index.kind(node), Kind::File | Kind::Module)
                }
                (_, Want::Callee) => false,
                (Value::Place(place), Want::Holder) => !self.is_function(place),
                (_, Want::Holder) => true,
            };
            if fits {
                return Some(value);
            }
            // A field of an outside type still says more than a method of the same name.
            fallback = if value == Value::External && want == Want::Holder {
                Some(value)
            } else {
                fallback.or(Some(value))
            };
        }
        // In Rust a field or module hides no function, which a trait or a wildcard may bring.
        if fallback.is_some() && (self.language != Language::Rust || want == Want::Holder) {
            return fallback;
        }
        self.search_bases(place, name, want, seen).or(fallback)
    }

    fn search_bases(
        &mut self,
        place: Place,
        name: &'a str,
        want: Want,
        seen: &mut Vec<Place>,
    ) -> Option<Value> {
        let bases = self.index.members(place, None);
        if bases.is_empty() || seen.len() == MAX_PLACES || seen.contains(&place) {
            return None;
        }
        seen.push(place);
        let is_class = matches!(place, Place::Node(node) if self.index.kind(node).is_type());
        let mut fallback = None;
        for (file, base) in bases {
            let found = match self.evaluate(*file, *base, Want::Holder) {
                Value::Place(base) => self.search(base, name, want, seen),
                Value::Instance(base) => self.search(Place::Node(base), name, want, seen),
                Value::External if is_class && self.language != Language::Rust => {
                    Some(Value::External)
                }
                _ => None,
            };
            match found {
                Some(Value::External) => fallback = found,
                Some(_) => return found,
                None => {}
            }
        }
        fallback
    }

    /// The only definition of an uncommon name; or the only one in a trait or interface; or the
    /// only one in this file and the files that it imports.
    fn guess(&mut self, name: &'a str, suits: impl Fn(NodeId) -> bool) -> Option<Value> {
        let index = self.index;
        let file = self.file;
        let named = index.named(self.language, name);
        if named.is_empty() || common_names::is_common(name) {
            return None;
        }
        let candidates = named.iter().filter(|node| suits(**node));
        let declared = || only(candidates.clone().filter(|node| index.is_abstract(**node)));
        let node = only(candidates.clone()).or_else(declared).or_else(|| {
            let imported = self.imported();
            only(
                candidates
                    .clone()
                    .filter(|node| node.file == file || imported.contains(&node.file)),
            )
        })?;
        Some(Value::Place(Place::Node(*node)))
    }

    fn imported(&mut self) -> &FxHashSet<u32> {
        if self.imported.is_none() {
            self.imported = Some(FxHashSet::default());
            let uses = self.index.outline(self.file).uses.iter();
            let imports = uses.filter(|found| found.relation == Relation::Imports);
            // An outside module counts as this file, so that only a plain script has none.
            let files = imports.map(|import| {
                let imported = self.node_of(self.file, import.target, Want::Holder);
                imported.map_or(self.file, |node| node.file)
            });
            self.imported = Some(files.collect());
        }
        self.imported.get_or_insert_default()
    }

    fn is_function(&self, place: Place) -> bool {
        matches!(place, Place::Node(node) if self.index.kind(node).is_function())
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
