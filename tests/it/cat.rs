//! `cat`, and the patches of `log`.

use std::fs;

use serde_json::{Value, json};

use crate::{
    fixture::{Claude, Home, codex, lines},
    repo::{Repo, session},
    servers::request,
};

const FILE: &str = "/app/a.rs";

/// The content, and then the kind of each gap.
fn told(home: &Home, args: &[&str]) -> String {
    let file = &home.json(&[&["cat"], args].concat())["results"][0];
    let gaps = file["gaps"].as_array().unwrap();
    assert_eq!(file["complete"], gaps.is_empty());
    let kinds = gaps.iter().map(|gap| format!("|{}", gap["kind"].as_str().unwrap()));
    file["content"].as_str().unwrap_or("?").to_owned() + &kinds.collect::<String>()
}

#[track_caller]
fn check(session: Claude, expected: &str) {
    let home = Home::new();
    home.save(&session);
    assert_eq!(told(&home, &[FILE]), expected);
}

fn written(text: &str) -> Claude {
    Claude::new("s").write(FILE, text)
}

fn save_codex(home: &Home, calls: &[(&str, Value, &str)]) {
    let exchange = |(nth, (name, input, output)): (usize, &(&str, Value, &str))| {
        let id = format!("call-{nth}");
        let call = json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()});
        let result = json!({"type": "function_call_output", "call_id": id, "output": output});
        [("response_item", call), ("response_item", result)]
    };
    let records: Vec<_> = calls.iter().enumerate().flat_map(exchange).collect();
    let text = codex(json!({"id": "thread", "cwd": "/app"}), &records);
    home.write(".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-thread.jsonl", text);
}

fn patch(body: &str) -> (&'static str, Value, &'static str) {
    ("apply_patch", json!({"input": format!("*** Begin Patch\n{body}\n*** End Patch")}), "Done")
}

#[test]
fn edits_are_made_again_as_their_tools_made_them() {
    let all = json!({"file_path": FILE, "old_string": "a", "new_string": "b", "replace_all": true});
    check(written("a\nb").edit(FILE, "b", "c"), "a\nc");
    check(written("use [REDACTED]"), "use [REDACTED]|redacted");
    check(written("a a\n").tool("Edit", all.clone()), "b b\n");
    check(written("a\n").tool_with("Edit", all.clone(), "no", true), "a\n");
    check(written("a\n").call("open", "Edit", all), "b\n|unknown_outcome");
    check(written("a\r\nb\r\n").edit(FILE, "a\nb", "a\nx\nb"), "a\r\nx\r\nb\r\n");
    check(written("a\nb\nc\n").edit(FILE, "b", ""), "a\nc\n");
    check(Claude::new("s").edit(FILE, "", "new\n"), "new\n");
    check(written("a a\n").edit(FILE, "a", "b"), "a a\n|does_not_apply");
    check(written("a\n").edit(FILE, "x", "y").edit(FILE, "a", "b"), "b\n|does_not_apply");
    check(written("a\n").edit(FILE, "x", "y").write(FILE, "new"), "new");
    check(Claude::new("s").edit(FILE, "a", "b"), "?|no_copy");
    let kept = json!({"filePath": FILE, "oldString": "a", "newString": "user's", "originalFile": "a\nz\n"});
    check(written("stale").edit(FILE, "a", "b").marked("toolUseResult", kept), "user's\nz\n");
    let shown =
        json!({"structuredPatch": [{"oldStart": 1, "newStart": 1, "lines": [" new", "-a", "+b"]}]});
    check(written("a\n").edit(FILE, "a", "b").marked("toolUseResult", shown), "b\n|differs");
}

