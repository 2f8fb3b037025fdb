//! What the calls of Python's standard library do to files.

use crate::{
    effect::{
        Action,
        shell::{
            programs::transfer::{Target, Transfer},
            script::value::{Invocation, Value},
            state::Shell,
        },
    },
    paths,
};

pub(super) fn call<'c>(shell: &mut Shell<'_>, call: &Invocation<'_, 'c>) -> Option<Value<'c>> {
    if let Some(object) = call.object {
        return method(shell, call, object);
    }
    let named = |nth, keyword| call.argument(nth, keyword).and_then(Value::text);
    let mut transfer = |kind, is_move| {
        Transfer { sources: &[named(0, "src")], target: named(1, "dst"), kind, is_move }
            .record(shell)
    };
    match call.name.strip_prefix("pathlib.").unwrap_or(call.name) {
        "Path" | "PurePath" | "os.path.join" => return call.joined(true),
        "str" | "os.fspath" | "os.path.expanduser" => {
            return call.arguments.first().filter(|it| it.text().is_some()).cloned();
        }
        "os.path.abspath" => return Some(Value::of(shell.resolve(call.text(0)))),
        "Path.cwd" | "os.getcwd" => return Some(Value::of(shell.cwd())),
        "Path.home" => return Some(Value::of(Some("~"))),
        "shutil.copy" | "shutil.copy2" => transfer(Target::Unstated, false),
        "shutil.copyfile" | "shutil.copytree" => transfer(Target::File, false),
        "shutil.move" => transfer(Target::Unstated, true),
        "os.rename" | "os.replace" => transfer(Target::File, true),
        "open" | "io.open" | "codecs.open" => {
            open(shell, named(0, "file"), call.argument(1, "mode"))
        }
        "os.remove" | "os.unlink" | "shutil.rmtree" => {
            shell.record(named(0, "path"), Action::Delete, None)
        }
        "os.mkdir" | "os.makedirs" => shell.note_folder(call.text(0)),
        "os.chdir" => shell.change_directory(named(0, "path")),
        _ => {}
    }
    None
}

fn method<'c>(
    shell: &mut Shell<'_>,
    call: &Invocation<'_, 'c>,
    object: &Value<'c>,
) -> Option<Value<'c>> {
    let Some(path) = object.text() else { return (call.name == "items").then(|| object.entries()) };
    match (call.name, call.arguments.len()) {
        ("expanduser", _) => return Some(object.clone()),
        ("resolve" | "absolute", _) => return Some(Value::of(shell.resolve(Some(path)))),
        ("joinpath", 1) => return Some(Value::of(Some(paths::resolve(call.text(0)?, Some(path))))),
        ("open", _) => open(shell, Some(path), call.argument(0, "mode")),
        ("read_text" | "read_bytes", _) => shell.record(Some(path), Action::Read, None),
        ("write_text" | "write_bytes", _) => shell.record_overwrite(Some(path)),
        ("touch", _) => shell.record(Some(path), Action::Create, None),
        ("unlink", _) => shell.record(Some(path), Action::Delete, None),
        ("mkdir", _) => shell.note_folder(Some(path)),
        // A string's `replace` has two arguments.
        ("rename" | "replace", 1) => {
            let target = Some(call.text(0)?);
            Transfer { sources: &[Some(path)], target, kind: Target::File, is_move: true }
                .record(shell)
        }
        _ => {}
    }
    None
}

fn open(shell: &mut Shell<'_>, path: Option<&str>, mode: Option<&Value<'_>>) {
    match mode.map_or(Some("r"), Value::text) {
        Some(mode) if mode.contains(['w', 'x']) => shell.record_overwrite(path),
        Some(mode) if mode.contains(['a', '+']) => shell.record(path, Action::Edit, None),
        Some(_) => shell.record(path, Action::Read, None),
        None => {}
    }
}
