//! From a pull request to the sessions behind it.

use serde_json::json;

use crate::{
    fixture::Home,
    repo::{FOUND, HOUR, Repo, code, session, started, writes},
};

#[test]
fn a_pull_request_names_its_opener_and_those_behind_its_merge_or_squash() {
    let home = Home::new();
    let repo = started(&home);
    let url = |number| format!("https://example.com/team/shop/pull/{number}");
    for (number, day) in [(1, 1), (2, 10)] {
        repo.git(&format!("switch -c topic{number}"));
        let maker = writes(
            &repo,
            &format!("maker{number}"),
            day,
            &format!("a{number}.rs"),
            &code(&format!("a{number}")),
        );
        home.save(&repo.commit_in(maker, "Add one"));
        let writer = writes(
            &repo,
            &format!("writer{number}"),
            day + 1,
            &format!("b{number}.rs"),
            &code(&format!("b{number}")),
        );
        repo.commit("Add another", writer.now() + HOUR);
        home.save(&writer);
        home.save(
            &session(&format!("opener{number}"), "/srv/app", day + 2)
                .bash("gh pr create --fill", &url(number)),
        );
        repo.git("switch main");
        if number == 1 {
            repo.git_with(
                "merge --no-ff topic1 -m",
                &["Merge pull request #1 from team/topic1"],
                writer.now() + 72 * HOUR,
            );
        } else {
            repo.git("merge --squash topic2");
            repo.commit("Add two files (#2)", writer.now() + 72 * HOUR);
        }
    }
    let link = json!({"type": "pr-link", "prUrl": url(1), "timestamp": "2026-03-01T00:00:00Z"});
    home.save(&session("viewer", "/srv/app", 1).bash("gh pr view 1", &url(1)).raw(link));
    let link = json!({"type": "pr-link", "prUrl": "https://example.com/team/wiki/pull/3"});
    home.save(&session("linked", "/srv/app", 1).prompt("look").raw(link));
    home.save(
        &session("again", "/srv/app", 5)
            .bash("gh pr create || true", &format!("a pull request already exists:\n{}", url(1))),
    );
    home.save(
        &session("elsewhere", "/srv/blog", 1)
            .bash("gh pr create", "https://example.com/team/blog/pull/1"),
    );

    let clone = repo.clone_to("clone", "--single-branch");
    assert_eq!(
        clone.rows("pr 1", FOUND),
        ["opener1 opened url", "maker1 made hash", "writer1 wrote lines"]
    );
    assert_eq!(clone.ids(&format!("pr {}/files", url(2))), "maker2 opener2 writer2");
    assert_eq!(clone.ids("commit HEAD"), "maker2 writer2");
    assert_eq!(clone.ids("pr 1 --mentions"), "again maker1 opener1 viewer writer1");
    assert_eq!(clone.ids("pr https://example.com/team/blog/pull/1"), "elsewhere");
    assert_eq!(Repo::at(&home, "outside").ids("pr 1"), "elsewhere opener1");
    assert_eq!(clone.sidx("pr 3").status, 1);

    let listed = home.json(&["list"]);
    let of = |id: &str| {
        listed["results"].as_array().unwrap().iter().find(|it| it["session_id"] == id).unwrap()
    };
    assert_eq!(
        (&of("opener2")["pull_requests"][0]["number"], &of("maker2")["commits"][0]["subject"]),
        (&json!(2), &json!("Add one"))
    );
    assert_eq!(of("viewer")["pull_requests"], json!([]));
    assert!(home.run(&["list", "--width", "120"]).stdout.contains(" #2 "));
}

#[test]
fn a_pull_request_has_what_its_commits_have() {
    let home = Home::new();
    let repo = started(&home);
    repo.git("switch -c topic");
    let maker =
        repo.write("README.md", "# Till\n").commit_in(session("maker", "/srv/a", 1), "Rename");
    let writer = session("writer", "/srv/shop", 2).write("src/pool.rs", &code("pool"));
    repo.write("src/pool.rs", &code("pool")).commit("Add the pool", writer.now() + HOUR);
    repo.git("switch main");
    let (merge, time) = ("Merge pull request #7 from team/topic", writer.now() + 2 * HOUR);
    repo.git_with("merge --no-ff topic -m", &[merge], time);
    repo.git("mv src lib");
    repo.write("README.md", "# Later\n").commit("Move", time + HOUR);
    home.save(&maker);
    home.save(&writer);
    assert_eq!(repo.ids("pr 7"), "maker writer");
    repo.git("config log.diffMerges cc");
    assert_eq!(repo.ids("commit HEAD^"), "writer");
    assert_eq!(repo.ids("commit :/Rename"), "maker");
    repo.git("config uploadpack.allowFilter true");
    assert_eq!(repo.clone_to("partial", "--filter=blob:none").ids("pr 7"), "maker");
}
