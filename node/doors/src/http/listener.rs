//! Connections: how many, for how long, and their TLS.

use std::{
    collections::HashMap,
    net::IpAddr,
    pin::pin,
    sync::{Arc, Weak},
    time::{Duration, SystemTime},
};

use axum::Router;
use hyper::{
    Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use malote_api::devices::DoorState;
use malote_base::{BestEffort, SendIfOpen};
use malote_engine::Input;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;

use super::{DoorShared, gate::RemoteAddress, tls};
use crate::daemon::CoreMessage;

/// Well under the usual limit on open files.
const MOST_CONNECTIONS: usize = 512;
/// From one address beyond this machine, unless that is the proxy.
const MOST_FROM_ONE: usize = 64;
/// For a handshake, for a request's headers, and between two requests.
const PATIENCE: Duration = Duration::from_secs(10);
const LARGEST_HEADERS: usize = 64 << 10;
/// A connection takes no new request after the first, and is cut after the second.
const RETIRED_AFTER: Duration = Duration::from_secs(600);
const CUT_AFTER: Duration = Duration::from_secs(1200);
/// An address may come later than the node, as Tailscale's does at boot.
const RETRY_AFTER: Duration = Duration::from_secs(5);

pub(super) struct BoundListener {
    listener: TcpListener,
    tls: Option<(TlsAcceptor, Changed)>,
}

/// When the certificate and its key were written.
type Changed = Option<[Option<SystemTime>; 2]>;

fn changed(shared: &DoorShared) -> Changed {
    Some(
        shared
            .settings
            .tls
            .as_ref()?
            .each_ref()
            .map(|path| path.metadata().and_then(|it| it.modified()).ok()),
    )
}

pub(super) async fn bind(shared: &DoorShared) -> Option<BoundListener> {
    let settings = &shared.settings;
    let bind = async {
        let tls =
            settings.tls.as_ref().map(tls::acceptor).transpose().map_err(|error| error.message)?;
        let failed = |error| format!("{} cannot be listened on: {error}", settings.listen);
        let listener = TcpListener::bind(settings.listen).await.map_err(failed)?;
        let url = settings.url(listener.local_addr().map_err(failed)?);
        Ok::<_, String>((
            BoundListener { listener, tls: tls.map(|tls| (tls, changed(shared))) },
            url,
        ))
    };
    let (bound, state) = match bind.await {
        Ok((bound, url)) => (Some(bound), DoorState { url: Some(url), fault: None }),
        Err(fault) => (None, DoorState { url: None, fault: Some(fault) }),
    };
    shared.surroundings.core.send_if_open(CoreMessage::Input(Input::Door(state)));
    bound
}

impl BoundListener {
    pub fn plain(listener: std::net::TcpListener) -> std::io::Result<Self> {
        listener.set_nonblocking(true)?;
        Ok(Self { listener: TcpListener::from_std(listener)?, tls: None })
    }

    /// Takes up a renewed certificate. While only one of its two files is new, the old one serves.
    fn acceptor(&mut self, shared: &DoorShared) -> Option<TlsAcceptor> {
        let (acceptor, loaded) = self.tls.as_mut()?;
        let now = changed(shared);
        if *loaded != now
            && let Ok(renewed) = tls::acceptor(shared.settings.tls.as_ref()?)
        {
            *acceptor = renewed;
            *loaded = now;
        }
        Some(acceptor.clone())
    }
}

async fn converse(
    shared: Arc<DoorShared>,
    router: Router,
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    peer: IpAddr,
) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(RemoteAddress(peer));
        router.call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(LARGEST_HEADERS);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = &mut connection => return,
        () = shared.closing.cancelled() => {}
        () = sleep(RETIRED_AFTER) => {}
    }
    connection.as_mut().graceful_shutdown();
    timeout(CUT_AFTER - RETIRED_AFTER, connection).await.best_effort();
}

async fn accept(shared: &Arc<DoorShared>, router: Router, mut bound: Option<BoundListener>) {
    let mut bound = loop {
        match bound {
            Some(bound) => break bound,
            None => sleep(RETRY_AFTER).await,
        }
        bound = bind(shared).await;
    };
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    let mut open = HashMap::<IpAddr, Weak<()>>::new();
    while let Ok(permit) = room.clone().acquire_owned().await {
        let Ok((stream, peer)) = bound.listener.accept().await else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let peer = peer.ip().to_canonical();
        open.retain(|_, counted| counted.strong_count() > 0);
        let counted = open.get(&peer).and_then(Weak::upgrade).unwrap_or_default();
        if Arc::strong_count(&counted) > MOST_FROM_ONE
            && !peer.is_loopback()
            && !shared.settings.is_behind_proxy
        {
            continue;
        }
        open.insert(peer, Arc::downgrade(&counted));
        stream.set_nodelay(true).best_effort();
        let tls = bound.acceptor(shared);
        let router = router.clone();
        let own = shared.clone();
        shared.tasks.spawn(async move {
            match tls {
                None => converse(own, router, stream, peer).await,
                Some(tls) => {
                    if let Ok(Ok(stream)) = timeout(PATIENCE, tls.accept(stream)).await {
                        converse(own, router, stream, peer).await;
                    }
                }
            }
            drop((permit, counted));
        });
    }
}

pub(super) async fn run(shared: Arc<DoorShared>, router: Router, bound: Option<BoundListener>) {
    shared.closing.run_until_cancelled(accept(&shared, router, bound)).await;
}
