//! Sets the bodies of here-documents aside, so that a large file written through one does not take
//! its command past the parser's bounds.

/// Begins the line that stands for a body. The body's number follows.
const MARK: char = '\u{FFFC}';

pub(super) struct Stripped {
    /// The script, with one short line for each body.
    pub(super) script: String,
    pub(super) bodies: Vec<String>,
}

pub(super) fn strip(script: &str) -> Stripped {
    let mut stripped = Stripped { script: String::new(), bodies: Vec::new() };
    let mut rest = script;
    while let Some((line, below)) = rest.split_once('\n') {
        stripped.script.extend([line, "\n"]);
        rest = below;
        if let Some(delimiter) = delimiter(line) {
            let body = below.split_inclusive('\n').take_while(|line| line.trim() != delimiter);
            let body_len = body.map(str::len).sum();
            stripped.script += &format!("{MARK}{}\n", stripped.bodies.len());
            stripped.bodies.push(below[..body_len].to_owned());
            rest = &below[body_len..];
        }
    }
    stripped.script += rest;
    stripped
}

/// The body that `content` stands for, or else `content` itself.
pub(super) fn restore<'s>(content: &'s str, bodies: &'s [String]) -> &'s str {
    let body = || bodies.get(content.strip_prefix(MARK)?.trim_end().parse::<usize>().ok()?);
    body().map_or(content, String::as_str)
}

/// The value of the word `"$(cat <<'EOF' … EOF)"`, which is how agents pass text of several lines.
pub(super) fn printed<'s>(word: &'s str, bodies: &'s [String]) -> Option<&'s str> {
    let command = word.strip_prefix("\"$(cat")?.strip_suffix(")\"")?.trim();
    let (opening, rest) = command.split_once('\n')?;
    let (end, named) = (delimiter(opening)?, opening.strip_prefix("<<")?.trim());
    let body = restore(rest.strip_suffix(end)?, bodies);
    let is_literal = named != end || !body.contains(['$', '`', '\\']);
    (is_literal && named.trim_matches(['\'', '"']) == end).then(|| body.trim_end_matches('\n'))
}

/// The word that ends the here-document which `line` opens, if it opens one.
pub(crate) fn delimiter(line: &str) -> Option<&str> {
    let (_, word) = line.split_once("<<")?;
    let word = word.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let end = word.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(word.len());
    word.starts_with(|c: char| c.is_alphabetic() || c == '_').then(|| &word[..end])
}
