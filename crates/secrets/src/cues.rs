//! Finds, in one pass, the places where some rule may have work to do.

use std::sync::LazyLock;

use crate::{
    names,
    rules::{Rule, commands, headers, named, sql, urls},
    text::{ByteRange, starts_like},
};

/// How many of a cue's first bytes the tables test.
const WIDTH: usize = 4;

static CUES: LazyLock<Cues> = LazyLock::new(Cues::new);

/// Building an automaton would take longer than most queries spend scanning. These tables take
/// microseconds.
struct Cues {
    rules: Vec<(&'static str, Rule)>,
    /// Bit `n` of `tables[offset][byte]` is set if cue `n` can have that byte at that offset.
    tables: [[u64; 256]; WIDTH],
}

impl Cues {
    fn new() -> Self {
        let mut rules: Vec<(&str, Rule)> = Vec::new();
        let is_shortest =
            |noun: &&str| !names::nouns().any(|other| other != *noun && noun.starts_with(other));
        rules.extend(names::nouns().filter(is_shortest).map(|noun| (noun, named::find as Rule)));
        rules.extend(commands::programs().map(|program| (program, commands::find as Rule)));
        rules.extend(urls::CUES);
        rules.extend([
            ("bearer ", headers::bearer as Rule),
            ("identified ", sql::identified_by),
            ("echo ", commands::piped),
        ]);
        assert!(rules.len() <= u64::BITS as usize, "each cue takes one bit");

        let mut tables = [[0; 256]; WIDTH];
        for (index, (cue, _)) in rules.iter().enumerate() {
            for (offset, table) in tables.iter_mut().enumerate() {
                match cue.as_bytes().get(offset) {
                    Some(byte) => {
                        table[usize::from(byte.to_ascii_lowercase())] |= 1 << index;
                        table[usize::from(byte.to_ascii_uppercase())] |= 1 << index;
                    }
                    None => table.iter_mut().for_each(|cues| *cues |= 1 << index),
                }
            }
        }
        Self { rules, tables }
    }

    /// The cues that start with the bytes of `window`, as bits.
    fn candidates(&self, window: &[u8]) -> u64 {
        let lookups = self.tables.iter().zip(window);
        lookups.fold(u64::MAX, |cues, (table, &byte)| cues & table[usize::from(byte)])
    }

    /// The first place in `text` that has candidates, and those. This is the crate's hottest loop,
    /// and kept apart so that it has the registers to itself.
    #[inline(never)]
    fn next_candidates(&self, text: &[u8]) -> Option<(usize, u64)> {
        // One branch for several places is cheaper than one for each.
        const STRIDE: usize = 8;
        let mut start = 0;
        while let Some(block) = text[start..].first_chunk::<{ STRIDE + WIDTH - 1 }>()
            && block.windows(WIDTH).fold(0, |cues, window| cues | self.candidates(window)) == 0
        {
            start += STRIDE;
        }
        let candidates = text[start..].windows(WIDTH).map(|window| self.candidates(window));
        (start..).zip(candidates).find(|&(_, cues)| cues != 0)
    }
}

/// Calls `visit` with each cue that starts in `lines`, in order, and its rule.
pub(crate) fn for_each(text: &[u8], lines: ByteRange, mut visit: impl FnMut(ByteRange, Rule)) {
    let cues = &*CUES;
    // A cue too near the end to fill a window has no room for a secret after it.
    let end = text.len().min(lines.end + WIDTH - 1);
    let mut from = lines.start;
    while let Some((offset, mut candidates)) = cues.next_candidates(&text[from..end]) {
        let start = from + offset;
        while candidates != 0 {
            let (cue, rule) = cues.rules[candidates.trailing_zeros() as usize];
            candidates &= candidates - 1;
            if starts_like(&text[start..], cue) {
                visit(start..start + cue.len(), rule);
            }
        }
        from = start + 1;
    }
}
