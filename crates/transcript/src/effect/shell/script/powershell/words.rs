//! PowerShell's strings, and the arguments of its commands.

use crate::effect::shell::script::{code::Code, tree::Syntax};

/// The key of the record that stands for a parameter's name, which a quoted `'-x'` is not.
pub(super) const PARAMETER: &str = "-";

/// The library's function that takes a redirection's operator and target.
pub(super) const REDIRECT: &str = "redirect";

#[derive(Default)]
pub(super) struct Arguments {
    pub(super) words: Vec<Code>,
    pub(super) redirections: Vec<Code>,
}

/// Reads the arguments in `elements`, whose nested expressions `lower` is given.
pub(super) fn arguments(elements: Syntax<'_>, lower: fn(Syntax<'_>) -> Code) -> Arguments {
    let mut reader =
        Reader { elements, children: elements.children(), rest: elements.text(), lower };
    let mut arguments = Arguments::default();
    while reader.skip_blanks() {
        if let Some(operator) = reader.redirection() {
            let target = if reader.rest.starts_with('&') || reader.skip_blanks() {
                reader.word()
            } else {
                Code::UNKNOWN
            };
            let target = if matches!(&target, Code::Text(text) if text.starts_with('&')) {
                Code::UNKNOWN
            } else {
                target
            };
            arguments
                .redirections
                .push(Code::call(REDIRECT, vec![Code::text(Some(operator)), target]));
        } else if reader.rest.starts_with("--%") {
            arguments.words.push(Code::UNKNOWN);
            break;
        } else if let Some(name) = reader.parameter() {
            arguments
                .words
                .push(Code::Record(vec![(PARAMETER.to_owned(), Code::text(Some(name)))]));
        } else {
            let mut items = vec![reader.word()];
            while let Some(rest) = reader.rest.trim_start().strip_prefix(',') {
                reader.rest = rest.trim_start();
                items.push(reader.word());
            }
            arguments.words.push(if items.len() == 1 {
                items.remove(0)
            } else {
                Code::List(items)
            });
        }
    }
    arguments
}

struct Reader<'t> {
    elements: Syntax<'t>,
    children: Vec<Syntax<'t>>,
    /// What is left of the text of `elements`.
    rest: &'t str,
    lower: fn(Syntax<'_>) -> Code,
}

impl<'t> Reader<'t> {
    /// Skips to the next word, and says whether there is one.
    fn skip_blanks(&mut self) -> bool {
        loop {
            self.rest = self.rest.trim_start();
            self.rest = match self.rest.as_bytes() {
                [b'`', b'\r' | b'\n', ..] => &self.rest[1..],
                [b'#', ..] => self.rest.split_once('\n').unwrap_or_default().1,
                [b'<', b'#', ..] => self.rest.split_once("#>").unwrap_or_default().1,
                rest => return !rest.is_empty(),
            };
        }
    }

    fn redirection(&mut self) -> Option<&'static str> {
        let rest = self.rest.strip_prefix(['*', '1', '2', '3', '4', '5', '6']).unwrap_or(self.rest);
        let operator = [">>", ">"].into_iter().find(|operator| rest.starts_with(operator))?;
        self.rest = &rest[operator.len()..];
        Some(operator)
    }

    /// Reads `-Name`, or `-Name:` with its colon.
    fn parameter(&mut self) -> Option<&'t str> {
        let letters = self.rest.strip_prefix('-')?;
        let len = 1 + letters.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(letters.len());
        let is_named = letters.starts_with(|c: char| c.is_ascii_alphabetic());
        let len = match self.rest[len..].chars().next() {
            Some(':') => len + 1,
            next => Some(len).filter(|_| next.is_none_or(char::is_whitespace))?,
        };
        let (name, rest) = Some(self.rest.split_at(len)).filter(|_| is_named)?;
        self.rest = rest;
        Some(name)
    }

    fn word(&mut self) -> Code {
        let (start, mut rest) = (self.rest, self.rest);
        let is_member =
            || variable(start.strip_prefix('$')?).map(|(_, after)| after.starts_with(['.', '[']));
        let is_expression = start.starts_with(['(', '{', '@']) || is_member() == Some(true);
        // To `npm`, `@scope/name` is a plain word.
        let is_scoped = || {
            start.starts_with('@')
                && start.split_whitespace().next().is_some_and(|it| it.contains('/'))
        };
        let word = (!is_expression || is_scoped()).then(|| read_word(&mut rest)).flatten();
        if let Some(word) = word.filter(|_| rest.len() < start.len()) {
            self.rest = rest;
            return word;
        }
        // Only the parser knows where this ends.
        let (end, at) =
            (self.elements.node.end_byte(), self.elements.node.end_byte() - start.len());
        let reached = end - rest.len();
        let child = self
            .children
            .get(self.children.partition_point(|child| child.node.end_byte() <= reached));
        let after = child
            .and_then(|child| self.elements.source.get(child.node.end_byte()..end))
            .unwrap_or_default();
        self.rest = after.trim_start_matches(|c: char| !c.is_whitespace() && c != ',');
        let is_whole =
            |child: &&Syntax<'_>| child.node.start_byte() == at && after.len() == self.rest.len();
        child.filter(is_whole).map_or(Code::UNKNOWN, |&child| (self.lower)(child))
    }
}

