//! Spares a query the start of `git`, which takes half as long as the query itself.

use std::hash::{Hash, Hasher};

use serde::{Serialize, de::DeserializeOwned};
use sidx_store::Store;
use xxhash_rust::xxh3::Xxh3Default;

use super::dir::GitDir;

impl GitDir {
    /// What `ask` gives, or gave before for the same `question` and the same history. One answer is
    /// kept for each `topic`. It must hold no text of any session, since `forget` does not look here.
    pub(crate) fn recall<T: Serialize + DeserializeOwned, E>(
        &self,
        store: Option<&Store>,
        topic: impl Hash,
        question: impl Hash,
        ask: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(store) = store else { return ask() };
        let mut hasher = Xxh3Default::new();
        (&self.root, topic).hash(&mut hasher);
        let topic = hasher.finish();
        (env!("CARGO_PKG_VERSION"), question).hash(&mut hasher);
        self.hash_state(&mut hasher);
        let question = hasher.finish();
        if let Some(answer) = store.recall(topic, question) {
            return Ok(answer);
        }
        let answer = ask()?;
        // The answer is right without being kept.
        let _ = store.remember(topic, question, &answer);
        Ok(answer)
    }
}
