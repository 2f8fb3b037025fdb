//! Writes the difference between two texts in Git's format, with every line end as it is.

use std::fmt::Write as _;

use similar::{Algorithm, DiffTag};

/// Git's usual number of unchanged lines around a change.
const CONTEXT_LINES: usize = 3;

/// A patch of one file, which is empty if nothing changes. `None` is a file that does not exist.
pub(super) fn diff(name: &str, old: Option<&str>, new: Option<&str>) -> String {
    let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{name}")));
    let mut patch = format!("diff --git {a} {b}\n");
    let (mode, a, b) = match (old, new) {
        _ if old == new => return String::new(),
        (None, _) => ("new file mode 100644\n", "/dev/null", &*b),
        (_, None) => ("deleted file mode 100644\n", &*a, "/dev/null"),
        _ => ("", &*a, &*b),
    };
    patch += mode;
    let [old, new] =
        [old, new].map(|it| Vec::from_iter(it.unwrap_or_default().split_inclusive('\n')));
    if old != new {
        let _ = write!(patch, "--- {a}\n+++ {b}\n");
    }
    let ops = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let mut line = [0, 0];
    let mut ops = ops
        .iter()
        .map(|op| {
            // Only the lengths of an operation's ranges are sure on both sides.
            let lengths = [op.old_range().len(), op.new_range().len()];
            let ranges = [0, 1].map(|side| line[side]..line[side] + lengths[side]);
            line = [ranges[0].end, ranges[1].end];
            (op.tag(), ranges)
        })
        .filter(|(tag, _)| *tag != DiffTag::Equal)
        .map(|(_, ranges)| ranges)
        .peekable();
    while let Some(first) = ops.next() {
        let lead = first[0].start.min(CONTEXT_LINES);
        let starts = [first[0].start - lead, first[1].start - lead];
        let (mut body, mut ends, mut next) = (String::new(), starts, Some(first));
        while let Some([removed, added]) = next {
            push_lines(&mut body, ' ', &old[ends[0]..removed.start]);
            ends = [removed.end, added.end];
            push_lines(&mut body, '-', &old[removed]);
            push_lines(&mut body, '+', &new[added]);
            next = ops.next_if(|[removed, _]| removed.start - ends[0] <= 2 * CONTEXT_LINES);
        }
        let trail = (old.len() - ends[0]).min(CONTEXT_LINES);
        push_lines(&mut body, ' ', &old[ends[0]..ends[0] + trail]);
        let [from, to] = [0, 1].map(|side| {
            let len = ends[side] + trail - starts[side];
            format!("{},{len}", starts[side] + usize::from(len > 0))
        });
        let _ = write!(patch, "@@ -{from} +{to} @@\n{body}");
    }
    patch
}

fn push_lines(patch: &mut String, mark: char, lines: &[&str]) {
    for line in lines {
        let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
        let _ = write!(patch, "{mark}{line}{end}");
    }
}

/// A path as Git reads it in a header.
fn quoted(path: &str) -> String {
    let is_odd = |c: char| c.is_ascii_control() || c == '"';
    if !path.contains(is_odd) {
        return path.to_owned();
    }
    let escape = |c: char| if is_odd(c) { format!("\\{:03o}", u32::from(c)) } else { c.into() };
    format!("\"{}\"", path.chars().map(escape).collect::<String>())
}
