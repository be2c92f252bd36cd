//! Starting, finding and ending processes.

use std::{
    ffi::OsString,
    fs, io,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Command, ExitStatus},
};

use rustix::{
    fs::Mode,
    process::{self, Pid, Signal},
};
use tokio::signal::unix::{self as signals, SignalKind};

use crate::{BestEffort, platform::Stop};

/// While there is one, no request to stop ends the process by itself.
pub struct Stops([signals::Signal; 3]);

impl Stops {
    pub fn listen() -> io::Result<Self> {
        let [hangup, interrupt, terminate] =
            [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::terminate()]
                .map(signals::signal);
        Ok(Self([hangup?, interrupt?, terminate?]))
    }

    pub async fn next(&mut self) -> Stop {
        let [hangup, interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = hangup.recv() => Stop::Hangup,
            _ = interrupt.recv() => Stop::Interrupt,
            _ = terminate.recv() => Stop::Terminate,
        }
    }
}

fn pid(id: u32) -> io::Result<Pid> {
    Pid::from_raw(id.cast_signed().max(0)).ok_or_else(|| io::ErrorKind::NotFound.into())
}

pub fn is_running(id: u32) -> bool {
    pid(id).is_ok_and(|pid| process::test_kill_process(pid).is_ok()) && !is_zombie(id)
}

/// Whether it has exited, and only waits for its parent to collect it. Only Linux tells.
fn is_zombie(id: u32) -> bool {
    let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
    // The state is the first thread's. Until the others have ended too, its files are open.
    status.contains("\nState:\tZ") && status.contains("\nThreads:\t1\n")
}

pub fn pass_on(stop: Stop, id: u32) -> io::Result<()> {
    let signal = match stop {
        Stop::Hangup => Signal::HUP,
        Stop::Interrupt => Signal::INT,
        Stop::Terminate => Signal::TERM,
    };
    Ok(process::kill_process(pid(id)?, signal)?)
}

/// Lets `kill_group` end it with all that it starts.
pub fn lead_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

pub fn kill_group(leader: u32) -> io::Result<()> {
    Ok(process::kill_process_group(pid(leader)?, Signal::KILL)?)
}

/// The signal that ended it.
pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Puts a program in this one's place, before the same terminal. It returns only if that fails.
pub fn hand_over(command: &mut Command) -> io::Error {
    command.exec()
}

/// The same, for a program that needs the locks that this one holds.
pub fn restart(command: &mut Command) -> io::Error {
    command.exec()
}

/// The parent's half of keeping a child from its terminal's signals. Here the child does it all.
pub fn detach(command: &mut Command) -> &mut Command {
    command
}

/// The child's half.
pub fn leave_terminal() {
    process::setsid().best_effort();
}

pub fn send_output_to_errors() {
    rustix::stdio::dup2_stdout(io::stderr()).best_effort();
}

/// From now on, only this user can read what the process makes.
pub fn keep_files_private() {
    process::umask(Mode::RWXG | Mode::RWXO);
}

pub fn user_id() -> Option<u32> {
    Some(process::geteuid().as_raw())
}

/// The words that have the system's shell read a command.
pub fn through_shell(command: &str) -> Vec<OsString> {
    ["/bin/sh", "-c", command].map(OsString::from).into()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::process::{WaitId, WaitIdOptions};

    use super::*;

    #[test]
    fn a_process_that_has_exited_is_gone_before_its_parent_collects_it() {
        let mut child = Command::new("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
        assert!(is_running(child.id()));
        drop(child.stdin.take());
        let uncollected = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        process::waitid(WaitId::Pid(Pid::from_child(&child)), uncollected).unwrap();
        assert!(!is_running(child.id()));
        child.wait().unwrap();
    }
}
