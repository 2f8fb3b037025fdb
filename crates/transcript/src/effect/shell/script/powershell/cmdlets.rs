//! The cmdlets that touch files, and how PowerShell binds arguments to their parameters.

use super::words::PARAMETER;
use crate::effect::{
    Action::{self, Create, Delete, Edit, Read, Search},
    shell::{programs::row::listed, script::value::Value},
};

/// One row of the table. Lists are separated by spaces and in lower case. `path/fullname` is a
/// parameter and its alias.
pub(super) struct Cmdlet {
    /// Its name, and its aliases on Windows.
    names: &'static str,
    pub(super) job: Job,
    /// The parameters that need not be named, in order.
    positional: &'static str,
    /// The others that take a value.
    valued: &'static str,
    switches: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Job {
    /// Applies this action to each `-Path`, or edits it with `-Append`.
    Files(Action),
    /// Likewise, and what is written is its `-Value` or its input.
    Content(Action),
    New,
    MakeFolder,
    Copy,
    Move,
    Rename,
    ChangeLocation,
    JoinPath,
    ResolvePath,
    /// Gives its argument.
    Echo,
    /// Touches nothing, unlike the program that its alias hides.
    Nothing,
}

const fn row(
    names: &'static str,
    job: Job,
    positional: &'static str,
    valued: &'static str,
    switches: &'static str,
) -> Cmdlet {
    Cmdlet { names, job, positional, valued, switches }
}

const COMMON_VALUED: &str = "erroraction/ea errorvariable/ev informationaction/infa informationvariable/iv \
    outbuffer/ob outvariable/ov pipelinevariable/pv progressaction/proga warningaction/wa warningvariable/wv";
const COMMON_SWITCHES: &str = "confirm/cf debug/db verbose/vb whatif/wi";

const ITEM: &str = "literalpath/lp/pspath credential exclude filter include";
const CONTENT: &str = "literalpath/lp/pspath credential delimiter encoding exclude filter include readcount stream \
    tail/last totalcount/first/head";

#[rustfmt::skip]
static CMDLETS: &[Cmdlet] = &[
    row("get-content gc cat type", Job::Files(Read), "path", CONTENT, "asbytestream force raw wait"),
    row("get-filehash", Job::Files(Read), "path algorithm", "literalpath/lp/pspath", ""),
    row("import-csv ipcsv", Job::Files(Read), "path delimiter", "literalpath/lp/pspath encoding header", "useculture"),
    row("select-string sls", Job::Files(Search), "pattern path", "literalpath/lp/pspath context culture encoding exclude include inputobject",
        "allmatches casesensitive list noemphasis notmatch quiet raw simplematch"),
    row("set-content", Job::Content(Create), "path value", CONTENT, "asbytestream force nonewline passthru"),
    row("add-content ac", Job::Content(Edit), "path value", CONTENT, "asbytestream force nonewline passthru"),
    row("out-file", Job::Content(Create), "path/filepath encoding", "literalpath/lp/pspath value/inputobject width",
        "append force noclobber/nooverwrite nonewline"),
    row("tee-object tee", Job::Content(Create), "path/filepath", "literalpath/lp/pspath encoding value/inputobject variable", "append"),
    row("export-csv epcsv", Job::Files(Create), "path delimiter", "literalpath/lp/pspath encoding inputobject",
        "append force noclobber notypeinformation/nti useculture"),
    row("invoke-webrequest iwr invoke-restmethod irm", Job::Files(Create), "uri",
        "path/outfile body contenttype headers method timeoutsec useragent", "passthru usebasicparsing"),
    row("clear-content clc", Job::Files(Edit), "path", ITEM, "force"),
    row("remove-item ri rm rmdir rd del erase", Job::Files(Delete), "path", ITEM, "force recurse"),
    row("new-item ni", Job::New, "path", "credential itemtype/type name value/target", "force"),
    row("mkdir md", Job::MakeFolder, "path", "name", "force"),
    row("copy-item cpi cp copy", Job::Copy, "path destination", ITEM, "container force passthru recurse"),
    row("move-item mi mv move", Job::Move, "path destination", ITEM, "force passthru"),
    row("rename-item rni ren", Job::Rename, "path newname", "literalpath/lp/pspath credential", "force passthru"),
    row("set-location sl cd chdir push-location pushd pop-location popd", Job::ChangeLocation, "path",
        "literalpath/lp/pspath stackname", "passthru"),
    row("join-path", Job::JoinPath, "path childpath", "", "resolve"),
    row("resolve-path rvpa convert-path cvpa", Job::ResolvePath, "path", "literalpath/lp/pspath", ""),
    row("write-output write echo", Job::Echo, "inputobject", "", "noenumerate"),
    row("diff sort timeout", Job::Nothing, "", "", ""),
];

/// The cmdlet with this name, which is in lower case.
pub(super) fn find(name: &str) -> Option<&'static Cmdlet> {
    CMDLETS.iter().find(|cmdlet| listed(cmdlet.names, name))
}

