//! Finding the changes of hands. There is one when an agent on a device works on a task or a line
//! that another had last, so agents that work side by side on different things make none.

use std::{collections::BTreeMap, time::Duration};

use malote_store::RecordId;

use super::events::{Act, Actor, LabEvent};

/// An agent's acts that are no further apart belong to one arrival.
pub(super) const ARRIVAL: Duration = Duration::from_secs(15 * 60);

pub(super) struct ChangeOfHands<'a> {
    events: &'a [LabEvent],
    pub task: Option<RecordId>,
    /// The predecessor's last event, and the successor's first on the same work.
    last: usize,
    first: usize,
}

pub(super) fn find(events: &[LabEvent]) -> Vec<ChangeOfHands<'_>> {
    // By task or line: its last event.
    let mut latest = BTreeMap::<RecordId, usize>::new();
    let mut changes = Vec::<ChangeOfHands<'_>>::new();
    for (first, event) in events.iter().enumerate() {
        if let (Act::TakeUp(from), Some(line)) = (&event.act, event.line) {
            latest.extend(latest.get(from).map(|&last| (line, last)));
        }
        if !event.act.is_hands_on() {
            continue;
        }
        let keys = [event.task, event.line].into_iter().flatten();
        let last = keys.clone().find_map(|key| latest.get(&key).copied());
        latest.extend(keys.map(|key| (key, first)));
        let Some(last) = last.filter(|&last| events[last].actor != event.actor) else { continue };
        // One change shows on the line, and again on the task.
        let mut since = changes.iter().rev().take_while(|change| change.first > last);
        if since.any(|it| *it.from() == events[last].actor && *it.to() == event.actor) {
            continue;
        }
        let soon = events[first..].iter().take_while(|later| later.at.since(event.at) < ARRIVAL);
        let next_task =
            soon.filter(|later| later.actor == event.actor).find_map(|later| later.task);
        let left_task = events[last].task;
        if next_task.zip(left_task).is_none_or(|(next, left)| next == left) {
            changes.push(ChangeOfHands { events, task: next_task.or(left_task), last, first });
        }
    }
    changes
}

impl<'a> ChangeOfHands<'a> {
    pub fn left(&self) -> &'a LabEvent {
        &self.events[self.last]
    }

    pub fn from(&self) -> &'a Actor {
        &self.left().actor
    }

    pub fn to(&self) -> &'a Actor {
        &self.events[self.first].actor
    }

    /// All that happened until the successor came, newest first.
    pub fn past(&self) -> impl Iterator<Item = &'a LabEvent> {
        self.events[..self.first].iter().rev()
    }

    /// What the predecessor did on this work, newest first.
    pub fn before(&self) -> Vec<&'a LabEvent> {
        self.stint(self.left(), self.past())
    }

    /// What the successor did on this work, oldest first. It may begin with a prompt, elsewhere.
    pub fn after(&self) -> Vec<&'a LabEvent> {
        let first = &self.events[self.first];
        let mut arrival = vec![first];
        for event in
            self.events[self.last + 1..self.first].iter().rev().filter(|it| it.actor == first.actor)
        {
            if event.task.is_some_and(|task| Some(task) != self.task)
                || arrival[arrival.len() - 1].at.since(event.at) > ARRIVAL
            {
                break;
            }
            arrival.push(event);
        }
        arrival.reverse();
        arrival.extend(self.stint(first, self.events[self.first + 1..].iter()));
        arrival
    }

    /// Those of `events` that the actor of `anchor` did on this work, as far as another who had it.
    fn stint(
        &self,
        anchor: &LabEvent,
        events: impl Iterator<Item = &'a LabEvent>,
    ) -> Vec<&'a LabEvent> {
        let mut own = Vec::new();
        let mut line = anchor.line;
        let mut is_on_it = true;
        for event in events {
            let is_on_task = event.task.is_some() && event.task == self.task;
            if event.actor == anchor.actor {
                is_on_it = if event.task.is_some() { is_on_task } else { is_on_it };
                line = event.line.filter(|_| is_on_it).or(line);
                own.extend(is_on_it.then_some(event));
            } else if event.act.is_hands_on() {
                if is_on_task || (line.is_some() && event.line == line) {
                    break;
                }
            } else if matches!(event.act, Act::Evidence { .. })
                && (event.actor.agent.as_str(), event.actor.device)
                    == ("operator", anchor.actor.device)
            {
                // That is who `malote run` acts as in an agent's shell.
                own.extend((is_on_task || (is_on_it && event.task.is_none())).then_some(event));
            }
        }
        own
    }
}
