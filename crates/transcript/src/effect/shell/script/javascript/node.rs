//! What the calls of Node's and Bun's libraries do to files.

use crate::effect::{
    Action,
    shell::{
        programs::transfer::{Target, Transfer},
        script::value::{Invocation, Value},
        state::Shell,
    },
};

pub(super) fn call<'c>(shell: &mut Shell<'_>, call: &Invocation<'_, 'c>) -> Option<Value<'c>> {
    if call.object.is_some() {
        return None;
    }
    let name = call.name.replace(".promises.", ".");
    let (path, options) = (call.text(0), call.arguments.get(2));
    let mut transfer = |is_move| {
        Transfer { sources: &[path], target: call.text(1), kind: Target::File, is_move }
            .record(shell)
    };
    match name.strip_suffix("Sync").unwrap_or(&name) {
        "require" => {
            return Some(Value::Global(
                path?.trim_start_matches("node:").trim_end_matches("/promises").into(),
            ));
        }
        "path.join" => return call.joined(false),
        "path.resolve" => return Some(Value::of(shell.resolve(call.joined(true)?.text()))),
        "process.cwd" => return Some(Value::of(shell.cwd())),
        "os.homedir" => return Some(Value::of(Some("~"))),
        "Object.entries" => return Some(call.arguments.first()?.entries()),
        "fs.copyFile" | "fs.cp" => transfer(false),
        "fs.rename" => transfer(true),
        "fs.readFile" | "fs.createReadStream" => shell.record(path, Action::Read, None),
        "fs.writeFile" if options.is_some_and(|options| options.get("flag").is_some()) => {
            shell.record(path, Action::Edit, None)
        }
        "fs.writeFile" | "fs.createWriteStream" | "Bun.write" => shell.record_overwrite(path),
        "fs.appendFile" | "fs.truncate" => shell.record(path, Action::Edit, None),
        "fs.unlink" | "fs.rm" => shell.record(path, Action::Delete, None),
        "process.chdir" => shell.change_directory(path),
        _ => {}
    }
    None
}
