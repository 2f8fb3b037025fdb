//! One identity for a file, across worktrees, renames, aliases and ways of typing its path.

use crate::fixture::{Claude, Home, rows};

/// A repository `shop` with a live worktree `beside`, and one edit of `src/main.rs` in each place.
fn shop(places: &[(&str, &str)]) -> Home {
    let home = Home::new();
    home.write("shop/src/main.rs", "");
    home.write("shop/.git/worktrees/beside/gitdir", home.text_path("beside/.git"));
    home.write("shop/.git/worktrees/beside/commondir", "../..");
    home.write("beside/.git", format!("gitdir: {}", home.text_path("shop/.git/worktrees/beside")));
    for (day, (id, place)) in (1..).zip(places) {
        home.save(&Claude::new(id).with("cwd", home.text_path(place)).on_day(day).edit(
            "src/main.rs",
            "a",
            "b",
        ));
    }
    home
}

#[test]
fn a_worktrees_file_is_the_same_and_another_repositorys_is_not() {
    let same = [
        ("main", "shop"),
        ("live", "beside"),
        ("claude", "shop/.claude/worktrees/fix"),
        ("nested", "shop/.worktrees/dev/fix"),
        ("apart", ".tool/worktrees/shop/fix"),
        ("codex", ".codex/worktrees/1a2b/shop"),
        ("removed", "shop-main"),
    ];
    let home = shop(
        &[
            &same[..],
            &[
                ("vendored", "shop/vendor/lib"),
                ("other", "shop-admin"),
                ("far", "work/shop.worktrees/x"),
            ],
        ]
        .concat(),
    );
    let newest_first: Vec<_> = same.iter().rev().map(|&(id, _)| id).collect();
    for folder in ["shop", "beside"] {
        let ids = |args: &[&str]| rows(&home.json_in(folder, args), "session_id");
        assert_eq!(
            ids(&["by-file", "src/main.rs"]),
            [&newest_first[..], &["far", "other", "vendored"]].concat()
        );
        assert_eq!(ids(&["by-file", "src/main.rs", "--exact"]), newest_first);
        assert_eq!(ids(&["log", "src/main.rs"]), newest_first);
        assert_eq!(ids(&["list", "--here"]), [&["vendored"], &newest_first[..]].concat());
    }
    assert_eq!(home.json_in("shop", &["by-file", "src/main.rs", "--exact"])["elsewhere"], 3);
    for typed in [
        "./main.rs",
        "../src/main.rs:12:3",
        "~/shop/src/main.rs",
        &home.text_path("shop/src/main.rs"),
    ] {
        assert_eq!(
            rows(&home.json_in("shop/src", &["by-file", typed]), "session_id"),
            newest_first,
            "{typed}"
        );
    }
}

#[test]
fn paths_match_as_text_and_writers_come_first() {
    let home = Home::new();
    home.save(&Claude::new("writer").with("cwd", r"C:\a").edit("b.rs", "", ""));
    home.save(&Claude::new("reader").on_day(2).read("/a/B.rs").read("/pages/[id].tsx"));
    home.save(&Claude::new("partial").on_day(3).edit("/data/b.rs", "", ""));
    home.save(&Claude::new("talker").prompt("look at a/b.rs"));
    assert_eq!(home.ids(&["by-file", "a/b.rs"]), ["writer", "reader", "partial"]);
    assert_eq!(home.ids(&["by-file", r"A\B.RS", "--reads"]), ["reader"]);
    assert_eq!(home.ids(&["by-file", "[id]"]), ["reader"]);
    assert_eq!(home.run(&["by-file", "*.rs"]).status, 1);
}

#[test]
fn follow_goes_back_through_renames_only() {
    let home = Home::new();
    home.save(&Claude::new("author").write("a.rs", ""));
    home.save(&Claude::new("first").on_day(2).bash("mv a.rs b.rs", ""));
    home.save(&Claude::new("second").on_day(3).bash("git mv b.rs c.rs", ""));
    home.save(&Claude::new("reuser").on_day(4).write("a.rs", ""));
    assert_eq!(home.ids(&["by-file", "c.rs"]), ["second"]);
    assert_eq!(home.ids(&["by-file", "c.rs", "--follow"]), ["second", "first", "author"]);
    home.save(&Claude::new("packer").with("cwd", home.text_path("")).write("old/x.rs", ""));
    home.save(
        &Claude::new("mover").with("cwd", home.text_path("")).on_day(2).bash("git mv old new", ""),
    );
    assert_eq!(home.ids(&["by-file", "new/x.rs", "--follow"]), ["packer"]);
    assert_eq!(home.rows(&["log", "c.rs", "--follow"], "file_path"), ["c.rs", "b.rs", "a.rs"]);
}

#[test]
fn the_config_adds_roots_excludes_sessions_and_joins_places() {
    let home = shop(&[("here", "shop"), ("private", "clients/acme")]);
    home.write(
        "laptop/laptop.jsonl",
        Claude::new("laptop")
            .with("cwd", "/Users/dev/code/shop")
            .on_day(5)
            .read("src/main.rs")
            .text(),
    );
    home.json(&["build"]);
    let config = "roots = ['~/laptop']\nexcludes = ['~/clients/*']\n[[aliases]]\nfrom = '/Users/*/code/shop'\nto = '~/shop'\n";
    home.write("state/config.toml", config);
    assert_eq!(home.ids(&["list"]), ["laptop", "here"]);
    assert_eq!(
        rows(&home.json_in("shop", &["by-file", "src/main.rs", "--exact"]), "session_id"),
        ["here", "laptop"]
    );
    home.json(&["build"]);
    home.write("state/config.toml", "");
    assert_eq!(home.ids(&["list"]), ["private", "here"]);
    home.write("state/config.toml", "exclude = []");
    let ran = home.run(&["list"]);
    assert!(
        ran.status == 2 && ran.stderr.contains("config.toml") && ran.stderr.contains("excludes"),
        "{ran:?}"
    );
}
