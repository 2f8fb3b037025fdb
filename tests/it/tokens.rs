//! Tokens, models and costs.

use serde_json::{Value, json};

use crate::fixture::{Claude, Home, MARCH, append, codex, lines, rows};

const COUNTS: &str = "model input_tokens output_tokens cache_read_tokens cache_write_tokens";

fn usage_in(value: &Value, fields: &str) -> Vec<String> {
    rows(&json!({"results": value["usage"]}), fields)
}

fn reply(request: &str, output: u64) -> Value {
    let usage = json!({"input_tokens": 1, "output_tokens": output, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 10});
    json!({"id": request, "model": "opus", "usage": usage, "content": [{"type": "text", "text": format!("{request} {output}")}]})
}

trait Streams {
    fn streamed(self, request: &str, outputs: &[u64]) -> Self;
}

impl Streams for Claude {
    fn streamed(self, request: &str, outputs: &[u64]) -> Self {
        outputs
            .iter()
            .fold(self, |it, &output| it.reply("").marked("message", reply(request, output)))
    }
}

#[test]
fn a_streamed_reply_a_forks_copy_and_a_replayed_request_count_once() {
    let home = Home::new();
    let start = Claude::new("s").prompt("Find a zebra").streamed("a", &[2]);
    home.save(&start);
    home.json(&["build"]);
    let whole = start.streamed("a", &[5]).prompt("And an okapi").streamed("b", &[1]);
    home.save(&whole);
    home.save(
        &Claude::child("kid", "s").prompt("Look").streamed("b", &[1]).streamed("kept", &[1, 20]),
    );
    home.save(&whole.fork("t").prompt("And a lemur").streamed("own", &[300]));

    assert_eq!(usage_in(&home.json(&["stats"]), COUNTS), ["opus 4 326 400 40"]);
    let listed = home.json(&["list", "--model", "OPU"]);
    let of = |id| {
        listed["results"].as_array().unwrap().iter().find(|it| it["session_id"] == id).unwrap()
    };
    assert_eq!([of("s"), of("t")].map(|it| usage_in(it, "output_tokens").concat()), ["26", "300"]);
    assert_eq!(of("s")["models"], json!(["opus"]));
    assert_eq!(usage_in(&home.json(&["turns", "s"])["results"][0], "output_tokens"), ["5"]);
    assert_eq!(home.run(&["list", "--model", "haiku"]).status, 1);
}

#[test]
fn a_running_total_counts_once_and_on_the_day_that_it_grew() {
    let home = Home::new();
    let count = |input, cached, output| {
        let total =
            json!({"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output});
        json!({"type": "token_count", "info": {"total_token_usage": total, "last_token_usage": {"input_tokens": 999}}})
    };
    let records = [
        ("turn_context", json!({"model": "gpt"})),
        ("event_msg", json!({"type": "user_message", "message": "a zebra"})),
        ("event_msg", count(10, 4, 1)),
        ("event_msg", count(10, 4, 1)),
    ];
    let path = home.write(
        ".codex/sessions/rollout-c.jsonl",
        codex(json!({"id": "c", "cwd": "/app"}), &records),
    );
    home.json(&["build"]);
    append(
        &path,
        lines(&[
            json!({"timestamp": "2026-04-01T12:00:00Z", "type": "event_msg", "payload": count(30, 14, 3)}),
        ]),
    );
    let stats = home.json(&["stats"]);
    assert_eq!(usage_in(&stats, COUNTS), ["gpt 16 3 14 0"]);
    assert_eq!(
        (&stats["usage_by_day"][0]["name"], &stats["usage_by_day"][0]["output_tokens"]),
        (&json!("2026-04-01"), &json!(2))
    );
    assert_eq!(stats["usage_by_project"][0]["name"], "/app");
    assert_eq!(usage_in(&home.json(&["stats", "--since", "2026-04-01"]), "output_tokens"), ["2"]);
}

#[test]
fn a_cost_is_the_agents_or_comes_from_the_configured_prices() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("Find a zebra").streamed("a", &[5]));
    let usage = json!({"input": 1, "output": 2, "cost": {"total": 0.25}});
    let message =
        json!({"role": "assistant", "model": "opus-by-pi", "usage": usage, "content": "Hi"});
    let header = json!({"type": "session", "id": "p", "cwd": "/app"});
    home.write(
        ".pi/agent/sessions/app/p.jsonl",
        lines(&[header, json!({"type": "message", "timestamp": MARCH, "message": message})]),
    );
    let costs = || usage_in(&home.json(&["stats"]), "cost unpriced_tokens");
    assert_eq!(costs(), ["null 116", "0.25 0"]);
    home.write(
        "state/config.toml",
        "[prices]\n'op*' = { input = 1000, output = 20000, cache_read = 100 }",
    );
    assert_eq!(costs(), ["0.121 0", "0.25 0"]);
    assert!(home.run(&["stats", "--width", "90"]).stdout.contains("$0.12"));
    home.write("state/config.toml", "[prices]\nopus = { input = -1, output = 2 }");
    assert!(home.run(&["stats"]).stderr.contains("not negative"));
}

#[test]
fn droids_total_moves_to_a_later_turn() {
    let home = Home::new();
    let said = |day: u8| {
        let (message, time) =
            (json!({"role": "user", "content": "go"}), format!("2026-03-0{day}T00:00:00Z"));
        json!({"type": "message", "id": day.to_string(), "timestamp": time, "message": message})
    };
    let settings = json!({"model": "m", "tokenUsage": {"inputTokens": 1000}});
    home.write(".factory/sessions/p/s.settings.json", settings.to_string());
    let start = json!({"type": "session_start", "id": "s"});
    let file = home.write(".factory/sessions/p/s.jsonl", lines(&[start, said(1)]));
    home.build_settled();
    append(&file, lines(&[said(5)]));
    assert_eq!(home.json(&["stats", "--since", "2026-03-04"])["usage"][0]["input_tokens"], 1000);
}
