//! The three network modes, as settings of an iroh endpoint.

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use iroh::{
    Endpoint, EndpointAddr, EndpointId, RelayMode, RelayUrl, SecretKey, TransportAddr,
    dns::DnsResolver,
    endpoint::{BindOpts, NetReportConfig, PortmapperConfig, QuicTransportConfig, presets},
};
use iroh_mdns_address_lookup::MdnsAddressLookup;
use malote_store::{DeviceId, DeviceKey};
use serde::{Deserialize, Serialize};

use super::{ALPN, connection::MAX_HELLO_BYTES, local_lookup::WithoutRelays};
use crate::Addresses;

/// Three of iroh's keep-alive intervals.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

/// How often the local network is asked. It must be well within the time that a dial waits.
const LAN_CADENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NetworkMode {
    /// iroh's public relays and discovery.
    #[default]
    Public,
    /// Known addresses, the local network and the configured relay; no third party.
    Direct,
    /// 127.0.0.1 alone.
    Loopback,
}

#[derive(Clone, Debug)]
pub struct Network {
    mode: NetworkMode,
    relay: Option<RelayUrl>,
    port: Option<u16>,
}

impl Network {
    /// With a `port`, no other is tried. Fails if `relay` is not a web address.
    pub fn new(mode: NetworkMode, relay: Option<&str>, port: Option<u16>) -> Result<Self, String> {
        let parse = |url: &str| {
            let parsed =
                url.parse::<RelayUrl>().ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            parsed.ok_or_else(|| format!("{url:?} is not an http or https address"))
        };
        let relay = relay.map(parse).transpose()?.filter(|_| mode != NetworkMode::Loopback);
        Ok(Self { mode, relay, port })
    }

    pub fn mode(&self) -> NetworkMode {
        self.mode
    }

    pub(super) fn uses_relay(&self) -> bool {
        self.mode == NetworkMode::Public || self.relay.is_some()
    }

    pub(super) async fn bind(
        &self,
        key: &DeviceKey,
        last_port: Option<u16>,
    ) -> Result<Endpoint, String> {
        if let Some(port) = last_port.filter(|_| self.port.is_none())
            && let Ok(endpoint) = self.bind_to(key, port).await
        {
            return Ok(endpoint);
        }
        self.bind_to(key, self.port.unwrap_or(0)).await
    }

    async fn bind_to(&self, key: &DeviceKey, port: u16) -> Result<Endpoint, String> {
        // iroh takes no relay as its home until it has measured it.
        let mut probes = NetReportConfig::minimal();
        probes.https_probes = self.relay.is_some();
        let mut builder = match self.mode {
            NetworkMode::Public => Endpoint::builder(presets::N0),
            NetworkMode::Direct | NetworkMode::Loopback => Endpoint::builder(presets::Minimal)
                // iroh's own asks public servers whenever the system's give no answer.
                .dns_resolver(
                    DnsResolver::builder().with_system_defaults().disable_fallback().build(),
                )
                .relay_mode(RelayMode::Disabled)
                .portmapper_config(PortmapperConfig::Disabled)
                .net_report_config(probes),
        };
        if let Some(relay) = &self.relay {
            builder = builder.relay_mode(RelayMode::custom([relay.clone()]));
        }
        let builder = builder.clear_ip_transports();
        let builder = match self.mode {
            NetworkMode::Loopback => builder.bind_addr((Ipv4Addr::LOCALHOST, port)),
            _ => builder.bind_addr((Ipv4Addr::UNSPECIFIED, port)).and_then(|builder| {
                builder.bind_addr_with_opts(
                    (Ipv6Addr::UNSPECIFIED, port),
                    BindOpts::default().set_is_required(false),
                )
            }),
        };
        let idle = IDLE_TIMEOUT.try_into().expect("the timeout is short");
        let transport = QuicTransportConfig::builder().max_idle_timeout(Some(idle));
        // Probing for larger packets costs more than all the rest of a connection's start.
        let transport = transport.mtu_discovery_config(None);

        // What a stranger can make this device buffer. A member's window is then widened.
        let transport = transport
            .receive_window((2 * MAX_HELLO_BYTES).into())
            .datagram_receive_buffer_size(None);
        let transport = transport
            .max_concurrent_bidi_streams(4u8.into())
            .max_concurrent_uni_streams(0u8.into())
            .build();
        let builder = builder.map_err(|error| error.to_string())?;
        let builder =
            builder.secret_key(SecretKey::from_bytes(&key.secret())).alpns(vec![ALPN.to_vec()]);
        let endpoint = builder
            .transport_config(transport)
            .bind()
            .await
            .map_err(|error| format!("UDP port {port}: {error:#}"))?;
        if self.mode != NetworkMode::Loopback {
            // A network without multicast is no reason to go without the rest.
            match (
                MdnsAddressLookup::builder()
                    .service_name("malote")
                    .discovery_cadence(LAN_CADENCE)
                    .build(endpoint.id()),
                endpoint.address_lookup(),
            ) {
                (Ok(lan), Ok(lookups)) if self.mode == NetworkMode::Public => lookups.add(lan),
                (Ok(lan), Ok(lookups)) => lookups.add(WithoutRelays(lan)),
                (lan, _) => {
                    tracing::warn!(
                        error = ?lan.err(),
                        "devices on this network cannot be discovered",
                    )
                }
            }
        }
        Ok(endpoint)
    }

    /// The addresses of a peer that this mode may use.
    pub(super) fn target(
        &self,
        peer: DeviceId,
        addresses: &Addresses,
    ) -> Result<EndpointAddr, String> {
        let id = EndpointId::from_bytes(&peer.0).map_err(|error| error.to_string())?;
        let allowed = |address: &&SocketAddr| {
            self.mode != NetworkMode::Loopback || address.ip() == Ipv4Addr::LOCALHOST
        };
        let direct = addresses.direct.iter().filter(allowed).copied().map(TransportAddr::Ip);
        let relay = match self.mode {
            NetworkMode::Public => addresses.relay.as_ref().and_then(|url| url.parse().ok()),
            NetworkMode::Direct | NetworkMode::Loopback => self.relay.clone(),
        };
        Ok(EndpointAddr::from_parts(id, direct.chain(relay.map(TransportAddr::Relay))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dialled(mode: NetworkMode, relay: Option<&str>) -> Vec<String> {
        let theirs = Addresses {
            direct: vec!["127.0.0.1:1".parse().unwrap(), "192.0.2.1:1".parse().unwrap()],
            relay: Some("https://theirs.invalid/".into()),
        };
        let peer = DeviceKey::from_secret([1; 32]).id();
        let target = Network::new(mode, relay, None).unwrap().target(peer, &theirs).unwrap();
        target
            .ip_addrs()
            .map(ToString::to_string)
            .chain(target.relay_urls().map(ToString::to_string))
            .collect()
    }

    #[test]
    fn each_mode_dials_only_what_it_may() {
        let mine = Some("https://mine.invalid/");
        assert_eq!(dialled(NetworkMode::Loopback, mine), ["127.0.0.1:1"]);
        assert_eq!(dialled(NetworkMode::Direct, None), ["127.0.0.1:1", "192.0.2.1:1"]);
        assert_eq!(
            dialled(NetworkMode::Direct, mine),
            ["127.0.0.1:1", "192.0.2.1:1", "https://mine.invalid/"]
        );
        assert_eq!(
            dialled(NetworkMode::Public, None),
            ["127.0.0.1:1", "192.0.2.1:1", "https://theirs.invalid/"]
        );
    }
}
