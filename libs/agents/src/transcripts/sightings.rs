//! A step that both a hook and the transcript tell of is recorded once, whichever comes first.
//!
//! Sightings are counted, so a person who says "yes" twice has said it twice. Each is kept as 32
//! bits of a hash, until its twin comes or can no longer come.

use std::{collections::VecDeque, time::Duration};

use malote_base::Timestamp;
use serde::{Deserialize, Serialize};

use super::fingerprint;
use crate::hooks::{HookMoment, SessionEvent, Step};

/// A sub-agent makes many calls before its session's next hook reads of them.
const MOST_BY_HOOKS: usize = 3000;
const MOST_IN_TRANSCRIPT: usize = 100;
/// Hooks that are set up twice report one event within this.
const ECHO: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mark {
    Call(u32),
    Asked(u32),
    Said(u32),
}

impl Mark {
    fn of(event: &SessionEvent) -> Option<Self> {
        let hash = |text: &str| {
            let letters: String = text.split_whitespace().collect();
            fingerprint(letters.as_bytes())
        };
        let text = event.step.text.as_deref();
        match event.step.moment {
            HookMoment::Tool => event.id.as_deref().map(hash).map(Self::Call),
            HookMoment::Request => Some(Self::Asked(hash(text.unwrap_or_default()))),
            HookMoment::Remark | HookMoment::TurnEnd => text.map(hash).map(Self::Said),
            _ => None,
        }
    }
}

/// The steps of one session that only one side has told of so far, oldest first.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sightings {
    by_hooks: VecDeque<Mark>,
    in_transcript: VecDeque<Mark>,
    just_hooked: Vec<(Mark, Timestamp)>,
}

fn note(marks: &mut VecDeque<Mark>, mark: Mark, most: usize) {
    marks.push_back(mark);
    marks.drain(..marks.len().saturating_sub(most));
}

impl Sightings {
    /// Adds a transcript's next event to those that are to be recorded, unless a hook has told it.
    pub fn add_read(&mut self, mut event: SessionEvent, fresh: &mut Vec<SessionEvent>) {
        let moment = event.step.moment;
        self.in_transcript.retain(|mark| match mark {
            _ if event.subagent.is_some() => true,
            Mark::Call(_) => true,
            Mark::Asked(_) => !ends_turn(moment),
            Mark::Said(_) => !matches!(moment, HookMoment::Request | HookMoment::Tool),
        });
        let Some(mark) = Mark::of(&event) else { return fresh.push(event) };
        let Some(place) = self.by_hooks.iter().position(|&known| known == mark) else {
            note(&mut self.in_transcript, mark, MOST_IN_TRANSCRIPT);
            return fresh.push(event);
        };
        self.by_hooks.remove(place);
        // A client may write its transcript later than it runs its hooks. What then comes late must
        // not take the session back to where it was.
        match mark {
            Mark::Call(_) => {}
            Mark::Asked(_) => {
                self.by_hooks.drain(..place);
                drop_last(fresh, |step| ends_turn(step.moment) && step.text.is_none());
            }
            Mark::Said(_) => {
                drop_last(fresh, |step| step.moment == HookMoment::Remark);
                if fresh.iter().any(|it| it.step.moment != HookMoment::Quota) {
                    event.step = Step::at(HookMoment::TurnEnd);
                    fresh.push(event);
                }
            }
        }
    }

    /// Notes a hook's own event, which is to follow `fresh`. Of a step that is told twice, one
    /// telling is taken out of `fresh`, or `own` is left with nothing but its moment.
    pub fn add_hooked(
        &mut self,
        own: &mut SessionEvent,
        at: Timestamp,
        fresh: &mut Vec<SessionEvent>,
    ) {
        let Some(mark) = Mark::of(own) else { return };
        self.just_hooked.retain(|&(_, then)| at.since(then).max(then.since(at)) < ECHO);
        if self.just_hooked.iter().any(|&(known, _)| known == mark) {
            return own.strip();
        }
        // Only calls run side by side.
        self.just_hooked.retain(|(known, _)| matches!(known, Mark::Call(_)));
        self.just_hooked.push((mark, at));

        let Some(place) = self.in_transcript.iter().rposition(|&known| known == mark) else {
            return note(&mut self.by_hooks, mark, MOST_BY_HOOKS);
        };
        self.in_transcript.remove(place);
        let is_aside = |it: &SessionEvent| {
            it.step.moment == HookMoment::Quota || it.step == Step::at(own.step.moment)
        };
        let last = fresh.iter().rposition(|it| Mark::of(it) == Some(mark) || !is_aside(it));
        match last.filter(|&last| Mark::of(&fresh[last]) == Some(mark)) {
            // The node answers the last step. A transcript may tell more of a call than its hook.
            Some(last) if matches!(mark, Mark::Call(_)) => own.step = fresh.remove(last).step,
            Some(last) => drop(fresh.remove(last)),
            None => own.strip(),
        }
    }
}

