//! What Claude Code wraps around the words of people, other agents and tools.

use std::borrow::Cow;

use crate::{
    agents::harness::{Harness, Role, without_colours},
    effect::call::Tool,
    event::{CallStatus, ToolResult, UserMessage},
    json::Json,
};

/// How the result of a denied call begins. The rest is boilerplate, or what the user said.
const DENIALS: &[&str] = &[
    "Permission for this tool use was denied",
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action right now",
];

/// The elements in which another agent's or a scheduler's message arrives.
const RELAYS: &[&str] = &[
    "agent-message",
    "coordinator-relay",
    "cross-session-message",
    "scheduled-task",
    "teammate-message",
];

#[rustfmt::skip]
pub(super) const HARNESS: Harness = Harness {
    elements: &[
        (Role::After('/'), &["command-name"]),
        (Role::After('!'), &["bash-input"]),
        (Role::After('#'), &["user-memory-input"]),
        (Role::Words, &["command-args", "channel source=", "slack-ping", "slack-tag-message"]),
        (Role::Words, RELAYS),
        (Role::Output, &[
            "bash-stderr", "bash-stdout", "fetched-web-content", "local-command-stderr",
            "local-command-stdout", "remote-review", "task-notification",
        ]),
        (Role::Context, &[
            "bash-exit-code", "browser tabGroupId=", "browser_instruction", "command-contents",
            "command-message", "ide_diagnostics", "ide_opened_file", "ide_selection",
            "local-command-caveat", "skill-format", "terminal name=", "tick",
            "untrusted-widget-state", "uploaded_files", "user-prompt-submit-hook",
        ]),
    ],
    request_in: |text| plan_in(text).map_or_else(|| without_paste_marks(text), Cow::Borrowed),
};

/// The plan that the user approved, from the message that starts a new session with it.
fn plan_in(text: &str) -> Option<&str> {
    let plan = text.strip_prefix("Implement the following plan:")?;
    let advice = "\n\nIf you need specific details from before exiting plan mode";
    Some(match plan.rsplit_once(advice) {
        // What the user added on approving comes after the advice.
        Some((plan, rest)) if !rest.contains("User feedback on this plan") => plan,
        _ => plan,
    })
}

/// Unwraps each paste. Unlike in XML, its closing tag repeats the attribute.
fn without_paste_marks(mut text: &str) -> Cow<'_, str> {
    const OPENING: &str = "<pasted_content id=\"";
    let mut plain = String::new();
    while let Some((before, rest)) = text.split_once(OPENING)
        && let Some((id, rest)) = rest.split_once("\">")
        && let Some((pasted, after)) = rest.split_once(&format!("</pasted_content id=\"{id}\">"))
    {
        plain.extend([before, pasted.trim_matches('\n')]);
        text = after;
    }
    if plain.is_empty() { text.into() } else { (plain + text).into() }
}

impl UserMessage<'_> {
    /// Whether the message only marks that the user stopped the agent.
    pub fn is_interruption(&self) -> bool {
        self.interrupted || after(&self.text, "[Request interrupted by user").is_some()
    }

    /// Whether another agent or a scheduler sent the message, going by the banner that it opens
    /// with.
    pub fn is_relayed(&self) -> bool {
        let opens = |banner: &str, ends: &[char]| {
            let next = after(&self.text, banner).map(|rest| rest.chars().next());
            next.is_some_and(|next| next.is_none_or(|c| c.is_whitespace() || ends.contains(&c)))
        };
        (self.text.trim_start().starts_with('<')
            && RELAYS.iter().any(|name| opens(&format!("<{name}"), &['/', '>'])))
            || after(&self.text, "Another Claude session sent a message:").is_some()
            || opens("# Augment Agent", &[])
            || opens("[Role Reminder", &[':', ']'])
    }
}

fn is_denial(text: &str) -> bool {
    DENIALS.iter().any(|denial| text.starts_with(denial))
}

/// How a call ended, going by the note that stands in for its result.
fn status_in_note(text: &str) -> Option<CallStatus> {
    /// The first that fits decides.
    const NOTES: &[(&str, CallStatus)] = &[
        ("did not complete", CallStatus::Running),
        ("interrupted", CallStatus::Running),
        ("not completed: your task was stopped", CallStatus::Running),
        ("result not in this copy", CallStatus::Running),
        ("stopped while running", CallStatus::Running),
        ("went to the user's app", CallStatus::Running),
        // The others that begin so tell of an approval that never came.
        ("not completed", CallStatus::Refused),
        ("not made", CallStatus::Refused),
        ("not run", CallStatus::Refused),
        ("refused", CallStatus::Refused),
        ("skipped", CallStatus::Refused),
    ];
    let note = text.strip_prefix("[Tool call ")?;
    NOTES.iter().find(|(opening, _)| note.starts_with(opening)).map(|&(_, status)| status)
}

/// How a call ended, given its result and the record that holds that.
pub(super) fn status_of(result: &ToolResult<'_>, record: &Json<'_>) -> CallStatus {
    let (text, denial_kind) = (&*result.text, record["toolDenialKind"].str());
    // A call that was stopped halfway is worded as a denial.
    let was_stopped = denial_kind == "interrupted"
        || record["toolCallEnded"].str() == "stopped_during_run"
        || (is_denial(text) && text.contains("this call was stopped while running"));
    let never_ran = !denial_kind.is_empty()
        || is_denial(text)
        || (result.status == CallStatus::Failed && text.starts_with("<tool_use_error>"))
        || result.details.probe("staged").is_true();
    match status_in_note(text) {
        Some(status) => status,
        None if was_stopped => CallStatus::Running,
        None if never_ran => CallStatus::Refused,
        None => result.status,
    }
}

/// What follows `opening` in `text`, ignoring case and leading white space.
fn after<'t>(text: &'t str, opening: &str) -> Option<&'t str> {
    let (start, rest) = text.trim_start().split_at_checked(opening.len())?;
    start.eq_ignore_ascii_case(opening).then_some(rest)
}

impl ToolResult<'_> {
    /// What the user typed into a rejection, or in answer to a question by the tool `tool_name`.
    pub fn user_text(&self, tool_name: &str) -> Option<String> {
        if is_denial(&self.text) {
            let feedback = Harness::PLAIN.without_context(&self.text).split_once("he user said:");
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
        let text = Harness::PLAIN.without_context(&self.text);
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
