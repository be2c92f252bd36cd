//! Finding peers on the local network, without taking their word for a relay.

use iroh::{
    EndpointId,
    address_lookup::{AddressLookup, EndpointData, Error, Item},
};
use iroh_mdns_address_lookup::MdnsAddressLookup;
use n0_future::{StreamExt, boxed::BoxStream};

/// mDNS gives a peer's relay with its addresses, and iroh dials whichever relay it hears of. That
/// would be a public one for a peer in `public` mode, and anyone on the network can announce one.
#[derive(Debug)]
pub(super) struct WithoutRelays(pub MdnsAddressLookup);

fn without_relay(found: Item) -> Item {
    let mut info = found.endpoint_info().clone();
    info.data.clear_relay_urls();
    Item::new(info, found.provenance(), found.last_updated())
}

impl AddressLookup for WithoutRelays {
    fn publish(&self, data: &EndpointData) {
        self.0.publish(data);
    }

    fn resolve(&self, peer: EndpointId) -> Option<BoxStream<Result<Item, Error>>> {
        Some(Box::pin(self.0.resolve(peer)?.map(|found| found.map(without_relay))))
    }
}
