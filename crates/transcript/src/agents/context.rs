//! What all formats share: naming events, the working directory, repeated records, side files.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
    io, mem,
    path::Path,
};

use foldhash::HashSet;
use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{
    dialect::Dialect,
    event::{
        Body, CallStatus, Event, ToolCall, ToolResult, UserMessage,
        header::Header,
        id::{EventId, Position},
        usage::Usage,
    },
    json::Json,
    side::{self, Listed, SideCache, UnreadSide},
    time::Timestamp,
};

/// A repeated record is noticed if its first copy is among the last this many, or up to twice
/// that. The bound keeps the state that is saved after each append small.
const REMEMBERED_RECORDS: usize = 8192;

/// The parser's state that is carried from one line to the next.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Carried {
    pub(crate) header: Header,
    #[serde(skip)]
    pub(crate) unread_sides: Vec<UnreadSide>,
    cwd: Option<String>,
    /// The header's `cwd` and `folders` before a side file, which may change, added to them.
    own_folders: Option<(Option<String>, BTreeSet<String>)>,
    /// Whether any event so far had something to show.
    has_begun: bool,
    /// Mixed into the ids of events that have no native one.
    salt: u64,
    /// For each kind of body, the id of the last event without a native one. Hashing it into the
    /// next tells repeats apart, and gives a replay that omits other kinds the same ids.
    chains: [u64; 8],
    /// Recent records, newer generation first: the native id's hash, then the first event's.
    #[serde(serialize_with = "in_order")]
    seen: [HashSet<(u32, u32)>; 2],
}

/// Writes each set sorted, so that the same transcript always gives the same checkpoint.
fn in_order<S: Serializer>(sets: &[HashSet<(u32, u32)>; 2], out: S) -> Result<S::Ok, S::Error> {
    sets.each_ref().map(BTreeSet::from_iter).serialize(out)
}

/// Collects the events of one line.
pub(crate) struct Context<'s, 'a> {
    pub(super) path: &'s Path,
    pub(super) carried: &'s mut Carried,
    /// Whether the events that follow are marked as copies.
    pub(super) inherited: bool,
    /// Whether the user messages that follow are a sub-agent's.
    pub(super) sidechain: bool,
    /// The shell in which the calls that follow usually run on Windows, if their tool does not tell.
    pub(super) windows_shell: Option<Dialect>,
    events: Vec<Event<'a>>,
    /// The index in `events` of the current record's first event.
    first: usize,
    native: Option<u64>,
    timestamp: Option<Timestamp>,
}

impl<'s, 'a> Context<'s, 'a> {
    pub(crate) fn new(path: &'s Path, carried: &'s mut Carried) -> Self {
        if let Some(own) = carried.own_folders.take() {
            (carried.header.cwd, carried.header.folders) = own;
        }
        let events = Vec::new();
        let (native, timestamp) = (None, None);
        Self {
            path,
            carried,
            inherited: false,
            sidechain: false,
            windows_shell: None,
            events,
            first: 0,
            native,
            timestamp,
        }
    }

