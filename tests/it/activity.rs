use proptest::{collection::vec, prelude::any, sample::Index};
use serde_json::json;
use sidx_query::{
    EventRef, Outcome, ShowQuery, TurnsQuery,
    activity::{
        ActivityLift, Body, Edit, Event, Output, SessionActivity, SessionError, ToolUse,
        Transcript, Turn, UserMessage, result_index,
    },
};

use crate::fixture::{Claude, Home, SAMPLES, check_cases};

fn events(session: &Claude) -> Vec<Event<'static>> {
    Transcript::read("s.jsonl".as_ref(), session.text().as_bytes()).unwrap().events
}

fn lift(session: &Claude) -> SessionActivity {
    SessionActivity::from_events("s", events(session))
}

/// For each turn, and each call in it, the text of the last result that names the call.
fn results_by_turn(events: &[Event<'_>]) -> Vec<Vec<Option<String>>> {
    let last_result = |id: &str| {
        events.iter().rev().find_map(|event| match &event.body {
            Body::Result(result) if result.call_id == id => Some(result.text.to_string()),
            _ => None,
        })
    };
    let of_call = |event: &Event<'_>| match &event.body {
        Body::Call(call) => Some(last_result(&call.id)),
        _ => None,
    };
    let turns = events.chunk_by(|_, next| !matches!(next.body, Body::User(_)));
    turns.map(|turn| turn.iter().filter_map(of_call).collect()).collect()
}

#[test]
fn after_any_split_each_call_is_in_its_turn_with_its_latest_result() {
    // Each batch has prompts, calls, and results for any of the calls so far.
    let batches = vec(vec((0..3_u8, any::<Index>()), 0..6), 1..12);
    check_cases(50, batches, |batches| {
        let mut session = Claude::new("s").prompt("first");
        let (mut lift, mut n_lifted, mut calls) = (ActivityLift::new("s"), 0, Vec::new());
        for batch in batches {
            for (kind, call) in batch {
                let text = format!("r{}", session.records.len());
                session = match kind {
                    0 => session.prompt(&text),
                    1 if !calls.is_empty() => {
                        session.result(call.get::<String>(&calls), &text, false)
                    }
                    _ => {
                        calls.push(text.clone());
                        session.call(&text, "Bash", json!({"command": "make"}))
                    }
                };
            }
            let events = events(&session);
            let activity = lift.extend(events[n_lifted..].to_vec());
            n_lifted = events.len();
            let result = |used: &ToolUse| Some(used.result.as_ref()?.text.to_string());
            let results = |turn: &Turn| turn.tool_uses.iter().map(result).collect::<Vec<_>>();
            assert_eq!(
                activity.turns.iter().map(results).collect::<Vec<_>>(),
                results_by_turn(&events)
            );
        }
    });
}

