//! The manual is true: its commands run, and its reference is current.

mod commands;
mod reference;
