use std::{cmp::Reverse, ops::ControlFlow};

use foldhash::{HashMap, HashSet};
use macro_rules_attribute::macro_rules_derive;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sidx_projector::Op;
use sidx_secrets::maskable;
use sidx_store::TextCache;
use sidx_transcript::{Agent, Body, EventRef, Kind, Parser, SessionKey, StatedPlan, Timestamp};

use super::wanted::Wanted;
use crate::{
    corpus::{
        filter::Filter,
        ix::{Owner, SessionIx},
        owners::Owners,
        page::{Page, Paging},
        touches::NamedFile,
        view::{View, class_of},
    },
    error::Result,
    queries::query::Query,
};

const MAX_TITLE_CHARS: usize = 120;

request! {
    /// Lists the plans that agents wrote, newest first, whether or not they were ever files.
    pub struct PlansQuery {
        /// Only the plan with this ref, or those of this session and its sub-agents.
        #[setters(into)]
        pub of: Option<String>,
        /// Include each plan's text.
        pub content: bool,
        /// Which sessions to look at.
        #[serde(flatten)]
        pub filter: Filter,
        /// Which page of results to give.
        #[serde(flatten)]
        pub paging: Paging,
    }
}

paged!(PlansQuery);

impl Default for PlansQuery {
    fn default() -> Self {
        Self { of: None, content: false, filter: Filter::default(), paging: Paging::first(20) }
    }
}

/// A plan that an agent put to the user, or kept in its folder of plans.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[macro_rules_derive(maskable!)]
#[non_exhaustive]
pub struct Plan {
    /// The plan's first line, cut to 120 characters.
    pub title: String,
    /// The plan's text, if the query's `content` is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// False for a plan that was rebuilt from the edits of its file, and has gaps.
    pub complete: bool,
    /// Whether masking changed the plan's text.
    pub masked: bool,
    /// The file that the plan was kept in, if the transcript says.
    pub resolved_path: Option<String>,
    /// The id of the session that has the plan, or of the one that it is folded under.
    pub session_id: String,
    /// The session's key, which names it in later queries even if another has the same id.
    pub session_key: SessionKey,
    /// The agent that wrote the session.
    pub agent: Agent,
    /// The ref of the event that has the plan, or of the last call to write its file.
    pub r#ref: EventRef,
    /// When that happened.
    pub timestamp: Option<Timestamp>,
}

impl Query for PlansQuery {
    type Answer = Page<Plan>;

    fn served() -> Self {
        Self::default()
    }

