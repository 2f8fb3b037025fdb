//! `sidx mcp`: the protocol, and what an answer costs.

use serde_json::{Value, json};
use sidx_query::Service;

use crate::{
    fixture::{Claude, Home, lines, rows},
    servers::request,
};

fn call(id: u32, name: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": name, "arguments": arguments}))
}

/// The lines that answer `messages`, once the handshake is done.
fn converse(home: &Home, messages: &[Value]) -> Vec<Value> {
    let client = json!({"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let handshake = [
        request(0, "initialize", client),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
    ];
    let mut answers = home
        .converse(&["mcp", "--exclude-session", "caller"], lines(&[&handshake, messages].concat()));
    answers.retain(|answer| answer["id"] != 0);
    answers
}

/// A tool's answer, and its size.
fn ask(home: &Home, tool: &str, arguments: Value) -> (Value, usize) {
    let answers = converse(home, &[call(1, tool, arguments)]);
    let text = answers[0]["result"]["content"][0]["text"].as_str().unwrap();
    (serde_json::from_str(text).unwrap_or_else(|_| panic!("{text}")), text.len())
}

#[test]
fn tools_only_read_and_bad_messages_cost_nothing() {
    let answers = converse(
        &Home::new(),
        &[
            request(1, "tools/list", json!({})),
            json!("no message"),
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": [1]}),
            call(2, "search", json!({"q": "x".repeat(2 << 20)})),
            call(3, "search", json!({"q": ""})),
            call(4, "nope", json!({})),
            json!([request(5, "ping", json!({})), call(6, "status", json!({}))]),
        ],
    );
    let answer = |id: u32| answers.iter().find(|answer| answer["id"] == id).unwrap();
    let tools = answer(1)["result"]["tools"].as_array().unwrap();
    assert_eq!(tools.len(), Service::METHODS.len());
    assert!(tools.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true
        && tool["inputSchema"]["type"] == "object"));
    assert!(
        answer(2)["error"].is_object()
            && answer(3)["result"]["isError"] == true
            && answer(4)["error"].is_object()
    );
    assert_eq!(answers.iter().find_map(Value::as_array).unwrap().len(), 2);
    assert_eq!(answers.len(), 6, "{answers:?}");
}

#[test]
fn a_call_that_is_cancelled_gets_no_answer() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("hello"));
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    let hello = |id| call(id, "search", json!({"q": "hello"}));
    let answers = converse(&home, &[json!([hello(1), cancel]), hello(2)]);
    assert_eq!(answers.iter().map(|answer| &answer["id"]).collect::<Vec<_>>(), [2]);
}

#[test]
fn an_answer_has_4_kb_unless_more_is_asked_for() {
    let home = Home::new();
    let long = "hello there ".repeat(900);
    let busy = |id: &str| {
        (0..20).fold(Claude::new(id), |session, n| {
            session.prompt(&long).edit(&format!("f{}.rs", n % 2), &long, "").reply(&long)
        })
    };
    for id in ["s", "t", "u", "v", "w", "x", "y", "z", "caller"] {
        home.save(&busy(id));
    }
    let event = home.rows(&["outline", "s"], "reply_ref").remove(5);
    for (tool, arguments) in [
        ("search", json!({"q": "hello there"})),
        ("show", json!({"target": "s"})),
        ("show", json!({"target": event})),
        ("session_outline", json!({"session": "s"})),
        ("session_turns", json!({"session": "s"})),
        ("session_edits", json!({"session": "s"})),
        ("file_log", json!({"path": "/app/f1.rs", "patch": true})),
    ] {
        let (answer, size) = ask(&home, tool, arguments);
        assert!(
            size <= 4_000 && answer["_more"].is_string() && answer["results"] != json!([]),
            "{tool}: {answer}"
        );
        assert!(
            answer["_notice"].as_str().unwrap().contains("data")
                && !answer.to_string().contains("caller")
        );
    }
    let (around, _) = ask(&home, "show", json!({"target": event}));
    assert!(rows(&around, "ref").contains(&event));
    assert_eq!(around.to_string().matches("claude/s").count(), 1);
    assert_eq!(around["common"]["session_id"], "s");
    assert!((4_001..=20_000).contains(&ask(&home, "show", json!({"target": "s", "limit": 50})).1));
    let (rest, _) = ask(&home, "show", json!({"target": event, "context": 0, "textOffset": 8_000}));
    assert_eq!(rows(&rest, "text"), [&long[8_000..]]);
}

