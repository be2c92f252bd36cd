//! Telling what a person wrote in a prompt from what a client added, or the person pasted; and an
//! agent's words from its chatter.

mod chatter;
mod instructions;
mod machine_text;
mod pastes;
mod shrinking;
#[cfg(test)]
mod tests;

pub use chatter::is_chatter;
pub use instructions::without_pastes;
pub use machine_text::own_words;
pub use shrinking::shrink;

/// Stands for what was cut out of a prompt.
pub(crate) const CUT: &str = "[…]";
