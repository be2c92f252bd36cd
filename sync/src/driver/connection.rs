//! One QUIC connection: a single stream of frames, each a 32-bit length and a message.

use std::{sync::Arc, time::Duration};

use iroh::endpoint::{Connection, RecvStream, SendStream};
use malote_store::DeviceId;
use tokio::{
    io::AsyncReadExt,
    sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc},
    time::timeout,
};

use super::{Delivery, Shared};
use crate::{Event, LinkId, Message};

const MAX_FRAME_BYTES: u32 = 16 << 20;
/// All that a device may send before it is welcomed.
const MAX_HELLO_BYTES: u32 = 64 << 10;
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the last messages have to reach the peer.
const LINGER: Duration = Duration::from_secs(2);
const OUTBOX_MESSAGES: usize = 4096;
/// Frames read and not yet dealt with.
const INBOX_FRAMES: usize = 8;
/// A frame of more than a few entries is checked away from the network's threads.
const SMALL_FRAME_BYTES: usize = 8 << 10;

/// `stranger` is the place that an incoming connection takes until it is welcomed.
pub(super) async fn serve(
    connection: Connection,
    stranger: Option<OwnedSemaphorePermit>,
    shared: Arc<Shared>,
) {
    let (peer, dialled) = (DeviceId(*connection.remote_id().as_bytes()), stranger.is_none());
    let streams =
        async { if dialled { connection.open_bi().await } else { connection.accept_bi().await } };
    let Ok(Ok((send, receive))) = timeout(GREETING_TIMEOUT, streams).await else {
        if dialled {
            shared.report(Event::DialFailed { peer, cause: "it closed the connection".into() });
        }
        return;
    };

    let (link, welcomed) = (shared.next_link(), Notify::new());
    let (outbox, messages) = mpsc::channel(OUTBOX_MESSAGES);
    shared.outboxes().insert(link, outbox);
    shared.report(Event::Opened { link, peer, dialled });
    let fault = tokio::select! {
        () = write_frames(send, messages, &welcomed) => None,
        fault = read_frames(receive, link, stranger, &welcomed, &shared) => fault,
    };
    shared.outboxes().remove(&link);
    connection.close(0u8.into(), b"");
    shared.report(Event::Closed { link, fault });
}

async fn write_frames(
    mut stream: SendStream,
    mut messages: mpsc::Receiver<Message>,
    welcomed: &Notify,
) {
    while let Some(first) = messages.recv().await {
        // What was said together leaves in one packet.
        let (mut bytes, mut next) = (Vec::new(), Some(first));
        while let Some(message) = next {
            if matches!(message, Message::Welcome { .. }) {
                welcomed.notify_one();
            }
            let frame = message.to_frame();
            bytes.extend((frame.len() as u32).to_be_bytes());
            bytes.extend(frame);
            next = if bytes.len() < SMALL_FRAME_BYTES { messages.try_recv().ok() } else { None };
        }
        if stream.write_all(&bytes).await.is_err() {
            // The reader still has the peer's last words, and then ends the connection.
            tokio::time::sleep(LINGER).await;
            return;
        }
    }
    let _ = stream.finish();
    let _ = timeout(LINGER, stream.stopped()).await;
}

/// Reads until the connection ends. Returns the peer's fault, if that is what ended it.
async fn read_frames(
    mut stream: RecvStream,
    link: LinkId,
    stranger: Option<OwnedSemaphorePermit>,
    welcomed: &Notify,
    shared: &Shared,
) -> Option<String> {
    let inbox = Arc::new(Semaphore::new(INBOX_FRAMES));
    let mut read = async |limit: u32| -> Result<(), Option<String>> {
        let permit = inbox.clone().acquire_owned().await.ok();
        let length = stream.read_u32().await.map_err(|_| None)?;
        if length > limit {
            return Err(Some(format!(
                "it sent a frame of {length} bytes, and the limit is {limit}"
            )));
        }
        // Memory grows with what arrives, not with what was announced.
        let mut frame = Vec::new();
        AsyncReadExt::read_to_end(&mut (&mut stream).take(length.into()), &mut frame)
            .await
            .map_err(|_| None)?;
        if frame.len() < length as usize {
            return Err(None);
        }
        let message = match frame.len() <= SMALL_FRAME_BYTES {
            true => Message::from_frame(&frame),
            false => tokio::task::spawn_blocking(move || Message::from_frame(&frame))
                .await
                .map_err(|_| None)?,
        };
        if let Some(message) = message.map_err(Some)? {
            (shared.deliver)(Delivery { event: Event::Received { link, message }, permit });
        }
        Ok(())
    };

    let greeting = async {
        read(if stranger.is_some() { MAX_HELLO_BYTES } else { MAX_FRAME_BYTES }).await?;
        if stranger.is_some() {
            welcomed.notified().await;
        }
        Ok(())
    };
    if let Err(fault) = timeout(GREETING_TIMEOUT, greeting)
        .await
        .unwrap_or_else(|_| Err(Some("it did not greet in time".into())))
    {
        return fault;
    }
    drop(stranger);
    loop {
        if let Err(fault) = read(MAX_FRAME_BYTES).await {
            return fault;
        }
    }
}
