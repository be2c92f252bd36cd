//! Server-sent events that say which project has changed, here or by sync.

use std::{collections::BTreeSet, convert::Infallible, time::Duration};

use axum::{
    Extension,
    response::{
        IntoResponse,
        sse::{Event, KeepAlive, Sse},
    },
};
use malote_engine::core::Growth;
use malote_store::SpaceId;
use n0_future::{StreamExt, stream};
use serde_json::json;
use tokio::sync::broadcast::{Receiver, error::RecvError};

use super::visitor::HttpVisitor;

/// The changes that come meanwhile share an event.
const GATHERING: Duration = Duration::from_millis(50);

type Grown = Receiver<std::sync::Arc<Growth>>;

/// An empty list says that what changed is no project's, or is not known.
async fn next_change(visitor: &HttpVisitor, grown: &mut Grown) -> Option<Event> {
    let credential = visitor.credential.as_ref()?;
    let projects = credential.projects.as_ref();
    let is_seen = |space: &SpaceId| projects.is_none_or(|projects| projects.contains_key(space));
    let seen = |growth: &Growth| -> Vec<SpaceId> {
        let spaces = if credential.is_local { &growth.all } else { &growth.shared };
        spaces.iter().copied().filter(is_seen).collect()
    };
    let mut changed = BTreeSet::new();
    while changed.is_empty() {
        match grown.recv().await {
            Ok(growth) => changed.extend(seen(&growth)),
            Err(RecvError::Lagged(_)) => break,
            Err(RecvError::Closed) => return None,
        }
    }
    tokio::time::sleep(GATHERING).await;
    while let Ok(growth) = grown.try_recv() {
        changed.extend(seen(&growth));
    }
    changed.retain(|space| space.is_project());
    Some(Event::default().event("change").data(json!({ "projectIds": changed }).to_string()))
}

pub(super) async fn serve(Extension(visitor): Extension<HttpVisitor>) -> impl IntoResponse {
    let grown = visitor.shared.grown.subscribe();
    let changes = stream::unfold((visitor, grown), |(visitor, mut grown)| async move {
        let event = tokio::select! {
            biased;
            () = visitor.loses_credential() => None,
            () = visitor.shared.closing.cancelled() => None,
            event = next_change(&visitor, &mut grown) => event,
        };
        Some((event?, (visitor, grown)))
    });
    let events = stream::once(Event::default().event("ready").data("{}")).chain(changes);
    // nginx would otherwise hold the events back.
    (
        [("x-accel-buffering", "no")],
        Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()),
    )
}
