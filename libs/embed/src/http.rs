//! The HTTP settings that endpoints and downloads share.

use std::{net::IpAddr, sync::Arc};

use ureq::{
    config::ConfigBuilder,
    http::Uri,
    tls::{RootCerts, TlsConfig},
    typestate::AgentScope,
};

use crate::{Error, Result};

/// The error leaves the URL out, since some services take their key in it.
pub fn parse(url: &str, what: &str) -> Result<Uri> {
    url.parse::<Uri>()
        .ok()
        .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")))
        .filter(|uri| uri.host().is_some_and(|host| !host.is_empty()))
        .ok_or_else(|| {
            Error::new(Error::BAD_SETTING, format!("{what} must be an http:// or https:// URL"))
        })
}

/// Trusts the platform's certificates, and uses the environment's proxy except for loopback.
pub fn client_for(uri: &Uri) -> ConfigBuilder<AgentScope> {
    #[expect(deprecated, reason = "iroh links ring already, and one provider is enough")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider)
        .build();
    let config = ureq::Agent::config_builder()
        .tls_config(tls)
        .user_agent(concat!("malote/", env!("CARGO_PKG_VERSION")));
    if is_loopback(uri.host().unwrap_or_default()) { config.proxy(None) } else { config }
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
