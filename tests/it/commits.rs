//! From a commit, a pull request or a line to the session behind it.

use std::fs;

use serde_json::json;
use sidx_query::Service;

use crate::{
    fixture::{Claude, Home, Ran, files_in, rows},
    repo::{Repo, code, session},
};

const HOUR: i64 = 3_600_000;
const FOUND: &str = "session_id relation evidence";

fn started(home: &Home) -> Repo<'_> {
    let repo = Repo::init(home, "shop");
    repo.write("README.md", "# Shop\n").commit("Start", 1000);
    repo
}

/// A session on another machine that writes a file, which is then in `repo` too.
fn writes(repo: &Repo<'_>, id: &str, day: i64, file: &str, text: &str) -> Claude {
    repo.write(file, text);
    let session = session(id, "/srv/app", day).prompt(&format!("please write {file} for me"));
    session.bash("git log", &repo.git("log -1")).reply("I will write it now.").write(file, text)
}

#[test]
fn a_commit_names_the_session_that_made_it_and_not_one_that_saw_it() {
    let home = Home::new();
    let repo = started(&home);
    let maker = repo.commit_in(writes(&repo, "maker", 1, "a.rs", &code("a")).prompt("ok"), "Add a");
    home.save(&maker.reply("Committed the totals."));
    home.save(
        &session("reader", "/srv/app", 2).bash("git log --oneline", &repo.git("log --oneline")),
    );
    let hash = repo.head();
    let said = format!("[main {}] Add a", &hash[..7]);
    home.save(&session("quoter", "/srv/app", 3).bash("cat ci.log", &said));

    let page = repo.clone_to("clone", "").json("commit HEAD");
    assert_eq!(
        rows(&page, "session_id relation evidence commit turn prompt"),
        [format!("maker made hash {hash} 1 please write a.rs for me")]
    );
    assert_eq!(page["results"][0]["answer"]["text"], "Committed the totals.");
    assert_eq!(repo.ids("commit HEAD --mentions"), "maker quoter reader");
    assert_eq!(repo.rows("commit HEAD --mentions", "relation"), ["made", "mentioned", "mentioned"]);
    assert_eq!(home.rows(&["commit", &hash], FOUND), ["maker made hash"]);
    let served = Service::new(&home.index())
        .call("git.commit", json!({"rev": "HEAD", "folder": repo.path("")}));
    assert_eq!(served.unwrap()["results"], page["results"]);

    let nobody = repo.sidx("commit HEAD^");
    assert!(nobody.status == 1 && nobody.stderr.contains("no session is known"), "{nobody:?}");
    for wrong in ["commit nonsense", "commit HEAD^..HEAD", "commit -- --all", "pr x"] {
        assert_eq!(repo.sidx(wrong).status, 2, "{wrong}");
    }
    assert_eq!(home.run(&["commit", "HEAD"]).status, 2);
}

#[test]
fn a_commit_is_found_after_an_amend_or_a_rebase_and_if_it_was_quiet() {
    let home = Home::new();
    let repo = started(&home);
    let plain = |id, day| session(id, "/srv/app", day).bash("git log", &repo.git("log -1"));
    repo.git("switch -c topic");
    let mut later = 0;
    for (day, id) in (1..).zip(["first", "same-subject"]) {
        repo.write(id, id);
        let session = repo.commit_in(plain(id, day), "Fix it");
        later = session.now() + HOUR;
        home.save(&session);
    }
    let quiet = plain("quiet", 3);
    repo.write("c", "c").commit("Say nothing", quiet.now() + 90_000);
    home.save(&quiet.bash("git commit -qam 'Say nothing'", ""));
    let failed = plain("failed", 4);
    repo.write("d", "d").commit("Try again", failed.now() + 10 * 60_000);
    home.save(&failed.tool_with(
        "Bash",
        json!({"command": "git commit -m 'Try again'"}),
        "hook failed",
        true,
    ));
    repo.write("e", "e");
    home.save(&repo.commit_in(plain("reworded", 5), "wip"));
    repo.git_with("commit --amend -m", &["Say it well"], later + 100 * HOUR);
    repo.git("switch main");
    repo.write("f", "f").commit("Move on", later);
    repo.git_with("rebase main topic", &[], later + 200 * HOUR);

    let expected = [
        &["reworded made time"][..],
        &[],
        &["quiet made subject"],
        &["same-subject made subject"],
        &["first made subject"],
    ];
    for place in [&repo, &repo.clone_to("clone", "--single-branch")] {
        for (nth, expected) in expected.iter().enumerate() {
            assert_eq!(place.rows(&format!("commit HEAD~{nth}"), FOUND), *expected, "{nth}");
        }
    }
    let commits = |id: &str| home.json(&["turns", id])["results"][0]["commits"].clone();
    assert_eq!(
        (&commits("quiet")[0]["subject"], commits("failed")),
        (&json!("Say nothing"), json!([]))
    );
}

