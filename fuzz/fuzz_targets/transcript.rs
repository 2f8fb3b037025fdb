//! Any bytes are a transcript that can be read, and whose text, effects and turns can be found.

#![no_main]

use sidx_transcript::{SessionActivity, Transcript};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let events = Transcript::read("/nonexistent/a/b/s.jsonl".as_ref(), bytes).unwrap().events;
    for event in &events {
        event.passages("Read").for_each(drop);
        assert!(event.effects().iter().all(|effect| !effect.resolved.is_empty()));
    }
    let n_events = events.len();
    let activity = SessionActivity::from_events("s", events);
    assert_eq!(activity.turns.iter().map(|turn| turn.events.len()).sum::<usize>(), n_events);
    activity.turns.iter().flat_map(|turn| &turn.tool_uses).for_each(|tool_use| drop(tool_use.typed_result()));
});
