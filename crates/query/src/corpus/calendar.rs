use foldhash::HashMap;
use jiff::{civil::Date, tz::TimeZone};

/// Every zone's offset is a multiple of this, so all of one such stretch is on one local day.
const QUARTER_HOUR_MS: i64 = 15 * 60 * 1000;

/// Tells the local days of many instants.
pub(crate) struct Calendar {
    zone: TimeZone,
    days: HashMap<i64, Option<Date>>,
}

impl Calendar {
    pub(crate) fn local() -> Self {
        Self { zone: TimeZone::system(), days: HashMap::default() }
    }

    pub(crate) fn day_of(&mut self, millis: i64) -> Option<Date> {
        *self.days.entry(millis.div_euclid(QUARTER_HOUR_MS)).or_insert_with(|| {
            Some(
                jiff::Timestamp::from_millisecond(millis)
                    .ok()?
                    .to_zoned_datetime(self.zone.clone())
                    .date(),
            )
        })
    }
}
