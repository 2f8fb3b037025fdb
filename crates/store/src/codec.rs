//! bincode, for the small values that are decoded whole. It is named only here, to be swappable.

use bincode::config;
use serde::{Serialize, de::DeserializeOwned};

/// bincode allocates whatever length a value claims, unless it has a limit.
const LIMIT: usize = 256 << 20;

/// The bytes of `value`.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, config::standard()).expect("plain data always encodes")
}

/// The value that `bytes` hold, if they hold a `T` and nothing else.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let config = config::standard().with_limit::<LIMIT>();
    let (value, len) = bincode::serde::decode_from_slice(bytes, config).ok()?;
    (len == bytes.len()).then_some(value)
}
