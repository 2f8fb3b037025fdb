//! What a survey finds: the work that would bring a catalog up to date.

use std::path::PathBuf;

use sidx_store::{NodeIx, Record, Stamp};

/// Looking at a changed file or folder costs about as much as parsing this many bytes.
const VISIT_COST: u64 = 8 << 10;

/// Listing one member of a container costs about as much as parsing this many bytes.
const MEMBER_COST: u64 = 512;

/// A root, folder or file that is missing or unreadable. Its records are kept, but do not count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreachable {
    /// Its path.
    pub path: PathBuf,
    /// What the system said.
    pub reason: String,
}

/// What a catalog lacks.
pub struct Survey {
    /// What could not be reached.
    pub unreachable: Vec<Unreachable>,
    /// The catalog's nodes that lie in or under those places, in order.
    pub hidden: Vec<NodeIx>,

    /// The files to read, in order.
    pub(crate) jobs: Vec<Job>,
    /// Records of folders and of what is gone. A folder's record vouches for its children, so
    /// these must be committed last.
    pub(crate) closing: Vec<Record>,
    /// How many members were listed in containers that changed and have come to rest. Until their
    /// stamps are committed, every query lists them again.
    pub(super) n_idle_members: usize,
}

pub(crate) struct Job {
    pub(crate) path: PathBuf,
    /// The node whose checkpoint may still hold.
    pub(crate) resumes: Option<NodeIx>,
    /// About how many bytes there are to read.
    pub(crate) bytes: u64,
    pub(super) modified: i128,
    /// For a member of a container, its stamp as that was listed.
    pub(crate) member: Option<Stamp>,
    /// The live file that this is a compressed copy of, with its stamp.
    pub(crate) twin: Option<(PathBuf, Stamp)>,
    /// The jobs of which this is the twin. They depend on what this one finds, so they follow it.
    pub(crate) copies: Vec<Job>,
}

impl Survey {
    /// Whether the catalog lacks nothing.
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty() && self.closing.is_empty()
    }

    /// The number of files to read.
    pub fn n_files(&self) -> usize {
        self.jobs.iter().map(|job| 1 + job.copies.len()).sum()
    }

    /// About how many bytes there are to read.
    pub fn n_bytes(&self) -> u64 {
        self.jobs.iter().map(|job| job.bytes).sum()
    }

    /// Whether a container is being written to. What is committed of it would soon be out of date.
    pub fn is_in_flux(&self) -> bool {
        self.jobs.iter().any(|job| job.member.is_some())
            && self.closing.iter().any(|record| !record.stamp.settled)
    }

    /// About how much work it is to catch up, in bytes parsed.
    pub fn cost(&self) -> u64 {
        self.n_bytes()
            + MEMBER_COST * self.n_idle_members as u64
            + VISIT_COST * (self.n_files() + self.closing.len()) as u64
    }
}
