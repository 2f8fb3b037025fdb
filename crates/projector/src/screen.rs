//! Decides which transcripts are barred: excluded, forgotten, or the work of a sub-agent whose
//! parent is.
//!
//! The verdict on one file depends on others, so it is never stored. It is reached anew from what
//! names each session, which even a withheld file's record keeps, and from the scope's past visits.

use std::{borrow::Cow, path::Path};

use foldhash::{HashMap, HashSet};
use sidx_store::{Builder, Catalog, NodeIx, RecordRef, RecordState, Segment, SpanEnd, Summary};
use sidx_transcript::{Agent, Form, Header, KeyRef, Placement, SessionKey};

use crate::{
    codes::{VERSION, agent_of, form_of},
    scope::{self, Scope, Screens, is_under},
};

/// All that screening needs to know of a file.
pub(crate) struct Naming<'a> {
    path: Cow<'a, Path>,
    /// `None` if it is no transcript.
    key: Option<KeyRef<'a>>,
    form: Form,
    spawner: Option<&'a str>,
    folders: Vec<&'a str>,
}

impl<'a> Naming<'a> {
    pub(crate) fn of_header(path: &'a Path, header: &'a Header, scope: &dyn Scope) -> Self {
        let agent = header.agent.map(|format| scope.agent_of(format, path));
        Self {
            path: path.into(),
            key: agent.map(|agent| KeyRef {
                id: &header.id,
                agent,
                parent: header.parent.as_deref(),
            }),
            form: header.form,
            spawner: header.spawner.as_deref(),
            folders: header.folders.iter().map(String::as_str).collect(),
        }
    }

    pub(crate) fn of_record(record: RecordRef<'a>, scope: &dyn Scope) -> Option<Self> {
        let (summary, path) = (record.summary()?, record.file());
        let others = summary.other_folders();
        Some(Self {
            path,
            key: key_of(record, scope),
            form: form_of(summary),
            spawner: summary.spawner(),
            folders: summary.cwd().into_iter().chain(others).collect(),
        })
    }

    /// Whether its session is barred for what this file alone says of it.
    pub(crate) fn bars_session(&self, scope: &dyn Scope) -> bool {
        self.key.is_some_and(|key| scope.is_forgotten(key, &self.path))
            || self.folders.iter().any(|folder| scope.excludes_folder(folder))
            || (self.folders.is_empty() && self.lies_in_excluded(scope))
    }

    /// Whether the file's place suggests an excluded folder. That is only a guess, so it counts only
    /// where no transcript says better.
    fn lies_in_excluded(&self, scope: &dyn Scope) -> bool {
        let hint = self.key.and_then(|key| key.agent.folder_hint(&self.path));
        hint.is_some_and(|hint| scope.excludes_hinted(hint))
    }

    /// Whether these are the prompts of a session whose transcript was, or may have been, excluded.
    /// A list of prompts that names no folder could be of any.
    fn may_outlive_excluded(&self, scope: &dyn Scope) -> bool {
        let Some(key) = self.key.filter(|_| self.form == Form::Prompts) else { return false };
        let was_excluded = |&cwd: &&str| {
            let placement = Placement { key, original: &self.path, cwd, started_at: None };
            scope.excludes_placed(&placement)
        };
        scope.screens() == Screens::Folders && self.folders.first().is_none_or(was_excluded)
    }

    /// The sessions that it works for: its parent, and the sibling that started it.
    fn elders(&self) -> impl Iterator<Item = Elder<'a>> + use<'a> {
        let parent = self.key.and_then(|key| Some(Elder::Parent(key.agent, key.parent?)));
        let spawner =
            self.key.zip(self.spawner).map(|(key, id)| Elder::Spawner(KeyRef { id, ..key }));
        parent.into_iter().chain(spawner)
    }
}

/// How a sub-agent names a session that it works for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Elder<'a> {
    Parent(Agent, &'a str),
    Spawner(KeyRef<'a>),
}

impl<'a> Elder<'a> {
    fn names_of(key: KeyRef<'a>) -> [Self; 2] {
        [Self::Parent(key.agent, key.id), Self::Spawner(key)]
    }
}

/// The barred sessions among some files.
pub(crate) struct Screen<'a> {
    scope: &'a dyn Scope,
    barred: HashSet<Elder<'a>>,
    /// Each barred session, with each excluded folder that it is barred for, if that is the cause.
    causes: HashSet<(KeyRef<'a>, Option<&'a str>)>,
}

