use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Color, Style, Stylize},
    text::{Line, Span},
    widgets::{Block, Borders, List, ListState, Padding, Paragraph, Wrap},
};
use sidx_query::paths;

use super::{
    fetch::{Item, Mode, Query, Reason},
    state::State,
};
use crate::output::{ago, plural, text};

/// From this width on, the preview goes beside the list rather than under it.
const WIDE: u16 = 120;

/// Each key, and what it would do now.
fn keys(query: &Query) -> [(&'static str, &'static str); 7] {
    [
        ("enter", "resume"),
        ("tab", if query.mode == Mode::Text { "files" } else { "text" }),
        ("^r", if query.is_here { "all" } else { "here" }),
        ("^t", if query.shows_automated { "no runs" } else { "runs" }),
        ("^o", "show"),
        ("^y", "copy id"),
        ("esc", "quit"),
    ]
}

pub(super) fn screen(frame: &mut Frame<'_>, state: &State) {
    let n_footer_lines = state
        .notice
        .as_ref()
        .map_or(1, |notice| text::width(notice) / usize::from(frame.area().width.max(1)) + 1);
    let rows = [
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(n_footer_lines.min(4) as u16),
    ];
    let [top, body, footer] = Layout::vertical(rows).areas(frame.area());
    let halves = [Constraint::Fill(1); 2];
    let is_wide = body.width >= WIDE;
    let [left, right] =
        if is_wide { Layout::horizontal(halves) } else { Layout::vertical(halves) }.areas(body);
    input(frame, top, state);
    list(frame, left, state);
    let block = if is_wide {
        Block::new().borders(Borders::LEFT).padding(Padding::left(1))
    } else {
        Block::new().borders(Borders::TOP)
    };
    preview(frame, block.inner(right), state);
    frame.render_widget(block.border_style(Style::new().dim()), right);
    let keys = keys(&state.query)
        .into_iter()
        .flat_map(|(key, does)| [key.bold(), format!(" {does}  ").dim()]);
    let line = state
        .notice
        .as_ref()
        .map_or_else(|| keys.collect(), |notice| Line::from(text::one_line(notice).yellow()));
    frame.render_widget(Paragraph::new(line).wrap(Wrap { trim: true }), footer);
    if !state.has_color {
        frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
}

fn input(frame: &mut Frame<'_>, area: Rect, state: &State) {
    let count = if state.listing.is_cut {
        format!("{}+ sessions", state.listing.items.len())
    } else {
        plural(state.listing.items.len(), "session")
    };
    let count = match (&state.listing.instead, state.query.is_here) {
        (Some(instead), _) => format!("{count}: {}", text::one_line(instead)),
        (None, true) => format!("{count} here"),
        (None, false) => count,
    };
    let status = match state.indexing {
        Some(percent) => format!("{count}, partial: indexing {percent}%").yellow(),
        None if state.listing.instead.is_some() => count.yellow(),
        None if state.listing.has_gaps => format!("{count}, some lines unread").dim(),
        None => count.dim(),
    };
    let label = if state.query.mode == Mode::Text { "text> " } else { "file> " };
    let room = usize::from(area.width).saturating_sub(label.len() + status.width() + 2);
    let (before, after) = state.query.text.split_at(state.caret);
    let (before, after) = (text::printable(before), text::printable(after));
    let before = text::cut_start(&before, room);
    let after = text::cut_end(&after, room.saturating_sub(text::width(&before)));
    frame.set_cursor_position((area.x + (label.len() + text::width(&before)) as u16, area.y));
    frame.render_widget(Line::from(vec![label.cyan().bold(), before.into(), after.into()]), area);
    frame.render_widget(Line::from(status).right_aligned(), area);
}

fn highlighted(
    snippet: &str,
    matches: &[std::ops::Range<usize>],
    room: usize,
) -> impl Iterator<Item = Span<'static>> + use<> {
    text::highlight(snippet, matches, room)
        .into_iter()
        .map(|(piece, is_match)| if is_match { piece.red().bold() } else { piece.into() })
}

