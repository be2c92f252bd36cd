//! Resolves what each outline uses into edges.
//!
//! Invariant: a file's edges depend on the outlines alone, not on threads or on earlier builds.

mod common_names;
mod index;
mod modules;
mod resolver;

use index::{Index, Place};
use rayon::prelude::*;
use resolver::{Resolver, Value, Want};

use crate::{
    Kind, Relation,
    graph::{Link, NodeId},
    language::Language,
    outline::{Expression, Holder, Term, Use},
    source::Source,
};

/// The edges that each source gives rise to.
pub fn link(sources: &[Source]) -> Vec<Vec<Link>> {
    let index = Index::new(sources);
    let files = (0..sources.len() as u32).into_par_iter();
    files
        .map(|file| {
            let resolver = Resolver::new(&index, file);
            Linker { index: &index, resolver, file, links: Vec::new() }.run()
        })
        .collect()
}

struct Linker<'a> {
    index: &'a Index<'a>,
    resolver: Resolver<'a>,
    file: u32,
    links: Vec<Link>,
}

impl Linker<'_> {
    fn run(mut self) -> Vec<Link> {
        let outline = self.index.outline(self.file);
        for (position, definition) in (0..).zip(&outline.definitions) {
            let node = NodeId { file: self.file, scope: Some(position) };
            let container = definition
                .owner
                .and_then(|owner| self.node_of(owner, Want::Holder))
                .unwrap_or(NodeId { file: self.file, scope: definition.parent });
            self.add(container, Relation::Contains, node);
            let name = &outline[definition.name];
            if definition.kind == Kind::Method
                && name != self.index.language(self.file).constructor()
                && self.index.kind(container).is_type()
                && let Some(Value::Place(Place::Node(overridden))) =
                    self.resolver.inherited(container, name)
            {
                self.add(overridden, Relation::DispatchesTo, node);
            }
        }
        outline.uses.iter().for_each(|found| self.link_use(found));
        // Of several relations between two nodes, the first says the most.
        self.links.sort_unstable();
        self.links.dedup_by(|later, kept| {
            (later.source, later.target) == (kept.source, kept.target)
                && (later.relation == kept.relation || later.relation == Relation::References)
        });
        self.links
    }

    fn link_use(&mut self, &Use { user, relation, target }: &Use) {
        let user = match user {
            Holder::Scope(scope) => Some(NodeId { file: self.file, scope }),
            Holder::Type(term) => self.node_of(term, Want::Holder),
        };
        let Some(user) = user else { return };
        if relation == Relation::Imports {
            return self.link_import(user, target);
        }
        let want = if relation == Relation::Calls { Want::Callee } else { Want::Holder };
        let mut found = self.node_of(target, want);
        // A Rust function that is passed as a value may share its name with a module.
        if self.index.language(self.file) == Language::Rust
            && found.is_some_and(|node| node.scope.is_none())
        {
            found = self.node_of(target, Want::Callee);
        }
        let Some(target) = found else { return };
        match self.index.kind(target) {
            Kind::File | Kind::Module => return,
            Kind::Class if relation == Relation::Calls => {
                let name = self.index.language(self.file).constructor();
                if let Some(Value::Place(Place::Node(constructor))) =
                    self.resolver.lookup(Place::Node(target), name, Want::Callee)
                {
                    self.add(user, relation, constructor);
                }
            }
            _ => {}
        }
        self.add(user, relation, target);
    }

    /// Links to the imported definition and to its file, or else to the module that was named.
    fn link_import(&mut self, file: NodeId, imported: Term) {
        let mut value = self.resolver.evaluate(self.file, imported, Want::Holder);
        if let Expression::Member(module, _) = self.index.outline(self.file)[imported]
            && !matches!(value, Value::Place(_))
        {
            value = self.resolver.evaluate(self.file, module, Want::Holder);
        }
        match value {
            Value::Place(Place::Node(target)) if target.file != self.file => {
                self.add(file, Relation::Imports, target);
                self.add(file, Relation::Imports, NodeId { scope: None, ..target });
            }
            Value::Place(Place::Package(package)) => {
                for member in self.index.modules.files_of(package) {
                    self.add(file, Relation::Imports, NodeId { file: *member, scope: None });
                }
            }
            _ => {}
        }
    }

    fn node_of(&mut self, term: Term, want: Want) -> Option<NodeId> {
        self.resolver.node_of(self.file, term, want)
    }

    fn add(&mut self, source: NodeId, relation: Relation, target: NodeId) {
        if source != target {
            self.links.push(Link { source, target, relation });
        }
    }
}
