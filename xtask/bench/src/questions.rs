//! How well, and how quickly, queries that were written about known sessions find them.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result};
use serde_json::json;
use sidx_query::{Index, Search, Service};

use crate::{
    home::Home,
    ranking::share,
    timing::{self, Times, header, row},
};

#[derive(Default)]
struct Trials {
    ranks: Vec<Option<usize>>,
    /// As a whole process, in the library and in the service.
    times: [Times; 3],
}

/// The sessions are dealt in turn into two halves, so that one can be tuned on and the other reported.
pub(crate) fn run(file: &Path, home: &Home, index: &Index) -> Result<()> {
    let (text, service) = (fs::read_to_string(file)?, Service::new(index));
    let (mut sessions, mut all) = (Vec::new(), BTreeMap::<_, Trials>::new());
    for line in text.lines().skip(1) {
        let [id, style, query] = line.split('\t').collect::<Vec<_>>()[..]
            .try_into()
            .with_context(|| format!("not three fields: {line}"))?;
        let nth = sessions.iter().position(|&known| known == id).unwrap_or_else(|| {
            sessions.push(id);
            sessions.len() - 1
        });
        let trials = all.entry((style, ["odd", "even"][nth % 2])).or_default();
        let hits = index.search(Search::new(query).limit(5))?.results;
        trials.ranks.push(hits.iter().position(|hit| hit.session_id == id));
        let times = [
            timing::process(&mut home.command(&home.tools[0], &["search", "--", query]))?,
            timing::once(|| index.search(query))?,
            timing::once(|| service.call("search.query", json!({"q": query, "children": "fold"})))?,
        ];
        trials.times.iter_mut().zip(times).for_each(|(times, time)| times.0.push(time));
    }
    header(&[
        "Queries",
        "first",
        "in the first five",
        "trials",
        "whole process, ms",
        "library",
        "service",
    ]);
    for ((style, half), Trials { ranks, times }) in all {
        let shares = [share(&ranks, 1), share(&ranks, 5), ranks.len().to_string()];
        row(
            &format!("{style}, {half} sessions"),
            shares.into_iter().chain(times.iter().map(Times::to_string)),
        );
    }
    Ok(())
}
