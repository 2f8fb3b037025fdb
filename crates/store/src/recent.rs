//! A cache of the few values that were used last.

use std::collections::VecDeque;

/// Up to `N` values, each with its key, the most recently used last.
pub(crate) struct Recent<K, V, const N: usize>(VecDeque<(K, V)>);

impl<K, V, const N: usize> Default for Recent<K, V, N> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<K: PartialEq, V: Clone, const N: usize> Recent<K, V, N> {
    pub(crate) fn get(&mut self, key: &K) -> Option<V> {
        let at = self.0.iter().rposition(|(known, _)| known == key)?;
        let (key, value) = self.0.remove(at)?;
        self.0.push_back((key, value.clone()));
        Some(value)
    }

    /// Adds a value, in place of the least recently used if there is no room.
    pub(crate) fn insert(&mut self, key: K, value: V) {
        if self.0.len() == N {
            self.0.pop_front();
        }
        self.0.push_back((key, value));
    }
}
