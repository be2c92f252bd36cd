//! MCP's lines. rmcp's own reader drops a line that it cannot parse, which leaves the client
//! waiting for ever; this one answers any request whose id it can find.

use std::{
    io,
    sync::{Arc, OnceLock},
};

use malote_api::{MAX_REQUEST_BYTES, wire};
use rmcp::{
    ErrorData, RoleServer,
    model::{
        CallToolRequest, ClientJsonRpcMessage, JsonRpcRequest, RequestId, ServerJsonRpcMessage,
    },
    transport::Transport,
};
use serde::Deserialize;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::Mutex,
    task::JoinSet,
};

/// Well past the limit of a request, so that one over it is still refused by its id.
const LONGEST_LINE: usize = 8 * MAX_REQUEST_BYTES;

pub(crate) struct Lines<R, W> {
    input: BufReader<R>,
    partial: Vec<u8>,
    /// Whether the rest of an overlong line is being passed over.
    skipping: bool,
    output: Arc<Mutex<W>>,
    refusals: JoinSet<io::Result<()>>,
    /// Why the first write that failed did so.
    pub unwritten: Arc<OnceLock<io::ErrorKind>>,
}

/// What can be read of a request whose other parts cannot.
#[derive(Deserialize)]
struct RpcHeader {
    id: Option<RequestId>,
    method: Option<String>,
}

impl<R: AsyncRead + Send + Unpin, W: AsyncWrite + Send + Unpin + 'static> Lines<R, W> {
    pub fn new(input: R, output: W) -> Self {
        Self {
            input: BufReader::new(input),
            partial: Vec::new(),
            skipping: false,
            output: Arc::new(Mutex::new(output)),
            refusals: JoinSet::new(),
            unwritten: Arc::default(),
        }
    }

    /// On a task of its own, since rmcp may drop a `receive` at any await.
    fn refuse(&mut self, id: Option<RequestId>, why: String) {
        let sending =
            self.send(ServerJsonRpcMessage::error(ErrorData::invalid_request(why, None), id));
        while self.refusals.try_join_next().is_some() {}
        self.refusals.spawn(sending);
    }

    fn parse(&mut self, line: &[u8]) -> Option<ClientJsonRpcMessage> {
        // Bytes that are not UTF-8 become U+FFFD, which an operation refuses by its field's name.
        let text = String::from_utf8_lossy(line);
        let text = text.trim_start_matches('\u{feff}');
        // Most lines are calls, and rmcp would first try each as thirteen other requests.
        if let Ok(call) = serde_json::from_str::<JsonRpcRequest<CallToolRequest>>(text) {
            return Some(ClientJsonRpcMessage::request(call.request.into(), call.id));
        }
        match serde_json::from_str(text) {
            Ok(
                message
                @ (ClientJsonRpcMessage::Request(_) | ClientJsonRpcMessage::Notification(_)),
            ) => return Some(message),
            // This server asks nothing, so no answer is expected.
            Ok(_) => {}
            Err(error) => match serde_json::from_str(text) {
                Ok(RpcHeader { id: Some(id), method: Some(_) }) => {
                    self.refuse(Some(id), format!("the request cannot be read: {error}"))
                }
                _ => tracing::debug!(%error, "a line was passed over"),
            },
        }
        None
    }
}

impl<R: AsyncRead + Send + Unpin, W: AsyncWrite + Send + Unpin + 'static> Transport<RoleServer>
    for Lines<R, W>
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = self.output.clone();
        let unwritten = self.unwritten.clone();
        let write = async move {
            let mut output = output.lock().await;
            output.write_all(&wire::line(&message)).await?;
            output.flush().await
        };
        async move { write.await.inspect_err(|error| _ = unwritten.set(error.kind())) }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Ok(Some(line)) =
            wire::read_line(&mut self.input, &mut self.partial, LONGEST_LINE).await
        {
            let overlong = line.len() > LONGEST_LINE && !line.ends_with(b"\n");
            match (std::mem::replace(&mut self.skipping, overlong), overlong) {
                (true, _) => {}
                (false, true) => self.refuse(
                    None,
                    format!("the request is over the limit of {MAX_REQUEST_BYTES} bytes"),
                ),
                (false, false) => {
                    if let Some(message) = self.parse(&line) {
                        return Some(message);
                    }
                }
            }
        }
        while self.refusals.join_next().await.is_some() {}
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.lock().await.flush().await
    }
}
