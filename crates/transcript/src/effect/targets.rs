//! The words of a script that say where something is written, going by their places alone.

/// Programs whose last operand is where they put something.
pub(super) const COPIERS: [&str; 5] = ["cp", "mv", "ln", "install", "rsync"];

/// The simple commands of a script, roughly, without the bodies of its here-documents. Each is a list
/// of words without their quotes.
pub(super) fn commands(script: &str) -> impl Iterator<Item = Vec<&str>> {
    let mut delimiter = None;
    let lines = script.lines().filter(move |line| {
        if let Some(end) = delimiter {
            delimiter = Some(end).filter(|&end| line.trim() != end);
            return false;
        }
        delimiter = super::shell::heredoc_delimiter(line);
        true
    });
    let commands = lines.flat_map(|line| line.split([';', '&', '|', '(', ')', '`']));
    commands.map(|command| {
        command.split_whitespace().map(|word| word.trim_matches(['\'', '"'])).collect()
    })
}

/// The words that are neither options nor part of a redirection.
pub(super) fn operands<'w>(words: &[&'w str]) -> Vec<&'w str> {
    let plain = words.iter().take_while(|word| !word.contains(['>', '<']));
    plain.copied().filter(|word| !word.starts_with('-')).collect()
}

/// What a command redirects to, and what `tee`, `dd` or a copier writes.
pub(super) fn targets<'w>(words: &[&'w str]) -> Vec<&'w str> {
    let mut targets = Vec::new();
    for (at, &word) in words.iter().enumerate() {
        let rest = &words[at + 1..];
        match word.rsplit_once('>') {
            Some((_, "")) => targets.extend(rest.first()),
            Some((_, attached)) => targets.push(attached.trim_start_matches(['\'', '"'])),
            None if word == "tee" => targets.extend(operands(rest)),
            None if COPIERS.contains(&word) => targets.extend(operands(rest).last()),
            None => targets.extend(word.strip_prefix("of=")),
        }
    }
    targets
}
