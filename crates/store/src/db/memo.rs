//! Answers that are slow to get and may be lost at any time, kept beside the index.
//!
//! Each topic has one of a fixed number of files, so they never pile up. A file holds its question's
//! hash and a checksum, so one that is torn or is another's reads as missing, and no lock is needed.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Store;
use crate::{codec, private};

const FOLDER: &str = "sidx-memos";
const N_FILES: u64 = 512;
const MAX_BYTES: usize = 1 << 20;

impl Store {
    /// The answer that was last [remembered](Store::remember) for a topic, if it is to this question.
    /// Both are hashes.
    pub fn recall<T: DeserializeOwned>(&self, topic: u64, question: u64) -> Option<T> {
        let bytes = fs::read(self.memo(topic)).ok()?;
        let (sum, answer) = bytes.split_first_chunk()?;
        (*sum == checksum(answer, question)).then(|| codec::decode(answer))?
    }

    /// Keeps an answer, if it is small and the folder has an index.
    pub fn remember(&self, topic: u64, question: u64, answer: &impl Serialize) -> io::Result<()> {
        let answer = codec::encode(answer);
        if answer.len() > MAX_BYTES || !self.is_marked() {
            return Ok(());
        }
        private::create_folder(&self.folder.join(FOLDER))?;
        let mut file = private::file_options().truncate(true).open(self.memo(topic))?;
        file.write_all(&[&checksum(&answer, question), &*answer].concat())
    }

    pub(super) fn forget_memos(&self) -> io::Result<()> {
        match fs::remove_dir_all(self.folder.join(FOLDER)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }

    fn memo(&self, topic: u64) -> PathBuf {
        self.folder.join(FOLDER).join((topic % N_FILES).to_string())
    }
}

fn checksum(answer: &[u8], question: u64) -> [u8; 8] {
    xxh3_64_with_seed(answer, question).to_le_bytes()
}
