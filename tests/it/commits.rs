//! From a commit to the session behind it.

use std::fs;

use serde_json::json;
use sidx_query::Service;

use crate::{
    fixture::{Claude, Home, Ran, files_in, rows},
    repo::{FOUND, HOUR, Repo, code, session, started, writes},
};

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