#[test]
fn a_persons_commit_is_not_taken_for_a_sessions_earlier_one() {
    let home = Home::new();
    let repo = started(&home);
    let quiet = session("quiet", &repo.text_path(), 1).bash("sed -i s/Shop/Store/ README.md", "");
    let time = quiet.now() + 119_000;
    repo.write("README.md", "# Store\n").commit("wip", time);
    home.save(&quiet.bash("git commit -qam wip", ""));
    repo.write("own", "mine").commit("Another subject", time + 1000);
    repo.write("README.md", "# Mine\n").commit("wip", time + 10 * 60_000);
    assert_eq!(
        ["HEAD~2", "HEAD~1", "HEAD"].map(|rev| repo.ids(&format!("commit {rev}"))),
        ["quiet", "", ""]
    );
    assert!(repo.sidx("commit HEAD~9").stderr.contains("no such commit"));
}

#[test]
fn a_hash_is_known_however_it_was_printed() {
    let home = Home::new();
    let hash = |n: u32| format!("{n}abcdef0123");
    let commit = |id: &str, more: &str, output: &str| {
        Claude::new(id).bash(&format!("git commit -qm Tidy{more}"), output)
    };
    for session in [
        commit("labelled", "", &format!("Output: [main {}] Tidy", hash(0))),
        commit("parsed", " && git rev-parse HEAD", &hash(1)),
        commit("logged", "", "").bash(
            "git log -2",
            &format!("commit {}\nAuthor: dev\n\n    Tidy\n\ncommit {}", hash(2), hash(9)),
        ),
        Claude::new("recorded")
            .bash("./ship", "")
            .marked("toolUseResult", json!({"gitOperation": {"commit": {"sha": hash(3)}}})),
        Claude::new("merged").bash(
            "git merge topic -m Join; git log --oneline -1",
            &format!("Merge made by the 'ort' strategy.\n{} Join", hash(4)),
        ),
        Claude::new("forwarded").bash(
            "git merge topic -m Join; git log --oneline -1",
            &format!("Fast-forward\n{} Join", hash(9)),
        ),
    ] {
        home.save(&session);
    }
    let found = [0, 1, 2, 3, 4, 9].map(|n| home.ids(&["commit", &hash(n)]).join(" "));
    assert_eq!(found, ["labelled", "parsed", "logged", "recorded", "merged", ""]);
}

#[test]
fn an_edit_is_in_its_commit_whatever_became_of_it_on_the_way() {
    let home = Home::new();
    let repo = started(&home);
    let base = code("a") + &code("b");
    repo.write("a.rs", &base).commit("Begin", 2000);
    let cases = [
        ("adds-little", "a.rs", format!("{base}more();\n"), format!("{base}more();\n"), 60_000),
        (
            "formatted",
            "b.js",
            "total('price', 'tax')".to_owned(),
            "total(\n  \"price\",\n  \"tax\",\n);\n".to_owned(),
            60_000,
        ),
        ("early-clock", "c.rs", code("c"), code("c"), -10 * 60_000),
        ("resembles", "d.rs", format!("{base}other();\n"), format!("{base}other();\n"), 60_000),
        ("long-ago", "e.rs", code("e"), code("e"), 2000 * HOUR),
    ];
    for (day, (id, file, written, committed, delay)) in (1..).zip(cases) {
        let session = session(id, &repo.text_path(), day).write(file, &written);
        repo.write(file, &committed).commit("By hand", session.now() + delay);
        home.save(&session);
        assert_eq!(repo.ids("commit HEAD"), id);
        assert_eq!(repo.rows(&format!("log {file}"), "commit"), [repo.head()], "{id}");
    }
    repo.git("mv e.rs staged.rs");
    assert_eq!(
        repo.rows("blame staged.rs", "session_id commit"),
        [format!("long-ago {}", repo.head())]
    );
}

