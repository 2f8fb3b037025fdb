//! Reading on from a hit: chosen turns, what came of an error, and replies as they were meant.

use serde_json::json;

use crate::fixture::{Claude, Home, codex, lines};

fn ref_of(home: &Home, word: &str) -> String {
    home.rows(&["search", word], "ref").concat()
}

#[test]
fn turns_and_kinds_can_be_chosen() {
    let home = Home::new();
    home.save(&(0..4).fold(Claude::new("s"), |session, n| {
        session.prompt(&format!("ask{n}")).bash("ls", "files").reply(&format!("say{n}"))
    }));
    let texts = |args: &[&str]| home.rows(&[&["show"], args].concat(), "text").join(" ");
    assert_eq!(texts(&["s", "--turn", "1"]), "ask1 ls files say1");
    assert_eq!(texts(&["s", "--turn", "1..2", "--in", "prompt,reply"]), "ask1 say1 ask2 say2");
    assert_eq!(texts(&[&ref_of(&home, "ask0"), "--turn", "2..", "--in", "reply"]), "say2 say3");
    assert_eq!(texts(&[&ref_of(&home, "ask2"), "-C1", "--in", "reply"]), "say1 ask2 say2");
    let page = home.run(&["export", "s", "--turn", "..0", "--in", "reply"]).stdout;
    assert!(page.contains("say0") && !page.contains("say1") && !page.contains("files"), "{page}");
    assert_eq!(
        [
            home.run(&["show", "s", "--turn", "9"]).status,
            home.run(&["show", "s", "--turn", "2..1"]).status
        ],
        [1, 2]
    );
}

#[test]
fn a_ref_names_its_session_to_any_command() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("quokka").edit("a.rs", "a", "b"));
    home.save(&Claude::new("t").prompt("wombat").read("a.rs"));
    let event = ref_of(&home, "quokka");
    for command in ["files", "turns", "outline", "edits", "related", "export"] {
        assert_eq!(home.json(&[command, &event]), home.json(&[command, "s"]), "{command}");
    }
    assert!(home.run(&["resume", &event, "--print"]).stdout.ends_with("--resume s\n"));
    assert_eq!(home.ids(&["list", "--exclude-session", &event]), ["t"]);
    assert_eq!(home.json(&["forget", &event])["session_ids"], json!(["s"]));
}

#[test]
fn an_error_is_followed_to_its_edits_and_the_end_of_its_turn() {
    let home = Home::new();
    let failing = Claude::new("s").prompt("build").tool_with(
        "Bash",
        json!({"command": "make"}),
        "quokka",
        true,
    );
    let searching =
        (0..5).fold(failing, |session, _| session.reply("Looking.").bash("ls", "wombat"));
    let mended = searching.edit("a.rs", "old", "new").bash("make", "fine").reply("Mended.");
    home.save(&mended.prompt("next").edit("b.rs", "", ""));
    let texts = |args: &[&str]| home.rows(&[&["show"], args].concat(), "text").join(" ");
    let event = ref_of(&home, "quokka");
    assert_eq!(texts(&[&event]), "build make quokka Looking. ls wombat a.rs Mended.");
    assert_eq!(texts(&[&event, "-C1"]), "make quokka Looking.");
    assert!(!texts(&[&ref_of(&home, "wombat")]).contains("Mended"));
    assert_eq!(home.run(&["show", &event]).stdout.matches('⋮').count(), 2);
}

#[test]
fn parallel_calls_show_their_own_results() {
    let home = Home::new();
    let calls = (0..6).fold(Claude::new("s"), |session, n| {
        session.call(&format!("c{n}"), "Bash", json!({"command": format!("run{n}")}))
    });
    home.save(
        &(0..6)
            .rev()
            .fold(calls, |session, n| session.result(&format!("c{n}"), &format!("out{n}"), false)),
    );
    let words = |args: &[&str]| {
        let shown = home.run(args).stdout;
        let is_own = |word: &&str| word.starts_with("run") || word.starts_with("out");
        shown.split_whitespace().filter(is_own).collect::<Vec<_>>().join(" ")
    };
    for command in ["show", "export"] {
        assert_eq!(
            words(&[command, "s"]),
            "run0 out0 run1 out1 run2 out2 run3 out3 run4 out4 run5 out5"
        );
    }
    assert_eq!(words(&["show", &ref_of(&home, "out0"), "-C1"]), "run0 out0 out1");
    assert_eq!(words(&["show", &ref_of(&home, "run0"), "-C1"]), "run0 out0 run1");
}

#[test]
fn a_reply_renders_but_nothing_in_it_is_live() {
    let home = Home::new();
    let reply = "## Done\n\n- **Fixed** `Vec<u8>` in __init__, which took a long time\n\n<img src=x> ![a](b) \\<i>\n\n```\na[0]";
    home.save(&Claude::new("s").prompt("go").reply(reply).reply("| a |\n|---|\n| `x | <b> ` |"));
    let page = home.run(&["export", "s"]).stdout;
    let quote = "> ## Done\n> \n> - **Fixed** `Vec<u8>` in __init__, which took a long time\n> \n> \\<img src=x> !\\[a](b) \\<i>\n> \n> ```\n> a[0]\n\n### Agent";
    assert!(page.contains(quote) && page.contains("`x | \\<b> `"), "{page}");
    let shown = home.run(&["show", "s", "--width", "42"]).stdout;
    assert!(
        shown.contains("  - Fixed `Vec<u8>` in __init__, which\n    took a long time\n"),
        "{shown}"
    );
    assert!(home.run(&["show", "s"]).stdout.contains("**Fixed**"));
}

#[test]
fn every_page_of_a_compressed_session_is_shown_after_its_title_changed() {
    let home = Home::new();
    let said = |n| {
        let content =
            json!([{"type": "output_text", "text": format!("step {n} {}", "on ".repeat(300))}]);
        ("response_item", json!({"type": "message", "role": "assistant", "content": content}))
    };
    let text = codex(json!({"id": "s", "cwd": "/app"}), &Vec::from_iter((0..30).map(said)));
    home.write(
        ".codex/sessions/rollout-s.jsonl.zst",
        zstd::encode_all(text.as_bytes(), 1).unwrap(),
    );
    home.build_settled();
    home.write(".codex/session_index.jsonl", lines(&[json!({"id": "s", "thread_name": "Steps"})]));
    home.build_settled();
    let mut page = home.json(&["show", "s", "-n", "10"]);
    let mut lengths = vec![page["results"].as_array().unwrap().len()];
    while let Some(next) = page["next"].as_str() {
        page = home.json(&["show", "s", "-n", "10", "--cursor", next]);
        lengths.push(page["results"].as_array().unwrap().len());
    }
    assert_eq!(lengths, [10; 3]);
}
