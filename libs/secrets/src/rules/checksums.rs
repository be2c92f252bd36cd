//! Checksums, which look like keys and are often listed under a service's or a secret's name.

use std::ops::Range;

use crate::{bytes::contains, paths::Kind};

/// How far above a value the heading of its list may be.
const LOOKED_BACK: usize = 4 << 10;

/// Whether a value has a digest's shape, and its file, its line or its list says that it is one.
pub fn is_checksum(text: &[u8], value: &Range<usize>, kind: Kind) -> bool {
    let is_digest = [32, 40, 64, 128].contains(&value.len())
        && text[value.clone()].iter().all(u8::is_ascii_hexdigit);
    if !is_digest {
        return false;
    }
    let before = &text[value.start.saturating_sub(LOOKED_BACK)..value.start];
    let mut lines = before.rsplit(|&byte| byte == b'\n');
    let own = lines.next().unwrap_or_default();
    let name = own.trim_ascii_end().rsplit(|&byte| byte == b' ').next().unwrap_or_default();
    let heading = lines.find(|line| !line.starts_with(b" ")).filter(|_| own.starts_with(b" "));
    kind == Kind::Lock
        || contains(name, "checksum/")
        || heading.is_some_and(|it| contains(it, "checksums:"))
}
