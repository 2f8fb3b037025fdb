//! Follows up what has changed: lists folders, follows links, and makes the jobs.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use foldhash::HashSet;
use sidx_store::{Catalog, NodeIx, RecordRef, RecordState, Stamp};
use sidx_transcript::discover::{self, Entered, Listing};

use super::{
    check::Finding,
    disk::{Disk, FileKind, Stat},
    work::{Job, Survey, Unreachable},
};
use crate::{
    scope::{self, Absence, Root, Scope, is_under, path_bytes},
    stamp::{self, is_absence},
};

pub(super) struct Walk<'a> {
    pub(super) survey: Survey,
    pub(super) catalog: &'a Catalog,
    pub(super) scope: &'a dyn Scope,
    pub(super) disk: &'a Disk<'a>,
    /// New paths, which overlapping roots could come to twice.
    pub(super) visited: HashSet<PathBuf>,
    /// Links to look at once all that needs no link has been.
    pub(super) links: BTreeSet<PathBuf>,
}

impl Walk<'_> {
    /// Returns the roots that are there, and those that are not.
    pub(super) fn visit_roots<'r>(
        &mut self,
        roots: &'r [Root],
    ) -> (Vec<Root>, Vec<(&'r Root, io::Error)>) {
        let (mut present, mut missing) = (Vec::new(), Vec::new());
        for root in roots {
            match fs::metadata(&root.path) {
                Ok(meta) if meta.is_file() || meta.is_dir() => {
                    present.push(root.clone());
                    self.visit_if_new(root.path.clone());
                }
                Ok(_) => {
                    missing.push((root, io::Error::other("neither a folder nor a regular file")))
                }
                Err(error) => missing.push((root, error)),
            }
        }
        (present, missing)
    }

    pub(super) fn hide(&mut self, root: &Root, error: &io::Error, present: &[Root]) {
        let was_there = self.is_known(&root.path)
            && !present.iter().any(|outer| root.path.starts_with(&outer.path));
        let is_problem = !is_absence(error)
            || root.absence == Absence::Problem
            || (was_there && root.absence == Absence::Usual);
        if is_problem {
            self.report(&root.path, error);
        }
        if is_problem || was_there {
            let is_hidden =
                |record: RecordRef<'_>| root.covers(record) && !is_under(present, record);
            self.survey
                .hidden
                .extend(self.catalog.nodes().filter(|&node| is_hidden(self.catalog.latest(node))));
        }
    }

    fn report(&mut self, path: &Path, error: &io::Error) {
        self.survey
            .unreachable
            .push(Unreachable { path: path.to_owned(), reason: error.to_string() });
    }

    fn is_known(&self, path: &Path) -> bool {
        self.catalog
            .find(&path_bytes(path))
            .is_some_and(|node| self.catalog.latest(node).state() != RecordState::Gone)
    }

    pub(super) fn follow_up(&mut self, node: NodeIx, finding: Finding) {
        let record = self.catalog.latest(node);
        let path = record.file().into_owned();
        match finding {
            Finding::Gone => self.leave(&path, RecordState::Gone, Stamp::default()),
            Finding::Link => _ = self.links.insert(path),
            Finding::Unreachable(error) => {
                self.report(&path, &error);
                self.survey.hidden.push(node);
            }
            Finding::Changed { stat, can_resume } => {
                self.take_up(path, stat, can_resume.then_some(node));
            }
        }
    }

    /// Follows each link that leads to a folder which nothing else does.
    pub(super) fn follow_links(&mut self, roots: &[Root]) {
        let mut entered = None;
        while let Some(link) = self.links.pop_first() {
            let was =
                self.catalog.find(&path_bytes(&link)).map(|node| self.catalog.latest(node).state());
            let name = link.file_name().unwrap_or_default().as_encoded_bytes();
            let state = match fs::metadata(&link) {
                Ok(_) if !link.is_symlink() => {
                    self.visit(link);
                    continue;
                }
                Err(_) if !link.is_symlink() => RecordState::Gone,
                Ok(meta)
                    if meta.is_dir()
                        && discover::may_hold_transcripts(name)
                        && entered.get_or_insert_with(|| self.entered(roots)).enter(&link) =>
                {
                    self.list(link, self.disk.clock.stamp(&meta));
                    continue;
                }
                Ok(meta) if meta.is_file() && discover::may_be_source(&link) => {
                    self.visit(link);
                    continue;
                }
                Err(_)
                    if matches!(was, Some(RecordState::FollowedLink | RecordState::LostLink)) =>
                {
                    self.report(
                        &link,
                        &io::Error::other("the folder that this link led to is missing"),
                    );
                    RecordState::LostLink
                }
                _ => RecordState::IdleLink,
            };
            if was != Some(state) {
                self.leave(&link, state, Stamp::default());
            }
        }
    }

    /// The roots, and the links that are followed already.
    fn entered(&self, roots: &[Root]) -> Entered {
        let records = self.catalog.latest_records();
        let followed = records
            .filter(|record| {
                record.state() == RecordState::FollowedLink && is_under(roots, *record)
            })
            .map(RecordRef::file);
        let mut entered = Entered::default();
        roots
            .iter()
            .map(|root| Cow::from(&root.path))
            .chain(followed)
            .for_each(|folder| _ = entered.enter(&folder));
        entered
    }

    fn visit_if_new(&mut self, path: PathBuf) {
        if !self.is_known(&path) && self.visited.insert(path.clone()) {
            self.visit(path);
        }
    }

    fn visit(&mut self, path: PathBuf) {
        match self.disk.stat(&path) {
            Ok(stat) => self.take_up(path, stat, None),
            Err(error) if is_absence(&error) => {}
            // If the file cannot be read, its job finds that out and leaves a record that says so.
            Err(_) => {
                let unknown = Stat { kind: FileKind::File, stamp: Stamp::default(), modified: 0 };
                self.add_job(path, unknown, None);
            }
        }
    }

    /// Deals with what is new or changed. `resumes` is the node whose checkpoint may still hold.
    fn take_up(&mut self, path: PathBuf, stat: Stat, resumes: Option<NodeIx>) {
        match stat.kind {
            FileKind::Folder => self.list(path, stat.stamp),
            FileKind::Container => self.list_members(&path, stat.stamp),
            FileKind::File | FileKind::Member | FileKind::Special => {
                self.add_job(path, stat, resumes)
            }
        }
    }

    fn add_job(&mut self, path: PathBuf, stat: Stat, resumes: Option<NodeIx>) {
        let Stat { kind, stamp: now, modified } = stat;
        // A member is fetched whole, even if only its end is parsed.
        let then = resumes
            .filter(|_| kind != FileKind::Member)
            .map(|node| self.catalog.latest(node).stamp());
        let read = then.filter(|&then| now.size > then.size || stamp::looks_same(then, now));
        self.survey.jobs.push(Job {
            twin: self.disk.twin_of(&path, self.scope),
            path,
            resumes,
            bytes: now.size.saturating_sub(read.map_or(0, |read| read.size)),
            modified,
            member: (kind == FileKind::Member).then_some(now),
            copies: Vec::new(),
        });
    }

    fn list_members(&mut self, container: &Path, mut stamp: Stamp) {
        match self.disk.members(container) {
            Ok(members) => {
                if stamp.settled && self.disk.is_idle(container) {
                    self.survey.n_idle_members += members.len();
                }
                members.into_iter().for_each(|member| self.visit_if_new(member));
            }
            Err(error) => {
                stamp.settled = false;
                self.report(container, &error);
            }
        }
        self.leave(container, RecordState::Folder, stamp);
    }

    fn list(&mut self, folder: PathBuf, mut stamp: Stamp) {
        match discover::list(&folder) {
            Ok(Listing { files, folders, links }) => {
                files.into_iter().chain(folders).for_each(|child| self.visit_if_new(child));
                let new: Vec<_> = links.into_iter().filter(|link| !self.is_known(link)).collect();
                self.links.extend(new);
            }
            Err(error) => {
                stamp.settled = false;
                if !is_absence(&error) {
                    self.report(&folder, &error);
                }
            }
        }
        self.leave(
            &folder,
            if folder.is_symlink() { RecordState::FollowedLink } else { RecordState::Folder },
            stamp,
        );
    }

    fn leave(&mut self, path: &Path, state: RecordState, stamp: Stamp) {
        self.survey.closing.push(scope::record(&path_bytes(path), state, stamp, None));
    }
}
