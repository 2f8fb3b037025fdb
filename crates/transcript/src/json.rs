//! A borrowing JSON tree, for records whose shape drifts from release to release.
//!
//! With derived structs, one field of an unexpected type loses the whole record. Here it reads as
//! absent. Bulky fields that few callers want stay unparsed, as [`Json::Raw`].

use std::{borrow::Cow, fmt, mem, ops::Index};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeSeed, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Number, value::RawValue};

/// A JSON value that borrows from its source where it can. Indexing a missing key gives `Null`.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json<'a> {
    /// `null`, or an absent field.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string, unescaped.
    Text(Cow<'a, str>),
    /// An array.
    Array(Vec<Json<'a>>),
    /// An object's members, in their written order.
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
    /// Well-formed JSON that has not been parsed yet; see [`Json::parsed`].
    Raw(Cow<'a, str>),
}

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

impl<'a> Json<'a> {
    /// Parses one whole JSON document.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (value, len) = first_value::<0>(text).ok()?;
        text[len..].trim_ascii().is_empty().then_some(value)
    }

    /// Parses the record at the start of `text`, and says how many bytes it took.
    pub(crate) fn record(text: &'a str) -> serde_json::Result<(Self, usize)> {
        first_value::<2>(text)
    }

    pub(crate) fn object<const N: usize>(members: [(&'static str, Self); N]) -> Self {
        Self::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// This value, parsed if it is raw.
    pub fn parsed(&self) -> Cow<'_, Json<'_>> {
        match self {
            Self::Raw(text) => Cow::Owned(Json::parse(text).unwrap_or_default()),
            other => Cow::Borrowed(other),
        }
    }

    /// Parses a raw value, or a string that holds a JSON object or array. Others stay as they are.
    pub(crate) fn unwrapped(self) -> Self {
        let wraps = |text: &str| text.trim_ascii_start().starts_with(['{', '[']);
        let inner = match &self {
            Self::Raw(Cow::Borrowed(text)) => Json::parse(text),
            Self::Raw(text) | Self::Text(text) if wraps(text) => {
                Json::parse(text).map(Json::into_owned)
            }
            _ => None,
        };
        inner.unwrap_or(self)
    }

    /// A copy of one member. A raw value is parsed only if its text has the key somewhere.
    pub(crate) fn probe(&self, key: &str) -> Json<'static> {
        if let Self::Raw(text) = self
            && memchr::memmem::find(text.as_bytes(), format!("\"{key}\"").as_bytes()).is_none()
        {
            return Json::Null;
        }
        self.parsed()[key].clone().into_owned()
    }

    /// Moves a member out, leaving `Null`.
    pub(crate) fn take(&mut self, key: &str) -> Self {
        let Self::Object(members) = self else { return Self::Null };
        let member = members.iter_mut().find(|(name, _)| name == key);
        member.map(|(_, value)| mem::take(value)).unwrap_or_default()
    }

    /// Moves a string member out, or gives an empty string.
    pub(crate) fn take_text(&mut self, key: &str) -> Cow<'a, str> {
        match self.take(key) {
            Self::Text(text) => text,
            _ => Cow::Borrowed(""),
        }
    }

    /// The items of an array. Any other value but `Null` counts as an array of one.
    pub(crate) fn into_items(self) -> Vec<Self> {
        match self {
            Self::Array(items) => items,
            Self::Null => Vec::new(),
            single => vec![single],
        }
    }

    /// The items of an array. Any other value but `Null` counts as an array of one.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Array(items) => items,
            Self::Null => &[],
            single => std::slice::from_ref(single),
        }
    }

    /// The members of an object, by key, so that nothing depends on their written order.
    pub fn members(&self) -> Vec<(&str, &Self)> {
        let Self::Object(members) = self else { return Vec::new() };
        let mut sorted: Vec<_> = members.iter().map(|(key, value)| (&**key, value)).collect();
        sorted.sort_by_key(|&(key, _)| key);
        sorted
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The text of a string, or an empty one.
    pub(crate) fn str(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// The text of a string that is not empty.
    pub(crate) fn filled(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    /// The value of an integer.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Number(number) => number.as_i64(),
            _ => None,
        }
    }

    pub(crate) fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    /// What the member `key` of this object is called. In `{"name": "PORT", "value": "80"}`, the
    /// value is called `PORT`.
    pub fn name_of<'s>(&'s self, key: &'s str) -> &'s str {
        let label =
            || ["name", "key", "Name", "Key"].into_iter().find_map(|label| self[label].filled());
        key.eq_ignore_ascii_case("value").then(label).flatten().unwrap_or(key)
    }

    /// Every string and number inside, one to a line, without keys or embedded images.
    pub fn flattened(&self) -> String {
        let mut lines = String::new();
        self.flatten_into(&mut lines);
        lines.pop();
        lines
    }

    fn flatten_into(&self, lines: &mut String) {
        match self {
            Self::Text(text) if text.is_empty() || text.starts_with("data:image/") => {}
            Self::Text(text) => lines.extend([text, "\n"]),
            Self::Number(number) => lines.extend([&number.to_string(), "\n"]),
            Self::Array(items) => items.iter().for_each(|item| item.flatten_into(lines)),
            Self::Object(_) => {
                for (key, value) in self.members() {
                    // A secret's name stays with it, or masking could not tell what it is.
                    let name = self.name_of(key);
                    match value.filled().filter(|_| sidx_secrets::names_secret(name)) {
                        Some(text) => lines.extend([name, "=\"", text, "\"\n"]),
                        None => value.flatten_into(lines),
                    }
                }
            }
            Self::Raw(_) => self.parsed().flatten_into(lines),
            Self::Null | Self::Bool(_) => {}
        }
    }

    /// Copies whatever is borrowed.
    pub fn into_owned(self) -> Json<'static> {
        match self {
            Self::Null => Json::Null,
            Self::Bool(value) => Json::Bool(value),
            Self::Number(number) => Json::Number(number),
            Self::Text(text) => Json::Text(owned(text)),
            Self::Raw(text) => Json::Raw(owned(text)),
            Self::Array(items) => Json::Array(items.into_iter().map(Json::into_owned).collect()),
            Self::Object(members) => Json::Object(
                members.into_iter().map(|(key, value)| (owned(key), value.into_owned())).collect(),
            ),
        }
    }
}

pub(crate) fn owned(text: Cow<'_, str>) -> Cow<'static, str> {
    Cow::Owned(text.into_owned())
}

impl<'a> Index<&str> for Json<'a> {
    type Output = Json<'a>;

    fn index(&self, key: &str) -> &Json<'a> {
        static NULL: Json<'static> = Json::Null;
        let Self::Object(members) = self else { return &NULL };
        members.iter().find(|(name, _)| name == key).map_or(&NULL, |(_, value)| value)
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => value.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::Array(items) => items.serialize(serializer),
            Self::Object(_) => serializer.collect_map(self.members()),
            Self::Raw(_) => self.parsed().serialize(serializer),
        }
    }
}

fn first_value<const LAZY: u8>(text: &str) -> serde_json::Result<(Json<'_>, usize)> {
    fn strict<const LAZY: u8>(text: &str) -> serde_json::Result<(Json<'_>, usize)> {
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Root<'_, LAZY>>();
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
struct Root<'a, const LAZY: u8>(Json<'a>);

impl<'de, const LAZY: u8> Deserialize<'de> for Root<'de, LAZY> {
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
        // The top levels of a record are wide; growing into them costs several reallocations.
        let mut members = Vec::with_capacity(if self.lazy_levels > 0 { 18 } else { 0 });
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
