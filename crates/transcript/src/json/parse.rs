//! Builds the tree with serde_json, outliving what JavaScript writes and JSON forbids.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Number, value::RawValue};

use super::{Json, members};

/// The top levels of a record have about this many members, and growing into them is slow.
const WIDE_OBJECT: usize = 18;

/// Whether a field in a record's top two levels is left raw. These hold most of a transcript's
/// bytes, and mostly repeat other fields.
fn is_bulky(key: &str) -> bool {
    matches!(
        key,
        "toolUseResult"
            | "data"
            | "snapshot"
            | "usage"
            | "details"
            | "state"
            | "base_instructions"
            | "replacement_history"
    )
}

/// Like [`first_value`], with bulky fields left raw.
pub(super) fn record(text: &str) -> serde_json::Result<(Json<'_>, usize)> {
    // Half of a transcript is bulky fields at the top, which serde_json would check escape by escape.
    let mut found = Vec::with_capacity(WIDE_OBJECT);
    let len = members::for_each(text, |key, rest| {
        let (value, len) = match is_bulky(key).then(|| members::container_len(rest)).flatten() {
            Some(len) => (Json::Raw(rest[..len].into()), len),
            None => first_value::<1>(rest).ok()?,
        };
        found.push((key.into(), value));
        Some(len)
    });
    len.map_or_else(|| first_value::<2>(text), |len| Ok((Json::Object(found), len)))
}

/// The value at the start of `text`, and how many bytes it took.
pub(super) fn first_value<const LAZY: u8>(text: &str) -> serde_json::Result<(Json<'_>, usize)> {
    fn strict<const LAZY: u8>(text: &str) -> serde_json::Result<(Json<'_>, usize)> {
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Document<'_, LAZY>>();
        let root = stream.next().unwrap_or_else(|| serde_json::from_str(""))?;
        Ok((root.0, stream.byte_offset()))
    }
    strict::<LAZY>(text).or_else(|error| {
        // Only this value is mended, or a line of many records would be copied once for each.
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
        let Some(Ok(_)) = stream.next() else { return Err(error) };
        let mended = without_lone_surrogates(&text[..stream.byte_offset()]);
        strict::<LAZY>(&mended).map(|(value, len)| (value.into_owned(), len))
    })
}

/// Rewrites each unpaired `\ud83d`, which JavaScript leaves when it cuts an emoji and serde_json
/// refuses, as `\ufffd`. The length stays the same.
fn without_lone_surrogates(text: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = String::with_capacity(text.len());
    let mut at = 0;
    while let Some(gap) = text.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += gap;
        at += match (unit(at), unit(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended.extend([&text[mended.len()..at], "\\ufffd"]);
                6
            }
            _ => 2,
        };
    }
    let rest = &text[mended.len()..];
    mended + rest
}

/// A document whose bulky fields stay raw in its top `LAZY` levels.
struct Document<'a, const LAZY: u8>(Json<'a>);

impl<'de, const LAZY: u8> Deserialize<'de> for Document<'de, LAZY> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Tree { lazy_levels: LAZY }.deserialize(deserializer).map(Self)
    }
}

#[derive(Clone, Copy)]
struct Tree {
    lazy_levels: u8,
}

impl<'de> DeserializeSeed<'de> for Tree {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json<'de>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Tree {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'de>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json<'de>, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json<'de>, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json<'de>, E> {
        Ok(Number::from_f64(value).map_or(Json::Null, Json::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'de>, E> {
        Ok(Json::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Json<'de>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(Tree { lazy_levels: 0 })? {
            items.push(item);
        }
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json<'de>, A::Error> {
        let inner = Tree { lazy_levels: self.lazy_levels.saturating_sub(1) };
        let mut members = Vec::with_capacity(if self.lazy_levels > 0 { WIDE_OBJECT } else { 0 });
        while let Some(Json::Text(key)) = map.next_key_seed(inner)? {
            let value = if self.lazy_levels > 0 && is_bulky(&key) {
                Json::Raw(Cow::Borrowed(map.next_value::<&RawValue>()?.get()))
            } else {
                map.next_value_seed(inner)?
            };
            members.push((key, value));
        }
        Ok(Json::Object(members))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stepping_over_bulky_members_agrees_with_parsing_them() {
        let whole = r#"{"a":1, "data":{"s":"q\"}\\","t":[{"u":"]"},[]] },"\u0062":"x","state":"é","c":null}"#;
        let plain = whole.replace(r"\u0062", "b");
        let read = |parsed: serde_json::Result<(Json<'_>, usize)>| {
            parsed.ok().map(|(value, len)| (value.into_owned(), len))
        };
        for whole in [whole, &plain] {
            assert_eq!(read(record(whole)).unwrap().0["data"]["s"].str(), "q\"}\\");
            // A crash leaves the start of a record, and the next is written after it.
            for (end, _) in whole.char_indices() {
                for line in [whole[..end].to_owned(), format!("{}{whole}", &whole[..end])] {
                    assert_eq!(read(record(&line)), read(first_value::<0>(&line)), "{line}");
                }
            }
        }
    }
}