#[test]
fn only_a_read_of_the_whole_file_is_a_copy() {
    let read = |first: usize, n_lines: usize, content: &str| {
        let file =
            json!({"content": content, "startLine": first, "numLines": n_lines, "totalLines": 3});
        written("a\nb\n").read(FILE).marked("toolUseResult", json!({"file": file}))
    };
    check(read(1, 3, "x\ny\n"), "x\ny\n");
    check(read(2, 1, "b"), "a\nb\n");
    check(read(1, 1, "x"), "a\nb\n|differs");
    let listed = |input, text| Claude::new("s").tool_with("Read", input, text, false);
    let whole = || json!({"file_path": FILE});
    check(listed(whole(), "     1→a\n     2→\tb\n     3→"), "a\n\tb\n");
    check(listed(whole(), "1\ta\n2\tb"), "a\nb\n|inexact");
    check(listed(whole(), "1\ta\n2\t\n(Output is truncated)"), "?|no_copy");
    check(listed(json!({"file_path": FILE, "limit": 2}), "1\ta\n2\t"), "?|no_copy");
    check(written("a\r\n").bash("cat a.rs", "a"), "a\r\n");
    check(written("a\n").bash("cat a.rs | head -1", "x"), "a\n");

    let pi = |text: &str| {
        let message = |id: &str, message: Value| json!({"type": "message", "id": id, "timestamp": "2026-03-01T10:00:00Z", "message": message});
        let call = json!({"type": "toolCall", "id": "call-1", "name": "read", "arguments": {"path": "a.rs"}});
        let content = json!([{"type": "text", "text": text}]);
        let records = [
            json!({"type": "session", "version": 3, "id": "p", "timestamp": "2026-03-01T10:00:00Z", "cwd": "/app"}),
            message("a", json!({"role": "assistant", "content": [call]})),
            message(
                "b",
                json!({"role": "toolResult", "toolCallId": "call-1", "toolName": "read", "content": content}),
            ),
        ];
        let home = Home::new();
        home.write(".pi/agent/sessions/app/p.jsonl", lines(&records));
        told(&home, &[FILE])
    };
    assert_eq!(pi("1. a\r\n2. b"), "1. a\r\n2. b");
    assert_eq!(pi("a\n\n[Showing lines 1-1 of 9. Use offset=2 to continue.]"), "?|no_copy");
}

#[test]
fn patches_keep_their_places_and_their_inexact() {
    let cat = |calls: &[_]| {
        let home = Home::new();
        save_codex(&home, calls);
        told(&home, &[FILE])
    };
    let added = || patch("*** Add File: a.rs\n+fn a\n+x\n+fn b\n+x");
    assert_eq!(cat(&[added()]), "fn a\nx\nfn b\nx\n");
    assert_eq!(cat(&[added(), patch("*** Update File: a.rs\n@@ fn b\n-x")]), "fn a\nx\nfn b\n");
    let at_end = patch("*** Update File: a.rs\n@@\n-x\n+y\n*** End of File");
    assert_eq!(cat(&[added(), at_end]), "fn a\nx\nfn b\ny\n");
    let moved = patch("*** Update File: old.rs\n*** Move to: a.rs\n@@\n-x\n+y");
    assert_eq!(cat(&[patch("*** Add File: old.rs\n+x"), moved]), "y\n");

    let diff = |text| {
        let change = json!({"type": "update", "unified_diff": text});
        ("apply_patch", json!({"changes": {FILE: change}}), "Done")
    };
    assert_eq!(cat(&[added(), diff("@@ -4 +4 @@\n-x\n+y\n")]), "fn a\nx\nfn b\ny\n");
    assert_eq!(cat(&[added(), diff("@@ -9 +9 @@\n-fn a\n+y\n")]), "y\nx\nfn b\nx\n|differs");
    let crlf = json!({"changes": {FILE: {"type": "add", "content": "a\r\nb"}}});
    let open =
        diff("@@ -2 +2 @@\n-b\n\\ No newline at end of file\n+c\n\\ No newline at end of file\n");
    assert!(cat(&[("apply_patch", crlf, "Done"), open]).starts_with("a\r\nc|"));

    let sed = |last: usize| {
        ("exec_command", json!({"cmd": format!("sed -n '1,{last}p' a.rs")}), "a\nb\n")
    };
    assert_eq!(cat(&[sed(200), patch("*** Update File: a.rs\n@@\n-b\n+c")]), "a\nc\n");
    assert_eq!(cat(&[sed(2)]), "?|no_copy");
    let noisy = || ("exec_command", json!({"cmd": "cat a.rs"}), "mise WARN  missing: go\na\n");
    assert_eq!(cat(&[noisy()]), "a\n|inexact");
    assert_eq!(cat(&[patch("*** Add File: a.rs\n+a"), noisy()]), "a\n");
}

