//! A repository is recognised wherever it was, and no other is taken for it.

use std::fs;

use serde_json::json;
use sidx_query::Service;

use crate::{
    fixture::{Claude, Home, codex, files_in},
    repo::{Repo, code, session},
};

/// A clone of a repository with two commits, under a name of its own, and what `git log` says in it.
fn clone_in(home: &Home) -> (Repo<'_>, String) {
    let origin = Repo::init(home, "origin");
    origin.write("README.md", "# Shop\n").write("docs/README.md", "# Docs\n").commit("Start", 1000);
    origin
        .write("src/basket.rs", &code("basket"))
        .write("src/till.rs", &code("till"))
        .commit("Sell", 2000);
    (origin.clone_to("work/fresh", ""), origin.git("log --oneline"))
}

fn edits_readme(session: Claude) -> Claude {
    session.edit("README.md", "a", "b")
}

fn save_codex(home: &Home, id: &str, cwd: &str, remote: &str) {
    let meta = json!({"id": id, "cwd": cwd, "git": {"repository_url": remote, "commit_hash": "c0ffee0123456789"}});
    let patch = "*** Begin Patch\n*** Update File: README.md\n@@\n-a\n+b\n*** End Patch";
    let call =
        json!({"type": "custom_tool_call", "call_id": id, "name": "apply_patch", "input": patch});
    home.write(
        &format!(".codex/sessions/rollout-{id}.jsonl"),
        codex(meta, &[("response_item", call)]),
    );
}

#[test]
fn a_folder_counts_by_its_remote_its_commits_or_its_files() {
    let home = Home::new();
    let (clone, log) = clone_in(&home);
    save_codex(&home, "remote", "/srv/a", "https://me:pw@example.com/Team/shop");
    save_codex(&home, "other-remote", "/srv/other/shop", "https://example.com/else/shop");
    let in_template = |session: Claude| {
        session.write("src/basket.rs", &code("theirs")).write("src/till.rs", &code("too"))
    };
    for session in [
        session("pushed", "/srv/b", 1).bash("git push", "To example.com:team/shop.git\n"),
        session("commits", "/srv/c", 1).bash("git log --oneline", &log),
        session("neighbour", "/srv/c", 2),
        session("worktree", "/srv/c/.claude/worktrees/gone", 3),
        session("windows", r"D:\Code\App", 1).bash("git log --oneline", &log),
        session("named", "/srv/d/shop", 1).read("src/basket.rs").read("src/till.rs"),
        session("lines", "/srv/e", 1).write("src/basket.rs", &code("basket")),
        session("only-named", "/srv/f/shop", 1),
        in_template(session("template", "/srv/g/shop", 1)),
        session("looks-in", "/srv/h", 1).bash("git -C ../c log --oneline", &log),
        session("quotes", "/srv/i", 1).bash("cat notes.txt", &log),
        session("below", "/srv/j/docs", 1).bash("git log --oneline", &log),
    ] {
        home.save(&edits_readme(session));
    }
    let ours = "commits lines named neighbour pushed remote windows worktree";
    for scan in ["", " --no-index"] {
        assert_eq!(clone.ids(&format!("by-file README.md --exact{scan}")), ours);
    }
    assert_eq!(clone.ids("log README.md"), ours);
    assert_eq!(clone.ids("log docs/README.md"), "below");
    assert_eq!(clone.ids("list --here"), format!("below {ours}"));
    assert_eq!(clone.ids("related commits"), ours.replace("commits ", ""));
    let stats = clone.json("stats");
    assert_eq!(stats["files"][0], json!({"name": clone.path("README.md"), "count": 8}));

    let status = clone.json("status");
    let folders =
        crate::fixture::rows(&json!({"results": status["folders"]}), "folder evidence sessions");
    assert_eq!(
        folders[..4],
        ["/srv/c commits 3", "/srv/a remote 1", "/srv/b remote 1", "/srv/d/shop files 1"]
    );
    assert!(
        clone.sidx("status").stdout.contains("/srv/c (3 sessions; commits that this clone has)")
    );
    assert_eq!(clone.json("resume below --print")["cwd"], json!(clone.path("docs")));
    assert_eq!(clone.json("resume template --print")["cwd"], "/srv/g/shop");

    let aliases = format!(
        "[[aliases]]\nfrom = '/srv/c'\nto = '/opt/x'\n[[aliases]]\nfrom = '/srv/i'\nto = '{}'",
        clone.text_path()
    );
    home.write("state/config.toml", aliases);
    assert_eq!(clone.ids("log README.md"), "lines named pushed quotes remote windows");
}

