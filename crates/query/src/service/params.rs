//! Reads an untrusted caller's parameters into a request. A parameter has the same name and the
//! same bounds in every method, so they are checked by name.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use sidx_transcript::paths;

use crate::{
    corpus::page::check_cursor,
    error::{Error, Result},
};

const MAX_TEXT_CHARS: usize = 500;
const MAX_PATH_CHARS: usize = 4096;
const MAX_LIST_ITEMS: usize = 100;

/// Every parameter of a method, with the value that it has in `usual`.
pub(super) fn defaults(usual: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(usual) {
        Ok(Value::Object(members)) => members,
        _ => unreachable!("a request is a struct of plain data"),
    }
}

/// The request that is like `usual` but for the `given` parameters. Null stands for one left out.
pub(super) fn read<Q: Serialize + DeserializeOwned>(
    given: Value,
    usual: &Q,
    max_limit: usize,
) -> Result<Q> {
    let given = match given {
        Value::Null => Map::new(),
        Value::Object(given) => given,
        _ => return Err(Error::invalid("the parameters must be an object")),
    };
    let mut params = defaults(usual);
    for (name, value) in given {
        match params.get_mut(&name) {
            Some(_) if value.is_null() => {}
            Some(param) => *param = value,
            None => {
                let known = params.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
                return Err(Error::invalid(format!(
                    "unknown field `{}`; the method takes: {known}",
                    clipped(&name)
                )));
            }
        }
    }
    // A pasted query is as long as it is, and the search has a limit of its own for that.
    let is_pasted = params.get("pasted") == Some(&Value::Bool(true));
    let mut bounded = params.iter().filter(|&(name, _)| !(is_pasted && name == "q"));
    bounded.try_for_each(|(name, value)| check(name, value, max_limit))?;
    serde_json::from_value(params.into())
        .map_err(|error| Error::invalid(clipped(&error.to_string())))
}

fn check(name: &str, value: &Value, max_limit: usize) -> Result<()> {
    let demand = match (name, value) {
        ("cursor", Value::String(cursor)) => return check_cursor(cursor),
        ("limit", _)
            if value.as_u64().is_none_or(|limit| !(1..=max_limit as u64).contains(&limit)) =>
        {
            format!("be from 1 to {max_limit}")
        }
        ("cwd" | "here" | "folder", Value::String(path)) if !paths::is_absolute(path) => {
            "be an absolute path".to_owned()
        }
        (_, Value::String(text)) => {
            let is_path = matches!(name, "cwd" | "here" | "folder" | "path" | "file");
            let max_chars = if is_path { MAX_PATH_CHARS } else { MAX_TEXT_CHARS };
            let is_missing = matches!(name, "q" | "session" | "target" | "path" | "rev" | "pr")
                && text.trim().is_empty();
            if !is_missing && text.chars().nth(max_chars).is_none() {
                return Ok(());
            }
            format!("have 1 to {max_chars} characters")
        }
        (_, Value::Array(items)) if items.len() > MAX_LIST_ITEMS => {
            format!("have at most {MAX_LIST_ITEMS} items")
        }
        (_, Value::Array(items)) => {
            return items.iter().try_for_each(|item| check(name, item, max_limit));
        }
        (_, Value::Object(members)) => {
            return members.iter().try_for_each(|(name, member)| check(name, member, max_limit));
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(format!("{} must {demand}", clipped(name))))
}

/// Shortens text for an error message, since a message quotes what it refuses, which may be huge.
fn clipped(text: &str) -> String {
    text.chars().take(MAX_TEXT_CHARS).collect()
}
