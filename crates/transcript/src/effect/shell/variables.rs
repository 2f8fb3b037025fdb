//! A script's variables, with a log of assignments so that they can be taken back.

use foldhash::HashMap;

/// Bounds on the variables that are kept, since forgetting goes through them all.
const MAX_VARIABLES: usize = 256;
const MAX_NAME_BYTES: usize = 128;

/// `V`'s default is a value that is not known.
#[derive(Default)]
pub(super) struct Variables<V> {
    values: HashMap<String, V>,
    /// Each name that was set, with the value that it had.
    log: Vec<(String, Option<V>)>,
}

/// A moment in the log.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

impl<V: Default> Variables<V> {
    pub(super) fn get(&self, name: &str) -> Option<&V> {
        self.values.get(name)
    }

    pub(super) fn set(&mut self, name: &str, value: V) {
        let has_room = self.values.len() < MAX_VARIABLES && name.len() <= MAX_NAME_BYTES;
        if !has_room && !self.values.contains_key(name) {
            return;
        }
        let former = self.values.insert(name.to_owned(), value);
        self.log.push((name.to_owned(), former));
    }

    pub(super) fn mark(&self) -> Mark {
        Mark(self.log.len())
    }

    /// Gives each variable the value that it had at `mark`, and returns the names that were set.
    pub(super) fn undo(&mut self, Mark(len): Mark) -> Vec<String> {
        let undone = self.log.drain(len.min(self.log.len())..).rev().map(|(name, former)| {
            match former {
                Some(former) => self.values.insert(name.clone(), former),
                None => self.values.remove(&name),
            };
            name
        });
        let mut names: Vec<_> = undone.collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Makes unknown each variable that was set since `mark`, by code that may not have run.
    pub(super) fn forget(&mut self, mark: Mark) {
        self.undo(mark).iter().for_each(|name| self.set(name, V::default()));
    }
}
