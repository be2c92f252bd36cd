//! How near a session is to its usage limit, and whether it has been warned.

use std::time::Duration;

use malote_api::work::activity::Quota;
use malote_records::work::digest::LIVE;
use malote_store::Timestamp;
use serde::{Deserialize, Serialize};

/// One large turn can take the last sixth of a quota, with no reading in between.
const NEAR_PERCENT: u8 = 80;
/// Readings of one window differ a little in when it resets.
const SAME_WINDOW: Duration = Duration::from_secs(10 * 60);
/// How long a reading holds that does not say when its window ends.
const READING_LASTS: Duration = Duration::from_secs(3600);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct QuotaWatch {
    /// The last reading, if that was near the end.
    near: Option<Quota>,
    /// Until when that is worth a warning.
    warn_until: Timestamp,
    /// When each window that it was warned of resets.
    warned: Vec<Option<Timestamp>>,
}

impl QuotaWatch {
    pub fn note(&mut self, mut quota: Quota, at: Timestamp, now: Timestamp) {
        let Some(used) = quota.used_percent else { return };
        let is_near = used >= NEAR_PERCENT;
        quota.resets_at = quota.resets_at.filter(|&resets| resets > at);
        self.warned.retain(|resets| resets.map_or(is_near, |resets| resets + SAME_WINDOW > at));
        self.near = is_near.then_some(quota);
        self.warn_until = match is_near && now.since(at) < LIVE {
            true => quota.resets_at.unwrap_or(at + READING_LASTS),
            false => Timestamp::default(),
        };
    }

    /// The limit has come, so a warning would be late.
    pub fn note_limit(&mut self) {
        self.warn_until = Timestamp::default();
    }

    /// When the window resets that was nearly spent, if it had not by `at`.
    pub fn resets_after(&self, at: Timestamp) -> Option<Timestamp> {
        self.near?.resets_at.filter(|&resets| resets > at)
    }

    /// Gives a reading once for each window.
    pub fn take_warning(&mut self, now: Timestamp) -> Option<Quota> {
        let quota = self.near.filter(|_| now < self.warn_until)?;
        let is_same = |warned: &Option<Timestamp>| match warned.zip(quota.resets_at) {
            Some((one, other)) => one.since(other).max(other.since(one)) < SAME_WINDOW,
            None => true,
        };
        if self.warned.iter().any(is_same) {
            return None;
        }
        self.warned.push(quota.resets_at);
        Some(quota)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_window_gives_one_warning_and_an_old_reading_none() {
        let minute = |number: u64| Timestamp(number * 60_000);
        let mut watch = QuotaWatch::default();
        // When it was read, when it was reported, the percent, the reset, and whether it warns.
        for (at, now, used, resets, warns) in [
            (0, 100, 95, 300, false),
            (101, 101, 79, 300, false),
            (102, 102, 83, 300, true),
            (103, 103, 97, 301, false),
            (104, 104, 98, 9000, true),
            (105, 105, 99, 300, false),
            (320, 320, 5, 600, false),
            (500, 500, 90, 600, true),
        ] {
            let quota = Quota { used_percent: Some(used), resets_at: Some(minute(resets)) };
            watch.note(quota, minute(at), minute(now));
            assert_eq!(watch.take_warning(minute(now)).is_some(), warns, "minute {now}");
        }
    }
}
