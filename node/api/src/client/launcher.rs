//! Finding the node, starting it when it is absent, and replacing it when it is older.

use std::{
    io,
    io::BufRead,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use malote_base::{
    BestEffort, Language,
    platform::{process, socket},
};
use malote_store::Role;
use tokio::{
    io::{AsyncWriteExt, BufReader},
    task::spawn_blocking,
    time::{sleep, timeout},
};

use crate::{
    Code, Home, Op, OpError, Profile, Result, SessionId,
    brief::GetResumeBrief,
    home::{NODE_LOG, START_LOCK},
    tools::FindTools,
    wire,
    wire::{Build, Hello, Request, Welcome},
};

/// How long a node that holds the folder may take to answer, or to exit.
const PATIENCE: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_millis(5);
/// How long the system has to clear away a process that has exited.
const REAPING: Duration = Duration::from_millis(100);

pub(super) struct Connection {
    pub read: BufReader<socket::Reader>,
    pub write: socket::Writer,
    welcome: Welcome,
}

impl Connection {
    pub(super) fn is_as_new_as(&self, hello: &Hello) -> bool {
        self.welcome.build >= hello.build
    }
}

impl Hello {
    pub fn new(folder: &Path, role: Role, profile: Profile, mcp: bool) -> Self {
        let session = SessionId { pid: std::process::id(), nonce: rand::random() };
        let language = Language::from_environment().ok().flatten();
        Self {
            build: Build::current(),
            folder: folder.into(),
            role,
            profile,
            session,
            mcp,
            language,
            environment: malote_secrets::Environment::of_this_process(),
        }
    }
}

fn unresponsive(home: &Home) -> OpError {
    let message = format!("a node holds {} and does not answer", home.path().display());
    OpError::new(
        Code::NodeUnresponsive,
        message,
        "It may be rebuilding after an upgrade. If it is stuck, end the `malote node run` process.",
    )
}

/// Connects to a node that is running. `None` if there is none.
pub(super) async fn connect(home: &Home, hello: &Hello) -> Result<Option<Connection>> {
    let greet = async {
        let (read, mut write) = socket::connect(home.path()).await?;
        write.write_all(&wire::line(hello)).await?;
        let mut read = BufReader::new(read);
        let welcome =
            wire::read_line(&mut read, &mut Vec::new(), usize::MAX).await?.unwrap_or_default();
        io::Result::Ok(Connection { read, write, welcome: serde_json::from_slice(&welcome)? })
    };
    timeout(PATIENCE, greet).await.map(Result::ok).map_err(|_| unresponsive(home))
}

/// Connects to a node of this build or a newer one. `program` is the binary to start.
pub(super) async fn connect_or_start(
    home: &Home,
    hello: &Hello,
    program: &Path,
) -> Result<Connection> {
    let current = |connection: &Connection| connection.is_as_new_as(hello);
    if let Some(connection) = connect(home, hello).await?.filter(current) {
        return Ok(connection);
    }
    // A node started in there would be shut in too, or find no socket to share.
    if let Some(client) = malote_agents::clients::sandboxing() {
        // An agent reads this in its shell, so here even a terminal is told of tools.
        let hint = format!(
            "Use Malote's MCP tools, which run outside it: {}, or {} for the rest. `malote run` \
             works here. For `malote resume --apply`, ask to run it outside the sandbox.",
            GetResumeBrief::NAME,
            FindTools::NAME
        );
        let message = format!("{}'s sandbox keeps this command from Malote's node", client.title());
        return Err(OpError::new(Code::Sandboxed, message, hint));
    }
    let lock = home.file(START_LOCK)?;
    let _lock = spawn_blocking(move || lock.lock().map(|()| lock))
        .await
        .map_err(OpError::internal)?
        .map_err(OpError::internal)?;
    let mut since = Instant::now();
    let mut started = false;
    while since.elapsed() < PATIENCE {
        match connect(home, hello).await? {
            // One that this client started stays, even if its file was swapped for an older one.
            Some(connection) if started || current(&connection) => return Ok(connection),
            Some(older) => retire(home, older).await?,
            // It is starting, stopping, or about to replace a deleted socket.
            None if home.has_node() => sleep(RETRY).await,
            None => {
                let home = home.clone();
                let program = program.to_owned();
                spawn_blocking(move || start(&home, &program))
                    .await
                    .map_err(OpError::internal)??;
                since = if started { since } else { Instant::now() };
                started = true;
            }
        }
    }
    Err(unresponsive(home))
}

/// Starts a node in the background. It prints one line: empty when ready, or else its error.
fn start(home: &Home, program: &Path) -> Result<()> {
    let failed = |cause: String| {
        let hint = format!(
            "See {}, or run `malote node run` to watch it start.",
            home.path().join(NODE_LOG).display()
        );
        OpError::new(Code::NodeFailed, format!("the node did not start: {cause}"), hint)
    };
    let log = home.file(NODE_LOG)?;
    let mut command = Command::new(program);
    command.args(["node", "run", "--detached"]).env("MALOTE_HOME", home.path()).current_dir("/");
    let mut child = process::detach(&mut command)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(log)
        .spawn()
        .map_err(|error| failed(error.to_string()))?;
    let mut report = String::new();
    child.stdout.take().map(|out| io::BufReader::new(out).read_line(&mut report));
    if report.is_empty() {
        let status = child.wait().map_err(|error| failed(error.to_string()))?;
        // Killed from outside, which another try gets past.
        let killed = process::signal_of(status) == Some(9);
        return if killed { Ok(()) } else { Err(failed(status.to_string())) };
    }
    std::thread::spawn(move || child.wait());
    match serde_json::from_str::<OpError>(&report) {
        Ok(error) if error.code != Code::NodeRunning => Err(error),
        _ => Ok(()),
    }
}

/// Asks a node to stop, and returns once it has exited.
async fn retire(home: &Home, mut connection: Connection) -> Result<()> {
    connection.write.write_all(&wire::line(&Request::Stop {})).await.best_effort();
    let exists = || process::is_running(connection.welcome.pid);
    let asked = Instant::now();
    let mut unlocked = None;
    // Outside Linux, a process that has exited seems to run until its parent collects it.
    while exists() && unlocked.is_none_or(|at: Instant| at.elapsed() < REAPING) {
        if asked.elapsed() > PATIENCE {
            return Err(unresponsive(home));
        }
        unlocked = unlocked.or_else(|| (!home.has_node()).then(Instant::now));
        sleep(RETRY).await;
    }
    Ok(())
}

/// Stops the node, and returns its process id; `None` if none was running.
pub async fn stop_node(home: &Home) -> Result<Option<u32>> {
    let hello = Hello::new(Path::new("/"), Role::Owner, Profile::Core, false);
    let asked = Instant::now();
    while home.has_node() {
        if let Some(connection) = connect(home, &hello).await? {
            let pid = connection.welcome.pid;
            return retire(home, connection).await.map(|()| Some(pid));
        }
        if asked.elapsed() > PATIENCE {
            return Err(unresponsive(home));
        }
        sleep(RETRY).await;
    }
    Ok(None)
}

/// For a service: stops a node that a client started, or waits out one that is newer. No client
/// starts another while the file that it returns is open.
pub async fn take_over(home: &Home) -> Result<std::fs::File> {
    let hello = Hello::new(Path::new("/"), Role::Owner, Profile::Core, false);
    while connect(home, &hello).await?.is_some_and(|running| running.welcome.build > hello.build) {
        sleep(Duration::from_secs(5)).await;
    }
    stop_and_keep_out(home).await
}

/// Stops the node. No client starts another while the file that it returns is open.
pub async fn stop_and_keep_out(home: &Home) -> Result<std::fs::File> {
    let lock = home.file(START_LOCK)?;
    lock.lock().map_err(OpError::internal)?;
    stop_node(home).await.map(|_| lock)
}