impl<'a> Screen<'a> {
    pub(crate) fn new(scope: &'a dyn Scope, files: &[Naming<'a>]) -> Self {
        let visits = scope.past_visits().into_iter();
        let mut queue: Vec<_> = visits.map(|(key, folder)| (key, Some(folder))).collect();
        let mut children: HashMap<Elder<'a>, Vec<KeyRef<'a>>> = HashMap::default();
        // Excluding a folder of backups must not hide the sessions that are also elsewhere. But a
        // file of another form, which the user may not know of, keeps no session in sight.
        let mut has_admitted_file: HashMap<(KeyRef<'a>, Form), bool> = HashMap::default();
        let present: HashSet<_> =
            files.iter().filter_map(|file| Some((file.key?.agent, file.key?.id))).collect();
        for (file, key) in files.iter().filter_map(|file| Some((file, file.key?))) {
            // A sub-agent may outlive the transcript that says where its parent worked.
            let is_orphan =
                key.parent.is_some_and(|parent| !present.contains(&(key.agent, parent)));
            queue.extend(
                (file.bars_session(scope) || (is_orphan && file.lies_in_excluded(scope)))
                    .then_some((key, None)),
            );
            let excluded = file.folders.iter().filter(|folder| scope.excludes_folder(folder));
            queue.extend(excluded.map(|&folder| (key, Some(folder))));
            if file.form != Form::Prompts {
                *has_admitted_file.entry((key, file.form)).or_default() |=
                    !scope.excludes_file(&file.path);
            }
            file.elders().for_each(|elder| children.entry(elder).or_default().push(key));
        }
        let without_file = has_admitted_file.into_iter().filter(|&(_, has)| !has);
        queue.extend(without_file.map(|((key, _), _)| (key, None)));
        let (mut barred, mut causes) = (HashSet::default(), HashSet::default());
        while let Some((key, folder)) = queue.pop() {
            if !causes.insert((key, folder)) {
                continue;
            }
            for name in Elder::names_of(key) {
                barred.insert(name);
                queue.extend(children.get(&name).into_iter().flatten().map(|&key| (key, folder)));
            }
        }
        Self { scope, barred, causes }
    }

    /// Whether a file is barred. It need not be one of those that the screen was made from.
    pub(crate) fn bars(&self, file: &Naming<'_>) -> bool {
        let mut names = file.key.map(Elder::Spawner).into_iter().chain(file.elders());
        names.any(|name| self.barred.contains(&name))
            || file.bars_session(self.scope)
            || self.scope.excludes_file(&file.path)
            || file.may_outlive_excluded(self.scope)
    }
}

/// What a scope bars in a catalog.
#[derive(Default)]
pub struct Screening {
    /// The nodes of the barred files, in order.
    pub barred: Vec<NodeIx>,
    /// The segments that hold text of a barred file, live or not, in order.
    pub tainted: Vec<usize>,
    /// Some file in the scope is withheld, and should no longer be.
    pub has_readmitted: bool,
    /// The sessions that are barred for an excluded folder, each with that folder.
    pub visits: Vec<(SessionKey, String)>,
}

impl Screening {
    /// Screens every file in `catalog`. Only those in `scope` can bar others.
    pub fn of(catalog: &Catalog, scope: &dyn Scope) -> Self {
        let mut screening = Self::default();
        let nodes = || catalog.nodes().map(|node| (node, catalog.latest(node)));
        if scope.screens() != Screens::Nothing {
            let in_scope = nodes().filter(|(_, record)| is_under(scope.roots(), *record));
            let files: Vec<_> =
                in_scope.filter_map(|(_, record)| Naming::of_record(record, scope)).collect();
            let screen = Screen::new(scope, &files);
            for (span, record) in catalog.records() {
                if Naming::of_record(record, scope).is_some_and(|file| screen.bars(&file)) {
                    screening.barred.extend(catalog.node_with_latest(span));
                    screening.tainted.extend(record.is_source().then_some(span.segment as usize));
                }
            }
            screening.barred.sort_unstable();
            screening.tainted.dedup();
            let visit =
                |(key, folder): (KeyRef<'_>, Option<&str>)| Some((key.into(), folder?.into()));
            screening.visits = screen.causes.into_iter().filter_map(visit).collect();
        }
        screening.has_readmitted = nodes().any(|(node, record)| {
            record.state() == RecordState::Withheld
                && !screening.bars(node)
                && is_under(scope.roots(), record)
        });
        screening
    }

    pub(crate) fn bars(&self, node: NodeIx) -> bool {
        self.barred.binary_search(&node).is_ok()
    }

    /// A segment that withholds each barred file that `catalog` still takes for a source.
    pub fn retraction(&self, catalog: &Catalog) -> Segment {
        let mut builder = Builder::new(true);
        let records = self.barred.iter().map(|&node| catalog.latest(node));
        for record in records.filter(|record| record.is_source()) {
            let summary = record.to_record().summary.map(|summary| naming_only(*summary));
            let withheld =
                scope::record(record.path(), RecordState::Withheld, record.stamp(), summary);
            builder.record(withheld, SpanEnd::default());
        }
        builder.finish()
    }
}

/// What a header says that names its session, and none of the session's text.
pub(crate) fn naming_of(header: &Header) -> Summary {
    let others = header.folders.iter().filter(|&folder| Some(folder) != header.cwd.as_ref());
    Summary {
        projector: VERSION,
        format: header.agent.map(|agent| agent as u8),
        form: header.form as u8,
        id: header.id.clone(),
        parent: header.parent.clone(),
        spawner: header.spawner.clone(),
        cwd: header.cwd.clone(),
        other_folders: others.cloned().collect(),
        ..Summary::default()
    }
}

fn naming_only(summary: Summary) -> Summary {
    let Summary { projector, format, form, id, parent, spawner, cwd, other_folders, .. } = summary;
    Summary {
        projector,
        format,
        form,
        id,
        parent,
        spawner,
        cwd,
        other_folders,
        ..Summary::default()
    }
}

/// The key of the session that a record's file is of, if that is a transcript.
pub fn key_of<'a>(record: RecordRef<'a>, scope: &dyn Scope) -> Option<KeyRef<'a>> {
    let summary = record.summary()?;
    let agent = scope.agent_of(agent_of(summary)?, &record.file());
    Some(KeyRef { id: summary.id(), agent, parent: summary.parent() })
}
