//! Running an operation's function for a caller.

use std::{cell::RefCell, sync::Arc};

use malote_api::{Caller, Profile, Result};
use malote_index::Searcher;
use malote_records::{
    Context,
    context::{Asides, DeferredAction},
    survey::{Answers, Survey},
};
use malote_store::{Role, SpaceId, View};

use crate::{Later, Machine, recorder::schedule};

/// A call's caller, name and project.
#[derive(Clone)]
pub struct CallScope {
    pub caller: Arc<Caller>,
    pub agent: String,
    pub space: SpaceId,
    /// The same when a call is sent again.
    pub request: u128,
    /// For a read that uses the search index if it is ready.
    pub searcher: Option<Searcher>,
    /// The hash of the caller's work tree, for a write that needs evidence on it.
    pub tree: Option<String>,
}

impl CallScope {
    /// For what the node reads of its own accord.
    pub fn of_the_node() -> Self {
        let caller = Caller {
            agent: "malote".into(),
            role: Role::Observer,
            mcp: None,
            profile: Profile::Core,
            language: None,
            workplace: Arc::default(),
            detector: Default::default(),
            remote: None,
        };
        Self {
            agent: caller.agent.clone(),
            caller: Arc::new(caller),
            space: SpaceId::DEVICE,
            request: 0,
            searcher: None,
            tree: None,
        }
    }

    /// The node reads the call's project, free of a door's limits on size, and sees no more than
    /// the caller.
    pub fn unlimited(&self) -> Self {
        let mut own = Self::of_the_node();
        own.space = self.space;
        Arc::make_mut(&mut own.caller).remote = self.caller.remote.clone();
        own
    }
}

impl Machine {
    /// Of the call's project, and with only what its caller may see.
    pub fn view_for<'a>(&'a self, scope: &'a CallScope) -> View<'a> {
        scope.caller.narrow(self.store.view(scope.space))
    }

    /// The same for a call that has no project.
    pub fn view_of<'a>(&'a self, caller: &'a Caller) -> View<'a> {
        caller.narrow(self.store.view(SpaceId::DEVICE))
    }

    /// The spaces that this device holds, and that do not exist for the caller.
    pub fn hidden_from(&self, caller: &Caller) -> Result<Vec<SpaceId>> {
        let seen = self.view_of(caller);
        let all = self.store.view(SpaceId::DEVICE).spaces()?;
        Ok(all.into_iter().map(|space| space.id).filter(|&space| !seen.sees(space)).collect())
    }

    /// Runs a function that only reads, and then does what it left aside.
    pub fn within<T>(
        &mut self,
        scope: &CallScope,
        read: impl FnOnce(&Context<'_>) -> Result<T>,
    ) -> Result<T> {
        let ran = self.run(scope, &Answers::new(), read);
        self.settle(ran)
    }

    /// The same, for a function that may ask about the disk, and is then run again.
    pub fn consult<T: 'static>(
        &mut self,
        scope: CallScope,
        read: impl Fn(&Context<'_>) -> Result<T> + Send + 'static,
    ) -> Result<Later<T>> {
        match self.run(&scope, &Answers::new(), &read) {
            (Ok(_), Asides { questions, .. }) if !questions.is_empty() => {
                Ok(Later::job(move || {
                    let answers = Survey::answer(questions);
                    Ok(move |machine: &mut Self| {
                        machine.settle(machine.run(&scope, &answers, read))
                    })
                }))
            }
            ran => self.settle(ran).map(Later::Now),
        }
    }

    fn run<T>(
        &self,
        scope: &CallScope,
        answers: &Answers,
        read: impl FnOnce(&Context<'_>) -> Result<T>,
    ) -> (Result<T>, Asides) {
        let asides = RefCell::new(Asides::default());
        let result = read(&Context {
            view: self.view_for(scope),
            now: self.now,
            caller: &scope.caller,
            agent: &scope.agent,
            device: self.store.device(),
            own_name: &self.device_name,
            sessions: &self.sessions,
            store: &self.store,
            blobs: &self.host.blobs,
            protocol: &self.protocol,
            asides: &asides,
            answers,
            searcher: scope.searcher.as_ref(),
            tree: scope.tree.as_deref(),
            language: scope.caller.language.unwrap_or(self.host.language),
        });
        (result, asides.into_inner())
    }

    fn settle<T>(&mut self, (result, asides): (Result<T>, Asides)) -> Result<T> {
        self.notes.extend(asides.notes);
        let value = result?;
        asides.deferred.into_iter().try_for_each(|action| self.carry_out(action))?;
        Ok(value)
    }

    fn carry_out(&mut self, action: DeferredAction) -> Result<()> {
        match action {
            DeferredAction::Trace(leave) => {
                let draft = self.draft();
                leave(&mut self.store, draft);
            }
            DeferredAction::ListLinks => self.links_changed = true,
            DeferredAction::ForgetCutResults => self.cut_results = Default::default(),
            DeferredAction::TakeSnapshot { request, at_once } => {
                schedule::schedule(self, request, at_once)?
            }
        }
        Ok(())
    }
}