fn list(frame: &mut Frame<'_>, area: Rect, state: &State) {
    if state.listing.items.is_empty() {
        let message = match (state.query.text.trim(), state.query.mode) {
            _ if state.indexing.is_some() => {
                "Indexing your transcripts. Matches appear as it goes."
            }
            _ if !state.is_answered() => "",
            ("", _) => "No sessions. `sidx status` shows where transcripts are looked for.",
            (_, Mode::Text) => "Nothing matches. Try other words, or Tab for files.",
            (_, Mode::File) => "No session touched such a path. Tab searches text.",
        };
        return frame.render_widget(Paragraph::new(message.dim()).wrap(Wrap { trim: true }), area);
    }
    let width = usize::from(area.width).saturating_sub(3);
    let entry = |item: &Item| {
        let project = text::one_line(item.cwd.as_deref().map_or("", sidx_query::project_name));
        let facts = format!(
            "  {}  {:>7}  {:>10}",
            text::cut_end(&project, width / 5),
            item.key.agent(),
            ago(item.time)
        );
        let room = width.saturating_sub(text::width(&facts));
        let title =
            text::cut_end(&text::one_line(item.title.as_deref().unwrap_or(item.key.id())), room)
                .into_owned();
        let padding = " ".repeat(room.saturating_sub(text::width(&title)));
        let mut lines = vec![Line::from(vec![title.bold(), padding.into(), facts.dim()])];
        match &item.reason {
            Reason::Recent => {}
            Reason::Match { snippet, matches, missing, .. } => {
                let lacks = if missing.is_empty() {
                    String::new()
                } else {
                    format!("lacks {}", missing.join(", "))
                };
                let lacks = text::cut_end(&text::one_line(&lacks), width / 4).into_owned();
                let room = width.saturating_sub(text::width(&lacks) + 3);
                let pieces = highlighted(snippet, matches, room);
                lines.push(
                    ["  ".into()]
                        .into_iter()
                        .chain(pieces)
                        .chain([" ".into(), lacks.dim().italic()])
                        .collect(),
                );
            }
            Reason::Paths(paths) => lines.push(
                format!(
                    "  {}",
                    text::cut_start(&shown_path(state, item, &paths[0]), width.saturating_sub(2))
                )
                .into(),
            ),
        }
        lines
    };
    let list = List::new(state.listing.items.iter().map(entry))
        .highlight_symbol("▌ ".cyan())
        .repeat_highlight_symbol(true);
    frame.render_stateful_widget(
        list,
        area,
        &mut ListState::default().with_selected(Some(state.selected)),
    );
}

/// `path` relative to the session's working directory, if it lies in that.
fn shown_path(state: &State, item: &Item, path: &str) -> String {
    let inside = item
        .cwd
        .as_deref()
        .and_then(|cwd| paths::strip_folder(path, cwd))
        .filter(|rest| !rest.is_empty());
    text::one_line(&inside.map_or_else(|| state.places.shorten(path), str::to_owned))
}

fn preview(frame: &mut Frame<'_>, area: Rect, state: &State) {
    let Some(item) = state.listing.items.get(state.selected) else { return };
    let width = usize::from(area.width);
    let id = text::one_line(item.key.id());
    let folder = text::one_line(&state.places.shorten(item.cwd.as_deref().unwrap_or_default()));
    let deeds = state.current_preview().map_or("", |preview| &preview.deeds);
    let deeds = if deeds.is_empty() { String::new() } else { format!("  {deeds}") };
    let folder = format!(
        "  {}",
        text::cut_start(&folder, width.saturating_sub(text::width(&id) + deeds.len() + 2))
    );
    let files = state.current_preview().map_or(&[][..], |preview| &preview.files);
    let n_file_lines = if files.is_empty() {
        0
    } else {
        (files.len() as u16).saturating_add(1).min(area.height / 3)
    };
    let [head, talk, foot] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(n_file_lines),
    ])
    .areas(area);
    frame.render_widget(Line::from(vec![id.yellow(), deeds.green(), folder.dim()]), head);
    let Some(preview) = state.current_preview() else { return };

    // Each event gets an equal share, so that those before the match cannot push it out of sight.
    let share =
        (usize::from(talk.height) / preview.events.len().max(1)).saturating_sub(1).max(1) * width;
    let line = |(label, said): &(String, Option<String>)| {
        let label = format!("{}: ", text::one_line(label));
        let room = share.saturating_sub(label.len());
        match (said, &item.reason) {
            (None, Reason::Match { snippet, matches, .. }) => [label.cyan().bold()]
                .into_iter()
                .chain(highlighted(snippet, matches, room))
                .collect(),
            _ => Line::from(vec![
                label.cyan(),
                text::cut_end(&text::one_line(said.as_deref().unwrap_or_default()), room)
                    .into_owned()
                    .dim(),
            ]),
        }
    };
    frame.render_widget(
        Paragraph::new(preview.events.iter().map(line).collect::<Vec<_>>())
            .wrap(Wrap { trim: true }),
        talk,
    );

    let n_written = files.iter().filter(|(_, is_written)| *is_written).count();
    let heading = Line::from(
        format!("{} written, {} only read", plural(n_written, "file"), files.len() - n_written)
            .bold(),
    );
    let file = |(path, is_written): &(String, bool)| {
        let mark = if *is_written { "w ".green() } else { "r ".dim() };
        Line::from(vec![
            mark,
            text::cut_start(&shown_path(state, item, path), width.saturating_sub(2))
                .into_owned()
                .into(),
        ])
    };
    let lines: Vec<_> =
        [heading].into_iter().chain(files.iter().map(file)).take(foot.height.into()).collect();
    frame.render_widget(Paragraph::new(lines), foot);
}
