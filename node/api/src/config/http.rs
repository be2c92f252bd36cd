//! The settings of the HTTP door.

use std::{net::SocketAddr, num::NonZeroU32, path::PathBuf};

use crate::{Code, Config, OpError, Result};

const RATE: NonZeroU32 = NonZeroU32::new(250).unwrap();

pub struct HttpSettings {
    pub listen: SocketAddr,
    /// The certificate chain, and its key.
    pub tls: Option<[PathBuf; 2]>,
    /// In lower case, with no port.
    pub names: Vec<String>,
    pub is_behind_proxy: bool,
    pub rate: NonZeroU32,
    /// Whether `malote dashboard` opened it.
    pub is_for_dashboard: bool,
}

impl HttpSettings {
    /// None if the door is off.
    pub fn of(config: &Config) -> Result<Option<Self>> {
        let Some(listen) =
            config.parsed::<SocketAddr>("http", "an address and a port, such as 127.0.0.1:7457")?
        else {
            return Ok(None);
        };
        let flag = |key| config.parsed::<bool>(key, "true or false").map(Option::unwrap_or_default);
        let tls = match (config.path("http_cert")?, config.path("http_key")?) {
            (Some(chain), Some(key)) => Some([chain, key]),
            (None, None) => None,
            _ => return Err(config.fault("http_cert", "and http_key must both be set, or neither")),
        };
        if tls.is_none() && !listen.ip().is_loopback() && !flag("http_plain")? {
            let message = format!(
                "{listen} can be reached from other machines, and plain HTTP would show them every \
                 token"
            );
            let hint = "Give --cert and --key, or listen on loopback behind a proxy. On a network \
                        that is encrypted already, add --allow-plain-http.";
            return Err(OpError::new(Code::PlainHttpRefused, message, hint));
        }
        let host = |name: &str| {
            url::Host::parse(name.trim()).map(|host| host.to_string()).map_err(|_| {
                config.fault("http_names", format!("has {name:?}, which is not a host name alone"))
            })
        };
        let listed: String = config.parsed("http_names", "text")?.unwrap_or_default();
        let names: Vec<_> = listed
            .split(',')
            .filter(|name| !name.trim().is_empty())
            .map(host)
            .collect::<Result<_>>()?;
        let is_behind_proxy = flag("http_proxy")?;
        if is_behind_proxy && names.is_empty() {
            return Err(
                config.fault("http_names", "must have the proxy's host name; give it with --name")
            );
        }
        let rate = config.parsed("http_rate", "a number of 1 or more")?.unwrap_or(RATE);
        Ok(Some(Self { listen, tls, names, is_behind_proxy, rate, is_for_dashboard: false }))
    }

    pub fn for_dashboard(listen: SocketAddr) -> Self {
        Self {
            listen,
            tls: None,
            names: Vec::new(),
            is_behind_proxy: false,
            rate: RATE,
            is_for_dashboard: true,
        }
    }

    /// Whether its visitors use HTTPS.
    pub fn is_secure(&self) -> bool {
        self.tls.is_some() || self.is_behind_proxy
    }

    /// Where this machine reaches it, once it is bound.
    pub fn url(&self, bound: SocketAddr) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        match self.names.first().filter(|_| self.tls.is_some()) {
            Some(name) => format!("{scheme}://{name}:{}", bound.port()),
            None if bound.ip().is_unspecified() => format!("{scheme}://localhost:{}", bound.port()),
            None => format!("{scheme}://{bound}"),
        }
    }
}

impl HttpSettings {
    /// Cookies know no ports, and two nodes may share a host.
    pub fn cookie_name(&self) -> String {
        format!("malote_{}", self.listen.port())
    }
}
