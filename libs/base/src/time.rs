use std::{fmt, ops, time::Duration};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use crate::{Language, say};

/// Wall time in milliseconds since 1970: a number in CBOR, ISO 8601 in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub u64);

impl Timestamp {
    /// The system's clock. Only drivers call this; cores are handed the time.
    pub fn now() -> Self {
        Self::from(jiff::Timestamp::now())
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    /// Whether a wait of `span` from `start` is over. So it is if the clock was turned back.
    pub fn has_waited(self, span: Duration, start: Self) -> bool {
        !(start..start + span).contains(&self)
    }
}

impl From<jiff::Timestamp> for Timestamp {
    fn from(time: jiff::Timestamp) -> Self {
        Self(time.as_millisecond().try_into().unwrap_or(0))
    }
}

fn millis(span: Duration) -> u64 {
    span.as_millis().try_into().unwrap_or(u64::MAX)
}

impl ops::Add<Duration> for Timestamp {
    type Output = Self;
    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(millis(span)))
    }
}

impl ops::Sub<Duration> for Timestamp {
    type Output = Self;
    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(millis(span)))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A peer's clock can say anything.
        let time =
            i64::try_from(self.0).ok().and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok());
        write!(out, "{:.3}", time.unwrap_or(jiff::Timestamp::MAX))
    }
}

crate::codec::text_schema!(Timestamp);

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() { out.collect_str(self) } else { out.serialize_u64(self.0) }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if !input.is_human_readable() {
            return u64::deserialize(input).map(Self);
        }
        let time: jiff::Timestamp =
            String::deserialize(input)?.parse().map_err(D::Error::custom)?;
        Ok(time.into())
    }
}

/// Such as "3 min ago", or "in 14 min" for a time to come.
pub fn ago(time: Timestamp, now: Timestamp) -> String {
    ago_in(Language::English, time, now)
}

pub fn ago_in(language: Language, time: Timestamp, now: Timestamp) -> String {
    let seconds = now.0.abs_diff(time.0) / 1000;
    let span = match seconds {
        0..5 if time <= now => return language.pick("just now", "agora mesmo").to_owned(),
        0..60 => format!("{seconds} s"),
        60..5400 => format!("{} min", (seconds + 30) / 60),
        5400..129_600 => format!("{} h", (seconds + 1800) / 3600),
        _ => say!(language, "{} days", "{} dias", (seconds + 43_200) / 86_400),
    };
    if time <= now {
        say!(language, "{span} ago", "há {span}")
    } else {
        say!(language, "in {span}", "em {span}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_time_prints_with_milliseconds() {
        assert_eq!(Timestamp(1_700_000_000_000).to_string(), "2023-11-14T22:13:20.000Z");
        assert!(Timestamp(u64::MAX).to_string().starts_with("9999-"));
    }
}
