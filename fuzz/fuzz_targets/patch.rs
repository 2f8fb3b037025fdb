//! Any text is a patch, and a shell command that may wrap one.

#![no_main]

use serde_json::json;
use sidx_transcript::Transcript;

libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |text: &str| {
    let calls = [("apply_patch", "input"), ("Bash", "command")].map(|(name, key)| json!({"type": "tool_use", "name": name, "input": {key: text}}));
    let record = json!({"type": "assistant", "cwd": "/home/dev", "message": {"content": calls}}).to_string();
    for event in Transcript::read("s.jsonl".as_ref(), record.as_bytes()).unwrap().events {
        assert!(event.effects().iter().all(|effect| !effect.resolved.is_empty()));
    }
});
