//! Which shell ran a command. Transcripts seldom say, so this goes by the tool, the system and the
//! agent's habit; and where the user's setup decides, by signs in the command itself.

use crate::paths;

/// The grammar of a shell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Posix,
    PowerShell,
    Cmd,
}

sidx_secrets::textless!(Dialect);

/// All that is known of how a command was run.
pub(crate) struct Clues<'c> {
    pub(crate) tool: &'c str,
    /// The shell that the call asks for.
    pub(crate) shell: Option<&'c str>,
    pub(crate) cwd: Option<&'c str>,
    /// The agent's usual shell on Windows, if the tool's name does not tell it.
    pub(crate) on_windows: Option<Dialect>,
}

impl Clues<'_> {
    pub(crate) fn dialect(&self, script: &str) -> Dialect {
        if let Some(dialect) = Dialect::of_program(self.tool) {
            return dialect;
        }
        let is_windows = self.cwd.map(paths::is_windows);
        match (self.tool, self.on_windows) {
            _ if is_windows == Some(false) && self.shell.is_none() => Dialect::Posix,
            // Codex applies a patch in a here-document itself, whatever the shell.
            _ if script
                .split_once("*** Begin Patch")
                .is_some_and(|(start, _)| start.contains("<<")) =>
            {
                Dialect::Posix
            }
            _ if self.shell.is_some() => {
                self.shell.and_then(Dialect::of_program).unwrap_or(Dialect::Posix)
            }
            // Claude Code and pi run these in Git Bash.
            ("Bash" | "bash", None) => Dialect::Posix,
            _ if is_windows.is_none() => Some(guess(script, Dialect::Posix))
                .filter(|&it| it != Dialect::Cmd)
                .unwrap_or(Dialect::Posix),
            ("exec_command" | "shell_command", _) => Dialect::PowerShell,
            (_, usual) => guess(script, usual.unwrap_or(Dialect::PowerShell)),
        }
    }
}

impl Dialect {
    fn of_program(path: &str) -> Option<Self> {
        match paths::file_name(path).to_ascii_lowercase().trim_end_matches(".exe") {
            "powershell" | "pwsh" => Some(Self::PowerShell),
            "cmd" => Some(Self::Cmd),
            _ => None,
        }
    }
}

/// The dialect that a script gives away outside its quotes, or else the `usual` one.
fn guess(script: &str, usual: Dialect) -> Dialect {
    const VERBS: [&str; 14] = [
        "Add", "Clear", "Copy", "ForEach", "Get", "Invoke", "Move", "New", "Out", "Remove",
        "Rename", "Select", "Set", "Write",
    ];
    let bare = unquoted(script);
    let (bare, has_document) =
        bare.split_once("<<").map_or((&*bare, false), |(start, _)| (start, true));
    let has = |signs: &[&str]| signs.iter().any(|sign| bare.contains(sign));
    let mut commands = bare.split(['\n', ';', '|', '&', '(', '{', '=']);
    let is_cmdlet = |command: &str| {
        command.trim_start().split_once('-').is_some_and(|(verb, _)| VERBS.contains(&verb))
    };
    let has_backslashed_path =
        bare.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric));
    if commands.any(is_cmdlet) || has(&["$env:", "$null", "@'", "]::"]) {
        Dialect::PowerShell
    } else if has(&[">nul", "> nul", ">NUL", "> NUL", "cd /d "]) {
        Dialect::Cmd
    } else if has_backslashed_path {
        usual
    } else if has_document
        || has(&["/dev/null", " /c/", " /d/"])
        || (usual == Dialect::Cmd && has(&["'", ";", "$"]))
    {
        Dialect::Posix
    } else {
        usual
    }
}

/// A script with only the opening quote of each quoted text.
fn unquoted(script: &str) -> String {
    let mut quote = None;
    let is_outside = |&c: &char| {
        let was_outside = quote.is_none();
        quote = match quote {
            None => Some(c).filter(|c| matches!(c, '\'' | '"')),
            open => open.filter(|&open| open != c),
        };
        was_outside
    };
    script.chars().filter(is_outside).collect()
}
