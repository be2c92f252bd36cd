//! The list of clients, and finding one in it.

mod antigravity;
mod claude;
mod cline;
mod codex;
mod cursor;
mod gemini;
mod opencode;
#[cfg(test)]
mod playback;
#[cfg(test)]
mod samples;
mod vscode;
mod windsurf;

use std::env;

use crate::AgentClient;

/// In the order in which they are shown.
const ALL: &[&dyn AgentClient] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &cursor::Cursor,
    &vscode::VsCode,
    &cline::Cline,
    &windsurf::Windsurf,
    &antigravity::Antigravity,
    &opencode::OpenCode,
];

pub fn all() -> impl Iterator<Item = &'static dyn AgentClient> {
    ALL.iter().copied()
}

/// Those whose work is recorded.
pub fn with_hooks() -> impl Iterator<Item = &'static dyn AgentClient> {
    all().filter(|client| client.has_hooks())
}

/// The one that a person means by this name in a command.
pub fn named(typed: &str) -> Option<&'static dyn AgentClient> {
    let is_typed = |name: &str| name.eq_ignore_ascii_case(typed);
    all().find(|client| is_typed(client.name()) || client.aliases().iter().any(|it| is_typed(it)))
}

/// The one whose agent gets the mail for this name. Case is ignored, and a space, `_` and `-` are
/// alike.
pub fn addressed_as(recipient: &str) -> Option<&'static dyn AgentClient> {
    let plain = |byte: u8| if b" _".contains(&byte) { b'-' } else { byte.to_ascii_lowercase() };
    let is_recipient = |name: &str| name.bytes().map(plain).eq(recipient.bytes().map(plain));
    all().find(|client| client.recipient_names().any(is_recipient))
}

/// An agent's name as people say it, if it is a client's; and otherwise as it is.
pub fn title_of(agent: &str) -> &str {
    addressed_as(agent).map_or(agent, |client| client.title())
}

/// The one in whose sandbox this process runs.
pub fn sandboxing() -> Option<&'static dyn AgentClient> {
    all().find(|client| client.sandbox_variables().iter().any(|name| env::var_os(name).is_some()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_leads_to_its_own_client() {
        for client in all() {
            for name in [client.name()].iter().chain(client.aliases()) {
                assert!(named(&name.to_uppercase()) == Some(client), "{name}");
            }
            for name in client.recipient_names() {
                let respelled = name.to_uppercase().replace('-', " ");
                assert!(addressed_as(&respelled) == Some(client), "{name}");
            }
        }
        assert!(named("emacs").is_none());
        assert!(addressed_as("code").is_none(), "an alias in a command is no name for mail");
    }
}
