//! The threads that run jobs. They are started as jobs come, and end when none waits.

use std::{
    collections::VecDeque,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread,
};

use crate::BestEffort;

/// Most jobs wait for git or the disk, so there are more than there are cores.
const MOST_THREADS: usize = 32;

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Job>,
    threads: usize,
}

#[derive(Clone, Default)]
struct JobQueue(Arc<Mutex<Queue>>);

impl JobQueue {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// With none left, the thread that asks no longer counts.
    fn next(&self) -> Option<Job> {
        let mut queue = self.lock();
        let job = queue.waiting.pop_front();
        queue.threads -= usize::from(job.is_none());
        job
    }

    fn work(&self) {
        while let Some(job) = self.next() {
            // Or this thread would count for good. The panic's hook has reported it.
            if catch_unwind(AssertUnwindSafe(job)).is_err() {
                tracing::debug!("a job panicked");
            }
        }
    }
}

#[derive(Clone)]
pub struct Workers {
    shared: JobQueue,
    /// Wakes a thread that is kept for when the system gives no other.
    reserve: mpsc::Sender<()>,
}

impl Workers {
    pub fn start() -> io::Result<Self> {
        let (reserve, calls) = mpsc::channel();
        let workers = Self { shared: JobQueue::default(), reserve };
        let shared = workers.shared.clone();
        thread::Builder::new().spawn(move || calls.iter().for_each(|()| shared.work()))?;
        Ok(workers)
    }

    /// Jobs begin in the order in which they are given.
    pub fn run(&self, job: impl FnOnce() + Send + 'static) {
        let mut queue = self.shared.lock();
        queue.waiting.push_back(Box::new(job));
        if queue.threads == MOST_THREADS {
            return;
        }
        queue.threads += 1;
        drop(queue);
        let shared = self.shared.clone();
        if let Err(error) = thread::Builder::new().spawn(move || shared.work()) {
            tracing::warn!(%error, "the system gives no new thread, so jobs take turns");
            self.reserve.send(()).best_effort();
        }
    }
}
