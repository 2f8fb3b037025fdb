use serde_json::json;

use crate::fixture::{Claude, Home, codex};

#[test]
fn each_plan_is_listed_once_and_printed_whether_or_not_it_was_a_file() {
    let home = Home::new();
    let (kept, draft) = ("/home/dev/.claude/plans/kept.md", "/home/dev/.claude/plans/draft.md");
    let propose = |session: Claude, plan: &str| session.tool("ExitPlanMode", json!({"plan": plan}));
    let edited = json!({"plan": "# Approved\nAs the user has it.\n"});
    home.save(&propose(Claude::new("approved"), "# Proposed\n").marked("toolUseResult", edited));
    home.save(&propose(Claude::new("filed").on_day(2).write(kept, "# Filed\n"), "# Filed\n"));
    let handed = |id, day, plan| {
        Claude::new(id).on_day(day).prompt(&format!("Implement the following plan:\n\n{plan}"))
    };
    home.save(&handed("repeat", 3, "# Filed\n"));
    home.save(&handed("handed", 4, "# Handed\nTOKEN=Zq7abcDEF12345xZq7\n").prompt("# No plan"));
    home.save(
        &Claude::new("drafted").on_day(5).write(draft, "# Old\n").edit(draft, "Old", "Draft"),
    );
    let text = "Here:\n<proposed_plan>\n# Tagged\n</proposed_plan>";
    let reply = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
    let rollout = codex(json!({"id": "thread", "cwd": "/app"}), &[("response_item", reply)]);
    home.write(".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-thread.jsonl", rollout);

    let expected = [
        format!("drafted Draft {draft}"),
        "handed Handed null".to_owned(),
        format!("filed Filed {kept}"),
        "thread Tagged null".to_owned(),
        "approved Approved null".to_owned(),
    ];
    assert_eq!(home.rows(&["plans"], "session_id title resolved_path"), expected);
    let printed = |plan: &String| home.run(&["plans", plan]).stdout;
    assert_eq!(
        home.rows(&["plans"], "ref").iter().map(printed).collect::<String>(),
        "# Draft\n# Handed\nTOKEN=[masked]\n# Filed\n# Tagged\n# Approved\nAs the user has it.\n"
    );
    assert!(home.run(&["plans", "handed", "--print"]).stderr.contains("--reveal"));
    assert_eq!(home.ids(&["plans", "repeat"]), ["repeat"]);
    assert_eq!(home.ids(&["plans", "--agent", "codex"]), ["thread"]);
    let next = home.json(&["plans", "-n", "4"])["next"].take();
    assert_eq!(home.ids(&["plans", "--cursor", next.as_str().unwrap()]), ["approved"]);
}
