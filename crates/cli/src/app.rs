//! What every command starts from: the index, the filters, and where the user stands.

use std::{collections::HashMap, env, path::PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;
use sidx_query::{
    Children, Contributor, Coverage, FileQuery, Filter, Freshness, Index, Page, Paging, Progress,
    SessionKey, paths,
};

use crate::{
    args::Globals,
    output::{self, Out, plural},
};

/// Whether a command had results, which decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Found {
    Something,
    Nothing,
}

impl Found {
    pub(crate) fn when(is_found: bool) -> Self {
        if is_found { Self::Something } else { Self::Nothing }
    }
}

pub(crate) struct App {
    pub(crate) index: Index,
    pub(crate) filter: Filter,
    /// The working directory.
    pub(crate) folder: PathBuf,
    pub(crate) globals: Globals,
}

impl App {
    pub(crate) fn new(
        globals: Globals,
        maps: bool,
        on_progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Self> {
        let mut builder = globals
            .root
            .iter()
            .fold(Index::builder().on_progress(on_progress), |b, root| b.root(root));
        if let Some(folder) = &globals.index {
            builder = builder.index_dir(folder);
        }
        if let Some(file) = &globals.config {
            builder = builder.config_file(file);
        }
        builder = if globals.no_index { builder.no_index() } else { builder };
        builder = if maps && !globals.no_mmap { builder.mmap() } else { builder };
        let index = builder.open()?.with_freshness(if globals.no_refresh {
            Freshness::Stored
        } else {
            Freshness::Current
        });
        let index = if globals.reveal { index.revealing() } else { index };

        // Agents record the path that the shell shows, which may lead through a link.
        let actual = env::current_dir().unwrap_or_default();
        let shown =
            env::var_os("PWD").map(PathBuf::from).filter(|pwd| *pwd != actual && pwd.is_absolute());
        let folder = shown
            .filter(|pwd| pwd.canonicalize().is_ok_and(|real| real == actual))
            .unwrap_or(actual);

        let mut filter = Filter::default();
        filter.agents.clone_from(&globals.agent);
        filter.cwd = globals.cwd.as_deref().map(|cwd| paths::resolve(cwd, folder.to_str()));
        filter.here = globals.here.then(|| folder.clone());
        filter.branch.clone_from(&globals.branch);
        (filter.since, filter.until, filter.children) =
            (globals.since, globals.until, globals.children);
        filter.exclude_sessions.clone_from(&globals.exclude_session);
        filter.model.clone_from(&globals.model);
        filter.skip_automated = globals.skip_automated;
        Ok(Self { index, filter, folder, globals })
    }

    /// The handle that a server answers from, which has only the sessions that pass the filters.
    pub(crate) fn served(&self) -> Result<Index> {
        ensure!(
            self.filter.children != Children::List,
            "a server takes only `--children skip`; each call chooses the rest"
        );
        Ok(self.index.confined_to(self.filter.clone()))
    }

    pub(crate) fn out(&self) -> Out {
        Out::new(self.globals.width, self.globals.color, &self.folder)
    }

    /// The paging asked for, given the command's usual one.
    pub(crate) fn paging(&self, usual: &Paging) -> Paging {
        Paging {
            limit: self.globals.limit.unwrap_or(usual.limit),
            cursor: self.globals.cursor.clone(),
        }
    }

    /// Prints `value` as JSON, or as `render` has it.
    pub(crate) fn print(
        &self,
        value: &impl Serialize,
        render: impl FnOnce(&mut Out) -> Result<()>,
    ) -> Result<()> {
        if self.globals.json {
            return Ok(output::json(value)?);
        }
        let mut out = self.out();
        render(&mut out)?;
        Ok(out.finish()?)
    }

    /// Prints `value` as JSON, or else these lines.
    pub(crate) fn report(
        &self,
        value: &impl Serialize,
        lines: impl IntoIterator<Item = String>,
    ) -> Result<()> {
        self.print(value, |out| {
            lines.into_iter().for_each(|line| out.line(output::PLAIN, &line));
            Ok(())
        })
    }

    /// Prints a page, and says what it lacks. `hint` is for when it is empty.
    pub(crate) fn answer<T: Serialize>(
        &self,
        page: &Page<T>,
        hint: &str,
        render: impl FnOnce(&mut Out) -> Result<()>,
    ) -> Result<Found> {
        self.print(page, render)?;
        Ok(self.conclude(page, hint))
    }

    /// Prints the sessions behind a commit or a pull request.
    pub(crate) fn contributors(
        &self,
        page: &Page<Contributor>,
        hint: &str,
        has_mentions: bool,
    ) -> Result<Found> {
        let hint = format!(
            "{hint}{}",
            if has_mentions { "" } else { "; --mentions also lists those that saw it" }
        );
        self.answer(page, &hint, |out| {
            let keys = page
                .results
                .iter()
                .flat_map(|found| found.via_key.iter().chain([&found.session_key]));
            let name = self.names(out, keys)?;
            output::print_contributors(out, &page.results, name);
            Ok(())
        })
    }

    /// What to say of a file for which this repository has no session, if other folders have its path.
    pub(crate) fn known_elsewhere(&self, file: &str) -> Option<String> {
        let query = FileQuery::new(file)
            .exact(true)
            .folder(&self.folder)
            .filter(self.filter.clone())
            .limit(1);
        let found = (!self.globals.json)
            .then(|| self.index.with_freshness(Freshness::Stored).by_file(query))?;
        self.elsewhere(&found.ok()?.other_folders)
    }

    /// Says which other folders have a path, and what to do if one is this repository.
    pub(crate) fn elsewhere(&self, folders: &[String]) -> Option<String> {
        let (named, others) = folders.split_at(folders.len().min(3));
        let more =
            if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        (!folders.is_empty()).then(|| format!(
            "that path is known in {}{more}, which nothing shows to be this repository; if it is, add it to [[aliases]] in config.toml",
            named.join(", ")
        ))
    }

    pub(crate) fn conclude<T>(&self, page: &Page<T>, hint: &str) -> Found {
        if let Some(cursor) = page.next.as_ref().filter(|_| !self.globals.json) {
            let how = if self.out().is_table() {
                "a higher --limit".to_owned()
            } else {
                format!("--cursor {cursor}")
            };
            output::note(&format!("there are more results; use {how}, or --limit 0 for all"));
        }
        if page.results.is_empty() && !self.explain_if_empty(&page.coverage) && !self.globals.json {
            let is_filtered = Filter::default() != self.filter;
            output::note(&format!("{hint}{}", if is_filtered { ", or drop a filter" } else { "" }));
        }
        self.warn(&page.coverage);
        Found::when(!page.results.is_empty())
    }

    /// If there are no transcripts at all, says where they were looked for.
    pub(crate) fn explain_if_empty(&self, coverage: &Coverage) -> bool {
        let is_empty =
            coverage.refreshed && coverage.indexed + coverage.scanned + coverage.unreadable == 0;
        if is_empty {
            let roots: String =
                self.index.roots().iter().map(|root| format!("\n  {}", root.display())).collect();
            output::note(&format!(
                "no transcripts were found in:{roots}\nname another folder with --root DIR"
            ));
        }
        is_empty
    }

    /// Prints a one-line note if the answer may be incomplete, or had to do without the index.
    pub(crate) fn warn(&self, coverage: &Coverage) {
        let mut gaps = Vec::new();
        gaps.extend((!coverage.refreshed).then(|| "not checked for changes".to_owned()));
        gaps.extend(
            (coverage.unreadable > 0)
                .then(|| plural(coverage.unreadable, "source") + " missing or unreadable"),
        );
        gaps.extend(
            (coverage.lines_skipped > 0)
                .then(|| plural(coverage.lines_skipped as usize, "line") + " skipped"),
        );
        match &coverage.degraded {
            _ if self.globals.json => {}
            _ if !gaps.is_empty() => {
                output::note(&format!("incomplete: {}; see `sidx status`", gaps.join(", ")))
            }
            Some(reason) => output::note(&format!("scanned the transcripts: {reason}")),
            None => {}
        }
        if let Some(gap) = coverage.git.as_ref().filter(|_| !self.globals.json) {
            output::note(&format!("this answer may be incomplete: {gap}"));
        }
    }

    /// A function that gives each of these sessions a name that picks out only it: the start of its
    /// id in a table, all of it in a pipe, and its key if another has the same id.
    pub(crate) fn names<'k, K: Iterator<Item = &'k SessionKey>>(
        &self,
        out: &Out,
        keys: K,
    ) -> Result<impl Fn(&SessionKey) -> String + use<'k, K>> {
        let keys: Vec<_> = keys.collect();
        let min_chars = if out.is_table() { 8 } else { usize::MAX };
        let names =
            if keys.is_empty() { Vec::new() } else { self.index.abbreviate(&keys, min_chars)? };
        let names: HashMap<_, _> = keys.into_iter().zip(names).collect();
        Ok(move |key: &SessionKey| names.get(key).map_or(key.as_str(), String::as_str).to_owned())
    }
}