/// The name in a parameter's token, with its dash and any colon.
pub(super) fn parameter<'v>(argument: &'v Value<'_>) -> Option<&'v str> {
    argument.get(PARAMETER)?.text()
}

/// A cmdlet's parameters that are given, by their first names. A plain switch has no value.
pub(super) struct Bound<'v, 'c>(Vec<(&'static str, Option<&'v Value<'c>>)>);

impl<'v, 'c> Bound<'v, 'c> {
    pub(super) fn has(&self, name: &str) -> bool {
        let is_off =
            |value: &Value<'_>| matches!(value, Value::Global(name) if &**name == "$false");
        self.0.iter().any(|(own, value)| *own == name && !value.is_some_and(is_off))
    }

    pub(super) fn get(&self, name: &str) -> Option<&'v Value<'c>> {
        self.0.iter().find(|(own, _)| *own == name)?.1
    }

    pub(super) fn text(&self, name: &str) -> Option<&'v str> {
        self.get(name)?.text()
    }
}

impl Cmdlet {
    /// Binds the arguments. Gives `None` where PowerShell would refuse them, as it does `rm -rf a`.
    pub(super) fn bind<'v, 'c>(&self, arguments: &'v [Value<'c>]) -> Option<Bound<'v, 'c>> {
        let (mut bound, mut unnamed) = (Bound(Vec::new()), Vec::new());
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let Some(token) = parameter(argument) else {
                unnamed.push(argument);
                continue;
            };
            let (name, is_switch) =
                self.resolve(&token.trim_matches(['-', ':']).to_ascii_lowercase())?;
            let value =
                if is_switch && !token.ends_with(':') { None } else { Some(arguments.next()?) };
            bound.0.push((name, value));
        }
        let is_open =
            |name: &&str| !(bound.has(name) || (*name == "path" && bound.has("literalpath")));
        let open: Vec<_> =
            self.positional.split_ascii_whitespace().map(first_name).filter(is_open).collect();
        (unnamed.len() <= open.len()).then(|| {
            bound.0.extend(open.into_iter().zip(unnamed.into_iter().map(Some)));
            bound
        })
    }

    /// The parameter that `given` names or alone begins, and whether that is a switch.
    fn resolve(&self, given: &str) -> Option<(&'static str, bool)> {
        let matching = |lists: &[(&'static str, bool)], fits: &dyn Fn(&str) -> bool| {
            let all = lists.iter().flat_map(|&(list, is_switch)| {
                list.split_ascii_whitespace().map(move |it| (it, is_switch))
            });
            let found = all.filter(|(names, _)| names.split('/').any(fits));
            found.map(|(names, is_switch)| (first_name(names), is_switch)).collect::<Vec<_>>()
        };
        let lists = [
            (self.positional, false),
            (self.valued, false),
            (self.switches, true),
            (COMMON_VALUED, false),
            (COMMON_SWITCHES, true),
        ];
        let begins = |name: &str| name.starts_with(given);
        // The cmdlet's own parameters come before the common ones.
        let tries = [
            matching(&lists, &|name| name == given),
            matching(&lists[..3], &begins),
            matching(&lists, &begins),
        ];
        let found = tries.into_iter().find(|found| !found.is_empty())?;
        (found.len() == 1).then(|| found[0])
    }
}

fn first_name(names: &str) -> &str {
    names.split_once('/').map_or(names, |(first, _)| first)
}