#[test]
fn a_small_session_is_enough_and_a_glimpse_of_the_repository_is_not() {
    let home = Home::new();
    let (clone, _) = clone_in(&home);
    let url = "git@example.com:team/shop.git";
    let theirs = |id: &str, command: &str, output: &str| {
        session(id, &format!("/srv/{id}"), 1).bash(command, output)
    };
    for session in [
        theirs("asked", "git remote get-url origin", url),
        theirs("cloned", &format!("git clone --depth 1 {url} ."), ""),
        theirs("opened", "gh pr create", "https://example.com/team/shop/pull/1"),
        theirs("submodule", "git pull", &format!("Fetching submodule shop\nFrom {url}")),
        theirs("fetched", &format!("git fetch {url}"), &format!("From {url}")),
        theirs("pinned", "git show HEAD:shop.lock", &clone.head()),
        theirs("variable", "GIT_DIR=../shop/.git git log", &clone.git("log")),
        theirs("shares-a-name", "git push", "To example.com:team/blog.git")
            .write("src/till.rs", &code("blog")),
    ] {
        home.save(&edits_readme(session));
    }
    home.save(&session("small", "/srv/x/shop", 1).edit("src/till.rs", "(till, 9)", "(till, 2)"));
    home.save(&session("moved", "/srv/store", 1).edit(
        "src/till.rs",
        "",
        code("till").lines().next().unwrap(),
    ));
    assert_eq!(clone.ids("list --here"), "asked cloned moved opened small");

    clone.git("mv src/till.rs src/register.rs");
    clone.commit("Rename", 1 << 41);
    assert_eq!(clone.ids("log src/register.rs --follow"), "moved small");
}

#[test]
fn a_folder_that_was_reused_counts_only_for_its_own_time() {
    let home = Home::new();
    let (clone, log) = clone_in(&home);
    let other_log = "9fceb02 Add the blog\n0d1f3aa Start the blog\n";
    for (folder, day) in [("/workspace", 0), (&*clone.text_path(), 100)] {
        for session in [
            session(&format!("a{day}"), folder, 1).bash("git log --oneline", other_log),
            session(&format!("b{day}"), folder, 2),
            session(&format!("c{day}"), folder, 10).bash("git log --oneline", &log),
            session(&format!("d{day}"), folder, 11),
        ] {
            home.save(&edits_readme(session));
        }
    }
    home.save(&edits_readme(
        session("e", "/workspace", 12).read("posts/one.md").read("posts/two.md"),
    ));
    assert_eq!(clone.ids("log README.md"), "c0 c100 d0 d100");
    assert_eq!(clone.ids("list --here"), "c0 c100 d0 d100");
}

#[test]
fn clones_submodules_and_worktrees_on_this_machine_need_no_evidence() {
    let home = Home::new();
    let (clone, log) = clone_in(&home);
    let sibling = Repo::at(&home, "origin").clone_to("work/second", "");
    let stranger = Repo::init(&home, "work/shop");
    home.save(&edits_readme(session("sibling", &sibling.text_path(), 1)));
    home.save(&edits_readme(session("stranger", &stranger.text_path(), 1)));
    assert_eq!(clone.ids("log README.md"), "sibling");

    stranger.git_with("submodule add", &[&home.text_path("origin"), "vendor/lib"], 0);
    stranger.commit("Add the library", 3000);
    let submodule = Repo::at(&home, "work/shop/vendor/lib");
    submodule.git_with("worktree add", &[&home.text_path("linked")], 0);
    let outer_log = stranger.git("log");
    home.save(&edits_readme(session("inside", &submodule.text_path(), 1)));
    home.save(&session("outer", "/srv/outer", 1).bash("git log", &outer_log).edit(
        "vendor/lib/README.md",
        "a",
        "b",
    ));
    home.save(&edits_readme(session("alone", "/srv/lib", 1).bash("git log --oneline", &log)));
    assert_eq!(submodule.ids("log README.md"), "alone inside outer");
    assert_eq!(Repo::at(&home, "linked").ids("log README.md"), "alone inside");
    assert_eq!(stranger.ids("log README.md"), "stranger");
    assert_eq!(stranger.ids("log vendor/lib/README.md"), "alone inside outer");
}

