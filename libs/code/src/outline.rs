//! What one file says, in terms that all languages share.
//!
//! Local variables are gone from an outline: each use is replaced by the variable's value or
//! type. So `let b = Blobs::at(p); b.has(id)` leaves a call of `Blobs::at().has`.

use std::ops::Index;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub names: Vec<Box<str>>,
    pub expressions: Vec<Expression>,
    pub definitions: Vec<Definition>,
    pub bindings: Vec<Binding>,
    pub uses: Vec<Use>,
    /// What a manifest or a Java file calls its package.
    pub package: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Name(pub u32);

/// An index into [`Outline::expressions`]. Equal expressions have the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Term(pub u32);

pub const UNKNOWN: Term = Term(0);

/// An index into [`Outline::definitions`], or `None` for the top of the file.
pub type Scope = Option<u32>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expression {
    Unknown,
    Definition(u32),
    /// A module, as an import spells it.
    Module(Name),
    Name(Scope, Name),
    Member(Term, Name),
    /// What calling it returns.
    Call(Term),
    /// A value of this type.
    Instance(Term),
    /// A collection of such values.
    List(Term),
    /// One value out of a collection.
    Item(Term),
    /// The bases of this type.
    Super(Term),
    /// The first, or if that is unknown, the second if it is an instance.
    Or(Term, Term),
}

/// Overloads, and other definitions of one label in one file, are a single definition.
#[derive(Debug, Serialize, Deserialize)]
pub struct Definition {
    pub name: Name,
    /// The name, qualified by what encloses it.
    pub label: Box<str>,
    pub kind: Kind,
    pub line: u32,
    pub parent: Scope,
    /// The type of a method that is written outside it, as in Rust and Go.
    pub owner: Option<Term>,
    /// What a function returns, or a variable holds.
    pub yields: Term,
    /// Whether any binding has it as its scope. Most functions have none, and lookups skip them.
    pub has_members: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    File,
    Module,
    Class,
    Struct,
    Enum,
    Interface,
    Trait,
    Type,
    Function,
    Method,
    Macro,
    Variable,
}

impl Kind {
    pub(crate) fn is_type(self) -> bool {
        use Kind::*;
        matches!(self, Class | Struct | Enum | Interface | Trait | Type)
    }

    pub(crate) fn is_function(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Macro)
    }
}

/// Gives a name its meaning: a definition, an import or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Binding {
    pub holder: Holder,
    /// `None` brings in every member of the value: a wildcard import, or a base type.
    pub name: Option<Name>,
    pub value: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Holder {
    Scope(Scope),
    /// A type that may be defined in another file.
    Type(Term),
}

/// An edge whose target is yet to be resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Use {
    pub user: Holder,
    pub relation: Relation,
    pub target: Term,
}

/// In the order that queries follow them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Calls,
    /// From a method of a base type to one that overrides or implements it.
    DispatchesTo,
    Inherits,
    /// Names the target without calling it: a type, a constant, a function passed as a value.
    References,
    Imports,
    Contains,
}

impl Index<Name> for Outline {
    type Output = str;
    fn index(&self, name: Name) -> &str {
        &self.names[name.0 as usize]
    }
}

impl Index<Term> for Outline {
    type Output = Expression;
    fn index(&self, term: Term) -> &Expression {
        &self.expressions[term.0 as usize]
    }
}
