//! A request's body, within limits on its size and its pace.

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    http::{HeaderMap, header},
};
use n0_future::StreamExt;
use tokio::{
    io::{AsyncWrite, AsyncWriteExt},
    time::{Instant, timeout_at},
};

use super::request::text;
use crate::{Code, OpError, Result};

/// A body has this long, and a second more for each of these many bytes that have come.
const PATIENCE: Duration = Duration::from_secs(10);
const SLOWEST_BYTES: u64 = 32 << 10;

pub async fn receive(body: Body, largest: u64, into: &mut (impl AsyncWrite + Unpin)) -> Result<()> {
    let too_large = || {
        OpError::new(
            Code::BodyTooLarge,
            format!("the body is over the limit of {largest} bytes"),
            "Send less at once.",
        )
    };
    if body.size_hint().lower() > largest {
        return Err(too_large());
    }
    let mut parts = body.into_data_stream();
    let mut size = 0;
    let started = Instant::now();
    let too_slow =
        |_| OpError::new(Code::BodyTooSlow, "the body came too slowly", "Send it again.");
    let unwritten = |source| malote_store::Error::File { path: "the upload".into(), source };
    let deadline = |size| started + PATIENCE + Duration::from_secs(size / SLOWEST_BYTES);
    while let Some(part) = timeout_at(deadline(size), parts.next()).await.map_err(too_slow)? {
        let part = part.map_err(|_| OpError::invalid("the body", "was cut short"))?;
        size += part.len() as u64;
        if size > largest {
            return Err(too_large());
        }
        into.write_all(&part).await.map_err(unwritten)?;
    }
    Ok(into.flush().await.map_err(unwritten)?)
}

pub async fn whole_json(headers: &HeaderMap, body: Body, largest: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    receive(body, largest as u64, &mut bytes).await?;
    let kind = text(headers, header::CONTENT_TYPE).and_then(|kind| kind.split(';').next());
    if !bytes.is_empty()
        && !kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json"))
    {
        return Err(OpError::new(
            Code::JsonRequired,
            "the body must be JSON",
            "Send `Content-Type: application/json`.",
        ));
    }
    Ok(bytes)
}
