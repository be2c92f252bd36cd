//! Which handoffs and messages wait for someone.

use malote_api::{
    Result,
    mail::{Delivery, InboxItem, MailMessage, MessageKind},
};
use malote_records::{
    Context,
    mail::{self, Newest},
};

use super::Sample;

/// An unread handoff asks nothing more once its task was finished by another checkpoint.
pub(super) fn is_still_asked(handoff: &Delivery) -> bool {
    let finished_by = handoff.task.as_ref().and_then(|task| task.completion_checkpoint_id);
    finished_by.is_none_or(|checkpoint| checkpoint == handoff.checkpoint_id)
}

/// The questions that nobody has resolved, whoever was asked; newest first.
pub fn open_questions(context: &Context<'_>, most: usize) -> Result<Sample<MailMessage>> {
    Ok(mail::unanswered(context, MessageKind::Question, most)?.into())
}

/// The newest of what was sent to the caller.
pub struct CallersMail {
    pub deliveries: Newest<Delivery>,
    pub inbox: Newest<InboxItem>,
    /// The questions and the requests for review that it has not resolved.
    pub unresolved: Newest<MailMessage>,
}

impl CallersMail {
    pub fn read(context: &Context<'_>, most: usize) -> Result<Self> {
        Ok(Self {
            deliveries: mail::newest_deliveries(context, most)?,
            inbox: mail::newest_messages(context, most)?,
            unresolved: mail::unresolved(context, most)?,
        })
    }

    /// Those that it has yet to take up.
    pub fn handoffs(&self) -> Sample<&Delivery> {
        let Newest { open_total, open, .. } = &self.deliveries;
        Sample { total: *open_total, items: open.iter().collect() }.only(|it| is_still_asked(it))
    }

    /// The messages that ask something of it: the unresolved ones, and then unread handoffs.
    pub fn asking(&self) -> Vec<&MailMessage> {
        let unread = self.inbox.open.iter().map(|item| &item.message);
        let handed = unread.filter(|message| message.kind == MessageKind::Handoff);
        self.unresolved.open.iter().chain(handed).collect()
    }

    /// Its unread messages, less those that a report has shown elsewhere.
    pub fn unread_besides(&self, shown: &[&MailMessage]) -> Sample<&MailMessage> {
        let items = self.inbox.open.iter().map(|item| &item.message).collect();
        let unread = Sample { total: self.inbox.open_total, items };
        unread.only(|message| shown.iter().all(|shown| shown.id != message.id))
    }
}
