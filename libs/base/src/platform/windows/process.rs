use std::{
    ffi::OsString,
    io,
    os::windows::process::CommandExt,
    process::{self, Command, ExitStatus},
};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};

use crate::platform::Stop;

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const CREATE_NO_WINDOW: u32 = 0x800_0000;

pub struct Stops(CtrlClose, CtrlC, CtrlBreak);

impl Stops {
    pub fn listen() -> io::Result<Self> {
        Ok(Self(ctrl_close()?, ctrl_c()?, ctrl_break()?))
    }

    pub async fn next(&mut self) -> Stop {
        tokio::select! {
            _ = self.0.recv() => Stop::Hangup,
            _ = self.1.recv() => Stop::Interrupt,
            _ = self.2.recv() => Stop::Terminate,
        }
    }
}

pub fn is_running(id: u32) -> bool {
    let mut system = System::new();
    let pid = Pid::from_u32(id);
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        true,
        ProcessRefreshKind::nothing(),
    );
    system.process(pid).is_some()
}

/// One process cannot be sent a console's event, so it is ended.
pub fn pass_on(_: Stop, id: u32) -> io::Result<()> {
    kill_group(id)
}

pub fn lead_group(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP)
}

pub fn kill_group(leader: u32) -> io::Result<()> {
    // The id of one that has ended may be another's by now.
    if !is_running(leader) {
        return Ok(());
    }
    Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output().map(drop)
}

pub fn signal_of(_: ExitStatus) -> Option<i32> {
    None
}

pub fn hand_over(command: &mut Command) -> io::Error {
    // Ctrl-C is then the other program's alone.
    let _stops = Stops::listen();
    match command.status() {
        Ok(status) => process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

pub fn restart(command: &mut Command) -> io::Error {
    match command.spawn() {
        Ok(_) => process::exit(0),
        Err(error) => error,
    }
}

pub fn detach(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW)
}

/// `detach` has given it a console of its own.
pub fn leave_terminal() {}

/// Safe code cannot replace a standard handle here.
pub fn send_output_to_errors() {}

/// Files have the permissions of their folder, which by default is in the user's profile.
pub fn keep_files_private() {}

pub fn user_id() -> Option<u32> {
    None
}

/// Git for Windows brings this shell, so a project's commands read the same on every system.
pub fn through_shell(command: &str) -> Vec<OsString> {
    ["sh", "-c", command].map(OsString::from).into()
}
