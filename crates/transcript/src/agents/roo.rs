//! Roo Code, a fork of Cline's editor extension that keeps its tasks alike.

use std::{env, path::Path};

use serde::{Deserialize, Serialize};

use super::{
    cline::{self, task},
    context::Context,
    format::Format,
    profile::Profile,
};
use crate::{agent::Agent, json::Json};

pub(super) const PROFILE: Profile = Profile {
    in_editors: &["globalStorage/rooveterinaryinc.roo-cline/tasks"],
    harness: cline::HARNESS,
    ..Profile::new(
        || vec![env::home_dir().map(|home| home.join(".vscode-mock/global-storage/tasks"))],
        None,
        task::place,
    )
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Roo;

impl Format for Roo {
    fn recognises(record: &Json<'_>, path: &Path) -> bool {
        task::writer_of(record, path) == Some(Agent::Roo)
    }

    fn read<'a>(&mut self, record: Json<'a>, cx: &mut Context<'_, 'a>) {
        task::read(record, cx);
    }

    fn can_resume(&self) -> bool {
        false
    }
}
