//! The input of a client's status line, which comes in the form of a hook's.

use super::{Hook, HookMoment, SessionEvent, Step, head};

impl Hook {
    /// None unless it tells how much of a usage limit is spent.
    pub fn read_quota(&self) -> Option<SessionEvent> {
        let client = self.sender?;
        let quota = Some(client.quota(&self.payload)?);
        Some(SessionEvent {
            client: client.name().to_owned(),
            agent: client.agent_name().to_owned(),
            folder: self.folder.clone(),
            session: self.session().and_then(head)?,
            step: Step { quota, ..Step::at(HookMoment::Quota) },
            ..SessionEvent::default()
        })
    }
}
