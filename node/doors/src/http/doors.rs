//! The node's two listeners: the one that `malote serve` turns on, and the dashboard's on loopback.

use std::{io, net::Ipv4Addr};

use malote_api::{Config, Home, config::http::HttpSettings, devices::DoorState};
use malote_base::SendIfOpen;
use malote_engine::{Input, core::News};
use tokio::{
    runtime::{Builder, Handle, Runtime},
    sync::mpsc::UnboundedSender,
};

use super::{HttpDoor, Surroundings};
use crate::daemon::CoreMessage;

pub(crate) struct Doors {
    surroundings: Surroundings,
    /// Made for the first door.
    runtime: Option<Runtime>,
    served: Option<HttpDoor>,
    /// With its port.
    dashboard: Option<(u16, HttpDoor)>,
}

impl Doors {
    /// Tells the core how the served door stands. The node runs even with settings that cannot be
    /// used, so that they can be corrected.
    pub fn open(
        home: &Home,
        config: &Config,
        core: UnboundedSender<CoreMessage>,
    ) -> io::Result<Self> {
        let surroundings = Surroundings::new(home, config, core);
        let mut doors = Self { surroundings, runtime: None, served: None, dashboard: None };
        match HttpSettings::of(config) {
            Ok(None) => {}
            Ok(Some(settings)) => {
                let runtime = doors.runtime()?;
                doors.served =
                    Some(HttpDoor::served(settings, doors.surroundings.clone(), &runtime));
            }
            Err(fault) => {
                doors.tell(Input::Door(DoorState { url: None, fault: Some(fault.message) }))
            }
        }
        Ok(doors)
    }

    fn tell(&self, input: Input) {
        self.surroundings.core.send_if_open(CoreMessage::Input(input));
    }

    fn runtime(&mut self) -> io::Result<Handle> {
        let runtime = match self.runtime.take() {
            Some(runtime) => runtime,
            None => Builder::new_multi_thread().worker_threads(1).enable_all().build()?,
        };
        Ok(self.runtime.insert(runtime).handle().clone())
    }

    fn all(&self) -> impl Iterator<Item = &HttpDoor> {
        self.served.iter().chain(self.dashboard.as_ref().map(|(_, door)| door))
    }

    /// Returns the port that it is on, which is another if the wanted one is taken.
    fn open_dashboard(&mut self, wanted: u16) -> io::Result<u16> {
        let bind = |port| std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match self.dashboard.as_ref().map(|&(port, _)| port) {
            Some(port) if wanted == port || wanted == 0 => return Ok(port),
            Some(port) => match bind(wanted) {
                Ok(listener) => listener,
                Err(_) => return Ok(port),
            },
            None => bind(wanted).or_else(|_| bind(0))?,
        };
        let port = listener.local_addr()?.port();
        let runtime = self.runtime()?;
        let door = HttpDoor::for_dashboard(listener, self.surroundings.clone(), &runtime)?;
        self.shut_dashboard();
        self.dashboard = Some((port, door));
        Ok(port)
    }

    fn shut_dashboard(&mut self) {
        if let Some((_, door)) = self.dashboard.take() {
            door.shut();
        }
    }

    pub fn hear(&mut self, news: News) {
        if let News::Keyring(keyring) = &news {
            match keyring.dashboard_port {
                Some(wanted) => {
                    let bound = self.open_dashboard(wanted).map_err(|error| error.to_string());
                    self.tell(Input::Dashboard(bound));
                }
                None => self.shut_dashboard(),
            }
        }
        self.all().for_each(|door| door.hear(news.clone()));
    }

    /// Takes no more requests, and ends once those under way have.
    pub fn close(&self) -> impl Future<Output = ()> + use<> {
        self.all().for_each(HttpDoor::shut);
        let drained: Vec<_> = self.all().map(HttpDoor::drained).collect();
        async move { drop(n0_future::join_all(drained).await) }
    }
}

impl Drop for Doors {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
