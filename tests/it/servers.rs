//! The service, and `sidx serve` over it.

use serde_json::{Value, json};
use sidx_query::Service;

use crate::fixture::{Claude, Home, lines, rows};

pub(crate) fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

#[test]
fn bad_calls_are_refused_before_the_index_is_touched() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("hello"));
    let service = Service::new(&home.index());
    assert_eq!(service.call("index.clear", Value::Null).unwrap_err().code(), "unknown_method");
    for (method, params) in [
        ("search.query", json!({})),
        ("search.query", json!(["hello"])),
        ("search.query", json!({"q": "x".repeat(501)})),
        ("search.query", json!({"q": "x", "limit": 0})),
        ("search.query", json!({"q": "x", "limit": 101})),
        ("search.query", json!({"q": "x", "cwd": "relative"})),
        ("search.query", json!({"q": "x", "entryTypes": ["gossip"]})),
        ("search.query", json!({"q": "x", "since": "soon"})),
        ("search.query", json!({"q": "x", "reveal": true})),
        ("search.query", json!({"q": "(", "regex": true})),
        ("sessions.list", json!({"limit": 201})),
        ("sessions.list", json!({"cursor": "nonsense"})),
        ("files.log", json!({"path": ""})),
    ] {
        assert_eq!(
            service.call(method, params.clone()).unwrap_err().code(),
            "invalid_params",
            "{params}"
        );
        assert!(!home.path("state").exists(), "{params}");
    }
}

#[test]
fn serve_answers_each_line_and_outlives_bad_ones() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("hello"));
    home.save(&Claude::child("kid", "s").prompt("errand").read("a.rs"));
    let calls = [
        request(1, "search.query", json!({"q": "x".repeat(2 << 20)})),
        request(2, "nope", Value::Null),
        json!({"jsonrpc": "2.0", "method": "index.status"}),
        request(3, "search.query", json!({"q": "errand"})),
        request(
            4,
            "search.query",
            json!({"q": "errand", "children": "list", "cwd": "/app", "entryTypes": ["prompt"]}),
        ),
        request(5, "files.sessions", json!({"path": "a.rs"})),
    ];
    let answers = home.converse(&["serve"], format!("{{oops\n7\n{}", lines(&calls)));
    let errors: Vec<_> = answers[..4]
        .iter()
        .map(|answer| format!("{} {}", answer["id"], answer["error"]["code"]))
        .collect();
    assert_eq!(errors, ["null -32700", "null -32600", "1 -32600", "2 -32601"]);
    assert_eq!(
        answers[4..]
            .iter()
            .map(|answer| rows(&answer["result"], "session_id").concat())
            .collect::<Vec<_>>(),
        ["", "kid", "s"]
    );
}

#[test]
fn a_servers_filters_confine_every_call() {
    let home = Home::new();
    let at = |id: &str, cwd: &str| Claude::new(id).with("cwd", cwd);
    home.save(&at("open", "/opt/open").prompt("zebra").read("/shared.rs"));
    home.save(&Claude::child("helper", "open").with("cwd", "/tmp/tree").prompt("an errand"));
    home.save(&at("client", "/opt/client").prompt("zebra quagga").edit(
        "/shared.rs",
        "a",
        "quagga",
    ));
    home.save(&Claude::child("visitor", "client").with("cwd", "/opt/open").prompt("zebra visit"));
    home.write(".claude/projects/-opt-client/torn.jsonl", "{oops\n");
    let event = home.rows(&["search", "quagga"], "ref").concat();
    let calls = [
        ("search.query", json!({"q": "zebra", "children": "fold", "sort": "recent"})),
        ("sessions.list", json!({"children": "list"})),
        ("sessions.list", json!({"cwd": "/opt/client"})),
        ("files.sessions", json!({"path": "shared.rs"})),
        ("files.log", json!({"path": "/shared.rs", "patch": true})),
        ("sessions.show", json!({"target": "client"})),
        ("sessions.show", json!({"target": event})),
        ("sessions.files", json!({"session": "client"})),
        ("index.status", Value::Null),
    ];
    let input = lines(&calls.map(|(method, params)| request(0, method, params)));
    let answers = home.converse(&["serve", "--cwd", "/opt/open"], input);
    let found: Vec<_> =
        answers[..5].iter().map(|answer| rows(&answer["result"], "session_id").join(" ")).collect();
    assert_eq!(found, ["open visitor", "open helper visitor", "", "open", ""]);
    assert!(answers[5..8].iter().all(|answer| answer["error"]["data"]["code"] == "not_found"));
    let all = json!(answers).to_string();
    assert!(!all.contains("quagga") && !all.contains("opt-client"), "{all}");
}

#[cfg(feature = "mcp")]
#[test]
fn each_method_takes_what_its_schema_lists_and_answers_as_the_library_does() {
    let home = Home::new();
    let file = home.write("app/a.rs", "known\nprivate\n").display().to_string();
    home.save(&Claude::new("s").prompt("hello").write(&file, "known\n"));
    let (index, other) = (home.index(), home.write("app/other", "private"));
    let service = Service::new(&index);
    for method in Service::METHODS {
        let schema = (method.schema)();
        let mut params = json!({});
        for (name, property) in schema["properties"].as_object().unwrap() {
            params[name] = match &**name {
                "q" => "hello".into(),
                "session" | "target" => "s".into(),
                "path" => file.clone().into(),
                "rev" | "pr" => "1234567".into(),
                "folder" => home.text_path("").into(),
                _ => property["default"].clone(),
            };
        }
        assert!(service.call(method.name, params).unwrap().is_object(), "{}", method.name);
        let is_needed = schema["required"] != json!([]);
        assert_eq!(service.call(method.name, Value::Null).is_err(), is_needed, "{}", method.name);
    }
    let search = (Service::METHODS[0].schema)();
    assert_eq!(search["properties"]["sort"]["enum"], json!(["relevance", "recent"]));

    let turns = service.call("sessions.turns", json!({"session": "s"})).unwrap();
    assert_eq!(
        serde_json::from_value::<sidx_query::Page<sidx_query::TurnInfo>>(turns).unwrap(),
        index.turns("s").unwrap()
    );
    // Blame must not become a way to read any file.
    let blame = |path: &str| service.call("files.blame", json!({"path": path})).unwrap();
    assert_eq!(rows(&blame(&file), "lines"), [r#"["known"]"#, "[]"]);
    assert_eq!(blame(other.to_str().unwrap())["results"], json!([]));
}

#[test]
fn serve_holds_requests_to_the_specification() {
    let status = |version: &str, id: Value| json!({"jsonrpc": version, "id": id, "method": "index.status", "params": []});
    let calls = [
        status("1.0", json!(1)),
        status("2.0", json!({})),
        status("2.0", json!(true)),
        status("2.0", json!("x")),
    ];
    let answers = Home::new().converse(&["serve"], lines(&calls));
    let outcomes: Vec<_> = answers
        .iter()
        .map(|answer| format!("{} {}", answer["id"], answer["error"]["code"]))
        .collect();
    assert_eq!(outcomes, ["1 -32600", "null -32600", "null -32600", "\"x\" null"]);
}
