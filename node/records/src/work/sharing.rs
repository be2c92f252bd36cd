//! Reading a line that was shared with this device, which gets it as it stood then: the same
//! branch may hold quite other prompts tomorrow.

use malote_api::Result;
use malote_store::{Key, Order, RecordId, View};

/// Where to start a backward scan of a line's rows, which are keyed by `prefix` and an order. On a
/// device that has the line by a share, that passes over what came later.
pub(super) fn shared_end<K: Key>(
    view: View<'_>,
    line: RecordId,
    prefix: K,
) -> Result<Option<(K, Order, u8)>> {
    // A longer key sorts right after the last row's.
    Ok(view.received_until(line)?.map(|last| (prefix, last, 0)))
}
