//! Tells what people, models and tools wrote from the boilerplate that a harness wraps it in.

use std::borrow::Cow;

use crate::{
    effect::call::Tool,
    event::{CallStatus, ToolResult, UserMessage},
    json::Json,
};

/// How Claude Code's result for a denied call begins.
pub(crate) const REJECTION: &str = "The user doesn't want to proceed with this tool use";

const REMINDER: &str = "system-reminder";

impl UserMessage<'_> {
    /// Whether the message only marks that the user stopped the agent.
    pub fn is_interruption(&self) -> bool {
        self.interrupted || after(&self.text, "[Request interrupted by user").is_some()
    }

    /// Whether another agent or a scheduler sent the message, going by the banner that it opens
    /// with.
    pub fn is_relayed(&self) -> bool {
        let opens = |banner, ends: &[char]| {
            let next = after(&self.text, banner).map(|rest| rest.chars().next());
            next.is_some_and(|next| next.is_none_or(|c| c.is_whitespace() || ends.contains(&c)))
        };
        let tags =
            ["<teammate-message", "<scheduled-task", "<agent-message", "<cross-session-message"];
        tags.iter().any(|tag| opens(tag, &['/', '>']))
            || after(&self.text, "Another Claude session sent a message:").is_some()
            || opens("# Augment Agent", &[])
            || opens("[Role Reminder", &[':', ']'])
    }

    /// The message without the harness's tags and boilerplate.
    pub fn parts(&self) -> UserParts {
        let mut parts = UserParts::default();
        if self.meta {
            return parts;
        }
        let mut rest = self.text.trim();
        if self.is_interruption() {
            rest = rest
                .strip_prefix('[')
                .and_then(|rest| rest.split_once(']'))
                .map_or("", |(_, rest)| rest);
        }
        let (mut command, mut arguments) = (String::new(), "");
        while let Some((tag, inner, tail)) = leading_tag(rest.trim_start()) {
            match tag {
                "command-name" => command = format!("/{}", inner.trim_start_matches('/')),
                "command-args" => arguments = inner,
                "bash-input" => command = format!("!{inner}"),
                "local-command-stdout"
                | "local-command-stderr"
                | "bash-stdout"
                | "bash-stderr"
                | "task-notification" => parts.output.extend([&without_colours(inner), "\n"]),
                REMINDER
                | "command-message"
                | "command-contents"
                | "local-command-caveat"
                | "ide_opened_file"
                | "ide_selection"
                | "ide_diagnostics" => {}
                _ => break,
            }
            rest = tail;
        }
        let pieces = [&command, arguments, without_reminders(rest).trim()];
        parts.typed =
            pieces.into_iter().filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" ");
        parts.output.truncate(parts.output.trim_end().len());
        parts
    }
}

/// A user message, split into what was typed and what was printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UserParts {
    /// What the sender typed, with a command as `/review 181`.
    pub typed: String,
    /// What a command or a background task printed.
    pub output: String,
}

/// What follows `opening` in `text`, ignoring case and leading white space.
fn after<'t>(text: &'t str, opening: &str) -> Option<&'t str> {
    let (start, rest) = text.trim_start().split_at_checked(opening.len())?;
    start.eq_ignore_ascii_case(opening).then_some(rest)
}

/// Splits `<tag>inner</tag>rest`.
fn leading_tag(text: &str) -> Option<(&str, &str, &str)> {
    let (tag, rest) = text.strip_prefix('<')?.split_once('>').filter(|(tag, _)| tag.len() < 32)?;
    let (inner, rest) = rest.split_once(&format!("</{tag}>"))?;
    Some((tag, inner.trim(), rest))
}

/// Drops the reminders at either end. One in the middle is part of what was read or said.
fn without_reminders(mut text: &str) -> &str {
    while let Some((REMINDER, _, rest)) = leading_tag(text.trim_start()) {
        text = rest;
    }
    while let Some(open) = text.trim_end().strip_suffix("</system-reminder>")
        && let Some(start) = memchr::memmem::rfind(open.as_bytes(), b"<system-reminder>")
    {
        text = open[..start].trim_end();
    }
    text
}

impl ToolResult<'_> {
    /// What the user typed into a rejection, or in answer to a question by the tool `tool_name`.
    pub fn user_text(&self, tool_name: &str) -> Option<String> {
        if self.text.starts_with(REJECTION) {
            let feedback = without_reminders(&self.text).split_once("the user said:");
            return Some(feedback.map_or("", |(_, said)| said.trim()).to_owned());
        }
        if self.status != CallStatus::Ok || Tool::named(tool_name) != Tool::Question {
            return None;
        }
        let whole = Json::parse(&self.text).unwrap_or_default();
        let stated =
            [&self.details.probe("answers"), &whole["answers"]].map(Json::flattened).concat();
        // Without a structured result, the text has `"question"="answer"` pairs.
        let quoted = self.text.split("\"=\"").skip(1);
        let quoted = quoted.map(|rest| {
            rest.rsplit_once("\", \"").or(rest.rsplit_once('"')).map_or(rest, |(a, _)| a)
        });
        let candidates = [stated, quoted.collect::<Vec<_>>().join("\n"), self.text.to_string()];
        candidates.into_iter().find(|text| !text.is_empty())
    }

    /// What the tool `tool_name` printed, without reminders, colours or a read tool's line numbers.
    pub fn plain_text(&self, tool_name: &str) -> Cow<'_, str> {
        let text = without_reminders(&self.text);
        let is_listing = matches!(Tool::named(tool_name), Tool::Read | Tool::Edit | Tool::Write);
        // Only some agents number lines. In a file read by another, digits and a tab are content.
        if !is_listing || !tool_name.starts_with(char::is_uppercase) && tool_name != "view" {
            return without_colours(text);
        }
        let mut plain = String::with_capacity(text.len());
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()])
        {
            plain.push_str(without_line_number(&text[start..end], tool_name == "view"));
            start = end;
        }
        Cow::Owned(plain)
    }
}

/// Colour codes would split the words that people search for, and hide secrets from masking.
fn without_colours(text: &str) -> Cow<'_, str> {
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

fn without_line_number(line: &str, is_dotted: bool) -> &str {
    let indent = line.bytes().take_while(|&byte| byte == b' ').count();
    let digits = line[indent..].bytes().take_while(u8::is_ascii_digit).count();
    let rest = &line[indent + digits..];
    let content = if is_dotted {
        rest.strip_prefix(". ")
    } else {
        rest.strip_prefix("→").or_else(|| rest.strip_prefix("\t"))
    };
    content.filter(|_| digits > 0).unwrap_or(line)
}
