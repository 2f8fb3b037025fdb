//! Kilo Code. Until March 2026 it was a fork of Roo Code, and since then it is built on OpenCode.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{
    cline::{self, task},
    context::Context,
    format::Format,
    opencode::{OpenCode, database::Database},
    profile::Profile,
    resume::only_in,
};
use crate::{agent::Agent, json::Json};

static DATABASE: Database = Database::new(Agent::Kilo, "KILO_DB");

pub(super) const PROFILE: Profile = Profile {
    in_editors: &["globalStorage/kilocode.kilo-code/tasks"],
    containers: &[&DATABASE],
    obstacle: |id, path| task::is_named(path).then(|| only_in("its editor", id)),
    harness: cline::HARNESS,
    ..Profile::new(|| vec![DATABASE.path()], Some(["kilo", "--session"]), task::place)
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Kilo(OpenCode);

impl Format for Kilo {
    fn recognises(record: &Json<'_>, path: &Path) -> bool {
        (OpenCode::recognises(record, path) && record["by"].str() == Agent::Kilo.name())
            || task::writer_of(record, path) == Some(Agent::Kilo)
    }

    fn read<'a>(&mut self, record: Json<'a>, cx: &mut Context<'_, 'a>) {
        if record.is_object() { self.0.read(record, cx) } else { task::read(record, cx) }
    }

    fn can_resume(&self) -> bool {
        false
    }
}
