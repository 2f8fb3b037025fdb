//! Judges the members of JSON that is already parsed.

use crate::{
    names::{self, Holds},
    rules::headers,
    shape::is_upper_case,
    verdict::{Notation, is_secret},
};

/// Whether the whole value of a JSON object's member is a secret.
///
/// ```
/// assert!(sidx_secrets::is_secret_member("password", "hunter2"));
/// assert!(!sidx_secrets::is_secret_member("key", "Enter"));
/// ```
pub fn is_secret_member(name: &str, value: &str) -> bool {
    let (name, value) = (name.as_bytes(), value.as_bytes());
    let notation = if is_upper_case(name) { Notation::Data } else { Notation::Quoted };
    names::holds(name).is_some_and(|held| match held {
        Holds::Authorization => headers::credentials(value, 0).is_some(),
        _ => {
            is_secret(held, notation, value)
                && (notation == Notation::Data || !names::is_echo(name, value))
        }
    })
}