#[test]
fn a_commit_by_a_script_or_a_lost_sub_agent_goes_to_the_call_that_was_running() {
    let home = Home::new();
    let repo = started(&home);
    let (subject, log) = ("Add the totals of a basket", repo.git("log"));
    let planner = session("planner", "/srv/app", 1)
        .bash("git log", &log)
        .write("/tmp/plan.md", subject)
        .bash("sleep 60", "");
    let parent = session("parent", "/srv/app", 1)
        .bash("git log", &log)
        .reply("I will")
        .reply("delegate it.");
    repo.write("a.rs", &code("a")).commit(subject, parent.now() + 90_000);
    home.save(&parent.tool_with(
        "Task",
        json!({"prompt": format!("Write it, and commit it as: {subject}")}),
        "Done.",
        false,
    ));
    home.save(&planner);
    assert_eq!(repo.rows("commit HEAD", FOUND), ["parent made subject"]);
    assert_eq!(repo.rows("blame a.rs", "session_id evidence"), ["parent commit"]);
}

#[test]
fn a_commit_by_a_person_names_the_sessions_whose_edits_it_has() {
    let home = Home::new();
    let repo = started(&home);
    let large = writes(&repo, "large", 1, "a.rs", &(code("a") + &code("b")));
    let small = writes(&repo, "small", 1, "b.rs", &code("c"));
    home.save(&session("discarded", "/srv/app", 1).edit("a.rs", "", &code("never")));
    let time = large.now() + HOUR;
    repo.commit("By hand", time);
    home.save(&large);
    home.save(&small);
    assert_eq!(repo.rows("commit HEAD", FOUND), ["large wrote lines", "small wrote lines"]);
    let by_edit = repo.rows("log a.rs", "session_id commit");
    assert_eq!(by_edit, [format!("large {}", repo.head()), "discarded null".to_owned()]);

    repo.write("b.rs", &(code("c") + &code("own"))).commit("My own change", time + HOUR);
    assert_eq!(repo.ids("commit HEAD"), "");

    let part = session("part", "/srv/app", 2).edit("b.rs", "(c, 1)", "(c, 100)");
    repo.write("b.rs", &(code("c").replace("(c, 1)", "(c, 100)") + &code("own")))
        .commit("Raise it", part.now() + HOUR);
    home.save(&part);
    assert_eq!(repo.rows("commit HEAD", FOUND), ["part wrote lines"]);

    let command = session("command", "/srv/app", 3).bash("sed -i s/total/sum/ a.rs", "");
    repo.write("a.rs", &(code("a") + &code("b")).replace("total", "sum"))
        .commit("Rename", command.now() + HOUR);
    home.save(&command);
    assert_eq!(repo.rows("commit HEAD", FOUND), ["command wrote files"]);

    let draft =
        session("draft", "/srv/app", 4).write("c.rs", &(code("kept") + &code("x") + &code("y")));
    repo.write("c.rs", &(code("kept") + &code("p") + &code("q")))
        .write("c.lock", "generated")
        .commit("Reword", draft.now() + 60_000);
    home.save(&draft);
    assert_eq!(repo.rows("commit HEAD", FOUND), ["draft wrote files"]);
    assert_eq!(repo.rows("blame c.lock", "session_id evidence"), ["draft commit"]);
}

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
fn blame_goes_through_commits_and_renames() {
    let home = Home::new();
    let repo = started(&home);
    let (first, second) = (format!("{}}}\n\n", code("a")), code("b"));
    let writer = writes(&repo, "writer", 1, "old.rs", &first);
    repo.commit("Add the first totals", writer.now() + HOUR);
    home.save(&writer);
    repo.write("old.rs", &(first.clone() + &second));
    let generator = session("generator", "/srv/app", 2)
        .prompt("think of some options")
        .prompt("ok, do c")
        .bash("make", "");
    home.save(&repo.commit_in(generator, "Generate the second totals"));
    let generated = repo.head();
    repo.git("mv old.rs new.rs");
    repo.write("new.rs", &format!("{first}{second}by hand\n"))
        .commit("Rename", writer.now() + 99 * HOUR);
    repo.write("new.rs", &format!("{first}{second}by hand\nnot yet committed\n"));
    home.save(&session("latest", "/srv/app", 9).edit(
        "new.rs",
        "by hand\n",
        "by hand\nnot yet committed\n",
    ));

    assert_eq!(
        repo.rows("blame new.rs", "start_line end_line session_id evidence reason"),
        [
            "1 6 writer edit please write old.rs for me",
            "7 10 generator commit Generate the second totals",
            "11 11 null null null",
            "12 12 latest edit null"
        ]
    );
    assert_eq!(
        repo.rows("blame new.rs:8", "start_line end_line commit"),
        [format!("8 8 {generated}")]
    );
    assert_eq!(repo.rows("blame new.rs:12", "commit"), ["null"]);
    assert!(repo.sidx("blame new.rs:8 --width 120").stdout.contains("by commit"));
    assert_eq!(repo.ids("log new.rs"), "latest");
    assert_eq!(repo.ids("log new.rs --follow"), "latest writer");

    // A server gives no line that the transcripts lack.
    let served = Service::new(&home.index())
        .call("files.blame", json!({"path": repo.path("new.rs")}))
        .unwrap();
    assert!(
        !["b_0", "by hand", "Rename"].iter().any(|text| served.to_string().contains(text)),
        "{served}"
    );
}