#[test]
fn clipping_keeps_several_results_and_what_an_edit_changed() {
    let home = Home::new();
    let same = "let unchanged = 0;\n".repeat(200);
    let turn = |session: Claude, _| {
        let session = session.prompt("go on");
        (0..40).fold(session, |session, n| session.read(&format!("/app/f{n}.rs")))
    };
    let edited = Claude::new("s").edit("f.rs", &format!("{same}before"), &format!("{same}after"));
    home.save(&(0..8).fold(edited, turn));
    let (turns, _) = ask(&home, "session_turns", json!({"session": "s"}));
    assert!(turns["results"].as_array().unwrap().len() >= 3, "{turns}");
    let edits = ask(&home, "session_edits", json!({"session": "s"})).0.to_string();
    assert!(edits.contains("\\nbefore") && edits.contains("\\nafter"), "{edits}");
}

#[test]
fn an_empty_answer_says_what_to_try() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("deadlock"));
    assert!(
        ask(&home, "search", json!({"q": "wombat"})).0["_more"].as_str().unwrap().contains("Try")
    );
    assert_eq!(ask(&home, "search", json!({"q": "daedlock"})).0["suggestion"], "deadlock");
}

#[test]
fn a_long_file_is_read_in_parts() {
    let home = Home::new();
    home.save(&Claude::new("s").write("/app/a.rs", &("word ".repeat(1000) + "the end")));
    let content = |arguments| rows(&ask(&home, "file_content", arguments).0, "content").remove(0);
    assert!(content(json!({"path": "/app/a.rs"})).ends_with("of 5007 characters]"));
    assert_eq!(content(json!({"path": "/app/a.rs", "textOffset": 5000})), "the end");
}

#[test]
fn a_search_that_is_cut_to_fit_goes_on_where_it_stopped() {
    let home = Home::new();
    for n in 1..=9 {
        let said = format!("hello there, {}", "and so on ".repeat(20 * n));
        home.save(&Claude::new(&format!("{n}{}", "s".repeat(150))).prompt(&said).reply(&said));
    }
    let (mut arguments, mut pages) = (json!({"q": "hello there"}), Vec::new());
    loop {
        let (answer, _) = ask(&home, "search", arguments.clone());
        pages.push(rows(&answer, "ref"));
        let Some(next) = answer["next"].as_str() else { break };
        arguments["cursor"] = next.into();
    }
    assert!(pages[0].len() < 6, "{pages:?}");
    assert_eq!(pages.concat(), home.rows(&["search", "hello there"], "ref"));
}

#[test]
fn a_request_with_the_id_of_a_running_one_is_refused() {
    let status = || call(1, "status", json!({}));
    let answers = converse(&Home::new(), &[json!([status(), status()])]);
    let failed = answers[0].as_array().unwrap().iter().map(|answer| answer["error"].is_object());
    assert_eq!(Vec::from_iter(failed), [true, false]);
}

#[test]
fn advice_fits_its_tool() {
    let home = Home::new();
    home.save(&Claude::new("s").write("a.rs", &"a line\n".repeat(2000)));
    let clipped = ask(&home, "file_content", json!({"path": "/app/a.rs"})).0.to_string();
    assert!(clipped.contains("textOffset") && !clipped.contains("limit"), "{clipped}");
    let empty = ask(&home, "digest", json!({"since": "2031-01-01"})).0.to_string();
    assert!(empty.contains("an earlier since"), "{empty}");
}