    fn plan(&self) -> Result<impl Fn(&View<'_>) -> Result<Self::Answer>> {
        let event = self.of.as_deref().and_then(|name| name.parse::<EventRef>().ok());
        Ok(move |view: &View<'_>| {
            let (view, owners) = view.select(&self.filter)?;
            let (sessions, view): (Vec<_>, _) = match &self.of {
                None => (view.sessions.all().collect(), view),
                Some(name) => {
                    let family: Vec<_> = view.with_descendants(view.resolve(name)?).collect();
                    (family.clone(), view.among(|session| family.contains(&session))?)
                }
            };
            let found = sessions.into_par_iter().map(|session| plans_of(&view, &owners, session));
            let mut plans = found.collect::<Result<Vec<_>>>()?.concat();
            plans.retain(|plan| event.is_none_or(|event| plan.r#ref == event));
            // A plan is proposed again unchanged, and handed on to the session that carries it out.
            plans.sort_by_key(|plan| plan.timestamp);
            let mut seen = HashSet::default();
            plans
                .retain(|plan| seen.insert(plan.content.as_deref().map(|it| it.trim().to_owned())));
            let keyed = |mut plan: Plan| {
                plan.content.take_if(|_| !self.content);
                ((Reverse(plan.timestamp), plan.r#ref.to_string()), plan)
            };
            let (plans, next) = self.paging.cut('P', plans.into_iter().map(keyed).collect())?;
            Ok(view.page(plans, next))
        })
    }
}

impl Plan {
    fn new(
        view: &View<'_>,
        owner: Owner,
        stated: StatedPlan,
        r#ref: EventRef,
        timestamp: Option<Timestamp>,
    ) -> Self {
        let shown = view.shown(&stated.text);
        let mut lines = shown.lines().map(|line| line.trim_matches(['#', '*', '-', ' ']));
        Self {
            title: view
                .excerpt(lines.find(|it| !it.is_empty()).unwrap_or_default(), MAX_TITLE_CHARS),
            complete: true,
            masked: shown != stated.text,
            content: Some(shown.into_owned()),
            resolved_path: stated.path,
            session_id: view.id(owner).to_owned(),
            session_key: view.key(owner),
            agent: view.agent(owner),
            r#ref,
            timestamp,
        }
    }
}

fn plans_of(view: &View<'_>, owners: &Owners, session: SessionIx) -> Result<Vec<Plan>> {
    let Some(owner) = owners.of_session(session) else { return Ok(Vec::new()) };
    let mut plans = stated(view, owner, session)?;
    for path in plan_files(view, session)? {
        let Ok(target) = NamedFile::new(&path, None) else { continue };
        let wanted = Wanted {
            target: &target,
            names_copy: true,
            until: i64::MAX,
            event: None,
            session: Some(session),
        };
        let Some(file) = wanted.recover(view, owners)? else { continue };
        let Some(text) = file.content else { continue };
        let is_same =
            |plan: &&mut Plan| plan.content.as_deref().map(str::trim) == Some(text.trim());
        if let Some(proposed) = plans.iter_mut().find(is_same) {
            proposed.resolved_path = Some(path);
        } else {
            let plan = Plan::new(
                view,
                owner,
                StatedPlan { text, path: Some(path) },
                file.r#ref,
                file.timestamp,
            );
            plans.push(Plan { complete: file.complete, masked: file.masked, ..plan });
        }
    }
    Ok(plans)
}

/// The plans in a session's events. Its transcript is read only as far as the index suggests any.
fn stated(view: &View<'_>, owner: Owner, session: SessionIx) -> Result<Vec<Plan>> {
    let (mut unread, mut plans) = (candidates(view, session)?, Vec::new());
    if unread.is_empty() {
        return Ok(plans);
    }
    let mut awaited = HashMap::default();
    view.read(session, Parser::default(), |event, _| {
        let here = (EventRef::new(view.id(session), event.id), event.timestamp);
        let origin = match &event.body {
            Body::Result(result) => awaited.remove(&*result.call_id),
            _ if !unread.remove(&event.id.bits()) => None,
            Body::Call(call) => {
                awaited.insert(call.id.to_string(), here);
                Some(here)
            }
            _ => Some(here),
        };
        if let Some((r#ref, timestamp)) = origin
            && let Some(stated) = StatedPlan::of(&event)
        {
            plans.retain(|plan: &Plan| plan.r#ref != r#ref);
            plans.push(Plan::new(view, owner, stated, r#ref, timestamp));
        }
        let is_done = unread.is_empty() && awaited.is_empty();
        if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(plans)
}

/// The ids of a session's events that may be plans.
fn candidates(view: &View<'_>, session: SessionIx) -> Result<HashSet<u64>> {
    view.check_cancel()?;
    let (mut events, mut texts) = (HashSet::default(), TextCache::default());
    let has_replies = StatedPlan::is_in_replies_of(view.agent(session));
    for source in view.sessions[session].sources() {
        for (span, entry) in view.entries(source) {
            let is_candidate = match class_of(&span, entry)?.kind() {
                Kind::ToolCall => StatedPlan::is_tool(span.segment.row(entry)?.tool),
                Kind::Reply if !has_replies => false,
                kind @ (Kind::Prompt | Kind::Reply) => {
                    texts.with_text(span.segment, entry, |text| StatedPlan::may_be(kind, text))?
                }
                _ => false,
            };
            if is_candidate {
                events.insert(span.segment.row(entry)?.event);
            }
        }
    }
    Ok(events)
}

/// The files that a session wrote in a folder of plans.
fn plan_files(view: &View<'_>, session: SessionIx) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for source in view.sessions[session].sources() {
        view.accesses(source, |access| {
            if Op(access.op()).writes() && StatedPlan::is_file(access.resolved()) {
                files.push(access.resolved().to_owned());
            }
        })?;
    }
    files.sort_unstable();
    files.dedup();
    Ok(files)
}
