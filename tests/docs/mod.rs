//! The manual is true: its commands run, its reference is current, and the source has its shape.

mod commands;
mod reference;
mod source;
