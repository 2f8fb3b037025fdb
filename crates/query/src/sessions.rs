//! Groups a catalog's transcripts into sessions, and links children to their parents.
//!
//! A source is a file. A session can have several: a Codex thread that was reverted, or versions
//! of a transcript that was rewritten. Sessions are numbered in the order of their ids.

use std::{cmp::Reverse, ops::Range, sync::Arc};

use foldhash::HashSet;
use sidx_projector::{Policy, agent_of, path_of};
use sidx_secrets::Masker;
use sidx_store::{ArchivedSummary, Catalog, Reader, SpanId};
use sidx_transcript::{KeyRef, discover};

use crate::{
    Agent, Result,
    credit::{Credit, Mark},
    policy::Reach,
};

pub(crate) struct Sessions {
    sessions: Vec<Session>,
    /// Each session's sources lie together, oldest first.
    pub(crate) sources: Vec<Source>,
    /// For each record of each segment, one more than the number of its source if it is live.
    owners: Vec<Vec<u32>>,
    /// The nodes of files that could not be read to their end.
    pub(crate) unreadable: Vec<usize>,
    pub(crate) credit: Arc<Credit>,
    /// Knows the secrets that any of the sessions shows without a name.
    pub(crate) masker: Masker,
    pub(crate) n_scanned: usize,
    pub(crate) n_skipped_lines: u64,
}

pub(crate) struct Session {
    pub(crate) agent: Agent,
    pub(crate) sources: Range<usize>,
    /// The nodes of its other files, which have nothing that its sources lack.
    pub(crate) spares: Vec<usize>,
    /// It works for another session, which may be gone.
    pub(crate) is_child: bool,
    pub(crate) parent: Option<usize>,
    pub(crate) children: Vec<usize>,
    /// The ancestor that has no parent; itself, if it has none.
    pub(crate) top: usize,
    /// Its first and last time.
    pub(crate) period: Option<[i64; 2]>,
}

pub(crate) struct Source {
    pub(crate) node: usize,
    pub(crate) session: usize,
}

impl Source {
    pub(crate) fn summary<'c>(&self, catalog: &'c Catalog) -> &'c ArchivedSummary {
        catalog.latest(self.node).summary().expect("only a file with a summary becomes a source")
    }
}

struct Candidate<'c> {
    /// The start of the id, which settles nearly every comparison without a visit to the record.
    lead: u128,
    agent: Agent,
    node: usize,
    path: &'c [u8],
    summary: &'c ArchivedSummary,
}

impl<'c> Candidate<'c> {
    /// A child's id is unique only under its parent.
    fn session_key(&self) -> (&'c str, Agent, Option<&'c str>) {
        (&self.summary.id, self.agent, self.summary.parent.as_deref())
    }

    fn period(&self) -> Option<[i64; 2]> {
        self.summary.period.as_ref().map(|period| period.map(i64::from))
    }

    fn order(&self) -> impl Ord + 'c {
        (self.session_key(), self.period(), self.path)
    }
}

/// For each file of a session, whether it has anything that the fuller ones lack. So a stale or cut
/// file never stands in for a better one, wherever either lies.
fn needed(reader: Reader<'_>, reach: &Reach, files: &[Candidate<'_>]) -> Result<Vec<bool>> {
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    enum Fact {
        Entry(u64, u16),
        Title,
        Folder,
    }
    if files.len() == 1 {
        return Ok(vec![true]);
    }
    let mut ranked = Vec::new();
    for (place, file) in files.iter().enumerate() {
        let entries = Mark::load(reader, file.node)?.into_iter().filter(|mark| !mark.is_title());
        let mut facts: Vec<_> = entries.map(|mark| Fact::Entry(mark.event, mark.wording)).collect();
        facts.extend(file.summary.title_is_stored.then_some(Fact::Title));
        facts.extend(file.summary.cwd.is_some().then_some(Fact::Folder));
        // Between equals, the agent's own file wins over a copy, and a log over an older document.
        let path = path_of(reader.catalog.latest(file.node));
        let form = (reach.original_of(&path).is_some(), discover::is_document(&path));
        ranked.push(((Reverse(facts.len()), form, Reverse(file.period()), place), facts));
    }
    ranked.sort_unstable_by_key(|&(rank, _)| rank);
    let (mut needed, mut known) = (vec![false; files.len()], HashSet::default());
    let mut has_log = false;
    for (nth, ((_, (is_copy, is_document), _, place), facts)) in ranked.into_iter().enumerate() {
        // The agent turned the document into a log, and has gone on there.
        if has_log && is_document && !is_copy {
            continue;
        }
        has_log |= !is_document;
        let n_before = known.len();
        known.extend(facts);
        needed[place] = nth == 0 || known.len() > n_before;
    }
    Ok(needed)
}

