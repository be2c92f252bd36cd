//! The node's end of its local socket.

use std::{io, path::Path, sync::Arc};

use malote_api::{
    Caller, Home, MAX_REQUEST_BYTES, OpError, SessionId,
    operation::OperationKind,
    wire::{self, Build, Hello, Request, Response, Welcome},
};
use malote_base::{
    platform::socket::{Reader, Visitor},
    workers::Workers,
};
use malote_engine::{Call, Input};
use malote_secrets::Detector;
use malote_services::known_secrets::KnownSecrets;
use malote_worktree::Workplace;
use tokio::{
    io::{AsyncWriteExt, BufReader},
    sync::mpsc::{UnboundedSender, unbounded_channel},
};

use crate::daemon::{CoreMessage, Responder};

/// A request, and room for what is around its arguments.
const LONGEST_LINE: usize = MAX_REQUEST_BYTES + (64 << 10);

/// What every connection needs of its node.
#[derive(Clone)]
pub(crate) struct SocketDoor {
    pub home: Home,
    pub core: UnboundedSender<CoreMessage>,
    build: Build,
    secrets: KnownSecrets,
    /// They read env files, so that a call never waits for the core's jobs.
    readers: Workers,
}

impl SocketDoor {
    pub fn new(
        home: Home,
        core: UnboundedSender<CoreMessage>,
        secrets: KnownSecrets,
    ) -> io::Result<Self> {
        Ok(Self { home, core, build: Build::current(), secrets, readers: Workers::start()? })
    }
}

pub(crate) async fn serve(visitor: Visitor, door: SocketDoor) -> io::Result<()> {
    let (read, mut write) = visitor.admit()?;
    let mut read = BufReader::new(read);
    let Some(hello) = wire::read_line(&mut read, &mut Vec::new(), LONGEST_LINE).await? else {
        return Ok(());
    };
    let hello: Hello = serde_json::from_slice(&hello)?;
    let announce = |change: fn(SessionId) -> Input| {
        hello.mcp && door.core.send(CoreMessage::Input(change(hello.session))).is_ok()
    };
    announce(Input::Connected);

    let (responses, mut outbox) = unbounded_channel();
    let writing = async {
        let welcome = Welcome { build: door.build.clone(), pid: std::process::id() };
        write.write_all(&wire::line(&welcome)).await?;
        while let Some(response) = outbox.recv().await {
            write.write_all(&wire::line(&response)).await?;
        }
        Ok(())
    };
    let ended = tokio::select! {
        ended = writing => ended,
        ended = read_requests(&mut read, &hello, &responses, &door) => ended,
    };
    announce(Input::Disconnected);
    ended
}

async fn read_requests(
    read: &mut BufReader<Reader>,
    hello: &Hello,
    responses: &UnboundedSender<Response>,
    door: &SocketDoor,
) -> io::Result<()> {
    let workplace = Arc::new(Workplace::of(Path::new(&hello.folder)));
    let mut roots = Vec::new();
    while let Some(line) = wire::read_line(read, &mut Vec::new(), LONGEST_LINE).await? {
        let message = match serde_json::from_slice(&line)? {
            Request::Stop {} => CoreMessage::Stop,
            Request::Call { id, agent, operation, arguments } => {
                let responder = Responder::Socket(id, responses.clone());
                let Ok(arguments) = serde_json::from_str(arguments.get()) else {
                    responder.send(
                        OpError::invalid("arguments", "nest deeper than the limit of 64 levels")
                            .into(),
                    );
                    continue;
                };
                // A folder with no git has none until it is linked.
                if roots.is_empty() {
                    roots = door.home.env_roots(&workplace);
                }
                let is_about_the_node = malote_engine::operation(&operation)
                    .is_ok_and(|it| it.kind == OperationKind::Control);
                let detector = match is_about_the_node {
                    true => Detector::default(),
                    false => {
                        door.secrets.for_call(&roots, &hello.environment, &door.readers).await?
                    }
                };
                let mcp = hello.mcp.then_some(hello.session);
                let caller = Arc::new(Caller {
                    agent,
                    role: hello.role,
                    mcp,
                    profile: hello.profile,
                    language: hello.language,
                    workplace: workplace.clone(),
                    detector,
                    remote: None,
                });
                let request = u128::from(hello.session.nonce) << 64 | u128::from(id);
                CoreMessage::Call(
                    Call { token: 0, request, caller, operation, arguments },
                    responder,
                )
            }
        };
        if door.core.send(message).is_err() {
            break;
        }
    }
    Ok(())
}