#[test]
fn a_command_that_may_have_changed_the_file_is_a_gap() {
    let after = |command| written("a\n").bash(command, "");
    check(after("cat > a.rs <<'E'\n$x\nE").bash("echo y >> a.rs", ""), "$x\ny\n");
    check(after("sed -i s/a/b/ a.rs"), "a\n|unrecorded");
    check(after("echo ~/bin >> a.rs"), "a\n|unrecorded");
    check(after("echo b > ./a.rs; cd /; echo c >> app/a.rs"), "b\nc\n");
    check(after("t=$(mktemp); sort a.rs > $t && mv $t a.rs"), "a\n|unrecorded");
    check(after("cargo fmt").write(FILE, "b\n"), "b\n");
    check(after("cargo fmt").edit(FILE, "a", "b"), "b\n|command");
    for command in [
        "git stash",
        "git -C /app reset --hard HEAD~",
        "make && git checkout main",
        "git checkout -- .",
        "npm run lint:fix",
        "find . -name '*.rs' | xargs sed -i 's/a/b/'",
        "rm -rf /app",
        "grep -q x a.rs || echo x >> a.rs",
        "if true; then cat > a.rs <<'E'\nx\nE\nfi",
        "echo x >> \"$(pwd)/a.rs\"",
        "echo x | dd of=a.rs",
        "ls | xargs sed -Ei 's/a/b.c d/'",
        "cp -r /backup/. .",
        "tar xf /backup.tar",
        "awk '/x/ {print > \"a.rs\"}' b.rs",
        "python3 -c \"for p in glob('*.rs'): open(p, 'w').write('')\"",
    ] {
        check(after(command), "a\n|command");
    }
    for command in [
        "git stash list; git reset HEAD; git checkout -b topic 2>&1",
        "git checkout -- b.rs",
        "cd /other && git pull",
        "cargo fmt --check && cargo test",
        "gofmt -w .",
        "rustfmt src/b.rs",
        "git commit -m \"$(cat <<'E'\ngit stash lost it\nE\n)\"",
        "rg 'git stash'",
        "cat a.rs > /tmp/a.rs; cp a.rs /backup; tar xf b.tar -C /tmp",
    ] {
        check(after(command), "a\n");
    }

    let home = Home::new();
    home.save(&written("a\n"));
    home.save(&session("afar", "/other", 2).bash("git pull", ""));
    home.save(&Claude::new("near").on_day(3).bash("git pull", ""));
    assert_eq!(told(&home, &[FILE, "--at", "2026-03-02"]), "a\n");
    let ran = home.run(&["cat", FILE]);
    assert_eq!((ran.status, &*ran.stdout), (0, "a\n"));
    assert!(ran.stderr.contains("incomplete:\n  `git pull` at "), "{ran:?}");
}

#[test]
fn a_file_is_followed_through_moves_and_outlives_its_deletion() {
    let old = Claude::new("s").write("/app/old.rs", "a\n").bash("git mv old.rs a.rs", "");
    let home = Home::new();
    home.save(
        &old.write("/app/old.rs", "other")
            .edit(FILE, "a", "b")
            .bash("rm a.rs", "")
            .bash("git pull", ""),
    );
    assert_eq!(told(&home, &[FILE]), "b\n");
    assert_eq!(home.rows(&["cat", FILE], "deleted"), ["true"]);
    assert_eq!(home.run(&["cat", "/app/never.rs"]).status, 1);
    check(written("a\n").bash("rm a.rs", "").bash("echo b >> a.rs", ""), "b\n");
}

#[test]
fn a_ref_a_time_or_a_session_picks_the_moment() {
    let home = Home::new();
    let first = written("1\n").edit(FILE, "1", "2");
    home.save(&first);
    save_codex(&home, &[patch("*** Update File: a.rs\n@@\n-2\n+3")]);
    home.save(&first.fork("idle").prompt("only talk"));
    home.save(&first.fork("fork").on_day(3).edit(FILE, "3", "4"));
    home.save(&Claude::child("kid", "fork").on_day(4).edit(FILE, "4", "5"));
    let refs = home.rows(&["log", FILE], "ref");
    let at_each: Vec<_> = refs.iter().map(|at| told(&home, &[FILE, "--at", at])).collect();
    assert_eq!(at_each, ["5\n", "4\n", "3\n", "2\n", "1\n"]);
    for (option, value, expected) in [
        ("--at", "2026-03-02", "3\n"),
        ("--session", "s", "2\n"),
        ("--session", "idle", "2\n"),
        ("--session", "thread", "3\n"),
        ("--session", "fork", "5\n"),
    ] {
        assert_eq!(told(&home, &[FILE, option, value]), expected, "{value}");
    }
    assert_eq!(home.rows(&["cat", FILE], "session_id ref"), [format!("fork {}", refs[0])]);
    assert_eq!(home.run(&["cat", FILE, "--at", "2026-02-01"]).status, 1);
    assert_eq!(home.run(&["cat", FILE, "--at", "soon"]).status, 2);
}

