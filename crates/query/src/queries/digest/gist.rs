//! The sentence or two that say what a prompt or a reply is about. The text must be masked first.

const MAX_CHARS: usize = 160;

/// Anything shorter is a lead-in such as "Done!" or "Here is a summary:".
const MIN_CHARS: usize = 32;

/// A prompt's first lines of prose, or the heading of the plan that it is.
pub(super) fn of_prompt(prompt: &str) -> String {
    let mut gist = String::new();
    for (line, is_heading) in prose(prompt) {
        gist.extend([if gist.is_empty() { "" } else { " " }, &line]);
        if is_heading || gist.chars().count() >= 2 * MIN_CHARS {
            break;
        }
    }
    cut(if gist.is_empty() { prompt } else { &gist })
}

/// How a sentence begins that tells of the agent's next step, or that every task ends with.
const ASIDES: &[&str] = &[
    "All issues",
    "All tests",
    "Got it",
    "Here is",
    "Here's",
    "I'll ",
    "Let me ",
    "Now I ",
    "Now let ",
    "You're right",
];

/// A reply's first sentences that say something.
pub(super) fn of_reply(reply: &str) -> Option<String> {
    let lines = prose(reply).filter(|&(_, is_heading)| !is_heading).take(8).map(|(line, _)| line);
    let telling = |line: &String| {
        let mut sentences: Vec<_> =
            line.split_inclusive("! ").flat_map(|part| part.split_inclusive(". ")).collect();
        // A sentence that ends in a colon only announces what follows, unless it is a long one.
        sentences.pop_if(|last| last.ends_with(':') && last.chars().count() < 2 * MIN_CHARS);
        sentences.retain(|sentence| {
            let is_cheer = sentence.is_ascii() && sentence.split_whitespace().count() <= 2;
            !is_cheer
                && !sentence.ends_with('?')
                && ASIDES.iter().all(|aside| !sentence.starts_with(aside))
        });
        let said = sentences.concat();
        (said.len() >= MIN_CHARS).then(|| cut(said.trim_end().trim_end_matches(':')))
    };
    let lines: Vec<_> = lines.collect();
    // A short reply is all there is to say.
    lines.iter().find_map(telling).or_else(|| match &lines[..] {
        [only] if !only.ends_with('?') && ASIDES.iter().all(|aside| !only.starts_with(aside)) => {
            Some(cut(only))
        }
        _ => None,
    })
}

/// Each line that is no code, table, rule or tag, without its Markdown, and whether it is a heading.
fn prose(text: &str) -> impl Iterator<Item = (String, bool)> {
    let mut is_code = false;
    text.lines().map(str::trim).filter_map(move |line| {
        let is_fence = line.starts_with("```");
        is_code ^= is_fence;
        let is_markup = line.starts_with('|') || (line.starts_with('<') && line.ends_with('>'));
        if is_code || is_fence || is_markup || !line.contains(char::is_alphanumeric) {
            return None;
        }
        let bare = line
            .trim_start_matches('#')
            .strip_prefix(' ')
            .or(line.strip_prefix("- "))
            .or(line.strip_prefix("* "));
        Some((bare.unwrap_or(line).replace("**", ""), line.starts_with('#') && bare.is_some()))
    })
}

/// `text` on one line, cut after a sentence if one ends in time, or else after a word.
fn cut(text: &str) -> String {
    let text = text.split_whitespace().take(MAX_CHARS).collect::<Vec<_>>().join(" ");
    let Some((end, _)) = text.char_indices().nth(MAX_CHARS) else { return text };
    let start = &text[..end];
    match start.rfind(". ").filter(|&at| at >= 2 * MIN_CHARS) {
        Some(at) => start[..=at].to_owned(),
        None => format!(
            "{}…",
            start
                .rsplit_once(' ')
                .filter(|(words, _)| words.len() >= MIN_CHARS)
                .map_or(start, |(words, _)| words)
        ),
    }
}
