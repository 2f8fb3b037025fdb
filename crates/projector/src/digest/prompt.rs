//! How much a prompt says, and the title that it gives a session.

/// A title is cut at the first gap after this many bytes.
const TITLE_BYTES: usize = 120;

/// Words that agree, greet or urge on, and so say nothing of the work.
#[rustfmt::skip]
const FILLER: &[&str] = &[
    "a", "again", "agree", "agreed", "ahead", "all", "alright", "and", "apply", "approved", "both",
    "can", "carry", "continue", "cool", "correct", "d", "do", "done", "exactly", "fine", "fix",
    "for", "go", "going", "good", "great", "hello", "hey", "hi", "i", "implement", "is", "it",
    "just", "k", "keep", "let", "lets", "lgtm", "looks", "make", "me", "next", "nice", "no", "nope",
    "now", "ok", "okay", "on", "option", "perfect", "plan", "please", "pls", "proceed", "retry",
    "right", "s", "so", "sounds", "sure", "thank", "thanks", "that", "the", "them", "then", "these",
    "this", "those", "to", "too", "try", "up", "warmup", "we", "with", "works", "y", "yea", "yeah",
    "yep", "yes", "you", "yup",
];

/// Commands that set up the harness, as opposed to asking for work.
#[rustfmt::skip]
const HOUSEKEEPING: &[&str] = &[
    "add-dir", "agents", "clear", "compact", "config", "context", "copy", "cost", "doctor",
    "effort", "exit", "export", "fast", "help", "hooks", "ide", "login", "logout", "mcp", "memory",
    "mode", "model", "new", "permissions", "plugin", "plugins", "quit", "reload-plugins", "rename",
    "reset", "resume", "rewind", "sandbox", "skills", "stats", "status", "statusline", "tasks",
    "terminal-setup", "theme", "usage", "vim",
];

/// How much a prompt says about the work, least first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Substance {
    /// A command such as `/clear`, or a shell line.
    Housekeeping,
    /// "yes", "go ahead".
    Filler,
    /// "commit it", "option 2".
    Terse,
    /// Enough to explain an edit.
    Full,
}

impl Substance {
    pub(crate) fn of(prompt: &str) -> Self {
        let command = prompt.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
        if prompt.starts_with('!') || command.is_some_and(|name| HOUSEKEEPING.contains(&name)) {
            return Self::Housekeeping;
        }
        let words = prompt.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let telling = words.filter(|word| FILLER.binary_search(&&*word.to_lowercase()).is_err());
        // Scripts without spaces pack a word into about two characters.
        let weight = |word: &str| (word.chars().filter(|&c| c >= '\u{2E80}').count() / 2).max(1);
        match telling.take(2).map(weight).sum::<usize>() {
            0 => Self::Filler,
            1 if command.is_none() => Self::Terse,
            _ => Self::Full,
        }
    }
}

/// The title that a prompt gives: its first line, or the heading of the plan that it holds.
pub(crate) fn title(prompt: &str) -> String {
    // What tells a secret may lie outside the title: a tag above it, or a quote past its cut.
    let (plain, masked) = (cut(first_line(prompt)), sidx_secrets::mask(prompt));
    let masked = first_line(&masked);
    let is_safe = masked.starts_with(sidx_secrets::mask(&plain).trim_end_matches('…'));
    if is_safe { plain } else { cut(masked) }
}

fn first_line(prompt: &str) -> &str {
    let is_tag = |line: &str| line.starts_with('<') && line.ends_with('>') && !line.contains(' ');
    let line = prompt.lines().map(str::trim).find(|line| !line.is_empty() && !is_tag(line));
    let line = line.unwrap_or(prompt);
    line.trim_start_matches('#').strip_prefix(' ').unwrap_or(line)
}

fn cut(line: &str) -> String {
    // A cut inside a word could leave half a secret, which masking would no longer recognise.
    let gap = line.char_indices().find(|&(at, c)| at >= TITLE_BYTES && !c.is_ascii_graphic());
    let kept = &line[..gap.map_or(line.len(), |(at, _)| at)];
    let kept = if kept.len() > 8 * TITLE_BYTES {
        kept.trim_end_matches(|c: char| c.is_ascii_graphic())
    } else {
        kept
    };
    if kept.len() < line.len() { format!("{}…", kept.trim_end()) } else { kept.to_owned() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn filler_is_sorted_for_binary_search() {
        assert!(super::FILLER.is_sorted());
    }
}
