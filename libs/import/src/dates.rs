//! Times, as people and programs spell them.

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};

use crate::words::{is_one_of, mentions, pattern, plain};

/// How to read 01/02/2024.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Order {
    #[default]
    Unknown,
    DayFirst,
    MonthFirst,
}

const MONTHS: [&str; 12] = [
    "jan|january|janeiro",
    "feb|february|fev|fevereiro",
    "mar|march|marco",
    "apr|april|abr|abril",
    "may|mai|maio",
    "jun|june|junho",
    "jul|july|julho",
    "aug|august|ago|agosto",
    "sep|sept|september|set|setembro",
    "oct|october|out|outubro",
    "nov|november|novembro",
    "dec|december|dez|dezembro",
];
const FILLERS: &str = "at|de|as|of|t|mon|tue|tues|wed|thu|thur|thurs|fri|sat|sun|monday|tuesday|\
                       wednesday|thursday|friday|saturday|sunday";

/// The instant that a text names, taken as UTC if it has no zone. A date that can be read in two
/// ways, such as 01/02/2024, names none.
pub fn time(text: &str) -> Option<Timestamp> {
    in_order(text, Order::Unknown)
}

pub(crate) fn in_order(text: &str, order: Order) -> Option<Timestamp> {
    let text = text.trim();
    if text.len() > 100 {
        return None;
    }
    (text.parse().ok())
        .or_else(|| since_epoch(text))
        .or_else(|| format!("{text}Z").parse().ok())
        .or_else(|| DateTimeParser::new().parse_timestamp(text).ok())
        .or_else(|| spelled(text, order))
}

fn since_epoch(text: &str) -> Option<Timestamp> {
    let scale = match text.len() {
        10 => 1000,
        13 => 1,
        _ => return None,
    };
    Timestamp::from_millisecond(text.parse::<i64>().ok()? * scale).ok()
}

fn spelled(text: &str, order: Order) -> Option<Timestamp> {
    let clock = pattern!(
        r"(?ix) ([0-9]{1,2}):([0-9]{2}) (?: :([0-9]{2}(?:[.,][0-9]{1,9})?) )? \s* (?:([ap])\.?m\.?)?
          \s* (?:z|utc|gmt)? \s* (?: ([+-])([0-9]{1,2}):?([0-9]{2})? )? (?:\s*utc)? (?:\s*\(.*\))?"
    );
    let (year, month, day) = date(&clock.replace(text, " "), order)?;
    let found = clock.captures(text);
    let part = |index, absent| {
        found.as_ref().and_then(|it| it.get(index)).map_or(absent, |it| it.as_str())
    };
    let hour: u8 = part(1, "0").parse().ok()?;
    let hour = match part(4, "") {
        "a" | "A" if hour == 12 => 0,
        "p" | "P" if hour < 12 => hour + 12,
        _ => hour,
    };
    let minute = part(2, "00");
    let second = part(3, "00");
    let offset = format!("{}{:0>2}:{}", part(5, "+"), part(6, "0"), part(7, "00"));
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute}:{second}{offset}").parse().ok()
}

fn date(text: &str, order: Order) -> Option<(u32, u32, u32)> {
    let mut numbers = Vec::new();
    let mut named = None;
    for word in plain(text).split(' ').filter(|word| !is_one_of(word, FILLERS)) {
        match (1..).zip(MONTHS).find(|(_, names)| is_one_of(word, names)) {
            Some((month, _)) if named.is_none() => named = Some(month),
            _ => {
                let digits = pattern!("^([0-9]+)(?:st|nd|rd|th|t)?$").captures(word)?;
                numbers.push(digits[1].parse::<u32>().ok()?);
            }
        }
    }
    match (named, &numbers[..]) {
        (Some(month), &[year @ 1000..=9999, day] | &[day, year @ 1000..=9999]) => {
            Some((year, month, day))
        }
        (None, &[year @ 1000..=9999, month, day]) => Some((year, month, day)),
        (None, &[all @ 19_000_101..=29_991_231]) => {
            Some((all / 10_000, all / 100 % 100, all % 100))
        }
        (None, &[first, second, year @ 1000..=9999]) => match order {
            _ if first > 12 || first == second => Some((year, second, first)),
            _ if second > 12 => Some((year, first, second)),
            Order::DayFirst => Some((year, second, first)),
            Order::MonthFirst => Some((year, first, second)),
            Order::Unknown => None,
        },
        _ => None,
    }
}

/// The first date inside a text such as a heading, as written. It may be ambiguous.
pub(crate) fn within(text: &str) -> Option<&str> {
    let dates = pattern!(
        r"(?ix) \b(?: [0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}
            | [0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}
            | [0-9]{1,2}(?:st|nd|rd|th)?\ (?:de\ )?[a-zç]{3,9}\.?,?\ (?:de\ )?[0-9]{4}
            | [a-z]{3,9}\.?\ [0-9]{1,2}(?:st|nd|rd|th)?,?\ [0-9]{4} )
          (?: (?:t|,?\ ) [0-9]{1,2}:[0-9]{2} (?: :[0-9]{2}(?:\.[0-9]+)? )? (?:\ ?[ap]m\b)?
            (?: z\b | \ utc\b | [+-][0-9]{2}:[0-9]{2} )? )?"
    );
    let mut found = dates.find_iter(text).map(|it| it.as_str());
    found.find(|it| in_order(it, Order::DayFirst).is_some())
}

impl Order {
    /// From a layout such as `dd/mm/yyyy`.
    pub(crate) fn of(layout: &str) -> Self {
        match plain(layout).split(' ').next().unwrap_or_default() {
            first if mentions(first, "d|dd") => Self::DayFirst,
            first if mentions(first, "m|mm") => Self::MonthFirst,
            _ => Self::Unknown,
        }
    }
}
