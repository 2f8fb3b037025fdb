use std::{cmp::Reverse, collections::BTreeMap, path::PathBuf};

use foldhash::HashMap;
use macro_rules_attribute::macro_rules_derive;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::{Kind, Timestamp};

use super::query::Query;
use crate::{
    corpus::{
        calendar::Calendar,
        filter::Filter,
        owners::Owners,
        page::Coverage,
        repository::Repository,
        tokens::{ByModel, ModelUsage, Tokens},
        touches::{Touches, standing_in},
        view::{View, class_of},
    },
    error::Result,
    local::unify_spellings,
};

request! {
    /// Sums up sessions by day, file, agent, folder and tool, counting only what happened between
    /// `since` and `until`.
    #[derive(Default)]
    pub struct StatsQuery {
        /// A folder in the repository whose worktrees and clones count as one; by default, the
        /// working directory.
        #[setters(into)]
        pub folder: Option<PathBuf>,
        /// Which sessions to look at.
        #[serde(flatten)]
        pub filter: Filter,
        /// The most items in each list. Where 0 is allowed, it is all of them.
        pub limit: usize,
    }
}

/// Totals over some sessions. Each list is in descending order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Stats {
    /// The number of sessions.
    pub sessions: usize,
    /// The number of prompts that opened a turn.
    pub prompts: usize,
    /// The number of prompts and tool calls on each local day that has any, by dates such as
    /// `2026-03-11`.
    pub activity: BTreeMap<String, usize>,
    /// The number of writes to each file. Copies in a repository's worktrees and clones count as one file.
    pub files: Vec<Count>,
    /// The number of sessions of each agent.
    pub agents: Vec<Count>,
    /// The number of sessions in each project's folder.
    pub projects: Vec<Count>,
    /// The number of calls and failures of each tool.
    pub tools: Vec<ToolStats>,
    /// The tokens of each model.
    pub usage: Vec<ModelUsage>,
    /// The tokens spent in each project's folder.
    pub usage_by_project: Vec<TokenCount>,
    /// The tokens spent on each local day, the latest first.
    pub usage_by_day: Vec<TokenCount>,
    /// How current and complete the data behind the totals is.
    pub coverage: Coverage,
}

/// A total for one file, agent or project.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Count {
    /// The file, agent or project.
    pub name: String,
    /// The number of writes to a file, or of sessions of an agent or project.
    pub count: usize,
}

/// The tokens of one project or day.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct TokenCount {
    /// The project's folder, or a date such as `2026-03-11`.
    pub name: String,
    /// What all its models took.
    #[serde(flatten)]
    pub tokens: Tokens,
}

/// The totals for one tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ToolStats {
    /// The tool's name.
    pub name: String,
    /// How often the tool was called.
    pub calls: usize,
    /// How many of the tool's calls failed or were denied.
    pub failures: usize,
}

impl Query for StatsQuery {
    type Answer = Stats;

    fn served() -> Self {
        Self::default().limit(10)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let filter = &self.filter;
        let limit = if self.limit == 0 { usize::MAX } else { self.limit };
        let since = filter.since.map(Timestamp::millis);
        let in_window = move |time: Option<i64>| {
            time >= since && filter.until.is_none_or(|until| time <= Some(until.millis()))
        };
        let repository = Repository::at(&standing_in(self.folder.as_deref()));
        Ok(move |view: &View<'_>| {
            let (view, owners) = &view.select(filter)?;
            let touches = Touches::all(view)?;
            let writes = touches.list.iter().filter(|t| {
                t.op.writes() && in_window(t.time) && owners.of_source(view, t.source).is_some()
            });
            let locator = repository.locator(view);
            let files =
                writes.map(|t| locator.unify(view.session_of(t.source), &touches.paths[t.path]));
            let files = files.collect::<Result<Vec<_>>>()?.into_iter();
            let projects =
                owners.iter().filter_map(|owner| Some(locator.unify(owner.0, view.cwd(owner)?)));
            let mut projects = projects.collect::<Result<Vec<_>>>()?;
            unify_spellings(&mut projects);
            let mut stats = Stats {
                sessions: owners.iter().count(),
                prompts: 0,
                activity: BTreeMap::new(),
                files: ranked(files, limit),
                agents: ranked(
                    owners.iter().map(|owner| view.agent(owner).to_string()),
                    usize::MAX,
                ),
                projects: ranked(projects.iter().cloned(), limit),
                tools: Vec::new(),
                usage: Vec::new(),
                usage_by_project: Vec::new(),
                usage_by_day: Vec::new(),
                coverage: view.coverage(),
            };
            stats.add_entries(view, owners, in_window)?;
            stats.add_tokens(view, owners, &projects, in_window)?;
            stats.tools.truncate(limit);
            stats.usage_by_project.truncate(limit);
            stats.usage_by_day.truncate(limit);

            Ok(stats)
        })
    }
}

