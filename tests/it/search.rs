use serde_json::json;
use sidx_query::Search;

use crate::fixture::{Claude, Home, rows};

#[test]
fn text_is_found_however_it_is_written() {
    let home = Home::new();
    let text = "TODO: fix a-b in PR1137; parser解析器 É cafe\u{301} “don’t” x => y STRAẞE 🦀";
    home.save(&Claude::new("s").prompt(text));
    for (query, marked) in [
        ("todo:", "TODO:"),
        ("\"todo: fix\"", "TODO: fix"),
        ("a-b", "a-b"),
        ("1137", "1137"),
        ("r解", "r解"),
        ("析器", "析器"),
        ("CAFÉ", "café"),
        ("don't", "don’t"),
        ("=>", "=>"),
        ("straße", "STRAẞE"),
        ("🦀", "🦀"),
    ] {
        let hit = home
            .index()
            .search(Search::new(query))
            .unwrap()
            .results
            .pop()
            .unwrap_or_else(|| panic!("{query}"));
        assert_eq!(&hit.snippet[hit.matches[0].clone()], marked);
    }
    for absent in [
        &["\"fix todo\""][..],
        &["-s", "todo"],
        &["-w", "1137"],
        &["-F", "fix todo"],
        &["a_b"],
        &["-e", "^fix"],
    ] {
        assert_eq!(home.run(&[&["search"], absent].concat()).status, 1, "{absent:?}");
    }
}

#[test]
fn the_order_favours_words_together_whole_and_said_by_the_user() {
    let home = Home::new();
    home.save(&Claude::new("together").prompt("rotate the keys"));
    home.save(&Claude::new("scattered").prompt("rotate the logs").prompt("list the keys"));
    home.save(&Claude::new("fragments").prompt("rotated the monkeys"));
    home.save(
        &Claude::new("dump").bash("make", &"rotate keys and much else besides\n".repeat(500)),
    );
    home.save(&Claude::new("one").prompt("rotate"));
    home.save(&Claude::new("newer").on_day(2).prompt("rotate the keys"));
    let ranked = home.ids(&["search", "--any", "rotate keys"]);
    assert_eq!([&ranked[..3], &ranked[5..]].concat(), ["newer", "together", "scattered", "one"]);
    assert_eq!(home.ids(&["search", "keys", "--sort", "recent", "-n", "1"]), ["newer"]);
}

#[test]
fn paging_is_exact_while_other_sessions_change() {
    let home = Home::new();
    for n in 0..9 {
        home.save(
            &Claude::new(&format!("s{n}"))
                .prompt(&"alpha ".repeat(n % 3 + 1))
                .reply(&"beta ".repeat(9 - n)),
        );
    }
    for search in [&["search", "alpha beta", "--all"][..], &["search", "alpha beta"]] {
        let is_lasting = |id: &String| id.starts_with('s');
        let all: Vec<_> = home.ids(search).into_iter().filter(is_lasting).collect();
        let mut page = home.json(&[search, &["-n", "2"]].concat());
        let mut paged = rows(&page, "session_id");
        while let Some(cursor) = page["next"].as_str().filter(|_| paged.len() < all.len()) {
            let noise = Claude::new(&format!("noise{}-{}", search.len(), paged.len()));
            home.save(&(0..40).fold(noise, |session, _| session.reply("alpha")));
            page = home.json(&[search, &["-n", "2", "--cursor", cursor]].concat());
            paged.extend(rows(&page, "session_id").into_iter().filter(is_lasting));
        }
        assert_eq!(paged, all);
    }
    assert!(home.run(&["list", "-n", "2"]).stderr.contains("--cursor"));
    assert_eq!(home.run(&["list", "--cursor", "nonsense"]).status, 2);
}

#[test]
fn its_own_output_does_not_come_back() {
    let home = Home::new();
    home.save(&Claude::new("real").bash("sidx status; cargo test", "the quokka test failed"));
    let asking =
        Claude::new("asking").bash("cd /app && sidx search quokka | head -n 5", "real quokka");
    home.save(&asking.tool_with("mcp__sidx__search", json!({"q": "quokka"}), "real quokka", false));
    assert_eq!(home.ids(&["search", "quokka"]), ["real"]);
    assert_eq!(home.ids(&["search", "quokka", "--own-output"]).len(), 2);
}

