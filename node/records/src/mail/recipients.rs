//! Whom a name reaches.
//!
//! Mail may wait for an agent that has yet to come, so a new name is no error. One that no agent
//! will ever answer to is: a list, a device, or a slip in a name that is known.

use std::collections::BTreeSet;

use malote_agents::clients;
use malote_api::{Code, OpError, Result, hint, memory::agents::AgentRegister};
use malote_base::say;
use malote_store::{Applied, Projection, Table};

use super::EVERYONE;
use crate::{Context, memory};

/// By mailbox and name: those who have written in the project.
const AUTHORS: Table<String> = Table::new("mail.authors");
const MOST_NAMED: usize = 20;
/// Shorter names are too often one letter apart.
const SHORTEST_MISTYPED: usize = 4;

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let name = &applied.origin.agent;
    let key = (mailbox_of(name), name);
    if state.view().get(AUTHORS, &key)?.is_none() {
        state.put(AUTHORS, key, name);
    }
    Ok(())
}

/// The mailbox of an agent, whatever the case. People call clients by shorter names than they give
/// themselves.
pub(super) fn mailbox_of(agent: &str) -> String {
    let mentioned = agent.strip_prefix('@').filter(|name| name.starts_with(char::is_alphanumeric));
    let name = mentioned.unwrap_or(agent).to_lowercase();
    clients::addressed_as(&name).map_or(name, |client| client.name().to_owned())
}

/// Changes with the clients' names, which decide the mailbox that a message is filed in.
pub(crate) fn mailboxes_version() -> u32 {
    let names = clients::all().map(|client| Vec::from_iter(client.recipient_names()).join(","));
    let [a, b, c, d, ..] = *blake3::hash(Vec::from_iter(names).join("\n").as_bytes()).as_bytes();
    u32::from_le_bytes([a, b, c, d])
}

/// Whether a letter is missing, is extra, or has changed places with the next. One that is merely
/// different, or a digit, is how `worker-a` and `worker2` are told from their fellows.
fn is_slip(typed: &str, known: &str) -> bool {
    let [mut shorter, mut longer] = [typed, known].map(|name| Vec::from_iter(name.chars()));
    if shorter.len() > longer.len() {
        std::mem::swap(&mut shorter, &mut longer);
    }
    let same = shorter.iter().zip(&longer).take_while(|(a, b)| a == b).count();
    let is_near = match (&shorter[same..], &longer[same..]) {
        (rest, [extra, after @ ..]) if rest == after => extra.is_alphabetic(),
        ([a, b, rest @ ..], [c, d, after @ ..]) => {
            (a, b, rest) == (d, c, after) && a.is_alphabetic()
        }
        _ => false,
    };
    is_near && shorter.len() >= SHORTEST_MISTYPED
}

/// The mailboxes of those who are known to the project.
struct KnownAgents(BTreeSet<String>);

impl KnownAgents {
    fn read(context: &Context<'_>) -> Result<Self> {
        let names = [context.view.scan(AUTHORS, ()).all()?, memory::registered_agents(context)?];
        let names = names.iter().flatten().map(String::as_str);
        let names = names.chain(["operator", context.caller.agent.as_str()]).map(mailbox_of);
        let recorded = clients::with_hooks().map(|client| client.name().to_owned());
        Ok(Self(names.chain(recorded).collect()))
    }

    fn listed(&self) -> String {
        let names = Vec::from_iter(self.0.iter().take(MOST_NAMED).map(String::as_str)).join(", ");
        match self.0.len().saturating_sub(MOST_NAMED) {
            0 => names,
            more => format!("{names} and {more} more"),
        }
    }

    /// Why no agent will answer to a name that is not known.
    fn fault(&self, context: &Context<'_>, name: &str) -> Result<Option<String>> {
        let peers = context.view.sharers(context.device)?.into_iter().map(|(peer, _)| peer.name);
        let devices = Vec::from_iter(peers.chain([context.device_name(context.device)?]));
        let is_device = |part: &str| devices.iter().any(|device| device.to_lowercase() == part);
        let parts =
            Vec::from_iter(name.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it)));
        let has_agent = parts.iter().any(|part| self.0.contains(&mailbox_of(part)));
        let fault = match () {
            () if is_device(name) => "is a device, and not an agent",
            () if name.contains('@') || (has_agent && parts.iter().any(|part| is_device(part))) => {
                "names a device too, but a name reaches its agent on every device"
            }
            () if has_agent || name.contains([',', ';']) => "is not one agent's name",
            () if ["all", "any", "anyone", "everyone", "everybody", "todos"].contains(&name) => {
                "is no agent; everyone is *"
            }
            () => {
                let meant = self.0.iter().find(|known| is_slip(name, known));
                return Ok(meant.map(|meant| format!("is no agent here, and looks like {meant}")));
            }
        };
        Ok(Some(fault.to_owned()))
    }

    fn refusal(&self, field: &str, name: &str, fault: &str) -> OpError {
        OpError::new(
            Code::UnknownAgent,
            format!("{field} {name:?} {fault}. The known names are: {}", self.listed()),
            hint!(
                "Give one name for each call; nothing was written. {} makes a new name known.",
                AgentRegister
            ),
        )
    }
}

