//! Gathers a command's output, and sends it to the terminal, a pager or a pipe.

use std::{
    env,
    io::{self, IsTerminal, Write},
    path::Path,
    process::{Command, Stdio},
};

use anstyle::Style;
use clap::ColorChoice;

use sidx_query::{DiffLine, Hunk, paths};

use super::{
    style::{ACCENT, ADDED, DIM, PLAIN, REMOVED},
    text,
    units::plural,
};

/// Unchanged lines kept on each side of a change.
const DIFF_CONTEXT: usize = 3;

/// Gathers a command's output: fitted to a terminal, or plain for a pipe.
pub(crate) struct Out {
    buffer: String,
    /// The width in columns, or `None` for a pipe.
    pub(crate) width: Option<usize>,
    /// The rows of the terminal, if long output should go to a pager.
    page_height: Option<usize>,
    pub(crate) has_color: bool,
    pub(crate) places: Places,
}

impl Out {
    pub(crate) fn new(width: Option<u16>, color: ColorChoice, folder: &Path) -> Self {
        let stdout = io::stdout();
        let columns = || terminal_size::terminal_size_of(&stdout).map_or(80, |(width, _)| width.0);
        let has_color = match color {
            ColorChoice::Auto => {
                anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never
            }
            choice => choice == ColorChoice::Always,
        };
        let width = width.or_else(|| stdout.is_terminal().then(columns)).map(usize::from);
        Self {
            buffer: String::new(),
            width,
            page_height: None,
            has_color,
            places: Places::new(folder),
        }
    }

    pub(crate) fn is_table(&self) -> bool {
        self.width.is_some()
    }

    /// Sends the output to a pager if it will not fit on the screen.
    pub(crate) fn use_pager(&mut self) {
        self.page_height =
            terminal_size::terminal_size_of(io::stdout()).map(|(_, height)| height.0.into());
    }

    /// Adds text to the current line. Any control character in it is spelled out.
    pub(crate) fn put(&mut self, style: Style, text: &str) -> &mut Self {
        let text = text::printable(text);
        if self.has_color && style != PLAIN && !text.is_empty() {
            self.buffer.push_str(&format!("{style}{text}{style:#}"));
        } else {
            self.buffer.push_str(&text);
        }
        self
    }

    pub(crate) fn end(&mut self) {
        self.buffer.push('\n');
    }

    pub(crate) fn line(&mut self, style: Style, text: &str) {
        self.put(style, text).end();
    }

    /// Adds `text` after `lead`, on one line that is cut to fit.
    pub(crate) fn brief(&mut self, lead: &str, style: Style, text: &str) {
        let room = self.width.map_or(usize::MAX, |width| width.saturating_sub(text::width(lead)));
        self.put(DIM, lead).line(style, &text::cut_end(&text::one_line(text), room));
    }

    /// Adds one tab-separated row.
    pub(crate) fn fields<'a>(&mut self, fields: impl IntoIterator<Item = &'a str>) {
        let escaped: Vec<_> = fields.into_iter().map(|field| field.replace('\t', "\\t")).collect();
        self.line(PLAIN, &escaped.join("\t"));
    }

    /// Adds hunks as a diff, with at most `max_lines` of each.
    pub(crate) fn diff(&mut self, indent: &str, hunks: &[Hunk], max_lines: usize) {
        for hunk in hunks {
            let lines = hunk.diff();
            let near = |at: usize| {
                &lines[at.saturating_sub(DIFF_CONTEXT)..lines.len().min(at + DIFF_CONTEXT + 1)]
            };
            let is_shown =
                |&at: &usize| near(at).iter().any(|line| !matches!(line, DiffLine::Same(_)));
            let shown: Vec<_> = (0..lines.len()).filter(is_shown).collect();
            for (nth, &at) in shown.iter().enumerate().take(max_lines) {
                if nth == 0 || shown[nth - 1] + 1 < at {
                    self.put(PLAIN, indent).line(ACCENT, "@@");
                }
                let (style, mark, line) = match lines[at] {
                    DiffLine::Same(line) => (PLAIN, " ", line),
                    DiffLine::Removed(line) => (REMOVED, "-", line),
                    DiffLine::Added(line) => (ADDED, "+", line),
                };
                self.put(PLAIN, indent).line(style, &format!("{mark}{line}"));
            }
            if shown.len() > max_lines {
                self.line(
                    DIM,
                    &format!("{indent}… {}", plural(shown.len() - max_lines, "more line")),
                );
            }
        }
    }

    pub(crate) fn finish(self) -> io::Result<()> {
        let is_long = self
            .page_height
            .is_some_and(|height| self.buffer.lines().nth(height.saturating_sub(1)).is_some());
        // With no pager to be had, the text is printed all the same.
        if is_long && self.page("FRX", "").is_ok() {
            return Ok(());
        }
        // This passes the bytes on as they are, but for a Windows console that lacks escapes.
        let mut stdout = anstream::AutoStream::always(io::stdout().lock());
        stdout.write_all(self.buffer.as_bytes()).and_then(|()| stdout.flush())
    }

    /// Runs the user's pager on the output. Of the options for `less`, the `usual` apply unless the
    /// user has their own, and the `needed` in any case.
    pub(crate) fn page(&self, usual: &str, needed: &str) -> io::Result<()> {
        let line =
            env::var("SIDX_PAGER").or_else(|_| env::var("PAGER")).unwrap_or_else(|_| "less".into());
        let missing = || io::Error::other(format!("cannot start the pager {line:?}; set PAGER"));
        let words = shlex::split(&line).unwrap_or_default();
        let mut command = Command::new(words.first().ok_or_else(missing)?);
        let mut less = env::var_os("LESS").unwrap_or_else(|| usual.into());
        less.push(needed);
        command.env("LESS", less);
        let mut pager =
            command.args(&words[1..]).stdin(Stdio::piped()).spawn().map_err(|_| missing())?;
        // The pager may quit before it has read everything.
        let _ = pager.stdin.take().map(|mut input| input.write_all(self.buffer.as_bytes()));
        pager.wait().map(drop)
    }
}

/// Shortens paths to be relative to the working directory.
#[derive(Clone)]
pub(crate) struct Places {
    folder: String,
    home: String,
}

impl Places {
    pub(crate) fn new(folder: &Path) -> Self {
        Self {
            folder: folder.display().to_string(),
            home: env::home_dir().unwrap_or_default().display().to_string(),
        }
    }

    pub(crate) fn shorten(&self, path: &str) -> String {
        let within = |folder: &str| paths::strip_folder(path, folder).filter(|_| folder.len() > 1);
        match (within(&self.folder), within(&self.home)) {
            (Some(""), _) => ".".to_owned(),
            (Some(rest), _) => rest.to_owned(),
            (_, Some(rest)) => format!("~/{rest}"),
            _ => path.to_owned(),
        }
    }
}