#[test]
fn a_path_that_is_known_only_elsewhere_says_where() {
    let home = Home::new();
    let (clone, _) = clone_in(&home);
    home.save(&edits_readme(session("s", "/srv/blog", 1)));
    for command in ["log README.md", "blame README.md", "by-file README.md --exact"] {
        let note = clone.sidx(command).stderr;
        assert!(
            note.contains("known in /srv/blog") && note.contains("aliases"),
            "{command}: {note}"
        );
    }
}

#[test]
fn what_git_said_is_remembered_only_until_commits_arrive() {
    let home = Home::new();
    let (clone, _) = clone_in(&home);
    let origin = Repo::at(&home, "origin");
    origin.write("more", "").commit("More", 3000);
    home.save(&edits_readme(session("s", "/srv/a", 1).bash("git log -1", &origin.git("log -1"))));
    assert_eq!(clone.ids("log README.md"), "");
    clone.git_with("fetch", &[&origin.text_path()], 0);
    assert_eq!(clone.ids("log README.md"), "s");
    let memos = files_in(&home.path("state/index/sidx-memos"));
    assert!(!memos.is_empty());
    memos.iter().for_each(|memo| fs::write(memo, "torn, or of another version").unwrap());
    assert_eq!(clone.ids("log README.md"), "s");
    home.json(&["clear"]);
    assert!(!home.path("state/index/sidx-memos").exists());
}

#[test]
fn a_project_with_this_one_as_a_second_remote_is_another() {
    let home = Home::new();
    let (clone, _) = clone_in(&home);
    let remotes = |own| {
        format!(
            "origin\thttps://example.com/{own}.git (fetch)\nupstream\thttps://example.com/team/shop.git (fetch)\n"
        )
    };
    for (id, own) in [("fork", "dev/shop"), ("user", "dev/blog")] {
        let session = session(id, &format!("/srv/{id}"), 1).bash("git remote -v", &remotes(own));
        home.save(&edits_readme(session.write("posts/first.md", "a").write("feed.py", "b")));
    }
    assert_eq!(clone.ids("log README.md"), "fork");
}

#[cfg(unix)]
#[test]
fn a_folder_that_was_recorded_through_a_link_counts() {
    let home = Home::new();
    let repo = Repo::init(&home, "shop");
    repo.write("README.md", "# Shop\n").commit("Start", 1000);
    std::os::unix::fs::symlink(repo.path(""), home.path("link")).unwrap();
    home.save(&edits_readme(session("linked", &home.text_path("link"), 1)));
    assert_eq!(repo.ids("log README.md"), "linked");
}

#[test]
fn a_path_may_have_steps_that_lead_nowhere() {
    let home = Home::new();
    let (clone, _) = clone_in(&home);
    home.save(&session("editor", &clone.text_path(), 1).edit("src/cart/a.rs", "a", "b"));
    for path in ["cart//a.rs", "cart/./a.rs", "cart/x/../a.rs"] {
        assert_eq!(Repo::at(&home, "work/fresh/src").ids(&format!("log {path}")), "editor");
    }
}

#[test]
fn a_session_goes_by_a_long_one_that_ran_beside_it() {
    let home = Home::new();
    let (clone, log) = clone_in(&home);
    let sees = |id, day| session(id, "/workspace", day).bash("git log --oneline", &log);
    home.save(&sees("long", 1).on_day(10).prompt("go on"));
    home.save(&sees("short", 2));
    home.save(&session("quiet", "/workspace", 9).prompt("look"));
    let remote = "origin\thttps://example.com/team/blog.git (fetch)\n";
    home.save(&session("other", "/workspace", 12).bash("git remote -v", remote));
    assert_eq!(clone.ids("list --here"), "long quiet short");
}

#[test]
fn a_digests_cursor_is_none_for_folders() {
    let home = Home::new();
    let (clone, _) = clone_in(&home);
    for (id, day) in [("first", 1), ("second", 5)] {
        home.save(&edits_readme(session(id, &clone.text_path(), day).prompt("mend the readme")));
    }
    let cursor = clone.json("digest --since 2026-01 -n 1")["next"].clone();
    let ask = |params| Service::new(&home.index()).call("git.folders", params).is_ok();
    let asked =
        [json!(null), cursor].map(|it| ask(json!({"folder": clone.path(""), "cursor": it})));
    assert_eq!(asked, [true, false]);
}
