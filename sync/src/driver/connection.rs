//! One QUIC connection. Its first stream carries frames, each a 32-bit length and a message.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use iroh::endpoint::{Connection, RecvStream, SendStream};
use malote_base::BestEffort;
use malote_store::DeviceId;
use n0_future::StreamExt;
use tokio::{
    io::AsyncReadExt,
    sync::{Semaphore, mpsc, oneshot, watch},
    time::timeout,
};

use super::{QueuedEvent, STALL_TIMEOUT, Shared, blobs};
use crate::{Event, LinkId, Message};

const MAX_FRAME_BYTES: u32 = 16 << 20;
/// All that a device may send before it is welcomed.
pub(super) const MAX_HELLO_BYTES: u32 = 256 << 10;
/// What QUIC buffers for a member.
const RECEIVE_WINDOW: u32 = 4 << 20;
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the last messages have to reach the peer.
const LINGER: Duration = Duration::from_secs(2);
const OUTBOX_MESSAGES: usize = 4096;
/// More than the protocol has on its way to a peer that keeps to it.
const OUTBOX_BYTES: usize = 80 << 20;
/// Frames read and not yet dealt with.
const INBOX_FRAMES: usize = 4;
/// A frame of more than a few entries is checked away from the network's thread.
const SMALL_FRAME_BYTES: usize = 8 << 10;

/// The driver's end of a connection. Dropping it closes that, after what was sent.
pub(super) struct Handle {
    pub connection: Connection,
    pub verdicts: mpsc::Sender<bool>,
    outbox: mpsc::Sender<Message>,
    queued_bytes: Arc<AtomicUsize>,
}

impl Handle {
    /// False if the peer has stopped reading.
    pub fn send(&self, message: Message) -> bool {
        self.queued_bytes.fetch_add(message.size(), Ordering::Relaxed) < OUTBOX_BYTES
            && self.outbox.try_send(message).is_ok()
    }
}

/// An incoming connection's place among the strangers: it resolves when that is given to another.
pub(super) type Place = oneshot::Receiver<()>;

pub(super) async fn serve(
    connection: Connection,
    mut stranger: Option<Place>,
    shared: Arc<Shared>,
) {
    let peer = DeviceId(*connection.remote_id().as_bytes());
    let dialled = stranger.is_none();
    let streams = async {
        match &mut stranger {
            None => connection.open_bi().await.ok(),
            Some(place) => {
                tokio::select! {
                    streams = connection.accept_bi() => streams.ok(),
                    _ = place => None,
                }
            }
        }
    };
    let link = shared.next_link();
    let Ok(Some((send, receive))) = timeout(GREETING_TIMEOUT, streams).await else {
        if dialled {
            return shared
                .report(Event::DialFailed { peer, cause: "it closed the connection".into() });
        }
        shared.report(Event::Opened { link, peer, dialled });
        return shared
            .report(Event::Closed { link, fault: Some("it connected and did not greet".into()) });
    };

    let (outbox, messages) = mpsc::channel(OUTBOX_MESSAGES);
    let (verdicts, answers) = mpsc::channel(1);
    let queued_bytes = Arc::new(AtomicUsize::new(0));
    let (welcome, welcomed) = watch::channel(dialled);
    shared.links().insert(
        link,
        Handle {
            connection: connection.clone(),
            verdicts,
            outbox,
            queued_bytes: queued_bytes.clone(),
        },
    );
    shared.report(Event::Opened { link, peer, dialled });
    let as_member = async {
        welcomed.clone().wait_for(|&welcomed| welcomed).await.best_effort();
        connection.set_receive_window(RECEIVE_WINDOW.into());
        tokio::join!(
            blobs::serve(&connection, link, answers, &shared),
            watch_path(&connection, link, &shared)
        );
        // The reader may still have the peer's last words.
        std::future::pending().await
    };
    let fault = tokio::select! {
        () = write_frames(send, messages, &queued_bytes, &welcome) => None,
        fault = read_frames(receive, link, stranger, welcomed.clone(), &shared) => fault,
        fault = as_member => fault,
    };
    shared.links().remove(&link);
    connection.close(0u8.into(), b"");
    shared.report(Event::Closed { link, fault });
}

