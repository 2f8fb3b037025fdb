//! What evaluation knows of a value, and of a call to a language's library.

use std::rc::Rc;

use super::code::Code;
use crate::effect::shell::state::Shell;

/// A loop can nest a list in itself without end, and dropping that would recurse as deeply.
const MAX_DEPTH: u8 = 4;

#[derive(Clone, Default)]
pub(super) enum Value<'c> {
    #[default]
    Unknown,
    /// A string, or a path object.
    Text(Rc<str>),
    Group(Rc<Group<'c>>),
    /// Something of the library, by its dotted name.
    Global(Rc<str>),
    Function(&'c [Code], &'c Code),
}

/// A list, or with keys a record.
pub(super) struct Group<'c> {
    pub(super) keys: Vec<&'c str>,
    pub(super) values: Vec<Value<'c>>,
    depth: u8,
}

impl<'c> Value<'c> {
    pub(super) fn of(text: Option<impl Into<Rc<str>>>) -> Self {
        text.map_or(Self::Unknown, |text| Self::Text(text.into()))
    }

    pub(super) fn group(keys: Vec<&'c str>, values: Vec<Self>) -> Self {
        let depth_of = |value: &Self| if let Self::Group(group) = value { group.depth } else { 0 };
        let depth = 1 + values.iter().map(depth_of).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            Self::Unknown
        } else {
            Self::Group(Group { keys, values, depth }.into())
        }
    }

    pub(super) fn list(values: impl IntoIterator<Item = Self>) -> Self {
        Self::group(Vec::new(), values.into_iter().collect())
    }

    /// The list of a program's name, which is not known, and its arguments.
    pub(super) fn argv(arguments: &[&str]) -> Self {
        Self::list(
            [Self::Unknown].into_iter().chain(arguments.iter().map(|&it| Self::of(Some(it)))),
        )
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The items, if this is a list.
    pub(super) fn items(&self) -> Option<&[Self]> {
        match self {
            Self::Group(group) if group.keys.is_empty() => Some(&group.values),
            _ => None,
        }
    }

    /// The item of a record with this key, or of a list with this index.
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let Self::Group(group) = self else { return None };
        let index = || key.parse().ok().filter(|_| group.keys.is_empty());
        group.values.get(group.keys.iter().rposition(|&own| own == key).or_else(index)?)
    }

    /// The keys and values of a record, as a list of pairs.
    pub(super) fn entries(&self) -> Self {
        let Self::Group(group) = self else { return Self::Unknown };
        let pair = |(&key, value): (&&str, &Self)| Self::list([Self::of(Some(key)), value.clone()]);
        Self::list(group.keys.iter().zip(&group.values).map(pair))
    }

    /// Roughly the bytes that it takes to go through the value.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Global(text) => text.len(),
            Self::Group(group) => {
                group.values.iter().map(|value| 64 + value.text().map_or(0, str::len)).sum()
            }
            Self::Unknown | Self::Function(..) => 0,
        }
    }
}

/// Does what a call does to files, and gives its value if that is known.
pub(super) type Library = for<'c> fn(&mut Shell<'_>, &Invocation<'_, 'c>) -> Option<Value<'c>>;

pub(super) struct Invocation<'i, 'c> {
    /// The dotted name of a function, or the name of a method.
    pub(super) name: &'i str,
    /// For a method, its object.
    pub(super) object: Option<&'i Value<'c>>,
    pub(super) arguments: &'i [Value<'c>],
}

impl<'i, 'c> Invocation<'i, 'c> {
    /// The argument with this keyword, or else at this position.
    pub(super) fn argument(&self, nth: usize, keyword: &str) -> Option<&'i Value<'c>> {
        let is_keywords =
            |value: &&Value<'_>| matches!(value, Value::Group(group) if !group.keys.is_empty());
        let named = self.arguments.last().and_then(|last| last.get(keyword));
        named.or(self.arguments.get(nth).filter(|value| !is_keywords(value)))
    }

    /// The argument at this position, if it is known text.
    pub(super) fn text(&self, nth: usize) -> Option<&'i str> {
        self.arguments.get(nth)?.text()
    }

    /// The arguments as the steps of one path. With `restarts`, an absolute step drops those before.
    pub(super) fn joined(&self, restarts: bool) -> Option<Value<'c>> {
        let steps: Vec<_> = self.arguments.iter().map(Value::text).collect();
        let is_start =
            |step: &Option<&str>| restarts && step.is_some_and(crate::paths::is_absolute);
        let steps = &steps[steps.iter().rposition(is_start).unwrap_or(0)..];
        let steps: Vec<_> =
            steps.iter().copied().filter(|&step| step != Some("")).collect::<Option<_>>()?;
        let path = steps.join("/");
        Some(Value::of(Some(if path.is_empty() { "." } else { &path })))
    }
}
