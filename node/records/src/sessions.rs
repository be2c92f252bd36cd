//! Which MCP sessions are live.

use std::{collections::BTreeMap, sync::Arc};

use malote_api::SessionId;

pub struct LiveSessions {
    /// A session can have its next connection before its last is seen to close.
    connections: BTreeMap<SessionId, u32>,
    may_return: Arc<dyn Fn(SessionId) -> bool + Send + Sync>,
}

impl LiveSessions {
    pub fn new(may_return: Arc<dyn Fn(SessionId) -> bool + Send + Sync>) -> Self {
        Self { connections: BTreeMap::new(), may_return }
    }

    pub fn connected(&mut self, session: SessionId) {
        *self.connections.entry(session).or_default() += 1;
    }

    pub fn disconnected(&mut self, session: SessionId) {
        self.connections.entry(session).and_modify(|count| *count -= 1);
        // A zero is kept for as long as it says more than having no row would.
        self.connections.retain(|&session, &mut count| count > 0 || (self.may_return)(session));
    }

    pub fn is_live(&self, session: SessionId) -> bool {
        self.connections
            .get(&session)
            .map_or_else(|| (self.may_return)(session), |&count| count > 0)
    }
}
