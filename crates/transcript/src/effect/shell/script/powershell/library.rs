//! What PowerShell's commands, and .NET's file methods, do to files.

use super::{
    cmdlets::{self, Bound, Job},
    words::REDIRECT,
};
use crate::{
    effect::{
        Action,
        shell::{
            programs::transfer::{Target, Transfer},
            run,
            script::value::{Invocation, Value},
            state::Shell,
        },
    },
    paths,
};

/// The function that takes a command's input, name and arguments. With no input, that is an empty
/// list.
pub(super) const RUN: &str = "run";

/// The function for `@(…)`.
pub(super) const ARRAY: &str = "array";

pub(super) fn call<'c>(shell: &mut Shell<'_>, call: &Invocation<'_, 'c>) -> Option<Value<'c>> {
    match (call.name, call.arguments) {
        (RUN, [input, name, arguments @ ..]) => {
            let is_piped = input.items().is_none_or(|items| !items.is_empty());
            let was_piped = std::mem::replace(&mut shell.is_piped, is_piped);
            let output = command(shell, name.text().unwrap_or_default(), arguments, input);
            shell.is_piped = was_piped;
            return output;
        }
        (REDIRECT, [operator, target]) => {
            let action = if operator.text() == Some(">>") { Action::Edit } else { Action::Create };
            shell.record(target.text(), action, None);
        }
        (ARRAY, items) => return Some(Value::list(items.iter().flat_map(each).cloned())),
        ("$pwd", _) => return Some(Value::of(shell.cwd())),
        ("$home", _) => return Some(Value::of(shell.home())),
        (name, _) => file_method(shell, name.strip_prefix("[io.file]")?, call),
    }
    None
}

/// The items of a list, or else the value itself.
fn each<'v, 'c>(value: &'v Value<'c>) -> &'v [Value<'c>] {
    value.items().unwrap_or(std::slice::from_ref(value))
}

fn file_method(shell: &mut Shell<'_>, method: &str, call: &Invocation<'_, '_>) {
    // .NET takes a relative path from where the process began, which `cd` does not change.
    let [path, target] = [0, 1]
        .map(|nth| call.text(nth).filter(|path| paths::is_absolute(path) || shell.is_at_start()));
    match method {
        "readalltext" | "readalllines" | "readallbytes" | "readlines" => {
            shell.record(path, Action::Read, None)
        }
        "writealltext" if call.text(1).is_some() => {
            shell.record(path, Action::Create, call.text(1))
        }
        "writealltext" | "writealllines" | "writeallbytes" => shell.record_overwrite(path),
        "appendalltext" | "appendalllines" => shell.record(path, Action::Edit, None),
        "delete" => shell.record(path, Action::Delete, None),
        "copy" | "move" => {
            Transfer { sources: &[path], target, kind: Target::File, is_move: method == "move" }
                .record(shell)
        }
        _ => {}
    }
}

fn command<'c>(
    shell: &mut Shell<'_>,
    name: &str,
    arguments: &[Value<'c>],
    input: &Value<'c>,
) -> Option<Value<'c>> {
    let Some(cmdlet) = cmdlets::find(&name.to_ascii_lowercase()) else {
        let words = [Some(name.to_owned())].into_iter().chain(native_words(arguments)).collect();
        let output =
            run::windows_program(shell, words, input.text().map(|text| format!("{text}\n")))?;
        return Some(Value::of(Some(output.trim_end_matches('\n'))));
    };
    if !matches!(cmdlet.job, Job::ChangeLocation | Job::Echo) {
        shell.note_program(name);
    }
    let Some(bound) = cmdlet.bind(arguments) else {
        if cmdlet.job == Job::ChangeLocation {
            shell.change_directory(None);
        }
        return None;
    };
    // These leave some or all of the paths alone, or mean another stream than the content.
    if ["whatif", "filter", "include", "exclude", "stream"].iter().any(|name| bound.has(name)) {
        return None;
    }
    apply(shell, cmdlet.job, &bound, input)
}

/// The words that a program gets. `-name:value` is one.
fn native_words(arguments: &[Value<'_>]) -> Vec<Option<String>> {
    let (mut words, mut arguments) = (Vec::new(), arguments.iter().flat_map(each));
    while let Some(argument) = arguments.next() {
        words.push(match cmdlets::parameter(argument) {
            Some(name) if name.ends_with(':') => {
                arguments.next().and_then(Value::text).map(|value| [name, value].concat())
            }
            name => name.or(argument.text()).map(str::to_owned),
        });
    }
    words
}

fn apply<'c>(
    shell: &mut Shell<'_>,
    job: Job,
    bound: &Bound<'_, 'c>,
    input: &Value<'c>,
) -> Option<Value<'c>> {
    // In `-Path`, brackets make a pattern.
    let patterns = bound.get("path").into_iter().flat_map(each);
    let patterns = patterns
        .map(|path| path.text().filter(|path| job == Job::New || !path.contains(['[', '?'])));
    let paths: Vec<_> = patterns
        .chain(bound.get("literalpath").into_iter().flat_map(each).map(Value::text))
        .collect();
    let only = if let [path] = paths[..] { path } else { None };
    match job {
        Job::Files(usual) | Job::Content(usual) => {
            let action = if bound.has("append") { Action::Edit } else { usual };
            let end = if bound.has("nonewline") { "" } else { "\n" };
            let text =
                bound.get("value").unwrap_or(input).text().filter(|_| job == Job::Content(usual));
            let text = text.map(|text| [text, end].concat());
            for path in paths {
                match (action, &text) {
                    (Action::Create, None) => shell.record_overwrite(path),
                    _ => shell.record(path, action, text.as_deref()),
                }
            }
        }
        Job::New | Job::MakeFolder => {
            let kind =
                bound.get("itemtype").map_or(Some("file"), Value::text)?.to_ascii_lowercase();
            for folder in if paths.is_empty() { vec![Some(".")] } else { paths } {
                let path = match bound.get("name") {
                    Some(name) => {
                        folder.zip(name.text()).map(|(folder, name)| format!("{folder}/{name}"))
                    }
                    None => folder.filter(|&path| path != ".").map(str::to_owned),
                };
                if job == Job::MakeFolder || kind.starts_with('d') {
                    shell.note_folder(path.as_deref());
                } else if kind.starts_with('f') {
                    shell.record(path.as_deref(), Action::Create, bound.text("value"));
                }
            }
        }
        Job::Copy | Job::Move => {
            let target = bound.get("destination").map_or(Some("."), Value::text);
            Transfer { sources: &paths, target, kind: Target::Unstated, is_move: job == Job::Move }
                .record(shell)
        }
        Job::Rename => Transfer::rename_in_place(shell, only?, bound.text("newname")?),
        Job::ChangeLocation => shell.change_directory(only.filter(|&path| path != "+")),
        Job::JoinPath => {
            return Some(Value::of(Some(format!("{}/{}", only?, bound.text("childpath")?))));
        }
        Job::ResolvePath => return Some(Value::of(shell.resolve(only))),
        Job::Echo => return bound.get("inputobject").cloned(),
        Job::Nothing => {}
    }
    None
}
