//! Groups a catalog's transcripts into sessions, and links children to their parents.
//!
//! A source is a file. A session can have several: a Codex thread that was reverted, or versions
//! of a transcript that was rewritten. Sessions are numbered in the order of their ids.

use std::{cmp::Reverse, iter::Map, ops::Range};

use foldhash::HashSet;
use sidx_projector::{Scope, agent_of, form_of, is_under};
use sidx_secrets::Masker;
use sidx_store::{Catalog, CatalogReader, NodeIx, SpanId, SummaryRef};
use sidx_transcript::{Agent, Form, KeyRef, discover};

use super::{
    ix::{SessionIx, SourceIx},
    marks::Mark,
    scope::CurrentScope,
};
use crate::error::Result;

pub(crate) struct Sessions {
    sessions: Vec<Session>,
    /// Each session's sources lie together, the fullest and then the oldest first.
    pub(crate) sources: Vec<Source>,
    /// For each record of each segment, its source if it is live.
    source_by_record: Vec<Vec<Option<SourceIx>>>,
    /// The nodes of files that could not be read to their end.
    pub(crate) unreadable: Vec<NodeIx>,
    /// Knows the secrets that any of the sessions shows without a name.
    pub(crate) masker: Masker,
    pub(crate) n_scanned: usize,
    pub(crate) n_skipped_lines: u64,
}

pub(crate) struct Session {
    pub(crate) agent: Agent,
    sources: Range<usize>,
    /// The nodes of the session's other files, which have nothing that its sources lack.
    pub(crate) spares: Vec<NodeIx>,
    /// Whether this is a sub-agent's session. Its parent may be gone.
    pub(crate) is_child: bool,
    pub(crate) parent: Option<SessionIx>,
    pub(crate) children: Vec<SessionIx>,
    /// The session's topmost ancestor; itself, if it has no parent.
    pub(crate) top: SessionIx,
    /// The times of the session's first and last records, in milliseconds.
    pub(crate) period: Option<[i64; 2]>,
}

pub(crate) struct Source {
    pub(crate) node: NodeIx,
    pub(crate) session: SessionIx,
}

impl Session {
    /// The files that the session is read from, oldest first.
    pub(crate) fn sources(
        &self,
    ) -> impl DoubleEndedIterator<Item = SourceIx> + ExactSizeIterator + use<> {
        SourceIx::range(self.sources.clone())
    }

    pub(crate) fn first_source(&self) -> SourceIx {
        SourceIx::new(self.sources.start)
    }
}

impl Source {
    pub(crate) fn summary<'c>(&self, catalog: &'c Catalog) -> SummaryRef<'c> {
        catalog.latest(self.node).summary().expect("only a file with a summary becomes a source")
    }
}

struct Candidate<'c> {
    /// The start of the id, which settles nearly every comparison without a visit to the record.
    lead: u128,
    agent: Agent,
    /// These too are copied, as a visit to each record in the order of ids would miss the cache.
    period: Option<[i64; 2]>,
    is_child: bool,
    n_skipped_lines: u64,
    node: NodeIx,
    path: &'c [u8],
    summary: SummaryRef<'c>,
}

impl<'c> Candidate<'c> {
    /// A child's id is unique only under its parent.
    fn session_key(&self) -> (&'c str, Agent, Option<&'c str>) {
        (self.summary.id(), self.agent, self.summary.parent())
    }

    fn order(&self) -> impl Ord + 'c {
        (self.session_key(), self.form(), self.period, self.path)
    }

    fn form(&self) -> Form {
        form_of(self.summary)
    }

    /// Whether this is a lesser record of what the fullest of a session's `files` have.
    fn gives_way(&self, files: &[Self]) -> bool {
        let mut fuller = files.iter().take_while(|file| file.form() < self.form());
        fuller.any(|file| {
            self.form() == Form::Prompts || file.summary.n_prompts() >= self.summary.n_prompts()
        })
    }
}

