//! The script on the command line of `cmd`, `powershell` or `pwsh`. Their options ignore case, and
//! the script is all the words that are left.

use super::row::listed;
use crate::{dialect::Dialect, effect::shell::state::Word};

pub(crate) fn script(
    dialect: Dialect,
    name: &str,
    words: &[Word],
    stdin: Option<String>,
) -> Option<String> {
    let words: Vec<_> = words.iter().map(Option::as_deref).collect::<Option<_>>()?;
    if dialect == Dialect::Cmd {
        // Git Bash would take `/c` for a drive, so it is written `//c` there.
        let at = words.iter().position(|word| listed("/c //c /k", &word.to_ascii_lowercase()))?;
        let quoted =
            |word: &&str| if word.contains(' ') { format!("\"{word}\"") } else { word.to_string() };
        return Some(match &words[at + 1..] {
            [line] => line.to_string(),
            words => words.iter().map(quoted).collect::<Vec<_>>().join(" "),
        });
    }
    let mut rest = &*words;
    while let [word, after @ ..] = rest {
        let Some(option) = word.strip_prefix('-').map(str::to_ascii_lowercase) else {
            // To `pwsh`, an operand is a file.
            return (name == "powershell").then(|| rest.join(" "));
        };
        rest =
            match &*option {
                "" => return stdin,
                "c" | "command" if after == ["-"] => return stdin,
                "c" | "command" => return Some(after.join(" ")),
                "ep" | "ex" | "executionpolicy" | "inputformat" | "outputformat"
                | "windowstyle" => after.get(1..)?,
                "nol" | "nologo" | "noni" | "noninteractive" | "nop" | "noprofile" | "mta"
                | "sta" => after,
                _ => return None,
            };
    }
    stdin
}
