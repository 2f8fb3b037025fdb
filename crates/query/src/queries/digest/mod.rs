//! What was worked on, by project and day, in the transcripts' own words.

mod gist;
mod workday;

use std::{cmp::Reverse, collections::BTreeMap, ops::RangeInclusive};

use foldhash::HashMap;
use jiff::ToSpan;
use macro_rules_attribute::macro_rules_derive;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sidx_secrets::maskable;
use sidx_transcript::Timestamp;

use self::workday::Workday;
pub use self::workday::{Exchange, SessionDay};
use super::{query::Query, stats::Count};
use crate::{
    corpus::{
        automated::Automation,
        filter::Filter,
        ix::Owner,
        page::{Page, Paging},
        repository::shapes::project_name,
        tokens::{ByModel, ModelUsage},
        view::View,
    },
    error::Result,
};

const USUAL_DAYS: i64 = 7;
const MAX_FILES: usize = 5;

request! {
    /// Sums up the work of some days for a stand-up, by project and day: what was asked and what
    /// came of it, with commits, pull requests and the main files. Without `since`, it is the last
    /// 7 days.
    #[derive(Default)]
    pub struct DigestQuery {
        /// Which sessions to look at. Only what happened between `since` and `until` counts.
        #[serde(flatten)]
        pub filter: Filter,
        /// Which results to give. All, by default.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

paged!(DigestQuery);

/// One day's work on one project. The project with the most sessions comes first, with its days in
/// order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct ProjectDay {
    /// The name of the project's folder, if the sessions have one.
    pub project: Option<String>,
    /// The local day, such as `2026-03-11`.
    pub date: String,
    /// The sessions that were at work, in order.
    pub sessions: Vec<SessionDay>,
    /// The files that were written most, from their session's folder.
    pub files: Vec<Count>,
    /// The day's tokens, by model.
    pub usage: Vec<ModelUsage>,
}

impl Query for DigestQuery {
    type Answer = Page<ProjectDay>;

    fn served() -> Self {
        Self::default().limit(10)
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let mut filter = self.filter.clone();
        filter.since = filter.since.or_else(|| usual_start(filter.until));
        let window = filter.since.map_or(i64::MIN, Timestamp::millis)
            ..=filter.until.map_or(i64::MAX, Timestamp::millis);
        Ok(move |view: &View<'_>| {
            let (days, next) = self.paging.cut_list('d', project_days(view, &filter, &window)?)?;
            Ok(view.page(days, next))
        })
    }
}

/// The start of the first of the usual days, which end with that of `until`, or else today.
fn usual_start(until: Option<Timestamp>) -> Option<Timestamp> {
    let end = until
        .map_or_else(jiff::Timestamp::now, Into::into)
        .to_zoned_datetime(jiff::tz::TimeZone::system());
    end.checked_sub((USUAL_DAYS - 1).days()).ok()?.start_of_day().ok()?.timestamp().try_into().ok()
}

fn project_days(
    view: &View<'_>,
    filter: &Filter,
    window: &RangeInclusive<i64>,
) -> Result<Vec<ProjectDay>> {
    let (view, owners) = &view.select(filter)?;
    let (folded, owners): (_, Vec<_>) = (owners.folded(view), owners.iter().collect());
    let of_owner = |&owner: &Owner| Workday::all_of(view, owner, &folded[owner.0], window);
    let workdays: Vec<_> = owners.par_iter().map(of_owner).collect::<Result<_>>()?;
    let mut projects = BTreeMap::<_, Vec<_>>::new();
    for workday in workdays.into_iter().flatten() {
        projects.entry(view.cwd(workday.owner).map(project_name)).or_default().push(workday);
    }
    let (automation, mut all) = (Automation::new(view), Vec::new());
    for (project, mut workdays) in projects {
        workdays.sort_by_key(|workday| (workday.date, workday.start));
        fold_runs(view, &automation, &mut workdays);
        let days = workdays.chunk_by(|a, b| a.date == b.date).collect::<Vec<_>>().into_par_iter();
        let mut days: Vec<_> =
            days.map(|day| describe(view, project, day)).collect::<Result<_>>()?;
        days.retain(|day| !day.sessions.is_empty());
        all.push(days);
    }
    all.sort_by_key(|days| Reverse(days.iter().map(|day| day.sessions.len()).sum::<usize>()));
    Ok(all.concat())
}

/// Lets the last run of each automated prompt stand for all. One that made a commit stays apart.
fn fold_runs(view: &View<'_>, automation: &Automation<'_>, workdays: &mut [Workday<'_>]) {
    let mut latest = HashMap::<_, usize>::default();
    for at in 0..workdays.len() {
        let Workday { owner, deeds, .. } = &workdays[at];
        if !deeds.is_empty() || !automation.is_automated(owner.0) {
            continue;
        }
        // Such prompts often differ in a hash or a number.
        let has_no_digit = |word: &&str| !word.contains(|c: char| c.is_ascii_digit());
        let title = view.title(*owner).unwrap_or_default();
        let pattern: String = title.split_whitespace().filter(has_no_digit).collect();
        if let Some(earlier) = latest.insert(pattern, at) {
            workdays[at].runs += std::mem::take(&mut workdays[earlier].runs);
        }
    }
}

fn describe(
    view: &View<'_>,
    project: Option<&str>,
    workdays: &[Workday<'_>],
) -> Result<ProjectDay> {
    let (mut files, mut usage) = (BTreeMap::<_, usize>::new(), ByModel::default());
    for workday in workdays {
        workday.written.iter().for_each(|file| *files.entry(file).or_default() += 1);
        workday.spent.iter().for_each(|&(model, tokens)| usage.add(model, tokens));
    }
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort_by_key(|&(_, count)| Reverse(count));
    let shown = workdays.iter().filter(|workday| workday.runs > 0 && workday.has_anything());

    Ok(ProjectDay {
        project: project.map(str::to_owned),
        date: workdays[0].date.to_string(),
        sessions: shown.map(|workday| workday.describe(view)).collect::<Result<_>>()?,
        files: files
            .into_iter()
            .take(MAX_FILES)
            .map(|(name, count)| Count { name: name.clone(), count })
            .collect(),
        usage: usage.finish(),
    })
}
