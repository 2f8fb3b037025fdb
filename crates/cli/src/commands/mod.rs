//! One function for each command.

mod archive;
mod export;
mod files;
mod history;
mod maintain;
pub(crate) mod resume;
mod search;
mod sessions;
pub(crate) mod show;
mod stats;

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;

use crate::{
    app::{App, Found},
    args::{ArchiveAction, Cli, Command, Globals},
    progress, rpc,
};

pub(crate) fn run(Cli { command, globals }: Cli) -> Result<Found> {
    let command = match command {
        None => return without_command(globals),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::described(), "sidx", &mut script);
            io::stdout().write_all(&script)?;
            return Ok(Found::Something);
        }
        Some(Command::Man) => return man_page(),
        Some(command) => command,
    };
    let maps = matches!(command, Command::Build { .. });
    // The process is about to end, and freeing what the index has read would only delay that.
    let app = &*Box::leak(Box::new(App::new(globals, maps, progress::reporter())?));
    match command {
        Command::Search(args) => search::run(app, args),
        Command::ByFile { text, operation, exact, follow } => {
            files::by_file(app, text, operation.get(), exact, follow)
        }
        Command::Files { id, operation, failed } => {
            files::of_session(app, &id, operation.get(), failed)
        }
        Command::List => sessions::list(app),
        Command::Show { target, context, full } => show::run(app, &target, context, full),
        Command::Log { file, patch, pickaxe, follow } => {
            history::log(app, file, patch, pickaxe, follow)
        }
        Command::Blame { file, lines } => history::blame(app, file, lines),
        Command::Turns { id } => sessions::turns(app, &id),
        Command::Edits(args) => sessions::edits(app, args),
        Command::Related { id } => sessions::related(app, &id),
        Command::Export { id, format } => export::run(app, &id, format),
        Command::Resume { id, print } => resume::run(app, &id, print),
        Command::Stats => stats::run(app),
        Command::Archive { action: None } => archive::update(app),
        Command::Archive { action: Some(ArchiveAction::List) } => archive::list(app),
        Command::Archive { action: Some(ArchiveAction::Restore { id, .. }) } => {
            archive::restore(app, id.as_deref())
        }
        Command::Forget { id, yes } => archive::forget(app, &id, yes),
        Command::Build { full } => maintain::build(app, full),
        Command::Status => maintain::status(app),
        Command::Compact => maintain::compact(app),
        Command::Clear => maintain::clear(app),
        Command::Serve => rpc::serve(app),
        #[cfg(feature = "mcp")]
        Command::Mcp => crate::mcp::serve(app),
        Command::Completions { .. } | Command::Man => {
            unreachable!("these need no index, and ran above")
        }
    }
}

#[cfg_attr(not(feature = "picker"), expect(unused_variables))]
fn without_command(globals: Globals) -> Result<Found> {
    #[cfg(feature = "picker")]
    if io::IsTerminal::is_terminal(&io::stdin()) && io::IsTerminal::is_terminal(&io::stdout()) {
        return crate::picker::run(globals);
    }
    Cli::command().print_help()?;
    Ok(Found::Something)
}

/// One page, with a section for each command.
fn man_page() -> Result<Found> {
    let (root, mut page) = (Cli::command(), Vec::new());
    let top = Man::new(root.clone());
    for render in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ] {
        render(&top, &mut page)?;
    }
    for command in root.get_subcommands() {
        let name = format!("sidx {}", command.get_name());
        let man = Man::new(command.clone().bin_name(&name).disable_help_flag(true));
        let mut section = Vec::new();
        for render in [
            Man::render_synopsis_section,
            Man::render_description_section,
            Man::render_options_section,
        ] {
            render(&man, &mut section)?;
        }
        let section = String::from_utf8_lossy(&section)
            .replace(".SH SYNOPSIS", &format!(".SH \"{}\"", name.to_uppercase()));
        page.extend(
            section.replace(".SH DESCRIPTION", ".PP").replace(".SH OPTIONS\n", "").into_bytes(),
        );
    }
    io::stdout().write_all(&page)?;
    Ok(Found::Something)
}