#[test]
fn without_a_whole_history_the_transcripts_answer_and_say_so() {
    let home = Home::new();
    let repo = started(&home);
    repo.git("config uploadpack.allowFilter true");
    let maker = writes(&repo, "maker", 1, "a.rs", &code("a"))
        .bash("git push", "To example.com:team/shop.git");
    home.save(&repo.commit_in(maker, "Add a"));
    let hash = repo.head();
    repo.write("a.rs", &(code("a") + "more\n")).commit("More", 1 << 41);

    let partial = repo.clone_to("partial", "--filter=blob:none");
    partial.git_with("remote set-url origin", &[&format!("file://{}", repo.text_path())], 0);
    let damaged = repo.clone_to("damaged", "");
    for pack in files_in(&damaged.path(".git/objects/pack")) {
        fs::remove_file(pack).unwrap();
    }
    let unborn = Repo::init(&home, "unborn");
    unborn.write("a.rs", &code("a")).git("remote add origin https://example.com/team/shop");
    let clones = [
        (repo.clone_to("shallow", "--depth 1"), "shallow"),
        (partial, "partial"),
        (damaged, "git failed"),
        (unborn, "no commits"),
    ];
    for (clone, why) in clones {
        let state = || {
            Vec::from_iter(
                files_in(&clone.path(".git"))
                    .into_iter()
                    .map(|file| (fs::read(&file).unwrap(), file)),
            )
        };
        let before = state();
        let blame = clone.json("blame a.rs");
        assert_eq!(rows(&blame, "session_id")[0], "maker", "{why}");
        assert!(blame["coverage"]["git"].as_str().unwrap().contains(why), "{blame}");
        assert!(clone.sidx("blame a.rs").stderr.contains(why));
        assert_eq!(clone.ids("log a.rs"), "maker", "{why}");
        assert_eq!(clone.rows(&format!("commit {hash}"), FOUND), ["maker made hash"], "{why}");
        assert!(before == state(), "{why}");
    }

    let mut without_git = home.command(&["--json", "blame", "a.rs"]);
    without_git.env("PATH", home.path("nowhere")).current_dir(repo.clone_to("whole", "").path(""));
    let blame = Ran::from(without_git.output().unwrap()).json();
    assert_eq!(
        (&*rows(&blame, "session_id")[0], &blame["coverage"]["git"]),
        ("maker", &json!("git is not installed"))
    );
}

#[cfg(unix)]
#[test]
fn a_repository_cannot_have_a_program_run_or_change_what_is_read() {
    let home = Home::new();
    let repo = started(&home);
    let writer = writes(&repo, "writer", 1, "a \"b\".rs", &code("a"));
    repo.write(".gitattributes", "* diff=x filter=x\n").commit("Add", writer.now() + HOUR);
    home.save(&writer);
    let program = format!("touch {}; cat", home.text_path("ran"));
    for key in [
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.x.textconv",
        "filter.x.clean",
        "gpg.program",
    ] {
        repo.git_with("config", &[key, &program], 0);
    }
    for setting in [
        "log.showSignature true",
        "color.ui always",
        "diff.noprefix true",
        "blame.ignoreRevsFile gone",
    ] {
        repo.git(&format!("config {setting}"));
    }
    assert_eq!(repo.rows("commit HEAD", FOUND), ["writer wrote lines"]);
    for command in ["blame", "log"] {
        assert_eq!(rows(&home.json_in("shop", &[command, "a \"b\".rs"]), "commit"), [repo.head()]);
    }
    assert!(!home.path("ran").exists());
}

