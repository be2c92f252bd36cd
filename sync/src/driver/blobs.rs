//! Blobs, each on a stream of its own. The asker sends the blob's hash and a 64-bit offset; the
//! answer is a byte that says whether it is served, and then its bytes from there on.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    time::Duration,
};

use iroh::endpoint::{Connection, RecvStream, SendStream};
use malote_store::{BlobId, Blobs};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    sync::mpsc,
    task::spawn_blocking,
    time::{MissedTickBehavior, interval, timeout},
};

use super::{STALL_TIMEOUT, Shared};
use crate::{Event, LinkId};

/// One chunk a millisecond leaves the network's thread and the link free for claims.
const CHUNK_BYTES: usize = 32 << 10;
const PACE: Duration = Duration::from_millis(1);

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// `Ok` also if the peer does not have it, or the connection ends. What came is kept.
pub(super) async fn fetch(
    connection: Connection,
    blobs: Blobs,
    blob: BlobId,
    size: u64,
) -> Result<(), Failure> {
    let mut partial = spawn_blocking(move || blobs.resume(blob)).await??;
    let ask = async {
        let (mut send, mut receive) = connection.open_bi().await?;
        send.write_all(&[&blob.0[..], &partial.size().to_be_bytes()].concat()).await?;
        Ok::<_, Failure>((receive.read_u8().await? == 1).then_some(receive))
    };
    let Ok(Some(mut stream)) =
        timeout(STALL_TIMEOUT, ask).await.map_err(|_| "it does not answer")?
    else {
        return Ok(());
    };
    while partial.size() < size {
        let mut chunk = Vec::new();
        let mut next = (&mut stream).take((size - partial.size()).min(8 * CHUNK_BYTES as u64));
        let read = timeout(4 * STALL_TIMEOUT, AsyncReadExt::read_to_end(&mut next, &mut chunk))
            .await
            .map_err(|_| "it stalled")?;
        let ended = chunk.is_empty();
        partial = spawn_blocking(move || partial.write_all(&chunk).map(|()| partial)).await??;
        match read {
            Err(_) => return Ok(()),
            Ok(_) if ended => break,
            Ok(_) => {}
        }
    }
    Ok(spawn_blocking(move || partial.finish(blob)).await??)
}

/// Serves one blob at a time, each once the protocol has given its verdict.
pub(super) async fn serve(
    connection: &Connection,
    link: LinkId,
    mut verdicts: mpsc::Receiver<bool>,
    shared: &Shared,
) {
    while let Ok((send, receive)) = connection.accept_bi().await {
        if let Err(error) = serve_one(send, receive, link, &mut verdicts, shared).await {
            tracing::debug!(%error, "a blob was not sent");
        }
    }
}

async fn serve_one(
    mut send: SendStream,
    mut receive: RecvStream,
    link: LinkId,
    verdicts: &mut mpsc::Receiver<bool>,
    shared: &Shared,
) -> Result<(), Failure> {
    let mut blob = BlobId([0; 32]);
    receive.read_exact(&mut blob.0).await?;
    let offset = receive.read_u64().await?;
    shared.report(Event::BlobAsked { link, blob });
    let file = if verdicts.recv().await == Some(true) {
        File::open(shared.blobs.path(blob)).ok()
    } else {
        None
    };
    send.set_priority(-1)?;
    send.write_u8(file.is_some().into()).await?;
    if let Some(mut file) = file {
        file.seek(SeekFrom::Start(offset))?;
        let mut chunk = vec![0; CHUNK_BYTES];
        let mut pace = interval(PACE);
        pace.set_missed_tick_behavior(MissedTickBehavior::Skip);
        // A read this small, with the system reading ahead, is not worth another thread.
        while let length @ 1.. = file.read(&mut chunk)? {
            send.write_all(&chunk[..length]).await?;
            pace.tick().await;
        }
    }
    Ok(send.finish()?)
}
