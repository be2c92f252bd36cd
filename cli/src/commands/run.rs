//! `malote run`: a command, with its output and exit code passed through, recorded as evidence.

use std::{
    ffi::OsString,
    io,
    io::{ErrorKind, IsTerminal, Read, Write},
    process,
    process::{Command, ExitCode, ExitStatus, Stdio},
    sync::{Arc, Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use clap::Args;
use malote_agents::hooks;
use malote_api::{
    Code, OpError, checkpoints::CheckOutcome, evidence::RecordRun, input::Id, tasks::GetTask,
};
use malote_base::{
    BestEffort, Timestamp,
    platform::{Stop, process as system, process::Stops},
};
use malote_checks::{Line, Place};
use malote_worktree::{Tree, Workplace};
use serde_json::json;

use crate::{
    hooks::outbox,
    outcome,
    outcome::{Outcome, Result, aside, shown},
    output, render,
    render::{DIM, paint, word},
    session::Session,
};

/// More than `hooks::tail` keeps, so that it makes the cut, and not through a secret.
const KEPT_BYTES: usize = 33 << 10;
/// A process that the command left running may hold its pipes open for ever.
const DRAIN_PATIENCE: Duration = Duration::from_millis(200);
pub const UNKNOWN_RESULT: &str = "neither the exit code nor the output shows that the check \
    ran and passed (run it with no pipe or command after it)";

#[derive(Args)]
pub struct RunCommand {
    /// The task that it is evidence for [default: the one you hold]
    #[arg(long)]
    task: Option<String>,
    /// The command and its arguments; no shell reads them
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(system::signal_of(status).map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// The end of a command's output, and whether a thread is still passing some on.
#[derive(Default)]
struct Seen {
    tail: Vec<u8>,
    writers: usize,
    chunks: u64,
}

fn pass_on(
    mut from: impl Read + Send + 'static,
    mut to: impl Write + Send + 'static,
    seen: Arc<Mutex<Seen>>,
    done: mpsc::Sender<()>,
) {
    thread::spawn(move || {
        let _done = done;
        let mut buffer = vec![0; 1 << 16];
        let note = |change: &dyn Fn(&mut Seen)| {
            seen.lock().map(|mut seen| change(&mut seen)).best_effort()
        };
        while let Ok(read @ 1..) = from.read(&mut buffer) {
            note(&|seen| {
                seen.tail.extend(&buffer[..read]);
                seen.tail.drain(..seen.tail.len().saturating_sub(KEPT_BYTES));
                seen.writers += 1;
                seen.chunks += 1;
            });
            let written = to.write_all(&buffer[..read]).and_then(|()| to.flush());
            note(&|seen| seen.writers -= 1);
            // The command then finds its reader gone, as it would have without Malote.
            if written.is_err() {
                output::note(written);
                break;
            }
        }
    });
}

impl RunCommand {
    /// Its exit code and the end of its output. A terminal is left to the command, unread,
    /// unless it `reads_all`.
    async fn execute(&self, keeps_stdout: bool, reads_all: bool) -> io::Result<(u8, String)> {
        let piped_unless = |is_terminal: bool| {
            if is_terminal && !reads_all { Stdio::inherit() } else { Stdio::piped() }
        };
        let mut stops = Stops::listen()?;
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .stdout(piped_unless(io::stdout().is_terminal() && !keeps_stdout))
            .stderr(piped_unless(io::stderr().is_terminal()));
        let mut child = command.spawn()?;
        let seen = Arc::<Mutex<Seen>>::default();
        let (done, all_done) = mpsc::channel();
        let pid = child.id();
        match child.stdout.take() {
            Some(pipe) if keeps_stdout => pass_on(pipe, io::stderr(), seen.clone(), done.clone()),
            Some(pipe) => pass_on(pipe, io::stdout(), seen.clone(), done.clone()),
            None => {}
        }
        child
            .stderr
            .take()
            .into_iter()
            .zip([done])
            .for_each(|(pipe, done)| pass_on(pipe, io::stderr(), seen.clone(), done));

        let mut ended = tokio::task::spawn_blocking(move || child.wait());
        let status = loop {
            let stop = tokio::select! {
                status = &mut ended => break status??,
                stop = stops.next() => stop,
            };
            // A terminal has sent an interrupt to the command as well.
            if stop != Stop::Interrupt || !io::stdin().is_terminal() {
                system::pass_on(stop, pid).best_effort();
            }
        };
        // What the pipes held at its exit is at most a few chunks, however slow the reader is.
        let progress = || seen.lock().map_or((0, 0), |seen| (seen.writers, seen.chunks));
        let (_, at_exit) = progress();
        while all_done.recv_timeout(DRAIN_PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout)
            && matches!(progress(), (1.., chunks) if chunks < at_exit + 4)
        {}
        let tail = seen
            .lock()
            .map(|seen| String::from_utf8_lossy(&seen.tail).into_owned())
            .unwrap_or_default();
        Ok((exit_code(status), hooks::tail(&tail).unwrap_or_default()))
    }

    pub async fn run(self, session: &Session) -> Result {
        let workplace = Workplace::of(&session.folder);
        let as_json = session.global.json;
        let is_linked = session.global.project.is_some() || session.home.may_link(&workplace);
        // A mistyped task must not cost the record of a long run.
        if let Some(task) = &self.task
            && let Err(error) = session.call(&GetTask { task_id: Id::new(task) }).await
            && error.code != Code::Sandboxed
        {
            return Err(error);
        }
        let root = workplace.worktree.as_deref().filter(|_| is_linked);
        let before = root.and_then(|root| Tree::read(root).ok());
        let started = Instant::now();
        let words = self
            .command
            .iter()
            .map(|word| word.to_string_lossy().replace(char::REPLACEMENT_CHARACTER, "?"));
        // The same words in another folder are another check.
        let inside = root.and_then(|root| session.folder.strip_prefix(root).ok()?.to_str());
        let way = inside
            .filter(|path| !path.is_empty())
            .map(|path| format!("cd {} && ", shell_words::quote(path)));
        let command = way.unwrap_or_default() + &shell_words::join(words);
        // A check that is piped has no terminal anyway, and only its output tells how it went.
        let reads_all = Line::read(&command, Place::default()).filters_a_check();
        let has_terminal = (io::stdout().is_terminal() && !as_json) || io::stderr().is_terminal();
        let (code, output) = match self.execute(as_json, reads_all).await {
            Ok(ran) => ran,
            Err(error) => {
                let hint = "Nothing was recorded. For a pipe or a list of commands, use `malote \
                    run -- sh -c '…'`.";
                outcome::print(
                    Err(OpError::new(
                        Code::CommandFailed,
                        format!("{} does not start: {error}", self.command[0].display()),
                        hint,
                    )),
                    as_json,
                );
                return Ok(Outcome::Printed(ExitCode::from(
                    if error.kind() == ErrorKind::NotFound { 127 } else { 126 },
                )));
            }
        };
        let duration_ms = started.elapsed().as_millis() as u64;
        let tree = root.zip(before).and_then(|(root, before)| {
            let tree = before.with_output(Tree::read(root).ok()?);
            tree.hash(root).ok().map(|hash| (tree, hash))
        });
        let key = format!("{:016}-{}", Timestamp::now().0, process::id());
        let run = RecordRun {
            key,
            command,
            exit_code: code.into(),
            duration_ms,
            output,
            is_partly_unread: has_terminal && !reads_all,
            task_id: self.task,
            tree,
        };

        let recorded = match is_linked {
            true => session.call(&run).await,
            false => Err(OpError::new(
                Code::NoProject,
                "this folder is in no project",
                "Run `malote init` here.",
            )),
        };
        let (report, note) = match recorded {
            Ok(evidence) => {
                let doubt = match evidence.check.outcome {
                    CheckOutcome::Unknown => format!(", since {UNKNOWN_RESULT}"),
                    _ => String::new(),
                };
                let note = format!(
                    "recorded as evidence {:.8}: {}{doubt}; {}",
                    evidence.id,
                    word(evidence.check.outcome),
                    render::line(&evidence.explanation)
                );
                (evidence.json, note)
            }
            Err(error) => match (error.code == Code::Sandboxed)
                .then(|| outbox::leave(&session.home, &workplace, session.agent(), run))
            {
                Some(Ok(())) => (
                    json!({ "exitCode": code, "pending": true }),
                    "the next hook records this as evidence".to_owned(),
                ),
                left => {
                    let cause = left.and_then(|left| left.err()).map_or(error.message, |error| {
                        format!("the sandbox lets nothing be written: {error}")
                    });
                    (
                        json!({ "exitCode": code, "notRecorded": cause }),
                        format!("not recorded: {}", render::lines(&cause)),
                    )
                }
            },
        };
        if as_json {
            outcome::print(shown(report, ""), true);
        } else {
            aside(paint(DIM, format_args!("malote: {note}")));
        }
        Ok(Outcome::Printed(ExitCode::from(code)))
    }
}