#[test]
fn commits_of_one_moment_are_told_apart() {
    let home = Home::new();
    let repo = started(&home);
    let maker = session("maker", &repo.text_path(), 1);
    let time = maker.now() + 118_000;
    let said = ["a", "b"].map(|name| repo.write(name, &code(name)).commit(name, time)).concat();
    home.save(&maker.bash("git commit -m a a && git commit -m b b", &said));
    home.json(&["build"]);
    repo.git_with("commit --amend -m Reworded", &[], time + HOUR);
    assert_eq!(repo.rows("commit HEAD", FOUND), ["maker made time"]);

    let maker = session("second", &repo.text_path(), 2);
    let time = maker.now() + 118_000;
    home.save(&repo.write("c", &code("c")).commit_in(maker, "Add c"));
    repo.write("d", &code("d")).commit("By hand", time);
    assert_eq!([repo.ids("blame d"), repo.ids("commit HEAD")], ["null", ""]);
}

#[test]
fn a_log_that_ran_during_a_commit_is_not_remembered_after_it() {
    let home = Home::new();
    let repo = started(&home);
    let editor = session("editor", &repo.text_path(), 1).bash("sed -i s/Shop/Till/ README.md", "");
    home.save(&editor);
    let committer = repo.write("README.md", "# Till\n").commit_in(editor, "Rename the shop");
    assert_eq!(repo.rows("log README.md", "commit"), ["null"]);
    home.save(&committer);
    assert_eq!(repo.rows("log README.md", "commit"), [repo.head()]);
}

#[test]
fn what_was_done_in_a_repository_inside_this_one_is_not_its_own() {
    let home = Home::new();
    let repo = started(&home);
    repo.write(".gitignore", "vendor\n");
    let inner = Repo::init(&home, "shop/vendor/lib");
    // Only a session from after a clone was made is sure to be in it.
    let maker = session("maker", &inner.text_path(), 20_000);
    let time = maker.now();
    let maker = inner.write("a.rs", &code("a")).commit_in(maker, "Update the changelog");
    home.save(&maker.bash("gh pr create --fill", "https://example.com/team/lib/pull/5"));
    repo.commit("Update the changelog", time + 400_000);
    for line in ["commit HEAD", "pr 5"] {
        assert_eq!([repo.ids(line), inner.ids(line)], ["", "maker"], "{line}");
    }
    let (leaver, subject) =
        (session("leaver", &inner.text_path(), 20_001), "Bump the library to its new release");
    repo.write("VERSION", "2").commit(subject, leaver.now() + 118_000);
    home.save(&leaver.bash(&format!("cd \"$ROOT\" && git commit -qam '{subject}'"), ""));
    assert_eq!(repo.ids("commit HEAD"), "leaver");
}

#[test]
fn a_server_gives_no_line_of_which_an_edit_has_only_a_part() {
    let home = Home::new();
    let repo = started(&home);
    repo.write("hosts.txt", "the wombat lives at production-cluster\n");
    let editor = session("editor", &repo.text_path(), 1);
    home.save(&editor.edit("hosts.txt", "staging-cluster", "production-cluster"));
    let served = Service::new(&home.index())
        .call("files.blame", json!({"path": repo.path("hosts.txt")}))
        .unwrap();
    assert_eq!(rows(&served, "session_id lines"), ["editor []"]);
}

#[test]
fn blame_has_an_edit_that_was_not_committed_with_its_files_rename() {
    let home = Home::new();
    let repo = started(&home);
    repo.write("old.rs", &code("a")).commit("Add", 2000);
    let editor = session("editor", &repo.text_path(), 1).edit("old.rs", "let a_1", "let renewed");
    repo.git("mv old.rs new.rs");
    repo.commit("Rename", editor.now() + HOUR);
    let edited = code("a").replace("let a_1", "let renewed");
    repo.write("new.rs", &edited).commit("Change", editor.now() + 99 * HOUR);
    home.save(&editor);
    assert_eq!(repo.rows("blame new.rs:2", "session_id evidence"), ["editor edit"]);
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