/// Refuses a name that will reach nobody, and says so if one reaches nobody yet.
pub(super) fn check_recipient(context: &Context<'_>, field: &str, name: &str) -> Result<()> {
    let mailbox = mailbox_of(name);
    if name == EVERYONE || context.view.scan(AUTHORS, &mailbox).first()?.is_some() {
        return Ok(());
    }
    let known = KnownAgents::read(context)?;
    if known.0.contains(&mailbox) {
        return Ok(());
    }
    if let Some(fault) = known.fault(context, &mailbox)? {
        return Err(known.refusal(field, name, &fault));
    }
    context.note(say!(
        context.language,
        "No agent named {name:?} has worked here yet, so this waits for one. The known names are: \
         {}.",
        "Nenhum agente chamado {name:?} trabalhou aqui ainda, então isto espera por um. Os nomes \
         conhecidos são: {}.",
        known.listed()
    ));
    Ok(())
}

/// The same for a name that is to hold a lease, which only its exact spelling can use.
pub fn check_assignee(context: &Context<'_>, field: &str, name: &str) -> Result<()> {
    let mailbox = mailbox_of(name);
    let known = KnownAgents::read(context)?;
    let spellings = context.view.scan(AUTHORS, &mailbox).all()?;
    let is_respelled = |known: &&String| known.to_lowercase() == name.to_lowercase();
    let fault = match spellings.iter().find(is_respelled) {
        _ if spellings.iter().any(|known| known == name) => None,
        Some(spelling) => Some(format!("is spelled {spelling:?} here")),
        None if known.0.contains(&mailbox) => None,
        None => known.fault(context, &mailbox)?,
    };
    fault.map_or(Ok(()), |fault| Err(known.refusal(field, name, &fault)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{
        mail::messages::{get_inbox, send_message},
        tasks::operations::create_task,
        test_bench::{TestBench, refusal},
    };

    fn with_authors(authors: &[&str]) -> TestBench {
        let mut bench = TestBench::new();
        for author in authors {
            bench.act_as(author).write(create_task, json!({ "title": "Work" })).unwrap();
        }
        bench.act_as("operator");
        bench
    }

    fn send(bench: &mut TestBench, to: &str) -> Result<()> {
        bench.write(send_message, json!({ "to": to, "kind": "note", "body": to })).map(drop)
    }

    fn inbox(bench: &mut TestBench, agent: &str) -> Vec<String> {
        let items = bench.act_as(agent).read(get_inbox, json!({})).unwrap();
        items.into_iter().map(|item| item.message.body).collect()
    }

    #[test]
    fn mail_reaches_a_client_however_its_name_is_written() {
        let mut bench = TestBench::new();
        let clients: [(&str, &[&str]); 4] = [
            ("codex-mcp-client", &["codex", "Codex", "CODEX", "@codex", " codex ", "codex-cli"]),
            ("claude-code", &["Claude", "Claude Code"]),
            ("cursor-vscode", &["cursor"]),
            ("Tester", &["tester"]),
        ];
        for name in clients.iter().flat_map(|(_, names)| *names) {
            send(&mut bench, name).unwrap();
        }
        for (client, names) in clients {
            let bodies = Vec::from_iter(names.iter().map(|name| name.trim()));
            assert_eq!(inbox(&mut bench, client), bodies);
        }
    }

    #[test]
    fn a_name_that_will_reach_nobody_is_refused_with_those_that_are_known() {
        let mut bench = with_authors(&["backend"]);
        for (name, cause) in [
            ("codex@vps", "names a device too"),
            ("codex on laptop", "names a device too"),
            ("laptop", "is a device"),
            ("codex, claude", "not one agent's name"),
            ("codex,claude", "not one agent's name"),
            ("codex and claude", "not one agent's name"),
            ("codex/claude", "not one agent's name"),
            ("ana, bob", "not one agent's name"),
            ("everyone", "everyone is *"),
            ("codx", "looks like codex"),
            ("cluade", "looks like claude"),
            ("backendd", "looks like backend"),
        ] {
            let assigned = bench.within(|context| check_assignee(context, "agentKey", name));
            for error in [send(&mut bench, name), assigned].map(refusal) {
                let parts = [name, cause, "backend, claude, codex, gemini"];
                assert!(parts.iter().all(|part| error.message.contains(part)), "{error}");
            }
        }
    }

    #[test]
    fn mail_waits_for_a_new_name_and_its_sender_is_told() {
        let mut bench = with_authors(&["worker-a", "ana@example.com"]);
        for name in ["worker-b", "codex2", "coder", "reviewer"] {
            send(bench.act_as("operator"), name).unwrap();
            let told = bench.take_notes().concat();
            assert!(told.contains("has worked here yet") && told.contains("worker-a"), "{told}");
            assert_eq!(inbox(&mut bench, name), [name]);
        }
        send(&mut bench, "ana@example.com").unwrap();
        assert_eq!(bench.take_notes(), [""; 0]);
    }
}