impl Sessions {
    pub(crate) fn new(reader: Reader<'_>, reach: &Reach, hidden: &[usize]) -> Result<Self> {
        let catalog = reader.catalog;
        let mut table = Self {
            sessions: Vec::with_capacity(catalog.nodes().len()),
            sources: Vec::with_capacity(catalog.nodes().len()),
            owners: (0..catalog.segments().len())
                .map(|segment| vec![0; catalog.n_records(segment)])
                .collect(),
            unreadable: Vec::new(),
            credit: Arc::default(),
            masker: Masker::default(),
            n_scanned: 0,
            n_skipped_lines: 0,
        };
        let scope = reach.scope();
        let mut candidates = Vec::with_capacity(catalog.nodes().len());
        for node in 0..catalog.nodes().len() {
            let record = catalog.latest(node);
            let counts = || scope.covers(record) && hidden.binary_search(&node).is_err();
            let Some(summary) = record.summary().filter(|_| record.is_source() && counts()) else {
                continue;
            };
            if summary.error.is_some() {
                table.unreadable.push(node);
            }
            if let Some(format) = agent_of(summary) {
                let agent = reach.agent_of(format, &path_of(record));
                let lead = u128::from_be_bytes(std::array::from_fn(|at| {
                    summary.id.as_bytes().get(at).map_or(0, |&b| b)
                }));
                candidates.push(Candidate { lead, agent, node, path: &record.path, summary });
            }
        }
        candidates
            .sort_unstable_by(|a, b| a.lead.cmp(&b.lead).then_with(|| a.order().cmp(&b.order())));
        for group in
            candidates.chunk_by(|a, b| a.lead == b.lead && a.session_key() == b.session_key())
        {
            table.add_session(catalog, group, &needed(reader, reach, group)?);
        }
        table.link_parents(catalog);
        let secrets = candidates.iter().flat_map(|candidate| candidate.summary.secrets.iter());
        table.masker = Masker::knowing(secrets.map(|secret| secret.as_str()));
        table.credit = Arc::new(Credit::new(&table, reader)?);
        Ok(table)
    }

    fn add_session(&mut self, catalog: &Catalog, group: &[Candidate<'_>], needed: &[bool]) {
        let (session, first) = (self.sessions.len(), self.sources.len());
        let mut period: Option<[i64; 2]> = None;
        let mut spares = Vec::new();
        for (candidate, is_needed) in group.iter().zip(needed) {
            if !is_needed {
                spares.push(candidate.node);
                continue;
            }
            self.sources.push(Source { node: candidate.node, session });
            let node = &catalog.nodes()[candidate.node];
            node.spans().for_each(|span| {
                self.owners[span.segment as usize][span.record as usize] = self.sources.len() as u32
            });
            self.n_scanned +=
                usize::from(!catalog.segments()[node.latest.segment as usize].is_stored());
            self.n_skipped_lines += candidate.summary.n_skipped.to_native()
                + u64::from(candidate.summary.n_unparsed_commands.to_native());
            period = period
                .into_iter()
                .chain(candidate.period())
                .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        }
        let (_, agent, parent) = group[0].session_key();
        let sources = first..self.sources.len();
        self.sessions.push(Session {
            agent,
            sources,
            spares,
            is_child: parent.is_some(),
            parent: None,
            children: Vec::new(),
            top: session,
            period,
        });
    }

    fn link_parents(&mut self, catalog: &Catalog) {
        for child in (0..self.len()).filter(|&session| self[session].is_child).collect::<Vec<_>>() {
            let summary = self.summary(catalog, child);
            let is_kin = |&other: &usize| self[other].agent == self[child].agent;
            let is_sibling = |&other: &usize| self.summary(catalog, other).parent == summary.parent;
            let spawner = summary
                .spawner
                .as_deref()
                .and_then(|id| self.with_id(catalog, id).filter(is_kin).find(is_sibling));
            let parent =
                spawner.or_else(|| self.with_id(catalog, summary.parent.as_deref()?).find(is_kin));
            // Links come from files, which could make a circle.
            let is_circular = parent
                .is_some_and(|parent| self.ancestry(parent).any(|ancestor| ancestor == child));
            if let Some(parent) = parent.filter(|_| !is_circular) {
                self.sessions[child].parent = Some(parent);
                self.sessions[parent].children.push(child);
            }
        }
        for session in 0..self.len() {
            self.sessions[session].top = self.ancestry(session).last().unwrap_or(session);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.sessions.len()
    }

    /// The nodes of all a session's files: the spares, and then the sources from the oldest on.
    pub(crate) fn nodes(&self, session: usize) -> impl Iterator<Item = usize> {
        let sources = self[session].sources.clone().map(|source| self.sources[source].node);
        self[session].spares.iter().copied().chain(sources)
    }

    /// A session, then its parent, and so on.
    pub(crate) fn ancestry(&self, session: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(session), |&session| self[session].parent)
    }

    /// The summary of a session's oldest source.
    pub(crate) fn summary<'c>(&self, catalog: &'c Catalog, session: usize) -> &'c ArchivedSummary {
        self.sources[self[session].sources.start].summary(catalog)
    }

    pub(crate) fn key<'c>(&self, catalog: &'c Catalog, session: usize) -> KeyRef<'c> {
        let summary = self.summary(catalog, session);
        KeyRef { id: &summary.id, agent: self[session].agent, parent: summary.parent.as_deref() }
    }

    /// The sessions whose ids start with `prefix`.
    pub(crate) fn with_prefix(&self, catalog: &Catalog, prefix: &str) -> Range<usize> {
        let id =
            |session: &Session| self.sources[session.sources.start].summary(catalog).id.as_str();
        let start = self.sessions.partition_point(|session| id(session) < prefix);
        start
            ..start
                + self.sessions[start..].partition_point(|session| id(session).starts_with(prefix))
    }

    pub(crate) fn with_id(&self, catalog: &Catalog, id: &str) -> Range<usize> {
        let longer = self.with_prefix(catalog, id);
        let n_exact = longer
            .clone()
            .take_while(|&session| self.summary(catalog, session).id.len() == id.len())
            .count();
        longer.start..longer.start + n_exact
    }

    /// The source of a span, if the span is live and counts.
    pub(crate) fn source_of(&self, span: SpanId) -> Option<usize> {
        (self.owners[span.segment as usize][span.record as usize] as usize).checked_sub(1)
    }
}

impl std::ops::Index<usize> for Sessions {
    type Output = Session;

    fn index(&self, session: usize) -> &Session {
        &self.sessions[session]
    }
}
