//! What to do about a peer that is not well.

use malote_sync::{NetworkMode, Peer, Rejection};

/// Beyond this, the order of concurrent work no longer follows real time well.
const WORRYING_OFFSET_MS: i64 = 60_000;

pub(crate) fn for_peer(peer: &Peer, network: NetworkMode, paused: bool) -> Option<&'static str> {
    Some(match (&peer.rejection, peer.connected, peer.fault.is_some()) {
        _ if paused => "Run `malote sync --resume` here.",
        (Some(Rejection::Paused), ..) => "Run `malote sync --resume` on it.",
        (Some(Rejection::Version(_)), ..) => "Upgrade Malote on the older of the two devices.",
        (Some(Rejection::Revoked), ..) => {
            "An owner can admit this device again with `malote devices set`. If no owner revoked \
             it, run `malote recover`."
        }
        (Some(Rejection::Stranger), ..) => {
            "Let it sync with the device that admitted this one, or pair again."
        }
        (Some(Rejection::OtherCircle), ..) => {
            "Its data folder was replaced. Revoke it, and pair it again."
        }
        (_, true, true) => {
            "Run `malote verify` on both. If it lost a right with work still unsent, give that \
             back until it has synced. If you do not trust it, revoke it."
        }
        (_, false, _) => match network {
            NetworkMode::Loopback => {
                "Start its node with `malote node start`. In loopback mode only nodes on this \
                 machine are reached."
            }
            NetworkMode::Direct => {
                "Start its node with `malote node start`. If it is on another network, open its \
                 UDP port or set a relay on both."
            }
            NetworkMode::Public => {
                "Start its node with `malote node start`, and check that it is online."
            }
        },
        _ if peer
            .clock_offset
            .is_some_and(|offset| offset.saturating_abs() > WORRYING_OFFSET_MS) =>
        {
            "Set both clocks right. Nothing is lost, but of concurrent claims and edits the wrong \
             one may stand."
        }
        _ => return None,
    })
}
