//! The node's end of its local socket.

use std::{io, path::Path, sync::Arc};

use tokio::{
    io::{AsyncWriteExt, BufReader},
    sync::mpsc::{UnboundedSender, unbounded_channel},
};

use super::wire::{self, Build, Hello, Request, Response, Welcome};
use crate::{
    Call, Caller, Input, MAX_REQUEST_BYTES, OpError, SessionId, Workplace,
    daemon::{Mail, Responder},
    platform::socket::{Reader, Visitor},
};

/// A request, and room for what is around its arguments.
const LONGEST_LINE: usize = MAX_REQUEST_BYTES + (64 << 10);

pub(crate) async fn serve(
    visitor: Visitor,
    build: Build,
    core: UnboundedSender<Mail>,
) -> io::Result<()> {
    let (read, mut write) = visitor.admit()?;
    let mut read = BufReader::new(read);
    let Some(hello) = wire::read_line(&mut read, &mut Vec::new(), LONGEST_LINE).await? else {
        return Ok(());
    };
    let hello: Hello = serde_json::from_slice(&hello)?;
    let announce = |change: fn(SessionId) -> Input| {
        hello.mcp && core.send(Mail::Input(change(hello.session))).is_ok()
    };
    announce(Input::Connected);

    let (responses, mut outbox) = unbounded_channel();
    let writing = async {
        write.write_all(&wire::line(&Welcome { build, pid: std::process::id() })).await?;
        while let Some(response) = outbox.recv().await {
            write.write_all(&wire::line(&response)).await?;
        }
        Ok(())
    };
    let ended = tokio::select! {
        ended = writing => ended,
        ended = read_requests(&mut read, &hello, &responses, &core) => ended,
    };
    announce(Input::Disconnected);
    ended
}

async fn read_requests(
    read: &mut BufReader<Reader>,
    hello: &Hello,
    responses: &UnboundedSender<Response>,
    core: &UnboundedSender<Mail>,
) -> io::Result<()> {
    let workplace = Arc::new(Workplace::of(Path::new(&hello.folder)));
    while let Some(line) = wire::read_line(read, &mut Vec::new(), LONGEST_LINE).await? {
        let mail = match serde_json::from_slice(&line)? {
            Request::Stop {} => Mail::Stop,
            Request::Call { id, agent, operation, arguments } => {
                let responder = Responder::Socket(id, responses.clone());
                let Ok(arguments) = serde_json::from_str(arguments.get()) else {
                    responder.send(
                        OpError::invalid("arguments", "nest deeper than the limit of 64 levels")
                            .into(),
                    );
                    continue;
                };
                let mcp = hello.mcp.then_some(hello.session);
                let caller = Arc::new(Caller {
                    agent,
                    role: hello.role,
                    mcp,
                    profile: hello.profile,
                    language: hello.language,
                    workplace: workplace.clone(),
                    remote: None,
                });
                let request = u128::from(hello.session.nonce) << 64 | u128::from(id);
                Mail::Call(Call { token: 0, request, caller, operation, arguments }, responder)
            }
        };
        if core.send(mail).is_err() {
            break;
        }
    }
    Ok(())
}
