//! A browser sends no token for a picture or a download, so a page links to those with a *pass*: a
//! signature that opens one address, to read, for a few minutes, while its credential stands.

use std::time::Duration;

use axum::http::Uri;
use malote_store::{RecordId, Timestamp};

/// A pass is the same throughout one, so that a page which is fetched again keeps its pictures. It
/// works until the next has ended.
const PERIOD: Duration = Duration::from_secs(300);
const PARAMETER: &str = "pass=";

pub(super) struct Passes {
    key: [u8; 32],
}

fn period(now: Timestamp) -> u64 {
    now.since(Timestamp(0)).as_secs() / PERIOD.as_secs()
}

/// An address without its pass, and the pass.
fn split(address: &str) -> Option<(&str, &str)> {
    let (before, pass) = address.rsplit_once(PARAMETER)?;
    Some((before.strip_suffix(['?', '&'])?, pass))
}

impl Passes {
    pub fn new() -> Self {
        Self { key: rand::random() }
    }

    fn signature(&self, address: &str, holder: RecordId, period: u64) -> blake3::Hash {
        blake3::keyed_hash(&self.key, format!("{holder} {period} {address}").as_bytes())
    }

    /// `address` is a path and its query. Any pass that it has is replaced.
    pub fn add(&self, address: &str, holder: RecordId, now: Timestamp) -> String {
        let address = split(address).map_or(address, |(bare, _)| bare);
        let joint = if address.contains('?') { '&' } else { '?' };
        let signature = self.signature(address, holder, period(now));
        format!("{address}{joint}{PARAMETER}{}.{signature}", hex(holder))
    }

    /// The credential that the address has a valid pass of.
    pub fn holder(&self, uri: &Uri, now: Timestamp) -> Option<RecordId> {
        let (address, pass) = split(uri.path_and_query()?.as_str())?;
        let (holder, signature) = pass.split_once('.')?;
        let holder = RecordId(u128::from_str_radix(holder, 16).ok()?.to_be_bytes());
        let signature = blake3::Hash::from_hex(signature).ok()?;
        let periods = [period(now), period(now).saturating_sub(1)];
        // Hashes are compared in constant time.
        let is_valid = |period| self.signature(address, holder, period) == signature;
        periods.into_iter().any(is_valid).then_some(holder)
    }
}

fn hex(id: RecordId) -> String {
    data_encoding::HEXLOWER.encode(&id.0)
}

#[test]
fn a_pass_runs_out() {
    let passes = Passes::new();
    let holder = RecordId([7; 16]);
    let now = Timestamp(1_800_000_000_000);
    let uri = passes.add("/p/a/export?format=markdown", holder, now).parse().unwrap();
    assert_eq!(passes.holder(&uri, now + PERIOD), Some(holder));
    assert_eq!(passes.holder(&uri, now + 2 * PERIOD), None);
    assert_eq!(Passes::new().holder(&uri, now), None);
}
