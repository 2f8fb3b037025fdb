//! Credits each event once, though forks, replays and copies repeat it.
//!
//! Every copy is indexed. The session that has the credit is chosen here among the live sources,
//! from their content alone. So the order of indexing does not matter, and a copy takes over from
//! an original that is gone. Only relatives are compared: sources of one session, those that one
//! names as its origin, and those that share a landmark.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use sidx_projector::form_of;
use sidx_store::CatalogReader;
use sidx_transcript::{Form, KnownTurns};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    ix::{SessionIx, SourceIx},
    marks::Mark,
    sessions::{Sessions, Source},
};
use crate::error::Result;

/// Real chains of forks are short; the bound ends a cycle.
const MAX_GENERATIONS: usize = 64;

/// Which entries are credited to another source than their own.
#[derive(Clone, Default)]
pub(crate) struct Credit {
    lineages: Arc<[Vec<SourceIx>]>,
    /// For each source, by ordinal, whether an entry is a copy. `None` if none is.
    copied: Vec<Option<Arc<[bool]>>>,
}

impl Credit {
    pub(crate) fn new(table: &Sessions, reader: CatalogReader<'_>) -> Result<Self> {
        let lineages: Arc<[_]> = lineages(table, reader).into();
        let mut credit =
            Self { lineages: lineages.clone(), copied: vec![None; table.sources.len()] };
        lineages.iter().try_for_each(|lineage| credit.assign(table, reader, lineage, &|_| true))?;
        Ok(credit)
    }

    /// Recomputes the credit among only the sessions that `counts` accepts. `None` if that splits
    /// no lineage, and so changes nothing.
    pub(crate) fn among(
        &self,
        table: &Sessions,
        reader: CatalogReader<'_>,
        counts: impl Fn(SessionIx) -> bool,
    ) -> Result<Option<Self>> {
        let mut changed = None;
        for lineage in self.lineages.iter() {
            let left: Vec<_> = lineage
                .iter()
                .copied()
                .filter(|&source| counts(table.sources[source].session))
                .collect();
            if (1..lineage.len()).contains(&left.len()) {
                changed
                    .get_or_insert_with(|| self.clone())
                    .assign(table, reader, &left, &counts)?;
            }
        }
        Ok(changed)
    }

    /// By ordinal, whether each entry of a source is a copy. Empty if none is.
    pub(crate) fn copies(&self, source: SourceIx) -> &[bool] {
        self.copied[source].as_deref().unwrap_or_default()
    }

    pub(crate) fn is_copy(&self, source: SourceIx, ordinal: u32) -> bool {
        self.copies(source).get(ordinal as usize) == Some(&true)
    }

    fn assign(
        &mut self,
        table: &Sessions,
        reader: CatalogReader<'_>,
        lineage: &[SourceIx],
        counts: &dyn Fn(SessionIx) -> bool,
    ) -> Result<()> {
        let sharer = |&source: &SourceIx| Sharer::load(table, reader, source, counts);
        let mut sharers = lineage.iter().map(sharer).collect::<Result<Vec<_>>>()?;
        // A named origin comes first, and then the file that was opened first. Failing that, two
        // histories are alike up to where they part, and the one that went on earlier, or not at
        // all, is taken for the original.
        let opened =
            |sharer: &Sharer| table.sources[sharer.source].summary(reader.catalog).opened();
        sharers.sort_by_cached_key(|sharer| {
            let times: Vec<_> = sharer.events().map(|mark| mark.time).collect();
            (sharer.generation, opened(sharer), times, sharer.source)
        });
        let mut authors: HashMap<u64, SessionIx> = HashMap::default();
        // A replay may word its copies differently, so while its origin lives, the transcript's
        // `inherited` flag alone decides what is a copy.
        for marked in [false, true] {
            for sharer in sharers.iter().filter(|sharer| !marked || sharer.generation == 0) {
                for mark in sharer.events().filter(|mark| mark.class.is_inherited() == marked) {
                    authors.entry(mark.event).or_insert(table.sources[sharer.source].session);
                }
            }
        }
        // Within the session that has the credit for an event, each wording of the event goes to
        // the oldest source that has it.
        sharers.sort_unstable_by_key(|sharer| sharer.source);
        let mut holders = HashMap::default();
        let mut known_turns: HashMap<SessionIx, KnownTurns> = HashMap::default();
        for Sharer { source, marks, .. } in sharers {
            let session = table.sources[source].session;
            let mut abridged = match form_of(table.sources[source].summary(reader.catalog)) {
                Form::Full if table[session].sources().len() > 1 => {
                    let known = known_turns.entry(session).or_default();
                    marks.iter().filter_map(Mark::opening).for_each(|prompt| known.add(prompt));
                    None
                }
                _ => known_turns.get(&session).cloned(),
            };
            let is_copy = |mark: &Mark| {
                let is_retold =
                    abridged.as_mut().is_some_and(|known| known.repeats(mark.opening()));
                let is_own = mark.is_title() || authors.get(&mark.event) == Some(&session);
                let is_repeated = table[session].sources().len() > 1
                    && *holders.entry((session, mark.event, mark.wording)).or_insert(source)
                        != source;
                !is_own || is_repeated || is_retold
            };
            let copied: Arc<[bool]> = marks.iter().map(is_copy).collect();
            self.copied[source] = copied.contains(&true).then_some(copied);
        }
        Ok(())
    }
}

