//! What waits for the person. Each list has the newest first.

use malote_api::{
    Result,
    board::Card,
    conflicts::Conflict,
    governance::{GovernedStatus, approvals::Approval, blockers::Blocker, decisions::Decision},
    mail::{Delivery, MailMessage, MessageKind},
    tasks::{Task, TaskStatus},
};
use malote_records::{
    Context, board,
    governance::{self, GovernedKind, GovernedShelf},
    mail,
};

use super::{Sample, governed, mail::is_still_asked, obstacles, tasks};
use crate::conflicts;

pub fn approvals(context: &Context<'_>, most: usize) -> Result<Sample<Approval>> {
    governed::live(context, GovernedKind::Approval, Vec::new(), most, governance::approval)
}

pub fn proposed_decisions(context: &Context<'_>, most: usize) -> Result<Sample<Decision>> {
    let shelf = GovernedShelf::Status(GovernedStatus::Proposed);
    governance::newest(context, GovernedKind::Decision, shelf, most, governance::decision)
        .map(Sample::from)
}

pub fn tasks_in_review(context: &Context<'_>, most: usize) -> Result<Sample<Task>> {
    tasks::with_status(context, TaskStatus::InReview, most)
}

/// One that is mitigated is still in the way, but the work goes on around it.
fn unmitigated_blockers(context: &Context<'_>, most: usize) -> Result<Sample<Blocker>> {
    let shelf = GovernedShelf::Status(GovernedStatus::Open);
    governance::newest(context, GovernedKind::Blocker, shelf, most, governance::blocker)
        .map(Sample::from)
}

/// All of it, where the caller is the person.
pub struct ForThePerson {
    pub questions: Sample<MailMessage>,
    pub reviews: Sample<MailMessage>,
    pub handoffs: Sample<Delivery>,
    pub approvals: Sample<Approval>,
    pub decisions: Sample<Decision>,
    pub blockers: Sample<Blocker>,
    pub cards: Sample<Card>,
    pub tasks_in_review: Sample<Task>,
    pub blocked_tasks: Sample<Task>,
    pub conflicts: Sample<Conflict>,
}

/// Up to `most` of each kind.
pub fn for_the_person(context: &Context<'_>, most: usize) -> Result<ForThePerson> {
    Ok(ForThePerson {
        questions: mail::asked_by_others(context, MessageKind::Question, most)?.into(),
        reviews: mail::asked_by_others(context, MessageKind::Review, most)?.into(),
        handoffs: Sample::from(mail::deliveries_by_name(context, most)?).only(is_still_asked),
        approvals: approvals(context, most)?,
        decisions: proposed_decisions(context, most)?,
        blockers: unmitigated_blockers(context, most)?,
        cards: board::needing_owner(context, most)?.into(),
        tasks_in_review: tasks_in_review(context, most)?,
        blocked_tasks: obstacles::blocked_tasks(context, most)?,
        conflicts: conflicts::open(context, most)?.into(),
    })
}
