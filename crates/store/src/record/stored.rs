//! Records as they lie in a segment, read in place. rkyv's types go no further than this crate.

use std::{borrow::Cow, path::Path};

use bstr::ByteSlice;
use rkyv::rancor::Panic;

use super::{DeedKind, Record, RecordState, Skipped, Stamp};

/// Declares a view of `$plain`, with one method for each of the fields listed.
macro_rules! view {
    ($name:ident of $plain:ident in $stored:ty { $($field:ident: $type:ty = |$value:ident| $read:expr,)* }) => {
        #[doc = concat!("A stored [`", stringify!($plain), "`](crate::", stringify!($plain), ").")]
        #[derive(Clone, Copy)]
        pub struct $name<'a>(pub(crate) &'a $stored);

        impl<'a> $name<'a> {$(
            #[doc = concat!("See [`", stringify!($plain), "::", stringify!($field), "`](crate::", stringify!($plain), "::", stringify!($field), ").")]
            pub fn $field(self) -> $type {
                let $value = &self.0.$field;
                $read
            }
        )*}
    };
}

view!(RecordRef of Record in super::ArchivedRecord {
    path: &'a [u8] = |path| path,
    reach: usize = |len| len.to_native() as usize,
    state: RecordState = |state| state.get(),
    stamp: Stamp = |stamp| stamp.get(),
    summary: Option<SummaryRef<'a>> = |summary| summary.as_deref().map(SummaryRef),
});

view!(SummaryRef of Summary in super::ArchivedSummary {
    projector: u16 = |version| version.to_native(),
    format: Option<u8> = |code| code.as_ref().copied(),
    form: u8 = |code| *code,
    id: &'a str = |id| id,
    parent: Option<&'a str> = |id| id.as_deref(),
    spawner: Option<&'a str> = |id| id.as_deref(),
    origins: impl Iterator<Item = &'a str> = |ids| ids.iter().map(|id| id.as_str()),
    base: Option<&'a str> = |id| id.as_deref(),
    cwd: Option<&'a str> = |cwd| cwd.as_deref(),
    other_folders: impl Iterator<Item = &'a str> = |all| all.iter().map(|cwd| cwd.as_str()),
    branches: impl Iterator<Item = &'a str> = |all| all.iter().map(|name| name.as_str()),
    checkouts: impl Iterator<Item = CheckoutRef<'a>> = |all| all.iter().map(CheckoutRef),
    deeds: impl Iterator<Item = DeedRef<'a>> = |all| all.iter().map(DeedRef),
    title: Option<&'a str> = |title| title.as_deref(),
    title_is_stored: bool = |is_stored| *is_stored,
    is_unattended: bool = |is_unattended| *is_unattended,
    period: Option<[i64; 2]> = |period| period.as_ref().map(|ends| ends.map(i64::from)),
    opened: Option<i64> = |time| time.as_ref().map(i64::from),
    n_prompts: usize = |count| count.to_native() as usize,
    n_turns: usize = |count| count.to_native() as usize,
    models: impl Iterator<Item = ModelRef<'a>> = |all| all.iter().map(ModelRef),
    landmarks: impl Iterator<Item = u64> = |hashes| hashes.iter().map(u64::from),
    secrets: impl Iterator<Item = &'a str> = |all| all.iter().map(|secret| secret.as_str()),
    sides: impl Iterator<Item = SideRef<'a>> = |sides| sides.iter().map(SideRef),
    twin: Option<Stamp> = |stamp| stamp.as_ref().map(|stamp| stamp.get()),
    n_skipped: u64 = |count| count.to_native(),
    skipped: impl Iterator<Item = Skipped> = |all| {
        all.iter().map(|line| Skipped { line: line.line.into(), reason: line.reason.to_string() })
    },
    n_unparsed_commands: u32 = |count| count.to_native(),
    error: Option<&'a str> = |reason| reason.as_deref(),
});

view!(CheckoutRef of StoredCheckout in super::ArchivedStoredCheckout {
    folder: &'a str = |path| path,
    remotes: impl Iterator<Item = &'a str> = |all| all.iter().map(|name| name.as_str()),
    hashes: impl Iterator<Item = &'a str> = |all| all.iter().map(|hash| hash.as_str()),
});

view!(DeedRef of Deed in super::ArchivedDeed {
    kind: DeedKind = |kind| {
        let Ok(kind) = rkyv::deserialize::<_, Panic>(kind);
        kind
    },
    name: Option<&'a str> = |name| name.as_deref(),
    subject: Option<&'a str> = |subject| subject.as_deref(),
    checkout: Option<usize> = |nth| nth.as_ref().copied().map(usize::from),
    ordinal: u32 = |ordinal| ordinal.to_native(),
    event: u64 = |event| event.to_native(),
    period: Option<[i64; 2]> = |period| period.as_ref().map(|ends| ends.map(i64::from)),
});

view!(ModelRef of ModelTotal in super::ArchivedModelTotal {
    model: &'a str = |name| name,
    tokens: [u64; 4] = |counts| counts.map(u64::from),
    cost: Option<u64> = |cost| cost.as_ref().map(u64::from),
});

view!(SideRef of Side in super::ArchivedSide {
    relative: &'a str = |path| path,
    stamp: Stamp = |stamp| stamp.get(),
    restarts: bool = |restarts| *restarts,
});

view!(AccessRef of StoredAccess in super::ArchivedStoredAccess {
    path: &'a str = |path| path,
    resolved: &'a str = |path| path,
    renamed_from: Option<&'a str> = |path| path.as_deref(),
    tool: &'a str = |name| name,
    op: u8 = |code| *code,
    writes: bool = |writes| *writes,
    provisional: bool = |provisional| *provisional,
    ordinal: u32 = |ordinal| ordinal.to_native(),
    turn: usize = |turn| turn.to_native() as usize,
    event: u64 = |event| event.to_native(),
    time: Option<i64> = |time| time.as_ref().map(i64::from),
    offset: u64 = |offset| offset.to_native(),
    nth: u32 = |nth| nth.to_native(),
});

impl<'a> RecordRef<'a> {
    /// The path of the file or folder that the record is about.
    pub fn file(self) -> Cow<'a, Path> {
        self.path().to_path_lossy()
    }

    /// Whether the record is of a file whose content has been read.
    pub fn is_source(self) -> bool {
        matches!(self.state(), RecordState::Started | RecordState::Continued)
    }

    /// The record as a plain value.
    pub fn to_record(self) -> Record {
        let Ok(record) = rkyv::deserialize::<_, Panic>(self.0);
        record
    }
}
