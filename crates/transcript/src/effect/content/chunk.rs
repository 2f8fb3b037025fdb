//! The parts of a patch, with all that it says about where each one goes.

use crate::json::Json;

/// Whole lines that take the place of others.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Chunk {
    pub(super) place: Place,
    pub(super) old: Vec<String>,
    pub(super) new: Vec<String>,
    /// Whether the last new line is the file's last, and has no line end.
    pub(super) is_unterminated: bool,
}

/// Where a chunk's old lines are.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Place {
    /// At the line with this index.
    Line(usize),
    /// Where they first occur after the previous chunk.
    #[default]
    Next,
    /// Where they first occur after the next line that reads like this.
    After(String),
    /// At the end of the file.
    End,
}

impl Chunk {
    fn new<'l>(place: Place, lines: impl Iterator<Item = &'l str>) -> Self {
        let (mut chunk, mut last_mark) = (Self { place, ..Self::default() }, "");
        for line in lines {
            let (mark, text) = line.split_at_checked(1).unwrap_or((" ", line));
            chunk.old.extend(matches!(mark, " " | "-").then(|| text.to_owned()));
            chunk.new.extend(matches!(mark, " " | "+").then(|| text.to_owned()));
            chunk.is_unterminated |= mark == "\\" && last_mark != "-";
            if line.trim_end() == "*** End of File" {
                chunk.place = Place::End;
            }
            last_mark = mark;
        }
        chunk
    }

    /// Places the chunk as a diff numbers it: from 1, or by the line before if it only adds.
    fn at(self, number: usize) -> Self {
        let line = number.saturating_sub(usize::from(!self.old.is_empty()));
        Self { place: Place::Line(line), ..self }
    }

    /// Reads one of Claude Code's hunks.
    pub(super) fn structured(hunk: &Json<'_>) -> Self {
        let chunk = Self::new(Place::Next, hunk["lines"].items().iter().map(Json::str));
        match number(&hunk["oldStart"]) {
            Some(start) => chunk.at(start),
            None => chunk,
        }
    }
}

pub(super) fn number(value: &Json<'_>) -> Option<usize> {
    value.as_i64()?.try_into().ok()
}

/// The chunks of one file's unified diff.
pub(super) fn unified(diff: &str) -> Vec<Chunk> {
    let lines = diff.split_terminator('\n').skip_while(|line| !line.starts_with("@@"));
    chunks(&lines.collect::<Vec<_>>())
}

/// The chunks in some lines of a patch, each but perhaps the first under an `@@`.
pub(super) fn chunks(lines: &[&str]) -> Vec<Chunk> {
    let chunk = |group: &[&str]| {
        let Some(header) = group[0].strip_prefix("@@").map(str::trim) else {
            return Chunk::new(Place::Next, group.iter().copied());
        };
        let start = || header.strip_prefix('-')?.split([',', ' ']).next()?.parse().ok();
        let place = if header.is_empty() { Place::Next } else { Place::After(header.into()) };
        let chunk = Chunk::new(place, group[1..].iter().copied());
        match start() {
            Some(start) => chunk.at(start),
            None => chunk,
        }
    };
    lines.chunk_by(|_, next| !next.starts_with("@@")).map(chunk).collect()
}
