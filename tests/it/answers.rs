//! What two indexes of the same transcripts must agree on.

use serde_json::{Value, json};
use sidx_query::{
    AccessesQuery, FileQuery, Index, ListQuery, LogQuery, Search, ShowQuery, StatsQuery, Syntax,
};

/// The results of every kind of query.
pub(crate) fn answers(index: &Index) -> Value {
    let sessions = index.list(ListQuery::default().limit(0)).unwrap();
    let files = sessions.results.iter().map(|session| {
        let mut query = AccessesQuery::from(&session.session_id);
        query.failed = true;
        json!(index.files(query).unwrap().results)
    });
    let searches = [
        Search::new("a"),
        Search::new("auth db").all(true),
        Search::new("is the getUser race authenticating 数据库?"),
        Search::new("HTTP 1137: race condition").syntax(Syntax::Pasted),
        Search::new("\"is not\""),
        Search::new(r"\d{3}\w*e").syntax(Syntax::Regex),
        Search::new("=>"),
    ];
    let found = searches
        .into_iter()
        .flat_map(|search| [false, true].map(|hits| (search.clone(), hits)))
        .flat_map(|(mut search, hits)| {
            search.hits = hits;
            index.search(search.limit(8)).unwrap().results
        });
    let found: Vec<_> = found.collect();
    let shown = found
        .iter()
        .step_by(8)
        .map(|hit| index.show(ShowQuery::around(hit.r#ref)).unwrap().results);
    let stats = index.stats(StatsQuery::default()).unwrap();
    json!({
        "files": files.collect::<Vec<_>>(),
        "list": sessions.results,
        "skipped": sessions.coverage.lines_skipped,
        "search": found,
        "show": shown.collect::<Vec<_>>(),
        "by-file": index.by_file(FileQuery::new(".rs")).unwrap().page.results,
        "log": index.log(LogQuery::new("/app/f1.rs")).unwrap().results,
        "stats": [json!(stats.prompts), json!(stats.files), json!(stats.tools)],
    })
}
