//! What the agents' own file tools are taken to read and write.

use serde_json::{Value, json};

use crate::fixture::{Claude, Home, lines};

#[test]
fn a_patchs_header_may_be_indented_unless_it_is_context() {
    let home = Home::new();
    let patch = "*** Begin Patch\n *** Add File: a\n+x\n  *** Delete File: b\n\t*** Update File: c\n\
                 @@\n *** Add File: context\n-y\n*** End Patch";
    home.save(&Claude::new("s").tool("apply_patch", json!({"input": patch})));
    assert_eq!(home.rows(&["files", "s"], "action path"), ["create a", "delete b", "edit c"]);
}

/// The accesses of a Copilot session with these calls: each tool, its input and how it ended.
fn copilot(calls: &[(&str, Value, Value)]) -> Vec<String> {
    let start = json!({"sessionId": "s", "context": {"cwd": "/app"}});
    let mut records = vec![json!({"type": "session.start", "data": start})];
    for (id, (tool, input, end)) in calls.iter().enumerate() {
        let (id, mut end) = (id.to_string(), end.clone());
        let call = json!({"toolCallId": id, "toolName": tool, "arguments": input});
        end["toolCallId"] = id.into();
        records.push(json!({"type": "tool.execution_start", "data": call}));
        records.push(json!({"type": "tool.execution_complete", "data": end}));
    }
    let home = Home::new();
    home.write(".copilot/session-state/s/events.jsonl", lines(&records));
    home.rows(&["files", "s", "--failed"], "action path outcome")
}

#[test]
fn an_editor_with_several_jobs_is_read_by_its_command() {
    let call = |command: &str| {
        let input = json!({"command": command, "path": format!("{command}.txt")});
        ("str_replace_editor", input, json!({"success": true}))
    };
    assert_eq!(
        copilot(&["view", "create", "str_replace", "insert", "other"].map(call)),
        [
            "read view.txt ok",
            "create create.txt ok",
            "edit str_replace.txt ok",
            "edit insert.txt ok"
        ]
    );
}

#[test]
fn what_a_failed_call_did_commit_counts() {
    let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n*** End Patch";
    let end = json!({"success": false, "fileEdits": [{"path": "/app/a", "kind": "create"}]});
    assert_eq!(copilot(&[("apply_patch", patch.into(), end)]), ["create a ok", "delete b failed"]);
}
