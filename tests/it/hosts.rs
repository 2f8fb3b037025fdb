//! What an application that links the library relies on.

use std::sync::{OnceLock, mpsc};

use sidx_query::{CancelToken, Error, Freshness, Index, ListQuery, Persisted, Progress, Search};

use crate::fixture::{Claude, Home};

fn count(index: &Index, word: &str) -> usize {
    index.search(Search::new(word)).unwrap().results.len()
}

#[test]
fn the_worker_backfills_follows_hints_and_new_roots_and_closes() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("alpha"));
    let (sender, progress) = mpsc::channel();
    let index = home.builder().on_progress(move |event| _ = sender.send(event)).open().unwrap();
    let stored = index.with_freshness(Freshness::Stored);
    let wait_for = |word| {
        while count(&stored, word) == 0 {
            progress.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
        }
    };
    assert_eq!(count(&stored, "alpha"), 0);
    index.start_worker().unwrap();
    wait_for("alpha");
    index.notify_persisted(home.save(&Claude::new("t").prompt("beta")), Persisted::Create);
    wait_for("beta");
    index.add_root(home.write("more/u.jsonl", Claude::new("u").prompt("gamma").text())).unwrap();
    wait_for("gamma");

    index.close();
    assert!(matches!(stored.list(ListQuery::default()), Err(Error::Cancelled)));
    assert_eq!(home.json(&["status"])["state"], "ready");
}

#[test]
fn a_rewrite_hint_is_believed_however_the_file_looks() {
    let home = Home::new();
    let padding = "compiling\n".repeat(200_000);
    let session =
        |word| Claude::new("s").bash("make", &padding).prompt(word).bash("make", &padding);
    home.save(&session("alpha"));
    let index = home.index();
    assert_eq!(count(&index, "alpha"), 1);
    index.notify_persisted(home.save(&session("omega").reply("grown")), Persisted::Rewrite);
    assert_eq!((count(&index, "alpha"), count(&index, "omega")), (0, 1));
}

#[test]
fn a_running_query_can_be_cancelled() {
    static TOKEN: OnceLock<CancelToken> = OnceLock::new();
    let home = Home::new();
    home.save(&Claude::new("s").prompt("alpha"));
    let index = home
        .builder()
        .on_progress(|_| TOKEN.get_or_init(CancelToken::default).cancel())
        .open()
        .unwrap();
    let cancellable = index.with_cancel(TOKEN.get_or_init(CancelToken::default));
    assert!(matches!(cancellable.search(Search::new("alpha")), Err(Error::Cancelled)));
    assert_eq!(count(&index, "alpha"), 1);
}

#[test]
fn no_panic_reaches_the_host() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("alpha"));
    let outcome = home.index().build(|progress| assert_eq!(progress, Progress::Waiting));
    assert!(matches!(outcome, Err(Error::Internal(_))), "{outcome:?}");
    assert_eq!(count(&home.index(), "alpha"), 1);
}

#[test]
fn the_queries_of_a_snapshot_agree_while_the_index_moves_on() {
    let home = Home::new();
    home.save(&Claude::new("a").prompt("zebra"));
    let index = home.index();
    let snapshot = index.snapshot().unwrap();
    home.save(&Claude::new("b").prompt("zebra"));
    index.build(|_| {}).unwrap();
    assert_eq!(count(&index, "zebra"), 2);
    assert_eq!(snapshot.search("zebra").unwrap().results.len(), 1);
    assert!(matches!(snapshot.session("b"), Err(Error::UnknownSession(_))));
}