fn drop_last(events: &mut Vec<SessionEvent>, is_dropped: impl Fn(&Step) -> bool) {
    events.truncate(events.iter().rposition(|it| !is_dropped(&it.step)).map_or(0, |last| last + 1));
}

fn ends_turn(moment: HookMoment) -> bool {
    matches!(moment, HookMoment::TurnEnd | HookMoment::Abort | HookMoment::UsageLimit)
}

impl SessionEvent {
    /// Leaves it only its moment, for a step that is recorded from the transcript.
    pub fn strip(&mut self) {
        self.step = Step::at(self.step.moment);
        self.id = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `?` a request, `~` a remark, `.` the end of a turn, `$` a call, `!` a limit.
    const SIGNS: [(&str, HookMoment); 5] = [
        ("?", HookMoment::Request),
        ("~", HookMoment::Remark),
        (".", HookMoment::TurnEnd),
        ("$", HookMoment::Tool),
        ("!", HookMoment::UsageLimit),
    ];

    fn event(word: &str) -> SessionEvent {
        let (sign, text) = word.split_at(1);
        let (_, moment) = SIGNS.into_iter().find(|(known, _)| *known == sign).unwrap();
        let id = (moment == HookMoment::Tool).then(|| text.to_owned());
        SessionEvent { id, step: Step::saying(moment, Some(text)), ..SessionEvent::default() }
    }

    fn word(event: &SessionEvent) -> String {
        let (sign, _) = SIGNS.into_iter().find(|(_, it)| *it == event.step.moment).unwrap();
        [sign, event.step.text.as_deref().unwrap_or_default()].concat()
    }

    /// Each hook is what is new in the transcript, and then its own event.
    fn recorded(hooks: &str) -> String {
        let mut sightings = Sightings::default();
        let mut all = Vec::new();
        for hook in hooks.split(" | ") {
            let mut fresh = Vec::new();
            let mut read: Vec<_> = hook.split(' ').map(event).collect();
            let mut own = read.pop().unwrap();
            read.into_iter().for_each(|event| sightings.add_read(event, &mut fresh));
            sightings.add_hooked(&mut own, Timestamp(0), &mut fresh);
            all.extend(fresh.iter().chain([&own]).map(word));
            sightings = serde_json::from_value(serde_json::json!(sightings)).unwrap();
        }
        all.join(" ")
    }

    #[test]
    fn each_step_is_recorded_once_whichever_side_tells_it_first() {
        let cases = [
            ("the hook first", "?go | ?go ~hm $a | $a .ok | .ok ?more", "?go ~hm $a .ok ?more"),
            ("the transcript first", "?go ?go | ~hm $a $a | ~ok . .ok", "?go ~hm $a . .ok"),
            ("calls side by side", "$a $b $a | $b", "$a $b $ $"),
            ("yes twice", "?yes | ?yes .k | .k ?yes | ?yes .k", "?yes .k ?yes .k"),
            ("yes before any hook", "?yes $a .k ?yes | ?yes $b", "?yes $a .k ?yes $b"),
            ("yes again in mid-turn", "?yes | ?yes ?yes $a", "?yes ?yes $a"),
            ("doubled hooks", "?yes | ?yes | ?yes $a | $a | $a ?yes .k", "?yes ? $a $ ?yes .k"),
            ("a late remark", "$a | .ok | ~hm $a ~ok ?next", "$a .ok ?next"),
            ("a late prompt", "$a | .ok | $a ?also .ok !", "$a .ok ?also . !"),
            ("a late limit", "! | ?again | ! ?again $a", "! ?again $a"),
        ];
        for (case, hooks, expected) in cases {
            assert_eq!(recorded(hooks), expected, "{case}");
        }
    }
}