    pub(crate) fn deliver(self, offset: u64, sink: &mut impl FnMut(Event<'_>, Position)) {
        for (nth, event) in (0..).zip(self.events) {
            // What a harness sets up before anyone speaks would make a first turn with nothing in it.
            self.carried.has_begun = self.carried.has_begun || !event.is_silent();
            if self.carried.has_begun {
                sink(event, Position { offset, nth });
            }
        }
    }

    /// Whether anything was said or done before this line.
    pub(super) fn has_begun(&self) -> bool {
        self.carried.has_begun
    }

    pub(super) fn header(&mut self) -> &mut Header {
        &mut self.carried.header
    }

    /// Starts a record, with the id that its format gave it.
    pub(super) fn begin(&mut self, native_id: Option<&str>, timestamp: Option<Timestamp>) {
        self.native = native_id.map(|id| xxh3_64(id.as_bytes()));
        self.timestamp = timestamp;
        self.first = self.events.len();
        (self.inherited, self.sidechain) = (false, false);
        self.header().note_time(timestamp);
    }

    /// Starts a record that has its id under `id_key` and its time under `timestamp`.
    pub(super) fn begin_record(&mut self, record: &Json<'_>, id_key: &str) {
        self.begin(record[id_key].filled(), Timestamp::from_json(&record["timestamp"]));
    }

    /// Drops the record's events if the same record came before.
    pub(super) fn end_record(&mut self) {
        let (Some(native), Some(event)) = (self.native.take(), self.events.get(self.first)) else {
            return;
        };
        let key = (native as u32, event.id.bits() as u32);
        let [newer, older] = &mut self.carried.seen;
        if older.contains(&key) || !newer.insert(key) {
            self.events.truncate(self.first);
        } else if newer.len() == REMEMBERED_RECORDS {
            *older = mem::take(newer);
        }
    }

    /// Whether a recent record had this native id.
    pub(super) fn has_seen(&self, native_id: &str) -> bool {
        let native = xxh3_64(native_id.as_bytes()) as u32;
        self.carried.seen.iter().flatten().any(|key| key.0 == native)
    }

    /// The events of the current record so far.
    pub(super) fn record_events(&mut self) -> &mut [Event<'a>] {
        &mut self.events[self.first..]
    }

    pub(super) fn drop_events(&mut self) {
        self.events.clear();
    }

    /// Makes the ids of the events that follow depend on `turn_id`, and on nothing before it.
    pub(super) fn enter_turn(&mut self, turn_id: &str) {
        self.carried.salt = xxh3_64(turn_id.as_bytes());
        self.carried.chains = Default::default();
    }

    pub(super) fn set_cwd(&mut self, cwd: Option<&str>) {
        if let Some(cwd) = cwd
            && self.carried.cwd.as_deref() != Some(cwd)
        {
            self.carried.cwd = Some(cwd.to_owned());
            self.header().folders.insert(cwd.to_owned());
            self.header().cwd.get_or_insert_with(|| cwd.to_owned());
        }
    }

    /// Finds a side file, given its path from the transcript's folder, and reads it with `read`.
    pub(super) fn with_side<T>(
        &mut self,
        relative: &str,
        shapes_events: bool,
        read: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Option<T> {
        let side = side::find(self.path, relative, shapes_events, &mut self.carried.header.sides)?;
        let outcome = read(&side.path(self.path));
        outcome.map_err(|error| self.carried.unread_sides.push(UnreadSide { side, error })).ok()
    }

    pub(super) fn read_side(&mut self, relative: &str, shapes_events: bool) -> Option<String> {
        self.with_side(relative, shapes_events, side::read)
    }

    /// What a side file that tells of many sessions says under `key`. `read` gives all that it says,
    /// and runs once for all the transcripts that share `cache`.
    pub(super) fn look_up(
        &mut self,
        relative: &str,
        key: &str,
        cache: &mut SideCache,
        read: impl FnOnce(&Path) -> io::Result<HashMap<String, Listed>>,
    ) -> Listed {
        let listed = self.with_side(relative, false, |file| {
            if !cache.lists.contains_key(file) {
                cache.lists.insert(file.to_owned(), read(file)?);
            }
            Ok(cache.lists[file].get(key).cloned())
        });
        listed.flatten().unwrap_or_default()
    }

    /// Notes the folder that a side file gives as the session's.
    pub(super) fn settle_in(&mut self, folder: Option<String>) {
        let Carried { header, own_folders, .. } = &mut *self.carried;
        own_folders.get_or_insert_with(|| (header.cwd.clone(), header.folders.clone()));
        header.folders.extend(folder.clone());
        header.cwd = folder.or(header.cwd.take());
    }

    pub(super) fn user(&mut self, text: Cow<'a, str>) {
        self.message(UserMessage::new(text));
    }

    pub(super) fn message(&mut self, message: UserMessage<'a>) {
        let (sidechain, agent) = (message.sidechain || self.sidechain, self.header().agent);
        self.emit(Body::User(UserMessage { sidechain, agent, ..message }));
    }

    /// Adds a report in the user's role, which is searched as output.
    pub(super) fn notice(&mut self, text: Cow<'a, str>) {
        self.message(UserMessage { notice: true, ..UserMessage::new(text) });
    }

    /// Adds boilerplate in the user's role, which is not searched.
    pub(super) fn injected(&mut self, text: Cow<'a, str>) {
        self.message(UserMessage { meta: true, ..UserMessage::new(text) });
    }

    /// Adds a command that the user ran from the prompt, and what it printed.
    pub(super) fn shell_line(&mut self, command: &str, output: &str) {
        self.user(format!("!{command}").into());
        self.notice(output.to_owned().into());
    }

    /// Adds a message from another agent or a scheduler. One that starts a session is its task.
    pub(super) fn relayed(&mut self, message: UserMessage<'a>) {
        let notice = message.notice || self.has_begun();
        self.message(UserMessage { sidechain: true, notice, ..message });
    }

    pub(super) fn call(&mut self, id: Cow<'a, str>, name: Cow<'a, str>, input: Json<'a>) {
        let (cwd, windows_shell) = (self.carried.cwd.clone(), self.windows_shell);
        self.emit(Body::Call(ToolCall {
            id,
            name,
            input: input.unwrapped(),
            cwd,
            windows_shell,
            is_counted_elsewhere: false,
        }));
    }

    pub(super) fn result(&mut self, call_id: Cow<'a, str>, status: CallStatus, text: Cow<'a, str>) {
        self.emit(Body::Result(ToolResult { call_id, status, text, details: Json::Null }));
    }

    /// Adds a call of a tool that does one job several times, as a call for each of `inputs`.
    /// Returns their ids.
    pub(super) fn calls(&mut self, id: &str, name: &str, inputs: Vec<Json<'a>>) -> Vec<String> {
        let call = |(nth, input)| {
            let id = if nth == 0 { id.to_owned() } else { format!("{id}/{nth}") };
            self.call(id.clone().into(), name.to_owned().into(), input);
            id
        };
        inputs.into_iter().enumerate().map(call).collect()
    }

    /// Adds the one result of all those [`Context::calls`]. Only the first has its text.
    pub(super) fn results(&mut self, ids: Vec<String>, status: CallStatus, mut text: Cow<'a, str>) {
        ids.into_iter().for_each(|id| self.result(id.into(), status, mem::take(&mut text)));
    }

    /// Adds the model and the tokens of the reply just before, unless neither is known.
    pub(super) fn spend(&mut self, usage: Usage) {
        if !usage.model.is_empty() || usage.counts() != [0; 4] {
            self.emit(Body::Usage(usage));
        }
    }

    pub(super) fn mention(&mut self, path: Cow<'a, str>) {
        self.emit(Body::Mention { path, cwd: self.carried.cwd.clone() });
    }

    /// Adds an event, unless it is text and blank.
    pub(super) fn emit(&mut self, body: Body<'a>) {
        let (kind, content): (usize, &str) = match &body {
            Body::User(UserMessage { text, .. }) => (0, text),
            Body::Reply(text) => (1, text),
            Body::Thinking(text) => (2, text),
            Body::Summary(text) => (3, text),
            Body::Mention { path, .. } => (4, path),
            Body::Call(call) => (5, &call.id),
            Body::Result(result) => (6, &result.call_id),
            Body::Usage(_) | Body::Other => (7, ""),
        };
        if kind < 5 && content.trim().is_empty() {
            return;
        }
        // Call ids can be as plain as `call_1`, so a call is also known by its arguments.
        let detail = match &body {
            Body::Call(call) => fingerprint(&call.input),
            _ => kind as u64,
        };
        let hash = |seed: u64| xxh3_64_with_seed(content.as_bytes(), seed ^ detail.rotate_left(32));
        let Carried { salt, chains, .. } = &mut *self.carried;
        let id = match (self.native, &body) {
            (Some(native), _) => hash(native ^ (self.events.len() - self.first) as u64),
            (None, Body::Call(_)) if !content.is_empty() => hash(*salt),
            (None, Body::Result(result)) => hash(*salt ^ xxh3_64(result.text.as_bytes())),
            (None, _) => {
                chains[kind] = hash(*salt ^ chains[kind]);
                chains[kind]
            }
        };
        let (timestamp, inherited) = (self.timestamp, self.inherited);
        self.events.push(Event { id: EventId::from_bits(id), timestamp, inherited, body });
    }
}

/// A hash of the strings in `value` that does not depend on their order.
fn fingerprint(value: &Json<'_>) -> u64 {
    match value {
        Json::Text(text) => xxh3_64(text.as_bytes()),
        Json::Array(items) => items.iter().map(fingerprint).fold(0, u64::wrapping_add),
        Json::Object(members) => {
            members.iter().map(|(_, v)| fingerprint(v)).fold(0, u64::wrapping_add)
        }
        _ => 0,
    }
}