/// For each file of a session, whether it has anything that the fuller ones lack. So a stale or cut
/// file never stands in for a better one, wherever either lies.
fn needed(
    reader: CatalogReader<'_>,
    scope: &CurrentScope,
    files: &[Candidate<'_>],
) -> Result<Vec<bool>> {
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    enum Fact {
        Entry(u64, u16),
        Title,
        Folder,
    }
    let mut needed: Vec<_> = files.iter().map(|file| !file.gives_way(files)).collect();
    if !needed[1..].contains(&true) {
        return Ok(needed);
    }
    let mut ranked = Vec::new();
    for (place, file) in files.iter().enumerate().filter(|&(place, _)| needed[place]) {
        let entries = Mark::load(reader, file.node)?.into_iter().filter(|mark| !mark.is_title());
        let mut facts: Vec<_> = entries.map(|mark| Fact::Entry(mark.event, mark.wording)).collect();
        facts.extend(file.summary.title_is_stored().then_some(Fact::Title));
        facts.extend(file.summary.cwd().is_some().then_some(Fact::Folder));
        // Between equals, the agent's own file wins over a copy, and a log over an older document.
        let path = reader.catalog.latest(file.node).file();
        let form = (scope.original_of(&path).is_some(), discover::is_document(&path));
        ranked.push(((Reverse(facts.len()), form, Reverse(file.period), place), facts));
    }
    ranked.sort_unstable_by_key(|&(rank, _)| rank);
    let mut known = HashSet::default();
    for (nth, ((.., place), facts)) in ranked.into_iter().enumerate() {
        let n_before = known.len();
        known.extend(facts);
        needed[place] = nth == 0 || known.len() > n_before;
    }
    Ok(needed)
}

impl Sessions {
    pub(crate) fn new(
        reader: CatalogReader<'_>,
        scope: &CurrentScope,
        hidden: &[NodeIx],
    ) -> Result<Self> {
        let catalog = reader.catalog;
        let mut table = Self {
            sessions: Vec::with_capacity(catalog.nodes().len()),
            sources: Vec::with_capacity(catalog.nodes().len()),
            source_by_record: (0..catalog.segments().len())
                .map(|segment| vec![None; catalog.n_records(segment)])
                .collect(),
            unreadable: Vec::new(),

            masker: Masker::default(),
            n_scanned: 0,
            n_skipped_lines: 0,
        };

        let mut candidates = Vec::with_capacity(catalog.nodes().len());
        for node in catalog.nodes() {
            let record = catalog.latest(node);
            let counts = || is_under(scope.roots(), record) && hidden.binary_search(&node).is_err();
            let Some(summary) = record.summary().filter(|_| record.is_source() && counts()) else {
                continue;
            };
            if summary.error().is_some() {
                table.unreadable.push(node);
            }
            if let Some(format) = agent_of(summary) {
                let agent = scope.agent_of(format, &record.file());
                let lead = u128::from_be_bytes(std::array::from_fn(|at| {
                    summary.id().as_bytes().get(at).map_or(0, |&b| b)
                }));
                candidates.push(Candidate {
                    lead,
                    agent,
                    period: summary.period(),
                    is_child: summary.parent().is_some(),
                    n_skipped_lines: summary.n_skipped() + u64::from(summary.n_unparsed_commands()),
                    node,
                    path: record.path(),
                    summary,
                });
            }
        }
        let secrets = candidates.iter().flat_map(|candidate| candidate.summary.secrets());
        table.masker = Masker::knowing(secrets);
        candidates
            .sort_unstable_by(|a, b| a.lead.cmp(&b.lead).then_with(|| a.order().cmp(&b.order())));
        for group in
            candidates.chunk_by(|a, b| a.lead == b.lead && a.session_key() == b.session_key())
        {
            match group {
                [_] => table.add_session(catalog, group, &[true]),
                _ => table.add_session(catalog, group, &needed(reader, scope, group)?),
            }
        }
        table.link_parents(catalog);

        Ok(table)
    }

    fn add_session(&mut self, catalog: &Catalog, group: &[Candidate<'_>], needed: &[bool]) {
        let (session, first) = (SessionIx::new(self.sessions.len()), self.sources.len());
        let mut period: Option<[i64; 2]> = None;
        let mut spares = Vec::new();
        for (candidate, is_needed) in group.iter().zip(needed) {
            if !is_needed {
                spares.push(candidate.node);
                continue;
            }
            let source = SourceIx::new(self.sources.len());
            self.sources.push(Source { node: candidate.node, session });
            let node = catalog.node(candidate.node);
            node.spans().for_each(|span| {
                self.source_by_record[span.segment as usize][span.record as usize] = Some(source)
            });
            self.n_scanned +=
                usize::from(!catalog.segments()[node.latest.segment as usize].is_stored());
            self.n_skipped_lines += candidate.n_skipped_lines;
            period = period
                .into_iter()
                .chain(candidate.period)
                .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        }
        let Candidate { agent, is_child, .. } = group[0];
        let sources = first..self.sources.len();
        self.sessions.push(Session {
            agent,
            sources,
            spares,
            is_child,
            parent: None,
            children: Vec::new(),
            top: session,
            period,
        });
    }

    fn link_parents(&mut self, catalog: &Catalog) {
        for child in self.all().filter(|&session| self[session].is_child).collect::<Vec<_>>() {
            let summary = self.summary(catalog, child);
            let is_kin = |&other: &SessionIx| self[other].agent == self[child].agent;
            let is_sibling =
                |&other: &SessionIx| self.summary(catalog, other).parent() == summary.parent();
            let spawner = summary
                .spawner()
                .and_then(|id| self.with_id(catalog, id).filter(is_kin).find(is_sibling));
            let parent = spawner.or_else(|| self.with_id(catalog, summary.parent()?).find(is_kin));
            // Links to parents come from transcripts, and could form a cycle.
            let is_circular = parent
                .is_some_and(|parent| self.ancestry(parent).any(|ancestor| ancestor == child));
            if let Some(parent) = parent.filter(|_| !is_circular) {
                self.sessions[child].parent = Some(parent);
                self.sessions[parent].children.push(child);
            }
        }
        for session in self.all() {
            self.sessions[session].top = self.ancestry(session).last().unwrap_or(session);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.sessions.len()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = SessionIx> + use<> {
        SessionIx::range(0..self.sessions.len())
    }

    pub(crate) fn all_sources(&self) -> impl Iterator<Item = SourceIx> + use<> {
        SourceIx::range(0..self.sources.len())
    }

    /// The nodes of all a session's files: the spares, and then the sources from the oldest on.
    pub(crate) fn nodes(&self, session: SessionIx) -> impl Iterator<Item = NodeIx> {
        let sources = self[session].sources().map(|source| self.sources[source].node);
        self[session].spares.iter().copied().chain(sources)
    }

    /// A session, then its parent, and so on.
    pub(crate) fn ancestry(&self, session: SessionIx) -> impl Iterator<Item = SessionIx> {
        std::iter::successors(Some(session), |&session| self[session].parent)
    }

    /// The summary of a session's oldest source.
    pub(crate) fn summary<'c>(&self, catalog: &'c Catalog, session: SessionIx) -> SummaryRef<'c> {
        self.sources[self[session].first_source()].summary(catalog)
    }

    pub(crate) fn key<'c>(&self, catalog: &'c Catalog, session: SessionIx) -> KeyRef<'c> {
        let summary = self.summary(catalog, session);
        KeyRef { id: summary.id(), agent: self[session].agent, parent: summary.parent() }
    }

    /// The sessions whose ids start with `prefix`.
    pub(crate) fn with_prefix(
        &self,
        catalog: &Catalog,
        prefix: &str,
    ) -> impl ExactSizeIterator<Item = SessionIx> + use<> {
        self.starting_at(catalog, prefix, |id| id.starts_with(prefix))
    }

    pub(crate) fn with_id(
        &self,
        catalog: &Catalog,
        id: &str,
    ) -> impl ExactSizeIterator<Item = SessionIx> + use<> {
        self.starting_at(catalog, id, |other| other == id)
    }

    /// The sessions in order of id from `first` on, for as long as `fits` accepts their ids.
    fn starting_at(
        &self,
        catalog: &Catalog,
        first: &str,
        fits: impl Fn(&str) -> bool,
    ) -> Map<Range<usize>, fn(usize) -> SessionIx> {
        let id = |session: &Session| self.sources[session.first_source()].summary(catalog).id();
        let start = self.sessions.partition_point(|session| id(session) < first);
        let len = self.sessions[start..].partition_point(|session| fits(id(session)));
        SessionIx::range(start..start + len)
    }

    /// Every live span with its source, in the order in which they are stored. With many sessions,
    /// any other order waits for memory at each step.
    pub(crate) fn live_spans(&self) -> impl Iterator<Item = (SpanId, SourceIx)> {
        (0..).zip(&self.source_by_record).flat_map(|(segment, sources)| {
            (0..)
                .zip(sources)
                .filter_map(move |(record, &source)| Some((SpanId { segment, record }, source?)))
        })
    }

    /// The source of a span, if the span is live and its file is a source.
    pub(crate) fn source_of(&self, span: SpanId) -> Option<SourceIx> {
        self.source_by_record[span.segment as usize][span.record as usize]
    }
}

impl std::ops::Index<SessionIx> for Sessions {
    type Output = Session;

    fn index(&self, session: SessionIx) -> &Session {
        &self.sessions[session]
    }
}
