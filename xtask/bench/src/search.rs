//! Times `search` through every interface, beside the peers.

use anyhow::Result;
use fastrand::Rng;
use serde_json::json;
use sidx_query::{Freshness, Index, Search, Service, Syntax};

use crate::{
    home::{Home, Tool},
    queries::{CLASSES, Sample},
    timing::{self, Times, header, rounded, row},
};

/// For each class of query, each tool's median.
pub(crate) type Medians = Vec<(&'static str, Vec<(&'static str, f64)>)>;

pub(crate) fn run(
    rng: &mut Rng,
    home: &Home,
    index: &Index,
    sample: &Sample,
    n_queries: usize,
) -> Result<Medians> {
    let (stored, service) = (index.with_freshness(Freshness::Stored), Service::new(index));
    let names: Vec<_> = home.tools.iter().map(|tool| tool.name).collect();
    header(
        &[&["`search`, ms"], &names[..], &["library, no refresh", "library", "service"]].concat(),
    );
    let (mut all, mut without_regexes, mut medians) = (
        vec![Times::default(); names.len() + 3],
        vec![Times::default(); names.len() + 3],
        Vec::new(),
    );
    for (class, syntax, draw) in CLASSES {
        let mut times = vec![Times::default(); names.len() + 3];
        for _ in 0..n_queries {
            let query = sample.query(rng, draw)?;
            let search = Search::new(&query).syntax(syntax);
            let params = json!({"q": query, "literal": syntax == Syntax::Literal, "regex": syntax == Syntax::Regex, "children": "fold"});
            let processes = home.tools.iter().map(|tool| whole_process(home, tool, &query, syntax));
            // One run each: a second would find what the first left in the handle.
            let calls = [
                timing::once(|| stored.search(&search))?,
                timing::once(|| index.search(&search))?,
                timing::once(|| service.call("search.query", params))?,
            ];
            for (column, time) in processes.chain(calls.map(Some)).enumerate() {
                times[column].0.extend(time);
                all[column].0.extend(time);
                without_regexes[column].0.extend(time.filter(|_| syntax != Syntax::Regex));
            }
        }
        medians.push((
            class,
            names.iter().zip(&times).map(|(&name, times)| (name, times.median())).collect(),
        ));
        row(class, times);
    }
    row(
        "geometric mean, without regexes",
        without_regexes.iter().map(|times| rounded(times.geometric_mean())),
    );
    row(
        "geometric mean, all that it can run",
        all.iter().map(|times| rounded(times.geometric_mean())),
    );
    Ok(medians)
}

/// `None` if the tool cannot run such a query.
fn whole_process(home: &Home, tool: &Tool, query: &str, syntax: Syntax) -> Option<f64> {
    let flags: &[&str] = match (tool.name, syntax) {
        ("sidx", Syntax::Literal) | ("rg", Syntax::Literal | Syntax::Words) => &["-F"],
        ("sidx" | "rg", Syntax::Regex) => &["-e"],
        (_, Syntax::Regex) => return None,
        _ => &[],
    };
    let mut command = home.command(tool, &[tool.search, flags, &[query]].concat());
    timing::process(command.args((tool.name == "rg").then_some("."))).ok()
}
