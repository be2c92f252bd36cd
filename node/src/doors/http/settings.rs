use std::{
    net::SocketAddr,
    num::NonZeroU32,
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use crate::{Config, OpError, error::Result};

const RATE: NonZeroU32 = NonZeroU32::new(250).unwrap();

pub(crate) struct Settings {
    pub(super) listen: SocketAddr,
    /// The certificate chain, and its key.
    pub(super) tls: Option<[PathBuf; 2]>,
    /// In lower case, with no port.
    pub(super) names: Vec<String>,
    pub(super) is_behind_proxy: bool,
    pub(super) rate: NonZeroU32,
    /// Whether `malote dashboard` opened it.
    pub(super) is_for_dashboard: bool,
}

pub(super) fn acceptor([chain, key]: &[PathBuf; 2]) -> Result<TlsAcceptor> {
    let unusable = |path: &Path, cause: &dyn std::fmt::Display| {
        OpError::new(
            "invalid_config",
            format!("{} cannot be used for TLS: {cause}", path.display()),
            "Give a certificate chain and its private key, each in PEM.",
        )
    };
    let certificates = CertificateDer::pem_file_iter(chain)
        .and_then(Iterator::collect)
        .map_err(|error| unusable(chain, &error))?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable(key, &error))?;
    #[allow(deprecated, reason = "iroh links ring already, and one provider is enough")]
    let provider = Arc::new(ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(certificates, secret));
    Ok(Arc::new(config.map_err(|error| unusable(chain, &error))?).into())
}

impl Settings {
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
                "{listen} can be reached from other machines, and plain HTTP would show them every token"
            );
            let hint = "Give --cert and --key, or listen on loopback behind a proxy. On a network that is encrypted already, add --allow-plain-http.";
            return Err(OpError::new("plain_http_refused", message, hint));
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

    pub(super) fn for_dashboard(listen: SocketAddr) -> Self {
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
    pub(super) fn is_secure(&self) -> bool {
        self.tls.is_some() || self.is_behind_proxy
    }

    /// Where this machine reaches it, once it is bound.
    pub(super) fn url(&self, bound: SocketAddr) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        match self.names.first().filter(|_| self.tls.is_some()) {
            Some(name) => format!("{scheme}://{name}:{}", bound.port()),
            None if bound.ip().is_unspecified() => format!("{scheme}://localhost:{}", bound.port()),
            None => format!("{scheme}://{bound}"),
        }
    }
}
