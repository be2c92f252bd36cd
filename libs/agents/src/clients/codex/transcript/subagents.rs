//! What sub-agents found, in the three ways in which their parent is told.

use super::calls::{Done, other};
use crate::{
    hooks::{Delegation, Step, head},
    transcripts::{LazyObject, key_of},
};

/// The result of `wait_agent`.
pub fn waited_for(result: &str) -> Vec<Done> {
    let states = LazyObject::of(result).object("status");
    states.names().filter_map(|id| found(id, &states.object(id).text("completed")?)).collect()
}

/// A notice that is given to the model as if the person had written it.
pub fn notified(text: &str) -> Option<Done> {
    let notice = text.trim().strip_prefix("<subagent_notification>")?;
    let notice = LazyObject::of(notice.strip_suffix("</subagent_notification>")?);
    let id = notice.text("agent_path").or_else(|| notice.text("agent_id"))?;
    found(&id, &notice.object("status").text("completed")?)
}

/// A message from one agent to another.
pub fn messaged(message: &LazyObject) -> Option<Done> {
    let text = message.texts("content").concat();
    let (_, answer) = text.strip_prefix("Message Type: FINAL_ANSWER")?.split_once("\nPayload:")?;
    found(message.word("author"), answer)
}

/// Its id is the same however often, and in whichever way, the parent is told.
fn found(agent: &str, text: &str) -> Option<Done> {
    let text = head(text)?;
    let id = format!("found-{:x}", key_of(&[agent, &text]));
    let delegation = Some(Delegation { id: head(agent), asked: None, found: Some(text) });
    Some(Done { id, deed: other(Step { delegation, ..Step::default() }), lines: Vec::new() })
}
