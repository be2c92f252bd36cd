//! A route that reaches an operation by another path than its name.

use crate::{Code, operation::Arguments};

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Get,
    Post,
    /// A POST that answers 201.
    Create,
    Delete,
}

#[derive(Clone)]
pub struct Route {
    pub verb: Verb,
    /// Each name in braces is an argument.
    pub path: String,
    pub operation: &'static str,
    /// Makes the other arguments from the query and the body.
    pub arguments: fn(Arguments, Arguments) -> Arguments,
    /// The code with which it refuses a caller who lacks the right.
    pub forbidden: Code,
}
