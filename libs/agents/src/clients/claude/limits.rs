//! Telling Claude Code's usage limits from its other errors, and when they reset.

use jiff::{
    ToSpan,
    civil::{Date, Time},
    tz::TimeZone,
};
use malote_base::Timestamp;
use serde_json::Value;

use crate::hooks::{HookMoment, Quota, Step};

/// What a `rate_limit` says when the account has usage left.
const NOT_USAGE: [&str; 4] =
    ["1m context", "long context", "not your usage limit", "temporarily limiting"];
const USAGE: [&str; 7] =
    ["usage limit", "hit your", "spend limit", "out of usage", "extra usage", "quota", "resets "];
const LIMIT_NOTICES: [&str; 3] =
    ["You've hit your ", "You're out of ", "Claude AI usage limit reached"];
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/// A reset that is only just past is not tomorrow's.
const LATENESS_MINUTES: i64 = 5;

/// The usage limit that a failed request met, if it met one. `failure` is the hook's payload or the
/// transcript's record, and `text` what the person was shown.
pub fn usage_limit(failure: &Value, text: &str, at: Timestamp) -> Option<Step> {
    is_usage_limit(failure, &text.to_lowercase()).then(|| {
        let resets_at = stated_reset(failure, text).or_else(|| written_reset(text, at));
        let quota = resets_at.map(|_| Quota { resets_at, used_percent: None });
        Step { quota, ..Step::at(HookMoment::UsageLimit) }
    })
}

/// Whether all that a sub-agent reports is that it met a limit.
pub fn is_limit_notice(report: &str) -> bool {
    let is_start = |start: &&str| report.starts_with(start);
    !report.contains('\n') && LIMIT_NOTICES.iter().any(is_start)
}

fn is_usage_limit(failure: &Value, text: &str) -> bool {
    let says = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    match failure["error"].as_str() {
        _ if failure["apiError"] == "usage_limit_reached" => true,
        _ if says(&NOT_USAGE) => false,
        Some("billing_error") => true,
        // It has words of its own for a plan's limits, and passes on the server's for a throttle.
        Some("rate_limit") => !text.starts_with("api error") || says(&USAGE),
        None | Some("unknown") => says(&USAGE),
        Some(_) => false,
    }
}

/// One that is given as a number.
fn stated_reset(failure: &Value, text: &str) -> Option<Timestamp> {
    let places = [&failure["quotaLimits"], &failure["apiErrorParams"]["rate_limit_info"]];
    let field = places.iter().find_map(|it| it["resetsAt"].as_u64().or(it["resets_at"].as_u64()));
    let number = field.or_else(|| text.split_once("reached|")?.1.trim().parse().ok())?;
    let is_in_seconds = number < 100_000_000_000;
    Some(Timestamp(if is_in_seconds { number * 1000 } else { number }))
}

/// The first time from `at` that fits such words as "resets Oct 9, 1:20pm (Europe/Madrid)".
fn written_reset(text: &str, at: Timestamp) -> Option<Timestamp> {
    let (_, when) = text.split_once("resets ").or_else(|| text.split_once("reset at "))?;
    let when = when.split(['·', '∙', '\n']).next()?;
    let (when, zone) = match when.split_once('(') {
        Some((when, zone)) => (when, TimeZone::get(zone.split(')').next()?).ok()?),
        None => (when, TimeZone::system()),
    };
    let when = when.to_lowercase().replace('\u{202f}', " ").replace(" am", "am");
    let when = when.replace(" pm", "pm");
    let words: Vec<_> = when.split([' ', ',', '.']).filter(|word| !word.is_empty()).collect();
    let among = |names: &[&str]| {
        words.iter().find_map(|word| names.iter().position(|name| word.starts_with(name)))
    };
    let month = among(&MONTHS);
    let weekday = among(&WEEKDAYS);
    let day = words.iter().find_map(|word| word.parse::<i8>().ok());
    let time = words.iter().find_map(|word| time_of_day(word));
    let time = time.or(month.map(|_| Time::midnight()))?;
    let fits = |date: &Date| match (month, weekday) {
        (Some(month), _) => date.month() as usize == month + 1 && Some(date.day()) == day,
        (_, Some(weekday)) => date.weekday().to_monday_zero_offset() as usize == weekday,
        _ => true,
    };

    let now = jiff::Timestamp::from_millisecond(at.0.try_into().ok()?).ok()?;
    let earliest = now.checked_sub(LATENESS_MINUTES.minutes()).ok()?;
    let dates = zone.to_datetime(earliest).date().series(1.day()).take(367).filter(fits);
    let mut times = dates.filter_map(|date| zone.to_timestamp(date.to_datetime(time)).ok());
    times.find(|&time| time >= earliest).map(Timestamp::from)
}

/// From "9pm", "1:20am" or "21:00".
fn time_of_day(word: &str) -> Option<Time> {
    let clock = word.strip_suffix("am").or(word.strip_suffix("pm"));
    let digits = clock.or(word.contains(':').then_some(word))?;
    let (hour, minute) = digits.split_once(':').unwrap_or((digits, "0"));
    let mut hour: i8 = hour.parse().ok()?;
    if clock.is_some() {
        hour = hour % 12 + if word.ends_with("pm") { 12 } else { 0 };
    }
    Time::new(hour, minute.parse().ok()?, 0, 0).ok()
}
