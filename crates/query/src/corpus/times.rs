//! Times as people type them.

use std::iter;

use jiff::{
    Span, ToSpan,
    civil::{self, Date, Weekday},
};
use serde::{Deserialize, Deserializer, de::Error as _};
use sidx_transcript::Timestamp;

use crate::error::{Error, Result};

const WEEKDAYS: [(&str, Weekday); 7] = [
    ("monday", Weekday::Monday),
    ("tuesday", Weekday::Tuesday),
    ("wednesday", Weekday::Wednesday),
    ("thursday", Weekday::Thursday),
    ("friday", Weekday::Friday),
    ("saturday", Weekday::Saturday),
    ("sunday", Weekday::Sunday),
];

/// Parses the start of a time range: an age such as `3d`, RFC 3339, or a period in local time, such
/// as `yesterday`, `monday`, `last week`, `2026-03` or `2026-03-11`.
pub fn parse_since(text: &str) -> Result<Timestamp> {
    parse_time(text, |[first, _]| first.to_datetime(civil::Time::MIN))
}

/// Like [`parse_since`], but a period stands for its last moment.
pub fn parse_until(text: &str) -> Result<Timestamp> {
    parse_time(text, |[_, last]| last.to_datetime(civil::Time::MAX))
}

/// `edge` picks a moment, given the first and the last day of a period.
fn parse_time(text: &str, edge: fn([Date; 2]) -> civil::DateTime) -> Result<Timestamp> {
    if let Ok(instant) = text.parse() {
        return Ok(instant);
    }
    let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
    let local = |time: civil::DateTime| {
        Some(time.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
    };
    let instant = match (period(text, now.date()), text.parse::<Span>()) {
        (Some(days), _) => local(edge(days)),
        (None, Ok(span)) => now.checked_sub(span.abs()).ok().map(|time| time.timestamp()),
        (None, Err(_)) => text.parse().ok().and_then(local),
    };
    instant.and_then(|instant| Timestamp::from_millis(instant.as_millisecond())).ok_or_else(|| {
        Error::invalid(format!(
            "{text:?} is no time; try 3d, 12h, yesterday, monday, 'last week', 2026-03, 2026-03-11 \
             or 2026-03-11T09:30:00Z"
        ))
    })
}

/// The first and the last day of the period that `text` names.
fn period(text: &str, today: Date) -> Option<[Date; 2]> {
    let text = text.to_ascii_lowercase();
    let words: Vec<_> = text.split([' ', '-', '.']).filter(|word| !word.is_empty()).collect();
    let (first, length) = match words[..] {
        ["today"] => (today, 1.day()),
        ["yesterday"] => (today.yesterday().ok()?, 1.day()),
        ["this", unit] => current(unit, today)?,
        ["last", name] => match current(name, today) {
            Some((first, length)) => (first.checked_sub(length).ok()?, length),
            None => (latest(name, today.yesterday().ok()?)?, 1.day()),
        },
        [_, _] if text.len() == "2026-03".len() => (format!("{text}-01").parse().ok()?, 1.month()),
        [_, _, _] if text.len() == "2026-03-11".len() => (text.parse().ok()?, 1.day()),
        [name] => (latest(name, today)?, 1.day()),
        _ => return None,
    };
    Some([first, first.checked_add(length).ok()?.yesterday().ok()?])
}

/// The first day and the length of the week, month or year that `today` is in.
fn current(unit: &str, today: Date) -> Option<(Date, Span)> {
    match unit {
        "week" => Some((latest("monday", today)?, 1.week())),
        "month" => Some((today.first_of_month(), 1.month())),
        "year" => Some((today.first_of_year(), 1.year())),
        _ => None,
    }
}

/// The latest day up to `last` that has this name, or these first three or more letters of it.
fn latest(name: &str, last: Date) -> Option<Date> {
    let &(_, weekday) =
        WEEKDAYS.iter().find(|(whole, _)| name.len() >= 3 && whole.starts_with(name))?;
    iter::successors(Some(last), |day| day.yesterday().ok()).find(|day| day.weekday() == weekday)
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a time must be text or epoch milliseconds")]
enum Time {
    /// A time such as 3d, yesterday, 2026-03-11 or RFC 3339.
    Text(String),
    /// Milliseconds since the Unix epoch.
    Millis(i64),
}

impl Time {
    fn read<'de, D: Deserializer<'de>>(
        from: D,
        parse: fn(&str) -> Result<Timestamp>,
    ) -> Result<Option<Timestamp>, D::Error> {
        let read = |time| match time {
            Self::Text(text) => parse(&text),
            Self::Millis(millis) => Timestamp::from_millis(millis)
                .ok_or_else(|| Error::invalid("the time is out of range")),
        };
        Option::deserialize(from)?.map(read).transpose().map_err(D::Error::custom)
    }
}

pub(super) fn since<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    Time::read(from, parse_since)
}

pub(super) fn until<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    Time::read(from, parse_until)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_named_from_today() {
        let wednesday = civil::date(2026, 1, 7);
        for (text, expected) in [
            ("today", "2026-01-07 2026-01-07"),
            ("Monday", "2026-01-05 2026-01-05"),
            ("wed", "2026-01-07 2026-01-07"),
            ("last wednesday", "2025-12-31 2025-12-31"),
            ("thursday", "2026-01-01 2026-01-01"),
            ("this week", "2026-01-05 2026-01-11"),
            ("last week", "2025-12-29 2026-01-04"),
            ("last-month", "2025-12-01 2025-12-31"),
            ("last year", "2025-01-01 2025-12-31"),
            ("2024-02", "2024-02-01 2024-02-29"),
            ("2026-03-11", "2026-03-11 2026-03-11"),
            ("2026-13", ""),
            ("mo", ""),
            ("last", ""),
            ("3 weeks", ""),
        ] {
            let days = period(text, wednesday).map(|[first, last]| format!("{first} {last}"));
            assert_eq!(days.unwrap_or_default(), expected, "{text}");
        }
    }
}
