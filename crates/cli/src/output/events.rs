//! The order in which events are read.

use std::collections::HashMap;

use sidx_query::{Kind, ShownEvent};

/// An event, and whether it is a result that directly follows its call or another result of that.
pub(crate) type Placed<'e> = (&'e ShownEvent, bool);

/// The events with each result moved up to its call. Agents that call tools in parallel record all
/// the calls first.
pub(crate) fn in_reading_order(events: &[ShownEvent]) -> Vec<Placed<'_>> {
    let mut calls = HashMap::new();
    let mut placed = Vec::new();
    for (at, event) in events.iter().enumerate() {
        let id = event.call_id.as_deref().filter(|id| !id.is_empty());
        if event.kind == Kind::ToolCall {
            calls.insert(id, at);
        }
        let call =
            calls.get(&id).filter(|_| event.kind == Kind::ToolResult && event.call_id.is_some());
        placed.push((call.copied().unwrap_or(at), (event, call.is_some())));
    }
    placed.sort_by_key(|&(place, _)| place);
    placed.into_iter().map(|(_, placed)| placed).collect()
}
