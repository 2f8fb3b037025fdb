use std::{
    io,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::json;
use sidx_query::Index;

use super::Run;
use crate::{
    app::{App, Found},
    options::{Groups, REVEAL, SCAN, STALE},
    output,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A session's id, or a unique prefix
    id: String,
    /// Print the command rather than run it
    #[arg(long)]
    print: bool,
}

impl Run for Args {
    const TAKES: Groups = &[REVEAL, STALE, SCAN];

    fn run(self, app: &App) -> Result<Found> {
        let Self { id, print } = self;
        let resume = Resume::new(&app.index, &id, &app.folder)?;
        if !print && !app.globals.json {
            return resume.start();
        }
        let line = resume.command_line()?;
        let folder = resume.folder.as_ref().map(|folder| folder.display().to_string());
        app.report(&json!({"cwd": folder, "argv": resume.words, "command": line}), [line])?;
        resume.check_folder().unwrap_or_else(|error| output::note(&error.to_string()));
        Ok(Found::Something)
    }
}

/// How to get back into a session.
pub(crate) struct Resume {
    id: String,
    folder: Option<PathBuf>,
    words: [String; 3],
}

impl Resume {
    /// `here` may be in a clone of the session's repository, which stands in for a folder that is gone.
    pub(crate) fn new(index: &Index, id: &str, here: &Path) -> Result<Self> {
        // The agent needs the folder and the id as they are.
        let index = &index.revealing();
        let mut session = index.session(id)?;
        // Nobody resumes a sub-agent.
        while let Some(parent) = &session.parent_key {
            session = index.session(parent)?;
        }
        if let Some(parent) = &session.parent_id {
            bail!(
                "{id} is a sub-agent, which only its parent can go on with, and {parent} is gone"
            );
        }
        let id = session.session_id;
        let is_plain = id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c));
        ensure!(
            is_plain,
            "the session's id, {id:?}, could be taken for an option or a command, so it is not passed on"
        );
        ensure!(
            !session.prompts_only,
            "the transcript of this session is gone, and only its prompts are left; read those with `sidx show {id}`"
        );
        ensure!(
            !session.is_archived,
            "only the archive has this session; read it with `sidx show {id}`, or, unless its agent keeps a database, put it back with `sidx archive restore {id}`"
        );
        // An alias leads to where a folder has moved, but its agent knows the session by the old
        // one.
        let folder = session.cwd.map(|cwd| {
            Some(PathBuf::from(&cwd))
                .filter(|cwd| cwd.is_dir())
                .unwrap_or_else(|| index.local_path(&cwd))
        });
        let folder = match folder {
            Some(gone) if !gone.is_dir() => {
                index.cwd_in_clone(&session.session_key, here)?.or(Some(gone))
            }
            folder => folder,
        };
        // Cursor records no folder, and yet finds a chat only from the one that it began in.
        let folder =
            folder.or_else(|| session.agent.folder_hint(&session.source_path)?.find_folder());
        let words = session.agent.resume_command(&id, &session.source_path)?.map(str::to_owned);
        Ok(Self { id, folder, words })
    }

    pub(crate) fn check_folder(&self) -> Result<()> {
        match &self.folder {
            Some(folder) if !(folder.is_absolute() && folder.is_dir()) => bail!(
                "the session's folder, {}, is missing; run this in a clone of its repository, create the folder again, or give its new place as an alias in config.toml",
                folder.display()
            ),
            _ => Ok(()),
        }
    }

    /// The command as a line for a POSIX shell.
    fn command_line(&self) -> Result<String> {
        let [program, flag, target] = &self.words;
        let command = format!("{program} {flag} {}", quoted(target, "path")?);
        let Some(folder) = self.folder.as_ref().map(|folder| folder.to_string_lossy()) else {
            return Ok(command);
        };
        let end_of_options = if folder.starts_with('-') { "-- " } else { "" };
        Ok(format!("cd {end_of_options}{} && {command}", quoted(&folder, "folder")?))
    }

    /// Hands the terminal to the agent. No shell is involved.
    pub(crate) fn start(self) -> Result<Found> {
        self.check_folder()?;
        let [program, arguments @ ..] = &self.words;
        let run = |program: &str| {
            let mut command = Command::new(program);
            if let Some(folder) = &self.folder {
                command.current_dir(folder).env("PWD", folder);
            }
            replace_process(command.args(arguments))
        };
        let error = match run(program) {
            // npm installs a program on Windows as a batch file.
            error if cfg!(windows) && error.kind() == io::ErrorKind::NotFound => {
                run(&format!("{program}.cmd"))
            }
            error => error,
        };
        Err(match error.kind() {
            io::ErrorKind::NotFound => anyhow!(
                "`{program}` is not on the PATH; install it, or read the session with `sidx show {}`",
                self.id
            ),
            _ => anyhow!("cannot start `{program}`: {error}"),
        })
    }
}

/// `name` as one word for a POSIX shell. `role` says what of the session it names.
fn quoted(name: &str, role: &str) -> Result<String> {
    ensure!(
        output::text::printable(name) == name && !name.contains('\t'),
        "the session's {role} has control characters in its name, which are not safe to paste"
    );
    Ok(shlex::try_quote(name)?.into_owned())
}

/// Returns only if the command could not be started.
#[cfg(unix)]
fn replace_process(command: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

#[cfg(not(unix))]
fn replace_process(command: &mut Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(2)),
        Err(error) => error,
    }
}