#[test]
fn only_a_real_prompt_opens_a_turn() {
    let mut session = Claude::new("s").reply("before any prompt").prompt("first");
    for flag in ["isMeta", "isSidechain", "isCompactSummary"] {
        session = session.prompt("flagged").marked(flag, true);
    }
    for text in [
        " ",
        "[Request interrupted by user for tool use]",
        " <Teammate-Message from=\"x\">",
        "[Role Reminder: x]",
        "# Augment Agent",
    ] {
        session = session.prompt(text);
    }
    let session = session.read("a.rs").prompt("<agent-messages> is no banner");
    let prompts = |activity: &SessionActivity| {
        activity.turns.iter().map(|turn| turn.prompt.clone()).collect::<Vec<_>>()
    };
    assert_eq!(prompts(&lift(&session)), ["", "first", "<agent-messages> is no banner"]);

    let mut only_meta =
        ActivityLift::with_classifier("s", |message: &UserMessage<'_>| message.meta);
    assert_eq!(prompts(only_meta.extend(events(&session))), ["", "flagged"]);
}

#[test]
fn a_late_result_is_paired_and_typed() {
    let session = Claude::new("s")
        .prompt("one")
        .call("slow", "Bash", json!({"command": "make"}))
        .call("drifted", "Read", json!({"file_path": "a.rs"}))
        .prompt("two")
        .result("slow", "first try", true)
        .result("slow", "built", false)
        .marked("toolUseResult", json!({"stdout": "built", "stderr": ""}))
        .result("drifted", "", false)
        .marked("toolUseResult", json!({"novel": 1}));
    let activity = lift(&session);
    let [slow, drifted] = &activity.turns[0].tool_uses[..] else { panic!("{activity:?}") };
    assert_eq!((slow.outcome(), slow.duration_ms()), (Outcome::Ok, Some(240_000)));
    assert_eq!(
        slow.typed_result(),
        Some(Output::Shell { stdout: "built".into(), stderr: String::new(), interrupted: false })
    );
    assert!(matches!(drifted.typed_result(), Some(Output::Other(_))));
    assert_eq!(result_index(&events(&session))["slow"].0.text, "built");
}

#[test]
fn edits_are_found_on_either_side_of_an_anchor() {
    let turn = |session: Claude, names: &[&str]| {
        names.iter().fold(session.prompt("next"), |session, name| session.edit("a.rs", "", name))
    };
    let session = turn(turn(turn(Claude::new("s"), &["0"]), &["1"]), &["2", "anchor", "3"])
        .edit("b.rs", "", "other");
    let session = turn(turn(session, &["4"]), &["5"]);
    let activity = lift(&session);
    let anchor = activity.turns[2].tool_uses[1].r#ref;
    let names =
        |edits: Vec<&Edit>| edits.iter().map(|edit| edit.hunks[0].new.clone()).collect::<Vec<_>>();
    assert_eq!(activity.turn_of(anchor).unwrap().index, 2);
    assert_eq!(names(activity.edits_before(anchor, 1)), ["2", "1"]);
    assert_eq!(names(activity.edits_after(anchor, "a.rs", 1)), ["3", "4"]);
    let compacted: EventRef = "000000:000000000001".parse().unwrap();
    assert!(
        activity.edits_before(compacted, 9).is_empty()
            && activity.edits_after(compacted, "a.rs", 9).is_empty()
    );

    let home = Home::new();
    home.save(&session);
    assert_eq!(
        home.rows(&["edits", "s", "--before", &anchor.to_string(), "--lookback", "1"], "turn"),
        ["2", "1"]
    );
    assert_eq!(
        home.rows(&["show", &anchor.to_string(), "-C", "1"], "is_target"),
        ["false", "true", "false"]
    );
}

#[test]
fn a_session_is_found_without_an_index_or_said_to_have_expired() {
    let find = |id| SessionActivity::from_session(id, Some(SAMPLES.as_ref()));
    let outcomes: Vec<_> = find("3f2a9c10-5b7e-4d21-9a40-6c1e8f07b2d3")
        .unwrap()
        .edits()
        .map(|edit| edit.outcome)
        .collect();
    assert_eq!(outcomes, [Outcome::Ok, Outcome::Ok, Outcome::Failed]);
    assert_eq!(find("8d41b6e2-0c93-4f58-b7aa-13e5d2c9f460").unwrap().edits().count(), 1);
    assert!(
        matches!(find("long-gone"), Err(SessionError::Expired(expired)) if expired.to_string().contains("30 days"))
    );
}

#[test]
fn exported_text_cannot_leave_its_fence() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("<img src=x>\n```\n![](http://localhost/x)"));
    let page = home.run(&["export", "s"]).stdout;
    assert!(
        page.starts_with("# `<img src=x>`\n")
            && page.ends_with("````text\n<img src=x>\n```\n![](http://localhost/x)\n````\n"),
        "{page}"
    );
}

#[test]
fn any_part_of_a_long_transcript_is_shown_as_in_the_whole() {
    let home = Home::new();
    let padding = "x".repeat(1 << 20);
    let mut session =
        Claude::new("s").prompt("begin").call("slow", "Bash", json!({"command": "sleep"}));
    for turn in 0..36 {
        session = session
            .prompt(&format!("turn {turn}"))
            .marked("pad", &*padding)
            .edit("a.rs", "a", "b")
            .reply("done");
    }
    home.save(&session.result("slow", "woke up", true).reply("the end"));
    let index = home.index();
    let whole = index.show("s").unwrap().results;
    assert_eq!(
        (whole[1].outcome, whole[whole.len() - 2].tool_name.as_deref()),
        (Some(Outcome::Failed), Some("Bash"))
    );
    for at in [1, 60, whole.len() - 2] {
        let mut around = index.show(ShowQuery::around(whole[at].r#ref).context(3)).unwrap().results;
        around.iter_mut().for_each(|event| event.is_target = false);
        // The slow call comes with its result, which is far away.
        assert_eq!(around.pop_if(|event| event.follows_gap).is_some(), at == 1);
        assert_eq!(around, whole[at.saturating_sub(3)..whole.len().min(at + 4)]);
    }
    let (mut paged, mut query) = (Vec::new(), ShowQuery::from("s").limit(50));
    while let Some(next) = index
        .show(query.clone())
        .map(|page| {
            paged.extend(page.results);
            page.next
        })
        .unwrap()
    {
        query = query.cursor(next);
    }
    assert_eq!(paged, whole);
    let turns = index.turns("s").unwrap().results;
    assert_eq!(index.turns(TurnsQuery::from("s").limit(2)).unwrap().results, turns[..2]);
}

#[test]
fn a_result_that_comes_before_its_call_settles_it_in_every_answer() {
    let home = Home::new();
    let session = Claude::new("s").prompt("go").result("c", "no such text", true);
    home.save(&session.call(
        "c",
        "Edit",
        json!({"file_path": "a.rs", "old_string": "a", "new_string": "b"}),
    ));
    for command in [&["files", "s", "--failed"][..], &["edits", "s", "--failed"], &["show", "s"]] {
        assert_eq!(home.rows(command, "outcome").last().unwrap(), "failed", "{command:?}");
    }
}
