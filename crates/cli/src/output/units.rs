//! Numbers and times as people read them.

use sidx_query::{Timestamp, Tokens};

/// `1 line`, `12,400 lines`.
pub(crate) fn plural(count: usize, noun: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    let noun = match (count, noun.strip_suffix('y')) {
        (1, _) => noun.to_owned(),
        (_, Some(stem)) if !stem.ends_with('a') => format!("{stem}ies"),
        _ => format!("{noun}{}s", if noun.ends_with("ch") { "e" } else { "" }),
    };
    format!("{} {noun}", groups.join(","))
}

pub(crate) fn bytes(count: u64) -> String {
    match count {
        ..1_000 => format!("{count} B"),
        1_000..1_000_000 => format!("{} kB", count / 1_000),
        1_000_000..1_000_000_000 => format!("{:.1} MB", count as f64 / 1e6),
        _ => format!("{:.1} GB", count as f64 / 1e9),
    }
}

pub(crate) fn local_time(time: Option<Timestamp>, format: &str) -> String {
    let time = time.and_then(|time| jiff::Timestamp::from_millisecond(time.millis()).ok());
    time.map(|time| {
        time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
    })
    .unwrap_or_default()
}

/// `5m ago` for a recent time, and otherwise the day.
pub(crate) fn ago(time: Option<Timestamp>) -> String {
    const DAY: i64 = 24 * 60;
    match time.map(|time| (jiff::Timestamp::now().as_millisecond() - time.millis()) / 60_000) {
        Some(0) => "just now".to_owned(),
        Some(minutes @ 1..60) => format!("{minutes}m ago"),
        Some(minutes @ 60..DAY) => format!("{}h ago", minutes / 60),
        Some(minutes) if (DAY..30 * DAY).contains(&minutes) => format!("{}d ago", minutes / DAY),
        _ => local_time(time, "%Y-%m-%d"),
    }
}

/// A count of tokens to about three digits, as in `12.3k`. None is nothing.
pub(crate) fn tokens(count: u64) -> String {
    let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    match units.into_iter().find(|&(size, _)| count as f64 >= size * 0.9995) {
        Some((size, unit)) => {
            let amount = count as f64 / size;
            format!("{amount:.*}{unit}", usize::from(amount < 99.95))
        }
        None if count == 0 => String::new(),
        None => count.to_string(),
    }
}

/// What some tokens cost, if that is known, with a `+` if it is known of only some.
pub(crate) fn cost(tokens: &Tokens) -> String {
    let more = if tokens.unpriced_tokens > 0 { "+" } else { "" };
    tokens.cost.map(|cost| format!("{cost}{more}")).unwrap_or_default()
}

/// A time as a pipe gets it. One that is not known is empty.
pub(crate) fn rfc3339(time: Option<Timestamp>) -> String {
    time.map(|time| time.to_string()).unwrap_or_default()
}
