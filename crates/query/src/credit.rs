//! Credits each event once, though forks, replays and copies repeat it.
//!
//! Every copy is indexed, and the owner is chosen here among the sources that are live, from their
//! content alone. So the order of indexing does not matter, and a copy takes over from an original
//! that is gone. Only relatives are compared: sources of one session, those that one names as its
//! origin, and those that share a landmark.

use foldhash::{HashMap, HashSet};
use sidx_projector::Class;
use sidx_store::Reader;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Kind, Result, sessions::Sessions};

/// Real chains of forks are short; the bound ends one that is a circle.
const MAX_GENERATIONS: usize = 64;

pub(crate) fn assign(table: &mut Sessions, reader: Reader<'_>) -> Result<()> {
    for family in families(table, reader) {
        let mut members = family
            .into_iter()
            .map(|source| Member::load(table, reader, source))
            .collect::<Result<Vec<_>>>()?;
        // A named origin comes first, and then the file that was opened first. Failing that, two
        // histories are alike up to where they part, and the one that went on earlier, or not at
        // all, is taken for the original.
        let opened = |member: &Member| table.sources[member.source].summary(reader.catalog).opened;
        members.sort_by_cached_key(|member| {
            let times: Vec<_> = member.entries.iter().map(|entry| entry.time).collect();
            (member.generation, opened(member), times, member.source)
        });
        let mut owners: HashMap<u64, usize> = HashMap::default();
        // A replay may word its copies differently, so while its origin lives, the mark alone decides.
        for marked in [false, true] {
            for member in members.iter().filter(|member| !marked || member.generation == 0) {
                for entry in member.entries.iter().filter(|entry| entry.is_marked == marked) {
                    owners.entry(entry.event).or_insert(member.source);
                }
            }
        }
        for Member { source, entries, .. } in members {
            let is_copy = |entry: &Copyable| owners.get(&entry.event) != Some(&source);
            if entries.iter().any(is_copy) {
                table.sources[source].copied = entries.iter().map(is_copy).collect();
            }
        }
    }
    Ok(())
}

/// The groups of two or more sources that may share events.
fn families(table: &Sessions, reader: Reader<'_>) -> Vec<Vec<usize>> {
    fn leader(leaders: &mut [usize], mut source: usize) -> usize {
        while leaders[source] != source {
            leaders[source] = leaders[leaders[source]];
            source = leaders[source];
        }
        source
    }
    let mut leaders: Vec<usize> = (0..table.sources.len()).collect();
    let mut first_with: HashMap<u64, u32> =
        HashMap::with_capacity_and_hasher(8 * leaders.len(), Default::default());
    for (number, source) in table.sources.iter().enumerate() {
        let summary = source.summary(reader.catalog);
        // An origin that is gone still joins those that name it.
        let named = summary.origins.iter().map(|origin| xxh3_64(origin.as_bytes()));
        let marks = summary.landmarks.iter().map(|mark| mark.to_native()).chain(named);
        let alike = marks.map(|mark| *first_with.entry(mark).or_insert(number as u32) as usize);
        let origins =
            summary.origins.iter().flat_map(|origin| table.with_id(reader.catalog, origin));
        let linked = origins.chain([source.session]).map(|session| table[session].sources.start);
        for relative in alike.chain(linked).filter(|&relative| relative != number) {
            let (ours, theirs) = (leader(&mut leaders, number), leader(&mut leaders, relative));
            leaders[ours] = theirs;
        }
    }
    let mut families: HashMap<usize, Vec<usize>> = HashMap::default();
    for source in 0..leaders.len() {
        let head = leader(&mut leaders, source);
        if head != source {
            families.entry(head).or_insert_with(|| vec![head]).push(source);
        }
    }
    families.into_values().collect()
}

struct Member {
    source: usize,
    /// How many live origins lie behind it, one after another.
    generation: usize,
    /// By ordinal.
    entries: Vec<Copyable>,
}

struct Copyable {
    time: Option<i64>,
    event: u64,
    is_marked: bool,
}

impl Member {
    fn load(table: &Sessions, reader: Reader<'_>, source: usize) -> Result<Self> {
        let mut entries = Vec::new();
        for span in reader.spans(table.sources[source].node) {
            let traits = span.segment.traits()?;
            for entry in span.entries() {
                let (class, row) = (Class(traits(entry).class), span.segment.row(entry)?);
                // The title, which is last, is no event.
                if class.kind() != Kind::Title {
                    entries.push(Copyable {
                        time: row.time,
                        event: row.event,
                        is_marked: class.is_inherited(),
                    });
                }
            }
        }
        let origins = |session: &usize| {
            let origins = table.summary(reader.catalog, *session).origins.iter();
            origins.flat_map(|origin| table.with_id(reader.catalog, origin))
        };
        let (mut generation, mut elders) = (0, HashSet::from_iter([table.sources[source].session]));
        while generation < MAX_GENERATIONS {
            elders = elders.iter().flat_map(origins).collect();
            if elders.is_empty() {
                break;
            }
            generation += 1;
        }
        Ok(Self { source, generation, entries })
    }
}
