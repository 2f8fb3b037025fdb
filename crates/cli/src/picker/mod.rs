//! The interactive picker. This thread only reads keys and draws; [`fetch`] runs the queries.

mod draw;
mod fetch;
mod signals;
mod state;
#[cfg(test)]
mod tests;

use std::{io, path::Path, sync::mpsc, time::Duration};

use anyhow::Result;
use crossterm::{
    clipboard::CopyToClipboard,
    event::{self, DisableBracketedPaste, EnableBracketedPaste, Event},
    execute,
};
use ratatui::DefaultTerminal;

use self::{
    fetch::{Fetcher, Item, Message, Reason},
    state::{Choice, State},
};
use crate::{
    app::{App, Found},
    args::Globals,
    commands::{resume::Resume, show},
};

/// How long a wait for a key lasts while an answer is due, and while none is.
const BUSY_POLL: Duration = Duration::from_millis(1);
const IDLE_POLL: Duration = Duration::from_millis(100);

pub(crate) fn run(globals: Globals, query: String) -> Result<Found> {
    let (sender, messages) = mpsc::channel();
    let reporter = sender.clone();
    let app =
        App::new(globals, false, move |progress| drop(reporter.send(Message::Progress(progress))))?;
    signals::on_termination(|| {
        restore();
        std::process::exit(130);
    })?;
    let mut fetcher = Fetcher::start(&app, sender);
    let mut state = State::new(&app, query);
    loop {
        let action = {
            let mut screen = FullScreen::enter()?;
            interact(&mut screen.0, &mut state, &mut fetcher, &messages, &app.folder)?
        };
        match action {
            Leave::Quit => return Ok(Found::Something),
            Leave::Resume(resume) => return resume.start(),
            Leave::Show(id) => {
                state.notice =
                    show::page(&app, &fetcher.index(), &id).err().map(|error| error.to_string())
            }
        }
    }
}

/// Why the picker gives the terminal back.
enum Leave {
    Quit,
    Resume(Resume),
    Show(String),
}

fn interact(
    terminal: &mut DefaultTerminal,
    state: &mut State,
    fetcher: &mut Fetcher,
    messages: &mpsc::Receiver<Message>,
    folder: &Path,
) -> Result<Leave> {
    let mut is_dirty = true;
    loop {
        for message in messages.try_iter() {
            state.receive(message);
            is_dirty = true;
        }
        state.take_request().into_iter().for_each(|request| fetcher.send(request));
        if std::mem::take(&mut is_dirty) {
            terminal.draw(|frame| draw::screen(frame, state))?;
        }
        let event = event::poll(if state.is_waiting() { BUSY_POLL } else { IDLE_POLL })?
            .then(event::read)
            .transpose()?;
        is_dirty = event.is_some();
        match event {
            Some(Event::Key(key)) if !key.is_release() => state.press(key),
            Some(Event::Paste(text)) => state.insert(&text),
            _ => {}
        }
        match state.take_choice() {
            None => {}
            Some(Choice::Quit) => return Ok(Leave::Quit),
            Some(Choice::Show(Item { reason: Reason::Match { event, .. }, .. })) => {
                return Ok(Leave::Show(event.to_string()));
            }
            Some(Choice::Show(item)) => return Ok(Leave::Show(item.key.to_string())),
            Some(Choice::Copy(Item { key, .. })) => {
                let id = fetcher.index().abbreviate(&[&key], usize::MAX)?.concat();
                execute!(io::stdout(), CopyToClipboard::to_clipboard_from(&id))?;
                (state.notice, is_dirty) = (Some(format!("Copied {id}")), true);
            }
            // A session that cannot be resumed is no reason to lose the search.
            Some(Choice::Resume(Item { key, .. })) => {
                match Resume::new(&fetcher.index(), key.as_str(), folder)
                    .and_then(|resume| resume.check_folder().map(|()| resume))
                {
                    Ok(resume) => return Ok(Leave::Resume(resume)),
                    Err(error) => (state.notice, is_dirty) = (Some(error.to_string()), true),
                }
            }
        }
    }
}

/// The terminal in raw mode and on its alternate screen, until this is dropped.
struct FullScreen(DefaultTerminal);

impl FullScreen {
    fn enter() -> io::Result<Self> {
        let terminal =
            ratatui::Terminal::new(ratatui::backend::CrosstermBackend::new(io::stdout()))?;
        let screen = Self(terminal);
        crossterm::terminal::enable_raw_mode()?;
        execute!(io::stdout(), crossterm::terminal::EnterAlternateScreen)?;
        // Older Windows consoles lack this, and then type what is pasted.
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        Ok(screen)
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    // If the terminal is gone, there is nothing to restore.
    let _ = execute!(io::stdout(), crossterm::cursor::Show, DisableBracketedPaste);
    let _ = ratatui::try_restore();
}
