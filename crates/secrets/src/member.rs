//! Judges the members of JSON that is already parsed.

use crate::{
    names::{self, Holds},
    rules::headers,
    shape::is_upper_case,
    verdict::{Syntax, is_secret},
};

/// Whether the whole value of a JSON object's member is a secret.
///
/// ```
/// assert!(sidx_secrets::is_secret_member("password", "hunter2"));
/// assert!(!sidx_secrets::is_secret_member("key", "Enter"));
/// ```
pub fn is_secret_member(name: &str, value: &str) -> bool {
    let (name, value) = (name.as_bytes(), value.as_bytes());
    let syntax = if is_upper_case(name) { Syntax::Data } else { Syntax::Quoted };
    names::holds(name).is_some_and(|held| match held {
        Holds::Authorization => headers::credentials(value, 0).is_some(),
        _ => {
            is_secret(held, syntax, value)
                && (syntax == Syntax::Data || !names::is_echo(name, value))
        }
    })
}
