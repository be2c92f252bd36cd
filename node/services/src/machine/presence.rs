//! A caller's name, and the renewal of its leases.

use std::{path::PathBuf, time::Duration};

use malote_api::{
    Result, SessionId,
    input::{self, MAX_NAME},
};
use malote_records::tasks;
use malote_store::{Authorship, RecordId, Role, Timestamp};
use malote_views::history;

use crate::{CallScope, Machine};

/// How long a look at a caller's leases holds, if nobody else does anything.
const ATTENDANCE_LASTS: Duration = Duration::from_secs(1);

/// Whose leases were last looked after, and when.
pub struct Attended {
    who: Attendee,
    at: Timestamp,
}

/// All that decides which leases are a caller's.
#[derive(PartialEq)]
struct Attendee {
    session: Option<SessionId>,
    worktree: Option<PathBuf>,
    credential: Option<RecordId>,
    agent: String,
    is_named: bool,
}

impl Machine {
    /// Any call shows that its agent is active.
    pub fn attend(&mut self, scope: &CallScope, is_named: bool) -> Result<()> {
        let who = Attendee {
            session: scope.caller.mcp,
            worktree: scope.caller.workplace.worktree.clone(),
            credential: scope.caller.credential().map(|credential| credential.id),
            agent: scope.agent.clone(),
            is_named,
        };
        let recent = |last: &Attended| {
            last.who == who && (last.at..last.at + ATTENDANCE_LASTS).contains(&self.now)
        };
        let is_idle =
            scope.caller.role == Role::Observer || self.backups.check_not_restoring().is_err();
        if is_idle || self.attended.as_ref().is_some_and(recent) {
            return Ok(());
        }
        let mut seed = self.draft();
        for (space, agent, draft) in
            self.within(scope, |context| tasks::attend(context, is_named, &mut seed))?
        {
            match self.store.write(
                draft,
                Authorship {
                    space,
                    agent: &agent,
                    kind: history::RENEWAL,
                    time: self.now,
                    receipt: None,
                },
            ) {
                // A device that may no longer write just lets its leases run out.
                Ok(_) | Err(malote_store::Error::Refused(_)) => {}
                Err(fault) => return Err(fault.into()),
            }
        }
        self.attended = Some(Attended { who, at: self.now });
        Ok(())
    }

    pub fn clean_agent(&mut self, name: &str) -> Result<String> {
        match &self.last_agent {
            Some(clean) if clean == name => Ok(clean.clone()),
            _ => Ok(self.last_agent.insert(input::clean_name(name, "agent", MAX_NAME)?).clone()),
        }
    }
}
