//! What a successor needs. The script adds a fact at the moment that it is first written down
//! anywhere, and drops it when it stops being true. Nothing here looks at the brief.

/// In the order in which a handoff file gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// What the person first asked for.
    Request,
    /// Of the latest checkpoint.
    NextStep,
    /// The task's title and acceptance criteria.
    Contract,
    /// What the person added in later turns.
    Instruction,
    /// Each that is open.
    Blocker,
    /// The command and the error line of each check whose last run failed.
    Failure,
    /// Each unfinished item of the latest plan.
    Plan,
    /// Each that was made in this work.
    Decision,
    /// Each thing that was tried in this work, and failed.
    DeadEnd,
    /// Each that was edited in this work.
    File,
    /// The charter's constraints, and an old decision on the work's subject.
    Rule,
    /// What once solved the error that a check now fails with.
    Solution,
}

#[derive(Clone, Default)]
pub struct Needs(Vec<(Kind, String)>);

impl Needs {
    pub fn add(&mut self, kind: Kind, fact: &str) {
        if self.0.iter().all(|(_, known)| known != fact) {
            self.0.push((kind, fact.to_owned()));
            self.0.sort_by_key(|&(kind, _)| kind);
        }
    }

    pub fn remove(&mut self, fact: &str) {
        self.0.retain(|(_, known)| known != fact);
    }

    pub fn replace<'a>(&mut self, kind: Kind, facts: impl IntoIterator<Item = &'a String>) {
        self.0.retain(|&(known, _)| known != kind);
        facts.into_iter().for_each(|fact| self.add(kind, fact));
    }

    pub fn all(&self) -> impl Iterator<Item = (Kind, &str)> {
        self.0.iter().map(|(kind, fact)| (*kind, fact.as_str()))
    }
}
