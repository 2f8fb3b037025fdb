//! Rows that fit a terminal, or are tab-separated in a pipe.

use anstyle::Style;
use sidx_query::Timestamp;

use super::{
    out::Out,
    style::{DIM, PLAIN},
    text,
    units::{ago, rfc3339},
};

const GAP: usize = 2;

/// No text column shrinks below this while an optional one could be dropped instead.
const COMFORTABLE_WIDTH: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Sizing {
    Whole,
    Number,
    CutEnd,
    CutStart,
}

pub(crate) struct Column {
    header: &'static str,
    sizing: Sizing,
    style: Style,
    is_optional: bool,
    is_piped: bool,
}

impl Column {
    /// A column whose cells are never cut.
    pub(crate) fn new(header: &'static str, style: Style) -> Self {
        Self { header, sizing: Sizing::Whole, style, is_optional: false, is_piped: true }
    }

    pub(crate) fn number(header: &'static str) -> Self {
        Self { sizing: Sizing::Number, ..Self::new(header, PLAIN) }
    }

    pub(crate) fn text(header: &'static str) -> Self {
        Self { sizing: Sizing::CutEnd, ..Self::new(header, PLAIN) }
    }

    pub(crate) fn path(header: &'static str, style: Style) -> Self {
        Self { sizing: Sizing::CutStart, ..Self::new(header, style) }
    }

    /// Lets the column be dropped if the terminal is narrow, the last such column first.
    pub(crate) fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// Leaves the column out of a pipe, whose fields scripts count on.
    pub(crate) fn unpiped(self) -> Self {
        Self { is_piped: false, ..self }
    }
}

pub(crate) enum Cell {
    Text(String),
    /// A time: relative in a terminal, and RFC 3339 in a pipe.
    Time(Option<Timestamp>),
    /// A path: relative to the working directory in a terminal, and whole in a pipe.
    Path(String),
    /// Several paths: the first and a count of the rest in a terminal, and a field each in a pipe.
    Paths(Vec<String>),
}

impl Cell {
    pub(crate) fn of(value: impl ToString) -> Self {
        Self::Text(value.to_string())
    }

    /// A session's title, marked if only its prompts are left.
    pub(crate) fn title(title: &Option<String>, prompts_only: bool) -> Self {
        let mark = if prompts_only { "(prompts only) " } else { "" };
        Self::of(format!("{mark}{}", title.as_deref().unwrap_or_default()))
    }

    pub(crate) fn maybe(text: &Option<String>) -> Self {
        Self::Text(text.clone().unwrap_or_default())
    }

    fn shown(&self, out: &Out) -> String {
        let path = |path: &String| text::printable(&out.places.shorten(path)).replace('\t', "\\t");
        match self {
            Self::Text(text) => text::one_line(text),
            Self::Time(time) => ago(*time),
            Self::Path(only) => path(only),
            Self::Paths(paths) => match &paths[..] {
                [] => String::new(),
                [only] => path(only),
                [first, rest @ ..] => format!("{} +{}", path(first), rest.len()),
            },
        }
    }

    fn into_fields(self) -> Vec<String> {
        match self {
            Self::Text(text) | Self::Path(text) => vec![text],
            Self::Time(time) => vec![rfc3339(time)],
            Self::Paths(paths) => paths,
        }
    }
}

pub(crate) struct Table<const N: usize> {
    columns: [Column; N],
    rows: Vec<[Cell; N]>,
}

impl<const N: usize> Table<N> {
    pub(crate) fn new(columns: [Column; N], rows: impl IntoIterator<Item = [Cell; N]>) -> Self {
        Self { columns, rows: rows.into_iter().collect() }
    }

    pub(crate) fn print(self, out: &mut Out) {
        self.print_with(out, |_, _| {});
    }

    /// In a terminal, `after_row` can add lines of its own under each row, given its index.
    pub(crate) fn print_with(self, out: &mut Out, mut after_row: impl FnMut(&mut Out, usize)) {
        let Some(room) = out.width.filter(|_| !self.rows.is_empty()) else {
            for row in self.rows {
                let piped =
                    row.into_iter().zip(&self.columns).filter(|(_, column)| column.is_piped);
                let fields: Vec<_> = piped.flat_map(|(cell, _)| cell.into_fields()).collect();
                out.fields(fields.iter().map(String::as_str));
            }
            return;
        };
        let rows: Vec<_> =
            self.rows.iter().map(|row| row.each_ref().map(|cell| cell.shown(out))).collect();
        let widths = self.widths(&rows, room);
        self.print_row(
            out,
            &self.columns.each_ref().map(|column| column.header.to_owned()),
            widths,
            Some(DIM),
        );
        for (at, row) in rows.iter().enumerate() {
            self.print_row(out, row, widths, None);
            after_row(out, at);
        }
    }

    /// Each column's width; 0 if it is dropped.
    fn widths(&self, rows: &[[String; N]], room: usize) -> [usize; N] {
        let mut widths: [usize; N] = std::array::from_fn(|at| {
            let widest = rows.iter().map(|row| text::width(&row[at])).max().unwrap_or(0);
            if widest == 0 { 0 } else { widest.max(self.columns[at].header.len()) }
        });
        // A path gives way sooner than text does.
        let capped = |widths: &[usize; N], at: usize, cap: usize| match self.columns[at].sizing {
            Sizing::CutEnd => widths[at].min(cap),
            Sizing::CutStart => widths[at].min(cap * 2 / 3),
            Sizing::Whole | Sizing::Number => widths[at],
        };
        let total = |widths: &[usize; N], cap: usize| {
            let shown = (0..N).filter(|&at| widths[at] > 0);
            shown.map(|at| capped(widths, at, cap) + GAP).sum::<usize>().saturating_sub(GAP)
        };
        for at in (0..N).rev().filter(|&at| self.columns[at].is_optional) {
            if total(&widths, COMFORTABLE_WIDTH) > room {
                widths[at] = 0;
            }
        }
        let cap = (6..=2 * room).rev().find(|&cap| total(&widths, cap) <= room).unwrap_or(6);
        std::array::from_fn(|at| capped(&widths, at, cap))
    }

    fn print_row(
        &self,
        out: &mut Out,
        row: &[String; N],
        widths: [usize; N],
        style: Option<Style>,
    ) {
        let mut pending = 0;
        for ((column, cell), width) in
            self.columns.iter().zip(row).zip(widths).filter(|&(_, width)| width > 0)
        {
            let cell = if column.sizing == Sizing::CutStart {
                text::cut_start(cell, width)
            } else {
                text::cut_end(cell, width)
            };
            let slack = width.saturating_sub(text::width(&cell));
            let (before, after) =
                if column.sizing == Sizing::Number { (slack, 0) } else { (0, slack) };
            // Padding waits for something to follow it, so that no line ends in spaces.
            pending += before;
            if !cell.is_empty() {
                out.put(PLAIN, &" ".repeat(std::mem::take(&mut pending)))
                    .put(style.unwrap_or(column.style), &cell);
            }
            pending += after + GAP;
        }
        out.end();
    }
}
