use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::form::Form;
use crate::{agent::Agent, git::Checkout, side::SideFile, time::Timestamp};

/// What a transcript says about its session as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Header {
    /// The agent that wrote the file, or `None` if it is no transcript. Step's files say
    /// [`Agent::Pi`]: only their folder tells the two apart.
    pub agent: Option<Agent>,
    /// How much of the session this kind of file holds.
    pub form: Form,
    /// The agent's own id for the session.
    pub id: String,
    /// For a sub-agent, the id of the session that it works for.
    pub parent: Option<String>,
    /// For a sub-agent, the id of the sibling that started it, if `parent` did not.
    pub spawner: Option<String>,
    /// The ids of sessions whose history this one may have copied.
    pub origins: Vec<String>,
    /// The id of the session whose history this one builds on without copying it, and cannot resume
    /// without.
    pub base: Option<String>,
    /// The folder that the session started in, or was moved to.
    pub cwd: Option<String>,
    /// Every working directory that the session has had.
    pub folders: BTreeSet<String>,
    /// Every Git branch that the session was on, in order.
    pub branches: Vec<String>,
    /// What the agent itself recorded of the repositories that it worked in.
    pub checkouts: Vec<Checkout>,
    /// Whether a program ran the session with nobody at it: a script's run, or a warm-up.
    pub is_unattended: bool,
    /// The title stored in the transcript.
    pub(crate) title: Option<String>,
    /// The title stored in a side file.
    pub(crate) side_title: Option<String>,
    /// The time of the first record in the file. A fork may open with one of its own.
    pub opened_at: Option<Timestamp>,
    /// The time of the earliest record.
    pub started_at: Option<Timestamp>,
    /// The time of the latest record.
    pub ended_at: Option<Timestamp>,
    /// The side files that reading the transcript consulted, whether or not they exist.
    pub sides: BTreeSet<SideFile>,
}

impl Header {
    /// The title that the agent or the user stored, if any.
    pub fn title(&self) -> Option<&str> {
        self.side_title.as_deref().or(self.title.as_deref())
    }

    pub(crate) fn note_time(&mut self, time: Option<Timestamp>) {
        self.started_at = self.started_at.into_iter().chain(time).min();
        self.ended_at = self.ended_at.max(time);
        self.opened_at = self.opened_at.or(time);
    }

    pub(crate) fn note_title(&mut self, title: Option<&str>) {
        if let Some(title) = title.map(str::trim).filter(|title| !title.is_empty()) {
            self.title = Some(title.to_owned());
        }
    }

    pub(crate) fn note_branch(&mut self, branch: Option<&str>) {
        push_new(&mut self.branches, branch);
    }

    pub(crate) fn note_checkout(
        &mut self,
        folder: Option<&str>,
        remote: Option<&str>,
        head: Option<&str>,
    ) {
        let folder = folder.filter(|_| remote.or(head).is_some());
        if let Some(checkout) = folder.and_then(|folder| Checkout::at(&mut self.checkouts, folder))
        {
            checkout.note_remote(remote.unwrap_or_default());
            checkout.note_hash(head.unwrap_or_default());
        }
    }

    pub(crate) fn note_origin(&mut self, origin: Option<&str>) {
        push_new(&mut self.origins, origin.filter(|&origin| origin != self.id));
    }
}

fn push_new(list: &mut Vec<String>, item: Option<&str>) {
    // The bound keeps the search through the list from growing with the file.
    if let Some(item) = item
        && list.len() < 1000
        && !list.iter().rev().any(|known| known == item)
    {
        list.push(item.to_owned());
    }
}