#[test]
fn each_worktree_has_a_copy_of_its_own() {
    let home = Home::new();
    let repo = Repo::init(&home, "shop");
    repo.write("README", "").commit("start", 0);
    repo.git("worktree add ../side");
    let (main, side) = (home.text_path("shop/a.rs"), home.text_path("side/a.rs"));
    let in_main = session("main", &repo.text_path(), 1).write(&main, "a\nb\n");
    home.save(&in_main);
    home.save(&session("side", &home.text_path("side"), 2).edit(&side, "a", "x"));
    assert_eq!(repo.rows("cat a.rs", "content complete"), ["x\nb\n false"]);
    assert_eq!(told(&home, &[&side]), "x\nb\n|other_copy");
    assert_eq!(told(&home, &[&main]), "a\nb\n");
    home.save(&in_main.on_day(3).edit(&main, "b", "y"));
    assert_eq!(repo.rows("cat a.rs", "content complete"), ["a\ny\n true"]);
    assert_eq!(repo.rows("log a.rs -u", "resolved_path"), [&*main, &*main]);
}

#[test]
fn bytes_go_out_untouched_but_for_secrets() {
    let home = Home::new();
    let (odd, secret) = ("\u{1b}[2J\r\n\0é", "DB_PASSWORD=Zq7abcDEF12345x\n");
    home.save(&written(odd).write("/app/.env", secret));
    let plain = home.run(&["cat", FILE]);
    assert!(plain.stdout == odd && !plain.stderr.contains("--reveal"), "{plain:?}");
    for command in [&["cat", "/app/.env"][..], &["log", "/app/.env", "-u"]] {
        let masked = home.run(command);
        assert!(!masked.stdout.contains("Zq7") && masked.stderr.contains("--reveal"), "{masked:?}");
    }
    assert_eq!(home.run(&["cat", "/app/.env", "--reveal"]).stdout, secret);

    let call = lines(&[request(1, "files.cat", json!({"path": "/app/.env"}))]);
    let served = |args| home.converse(args, call.clone()).remove(0)["result"]["results"].take();
    assert_eq!(served(&["serve"]), home.json(&["cat", "/app/.env"])["results"]);
    assert_eq!(served(&["serve", "--exclude-session", "s"]), json!([]));
}

#[cfg(unix)]
#[test]
fn a_file_cannot_drive_a_terminal() {
    let home = Home::new();
    home.save(&written("\u{1b}]0;title\u{7}\n"));
    let terminal = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
    let mut command = portable_pty::CommandBuilder::new(crate::fixture::SIDX);
    command.env_clear();
    command.args(["cat", FILE]);
    home.variables().into_iter().for_each(|(name, value)| command.env(name, value));
    let mut child = terminal.slave.spawn_command(command).unwrap();
    drop(terminal.slave);
    let shown = std::io::read_to_string(terminal.master.try_clone_reader().unwrap()).unwrap();
    child.wait().unwrap();
    assert!(shown.contains("\\u{1b}]0;title\\u{7}\r\n"), "{shown:?}");
}

#[test]
fn git_applies_the_patch_of_a_log() {
    let home = Home::new();
    let repo = Repo::init(&home, "shop");
    let file = home.text_path("shop/src/my file.rs");
    let long: String = (0..30).map(|n| format!("line {n};\r\n")).collect();
    let by_hand = long.replace("line 2;", "two").replace("line 9;", "nine") + "open end";
    let edits = session("s", &repo.text_path(), 1)
        .write(&file, &long)
        .edit(&file, "line 2;", "two")
        .edit(&file, "line 25;", "a\nb")
        .marked("toolUseResult", json!({"originalFile": by_hand}))
        .edit(&file, "absent", "x")
        .edit(&file, "open end", "end");
    home.save(&edits);
    let log = home.run(&["log", &file, "-p", "--unified"]);
    assert!(log.stderr.contains("1 edit could not be rebuilt"), "{log:?}");
    repo.write("all.patch", &log.stdout).git("apply all.patch");
    let expected = by_hand.replace("line 25;", "a\r\nb").replace("open end", "end");
    assert_eq!(fs::read_to_string(&file).unwrap(), expected);

    home.save(&edits.bash("rm 'src/my file.rs'", ""));
    repo.write("last.patch", &home.run(&["log", &file, "-u", "-n", "1"]).stdout);
    repo.git("apply last.patch");
    assert!(!fs::exists(&file).unwrap());
}

