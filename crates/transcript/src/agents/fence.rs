//! Folders in which transcripts lie among much that is large, private or only like a transcript.

/// The few ways that a walk may take through such a folder.
///
/// A step is a name, in any case, or the start of one followed by `*`.
pub(crate) struct Fence {
    /// The last steps of the folder's path.
    pub(crate) gate: &'static [&'static str],
    /// The paths from there to the transcripts. All that is below the end of one is open.
    pub(crate) routes: &'static [&'static [&'static str]],
}

impl Fence {
    /// Whether the path with these steps goes through the gate, and then leaves every route.
    pub(crate) fn shuts_out(&self, steps: &[&[u8]]) -> bool {
        let follows = |route: &[&str], steps: &[&[u8]]| {
            route.iter().zip(steps).all(|(pattern, step)| fits(pattern, step))
        };
        let gate = steps.windows(self.gate.len()).position(|steps| follows(self.gate, steps));
        gate.is_some_and(|at| {
            !self.routes.iter().any(|route| follows(route, &steps[at + self.gate.len()..]))
        })
    }
}

/// Whether `name` is `pattern`, or starts as a pattern that ends in `*` does.
pub(crate) fn fits(pattern: &str, name: &[u8]) -> bool {
    match pattern.as_bytes() {
        [start @ .., b'*'] => {
            name.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
        }
        whole => name.eq_ignore_ascii_case(whole),
    }
}
