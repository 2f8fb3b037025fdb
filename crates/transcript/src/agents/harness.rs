//! Tells what a person typed or pasted from what a harness puts in the user's role.
//!
//! Each agent describes its own wrapping as a [`Harness`], and all are unwrapped here alike.

use std::borrow::Cow;

use memchr::memmem;

use crate::{agent::Agent, event::UserMessage};

/// How an agent wraps the text of a user message.
pub(crate) struct Harness {
    /// The elements that a message can open with, by name. A name that people's own markup may
    /// have too goes on to its first attribute, as in `file name=`.
    pub(crate) elements: &'static [(Role, &'static [&'static str])],
    /// The request in what those leave, without any text that the harness put around it.
    pub(crate) request_in: fn(&str) -> Cow<'_, str>,
}

/// What the content of an element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Boilerplate, or the state of an editor. It is dropped, from the end of a message too.
    Context,
    /// What a command or a background task printed.
    Output,
    /// The sender's own words.
    Words,
    /// What the sender typed after this sign.
    After(char),
}

/// A user message, split into what was typed and what was printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UserParts {
    /// What the sender typed or pasted, with a command as `/review 181`.
    pub typed: String,
    /// What a command, a background task, a hook or another agent reported.
    pub output: String,
}

impl UserMessage<'_> {
    /// The message without the harness's tags and boilerplate.
    pub fn parts(&self) -> UserParts {
        if self.meta {
            return UserParts::default();
        }
        let mut text = self.text.trim();
        if self.is_interruption() {
            let marked = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
            text = marked.map_or("", |(_, rest)| rest);
        }
        let mut parts = self.agent.unwrap_or(Agent::Claude).profile().harness.split(text);
        if self.notice {
            push(&mut parts.output, '\n', &without_colours(&std::mem::take(&mut parts.typed)));
        }
        parts
    }
}

impl Harness {
    /// One that adds only reminders, which every agent or its plugins write alike.
    pub(crate) const PLAIN: Self = Self { elements: &[], request_in: |text| text.into() };

    pub(super) fn split(&self, mut text: &str) -> UserParts {
        let mut parts = UserParts::default();
        while let Some((role, element)) = self.leading_element(text) {
            let Element { content, rest, .. } = element;
            match role {
                Role::Context => {}
                Role::Output => push(&mut parts.output, '\n', &without_colours(content)),
                Role::Words => push(&mut parts.typed, ' ', &(self.request_in)(content)),
                Role::After(sign) => {
                    let typed = format!("{sign}{}", content.strip_prefix(sign).unwrap_or(content));
                    push(&mut parts.typed, ' ', &typed);
                }
            }
            text = rest;
        }
        push(&mut parts.typed, ' ', &(self.request_in)(self.without_context(text).trim()));
        parts
    }

    /// Drops the context at either end. Any in the middle is part of what was read or said.
    pub(super) fn without_context<'t>(&self, mut text: &'t str) -> &'t str {
        while let Some((Role::Context, element)) = self.leading_element(text) {
            text = element.rest;
        }
        while let Some(start) = self.start_of_trailing_context(text) {
            text = text[..start].trim_end();
        }
        text
    }

    fn names(&self) -> impl Iterator<Item = (Role, &'static str)> {
        const REMINDERS: (Role, &[&str]) = (Role::Context, &["system-reminder", "system_reminder"]);
        let groups = [&REMINDERS].into_iter().chain(self.elements);
        groups.flat_map(|&(role, names)| names.iter().map(move |&name| (role, name)))
    }

    fn leading_element<'t>(&self, text: &'t str) -> Option<(Role, Element<'t>)> {
        let text = Some(text.trim_start()).filter(|text| text.starts_with('<'))?;
        self.names().find_map(|(role, name)| Some((role, Element::leading(text, name)?)))
    }

    fn start_of_trailing_context(&self, text: &str) -> Option<usize> {
        let before_end = text.trim_end().strip_suffix('>')?;
        self.names().filter(|&(role, _)| role == Role::Context).find_map(|(_, name)| {
            let open = before_end.strip_suffix(bare(name))?.strip_suffix("</")?;
            let start = memmem::rfind(open.as_bytes(), format!("<{name}").as_bytes())?;
            Element::leading(&text[start..], name)?.rest.trim().is_empty().then_some(start)
        })
    }
}

/// `<name attributes>content</name>rest`, where the content need not be well-formed.
pub(super) struct Element<'t> {
    attributes: &'t str,
    pub(super) content: &'t str,
    pub(super) rest: &'t str,
}

impl<'t> Element<'t> {
    /// The element that `text` opens with, if it is called `name`.
    pub(super) fn leading(text: &'t str, name: &str) -> Option<Self> {
        let tag = text.trim_start().strip_prefix('<').filter(|tag| tag.starts_with(name))?;
        let name = bare(name);
        let after_name = Some(&tag[name.len()..]).filter(|rest| rest.starts_with([' ', '>']))?;
        let (attributes, inner) = after_name.split_once('>')?;
        let (content, rest) = inner.split_once(&format!("</{name}>"))?;
        Some(Self { attributes, content: content.trim(), rest })
    }

    /// The first element called `name`, which has no attributes, anywhere in `text`.
    pub(super) fn find(text: &'t str, name: &str) -> Option<Self> {
        Self::leading(&text[text.find(&format!("<{name}>"))?..], name)
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&'t str> {
        Some(self.attributes.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0)
    }
}

/// An element's name without the attribute that may follow it.
fn bare(name: &str) -> &str {
    name.split_once(' ').map_or(name, |(name, _)| name)
}

fn push(all: &mut String, separator: char, piece: &str) {
    let piece = piece.trim();
    all.extend((!all.is_empty() && !piece.is_empty()).then_some(separator));
    all.push_str(piece);
}

/// Removes terminal colour codes, which would split the words that people search for, and hide secrets from masking.
pub fn without_colours(text: &str) -> Cow<'_, str> {
    if memchr::memchr(0x1B, text.as_bytes()).is_none() {
        return Cow::Borrowed(text);
    }
    let mut pieces = text.split("\x1B[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
            .strip_prefix(['m', 'K'])
        {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\x1B[", piece]),
        }
    }
    Cow::Owned(plain)
}
