//! Random text and sessions.

use fastrand::Rng;
use proptest::prelude::{Strategy, any};
use serde_json::json;

use crate::fixture::Claude;

const WORDS: &[&str] = &[
    "a",
    "I",
    "db",
    "is",
    "not",
    "Defined",
    "race",
    "Condition",
    "auth",
    "authenticate",
    "get_user",
    "HTTP",
    "über",
    "ÜBER",
    "数据库",
    "索引",
    "データ",
    "привет",
    "Привет",
    "=>",
    "->",
    "::",
    "{}",
    "1137",
    "x=1",
    "🦀",
    "don't",
];
const SEPARATORS: &[&str] = &[" ", " ", " ", "\n", "", ", ", "_", ".", "\t"];

/// A source of the details that are not worth shrinking.
pub(crate) fn rng() -> impl Strategy<Value = Rng> {
    any::<u64>().no_shrink().prop_map(Rng::with_seed)
}

/// Words in several scripts, usually a few and sometimes hundreds.
pub(crate) fn text(rng: &mut Rng) -> String {
    let word = |rng: &mut Rng| {
        if rng.u8(..6) == 0 {
            format!("{:x}", rng.u128(..))
        } else {
            rng.choice(WORDS).unwrap().to_string()
        }
    };
    let n_words = if rng.u8(..10) == 0 { 300 } else { 8 };
    let text: String =
        (0..rng.usize(1..n_words)).map(|_| word(rng) + rng.choice(SEPARATORS).unwrap()).collect();
    text.trim().to_owned()
}

/// Adds messages, titles and tool uses. Some results come late, early, twice or never.
pub(crate) fn grow(rng: &mut Rng, mut session: Claude, n_steps: usize) -> Claude {
    for _ in 0..n_steps {
        let (path, call) = (format!("f{}.rs", rng.u8(..3)), format!("slow-{}", rng.u8(..2)));
        session = match rng.u8(..8) {
            0 | 1 => session.prompt(&text(rng)),
            2 => session.reply(&text(rng)),
            3 => session.edit(&path, &text(rng), &text(rng)),
            4 => session.bash(&format!("cat {path}"), &text(rng)),
            5 => session.call(&call, "Write", json!({"file_path": path, "content": text(rng)})),
            6 => session.result(&call, &text(rng), rng.bool()),
            _ => session.raw(json!({"type": "ai-title", "aiTitle": text(rng)})),
        };
    }
    session
}
