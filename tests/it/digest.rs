//! `sidx digest`.

use serde_json::json;

use crate::fixture::{Claude, Home, rows};

const WEEK: [&str; 3] = ["digest", "--until", "2026-03-07"];

#[test]
fn a_day_has_its_requests_what_came_of_them_and_its_commits() {
    let home = Home::new();
    let session = Claude::new("s")
        .prompt("The cache never expires")
        .reply("Shall I give it a lifetime?")
        .prompt("yes")
        .edit("/app/cache.rs", "keep()", "keep(ttl)")
        .write("/tmp/scratch.txt", "x")
        .bash("git commit -m 'Expire the cache'", "[main 1a2b3c4] Expire the cache\n 1 file changed")
        .reply("Done! Here is a summary:\n\n## Changes\n\n- **Entries** now expire after `ttl`, which is an hour.")
        .prompt("thanks")
        .reply("You are welcome, and do come again at any time.")
        .on_day(2)
        .prompt("Explain <img src=x> and [this](https://example.com), password=hunter2hunter2")
        .on_day(9)
        .prompt("A request of the next week");
    home.save(&session);
    home.save(&session.fork("copy"));

    let digest = home.json(&WEEK);
    assert_eq!(rows(&digest, "project date"), ["app 2026-03-01", "app 2026-03-02"]);
    assert_eq!(digest["results"][0]["files"], json!([{"name": "cache.rs", "count": 1}]));
    let markdown = "\
## app

### Sunday, 2026-03-01

- The cache never expires
  - Entries now expire after `ttl`, which is an hour.
  - Committed: Expire the cache
- Main files: `cache.rs`

### Monday, 2026-03-02

- The cache never expires
  - Asked: Explain \\<img src=x> and \\[this\\](https://example.com), password=\\[masked\\]
";
    assert_eq!(home.run(&WEEK).stdout, markdown);
}

#[test]
fn repeated_automated_runs_are_one_line() {
    let home = Home::new();
    for day in 1..=5 {
        let run = Claude::new(&format!("r{day}")).on_day(day).with("entrypoint", "sdk-cli");
        home.save(
            &run.prompt(&format!("Review change {day} for bugs"))
                .reply("Nothing was found in this change at all."),
        );
    }
    home.save(&Claude::new("greeting").prompt("hi").reply("Hello"));
    let lines =
        "## app\n\n### Thursday, 2026-03-05\n\n- 5 automated runs: Review change 5 for bugs\n";
    assert_eq!(home.run(&WEEK).stdout, lines);
    assert_eq!(home.run(&["digest"]).status, 1);
}
