//! A borrowing JSON tree, for records whose shape drifts from release to release.
//!
//! With derived structs, one field of an unexpected type loses the whole record. Here it reads as
//! absent. Bulky fields that few callers want stay unparsed, as `Json::Raw`.

mod members;
mod parse;

use std::{borrow::Cow, mem, ops::Index};

use serde::{Serialize, Serializer};
use serde_json::Number;
use sidx_secrets::{MASK, Maskable, Masker, is_secret_member};

/// A JSON value that borrows from its source where it can. Indexing a missing key gives `Null`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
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
    /// JSON that has not been parsed yet, and reads as `Null` if it is malformed. An owned value never has any.
    #[doc(hidden)]
    Raw(Cow<'a, str>),
}

impl<'a> Json<'a> {
    /// Parses one whole JSON document.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (value, len) = parse::first_value::<0>(text).ok()?;
        text[len..].trim_ascii().is_empty().then_some(value)
    }

    /// Parses the record at the start of `text`, and says how many bytes it took.
    pub(crate) fn record(text: &'a str) -> serde_json::Result<(Self, usize)> {
        parse::record(text)
    }

    pub(crate) fn object<const N: usize>(members: [(&'static str, Self); N]) -> Self {
        Self::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// This value, parsed if it is raw.
    pub(crate) fn parsed(&self) -> Cow<'_, Json<'_>> {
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

    /// The value's text, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The value's text if it is a string, or else an empty string.
    pub(crate) fn str(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// The value's text, if it is a string and not empty.
    pub(crate) fn filled(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    /// The value as an integer, if it is one.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Number(number) => number.as_i64(),
            _ => None,
        }
    }

    /// The value as a count of tokens, or else 0. The bound keeps any sum of them from overflowing.
    pub(crate) fn count(&self) -> u64 {
        self.as_i64().unwrap_or(0).clamp(0, 1 << 40) as u64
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
    fn name_of<'s>(&'s self, key: &'s str) -> &'s str {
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

    /// Copies whatever is borrowed, and parses whatever was left unparsed.
    pub fn into_owned(self) -> Json<'static> {
        match self {
            Self::Null => Json::Null,
            Self::Bool(value) => Json::Bool(value),
            Self::Number(number) => Json::Number(number),
            Self::Text(text) => Json::Text(owned(text)),
            Self::Raw(text) => Json::parse(&text).unwrap_or_default().into_owned(),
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

/// A member's name, or the word before it in a list of arguments, may be all that tells a secret.
impl Maskable for Json<'_> {
    fn mask(&mut self, masker: &Masker) {
        if let Json::Raw(_) = self {
            *self = mem::take(self).into_owned();
        }
        let members = self.members().into_iter();
        let secret: Vec<_> = members
            .filter(|(key, value)| {
                value.as_str().is_some_and(|text| is_secret_member(self.name_of(key), text))
            })
            .map(|(key, _)| key.to_owned())
            .collect();
        match self {
            Json::Text(text) => text.mask(masker),
            Json::Array(items) => {
                let words: Option<Vec<_>> = items
                    .iter()
                    .map(|item| item.as_str().filter(|word| !word.contains('\n')))
                    .collect();
                match words.map(|words| masker.mask(&words.join("\n")).into_owned()) {
                    Some(masked) => items
                        .iter_mut()
                        .zip(masked.split('\n'))
                        .for_each(|(item, word)| *item = Json::Text(word.to_owned().into())),
                    None => items.mask(masker),
                }
            }
            Json::Object(members) => {
                for (key, value) in members {
                    if secret.iter().any(|name| name == key) {
                        *value = Json::Text(MASK.into());
                    }
                    key.mask(masker);
                    value.mask(masker);
                }
            }
            _ => {}
        }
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