#[test]
fn the_next_copy_stands_in_for_a_doubtful_one_unless_more_happened_first() {
    for (between, expected) in [("ls", "tidy\n|later_copy"), ("git pull", "messy\n|command")] {
        let home = Home::new();
        let formatted = written("messy\n").bash("cargo fmt", "").on_day(3).bash(between, "");
        let kept = json!({"originalFile": "tidy\n"});
        home.save(&formatted.edit(FILE, "tidy", "new").marked("toolUseResult", kept));
        assert_eq!(told(&home, &[FILE, "--at", "2026-03-02"]), expected);
    }
}

#[test]
fn a_patch_claims_no_more_than_is_known() {
    let patch = |session: Claude| {
        let home = Home::new();
        home.save(&session);
        home.run(&["log", FILE, "-u", "-n", "1"])
    };
    let updated =
        written("a\n").marked("toolUseResult", json!({"type": "update", "content": "a\n"}));
    for overwrite in [updated, Claude::new("s").bash("echo a > a.rs", "")] {
        let ran = patch(overwrite);
        assert!(ran.stdout.is_empty() && ran.stderr.contains("could not be rebuilt"), "{ran:?}");
    }
    let ran = patch(written("a\nb\n").bash("sed -i s/b/c/ a.rs", "").edit(FILE, "a", "x"));
    assert!(ran.stdout.contains("+x") && ran.stderr.contains("may not be exact"), "{ran:?}");
    let ran =
        patch(written("TOKEN=Zq7abcDEF12345x\n").edit(FILE, "Zq7abcDEF12345x", "Yp6zyxWVU54321q"));
    assert!(ran.stderr.contains("--reveal"), "{ran:?}");
}

#[test]
fn the_empty_file_that_a_redirection_makes_is_not_the_one_asked_for() {
    let home = Home::new();
    home.save(&written("a\n"));
    home.write("elsewhere/a.rs", "");
    assert_eq!(home.json_in("elsewhere", &["cat", "a.rs"])["results"][0]["content"], "a\n");
}

#[test]
fn a_patch_follows_a_file_whose_old_name_ends_in_its_new_one() {
    let home = Home::new();
    let repo = Repo::init(&home, "shop");
    let moved = session("s", &repo.text_path(), 1)
        .write(&home.text_path("shop/old/a.rs"), "a\n")
        .bash("mv old/a.rs a.rs", "")
        .edit(&home.text_path("shop/a.rs"), "a", "b");
    home.save(&moved);
    assert!(repo.rows("log a.rs -u --follow", "action").contains(&"create".to_owned()));
}

#[test]
fn a_command_leaves_a_file_as_its_last_step_does() {
    let state = |session: Claude, path: &str| {
        let home = Home::new();
        home.save(&session);
        home.rows(&["cat", path], "deleted complete").concat()
    };
    let scratch = Claude::new("s").bash("rm -f t.py; echo hi > t.py; python t.py; rm t.py", "");
    assert!(state(scratch, "t.py").starts_with("true"));
    // Two moves of one file in a command are not replayed, and must not pass for one.
    let aside = written("x\n").bash(&format!("mv {FILE} b.bak; make; mv b.bak {FILE}"), "");
    assert_eq!(state(aside, "b.bak"), "false false");
}

#[test]
fn a_printed_file_keeps_its_first_line_and_is_no_copy_if_it_was_cut() {
    let printed = |text: &str| Claude::new("s").bash(&format!("cat {FILE}"), text);
    for text in ["#![warn(missing_docs)]\nx", "import warnings\nx", "push: true\nx"] {
        let home = Home::new();
        home.save(&printed(text));
        assert!(told(&home, &[FILE]).starts_with(text), "{text}");
    }
    check(printed("[WARN] - (prompt): timed out\nsh: 0: getcwd() failed\nx"), "x\n|inexact");
    let home = Home::new();
    let details = json!({"stdout": "the start", "persistedOutputPath": "/gone/tool-results/1.txt"});
    home.save(&printed("<persisted-output>\nOutput too large").marked("toolUseResult", details));
    assert!(!home.run(&["cat", FILE]).stdout.contains("the start"));
}