#[test]
fn a_query_past_a_limit_is_refused_with_the_reason() {
    let home = Home::new();
    let many: Vec<_> = (0..65).map(|n| n.to_string()).collect();
    for (args, reason) in [
        (&[" "][..], "empty"),
        (&[&*"x".repeat(4097)], "4096"),
        (&[&*many.join(" ")], "64 words"),
        (&["-e", "("], "unclosed"),
        (&["-e", r"\w{999}{999}"], "size limit"),
    ] {
        let ran = home.run(&[&["search"], args].concat());
        assert!(ran.status == 2 && ran.stderr.contains(reason), "{ran:?}");
    }
}

#[test]
fn a_hit_has_its_turn_and_how_that_ended() {
    let home = Home::new();
    let session = Claude::new("s").prompt("hello").reply("Hello.").prompt("why does it stall?");
    let session = session.reply("Looking.").bash("make", "quokka").reply("It waits\nfor a lock.");
    home.save(&session.prompt("and the wombat?"));
    let hit = |word: &str| home.index().search(word).unwrap().results.remove(0);
    let (answered, open) = (hit("quokka"), hit("wombat"));
    let answer = answered.answer.unwrap();
    assert_eq!((answered.turn, &*answer.text), (1, "It waits for a lock."));
    let shown = home.rows(&["show", &answer.r#ref.to_string(), "-C0"], "turn text");
    assert_eq!(shown, ["1 It waits\nfor a lock."]);
    assert_eq!((open.turn, open.answer), (2, None));
    let any = home.rows(&["search", "--any", "Quokka Zebra"], "exact missing");
    assert_eq!(any, [r#"false ["Zebra"]"#]);
}

#[test]
fn a_snippet_is_of_the_discussion_rather_than_a_pasted_log() {
    let home = Home::new();
    let log = "12:00:01 [warn] pool=3 starvation (db/pool.go:41)\n".repeat(9);
    home.save(&Claude::new("asked").prompt(&format!("{log}Is this starvation harmful?")));
    home.save(&Claude::new("told").prompt(&log).reply("The starvation comes from a leak."));
    let mut snippets = home.rows(&["search", "starvation"], "session_id kind snippet");
    snippets.sort();
    assert_eq!(
        snippets,
        [
            "asked prompt …Is this starvation harmful?",
            "told reply The starvation comes from a leak."
        ]
    );
    let typed = home.rows(&["search", "starvation", "--in", "prompt"], "kind");
    assert_eq!(typed, ["prompt"; 2]);
}

#[test]
fn a_misspelt_word_gets_a_suggestion_that_is_no_secret() {
    let home = Home::new();
    home.save(
        &Claude::new("common").prompt("the deadlock").reply("Another deadlock, in the pool."),
    );
    home.save(&Claude::new("rare").prompt("a headlock\nDB_PASSWORD=flibbertigibbet"));
    let suggestion = |args: &[&str]| home.json(&[&["search"], args].concat())["suggestion"].clone();
    assert_eq!(suggestion(&["Xeadlock"]), "deadlock");
    assert_eq!(suggestion(&["--all", "pool", "daedlock"]), "pool deadlock");
    assert_eq!(suggestion(&["flibbertigibet", "--reveal"]), "flibbertigibbet");
    for hopeless in [&["flibbertigibet"][..], &["deadlock"], &["wombat"], &["-e", "daedlock"]] {
        assert!(suggestion(hopeless).is_null(), "{hopeless:?}");
    }
    let (table, pipe) =
        (home.run(&["search", "daedlock", "--width", "80"]), home.run(&["search", "daedlock"]));
    assert!(table.stdout.contains("Results for deadlock") && table.stdout.contains("common"));
    assert!(pipe.status == 1 && pipe.stdout.is_empty() && pipe.stderr.contains("deadlock"));
}
