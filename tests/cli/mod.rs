//! The commands as a person meets them in a terminal.

mod hints;
mod lost_output;
mod manuals;
mod record_commands;
mod second_ids;
mod terminal;
