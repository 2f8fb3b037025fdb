//! Any bytes are a transcript that can be read, digested and lifted.

#![no_main]

use sidx_transcript::{Access, Digest, Entry, Position, Sink, Transcript, activity::SessionActivity};

struct Discard;

impl Sink for Discard {
    fn entry(&mut self, _: Entry<'_>) {}
    fn access(&mut self, _: Access) {}
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let events = Transcript::read("/nonexistent/a/b/s.jsonl".as_ref(), bytes).unwrap().events;
    let mut digest = Digest::default();
    events.iter().for_each(|event| digest.add(event, Position::default(), &mut Discard));
    let activity = SessionActivity::from_events("s", events);
    assert_eq!(activity.turns.len(), digest.n_turns() as usize);
    activity.turns.iter().flat_map(|turn| &turn.tool_uses).for_each(|tool_use| drop(tool_use.typed_result()));
});