async fn watch_path(connection: &Connection, link: LinkId, shared: &Shared) {
    let mut changes = connection.paths_stream();
    while let Some(paths) = changes.next().await {
        if let Some(path) = paths.iter().find(|path| path.is_selected()) {
            shared.report(Event::Path { link, relayed: path.is_relay() });
        }
    }
}

async fn write_frames(
    mut stream: SendStream,
    mut messages: mpsc::Receiver<Message>,
    queued_bytes: &AtomicUsize,
    welcome: &watch::Sender<bool>,
) {
    while let Some(first) = messages.recv().await {
        // What was said together leaves in one packet.
        let mut bytes = Vec::new();
        let mut next = Some(first);
        while let Some(message) = next {
            if matches!(message, Message::Welcome { .. }) {
                welcome.send_replace(true);
            }
            queued_bytes.fetch_sub(message.size(), Ordering::Relaxed);
            let frame = message.to_frame();
            bytes.extend((frame.len() as u32).to_be_bytes());
            bytes.extend(frame);
            next = if bytes.len() < SMALL_FRAME_BYTES { messages.try_recv().ok() } else { None };
        }
        let mut unwritten = bytes.as_slice();
        while !unwritten.is_empty() {
            match timeout(4 * STALL_TIMEOUT, stream.write(unwritten)).await {
                Ok(Ok(written)) => unwritten = &unwritten[written..],
                // The reader still has the peer's last words, and then ends the connection.
                _ => return tokio::time::sleep(LINGER).await,
            }
        }
    }
    stream.finish().best_effort();
    timeout(LINGER, stream.stopped()).await.best_effort();
}

/// An error is the peer's fault; or none, if the connection just ended.
async fn read_frame(stream: &mut RecvStream, limit: u32) -> Result<Vec<u8>, Option<String>> {
    let length = stream.read_u32().await.map_err(|_| None)?;
    if length > limit {
        return Err(Some(format!("it sent a frame of {length} bytes, and the limit is {limit}")));
    }
    // Memory grows with what arrives, not with what was announced.
    let mut frame = Vec::new();
    let mut rest = stream.take(length.into());
    while frame.len() < length as usize {
        let read = timeout(STALL_TIMEOUT, rest.read_buf(&mut frame)).await;
        read.map_err(|_| Some("it stalled in the middle of a frame".to_owned()))?
            .ok()
            .filter(|&read| read > 0)
            .ok_or(None)?;
    }
    Ok(frame)
}

/// Reads until the connection ends. Returns the peer's fault, if that is what ended it.
async fn read_frames(
    mut stream: RecvStream,
    link: LinkId,
    stranger: Option<Place>,
    mut welcomed: watch::Receiver<bool>,
    shared: &Shared,
) -> Option<String> {
    let inbox = Arc::new(Semaphore::new(INBOX_FRAMES));
    let mut read = async |limit: u32| -> Result<(), Option<String>> {
        let permit = inbox.clone().acquire_owned().await.ok();
        let frame = read_frame(&mut stream, limit).await?;
        let message = match frame.len() <= SMALL_FRAME_BYTES {
            true => Message::from_frame(&frame),
            false => tokio::task::spawn_blocking(move || Message::from_frame(&frame))
                .await
                .map_err(|_| None)?,
        };
        if let Some(message) = message.map_err(Some)? {
            (shared.deliver)(QueuedEvent { event: Event::Received { link, message }, permit });
        }
        Ok(())
    };

    let greeting = async {
        let Some(place) = stranger else { return read(MAX_FRAME_BYTES).await };
        let welcome = async {
            read(MAX_HELLO_BYTES).await?;
            welcomed.wait_for(|&welcomed| welcomed).await.map(drop).map_err(|_| None)
        };
        tokio::select! {
            welcome = welcome => welcome,
            _ = place => Err(Some("too many devices were connecting at once".into())),
        }
    };
    if let Err(fault) = timeout(GREETING_TIMEOUT, greeting)
        .await
        .unwrap_or_else(|_| Err(Some("it did not greet in time".into())))
    {
        return fault;
    }
    loop {
        if let Err(fault) = read(MAX_FRAME_BYTES).await {
            return fault;
        }
    }
}