/// The value of a string in any of its four kinds of quotes.
pub(super) fn string(mut text: &str) -> Code {
    let Some(quoted) = text.strip_prefix('@') else {
        return read_word(&mut text).unwrap_or(Code::UNKNOWN);
    };
    let body = quoted
        .split_once('\n')
        .and_then(|(_, rest)| rest.rsplit_once('\n'))
        .map_or("", |(body, _)| body);
    let mut body = body.strip_suffix('\r').unwrap_or(body);
    if quoted.starts_with('\'') {
        return Code::text(Some(body));
    }
    let mut parts = Parts::default();
    parts.expand(&mut body, |_| false).map_or(Code::UNKNOWN, |()| parts.finish())
}

/// The code for `$name`, given what follows the `$`; and the text after the name.
pub(super) fn variable(text: &str) -> Option<(Code, &str)> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let (name, rest) = match text.strip_prefix('{') {
        Some(braced) => braced.split_once('}')?,
        None => text.split_at(text.find(|c| !is_in_name(c) && c != ':').unwrap_or(text.len())),
    };
    let name = name.to_lowercase();
    let name = ["script:", "global:", "local:"]
        .iter()
        .find_map(|scope| name.strip_prefix(scope))
        .unwrap_or(&name);
    let code = match name {
        "" => return None,
        "pwd" => Code::call("$pwd", Vec::new()),
        "home" | "env:userprofile" => Code::call("$home", Vec::new()),
        name => Code::Name(format!("${name}")),
    };
    Some((code, rest))
}

/// Reads one word from `rest`. One that begins with a quote ends with it. Gives `None` at a nested
/// expression.
fn read_word(rest: &mut &str) -> Option<Code> {
    let (mut parts, is_quoted) = (Parts::default(), rest.starts_with(['\'', '"']));
    loop {
        parts.expand(rest, |c| c.is_whitespace() || "'\",(){}".contains(c))?;
        let quote = match rest.chars().next() {
            Some(quote @ ('\'' | '"')) => quote,
            Some('(' | '{') => return None,
            _ => break,
        };
        // A quote that is doubled stands for itself.
        loop {
            *rest = &rest[1..];
            if quote == '"' {
                parts.expand(rest, |c| c == '"')?;
            } else {
                let (text, after) = rest.split_at(rest.find('\'')?);
                parts.text += text;
                *rest = after;
            }
            *rest = rest.strip_prefix(quote)?;
            if !rest.starts_with(quote) {
                break;
            }
            parts.text.push(quote);
        }
        if is_quoted {
            break;
        }
    }
    Some(parts.finish())
}

/// A word's variables and literal texts.
#[derive(Default)]
struct Parts {
    done: Vec<Code>,
    text: String,
}

impl Parts {
    /// Reads escapes, variables and plain text, up to a character that `ends` them.
    fn expand(&mut self, rest: &mut &str, ends: impl Fn(char) -> bool) -> Option<()> {
        while let Some(c) = rest.chars().next().filter(|&c| !ends(c)) {
            let mut after = rest[c.len_utf8()..].chars();
            match (c, (c == '$').then(|| variable(after.as_str())).flatten()) {
                (_, Some((variable, behind))) => {
                    let text = std::mem::take(&mut self.text);
                    self.done.extend(
                        (!text.is_empty())
                            .then_some(Code::Text(text))
                            .into_iter()
                            .chain([variable]),
                    );
                    after = behind.chars();
                }
                ('$', _) if after.as_str().starts_with(['(', '{', '$', '?', '^']) => return None,
                ('`', _) => self.text.push(match after.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    '0' | 'a' | 'b' | 'e' | 'f' | 'u' | 'v' => return None,
                    other => other,
                }),
                _ => self.text.push(c),
            }
            *rest = after.as_str();
        }
        Some(())
    }

    fn finish(mut self) -> Code {
        if !self.text.is_empty() || self.done.is_empty() {
            self.done.push(Code::Text(self.text));
        }
        if self.done.len() == 1 { self.done.remove(0) } else { Code::Join(self.done) }
    }
}
