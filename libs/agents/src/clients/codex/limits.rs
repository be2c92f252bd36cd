//! Codex's usage limits: how near one is, whether an error is one, and when it resets.

use jiff::{civil, tz::TimeZone};
use malote_base::Timestamp;

use crate::{
    hooks::{HookMoment, Quota, Step},
    transcripts::LazyObject,
};

/// How it words a limit that lasts. A passing one is a "rate limit", or a bare 429.
const SIGNS: [&str; 5] =
    ["usage limit", "quota exceeded", "out of credits", "spend cap", "spend limit"];

/// The fullest window; of two that are as full, the one that resets later.
pub fn quota(rate_limits: &LazyObject) -> Option<Quota> {
    let read = |name| {
        let window = rate_limits.object(name);
        let used: f64 = window.get("used_percent")?;
        let reset: Option<u64> = window.get("resets_at");
        Some(Quota {
            used_percent: Some(used.clamp(0.0, 100.0) as u8),
            resets_at: reset.map(|seconds| Timestamp(seconds.saturating_mul(1000))),
        })
    };
    let windows = ["primary", "secondary"].into_iter().filter_map(read);
    windows.max_by_key(|window| (window.used_percent, window.resets_at))
}

/// None unless the error, of this kind and with this message, is a usage limit.
pub fn cut_off(
    kind: &str,
    message: &str,
    at: Option<Timestamp>,
    last_quota: Option<Quota>,
) -> Option<Step> {
    let message = message.to_lowercase();
    if kind != "usage_limit_exceeded" && !SIGNS.iter().any(|sign| message.contains(sign)) {
        return None;
    }
    // A spent window gives the very moment; the message gives a local time, without its zone.
    let spent = last_quota.filter(|quota| quota.used_percent == Some(100) && quota.resets_at > at);
    let resets_at = spent
        .and_then(|quota| quota.resets_at)
        .or_else(|| retry_time(&message, at?, &TimeZone::system()));
    let quota = resets_at.map(|_| Quota { used_percent: None, resets_at });
    Some(Step { quota, ..Step::at(HookMoment::UsageLimit) })
}

/// From "try again at jul 25th, 2026 1:01 am.", which leaves out the date if that is today.
fn retry_time(message: &str, at: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let (_, rest) = message.split_once("try again at ")?;
    let words: Vec<_> = rest.split('.').next()?.split_whitespace().collect();
    let (date, clock, half) = match words[..] {
        [clock, half @ ("am" | "pm"), ..] => {
            let now = jiff::Timestamp::from_millisecond(at.0.try_into().ok()?).ok()?;
            (zone.to_datetime(now).date(), clock, half)
        }
        [month, day, year, clock, half, ..] => {
            let day = day.trim_end_matches(|letter: char| !letter.is_ascii_digit());
            let date = civil::Date::strptime("%b %d %Y", format!("{month} {day} {year}")).ok()?;
            (date, clock, half)
        }
        _ => return None,
    };
    let time = civil::Time::strptime("%I:%M %p", format!("{clock} {half}")).ok()?;
    Some(zone.to_timestamp(date.to_datetime(time)).ok()?.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_to_retry_is_local() {
        let zone = TimeZone::fixed(jiff::tz::offset(-3));
        let at = "2026-07-21T01:00:00Z".parse::<jiff::Timestamp>().unwrap().into();
        for (words, moment) in [
            ("try again at 11:05 pm.", Some("2026-07-21T02:05:00.000Z")),
            ("or try again at aug 2nd, 2026 12:30 am.", Some("2026-08-02T03:30:00.000Z")),
            ("try again at dawn.", None),
            ("try again later.", None),
        ] {
            let found = retry_time(words, at, &zone).map(|time| time.to_string());
            assert_eq!(found.as_deref(), moment, "{words}");
        }
    }
}