impl Stats {
    /// `projects` has a folder for each owner that has one.
    fn add_tokens(
        &mut self,
        view: &View<'_>,
        owners: &Owners,
        projects: &[String],
        in_window: impl Fn(Option<i64>) -> bool,
    ) -> Result<()> {
        let (mut models, mut calendar) = (ByModel::default(), Calendar::local());
        let (mut by_project, mut by_day) =
            (BTreeMap::<_, Tokens>::new(), BTreeMap::<_, Tokens>::new());
        let (folded, mut projects) = (owners.folded(view), projects.iter());
        for owner in owners.iter() {
            let mut own = Tokens::default();
            view.spending([owner.0].iter().chain(&folded[owner.0]).copied(), |spent| {
                if in_window(spent.time) {
                    models.add(spent.model, spent.tokens);
                    own += spent.tokens;
                    if let Some(day) = spent.time.and_then(|time| calendar.day_of(time)) {
                        *by_day.entry(day).or_default() += spent.tokens;
                    }
                }
            })?;
            if let Some(project) =
                view.cwd(owner).and_then(|_| projects.next()).filter(|_| own.total() > 0)
            {
                *by_project.entry(project).or_default() += own;
            }
        }
        let count = |name: &dyn ToString, tokens| TokenCount { name: name.to_string(), tokens };
        self.usage = models.finish();
        self.usage_by_day =
            by_day.into_iter().rev().map(|(day, tokens)| count(&day, tokens)).collect();
        self.usage_by_project =
            by_project.into_iter().map(|(name, tokens)| count(name, tokens)).collect();
        self.usage_by_project.sort_by_key(|project| Reverse(project.tokens.total()));
        Ok(())
    }

    fn add_entries(
        &mut self,
        view: &View<'_>,
        owners: &Owners,
        in_window: impl Fn(Option<i64>) -> bool,
    ) -> Result<()> {
        let (mut calendar, mut days) = (Calendar::local(), HashMap::<_, usize>::default());
        let mut tools: HashMap<&str, (usize, usize)> = HashMap::default();
        for source in
            view.sessions.all_sources().filter(|&source| owners.of_source(view, source).is_some())
        {
            view.check_cancel()?;
            for (span, entry) in view.entries(source) {
                let (class, row) = (class_of(&span, entry)?, span.segment.row(entry)?);
                let (is_call, is_prompt) = (class.kind() == Kind::ToolCall, class.opens_turn());
                if !in_window(row.time) {
                    continue;
                }
                self.prompts += usize::from(is_prompt);
                if let Some(day) =
                    row.time.filter(|_| is_call || is_prompt).and_then(|time| calendar.day_of(time))
                {
                    *days.entry(day).or_default() += 1;
                }
                if is_call || class.is_failure() {
                    let (calls, failures) = tools.entry(row.tool).or_default();
                    *if is_call { calls } else { failures } += 1;
                }
            }
        }
        self.activity = days.into_iter().map(|(day, count)| (day.to_string(), count)).collect();
        let tools = tools.into_iter().filter(|&(_, (calls, _))| calls > 0);
        self.tools = tools
            .map(|(name, (calls, failures))| ToolStats { name: name.to_owned(), calls, failures })
            .collect();
        self.tools
            .sort_unstable_by(|a, b| (Reverse(a.calls), &a.name).cmp(&(Reverse(b.calls), &b.name)));
        Ok(())
    }
}

fn ranked(names: impl Iterator<Item = String>, limit: usize) -> Vec<Count> {
    let mut counts: HashMap<String, usize> = HashMap::default();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut ranked: Vec<_> =
        counts.into_iter().map(|(name, count)| (Reverse(count), name)).collect();
    ranked.sort_unstable();
    ranked.into_iter().take(limit).map(|(Reverse(count), name)| Count { name, count }).collect()
}
