//! The bindings of all files, by the place that holds them.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    modules::Modules,
    resolver::{Resolver, Want},
};
use crate::{
    Kind,
    graph::NodeId,
    language::Language,
    outline::{Definition, Expression, Holder, Outline, Term},
    source::Source,
};

/// Something that has members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Node(NodeId),
    /// A Go or Java package, or a Python folder without `__init__.py`.
    Package(u32),
}

impl Place {
    pub fn file(file: u32) -> Self {
        Self::Node(NodeId { file, scope: None })
    }
}

/// A term, and the file that it is in.
pub type Site = (u32, Term);
/// Under no name are the wildcard imports and base types.
type Members<'a> = FxHashMap<(Place, Option<&'a str>), SmallVec<[Site; 2]>>;
type ByName<'a> = FxHashMap<(Language, &'a str), SmallVec<[NodeId; 1]>>;

pub struct Index<'a> {
    sources: &'a [Source],
    pub modules: Modules<'a>,
    /// One table for the places in each file, and a last one for packages.
    members: Vec<Members<'a>>,
    /// What a name may mean when nothing else tells: methods, macros and the globals of scripts.
    by_name: ByName<'a>,
}

impl<'a> Index<'a> {
    pub fn new(sources: &'a [Source]) -> Self {
        let ((modules, by_name), mut members) = rayon::join(
            || (Modules::new(sources), by_name(sources)),
            || sources.par_iter().enumerate().map(own_members).collect::<Vec<_>>(),
        );
        members.push(package_members(sources, &modules));
        let mut index = Self { sources, modules, members, by_name };
        let files = (0..sources.len() as u32).into_par_iter();
        let added: Vec<_> = files.flat_map_iter(|file| index.added_to_types(file)).collect();
        for (holder, name, site) in added {
            let table = &mut index.members[holder.file as usize];
            table.entry((Place::Node(holder), name)).or_default().push(site);
        }
        index
    }

    /// The members that a file gives to types, which must be resolved first.
    fn added_to_types(&self, file: u32) -> Vec<(NodeId, Option<&'a str>, Site)> {
        let outline = self.outline(file);
        let mut resolver = None;
        let added = outline.bindings.iter().filter_map(|binding| {
            let Holder::Type(term) = binding.holder else { return None };
            let resolver = resolver.get_or_insert_with(|| Resolver::new(self, file));
            let holder = resolver.node_of(file, term, Want::Holder)?;
            Some((holder, binding.name.map(|name| &outline[name]), (file, binding.value)))
        });
        added.collect()
    }

    pub fn members(&self, place: Place, name: Option<&'a str>) -> &[Site] {
        let table = match place {
            Place::Node(node) => node.file as usize,
            Place::Package(_) => self.sources.len(),
        };
        self.members[table].get(&(place, name)).map_or(&[], SmallVec::as_slice)
    }

    pub fn named(&self, language: Language, name: &'a str) -> &[NodeId] {
        self.by_name.get(&(language, name)).map_or(&[], SmallVec::as_slice)
    }

    pub fn outline(&self, file: u32) -> &'a Outline {
        &self.sources[file as usize].outline
    }

    pub fn language(&self, file: u32) -> Language {
        self.sources[file as usize].format.language()
    }

    pub fn definition(&self, node: NodeId) -> Option<&'a Definition> {
        Some(&self.outline(node.file).definitions[node.scope? as usize])
    }

    /// Whether a trait or an interface declares it.
    pub fn is_abstract(&self, node: NodeId) -> bool {
        let scope = self.definition(node).and_then(|definition| definition.parent);
        matches!(self.kind(NodeId { scope, ..node }), Kind::Trait | Kind::Interface)
    }

    pub fn kind(&self, node: NodeId) -> Kind {
        self.definition(node).map_or(Kind::File, |definition| definition.kind)
    }
}

fn own_members((file, source): (usize, &Source)) -> Members<'_> {
    let file = file as u32;
    let outline = &*source.outline;
    let mut members = Members::with_capacity_and_hasher(outline.bindings.len(), Default::default());
    for binding in &outline.bindings {
        if let Holder::Scope(scope) = binding.holder {
            let key =
                (Place::Node(NodeId { file, scope }), binding.name.map(|name| &outline[name]));
            members.entry(key).or_default().push((file, binding.value));
        }
    }
    members
}

fn package_members<'a>(sources: &'a [Source], modules: &Modules) -> Members<'a> {
    let mut members = Members::default();
    for (file, source) in (0..).zip(sources) {
        let (Some(package), outline) = (modules.package_of(file), &*source.outline) else {
            continue;
        };
        for binding in &outline.bindings {
            let is_definition = matches!(outline[binding.value], Expression::Definition(_));
            if is_definition && binding.holder == Holder::Scope(None) {
                let key = (package, binding.name.map(|name| &outline[name]));
                members.entry(key).or_default().push((file, binding.value));
            }
        }
    }
    members
}

fn by_name(sources: &[Source]) -> ByName<'_> {
    let definitions = sources.iter().map(|source| source.outline.definitions.len()).sum();
    let mut nodes = ByName::with_capacity_and_hasher(definitions, Default::default());
    for (file, source) in (0..).zip(sources) {
        let language = source.format.language();
        let outline = &*source.outline;
        for (position, definition) in (0..).zip(&outline.definitions) {
            let is_global = language == Language::Script && definition.parent.is_none();
            if is_global || matches!(definition.kind, Kind::Method | Kind::Macro) {
                let node = NodeId { file, scope: Some(position) };
                nodes.entry((language, &outline[definition.name])).or_default().push(node);
            }
        }
    }
    nodes
}
