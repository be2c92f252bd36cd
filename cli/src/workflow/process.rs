//! Running a gate's command: for a limited time, with bounded output, and leaving no process
//! behind.

use std::{
    collections::VecDeque,
    ffi::OsString,
    io::{self, Read},
    path::Path,
    process::{self, Command, Stdio},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::Duration,
};

use malote_base::{
    BestEffort,
    platform::process::{Stops, kill_group, lead_group},
};

use crate::commands::run::exit_code;

/// Of the output's start, and of its end.
const KEPT_BYTES: usize = 24 << 10;
/// A process that has left the group may hold the pipe open for ever.
const DRAIN_PATIENCE: Duration = Duration::from_secs(1);

pub struct Ran {
    /// None if its time ran out.
    pub code: Option<u8>,
    /// Both streams, with no colours.
    pub output: String,
}

#[derive(Default)]
struct CapturedOutput {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl CapturedOutput {
    fn add(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(KEPT_BYTES - self.head.len()));
        self.head.extend(first);
        self.tail.extend(rest);
        let over = self.tail.len().saturating_sub(KEPT_BYTES);
        self.dropped += self.tail.drain(..over).len();
    }

    fn text(&mut self) -> String {
        let tail = &*self.tail.make_contiguous();
        let text = match self.dropped {
            0 => String::from_utf8_lossy(&[&self.head[..], tail].concat()).into_owned(),
            dropped => {
                let head = String::from_utf8_lossy(&self.head);
                let tail = String::from_utf8_lossy(tail);
                // The gap is widened to whole lines, since half a secret would not be masked.
                let start = malote_secrets::head(&head, KEPT_BYTES - 1);
                let end = malote_secrets::tail(&tail, KEPT_BYTES - 1);
                let bytes = dropped + (head.len() - start.len()) + (tail.len() - end.len());
                format!("{start}\n[{bytes} bytes left out]\n{end}")
            }
        };
        let text = text.replace(char::REPLACEMENT_CHARACTER, "?");
        anstream::adapter::strip_str(&text).to_string().trim_end().to_owned()
    }
}

pub async fn run(words: &[OsString], folder: &Path, limit: Duration) -> io::Result<Ran> {
    let mut stops = Stops::listen()?;
    let (mut reader, writer) = io::pipe()?;
    let bytecode = tempfile::tempdir()?;
    let mut child = lead_group(&mut Command::new(&words[0]))
        .args(&words[1..])
        .current_dir(folder)
        // Test runners then do not wait for changes, and Python neither leaves nor trusts old
        // bytecode.
        .envs([
            ("CI", "1".as_ref()),
            ("NO_COLOR", "1".as_ref()),
            ("PYTHONPYCACHEPREFIX", bytecode.path()),
        ])
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let output = Arc::<Mutex<CapturedOutput>>::default();
    let (done, drained) = mpsc::channel::<()>();
    let group = child.id();
    let seen = output.clone();
    thread::spawn(move || {
        let _done = done;
        let mut buffer = vec![0; 1 << 16];
        while let Ok(read @ 1..) = reader.read(&mut buffer) {
            seen.lock().unwrap_or_else(PoisonError::into_inner).add(&buffer[..read]);
        }
    });
    let ended = tokio::select! {
        status = tokio::task::spawn_blocking(move || child.wait()) => Ok(Some(status)),
        () = tokio::time::sleep(limit) => Ok(None),
        stop = stops.next() => Err(stop),
    };
    kill_group(group).best_effort();
    let status = ended.unwrap_or_else(|stop| {
        std::fs::remove_dir_all(bytecode.path()).best_effort();
        process::exit(128 + stop as i32)
    });
    drained.recv_timeout(DRAIN_PATIENCE).best_effort();
    let output = output.lock().unwrap_or_else(PoisonError::into_inner).text();
    Ok(Ran { code: status.transpose()?.transpose()?.map(exit_code), output })
}
