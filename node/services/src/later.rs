//! A result that takes a wait, or a job on another thread.

use malote_api::{OpError, Result, operation::to_json};
use malote_store::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::Machine;

pub enum Poll<T> {
    Ready(T),
    /// Ask again after any event, and at this time at the latest.
    Until(Timestamp),
    /// The wait is over, and this follows.
    Then(Later<T>),
}

pub type Waiting<T> = Box<dyn FnMut(&mut Machine) -> Result<Poll<T>> + Send>;

/// The result of a control operation.
pub enum Later<T> {
    Now(T),
    Wait(Waiting<T>),
    /// Slow work for another thread.
    Job(Box<dyn FnOnce() -> Result<Sequel<T>> + Send>),
}

/// What is left to do on the core's thread after a job.
pub type Sequel<T> = Box<dyn FnOnce(&mut Machine) -> Result<Later<T>> + Send>;

impl<T: 'static> Later<T> {
    pub fn job<S: FnOnce(&mut Machine) -> Result<T> + Send + 'static>(
        work: impl FnOnce() -> Result<S> + Send + 'static,
    ) -> Self {
        Self::chain(|| work().map(|sequel| |machine: &mut Machine| sequel(machine).map(Self::Now)))
    }

    /// A job whose sequel may go on to wait, or to another job.
    pub fn chain<S: FnOnce(&mut Machine) -> Result<Self> + Send + 'static>(
        work: impl FnOnce() -> Result<S> + Send + 'static,
    ) -> Self {
        Self::Job(Box::new(|| Ok(Box::new(work()?))))
    }

    /// A job that gives the result by itself.
    pub fn off_thread(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self
    where
        T: Send,
    {
        Self::job(|| work().map(|result| |_: &mut Machine| Ok(result)))
    }

    /// Goes on with `next`, once this has its result.
    pub fn then<U: 'static>(
        self,
        machine: &mut Machine,
        next: impl FnOnce(&mut Machine, T) -> Result<Later<U>> + Send + 'static,
    ) -> Result<Later<U>> {
        Ok(match self {
            Self::Now(result) => next(machine, result)?,
            Self::Job(job) => Later::chain(|| {
                job().map(|sequel| |machine: &mut Machine| sequel(machine)?.then(machine, next))
            }),
            Self::Wait(mut poll) => {
                let mut next = Some(next);
                Later::Wait(Box::new(move |machine| {
                    let done = match poll(machine)? {
                        Poll::Until(time) => return Ok(Poll::Until(time)),
                        Poll::Ready(result) => Self::Now(result),
                        Poll::Then(later) => later,
                    };
                    let next =
                        next.take().ok_or_else(|| OpError::internal("a wait ended twice"))?;
                    done.then(machine, next).map(Poll::Then)
                }))
            }
        })
    }
}

impl<T: Serialize + 'static> Later<T> {
    pub fn into_json(self, machine: &mut Machine) -> Result<Later<Value>> {
        self.then(machine, |_, output| to_json(output).map(Later::Now))
    }
}