/// The groups of two or more sources that may share events.
fn lineages(table: &Sessions, reader: CatalogReader<'_>) -> Vec<Vec<SourceIx>> {
    fn leader(leaders: &mut [usize], mut source: usize) -> usize {
        while leaders[source] != source {
            leaders[source] = leaders[leaders[source]];
            source = leaders[source];
        }
        source
    }
    let mut leaders: Vec<usize> = (0..table.sources.len()).collect();
    let mut join = |a: SourceIx, b: SourceIx| {
        let (ours, theirs) = (leader(&mut leaders, a.get()), leader(&mut leaders, b.get()));
        leaders[ours] = theirs;
    };
    let mut marks = Vec::with_capacity(8 * table.sources.len());
    for (span, source) in table.live_spans() {
        let Source { node, session } = table.sources[source];
        if span != reader.catalog.node(node).latest {
            continue;
        }
        let summary = table.sources[source].summary(reader.catalog);
        // An origin that is gone still joins those that name it.
        let named = summary.origins().map(|origin| xxh3_64(origin.as_bytes()));
        marks.extend(summary.landmarks().chain(named).map(|mark| (mark, source)));
        let origins = summary.origins().flat_map(|origin| table.with_id(reader.catalog, origin));
        origins.chain([session]).for_each(|linked| join(source, table[linked].first_source()));
    }
    drop_most_unique(&mut marks);
    marks.sort_unstable();
    marks
        .windows(2)
        .filter(|pair| pair[0].0 == pair[1].0)
        .for_each(|pair| join(pair[0].1, pair[1].1));
    let mut lineages: HashMap<usize, Vec<SourceIx>> = HashMap::default();
    for source in 0..leaders.len() {
        let head = leader(&mut leaders, source);
        if head != source {
            lineages
                .entry(head)
                .or_insert_with(|| vec![SourceIx::new(head)])
                .push(SourceIx::new(source));
        }
    }
    lineages.into_values().collect()
}

/// Nearly every mark is in one source only. Two small sets of bits rule those out several times
/// faster than sorting or hashing them all.
fn drop_most_unique(marks: &mut Vec<(u64, SourceIx)>) {
    let n_words = (marks.len() / 4).next_power_of_two();
    let place = |mark: u64| ((mark >> 6) as usize & (n_words - 1), 1_u64 << (mark % 64));
    let mut seen = vec![[0; 2]; n_words];
    for (word, bit) in marks.iter().map(|&(mark, _)| place(mark)) {
        let [once, twice] = &mut seen[word];
        *twice |= *once & bit;
        *once |= bit;
    }
    marks.retain(|&(mark, _)| {
        let (word, bit) = place(mark);
        seen[word][1] & bit != 0
    });
}

struct Sharer {
    source: SourceIx,
    /// The length of the chain of live origins behind this source; 0 for an original.
    generation: usize,
    marks: Vec<Mark>,
}

impl Sharer {
    fn events(&self) -> impl Iterator<Item = &Mark> {
        self.marks.iter().filter(|mark| !mark.is_title())
    }

    fn load(
        table: &Sessions,
        reader: CatalogReader<'_>,
        source: SourceIx,
        counts: &dyn Fn(SessionIx) -> bool,
    ) -> Result<Self> {
        let origins = |session: &SessionIx| {
            let origins = table.summary(reader.catalog, *session).origins();
            origins
                .flat_map(|origin| table.with_id(reader.catalog, origin))
                .filter(|&origin| counts(origin))
        };
        let (mut generation, mut elders) = (0, HashSet::from_iter([table.sources[source].session]));
        while generation < MAX_GENERATIONS {
            elders = elders.iter().flat_map(origins).collect();
            if elders.is_empty() {
                break;
            }
            generation += 1;
        }
        Ok(Self { source, generation, marks: Mark::load(reader, table.sources[source].node)? })
    }
}
