//! A prompt is what the person typed or pasted, whatever else an agent puts in the user's role.

use serde_json::json;

use crate::fixture::{Claude, Home};

/// Checks the turns and the title of session `s`, and where each marker word can be found: `chaff`
/// nowhere, and `report` only in output.
#[track_caller]
fn check(home: &Home, prompts: &[&str], n_reports: usize) {
    assert_eq!(home.rows(&["turns", "s"], "prompt"), prompts);
    assert_eq!(home.rows(&["turns", "s"], "index")[0], "0");
    let title = prompts[0].lines().next().unwrap();
    assert_eq!(home.rows(&["list"], "turns title"), [format!("{} {title}", prompts.len())]);
    assert_eq!(home.rows(&["search", "--hits", "chaff"], "snippet"), [""; 0]);
    assert_eq!(home.rows(&["search", "--hits", "report"], "kind"), vec!["tool-result"; n_reports]);
}

#[test]
fn claude_code() {
    let origin = |kind: &str| json!({"kind": kind});
    let queued = json!({"type": "queued_command", "prompt": "report", "origin": origin("peer")});
    let session = Claude::new("s")
        .raw(json!({"type": "file-history-snapshot"}))
        .prompt("<local-command-caveat>chaff</local-command-caveat>")
        .marked("isMeta", true)
        .raw(json!({"type": "attachment", "attachment": {"type": "hook_success"}}))
        .prompt("Why <pasted_content id=\"0a1f\">\nE0502\nat 7\n</pasted_content id=\"0a1f\"> here?")
        .prompt("<task-notification>report</task-notification>\nRead the output file")
        .prompt("a report with no tag")
        .marked("origin", origin("task-notification"))
        .prompt("chaff")
        .marked("origin", origin("auto-continuation"))
        .raw(json!({"type": "attachment", "attachment": queued}))
        .prompt("<teammate-message teammate_id=\"chaff\">report</teammate-message>")
        .prompt("Operation stopped by hook: report")
        .prompt("<ide_opened_file>chaff</ide_opened_file>")
        .edit("a.rs", "a", "b")
        .prompt("<command-message>chaff</command-message><command-name>/model</command-name><command-args>big</command-args>")
        .prompt("<local-command-stdout>report</local-command-stdout>")
        .prompt("<bash-input>ls</bash-input>")
        .prompt("<bash-stdout>report</bash-stdout><bash-exit-code>0</bash-exit-code>")
        .prompt("Implement the following plan:\n\nSplit it\n\nIf you need specific details from before exiting plan mode, chaff")
        .prompt("<div>mine</div> <user-prompt-submit-hook>chaff</user-prompt-submit-hook>")
        .marked("origin", origin("human"));
    let home = Home::new();
    home.save(&session);
    check(&home, &["Why E0502\nat 7 here?", "/model big", "!ls", "Split it", "<div>mine</div>"], 7);
    assert_eq!(home.rows(&["log", "a.rs"], "turn prompt"), ["0 Why E0502\nat 7 here?"]);
}

#[test]
fn another_agents_message_that_starts_a_session_is_its_task() {
    let from_lead =
        |text| format!("<teammate-message teammate_id=\"lead\">{text}</teammate-message>");
    let session = Claude::new("s")
        .prompt(&from_lead("Port the lexer"))
        .prompt(&from_lead("How far are you?"));
    let home = Home::new();
    home.save(&session.edit("a.rs", "a", "b"));
    assert_eq!(home.rows(&["log", "a.rs"], "title prompt"), ["Port the lexer Port the lexer"]);
}
