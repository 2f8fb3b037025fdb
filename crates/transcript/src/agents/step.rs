//! Step, which writes pi's format. Only its folder tells the two apart.

use std::{env, path::PathBuf};

use super::{
    pi,
    profile::{Profile, home_folder, variable},
};
use crate::agent::Agent;

pub(super) type Step = pi::Pi;

pub(super) const PROFILE: Profile = Profile {
    harness: pi::HARNESS,
    borrows: Some((Agent::Pi, &[".stepcode", ".step-harness"])),
    ..Profile::new(homes, Some(["step", "--session"]), pi::place)
};

fn homes() -> Vec<Option<PathBuf>> {
    vec![
        home_folder("STEP_CODING_AGENT_DIR", ".stepcode/agent", "sessions"),
        env::home_dir().map(|home| home.join(".step-harness/agent/sessions")),
        variable("STEP_CODING_AGENT_SESSION_DIR"),
    ]
}
